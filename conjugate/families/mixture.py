"""A mixture of priors of one family, which is conjugate again."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks
from conjugate.appraisal import Adjustable, Predicted, Predicting, declared
from conjugate.arrays import Array, Floats, Numbers, Shape, Values, last_axis, stack_last
from conjugate.distributions import Mixed
from conjugate.distributions.mixed import choose_components
from conjugate.distributions.special import log_sum_exp
from conjugate.errors import InputError
from conjugate.family import Conditional, Family
from conjugate.likelihood import Likelihood, SharedLikelihood, Statistics
from conjugate.parameters import POSITIVE

# More components than this are quicker as one batch.
_FEW = 5


class Mixture(SharedLikelihood, Family):  # type: ignore[misc]
    """A weighted mixture of priors of one family, which is conjugate again.

    It takes the same data, and has the same labels, as its components. An update updates each of
    them, and multiplies its weight by its evidence.

    Parameters
    ----------
    weights : array_like, shape (..., components)
        They sum to 1.
    components : list of Family
        Proper priors of one family, with the same known constants. Mixtures among them are
        flattened.

    References
    ----------
    Schmidli et al. (2014), Robust meta-analytic-predictive priors in clinical trials with
    historical control information.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> prior = Mixture([0.8, 0.2], [BetaBinomial(15, 50), BetaBinomial(1, 1)])
    >>> print(prior.update_summary(successes=14, trials=24).weights.round(3))
    [0.097 0.903]
    """

    hyperparameter_axes: ClassVar = {"weights": 1, "components": 0}

    weights: Floats
    #: Kept beside the weights, so that one which underflows can still recover with more data.
    log_weights: Floats
    components: tuple[Family, ...]

    def __init__(self, weights: ArrayLike, components: Sequence[Family]) -> None:
        if not isinstance(components, list | tuple) or not components:
            raise InputError(f"components must be a list of priors, not {components!r:.60}")
        weights = checks.vector("weights", checks.non_negative("weights", weights), len(components))
        total = weights.sum(-1)
        checks.require(abs(total - 1) < 1e-6, "the sum of weights", total, "must be 1")
        weights = weights / last_axis(np.where(abs(total - 1) < 1e-14, 1.0, total))
        shares, flat = list[Array](), list[Family]()
        for index, component in enumerate(components):
            _require_alike(index, component, components[0])
            inner, parts = np.ones(1), tuple[Family, ...]((component,))
            if isinstance(component, Mixture):
                inner, parts = component.weights, component.components
            flat += parts
            shares += list(np.moveaxis(weights[..., index, None] * inner, -1, 0))
        weights = checks.real("weights", stack_last(shares), copy=True)
        with np.errstate(divide="ignore"):
            self._set(**_fields(weights, np.log(weights), tuple(flat)))

    @property
    def batch_shape(self) -> Shape:
        return np.broadcast_shapes(
            self.weights.shape[:-1], *{c.batch_shape for c in self.components}
        )

    def absorb(self, statistics: Statistics, power: Numbers = 1.0) -> Self:
        if not np.any(power * statistics.n):
            return self
        posteriors = tuple(prior.absorb(statistics, power) for prior in self.components)

        def log_evidence(prior: Family, posterior: Family) -> Array:
            point, ratio = prior.prior_over_posterior(posterior)
            return ratio + power * prior.log_kernel(point, statistics)

        if len(posteriors) > _FEW and not any(posteriors[0].hyperparameter_axes.values()):
            axes = max(len(posterior.batch_shape) for posterior in posteriors)
            fits = log_evidence(_as_batch(self.components, axes), _as_batch(posteriors, axes))
            fits = np.moveaxis(fits, 0, -1)
        else:
            fits = stack_last(list(map(log_evidence, self.components, posteriors)))
        log_weights = _normalised(self.log_weights + fits)
        return self._unchecked(**_fields(np.exp(log_weights), log_weights, posteriors))

    def log_density(self, values: Values) -> Floats:
        each = stack_last([component.log_density(values) for component in self.components])
        return log_sum_exp(self.log_weights + np.where(self.log_weights > -np.inf, each, 0.0))

    def conditionals(self, values: Values) -> list[Conditional]:
        return self._chained([c.conditionals(values) for c in self.components])

    def predicted(self, statistics: Statistics) -> list[Predicted]:
        return self._chained(
            [declared(c, Predicting).predicted(statistics) for c in self.components]
        )

    def _chained[Step: (Conditional, Predicted)](self, chains: list[list[Step]]) -> list[Step]:
        """Each coordinate reweighs the components for the next."""
        log_weights, parts = self.log_weights, list[Step]()
        for step in zip(*chains, strict=True):
            if parts:
                previous = parts[-1]
                assert isinstance(previous.distribution, Mixed)
                value = previous.value
                if previous.distribution.support()[0] == 0:
                    # At a variance of 0 each density is 0 or infinite, but ratios have limits.
                    value = POSITIVE.interior(value)
                log_weights = _normalised(previous.distribution.log_terms(value))
            mixed = Mixed(log_weights, tuple(part.distribution for part in step))
            parts.append(step[0]._replace(distribution=mixed))
        return parts

    @property
    def parts(self) -> list[tuple[Array, Family]]:
        return list(zip(np.moveaxis(self.log_weights, -1, 0), self.components, strict=True))

    def adjusted(self, label: str, shift: Numbers = 0.0, strength: Numbers = 1.0) -> Self:
        parts = (declared(component, Adjustable) for component in self.components)
        changed = tuple(part.adjusted(label, shift, strength) for part in parts)
        return self._unchecked(**_fields(self.weights, self.log_weights, changed))

    def centre(self) -> dict[str, Floats]:
        chosen = np.broadcast_to(self.log_weights.argmax(-1), self.batch_shape)
        centres = [component.centre() for component in self.components]
        return {
            p.name: np.select(
                [last_axis(chosen == i, len(p.shape)) for i in range(len(centres))],
                [centre[p.name] for centre in centres],
            )[()]
            for p in self.parameters
        }

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        chosen = choose_components(self.log_weights, shape, rng)
        values = {p.name: np.empty((*shape, *p.shape)) for p in self.parameters}
        for index, component in enumerate(self.components):
            for name, draws in component._draw(shape, rng).items():
                np.copyto(
                    values[name],
                    draws,
                    where=last_axis(chosen == index, np.ndim(draws) - len(shape)),
                )
        return values

    def _marginal(self, name: str, index: Shape) -> Mixed:
        return Mixed(self.log_weights, tuple(c._marginal(name, index) for c in self.components))

    def _predictive(self, *args: Any, **design: Any) -> Mixed:
        log_weights = self.log_weights[..., None, :] if self.outcome_axes else self.log_weights
        return Mixed(log_weights, tuple(c.predictive(*args, **design) for c in self.components))

    @property
    def likelihood(self) -> Likelihood:
        return self.components[0]


def _fields(weights: Array, log_weights: Array, components: tuple[Family, ...]) -> dict[str, Any]:
    return {"weights": weights, "log_weights": log_weights, "components": components}


def _as_batch(components: Sequence[Family], axes: int) -> Family:
    """Priors of scalar hyperparameters as one, along a new axis before ``axes`` batch axes."""
    fields = {}
    for name in vars(components[0]):
        values = np.array(np.broadcast_arrays(*(vars(each)[name] for each in components)))
        fields[name] = np.expand_dims(values, tuple(range(1, axes + 2 - values.ndim)))
    return components[0]._unchecked(**fields)


def _normalised(log_weights: Array) -> Array:
    shifted = log_weights - log_weights.max(-1, keepdims=True)
    return shifted - log_sum_exp(shifted)[..., None]


def _require_alike(index: int, component: object, first: Family) -> None:
    where = f"components[{index}]"
    if not isinstance(component, Family):
        raise InputError(f"{where} must be a prior, not {component!r:.60}")
    component, first = component.members[0], first.members[0]
    if type(component) is not type(first):
        kinds = f"{type(component).__name__}, but components[0] is a {type(first).__name__}"
        raise InputError(f"{where} is a {kinds}: all components must be of one family")
    if not component.proper:
        raise InputError(f"{where} is improper, so it has no evidence to weigh against the others")
    if component.parameters != first.parameters:
        raise InputError(f"{where} has other dimensions than components[0]")
    for name in {*first.known, *component.known}:
        in_both = name in first.known and name in component.known
        if not in_both or not np.allclose(
            getattr(component, name), getattr(first, name), rtol=1e-12, atol=0
        ):
            raise InputError(
                f"{where} has another {name} than components[0]; they share one likelihood"
            )
