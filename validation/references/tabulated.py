"""A reference that is known through weighted points: a numerical posterior, or trusted draws.

No conditional CDF is known, so each label goes through its own marginal CDF. To see errors across
a narrow ridge, the residual of each parameter on those before it does too. These uniforms are not
quite independent, so the means that their scores should have are taken from the points.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Values
from conjugate.parameters import Parameter
from validation.core.findings import Finding
from validation.core.reference import Basis, ScoreMeans, Scorer
from validation.references.weighted import Weighted, group_error

#: A residual with less of its label's variance than this is rounding, as in a simplex.
_DEPENDENT = 1e-9


def split_entries(draws: Values, labels: Mapping[str, Sequence[str]]) -> dict[str, Array]:
    """One array (chain, draw) for each label. ``labels`` has each variable's, in C order."""
    columns: dict[str, Array] = {}
    for name, own in labels.items():
        flat = np.reshape(draws[name], (*draws[name].shape[:2], -1))
        columns |= dict(zip(own, np.moveaxis(flat, -1, 0), strict=True))
    return columns


class Tabulated:
    tied = 0.0

    def __init__(
        self,
        basis: Basis,
        parameters: Sequence[Parameter],
        labels: Mapping[str, Sequence[str]],
        marginals: Mapping[str, Weighted],
        free: Sequence[str],
        worth: float,
        outside_support: Callable[[Values], Finding | None],
    ) -> None:
        """``labels`` is by variable. The labels in ``free`` are scored jointly too.

        The points are ``worth`` that many independent draws.
        """
        self.basis = basis
        self.parameters = parameters
        self._outside_support = outside_support
        self._entries = labels
        self._marginals = {label: each for label, each in marginals.items() if each.continuous}
        if not self._marginals:
            raise InputError(f"none of {', '.join(labels)} varies continuously in the reference")
        self.labels = list(self._marginals)
        self._weights = self._marginals[self.labels[0]].weights
        self._residuals = _Residuals(
            {k: self._marginals[k] for k in free if k in self._marginals}, worth
        )
        self.joint = len(self._residuals.labels)
        alone = [label for label in self.labels if label not in self._residuals.labels[:1]]
        self.coordinates = (*self._residuals.labels, *alone)
        self._expected: dict[Scorer, ScoreMeans] = {}

    def by_label(self, draws: Values) -> dict[str, Array]:
        columns = split_entries(draws, self._entries)
        return {label: columns[label] for label in self.labels}

    def marginal(self, label: str) -> Weighted:
        return self._marginals[label]

    def learning_curves(self, label: str) -> dict[str, Any]:
        return {}

    def outside_support(self, draws: Values) -> Finding | None:
        return self._outside_support(draws)

    def without_blur(self, draws: Values) -> tuple[Values, Array]:
        return draws, np.zeros(next(iter(draws.values())).shape[:2], bool)

    def uniforms(self, draws: Values) -> Array:
        return self._uniforms(self.by_label(draws))

    def expected(self, scorer: Scorer) -> ScoreMeans:
        if scorer not in self._expected:
            sums = []
            for group, weights in enumerate(self._weights):
                values = {label: each.values[group] for label, each in self._marginals.items()}
                sums.append(scorer.weighted_sums(self._uniforms(values).T, weights))
            error = group_error(np.array(sums), self._weights.sum(1))
            self._expected[scorer] = ScoreMeans(np.sum(sums, axis=0), error, len(sums) - 1)
        return self._expected[scorer]

    def _uniforms(self, values: Values) -> Array:
        with np.errstate(all="ignore"):
            alone = [self._marginals[k].uniforms(values[k]) for k in self.coordinates[self.joint :]]
            return np.nan_to_num(np.stack([*self._residuals.uniforms(values), *alone], axis=-1))


class _Residuals:
    """Of each label on those before it, by least squares over the bulk of the points."""

    def __init__(self, marginals: Mapping[str, Weighted], worth: float) -> None:
        self.labels: list[str] = []
        self._inputs = list(marginals)
        if not marginals:
            return
        weights = marginals[self._inputs[0]].weights
        low, self._centre, high = np.transpose(
            [m.ppf([0.001, 0.5, 0.999]) for m in marginals.values()]
        )
        self._scale = high - low
        rows = self._standard({label: each.values for label, each in marginals.items()})
        bulk = np.where((abs(rows) < 1).all(-1), weights, 0).ravel()
        flat = rows.reshape(bulk.size, -1)[bulk > 0]
        covariance = np.atleast_2d(np.cov(flat.T, aweights=bulk[bulk > 0]))
        # A regression on more would fit the points' own noise, and right draws would seem wide.
        reach = int(np.sqrt(worth) / 6)
        kept: list[int] = []
        contrasts = []
        for index, label in enumerate(marginals):
            before = kept[-reach:]
            contrast = np.eye(len(covariance))[index]
            contrast[before] = -np.linalg.solve(
                covariance[np.ix_(before, before)], covariance[before, index]
            )
            if contrast @ covariance @ contrast > _DEPENDENT * covariance[index, index]:
                kept.append(index)
                self.labels.append(label)
                contrasts.append(contrast)
        self._contrasts = np.array(contrasts)
        self._marginals = [Weighted(rows @ contrast, weights) for contrast in contrasts]

    def uniforms(self, values: Values) -> list[Array]:
        if not self.labels:
            return []
        residuals = np.moveaxis(self._standard(values) @ self._contrasts.T, -1, 0)
        return [m.uniforms(each) for m, each in zip(self._marginals, residuals, strict=True)]

    def _standard(self, values: Values) -> Array:
        return (
            np.stack([values[label] for label in self._inputs], -1) - self._centre
        ) / self._scale
