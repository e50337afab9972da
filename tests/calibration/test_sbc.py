"""A run on a right model fails by chance once in 1,000; there are about 25 of them here."""

import dataclasses
import json

import numpy as np
import pymc as pm
import pytest

from benchmarks.sbc_models import as_data, eight_schools, normal, simulate_normal
from conjugate import BetaBinomial, InputError, NormalInverseGamma
from tests.examples import EXAMPLES
from tests.studies.designs import DESIGNS
from validation import sbc
from validation.calibration.replicate import Replicate
from validation.fitters import sampled

PRIOR = NormalInverseGamma(1.2, 2.5, 7.0, 0.6)


def calibrate(model, replicates=200, simulator=simulate_normal, **options):
    return sbc(model, replicates, seed=1, simulator=simulator, **options)


def tamper(monkeypatch, change):
    honest = sampled.sample
    monkeypatch.setattr(sampled, "sample", lambda *a, **k: change(honest(*a, **k), k["rng"]))


def test_a_model_as_written_passes():
    result = sbc(normal(), seed=1, quantities={"gap": lambda theta, y: abs(theta - y[:2])})
    assert result.verdict == "pass"
    labels = [quantity.label for quantity in result.quantities]
    assert labels == ["sigma2", "theta", "log likelihood", "gap[0]", "gap[1]"]
    assert "tests the sampler" in repr(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["verdict"] == "pass"


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_family_runs_and_too_few_replicates_are_inconclusive(name):
    result = sbc(EXAMPLES[name][0], 60, seed=1, design=DESIGNS[name])
    assert (result.verdict, result.raised) == ("inconclusive", ())
    assert "replicates would decide" in repr(result)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"weight": 0}, "ignores data: 20 of 20"),
        ({"rows": slice(10)}, "ignores data: 10 of 20"),
        ({"rows": slice(None, None, 2)}, "ignores data: 10 of 20"),
        ({"prior_mean": 3}, "theta is biased high"),
        ({"spread": lambda variance: variance}, "sigma2 is"),
    ],
)
def test_planted_faults_fail(fault, words):
    result = calibrate(normal(as_data, **fault))
    assert result.verdict == "fail"
    assert words in repr(result)


def test_the_same_run_without_a_fault_does_not_fail():
    assert calibrate(normal(as_data)).verdict != "fail"


def test_a_model_that_simulates_itself_fails_if_no_data_count():
    assert sbc(normal(weight=0), 10, seed=1).verdict == "fail"


def test_only_the_log_likelihood_shows_a_sampler_that_returns_the_prior(monkeypatch):
    tamper(
        monkeypatch, lambda run, rng: dataclasses.replace(run, draws=PRIOR.sample((1, 200), rng))
    )
    result = sbc(PRIOR, 200, seed=1)
    assert [q.label for q in result.quantities if q.verdict == "fail"] == ["log likelihood"]


def test_sticky_chains_are_lengthened_and_thinned(monkeypatch):
    def sticky(run, rng):
        size = run.unconstrained.shape[1]
        draws = {name: np.repeat(v, 20, axis=1)[:, :size] for name, v in run.draws.items()}
        return dataclasses.replace(run, draws=draws)

    tamper(monkeypatch, sticky)
    result = sbc(PRIOR, 100, seed=1)
    assert result.verdict == "inconclusive"
    # About 1 in 100 stays slow. Were it 2, more than 10 would have a chance below 1e-5.
    assert len(result.slow) <= 10
    assert result.lengthened > 80
    assert result.kept_draws < 60


def test_chains_that_never_move_cannot_pass(monkeypatch):
    def stuck(run, rng):
        draws = {name: 0 * v + v[:, -1:] for name, v in run.draws.items()}
        return dataclasses.replace(run, draws=draws, unconstrained=0 * run.unconstrained)

    tamper(monkeypatch, stuck)
    monkeypatch.setattr(sampled, "LONGEST", 1)
    result = sbc(PRIOR, 300, seed=1, tolerance=0.2)
    assert {quantity.verdict for quantity in result.quantities} == {"pass"}
    assert (result.verdict, len(result.slow)) == ("inconclusive", 300)


