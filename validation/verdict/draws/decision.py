"""From a tally to pass, fail or inconclusive."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugate.distributions.tails import t_quantile
from validation.core.results import Verdict
from validation.text import wording
from validation.verdict.draws.estimates import Estimates, estimate
from validation.verdict.draws.findings import MarginalErrors, explain
from validation.verdict.draws.tally import Tally

SHORTEST_CHAIN = 100
#: A chain shorter than this many autocorrelation times cannot show how slow it is.
TIMES_IN_A_CHAIN = 50
#: With fewer effective draws, error bars can come out narrow enough to pass by luck.
FEWEST_EFFECTIVE = 400
#: The chance of a pass when some score is off by exactly the tolerance.
FALSE_PASS = 0.01
# How the false-alarm budget is shared among the three kinds of test.
_POOLED_SHARE, _CHAIN_SHARE, _EXTREME_SHARE = 0.6, 0.3, 0.1


@dataclass(frozen=True)
class ScoreEstimate:
    name: str
    #: In units of the score's sd; right draws give 0.
    estimate: float
    se: float


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reasons: tuple[str, ...]
    #: What failed: "impossible draws", "extreme draw", "scores", "single chain" or "sampler error".
    failed_test: str | None = None
    #: About how many draws in all would decide an inconclusive run.
    draws_needed: int | None = None
    #: The scores furthest from 0, furthest first.
    largest_scores: tuple[ScoreEstimate, ...] = ()


@dataclass(frozen=True)
class Standard:
    tolerance: float
    false_alarm: float
    false_pass: float = FALSE_PASS

    def shared_among(self, looks: int) -> "Standard":
        return Standard(self.tolerance, self.false_alarm / looks, self.false_pass / looks)


def decide(tally: Tally, standard: Standard, marginals: MarginalErrors) -> Decision:
    """``marginals`` serves the wording alone."""
    total, labels = tally.chains * tally.length, tally.scores.labels
    extreme = _extreme_draw(tally, standard.false_alarm * _EXTREME_SHARE)
    if unready := _unready(tally, standard.tolerance):
        return Decision(Verdict.FAIL, (extreme,), "extreme draw") if extreme else unready

    pooled, by_chain, cautious_se = estimate(tally)
    largest = tuple(
        ScoreEstimate(
            tally.scores.name(tally.scores.scores[i]), float(pooled.mean[i]), float(pooled.se[i])
        )
        for i in np.argsort(-abs(pooled.mean))[:8]
    )
    limit = _critical(pooled, standard.false_alarm * _POOLED_SHARE)
    off = abs(pooled.mean) > limit * pooled.se
    # Each chain answers for its location and spread, which come first.
    own = Estimates(
        by_chain.mean[:, : 2 * len(labels)], by_chain.se[:, : 2 * len(labels)], by_chain.df
    )
    chain_off = abs(own.mean) > _critical(own, standard.false_alarm * _CHAIN_SHARE) * own.se
    if off.any() or chain_off.any() or extreme:
        reasons = explain(tally.scores, pooled, off, own, chain_off, marginals)
        reasons += [extreme] if extreme else []
        test = "scores" if off.any() else "single chain" if chain_off.any() else "extreme draw"
        return Decision(Verdict.FAIL, tuple(reasons), test, None, largest)

    # Passing needs every score inside at once, so this level needs no correction for their number.
    margin = -t_quantile(pooled.df, standard.false_pass) * cautious_se
    bound = abs(pooled.mean) + margin
    effective = total / tally.times.mean(1).max()
    if bound.max() < standard.tolerance and effective < FEWEST_EFFECTIVE:
        needed = _rounded(2 * total * FEWEST_EFFECTIVE / effective)
        reason = (
            f"The draws are worth about {effective:.0f} independent ones, and a pass needs "
            f"{FEWEST_EFFECTIVE}."
        )
        return Decision(Verdict.INCONCLUSIVE, (reason, _advice(needed)), None, needed, largest)
    if bound.max() < standard.tolerance:
        reason = (
            f"All {len(bound)} scores of {total:,} draws are shown to lie within "
            f"{standard.tolerance:g} sd of their exact values, and none differs significantly."
        )
        return Decision(Verdict.PASS, (reason,), None, None, largest)
    with np.errstate(divide="ignore"):
        to_pass = (margin + cautious_se) / np.maximum(standard.tolerance - abs(pooled.mean), 0)
        to_fail = (limit + 1) * pooled.se / abs(pooled.mean)
    # Noise inflates the estimates, so never ask for more than scores of 0 or the tolerance need.
    ceiling = (limit + 2) * cautious_se.max() / standard.tolerance
    needed = _rounded(total * max(2, min(np.minimum(to_pass, to_fail).max(), ceiling) ** 2))
    reason = (
        "Nothing is shown to be wrong, but the "
        f"{tally.scores.name(tally.scores.scores[bound.argmax()])} "
        f"could be off by {bound.max():.2g} sd, more than the tolerance of {standard.tolerance:g}."
    )
    return Decision(Verdict.INCONCLUSIVE, (reason, _advice(needed)), None, needed, largest)


def _critical(estimates: Estimates, false_alarm: float) -> float:
    return float(-t_quantile(estimates.df, false_alarm / (2 * estimates.mean.size)))


def _extreme_draw(tally: Tally, false_alarm: float) -> str:
    """By the union bound, which holds whatever the autocorrelation."""
    count = tally.chains * len(tally.extremes)
    for z, looked_at, where, hint in (
        (
            tally.openers,
            count,
            "at the start of a chain",
            ": warm-up was left in, or was too short",
        ),
        (tally.extremes, count * tally.length, "somewhere", ""),
    ):
        worst = np.unravel_index(abs(z).argmax(), z.shape)
        if 2 * (tail := special.ndtr(-abs(z[worst]))) * looked_at < false_alarm / 2:
            return (
                f"{tally.scores.labels[worst[-1]]} has a draw {where} so "
                f"{'high' if z[worst] > 0 else 'low'} that the exact tail beyond it holds at most "
                f"{tail:.1g}{hint}."
            )
    return ""


def _unready(tally: Tally, tolerance: float) -> Decision | None:
    """Chains too short, or too slow, for their error bars to be trusted."""
    length = tally.longest_stretch or tally.length
    time = max(float(tally.times.max(initial=1.0)), 1.0)
    if length < SHORTEST_CHAIN:
        time = min(time, 2.0)
        reason = f"With {wording.counted(length, 'draw')} a chain, there are too few to judge."
    elif time == np.inf:
        reason = "In some chain a parameter never moves, so no number of such draws would decide."
        return Decision(Verdict.INCONCLUSIVE, (reason,))
    elif length < TIMES_IN_A_CHAIN * time:
        label = tally.scores.labels[int(tally.times.max((0, 1)).argmax())]
        reason = (
            f"The chains mix too slowly to judge: {label} takes about {time:,.0f} draws to forget "
            f"its past, and a chain of {length:,} must be {TIMES_IN_A_CHAIN} times that long."
        )
    else:
        return None
    needed = _rounded(max(time * (6 / tolerance) ** 2, 2 * TIMES_IN_A_CHAIN * time * tally.chains))
    return Decision(Verdict.INCONCLUSIVE, (reason, _advice(needed)), None, needed)


def _rounded(count: float) -> int:
    return int(float(f"{count:.2g}"))


def _advice(needed: int) -> str:
    return f"About {needed:,} draws in all would decide."
