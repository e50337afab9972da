"""From a user's arguments to what is on trial: a subject, and a fitter for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from conjugate import Family, InputError
from mcmc_models.intake import is_model
from validation.calibration.own_prior import PriorSubject
from validation.calibration.quantities import Functions
from validation.calibration.signatures import Simulator
from validation.calibration.simulator_only import SimulatorSubject
from validation.calibration.subject import Subject
from validation.core.fitter import Fitter
from validation.fitters.function import FitFunction, FunctionFitter
from validation.verdict.effort import SAMPLERS, require_sampler

SAMPLER_NAMES = tuple(dict.fromkeys([*SAMPLERS, "advi"]))
_NEEDING_GRADIENTS = ("nutpie", "numpyro", "advi")


@dataclass(frozen=True, eq=False)
class Options:
    model: Any
    simulator: Simulator | None
    sampler: str | FitFunction
    quantities: Functions
    observed: object
    var_names: object
    given_data: bool | Mapping[str, Any]
    n: int | None
    design: object

    def __post_init__(self) -> None:
        if not callable(self.sampler):
            if self.sampler not in SAMPLER_NAMES:
                raise InputError(
                    f"there is no sampler {self.sampler!r:.60}; choose from "
                    f"{', '.join(SAMPLER_NAMES)}, or give a function fit(data, rng)"
                )
            if self.sampler in SAMPLERS:
                require_sampler(self.sampler)
        if not isinstance(self.given_data, bool | Mapping):
            raise InputError(f"given_data must be True or False, not {self.given_data!r:.60}")
        if not isinstance(self.model, Family) and (self.n is not None or self.design is not None):
            raise InputError("n and design go with a prior; a model or a simulator has its own")
        if self.model is not None and self.observed is not None:
            raise InputError("observed goes with a simulator and no model; a model names its own")

    def subject(self, prune: bool) -> Subject:
        if self.model is None:
            return self._without_a_model()
        if isinstance(self.model, Family):
            return self._of_a_prior()
        if not is_model(self.model):
            raise InputError(
                f"model must be a PyMC model or a prior, or a Bambi model, not {self.model!r:.60}"
            )
        if isinstance(self.given_data, Mapping):
            raise InputError("a model holds its own data, so say given_data=True")

        from validation.calibration.user_model import ModelSubject, Recipe

        recipe = Recipe(
            self.model,
            self.simulator,
            self.quantities,
            self.var_names,
            self.given_data,
            needs_gradient=self.sampler in _NEEDING_GRADIENTS,
            prune=prune,
        )
        return ModelSubject(recipe)

    def _without_a_model(self) -> Subject:
        if self.simulator is None or not callable(self.sampler):
            raise InputError(
                "give a model or a prior; or else both a simulator and, as the sampler, a "
                "function fit(data, rng)"
            )
        if self.given_data is True:
            raise InputError("with no model, give the real data themselves: given_data={'y': y}")
        real = self.given_data if isinstance(self.given_data, Mapping) else None
        return SimulatorSubject(self.simulator, self.observed, self.var_names, real, self.sampler)

    def _of_a_prior(self) -> Subject:
        if self.simulator is not None:
            raise InputError("a simulator goes with a PyMC model; a prior simulates its own data")
        if self.given_data:
            raise InputError(
                "a conjugate posterior is a prior of the same family, so to calibrate given data, "
                "pass prior.update(y) as the model"
            )
        return PriorSubject(self.model, self.n, self.design, self.var_names)

    def fitter(self, subject: Subject, chain: Mapping[str, Any]) -> Fitter:
        if callable(self.sampler):
            return FunctionFitter(self.sampler, subject.shown, subject.shapes)

        from validation.fitters.sampled import SampledFitter

        return SampledFitter(subject.target, list(subject.shapes), sampler=self.sampler, **chain)
