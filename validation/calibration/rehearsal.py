"""Try every part but the sampler, so that bad input is refused before a long run."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Values
from validation.calibration.fingerprint import Fingerprint
from validation.calibration.quantities import Quantities
from validation.calibration.subject import Subject
from validation.calibration.unused_data import unused_data
from validation.calibration.user_model import ModelSubject
from validation.fitters.fitting import error_text

_SIMULATIONS = 40


@dataclass(frozen=True)
class Rehearsal:
    labels: list[str]
    #: Changes with what the model, simulator and quantities compute, not with how they are written.
    fingerprint: Fingerprint
    #: For each simulated array, the entries with no effect on the posterior, and those tried.
    unused: dict[str, tuple[int, int]]


@np.errstate(all="ignore")
def rehearse(quantities: Quantities) -> Rehearsal:
    subject = quantities.subject
    simulations = _those_that_work("simulating", lambda seed: _simulate_twice(subject, seed))
    if isinstance(subject, ModelSubject):
        subject.require_prior_honoured(simulations[0][1])

    def evaluate(index: int) -> tuple[list[str], Array]:
        """Stored checkpoints rest on these very numbers."""
        truth, data = simulations[index % len(simulations)]
        target = subject.target(data)
        points = np.random.default_rng(index).normal(target.start, 1, (2, len(target.start)))
        rows = target.constrain(points, list(truth))
        rows = {name: np.concatenate([[truth[name]], rows[name]]) for name in truth}
        labels, values = quantities.evaluate(rows, target, data)
        numbers = np.concatenate(
            [*map(np.ravel, data.values()), *values, target.log_density(points)]
        )
        return labels, numbers.astype(float)

    evaluated = _those_that_work("evaluating the model and quantities", evaluate)
    labels = evaluated[0][0]
    if twice := {label for label in quantities.functions if labels.count(label) > 1}:
        raise InputError(f"the name {twice.pop()} is already ranked; rename that quantity")
    unused = unused_data(subject, simulations) if isinstance(subject, ModelSubject) else {}
    return Rehearsal(labels, Fingerprint(labels, [numbers for _, numbers in evaluated]), unused)


def _simulate_twice(subject: Subject, seed: int) -> tuple[Values, Values]:
    first = subject.simulate(np.random.default_rng(seed))
    if seed < 3:
        again = subject.simulate(np.random.default_rng(seed))
        for ours, theirs in zip(first, again, strict=True):
            if not all(np.array_equal(ours[k], theirs[k], equal_nan=True) for k in ours):
                raise _Unrepeatable(
                    "the simulator gives other values from the same rng, so no seed could repeat "
                    "the run. Take all randomness from rng"
                )
    return first


class _Unrepeatable(InputError):
    pass


def _those_that_work[T](doing: str, attempt: Callable[[int], T]) -> list[T]:
    """An error now and then is for the run to count. One every time is bad input."""
    results, errors = [], []
    for index in range(_SIMULATIONS):
        try:
            results.append(attempt(index))
        except _Unrepeatable:
            raise
        except Exception as error:
            errors.append(error)
    if results:
        return results
    if isinstance(errors[0], InputError):
        raise errors[0]
    raise InputError(f"{doing} fails every time, with {error_text(errors[0])}") from errors[0]
