"""Read each prior out of a model's graph."""

import inspect
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm
from pymc.distributions.continuous import FlatRV, HalfFlatRV
from pymc.distributions.mixture import MixtureRV
from pymc.distributions.truncated import TruncatedRV
from pymc.logprob.abstract import MeasurableOp
from pytensor.graph.traversal import ancestors
from pytensor.scalar import Reciprocal
from pytensor.tensor.elemwise import DimShuffle

from mcmc_models.compiler.graphs import Array, NumpyFunction, Tensor, as_plain
from mcmc_models.compiler.program import Target
from mcmc_models.prior_parts import restricted
from mcmc_models.priors import from_data, roles
from mcmc_models.priors.kinds import KINDS, STRETCHED, kind_of
from mcmc_models.priors.lifting import inputs_of, leaves
from mcmc_models.priors.observed import observations
from mcmc_models.priors.prior import Leaf, Prior, Role, is_anchored, shown
from mcmc_models.priors.terms import Terms, last_inside

#: A bound is sought this many times as far out as the prior's draws range.
_REACH = 5
#: A uniform prior is widened at most this many times, and needs room for at least this share more.
_WIDEST, _LEAST_ROOM = 1e4, 0.01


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
        direct = {rv.name for rv in roles.parents(model, likelihood)}
        found = dict.fromkeys(roles.group_level(self.terms, priors, direct), Role.GROUP)
        found |= dict.fromkeys(roles.predictions(model), Role.PREDICTION)
        # PyMC gives missing observations a variable of this name.
        found |= {name: Role.GROUP for name in priors if name.endswith("_unobserved")}
        # An ordering leaves a factor in the density of the variable's parents too.
        knots = [*restricted(model), *(model[name] for name in of_prior)]
        knots += [
            model[name] for name, prior in priors.items() if prior.written.startswith("Censored")
        ]
        reshaped = self._upstream(knots)
        doubtful = self._upstream([model[name] for name in self.guessed])
        doubtful |= reshaped if doubtful & reshaped else set()
        for name, prior in priors.items():
            priors[name] = replace(
                prior,
                role=found.get(name, prior.role),
                reshaped=name in reshaped,
                learnt=bool(
                    {rv.name for rv in roles.parents(model, model[name].owner.inputs)} - direct
                ),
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
        rv, sizes = self._model[prior.name], self._target.program.sizes
        transform = self._model.rvs_to_transforms[rv]
        prior = replace(prior, leaves=(), outer=None, weights=None)
        if not rv.dtype.startswith("float") or getattr(transform, "name", "") == "circular":
            return prior
        prior = self._with_bounds(prior)
        own = np.repeat(list(sizes), list(sizes.values())) == prior.name
        drawn = self.terms.prior_points[:, own]
        if prior.bounds:
            drawn = (
                pm.distributions.transforms.Interval(*prior.bounds)
                .forward(drawn)
                .eval(mode="FAST_COMPILE")
            )
        drawn = np.where(np.isfinite(drawn), drawn, np.nan)
        low, middle, high = np.nanquantile(drawn, [0.25, 0.5, 0.75], axis=0)
        # What the draws cannot tell from 0 is 0, so that a symmetric prior stays so.
        centre = np.where(abs(middle) < (high - low) / 10, 0, middle)
        point = np.where(own, 0.0, self._target.start)
        point[own] = centre
        about = self._target.constrain(point, [prior.name])[prior.name]
        if prior.bounds:
            about = (
                pm.distributions.transforms.Interval(*prior.bounds)
                .backward(about)
                .eval(mode="FAST_COMPILE")
            )
        leaf = Leaf(STRETCHED, {"by": np.array(1.0), "about": about}, {})
        shape = self._values([self._model.rvs_to_values[rv]])[0].shape
        return replace(prior, leaves=(leaf,), centre=centre.reshape(shape))

    def _with_bounds(self, prior: Prior) -> Prior:
        """With the ends of its support, if it has some and its transform does not know them."""
        name, terms, rv = prior.name, self.terms, self._model[prior.name]
        if self._model.rvs_to_transforms[rv] or roles.parents(self._model, rv.owner.inputs):
            return prior
        drawn = self._target.constrain(terms.prior_points, [name])[name]
        low, middle, high = np.quantile(drawn, [0, 0.5, 1], method="nearest")

        def holds(x: float) -> np.bool:
            return np.isfinite(terms.each(terms.with_values(name, x))[name]).all()

        reach = _REACH * (high - low)
        if not (holds(low + 1e-9 * (middle - low)) and reach > 0):
            return prior
        ends = [last_inside(holds, x, x + s * reach) for x, s in ((low, -1), (high, 1))]
        lower, upper = (end if math.isfinite(end) else None for end in ends)
        return prior if lower is None and upper is None else replace(prior, bounds=(lower, upper))

    def _with_room(self, prior: Prior) -> Prior:
        """A uniform prior, with how far the rest of the model lets its range grow."""
        name, terms, stated = prior.name, self.terms, prior.leaves[0].stated
        lower, upper = (np.broadcast_to(stated[end], prior.shape) for end in ("lower", "upper"))
        without = [name, *(key for key, role in self.potentials.items() if role == roles.PRIOR)]

        def room(end: Array, width: Array) -> float:
            def holds(share: float) -> np.bool:
                return np.isfinite(
                    terms.total(terms.with_values(name, end + share * width), without)
                ).any()

            return last_inside(holds, 0.0, _WIDEST)

        below, above = room(lower, lower - upper), room(upper, upper - lower)
        if max(0 if is_anchored(lower, upper).all() else below, above) < _LEAST_ROOM:
            return replace(prior, leaves=())
        return replace(prior, room=(below, above))

    def _values(self, outputs: Sequence[Tensor]) -> list[Array]:
        """At the initial point, where they depend on other variables."""
        program = self._target.program
        plain = program.at_point(list(map(as_plain, outputs)))
        function = NumpyFunction([program.point], program.data, plain)
        return [np.array(value, float) for value in function(self._target.data, self._target.start)]

    def _prior(self, rv: Tensor) -> Prior:
        """With no leaves unless every part of it is of a kind that we know."""
        op, shape, model = rv.owner.op, self._shapes[rv.name], self._model
        if isinstance(op, FlatRV | HalfFlatRV):
            text = "Flat()" if type(op) is FlatRV else "HalfFlat()"
            return Prior(rv.name, Role.FLAT, shape, text)
        learnt = tuple(each.name for each in roles.parents(model, rv.owner.inputs))
        parts = leaves(rv, self._named)
        prior = Prior(rv.name, Role.PRIOR, shape, "", tuple(map(self._leaf, parts)))
        prior = replace(prior, widened_by=learnt, has_parents=bool(learnt))
        if parts and all(leaf.kind.location for leaf in prior.leaves):
            pairs = zip(parts, prior.leaves, strict=True)
            scales = [inputs_of(part, leaf.kind)[leaf.kind.scale] for part, leaf in pairs]
            widened_by = tuple(each.name for each in roles.parents(model, scales))
            prior = replace(prior, widened_by=widened_by)
        if parts and isinstance(op, TruncatedRV):
            lower, upper = self._values(rv.owner.inputs[-2:])
            prior = replace(prior, outer="Truncated", ends=(float(lower.min()), float(upper.max())))
            if np.ptp(np.nan_to_num([lower, upper]).reshape(2, -1), axis=1).any() or roles.parents(
                model, rv.owner.inputs[-2:]
            ):
                parts = []
        elif parts and isinstance(op, MixtureRV):
            weights = rv.owner.inputs[1]
            fixed = weights.ndim == 1 and not roles.parents(model, [weights])
            weights = self._values([weights])[0] if fixed else None
            prior = self._with_bounds(replace(prior, outer="Mixture", weights=weights))
        if not parts:
            return replace(prior, written=self._as_written(rv), leaves=())
        as_beta = kind_of(rv) is KINDS["UniformRV"] and prior.kind.name == "Beta"
        prior = replace(prior, written="Uniform(lower=0, upper=1)" if as_beta else prior.text())
        if prior.kind.name == "Uniform":
            return replace(prior, leaves=()) if learnt else self._with_room(prior)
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
        free = roles.parents(self._model, [variable])
        if free and variable in self._named and variable not in self._model.potentials:
            return f"1 / {variable.name}" if inverted else str(variable.name)
        return f"f({', '.join(rv.name for rv in free)})" if free else None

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
            if (
                inner not in self._named
                and inner.owner
                and isinstance(inner.owner.op, MeasurableOp)
            ):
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
    return (
        names
        if len(names) >= count and "args" not in names and "components" not in names
        else [""] * count
    )


def _without_broadcasting(variable: Tensor) -> Tensor:
    while variable.owner and not variable.name:
        op = variable.owner.op
        if not (isinstance(op, DimShuffle) or str(op) == "Second"):
            break
        variable = variable.owner.inputs[-1]
    return variable
