"""The result of holding draws, and perhaps their model, against an exact posterior."""

from dataclasses import dataclass, field

import numpy as np

from conjugate.arrays import Array
from validation.core.findings import Finding
from validation.core.results import FIGURE, Result, Verdict
from validation.core.summaries import MarginalSummary
from validation.exact.marginals import summarise
from validation.text import wording
from validation.text.verdict import DESCRIPTIONS, headline, sentences
from validation.verdict.density.result import DensityCheck
from validation.verdict.draws import table
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.pictures import Picture, picture
from validation.verdict.draws.result import DrawsCheck, Standard

_MOST_PICTURES = 12
#: With no reference to set beside them, the table has this many labels at most.
_MOST_ROWS = 20
ERROR_HEADER = ["parameter", "error of the mean", "error of the sd"]


@dataclass(frozen=True)
class DrawsOrigin:
    """How the draws were made. Only ``divergences`` can be known of draws made elsewhere."""

    sampler: str | None = None
    seed: int | None = None
    divergences: int | None = None
    #: Spent on the first stretch of draws, warm-up included.
    seconds: float | None = None


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """The verdict on some draws, and on their model where one was checked.

    Print it for the reasons and a table, or call ``to_dict()`` for strict JSON.

    Attributes
    ----------
    verdict : Verdict
        "pass" if every score is shown to lie within the tolerance, "fail" if something is shown
        to be wrong, and otherwise "inconclusive".
    reasons : tuple of str
        Why, with what decided first.
    posterior, summary : dict
        By label: the right marginal, and ArviZ's summary of the draws.
    density_check, draws_check
        The two checks, each with its own verdict and reasons, or None where one was not made.
    evidence : str
        What the verdict rests on: "closed form", "numerical reference", "trusted draws",
        "Stein scores", or "density" for two models that needed no draws. The last of the
        reasons says what any but a closed form cannot see.
    reference_error : float or None
        The reference's own, in sds, which every standard error includes.
    errors : dict or None
        With ``approximate=True``, by label: the error of the mean in sds, and of the sd as a ratio
        less 1.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> from validation import compare
    >>> posterior = BetaBinomial(3, 9)
    >>> result = compare(posterior.sample((4, 1000), rng=1), posterior)
    >>> print(result.verdict, result.posterior["theta"].mean)
    pass 0.25
    """

    verdict: Verdict
    reasons: tuple[str, ...]
    #: The exact posterior as its constructor call, and its marginals.
    exact: str
    posterior: dict[str, MarginalSummary]
    #: ArviZ's summary of the first ``summarised_draws`` of each chain.
    summary: dict[str, table.DrawSummary]
    summarised_draws: int
    chains: int
    #: In each chain.
    draws: int
    tolerance: float
    false_alarm: float
    density_check: DensityCheck | None
    draws_check: DrawsCheck | None
    sampler: str | None
    seed: int | None
    divergences: int | None
    evidence: str
    reference_error: float | None
    errors: dict[str, dict[str, float]] | None
    #: Bulk ESS of the slowest parameter. A seed does not fix it, so it stays out of the JSON.
    ess_per_second: float | None = field(metadata=FIGURE, compare=False)
    pictures: tuple[Picture, ...] = field(metadata=FIGURE, compare=False)
    #: The summarised draws themselves, by label.
    kept: dict[str, Array] = field(metadata=FIGURE, compare=False)
    two_models: bool = field(default=False, metadata=FIGURE)

    @property
    def headline(self) -> str:
        return headline(self.verdict, self.evidence, self.two_models, self.errors is not None)

    @property
    def largest_error(self) -> float | None:
        """The score furthest from its exact value, in sds."""
        scores = self.draws_check.largest_scores if self.draws_check else ()
        return next((abs(score.estimate) for score in scores), None)

    def summary_rows(self) -> list[list[str]]:
        return table.rows(self.posterior, self.summary, self.evidence)

    def error_rows(self) -> list[list[str]]:
        """Under ``ERROR_HEADER``, largest first."""
        errors = self.errors or {}
        largest = sorted(errors, key=lambda label: -max(map(abs, errors[label].values())))
        return [[k, f"{errors[k]['mean']:+.3f} sd", f"{errors[k]['sd']:+.1%}"] for k in largest]

    def settings(self) -> str:
        if self.draws_check is None:
            return f"No draws were judged. Seed {self.seed}."
        text = f"{wording.counted(self.chains, 'chain')} × {wording.counted(self.draws, 'draw')}"
        if self.sampler:
            text += f" by {self.sampler}"
        text += f", tolerance {self.tolerance:g}, false-alarm rate {self.false_alarm:.2g}"
        if self.seed is not None:
            text += f", seed {self.seed}"
        if self.summarised_draws < self.draws:
            text += f". The table is of the first {self.summarised_draws:,} draws a chain"
        if self.evidence == "Stein scores" and len(self.summary) == _MOST_ROWS:
            text += f". The table stops at {_MOST_ROWS} parameters"
        return f"{text}."

    def describe(self) -> str:
        lines = [self.headline, *(f"  {reason}" for reason in self.reasons)]
        if self.evidence == "closed form":
            lines.append(f"Exact: {self.exact:.400}")
        if self.errors:
            lines.append(wording.table(ERROR_HEADER, self.error_rows()[:_MOST_ROWS]))
        if self.summary:
            lines.append(wording.table(table.HEADER, self.summary_rows()))
        return "\n".join([*lines, self.settings()])


