"""Verdicts against a model or trusted draws. Each right run fails with probability 0.001 at most.

The models are normal, so NumPy gives their exact draws, and nothing here knows that.
"""

import json
import tracemalloc
from types import SimpleNamespace

import arviz_base
import numpy as np
import pymc as pm
import pytest

import reports
import validation
from benchmarks import hard_posteriors
from conjugate import InputError
from mcmc_models.targets import target_of
from validation.core.findings import Finding
from validation.text.verdict import sentences
from validation.verdict import model_basis
from validation.verdict.draws.result import Standard
from validation.verdict.draws.stein_judge import SteinJudge

SITES = ["wrist", "neck", "knee"]
MEAN = np.array([1.0, -2.0, 0.5])
COV = np.array([[1.0, 1.2, -0.1], [1.2, 4.0, 0.3], [-0.1, 0.3, 0.25]])


@pytest.fixture(scope="module")
def model():
    with pm.Model(coords={"site": SITES}) as built:
        b = pm.MvNormal("b", MEAN, COV, dims="site")
        pm.LogNormal("s", 0.3, 0.5)
        pm.Deterministic("gap", b[0] - b[1])
    return built


def exact(seed=0, size=(4, 1000), cov=COV):
    rng = np.random.default_rng(seed)
    return {"b": rng.multivariate_normal(MEAN, cov, size), "s": rng.lognormal(0.3, 0.5, size)}


def with_neck(draws, shift=0.0, scale=1.0):
    b = draws["b"].copy()
    b[..., 1] = -2 + 2 * shift + scale * (b[..., 1] + 2)
    return {**draws, "b": b}


@pytest.fixture(params=["numerical reference", "trusted draws", "Stein scores"])
def evidence(request, monkeypatch):
    if request.param == "Stein scores":
        monkeypatch.setattr(model_basis, "MOST_FOR_A_REFERENCE", 0)
    return request.param


@pytest.fixture
def posterior(evidence, model):
    if evidence != "trusted draws":
        return model
    tree = {"posterior": exact(99, (4, 5000))}
    return arviz_base.from_dict(tree, coords={"site": SITES}, dims={"b": ["site"]})


def test_right_draws_pass_and_it_says_on_what(posterior, evidence):
    result = validation.compare(exact(), posterior)
    assert (result.verdict, result.evidence) == ("pass", evidence)
    assert "cannot see" in result.reasons[-1]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["evidence"] == evidence
    assert "cannot see" in reports.render(result)


@pytest.mark.parametrize(
    ("wrong", "kind"),
    [(with_neck(exact(), shift=0.25), "mean"), (with_neck(exact(), scale=0.75), "sd")],
)
def test_a_wrong_moment_fails_and_is_found(posterior, wrong, kind):
    result = validation.compare(wrong, posterior)
    assert result.verdict == "fail"
    assert (kind, "b[neck]") in [(f.kind, f.label) for f in result.draws_check.findings]


def test_right_marginals_with_no_dependence_fail(posterior):
    result = validation.compare(exact(cov=np.diag(np.diag(COV))), posterior)
    assert result.verdict == "fail"
    assert "dependence" in result.reasons[0]


def test_a_single_chain_is_judged_too(posterior):
    assert validation.compare(exact(size=8000), posterior).verdict == "pass"
    assert validation.compare(with_neck(exact(size=8000), 0.2), posterior).verdict == "fail"


def test_coordinates_are_matched_by_name(posterior):
    draws = exact()
    backwards = {"posterior": {**draws, "b": draws["b"][..., ::-1]}}
    tree = arviz_base.from_dict(backwards, coords={"site": SITES[::-1]}, dims={"b": ["site"]})
    assert validation.compare(tree, posterior).verdict == "pass"


