"""From the sums of the scores to pass, fail or inconclusive."""

from dataclasses import replace

import numpy as np
from scipy import special

from conjugate.arrays import Array
from conjugate.distributions.tails import t_quantile
from validation.core.findings import Finding
from validation.core.reference import ScoreMeans
from validation.core.results import Verdict
from validation.verdict.draws.batch_means import score_means
from validation.verdict.draws.diagnosis import MarginalErrors, diagnose
from validation.verdict.draws.result import DrawsCheck, ScoreEstimate, Standard
from validation.verdict.draws.score_sums import ScoreSums

SHORTEST_CHAIN = 100
#: A chain shorter than this many autocorrelation times cannot show how slow it is.
TIMES_IN_A_CHAIN = 50
#: With fewer effective draws, error bars can come out narrow enough to pass by luck.
FEWEST_EFFECTIVE = 400
# How the false-alarm budget is shared among the three kinds of test.
_POOLED_SHARE, _CHAIN_SHARE, _EXTREME_SHARE = 0.6, 0.3, 0.1


def check_scores(sums: ScoreSums, standard: Standard, marginals: MarginalErrors) -> DrawsCheck:
    """``marginals`` serves the findings alone."""
    scores = sums.scores
    extreme: tuple[Finding, ...] = ()
    if scores.knows_tails and not standard.approximate:
        extreme = _extreme_draw(sums, standard.false_alarm * _EXTREME_SHARE)
    if unready := _unready(sums, standard.tolerance):
        return DrawsCheck(Verdict.FAIL, extreme, "extreme draw") if extreme else unready

    pooled, by_chain, cautious_se = score_means(sums)
    largest = tuple(
        ScoreEstimate(scores.name(i), float(pooled.mean[i]), float(pooled.se[i]))
        for i in np.argsort(-abs(pooled.mean))[:8]
    )
    limit = _critical(pooled, standard.false_alarm * _POOLED_SHARE)
    allowed = standard.tolerance if standard.approximate else 0.0
    off = abs(pooled.mean) > allowed + limit * pooled.se
    chain_limit = _critical(by_chain, standard.false_alarm * _CHAIN_SHARE)
    chain_off = abs(by_chain.mean) > allowed + chain_limit * by_chain.se
    if off.any() or chain_off.any() or extreme:
        findings = diagnose(scores, pooled, off, by_chain, chain_off, marginals)
        test = "scores" if off.any() else "single chain" if chain_off.any() else "extreme draw"
        return DrawsCheck(Verdict.FAIL, (*findings, *extreme), test, None, largest)
    return replace(_within(sums, standard, pooled, cautious_se, limit), largest_scores=largest)


def _within(
    sums: ScoreSums, standard: Standard, pooled: ScoreMeans, cautious_se: Array, limit: Array
) -> DrawsCheck:
    """Nothing has failed. Is every score shown to lie within the tolerance?"""
    total, tolerance = sums.chains * sums.length, standard.tolerance
    # Passing needs every score inside at once, so this level needs no correction for their number.
    margin = -t_quantile(pooled.df, standard.false_pass) * cautious_se
    bound = abs(pooled.mean) + margin
    effective = total / sums.times.mean(1).max()
    if bound.max() < tolerance and effective < FEWEST_EFFECTIVE:
        finding = Finding("few effective", None, effective, {"least": FEWEST_EFFECTIVE})
        return _undecided(finding, 2 * total * FEWEST_EFFECTIVE / effective)
    if bound.max() < tolerance:
        kind = "close enough" if standard.approximate else "all within"
        counts = {"scores": len(bound), "draws": total}
        return DrawsCheck(Verdict.PASS, (Finding(kind, None, tolerance, counts),))
    allowed = tolerance if standard.approximate else 0.0
    with np.errstate(divide="ignore"):
        to_pass = (margin + cautious_se) / np.maximum(tolerance - abs(pooled.mean), 0)
        to_fail = (limit + 1) * pooled.se / np.maximum(abs(pooled.mean) - allowed, 0)
    # Noise inflates the estimates, so never ask for more than scores of 0 or the tolerance need.
    ceiling = ((limit + 2) * cautious_se).max() / tolerance
    ceiling = 30 if standard.approximate else ceiling
    growth = max(2, min(np.minimum(to_pass, to_fail).max(), ceiling) ** 2)
    widest = bound.argmax()
    label = sums.scores.labels[sums.scores.scores[widest].of[0]]
    details = {"score": sums.scores.name(widest), "tolerance": tolerance}
    too_wide = Finding("near tolerance" if allowed else "too wide", label, bound[widest], details)
    if sums.expected and 4 * sums.expected.se.max() > tolerance:
        coarse = Finding("coarse reference", None, sums.expected.se.max())
        return DrawsCheck(Verdict.INCONCLUSIVE, (too_wide, coarse))
    return _undecided(too_wide, total * growth)


def _critical(means: ScoreMeans, false_alarm: float) -> Array:
    return -t_quantile(means.df, false_alarm / (2 * means.mean.size))


def _extreme_draw(sums: ScoreSums, false_alarm: float) -> tuple[Finding, ...]:
    """By the union bound, which holds whatever the autocorrelation."""
    count = sums.chains * len(sums.extremes)
    for kind, z, looked_at in (
        ("extreme opener", sums.openers, count),
        ("extreme draw", sums.extremes, count * sums.length),
    ):
        worst = np.unravel_index(abs(z).argmax(), z.shape)
        tail = special.ndtr(-abs(z[worst]))
        if 2 * tail * looked_at < false_alarm / 2:
            side = "high" if z[worst] > 0 else "low"
            return (Finding(kind, sums.scores.labels[worst[-1]], tail, {"side": side}),)
    return ()


def _unready(sums: ScoreSums, tolerance: float) -> DrawsCheck | None:
    """Chains too short, or too slow, for their error bars to be trusted."""
    length = sums.longest_stretch or sums.length
    time = max(float(sums.times.max(initial=1.0)), 1.0)
    if length < SHORTEST_CHAIN:
        time = min(time, 2.0)
        finding = Finding("short", None, length)
    elif time == np.inf:
        return DrawsCheck(Verdict.INCONCLUSIVE, (Finding("never moves"),))
    elif length < TIMES_IN_A_CHAIN * time:
        label = sums.scores.labels[int(sums.times.max((0, 1)).argmax())]
        finding = Finding("slow", label, time, {"length": length, "times": TIMES_IN_A_CHAIN})
    else:
        return None
    return _undecided(finding, time * max((6 / tolerance) ** 2, 2 * TIMES_IN_A_CHAIN * sums.chains))


def _undecided(why: Finding, draws_needed: float) -> DrawsCheck:
    needed = int(float(f"{draws_needed:.2g}"))
    advice = Finding("draws needed", None, needed)
    return DrawsCheck(Verdict.INCONCLUSIVE, (why, advice), draws_needed=needed)
