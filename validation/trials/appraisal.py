"""The figures in a plan's report, for the stated priors and for each candidate beside them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from conjugate import Family
from conjugate.appraisal import Temperable, Weighable, declared
from conjugate.arrays import Array
from validation.core.analysis import Asker
from validation.core.plan_answers import Appraisal, BoundaryRow, Candidate, SampleSize
from validation.core.summaries import Curve, Interval
from validation.exact.observed import Observed
from validation.trials.chance import Truth
from validation.trials.design import Design
from validation.trials.drift import drift_values, likely_values, worst_error
from validation.trials.sample_size import smallest

_USUAL_POWER = 0.8
_ROBUST_WEIGHT = 0.2
_MOST_BOUNDARY_ROWS = 25
#: A prior to this power is flat, yet still proper.
_FLATTENING = 1e-14


@dataclass(frozen=True)
class Questions:
    truth: Mapping[str, float] = field(default_factory=dict)
    power: float | None = None
    beliefs: Mapping[str, Truth] = field(default_factory=dict)
    drift: Interval | None = None
    unit: str = "observations"
    #: The size of each arm's interim result, and the results themselves with their arms' names.
    seen: Mapping[str, float] = field(default_factory=dict)
    interim: tuple[tuple[str, Observed], ...] = ()

    def believed(self, design: Design, stated: Mapping[str, Truth]) -> dict[str, Truth]:
        """A stated belief learns from the interim results, as the arms' own priors have."""
        beliefs = dict(stated)
        for name, result in self.interim:
            if isinstance(belief := beliefs.get(name), Family):
                beliefs[name] = belief.absorb(result.statistics)
        return {name: arm.prior for name, arm in design.arms.items()} | beliefs


@np.errstate(all="ignore")
def appraise(design: Design, alternatives: Mapping[str, Design], questions: Questions) -> Appraisal:
    treated, control, criterion = design.treated, design.control, design.tested[0]
    wanted = questions.power or _USUAL_POWER
    expected = 0.0
    if control:
        centre = np.clip(control.centre, *(questions.drift or (-np.inf, np.inf)))
        expected = questions.truth.get(control.name, float(centre))
    ask = Asker()
    if treated.name in questions.truth:
        truth = {control.name: expected, **questions.truth} if control else dict(questions.truth)
    else:
        hoped = design.detectable(wanted, expected)
        hoped = _fallback_effect(design, expected) if math.isnan(hoped) else hoped
        truth = {k: float(v) for k, v in design.truths(criterion, hoped, expected).items()}
    effect = float(criterion.quantity.at(truth))
    shown = design.effects_to_draw(expected, effect)
    drift = drift_values(control, expected, questions.drift) if control else np.zeros(0)
    beliefs = questions.believed(design, questions.beliefs)

    def sample_size(each: Design) -> SampleSize | None:
        if questions.power is None or treated.name not in questions.truth:
            return None
        found = smallest(each, wanted, truth)
        sizes = {name: arm.size for name, arm in found.arms.items()}
        return SampleSize(sizes, float(found.chance(truth)), float(found.type_one_error(expected)))

    def candidate(name: str, each: Design) -> Candidate:
        errors, worst, plausible = drift, None, None
        under = "" if each is design else f" under {name}"
        if control:
            errors = each.type_one_error(drift)
            worst = worst_error(each, drift, errors, (drift[0], drift[-1]))
            plausible = worst_error(each, drift, errors, likely_values(control, expected))
        return Candidate(
            name=name,
            prior_calls={arm.name: repr(arm.prior) for arm in each.arms.values()},
            type_one_error=float(each.type_one_error(expected)),
            power=float(each.chance(truth)),
            detectable_effect=each.detectable(wanted, expected),
            probability_of_success=ask(
                "probability_of_success", lambda: float(each.chance(beliefs)), math.nan
            ),
            sample_size=ask(f"sample_size{under}", lambda: sample_size(each), None),
            worst=worst,
            worst_plausible=plausible,
            type_one_errors=tuple(errors.tolist()),
            powers=tuple(each.chance_at(criterion, effect, drift).tolist()),
            curve=Curve(shown, each.chance_at(criterion, shown, expected)),
        )

    designs = {"stated": design}
    designs |= {"given stated" if k == "stated" else k: each for k, each in alternatives.items()}
    for kind, each in ({} if questions.seen else _automatic(design)).items():
        designs[f"automatic {kind}" if kind in designs else kind] = each
    lead, other = design.boundary.lead, design.boundary.other
    return Appraisal(
        n={name: arm.size for name, arm in design.arms.items()},
        unit=questions.unit,
        seen=dict(questions.seen),
        log_ratios=tuple({name: 0 for name, result in questions.interim if result.of_a_ratio}),
        treated=treated.name,
        control=control.name if control else None,
        criteria={str(each): each.threshold for each in design.criteria},
        tested=tuple(map(str, design.tested)),
        quantity=criterion.quantity.name,
        bound=criterion.bound,
        nominal=round(1 - criterion.threshold, 15),
        truth=truth,
        effect=effect,
        claim_is_true=all(each.holds_at(truth) for each in design.tested),
        wanted_power=wanted,
        belief_calls={name: repr(belief) for name, belief in questions.beliefs.items()},
        drift=tuple(drift.tolist()),
        candidates=tuple(candidate(name, each) for name, each in designs.items()),
        boundary_arms=(lead.name, other.name) if other and other.size else (lead.name,),
        outcome=lead.outcome_name,
        outcome_range=lead.outcome_range,
        boundary=_boundary_rows(design, truth),
        unanswered=ask.unanswered,
        discrete=lead.discrete,
        outcome_sd=float(lead.sampling(lead.centre).std()),
        is_ratio=criterion.quantity.is_ratio,
    )