def diverging(monkeypatch, below):
    """A tenth of the data sets make a chain diverge unless its target_accept reaches ``below``."""
    honest = sampled.sample

    def sample(target, *args, **settings):
        hard = target.data["y"][0] * 1000 % 1 < 0.1 and settings["target_accept"] < below
        return dataclasses.replace(honest(target, *args, **settings), divergences=int(hard))

    monkeypatch.setattr(sampled, "sample", sample)
    result = sbc(PRIOR, 300, seed=1, tolerance=0.2)
    assert {quantity.verdict for quantity in result.quantities} == {"pass"}
    assert f"{result.retried} of 300 chains diverged at first" in repr(result)
    assert 10 < result.retried < 60
    return result


def test_a_chain_that_diverges_runs_again_with_more_care(monkeypatch):
    result = diverging(monkeypatch, below=0.99)
    assert (result.verdict, result.divergent) == ("pass", ())


def test_divergences_that_remain_block_a_pass(monkeypatch):
    result = diverging(monkeypatch, below=1)
    assert result.verdict == "inconclusive"
    assert f"{len(result.divergent)} of 300 chains diverged, even at" in result.reasons[0]


def test_the_last_try_also_tunes_for_longer(monkeypatch):
    honest, tries = sampled.sample, []

    def sample(*args, **settings):
        tries.append((settings["target_accept"], settings["tune"]))
        return dataclasses.replace(honest(*args, **settings), divergences=1)

    monkeypatch.setattr(sampled, "sample", sample)
    sbc(PRIOR, 1, seed=1, workers=1)
    assert tries[-4:] == [(0.8, 200), (0.95, 200), (0.99, 200), (0.999, 800)]


def test_a_run_with_no_fit_does_not_speak_of_thinning(monkeypatch):
    monkeypatch.setattr(Replicate, "_run", lambda *_: 1 / 0)
    assert "200 draws, none of which finished." in repr(sbc(PRIOR, 3, seed=1, workers=1))


def test_centred_eight_schools_does_not_pass():
    result = sbc(eight_schools(centred=True), 100, seed=1, tolerance=0.2)
    assert result.verdict != "pass"
    assert result.retried > 20


def test_replicates_that_raise_block_a_pass_and_are_shown():
    def flaky(rng):
        if rng.random() < 0.03:
            raise OverflowError("too large")
        return simulate_normal(rng)

    result = calibrate(normal(as_data), 400, flaky, tolerance=0.2)
    (raised,) = result.raised
    assert {quantity.verdict for quantity in result.quantities} == {"pass"}
    assert result.verdict == "inconclusive"
    assert raised.count + len(result["theta"].ranks) == 400
    assert f"{raised.count} × OverflowError: too large" in repr(result)


def test_a_potential_with_a_simulator_and_a_deterministic():
    with pm.Model() as model:
        rate, waits = pm.Gamma("rate", 3, 2, initval=1.0), pm.Data("waits", np.ones(5))
        pm.Deterministic("scale", 1 / rate)
        pm.Potential("likelihood", 5 * pm.math.log(rate) - rate * waits.sum())

    def result(factor):
        return calibrate(
            model,
            300,
            lambda rng, rate: {"waits": rng.exponential(factor / rate, 5)},
            quantities={"scale": lambda scale: scale, "one": lambda scale, rate: scale * rate},
            tolerance=0.2,
        )

    assert result(1).verdict == "pass"
    wrong = result(2)
    assert (wrong["rate"].reading, wrong["scale"].reading) == ("biased low", "biased high")
    assert wrong["one"].constant


def test_workers_and_resuming_do_not_change_the_ranks(tmp_path):
    def interrupt(done, total):
        if done == 15:
            raise KeyboardInterrupt

    path, seen = tmp_path / "run", []
    with pytest.raises(KeyboardInterrupt):
        sbc(normal(), 40, checkpoint=path, progress=interrupt)
    resumed = sbc(normal(), 40, checkpoint=path, workers=3, progress=lambda *a: seen.append(a))
    whole = sbc(normal(), 40, seed=resumed.seed, workers=1)
    assert seen[0] == (15, 40)
    assert resumed.to_dict() == whole.to_dict()
    assert np.array_equal(resumed["theta"].ranks, whole["theta"].ranks)


