"""From the scores that are off to the few findings that explain them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from conjugate.arrays import Array
from validation.core.findings import Finding
from validation.core.reference import ScoreMeans
from validation.verdict.draws.scores import TAIL_MASS, Score, ScoreSet

#: For a label and a chain or None: the error of its mean, in sds, and of its sd, as a ratio less 1.
type MarginalErrors = Callable[[str, int | None], tuple[float, float]]

_MOST_FINDINGS = 4


def diagnose(
    scores: ScoreSet,
    pooled: ScoreMeans,
    off: Array,
    by_chain: ScoreMeans,
    chain_off: Array,
    marginals: MarginalErrors,
) -> list[Finding]:
    """One fault moves many scores, so a coordinate's mean and sd speak for its lesser scores."""
    findings = _odd_chain(scores, by_chain, chain_off, off.any(), marginals)
    location, spread = scores.rows("location"), scores.rows("spread")
    shifts = pooled.mean[location]
    excesses = scores.sd_excess(shifts, pooled.mean[spread])
    wrong_sd = (off[location] | off[spread]) & (abs(excesses) * np.sqrt(2) > 3 * pooled.se[spread])
    explained = np.zeros(len(shifts))
    for i in np.argsort(-np.maximum(abs(shifts), abs(excesses))):
        repeats = scores.secondary[i] and (off[location] | wrong_sd)[~scores.secondary].any()
        if off[location][i] or wrong_sd[i]:
            explained[i] = abs(shifts[i]) + 2.5 * abs(excesses[i])
        if not explained[i] or repeats or len(findings) >= _MOST_FINDINGS:
            continue
        own_shift, own_excess = marginals(scores.labels[i], None)
        if off[location][i]:
            findings.append(_moment("mean", scores, i, shifts[i], own_shift))
        if wrong_sd[i]:
            findings.append(_moment("sd", scores, i, excesses[i], own_excess))
    for index in sorted(np.flatnonzero(off), key=lambda k: -abs(pooled.mean[k])):
        score, size = scores.scores[index], abs(pooled.mean[index])
        # A residual carries the errors of all the labels that it is made from, magnified.
        repeats = findings and scores.has_residuals and scores.secondary[list(score.of)].any()
        stands_out = size > 1.5 * explained[list(score.of)].max() and size >= 0.7 * explained.max()
        if stands_out and not repeats:
            explained[list(score.of)] = size
            findings.append(_other(scores, score, pooled.mean[index]))
    return findings[:_MOST_FINDINGS]


def _moment(kind: str, scores: ScoreSet, i: int, scored: float, own: float) -> Finding:
    """Scores are conditional, and on the normal scale. The parameter's own error is plainer."""
    if own / scored > 0.5:
        return Finding(kind, scores.labels[i], own)
    if scores.is_conditional(i):
        details = {"conditional": True, "closer_alone": not np.isnan(own)}
        return Finding(kind, scores.labels[i], scored, details)
    return Finding(kind, scores.labels[i], scored, {"own": own})


def _odd_chain(
    scores: ScoreSet,
    by_chain: ScoreMeans,
    chain_off: Array,
    any_pooled: bool,
    marginals: MarginalErrors,
) -> list[Finding]:
    """The chain that is furthest off, if it differs from the rest or is all that was caught."""
    deviation = np.where(chain_off, abs(by_chain.mean), 0)
    chain, index = np.unravel_index(deviation.argmax(), deviation.shape)
    disagree = np.ptp(by_chain.mean[:, index]) > 6 * by_chain.se[:, index].max()
    if not chain_off.any() or (any_pooled and not disagree):
        return []
    i = int(index) % len(scores.labels)
    shift = by_chain.mean[chain, i]
    excess = scores.sd_excess(shift, by_chain.mean[chain, i + len(scores.labels)])
    own_shift, own_excess = marginals(scores.labels[i], int(chain))
    if abs(shift) > abs(excess):
        found = _moment("mean", scores, i, shift, own_shift)
    else:
        found = _moment("sd", scores, i, excess, own_excess)
    return [replace(found, details={**found.details, "chain": chain, "disagree": disagree})]


def _other(scores: ScoreSet, score: Score, mean: float) -> Finding:
    if score.kind in TAIL_MASS:
        return scores.tail_finding(score, mean)
    first, second = scores.labels[score.of[0]], scores.labels[score.of[-1]]
    return Finding(score.kind, first, mean, {"other": second})
