"""Tell a model's priors from its groups' distributions, its predictions and its likelihood.

In a hierarchy the prior under test is the top level's. A lower level is left alone only where its
width is learnt, so that widening it would be the same as changing a prior above it. That holds
whether it is written centred, ``a ~ Normal(mu, tau)``, or not, ``a = mu + tau * z``.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from pytensor.graph.traversal import ancestors, toposort
from pytensor.scalar import Mul, TrueDiv
from pytensor.tensor.shape import Shape, Shape_i

from mcmc_models.compiler.graphs import Array, Tensor
from mcmc_models.errors import ModelError
from mcmc_models.prior_parts import has_rows_of_data, likelihood_potentials
from mcmc_models.priors.prior import Prior
from mcmc_models.priors.terms import Terms

PRIOR, LIKELIHOOD = "prior", "likelihood"
# Operations that only rearrange or add up entries, and those that multiply two arrays.
_REARRANGING = (
    "DimShuffle",
    "Reshape",
    "Subtensor",
    "SpecifyShape",
    "CumOp",
    "ViewOp",
    "Transpose",
    "Index",
    "TensorFrom",
)
_PRODUCTS = ("Dot", "Einsum", "matmul")
_STEP = 1e-5
#: A spread must undo a change of scale to this share of its effect. A GP's jitter is not scaled.
_UNDONE = 1e-2


def parents(model: Any, outputs: Iterable[Tensor]) -> list[Tensor]:
    """The free variables that these graphs use directly, in the model's order."""
    reached = set(ancestors(list(outputs), blockers=model.free_RVs))
    return [rv for rv in model.free_RVs if rv in reached]


def of_potentials(terms: Terms, declared: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """Whether each Potential is prior or likelihood, and those for which that is only a guess.

    No graph can tell a belief about a mean from one observation of it.
    """
    model = terms.target.program.model
    names = [potential.name for potential in model.potentials]
    for name, role in declared.items():
        if name not in names:
            raise ModelError(
                f"there is no Potential {name!r}; the model has {', '.join(names) or 'none'}"
            )
        if role not in (PRIOR, LIKELIHOOD):
            raise ModelError(f'the Potential {name} must be "prior" or "likelihood", not {role!r}')
    known = dict.fromkeys(likelihood_potentials(model, data=()), LIKELIHOOD)
    values = terms.each(terms.probes) if names else {}
    # A wall only says where the parameters may lie.
    known |= {name: PRIOR for name in names if np.isin(values[name], [0, -np.inf]).all()}
    known |= declared
    others = [name for name in names if name not in known]
    guesses = {n: LIKELIHOOD if has_rows_of_data(model, model[n]) else PRIOR for n in others}
    if not model.observed_RVs and LIKELIHOOD not in known.values():
        # Something must be the likelihood, and a black box hides its data.
        if len(others) == 1 or LIKELIHOOD not in guesses.values():
            guesses = dict.fromkeys(others, LIKELIHOOD)
        others = others if len(others) > 1 else []
    return known | guesses, others


def predictions(model: Any) -> set[str]:
    """The free variables on which no observation or Potential depends."""
    needed = set(ancestors([*model.observed_RVs, *model.potentials]))
    return {rv.name for rv in model.free_RVs if rv not in needed}


def group_level(terms: Terms, priors: Mapping[str, Prior], seen_by_data: set[str]) -> set[str]:
    """The names of the free variables whose width is learnt."""
    model = terms.target.program.model
    # A prior scaled by the data's own sd, as a conjugate one is, is still a prior.
    found = {name for name, prior in priors.items() if set(prior.widened_by) - seen_by_data}
    uses = defaultdict(list)
    for node in toposort([*model.basic_RVs, *model.potentials]):
        for variable in node.inputs:
            uses[variable].append(node)

    def factors(variable: Tensor) -> set[Tensor]:
        """The free variables in whatever multiplies it."""
        result: set[Tensor] = set()
        for node in uses[variable]:
            is_product = _is_product(node.op)
            if is_product:
                result |= {*parents(model, (v for v in node.inputs if v is not variable))}
            if is_product or any(name in type(node.op).__name__ for name in _REARRANGING):
                result |= factors(node.outputs[0])
        return result

    # Of two vectors that scale each other, such as scores and loadings, the longer is the lower.
    for prior in sorted(priors.values(), key=lambda prior: -prior.size):
        if prior.centred_on_zero:
            spreads = [priors[rv.name] for rv in factors(model[prior.name]) if rv.name not in found]
            if _is_redundant(terms, prior, [each for each in spreads if each is not prior]):
                found.add(prior.name)
    return found


def _is_redundant(terms: Terms, offsets: Prior, spreads: list[Prior]) -> bool:
    """Whether moving the spreads can undo a rescaling of the offsets, in all that they bear on."""
    if not spreads:
        return False
    target, rows = terms.target, terms.probes
    model = target.program.model
    others = [v for v in (*model.basic_RVs, *model.potentials) if v.name != offsets.name]
    without = set(terms.names) - {v.name for v in others if model[offsets.name] in ancestors([v])}
    without.update(predictions(model))
    owners = target.program.owners
    points = target.unconstrain(rows)

    def scaled(name: str) -> Array:
        moved = ({**rows, name: rows[name] * (1 + step)} for step in (_STEP, -_STEP))
        return np.subtract(*(terms.total(each, without) for each in moved))

    def shifted(name: str) -> Array:
        moved = (target.constrain(points + step * (owners == name)) for step in (_STEP, -_STEP))
        return np.subtract(*(terms.total(each, without) for each in moved))

    # Shifting a log rescales. Of two plain numbers that multiply, neither is the other's spread.
    moves = [shifted(each.name) for each in spreads]
    moves += [
        scaled(each.name)
        for each in spreads
        if each.size < offsets.size or model.rvs_to_transforms[model[each.name]]
    ]
    relative = np.array(moves).T / scaled(offsets.name)[:, None]
    relative = relative[np.isfinite(relative).all(1)]
    if len(relative) < len(moves) + 4:
        return False
    undone = relative @ np.linalg.lstsq(relative, np.ones(len(relative)))[0]
    return bool(np.quantile(abs(undone - 1), 0.75) < _UNDONE)


def is_shape(op: Any) -> bool:
    return isinstance(op, Shape | Shape_i)


def _is_product(op: Any) -> bool:
    if hasattr(op, "scalar_op"):
        return isinstance(op.scalar_op, Mul | TrueDiv)
    return any(name in type(getattr(op, "core_op", op)).__name__ for name in _PRODUCTS)
