"""Hold a PyMC model's log density against the exact one, at points in the bulk and the tails."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugate import Family
from conjugate.arrays import Array, Values
from conjugate.parameters import COVARIANCE, REAL, SIMPLEX, Parameter
from mcmc_models.program import Target
from validation.density import coordinates
from validation.density.result import DensityCheck
from validation.draws.findings import mean_error, sd_error
from validation.results import Verdict

_EPSILON = np.finfo(float).eps
# Exact draws, and the same stretched from their median to reach the tails.
_DRAWS, _STRETCHES = 16, (1.0, 2.0, 3.0)
# Rounding coarser than this would hide faults that matter.
_COARSEST = 1e-2
#: The relative precision asked of our models, and of users', whose constants may be float32.
OWN_PRECISION, USER_PRECISION = 1e-10, 2e-7


@dataclass(frozen=True)
class Constant:
    """What the model's density must exceed the exact posterior's by: the log evidence."""

    value: float
    rounding: float

    @classmethod
    def evidence(cls, prior: Family, data: Values, numbers: list[Array]) -> "Constant":
        """``numbers`` are the model's inputs; it takes log-gamma of any that are counts."""
        value = float(prior.log_normaliser(data))
        counts = (
            prior.proper and prior.predictive(**prior.one_more(data)[1]).discrete
            if all(map(np.size, data.values()))
            else False
        )
        size = (
            sum(special.gammaln(1 + abs(np.asarray(x))).clip(0).sum() for x in numbers)
            if counts
            else 0
        )
        return cls(value, 16 * _EPSILON * (size + abs(value)))


class _Sides:
    """Both densities as functions of the sampler's coordinates."""

    def __init__(
        self, target: Target, posterior: Family, parameters_at: Callable[[Array], Values]
    ) -> None:
        self.target, self.posterior, self.parameters_at = target, posterior, parameters_at

    def coordinates(self, points: Array) -> Array:
        return coordinates.flatten(self.posterior.parameters, self.parameters_at(points))

    def exact(self, values: Values) -> Array:
        with np.errstate(all="ignore"):
            return self.posterior.log_density(values) + coordinates.log_volume(
                self.posterior.parameters, values
            )

    def gap(self, points: Array) -> Array:
        exact = self.exact(self.parameters_at(points)) + coordinates.log_determinant(
            self.coordinates, points
        )
        return self.target.log_density(points) - exact

    def goals(self, count: int, stretches: tuple[float, ...]) -> Array:
        draws = coordinates.flatten(self.posterior.parameters, self.posterior.sample(count, rng=0))
        draws = draws[np.isfinite(draws).all(1)]
        middle = np.median(draws, axis=0) if len(draws) else 0
        return np.concatenate([middle + stretch * (draws - middle) for stretch in stretches])

    def rounding(self, points: Array, gaps: Array) -> Array:
        """What float64 alone does to each gap.

        A nudge far too small to change a real gap changes its rounding afresh, and the last digit
        of the parameters bounds how well either side knows where the point is.
        """
        rng, values = np.random.default_rng(0), self.parameters_at(points)
        spread = np.subtract(*np.quantile(points, [0.75, 0.25], axis=0))
        nudged = [
            self.gap(points + 1e-5 * spread * rng.uniform(-1, 1, points.shape)) for _ in range(2)
        ]
        exact, last_digit = self.exact(values), np.zeros(len(points))
        for _ in range(3):
            moved = {
                k: v * (1 - 4 * _EPSILON * rng.integers(0, 3, v.shape)) for k, v in values.items()
            }
            last_digit = np.fmax(last_digit, abs(self.exact(moved) - exact))
        with np.errstate(invalid="ignore"):
            noise = np.nan_to_num(abs(np.array(nudged) - gaps).max(0), posinf=0)
        last_digit = np.nan_to_num(last_digit, posinf=np.inf)
        return 50 * (noise + np.median(noise)) + 8 * (last_digit + np.median(last_digit))


