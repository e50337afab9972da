import inspect
import json
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from conjucheck.cli import main
from conjucheck.literals import parse_prior
from conjugate import BetaBinomial, Family, GammaPoisson, InputError, NormalKnownVariance
from tests.examples import EXAMPLES, Y
from validation import check_prior

ANOREXIA = str(files("validation") / "data" / "anorexia.csv")
CHANGE = [ANOREXIA, "--column", "Postwt", "--minus", "Prewt"]
DIFFUSE = "NormalKnownVariance(mean=0, var=1000, data_sd=8)"


@pytest.fixture
def run(capsys):
    def as_json(*argv):
        assert main([*argv, "--json", "-"]) == 0
        return json.loads(capsys.readouterr().out)

    return as_json


@pytest.fixture
def csv(tmp_path):
    def written(text):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        return str(tmp_path / "data.csv")

    return written


def test_the_slides_two_batches_by_pasting_the_posterior_back(run):
    first = run("posterior", "--summary", "n=57, mean=2.982456", "--prior", DIFFUSE)
    second = run("posterior", "--summary", "n=15, mean=1.9333", "--prior", first["posterior_call"])
    theta = second["posterior"]["theta"]
    assert (theta["mean"], theta["sd"] ** 2) == pytest.approx((2.7614, 0.8881), abs=5e-5)
    assert theta["interval"] == theta["hdi"] == pytest.approx([0.91, 4.61], abs=5e-3)


def test_prior_json(run):
    found = run(
        "prior",
        *CHANGE,
        "--by",
        "Treat",
        "--prior",
        DIFFUSE,
        "--prior",
        "NormalInverseGamma.reference()",
        "--claim",
        "0 < theta",
        "--threshold",
        "0.9",
    )
    assert (found["n"], found["threshold"], found["verdict"]) == (72, 0.9, None)
    assert found["posterior"]["theta"]["mean"] == pytest.approx(2.7614, abs=5e-5)
    assert (found["effective_sample_size"], found["effective_sample_size_method"]) == (
        pytest.approx(0.064),
        "ELIR",
    )
    assert found["conflict"]["p_value"] == pytest.approx(0.9304, abs=5e-5)
    assert {name: group["n"] for name, group in found["groups"].items()} == {
        "Cont": 26,
        "CBT": 29,
        "FT": 17,
    }
    assert found["alternatives"][1]["mean"] == pytest.approx(199 / 72)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_reads_from_a_file(name, run, csv):
    prior, data = EXAMPLES[name]
    columns, options = {}, []
    for key, values in data.items():
        values = np.reshape(values, (len(values), -1))[:, int(key == "X") :]
        flag = {"y": "column", "counts": "column", "X": "predictors"}.get(
            key, key.replace("_", "-")
        )
        for index, column in enumerate(values.T):
            columns[f"{key}{index}"] = column
            options += [f"--{flag}", f"{key}{index}"]
    found = run(
        "posterior",
        csv(pd.DataFrame(columns).to_csv(index=False)),
        *options,
        "--prior",
        repr(prior),
    )
    assert found["posterior_call"] == repr(prior.update(**data))


def test_counts_in_several_columns_add_up_within_each_group(run, csv):
    path = csv("site,a,b\nx,1,7\ny,2,0\nx,4,1\n")
    found = run(
        "posterior",
        path,
        "--column",
        "a",
        "--column",
        "b",
        "--by",
        "site",
        "--prior",
        "DirichletMultinomial([1, 2])",
    )
    assert found["groups"]["x"]["posterior_call"] == "DirichletMultinomial(alpha=[6.0, 10.0])"
    assert found["names"] == {"theta[0]": "a", "theta[1]": "b"}


def test_hoffs_g_prior_takes_x_from_the_file_and_a_claim_by_name(run, csv):
    uptake = [-0.87, -10.74, -3.27, -1.97, 7.5, -7.25, 17.05, 4.96, 10.4, 11.05, 0.26, 2.51]
    aerobic, age = np.repeat([0, 1], 6), np.array([23, 22, 22, 25, 27, 20, 31, 23, 27, 28, 22, 24])
    path = csv(
        pd.DataFrame(
            {"uptake": uptake, "aerobic": aerobic, "age": age, "both": aerobic * age}
        ).to_csv(index=False)
    )
    found = run(
        "prior",
        path,
        "--predictors",
        "aerobic,age",
        "both",
        "--claim",
        "Age > 0",
        "--prior",
        "LinearRegression.g_prior(g=12, nu=1, s2=8.542477)",
    )
    means = [found["posterior"][f"beta[{i}]"]["mean"] for i in range(4)]
    assert means == pytest.approx([-47.3482578, 12.0988527, 1.9335717, -0.2937635], abs=5e-7)
    assert found["claim"]["label"] == "beta[2]"


def test_missing_moments_draws_and_rows_are_said_to_be_so(capsys, csv):
    path = csv("a,b\n1.5,2\nNA,3\n")
    assert (
        main(
            [
                "posterior",
                path,
                "--column",
                "a",
                "--column",
                "b",
                "--prior",
                "NormalInverseWishart([0, 0], 1, 1.5, [[1, 0], [0, 1]])",
            ]
        )
        == 0
    )
    text = capsys.readouterr().out
    assert all(part in text for part in ("does not exist", "(from exact draws)", "Left out 1 row "))


