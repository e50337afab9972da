"""Coordinates in which a centred hierarchy has no funnel.

A variable whose scale is itself a parameter is written as ``centre + width * z``. Centre and width
are those of its prior times a normal stand-in for its data, so it is non-centred where the scale
is small and centred where the data say more than the prior does.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors

from mcmc_models.compiler.graphs import (
    Array,
    NumpyFunction,
    Tensor,
    as_plain,
    over_rows,
    without_dims,
)
from mcmc_models.compiler.program import Program, Target

#: Distributions whose last two parameters are a location and a scale, with the transform under
#: which that holds.
_LOCATION_SCALE = {
    "normal": None,
    "t": None,
    "tailed_normal": None,
    "studentt": None,
    "cauchy": None,
    "laplace": None,
    "logistic": None,
    "gumbel": None,
    "lognormal": "log",
}


def _location_and_scale(program: Program, rv: Tensor) -> list[Tensor] | None:
    """Of each unconstrained coordinate of ``rv``, as graphs of the point, if the scale varies."""
    op = rv.owner.op
    transform = getattr(program.model.rvs_to_transforms.get(rv), "name", None)
    if transform == "zerosum" and type(op).__name__ == "ZeroSumNormalRV":
        parameters = [pt.zeros(()), op.dist_params(rv.owner)[0]]
    elif _LOCATION_SCALE.get(getattr(op, "name", ""), "absent") == transform:
        parameters = list(op.dist_params(rv.owner)[-2:])
    else:
        return None
    value = program.model.rvs_to_values[rv]
    location, scale, value = program.at_point([as_plain(each) for each in (*parameters, value)])
    if program.point not in ancestors([scale]):
        return None
    (point,), parts = without_dims([program.point], [location, scale, value])
    location, scale, value = graph_replace(parts, {point: program.point}, strict=False)
    return [(part + pt.zeros_like(value)).ravel() for part in (location, scale)]


class Hierarchy:
    """The map between such coordinates and the sampler's. With no hierarchy it is the identity."""

    def __init__(self, target: Target, like: "Hierarchy | None" = None) -> None:
        self._target = target
        self._graphs = _graphs_of(target.program)
        self.present = self._graphs.present
        #: The stand-in for each coordinate's data: its precision, and that times its mean.
        self._site: Array = like._site if like else np.zeros((2, target.program.dimension))

    def to_sampler(self, rows: Array) -> tuple[Array, Array]:
        """The sampler's point for each row, and the log Jacobian."""
        if not self.present:
            return rows, np.zeros(len(rows))
        points, log_jacobian = self._call(self._graphs.forward, rows)
        return points, log_jacobian

    def from_sampler(self, points: Array) -> Array:
        if not self.present:
            return points
        centre, width = self._call(self._graphs.frame, points)
        rows: Array = (points - centre) / width
        return rows

    def pull_back(self, rows: Array, gradients: Array) -> Array:
        """The gradient in these coordinates, from that at the sampler's points."""
        return self._call(self._graphs.backward, rows, gradients)[0] if self.present else gradients

    def weigh_data(self, point: Array, gradient_at: Callable[[Array], Array]) -> None:
        """Fit the stand-ins to the density around one of the sampler's points."""
        self._site = np.zeros_like(self._site)
        location, scale = (part[0] for part in self._call(self._graphs.frame, point[None]))
        steps = 1e-3 * scale
        here, *moved = gradient_at(np.vstack([point, point + np.diag(steps)]))
        precision = np.maximum((here - np.diagonal(moved)) / steps - scale**-2, 0)
        pull = here + (point - location) / scale**2 + precision * point
        site = np.stack([precision, np.where(precision > 0, pull, 0)])
        self._site = np.where(np.isfinite(site).all(0), site, 0)

    def _call(self, function: NumpyFunction, *rows: Array) -> list[Array]:
        data = self._target.data | {"#site": self._site}
        return function(data, *(np.ascontiguousarray(each, float) for each in rows))


class _Graphs:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._blocks: list[tuple[slice, list[Tensor] | None]] = []
        start = 0
        for rv in program.model.free_RVs:
            block = slice(start, start + program.sizes[rv.name])
            self._blocks.append((block, _location_and_scale(program, rv)))
            start = block.stop
        self.present = any(prior for _, prior in self._blocks)
        self._site_input = pt.tensor("site", dtype="float64", shape=(2, program.dimension))

    def _compile(self, arguments: list[Tensor], outputs: list[Tensor]) -> NumpyFunction:
        return over_rows(arguments, self._program.data | {"#site": self._site_input}, outputs)

    def _centre_and_width(self, block: slice, prior: list[Tensor] | None) -> list[Tensor]:
        if prior is None:
            return [pt.zeros(block.stop - block.start), pt.ones(block.stop - block.start)]
        location, scale = prior
        shrinkage = 1 + scale**2 * self._site_input[0, block]
        centre = (location + scale**2 * self._site_input[1, block]) / shrinkage
        return [centre, scale / pt.sqrt(shrinkage)]

    @cached_property
    def frame(self) -> NumpyFunction:
        parts = [self._centre_and_width(block, prior) for block, prior in self._blocks]
        outputs = [pt.concatenate(side) for side in zip(*parts, strict=True)]
        return self._compile([self._program.point], outputs)

    @cached_property
    def _graph(self) -> tuple[Tensor, Tensor, Tensor]:
        """A row, its point and the log Jacobian. Parents come first, so one pass does it."""
        sampler_point = self._program.point
        row = sampler_point.type()
        point = row
        log_jacobian = pt.zeros(())
        for block, prior in self._blocks:
            if prior is not None:
                frame = self._centre_and_width(block, prior)
                centre, width = graph_replace(frame, {sampler_point: point})
                pieces = [point[: block.start], centre + width * row[block], point[block.stop :]]
                point = pt.specify_shape(pt.concatenate(pieces), sampler_point.type.shape)
                # Any narrower, and adding the centre would round the variable's own value away.
                resolved = (width > 1e-11 * abs(centre)).all()
                log_jacobian += pt.log(width).sum() + pt.switch(resolved, 0.0, -np.inf)
        return row, point, log_jacobian

    @cached_property
    def forward(self) -> NumpyFunction:
        row, point, log_jacobian = self._graph
        return self._compile([row], [point, log_jacobian])

    @cached_property
    def backward(self) -> NumpyFunction:
        row, point, log_jacobian = self._graph
        gradient = row.type()
        return self._compile([row, gradient], [pt.grad(point @ gradient + log_jacobian, row)])


_graphs_of = lru_cache(maxsize=4)(_Graphs)
