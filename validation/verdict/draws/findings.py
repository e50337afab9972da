"""Say in words what is off."""

from collections.abc import Callable

import numpy as np

from conjugate.arrays import Array
from validation.verdict.draws.estimates import Estimates
from validation.verdict.draws.scores import TAIL_MASS, Score, ScoreSet

#: For a label, the error of its marginal mean (in sds) and of its sd (as a ratio less 1), or nan.
type MarginalErrors = Callable[[str], tuple[float, float]]

_MOST_FINDINGS = 4


def mean_error(label: str, shift: float) -> str:
    return f"{label}'s mean is {abs(shift):.2g} sd too {'high' if shift > 0 else 'low'}"


def sd_error(label: str, excess: float) -> str:
    """``excess`` is the ratio of the sds, less 1."""
    if excess > 1:
        return f"{label}'s sd is {1 + excess:.3g} times too large"
    percent = float(f"{100 * abs(excess):.2g}")
    return f"{label}'s sd is {percent:g}% too {'large' if excess > 0 else 'small'}"


def explain(
    scores: ScoreSet,
    pooled: Estimates,
    off: Array,
    by_chain: Estimates,
    chain_off: Array,
    marginals: MarginalErrors,
) -> list[str]:
    """One fault moves many scores, so a coordinate's mean and sd speak for its lesser scores."""
    findings = _odd_chains(scores, by_chain, chain_off, any_pooled=off.any())
    location, spread = scores.rows("location"), scores.rows("spread")
    shifts = pooled.mean[location]
    excesses = _sd_excess(shifts, pooled.mean[spread])
    # A shift alone raises the spread score too.
    wrong_sd = (off[location] | off[spread]) & (abs(excesses) * np.sqrt(2) > 3 * pooled.se[spread])
    explained = np.zeros(len(shifts))
    for i in np.argsort(-np.maximum(abs(shifts), abs(excesses))):
        # Wrong parameters make wrong predictions, which is no news.
        repeats = i >= scores.joint and (off[location] | wrong_sd)[: scores.joint].any()
        if off[location][i] or wrong_sd[i]:
            explained[i] = abs(shifts[i]) + 2.5 * abs(excesses[i])
        if not explained[i] or repeats or len(findings) >= _MOST_FINDINGS:
            continue
        own_shift, own_excess = marginals(scores.labels[i])
        if off[location][i]:
            findings.append(_moment(mean_error, scores, i, shifts[i], own_shift))
        if wrong_sd[i]:
            findings.append(_moment(sd_error, scores, i, excesses[i], own_excess))
    for index in sorted(np.flatnonzero(off), key=lambda k: -abs(pooled.mean[k])):
        score, size = scores.scores[index], abs(pooled.mean[index])
        if size > 1.5 * explained[list(score.of)].max() and size >= 0.7 * explained.max():
            explained[list(score.of)] = size
            findings.append(_other(scores, score, pooled.mean[index]))
    return findings[:_MOST_FINDINGS]


def _moment(
    words: Callable[[str, float], str], scores: ScoreSet, i: int, conditional: float, own: float
) -> str:
    """Scores are conditional on earlier parameters; the parameter's own error is plainer."""
    if own / conditional > 0.5:
        return f"{words(scores.labels[i], own)}."
    if not 0 < i < scores.joint:
        return f"{words(scores.labels[i], conditional)}."
    hint = "" if np.isnan(own) else " On its own it is closer, so the dependence is wrong."
    return f"Given the other parameters, {words(scores.labels[i], conditional)}.{hint}"


def _sd_excess(location: Array, spread: Array) -> Array:
    return np.sqrt(np.maximum(1 + np.sqrt(2) * spread - location**2, 0)) - 1


def _odd_chains(
    scores: ScoreSet, by_chain: Estimates, chain_off: Array, any_pooled: bool
) -> list[str]:
    """The chain that is furthest off, if it differs from the rest or is all that was caught."""
    deviation = np.where(chain_off, abs(by_chain.mean), 0)
    chain, index = np.unravel_index(deviation.argmax(), deviation.shape)
    means, se = by_chain.mean[:, index], by_chain.se[:, index]
    disagree = np.ptp(means) > 6 * se.max()
    if not chain_off.any() or (any_pooled and not disagree):
        return []
    i = index % len(scores.labels)
    shift, spread = by_chain.mean[chain, i], by_chain.mean[chain, i + len(scores.labels)]
    excess, label = float(_sd_excess(shift, spread)), scores.labels[i]
    words = mean_error(label, shift) if abs(shift) > abs(excess) else sd_error(label, excess)
    return [f"{'The chains disagree: in' if disagree else 'In'} chain {chain}, {words}."]


def _other(scores: ScoreSet, score: Score, mean: float) -> str:
    first, second = scores.labels[score.of[0]], scores.labels[score.of[-1]]
    if score.kind in TAIL_MASS:
        mass = TAIL_MASS[score.kind]
        seen = max(mass + mean * np.sqrt(mass * (1 - mass)), 0)
        where = "the outer" if score.kind == "both tails" else f"the {score.kind.split()[0]}"
        return (
            f"{first}'s tails are too {'heavy' if mean > 0 else 'light'}: {where} {mass:.0%} "
            f"of the exact distribution holds {seen:.2%} of the draws."
        )
    if score.kind == "correlation":
        return (
            f"The dependence is wrong: {first} and {second} have {mean:+.2g} of correlation that "
            "should not be there."
        )
    if score.kind == "linked spread":
        return (
            f"The dependence is wrong: the spread of {second} does not follow {first} as it should."
        )
    return f"{first} has the wrong {score.kind} (a score of {mean:+.2g} where 0 is right)."
