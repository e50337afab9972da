"""Reading and changing a model's priors. None of this compiles a model."""

from dataclasses import replace

import bambi
import numpy as np
import pandas as pd
import pymc as pm
import pymc.dims as pmd
import pytest
from scipy import stats

from mcmc_models.compiler.program import Program
from mcmc_models.intake import as_pymc
from mcmc_models.priors import kinds as known
from mcmc_models.priors.changeable import ChangeableModel
from mcmc_models.priors.from_data import typed_numbers
from mcmc_models.priors.hyperparameters import Part
from mcmc_models.priors.reading import Reader

Y = np.array([1.3, 2.9, 0.4, 5.1, 2.2])
GROUP = np.array([0, 0, 1, 2, 2])


def priors_of(model):
    return Reader(Program(model).bind()).priors()


@pytest.fixture(scope="module")
def kinds():
    with pm.Model() as model:
        pm.Normal("normal", [1, -2, 0.5], tau=4)
        pm.HalfNormal("half", 2)
        pm.Exponential("exponential", 4)
        pm.Gamma("gamma", 2, 3)
        pm.Beta("beta", 2, 6)
        pm.Uniform("share", 0, 1)
        pm.Uniform("range", 0.1, 10)
        pm.Truncated("cut", pm.Cauchy.dist(0, 2), lower=0)
        pm.NormalMixture("mixture", [0.8, 0.2], mu=[0, 1], sigma=[1, 3])
        pm.MvNormal("vector", [1, 2], cov=[[4, 1], [1, 1]])
        pm.LKJCholeskyCov("factor", n=2, eta=2, sd_dist=pm.Exponential.dist(1), compute_corr=False)
        pm.ZeroSumNormal("contrasts", 2, shape=3)
        pm.Normal("scaled", 1, pm.math.sqrt(pm.InverseGamma("variance", 2, 3) / 4))
        pm.Normal("y", model["scaled"], pm.math.sqrt(model["variance"]), observed=Y)
        pm.Normal("total", sum(rv.sum() for rv in model.free_RVs), 1, observed=0)
    target = Program(model).bind()
    points = target.start + np.random.default_rng(0).normal(0, 0.3, (4, len(target.start)))
    return target, points, ChangeableModel(Reader(target))


def test_unturned_dials_leave_every_density_as_the_user_wrote_it(kinds):
    target, points, changeable = kinds
    values = target.constrain(points)
    for name, expected in target.log_terms(points, list(values)).items():
        assert changeable.log_prior(name, values, {}).sum(1) == pytest.approx(expected, abs=1e-6)
    assert "<" not in "".join(target.program.model.named_vars), "the user's model has changed"


@pytest.mark.parametrize(
    ("name", "dial", "step", "text", "expected"),
    [
        ("half", "stretch", np.log(4), "HalfNormal(sigma=8)", stats.halfnorm(0, 8)),
        ("exponential", "stretch", np.log(4), "Exponential(lam=1)", stats.expon()),
        ("gamma", "stretch", np.log(0.5), "Gamma(alpha=8, beta=12)", stats.gamma(8, 0, 1 / 12)),
        ("beta", "shift", np.log(3), "Beta(alpha=4, beta=4)", stats.beta(4, 4)),
        ("share", "stretch", np.log(0.5), "Beta(alpha=4, beta=4)", stats.beta(4, 4)),
        ("range", "stretch", np.log(2), "Uniform(lower=0.1, upper=19.9)", stats.uniform(0.1, 19.8)),
        ("cut", "stretch", np.log(2), "Truncated(Cauchy(alpha=0, beta=4), lower=0)",
         stats.halfcauchy(0, 4)),
    ],
)  # fmt: skip
def test_a_changed_prior_is_the_one_that_its_text_states(kinds, name, dial, step, text, expected):
    target, points, changeable = kinds
    part = Part(name, (changeable.priors[name],))
    setting, values = part.hyperparameter(dial).setting(step), target.constrain(points)
    assert part.text(setting) == f"{name} ~ {text}"
    found = changeable.log_prior(name, values, setting)[:, 0]
    assert found == pytest.approx(expected.logpdf(values[name]), abs=1e-6)


