"""What ``integrate`` returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from conjugate import InputError, UndefinedError
from validation.core.findings import Finding
from validation.core.results import FIGURE, Result, plain
from validation.core.summaries import MarginalSummary
from validation.exact.marginals import summarise
from validation.references.weighted import Weighted, half_width
from validation.text import wording
from validation.text.amounts import span
from validation.text.verdict import sentences
from validation.text.wording import estimated

if TYPE_CHECKING:
    from mcmc_models.compiler.program import Target
    from validation.references.importance.weighing import Weighing

#: Deterministics count towards the error, and are scored, up to this many entries in all.
MOST_DERIVED = 200
HEADER = ["parameter", "mean", "sd", "95% equal-tailed", "error (sd)"]


def followed(target: "Target", names: Sequence[str]) -> list[str]:
    """Of these variables the free ones, and the smallest deterministics that there is room for."""
    sizes = {name: math.prod(shape) for name, shape in target.shapes(names).items()}
    derived = sorted(
        (name for name in names if name not in target.program.sizes), key=sizes.__getitem__
    )
    room = np.cumsum([sizes[name] for name in derived]) <= MOST_DERIVED
    left_out = {name for name, fits in zip(derived, room, strict=True) if not fits}
    return [name for name in names if name not in left_out and sizes[name]]


@dataclass(frozen=True, repr=False)
class NumericalPosterior(Result):
    """A model's posterior, computed from its own density.

    Attributes
    ----------
    reliable : bool
        False if the posterior seems improper, or the weights too uneven to show their own error.
        Then no other number here can be trusted, and ``reasons`` says why.
    error : float
        The half-width of a 95% interval, in posterior sds, for the least precise mean or sd among
        ``labels``. A marginal has its own ``mean_error()``, ``std_error()`` and ``ppf_error(q)``.
    log_evidence, log_evidence_error : float
        The log of the integral of the model's density, and the half-width of its 95% interval.
        It is the evidence only if the priors integrate to 1, which a flat prior, an ordering or a
        Potential's factor does not.
    modes : int
        How many were found.

    Examples
    --------
    >>> import pymc as pm
    >>> from validation import integrate
    >>> with pm.Model() as model:
    ...     _ = pm.Binomial("y", n=10, p=pm.Beta("theta", 1, 1), observed=2)
    >>> print("{:.2f} to {:.2f}".format(*integrate(model, seed=1).marginal("theta").interval()))
    0.06 to 0.52
    """

    reliable: bool
    reasons: tuple[str, ...]
    log_evidence: float
    log_evidence_error: float
    modes: int
    points: int
    effective_points: float
    seed: int
    target: "Target" = field(metadata=FIGURE, compare=False)
    weighing: "Weighing" = field(metadata=FIGURE, compare=False)

    @classmethod
    def of(cls, target: "Target", weighing: "Weighing", seed: int) -> "NumericalPosterior":
        points = weighing.points
        log_evidence, se = points.log_evidence() if points else (np.nan, np.nan)
        return cls(
            reliable=not weighing.doubts,
            reasons=sentences(weighing.doubts),
            log_evidence=float(log_evidence),
            log_evidence_error=float(se * half_width(len(points.weights))) if points else np.nan,
            modes=weighing.modes,
            points=points.weights.size if points else 0,
            effective_points=points.effective if points else 0.0,
            seed=seed,
            target=target,
            weighing=weighing,
        )

    @property
    def labels(self) -> list[str]:
        """Of the free variables and the smaller deterministics. ``marginal`` knows the rest too."""
        return list(self._marginals)

    @cached_property
    def error(self) -> float:
        return max(self._errors.values(), default=np.inf)

    @cached_property
    def pareto_k(self) -> float:
        """The shape of the weights' tail (Vehtari et al. 2024)."""
        return self.weighing.points.pareto_k() if self.weighing.points else np.nan

    def marginal(self, label: str) -> Weighted:
        """The distribution of one entry, such as ``"tau"``, ``"beta[1]"`` or ``"b[wrist]"``."""
        points = self.weighing.points
        if points is None:
            raise UndefinedError(f"there are no marginals. {self.reasons[0]}")
        model = self.target.program.model
        for variable in [*model.free_RVs, *model.deterministics]:
            if not str(label).startswith(variable.name):
                continue
            for index, own in enumerate(self.target.labels([variable.name])[variable.name]):
                if own.replace(", ", ",") != label.replace(", ", ","):
                    continue
                known = self._marginals.get(own)
                return known or Weighted(points.entry(variable.name, index), points.weights)
        choices = ", ".join(self.labels[:30])
        raise InputError(f"there is no parameter {label!r}; choose from {choices}")

    @cached_property
    def summary(self) -> dict[str, MarginalSummary]:
        return {label: summarise(marginal) for label, marginal in self._marginals.items()}

    def sentences(self) -> list[str]:
        if not self.reliable:
            return list(sentences([Finding("unreliable"), *self.weighing.doubts]))
        details = {"points": self.points, "modes": self.modes}
        evidence = {"error": self.log_evidence_error}
        return list(
            sentences([
                Finding("integrated", None, self.error, details),
                Finding("log evidence", None, self.log_evidence, evidence),
            ])
        )  # fmt: skip

    def rows(self) -> list[list[str]]:
        """The text under ``HEADER``."""
        rows = []
        for label, each in self.summary.items():
            # A rare event's interval can be far narrower than its mean is precise.
            scale = np.fmax(np.ptp(each.interval) / 4, np.nan_to_num(each.sd, posinf=0))
            cells = [estimated(each.mean, scale), estimated(each.sd), span(each.interval)]
            rows.append([label, *cells, f"{self._errors[label]:.2g}"])
        return rows

    def describe(self) -> str:
        table = [wording.table(HEADER, self.rows())] if self.reliable else []
        return "\n".join([*self.sentences(), *table, f"Seed {self.seed}."])

    def to_dict(self) -> dict[str, Any]:
        later = {"error": self.error, "pareto_k": self.pareto_k, "posterior": self.summary}
        return super().to_dict() | dict(plain(later))

    @cached_property
    def _marginals(self) -> dict[str, Weighted]:
        from mcmc_models.intake import reported

        points = self.weighing.points
        if points is None:
            return {}
        entries = points.entries(followed(self.target, reported(self.target.program.model)))
        return {label: Weighted(values, points.weights) for label, values in entries.items()}

    @cached_property
    def _errors(self) -> dict[str, float]:
        with np.errstate(all="ignore"):
            return {label: each.relative_error() for label, each in self._marginals.items()}
