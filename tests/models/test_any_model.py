"""Models of every kind reach one interface, which agrees with PyMC's own evaluation."""

import warnings
from unittest.mock import Mock

import numpy as np
import pymc as pm
import pymc.dims as pmd
import pytensor
import pytensor.sparse
import pytensor.tensor as pt
import pytest
from pytensor.compile.ops import wrap_py
from scipy import sparse, stats

from benchmarks.corpus import CORPUS
from mcmc_models.compiler import code_cache, density
from mcmc_models.compiler.generative import Generative
from mcmc_models.compiler.program import Program
from mcmc_models.copies import with_open_lengths
from mcmc_models.errors import ModelError
from mcmc_models.intake import as_pymc, is_model
from mcmc_models.samplers import sample
from mcmc_models.targets import target_of

Y = np.array([0.3, 1.9, 1.2, -0.4, 0.8])


def normal_mean():
    """The posterior is normal, with mean sum(y) / (n + 1) and variance 1 / (n + 1)."""
    with pm.Model() as model:
        theta = pm.Normal("theta")
        pm.Deterministic("twice", 2 * theta)
        pm.Normal("y", theta, pm.Data("noise", 1.0), observed=Y)
    return model


def named_axes():
    with pm.Model(coords={"group": ["a", "b", "c"], "row": range(5)}) as model:
        group = pmd.Data("index", np.array([0, 1, 2, 1, 0]), dims="row")
        effects = pmd.Normal("effects", 0, pmd.HalfNormal("tau"), dims="group")
        mean = pmd.Deterministic("mean", effects[group])
        pmd.Normal("y", mean, 1, observed=pmd.as_xtensor(Y, dims=("row",)))
    return model


def shared_sparse_matrix():
    design = pytensor.shared(sparse.csr_matrix(np.triu(np.ones((5, 3)))), name="design")
    with pm.Model() as model:
        mean = pytensor.sparse.structured_dot(design, pm.Normal("b", shape=3)[:, None])[:, 0]
        pm.Normal("y", pm.Deterministic("mean", mean), 1, observed=Y)
    return model


@wrap_py(itypes=[pt.dscalar], otypes=[pt.dscalar])
def opaque_likelihood(theta):
    return np.array(-0.5 * np.sum((Y - theta) ** 2))


def black_box():
    with pm.Model() as model:
        pm.Potential("y", opaque_likelihood(pm.Normal("theta")))
    return model


def everything_else():
    """A scan, an LKJ prior, a simplex, censoring and an imputed value."""
    with pm.Model() as model, warnings.catch_warnings(action="ignore"):
        decay = pm.Beta("decay", 2, 3)
        level = pytensor.scan(
            lambda last, rate: last * rate,
            outputs_info=pt.ones(()),
            non_sequences=decay,
            n_steps=5,
            return_updates=False,
        )
        _, _, sds = pm.LKJCholeskyCov("chol", n=2, eta=2, sd_dist=pm.Exponential.dist(1, shape=2))
        pm.Normal("y", pm.Deterministic("level", level), sds[0], observed=[*Y[:4], np.nan])
        mean = pm.Dirichlet("w", [1, 2, 3])[0]
        pm.Censored("z", pm.Normal.dist(mean, sds[1]), upper=1, observed=np.minimum(Y, 1))
    return model


@pytest.mark.parametrize("build", [named_axes, shared_sparse_matrix, black_box, everything_else])
def test_density_gradient_and_variables_are_pymcs_own(build):
    model = build()
    target = target_of(model)
    program = target.program
    points = target.start + np.random.default_rng(0).uniform(-1, 1, (3, program.dimension))
    names = [variable.name for variable in [*model.free_RVs, *model.deterministics]]
    outputs = [model.logp(), *model.replace_rvs_by_values([model[name] for name in names])]
    own = pm.compile(model.value_vars, outputs, mode="FAST_COMPILE")
    starts = model.initial_point()
    draws = target.constrain(points, names)
    for row, point in enumerate(points):
        pieces = np.split(point, np.cumsum(list(program.sizes.values()))[:-1])
        shapes = [starts[value.name].shape for value in model.value_vars]
        log_density, *values = own(*map(np.reshape, pieces, shapes))
        assert target.log_density(points)[row] == pytest.approx(log_density, rel=1e-10)
        for name, value in zip(names, values, strict=True):
            np.testing.assert_allclose(draws[name][row], value, atol=1e-12)
    np.testing.assert_allclose(target.unconstrain(draws), points, atol=1e-9)

    terms = target.log_terms(points, [v.name for v in [*model.basic_RVs, *model.potentials]])
    total = sum(terms.values()) + target.declared_jacobian(points)
    np.testing.assert_allclose(total, target.log_density(points))
    assert program.native
    assert program.has_gradient == (build is not black_box)
    if program.has_gradient:
        steps = 1e-6 * np.eye(program.dimension)
        slopes = target.log_density(points[0] + steps) - target.log_density(points[0] - steps)
        gradient = target.log_density_and_gradient(points)[1][0]
        np.testing.assert_allclose(gradient, slopes / 2e-6, atol=1e-6)


