"""A model's log density over the coordinates in which it is integrated."""

import numpy as np

from conjugate.arrays import Array
from mcmc_models.compiler.hierarchy import Hierarchy
from mcmc_models.compiler.program import Target


class Landscape:
    """Rows are unconstrained, with hierarchies non-centred. A bad row has a density of -inf."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.dimension = target.program.dimension
        self.hierarchy = Hierarchy(target)

    def log_density(self, rows: Array) -> Array:
        points, log_jacobian = self.hierarchy.to_sampler(rows)
        return _or_nothing(self.target.log_density(points) + log_jacobian)

    def slopes(self, rows: Array) -> tuple[Array, Array]:
        """The log density and its gradient. Where either is not finite, they are -inf and 0."""
        points, log_jacobian = self.hierarchy.to_sampler(rows)
        values, gradients = self._sampler_slopes(points)
        gradients = self.hierarchy.pull_back(rows, gradients)
        sound = np.isfinite(values + log_jacobian + gradients.sum(1))
        return np.where(sound, values + log_jacobian, -np.inf), np.where(
            sound[:, None], gradients, 0
        )

    def recentre(self, row: Array) -> None:
        """Centre each hierarchy as far as its data call for, judged at this row."""
        point = self.hierarchy.to_sampler(row[None])[0][0]
        self.hierarchy.weigh_data(point, lambda points: self._sampler_slopes(points)[1])

    def owner(self, coordinate: int) -> str:
        """The name of the variable that a coordinate belongs to."""
        sizes = self.target.program.sizes
        return str(np.repeat(list(sizes), list(sizes.values()))[coordinate])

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


def _or_nothing(values: Array) -> Array:
    return np.where(np.isfinite(values), values, -np.inf)
