"""The result of holding draws, and perhaps their model, against an exact posterior."""

from dataclasses import dataclass, field

import numpy as np

from conjugate import Family
from conjugate.arrays import Array
from validation.core.results import FIGURE, Result, Verdict
from validation.core.summaries import MarginalSummary
from validation.exact.marginals import marginals
from validation.text import wording
from validation.verdict.density.result import DensityCheck
from validation.verdict.draws import table
from validation.verdict.draws.decision import Decision, Standard
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.pictures import Picture, picture

_MOST_PICTURES = 12
_HEADLINES = {
    Verdict.PASS: "Pass: the draws agree with the exact posterior.",
    Verdict.FAIL: "Fail: this is not the exact posterior.",
    Verdict.INCONCLUSIVE: "Inconclusive: nothing is shown to be wrong, and nothing to be right.",
}


@dataclass(frozen=True)
class Sampling:
    """How the draws were made. Only ``divergences`` can be known of draws made elsewhere."""

    sampler: str | None = None
    seed: int | None = None
    divergences: int | None = None
    #: Spent on the first stretch of draws, warm-up included.
    seconds: float | None = None


@dataclass(frozen=True, repr=False)
class Comparison(Result):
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
    draws_check: Decision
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
        return _HEADLINES[self.verdict]

    @property
    def largest_error(self) -> float | None:
        """The score furthest from its exact value, in sds."""
        return next((abs(score.estimate) for score in self.draws_check.largest_scores), None)

    def summary_rows(self) -> list[list[str]]:
        return table.rows(self.posterior, self.summary)

    def settings(self) -> str:
        parts = [
            f"{wording.counted(self.chains, 'chain')} × {wording.counted(self.draws, 'draw')}"
            + (f" by {self.sampler}" if self.sampler else ""),
            f"tolerance {self.tolerance:g}",
            f"false-alarm rate {self.false_alarm:.2g}",
            *([f"seed {self.seed}"] if self.seed is not None else []),
        ]
        partial = self.summarised_draws < self.draws
        return (
            ", ".join(parts)
            + "."
            + f" The table is of the first {self.summarised_draws:,} draws a chain." * partial
        )

    def describe(self) -> str:
        lines = [
            self.headline,
            *(f"  {reason}" for reason in self.reasons),
            f"Exact: {self.exact:.400}",
        ]
        return "\n".join(
            [*lines, wording.table(table.HEADER, self.summary_rows()), self.settings()]
        )


def conclude(
    judge: Judge,
    decision: Decision,
    standard: Standard,
    sampling: Sampling,
    posterior: Family,
    prior: Family | None = None,
    density: DensityCheck | None = None,
) -> Comparison:
    checks = [check for check in (density, decision) if check]
    verdict = Verdict.worst(check.verdict for check in checks if check.verdict)
    # What decided comes first.
    reasons = [
        r for check in sorted(checks, key=lambda c: c.verdict is not verdict) for r in check.reasons
    ]
    if density and density.verdict is Verdict.PASS and decision.verdict is Verdict.FAIL:
        reasons.append("So the model is right, and the fault lies with the sampler.")
    if sampling.divergences:
        reasons.append(
            f"The sampler reported {wording.counted(sampling.divergences, 'divergence')}."
        )
    summary = {label: table.summarise_draws(values) for label, values in judge.first.items()}
    slowest = float(np.min([each.ess_bulk for each in summary.values()], initial=np.inf))
    blamed = " ".join(decision.reasons)
    shown = sorted(
        (k for k, v in summary.items() if np.isfinite(v.mean)), key=lambda k: k not in blamed
    )
    return Comparison(
        verdict=verdict,
        reasons=tuple(reasons),
        exact=repr(posterior),
        posterior=marginals(posterior),
        summary=summary,
        summarised_draws=max((values.shape[1] for values in judge.first.values()), default=0),
        chains=judge.chains,
        draws=judge.length,
        tolerance=standard.tolerance,
        false_alarm=standard.false_alarm,
        density_check=density,
        draws_check=decision,
        sampler=sampling.sampler,
        seed=sampling.seed,
        divergences=sampling.divergences,
        ess_per_second=slowest / sampling.seconds if sampling.seconds and slowest > 0 else None,
        kept=judge.first,
        pictures=tuple(
            picture(
                prior,
                posterior,
                label,
                judge.first[label],
                min(summary[label].ess_bulk, summary[label].ess_tail),
            )
            for label in shown[:_MOST_PICTURES]
        ),
    )
