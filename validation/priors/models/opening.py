"""From a user's model and claim to an inquiry: read, check and compile, and fit once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from conjugate import InputError
from mcmc_models.compiler.program import Program
from mcmc_models.intake import as_pymc, reported
from mcmc_models.priors.changeable import ChangeableModel
from mcmc_models.priors.from_data import typed_numbers
from mcmc_models.priors.observed import observations
from mcmc_models.priors.prior import Role
from mcmc_models.priors.quantity import Quantity, quantities
from mcmc_models.priors.reading import Reader
from mcmc_models.pruning import pruned
from validation.core.claim import Claim
from validation.core.grammar import parse_claim
from validation.fitters.model_errors import model_errors
from validation.priors.models.before import Before
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.pool import Pool
from validation.references.chains import CHAINS

#: A deterministic with more entries is taken for the fitted values, and is not listed.
_MOST_DERIVED = 50
_MOST_LISTED = 600


class Reading:
    """A model and a claim, checked but not yet compiled."""

    def __init__(self, source: Any, claim: str | None, potentials: Mapping[str, str]) -> None:
        """``potentials`` is as for ``Reader``."""
        with model_errors():
            whole = Program(as_pymc(source)).bind()
            whole.require_evaluable()
            known = quantities(whole)
            first = reported(whole.program.model)[0]
            default = next(label for label, each in known.items() if each.variable == first)
            self.claim: Claim = parse_claim(default if claim is None else claim, list(known))
            self.quantity = quantity = known[self.claim.label]
            model = pruned(whole.program.model, keep=[quantity.variable])
            if not model.observed_RVs and not model.potentials:
                raise InputError(
                    "the model observes nothing, so there are no data to check it against"
                )
            self.target = whole if model is whole.program.model else Program(model).bind()
            self.reader = Reader(self.target, potentials, typed_numbers(source))
            # A deterministic may be slow or have no gradient, so it is held only if it must be.
            is_free = quantity.variable in self.target.program.sizes
            is_held = self.claim.differs or (self.claim.one_sided and is_free)
            spike = (quantity.variable, quantity.index) if is_held else None
            self.model = ChangeableModel(self.reader, spike)
        self.priors = self.model.priors
        self.entries: dict[str, list[Quantity]] = defaultdict(list)
        for each in known.values():
            if each.variable in model.named_vars:
                self.entries[each.variable].append(each)
        self.claim = self._within_the_prior(self.claim)

    def _within_the_prior(self, claim: Claim) -> Claim:
        """A one-sided claim that its prior makes certain is set against the prior's edge."""
        prior = self.priors.get(self.quantity.variable)
        if not (claim.stated and prior and prior.has_marginal):
            return claim
        low, high = prior.marginal(self.quantity.index).support()
        if claim.one_sided and claim.bound == (low if claim.above else high):
            return replace(claim, above=True, differs=True, closed=(False, False))
        if claim.differs and low <= claim.bound <= high:
            return claim
        if not any(low < end < high for end in claim.ends):
            raise InputError(
                f"the prior keeps {claim.label} between {low:g} and {high:g}, so no data can bear "
                f"on {claim}"
            )
        return claim

    @cached_property
    def likelihood(self) -> list[str]:
        model = self.target.program.model
        return [
            v.name for v in (*model.observed_RVs, *model.potentials) if v.name not in self.priors
        ]

    @cached_property
    def observation_counts(self) -> list[int]:
        """A vector counts as one where there are several, but a GP's counts by its entries."""
        counts = []
        for name, y in observations(self.target).items():
            is_vector = getattr(self.target.program.model[name].owner.op, "ndim_supp", 0)
            counts.append(y.size // max(y.shape[-1], 1) if is_vector and y.ndim > 1 else y.size)
        return counts

    @cached_property
    def listed(self) -> list[str]:
        """The variables that get a row in tables: those with priors first, fitted values never."""
        names, count = [], 0
        for name in dict.fromkeys(self._candidates()):
            count += len(self.entries[name])
            if count <= _MOST_LISTED:
                names.append(name)
        return names

    def _candidates(self) -> Iterator[str]:
        top = (Role.PRIOR, Role.FLAT)
        yield from (name for name, prior in self.priors.items() if prior.role in top)
        for name in reported(self.target.program.model):
            size = len(self.entries[name])
            is_fitted = size > _MOST_DERIVED and size >= min(self.observation_counts, default=0)
            is_missing = name.endswith("_unobserved") or f"{name}_unobserved" in self.priors
            if (name in self.priors or not is_fitted) and not is_missing:
                yield name

    def inquiry(self, threshold: float, level: float, draws: int, seed: int) -> Inquiry:
        with model_errors():
            pool = Pool(self.model, self.quantity, CHAINS * draws, seed)
            if not pool.first.points.size:
                # This names the term at fault, where the search only gives up.
                self.target.require_finite()
        if pool.trouble is None and not np.ptp(pool.stated.anchor.claimed):
            raise InputError(
                f"{self.claim.label} is the same in every draw, so no prior bears on it"
            )
        return Inquiry(pool, Before(self.model, seed), self.claim, threshold, self.entries, level)