def test_one_entry_changes_alone(kinds):
    target, points, changeable = kinds
    values = target.constrain(points)
    tails = Part("normal[1]", (changeable.priors["normal"],), 1).hyperparameter("bend")
    found = changeable.log_prior("normal", values, tails.setting(np.log(3 / tails.value(0))))
    assert found[:, 1] == pytest.approx(stats.t(3, -2, 0.5).logpdf(values["normal"][:, 1]))
    assert found[:, 0] == pytest.approx(stats.norm(1, 0.5).logpdf(values["normal"][:, 0]), abs=1e-6)

    # In a multivariate normal, the prior of the others given that entry stays as it is.
    width = Part("vector[0]", (changeable.priors["vector"],), 0).hyperparameter("stretch")
    after, before = (changeable.log_prior("vector", values, width.setting(s)) for s in (1.0, 0.0))
    first = values["vector"][:, 0]
    ratio = stats.norm(1, 2 * np.e).logpdf(first) - stats.norm(1, 2).logpdf(first)
    assert (after - before)[:, 0] == pytest.approx(ratio)


def test_groups_are_told_from_priors_however_they_are_written(kinds):
    with pm.Model() as model:
        centred = pm.Normal("centred", pm.Normal("mu"), pm.HalfNormal("tau"), shape=3)
        offsets = pm.Normal("z", 0, 1, shape=3)[GROUP] * pm.HalfNormal("spread")
        slopes = pm.Normal("slopes", 0, 1, shape=2)
        pm.Potential("smooth", -(slopes[0] ** 2))
        mean = centred[GROUP] + offsets + np.c_[Y, Y**2] @ slopes + pm.Flat("level")
        pm.Normal("y", mean, 1, observed=Y)
    roles = {name: str(prior.role) for name, prior in priors_of(model).items()}
    checked = {name for name, role in roles.items() if role == "prior"}
    assert checked == {"mu", "tau", "spread", "slopes"}
    assert (roles["centred"], roles["z"]) == ("group", "group")
    assert (roles["level"], roles["smooth"]) == ("flat", "potential")
    # A conjugate prior is scaled by the data's variance, and is still a prior.
    assert kinds[2].priors["scaled"].changeable


def test_hyperparameters_computed_from_the_data_are_recognised():
    with pm.Model() as model:
        data = pm.Data("data", Y)
        mean = pm.Normal("in_graph", data.mean(), 10) + pm.Normal("in_numpy", 0, 2.5 * Y.std())
        mean += pm.Normal("typed", 2.38, 0.707, shape=data.shape)
        pm.Normal("y", mean, pm.Exponential("reciprocal", 1 / Y.std()), observed=data)
    found = {name: prior.from_data for name, prior in priors_of(model).items()}
    assert found == {"in_graph": ("y",), "in_numpy": ("y",), "typed": (), "reciprocal": ("y",)}


def test_a_number_that_a_bambi_user_wrote_is_not_from_the_data():
    own = {"x": bambi.Prior("Normal", mu=0, sigma=np.log(2))}
    source = bambi.Model("y ~ x + z", pd.DataFrame({"y": Y, "x": GROUP, "z": Y**2}), priors=own)
    priors = Reader(Program(as_pymc(source)).bind(), typed=typed_numbers(source)).priors()
    assert priors["z"].from_data and not priors["x"].from_data


@pytest.mark.filterwarnings("ignore::pymc.exceptions.ImputationWarning")
@pytest.mark.parametrize("sd", [1, 1.0001])
def test_a_vector_is_left_alone_only_if_a_spread_makes_its_width_redundant(sd):
    with pm.Model() as model:
        s, tau = pm.HalfNormal("s"), pm.HalfNormal("tau")
        vectors = {name: pm.Normal(name, 0, sd, shape=3)[GROUP] for name in "zdbAw"}
        imputed = pm.Normal("x", 0, 1, observed=np.where(Y > 5, np.nan, Y))
        mean = tau * vectors["z"] + s * vectors["d"] + imputed * vectors["b"]
        mean += vectors["A"] * pm.math.exp(-pm.HalfNormal("decay") * Y)
        mean += vectors["w"] * pm.math.exp(pm.Normal("log_scale"))
        pm.Normal("y", mean + pm.Normal("fixed", pm.Normal("mu"), 1), s, observed=Y)
        pm.Normal("new", 0, tau)
    roles = {name: str(prior.role) for name, prior in priors_of(model).items()}
    assert {name for name in roles if roles[name] == "group"} == {"z", "w", "x_unobserved"}
    assert roles["new"] == "prediction" and roles["fixed"] == "prior"


def test_parameters_that_are_variables_are_printed_as_written():
    with pm.Model() as model:
        s = pm.HalfNormal("s")
        parts = [pm.Exponential("a", scale=s), pm.Exponential("b", s), pm.Gamma("c", 2, s)]
        parts += [pm.Truncated("d", pm.Laplace.dist(0, 1), lower=s), pm.DiscreteUniform("k", 3, 9)]
        pm.Normal("y", sum(parts), s, observed=Y)
    priors = priors_of(model)
    assert [priors[name].written for name in "abcdk"] == [
        "Exponential(lam=1 / s)",
        "Exponential(lam=s)",
        "Gamma(alpha=2, beta=s)",
        "Truncated(Laplace(mu=0, b=1), lower=s)",
        "DiscreteUniform(3, 9)",
    ]
    assert priors["b"].text(priors["b"].turned("stretch", np.log(4))) == "Exponential(lam=0.25 * s)"


