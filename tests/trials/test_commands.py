"""History, plans and arms on the command line."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

from conjucheck.cli import main
from conjucheck.literals import parse_prior
from conjugate import GammaPoisson, NormalKnownVariance
from tests.trials.published import CROHN

FLAT = "BetaBinomial(1, 1)"
ARMS = f'--prior "10 mg={FLAT}" --prior "<b>={FLAT}"'


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("arms.csv").write_text("arm,y,n\n10 mg,10,13\n<b>,7,13\n")
    Path("bad.csv").write_text("arm,y,n\n10 mg,10,13\n<b>,17,13\n")

    def run(command):
        status = main([*shlex.split(command), "--json", "out.json", "--report", "out.html"])
        printed = capsys.readouterr()
        if status:
            assert status == 2
            return printed.err
        assert "<b><" not in Path("out.html").read_text()
        return json.loads(Path("out.json").read_text())

    return run


def test_history_of_means_and_of_rates(run):
    n = np.round((88 / CROHN["se"]) ** 2)
    Path("means.csv").write_text(
        "n,mean\n" + "".join(f"{a:.0f},{b}\n" for a, b in zip(n, CROHN["y"], strict=True))
    )
    found = run("history means.csv --column mean --n n --data-sd 88 --code stan")
    expected = NormalKnownVariance.from_history(**CROHN)
    assert parse_prior(found["prior_call"]).weights == pytest.approx(expected.weights, rel=1e-4)
    assert "normal_lpdf" in found["code"]
    found = run("history arms.csv --column y --exposure n --study arm --heterogeneity-sd 0.2")
    expected = GammaPoisson.from_history([10, 7], exposure=13, heterogeneity_sd=0.2)
    assert parse_prior(found["prior_call"]) == expected
    assert [study["name"] for study in found["studies"]] == ["10 mg", "<b>"]


def test_arms_from_a_file_or_from_summaries(run):
    claim = '--claim "10 mg - <b> > 0"'
    rows = run(f"prior arms.csv --column y --trials n --by arm {ARMS} {claim}")
    summaries = '--summary "10 mg: successes=10, trials=13" --summary "<b>: successes=7, trials=13"'
    given = run(f'prior {ARMS} --prior "<b>=BetaBinomial(9, 1)" {summaries} {claim}')
    # RBesT's Beta(11, 4) against Beta(8, 7).
    assert rows["claim_probability"] == pytest.approx(0.8817696, abs=1e-7)
    assert given["claim_probability"] == rows["claim_probability"]
    assert given["alternatives"][1]["claim_probability"] < 0.7
    assert run(f"prior {ARMS} {claim}")["prior_claim_probability"] == pytest.approx(0.5)


def test_plans(run):
    sizes = '--n "10 mg=24, <b>=6" --claim "10 mg > <b>" --threshold 0.95'
    found = run(f'plan {ARMS} {sizes} --truth "<b>=0.25545885"')
    assert found["candidates"][0]["detectable_effect"] == pytest.approx(0.529, abs=5e-4)
    survival = '--prior "NormalKnownVariance(0, sd=2, data_sd=2)" --n 379 --claim "theta < 0"'
    found = run(f'plan {survival} --interim "n=162, mean={np.log(0.83)}"')
    assert found["candidates"][0]["probability_of_success"] == pytest.approx(0.4466, abs=5e-5)


def test_a_posterior_on_the_ratio_scale_and_as_code(run):
    given = '--prior "NormalKnownVariance(-0.26, sd=0.13)" --summary "estimate=-0.736, se=0.362"'
    found = run(f"posterior {given} --ratio --code pymc")
    assert found["posterior"]["exp(theta)"]["median"] == pytest.approx(0.73, abs=0.005)
    assert "pm.Normal" in found["code"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("history bad.csv --column y --trials n", "line 3: 'y' is 17, but successes cannot exceed"),
        ("history arms.csv --column y", "--trials"),
        ("history arms.csv --column y --se n", "heterogeneity_sd"),
        (f"prior bad.csv --column y --trials n --by arm {ARMS}", "line 3"),
        (f"prior arms.csv --column y --trials n {ARMS}", "--by"),
        (f'prior arms.csv --column y --trials n --by arm --prior "10 mg={FLAT}"', "'<b>', but"),
        (f'prior arms.csv --by arm {ARMS} --prior "{FLAT}"', "names no arm"),
        (f'plan {ARMS} --n 20 --claim "10 mg > placebo"', "names 'placebo'"),
        (f'plan {ARMS} --n 24,6 --claim "10 mg > <b>"', "10 mg=NUMBER"),
    ],
)
def test_bad_input(run, command, message):
    assert message in run(command)
