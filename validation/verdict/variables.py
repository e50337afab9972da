"""Find the posterior's parameters among a user's variables, whatever their names and scales."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
from scipy import special

from conjugate import InputError
from conjugate.arrays import Array, Values
from conjugate.parameters import COVARIANCE, Parameter

#: A variable's name, or its name and scale.
type Source = str | tuple[str, str]
#: For each parameter: its source, a source for each of its entries, or a function of all variables.
type Variables = Mapping[str, Source | list[Source] | Callable[[Values], Array]]

#: From a variable on each scale to the parameter.
SCALES: dict[str, Callable[[Array], Array]] = {
    "same": lambda value: value,
    "sd": lambda value: np.where(value >= 0, value**2, np.nan),
    "precision": lambda value: 1 / value,
    "reciprocal": lambda value: 1 / value,
    "log": np.exp,
    "log_sd": lambda value: np.exp(2 * value),
    "logit": special.expit,
}


class Translation:
    def __init__(
        self,
        parameters: Sequence[Parameter],
        available: Collection[str],
        variables: Variables | None,
        holder: str,
    ) -> None:
        self._parameters, variables = parameters, variables or {}
        names = [parameter.name for parameter in self._parameters]
        if unknown := [name for name in variables if name not in names]:
            raise InputError(
                f"variables maps {unknown[0]!r}, but the posterior has {', '.join(names)}"
            )
        self._rules: dict[str, Callable[[Values], Array] | list[tuple[str, str]]] = {}
        #: The user's variables that are read.
        self.needed: list[str] = []
        for parameter in self._parameters:
            by_entry = parameter.name not in available and all(
                e in available for e in parameter.entries
            )
            rule = variables.get(
                parameter.name, list(parameter.entries) if by_entry else parameter.name
            )
            if callable(rule):
                self._rules[parameter.name], self.needed = rule, list(available)
                continue
            sources = [
                (s, "same") if isinstance(s, str) else s
                for s in (rule if isinstance(rule, list) else [rule])
            ]
            sources = [(_spelled(name, available), scale) for name, scale in sources]
            for name, scale in sources:
                if name not in available:
                    raise InputError(
                        f"there is no variable {name!r} in {holder}, only "
                        f"{', '.join(list(available)[:30]) or 'none'}. Map one to {parameter.name} "
                        "with variables= (--variable on the command line)"
                    )
                if scale not in SCALES:
                    raise InputError(
                        f"there is no scale {scale!r}; choose from {', '.join(SCALES)}"
                    )
                if name not in self.needed:
                    self.needed.append(name)
            self._rules[parameter.name] = sources

    def __call__(self, values: Values) -> dict[str, Array]:
        with np.errstate(all="ignore"):
            return {p.name: self._translate(p, values) for p in self._parameters}

    def _translate(self, parameter: Parameter, values: Values) -> Array:
        rule = self._rules[parameter.name]
        if callable(rule):
            return np.asarray(rule(values), float)
        if len(rule) == 1:
            ((name, scale),) = rule
            if scale == "precision" and len(parameter.shape) == 2:
                return _inverse(values[name])
            return SCALES[scale](values[name])
        entries = [SCALES[scale](values[name]) for name, scale in rule]
        if len(entries) != len(parameter.entries) or len({np.shape(e) for e in entries}) > 1:
            raise InputError(
                f"{parameter.name} needs {len(parameter.entries)} variables of one shape"
            )
        whole: Array = np.empty((*np.shape(entries[0]), *parameter.shape))
        for index, entry in zip(parameter.entries.values(), entries, strict=True):
            whole[(..., *index)] = entry
            if parameter.support is COVARIANCE:
                whole[(..., *index[::-1])] = entry
        return whole


def _spelled(name: str, available: Collection[str]) -> str:
    """The name, or the only one that differs from it by letter case alone."""
    alike = [other for other in available if other.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


def _inverse(matrices: Array) -> Array:
    """nan for a singular matrix, where NumPy would give up on all the others too."""
    regular = np.isfinite(np.linalg.slogdet(matrices).logabsdet)[..., None, None]
    return np.where(
        regular, np.linalg.inv(np.where(regular, matrices, np.eye(matrices.shape[-1]))), np.nan
    )
