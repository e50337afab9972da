"""The planted faults. Each builds its scenario on first use, since most need a compiled model."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from conjugate import Family, GammaPoisson, Mixture, NormalInverseGamma, NormalKnownVariance
from conjugate.arrays import Array, Values
from mcmc_models.faulty import multiplicative_metropolis, switchable_normal_model
from validation.core.reference import Reference
from validation.fitters.bridge import target_for
from validation.self_test.scenario import CHAINS, Scenario, nuts
from validation.suite.case import column

WINGS = {"y": column("wings.csv", "wing")}
COUNTS = {"y": np.array([4.0, 0, 11]), "exposure": np.array([1.5, 0.3, 2.6])}
KNOWN = NormalKnownVariance(1.9, sd=0.3, data_sd=0.13)
JOINT = NormalInverseGamma(1.9, 2.5, 3.0, 0.01)
RATE = GammaPoisson(3.5, 0.7)

type Alteration = Callable[[Values, Family, np.random.Generator], Values]


def model(
    meant: Family, data: Values, written: Family | None = None, seen: Values | None = None
) -> Scenario:
    """Our model with the prior ``written`` and the data ``seen``, held against what was meant."""
    posterior, target = meant.update(**data), target_for(written or meant, seen or data)
    return Scenario(posterior, nuts(target, posterior), target)


def switched(**switches: float) -> Scenario:
    target = switchable_normal_model().bind(JOINT.hyperparameters | WINGS | switches)
    return Scenario(JOINT.update(**WINGS), nuts(target, JOINT), target)


def _altered(prior: Family, alter: Alteration) -> Scenario:
    right = model(prior, WINGS)
    return Scenario(
        right.posterior, lambda count, rng: alter(right.draw(count, rng), right.posterior, rng)
    )


def altered_in_sds(
    alter: Callable[[Array], Array],
    draws: Values,
    posterior: Family | Reference,
    rng: np.random.Generator,
) -> Values:
    """Alter the standardised draws of θ."""
    exact = posterior.marginal("theta")
    standard = (draws["theta"] - exact.mean()) / exact.std()
    return {**draws, "theta": exact.mean() + exact.std() * alter(standard)}


def _correlated(draws: Values, posterior: Family, rng: np.random.Generator) -> Values:
    first, second = np.moveaxis(special.ndtri(posterior.uniforms(draws)), -1, 0)
    given = posterior.conditionals(draws)[1].distribution
    return {**draws, "theta": given.at_score(0.1 * first + np.sqrt(0.99) * second)}


def the_prior(draws: Values, posterior: object, rng: np.random.Generator) -> Values:
    return JOINT.sample(draws["theta"].shape, rng)


def shuffled(draws: Values, posterior: object, rng: np.random.Generator) -> Values:
    return {**draws, "theta": rng.permuted(draws["theta"], axis=1)}


def _normal_for_t(draws: Values, posterior: Family, rng: np.random.Generator) -> Values:
    """Each θ moves to the same quantile of the normal that takes σ² for known."""
    numbers, score = (
        posterior.hyperparameters,
        special.ndtri(posterior.marginal("theta").cdf(draws["theta"])),
    )
    return {**draws, "theta": numbers["mean"] + np.sqrt(numbers["s2"] / numbers["kappa"]) * score}


def _with_warmup() -> Scenario:
    right = model(JOINT, WINGS)
    return Scenario(right.posterior, nuts(target_for(JOINT, WINGS), JOINT, keep_warmup=True))


def metropolis(*, hastings: bool) -> Scenario:
    run = partial(multiplicative_metropolis, target_for(RATE, COUNTS), CHAINS, hastings=hastings)
    return Scenario(RATE.update(**COUNTS), lambda count, rng: {"theta": run(count, rng)})


def _far_modes() -> Scenario:
    modes = [NormalKnownVariance(centre, sd=1, data_sd=100) for centre in (-20, 25)]
    return model(Mixture([0.4, 0.6], modes), WINGS)


def _first_chain() -> Array:
    return np.arange(CHAINS)[:, None] == 0


#: Faults that the models with and without a closed form have in the very same way.
SWITCHED: dict[str, dict[str, Array]] = {
    "ν₀ for ν₀/2": {"nu": 2 * JOINT.nu},
    "κ₀ left out": {"kappa": 1},
    "θ's prior not scaled by σ²": {"variance_scaling": 0},
    "prior dropped": {"priors": 0},
    "prior counted twice": {"priors": 2},
    "a hyperparameter off by 0.01%": {"s2": float(JOINT.s2) * 1.0001},
    "Jacobian dropped": {"jacobians": 0},
    "Jacobian counted twice": {"jacobians": 2},
}
IN_SDS: dict[str, Callable[[Array], Array]] = {
    "mean off by 0.05 sd": lambda z: z + 0.05,
    "sd off by 5%": lambda z: 0.95 * z,
    "tails clipped at 2.2 sd": lambda z: np.clip(z, -2.2, 2.2),
    "one chain stuck": lambda z: np.where(_first_chain(), z[:, :1], z),
    "one chain shifted by 0.4 sd": lambda z: z + 0.4 * _first_chain(),
    "identical chains": lambda z: np.repeat(z[:1], CHAINS, axis=0),
}

IN_THE_MODEL: dict[str, Callable[[], Scenario]] = {
    "variance passed as sd": lambda: model(
        KNOWN, WINGS, NormalKnownVariance(1.9, sd=0.3**2, data_sd=0.13)
    ),
    "precision passed as variance": lambda: model(
        KNOWN, WINGS, NormalKnownVariance(1.9, var=0.3**-2, data_sd=0.13)
    ),
    "rate passed as scale": lambda: model(RATE, COUNTS, GammaPoisson(3.5, 1 / 0.7)),
    "one observation dropped": lambda: model(JOINT, WINGS, seen={"y": np.delete(WINGS["y"], 4)}),
    **{name: partial(switched, **switches) for name, switches in SWITCHED.items()},
}

IN_THE_DRAWS: dict[str, Callable[[], Scenario]] = {
    **{
        name: partial(_altered, KNOWN, partial(altered_in_sds, alter))
        for name, alter in IN_SDS.items()
    },
    "a correlation of 0.1": lambda: _altered(JOINT, _correlated),
    "dependence shuffled away": lambda: _altered(JOINT, shuffled),
    "normal where Student t is right": lambda: _altered(JOINT, _normal_for_t),
    "the prior returned": lambda: _altered(JOINT, the_prior),
    "warm-up left in": _with_warmup,
    "Metropolis without its Hastings correction": lambda: metropolis(hastings=False),
    "far-apart modes that NUTS does not cross": _far_modes,
}
