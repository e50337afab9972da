"""The checks against a posterior that has no closed form: a model's, or that of trusted draws."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Values
from mcmc_models.compiler.graphs import generators
from mcmc_models.compiler.program import Target
from mcmc_models.errors import ModelError
from mcmc_models.intake import reported
from mcmc_models.samplers import Run, sample
from validation.core.findings import Finding
from validation.core.results import Verdict
from validation.core.seeds import stream
from validation.fitters.model_errors import model_errors
from validation.references.chains import APART
from validation.references.from_points import trusted_reference
from validation.references.model_target import continuous_target
from validation.references.numerical import NumericalPosterior, followed
from validation.references.posterior import PosteriorDraws, posterior_draws
from validation.verdict import model_basis
from validation.verdict.comparison import Comparison, density_alone
from validation.verdict.density import coordinates
from validation.verdict.density.result import DensityCheck
from validation.verdict.density.two_models import NEGLIGIBLE, check_two_densities, evenly_weighted
from validation.verdict.draws import inputs
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.reference_judge import ReferenceJudge
from validation.verdict.draws.result import Standard
from validation.verdict.draws.trusted import longest_time, read_trusted
from validation.verdict.effort import Effort
from validation.verdict.model_basis import ModelBasis, locate, variable_names
from validation.verdict.sampled_checks import Source, check_sampler, sampler_of
from validation.verdict.variables import Translation, Variables

#: Of each chain, where a second model's own draws are all the reference there is.
_REFERENCE_DRAWS = 20_000
#: A deterministic is compared at as many draws as hold this many numbers.
_MOST_NUMBERS = 2**22
#: Findings on two densities to which a sampler's draws could add nothing.
_BEYOND_DRAWS = ("deterministic differs", "improper", "no density", "no draws")


def judge_against_model(
    draws: Any, posterior: Any, variables: Variables | None, standard: Standard, seed: int
) -> Judge:
    """A judge that has seen the draws. ``posterior`` is a model, or a result of ``integrate``."""
    available = [str(name) for name in inputs.variables_of(draws)]
    integral = posterior if isinstance(posterior, NumericalPosterior) else None
    target = integral.target if integral else continuous_target(posterior)
    rules = locate(target, available, variables)
    model_basis.require_enough(target, list(rules), available)
    with model_errors():
        if integral:
            basis = ModelBasis(target, integral)
        else:
            basis = ModelBasis.gather(target, standard.tolerance, seed)
        judge, parameters = basis.judge(list(rules), standard.tolerance)
        rules = {parameter.name: rules[parameter.name] for parameter in parameters}
        judge.add(inputs.read(draws, parameters, rules, model_basis.model_axes(target)))
    return judge


def check_own_posterior(model: Any, effort: Effort) -> Comparison:
    """The sampler, against the posterior that the model's own density defines."""
    target = continuous_target(model)
    tolerance = effort.standard.tolerance
    with model_errors():
        basis = ModelBasis.gather(target, tolerance, effort.seed)
        judge, parameters = basis.judge(reported(target.program.model), tolerance)
        names = [parameter.name for parameter in parameters]
        return check_sampler(sampler_of(target, names, effort), dict, judge, None, effort)


def check_against_trusted(
    model: Any, trusted: Any, variables: Variables | None, effort: Effort
) -> Comparison:
    target = continuous_target(model)
    reference, axes = read_trusted(trusted)
    translate = Translation(reference.parameters, variable_names(target), variables, "the model")
    own_axes = model_basis.model_axes(target)

    def to_parameters(draws: Values) -> Values:
        named = {
            name: inputs.with_axes(values, own_axes.get(name)) for name, values in draws.items()
        }
        return inputs.read(named, reference.parameters, variables, axes)

    source = sampler_of(target, translate.needed, effort)
    with model_errors():
        return check_sampler(source, to_parameters, ReferenceJudge(reference), None, effort)


def check_two_models(
    model: Any, other_model: Any, variables: Variables | None, effort: Effort
) -> Comparison:
    """By density where that can decide, and otherwise by draws of the variables that they share."""
    integral = other_model if isinstance(other_model, NumericalPosterior) else None
    target = continuous_target(model)
    other = integral.target if integral else continuous_target(other_model)
    rules = locate(other, variable_names(target), variables)
    if not rules:
        raise InputError(
            f"the models share no variable: one has {', '.join(variable_names(target)[:30])}, and "
            f"the other {', '.join(variable_names(other)[:30])}. Map them with variables="
        )
    with model_errors():
        whole = cache(partial(posterior_draws, rng=stream(effort.seed, "posteriors")))
        density = _two_densities(target, other, rules, whole, effort.seed)
        if density.verdict is Verdict.PASS or density.finding.kind in _BEYOND_DRAWS:
            return density_alone(density, effort.standard, effort.seed)
        tolerance = effort.standard.tolerance
        basis = (
            ModelBasis(other, integral)
            if integral
            else ModelBasis.gather(other, tolerance, effort.seed)
        )
        own = ModelBasis.gather(target, 0.15, effort.seed + 1)
        for name, each in (("first", own), ("second", basis)):
            if not each.reliable and _has_parts(whole(each.target)):
                if density.verdict is not Verdict.FAIL:
                    density = DensityCheck(Verdict.INCONCLUSIVE, Finding("modes unweighed", name))
                return density_alone(density, effort.standard, effort.seed)
        judge, names = _judge_of_shared(basis, list(rules), effort)
        translation = _Shared(target, other, {name: rules[name] for name in names})
        source = _surest_source(own, translation.needed, effort)
        if density.verdict is None:
            details = {**density.finding.details, "shared": ", ".join(names)}
            density = DensityCheck(None, replace(density.finding, details=details))
        result = check_sampler(source, translation, judge, density, effort)
    return replace(result, two_models=True)


