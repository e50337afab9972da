"""The same faults, planted with no closed form: the wing lengths with Student t errors."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy import special

from conjugate.arrays import Array, Values
from mcmc_models import faulty
from mcmc_models.compiler.program import Target
from validation.core.reference import Reference
from validation.references.from_points import numerical_reference
from validation.references.integration import integrate_for_scores
from validation.self_test import faults
from validation.self_test.faults import JOINT, WINGS
from validation.self_test.scenario import CHAINS, ModelScenario, nuts
from validation.verdict.effort import OWN_TOLERANCE

type Alteration = Callable[[Values, Reference, np.random.Generator], Values]


@cache
def _reference(target: Target) -> Reference:
    names = list(target.program.sizes)
    integral = integrate_for_scores(target, OWN_TOLERANCE, seed=0)
    return numerical_reference(integral, names, names, OWN_TOLERANCE)


def _robust(**changes: Array) -> Target:
    program = faulty.switchable_normal_model(robust=True)
    return program.bind(JOINT.hyperparameters | WINGS | changes)


_right = cache(_robust)


def switched(**changes: Array) -> ModelScenario:
    written = _robust(**changes)
    return ModelScenario(_right(), _reference(_right()), nuts(written), written)


def _altered(alter: Alteration) -> ModelScenario:
    reference, draw = _reference(_right()), nuts(_right())
    return ModelScenario(
        _right(), reference, lambda count, rng: alter(draw(count, rng), reference, rng)
    )


def _in_sds(alter: Callable[[Array], Array]) -> ModelScenario:
    return _altered(partial(faults.altered_in_sds, alter))


def _normal_score(draws: Values, reference: Reference, name: str) -> Array:
    return special.ndtri(reference.marginal(name).cdf(draws[name]).clip(1e-9, 1 - 1e-9))


def _correlated(draws: Values, reference: Reference, rng: np.random.Generator) -> Values:
    first, second = (_normal_score(draws, reference, name) for name in ("sigma2", "theta"))
    theta = reference.marginal("theta").at_score(0.1 * first + np.sqrt(0.99) * second)
    return {**draws, "theta": theta}


def _copied(draws: Values, reference: Reference, rng: np.random.Generator) -> Values:
    return {name: np.repeat(values[:1], CHAINS, axis=0) for name, values in draws.items()}


def _normal_for_t(draws: Values, reference: Reference, rng: np.random.Generator) -> Values:
    """Each θ moves to the same quantile of the normal that has its quartiles."""
    low, high = reference.marginal("theta").interval(0.5)
    score = _normal_score(draws, reference, "theta") / special.ndtri(0.75)
    return {**draws, "theta": (low + high) / 2 + (high - low) / 2 * score}


def _with_warmup() -> ModelScenario:
    return ModelScenario(_right(), _reference(_right()), nuts(_right(), keep_warmup=True))


def metropolis(*, hastings: bool) -> ModelScenario:
    target = faulty.lognormal_rate_model()
    run = partial(faulty.multiplicative_metropolis, target, CHAINS, hastings=hastings)
    return ModelScenario(target, _reference(target), lambda count, rng: {"theta": run(count, rng)})


def _far_modes() -> ModelScenario:
    target = faulty.squared_mean_model()
    return ModelScenario(target, _reference(target), nuts(target))


IN_THE_MODEL: dict[str, Callable[[], ModelScenario]] = {
    "variance passed as sd": lambda: switched(variance_power=2),
    "precision passed as variance": lambda: switched(variance_power=-1),
    "rate passed as scale": lambda: switched(s2=4 / JOINT.nu**2 / JOINT.s2),
    "one observation dropped": lambda: switched(y=np.delete(WINGS["y"], 4)),
    **{name: partial(switched, **switches) for name, switches in faults.SWITCHED.items()},
}

IN_THE_DRAWS: dict[str, Callable[[], ModelScenario]] = {
    **{name: partial(_in_sds, alter) for name, alter in faults.IN_SDS.items()},
    "identical chains": lambda: _altered(_copied),
    "a correlation of 0.1": lambda: _altered(_correlated),
    "dependence shuffled away": lambda: _altered(faults.shuffled),
    "normal where Student t is right": lambda: _altered(_normal_for_t),
    "the prior returned": lambda: _altered(faults.the_prior),
    "warm-up left in": _with_warmup,
    "Metropolis without its Hastings correction": lambda: metropolis(hastings=False),
    "far-apart modes that NUTS does not cross": _far_modes,
}
