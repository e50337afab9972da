"""Find simulated data that never reach the posterior.

Ranks cannot show them. A model that drops half its data is calibrated for the half that it keeps,
and its own log likelihood drops the same half.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from conjugate.arrays import Array, Values
from validation.calibration.subject import Subject

#: Of a longer array, this many entries are tried, the first and last among them.
_ENTRIES = 200
#: An entry counts as unused after this many changes to it, none of which had an effect.
_CHANGES = 5

type Entry = tuple[str, int]


def unused_data(subject: Subject, data_sets: Sequence[Values]) -> dict[str, tuple[int, int]]:
    """For each array, how many entries had no effect, and how many could be tried."""
    rng, used, inert = np.random.default_rng(0), set[Entry](), Counter[Entry]()
    entries = [(k, i) for k, value in data_sets[0].items() for i in _sample(np.size(value), rng)]
    for data, other in pairwise(data_sets):
        if not (pending := [entry for entry in entries if entry not in used]):
            break
        target = subject.target(data)
        points = target.start + rng.uniform(-1, 1, (4, target.program.dimension))
        before = target.log_density(points)
        for name, index in pending if np.isfinite(before).all() else ():
            changed = np.array(data[name])
            changed.flat[index] = np.ravel(other[name])[index]
            if not np.array_equal(changed, data[name]):
                after = subject.target({**data, name: changed}).log_density(points)
                # The posterior is the same if the log density moved by a constant.
                if np.ptp(after - before) <= 1e-13 * abs(np.r_[before, after]).max() < np.inf:
                    inert[name, index] += 1
                else:
                    used.add((name, index))
    idle = [entry for entry, count in inert.items() if count >= _CHANGES and entry not in used]
    # Data that say nothing about the parameters, such as a row with x = 0, are rightly ignored.
    ancillary = subject.ancillary() if idle else {}
    unused = Counter(k for k, i in idle if not (k in ancillary and np.ravel(ancillary[k])[i]))
    tried = unused + Counter(name for name, _ in used)
    return {name: (unused[name], count) for name, count in tried.items()}


def _sample(size: int, rng: np.random.Generator) -> Array:
    if size <= _ENTRIES:
        return range(size)
    return [0, *(1 + rng.choice(size - 2, _ENTRIES - 2, replace=False)).tolist(), size - 1]
