"""Each prior's weight: how far the posterior's mean moves for each step of the prior's."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from conjugate import UndefinedError
from conjugate.arrays import Array
from mcmc_models.priors.hyperparameters import Hyperparameter, Part
from mcmc_models.priors.prior import Prior, Role
from mcmc_models.priors.quantity import Quantity
from validation.core.prior_answers import CutOff, Weight
from validation.priors.models.draws import Draws, Estimate, summary_of
from validation.priors.models.inquiry import Inquiry

_STEP = 1e-4
#: In posterior sds.
_INWARDS = 0.05


def weights(inquiry: Inquiry, cut_offs: Sequence[CutOff]) -> tuple[Weight, ...]:
    """Of each entry of each top-level prior that has one, the heaviest first."""
    rows: list[Weight] = []
    for prior in inquiry.model.priors.values():
        # An angle has no mean to move.
        if prior.role in (Role.PRIOR, Role.FLAT) and not prior.written.startswith("VonMises"):
            with suppress(UndefinedError):
                rows += _rows(inquiry, prior, {each.label: each.bound for each in cut_offs})
    return tuple(sorted(rows, key=lambda row: -row.weight))


def _rows(inquiry: Inquiry, prior: Prior, bounds: Mapping[str, float]) -> Iterator[Weight]:
    """``bounds`` holds, by label, those that cut off the data."""
    columns = inquiry.columns(prior.name)
    if prior.role is Role.FLAT and not prior.reshaped:
        found = [Estimate(0.0, 0.0)] * len(columns)
    elif prior.has_marginal and prior.kind.name == "Uniform" and not prior.guessed:
        found = [_by_bounds(each, prior.marginal(i).support()) for i, each in enumerate(columns)]
    elif prior.changeable and _has_entry_scores(prior) and not (prior.reshaped or prior.guessed):
        found = list(_by_scores(inquiry, prior, columns))
    else:
        pairs = zip(inquiry.entries[prior.name], columns, strict=True)
        found = [_by_variances(inquiry, entry, column) for entry, column in pairs]
    varying = inquiry.varying([prior.name])
    for entry, column, weight in zip(inquiry.entries[prior.name], columns, found, strict=True):
        if entry.label in bounds:
            weight = _by_bounds(column, [bounds[entry.label]])
        if entry.label in varying and math.isfinite(weight.value):
            yield Weight(entry.label, *weight, _prior_sd(inquiry, entry), float(column.std()))


def _prior_sd(inquiry: Inquiry, entry: Quantity) -> float:
    try:
        marginal = inquiry.before.exact(entry, {})
        if marginal:
            return marginal.sd()
        return summary_of(inquiry.before.draws(entry, {}), inquiry.level).sd
    except UndefinedError:
        return math.nan


def _has_entry_scores(prior: Prior) -> bool:
    if prior.kind.name == "Uniform":
        return False
    return prior.separable or (prior.outer == "Mixture" and prior.has_marginal)


def _by_scores(inquiry: Inquiry, prior: Prior, columns: Array) -> Iterator[Estimate]:
    """A posterior mean's derivative is its covariance with that of the log prior."""
    whole = Part(prior.name, (prior,))
    dial = "shift" if whole.hyperparameter("shift") else "stretch"
    scores = None
    for index, column in enumerate(columns):
        own = Hyperparameter(Part(prior.name, (prior,), index if prior.separable else None), dial)
        if prior.kind.name == "MvNormal":
            score = _scores(inquiry, own)[:, 0]
        else:
            scores = _scores(inquiry, Hyperparameter(whole, dial)) if scores is None else scores
            score = scores[:, index]
        moved = _movement_of_mean(own, index)
        if moved is None:
            # A scale is measured by its logarithm, whose mean always exists.
            column, moved = np.log(column), 1.0
        terms = (column - column.mean()) * (score - score.mean()).reshape(column.shape) / moved
        yield Draws.equally(terms).mean


def _scores(inquiry: Inquiry, hyperparameter: Hyperparameter) -> Array:
    name, anchor = hyperparameter.part.priors[0].name, inquiry.pool.even
    inquiry.pool.log_prior(anchor, name)
    ahead, behind = (
        inquiry.model.log_prior(name, anchor.values, hyperparameter.setting(step))
        for step in (_STEP, -_STEP)
    )
    return (ahead - behind) / (2 * _STEP)


def _movement_of_mean(hyperparameter: Hyperparameter, index: int) -> float | None:
    """For each step of the hyperparameter. None if the mean of the logarithm is to stand in."""
    (prior,) = hyperparameter.part.priors
    if hyperparameter.dial == "stretch":
        return None
    ahead, behind = (hyperparameter.setting(step)[prior.name] for step in (_STEP, -_STEP))
    is_cut = prior.outer == "Truncated" or prior.kind.name == "TruncatedNormal"
    if prior.has_marginal and (prior.kind.logarithmic or is_cut):
        moved = prior.marginal(index, ahead).mean() - prior.marginal(index, behind).mean()
        if math.isfinite(moved) and prior.kind.name != "LogNormal":
            return moved / (2 * _STEP)
    if prior.kind.logarithmic:
        return None
    return float(np.broadcast_to(ahead.shift, prior.shape).flat[index]) / _STEP


def _by_variances(inquiry: Inquiry, entry: Quantity, column: Array) -> Estimate:
    """The posterior's variance over the prior's, which is the weight wherever both are normal."""
    sd = _prior_sd(inquiry, entry)
    if not math.isfinite(sd):
        sd = inquiry.before.spread(entry)
    terms = (column - column.mean()) ** 2 / sd**2
    return Draws.equally(terms).mean


def _by_bounds(column: Array, bounds: Sequence[float]) -> Estimate:
    """A bound that moves inwards takes away the draws beside it, and with them moves the mean."""
    step, mean = _INWARDS * column.std() if (column % 1).any() else 1.0, column.mean()
    kept = [abs(column - bound) >= step for bound in bounds]
    terms = sum(abs(column - mean) * ~each / each.mean() for each in kept) / step
    return Draws.equally(terms).mean


def weight_of_claim(inquiry: Inquiry) -> float:
    """That of the claim's own prior."""
    quantity = inquiry.quantity
    rows = _rows(inquiry, inquiry.model.priors[quantity.variable], {})
    return next((row.weight for row in rows if row.label == quantity.label), 1.0)
