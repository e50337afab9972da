"""A model's log density over the coordinates in which it is integrated."""

import numpy as np

from conjugate.arrays import Array
from mcmc_models.compiler.hierarchy import Hierarchy
from mcmc_models.compiler.program import Target

#: An angle's density is read at this many places round the circle.
_PLACES = 32


class Landscape:
    """Rows are unconstrained, with hierarchies non-centred. A bad row has a density of -inf.

    A sampler's angle repeats along the whole line, so one turn of it is stretched over that line.
    """

    def __init__(self, target: Target, like: "Landscape | None" = None) -> None:
        """``like`` lends its coordinates, and is of the same program."""
        self.target = target
        self.dimension = target.program.dimension
        self.hierarchy: Hierarchy = Hierarchy(target, like.hierarchy if like else None)
        self.angles = np.flatnonzero(self._transforms() == "circular")
        #: Of each angle's turn.
        self._middles: Array = like._middles if like else np.zeros(len(self.angles))

    def _transforms(self) -> Array:
        """The name of each coordinate's transform, or ""."""
        program = self.target.program
        transforms = [program.model.rvs_to_transforms[rv] for rv in program.model.free_RVs]
        names = [getattr(transform, "name", "") for transform in transforms]
        return np.repeat(names, list(program.sizes.values()))

    @property
    def transformed(self) -> Array:
        """The coordinates that stand for a bounded variable."""
        return np.flatnonzero(~np.isin(self._transforms(), ["", "circular", "zerosum", "ordered"]))

    def to_sampler(self, rows: Array) -> tuple[Array, Array]:
        """The sampler's point for each row, and the log Jacobian."""
        turned, log_jacobian = self._turned(rows)
        points, of_hierarchy = self.hierarchy.to_sampler(turned)
        return points, log_jacobian + of_hierarchy

    def from_sampler(self, points: Array) -> Array:
        rows = self.hierarchy.from_sampler(points)
        if self.angles.size:
            rows = rows.copy()
            shares = (rows[:, self.angles] - self._middles + np.pi) % (2 * np.pi) / np.pi - 1
            rows[:, self.angles] = np.arctanh(shares * (1 - 1e-15))
        return rows

    def _turned(self, rows: Array) -> tuple[Array, Array]:
        if not self.angles.size:
            return rows, np.zeros(len(rows))
        turned, own = rows.copy(), rows[:, self.angles]
        turned[:, self.angles] = self._middles + np.pi * np.tanh(own)
        return turned, (np.log(4 * np.pi) - 2 * np.logaddexp(own, -own)).sum(1)

    def log_density(self, rows: Array) -> Array:
        points, log_jacobian = self.to_sampler(rows)
        return _or_nothing(self.target.log_density(points) + log_jacobian)

    def slopes(self, rows: Array) -> tuple[Array, Array]:
        """The log density and its gradient. Where either is not finite, they are -inf and 0."""
        points, log_jacobian = self.to_sampler(rows)
        values, gradients = self._sampler_slopes(points)
        gradients = self.hierarchy.pull_back(self._turned(rows)[0], gradients)
        if self.angles.size:
            shares = np.tanh(rows[:, self.angles])
            gradients[:, self.angles] *= np.pi * (1 - shares**2)
            gradients[:, self.angles] -= 2 * shares
        sound = np.isfinite(values + log_jacobian + gradients.sum(1))
        return np.where(sound, values + log_jacobian, -np.inf), np.where(
            sound[:, None], gradients, 0
        )

    def recentre(self, point: Array) -> None:
        """Judged at a sampler's point: centre each hierarchy as far as its data call for, and
        end each angle's turn where its density is lowest."""
        if self.hierarchy.present:
            self.hierarchy.weigh_data(point, lambda points: self._sampler_slopes(points)[1])
        places = np.linspace(-np.pi, np.pi, _PLACES, endpoint=False)
        lowest = []
        for angle in self.angles:
            around = point + np.outer(places, np.arange(self.dimension) == angle)
            lowest.append(around[_or_nothing(self.target.log_density(around)).argmin(), angle])
        self._middles = np.array(lowest) + np.pi

    def owner(self, coordinate: int) -> str:
        """The name of the variable that a coordinate belongs to."""
        return str(self.target.program.owners[coordinate])

    def leading(self) -> list[int]:
        """The coordinates most likely to shape the others: of scales, then of single numbers."""
        program = self.target.program
        bounded = {rv.name for rv, how in program.model.rvs_to_transforms.items() if how}
        owners = [self.owner(coordinate) for coordinate in range(self.dimension)]
        scales = [i for i, name in enumerate(owners) if name in bounded and program.sizes[name] < 4]
        singles = [i for i, name in enumerate(owners) if program.sizes[name] == 1]
        return list(dict.fromkeys([*scales, *singles, 0]))[: max(min(len(scales), 4), 2)]

    def _sampler_slopes(self, points: Array) -> tuple[Array, Array]:
        if self.target.program.has_gradient:
            return self.target.log_density_and_gradient(points)
        values = self.target.log_density(points)
        steps = 1e-7 * (abs(points) + 1e-2)
        moved = points[:, None] + steps[:, :, None] * np.eye(self.dimension)
        ahead = self.target.log_density(moved.reshape(-1, self.dimension)).reshape(points.shape)
        return values, (ahead - values[:, None]) / steps


class Section:
    """A landscape over its ``free`` coordinates, with the others held as they are in ``row``."""

    def __init__(self, landscape: Landscape, row: Array, free: Array) -> None:
        self._landscape, self._row, self._free = landscape, row, free

    def whole(self, rows: Array) -> Array:
        whole = np.tile(self._row, (len(rows), 1))
        whole[:, self._free] = rows
        return whole

    def log_density(self, rows: Array) -> Array:
        return self._landscape.log_density(self.whole(rows))

    def slopes(self, rows: Array) -> tuple[Array, Array]:
        heights, gradients = self._landscape.slopes(self.whole(rows))
        return heights, gradients[:, self._free]


def _or_nothing(values: Array) -> Array:
    return np.where(np.isfinite(values), values, -np.inf)