def test_rows_beyond_one_call_each_get_their_own_value_and_gradient():
    theta = np.linspace(-3, 3, 5001)
    target = target_of(normal_mean())
    values, gradients = target.log_density_and_gradient(theta[:, None])
    expected = stats.norm.logpdf(theta) + stats.norm.logpdf(Y, theta[:, None]).sum(1)
    np.testing.assert_allclose(values, expected)
    np.testing.assert_allclose(gradients[:, 0], Y.sum() - 6 * theta, atol=1e-12)
    np.testing.assert_array_equal(target.log_density(theta[:, None]), values)
    np.testing.assert_array_equal(target.constrain(theta[:, None], ["twice"])["twice"], 2 * theta)


def assert_normal_mean(run, y, noise=1):
    """Over 5 standard errors for 400 effective draws: a false alarm under 1e-6."""
    precision = 1 + len(y) / noise**2
    standard = (run.draws["theta"] - y.sum() / noise**2 / precision) * np.sqrt(precision)
    assert abs(standard.mean()) < 0.25
    assert standard.std() == pytest.approx(1, abs=0.2)
    np.testing.assert_array_equal(run.unconstrained[..., 0], run.draws["theta"])


def run(target, sampler="nutpie"):
    rng = np.random.default_rng(1)
    return sample(target, sampler, chains=1, draws=2000, tune=300, rng=rng, target_accept=0.85)


@pytest.mark.parametrize("sampler", ["nutpie", "pymc", "metropolis", "slice", "advi"])
def test_every_sampler_takes_other_data_of_another_length_and_leaves_the_model_alone(sampler):
    model = normal_mean()
    before = model.logp().eval({model.value_vars[0]: 0.5}, mode="FAST_COMPILE")
    program = Program(with_open_lengths(model, ["y"]), swap_observed=True)
    y = np.array([-4.0, -2.5, -3])
    result = run(program.bind({"y": y, "noise": 2}), sampler)
    assert_normal_mean(result, y, noise=2)
    assert (result.sampler, result.independent) == (sampler, sampler == "advi")
    assert model.logp().eval({model.value_vars[0]: 0.5}, mode="FAST_COMPILE") == before


def test_a_model_with_no_gradient_is_sampled_as_pymc_would():
    target = target_of(black_box())
    result = run(target)
    assert_normal_mean(result, Y)
    assert result.sampler == "pymc"
    with pytest.raises(ModelError, match="advi needs the gradient"):
        run(target, "advi")


def test_a_density_that_numba_cannot_compile_runs_on_numpy_and_says_so(monkeypatch):
    def refuse(*arguments):
        raise NotImplementedError("no such type")

    monkeypatch.setattr(density, "compile_density", refuse)
    target = Program(normal_mean()).bind()
    with pytest.warns(RuntimeWarning, match="runs on NumPy, much more slowly: no such type"):
        assert not target.program.native
    assert_normal_mean(run(target), Y)


def test_a_target_is_reused_only_while_the_model_is_unchanged():
    model = normal_mean()
    first = target_of(model)
    assert target_of(model) is first
    model["noise"].set_value(3.0)
    second = target_of(model)
    assert (first.data["noise"], second.data["noise"]) == (1, 3)
    pm.Potential("tilt", 2 * model["theta"], model=model)
    assert target_of(model) is not second


def test_labels_are_those_of_arviz():
    from arviz_base import dataset_to_dataframe, dict_to_dataset

    coords = {"part": ["wrist", "knee"], "year": [2019, 2021, 2022]}
    with pm.Model(coords=coords) as model:
        pm.Deterministic("total", pm.Normal("b", dims=("part", "year")).sum(0), dims="year")
        pm.Normal("beta", pm.Normal("mu"), shape=(2, 2))
    target, names = target_of(model), ["b", "total", "beta", "mu"]
    draws = target.constrain(np.arange(22.0).reshape(1, 2, 11), names)
    table = dataset_to_dataframe(
        dict_to_dataset(draws, coords=coords, dims=model.named_vars_to_dims)
    )
    for name, labels in target.labels(names).items():
        np.testing.assert_array_equal(table[labels], draws[name].reshape(2, -1))
    assert target.labels(["b"])["b"][1] == "b[wrist, 2021]"


