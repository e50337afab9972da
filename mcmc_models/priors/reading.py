"""Read each prior out of a model's graph."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from pymc.distributions.continuous import FlatRV, HalfFlatRV
from pymc.distributions.mixture import MixtureRV
from pymc.distributions.truncated import TruncatedRV
from pymc.printing import str_for_dist
from pytensor.graph.traversal import ancestors
from pytensor.tensor.elemwise import DimShuffle
from pytensor.xtensor.vectorization import XRV

from mcmc_models.compiler.graphs import Array, NumpyFunction, Tensor
from mcmc_models.compiler.program import Target
from mcmc_models.prior_parts import likelihood_potentials, prior_potentials, restricted
from mcmc_models.priors import roles
from mcmc_models.priors.kinds import kind_of
from mcmc_models.priors.lifting import inputs_of, leaves
from mcmc_models.priors.observed import observations
from mcmc_models.priors.prior import Leaf, Prior, Role


def read_priors(target: Target, auto_scaled: bool = False) -> dict[str, Prior]:
    """Every free variable's distribution, and every potential that involves no data.

    ``auto_scaled`` says that Bambi has fitted the priors that the user left open to the data.
    """
    model = target.program.model
    reader = _Reader(target)
    priors = {rv.name: reader.prior(rv) for rv in model.free_RVs}
    for name, prior in priors.items():
        if (
            auto_scaled
            and not prior.from_data
            and not all(map(_is_round, _constants(prior.leaves)))
        ):
            priors[name] = replace(prior, from_data=("the data",))
    likelihood = [*model.observed_RVs, *(model[name] for name in likelihood_potentials(model))]
    standard = [name for name, prior in priors.items() if _is_standard(prior)]
    # PyMC gives missing observations a variable of this name.
    missing = {name for name in priors if name.endswith("_unobserved")}
    for name in roles.group_level(model, likelihood, standard) | missing:
        priors[name] = replace(priors[name], role=Role.GROUP)
    for name in prior_potentials(model):
        touched = [rv.name for rv in roles.parents(model, [model[name]])]
        priors[name] = Prior(name, Role.POTENTIAL, (), f"Potential(f({', '.join(touched)}))")
        reached = set(ancestors([model[name]])) & set(model.free_RVs)
        priors |= {rv.name: replace(priors[rv.name], reshaped=True) for rv in reached}
    return priors


def _is_standard(prior: Prior) -> bool:
    if not prior.leaves or prior.size == 1 or prior.conditional:
        return False
    if prior.kind.name not in ("Normal", "StudentT", "ZeroSumNormal"):
        return False
    stated = prior.leaves[0].stated
    return bool(np.all(stated.get("mu", 0) == 0) and np.all(stated["sigma"] == 1))


class _Reader:
    def __init__(self, target: Target) -> None:
        self._target, self._model = target, target.program.model
        self._named = set(self._model.named_vars.values())
        self._shapes = target.shapes(list(target.program.sizes))
        self._restricted = restricted(self._model)
        self._observations = observations(target)

    def _values(self, outputs: Sequence[Tensor]) -> list[Array]:
        """At the initial point, where they depend on other variables."""
        program = self._target.program
        function = NumpyFunction([program.point], program.data, program.at_point(outputs))
        return [np.array(value, float) for value in function(self._target.data, self._target.start)]

    def prior(self, rv: Tensor) -> Prior:
        op, shape = rv.owner.op, self._shapes[rv.name]
        if isinstance(op, FlatRV | HalfFlatRV):
            return Prior(
                rv.name, Role.FLAT, shape, "Flat()" if type(op) is FlatRV else "HalfFlat()"
            )
        parts = leaves(rv, self._named)
        plain = str_for_dist(rv).partition(" ~ ")[2].replace("<constant>", "…")
        prior = Prior(rv.name, Role.PRIOR, shape, plain, reshaped=rv in self._restricted)
        if not parts or not all(map(kind_of, parts)):
            return prior
        prior = replace(prior, leaves=tuple(map(self._leaf, parts)))
        if isinstance(op, TruncatedRV):
            lower, upper = self._values(rv.owner.inputs[-2:])
            uneven = np.any(lower != lower.flat[0]) or np.any(upper != upper.flat[0])
            moving = bool(uneven or roles.parents(self._model, rv.owner.inputs[-2:]))
            prior = replace(
                prior,
                outer="Truncated",
                ends=(float(lower.min()), float(upper.max())),
                reshaped=prior.reshaped or moving,
            )
        elif isinstance(op, MixtureRV):
            weights = rv.owner.inputs[1]
            fixed = weights.ndim == 1 and not roles.parents(self._model, [weights])
            weights = self._values([weights])[0] if fixed else None
            prior = replace(prior, outer="Mixture", weights=weights)
        elif not kind_of(rv) and not isinstance(op, XRV):
            prior = replace(prior, outer=plain.partition("(")[0])
        as_beta = kind_of(rv) is not None and kind_of(rv) is not prior.kind
        return replace(
            prior,
            written="Uniform(lower=0, upper=1)" if as_beta else prior.text(),
            from_data=tuple(dict.fromkeys(self._from_data(rv, prior.leaves))),
        )

    def _leaf(self, rv: Tensor) -> Leaf:
        kind = kind_of(rv)
        assert kind is not None
        inputs = {k: v for k, v in inputs_of(rv, kind).items() if k != "sd_dist"}
        values = dict(zip(inputs, self._values(list(inputs.values())), strict=True))
        texts = {key: self._dependence(variable) for key, variable in inputs.items()}
        return Leaf(kind, values, {key: text for key, text in texts.items() if text})

    def _dependence(self, variable: Tensor) -> str | None:
        # A mean that is only broadcast against a random covariance does not depend on it.
        variable = _without_broadcasting(variable)
        free = roles.parents(self._model, [variable])
        if not free:
            return None
        if variable in self._named:
            return str(variable.name)
        return f"f({', '.join(rv.name for rv in free)})"

    def _from_data(self, rv: Tensor, parts: Sequence[Leaf]) -> Iterator[str]:
        sizes = [v for v in ancestors(rv.owner.inputs) if v.owner and roles.is_shape(v.owner.op)]
        used = set(ancestors(rv.owner.inputs, blockers=[*self._model.free_RVs, *sizes]))
        for observed in self._model.observed_RVs:
            sources = set(ancestors([self._model.rvs_to_values[observed]]))
            if used & sources & set(self._model.data_vars):
                yield observed.name
        # What NumPy computed reaches the graph as a constant, but its digits give it away.
        for value in _constants(parts):
            if not _is_round(value):
                yield from _statistics_equal_to(value, self._observations)


def _without_broadcasting(variable: Tensor) -> Tensor:
    while variable.owner and not variable.name:
        op = variable.owner.op
        if not (isinstance(op, DimShuffle) or str(op) == "Second"):
            break
        variable = variable.owner.inputs[-1]
    return variable


def _constants(parts: Sequence[Leaf]) -> list[float]:
    """The first entry of each parameter that is a number."""
    values = [v for leaf in parts for key, v in leaf.stated.items() if key not in leaf.random]
    return [float(value.flat[0]) for value in values if value.size]


def _is_round(value: float) -> bool:
    """Whether it, or its reciprocal, has so few digits that a person may have typed it."""
    if not value or not math.isfinite(value):
        return True
    return any(math.isclose(x, float(f"{x:.3g}"), rel_tol=1e-6) for x in (value, 1 / value))


def _statistics_equal_to(value: float, observations: Mapping[str, Array]) -> Iterator[str]:
    """The observed variables with a mean or sd of which ``value`` is a round multiple."""
    if len(observations) > 1:
        pooled = np.concatenate([y.ravel() for y in observations.values()])
        observations = {**observations, "the data": pooled}
    for name, y in observations.items():
        if y.size < 2:
            continue
        statistics = [y.mean(), y.std(), y.std(ddof=1), y.var()]
        multiples = [value / s for s in statistics if s] + [value * s for s in statistics if s]
        if any(math.isclose(m, float(f"{m:.2g}"), rel_tol=1e-9) for m in multiples):
            yield name
