"""Try every part once or more, so that bad input is refused before a long run."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array
from validation.calibration.fingerprint import Fingerprint
from validation.calibration.quantities import Entry, Quantities
from validation.calibration.subject import Simulated, Subject
from validation.core.errors import error_text
from validation.core.findings import Finding
from validation.core.fitter import Fit, Fitter
from validation.fitters.function import UnusableDrawsError
from validation.text.calibration import overflowing

_SIMULATIONS, _FITS = 40, 10


@dataclass(frozen=True)
class Rehearsal:
    entries: list[Entry]
    #: Changes with what the model, simulator and quantities compute, not with how they are written.
    fingerprint: Fingerprint
    findings: list[Finding]
    #: The first trial fit that did not raise.
    fit: Fit | None


@np.errstate(all="ignore")
def rehearse(quantities: Quantities, fitter: Fitter, sampled: bool) -> Rehearsal:
    """``sampled`` is False where a user's function fits, so that no density need be compiled."""
    subject = quantities.subject
    try:
        trials = those_that_work("simulating", lambda seed: _simulate_twice(subject, seed))
    except _AlwaysRaisesError as error:
        if blamed := subject.overflowing():
            raise InputError(overflowing(blamed)) from error
        remedy = "" if subject.independent else ". Give a simulator"
        raise InputError(f"{error}{remedy}") from error

    def evaluate(index: int) -> tuple[list[Entry], Array]:
        """Stored checkpoints rest on these very numbers."""
        truth, data = trials[index % len(trials)]
        if sampled:
            target = subject.target(data)
            points = np.random.default_rng(index).normal(target.start, 1, (2, len(target.start)))
            rows, extra = target.constrain(points, list(truth)), [target.log_density(points)]
        else:
            rows = {name: np.array([value]) for name, value in trials[0][0].items()}
            extra = [np.ravel(values) for values in subject.shown(data).values()]
        rows = {name: np.concatenate([[truth[name]], rows[name]]) for name in truth}
        entries, values = quantities.evaluate(rows, data)
        numbers = [*map(np.ravel, data.values()), *values, *extra]
        return entries, np.concatenate(numbers).astype(float)

    evaluated = those_that_work("evaluating the model and quantities", evaluate)
    entries = evaluated[0][0]
    labels = [entry.numbered for entry in entries]
    if twice := [
        name for name in quantities.functions if name in subject.ranked or labels.count(name) > 1
    ]:
        raise InputError(f"the name {twice[0]} is already ranked; rename that quantity")
    numbers = [numbers for _, numbers in evaluated]
    if subject.given_data and not sampled:
        # Trial truths may come from a fit, which no other processor would repeat.
        numbers = [np.ravel(values).astype(float) for values in subject.shown({}).values()]
    fingerprint = Fingerprint(labels, numbers)
    return Rehearsal(
        entries,
        fingerprint,
        subject.findings(trials, sampled),
        _first_fit(subject, fitter, trials, sampled),
    )


def _first_fit(
    subject: Subject, fitter: Fitter, trials: list[Simulated], sampled: bool
) -> Fit | None:
    """This also compiles the sampler, once for all the workers."""
    for _, data in trials[:_FITS]:
        try:
            return fitter.fit({} if subject.given_data else data, np.random.default_rng(0))
        except Exception as error:
            if isinstance(error, InputError if sampled else UnusableDrawsError):
                raise
            if subject.given_data:
                raise InputError(f"the given data cannot be fitted: {error_text(error)}") from error
    return None


def _simulate_twice(subject: Subject, seed: int) -> Simulated:
    first = subject.simulate(np.random.default_rng(seed))
    if seed < 3:
        again = subject.simulate(np.random.default_rng(seed))
        for ours, theirs in zip(first, again, strict=True):
            if not all(np.array_equal(ours[k], theirs[k], equal_nan=True) for k in ours):
                raise _UnrepeatableError(
                    "the simulator gives other values from the same rng, so no seed could repeat "
                    "the run. Take all randomness from rng"
                )
    return first


class _UnrepeatableError(InputError):
    pass


class _AlwaysRaisesError(InputError):
    pass


def those_that_work[T](
    doing: str, attempt: Callable[[int], T], count: int = _SIMULATIONS
) -> list[T]:
    """An error now and then is for the run to count. One every time is bad input."""
    results, errors = [], []
    for index in range(count):
        try:
            results.append(attempt(index))
        except _UnrepeatableError:
            raise
        except Exception as error:
            errors.append(error)
    if results:
        return results
    if isinstance(errors[0], InputError):
        raise errors[0]
    raise _AlwaysRaisesError(f"{doing} fails every time, with {error_text(errors[0])}") from errors[
        0
    ]
