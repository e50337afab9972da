"""Copy a model with dials on its priors, so that one compile serves every change of them."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions import transforms
from pymc.distributions.mixture import MixtureRV
from pymc.distributions.truncated import TruncatedRV
from pymc.logprob.transforms import IntervalTransform
from pytensor.tensor.random.op import RandomVariable
from pytensor.xtensor import as_xtensor
from pytensor.xtensor.vectorization import XRV

from mcmc_models.compiler.forward import parents
from mcmc_models.compiler.graphs import Tensor, as_plain
from mcmc_models.copies import rebuilt
from mcmc_models.priors.kinds import KINDS, Dials, Kind, Parameters, kind_of
from mcmc_models.priors.prior import Prior
from mcmc_models.priors.stretching import Stretch
from mcmc_models.priors.tails import NORMAL_NU, TailedHalfNormal, TailedNormal

#: The potential that holds one quantity close to a point. It is 0 until its precision is set.
SPIKE = "spike"
_HEAVIER = {"Normal": TailedNormal(), "HalfNormal": TailedHalfNormal()}


def dial_name(variable: str, dial: str) -> str:
    """The name of the data that holds a dial. No name of the user's can clash with it."""
    return f"{dial} of <{variable}>"


def inputs_of(rv: Tensor, kind: Kind) -> Parameters:
    """A random variable's parameters, by name."""
    inputs = dict(zip(kind.parameters, rv.owner.op.dist_params(rv.owner), strict=True))
    return inputs | ({"nu": pt.constant(NORMAL_NU)} if kind.name in _HEAVIER else {})


def _is_unit_uniform(rv: Tensor) -> bool:
    if kind_of(rv) is not KINDS["UniformRV"]:
        return False
    ends = rv.owner.op.dist_params(rv.owner)
    values = [
        pt.get_underlying_scalar_constant_value(end, raise_not_constant=False) for end in ends
    ]
    return values == [0, 1]


def leaves(rv: Tensor, named: Collection[Tensor]) -> list[Tensor]:
    """The distributions that a variable is made of: itself, or such as a mixture's components.

    There are none unless all are of kinds that can be changed in that place.
    """
    op = rv.owner.op
    if _is_unit_uniform(rv):
        # A proportion's range cannot be widened, but the same prior as a beta can.
        return [pm.Beta.dist(1.0, 1.0, size=op.size_param(rv.owner))]
    if kind_of(rv):
        is_nested = type(op).__name__ == "_LKJCholeskyCovRV"
        parts = [rv, op.dist_params(rv.owner)[-1]] if is_nested else [rv]
        return parts if all(map(_changes_inside, parts[1:])) else []
    if isinstance(op, XRV):
        parts = _without_named_axes(rv)
        return parts if all(map(kind_of, parts)) else []
    parts = []
    if isinstance(op, TruncatedRV):
        parts = [op.base_rv_op.make_node(*rv.owner.inputs[:-2]).default_output()]
    elif isinstance(op, MixtureRV):
        parts = rv.owner.inputs[2:]
    return list(parts) if all(v not in named and _changes_inside(v) for v in parts) else []


def _changes_inside(rv: Tensor) -> bool:
    """A uniform's range is its support, which whatever holds it would not follow."""
    kind = kind_of(rv)
    return bool(kind and kind.scipy and kind.name != "Uniform")


def _without_named_axes(rv: Tensor) -> list[Tensor]:
    """A variable of ``pymc.dims`` as a plain one, if each parameter is a single number."""
    op, parameters = rv.owner.op, rv.owner.op.dist_params(rv.owner)
    if not isinstance(op.core_op, RandomVariable) or any(each.ndim for each in parameters):
        return []
    return [op.core_op.make_node(rv.owner.inputs[0], None, *map(as_plain, parameters)).outputs[1]]


def lift(
    model: pm.Model, priors: Mapping[str, Prior], spike: tuple[str, int] | None = None
) -> tuple[pm.Model, dict[str, Stretch], list[str]]:
    """A copy of ``model`` with dials on the priors that can change, all set as stated.

    With it come the stretches that it holds, and the names of any priors that took no dials.
    ``spike`` names a variable and one of its entries, in C order, to be held at a point on demand.
    """
    changeable = {name: prior for name, prior in priors.items() if prior.changeable}
    known = [name for name, prior in changeable.items() if not prior.is_stretched]
    roots = [name for name in known if not parents(model, model[name])]
    lifted, stretches, failed = model, {}, []
    # A prior that depends on another is rebuilt from the copy, so that it gets that one's dials.
    for names in [roots, *([name] for name in known if name not in roots)]:
        named = set(lifted.named_vars.values())
        replace = {}
        for name in names:
            rv = lifted[name]
            try:
                replace[rv] = _with_dials(rv, _Panel(name, priors[name], rv.type.shape), named)
                replace[rv].name = name
            except Exception:
                failed.append(name)
        lifted = rebuilt(lifted, replace)
    for name, prior in changeable.items():
        rv = lifted[name]
        if prior.bounds:
            lifted.rvs_to_transforms[rv] = transforms.Interval(*prior.bounds)
        elif _is_unit_uniform(model[name]) and not prior.is_stretched:
            lifted.rvs_to_transforms[rv] = _for_beta(lifted.rvs_to_transforms[rv])
        if prior.is_stretched:
            factor = _Panel(name, prior, ()).dial("stretch", 1.0)
            try:
                stretches[name] = stretch = Stretch(lifted, name, prior.centre, factor)
                density, draw = stretch.log_ratio(lifted.rvs_to_values[rv]), stretch.draw()
            except Exception:
                failed.append(name)
                continue
            pm.Potential(dial_name(name, "density"), density, lifted)
            pm.Deterministic(dial_name(name, "draw"), draw, lifted)
    if spike:
        name, index = spike
        panel = _Panel(SPIKE, None, ())
        gap = as_plain(lifted[name]).ravel()[index] - panel.dial("point", 0.0)
        log_height = -panel.dial("precision", 0.0) * gap**2 / 2
        pm.Potential(dial_name(SPIKE, "potential"), log_height, lifted)
    return lifted, stretches, failed


