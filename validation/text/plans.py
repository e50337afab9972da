"""A plan in words, for the terminal and the report alike."""

import math
from collections.abc import Iterator

from validation.core.plan_answers import Appraisal, BoundaryRow, Candidate, Worst
from validation.text.amounts import amount, large, listed, on_log_scale, short_call
from validation.text.blocks import Block, Code, Section, TextTable
from validation.text.story import Story, percent
from validation.text.wording import number

#: A type I error is called inflated from this multiple of the nominal one.
_INFLATED = 1.5
_DRIFT_ROWS = 11


def story(plan: Appraisal) -> Story:
    sections = [
        Section("rule", "When does the trial succeed?", list(_rule(plan))),
        Section("errors", "How often does it succeed?", list(_chances(plan))),
    ]
    if plan.control:
        title = f"What if {plan.control} drifts from its prior?"
        sections.append(Section("drift", title, list(_drift(plan))))
    stated = plan.candidates[0]
    highest = stated.worst.type_one_error if stated.worst else stated.type_one_error
    warns = highest > _INFLATED * plan.nominal and not plan.seen
    title = f"Plan for {listed(list(plan.criteria))}"
    if warns:
        title += f": the type I error reaches {percent(highest)}"
    return Story(title, list(_opening(plan)), sections, warns)


def _error_name(plan: Appraisal) -> str:
    return "conditional type I error" if plan.seen else "type I error"


def _power_name(plan: Appraisal) -> str:
    if not plan.claim_is_true:
        return "chance of a false success"
    return "conditional power" if plan.seen else "power"


def _sizes(plan: Appraisal, n: dict[str, float]) -> str:
    if not plan.control:
        return amount(n[plan.treated], plan.unit)
    treated = amount(n[plan.treated], plan.unit)
    return f"{treated} in {plan.treated} and {large(n[plan.control])} in {plan.control}"


def _value(plan: Appraisal, control: float) -> str:
    return number(control, (plan.drift[-1] - plan.drift[0]) / 2, digits=3)


def _effect(plan: Appraisal, effect: float) -> str:
    return number(effect, effect - plan.bound, digits=3)


def _truth(plan: Appraisal) -> str:
    effect = f"{plan.quantity} is {_effect(plan, plan.effect)}"
    if not plan.control:
        return effect
    return f"{effect} and {plan.control} is {_value(plan, plan.truth[plan.control])}"


def _opening(plan: Appraisal) -> Iterator[str]:
    stated, error = plan.candidates[0], _error_name(plan)
    nominal = f"the threshold alone suggests {percent(plan.nominal)}"
    yield from on_log_scale(plan.log_ratios)
    if len(plan.boundary_arms) == 1 and math.isnan(plan.boundary[0].low):
        yield "No outcome meets the rule, so the trial cannot succeed."
    elif len(plan.boundary_arms) == 1 and _is_any(plan, plan.boundary[0]):
        yield "Every outcome meets the rule, so the trial cannot fail."
    if stated.worst and plan.control:
        worst = stated.worst
        yield (
            f"The worst {error} is {percent(worst.type_one_error)}, if {plan.control} is truly "
            f"{_value(plan, worst.control)}" + ("." if plan.seen else f"; {nominal}.")
        )
        low, high = (_value(plan, end) for end in worst.within)
        tried = f"True values of {plan.control} from {low} to {high} were tried"
        yield tried + (", and it may be higher beyond." if worst.control in worst.within else ".")
        at = f"With {plan.control} at {_value(plan, plan.truth[plan.control])}"
        text = f"{at} the {error} is {percent(stated.type_one_error)}"
        if (plausible := stated.worst_plausible) and plausible.within != worst.within:
            low, high = (_value(plan, end) for end in plausible.within)
            text += (
                f"; over its likely values, from {low} to {high}, it is at most "
                f"{percent(plausible.type_one_error)}"
            )
        if not math.isnan(stated.type_one_error):
            yield text + "."
    else:
        yield f"The {error} is {percent(stated.type_one_error)}" + (
            "." if plan.seen else f"; {nominal}."
        )
    to_come = " still to come" if plan.seen else ""
    yield (
        f"With {_sizes(plan, plan.n)}{to_come}, the {_power_name(plan)} is "
        f"{percent(stated.power)} if {_truth(plan)}."
    )
    if found := stated.sample_size:
        yield (
            f"For {percent(plan.wanted_power)} power there, it takes {_sizes(plan, found.n)}"
            f"{to_come}, with a {error} of {percent(found.type_one_error)}."
        )
    elif reason := plan.unanswered.get("sample_size"):
        yield f"There is no sample size: {reason}."
    if (plan.seen or plan.belief_calls) and not math.isnan(stated.probability_of_success):
        yield f"The probability of success is {percent(stated.probability_of_success)}."
    if others := [each for each in plan.candidates[1:] if each.worst or not plan.control]:
        each = [
            f"{other.name} {percent((other.worst or other).type_one_error)} and "
            f"{percent(other.power)}"
            for other in others
        ]
        worst_word = "worst " if plan.control else ""
        yield (
            f"Under other priors, the {worst_word}{error} and the {_power_name(plan)} are: "
            f"{'; '.join(each)}."
        )