def test_an_approximation_fails_only_beyond_the_tolerance(posterior):
    near, far = (with_neck(exact(size=(1, 40_000)), shift) for shift in (0.06, 0.3))
    assert validation.compare(near, posterior).verdict == "fail"
    assert validation.compare(near, posterior, approximate=True).verdict == "pass"
    assert validation.compare(far, posterior, approximate=True).verdict == "fail"


def test_an_approximation_is_told_the_size_of_each_error(model):
    draws = with_neck(exact(size=(1, 40_000)), shift=-0.3, scale=0.8)
    result = validation.compare(draws, model, approximate=True)
    assert result.errors["b[neck]"] == pytest.approx({"mean": -0.3, "sd": -0.2}, abs=0.02)
    assert result.errors["b[knee]"] == pytest.approx({"mean": 0, "sd": 0}, abs=0.02)
    assert "error of the sd" in repr(result)
    assert "error of the sd" in reports.render(result)


def test_lacking_or_impossible_draws_never_pass(posterior):
    draws = exact()
    with pytest.raises(InputError, match=r"lack s\b|no variable 's'"):
        validation.compare({"b": draws["b"]}, posterior)
    with pytest.raises(InputError, match="draws of b have shape"):
        validation.compare({**draws, "b": draws["b"][..., :2]}, posterior)
    draws["s"][2, 5] = np.nan
    assert "draw 5 of chain 2" in validation.compare(draws, posterior).reasons[0]


def test_a_draw_outside_the_support_fails(model):
    draws = exact()
    draws["s"][2, 5] = -1
    assert "s must be inside its support" in validation.compare(draws, model).reasons[0]


def test_a_wrong_deterministic_fails(model):
    draws = exact()
    gap = draws["b"][..., 0] - draws["b"][..., 1]
    assert validation.compare({**draws, "gap": gap}, model).verdict == "pass"
    assert "gap's mean" in validation.compare({**draws, "gap": -gap}, model).reasons[0]


def test_the_references_own_error_keeps_a_long_right_run_from_failing():
    """Without it, 100 times as many draws as the reference has would give errors of 10 se."""
    trusted = exact(1, (4, 500))
    assert validation.compare(exact(2, (4, 50_000)), trusted).verdict != "fail"
    coarse = validation.compare(exact(2, (4, 50_000)), trusted, tolerance=0.02)
    assert "more draws alone would not decide" in repr(coarse)


def test_false_alarms_are_rare(model):
    """Three in 150 runs have probability 0.0005 at the stated rate."""
    target, usual, alarms = target_of(model), Standard(0.15, 0.001), 0
    for seed in range(150):
        judge = SteinJudge(target, ["b", "s"], [])
        judge.add(exact(seed, (4, 500)))
        alarms += judge.decide(usual).verdict == "fail"
    assert alarms < 3


def test_one_mode_of_two_fails():
    rng = np.random.default_rng(1)
    x = rng.normal(20, 0.05, (4, 1000))
    draws = {"x": x, "follower": rng.normal(x / 2, 1)}
    assert validation.compare(draws, hard_posteriors.far_modes()).verdict == "fail"


def test_nuts_on_centred_eight_schools_does_not_pass():
    result = validation.check_model(hard_posteriors.centred_schools(), seed=1, draws=2000)
    assert result.verdict != "pass"
    assert result.draws_check.findings[0].label == "tau"


def test_check_model_judges_the_sampler(model):
    assert validation.assert_agrees(model, seed=1, draws=2000).evidence == "numerical reference"
    assert validation.check_model(model, exact(9, (4, 5000)), seed=1, draws=2000).verdict == "pass"
    wrong = with_neck(exact(9, (4, 5000)), 0.3)
    assert validation.check_model(model, wrong, seed=1, draws=2000).verdict == "fail"


@pytest.fixture(scope="module")
def large():
    with pm.Model() as built:
        x = pm.Normal("x", pm.Normal("level"), 1, shape=150)
        beyond = pm.math.switch(x[0] > pm.Data("edge", np.inf), pm.Data("drop", 0.0), 0)
        pm.Potential("beyond", beyond)
    return built


