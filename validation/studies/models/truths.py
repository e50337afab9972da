"""The true values of a model's study: those that the user chose, and the rest from the data."""

import difflib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import optimize

from conjugate import InputError, checks
from conjugate.arrays import Array
from mcmc_models.priors.prior import Role
from mcmc_models.priors.quantity import Quantity
from validation.studies.models.subject import StudiedModel

_MOST_COMBINATIONS = 1000
_REACHES = np.sinh(np.linspace(-8, 8, 161))


@dataclass(frozen=True, eq=False)
class Truth:
    #: Of every free variable, and the same as one unconstrained point.
    values: dict[str, Array]
    point: Array
    #: The values that the user chose, by label.
    chosen: dict[str, float]


class Truths:
    """``truth`` maps a variable's name, or an entry's label, to a value or a list of them.

    ``scored`` names further quantities whose true values must stay fixed.
    """

    def __init__(self, model: StudiedModel, truth: object, scored: Sequence[Quantity]) -> None:
        if not isinstance(truth, Mapping) or not truth:
            example = next(iter(model.quantities))
            raise InputError(f'truth must be like {{"{example}": [0, 1]}}, not {truth!r:.60}')
        self._model = model
        self._choices = [self._choices_for(str(name), given) for name, given in truth.items()]
        #: The entries that are given a value.
        self.named = [model.quantities[label] for each in self._choices for label in each[0]]
        if len(set(self.named)) < len(self.named):
            raise InputError("truth gives some entry a value twice")
        if np.prod([float(len(each)) for each in self._choices]) > _MOST_COMBINATIONS:
            raise InputError(f"truth has more than {_MOST_COMBINATIONS:,} combinations of values")
        self._derived = [each for each in self.named if each.variable not in model.priors]
        if len(self._derived) > 1:
            raise InputError("truth can set one entry of a deterministic, and any free variables")
        fixed = {name for each in [*self.named, *scored] for name in model.sources(each.variable)}
        groups = (name for name, p in model.priors.items() if p.role is Role.GROUP or p.learnt)
        #: The groups' effects, which each replicate draws anew.
        self.redrawn = [name for name in groups if name not in fixed]
        given = [each.variable for each in self.named]
        moved = {name for each in self._derived for name in model.sources(each.variable)}
        #: In words, the variables with an entry that is given no value.
        self.held = [
            f"the rest of {name}" if name in given else name
            for name in model.program.sizes
            if name not in {*self.redrawn, *moved} and given.count(name) < model.priors[name].size
        ]
        for chosen in self._combinations():
            self._require_possible(chosen)

    def _choices_for(self, name: str, given: object) -> list[dict[str, float]]:
        quantities = self._model.quantities
        labels = [label for label, each in quantities.items() if each.variable == name]
        shape = self._model.own.shapes([name])[name] if labels else ()
        labels = labels or [label for label in quantities if _bare(label) == _bare(name)]
        if not labels:
            near = difflib.get_close_matches(name, quantities, 3) or list(quantities)[:10]
            raise InputError(
                f"truth names {name!r}, which the model lacks; it has {', '.join(near)}"
            )
        values = np.asarray(checks.real(name, given), float)
        values = values[None] if values.shape == shape else values
        if values.shape[1:] != shape or not values.size:
            one = f"an array of shape {shape}" if shape else "a number"
            raise InputError(f"{name} must be {one} or a list of them; its shape is {values.shape}")
        return [dict(zip(labels, np.ravel(value).tolist(), strict=True)) for value in values]

    def _combinations(self) -> Iterator[dict[str, float]]:
        for choices in product(*self._choices):
            yield {label: value for choice in choices for label, value in choice.items()}

    def _require_possible(self, chosen: Mapping[str, float]) -> None:
        for label, value in chosen.items():
            quantity = self._model.quantities[label]
            prior = self._model.priors.get(quantity.variable)
            if prior and prior.has_marginal:
                low, high = prior.marginal(quantity.index).support()
                if not low <= value <= high:
                    raise InputError(
                        f"truth puts {label} at {value:g}, but its prior keeps it between "
                        f"{low:g} and {high:g}"
                    )

    def each(self, posterior: Callable[[], Array]) -> list[Truth]:
        """``posterior`` gives unconstrained draws given the user's data, should they be needed."""
        own = self._model.own
        draws = posterior() if self.held or self._derived else own.start[None]
        draws = draws.reshape(-1, own.program.dimension)
        return [self._truth(chosen, draws) for chosen in self._combinations()]

    def _truth(self, chosen: dict[str, float], draws: Array) -> Truth:
        own = self._model.own
        values = {name: np.array(value) for name, value in own.constrain(draws.mean(0)).items()}
        for quantity in self.named:
            if quantity not in self._derived:
                values[quantity.variable].flat[quantity.index] = chosen[quantity.label]
        point = own.unconstrain(values)
        if np.isnan(point).any():
            settings = ", ".join(f"{label} = {value:g}" for label, value in chosen.items())
            raise InputError(f"the model's constraints do not allow {settings}")
        for quantity in self._derived:
            point = self._moved(point, quantity, chosen[quantity.label], draws)
            values = own.constrain(point)
        return Truth(values, point, chosen)

    def _moved(self, point: Array, quantity: Quantity, value: float, draws: Array) -> Array:
        """Move what a deterministic is made from, as it moves with it in the posterior."""
        own, sizes = self._model.own, self._model.program.sizes
        set_already = {each.variable for each in self.named}
        movable = set(self._model.sources(quantity.variable)) - set_already
        is_moved = np.repeat([name in movable for name in sizes], list(sizes.values()))
        seen = quantity.at(own, draws)
        direction = is_moved * ((seen - seen.mean()) @ draws) / len(draws) / (seen.std() or 1)

        def gap(reach: Array) -> Array:
            return quantity.at(own, point + np.multiply.outer(reach, direction)) - value

        gaps = gap(_REACHES)
        crossings = np.flatnonzero((gaps[:-1] * gaps[1:] <= 0) & (gaps[:-1] != gaps[1:]))
        if not crossings.size:
            raise InputError(
                f"no values were found that put {quantity.label} at {value:g}. Give true values "
                f"for what it is made from: {', '.join(self._model.sources(quantity.variable))}"
            )
        first = crossings[abs(_REACHES[crossings]).argmin()]
        reach = optimize.brentq(lambda x: gap(np.array([x]))[0], *_REACHES[first : first + 2])
        return point + reach * direction


def _bare(label: str) -> str:
    return label.replace(" ", "")
