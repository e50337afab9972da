"""What calibration needs of a model, whoever fits it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Shape, Values
from conjugate.parameters import label
from validation.core.findings import Finding

if TYPE_CHECKING:
    from mcmc_models.compiler.program import Target

#: True parameters, and data drawn at them.
type Simulated = tuple[Values, Values]


class Subject(ABC):
    description: str
    #: Of the parameters, which a fit must return.
    shapes: dict[str, Shape]
    #: The variables that are ranked.
    ranked: list[str]
    #: False where the simulator is the model itself, so that only the sampler is on trial.
    independent = True
    #: True where truths come from a fit to real data. No new data, ``{}``, asks for that fit.
    given_data = False
    #: True where the model holds data of its own, which calibration could be given.
    has_real_data = False

    @abstractmethod
    def simulate(self, rng: np.random.Generator) -> Simulated:
        """Given real data, the truth is only a plausible one to rehearse with."""

    @abstractmethod
    def score(self, rows: Values, data: Values) -> tuple[Values, Values]:
        """At each row of parameters: statistics of the data to rank, and derived variables."""

    def data_at(self, truth: Values, rng: np.random.Generator) -> Values:
        raise NotImplementedError

    def target(self, data: Values) -> "Target":
        """What a sampler of ours is asked for."""
        raise NotImplementedError

    def whole(self, data: Values) -> Values:
        """The simulated data, and whatever else the model holds."""
        return data

    def shown(self, data: Values) -> Values:
        """What a user's function is given to fit."""
        return self.whole(data)

    def entries(self, name: str) -> dict[str, int]:
        """The label and flat position of each distinct entry of a variable."""
        return {label(name, index): i for i, index in enumerate(np.ndindex(self.shapes[name]))}

    def numbered(self, name: str) -> list[str]:
        """The same labels, with positions in place of coordinates."""
        return list(self.entries(name))

    def require_sound(self, truth: Values, data: Values) -> None:
        """Raise if rounding has spoilt a replicate, whose ranks would accuse the innocent."""
        return None

    def findings(self, trials: Sequence[Simulated], sampled: bool) -> list[Finding]:
        """What shows without any fit. ``sampled`` is False where a function does the fitting."""
        return []

    def overflowing(self) -> Mapping[str, float]:
        """For each prior that overflows the likelihood, the share of its draws that do."""
        return {}


def rounded_to_edge(names: Sequence[str]) -> FloatingPointError:
    return FloatingPointError(
        f"the prior of {', '.join(names)} is so wide that its draw was rounded to the edge of its "
        "support"
    )


def chosen(var_names: object, available: Sequence[str], default: Sequence[str]) -> list[str]:
    if var_names is None:
        return list(default)
    names = name_list("var_names", var_names)
    if unknown := [name for name in names if name not in available]:
        raise InputError(f"var_names has {unknown[0]!r}; choose from {', '.join(available)}")
    return names


def name_list(setting: str, given: object) -> list[str]:
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not names or {*map(type, names)} != {str}:
        raise InputError(f"{setting} must be a name or a list of names, not {given!r:.60}")
    return list(dict.fromkeys(names))


def joined(real: Array, new: Array) -> Array:
    """The rows of both."""
    return np.concatenate([np.atleast_1d(real), np.atleast_1d(new)])
