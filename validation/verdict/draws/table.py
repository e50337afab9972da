"""ArviZ's summary of the draws, beside the exact values."""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats
from scipy import special

from conjugate.arrays import Array
from mcmc_models.imports import import_quietly
from validation.core.ranking import mid_ranks
from validation.core.summaries import Interval, MarginalSummary
from validation.text import wording
from validation.text.amounts import summary_cells
from validation.text.verdict import SOURCES

rcParams = import_quietly("arviz_base").rcParams

HEADER = [
    "parameter",
    "from",
    "mean",
    "sd",
    "95% interval",
    "MCSE mean",
    "MCSE sd",
    "ESS bulk",
    "ESS tail",
    "R-hat",
]


@dataclass(frozen=True)
class DrawSummary:
    mean: float
    sd: float
    interval: Interval
    mcse_mean: float
    mcse_sd: float
    ess_bulk: float
    ess_tail: float
    r_hat: float


def summarise_draws(values: Array) -> DrawSummary:
    """ArviZ's array functions, unrounded and at 95%: ``az.summary`` rounds and defaults to 89%."""
    if not np.isfinite(values).all() or values.shape[1] < 4:
        return DrawSummary(np.nan, np.nan, (np.nan, np.nan), *[np.nan] * 5)
    with np.errstate(all="ignore"):
        low, high = array_stats.eti(values.ravel(), 0.95)
        # ArviZ takes a series that varies by less than 1e-15 for constant, so give it units of sd.
        sd = float(values.std(ddof=1))
        scaled = (values - values.mean()) / (sd or 1)
        errors = [sd * float(array_stats.mcse(scaled, method=kind)) for kind in ("mean", "sd")]
        half = values.shape[1] // 2
        split = np.vstack([values[:, :half], values[:, -half:]])
        bulk, folded = map(_rank_normalised, (split, abs(split - np.median(split))))
        r_hat = max(array_stats.rhat(each, method="identity") for each in (bulk, folded))
        diagnostics = [
            array_stats.ess(bulk, method="identity"),
            array_stats.ess(scaled, method="tail", prob=rcParams["stats.ci_prob"]),
            r_hat if len(values) > 1 else np.nan,
        ]
    # It would call a constant series perfectly mixed.
    diagnostics = [float(value) if np.ptp(values) else np.nan for value in diagnostics]
    return DrawSummary(float(values.mean()), sd, (float(low), float(high)), *errors, *diagnostics)


def _rank_normalised(values: Array) -> Array:
    """As in Vehtari et al. (2021). ArviZ would spend half of the summary's time on this."""
    ranks = mid_ranks(values.ravel()).reshape(values.shape)
    return special.ndtri((ranks - 3 / 8) / (values.size + 1 / 4))


def rows(
    exact: dict[str, MarginalSummary], drawn: dict[str, DrawSummary], evidence: str
) -> list[list[str]]:
    def shown(value: float, form: str) -> str:
        return format(value, form) if np.isfinite(value) else "n/a"

    lines = []
    for label, summary in drawn.items():
        if right := exact.get(label):
            source = SOURCES.get(evidence, "exact")
            if source == "exact" and not right.exact:
                source = "exact (interval from exact draws)"
            mean, sd, *_ = summary_cells(right)
            lines.append([label, source, mean, sd, wording.interval(right.interval), *[""] * 5])
        if np.isfinite(summary.mean):
            lines.append([
                "" if right else label, "draws",
                wording.number(summary.mean, summary.sd), wording.number(summary.sd),
                wording.interval(summary.interval),
                shown(summary.mcse_mean, ".2g"), shown(summary.mcse_sd, ".2g"),
                shown(summary.ess_bulk, ",.0f"), shown(summary.ess_tail, ",.0f"),
                shown(summary.r_hat, ".3f"),
            ])  # fmt: skip
    return lines
