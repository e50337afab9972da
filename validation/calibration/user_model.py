"""A user's PyMC model as the subject of calibration, with their simulator or its own."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Values
from conjugate.parameters import REAL, Parameter
from mcmc_models import generative
from mcmc_models.program import Target
from validation.replicates.fitting import COMPILING, error_text

_PAIRS = 200

type Simulator = Callable[..., Mapping[str, Any]]


def argument_names(function: object, role: str) -> list[str]:
    """The arguments without a default, which are passed by name."""
    try:
        arguments = inspect.signature(function).parameters.values()  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise InputError(f"{role} must be a Python function, not {function!r:.60}") from None
    named = (a for a in arguments if a.kind in (a.POSITIONAL_OR_KEYWORD, a.KEYWORD_ONLY))
    return [argument.name for argument in named if argument.default is argument.empty]


class ModelSubject:
    def __init__(self, model: Any, simulator: Simulator | None, wanted: Sequence[str]) -> None:
        """``wanted`` names the variables that the user's quantities take."""
        _require_calibratable(model, simulator)
        self._recipe, self._simulator = (model, simulator, wanted), simulator
        self.independent = simulator is not None
        self._takes = _simulator_arguments(model, simulator) if simulator else []
        derived = [variable.name for variable in model.deterministics if variable.name in wanted]
        try:
            with COMPILING:
                forwards = self._prepare(model, derived)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"PyMC cannot evaluate the model: {error_text(error)}") from error
        self.parameters = tuple(Parameter(k, REAL, self._shapes[k]) for k in forwards.free)
        observed = f" given {', '.join(forwards.observed)}" if forwards.observed else ""
        self.description = f"A PyMC model of {', '.join(forwards.free)}{observed}"

    def _prepare(self, model: Any, derived: Sequence[str]) -> generative.Generative:
        self._model = forwards = generative.Generative(model, derived)
        self._shapes = {name: np.shape(value) for name, value in forwards.defaults.items()}
        # Running each part once compiles it, before threads share it.
        first = forwards.program.bind()
        points = first.constrain(first.start[None])
        self._shapes |= {name: value.shape[1:] for name, value in points.items()}
        if self._simulator is None or self._takes:
            self._require_drawable()
        forwards.score(points, first.data)
        forwards.completed({})
        _ = forwards.feeds
        return forwards

    def __reduce__(self) -> tuple[Any, ...]:
        # Machine code does not travel; a cluster's worker compiles its own.
        return type(self), self._recipe

    def _require_drawable(self) -> None:
        names = self._model.free + ([] if self._simulator else self._model.observed)
        remedy = "Give a simulator(rng) that returns the parameters and the data"
        try:
            draws = [self._model.draw(names, np.random.default_rng(seed)) for seed in range(20)]
        except Exception as error:
            raise InputError(
                f"the model cannot be run forwards ({error_text(error)}). {remedy}"
            ) from None
        if broken := self._model.broken_constraints(draws):
            raise InputError(
                f"{', '.join(broken)} has a transform, such as an ordering, that draws from its "
                f"prior do not obey. {remedy}"
            )

    def simulate(self, rng: np.random.Generator) -> tuple[Values, Values]:
        free = self._model.free
        if self._simulator is None:
            values = self._model.draw(free + self._model.observed, rng)
        else:
            values = self._model.draw(free, rng) if self._takes else {}
            values |= self._made(values, rng)
        return {name: values.pop(name) for name in free}, values

    def _made(self, truth: Values, rng: np.random.Generator) -> dict[str, Array]:
        assert self._simulator is not None
        return self._checked(self._simulator(rng=rng, **{k: truth[k] for k in self._takes}))

    def ancillary(self) -> Values:
        """The observations that stay put when the parameters change and the noise does not."""
        if not self._takes:
            return {}
        model, moved = self._model, dict[str, Array]()
        outcomes = {*model.observed}.union(*model.feeds.values())
        for seed in range(_PAIRS):
            truths = (model.draw(model.free, np.random.default_rng([seed, k])) for k in (1, 2))
            try:
                one, other = (self._made(truth, np.random.default_rng(seed)) for truth in truths)
            except Exception:
                # Without every pair, nothing shows that an entry never moves.
                return {}
            moved = {k: moved.get(k, False) | (one[k] != other[k]) for k in outcomes & {*one}}
        # Observations that never depend on any parameter are a fault of the simulator's.
        return {k: ~v for k, v in moved.items()} if any(map(np.any, moved.values())) else {}

    def _checked(self, made: object) -> dict[str, Array]:
        if not isinstance(made, Mapping):
            raise InputError(f"the simulator must return a dict of arrays, not {made!r:.60}")
        model = self._model
        if self._takes and (both := [name for name in model.free if name in made]):
            raise InputError(
                f"the simulator takes parameters from the model's prior, so it cannot also return "
                f"{', '.join(both)}. Take only rng to draw them all yourself"
            )
        values = {name: self._array(name, value) for name, value in made.items()}
        for name in model.observed:
            if name in made and (sources := model.feeds[name] & {*made} - {name}):
                raise InputError(
                    f"the model makes {name} from {min(sources)}, so the simulator must return "
                    "only one of the two"
                )
        missing = [] if self._takes else [name for name in model.free if name not in made]
        missing += [k for k in model.observed if k not in made and not model.feeds[k] & {*made}]
        if missing or not made.keys() - model.free:
            raise InputError(f"the simulator must also return {', '.join(missing) or 'the data'}")
        return values

    def _array(self, name: str, value: Any) -> Array:
        if name not in self._shapes:
            known = ", ".join(name for name in self._shapes if not name.startswith("#"))
            raise InputError(f"the simulator returns {name!r}, but the model uses only {known}")
        given, shape = np.asarray(value), self._shapes[name]
        if given.shape != shape or given.dtype.kind not in "biuf":
            raise InputError(
                f"the simulator's {name} must be numbers of shape {shape}, as in the model; "
                f"it is {given.dtype} of shape {given.shape}"
            )
        array = given.astype((self._model.program.data.get(name, self._model.model[name])).dtype)
        if array.dtype.kind != "f" and not np.array_equal(array, given):
            raise InputError(f"the simulator's {name} must be whole numbers, as in the model")
        return array

    def target(self, data: Values) -> Target:
        with COMPILING:
            _ = self._model.program.compiled
        return self._model.program.bind(self._model.completed(data))

    def score(self, rows: Values, target: Target, data: Values) -> tuple[Array, Values]:
        return self._model.score(rows, target.data)


