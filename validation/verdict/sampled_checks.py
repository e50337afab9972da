"""Run both checks on a PyMC model: ours for a prior, or the user's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from conjugate import Family, InputError
from conjugate.arrays import Array, Values
from mcmc_models.compiler import generative
from mcmc_models.compiler.prediction import predict
from mcmc_models.compiler.program import Target
from mcmc_models.samplers import Run, SamplerError, sample
from mcmc_models.targets import target_of
from validation.core.findings import Finding
from validation.core.results import Verdict
from validation.core.seeds import stream
from validation.fitters.bridge import as_numbers, target_for
from validation.fitters.model_errors import model_errors
from validation.references.closed_form import ClosedForm
from validation.verdict.comparison import Comparison, DrawsOrigin, build_comparison
from validation.verdict.density.check import Evidence, check_density
from validation.verdict.density.result import DensityCheck
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.predictive import PredictiveTransform
from validation.verdict.draws.reference_judge import ReferenceJudge
from validation.verdict.draws.result import DrawsCheck
from validation.verdict.draws.sequential import sample_and_judge
from validation.verdict.effort import Effort
from validation.verdict.variables import Translation, Variables

#: From the draws wanted of each chain, and a generator, to a run.
type Source = Callable[[int, np.random.Generator], Run]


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
    predicted = predictions.transform.labels if predictions else ()
    judge = ReferenceJudge(ClosedForm(posterior, prior), predicted)
    source = sampler_of(target, names, effort)
    return check_sampler(source, dict, judge, density, effort, predictions)


def check_user_model(
    model: Any, posterior: Family, variables: Variables | None, effort: Effort
) -> Comparison:
    with model_errors():
        target = target_of(model)
    model = target.program.model
    if discrete := generative.discrete(model):
        raise InputError(
            f"{', '.join(discrete)} is discrete, and NUTS cannot sample it: sum it out, or pass "
            "draws to compare()"
        )
    available = [variable.name for variable in [*model.free_RVs, *model.deterministics]]
    translate = Translation(posterior.parameters, available, variables, "the model")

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
    source = sampler_of(target, translate.needed, effort)
    judge = ReferenceJudge(ClosedForm(posterior))
    with model_errors():
        return check_sampler(source, partial(parameters, axes=2), judge, density, effort)


@dataclass(frozen=True)
class _Predictions:
    target: Target
    transform: PredictiveTransform

    def uniforms(self, draws: Values, rng: np.random.Generator) -> Array:
        return self.transform(predict(self.target, draws, rng), rng)


def sampler_of(
    target: Target, names: list[str], effort: Effort, target_accept: float | None = None
) -> Source:
    def source(count: int, rng: np.random.Generator) -> Run:
        settings: dict[str, Any] = {"chains": effort.chains, "tune": effort.tune, "names": names}
        return sample(
            target, effort.sampler, draws=count, rng=rng, target_accept=target_accept, **settings
        )

    return source


def check_sampler(
    source: Source,
    to_parameters: Callable[[Values], Values],
    judge: Judge,
    density: DensityCheck | None,
    effort: Effort,
    predictions: _Predictions | None = None,
) -> Comparison:
    rng = stream(effort.seed, "sampling")
    records: list[DrawsOrigin] = []

    def extend(count: int) -> None:
        run = source(count, rng)
        draws = to_parameters(run.draws)
        judge.add(draws, predictions.uniforms(draws, rng) if predictions else None)
        records.append(DrawsOrigin(run.sampler, effort.seed, run.divergences, run.seconds))

    try:
        check = sample_and_judge(extend, judge, effort.standard, effort.chains, effort.draws)
    except SamplerError as error:
        stopped = Finding("sampler stopped", details={"error": str(error)})
        check = DrawsCheck(Verdict.FAIL, (stopped,), "sampler error")
    first = records[0] if records else DrawsOrigin(effort.sampler, effort.seed)
    origin = replace(first, divergences=sum(each.divergences or 0 for each in records))
    return build_comparison(judge, check, effort.standard, origin, density)