class _Shared:
    """The other model's variables from this one's, in the other's order of coordinates."""

    def __init__(self, target: Target, other: Target, rules: Variables) -> None:
        self._parameters = model_basis.parameters_of(other, list(rules))
        self._rules = rules
        self._axes = model_basis.model_axes(target), model_basis.model_axes(other)
        self._target = target
        self.needed = Translation(
            self._parameters, variable_names(target), rules, "the model"
        ).needed

    def __call__(self, draws: Values) -> Values:
        own, theirs = self._axes
        named = {name: inputs.with_axes(values, own.get(name)) for name, values in draws.items()}
        return inputs.read(named, self._parameters, self._rules, theirs)

    def at(self, points: Array) -> Values:
        found = self(self._target.constrain(points[None], self.needed))
        return {name: values[0] for name, values in found.items()}


def _has_parts(posterior: PosteriorDraws) -> bool:
    """Whether a sampler could stay in one part of it."""
    apart = posterior.chains is not None and posterior.chains.r_hat > APART
    return apart or (posterior.modes is not None and len(posterior.modes.weighty) > 1)


def _two_densities(
    target: Target,
    other: Target,
    rules: Variables,
    whole: Callable[[Target], PosteriorDraws],
    seed: int,
) -> DensityCheck:
    sizes = {"other": other.program.dimension}
    unlike = DensityCheck(None, Finding("other parameters", None, target.program.dimension, sizes))
    forward = _crossing(target, other, rules)
    # A rule of the user's works one way only.
    plain = {name: name for name, rule in rules.items() if rule == name}
    backward = _crossing(other, target, plain)
    names = ("first", "second")
    if not forward:
        target, other, rules, names = other, target, plain, ("second", "first")
        forward, backward = backward, None
    if not forward or target.program.dimension != other.program.dimension:
        return unlike
    rng = stream(seed, "densities")
    density = check_two_densities(whole(target), whole(other), forward, backward, names, rng)
    if density and density.verdict is Verdict.PASS:
        points = evenly_weighted(whole(target), rng)
        images = forward(points)
        inside = np.isfinite(images).all(1)
        for name, rule in rules.items():
            if finding := _differing(target, other, name, rule, points[inside], images[inside]):
                return replace(density, verdict=Verdict.FAIL, finding=finding)
    return density or unlike


@np.errstate(all="ignore")
def _differing(
    target: Target, other: Target, name: str, rule: Any, points: Array, images: Array
) -> Finding | None:
    """Equal densities say nothing of a deterministic. One that draws at random is passed over."""
    for each in (target, other) if rule == name else (other,):
        model = each.program.model
        if name not in reported(model) or generators(each.program.at_point([model[name]])):
            return None
    count = max(_MOST_NUMBERS // max(math.prod(other.shapes([name])[name]), 1), 12)
    theirs = other.constrain(images[:count], [name])[name].astype(float)
    try:
        ours = _Shared(target, other, {name: rule}).at(points[:count])[name]
    except InputError:
        # With another shape, it is another quantity under the same name.
        return None
    slack = 1e-5 * np.nan_to_num(coordinates.spread(theirs))
    differs = ~np.isclose(ours, theirs, rtol=1e-6, atol=slack, equal_nan=True)
    if differs.reshape(len(differs), -1).any(1).mean() <= NEGLIGIBLE:
        return None
    row, *entry = np.argwhere(differs)[0]
    label = np.reshape(other.labels([name])[name], differs.shape[1:])[*entry]
    values = sorted([ours[row, *entry], theirs[row, *entry]])
    return Finding("deterministic differs", str(label), details={"values": values})


def _crossing(target: Target, other: Target, rules: Variables) -> Callable[[Array], Array] | None:
    """None unless the variables in ``rules`` give the other model's point."""
    with suppress(ModelError):
        needed = model_basis.solvable_from(other, list(rules))
        shared = _Shared(target, other, {name: rules[name] for name in needed})
        return lambda points: other.unconstrain(shared.at(points))
    return None


def _judge_of_shared(
    basis: ModelBasis, names: list[str], effort: Effort
) -> tuple[Judge, list[str]]:
    """Stein scores need all of the model's variables. With only some, its own draws must do."""
    try:
        judge, parameters = basis.judge(names, effort.standard.tolerance)
    except InputError:
        if basis.reliable or basis.improper:
            raise
    else:
        return judge, [parameter.name for parameter in parameters]
    target, rng = basis.target, stream(effort.seed, "reference")
    names = followed(target, names)
    draws = sample(
        target,
        chains=4,
        draws=_REFERENCE_DRAWS,
        tune=effort.tune,
        rng=rng,
        names=names,
        target_accept=0.95,
    ).draws
    return ReferenceJudge(
        trusted_reference(draws, target.labels(names), longest_time(draws))
    ), names


def _surest_source(basis: ModelBasis, names: list[str], effort: Effort) -> Source:
    """The question is about the model, so keep the sampler's own faults out of it if possible."""
    target, integral = basis.target, basis.integral
    points = integral.weighing.points if integral and integral.reliable else None
    if points is None:
        return sampler_of(target, names, effort)

    def source(count: int, rng: np.random.Generator) -> Run:
        drawn = points.chains(effort.chains, count, rng)
        return Run(target.constrain(drawn, names), 0, 0.0, drawn, "independence Metropolis")

    return source