def _require_calibratable(model: Any, simulator: Simulator | None) -> None:
    if not model.free_RVs:
        raise InputError("the model has no free parameters, so there is nothing to calibrate")
    if names := generative.discrete(model):
        raise InputError(
            f"the model has discrete parameters ({', '.join(names)}), which NUTS cannot sample. "
            "Sum them out, with pm.Mixture for instance"
        )
    if names := generative.improper(model):
        raise InputError(
            f"the prior of {', '.join(names)} is improper, so no true value can be drawn from it. "
            "Give it a proper prior, however wide"
        )
    if model.potentials and simulator is None:
        names = [potential.name for potential in model.potentials]
        raise InputError(
            f"the model has a pm.Potential ({', '.join(names)}), which forward sampling ignores. "
            "Give a simulator(rng) that returns the parameters and the data"
        )
    if not model.observed_RVs and not model.potentials:
        raise InputError(
            "the model observes nothing, so its posterior is its prior. Give the likelihood "
            "observed= an array of the right shape; its values are not used"
        )


def _simulator_arguments(model: Any, simulator: Simulator) -> list[str]:
    names, free = argument_names(simulator, "simulator"), [rv.name for rv in model.free_RVs]
    if "rng" not in inspect.signature(simulator).parameters or {*names} - {"rng", *free}:
        raise InputError(
            f"the simulator must take rng, and may take any of {', '.join(free)}; "
            f"it takes {', '.join(names) or 'nothing'}"
        )
    return [name for name in names if name != "rng"]
