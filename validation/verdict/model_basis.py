"""Choose the evidence by which draws are held against a model: a reference, or Stein scores."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array
from conjugate.parameters import REAL, Parameter
from mcmc_models.compiler.forward import parents
from mcmc_models.compiler.program import Target
from mcmc_models.errors import ModelError
from mcmc_models.intake import reported
from mcmc_models.prior_draws import prior_points
from validation.core.findings import Finding
from validation.references.from_points import numerical_reference
from validation.references.importance.propriety import unbounded_alone
from validation.references.integration import integrate_for_scores
from validation.references.numerical import NumericalPosterior, followed
from validation.verdict.density import coordinates
from validation.verdict.draws.inputs import Axes
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.reference_judge import ReferenceJudge
from validation.verdict.draws.stein_judge import IMPROPER, SteinJudge
from validation.verdict.variables import Variables

#: Beyond this, a reference is seldom reliable, and takes far longer than sampling does.
MOST_FOR_A_REFERENCE = 100


@dataclass(frozen=True)
class ModelBasis:
    target: Target
    #: None where there are too many dimensions to try.
    integral: NumericalPosterior | None

    @classmethod
    def gather(cls, target: Target, tolerance: float, seed: int) -> "ModelBasis":
        if target.program.dimension > MOST_FOR_A_REFERENCE:
            return cls(target, None)
        return cls(target, integrate_for_scores(target, tolerance, seed))

    @property
    def reliable(self) -> bool:
        return self.integral is not None and self.integral.reliable

    @property
    def improper(self) -> bool:
        return any(doubt.kind in IMPROPER for doubt in self._doubts())

    def judge(self, names: Sequence[str], tolerance: float) -> tuple[Judge, list[Parameter]]:
        """For draws of these variables, and those of them that it reads."""
        target = self.target
        try:
            free = solvable_from(target, names)
        except ModelError as error:
            if not self.reliable:
                why = " ".join(self.integral.reasons) if self.integral else ""
                raise InputError(f"{error}. {why}".strip()) from None
            free = followed(target, names)
        if self.integral is None or not self.reliable:
            return SteinJudge(target, free, self._doubts()), parameters_of(target, free)
        read = list(dict.fromkeys([*free, *followed(target, names)]))
        reference = numerical_reference(self.integral, read, free, tolerance)
        return ReferenceJudge(reference), parameters_of(target, read)

    def _doubts(self) -> list[Finding]:
        if self.integral is None:
            size = self.target.program.dimension
            doubts = [Finding("dimensions", None, size, {"most": MOST_FOR_A_REFERENCE})]
            names = unbounded_alone(self.target)
            return [Finding("improper", " and ".join(names))] if names else doubts
        doubts, model = [], self.target.program.model
        for doubt in self.integral.weighing.doubts:
            doubts.append(doubt)
            children = (rv.name for rv in model.free_RVs if doubt.label in parents(model, rv))
            if doubt.kind == "neck" and (child := next(children, None)):
                doubts.append(Finding("centred", doubt.label, details={"child": child}))
        if self.integral.modes > 1:
            doubts.append(Finding("several modes", None, self.integral.modes))
        return doubts


def solvable_from(target: Target, names: Sequence[str]) -> list[str]:
    """Those of the variables from which the model's point is found. Raises ModelError if none."""
    needed = target.program.inverse.needed(names)
    if set(needed) != set(target.program.sizes):
        target.unconstrain(target.constrain(target.jittered_start(0)[None], needed))
    return needed


def parameters_of(target: Target, names: Sequence[str]) -> list[Parameter]:
    return [Parameter(name, REAL, shape) for name, shape in target.shapes(names).items()]


def variable_names(target: Target) -> list[str]:
    model = target.program.model
    return [variable.name for variable in [*model.free_RVs, *model.deterministics]]


def model_axes(target: Target) -> Axes:
    model = target.program.model
    return {
        name: {dim: model.coords.get(dim) for dim in dims}
        for name, dims in model.named_vars_to_dims.items()
    }


def locate(target: Target, available: Collection[str], variables: Variables | None) -> Variables:
    """Where each of the model's variables is among those available: whole, or entry by entry."""
    names = variable_names(target)
    if unknown := [name for name in variables or {} if name not in names]:
        raise InputError(f"variables maps {unknown[0]!r}, but the model has {', '.join(names)}")
    present = set(available)
    with_entries = {label.partition("[")[0] for label in present if "[" in label}
    rules: dict[str, Any] = {}
    for name in names:
        labels = target.labels([name])[name] if name in with_entries else []
        spellings = (labels, [label.replace(", ", ",") for label in labels])
        by_entry = [each for each in spellings if len(each) > 1 and present.issuperset(each)]
        if by_entry or name in present:
            rules[name] = list(by_entry[0]) if by_entry else name
    rules |= variables or {}
    return {name: rules[name] for name in names if name in rules}


def require_enough(target: Target, names: Sequence[str], available: Collection[str]) -> None:
    """Refuse draws that leave some direction of the posterior unseen."""
    try:
        solvable_from(target, names)
    except ModelError as error:
        if not _determine_the_point(target, followed(target, names) if names else []):
            shown = ", ".join(list(available)[:30]) or "none"
            wanted = ", ".join(reported(target.program.model)[:30])
            raise InputError(
                f"{error}. They have {shown}, and the model has {wanted}; map other names with "
                "variables= (--variable on the command line)"
            ) from None


def _determine_the_point(target: Target, names: Sequence[str]) -> bool:
    """Whether these variables follow the point one to one, as f = L z does z."""

    def values(points: Array) -> Array:
        found = target.constrain(points, names).values()
        return np.hstack([each.reshape(len(points), -1) for each in found]).astype(float)

    if not names or target.program.dimension > MOST_FOR_A_REFERENCE:
        return False
    starts = np.array([target.jittered_start(seed) for seed in range(4)])
    sides = set()
    for point in np.vstack([starts, prior_points(target, 16, np.random.default_rng(0))]):
        slopes = np.nan_to_num(coordinates.jacobian(values, point[None])[0], posinf=0, neginf=0)
        slopes /= abs(slopes).max(1, keepdims=True) + 1e-300
        slopes = slopes[slopes.any(1)]
        if np.linalg.matrix_rank(slopes, tol=1e-7) == len(point):
            sides.add(np.linalg.slogdet(slopes).sign if len(slopes) == len(point) else 0)
    # A map that turns over on the way, as abs(z) does, takes two points to one.
    return bool(sides) and not sides >= {-1, 1}