def test_draws_are_placed_from_what_the_user_kept_or_refused_by_name():
    with pm.Model() as model:
        tau, z = pm.HalfNormal("tau"), pm.Normal("z", shape=2)
        pm.Deterministic("size", pt.exp(z))
        pm.Deterministic("theta", 3 + tau * z)
        pm.Dirichlet("w", [1, 1])
    target = target_of(model)
    draws = {"tau": [2, -1, 2], "theta": [[4, 1]] * 3, "w": [[0.5, 0.5], [0.5, 0.5], [0.5, 0.4]]}
    points = target.unconstrain(draws)
    np.testing.assert_allclose(points[0], [np.log(2), 0.5, -1, 0])
    assert np.isnan(points).any(1).tolist() == [False, True, True]
    with pytest.raises(ModelError, match="the draws lack z,"):
        target.unconstrain({"tau": draws["tau"], "w": draws["w"], "size": draws["theta"]})
    with pytest.raises(ModelError, match=r"draws of w have shape \(3, 1\), where \(3, 2\)"):
        target.unconstrain(draws | {"w": [[1]] * 3})


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([1, 1, 1], [2, -1, 3], r"y\[1\] is not finite at any start. Its observation is outside"),
        ([1, 1, np.nan], [2, 1, 3], r"y\[2\] is not a number at every start. Look for missing"),
    ],
)
def test_a_density_that_is_nowhere_finite_names_the_entry(x, y, message):
    with pm.Model() as model:
        mean = pm.Normal("b") * pytensor.shared(np.array(x, float))
        pm.LogNormal("y", mean, observed=pm.Data("y_data", np.array(y, float)))
    with pytest.raises(ModelError, match=message):
        target_of(model).require_finite()


def test_what_is_no_model_with_a_density_is_refused():
    assert is_model(normal_mean())
    with pytest.raises(ModelError, match=r"must be a pm\.Model or a Bambi model, not 'model\.py'"):
        as_pymc("model.py")
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), observed=pm.Minibatch(Y, batch_size=2), total_size=5)
    with pytest.raises(ModelError, match="the density of y is random"):
        target_of(model)


def test_a_minibatch_is_refused_wherever_it_is_read():
    with pm.Model() as model:
        pm.Potential("fit", -((pm.Normal("mu") - pm.Minibatch(Y, batch_size=2)) ** 2))
    with pytest.raises(ModelError, match="the density of fit is random"):
        target_of(model)


def test_a_total_size_with_no_minibatch_weighs_the_likelihood():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), observed=Y, total_size=15)
    expected = stats.norm.logpdf(0.4) + 3 * stats.norm.logpdf(Y, 0.4).sum()
    assert target_of(model).log_density(np.array([[0.4]])) == pytest.approx([expected])


def test_advi_ends_where_pm_fit_does():
    """The figures are from ``pm.fit()`` in PyMC 6.5.1, and vary by 0.02 with the seed."""
    result = run(target_of(CORPUS["eight_schools"].build()), "advi")
    mu, log_tau = result.unconstrained[0, :, :2].T
    found = [mu.mean(), mu.std(), log_tau.mean(), log_tau.std()]
    assert found == pytest.approx([2.42, 2.43, 1.06, 0.82], rel=0.08)


def with_a_count():
    with pm.Model() as model:
        mean = pm.Deterministic("mean", pm.Poisson("k", 3) * pm.HalfNormal("step"))
        pm.Normal("y", mean, 1, observed=Y)
    return model


@pytest.mark.parametrize("build", [named_axes, with_a_count])
def test_a_model_is_run_forwards_and_scored_at_its_own_draws(build):
    forwards = Generative(build())
    draw = forwards.draw([*forwards.free, "mean", "y"], np.random.default_rng(0))
    target = forwards.program.bind(forwards.observations.completed({"y": draw["y"]}))
    rows = {name: draw[name][None] for name in forwards.free}
    log_likelihood, derived = forwards.score(rows, target.data, ["mean"])
    assert log_likelihood == pytest.approx([stats.norm.logpdf(draw["y"], draw["mean"]).sum()])
    np.testing.assert_allclose(derived["mean"][0], draw["mean"])
    point = forwards.unconstrain(draw, target.data)
    np.testing.assert_allclose(target.constrain(point, ["mean"])["mean"], draw["mean"])


def test_a_deterministic_may_select_another_number_of_entries_in_each_draw():
    with pm.Model() as model:
        b = pm.Normal("b", shape=3)
        pm.Deterministic("gains", b[b > 0].sum())
    draws = target_of(model).constrain(np.array([[1.0, -2, 3], [-1, 5, -3]]), ["gains"])
    assert draws["gains"].tolist() == [4, 5]


@pytest.mark.parametrize(("build", "locks"), [(black_box, True), (shared_sparse_matrix, False)])
def test_references_are_counted_under_locks_only_where_python_shares_the_arrays(
    build, locks, monkeypatch
):
    # Code from the cache has no IR to read.
    monkeypatch.setattr(code_cache, "_load_cached", Mock(side_effect=OSError))
    code = Program(build()).bind().density.function.inspect_llvm()
    assert ("atomicrmw" in code) == locks
