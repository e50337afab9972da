"""Seeded hypothesis strategies: every family, with hyperparameters from 1e-3 to 1e9."""

import os

import hypothesis
import numpy as np
from hypothesis import strategies as st

import conjugate as c

#: Set it to 30, say, to search that many times longer.
EFFORT = int(os.environ.get("CONJUCHECK_SEARCH", "1"))


def searched(examples):
    def decorate(test):
        settings = hypothesis.settings(
            max_examples=examples * EFFORT,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.explicit, hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        return hypothesis.seed(EFFORT)(settings(test))

    return decorate


ROUND = [10.0**power for power in range(-3, 10)] + [0.5, 2.0, 3.0, 20.0, 999.0, 1001.0]
sizes = st.sampled_from(ROUND) | st.integers(-3000, 9000).map(lambda k: 10 ** (k / 1000))
places = st.builds(lambda size, sign: size * sign, sizes, st.sampled_from([-1, 0, 1]))
counts = st.sampled_from([0, 1, 20, 999]) | sizes.map(round)
weights = st.sampled_from([0.2, 0.5, 0.001, 0.999])
SHAPE = np.array([[2.5, -0.7], [-0.7, 0.9]])

# Each is a family's constructor in a given unit of the data, and strategies for its arguments.
BUILDERS = {
    "BetaBinomial": (lambda u, a, b: c.BetaBinomial(a, b), sizes, sizes),
    "BetaNegativeBinomial": (lambda u, a, b: c.BetaNegativeBinomial(a, b), sizes, sizes),
    "GammaPoisson": (lambda u, a, b: c.GammaPoisson(a, b * u), sizes, sizes),
    "GammaExponential": (lambda u, a, b: c.GammaExponential(a, b * u), sizes, sizes),
    "DirichletMultinomial": (lambda u, *a: c.DirichletMultinomial(a), sizes, sizes, sizes),
    "NormalKnownVariance": (
        lambda u, mean, sd: c.NormalKnownVariance(mean * u, sd=sd * u, data_sd=2 * u),
        *(places, sizes),
    ),
    "NormalKnownMean": (lambda u, nu, s2: c.NormalKnownMean(nu, s2 * u**2, u), sizes, sizes),
    "NormalInverseGamma": (
        lambda u, mean, kappa, nu, s2: c.NormalInverseGamma(mean * u, kappa, nu, s2 * u**2),
        *(places, sizes, sizes, sizes),
    ),
    "MultivariateNormalKnownCovariance": (
        lambda u, mean, var: c.MultivariateNormalKnownCovariance(
            [mean * u, u], var * u**2 * SHAPE, u**2 * np.eye(2)
        ),
        *(places, sizes),
    ),
    "NormalInverseWishart": (
        lambda u, mean, kappa, nu, scale: c.NormalInverseWishart(
            [mean * u, u], kappa, 1 + nu, scale * u**2 * SHAPE
        ),
        *(st.sampled_from([0.0, -3.0, 1000.0]), sizes, sizes, sizes),
    ),
    "LinearRegression": (
        lambda u, mean, precision, nu, s2: c.LinearRegression(
            [mean * u, u], precision * SHAPE, nu, s2 * u**2
        ),
        *(places, sizes, sizes, sizes),
    ),
}


def _data(name, unit, first, second):
    y = np.array([2.3, 0.7, 3.9]) * unit * (first + 1)
    pairs = np.column_stack([y, np.array([-1.2, 0.3, -0.4]) * unit * (first + 1)])
    return {
        "BetaBinomial": {"y": [first], "trials": [first + second]},
        "BetaNegativeBinomial": {"y": [first], "successes": [second + 1]},
        "GammaPoisson": {"y": [first], "exposure": [(second + 1) * unit]},
        "DirichletMultinomial": {"counts": [first, second, 0]},
        "MultivariateNormalKnownCovariance": {"y": pairs},
        "NormalInverseWishart": {"y": pairs},
        "LinearRegression": {"y": y, "X": [[1, 0.4], [1, -1.3], [1, 1.7]]},
    }.get(name, {"y": y})


@st.composite
def beliefs(draw, name, mixed=None):
    """A function from a unit to a prior or a posterior, which may be a mixture of two."""
    build, *arguments = BUILDERS[name]
    mixed = draw(st.booleans()) if mixed is None else mixed
    parts = [draw(st.tuples(*arguments)) for _ in range(1 + mixed)]
    weight = draw(weights) if mixed else 1
    seen = draw(st.none() | st.tuples(counts, counts))

    class Belief:
        def __call__(self, unit=1.0):
            priors = [build(unit, *part) for part in parts]
            prior = c.Mixture([weight, 1 - weight], priors) if mixed else priors[0]
            return prior if seen is None else prior.update(**_data(name, unit, *seen))

        def __repr__(self):
            return repr(self())

    return Belief()


def exact_labels(family):
    """The first and last entries, whose marginals have closed forms."""
    return dict.fromkeys([family.labels[0], family.labels[-1]])
