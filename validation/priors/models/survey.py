"""Try the other versions of each prior, and seek its tipping points, within a budget of refits."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from conjugate import UndefinedError
from mcmc_models.priors.hyperparameters import Part
from validation.core.findings import Finding
from validation.core.prior_answers import Alternative, Answer, ErrorCurve, TippingPoint
from validation.priors.models.bayes_factor import Factors
from validation.priors.models.evidence import Evidence
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.measures import measure_for
from validation.priors.models.pool import Unsound
from validation.priors.models.ranges import lines
from validation.priors.models.search import Line
from validation.priors.models.variants import Outcome, Variant, mixed, variants

_PRECISION = 0.01


def answer(prior_call: str, outcome: Outcome, level: float, factor: float = math.nan) -> Answer:
    levels = np.array([1 - level, 1, 1 + level]) / 2
    low, median, high = outcome.draws.distribution.ppf(levels).tolist()
    return Answer(
        prior_call=prior_call,
        mean=outcome.mean.value,
        sd=outcome.draws.sd,
        median=median,
        interval=(low, high),
        claim_probability=outcome.probability.value,
        mean_error=outcome.mean.error,
        claim_probability_error=outcome.probability.error,
        method=outcome.method,
        bayes_factor=factor,
    )


def no_answer(prior_call: str, trouble: Finding) -> Answer:
    nan = math.nan
    return Answer(prior_call, nan, nan, nan, (nan, nan), nan, nan, nan, "refitted", trouble)


class Survey:
    """The claim's own prior gets every refit that it needs. The others share ``refits``."""

    def __init__(self, inquiry: Inquiry, factors: Factors, refits: int) -> None:
        self._factors, self._refits = factors, refits
        self._inquiry, self._evidence = inquiry, Evidence(inquiry.pool.seed, _PRECISION)
        self.alternatives: list[Alternative] = []
        self.tipping_points: list[TippingPoint] = []
        #: The priors with a version or a range that the budget left untried.
        self.cut_short: dict[str, None] = {}
        self._most_refits = math.inf
        self._measure = measure_for(inquiry, factors)

    def require_tipping_points(self) -> None:
        self._inquiry.claim.require_stated()
        if self._measure is None:
            raise UndefinedError("there is no Bayes factor to tip")
        if not self._inquiry.parts:
            raise UndefinedError("no prior has a hyperparameter that can be changed")

    def _may_refit(self, part: Part) -> bool:
        allowed = self._inquiry.pool.refits < self._most_refits
        if not allowed:
            self.cut_short[part.label] = None
        return allowed

    def cover(self, part: Part) -> None:
        inquiry = self._inquiry
        if part is not inquiry.own:
            self._most_refits = min(self._most_refits, inquiry.pool.refits + self._refits)
        for variant in variants(inquiry, part):
            with suppress(UndefinedError):
                self.alternatives += self._alternative(part, variant)
        if self._measure is not None:
            for line in lines(inquiry, part, self._measure):
                line.explore(lambda: self._may_refit(part))
                if inquiry.is_claimed(part):
                    line.look_closer()
                self.tipping_points += self._tipping_points(line)
        if part is not inquiry.own:
            inquiry.pool.forget(part)

    def _alternative(self, part: Part, variant: Variant) -> Iterator[Alternative]:
        inquiry, pool = self._inquiry, self._inquiry.pool
        posterior = pool.reweighted(variant.change)
        if posterior is None and not self._may_refit(part):
            return
        call = part.text(variant.change.setting)
        if variant.kept:
            call = call.replace(" ~ ", f" ~ {variant.kept:g} * stated + {1 - variant.kept:.2g} * ")
        try:
            posterior = posterior or pool.under(variant.change)
        except Unsound as failure:
            found = no_answer(call, failure.trouble)
        else:
            outcome = Outcome.of(inquiry, posterior.draws, posterior.method)
            if variant.kept:
                outcome = mixed(inquiry, posterior, variant.kept, self._evidence)
            if variant.kind == "sceptical" and self._helps(outcome):
                return
            found = answer(call, outcome, inquiry.level, self._factors.deciding(variant.change))
        yield Alternative(
            **vars(found),
            name=f"{variant.kind} {part.label}",
            conflict_p_value=math.nan,
            meaning=variant.meaning,
            variable=part.label,
            kind=variant.kind,
        )

    def _helps(self, outcome: Outcome) -> bool:
        """A prior that makes the claim more probable is no sceptic's."""
        stated = self._inquiry.probability(self._inquiry.posterior)
        return outcome.probability.value > stated.value + stated.error

    def _tipping_points(self, line: Line) -> Iterator[TippingPoint]:
        assert self._measure is not None
        hyperparameter, part = line.hyperparameter, line.hyperparameter.part
        read = hyperparameter.value
        crossings = line.crossings(polish=part is self._inquiry.own)
        first, last = map(
            read, (min(line.known), max(line.known)) if crossings else line.searched()
        )
        none = TippingPoint(
            quantity=hyperparameter.name,
            stated=read(0.0),
            value=math.nan,
            accepted_above=None,
            prior_call=None,
            searched=(min(first, last), max(first, last)),
            variable=part.label,
            error=math.nan,
        )
        if not crossings:
            yield from [none] if first != last else []
            return
        steps, found = line.curve(crossings)
        pairs = zip(steps, found, strict=True)
        x, y, errors = np.array(sorted((read(s), *self._measure.shown(e)) for s, e in pairs)).T
        curve = ErrorCurve(x, y, errors, part.label, hyperparameter.name, none.stated)
        for crossing in crossings:
            step, error = crossing.step
            setting = hyperparameter.setting(step)
            yield replace(
                none,
                value=read(step),
                error=max(abs(read(step + side * error) - read(step)) for side in (-2, 2)) / 2,
                accepted_above=crossing.rising == (last > first),
                prior_call=part.text(setting),
                distance=part.distance(setting),
                curve=curve,
            )
