"""Priors written out as code. The PyMC code is run, and its density held against the family's."""

import numpy as np
import pymc as pm
import pytensor
import pytest
from scipy import stats

from conjugate import BetaBinomial, InputError, Mixture, NormalInverseGamma, NormalInverseWishart
from tests.examples import EXAMPLES

SCALE = np.array([[2.0, 0.6], [0.6, 1.0]])
PRIORS = {name: prior for name, (prior, _) in EXAMPLES.items() if "Wishart" not in repr(prior)} | {
    "two parameters, mixed": Mixture(
        [0.3, 0.7], [NormalInverseGamma(1, 2, 5, 0.5), NormalInverseGamma(-2, 0.5, 9, 3)]
    )
}


def built(prior, **names):
    namespace = {}
    exec(prior.to_code("pymc", **names), namespace)
    return namespace["model"]


def evaluated(outputs, inputs=()):
    return pytensor.function(list(inputs), outputs, mode="FAST_COMPILE", on_unused_input="ignore")


@pytest.mark.parametrize("name", PRIORS)
def test_the_pymc_code_has_the_density(name):
    prior = PRIORS[name]
    model = built(prior, **{p.name: f"my_{p.name}" for p in prior.parameters})
    assert all(
        (model.rvs_to_transforms[model[f"my_{p.name}"]] is None)
        == p.support.contains(np.array([-1.0])).all()
        for p in prior.parameters
    )
    model = pm.model.transform.conditioning.remove_value_transforms(model)
    density = evaluated(model.logp(), model.value_vars)
    for seed in range(3):
        point = prior.sample(rng=seed)
        ours = density(*(point[v.name.removeprefix("my_")] for v in model.value_vars))
        assert ours == pytest.approx(prior.log_density(point), rel=1e-9)


def test_the_pymc_code_draws_an_inverse_wishart():
    """Each test of 1,000 draws has a false-alarm rate of 1e-5."""
    prior = NormalInverseWishart([1, -2], 3, 4.5, SCALE)
    model = built(prior)
    cov, theta = pm.draw([model["cov"], model["theta"]], 1000, random_seed=1, mode="FAST_COMPILE")
    draws = {"theta": theta, "cov": cov}
    assert stats.kstest(prior.uniforms(draws), "uniform").pvalue.min() > 1e-5
    wrong = NormalInverseWishart([1, -2], 3, 5.5, SCALE)
    assert stats.kstest(wrong.uniforms(draws), "uniform").pvalue.min() < 1e-5


def test_the_stan_code_of_a_mixture():
    code = Mixture([0.25, 0.75], [NormalInverseGamma(1, 4, 6, 2), NormalInverseGamma(0, 1, 2, 1)])
    assert code.to_code("stan", theta="mu").splitlines() == [
        "parameters {",
        "  real<lower=0> sigma2;",
        "  real mu;",
        "}",
        "model {",
        "  target += log_sum_exp({",
        "    log(0.25) + inv_gamma_lpdf(sigma2 | 3.0, 6.0) + normal_lpdf(mu | 1.0, 0.5 * sqrt(sigma2)),",  # noqa: E501
        "    log(0.75) + inv_gamma_lpdf(sigma2 | 1.0, 1.0) + normal_lpdf(mu | 0.0, 1.0 * sqrt(sigma2))",  # noqa: E501
        "  });",
        "}",
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("BetaBinomial(1, 2).to_code('jags')", '"pymc" or "stan"'),
        ("BetaBinomial(1, 2).to_code('stan', theta='a b')", "cannot name a variable"),
        ("BetaBinomial([1, 2], 2).to_code('stan')", "batch"),
        ("NormalInverseGamma.reference().to_code('pymc')", "improper"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        eval(call, globals() | {"BetaBinomial": BetaBinomial})