def test_a_range_far_out_in_a_tail_keeps_its_digits():
    with pm.Model() as model:
        pm.Normal("y", pm.Truncated("mu", pm.Laplace.dist(0, 1), lower=40), 10, observed=41)
    marginal = priors_of(model)["mu"].marginal(0)
    found = marginal.sf(41), marginal.median(), marginal.mean(), marginal.sd()
    assert found == pytest.approx((np.exp(-1), 40 + np.log(2), 41, 1), rel=1e-6)


@pytest.fixture(scope="module")
def unlisted():
    eye = {"mu": np.zeros(2), "cov": np.eye(2)}
    with pm.Model(coords={"arm": [0, 1]}) as model, pytest.warns(UserWarning):
        shares = [pm.Uniform("half", 0.5, 1), pmd.Uniform("named", 0, 1, dims="arm").values[0]]
        shares.append(pm.Mixture("mixed", [0.5, 0.5], [pm.Uniform.dist(0, 1), pm.Beta.dist(9, 9)]))
        pm.Binomial("k", 40, pm.math.stack(shares), observed=[26, 20, 20])
        others = [
            pm.Pareto("pareto", 2, 1),
            pm.Censored("censored", pm.Normal.dist(), lower=-1, upper=None),
            pm.AR("series", [0.5], 0.1, init_dist=pm.Normal.dist(), shape=3),
            pm.Mixture(
                "clouds", [0.5, 0.5], [pm.MvNormal.dist(**eye), pm.MvNormal.dist(1, np.eye(2))]
            ),
            pm.MvGaussianRandomWalk("walk", **eye, init_dist=pm.MvNormal.dist(**eye), steps=1),
        ]
        pm.Normal("y", sum(each.sum() for each in others), 1, observed=Y)
    return ChangeableModel(Reader(Program(model).bind()))


def widened(changeable, name, count=4000):
    part = Part(name, (changeable.priors[name],))
    setting = part.hyperparameter("stretch").setting(np.log(4))
    return setting, changeable.prior_draws([name], setting, count, np.random.default_rng(0))[name]


@pytest.mark.parametrize("name", ["half", "named", "mixed"])
def test_a_probability_is_widened_no_further_than_0_and_1(unlisted, name):
    _, drawn = widened(unlisted, name)
    assert 0 <= drawn.min() < 0.01 and 0.99 < drawn.max() <= 1


@pytest.mark.parametrize("name", ["series", "clouds", "walk"])
def test_any_other_prior_is_widened_in_every_entry(unlisted, name):
    stated = unlisted.prior_draws([name], {}, 500, np.random.default_rng(0))[name]
    assert widened(unlisted, name, 500)[1].std(0) == pytest.approx(4 * stated.std(0))


@pytest.mark.parametrize(("name", "low"), [("pareto", 1), ("censored", -1)])
def test_a_stretched_prior_draws_as_its_density_says(unlisted, name, low):
    """A right one is this far off once in 10,000 runs (Kolmogorov)."""
    setting, drawn = widened(unlisted, name)
    logs = np.linspace(-25, 12 if name == "censored" else 25, 20_001)
    density = np.exp(unlisted.log_prior(name, {name: low + np.exp(logs)}, setting)[:, 0] + logs)
    cdf = np.nancumsum(density) * (logs[1] - logs[0])
    assert cdf[-1] == pytest.approx(1 if name == "pareto" else stats.norm.sf(-1), abs=0.01)
    assert (
        stats.kstest(np.log(drawn - low), lambda x: np.interp(x, logs, cdf / cdf[-1])).pvalue > 1e-4
    )


def test_a_reading_that_the_density_refutes_is_not_used(monkeypatch):
    misread = replace(known.KINDS["LaplaceRV"], scipy=lambda mu, b: stats.norm(mu, b))
    monkeypatch.setitem(known.KINDS, "LaplaceRV", misread)
    with pm.Model() as model:
        pm.Normal("y", pm.Laplace("a", 0, 1) + pm.Logistic("b", 0, 1), 1, observed=Y)
    priors = ChangeableModel(Reader(Program(model).bind())).priors
    assert priors["a"].is_stretched and not priors["a"].has_marginal and priors["b"].has_marginal
