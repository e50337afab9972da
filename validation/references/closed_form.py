"""A closed form or a quadrature as a reference. It has no error of its own."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from conjugate import Family
from conjugate.arrays import Array, Values
from conjugate.distributions import Distribution
from conjugate.joint import Joint
from conjugate.parameters import Parameter
from conjugate.quadrature.margins import Margins
from validation.core.findings import Finding
from validation.core.reference import Basis, Scorer
from validation.core.summaries import Curve
from validation.exact.curves import learning_curves
from validation.references.support import first_bad

_EXACT_DRAWS = 20_000
_DRAWS_FOR_TIES = 4000


class ClosedForm:
    def __init__(self, posterior: Joint, prior: Family | None = None) -> None:
        self._prior = prior
        self._posterior = posterior
        self.parameters: Sequence[Parameter] = posterior.parameters
        self.labels = posterior.labels
        self.coordinates = tuple(posterior.coordinates)
        self.joint = 1 if isinstance(posterior, Margins) else len(self.coordinates)
        conjugate = isinstance(posterior, Family)
        self.basis = (
            Basis("closed form", call=repr(posterior)) if conjugate else Basis("quadrature")
        )

    def by_label(self, draws: Values) -> dict[str, Array]:
        return self._posterior.by_label(draws)

    def marginal(self, label: str) -> Distribution:
        return self._posterior.marginal(label)

    def learning_curves(self, label: str) -> dict[str, Curve]:
        if self._prior is None or not isinstance(self._posterior, Family):
            return {}
        return learning_curves(self._prior, self._posterior, label, points=24)

    def outside_support(self, draws: Values) -> Finding | None:
        for parameter in self.parameters:
            values = draws[parameter.name]
            finite = np.isfinite(values)
            inside = parameter.support.contains(values) if finite.all() else finite
            bad = ~inside.reshape(*values.shape[:2], -1).all(-1)
            if bad.any():
                rule = parameter.support.description if finite.all() else "finite"
                return first_bad(parameter.name, values, bad, rule)
        return None

    def uniforms(self, draws: Values) -> Array:
        inside = {p.name: p.support.interior(draws[p.name]) for p in self.parameters}
        with np.errstate(all="ignore"):
            # Only a draw beyond all reason overflows to nan; 0 marks it as extreme.
            return np.nan_to_num(self._posterior.uniforms(inside))

    def expected(self, scorer: Scorer) -> None:
        return None

    def without_blur(self, draws: Values) -> tuple[Values, Array]:
        blurred = self._blurred(draws, 1.0)
        expected = self._nearly_blurred * blurred.size if blurred.any() else 0
        if not expected or blurred.sum() > 2 * expected + 20:
            return draws, np.zeros_like(blurred)
        sound = {name: np.array(values) for name, values in draws.items()}
        for name, centre in self._posterior.centre().items():
            sound[name][blurred] = centre
        return sound, blurred

    @cached_property
    def tied(self) -> float:
        """As the draws of Gamma(0.001, 1) do on 0."""
        exact = self._posterior.by_label(self._exact(_DRAWS_FOR_TIES))
        ordered = np.sort(np.concatenate(list(exact.values())))
        return float((ordered[:, 1:] == ordered[:, :-1]).mean(1).max())

    def _exact(self, count: int) -> Values:
        with np.errstate(all="ignore"):
            return self._posterior.sample((1, count), rng=0)

    def _blurred(self, draws: Values, reach: float) -> Array:
        each = [p.support.blurred(draws[p.name], reach) for p in self.parameters]
        return np.any([flags.reshape(*flags.shape[:2], -1).any(-1) for flags in each], axis=0)

    @cached_property
    def _nearly_blurred(self) -> float:
        """The share of exact draws that come halfway. It shows even a very rare blur coming."""
        return float(self._blurred(self._exact(_EXACT_DRAWS), 0.5).mean())