def large_draws(length):
    rng = np.random.default_rng(1)
    level = rng.normal(size=(4, length))
    return {"level": level, "x": level[..., None] + rng.normal(size=(4, length, 150))}


def test_in_many_dimensions_stein_scores_judge_in_memory_linear_in_the_draws(large):
    pm.set_data({"edge": np.inf}, model=large)
    validation.compare(large_draws(100), large)
    peaks = []
    for length in (1000, 4000):
        draws = large_draws(length)
        tracemalloc.start()
        result = validation.compare(draws, large)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (result.verdict, result.evidence) == ("pass", "Stein scores")
    assert peaks[1] < 4.4 * peaks[0]
    assert not validation.integrate(large).reliable


def test_a_mean_field_fit_fails_though_each_pair_is_nearly_right(large):
    """Each partial correlation is 0.08, and the sd of level is 12 times too small."""
    pm.set_data({"edge": np.inf}, model=large)
    rng = np.random.default_rng(1)
    draws = {"level": rng.normal(0, 151**-0.5, 8000), "x": rng.normal(size=(8000, 150))}
    result = validation.compare(draws, large, approximate=True)
    assert result.verdict == "fail"
    assert result.reasons[0].startswith("The dependence of level")


@pytest.mark.parametrize("drop", [-np.inf, -2.0])
def test_stein_scores_accuse_nobody_where_the_density_jumps(large, drop):
    pm.set_data({"edge": 0.5, "drop": drop}, model=large)
    draws, rng = large_draws(2500), np.random.default_rng(2)
    kept = (draws["x"][..., 0] < 0.5) | (rng.random((4, 2500)) < np.exp(drop))
    result = validation.compare({name: values[kept] for name, values in draws.items()}, large)
    assert result.verdict == "inconclusive"
    assert "jumps or is cut off" in result.reasons[0]


LOSSY = {
    "sizes": abs,
    "deviations": lambda z: z - z.mean(),
    "clipped": lambda z: z.clip(-5, 5),
    "masked": lambda z: z * (np.arange(z.type.shape[0]) > 0),
}


@pytest.mark.parametrize(
    ("kind", "size"), [*((kind, 120) for kind in LOSSY), ("sizes", 2), ("deviations", 2)]
)
def test_draws_of_a_deterministic_that_does_not_fix_its_variable_are_refused(kind, size):
    with pm.Model() as model:
        pm.Deterministic("d", LOSSY[kind](pm.Normal("z", shape=size)))
    draws = target_of(model).constrain(np.random.default_rng(0).normal(size=(4, 50, size)), ["d"])
    with pytest.raises(InputError, match="the draws lack z"):
        validation.compare(draws, model)


def test_a_later_deterministic_that_does_fix_the_variable_is_used():
    with pm.Model() as model:
        z = pm.Normal("z", shape=2)
        pm.Deterministic("size", abs(z))
        pm.Deterministic("far", 1e6 + 1e-3 * z)
    points = target_of(model).unconstrain({"size": [[1, 2]], "far": [[1e6 - 1e-3, 1e6 + 2e-3]]})
    np.testing.assert_allclose(points, [[-1, 2]], rtol=1e-6)


@pytest.mark.parametrize("along", ["spread", "alone"])
def test_a_non_centred_form_is_advised_only_where_there_is_a_hierarchy(along):
    with pm.Model() as model:
        pm.Normal("effect", 0, pm.HalfNormal("spread"))
        pm.HalfNormal("alone")
    weighing = SimpleNamespace(doubts=[Finding("neck", along, 0.01)])
    basis = model_basis.ModelBasis(target_of(model), SimpleNamespace(weighing=weighing, modes=1))
    assert ("non-centred" in " ".join(sentences(basis._doubts()))) == (along == "spread")
