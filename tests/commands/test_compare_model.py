"""``conjucheck compare --model``"""

import json

import numpy as np
import pytest
from scipy import stats

from conjucheck.cli import main

MODEL = """
import pymc as pm
with pm.Model() as model:
    pm.Binomial("y", n=10, p=pm.Beta("theta", 1, 1), observed=2)
"""


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text(MODEL)

    def run(*options, a=3, name="theta"):
        draws = stats.beta(a, 9).rvs(20_000, random_state=np.random.default_rng(1))
        rows = (f"{index // 5000},{value},text" for index, value in enumerate(draws))
        (tmp_path / "draws.csv").write_text("\n".join([f"chain,{name},remark", *rows]))
        return main(["compare", "draws.csv", *options])

    return run


def test_right_draws_pass_and_wrong_ones_fail(compare, tmp_path):
    assert compare("--model", "model.py", "--json", "out.json", "--report", "out.html") == 0
    stored = json.loads((tmp_path / "out.json").read_text())
    assert stored["evidence"] == "numerical reference"
    assert stored["posterior"]["theta"]["mean"] == pytest.approx(0.25, abs=0.001)
    assert compare("--model", "model.py", a=3.15) == 1
    assert compare("--model", "model.py", "--approximate", a=3.15) == 0
    assert compare("--model", "model.py", "--variable", "theta=p", name="p") == 0


@pytest.mark.parametrize(
    ("options", "name", "message"),
    [
        ([], "theta", "give --prior with its data, or --model"),
        (["--model", "model.py", "--prior", "BetaBinomial(1, 1)"], "theta", "cannot go with"),
        (["--model", "model.py"], "p", "theta"),
    ],
)
def test_bad_input_is_named(compare, capsys, options, name, message):
    assert compare(*options, name=name) == 2
    assert message in capsys.readouterr().err
