"""Widen or narrow any continuous prior, by stretching it in the sampler's coordinates.

Those are a log or a logit wherever the variable is bounded, so it stays where it can lie. The
stretched density integrates to what the stated one does, whatever its parents are.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.censored import CensoredRV
from pytensor.xtensor import as_xtensor

from mcmc_models.compiler.graphs import Array, Tensor, as_plain

_LOWEST = -1e11


class Stretch:
    """Of a variable of ``model``, by a ``factor``, about a ``centre`` in its coordinates."""

    def __init__(self, model: pm.Model, name: str, centre: Array, factor: Tensor) -> None:
        self._rv, self._centre, self.factor = model[name], centre, factor
        self._transform: Any = model.rvs_to_transforms[self._rv]

    def _through(self, method: str, value: Tensor) -> Tensor:
        if self._transform is None:
            return value * 0 if method == "log_jac_det" else value
        return getattr(self._transform, method)(value, *self._rv.owner.inputs)

    def _scaled(self, free: Tensor, factor: Tensor) -> Tensor:
        plain = as_plain(free)
        moved = self._centre + factor * (plain - self._centre)
        return as_xtensor(moved, dims=free.type.dims) if hasattr(free.type, "dims") else moved

    def _log_density(self, free: Tensor) -> Tensor:
        value = self._through("backward", free)
        if isinstance(self._rv.owner.op, CensoredRV):
            # A value that rounds onto a bound would take its probability for a density.
            lower, upper = (pt.clip(end, -1e300, 1e300) for end in self._rv.owner.inputs[-2:])
            value = pt.clip(value, lower + 1e-13 * abs(lower), upper - 1e-13 * abs(upper))
        term = pm.logp(self._rv, value, warn_rvs=False)
        return as_plain(term).sum() + as_plain(self._through("log_jac_det", free)).sum()

    def log_ratio(self, free: Tensor) -> Tensor:
        """The stretched log density less the stated one, at the sampler's coordinates."""
        stretched = self._log_density(self._scaled(free, 1 / self.factor))
        stated = self._log_density(free)
        ratio = stretched - self._centre.size * pt.log(self.factor) - stated
        # Added back, so low a density would round the stretched one away. A fit doubts +inf.
        ratio = pt.switch((stated < _LOWEST) & (stretched > _LOWEST), np.inf, ratio)
        return pt.switch(pt.eq(self.factor, 1), 0.0, ratio)

    def log_ratio_at(self, value: Tensor) -> Tensor:
        """The same at a value of the variable."""
        return self.log_ratio(self._through("forward", value))

    def draw(self) -> Tensor:
        """A draw of the stretched prior, as a graph of one of the stated prior."""
        return self._through(
            "backward", self._scaled(self._through("forward", self._rv), self.factor)
        )
