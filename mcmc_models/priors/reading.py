"""Read each prior out of a model's graph."""

import inspect
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.censored import CensoredRV
from pymc.distributions.continuous import FlatRV, HalfFlatRV
from pymc.distributions.mixture import MixtureRV
from pymc.distributions.transforms import Interval
from pymc.distributions.truncated import TruncatedRV
from pymc.logprob.abstract import MeasurableOp
from pytensor.graph.traversal import ancestors
from pytensor.scalar import Reciprocal
from pytensor.tensor.elemwise import DimShuffle

from mcmc_models.compiler.graphs import Array, NumpyFunction, Tensor, as_plain
from mcmc_models.compiler.program import Target
from mcmc_models.prior_parts import restricted
from mcmc_models.priors import from_data, roles, support
from mcmc_models.priors.kinds import KINDS, STRETCHED, kind_of
from mcmc_models.priors.lifting import inputs_of, leaves
from mcmc_models.priors.observed import observations
from mcmc_models.priors.prior import Leaf, Prior, Role, is_anchored, shown
from mcmc_models.priors.terms import Terms

#: A uniform prior that has no room to grow by this share is stretched within its range instead.
_LEAST_ROOM = 0.01


class Reader:
    """``potentials`` says of any Potential that it is "prior" or "likelihood".

    ``typed`` is as for ``from_data.sources``.
    """

    def __init__(
        self,
        target: Target,
        potentials: Mapping[str, str] | None = None,
        typed: Collection[float] | None = None,
    ) -> None:
        self._target, self._model, self._typed = target, target.program.model, typed
        self._named = set(self._model.named_vars.values())
        self._shapes = target.shapes(list(target.program.sizes))
        self.terms = Terms(target)
        #: Each Potential's role, and the names of those for which it is a guess.
        self.potentials, self.guessed = roles.of_potentials(self.terms, potentials or {})

    @np.errstate(all="ignore")
    def priors(self) -> dict[str, Prior]:
        """Every free variable's distribution, and every Potential that is part of the prior."""
        model, seen = self._model, observations(self._target)
        priors = {rv.name: self._prior(rv) for rv in model.free_RVs}
        of_prior = [name for name, role in self.potentials.items() if role == roles.PRIOR]
        likelihood = [v for v in (*model.observed_RVs, *model.potentials) if v.name not in of_prior]
        direct = set(self._parents(*likelihood))
        found = dict.fromkeys(roles.group_level(self.terms, priors, direct), Role.GROUP)
        found |= dict.fromkeys(roles.predictions(model), Role.PREDICTION)
        # PyMC gives missing observations a variable of this name.
        found |= {name: Role.GROUP for name in priors if name.endswith("_unobserved")}
        # An ordering leaves a factor in the density of the variable's parents too.
        knots = [*restricted(model), *(model[name] for name in of_prior)]
        knots += [rv for rv in model.free_RVs if isinstance(rv.owner.op, CensoredRV)]
        reshaped = self._upstream(knots)
        doubtful = self._upstream([model[name] for name in self.guessed])
        doubtful |= reshaped if doubtful & reshaped else set()
        for name, prior in priors.items():
            priors[name] = replace(
                prior,
                role=found.get(name, prior.role),
                reshaped=name in reshaped,
                learnt=not direct.issuperset(prior.parents),
                guessed=tuple(self.guessed) if name in doubtful else (),
                from_data=tuple(dict.fromkeys(from_data.sources(model, prior, seen, self._typed))),
            )
            if priors[name].role is Role.PRIOR and not priors[name].leaves:
                priors[name] = self.stretched(priors[name])
        for name in of_prior:
            priors[name] = Prior(name, Role.POTENTIAL, (), f"Potential({self._of(model[name])})")
        return priors

    def _upstream(self, variables: Sequence[Tensor]) -> set[str]:
        return {rv.name for rv in set(ancestors(variables)) & set(self._model.free_RVs)}

    def stretched(self, prior: Prior) -> Prior:
        """With no more known of it than its density, which is enough to widen and narrow it."""
        rv = self._model[prior.name]
        transform = self._model.rvs_to_transforms[rv]
        prior = replace(prior, leaves=(), outer=None, weights=None)
        if not rv.dtype.startswith("float") or getattr(transform, "name", "") == "circular":
            return prior
        prior, points = self._with_bounds(prior), self.terms.prior_points
        own = self._target.program.owners == prior.name
        low, middle, high = np.quantile(points, [0.25, 0.5, 0.75], axis=0)
        # What the draws cannot tell from 0 is 0, so that a symmetric prior stays so.
        point = np.where((abs(middle) < (high - low) / 10) & (not prior.bounds), 0, middle)
        about = self._target.constrain(point, [prior.name])[prior.name]
        centre = point[own].reshape(self._values([self._model.rvs_to_values[rv]])[0].shape)
        if prior.bounds:
            (centre,) = self._values([Interval(*prior.bounds).forward(pt.as_tensor(about))])
        leaf = Leaf(STRETCHED, {"by": np.array(1.0), "about": about}, {})
        return replace(prior, leaves=(leaf,), centre=centre)

    def _with_bounds(self, prior: Prior) -> Prior:
        if self._model.rvs_to_transforms[self._model[prior.name]] or prior.parents:
            return prior
        return replace(prior, bounds=support.bounds(self.terms, prior.name))

    def _with_room(self, prior: Prior) -> Prior:
        """A uniform prior, with how far the rest of the model lets its range grow."""
        lower, upper = (prior.leaves[0].stated[end] for end in ("lower", "upper"))
        walls = [name for name, role in self.potentials.items() if role == roles.PRIOR]
        below = support.room(self.terms, prior.name, lower, lower - upper, walls)
        above = support.room(self.terms, prior.name, upper, upper - lower, walls)
        if max(0 if is_anchored(lower, upper).all() else below, above) < _LEAST_ROOM:
            return replace(prior, leaves=())
        return replace(prior, room=(below, above))

    def _parents(self, *variables: Tensor) -> tuple[str, ...]:
        return tuple(rv.name for rv in roles.parents(self._model, variables))

    def _values(self, outputs: Sequence[Tensor]) -> list[Array]:
        """At the initial point, where they depend on other variables."""
        program = self._target.program
        plain = program.at_point(list(map(as_plain, outputs)))
        function = NumpyFunction([program.point], program.data, plain)
        return [np.array(value, float) for value in function(self._target.data, self._target.start)]

    def _prior(self, rv: Tensor) -> Prior:
        """With no leaves unless every part of it is of a kind that we know."""
        op, shape = rv.owner.op, self._shapes[rv.name]
        if isinstance(op, FlatRV | HalfFlatRV):
            text = "Flat()" if type(op) is FlatRV else "HalfFlat()"
            return Prior(rv.name, Role.FLAT, shape, text)
        parents, parts = self._parents(*rv.owner.inputs), leaves(rv, self._named)
        prior = Prior(rv.name, Role.PRIOR, shape, "", tuple(map(self._leaf, parts)))
        prior = replace(prior, parents=parents, widened_by=parents)
        if parts and all(leaf.kind.location for leaf in prior.leaves):
            pairs = zip(parts, prior.leaves, strict=True)
            scales = [inputs_of(part, leaf.kind)[leaf.kind.scale] for part, leaf in pairs]
            prior = replace(prior, widened_by=self._parents(*scales))
        if parts and isinstance(op, TruncatedRV):
            lower, upper = (np.unique(end) for end in self._values(rv.owner.inputs[-2:]))
            prior = replace(prior, outer="Truncated", ends=(float(lower[0]), float(upper[0])))
            if lower.size + upper.size > 2 or self._parents(*rv.owner.inputs[-2:]):
                parts = []
        elif parts and isinstance(op, MixtureRV):
            weights = rv.owner.inputs[1]
            fixed = weights.ndim == 1 and not self._parents(weights)
            weights = self._values([weights])[0] if fixed else None
            prior = self._with_bounds(replace(prior, outer="Mixture", weights=weights))
        if not parts:
            return replace(prior, written=self._as_written(rv), leaves=())
        as_beta = kind_of(rv) is KINDS["UniformRV"] and prior.kind.name == "Beta"
        prior = replace(prior, written="Uniform(lower=0, upper=1)" if as_beta else prior.text())
        if prior.kind.name == "Uniform":
            return replace(prior, leaves=()) if parents else self._with_room(prior)
        return prior

    def _leaf(self, rv: Tensor) -> Leaf:
        kind = kind_of(rv)
        assert kind is not None
        inputs = {k: v for k, v in inputs_of(rv, kind).items() if k != "sd_dist"}
        values = dict(zip(inputs, self._values(list(inputs.values())), strict=True))
        texts = {key: self._of(variable, key in kind.inverted) for key, variable in inputs.items()}
        return Leaf(kind, values, {key: text for key, text in texts.items() if text})

    def _of(self, variable: Tensor, inverted: bool = False) -> str | None:
        """How to write a parameter, or its reciprocal, if it depends on other variables."""
        # A mean that is only broadcast against a random covariance does not depend on it.
        variable = _without_broadcasting(variable)
        scalar_op = getattr(variable.owner.op, "scalar_op", None) if variable.owner else None
        if inverted and isinstance(scalar_op, Reciprocal) and variable not in self._named:
            return self._of(variable.owner.inputs[0])
        free = self._parents(variable)
        if free and variable in self._named and variable not in self._model.potentials:
            return f"1 / {variable.name}" if inverted else str(variable.name)
        return f"f({', '.join(free)})" if free else None

    def _as_written(self, rv: Tensor) -> str:
        """Any distribution, from the inputs that PyMC keeps for it."""
        op, kind = rv.owner.op, kind_of(rv)
        if kind and kind.name != "LKJCholeskyCov":
            return str(self._leaf(rv))
        name = getattr(op, "_print_name", [type(op).__name__])[0].partition("_")[0]
        if isinstance(op, TruncatedRV):
            base = op.base_rv_op.make_node(*rv.owner.inputs[:-2]).default_output()
            name, inputs = "Truncated", [base, *rv.owner.inputs[-2:]]
        else:
            inputs = [v for v in rv.owner.inputs if hasattr(v, "ndim")]
            inputs = list(op.dist_params(rv.owner)) if getattr(op, "signature", None) else inputs
        texts = []
        for key, variable in zip(_parameter_names(op, len(inputs)), inputs, strict=False):
            inner = _without_broadcasting(variable)
            is_distribution = inner.owner and isinstance(inner.owner.op, MeasurableOp)
            if is_distribution and inner not in self._named:
                texts.append(self._as_written(inner))
            elif key != "steps":
                text = self._of(variable) or shown(self._values([variable])[0])
                texts += [f"{key}={text}".lstrip("=")] * (text not in ("inf", "-inf"))
        return f"{name}({', '.join(texts)})"


def _parameter_names(op: Any, count: int) -> list[str]:
    """As PyMC's own constructor has them, or blank where that does not say."""
    classes = (each for each in vars(pm).values() if getattr(each, "rv_type", None) is type(op))
    maker = next((each.rv_op for each in classes), None)
    function = maker if inspect.ismethod(maker) else getattr(op, "rng_fn", lambda: None)
    names = [name for name in inspect.signature(function).parameters if name not in ("rng", "size")]
    are_all = len(names) >= count and not {"args", "components"} & {*names}
    return names if are_all else [""] * count


def _without_broadcasting(variable: Tensor) -> Tensor:
    while variable.owner and not variable.name:
        op = variable.owner.op
        if not (isinstance(op, DimShuffle) or str(op) == "Second"):
            break
        variable = variable.owner.inputs[-1]
    return variable
