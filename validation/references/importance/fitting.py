"""Fit a mixture of Student t distributions to weighted rows, by EM."""

from dataclasses import replace

import numpy as np

from conjugate.arrays import Array
from validation.references.importance.proposal import StudentT, log_sum
from validation.references.importance.threads import side_by_side

_DEGREES = (5.0, 10.0, 20.0, 50.0)
_EM_STEPS = 4


def effective_size(weights: Array) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def refit(parts: list[StudentT], rows: Array, weights: Array) -> list[StudentT]:
    """``weights`` sum to 1. A part that explains almost nothing is dropped."""
    size = effective_size(weights)
    for _ in range(_EM_STEPS if len(parts) > 1 else 1):
        pairs = zip(parts, _owned(parts, rows, weights), strict=True)
        kept = [(part, own) for part, own in pairs if own.sum() > 1e-4]
        parts = side_by_side(lambda pair: _moved(*pair, rows, size), kept, rows.size)
    return parts


def _owned(parts: list[StudentT], rows: Array, weights: Array) -> Array:
    """Each part's share of each row's weight."""
    log_parts = np.stack(side_by_side(lambda p: p.log_part(p.distances(rows)), parts, rows.size))
    return weights * np.exp(log_parts - log_sum(log_parts))


def _moved(part: StudentT, weights: Array, rows: Array, size: float) -> StudentT:
    """To the weighted mean and covariance, as far as the rows that it owns can be trusted."""
    share = weights.sum()
    standard = np.clip(part.standardised(rows), -100, 100)
    mean = weights @ standard / share
    standard -= mean
    standard *= np.sqrt(weights / share)[:, None]
    covariance = standard.T @ standard
    trust = share * size / (share * size + len(mean) + 2)
    blended = trust * covariance + (1 - trust) * np.eye(len(mean))
    centre = part.centre + trust * part.factor @ mean
    return StudentT(share, centre, part.factor @ np.linalg.cholesky(blended), part.df)


def split(parts: list[StudentT], rows: Array, weights: Array, most: int) -> list[StudentT]:
    """Halve the largest parts, each across the direction in which its rows are least normal."""
    owned = _owned(parts, rows, weights)
    result = list(parts)
    for index in np.argsort(-owned.sum(1))[: max(most - len(parts), 0)]:
        part = parts[index]
        standard = np.clip(part.standardised(rows), -5, 5)
        skew = (owned[index] * ((standard**2).sum(1) - standard.shape[1])) @ standard
        offset = 0.6 * part.factor @ skew / (np.linalg.norm(skew) + 1e-300)
        result[index] = replace(part, share=part.share / 2, centre=part.centre + offset)
        result.append(replace(part, share=part.share / 2, centre=part.centre - offset))
    return result


def best_tails(
    parts: list[StudentT], rows: Array, weights: Array, heights: Array
) -> list[StudentT]:
    """With the degrees of freedom under which importance weights would vary least."""
    distances = [part.distances(rows) for part in parts]

    def with_tails(df: float) -> list[StudentT]:
        return [replace(p, df=df, factor=p.factor * np.sqrt(1 - 1 / df)) for p in parts]

    def log_variance(df: float) -> float:
        pairs = zip(with_tails(df), distances, strict=True)
        log_proposal = log_sum(np.stack([p.log_part(d / (1 - 1 / df)) for p, d in pairs]))
        return float(log_sum(np.log(weights) + heights - log_proposal))

    return with_tails(min(_DEGREES, key=log_variance))