def test_a_checkpoint_of_another_model_is_refused(tmp_path):
    settings = {"model": normal(as_data), "replicates": 5, "checkpoint": tmp_path / "run"}
    calibrate(**settings)
    for change in [
        {"model": normal(as_data, prior_mean=1.2001)},
        {"simulator": lambda rng: simulate_normal(rng) | {"theta": 1.0}},
        {"quantities": {"square": lambda theta: theta**2}},
        {"draws": 300},
    ]:
        with pytest.raises(InputError, match="other settings"):
            calibrate(**settings | change)


def model_of(prior, observed=True):
    with pm.Model() as model:
        theta = prior()
        pm.Normal("y", theta.sum(), 1, observed=np.zeros(3) if observed else None)
    return model


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: model_of(lambda: pm.Flat("theta")), "theta is improper.*given_data=True"),
        (lambda: model_of(lambda: pm.Poisson("k", 3)), r"discrete parameters \(k\).*Sum them"),
        (
            lambda: model_of(lambda: pm.Potential("p", pm.Normal("x")), observed=False),
            "Potential.*simulator",
        ),
        (lambda: model_of(lambda: pm.Normal("x"), observed=False), "observes nothing.*observed="),
        (NormalInverseGamma.reference, "improper.*proper prior"),
        (lambda: "model.py", "must be a PyMC model or a prior"),
    ],
)
def test_models_that_cannot_be_calibrated(make, message):
    with pytest.raises(InputError, match=message):
        sbc(make())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"simulator": lambda seed: {}}, "must take rng"),
        ({"simulator": lambda rng: {"y": np.zeros(20)}}, "must also return sigma2, theta"),
        ({"simulator": lambda rng, theta: {}}, "must also return y"),
        ({"simulator": lambda rng, theta: {"y": np.zeros(3)}}, r"shape \(20,\)"),
        ({"simulator": lambda rng, theta: {"z": 1}}, "returns 'z'"),
        ({"simulator": lambda rng, theta: {"sigma2": 1}}, "cannot also return sigma2"),
        ({"simulator": lambda rng: 1 / 0}, "fails every time, with ZeroDivisionError"),
        (
            {"simulator": lambda rng, theta: {"y": np.random.default_rng().random(20)}},
            "Take all randomness from rng",
        ),
        ({"quantities": {"q": lambda mu: mu}}, "at least one of sigma2, theta"),
        ({"quantities": {"theta": lambda theta: -theta}}, "already ranked"),
        ({"quantities": {"q": 3}}, "must be a Python function"),
        ({"n": 5}, "go with a prior"),
        ({"tolerance": 0.5}, "at most 0.2"),
        ({"draws": 5}, "draws must be a whole number from 40"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        sbc(normal(), **options)


def test_an_observed_variable_and_its_source_cannot_both_be_simulated():
    with pytest.raises(InputError, match="only one of the two"):
        calibrate(normal(as_data), 5, lambda rng: simulate_normal(rng) | {"y": np.zeros(20)})


def test_a_prior_takes_no_simulator():
    with pytest.raises(InputError, match="goes with a PyMC model"):
        sbc(BetaBinomial(2, 5), simulator=simulate_normal)


def test_only_data_that_bear_on_the_parameters_count_as_ignored():
    dose = np.array([0, 1.0, 0, 2, 0, 0.5])
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("slope") * dose, 1, observed=np.zeros(6))

    def run(given):
        return calibrate(model, 30, lambda rng, slope: {"y": rng.normal(slope * given)})

    assert run(dose).verdict == "inconclusive"
    assert "ignores data: 1 of 4" in repr(run(dose + np.eye(6)[0] / 100))


def test_a_model_whose_shapes_clash_is_bad_input():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("slope") * np.arange(4.0), 1, observed=np.zeros((4, 1)))
    with pytest.raises(InputError, match=r"shape \(4, 1\).*shape \(4,\)"):
        calibrate(model, simulator=lambda rng: {"slope": 0.0, "y": np.zeros((4, 1))})
