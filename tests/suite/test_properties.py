from importlib import import_module

import pytest

from conjugate import FAMILIES, NormalKnownVariance
from conjugate.distributions import Normal
from validation.suite.properties import PROPERTIES
from validation.suite.property_run import check_property


@pytest.mark.parametrize("family", FAMILIES)
def test_every_property_holds(family):
    results = [result for name in PROPERTIES if (result := check_property(name, family, seed=1))]
    assert len(results) >= 5
    assert [result for result in results if result.verdict != "pass"] == []


def test_the_seed_alone_fixes_the_examples(monkeypatch, tmp_path):
    tried = []
    monkeypatch.setitem(PROPERTIES, "recorded", tried.append)

    def examples():
        tried.clear()
        for seed in range(5):
            check_property("recorded", "GammaPoisson", seed)
        return list(tried)

    before = examples()
    (tmp_path / "users_numbers.py").write_text(f"NUMBERS = {[i / 97 for i in range(300)]}")
    monkeypatch.syspath_prepend(tmp_path)
    import_module("users_numbers")
    assert examples() == before


def absorbing(change):
    absorb = NormalKnownVariance.absorb

    def faulty(self, statistics, power=1.0):
        right = absorb(self, statistics, power)
        return NormalKnownVariance(**right.hyperparameters | change(right, statistics))

    return NormalKnownVariance, "absorb", faulty


def summarising(self, n, mean, summarise=NormalKnownVariance.summary_statistics):
    return summarise(self, n - 1, mean)


TOO_WIDE = absorbing(lambda right, _: {"sd": right.sd * 1.001})
FAULTS = {
    "batch equals sequential": TOO_WIDE,
    "order does not matter": TOO_WIDE,
    "raw equals summary": (NormalKnownVariance, "summary_statistics", summarising),
    "shifting and rescaling carry through": absorbing(lambda right, _: {"sd": right.sd + 1e-5}),
    "precisions add": TOO_WIDE,
    "the posterior mean lies between the prior mean and the estimate": absorbing(
        lambda right, data: {"mean": 2 * data.mean - right.mean}
    ),
    "prior × likelihood = posterior × evidence": TOO_WIDE,
    "the HDI is the shortest": (Normal, "hdi", lambda self, p: (self.ppf(0.02), self.isf(0.03))),
    "the PyMC density equals the exact one": TOO_WIDE,
}


@pytest.mark.parametrize("name", PROPERTIES)
def test_each_property_fails_on_a_planted_fault(name, monkeypatch):
    monkeypatch.setattr(*FAULTS[name])
    result = check_property(name, "NormalKnownVariance", seed=1)
    assert result.verdict == "fail"
    assert "AssertionError" in result.counterexample
