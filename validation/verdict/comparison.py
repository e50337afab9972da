"""The result of holding draws, and perhaps their model, against an exact posterior."""

from dataclasses import dataclass, field

import numpy as np

from conjugate.arrays import Array
from validation.core.findings import Finding
from validation.core.results import FIGURE, Result, Verdict
from validation.core.summaries import MarginalSummary
from validation.exact.marginals import summarise
from validation.text import wording
from validation.text.verdict import HEADLINES, sentences
from validation.verdict.density.result import DensityCheck
from validation.verdict.draws import table
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.pictures import Picture, picture
from validation.verdict.draws.result import DrawsCheck, Standard

_MOST_PICTURES = 12


@dataclass(frozen=True)
class Provenance:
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
        The two checks, each with its own verdict and reasons. Draws alone have no density.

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
    draws_check: DrawsCheck
    sampler: str | None
    seed: int | None
    divergences: int | None
    #: Bulk ESS of the slowest parameter. A seed does not fix it, so it stays out of the JSON.
    ess_per_second: float | None = field(metadata=FIGURE, compare=False)
    pictures: tuple[Picture, ...] = field(metadata=FIGURE, compare=False)
    #: The summarised draws themselves, by label.
    kept: dict[str, Array] = field(metadata=FIGURE, compare=False)

    @property
    def headline(self) -> str:
        return HEADLINES[self.verdict]

    @property
    def largest_error(self) -> float | None:
        """The score furthest from its exact value, in sds."""
        return next((abs(score.estimate) for score in self.draws_check.largest_scores), None)

    def summary_rows(self) -> list[list[str]]:
        return table.rows(self.posterior, self.summary)

    def settings(self) -> str:
        text = f"{wording.counted(self.chains, 'chain')} × {wording.counted(self.draws, 'draw')}"
        if self.sampler:
            text += f" by {self.sampler}"
        text += f", tolerance {self.tolerance:g}, false-alarm rate {self.false_alarm:.2g}"
        if self.seed is not None:
            text += f", seed {self.seed}"
        if self.summarised_draws < self.draws:
            text += f". The table is of the first {self.summarised_draws:,} draws a chain"
        return f"{text}."

    def describe(self) -> str:
        lines = [
            self.headline,
            *(f"  {reason}" for reason in self.reasons),
            f"Exact: {self.exact:.400}",
        ]
        return "\n".join(
            [*lines, wording.table(table.HEADER, self.summary_rows()), self.settings()]
        )


def build_comparison(
    judge: Judge,
    draws_check: DrawsCheck,
    standard: Standard,
    provenance: Provenance,
    density: DensityCheck | None = None,
) -> Comparison:
    checks = [check for check in (density, draws_check) if check]
    verdict = Verdict.worst(check.verdict for check in checks if check.verdict)
    # What decided comes first.
    checks.sort(key=lambda check: check.verdict is not verdict)
    remarks = []
    if density and density.verdict is Verdict.PASS and draws_check.verdict is Verdict.FAIL:
        remarks.append(Finding("sampler at fault"))
    if provenance.divergences:
        remarks.append(Finding("divergences", None, provenance.divergences))
    reference = judge.reference
    marginals = {label: reference.marginal(label) for label in reference.labels}
    summary = {label: table.summarise_draws(values) for label, values in judge.first.items()}
    slowest = float(np.min([each.ess_bulk for each in summary.values()], initial=np.inf))
    blamed = {name for f in draws_check.findings for name in (f.label, f.details.get("other"))}
    shown = [label for label, each in summary.items() if np.isfinite(each.mean)]
    shown.sort(key=lambda label: label not in blamed)
    pictures = []
    for label in shown[:_MOST_PICTURES]:
        ess = min(summary[label].ess_bulk, summary[label].ess_tail)
        curves = reference.learning_curves(label)
        pictures.append(picture(label, marginals[label], judge.first[label], ess, curves))
    return Comparison(
        verdict=verdict,
        reasons=(*(reason for check in checks for reason in check.reasons), *sentences(remarks)),
        exact=reference.description,
        posterior={label: summarise(marginal) for label, marginal in marginals.items()},
        summary=summary,
        summarised_draws=max((values.shape[1] for values in judge.first.values()), default=0),
        chains=judge.chains,
        draws=judge.length,
        tolerance=standard.tolerance,
        false_alarm=standard.false_alarm,
        density_check=density,
        draws_check=draws_check,
        sampler=provenance.sampler,
        seed=provenance.seed,
        divergences=provenance.divergences,
        ess_per_second=slowest / provenance.seconds if provenance.seconds and slowest > 0 else None,
        kept=judge.first,
        pictures=tuple(pictures),
    )