def check_density(
    target: Target,
    posterior: Family,
    parameters_at: Callable[[Array], Values],
    constant: Constant | None = None,
) -> DensityCheck:
    """Without a ``constant``, the two may differ by any one number."""
    sides = _Sides(target, posterior, parameters_at)
    goals, size = sides.goals(_DRAWS, _STRETCHES), target.program.dimension
    if size != goals.shape[1]:
        counts = f"The model has {size} free dimensions and the exact posterior {goals.shape[1]}"
        if size < goals.shape[1]:
            return DensityCheck(Verdict.FAIL, (f"{counts}: it fixes or ties what should vary.",))
        return DensityCheck(None, (f"{counts}, so only the draws were checked, not the density.",))
    points, arrived = (
        coordinates.reach(sides.coordinates, target.start, goals) if len(goals) else (goals, goals)
    )
    if arrived.sum() < _DRAWS / 2:
        return _unreached(len(goals), int(arrived.sum()))
    points = points[arrived]
    gaps = sides.gap(points)
    level = constant.value if constant else np.median(gaps[np.isfinite(gaps)].tolist() or 0)
    exact = sides.exact(parameters_at(points))
    allowed = (
        sides.rounding(points, gaps)
        + 64 * _EPSILON * abs(level)
        + (constant.rounding if constant else 0)
    )
    allowed += (OWN_PRECISION if constant else USER_PRECISION) * (1 + exact.max() - exact)
    errors, resolution = (
        np.nan_to_num(abs(gaps - level), nan=np.inf, posinf=np.inf),
        float(np.median(allowed)),
    )
    natural = gaps - _jacobian_error(target, points)
    natural = abs(natural - (level if constant else np.median(natural)))

    if (errors > allowed).any():
        verdict, worst = Verdict.FAIL, errors[errors > allowed].max()
        if worst == np.inf:
            reason = "The model gives no probability to values that the exact posterior allows."
        elif (natural <= allowed).all():
            reason = f"The model is right, but the Jacobian of a transform is wrong: the sampler sees a log density that is off by up to {worst:.2g}."
        elif (abs(gaps - np.median(gaps)) <= allowed).all():
            reason = f"The model has the right shape, but its log evidence is off by {np.median(gaps) - level:.2g}."
        else:
            reason = f"The model's log density is off by up to {worst:.2g}, where rounding explains {resolution:.0e}."
            reason += _consequences(sides)
    elif not arrived.all() and not _only_float64_is_short(goals[~arrived]):
        return _unreached(len(goals), len(points))
    elif resolution > _COARSEST:
        verdict, reason = (
            Verdict.INCONCLUSIVE,
            f"Rounding in float64 blurs the log density by {resolution:.1g}; centre or rescale the data.",
        )
    else:
        verdict = Verdict.PASS
        reason = f"The model's log density equals the exact one{'' if constant else ', up to a constant,'} at {len(points)} points in the bulk and the tails."
    without = float(natural.max()) if np.isfinite(natural).all() else None
    return DensityCheck(verdict, (reason,), len(points), float(errors.max()), without, resolution)


def _only_float64_is_short(goals: Array) -> bool:
    """Goals this far out can lie closer to the edge of a support than a float can."""
    return bool((abs(goals).max(1) > 25).all())


def _unreached(wanted: int, reached: int) -> DensityCheck:
    reason = (
        f"No values of the model's variables were found for {wanted - reached} of {wanted} points that "
        "the exact posterior allows. Is a variable bounded, or mapped on the wrong scale?"
    )
    return DensityCheck(Verdict.INCONCLUSIVE, (reason,), reached)


def _jacobian_error(target: Target, points: Array) -> Array:
    """The log Jacobian that the model's transforms declare, less the true one; nan if unknown."""
    free = []
    for name, value in target.constrain(points).items():
        size, shape = target.program.sizes[name], value.shape[1:]
        support = {value[0].size: REAL}.get(size) or {1: SIMPLEX, 2: COVARIANCE}.get(
            len(shape), REAL
        )
        free.append(Parameter(name, support, shape))

    def function(rows: Array) -> Array:
        return coordinates.flatten(free, target.constrain(rows))

    if function(points).shape != points.shape:
        return np.nan
    true = coordinates.log_determinant(function, points) + coordinates.log_volume(
        free, target.constrain(points)
    )
    return target.declared_jacobian(points) - true


def _consequences(sides: _Sides) -> str:
    """What a small fault does to the posterior, by reweighting exact draws."""
    count = int(np.clip(200_000 // sides.target.program.dimension**2, 200, 20_000))
    points, arrived = coordinates.reach(
        sides.coordinates, sides.target.start, sides.goals(count, (1.0,))
    )
    weights = special.softmax(np.nan_to_num(sides.gap(points[arrived]), nan=-np.inf))
    if not (weights**2).sum() * count < 1.2:
        return ""
    effects = []
    for label, values in sides.posterior.by_label(sides.parameters_at(points[arrived])).items():
        scaled = (values - values.mean()) / values.std()
        shift = weights @ scaled
        excess = np.sqrt(weights @ (scaled - shift) ** 2) - 1
        if np.isfinite(sides.posterior.marginal(label).var()):
            effects += [
                (abs(shift), mean_error(label, shift)),
                (abs(excess), sd_error(label, excess)),
            ]
    return f" The largest effect, roughly: {max(effects)[1]}." if effects else ""
