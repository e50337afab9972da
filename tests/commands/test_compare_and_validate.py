"""The commands as users run them. A right run fails with probability 0.001 at most."""

import json
import os
import pty
import subprocess
import sys
import termios

import arviz_base
import numpy as np
import pytest
from scipy import stats

from conjucheck.cli import main
from conjugate import NormalInverseGamma

PRIOR = "NormalInverseGamma(1.9, 1, 1, 0.01)"
SUMMARY = ["--prior", PRIOR, "--summary", "n=9, mean=1.804, sd=0.13"]
EXACT = NormalInverseGamma(1.9, 1, 1, 0.01).update_summary(n=9, mean=1.804, sd=0.13)
DRAWS = EXACT.sample((4, 1000), rng=1)
COMMAND = [sys.executable, "-m", "conjucheck"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plain_csv(draws, name="draws.csv"):
    chain, draw = np.indices(next(iter(draws.values())).shape)
    columns = np.column_stack([values.ravel() for values in (chain, draw, *draws.values())])
    np.savetxt(name, columns, "%.8g", ",", header=",".join(["chain", "draw", *draws]), comments="")
    return name


def test_compare_exits_with_the_verdict_and_prints_only_json(capsys):
    runs = [
        DRAWS,
        {**DRAWS, "theta": DRAWS["theta"] + 0.02},
        {k: v[:, :20] for k, v in DRAWS.items()},
    ]
    for draws, status, verdict in zip(
        runs, (0, 1, 3), ("pass", "fail", "inconclusive"), strict=True
    ):
        assert main(["compare", plain_csv(draws), *SUMMARY, "--json", "-"]) == status
        document = json.loads(capsys.readouterr().out)
        assert (document["format"], document["verdict"], document["n"]) == (1, verdict, 9)
        assert document["posterior"]["theta"]["mean"] == pytest.approx(1.8136)
        assert {"mean", "sd", "interval", "hdi"} <= set(document["posterior"]["sigma2"])


def test_compare_reads_netcdf_on_another_scale_and_writes_a_report(open_report):
    tree = arviz_base.from_dict(
        {"posterior": {"mu": DRAWS["theta"], "sigma": DRAWS["sigma2"] ** 0.5}}
    )
    tree.to_netcdf("draws.nc", engine="h5netcdf")
    mapped = ["--variable", "theta=mu", "--variable", "sigma2=sigma:sd"]
    assert main(["compare", "draws.nc", *SUMMARY, *mapped, "--report", "r.html"]) == 0
    page = open_report("r.html", 375)
    assert page.inner_text(".opening").startswith("Pass")
    assert "conjucheck compare draws.nc" in page.inner_text("footer")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "mu.csv", *SUMMARY], "mu.csv: there is no variable 'theta'"),
        (["compare", "absent.csv", *SUMMARY], "absent.csv"),
        (["compare", "mu.csv", *SUMMARY, "--json", "mu.csv"], "mu.csv"),
        (["compare", "mu.csv", *SUMMARY, "--variable", "theta"], "--variable should look like"),
        (["validate", "--family", "Cauchy"], "no family 'Cauchy'"),
        (["validate", "--sampler", "gibbs"], "no sampler 'gibbs'"),
        (["validate", "--tolerance", "0"], "tolerance must be"),
        (["validate", "--report", "no/such/folder.html"], "no/such"),
    ],
)
def test_bad_input_exits_2_with_a_message(arguments, message, capsys, tmp_path):
    plain_csv({"mu": DRAWS["theta"]}, "mu.csv")
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["mu.csv"]


def test_a_missing_extra_names_the_command_that_installs_it(monkeypatch, capsys):
    monkeypatch.setattr("validation.effort.find_spec", lambda name: None)
    assert main(["validate", "--sampler", "numpyro"]) == 2
    assert 'pip install ".[numpyro]"' in capsys.readouterr().err


def test_validate_is_quiet_and_the_same_on_any_number_of_cores(tmp_path):
    arguments = [
        *COMMAND,
        "validate",
        "--family",
        "GammaPoisson",
        "--simulated",
        "6",
        "--seed",
        "3",
    ]
    piped = subprocess.run([*arguments, "--json", "-"], capture_output=True, text=True, check=True)
    assert piped.stderr.splitlines()[0].startswith("Pass")
    assert len(piped.stderr.splitlines()) == 5
    assert [path.name for path in tmp_path.iterdir()] == ["conjucheck-validate.html"]

    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run(
        [*arguments, "--workers", "1", "--json", "one.json"], stderr=terminal, check=True
    )
    assert b"case/s" in os.read(screen, 100_000)
    one, many = json.loads((tmp_path / "one.json").read_text()), json.loads(piped.stdout)
    assert one["cases"] == many["cases"]


def test_help_loads_no_scientific_package():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "validate" in run.stdout
    assert not [
        name for name in ("numpy", "scipy", "pymc", "pandas", "pyarrow") if name in run.stderr
    ]


def test_a_reader_that_leaves_early_causes_no_traceback():
    with subprocess.Popen(
        [*COMMAND, "posterior", *SUMMARY], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 141)


def test_an_interval_that_ends_short_of_one_says_so(capsys):
    assert (
        main(
            ["posterior", "--prior", "BetaBinomial(1, 0.25)", "--summary", "successes=5, trials=5"]
        )
        == 0
    )
    assert f" to {stats.beta(6, 0.25).ppf(0.975):.9f}" in capsys.readouterr().out
