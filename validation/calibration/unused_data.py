"""Find simulated data that bear on the parameters, but never reach the posterior.

Ranks cannot show them. A model that drops half its data is calibrated for the half that it keeps,
and its own log likelihood drops the same half.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from conjugate.arrays import Array, Values
from mcmc_models.compiler.program import Target
from validation.calibration import noise
from validation.calibration.simulation import Simulation
from validation.calibration.subject import Simulated
from validation.core.findings import Finding

#: Of a longer array, this many entries are tried, the first and last among them.
_ENTRIES = 200
#: An entry counts as idle after this many changes to it, none of which had an effect.
_CHANGES = 5
#: Pairs of runs in which an observation, or a covariate, must show no effect to be excused.
_PAIRS, _COVARIATE_PAIRS = 200, 20

type Entry = tuple[str, int]
type Targets = Callable[[Values], Target]
#: From a truth and its data to the point in the unconstrained space.
type Locator = Callable[[Values, Values], Array]


def data_findings(
    simulation: Simulation, target: Targets, locate: Locator, trials: Sequence[Simulated]
) -> list[Finding]:
    used, idle = _trace(target, locate, trials)
    informative = cache(lambda: _moved_by_parameters(simulation))
    unused = Counter[str]()
    for name in dict.fromkeys(name for name, _ in idle):
        positions = np.array([index for key, index in idle if key == name])
        moved = informative()
        if moved is None:
            guilty = np.full(len(positions), name in simulation.outcomes)
        else:
            guilty = np.ravel(moved[name])[positions]
        if name not in simulation.outcomes and _acts(simulation, name, positions):
            guilty[:] = True
        unused[name] = int(guilty.sum())
    tried = unused + Counter(name for name, _ in used)
    counts = {name: (count, tried[name]) for name, count in unused.items() if count}
    # A model that simulates itself may well observe something that informs no parameter.
    kind = "ignores data" if simulation.independent or not used else "ignores some of its own data"
    details = {"counts": counts, "independent": simulation.independent}
    return [Finding(kind, details=details)] if counts else []


def _trace(
    target: Targets, locate: Locator, simulations: Sequence[Simulated]
) -> tuple[list[Entry], list[Entry]]:
    """The entries that moved the posterior, and those that often changed and never did."""
    rng, used, inert = np.random.default_rng(0), list[Entry](), Counter[Entry]()
    first = simulations[0][1]
    pending = [(k, i) for k, value in first.items() for i in _sample(np.size(value), rng)]
    for (truth, data), (other_truth, other) in pairwise(simulations):
        if not pending:
            break
        # Far from the truth, the density can be so large or so flat that rounding hides the data.
        centre = locate(truth, data)
        nearby = centre + rng.uniform(-1, 1, (3, len(centre))) * [[1], [1], [1e-3]]
        points = np.vstack([centre, nearby, locate(other_truth, data)])
        before = target(data).log_density(points)
        finite = np.isfinite(before)
        if not finite[0] or finite.sum() < 3:
            continue
        for name, index in pending:
            if index >= min(np.size(data[name]), np.size(other[name])):
                continue
            changed = np.array(data[name])
            changed.flat[index] = np.ravel(other[name])[index]
            if not np.array_equal(changed, data[name]):
                after = target({**data, name: changed}).log_density(points[finite])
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


def _moved_by_parameters(simulation: Simulation) -> dict[str, Array] | None:
    """The entries that move when the parameters change and the noise does not; None if unknown.

    The others, such as a row with x = 0 in a line through the origin, are rightly ignored.
    """
    if not simulation.independent:
        return None
    names = simulation.model.free
    moved: dict[str, Array] = {}
    try:
        calls = noise.calls_behind(simulation.at_random, names)
        for seed in range(_PAIRS):
            one = simulation.at_random(noise.Noise(seed))
            other = simulation.at_random(noise.Noise(seed, dict.fromkeys(calls)))
            for name, changes in noise.differences(one, other).items():
                moved[name] = moved.get(name, False) | changes
    except Exception:
        # Without every pair, nothing shows that an entry never moves.
        return None
    # Data that never depend on any parameter are a fault of the simulator's.
    return moved if any(moved[name].any() for name in moved.keys() - names) else None


def _acts(simulation: Simulation, name: str, positions: Array) -> bool:
    """Whether the simulator shows that these entries of a covariate shape the other data."""
    for seed in range(_COVARIATE_PAIRS):
        try:
            if noise.acts_on_others(simulation.at_random, name, positions, seed):
                return True
        except Exception:
            continue
    return False