def _rule(plan: Appraisal) -> Iterator[Block]:
    rules = [f"P({claim}) reaches {threshold:.15g}" for claim, threshold in plan.criteria.items()]
    if plan.seen:
        yield (
            f"An interim result has used {_sizes(plan, plan.seen)}. The priors below include it, "
            "and sizes and outcomes are those still to come."
        )
    yield f"The trial succeeds if, once all its data are in, {listed(rules)}."
    calls = plan.candidates[0].prior_calls
    yield Code("\n".join(f"{arm}: {short_call(call, 8)}" for arm, call in calls.items()))
    lead, *other = plan.boundary_arms
    if not other:
        (row,) = plan.boundary
        where = f" in {lead}" if plan.control else ""
        if not (math.isnan(row.low) or _is_any(plan, row)):
            yield f"That takes a {plan.outcome}{where} of {_range(plan, row)}."
        return
    rows = [[f"{row.given:.12g}", _range(plan, row)] for row in plan.boundary]
    caption = f"Decision boundary: the {plan.outcome} in each arm"
    yield TextTable([f"seen in {other[0]}", f"needed in {lead}"], rows, caption)


def _is_any(plan: Appraisal, row: BoundaryRow) -> bool:
    return (row.low, row.high) == plan.outcome_range


def _range(plan: Appraisal, row: BoundaryRow) -> str:
    if math.isnan(row.low):
        return "none will do"
    scale = 1e-2 if plan.discrete else plan.outcome_sd
    low, high = (number(end, scale) for end in (row.low, row.high))
    open_below, open_above = row.low == plan.outcome_range[0], row.high == plan.outcome_range[1]
    if _is_any(plan, row):
        return "any will do"
    if row.low == row.high:
        return low
    if open_above:
        return f"{low} or more"
    return f"{high} or less" if open_below else f"{low} to {high}"


def _chances(plan: Appraisal) -> Iterator[Block]:
    wanted, error = percent(plan.wanted_power), _error_name(plan)
    edges = [claim.replace(" > ", " = ").replace(" < ", " = ") for claim in plan.tested]
    yield (
        f"The {error} is the chance of success when {listed(edges, 'or')}"
        f"{', whichever gives more' if len(edges) > 1 else ''}. The {_power_name(plan)} is the "
        f"chance when {_truth(plan)}."
    )
    beliefs = [f"{arm} follows {short_call(call, 8)}" for arm, call in plan.belief_calls.items()]
    beliefs += [f"{arm} follows its stated prior" for arm in plan.n if arm not in plan.belief_calls]
    updated = ", as updated by the interim result" if plan.seen else ""
    yield (
        f"The probability of success averages that chance over the belief that {listed(beliefs)}"
        f"{updated}. It counts successes where the claim is false too."
    )
    header = ["prior", error, _power_name(plan), f"{plan.quantity} for {wanted} power"]
    rows = [
        [
            each.name,
            percent(each.type_one_error),
            percent(each.power),
            "none" if math.isnan(each.detectable_effect) else _effect(plan, each.detectable_effect),
            percent(each.probability_of_success),
        ]
        for each in plan.candidates
    ]
    caption = "Each candidate prior"
    if plan.control:
        caption += f", with {plan.control} at {_value(plan, plan.truth[plan.control])}"
    yield TextTable([*header, "probability of success"], rows, caption)
    rows = [
        [
            each.name,
            *map(large, found.n.values()),
            percent(found.power),
            percent(found.type_one_error),
        ]
        for each in plan.candidates
        if (found := each.sample_size)
    ]
    if rows:
        caption = f"The fewest {plan.unit} that give {wanted} power"
        yield TextTable(["prior", *plan.n, "power", error], rows, caption)
    if rows := [row for each in plan.candidates[1:] for row in _changes(plan, each)]:
        yield TextTable(["prior", "arm", "definition"], rows, "The other priors tried")
    for key, reason in plan.unanswered.items():
        yield f"A {key.replace('_', ' ')} is missing: {reason}."


def _changes(plan: Appraisal, candidate: Candidate) -> Iterator[list[str]]:
    for arm, call in candidate.prior_calls.items():
        if call != plan.candidates[0].prior_calls[arm]:
            yield [candidate.name, arm, short_call(call, 8)]


def _drift(plan: Appraisal) -> Iterator[Block]:
    error = _error_name(plan)
    yield (
        f"A prior for {plan.control} pulls its estimate towards the past. If the true value has "
        "moved, that pull makes up a difference between the arms, or hides one. Here the "
        f"{_power_name(plan)} is for {plan.quantity} = {_effect(plan, plan.effect)} throughout."
    )

    def cells(worst: Worst | None) -> list[str]:
        return [percent(worst.type_one_error), _value(plan, worst.control)] if worst else ["", ""]

    def heading(worst: Worst | None) -> list[str]:
        low, high = (_value(plan, end) for end in worst.within) if worst else ("", "")
        return [f"worst from {low} to {high}", "at"]

    stated = plan.candidates[0]
    ranges = {worst.within for worst in (stated.worst, stated.worst_plausible) if worst}
    both = len(ranges) == 2
    header = ["prior", *heading(stated.worst), *(heading(stated.worst_plausible) if both else [])]
    rows = [
        [each.name, *cells(each.worst), *cells(each.worst_plausible)][: len(header)]
        for each in plan.candidates
    ]
    yield TextTable(header, rows, f"The worst {error} over true values of {plan.control}")
    low, high = plan.drift[0], plan.drift[-1]
    wanted = [low + (high - low) * i / (_DRIFT_ROWS - 1) for i in range(_DRIFT_ROWS)]
    places = sorted(
        {min(range(len(plan.drift)), key=lambda i: abs(plan.drift[i] - x)) for x in wanted}
    )
    header = [f"true {plan.control}", *(each.name for each in plan.candidates)]
    for name, series in ((error, "type_one_errors"), (_power_name(plan), "powers")):
        rows = [
            [_value(plan, plan.drift[i])]
            + [percent(getattr(each, series)[i]) for each in plan.candidates]
            for i in places
        ]
        yield TextTable(header, rows, f"The {name} under each prior")
