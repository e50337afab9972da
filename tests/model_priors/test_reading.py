"""Reading and changing a model's priors. None of this compiles a model."""

import numpy as np
import pymc as pm
import pytest
from scipy import stats

from mcmc_models.compiler.program import Program
from mcmc_models.priors.changeable import ChangeableModel
from mcmc_models.priors.hyperparameters import Part
from mcmc_models.priors.reading import read_priors

Y = np.array([1.3, 2.9, 0.4, 5.1, 2.2])
GROUP = np.array([0, 0, 1, 2, 2])


def priors_of(model):
    return read_priors(Program(model).bind())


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
    target = Program(model).bind()
    points = target.start + np.random.default_rng(0).normal(0, 0.3, (4, len(target.start)))
    return target, points, ChangeableModel(model, read_priors(target))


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
