"""Power-scale each prior alone, all of them together, and the likelihood."""

from collections.abc import Sequence

import numpy as np

from conjugate import UndefinedError
from mcmc_models.priors.prior import Prior, Role
from validation.core.prior_answers import SENSITIVE, PriorSensitivity, Sensitivity
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.power_scaling import Scaling, Sorted

#: Each prior alone is tried on its own entries, the claim, and this many of the most sensitive.
_MOST_SUSPECTS = 10


class PowerScaling:
    """``variables`` names those whose entries are examined, besides the claim's quantity."""

    def __init__(
        self, inquiry: Inquiry, likelihood: Sequence[str], variables: Sequence[str]
    ) -> None:
        self._inquiry = inquiry
        priors = [prior for prior in inquiry.model.priors.values() if _is_scaled(prior)]
        if not priors:
            raise UndefinedError("every prior is flat, and no power changes that")
        even, fit = inquiry.pool.even, inquiry.pool.even.fit
        terms = {
            prior.name: inquiry.pool.log_prior(even, prior.name).sum(1)
            for prior in priors
            if prior.changeable
        }
        others = [prior.name for prior in priors if not prior.changeable]
        terms |= fit.target.log_terms(fit.points, [*others, *likelihood])
        terms = {name: term.reshape(even.claimed.shape) for name, term in terms.items()}
        self._each = {prior.name: Scaling(terms[prior.name]) for prior in priors}
        together = Scaling(np.sum([terms[prior.name] for prior in priors], axis=0))
        of_data = Scaling(np.sum([terms[name] for name in likelihood], axis=0))

        self._columns = {inquiry.quantity.label: even.claimed} | inquiry.varying(variables)
        self.together: dict[str, Sensitivity] = {}
        for label, column in self._columns.items():
            ordered = Sorted(column)
            prior, data = ordered.sensitivity(together), ordered.sensitivity(of_data)
            self.together[label] = Sensitivity.of(prior.value, data.value, prior.error, data.error)

    def each_alone(self) -> tuple[PriorSensitivity, ...]:
        """With the quantity that each moves most; the prior that moves one furthest is first."""
        claimed = self._inquiry.quantity.label
        by_size = sorted(self.together, key=lambda label: -self.together[label].prior)
        suspects = [k for k in by_size[:_MOST_SUSPECTS] if self.together[k].prior > SENSITIVE / 2]
        shared = {label: Sorted(self._columns[label]) for label in [claimed, *suspects]}
        rows = []
        for name, scaling in self._each.items():
            own = [e.label for e in self._inquiry.entries.get(name, ()) if e.label in self._columns]
            found = {
                label: (shared.get(label) or Sorted(self._columns[label])).sensitivity(scaling)
                for label in dict.fromkeys([*own, *shared])
            }
            worst = max(found, key=lambda label: found[label].value)
            likelihood = self.together[worst].likelihood
            rows.append(
                PriorSensitivity(
                    variable=name,
                    label=worst,
                    prior=found[worst].value,
                    prior_error=found[worst].error,
                    likelihood=likelihood,
                    diagnosis=Sensitivity.of(found[worst].value, likelihood).diagnosis,
                    of_claim=found[claimed].value,
                )
            )
        return tuple(sorted(rows, key=lambda row: -row.prior))


def _is_scaled(prior: Prior) -> bool:
    return prior.role in (Role.PRIOR, Role.POTENTIAL)
