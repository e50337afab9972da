import csv
import io
import json
import shlex

import pytest

from conjucheck.cli import main

IQ = """study --prior "NormalKnownVariance(100, sd=13, data_sd=13)" --truth "theta=[100, 112]"
    --n 1 5 20 --replicates 2000 --seed 1"""


def test_the_table_json_and_report_agree(tmp_path, capsys, open_report):
    report, document = tmp_path / "study.html", tmp_path / "study.json"
    outputs = ["--csv", "-", "--json", str(document), "--report", str(report)]
    assert main(shlex.split(IQ) + outputs) == 0
    lines = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    rows = json.loads(document.read_text())["rows"]
    assert [float(line["estimate"]) for line in lines] == [row["estimate"] for row in rows]
    for width in (1200, 360):
        page = open_report(report, width)
        assert page.locator("h2").all_inner_texts()[:2] == [
            "theta at true theta = 100",
            "theta at true theta = 112",
        ]
        assert page.locator("figure").count() == 18
        assert "(0.463)" in page.locator("table").first.inner_text()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--heavy-tails 4", "HeavyTails(df=4.0)"),
        ("--overdispersion 3", "Overdispersion(sd=3.0)"),
        ('--outliers "share=0.1, theta=160"', "Outliers(share=0.1, at={'theta': 160.0})"),
    ],
)
def test_wrong_models(options, said, capsys):
    assert main(shlex.split(f"{IQ} {options}")) == 0
    assert f"with data from {said}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--draws 500", "go with --mcmc"),
        ('--outliers "theta=160"', "share must be"),
        ("--checkpoint -", "must name a file"),
        ('--design "trials=3"', "takes n, data_sd"),
    ],
)
def test_bad_input(options, said, capsys):
    assert main(shlex.split(f"{IQ} {options}")) == 2
    assert said in capsys.readouterr().err
