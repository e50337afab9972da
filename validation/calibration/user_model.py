"""A user's PyMC model as the subject of calibration, with their simulator or its own."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Values
from conjugate.parameters import REAL, Parameter
from mcmc_models.compiler import generative
from mcmc_models.compiler.program import Target
from validation.calibration.signatures import argument_names
from validation.fitters.fitting import COMPILING, error_text
from validation.fitters.model_errors import model_errors

type Simulator = Callable[..., Mapping[str, Any]]

_REMEDY = "Give a simulator(rng) that returns the parameters and the data"
_TRIAL_DRAWS, _TRIAL_ORDERS = 100, 5


class ModelSubject:
    def __init__(self, model: Any, simulator: Simulator | None, wanted: Sequence[str]) -> None:
        """``wanted`` names the variables that the user's quantities take."""
        _require_calibratable(model, simulator)
        self._recipe, self._simulator = (model, simulator, wanted), simulator
        self.independent = simulator is not None
        self._takes = _simulator_arguments(model, simulator) if simulator else []
        derived = [variable.name for variable in model.deterministics if variable.name in wanted]
        try:
            with COMPILING, model_errors():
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
        self._observations = observations = forwards.observations
        # Running each part once compiles it, before threads share it.
        first = forwards.program.bind()
        first.require_evaluable()
        points = first.constrain(first.start[None])
        self._shapes = {name: np.shape(value) for name, value in forwards.defaults.items()}
        self._shapes |= {name: value.shape[1:] for name, value in points.items()}
        self._shapes |= {name: gaps.shape for name, gaps in observations.gaps.items()}
        forwards.score(points, first.data)
        forwards.unconstrain({name: value[0] for name, value in points.items()}, first.data)

        #: What the likelihood describes, as opposed to covariates.
        self.outcomes = {*forwards.observed}.union(*observations.feeds.values())
        #: The parameters whose prior is computed from the observations.
        self.peeking = self._reading(observations.reread(forwards.observed), model.free_RVs)
        self._in_turn = False
        if self._simulator is None or self._takes:
            self._require_drawable()
        if self._simulator is None:
            self._require_reachable(forwards.observed)
            self._find_order()
        return forwards

    def __reduce__(self) -> tuple[Any, ...]:
        # Machine code does not travel; a cluster's worker compiles its own.
        return type(self), self._recipe

    def _reading(self, names: set[str], variables: Iterable[Any]) -> list[str]:
        return [v.name for v in variables if self._observations.read_by([v]) & names]

    def _require_drawable(self) -> None:
        names = self._model.free + ([] if self._simulator else self._model.observed)
        try:
            draws = [self._model.draw(names, np.random.default_rng(k)) for k in range(_TRIAL_DRAWS)]
        except Exception as error:
            raise InputError(
                f"the model cannot be run forwards ({error_text(error)}). {_REMEDY}"
            ) from None
        if broken := self._model.broken_constraints(draws):
            raise InputError(
                f"{', '.join(broken)} has a transform, such as an ordering, that draws from its "
                f"prior do not obey. {_REMEDY}"
            )
        if self.peeking and self._has_order(lambda rng: {}):
            # These are states that follow earlier observations, and no data are used twice.
            if self._simulator is not None:
                raise InputError(
                    f"{', '.join(self.peeking)} depends on earlier observations, so it cannot be "
                    f"drawn before them. {_REMEDY}"
                )
            self.peeking = []

    def _require_reachable(self, names: Iterable[str]) -> None:
        for name in names:
            if source := self._observations.blocked(name):
                raise InputError(
                    f"the model makes {name} from {source} and reads {source} elsewhere too, where "
                    f"simulated values of {name} cannot be put. Give a simulator that returns "
                    f"{source}, and store {source} as floats unless it holds counts"
                )

    def _find_order(self) -> None:
        model = self._model
        reread = self._observations.reread(model.observed)
        readers = self._reading(reread, model.model.observed_RVs)
        self._in_turn = bool(readers)
        if readers and not self._has_order(self._drawn_first):
            raise InputError(
                f"the distribution of {', '.join(readers)} is computed from its own observations, "
                "and in no order can they be drawn one after another, so it uses its data twice. "
                "To test it all the same, give a simulator"
            )

    def _has_order(self, first: Callable[[np.random.Generator], Values]) -> bool:
        rngs = map(np.random.default_rng, range(_TRIAL_ORDERS))
        return all(self._model.draw_in_turn(rng, first(rng)) is not None for rng in rngs)

    def _drawn_first(self, rng: np.random.Generator) -> dict[str, Array]:
        """A prior that peeks can only be drawn at the data as they stand."""
        return self._model.draw(self._model.free, rng) if self.peeking else {}

    def simulate(self, rng: np.random.Generator) -> tuple[Values, Values]:
        free = self._model.free
        if self._simulator is not None:
            values = self._made(self._model.draw(free, rng) if self._takes else {}, rng)
        elif self._in_turn:
            values = self._drawn_first(rng)
            rest = self._model.draw_in_turn(rng, values)
            if rest is None:
                raise FloatingPointError("the observations could not be drawn one after another")
            values |= rest
        else:
            values = self._model.draw(free + self._model.observed, rng)
        return {name: values.pop(name) for name in free}, values

    def simulate_at_random(self, rng: np.random.Generator) -> Values:
        """The simulator's parameters and data, with even the prior's draws made by a call."""
        own = np.random.default_rng(rng.integers(2**63))
        return self._made(self._model.draw(self._model.free, own) if self._takes else {}, rng)

    def _made(self, truth: Values, rng: np.random.Generator) -> dict[str, Array]:
        assert self._simulator is not None
        made = self._simulator(rng=rng, **{name: truth[name] for name in self._takes})
        return {**truth, **self._checked(made)}

    def _checked(self, made: object) -> dict[str, Array]:
        if not isinstance(made, Mapping):
            raise InputError(f"the simulator must return a dict of arrays, not {made!r:.60}")
        model, feeds = self._model, self._observations.feeds
        if self._takes and (both := [name for name in model.free if name in made]):
            raise InputError(
                f"the simulator takes parameters from the model's prior, so it cannot also return "
                f"{', '.join(both)}. Take only rng to draw them all yourself"
            )
        values = self._split({name: self._array(name, value) for name, value in made.items()})
        observed = [name for name in model.observed if name in values]
        for name in observed:
            if sources := feeds[name] & {*values}:
                raise InputError(
                    f"the model makes {name} from {min(sources)}, so the simulator must return "
                    "only one of the two"
                )
        self._require_reachable(observed)
        reached = {*values} | self._observations.reread(observed)
        missing = [] if self._takes else [name for name in model.free if name not in values]
        missing += [k for k in model.observed if k not in values and not feeds[k] & reached]
        if missing or not values.keys() - model.free:
            raise InputError(f"the simulator must also return {', '.join(missing) or 'the data'}")
        return values

    def _split(self, values: dict[str, Array]) -> dict[str, Array]:
        """PyMC makes two variables of one with missing values, and imputes the second."""
        for name, gaps in self._observations.gaps.items():
            if name in values:
                whole = values.pop(name)
                values[f"{name}_observed"] = whole[~gaps]
                if not np.isnan(whole[gaps]).any():
                    values[f"{name}_unobserved"] = whole[gaps]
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

    def require_prior_honoured(self, data: Values) -> None:
        """Refuse a prior that the draws for the simulator would not follow, given its data."""
        if not self._takes:
            return
        model, simulated = self._model.model, {*self._observations.completed(data)}
        bearing = self._reading({*self._model.free}, model.potentials)
        likelihood = self._reading(simulated, model.potentials)
        if names := [name for name in bearing if name not in likelihood]:
            raise InputError(
                f"the pm.Potential {', '.join(names)} reads no simulated data, so it is a part of "
                f"the prior that forward sampling ignores. {_REMEDY}"
            )
        if names := self._reading(simulated - self.outcomes, model.free_RVs):
            raise InputError(
                f"the prior of {', '.join(names)} depends on data that the simulator makes, so it "
                f"cannot be drawn before them. {_REMEDY}"
            )

    def target(self, data: Values) -> Target:
        with COMPILING:
            _ = self._model.program.compiled
        return self._model.program.bind(self._observations.completed(data))

    def unconstrain(self, truth: Values, target: Target) -> Array:
        return self._model.unconstrain(truth, target.data)

    def on_edge(self, truth: Values, target: Target) -> list[str]:
        owners = np.repeat(self._model.free, list(target.program.sizes.values()))
        return list(dict.fromkeys(owners[np.isinf(self.unconstrain(truth, target))].tolist()))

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
    free = [rv.name for rv in model.free_RVs]
    names = argument_names(simulator, "simulator", free)
    if "rng" not in inspect.signature(simulator).parameters or {*names} - {"rng", *free}:
        raise InputError(
            f"the simulator must take rng, and may take any of {', '.join(free)}; "
            f"it takes {', '.join(argument_names(simulator, 'simulator')) or 'nothing'}"
        )
    if argument_names(simulator, "simulator") != names and _draws_its_own(simulator, free):
        return []
    return [name for name in names if name != "rng"]


def _draws_its_own(simulator: Simulator, free: Sequence[str]) -> bool:
    """``**kwargs`` alone does not say whether a simulator wants the parameters."""
    try:
        return free[0] in simulator(rng=np.random.default_rng(0))
    except Exception:
        return False
