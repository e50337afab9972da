"""Draw truths and data for a PyMC model, with the user's simulator or the model itself."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pymc as pm

from conjugate import InputError
from conjugate.arrays import Array, Values
from mcmc_models.compiler.generative import Generative, improper
from mcmc_models.copies import with_open_lengths
from mcmc_models.errors import ModelError
from mcmc_models.prior_draws import PriorDraws, prior_points
from mcmc_models.prior_parts import restricted
from validation.calibration.signatures import Simulator, argument_names
from validation.calibration.simulated_data import Inspector, require_reachable
from validation.calibration.subject import Simulated

_REMEDY = "Give a simulator(rng) that returns the parameters and the data"
_SURVEYED, _TRIAL_ORDERS = 60, 5


def undrawable(potentials: Iterable[str]) -> InputError:
    return InputError(
        f"the likelihood has a pm.Potential ({', '.join(potentials)}), from which no data can be "
        "drawn. Give a simulator, such as simulate(rng, theta) that returns the data"
    )


class Simulation:
    """``takes_parameters`` is False for a simulator that draws its own, and where there is none."""

    def __init__(
        self,
        model: pm.Model,
        simulator: Simulator | None,
        *,
        takes_parameters: bool,
        gaps: Mapping[str, Array],
        given_data: bool,
    ) -> None:
        self.model = Generative(model)
        self.model.program.bind().require_evaluable()
        self._simulator, self._given_data = simulator, given_data
        self._takes = self._arguments() if takes_parameters else []

        lengths = self._survey()
        simulated = {*lengths, *self.model.observed} - {*self.model.free}
        simulated |= self.model.observations.reread(self.model.observed)
        if simulator is None:
            simulated = simulated.union(*self.model.observations.feeds.values())
        varying = {name for name in lengths if len(lengths[name]) > 1} - {*self.model.free}
        self._open(varying)
        self.simulated = simulated
        self._drop_stale_arguments()

        first = self.model.program.bind()
        self.shapes = first.shapes(self.model.free)
        shapes = {name: np.shape(value) for name, value in first.data.items()} | self.shapes
        self._inspector = Inspector(self.model, shapes, gaps, varying, takes_parameters)
        #: What the likelihood describes, as opposed to covariates.
        self.outcomes = {*self.model.observed}.union(*self.model.observations.feeds.values())
        #: The Potentials in the likelihood. The others read no simulated data, and are prior.
        self.potentials = self._reading(simulated, self.model.model.potentials)
        #: The parameters whose prior is computed from the observations.
        self.peeking: list[str] = []
        self._prior: PriorDraws | None = None
        self._in_turn = False
        self.independent = simulator is not None
        self.draws_prior = not given_data and (simulator is None or takes_parameters)
        if self.draws_prior:
            self._plan_prior()
        if simulator is None:
            self._plan_data()

    def _reading(self, names: Collection[str], variables: Iterable[Any]) -> list[str]:
        return [v.name for v in variables if self.model.observations.read_by([v]) & {*names}]

    def _arguments(self) -> list[str]:
        model = self.model.model
        derived = [variable.name for variable in model.deterministics]
        made_of_data = self._reading(self.model.observed, model.deterministics)
        offered = self.model.free + [name for name in derived if name not in made_of_data]
        names = [k for k in argument_names(self._simulator, "simulator", offered) if k != "rng"]
        if {*names} - {*offered, *self.model.defaults}:
            raise InputError(
                f"the simulator must take rng, and may take any of {', '.join(offered)} and the "
                f"pm.Data; it takes {', '.join(argument_names(self._simulator, 'simulator'))}"
            )
        return names

    def _survey(self) -> dict[str, set[tuple[int, ...]]]:
        """The names that the simulator returns, and the lengths that it gives each."""
        lengths: dict[str, set[tuple[int, ...]]] = {}
        if self._simulator is None:
            return lengths
        target, rng = self.model.program.bind(), np.random.default_rng(0)
        moving = [name for name in self._takes if name not in target.data]
        rows = target.constrain(prior_points(target, _SURVEYED, rng), moving) if moving else {}
        fixed = {name: target.data[name] for name in self._takes if name not in moving}
        for row in range(_SURVEYED):
            given = fixed | {name: values[row, ...] for name, values in rows.items()}
            # Errors are for the rehearsal to explain.
            with suppress(Exception), np.errstate(all="ignore"):
                for name, value in self._call(given, rng).items():
                    lengths.setdefault(name, set()).add(np.shape(value)[:1])
        return lengths

    def _open(self, varying: set[str]) -> None:
        feeds = self.model.observations.feeds
        if names := [name for name in self.model.observed if varying & {name, *feeds[name]}]:
            self.model = Generative(with_open_lengths(self.model.model, names))

    def _drop_stale_arguments(self) -> None:
        """A deterministic of simulated covariates is not known before they are."""
        stale = self._reading(self.simulated, self.model.model.deterministics)
        asked = argument_names(self._simulator, "simulator") if self._takes else []
        if names := [name for name in stale if name in asked]:
            raise InputError(
                f"{', '.join(names)} depends on data that the simulator makes, so the simulator "
                "cannot take it. Take the parameters, and compute it"
            )
        self._takes = [name for name in self._takes if name not in stale]

    def _plan_prior(self) -> None:
        model, observations = self.model.model, self.model.observations
        if names := improper(model):
            raise InputError(
                f"the prior of {', '.join(names)} is improper, so no true value can be drawn from "
                "it. Give it a proper prior, or calibrate near your real data with given_data=True"
            )
        if names := self._reading(self.simulated - self.outcomes, model.free_RVs):
            raise InputError(
                f"the prior of {', '.join(names)} depends on data that the simulator makes, so it "
                f"cannot be drawn before them. {_REMEDY}"
            )
        factors = [
            k for k in self._reading(self.model.free, model.potentials) if k not in self.potentials
        ]
        if factors or restricted(model):
            self._prior = PriorDraws(self.model.program, factors)
            try:
                self._prior.draw(np.random.default_rng(0))
            except ModelError as error:
                raise InputError(f"{error}. {_REMEDY}, or use given_data=True") from error

        self.peeking = self._reading(observations.reread(self.model.observed), model.free_RVs)
        if self.peeking and self._has_order(lambda rng: {}):
            # These are states that follow earlier observations, and no data are used twice.
            if self._simulator is not None or self._prior is not None:
                raise InputError(
                    f"{', '.join(self.peeking)} depends on earlier observations, so it cannot be "
                    f"drawn before them. {_REMEDY}"
                )
            self.peeking = []

    def _plan_data(self) -> None:
        model = self.model
        if self.potentials:
            raise undrawable(self.potentials)
        require_reachable(model, model.observed)
        readers = self._reading(model.observations.reread(model.observed), model.model.observed_RVs)
        self._in_turn = bool(readers)
        if readers and not self._has_order(self._drawn_first):
            raise InputError(
                f"the distribution of {', '.join(readers)} is computed from its own observations, "
                "and in no order can they be drawn one after another, so it uses its data twice. "
                "To test it all the same, give a simulator"
            )

    def _has_order(self, first: Callable[[np.random.Generator], Values]) -> bool:
        rngs = map(np.random.default_rng, range(_TRIAL_ORDERS))
        return all(self.model.draw_in_turn(rng, first(rng)) is not None for rng in rngs)

    def _drawn_first(self, rng: np.random.Generator) -> Values:
        """The parameters, unless they can be drawn along with the data."""
        apart = self.peeking or self._prior or self._given_data
        return self.parameters(rng) if apart else {}

    def parameters(self, rng: np.random.Generator) -> Values:
        """A draw from the prior; given data, which may have none, a point near PyMC's start."""
        if self._given_data:
            target = self.model.program.bind()
            jitter = rng.normal(0, 10 ** rng.uniform(-3, 0), len(target.start))
            return target.constrain(target.start + jitter)
        return self._prior.draw(rng) if self._prior else self.model.draw(self.model.free, rng)

    def simulate(self, rng: np.random.Generator) -> Simulated:
        if self._simulator is None:
            truth = self._drawn_first(rng)
        else:
            truth = self.parameters(rng) if self._takes else {}
        values = self.completed(truth, rng)
        return {name: values.pop(name) for name in self.model.free}, values

    def at_random(self, rng: np.random.Generator) -> Values:
        """The simulator's parameters and data, with even the prior's draws made by a call."""
        own = np.random.default_rng(rng.integers(2**63))
        return self.completed(self.parameters(own) if self._takes else {}, rng)

    def completed(self, truth: Values, rng: np.random.Generator) -> dict[str, Array]:
        """These parameters, and data at them. With none, the parameters are drawn too."""
        model = self.model
        truth = {name: np.asarray(value, model.model[name].dtype) for name, value in truth.items()}
        if self._simulator is not None:
            return truth | self._inspector.checked(self._call(self._offered(truth), rng))
        if not self._in_turn:
            names = [name for name in model.free + model.observed if name not in truth]
            return truth | model.draw(names, rng, truth)
        rest = model.draw_in_turn(rng, truth)
        if rest is None:
            raise FloatingPointError("the observations could not be drawn one after another")
        return truth | rest

    def _offered(self, truth: Values) -> Values:
        values = {**self.model.defaults, **truth}
        if derived := [name for name in self._takes if name not in values]:
            row = {name: value[None] for name, value in truth.items()}
            _, rows = self.model.score(row, self.model.defaults, derived)
            values |= {name: value[0, ...] for name, value in rows.items()}
        return {name: values[name] for name in self._takes}

    def _call(self, given: Values, rng: np.random.Generator) -> Any:
        assert self._simulator is not None
        return self._simulator(rng=rng, **{name: np.array(value) for name, value in given.items()})
