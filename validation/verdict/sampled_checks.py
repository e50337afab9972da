"""Run both checks on a PyMC model: ours for a prior, or the user's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pymc as pm

from conjugate import Family, InputError
from conjugate.arrays import Array, Values
from mcmc_models.compiler import generative
from mcmc_models.compiler.prediction import predict
from mcmc_models.compiler.program import Program, Target
from mcmc_models.samplers import SamplerError, sample
from validation.core.findings import Finding
from validation.core.reference import Reference
from validation.core.results import Verdict
from validation.core.seeds import stream
from validation.fitters.bridge import as_numbers, target_for
from validation.fitters.model_errors import model_errors
from validation.references.closed_form import ClosedForm
from validation.verdict.comparison import Comparison, Provenance, build_comparison
from validation.verdict.density.check import Evidence, check_density
from validation.verdict.density.result import DensityCheck
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.predictive import PredictiveTransform
from validation.verdict.draws.result import DrawsCheck
from validation.verdict.draws.sequential import sample_and_judge
from validation.verdict.effort import Effort
from validation.verdict.variables import Translation, Variables


def own_density(prior: Family, data: Values, target: Target | None = None) -> DensityCheck:
    """Of our model of this prior, or of a ``target`` that claims to be the same model."""
    target = target or target_for(prior, data)
    names = [parameter.name for parameter in prior.parameters]
    evidence = Evidence.of(prior, data, [*as_numbers(prior).constants().values(), *data.values()])
    posterior = prior.absorb(prior.statistics(data))
    return check_density(
        target, posterior, lambda points: target.constrain(points, names), evidence
    )


def check_own_model(prior: Family, data: Values, effort: Effort) -> Comparison:
    posterior = prior.absorb(prior.statistics(data))
    posterior.require_proper("posterior to check without data")
    target, names = target_for(prior, data), [p.name for p in prior.parameters]
    density, predictions = own_density(prior, data, target), None
    if all(map(np.size, data.values())):
        row, design = prior.one_more(data)
        predictions = _Predictions(
            target_for(prior, row), PredictiveTransform(posterior.predictive(**design))
        )
    reference = ClosedForm(posterior, prior)
    return _check_sampler(target, names, dict, reference, density, effort, predictions)


def check_user_model(
    model: Any, posterior: Family, variables: Variables | None, effort: Effort
) -> Comparison:
    if not isinstance(model, pm.Model) or not model.free_RVs:
        raise InputError(f"model must be a pm.Model with free variables, not {model!r:.60}")
    if discrete := generative.discrete(model):
        raise InputError(
            f"{', '.join(discrete)} is discrete, and NUTS cannot sample it: sum it out, or pass "
            "draws to compare()"
        )
    available = [variable.name for variable in [*model.free_RVs, *model.deterministics]]
    translate = Translation(posterior.parameters, available, variables, "the model")
    with model_errors():
        target = Program(model).bind()
        target.require_evaluable()

    def parameters(values: Values, axes: int) -> Values:
        translated = translate(values)
        for parameter in posterior.parameters:
            value = translated[parameter.name]
            if value.shape[axes:] not in (parameter.shape, parameter.shape or (1,)):
                raise InputError(
                    f"{parameter.name} has shape {value.shape[axes:]} in the model, but "
                    f"{parameter.shape} in the posterior"
                )
            translated[parameter.name] = value.reshape(value.shape[:axes] + parameter.shape)
        return translated

    density = check_density(
        target, posterior, lambda points: parameters(target.constrain(points, translate.needed), 1)
    )
    to_parameters = partial(parameters, axes=2)
    reference = ClosedForm(posterior)
    return _check_sampler(target, translate.needed, to_parameters, reference, density, effort)


@dataclass(frozen=True)
class _Predictions:
    target: Target
    transform: PredictiveTransform

    def uniforms(self, draws: Values, rng: np.random.Generator) -> Array:
        return self.transform(predict(self.target, draws, rng), rng)


def _check_sampler(
    target: Target,
    names: list[str],
    to_parameters: Callable[[Values], Values],
    reference: Reference,
    density: DensityCheck,
    effort: Effort,
    predictions: _Predictions | None = None,
) -> Comparison:
    judge = Judge(reference, predictions.transform.labels if predictions else ())
    rng = stream(effort.seed, "sampling")
    divergences: list[int] = []
    seconds: list[float] = []

    def extend(count: int) -> None:
        run = sample(
            target,
            effort.sampler,
            chains=effort.chains,
            draws=count,
            tune=effort.tune,
            rng=rng,
            names=names,
        )
        draws = to_parameters(run.draws)
        judge.add(draws, predictions.uniforms(draws, rng) if predictions else None)
        divergences.append(run.divergences)
        seconds.append(run.seconds)

    try:
        check = sample_and_judge(extend, judge, effort.standard, effort.chains, effort.draws)
    except SamplerError as error:
        stopped = Finding("sampler stopped", details={"error": str(error)})
        check = DrawsCheck(Verdict.FAIL, (stopped,), "sampler error")
    provenance = Provenance(
        effort.sampler, effort.seed, sum(divergences), next(iter(seconds), None)
    )
    return build_comparison(judge, check, effort.standard, provenance, density)
