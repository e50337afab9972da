"""Find simulated data that bear on the parameters, but never reach the posterior.

Ranks cannot show them. A model that drops half its data is calibrated for the half that it keeps,
and its own log likelihood drops the same half.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from conjugate.arrays import Array, Values
from validation.calibration import noise
from validation.calibration.user_model import ModelSubject

#: Of a longer array, this many entries are tried, the first and last among them.
_ENTRIES = 200
#: An entry counts as idle after this many changes to it, none of which had an effect.
_CHANGES = 5
#: Pairs of runs in which an observation, or a covariate, must show no effect to be excused.
_PAIRS, _COVARIATE_PAIRS = 200, 20

type Entry = tuple[str, int]
type Simulated = tuple[Values, Values]


def unused_data(
    subject: ModelSubject, simulations: Sequence[Simulated]
) -> dict[str, tuple[int, int]]:
    """For each array, how many entries were wrongly without effect, and how many could be tried."""
    used, idle = _trace(subject, simulations)
    informative = cache(lambda: _moved_by_parameters(subject))
    unused = Counter[str]()
    for name in dict.fromkeys(name for name, _ in idle):
        positions = np.array([index for key, index in idle if key == name])
        moved = informative()
        if moved is None:
            guilty = np.full(len(positions), name in subject.outcomes)
        else:
            guilty = np.ravel(moved[name])[positions]
        if name not in subject.outcomes and _acts(subject, name, positions):
            guilty[:] = True
        unused[name] = int(guilty.sum())
    tried = unused + Counter(name for name, _ in used)
    return {name: (unused[name], count) for name, count in tried.items()}


def _trace(
    subject: ModelSubject, simulations: Sequence[Simulated]
) -> tuple[list[Entry], list[Entry]]:
    """The entries that moved the posterior, and those that often changed and never did."""
    rng, used, inert = np.random.default_rng(0), list[Entry](), Counter[Entry]()
    first = simulations[0][1]
    pending = [(k, i) for k, value in first.items() for i in _sample(np.size(value), rng)]
    for (truth, data), (other_truth, other) in pairwise(simulations):
        if not pending:
            break
        target = subject.target(data)
        # Far from the truth, the density can be so large or so flat that rounding hides the data.
        centre = subject.unconstrain(truth, target)
        nearby = centre + rng.uniform(-1, 1, (3, len(centre))) * [[1], [1], [1e-3]]
        points = np.vstack([centre, nearby, subject.unconstrain(other_truth, target)])
        before = target.log_density(points)
        finite = np.isfinite(before)
        if not finite[0] or finite.sum() < 3:
            continue
        for name, index in pending:
            changed = np.array(data[name])
            changed.flat[index] = np.ravel(other[name])[index]
            if not np.array_equal(changed, data[name]):
                after = subject.target({**data, name: changed}).log_density(points[finite])
                if _differ_by_a_constant(before[finite], after):
                    inert[name, index] += 1
                else:
                    used.append((name, index))
        pending = [entry for entry in pending if entry not in used]
    return used, [entry for entry in pending if inert[entry] >= _CHANGES]


def _differ_by_a_constant(before: Array, after: Array) -> bool:
    size = np.maximum(abs(before), abs(after))
    gaps = after - before
    rounding = 1e-13 * (size + size[0] + 1)
    return bool(np.isfinite(after).all() and np.all(abs(gaps - gaps[0]) <= rounding))


def _sample(size: int, rng: np.random.Generator) -> Array:
    if size <= _ENTRIES:
        return range(size)
    return [0, *(1 + rng.choice(size - 2, _ENTRIES - 2, replace=False)).tolist(), size - 1]


def _moved_by_parameters(subject: ModelSubject) -> dict[str, Array] | None:
    """The entries that move when the parameters change and the noise does not; None if unknown.

    The others, such as a row with x = 0 in a line through the origin, are rightly ignored.
    """
    if not subject.independent:
        return None
    names = [parameter.name for parameter in subject.parameters]
    moved: dict[str, Array] = {}
    try:
        calls = noise.calls_behind(subject.simulate_at_random, names)
        for seed in range(_PAIRS):
            one = subject.simulate_at_random(noise.Noise(seed))
            other = subject.simulate_at_random(noise.Noise(seed, dict.fromkeys(calls)))
            for name, changes in noise.differences(one, other).items():
                moved[name] = moved.get(name, False) | changes
    except Exception:
        # Without every pair, nothing shows that an entry never moves.
        return None
    # Data that never depend on any parameter are a fault of the simulator's.
    return moved if any(moved[name].any() for name in moved.keys() - names) else None


def _acts(subject: ModelSubject, name: str, positions: Array) -> bool:
    """Whether the simulator shows that these entries of a covariate shape the other data."""
    for seed in range(_COVARIATE_PAIRS):
        try:
            if noise.acts_on_others(subject.simulate_at_random, name, positions, seed):
                return True
        except Exception:
            continue
    return False
