"""Look for a direction in which the density does not fall off."""

import numpy as np

from conjugate.arrays import Array
from mcmc_models.compiler.generative import improper
from mcmc_models.compiler.program import Target
from validation.references.importance.climbing import Peak
from validation.references.importance.landscape import Landscape

_DISTANCES = 2.0 ** np.arange(1, 40, 0.5)
#: An axis this many times longer than the peak is thick is rounding, not curvature.
_FLAT = 1e11


def may_be_improper(target: Target) -> bool:
    """Proper priors and a proper likelihood give a proper posterior."""
    model = target.program.model
    custom = any("CustomDist" in type(rv.owner.op).__name__ for rv in model.free_RVs)
    return bool(improper(model) or model.potentials or custom)


def unbounded_variables(landscape: Landscape, peak: Peak) -> list[str]:
    """The variables along which the posterior seems to have infinite mass; mostly none."""
    sds = np.linalg.norm(peak.frame, axis=1)
    directions, lengths, _ = np.linalg.svd(peak.frame / sds[:, None])
    if lengths[0] > _FLAT * lengths[-1]:
        return _owners(landscape, directions[:, 0])
    if sds.max() > 1e50:
        return _owners(landscape, sds > 1e50)
    axes = [*np.diag(sds), *(directions * lengths).T * sds]
    flat = (axis for axis in axes if _never_falls(landscape, peak.row, axis))
    return next((_owners(landscape, axis / sds) for axis in flat), [])


def unbounded_alone(target: Target) -> list[str]:
    """The same for a model too large to search: one coordinate at a time, from its start.

    Only a flat prior or a Potential can make a posterior improper.
    """
    program = target.program
    suspects = improper(program.model)
    if program.model.potentials:
        suspects += [name for name, size in program.sizes.items() if size == 1]
    if not suspects:
        return []
    landscape = Landscape(target)
    owners = program.owners
    with np.errstate(all="ignore"):
        row = landscape.from_sampler(target.jittered_start(0)[None])[0]
        for coordinate in np.flatnonzero(np.isin(owners, suspects)):
            if _never_falls(landscape, row, 1.0 * (np.arange(len(row)) == coordinate)):
                return [str(owners[coordinate])]
    return []


def _never_falls(landscape: Landscape, row: Array, axis: Array) -> bool:
    """The mass in each doubling of the distance must shrink, before floats give out."""
    for rows in (row + np.outer(side * _DISTANCES, axis) for side in (1, -1)):
        heights = landscape.log_density(rows)
        finite = np.isfinite(heights)
        masses = (heights + np.log(_DISTANCES))[finite]
        if len(masses) >= 4 and (np.diff(masses[-4:]) > -0.01).all():
            # Short of where floats give out, what stops the density is an edge of its support.
            last = abs(rows[finite][-1])
            if finite[-1] or (last[landscape.transformed] > 25).any() or last.max() > 1e12:
                return True
    return False


def _owners(landscape: Landscape, direction: Array) -> list[str]:
    sizes = abs(direction.astype(float))
    leading = np.flatnonzero(sizes > sizes.max() / 2)
    return list(dict.fromkeys(landscape.owner(int(coordinate)) for coordinate in leading))
