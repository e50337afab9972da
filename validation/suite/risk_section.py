"""The MSE and bias study of the suite: Hoff's IQ example, simulated and in closed form."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugate import NormalKnownVariance
from validation.core.results import Verdict
from validation.studies.result import Study
from validation.studies.row import Row
from validation.studies.run import study

PRIOR_MEAN, TRUTH, SD = 100.0, 112.0, 13.0
_SIZES = (1, 2, 3, 5, 8, 12, 20, 30, 50)
_REPLICATES = 100_000
# The posterior mean's MSE over that of ȳ, read from the figure in Hoff's chapter 5.
_HOFF = {1: {1: "0.463", 5: "0.813", 20: "0.946"}, 3: {1: "0.542", 5: "0.990", 20: "1.046"}}
_EDGE_KAPPA, _EDGE_N = 3, 5


@dataclass(frozen=True)
class PublishedRatio:
    kappa: int
    n: int
    published: str
    exact: float
    simulated: float
    mcse: float


@dataclass(frozen=True)
class RiskSection:
    verdict: Verdict
    reasons: tuple[str, ...]
    published: tuple[PublishedRatio, ...]
    by_size: Study
    #: Over true values on both sides of the edge of the region where the posterior mean wins.
    by_truth: Study
    edge: float


def _prior(kappa: int) -> NormalKnownVariance:
    return NormalKnownVariance(PRIOR_MEAN, var=SD**2 / kappa, data_sd=SD)


def disagreements(rows: list[Row], false_alarm: float) -> list[str]:
    """Simulated values further from their closed forms than Monte Carlo error explains."""
    known = [(row, row.closed_form) for row in rows if row.closed_form is not None]
    limit = -special.ndtri(false_alarm / (2 * len(known)))
    return [
        f"The simulated {row.measure} of the {row.method} ({row.prior}, n = {row.n}) is "
        f"{row.text()}."
        for row, exact in known
        if not abs(row.estimate - exact) <= limit * row.mcse + 1e-9 * abs(exact)
    ]


def run_risk_section(seed: int, false_alarm: float) -> RiskSection:
    def simulate(kappas: list[int], truths: list[float], sizes: list[int]) -> Study:
        priors = {f"κ₀ = {kappa}": _prior(kappa) for kappa in kappas}
        return study(priors, {"theta": truths}, sizes, replicates=_REPLICATES, seed=seed, workers=1)

    distance = float(_prior(_EDGE_KAPPA).risk({"theta": TRUTH}, _EDGE_N).winning_distance)
    by_size = simulate([1, 2, 3], [TRUTH], list(_SIZES))
    by_truth = simulate(
        [_EDGE_KAPPA], list(PRIOR_MEAN + distance * np.linspace(0, 1.5, 7)), [_EDGE_N]
    )
    wrong, published = disagreements([*by_size.rows, *by_truth.rows], false_alarm), []
    for kappa, ratios in _HOFF.items():
        for n, printed in ratios.items():
            (row,) = by_size.select(
                prior=f"κ₀ = {kappa}", n=n, measure="mse ratio", method="posterior mean"
            )
            exact = row.closed_form or np.nan
            published.append(PublishedRatio(kappa, n, printed, exact, row.estimate, row.mcse))
            if f"{exact:.3f}" != printed:
                wrong.append(
                    f"The MSE ratio at κ₀ = {kappa}, n = {n} is {exact:.4f}, not Hoff's {printed}."
                )
    edge = PRIOR_MEAN + distance
    for row in by_truth.select(measure="mse ratio", method="posterior mean"):
        truth = row.truth["theta"]
        if not np.isclose(truth, edge) and (row.estimate < 1) != (truth < edge):
            wrong.append(f"At a true mean of {truth:.4g} the wrong estimator wins.")
    agreed = (
        "Simulated bias, variance, MSE and coverage match their closed forms within Monte Carlo "
        "error, and Hoff's curves and the edge of the winning region are reproduced."
    )
    verdict = Verdict.FAIL if wrong else Verdict.PASS
    return RiskSection(
        verdict, tuple(wrong[:5]) or (agreed,), tuple(published), by_size, by_truth, edge
    )