BETA = ["--prior", "BetaBinomial(1, 1)", "--column", "k"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            [*BETA, "--trials", "n"],
            "line 5: 'k' is 9, but successes cannot exceed trials, which is 4",
        ),
        ([*BETA, "--trials", "2.5"], "trials is 2.5, but must be a whole number"),
        ([*BETA, "--exposure", "n"], "--exposure has no meaning for this prior; it takes --trials"),
        ([*BETA, "--column", "n"], "give --column once"),
        ([*BETA, "--summary", "successes=1, trials=2"], "either a data file or a summary"),
        (["--prior", "BetaBinomial([1, 2], 1)"], "is a batch"),
        (["--prior", "LinearRegression.reference(2)"], "needs a data file and --predictors"),
        (
            ["--prior", "DirichletMultinomial([1, 1, 1])", "--column", "k"],
            "each observation is one number",
        ),
        ([*BETA, "--trials", "10", "--claim", "theta > 30"], "always between 0 and 1"),
        ([*BETA, "--trials", "10", "--claim", "p > 0.3"], "choose from theta"),
        (
            [*BETA, "--trials", "10", "--claim", "0.1 > theta < 0.3"],
            "claim should look like",
        ),
        ([*BETA, "--trials", "10", "--level", "95"], "level is 95"),
        ([*BETA, "--trials", "10", "--truth", "0.2"], "--truth goes with --model"),
        ([*BETA, "--model", "model.py"], "--prior cannot go with --model"),
        ([], "give --prior with data, or --model"),
        ([*BETA, "--trials", "10", "--threshold", "95"], "threshold is 95"),
        ([*BETA, "--trials", "10", "--prior", "GammaPoisson(1, 1)"], "under prior 2"),
    ],
)
def test_bad_input(options, message, capsys, csv):
    assert main(["prior", csv("k,n\n1,5\n\n2,6\n9,4\n"), *options]) == 2
    assert message in capsys.readouterr().err


def test_a_prior_can_be_stated_by_an_interval_and_made_robust():
    stated = parse_prior("BetaBinomial.from_interval(0.1, 0.4, 0.9).robust(0.3)")
    assert stated == BetaBinomial.from_interval(0.1, 0.4, 0.9).robust(0.3)


def test_lists_and_pandas_columns_give_one_answer():
    prior, table = (
        parse_prior(DIFFUSE),
        pd.DataFrame({"y": Y, "g": list("abababa")}, index=range(9, 2, -1)),
    )
    assert (
        check_prior(prior, table.y, by=table.g).to_dict()
        == check_prior(prior, list(Y), by=list("abababa")).to_dict()
    )
    with pytest.raises(InputError, match="no data"):
        check_prior(prior, [])
    with pytest.raises(InputError, match="by has no label"):
        check_prior(prior, Y, by=table.g.where(table.y > 1))


def test_without_mcmc_nothing_heavy_loads(tmp_path):
    script = "import sys; from conjucheck.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    options = [
        "prior",
        *CHANGE,
        "--prior",
        DIFFUSE,
        "--claim",
        "theta > 0",
        "--report",
        tmp_path / "r.html",
    ]
    loaded = subprocess.run(
        [sys.executable, "-c", script, *options], capture_output=True, text=True, check=True
    ).stdout.split()
    assert (tmp_path / "r.html").exists()
    assert not {"pymc", "arviz", "arviz_stats", "pandas", "matplotlib", "scipy.stats"} & set(loaded)


def test_mcmc_sets_the_exit_status(tmp_path, capsys, monkeypatch):
    options = [
        "prior",
        *CHANGE,
        "--prior",
        DIFFUSE,
        "--mcmc",
        "--seed",
        "1",
        "--report",
        str(tmp_path / "r.html"),
    ]
    assert main(options) == 0
    assert "Does MCMC agree?" in (tmp_path / "r.html").read_text()
    absorb = NormalKnownVariance.absorb
    monkeypatch.setattr(
        NormalKnownVariance, "absorb", lambda self, data, power=1.0: absorb(self, data, 0.9 * power)
    )
    assert main(options) == 1


def test_labels_that_look_alike_are_merged_or_noted(run, csv):
    path = csv('g,y\nZo\u00eb,1.5\nZoe\u0308,2.5\n"a\nb",3.5\na b,1.25\na b.,2.25\n')
    found = run("posterior", path, "--by", "g", "--prior", DIFFUSE)
    assert {name: g["n"] for name, g in found["groups"].items()} == {"Zoë": 2, "a b": 2, "a b.": 1}
    assert "count as different labels" in found["notes"][-1]


@pytest.mark.parametrize(
    "hook", ["adjusted", "tempered", "worth", "unit_variance", "predicted", "replication"]
)
def test_a_family_without_a_hook_still_gets_its_other_answers(hook):
    declared = inspect.getmembers(GammaPoisson, inspect.isfunction)
    members = {name: method for name, method in declared if name not in (hook, "one_more")}
    lacking = type("Lacking", (Family,), members | {"parameters": GammaPoisson.parameters})
    lacking.hyperparameter_axes = GammaPoisson.hyperparameter_axes
    check = check_prior(lacking(3.5, 0.7), [4, 0, 11], "theta > 3")
    assert check.posterior["theta"].mean == pytest.approx(18.5 / 3.7)
    assert "Lacking declares no" in check.describe()
    assert "Lacking declares no" in check._repr_html_()