def build_comparison(
    judge: Judge,
    draws_check: DrawsCheck,
    standard: Standard,
    origin: DrawsOrigin,
    density: DensityCheck | None = None,
) -> Comparison:
    checks = [check for check in (density, draws_check) if check]
    verdict = Verdict.worst(check.verdict for check in checks if check.verdict)
    # What decided comes first.
    checks.sort(key=lambda check: check.verdict is not verdict)
    errors = None
    if standard.approximate:
        known = {k: pair for k, pair in judge.errors().items() if np.isfinite(pair).all()}
        errors = {k: {"mean": float(mean), "sd": float(sd)} for k, (mean, sd) in known.items()}
    remarks = _largest_errors(errors or {})
    if density and density.verdict is Verdict.PASS and draws_check.verdict is Verdict.FAIL:
        remarks.append(Finding("sampler at fault"))
    if origin.divergences:
        remarks.append(Finding("divergences", None, origin.divergences))
    if judge.basis.caveat:
        remarks.append(judge.basis.caveat)

    reference = judge.reference
    blamed = {name for f in draws_check.findings for name in (f.label, f.details.get("other"))}
    blamed_first = sorted(judge.first, key=lambda label: label not in blamed)
    tabled = list(judge.first) if reference else blamed_first[:_MOST_ROWS]
    summary = {label: table.summarise_draws(judge.first[label]) for label in tabled}
    slowest = float(np.min([each.ess_bulk for each in summary.values()], initial=np.inf))
    marginals = (
        {label: reference.marginal(label) for label in reference.labels} if reference else {}
    )
    shown = [k for k in blamed_first if k in marginals and np.isfinite(summary[k].mean)]
    pictures = []
    for label in shown[:_MOST_PICTURES]:
        ess = min(summary[label].ess_bulk, summary[label].ess_tail)
        curves = reference.learning_curves(label) if reference else {}
        pictures.append(picture(label, marginals[label], judge.first[label], ess, curves))
    return Comparison(
        verdict=verdict,
        reasons=(*(reason for check in checks for reason in check.reasons), *sentences(remarks)),
        exact=judge.basis.call or DESCRIPTIONS[judge.basis.evidence],
        posterior={label: summarise(marginal) for label, marginal in marginals.items()},
        summary=summary,
        summarised_draws=max((values.shape[1] for values in judge.first.values()), default=0),
        chains=judge.chains,
        draws=judge.length,
        tolerance=standard.tolerance,
        false_alarm=standard.false_alarm,
        density_check=density,
        draws_check=draws_check,
        sampler=origin.sampler,
        seed=origin.seed,
        divergences=origin.divergences,
        evidence=judge.basis.evidence,
        reference_error=judge.basis.error,
        errors=errors,
        ess_per_second=slowest / origin.seconds if origin.seconds and slowest > 0 else None,
        kept=judge.first,
        pictures=tuple(pictures),
    )


def _largest_errors(errors: dict[str, dict[str, float]]) -> list[Finding]:
    if not errors:
        return []
    largest = {}
    for kind in ("mean", "sd"):
        label, size = max(((k, each[kind]) for k, each in errors.items()), key=lambda p: abs(p[1]))
        largest[kind] = Finding(kind, label, size)
    return [Finding("largest errors", details=largest)]


def density_alone(density: DensityCheck, standard: Standard, seed: int) -> Comparison:
    """Of two models for which draws have nothing to add."""
    remarks = [Finding("density alone")] if density.verdict is Verdict.PASS else []
    return Comparison(
        verdict=density.verdict or Verdict.INCONCLUSIVE,
        reasons=(*density.reasons, *sentences(remarks)),
        exact=DESCRIPTIONS["density"],
        posterior={},
        summary={},
        summarised_draws=0,
        chains=0,
        draws=0,
        tolerance=standard.tolerance,
        false_alarm=standard.false_alarm,
        density_check=density,
        draws_check=None,
        sampler=None,
        seed=seed,
        divergences=None,
        evidence="density",
        reference_error=None,
        errors=None,
        ess_per_second=None,
        kept={},
        pictures=(),
        two_models=True,
    )
