import json
import shlex

import pytest

from conjucheck.cli import main

MODEL = """
import numpy as np
import pymc as pm

print("chatter")
with pm.Model() as model:
    theta = pm.Normal("<b>theta", 1, 2)
    pm.Normal("y", theta, 1.5, observed=np.zeros(4))

def noisier(rng):
    theta = rng.normal(1, 2)
    return {"<b>theta": theta, "y": rng.normal(theta, 4, 4)}

if __name__ == "__main__":
    raise SystemExit
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text(MODEL)
    return tmp_path


def test_a_failure_in_the_json_and_the_report(capsys, open_report):
    command = "sbc model.py --simulator noisier --replicates 200 --seed 1 --json - --report r.html"
    assert main(command.split()) == 1
    document = json.loads(capsys.readouterr().out)
    assert document["quantities"][0]["reading"] == "too narrow"
    assert "nutpie" in document["versions"]
    for width in (1200, 360):
        page = open_report("r.html", width)
        assert "<b>theta is too narrow" in page.locator(".opening.fail").inner_text()
        assert page.locator("figure").count() == 4


@pytest.mark.parametrize(("replicates", "status"), [(300, 0), (20, 3)])
def test_a_prior(replicates, status):
    command = 'sbc --prior "BetaBinomial(2.5, 7)" --design trials=4 --tolerance 0.2 --seed 1'
    assert main([*shlex.split(command), "--replicates", str(replicates)]) == status


@pytest.mark.parametrize(
    ("arguments", "source", "said"),
    [
        ("", "", "either a Python file"),
        ("missing.py", "", "cannot be read"),
        ("other.py", "x = 1", "defines no PyMC model"),
        ("other.py", "x = 1\n1 / 0", "other.py, line 2: ZeroDivisionError"),
        ("other.py", "def", "SyntaxError"),
        ("other.py", "raise SystemExit(0)", "called exit()"),
        ("model.py --model np", "", "is not a PyMC model"),
        ("model.py --simulator absent", "", "does not define absent"),
        ("model.py --checkpoint model.py", "", "never overwritten"),
    ],
)
def test_bad_input(arguments, source, said, folder, capsys):
    (folder / "other.py").write_text(source)
    assert main(["sbc", *arguments.split()]) == 2
    assert said in capsys.readouterr().err


OWN = """
from benchmarks.sbc_fits import exact, prior, simulate, simulate_data

real = {"y": [9.0, 12, 7]}
"""


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("--simulator simulate --sampler exact --observed y --var-names theta", 0),
        ("--simulator simulate --sampler prior --observed y", 1),
        ("--simulator simulate_data --sampler exact --given-data --data real", 0),
        ("--simulator simulate --sampler absent --observed y", 2),
    ],
)
def test_a_function_from_a_file(arguments, status, folder):
    (folder / "own.py").write_text(OWN)
    command = f"sbc own.py {arguments} --replicates 300 --tolerance 0.2 --seed 1 --workers 1"
    assert main(command.split()) == status


def test_one_replicate_is_replayed_from_its_seed(capsys):
    assert main(["sbc", "model.py", "--replay", "7"]) == 2
    assert main(["sbc", "model.py", "--replay", "7", "--seed", "1", "--json", "-"]) == 0
    printed = capsys.readouterr()
    document = json.loads(printed.out)
    assert (len(document["data"]["y"]), len(document["draws"]["<b>theta"])) == (4, 200)
    assert "Replicate 7 of seed 1 had 0 divergences" in printed.err
