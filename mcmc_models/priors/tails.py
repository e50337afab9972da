"""A normal and a half-normal whose tails can be made heavy by changing data.

They are Student t distributions that stay exact at a huge ``nu``, where PyMC's lose digits.
"""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions import transforms
from pymc.distributions.distribution import _support_point
from pymc.distributions.shape_utils import rv_size_is_none
from pymc.logprob.abstract import _logprob
from pytensor.tensor.random.op import RandomVariable

from mcmc_models.compiler.graphs import Array, Tensor

#: With this many degrees of freedom, Student's t is the normal to rounding.
NORMAL_NU = 1e30


class TailedNormal(RandomVariable):  # type: ignore[misc]
    name = "tailed_normal"
    signature = "(),(),()->()"
    dtype = "floatX"

    @classmethod
    def rng_fn(cls, rng: np.random.Generator, nu: Array, mu: Array, sd: Array, size: Any) -> Array:
        size = np.broadcast(nu, mu, sd).shape if size is None else size
        return np.asarray(mu + sd * cls.folded(rng.standard_t(nu, size)))

    @staticmethod
    def folded(draws: Array) -> Array:
        return draws


class TailedHalfNormal(TailedNormal):
    name = "tailed_half_normal"

    @staticmethod
    def folded(draws: Array) -> Array:
        return np.abs(draws)


def _log_density(op: TailedNormal, values: list[Tensor], *inputs: Tensor, **_: Any) -> Tensor:
    (value,), (nu, mu, sd) = values, inputs[2:]
    few = pt.minimum(nu, 1e7)
    constant = pt.gammaln((few + 1) / 2) - pt.gammaln(few / 2) - pt.log(few * np.pi) / 2
    density = constant - pt.log(sd) - (nu + 1) / 2 * pt.log1p(((value - mu) / sd) ** 2 / nu)
    if isinstance(op, TailedHalfNormal):
        return pt.switch(value < mu, -np.inf, density + np.log(2))
    return density


def _start(op: TailedNormal, rv: Tensor, rng: Tensor, size: Tensor, *inputs: Tensor) -> Tensor:
    _, mu, sd = pt.broadcast_arrays(*inputs)
    start = mu + sd if isinstance(op, TailedHalfNormal) else mu
    return start if rv_size_is_none(size) else pt.full(size, start)


_logprob.register(TailedNormal)(_log_density)
_support_point.register(TailedNormal)(_start)
transforms._default_transform.register(TailedHalfNormal)(lambda op, rv: transforms.log)
