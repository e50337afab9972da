"""A simulator with no PyMC model as the subject of calibration."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Values
from validation.calibration.closeness import Closeness
from validation.calibration.rehearsal import those_that_work
from validation.calibration.signatures import Simulator, argument_names, require_rng
from validation.calibration.subject import Simulated, Subject, chosen, joined, name_list
from validation.core.errors import error_text
from validation.fitters.function import FitFunction, FunctionFitter

CLOSENESS = "closeness to the data"
_LESSONS, _MOST_ENTRIES = 300, 50


class SimulatorSubject(Subject):
    """With ``real`` data, ``fit`` gives the truths, and the simulator takes them by name."""

    def __init__(
        self,
        simulator: Simulator,
        observed: object,
        var_names: object,
        real: Mapping[str, Any] | None,
        fit: FitFunction,
    ) -> None:
        self._simulator = simulator
        self._real = _arrays("given_data", real or {})
        self.given_data = real is not None
        require_rng(simulator)
        takes = [name for name in argument_names(simulator, "simulator") if name != "rng"]
        if real is None:
            self._learn_shapes(takes, observed)
        else:
            self._first_fit(takes, fit)
        self.ranked = chosen(var_names, list(self.shapes), list(self.shapes))

        lessons = those_that_work(
            "simulating", lambda seed: self.simulate(np.random.default_rng([1, seed])), _LESSONS
        )
        truths = {name: np.array([truth[name] for truth, _ in lessons]) for name in self.ranked}
        with np.errstate(all="ignore"):
            self._closeness = Closeness(self._columns(truths), [data for _, data in lessons])
        self.description = f"A simulator of {', '.join(self.shapes)} and {', '.join(lessons[0][1])}"

    def _learn_shapes(self, takes: list[str], observed: object) -> None:
        if takes:
            raise InputError(
                f"with no model there is no prior to take {', '.join(takes)} from, so the "
                "simulator must take only rng and return the parameters too"
            )
        if observed is None:
            raise InputError(
                "with no model, name the simulator's data with observed, such as observed=['y']; "
                "all else that it returns is a parameter"
            )
        self._observed = name_list("observed", observed)
        truth, _ = those_that_work("simulating", lambda k: self._split(np.random.default_rng(k)))[0]
        self.shapes = {name: value.shape for name, value in truth.items()}

    def _first_fit(self, takes: list[str], fit: FitFunction) -> None:
        if not takes:
            raise InputError(
                "given data, the truths come from a fit, so the simulator must take the "
                "parameters by name, as in simulate(rng, theta), and return the data"
            )
        fitter = FunctionFitter(fit, self.shown, dict.fromkeys(takes))
        try:
            self._draws = fitter.fit({}, np.random.default_rng(0)).draws
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the fit fails on the given data: {error_text(error)}") from error
        self.shapes = {name: rows.shape[1:] for name, rows in self._draws.items()}

    def _split(self, rng: np.random.Generator) -> Simulated:
        values = _arrays("the simulator", self._simulator(rng=rng))
        if {*self._observed} - {*values} or len(values) == len(self._observed):
            raise InputError(
                f"the simulator must return {', '.join(self._observed)} and at least one "
                f"parameter; it returns {', '.join(values) or 'nothing'}"
            )
        data = {name: values.pop(name) for name in self._observed}
        return values, data

    def simulate(self, rng: np.random.Generator) -> Simulated:
        if self.given_data:
            row = rng.integers(len(next(iter(self._draws.values()))))
            drawn = {name: rows[row, ...] for name, rows in self._draws.items()}
            return drawn, self.data_at(drawn, rng)
        truth, data = self._split(rng)
        if (shapes := {name: value.shape for name, value in truth.items()}) != self.shapes:
            raise InputError(f"the simulator's parameters changed from {self.shapes} to {shapes}")
        return truth, data

    def data_at(self, truth: Values, rng: np.random.Generator) -> Values:
        given = {name: np.array(value)[()] for name, value in truth.items()}
        data = _arrays("the simulator", self._simulator(rng=rng, **given))
        for name, values in data.items():
            if name not in self._real or values.shape[1:] != self._real[name].shape[1:]:
                real = ", ".join(f"{k} of shape {v.shape}" for k, v in self._real.items())
                raise InputError(
                    f"the simulator returns {name} of shape {values.shape}, which cannot be put "
                    f"below the given data: {real}"
                )
        return data

    def whole(self, data: Values) -> Values:
        return {**self._real, **data}

    def shown(self, data: Values) -> Values:
        if not self.given_data:
            return data
        return self._real | {name: joined(self._real[name], new) for name, new in data.items()}

    def score(self, rows: Values, data: Values) -> tuple[Values, Values]:
        return {CLOSENESS: self._closeness(self._columns(rows), data)}, {}

    def _columns(self, rows: Values) -> Array:
        smallest_first = sorted(self.ranked, key=lambda name: np.prod(self.shapes[name]))
        columns = [rows[name].reshape(len(rows[name]), -1) for name in smallest_first]
        return np.concatenate(columns, axis=1)[:, :_MOST_ENTRIES].astype(float)


def _arrays(source: str, made: object) -> dict[str, Array]:
    if not isinstance(made, Mapping):
        raise InputError(f"{source} must give a dict of arrays, not {made!r:.60}")
    arrays = {str(name): np.asarray(value) for name, value in made.items()}
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf":
            raise InputError(f"{source} must give numbers for {name}, not {array.dtype}")
    return arrays
