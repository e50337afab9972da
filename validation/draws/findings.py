"""Say in words what is off."""

from collections.abc import Callable

import numpy as np

from conjugate.arrays import Array
from validation.draws.estimates import Estimates
from validation.draws.scores import TAIL_MASS, Score, ScoreSet

#: For a label, the error of its marginal mean (in sds) and of its sd (as a ratio less 1), or nan.
type MarginalErrors = Callable[[str], tuple[float, float]]

_MOST_FINDINGS = 4


def mean_error(label: str, shift: float) -> str:
    return f"{label}'s mean is {abs(shift):.2g} sd too {'high' if shift > 0 else 'low'}"


def sd_error(label: str, excess: float) -> str:
    """``excess`` is the ratio of the sds, less 1."""
    if excess > 1:
        return f"{label}'s sd is {1 + excess:.3g} times too large"
    return f"{label}'s sd is {100 * abs(excess):.2g}% too {'large' if excess > 0 else 'small'}".replace(
        "1e+02", "100"
    )


def explain(
    scores: ScoreSet,
    pooled: Estimates,
    off: Array,
    by_chain: Estimates,
    chain_off: Array,
    marginals: MarginalErrors,
) -> list[str]:
    """One fault moves many scores, so each coordinate gives only its plainest."""
    findings, explained = _odd_chains(scores, by_chain, chain_off, any_pooled=off.any()), set[int]()
    shifts = pooled.mean[scores.rows("location")]
    excesses = _sd_excess(shifts, pooled.mean[scores.rows("spread")])
    narrow_or_wide = abs(excesses) * np.sqrt(2) > 3 * pooled.se[scores.rows("spread")]
    for i in np.argsort(-np.maximum(abs(shifts), abs(excesses)))[: 2 * _MOST_FINDINGS]:
        if i >= scores.joint and explained:
            continue  # Wrong parameters make wrong predictions; that is no news.
        label, any_off = (
            scores.labels[i],
            off[scores.rows("location")][i] | off[scores.rows("spread")][i],
        )
        own_shift, own_excess = marginals(label)
        for wrong, words, given, own in (
            (off[scores.rows("location")][i], mean_error, shifts[i], own_shift),
            (any_off and narrow_or_wide[i], sd_error, excesses[i], own_excess),
        ):
            if wrong:
                explained.add(i)
                plain = own / given > 0.5
                context = (
                    "" if plain or not 0 < i < scores.joint else ", given the parameters before it"
                )
                findings.append(f"{words(label, own if plain else given)}{context}.")
    for index in sorted(np.flatnonzero(off), key=lambda k: -abs(pooled.mean[k])):
        score = scores.scores[index]
        # A narrower or wider distribution has other tails too, unless they are off by far more.
        is_news = score.kind in TAIL_MASS and abs(pooled.mean[index]) > 2.5 * abs(
            excesses[score.of[0]]
        ) + abs(shifts[score.of[0]])
        if explained.isdisjoint(score.of) or (is_news and score.kind == "both tails"):
            explained.update(score.of)
            findings.append(_other(scores, score, pooled.mean[index]))
    return findings[:_MOST_FINDINGS]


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
            f"{first}'s tails are too {'heavy' if mean > 0 else 'light'}: {where} {mass:.0%} of the "
            f"exact distribution holds {seen:.2%} of the draws."
        )
    if score.kind == "correlation":
        return f"The dependence is wrong: {first} and {second} have {mean:+.2g} of correlation that should not be there."
    if score.kind == "linked spread":
        return (
            f"The dependence is wrong: the spread of {second} does not follow {first} as it should."
        )
    return f"{first} has the wrong {score.kind} (a score of {mean:+.2g} where 0 is right)."
