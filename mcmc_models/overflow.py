"""Find the prior whose draws are too extreme for the likelihood to be computed."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from pymc.logprob.basic import conditional_logp

from mcmc_models.compiler.forward import Forward
from mcmc_models.compiler.graphs import Array, NumpyFunction, over_rows
from mcmc_models.compiler.program import Program, Target

#: The log likelihood of a larger count is lost in rounding.
_LARGEST_COUNT = 1e12


def overflowing_priors(target: Target, truth: Mapping[str, Array]) -> list[str]:
    """The free variables to blame if the likelihood overflows at ``truth``, and otherwise none.

    Those are blamed that overflow it with the others at ordinary values, or else those whose
    return to an ordinary value ends it.
    """
    truth = {name: np.asarray(truth[name]) for name in target.program.sizes}
    if not _overflows(target, truth):
        return []
    candidates = [target.constrain(point) for point in (target.start, 0 * target.start)]
    ordinary = next((values for values in candidates if not _overflows(target, values)), None)
    if ordinary is None:
        return []
    alone = [name for name in truth if _overflows(target, ordinary | {name: truth[name]})]
    return alone or [n for n in truth if not _overflows(target, truth | {n: ordinary[n]})]


def _overflows(target: Target, values: Mapping[str, Array]) -> bool:
    """Whether data cannot be simulated at these values, or have no finite density there."""
    program = target.program
    forward, log_likelihood = _parts(program)
    rows = {name: value[None] for name, value in values.items()}
    try:
        for rv in program.model.observed_RVs:
            rows[rv.name] = forward.draw(rv.name, rows, 1, target.data, np.random.default_rng(0))
            if "int" in rv.dtype and (abs(rows[rv.name]) > _LARGEST_COUNT).any():
                return True
        terms = log_likelihood(target.data, *(rows[rv.name] for rv in program.model.basic_RVs))
    except (ValueError, ArithmeticError):
        return True
    except NotImplementedError:
        # A likelihood that cannot be simulated gives nothing to go by.
        return False
    return not all(np.isfinite(term).all() for term in terms)


@lru_cache(maxsize=4)
def _parts(program: Program) -> tuple[Forward, NumpyFunction]:
    model = program.swapped
    values = {rv: rv.type() for rv in model.basic_RVs}
    densities = conditional_logp(values)
    terms = [densities[values[rv]] for rv in model.observed_RVs]
    return Forward(model, program.data), over_rows(list(values.values()), program.data, terms)
