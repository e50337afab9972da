"""Try the other versions of each prior, and seek its tipping points, within a budget of refits."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import optimize

from conjugate import UndefinedError
from mcmc_models.priors.hyperparameters import Hyperparameter, Part
from validation.core.findings import Finding
from validation.core.prior_answers import Alternative, Answer, BayesFactor, ErrorCurve, TippingPoint
from validation.priors.models.bayes_factor import Factors
from validation.priors.models.draws import Draws, Estimate
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.pool import STATED, Change, Posterior, Unsound
from validation.priors.models.ranges import ranges
from validation.priors.models.search import LENGTHS, Cost, Line
from validation.priors.models.variants import Variant, mixed, variants

_NO_FACTOR = BayesFactor(math.nan)


def answer(
    inquiry: Inquiry, call: str, draws: Draws, method: str, factor: BayesFactor | None = None
) -> Answer:
    known, probability = draws.distribution, inquiry.probability(draws)
    low, median, high = known.ppf(np.array([1 - inquiry.level, 1, 1 + inquiry.level]) / 2).tolist()
    mean = draws.mean if math.isfinite(known.mean()) else Estimate(math.nan, math.nan)
    return Answer(
        prior_call=call,
        mean=mean.value,
        sd=float(known.std()),
        median=median,
        interval=(low, high),
        claim_probability=probability.value,
        mean_error=mean.error,
        claim_probability_error=probability.error,
        method=method,
        bayes_factor=(factor or _NO_FACTOR).value,
        bayes_factor_error=(factor or _NO_FACTOR).error,
    )


def no_answer(prior_call: str, trouble: Finding) -> Answer:
    nan = math.nan
    return Answer(prior_call, nan, nan, nan, (nan, nan), nan, nan, nan, "refitted", trouble)


class Survey:
    """The claim's own prior gets every refit that it needs. The others share ``refits``."""

    def __init__(self, inquiry: Inquiry, factors: Factors, refits: int) -> None:
        self._inquiry, self._factors, self._refits_left = inquiry, factors, refits
        self.alternatives: list[Alternative] = []
        self.tipping_points: list[TippingPoint] = []
        #: The priors with a version or a range that the budget left untried.
        self.cut_short: dict[str, None] = {}
        self._lines: list[tuple[Hyperparameter, Line]] = []
        self._can_tip = inquiry.claim.has_probability or bool(factors.deciding(STATED))

    def require_tipping_points(self) -> None:
        self._inquiry.claim.require_stated()
        if not self._can_tip:
            raise UndefinedError("there is no Bayes factor to tip")
        if not self._inquiry.parts:
            raise UndefinedError("no prior has a hyperparameter that can be changed")

    @property
    def stages(self) -> list[Callable[[Part], None]]:
        """Each is for every prior before the next is for any, so that none takes all the budget."""
        return [self._try_versions, self._reach_the_ends, self._seek_tipping_points]

    def _under(self, part: Part, change: Change, cost: Cost) -> Posterior | None:
        pool = self._inquiry.pool
        is_long = cost in LENGTHS
        if not is_long and ((found := pool.reweighted(change)) or cost is Cost.REWEIGHTING):
            return found
        if cost is not Cost.REFIT and part is not self._inquiry.own:
            if not self._refits_left:
                self.cut_short[part.label] = None
                return None
            self._refits_left -= 1
        return pool.refitted(change, LENGTHS.get(cost, 1))

    def _try_versions(self, part: Part) -> None:
        for variant in variants(self._inquiry, part):
            with suppress(UndefinedError):
                self.alternatives += self._alternative(part, variant)

    def _alternative(self, part: Part, variant: Variant) -> Iterator[Alternative]:
        inquiry, change = self._inquiry, variant.change
        call = part.text(change.setting)
        if variant.kept:
            call = call.replace(" ~ ", f" ~ {variant.kept:g} * stated + {1 - variant.kept:.2g} * ")
        try:
            posterior = self._under(part, change, Cost.BUDGETED)
        except Unsound as failure:
            found = no_answer(call, failure.trouble)
        else:
            if posterior is None:
                return
            draws = mixed(inquiry, posterior, variant.kept) if variant.kept else posterior.draws
            found = answer(inquiry, call, draws, posterior.method, self._factors.deciding(change))
            # A prior that makes the claim more probable is no sceptic's.
            stated = inquiry.probability(inquiry.posterior)
            if (
                variant.kind == "sceptical"
                and found.claim_probability > stated.value + stated.error
            ):
                return
        yield Alternative(
            **vars(found),
            name=f"{variant.kind} {part.label}",
            conflict_p_value=math.nan,
            meaning=variant.meaning,
            variable=part.label,
            kind=variant.kind,
        )

    def _support(self, hyperparameter: Hyperparameter, step: float, cost: Cost) -> Estimate | None:
        """The claim's probability or, against a point, what its factor makes of even odds."""
        change = Change.of(hyperparameter, step)
        try:
            posterior = self._under(hyperparameter.part, change, cost)
        except Unsound:
            return None
        if posterior is None or self._inquiry.claim.has_probability:
            return self._inquiry.probability(posterior.draws) if posterior else None
        factor = self._factors.deciding(change)
        # A lower bound decides the claim only if it is above 1.
        if factor is None or (factor.bound and factor.value < 1):
            return None
        value = min(factor.value, 1e12)
        relative = 0.0 if factor.bound else factor.error / factor.value
        return Estimate(value / (1 + value), relative * value / (1 + value) ** 2)

    def _shown(self, support: Estimate) -> Estimate:
        """As the user knows it."""
        if self._inquiry.claim.has_probability:
            return support
        against = 1 - support.value
        return Estimate(support.value / against, support.error / against**2)

    def _reach_the_ends(self, part: Part) -> None:
        threshold = self._inquiry.threshold if self._inquiry.claim.has_probability else 0.5
        for hyperparameter, steps in ranges(self._inquiry, part) if self._can_tip else ():
            line = Line(partial(self._support, hyperparameter), threshold, steps)
            line.reach_the_ends()
            self._lines.append((hyperparameter, line))

    def _seek_tipping_points(self, part: Part) -> None:
        for hyperparameter, line in self._lines:
            if hyperparameter.part is part:
                line.fill()
                self.tipping_points += self._tipping_points(hyperparameter, line)

    def _tipping_points(self, hyperparameter: Hyperparameter, line: Line) -> Iterator[TippingPoint]:
        part, read = hyperparameter.part, hyperparameter.value
        rises = read(0.01) > read(-0.01)
        crossings = line.crossings(precisely=part is self._inquiry.own)
        low, high = sorted(map(read, line.searched()))
        none = TippingPoint(
            quantity=hyperparameter.name,
            stated=read(0.0),
            value=math.nan,
            accepted_above=None,
            prior_call=None,
            searched=(low, high),
            undecided=tuple("above" if (s > 0) == rises else "below" for s in line.stopped_short()),
            variable=part.label,
            error=math.nan,
        )
        if not crossings:
            yield none
            return
        pairs = line.curve(crossings).items()
        x, y, errors = np.array(sorted((read(s), *self._shown(e)) for s, e in pairs)).T
        curve = ErrorCurve(x, y, errors, part.label, hyperparameter.name, none.stated)
        for crossing in crossings:
            step, error = _centred(read, crossing.step)
            setting = hyperparameter.setting(step)
            yield replace(
                none,
                value=read(step),
                searched=(min(low, read(step)), max(high, read(step))),
                error=error,
                accepted_above=crossing.rising == rises,
                prior_call=part.text(setting),
                distance=part.distance(setting),
                curve=curve,
            )


def _centred(read: Callable[[float], float], root: Estimate) -> tuple[float, float]:
    """The step halfway between the values read at two errors each way, and that value's error."""
    ends = root.value - 2 * root.error, root.value + 2 * root.error
    low, high = map(read, ends)
    if not abs(high - low) > 0:
        return root.value, 0.0
    return optimize.brentq(lambda x: read(x) - (low + high) / 2, *ends), abs(high - low) / 4
