"""Know a model, simulator and quantities again by what they compute on trial data sets.

Another processor or release rounds differently, and may draw other random numbers from the same
seed. Neither makes another model, so neither may cost a user their checkpoint.
"""

import hashlib
import heapq
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from conjugate.arrays import Array
from validation.core.checkpoint import digest

#: What the two probes below gave under the packages that version 0.1.0 was released with.
_FIRST_STREAMS = 35.162421075186245
_FIRST_DENSITY = -20.088175322928407
#: PyTensor folds some constants in float32, and its releases differ in which.
_FLOAT32_SLACK = 1e-5
_DROPPED_BITS = 12
_MOST_GUESSES, _MOST_NUMBERS_HASHED = 20_000, 10**8


@dataclass(frozen=True, eq=False)
class Fingerprint:
    labels: list[str]
    #: For each trial, its data, the quantities at three points and the density at two.
    trials: Sequence[Array]

    def to_json(self) -> dict[str, Any]:
        sums = [_condensed(trial) for trial in self.trials]
        return {"labels": digest(self.labels), "trials": sums, "streams": random_streams()}

    def matches(self, stored: Any) -> bool:
        if isinstance(stored, str):
            return stored in self._hashes()
        own = self.to_json()
        same_numbers = _close(stored["trials"], own["trials"], _FLOAT32_SLACK)
        return bool(stored["labels"] == own["labels"] and same_numbers)

    def may_match(self, stored: Any) -> bool:
        """True where the trials say nothing, since these packages give other numbers."""
        if isinstance(stored, str):
            # A hash cannot allow for a density that moved in its eighth digit.
            same_streams = _close(_FIRST_STREAMS, random_streams())
            return not (same_streams and _close(_FIRST_DENSITY, probe_density(), 0))
        same_labels = stored["labels"] == digest(self.labels)
        return bool(same_labels and not _close(stored["streams"], random_streams()))

    def _hashes(self) -> Iterator[str]:
        """Version 0.1.0 stored a hash of the numbers cut to 40 bits. These are its likely values.

        A number near a cut may have fallen on its other side, so the nearest are tried both ways.
        """
        bits = np.concatenate(self.trials).view(np.uint64)
        ends = np.cumsum([len(trial) for trial in self.trials])
        cut = (bits >> _DROPPED_BITS).astype(np.int64)
        rest = (bits % 2**_DROPPED_BITS).astype(int)
        distance = np.minimum(rest + 1, 2**_DROPPED_BITS - rest)
        # Counts and other round numbers sit on a cut, but are exact.
        inexact = np.flatnonzero(bits % 2**32)
        nearest = inexact[np.argsort(distance[inexact], kind="stable")][:_MOST_GUESSES]
        marks = [_hash(part.tobytes().hex()) for part in np.split(cut, ends[:-1])]
        guesses = min(_MOST_GUESSES, _MOST_NUMBERS_HASHED // int(ends[0]))
        for chosen in islice(_cheapest_subsets(np.log(2 * distance[nearest])), guesses):
            moved = nearest[list(chosen)]
            steps = np.where(rest[moved] < 2 ** (_DROPPED_BITS - 1), -1, 1)
            cut[moved] += steps
            guess = list(marks)
            for trial in np.searchsorted(ends, moved, side="right"):
                part = cut[ends[trial] - len(self.trials[trial]) : ends[trial]]
                guess[trial] = _hash(part.tobytes().hex())
            cut[moved] -= steps
            yield _hash([self.labels, guess])


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def _cheapest_subsets(costs: Array) -> Iterator[tuple[int, ...]]:
    """Subsets of the positions in order of their total cost. The costs must be sorted."""
    yield ()
    heap: list[tuple[float, tuple[int, ...]]] = [(costs[0], (0,))] if len(costs) else []
    while heap:
        total, subset = heapq.heappop(heap)
        yield subset
        last = subset[-1]
        if last + 1 < len(costs):
            heapq.heappush(heap, (total + costs[last + 1], (*subset, last + 1)))
            heapq.heappush(heap, (total + costs[last + 1] - costs[last], (*subset[:-1], last + 1)))


def _condensed(numbers: Array) -> float:
    """One number that moves with each of these, whatever their scale, and little with rounding."""
    weights = 2 + np.sin(np.arange(len(numbers)))
    return float(weights @ np.arcsinh(np.nan_to_num(numbers)))


def _close(one: Any, other: Any, slack: float = 1e-8) -> bool:
    return np.shape(one) == np.shape(other) and np.allclose(one, other, rtol=1e-11, atol=slack)


@cache
def random_streams() -> float:
    """Changes when NumPy, SciPy, PyMC or we change what a seed draws from common distributions."""
    import pymc as pm

    from mcmc_models.compiler.generative import Generative

    with pm.Model(model=None) as model:
        scales = [pm.HalfNormal("a"), pm.HalfCauchy("b", 1), pm.Exponential("c", 1)]
        scales += [pm.Gamma("d", 0.7, 2), pm.InverseGamma("e", 3, 2), pm.LogNormal("f")]
        pm.StudentT("g", 4, mu=pm.Normal("h") + pm.Uniform("i"), sigma=sum(scales))
        pm.Dirichlet("j", [0.6, 3])
        pm.MvNormal("k", [0, 1], [[2, 0.5], [0.5, 1]])
        pm.Binomial("l", [1, 300], pm.Beta("m", 2, 0.8), observed=[0, 0])
        pm.Poisson("n", [3, 300], observed=[0, 0])
    forwards = Generative(model)
    drawn = forwards.draw(forwards.free + forwards.observed, np.random.default_rng(0))
    return _condensed(np.concatenate([np.ravel(value) for value in drawn.values()]))


@cache
def probe_density() -> float:
    """Changes when PyMC or PyTensor change how they compute the densities of common priors."""
    import pymc as pm

    from mcmc_models.targets import target_of

    with pm.Model(model=None) as model:
        variance = pm.InverseGamma("a", 3.5, 2.1) + pm.Gamma("b", 2.5, 3) + pm.Exponential("c", 3)
        scale = pm.math.sqrt(variance / 2.5) + pm.HalfNormal("d", 5) + pm.HalfCauchy("e", 5)
        centre = pm.StudentT("f", 3, sigma=2.5) + pm.Beta("g", 2.5, 7) + pm.Normal("h", 0, 10)
        pm.Normal("y", centre, scale, observed=[0.3, 1.7])
    return float(target_of(model).log_density(np.linspace(-1, 1, 8)[None])[0])
