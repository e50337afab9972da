"""Only a wrong model may fail. A run on a right one does by chance once in 1,000."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

from benchmarks.sbc_models import as_data, normal, simulate_normal
from conjugate import InputError
from mcmc_models.compiler.generative import Generative
from validation import sbc
from validation.calibration.user_model import ModelSubject, Recipe

TREATED = np.repeat([0.0, 1.0], 4)


def verdict(model, **options):
    return sbc(model, 250, seed=1, tolerance=0.2, workers=1, **options).verdict


def said(model, **options):
    return repr(sbc(model, 3, seed=1, workers=1, **options))


def autoregression():
    with pm.Model() as model:
        series = pm.Data("series", np.linspace(0.5, 3, 12))
        pm.Normal("y", pm.Normal("rho", 0.3, 0.4) * series[:-1], 1, observed=series[1:])
    return model


def simulate_series(rng, rho):
    y = np.r_[0.5, rng.normal(size=11)]
    for t in range(1, 12):
        y[t] += rho * y[t - 1]
    return {"y": y[1:]}


@pytest.mark.parametrize("simulator", [simulate_series, None])
def test_simulated_data_reach_their_own_lags(simulator):
    assert verdict(autoregression(), simulator=simulator) == "pass"


def test_a_state_that_follows_earlier_observations_is_drawn_in_turn():
    with pm.Model() as model:
        series = pm.Data("series", np.zeros(6))
        state = pm.Normal("state", 1 + pt.concatenate([[0.0], series[:-1]]), 1e-6, shape=6)
        pm.Normal("y", state, 1e-6, observed=series)
    _, data = ModelSubject(Recipe(model)).simulate(np.random.default_rng(1))
    assert data["y"] == pytest.approx([1, 2, 3, 4, 5, 6], abs=1e-4)
    with pytest.raises(InputError, match="state depends on earlier observations"):
        sbc(model, simulator=lambda rng, state: {"y": rng.normal(state)})


def test_a_prior_centred_on_its_data_fails():
    with pm.Model() as model:
        y = pm.Data("y_data", np.zeros(4))
        pm.Normal("y", pm.Normal("mu", y.mean(), 0.2), 1, observed=y)
    result = sbc(model, 100, seed=1)
    assert (result.verdict, result["mu"].reading) == ("fail", "too narrow")
    assert "The prior of mu is computed from the observations" in result.reasons[1]


def test_one_array_observed_twice_is_the_same_in_both_places():
    with pm.Model() as model:
        y, mu = pm.Data("y_data", np.ones(3)), pm.Normal("mu")
        pm.Normal("once", mu, observed=y)
        pm.Normal("again", mu, observed=2 * y[::-1])
    data = Generative(model).observations.completed({"once": np.array([1.5, 2, 4])})
    assert data["again"].tolist() == [8, 4, 3]


def with_data(likelihood, values=(1.0, 2.0, 4.0)):
    with pm.Model() as model:
        likelihood(pm.Normal("x"), pm.Data("data", np.array(values)))
    return model


def scaled_prior(x, data):
    pm.Normal("y", x + pm.Normal("b", 0, 1 / data.std()) * data, observed=np.zeros(3))


@pytest.mark.parametrize(
    ("likelihood", "simulator", "message"),
    [
        (
            scaled_prior,
            lambda rng, x, b: {"data": rng.random(3), "y": rng.normal(x, 1, 3)},
            "prior of b depends on data that the simulator makes",
        ),
        (lambda x, y: pm.Normal("y", x, y.std(), observed=y), None, "uses its data twice"),
        (
            lambda x, y: pm.Normal("y", x * y[:-1], observed=pt.log(y[1:])),
            None,
            "simulator that returns data",
        ),
        (lambda x, y: pm.Normal("y", x * y, observed=np.zeros((3, 1))), None, r"\(3, 1\).*\(3,\)"),
    ],
)
def test_what_the_simulation_cannot_honour_is_refused(likelihood, simulator, message):
    with pytest.raises(InputError, match=message):
        sbc(with_data(likelihood), 3, simulator=simulator)


def test_a_wide_prior_is_not_taken_for_ignored_data():
    with pm.Model() as model:
        pm.Normal("y", 0, pm.LogNormal("s", 0, 10), observed=np.zeros(10))
    assert "ignores data" not in said(model)


def test_a_truth_that_underflows_is_counted_and_named():
    with pm.Model() as model:
        pm.Normal("y", pm.Gamma("mu", 1e-5, 1), observed=np.zeros(2))
    result = sbc(model, 20, seed=1)
    assert result.verdict == "inconclusive"
    assert "the prior of mu is so wide" in result.reasons[0]


@pytest.mark.parametrize("own_parameters", [False, True])
def test_a_covariate_is_ignored_data_only_if_it_acts_in_the_simulator(own_parameters):
    with pm.Model() as model:
        dose = pm.Data("dose", np.ones(8))
        pm.Normal("y", pm.Normal("b") * TREATED * dose, 1, observed=np.zeros(8))

    def run(acts):
        def given(rng, b):
            dose = rng.uniform(0, 2, 8)
            return {"dose": dose, "y": rng.normal(b * TREATED * dose + acts * dose, 1)}

        def whole(rng):
            b = rng.normal()
            return {"b": b} | given(rng, b)

        return said(model, simulator=whole if own_parameters else given)

    assert "ignores data" not in run(0)
    assert "ignores data: 4 of 8 values tried in dose have" in run(0.01)


def test_any_name_reaches_a_function_through_kwargs():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("1|g_offset"), 1, observed=np.zeros(5))
    options = {
        "simulator": lambda rng, **p: {"y": rng.normal(p["1|g_offset"], 1, 5)},
        "quantities": {"gap": lambda **p: p["1|g_offset"] - p["y"][0]},
    }
    assert verdict(model, **options) == "pass"


def test_a_simulator_with_kwargs_may_still_draw_its_own_parameters():
    assert "0 raised" in said(normal(as_data), simulator=lambda rng, **_: simulate_normal(rng))


@pytest.mark.filterwarnings("ignore::pymc.exceptions.ImputationWarning")
def test_a_variable_with_missing_values_is_simulated_whole():
    with pm.Model(coords={"row": range(4)}) as model:
        pm.Normal("y", pm.Normal("theta"), 1, observed=[0.3, np.nan, 1.2, -0.4], dims="row")
    subject = ModelSubject(Recipe(model, lambda rng, theta: {"y": [5.0, 6, 7, 8]}))
    truth, data = subject.simulate(np.random.default_rng(1))
    assert (truth["y_unobserved"].tolist(), data["y_observed"].tolist()) == ([6], [5, 7, 8])
    assert verdict(model, simulator=lambda rng, theta: {"y": rng.normal(theta, 1, 4)}) == "pass"


def test_the_headline_says_when_most_replicates_raised():
    def mostly_raising(rng):
        if rng.random() < 0.8:
            raise OverflowError("too large")
        return simulate_normal(rng)

    result = sbc(normal(as_data), 60, seed=1, simulator=mostly_raising)
    count = result.raised[0].count
    assert repr(result).startswith(
        f"Inconclusive: {count} of 60 replicates raised an error (OverflowError: too large)"
    )
