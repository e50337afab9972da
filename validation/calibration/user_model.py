"""A user's PyMC or Bambi model as the subject of calibration."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
from pymc.variational.minibatch_rv import MinibatchRandomVariable

from conjugate import InputError
from conjugate.arrays import Array, Values
from conjugate.parameters import label
from mcmc_models.compiler import generative
from mcmc_models.compiler.augmented import Augmented
from mcmc_models.compiler.forward import parents
from mcmc_models.compiler.graphs import COMPILING
from mcmc_models.compiler.observations import Observations
from mcmc_models.compiler.program import Program, Target
from mcmc_models.intake import as_pymc, reported
from mcmc_models.labels import entry_labels
from mcmc_models.overflow import overflowing_priors
from mcmc_models.pruning import pruned
from validation.calibration.quantities import Functions, arguments
from validation.calibration.signatures import Simulator, argument_names, require_rng
from validation.calibration.simulation import Simulation, undrawable
from validation.calibration.subject import Simulated, Subject, chosen, joined, rounded_to_edge
from validation.calibration.unused_data import data_findings
from validation.core.errors import error_text
from validation.core.findings import Finding
from validation.fitters.model_errors import model_errors

_OVERFLOW_DRAWS = 200
#: The log likelihood of a larger count is lost in rounding.
_LARGEST_COUNT = 1e12


@dataclass(frozen=True, eq=False)
class Recipe:
    model: Any
    simulator: Simulator | None = None
    quantities: Functions | None = None
    var_names: object = None
    given_data: bool = False
    #: True for a sampler that cannot move a discrete variable.
    needs_gradient: bool = True
    #: False keeps continuous predictive nodes, which the checkpoints of 0.1.0 rank.
    prune: bool = True


class ModelSubject(Subject):
    has_real_data = True

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self.independent = recipe.simulator is not None
        self.given_data = recipe.given_data
        try:
            with COMPILING, model_errors():
                self._prepare(as_pymc(recipe.model))
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"PyMC cannot evaluate the model: {error_text(error)}") from error

    def __reduce__(self) -> tuple[Any, ...]:
        # Machine code does not travel; another process compiles its own.
        return type(self), (self._recipe,)

    def _prepare(self, whole: pm.Model) -> None:
        recipe = self._recipe
        returned = _own_parameters(recipe, whole)
        available = [variable.name for variable in [*whole.free_RVs, *whole.deterministics]]
        asked = chosen(recipe.var_names, available, [])
        asked += [name for names in arguments(recipe.quantities or {}).values() for name in names]
        model = pruned(whole, keep=asked + _worth_keeping(whole, recipe, returned))
        _require_calibratable(model, recipe)
        self._left_out = [rv.name for rv in whole.free_RVs if rv.name not in model.named_vars]

        imputes = self.independent and any(name.endswith("_unobserved") for name in available)
        self.simulation = Simulation(
            model,
            recipe.simulator,
            takes_parameters=self.independent and returned is None,
            gaps=Observations(Program(whole)).gaps if imputes else {},
            given_data=self.given_data,
        )
        self._model = forwards = self.simulation.model
        program = forwards.program
        self._augmented = (
            Augmented(program, self.simulation.potentials) if self.given_data else None
        )

        self.shapes = self.simulation.shapes
        usual = reported(model) if _is_bambi(recipe.model) else forwards.free
        self.ranked = chosen(recipe.var_names, available, usual)
        derived = [variable.name for variable in model.deterministics]
        wanted = arguments(recipe.quantities or {}, derived).values()
        self._derived = [
            k for k in derived if k in self.ranked or any(k in each for each in wanted)
        ]
        self._all_shapes = self.shapes | (
            program.bind().shapes(self._derived) if self._derived else {}
        )
        observed = f" given {', '.join(forwards.observed)}" if forwards.observed else ""
        kind = "Bambi" if _is_bambi(recipe.model) else "PyMC"
        self.description = f"A {kind} model of {', '.join(usual)}{observed}"

    def simulate(self, rng: np.random.Generator) -> Simulated:
        return self.simulation.simulate(rng)

    def data_at(self, truth: Values, rng: np.random.Generator) -> Values:
        values = self.simulation.completed(truth, rng)
        return {name: value for name, value in values.items() if name not in self.shapes}

    def _bound(self, data: Values) -> Target:
        return self._model.program.bind(self._model.observations.completed(data))

    def target(self, data: Values) -> Target:
        if self._augmented is None:
            return self._bound(data)
        return self._augmented.bind(self._bound(data).data if data else {})

    def whole(self, data: Values) -> Values:
        return {k: value for k, value in self._bound(data).data.items() if not k.startswith("#")}

    def shown(self, data: Values) -> Values:
        """Given data, the new rows go below the real ones, in covariates of that length too."""
        new = self.whole(data)
        if not (self.given_data and data):
            return new
        real, simulated = dict(self.whole({})), self.simulation.simulated | self.simulation.outcomes
        lengths = {real[name].shape[:1] for name in simulated & {*real}} - {()}
        by_row = [name for name in real if name in simulated or real[name].shape[:1] in lengths]
        return real | {name: joined(real[name], new[name]) for name in by_row}

    def score(self, rows: Values, data: Values) -> tuple[Values, Values]:
        log_likelihood, derived = self._model.score(rows, self._bound(data).data, self._derived)
        return {"log likelihood": log_likelihood}, derived

    def entries(self, name: str) -> dict[str, int]:
        labels = entry_labels(self._model.model, name, self._all_shapes[name])
        return {each: position for position, each in enumerate(labels)}

    def numbered(self, name: str) -> list[str]:
        return [label(name, index) for index in np.ndindex(self._all_shapes[name])]

    def unconstrain(self, truth: Values, data: Values) -> Array:
        return self._model.unconstrain(truth, self._bound(data).data)

    def require_sound(self, truth: Values, data: Values) -> None:
        owners = np.repeat(self._model.free, list(self._model.program.sizes.values()))
        on_edge = np.isinf(self.unconstrain(truth, data))
        if on_edge.any() and not self.given_data:
            raise rounded_to_edge(list(dict.fromkeys(owners[on_edge].tolist())))
        for name, values in data.items():
            largest = _LARGEST_COUNT if values.dtype.kind == "i" else np.finfo(float).max
            if name in self.simulation.outcomes and np.any(abs(values) > largest):
                raise OverflowError(f"the simulated {name} is too large to compute with")
        at_ends = [
            k for k, v in data.items() if v.dtype.kind == "f" and ((v == 0) | (v == 1)).any()
        ]
        if at_ends and not self.independent:
            statistics, _ = self.score({k: value[None] for k, value in truth.items()}, data)
            if not np.isfinite(statistics["log likelihood"]).all():
                raise FloatingPointError(
                    f"the simulated {', '.join(at_ends)} was rounded to the edge of its support"
                )

    def findings(self, trials: Sequence[Simulated], sampled: bool) -> list[Finding]:
        found = []
        if self.simulation.peeking:
            found.append(Finding("prior reads data", ", ".join(self.simulation.peeking)))
        for rv in self._model.program.model.observed_RVs:
            if isinstance(rv.owner.op, MinibatchRandomVariable):
                found.append(Finding("total size", rv.name))
        if sampled:
            found += data_findings(self.simulation, self.target, self.unconstrain, trials)
        if self._left_out:
            found.append(Finding("predictive nodes", ", ".join(self._left_out)))
        return found if self.independent else [*found, Finding("own simulator")]

    def overflowing(self) -> Mapping[str, float]:
        blamed, target = Counter[str](), self._model.program.bind()
        for seed in range(_OVERFLOW_DRAWS if self.simulation.draws_prior else 0):
            with suppress(Exception):
                truth = self.simulation.parameters(np.random.default_rng(seed))
                blamed.update(overflowing_priors(target, truth))
        return {name: count / _OVERFLOW_DRAWS for name, count in blamed.most_common()}


def _is_bambi(model: Any) -> bool:
    return hasattr(model, "formula")


def _own_parameters(recipe: Recipe, model: pm.Model) -> list[str] | None:
    """The names that the simulator returns, if it draws the parameters itself."""
    simulator, returned = recipe.simulator, []
    if simulator is None:
        return None
    require_rng(simulator)
    if {*argument_names(simulator, "simulator")} - {"rng"}:
        return None
    for seed in range(10):
        with suppress(Exception):
            returned = list(simulator(rng=np.random.default_rng(seed)))
            break
    # **kwargs alone does not say whether it wants the parameters.
    free = [rv.name for rv in model.free_RVs]
    if free[0] in argument_names(simulator, "simulator", free) and not {*free} & {*returned}:
        return None
    if recipe.given_data:
        raise InputError(
            "given data, the truths come from a fit, so the simulator must take the parameters "
            "by name, as in simulate(rng, theta), and return the data"
        )
    return returned


def _worth_keeping(model: pm.Model, recipe: Recipe, returned: list[str] | None) -> list[str]:
    """Free variables to rank even if nothing observed depends on them."""
    if returned is not None:
        return returned + [f"{name}_unobserved" for name in returned if _is_continuous(model, name)]
    kept = argument_names(recipe.simulator, "simulator") if recipe.simulator else []
    for rv in model.free_RVs:
        # One with no parents is no prediction, but a parameter that the likelihood forgot.
        is_prediction = bool(parents(model, rv)) and "_unobserved" not in rv.name
        if _is_continuous(model, rv.name) and not (is_prediction and recipe.prune):
            kept.append(rv.name)
    return kept


def _is_continuous(model: pm.Model, name: str) -> bool:
    return name in model.named_vars and model[name].dtype.startswith("float")


def _require_calibratable(model: pm.Model, recipe: Recipe) -> None:
    if not model.free_RVs:
        raise InputError("the data depend on no free parameter, so there is nothing to calibrate")
    if recipe.needs_gradient and (names := generative.discrete(model)):
        raise InputError(
            f"the model has discrete parameters ({', '.join(names)}), which NUTS cannot sample. "
            'Sum them out, with pm.Mixture for instance, or use sampler="pymc" or a function'
        )
    if not model.observed_RVs and not model.potentials:
        raise InputError(
            "the model observes nothing, so its posterior is its prior. Give the likelihood "
            "observed= an array of the right shape; its values are not used"
        )
    if not model.observed_RVs and recipe.simulator is None:
        raise undrawable(potential.name for potential in model.potentials)
