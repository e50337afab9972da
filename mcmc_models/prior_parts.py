"""Find the parts of a prior that running the model forwards would miss."""

from collections.abc import Collection

import pymc as pm
from pymc.distributions.transforms import Interval, _default_transform
from pymc.logprob.transforms import Transform
from pytensor.compile import SharedVariable
from pytensor.graph.basic import Constant, Variable
from pytensor.graph.traversal import ancestors
from pytensor.tensor import TensorVariable


def restricted(model: pm.Model) -> list[Variable]:
    """The free variables whose transform may reach only part of their support, as an ordering."""
    return [rv for rv in model.free_RVs if _may_restrict(rv, model.rvs_to_transforms[rv])]


def _may_restrict(rv: Variable, transform: Transform | None) -> bool:
    if transform is None:
        return False
    # pymc.dims wraps the plain distribution, and has transforms of the same names.
    usual = _default_transform(getattr(rv.owner.op, "core_op", rv.owner.op), rv)
    if usual is None or transform.name != usual.name:
        return True
    if transform.name != "interval":
        return type(transform) is not type(usual) and isinstance(rv, TensorVariable)
    # A user's own interval has its own function for the bounds.
    return not isinstance(transform, Interval) or (
        transform.args_fn.__code__ is not usual.args_fn.__code__
    )


def likelihood_potentials(model: pm.Model, data: Collection[str] | None = None) -> list[str]:
    """The Potentials that involve the data. The others are part of the prior.

    The data are the observations, and the ``pm.Data`` that ``data`` names. Without it they are
    all ``pm.Data``, and any array of numbers that is not shaped like the parameters beside it.
    """
    found = [p.name for p in model.potentials if _involves_data(model, p, data)]
    if data is None and not found and not model.observed_RVs:
        # Something must be the likelihood, and a black box hides its data.
        return [potential.name for potential in model.potentials]
    return found


def prior_potentials(model: pm.Model, data: Collection[str] | None = None) -> list[str]:
    likelihood = likelihood_potentials(model, data)
    return [potential.name for potential in model.potentials if potential.name not in likelihood]


def _involves_data(model: pm.Model, potential: Variable, data: Collection[str] | None) -> bool:
    parts = set(ancestors([potential], blockers=model.basic_RVs))
    observations = [model.rvs_to_values[rv] for rv in model.observed_RVs]
    sources = {v for v in ancestors(observations) if isinstance(v, SharedVariable)}
    if parts & {*model.observed_RVs, *observations, *sources}:
        return True
    if data is not None:
        return any(isinstance(part, SharedVariable) and part.name in data for part in parts)
    return bool(parts & set(model.data_vars)) or has_rows_of_data(model, potential)


def has_rows_of_data(model: pm.Model, potential: Variable) -> bool:
    """Whether it uses an array of numbers that is not shaped like the parameters beside it."""
    parts = set(ancestors([potential], blockers=model.basic_RVs))
    # Differences of neighbours are one or two shorter than the parameter.
    lengths = {1}
    for rv in parts & set(model.free_RVs):
        for length in rv.shape.eval(mode="FAST_COMPILE"):
            lengths |= {length, length - 1, length - 2}
    shapes = [array.type.shape for array in _arrays_of_numbers(parts)]
    shapes += [data.get_value(borrow=True).shape for data in parts & set(model.data_vars)]
    return any(set(shape) - lengths for shape in shapes)


def _arrays_of_numbers(parts: Collection[Variable]) -> list[Variable]:
    """The constants among these, but for those that only serve as indices or shapes."""
    arithmetic = ("Elemwise", "DimShuffle", "Dot", "Blockwise")
    used = [
        v
        for p in parts
        if p.owner and type(p.owner.op).__name__ in arithmetic
        for v in p.owner.inputs
    ]
    return [v for v in used if v in parts and isinstance(v, Constant)]