class _Panel:
    """The dials of one variable, as data of the lifted model."""

    def __init__(
        self, name: str, prior: Prior | None, static_shape: tuple[int | None, ...]
    ) -> None:
        self._name, self._static_shape = name, static_shape
        self.shape = prior.shape if prior else ()
        self.weights = prior.weights if prior else None
        self._dials: dict[str, Tensor] = {}

    def dial(self, dial: str, value: Any, each_entry: bool = False) -> Tensor:
        if dial not in self._dials:
            value = np.full(self.shape, value) if each_entry else np.asarray(value, float)
            static = self._static_shape if each_entry else value.shape
            self._dials[dial] = pytensor.shared(value, dial_name(self._name, dial), shape=static)
        return self._dials[dial]

    def dials(self, kind: Kind, each_entry: bool) -> Dials:
        if kind.name == "MvNormal":
            stretch = self.dial("stretch", np.eye(self.shape[-1]))
            return Dials(self.dial("shift", np.zeros(self.shape[-1])), stretch)
        each_entry = each_entry and kind.scipy is not None
        return Dials(
            self.dial("shift", 0.0, each_entry),
            self.dial("stretch", 1.0, each_entry),
            self.dial("bend", 1.0, each_entry),
        )


def _with_dials(rv: Tensor, panel: _Panel, named: Collection[Tensor]) -> Tensor:
    op = rv.owner.op
    if _is_unit_uniform(rv):
        return _changed(leaves(rv, named)[0], panel, each_entry=True)
    if isinstance(op, XRV):
        plain = _changed(leaves(rv, named)[0], panel, each_entry=True, alone=True).owner
        entries = [pt.broadcast_to(each, panel.shape) for each in plain.op.dist_params(plain)]
        parameters = [as_xtensor(each, dims=rv.type.dims) for each in entries]
        with_axes = XRV(plain.op, (((),) * len(parameters), ()), extra_dims=())
        return with_axes.make_node(rv.owner.inputs[0], *parameters).outputs[1]
    if isinstance(op, TruncatedRV):
        (base,) = leaves(rv, named)
        lower, upper = rv.owner.inputs[-2:]
        base = _changed(base, panel, each_entry=True)
        return pm.Truncated.rv_op(base, lower, upper, op.max_n_steps, size=panel.shape)
    nested = {v: _changed(v, panel, each_entry=False) for v in leaves(rv, named) if v is not rv}
    inputs = [nested.get(variable, variable) for variable in rv.owner.inputs]
    if isinstance(op, MixtureRV):
        _, weights, *components = inputs
        if panel.weights is not None:
            weights = weights * pt.exp(panel.dial("tilt", np.zeros(len(panel.weights))))
        return pm.Mixture.rv_op(weights / weights.sum(-1, keepdims=True), *components)
    rv = rv.owner.clone_with_new_inputs(inputs, strict=False).outputs[rv.index]
    return _changed(rv, panel, each_entry=True, alone=True) if kind_of(rv) else rv


def _changed(rv: Tensor, panel: _Panel, each_entry: bool, alone: bool = False) -> Tensor:
    """``alone`` is false for a distribution inside another, whose shape stays as it is."""
    kind, op = kind_of(rv), rv.owner.op
    assert kind is not None
    dials = panel.dials(kind, each_entry)
    if not alone:
        dials = dials._replace(bend=1.0)
    changed = kind.changed(inputs_of(rv, kind), dials)
    size = op.size_param(rv.owner)
    parameters = [changed[name] for name in kind.parameters]
    if alone and kind.name in _HEAVIER:
        op, parameters = _HEAVIER[kind.name], [changed["nu"], *parameters]
    if isinstance(op, RandomVariable):
        return op.make_node(rv.owner.inputs[0], size, *parameters).default_output()
    return op.rebuild_rv(*parameters, size=size)


def _for_beta(transform: Any) -> Any:
    """A uniform's transform reads its ends from its parameters, which a beta's are not."""
    if isinstance(transform, transforms.Chain):
        return transforms.Chain([_for_beta(each) for each in transform.transform_list])
    return transforms.logodds if isinstance(transform, IntervalTransform) else transform