def _automatic(design: Design) -> dict[str, Design]:
    """The trial without borrowing, and with a vague part in each prior that borrows."""
    flat, robust = {}, {}
    for name, arm in design.arms.items():
        if not arm.size:
            continue
        worths = [
            declared(p, Weighable).worth(arm.label, arm.statistics) for p in arm.prior.members
        ]
        observations = [float(worth.size * worth.per_unit) for worth in worths]
        if max(observations) > 3:
            flat[name] = declared(arm.prior.members[0], Temperable).tempered(_FLATTENING)
        if min(observations) > 3:
            robust[name] = arm.prior.robust(_ROBUST_WEIGHT, arm.prior.vague(arm.statistics))
    both = {"robust": robust, "no borrowing": flat}
    return {name: design.changed(priors) for name, priors in both.items() if priors}


def _fallback_effect(design: Design, control: float) -> float:
    """Where no effect brings the power up to what is wanted: the first that is nearly the best."""
    outwards = slice(None, None, 1 if design.tested[0].above else -1)
    effects = design.effects(control)[outwards][4:]
    chances = design.chance_at(design.tested[0], effects, control)
    return float(effects[np.argmax(chances >= 0.95 * np.nanmax(chances))])


def _boundary_rows(design: Design, truth: Mapping[str, float]) -> tuple[BoundaryRow, ...]:
    """For every outcome of a small arm, or else for evenly spaced ones among the likely."""
    other = design.boundary.other
    given: Array = np.zeros(1)
    if other and other.size:
        low, high = other.outcome_range
        if high - low >= _MOST_BOUNDARY_ROWS:
            outcome = other.sampling(truth[other.name])
            mean, sd = float(outcome.mean()), float(outcome.std())
            low, high = max(low, mean - 4 * sd), min(high, mean + 4 * sd + 2 * other.discrete)
        least = (high - low) / _MOST_BOUNDARY_ROWS
        steps = np.array([1, 2, 5, 10]) * 10.0 ** math.floor(math.log10(least))
        step = max(steps[steps >= least][0], other.discrete)
        given = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    rows = zip(given.tolist(), *(end.tolist() for end in design.successes(given)), strict=True)
    return tuple(BoundaryRow(*row) for row in rows)
