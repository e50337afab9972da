"""Models that PyMC accepts, and slips that it does not explain."""

import subprocess
import sys

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

import validation
from benchmarks.corpus import CORPUS
from conjugate import InputError, NormalKnownVariance
from mcmc_models.compiler.graphs import NumpyFunction, over_rows
from mcmc_models.compiler.program import Program
from mcmc_models.samplers import sample

POSTERIOR = NormalKnownVariance(0, sd=1, data_sd=1)


@pytest.mark.parametrize("terms", [31, 32, 100])
@pytest.mark.parametrize(
    ("gather", "expected"), [(pt.add, np.sum), (pt.mul, np.prod), (lambda *x: sum(x), np.sum)]
)
def test_sums_and_products_of_any_length_run_on_numpy(terms, gather, expected):
    x = pt.vector("x", shape=(terms,))
    values = np.random.default_rng(0).uniform(0.5, 1.5, (3, terms))
    (result,) = over_rows([x], {}, [gather(*(x[j] for j in range(terms)))])({}, values)
    np.testing.assert_allclose(result, expected(values, axis=1), rtol=1e-13)


def test_a_long_sum_of_small_integers_does_not_wrap_round():
    x, small = pt.scalar("x"), pt.bvector("small", shape=(40,))
    total = NumpyFunction([small, x], {}, [pt.add(*(small[j] for j in range(40)), x)])
    assert total({}, np.full(40, 100, "int8"), np.array(0.5)) == [4000.5]


def test_a_model_with_35_observed_variables_has_its_density():
    with pm.Model() as model:
        theta = pm.Normal("theta")
        for i in range(35):
            pm.Normal(f"y{i}", theta, 1, observed=i / 10)
    program = Program(model)
    density = NumpyFunction([program.point], program.data, program.at_point([model.logp()]))
    expected = stats.norm.logpdf(0.3) + stats.norm.logpdf(np.arange(35) / 10, 0.3).sum()
    assert density({}, np.array([0.3])) == pytest.approx([expected])


START_FROM_PRIOR = """
import numpy as np, pymc as pm
from mcmc_models.compiler.program import Program
from mcmc_models.samplers import sample
with pm.Model() as model:
    pm.Normal("y", pm.Normal("theta", 0, 50, initval="prior"), 1, observed=np.zeros(5))
target = Program(model).bind()
run = sample(target, chains=2, draws=5, tune=20, rng=np.random.default_rng(1))
result = repr((target.start.tolist(), run.draws["theta"].tolist()))
"""


def test_a_start_drawn_from_the_prior_follows_the_seed_in_any_process():
    here = {}
    exec(START_FROM_PRIOR, here)
    command = [sys.executable, "-c", START_FROM_PRIOR + "print(result)"]
    assert subprocess.check_output(command, text=True).strip() == here["result"]
    # Each chain has a draw of its own: jitter alone would give an sd of 0.6.
    assert np.std([here["target"].jittered_start(seed) for seed in range(50)]) > 25


@pytest.mark.parametrize("hold", [lambda name, value: value, pm.Data], ids=["array", "pm.Data"])
@pytest.mark.parametrize(
    ("mean", "observed", "message"),
    [
        ((3,), (3, 1), r"y is observed with shape \(3, 1\), but .* has shape \(3,\)"),
        ((3,), (4,), r"y is observed with shape \(4,\), but .* has shape \(3,\)"),
    ],
)
def test_shapes_that_clash_are_named(hold, mean, observed, message):
    with pm.Model() as model:
        centre = pm.Normal("theta") + hold("x", np.ones(mean))
        pm.Normal("y", centre, 1, observed=hold("y_data", np.zeros(observed)))
    with pytest.raises(InputError, match=message):
        validation.check_model(model, POSTERIOR)


def test_an_index_out_of_range_names_its_variable():
    with pm.Model() as model:
        effects = pm.Normal("effects", pm.Normal("theta"), shape=3)
        mean = pm.Deterministic("mean", effects[pm.Data("group", [1, 2, 3])])
        pm.Normal("y", mean, 1, observed=np.zeros(3))
    with pytest.raises(InputError, match="cannot evaluate mean: index 3 is out of bounds"):
        validation.check_model(model, POSTERIOR)


def test_chains_do_not_start_on_a_cliff():
    """Jitter of 1 in a0 makes the Weibull's shape e^10, and the log density -1e100 or less."""
    target = Program(CORPUS["weibull_survival"].build()).bind()
    run = sample(target, chains=12, draws=100, tune=300, rng=np.random.default_rng(0))
    assert (run.draws["a0"].std(axis=1) > 0.005).all()
    assert abs(run.draws["a0"].mean(axis=1)).max() < 0.1
