"""Hold a PyMC model's log density against the exact one, at points in the bulk and the tails."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugate import Family
from conjugate.arrays import Array, Values
from conjugate.joint import Joint
from mcmc_models.compiler.program import Target
from validation.core.findings import Finding
from validation.core.results import Verdict
from validation.verdict.density import coordinates
from validation.verdict.density.diagnosis import jacobian_error, largest_effect
from validation.verdict.density.result import DensityCheck
from validation.verdict.density.sides import BEYOND_FLOATS, COARSEST, EPSILON, Sides

# Exact draws, and the same stretched from their median to reach the tails.
_DRAWS, _STRETCHES = 16, (1.0, 2.0, 3.0)
# The relative precision asked of our models, and of users', whose constants may be float32.
_OWN_PRECISION, _USER_PRECISION = 1e-10, 2e-7


@dataclass(frozen=True)
class Evidence:
    """What the log density of a model with all its constants exceeds the posterior's by."""

    value: float
    rounding: float

    @classmethod
    def of(cls, prior: Family, data: Values, inputs: list[Array]) -> "Evidence":
        """PyMC rounds once for each row that it sums, and in the log-gamma of large ``inputs``."""
        value, rows = float(prior.log_normaliser(data)), max(map(np.size, data.values()))
        size = rows * abs(value) / 8
        if rows and prior.proper and prior.predictive(**prior.one_more(data)[1]).discrete:
            size += 16 * sum(special.gammaln(2 + abs(np.asarray(x))).sum() for x in inputs)
        return cls(value, min(EPSILON * size, COARSEST / 10))


def check_density(
    target: Target,
    posterior: Joint,
    parameters_at: Callable[[Array], Values],
    evidence: Evidence | None = None,
) -> DensityCheck:
    """Without the ``evidence``, the two may differ by any one constant."""
    sides = Sides(target, posterior, parameters_at)
    goals, size = sides.goals(_DRAWS, _STRETCHES), target.program.dimension
    counts = {"exact": goals.shape[1]}
    if size < goals.shape[1]:
        return DensityCheck(Verdict.FAIL, Finding("fewer dimensions", None, size, counts))
    if size > goals.shape[1]:
        return DensityCheck(None, Finding("more dimensions", None, size, counts))
    points, arrived = coordinates.reach(sides.coordinates, target.start, goals)
    arrived &= sides.clear_of_edges(points)
    if arrived.sum() < _DRAWS / 2:
        return DensityCheck(Verdict.INCONCLUSIVE, _unreached(arrived))

    points = points[arrived]
    gaps, exact = sides.gap(points), sides.exact(parameters_at(points))
    level = np.median(gaps[np.isfinite(gaps)].tolist() or 0)
    allowed = sides.rounding(points, gaps) + 64 * EPSILON * abs(level)
    allowed += (_OWN_PRECISION if evidence else _USER_PRECISION) * (1 + exact.max() - exact)
    resolution = float(np.median(allowed))
    errors = np.nan_to_num(abs(gaps - level), nan=np.inf, posinf=np.inf)
    with np.errstate(invalid="ignore"):
        natural = gaps - jacobian_error(target, points)
        natural = abs(natural - np.median(natural))
    offset = level - evidence.value if evidence else 0.0

    # A gap that matters, but that rounding could have made, shows nothing either way.
    seen = (errors <= max(COARSEST, resolution)) | (errors > allowed)
    count = int(seen.sum())

    verdict = Verdict.INCONCLUSIVE
    if (errors > allowed).any():
        verdict = Verdict.FAIL
        worst = errors[errors > allowed].max()
        finding = _mismatch(sides, worst, only_jacobian=(natural <= allowed).all())
    elif (abs(goals[~arrived]).max(1) < BEYOND_FLOATS).any():
        finding = _unreached(arrived)
    elif resolution > COARSEST:
        finding = Finding("blurred density", None, resolution)
    elif evidence and abs(offset) > resolution + evidence.rounding:
        verdict = Verdict.FAIL
        finding = Finding("evidence off", None, offset)
    else:
        verdict = Verdict.PASS
        finding = Finding("equal density" if evidence else "equal shape", None, count)
    without = float(natural[seen].max()) if np.isfinite(natural[seen]).all() else None
    error = float(max(errors[seen].max(), abs(offset)))
    return DensityCheck(verdict, finding, count, error, without, resolution)


def _mismatch(sides: Sides, worst: float, only_jacobian: bool) -> Finding:
    if worst == np.inf:
        return Finding("no probability")
    if only_jacobian:
        return Finding("jacobian off", None, worst)
    return Finding("density off", None, worst, {"effect": largest_effect(sides)})


def _unreached(arrived: Array) -> Finding:
    return Finding("unreached", None, (~arrived).sum(), {"points": arrived.size})
