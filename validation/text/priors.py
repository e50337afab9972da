"""The opening of a prior check: its findings, as sentences that could go into a paper."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from validation.core.analysis import Answers, Worth
from validation.core.findings import Finding
from validation.core.plan_answers import Worst
from validation.core.prior_answers import CONFLICT_LEVEL, SENSITIVE, Borrowing, Conflict
from validation.text import decisions, model_priors
from validation.text.amounts import (
    amount,
    chance,
    chance_is,
    data_amount,
    figure,
    large,
    listed,
    of_chance,
    on_log_scale,
    percentage,
    rounded,
    some,
    span,
    with_error,
)
from validation.text.findings import word
from validation.text.wording import counted, number

#: The kinds of finding that undermine the conclusion, and so come before it.
IN_GROUPS = ("conflict in groups", "absorbed in group", "reversed in group")
CONFLICTS = ("conflict", "absorbed", "cut off", "sensitive")
WARNINGS = (*CONFLICTS, "type I error", "reversed")
#: Those that follow it.
OTHER_PRIORS = ("decided elsewhere", "tips", "reversed further", "unchanged", "too close")
GAPS = ("unsound refits", "cut short")
_RULED_OUT = "misses the data"
_MOST_NAMED = 6


def title(check: Answers) -> str:
    """What was examined, and what was found."""
    subjects = [check.names.get(check.claim.label), check.outcome]
    if not check.claim.stated and not subjects[0]:
        subjects[0] = check.claim.label
    start = " for ".join(filter(None, subjects))
    start = f"Prior check of {start}" if start else "Prior check"
    if check.trouble:
        return f"{start}: the fit failed"
    kinds = {finding.kind for finding in check.findings}
    found = []
    if check.claim.stated:
        text = f"{decisions.whole_claim(check)} is {decisions.decided(check, check.decision())}"
        if groups := check.group_checks:
            count = sum(bool(check.decision(row)) for row in groups)
            accepted = decisions.decided(check, True)
            text = f"{check.claim} is {accepted} in {count} of {len(groups)} groups"
        if ("reversed in group" if groups else "reversed") in kinds:
            text += ", but that depends on the prior"
        found.append(text)
    conflicts = kinds & {
        "conflict",
        "absorbed",
        "cut off",
        "conflict in groups",
        "absorbed in group",
    }
    if conflicts or absurdities(check, _RULED_OUT):
        found.append("prior and data conflict")
    elif "sensitive" in kinds:
        found.append("priors and data may conflict")
    elif not found and kinds & {"no conflict", "insensitive"}:
        found.append("no conflict with the data was found")
    if "type I error" in kinds:
        found.append("the type I error is high")
    return f"{start}: {'; '.join(found)}".removesuffix(": ")


def opening(check: Answers) -> list[str]:
    if check.trouble:
        failed = "The fit failed its diagnostics, so only the first question is answered."
        return [f"{failed} {model_finding(check.trouble)}", *absurdities(check)]
    lines = [*on_log_scale(check.log_ratios), *absurdities(check, _RULED_OUT)]
    lines += [*said(check, *WARNINGS), decisions.conclusion(check)]
    if check.evidence:
        lines.append(decisions.evidence(check, check.evidence))
    if not check.group_checks:
        lines += _best(check)
    lines += [*said(check, *OTHER_PRIORS, *GAPS), *worths(check)]
    lines += [*said(check, "strong prior", "no conflict", "insensitive")]
    lines += [line for line in absurdities(check) if line not in lines]
    if not check.group_checks:
        return lines
    return [*groups(check), "The rest is about all groups pooled.", *lines]


def said(check: Answers, *kinds: str) -> list[str]:
    """The findings of these kinds, in words."""
    phrases = {kind: partial(phrase, check) for kind, phrase in PHRASES.items()}
    return [word(finding, phrases) for finding in check.findings if finding.kind in kinds]


def model_finding(finding: Finding) -> str:
    return word(finding, model_priors.PHRASES)


def absurdities(check: Answers, kind: str | None = None) -> list[str]:
    """Of the priors' predictions: all, or those of one kind."""
    found = [finding for each in check.predictions for finding in each.findings]
    return [model_finding(finding) for finding in found if kind in (None, finding.kind)]


# Groups


def groups(check: Answers) -> Iterator[str]:
    """Each group's answer, what undermines it, and how the groups differ."""
    label, rows = check.named(check.claim.label), check.group_checks
    yield from said(check, "conflict in groups", "absorbed in group")
    if len(rows) > _MOST_NAMED:
        yield from _many_groups(check)
    else:
        for row in rows:
            size = data_amount(check.groups[row.name].n, check.unit, check.outcome)
            text = f"In group {row.name} ({size}), {decisions.estimate(check, row)}"
            if check.claim.stated:
                decided = decisions.decided(check, check.decision(row))
                text += f", and {check.claim} is {decisions.with_measure(check, decided, row)}"
            yield f"{text}."
    yield from said(check, "reversed in group")
    if len(check.differences) <= 3:
        for gap in check.differences:
            yield (
                f"The probability that {label} is higher in {gap.first} than in {gap.second} is "
                f"{chance(gap.probability_above_zero)} ({percentage(check.level)} credible "
                f"interval for the difference {span(gap.interval)})."
            )
    yield from _best(check)


def _best(check: Answers) -> Iterator[str]:
    if len(check.probability_best) > 2:
        what = f"have the highest {check.named(check.claim.label)}"
        if not check.group_checks:
            what = "be the highest"
        best = max(check.probability_best, key=lambda name: check.probability_best[name])
        yield (
            f"The group most likely to {what} is {best} "
            f"(P {chance_is(check.probability_best[best])})."
        )


def _many_groups(check: Answers) -> Iterator[str]:
    lowest, *_, highest = sorted(check.group_checks, key=lambda row: row.median)
    yield (
        f"Over {len(check.group_checks)} groups, the posterior median of "
        f"{check.named(check.claim.label)} runs from {figure(lowest.median)} ({lowest.name}) to "
        f"{figure(highest.median)} ({highest.name})."
    )
    if check.claim.stated:
        names = [row.name for row in check.group_checks if check.decision(row)]
        which = f"{len(names)} of them: {listed(names)}" if names else "none of them"
        yield f"The claim {check.claim} is {decisions.decided(check, True)} in {which}."


def _conflict_in_groups(check: Answers, finding: Finding) -> str:
    rows = finding.details["rows"]
    named = [f"{g.name} (p {chance_is(g.conflict_p_value, check.group_level)})" for g in rows]
    return f"The prior and the data conflict in group {listed(named)}."


def _reversed_in_group(check: Answers, finding: Finding) -> str:
    under = finding.details["under"]
    others = [f"{name} (P {chance_is(p, check.threshold)})" for name, p in under.items()]
    return f"In group {finding.label}, other priors reverse that: {listed(others)}."


# Worth


def worths(check: Answers) -> list[str]:
    if check.worth_by_arm:
        return [
            _worth(check, each, arm)
            for arm, each in check.worth_by_arm.items()
            if each.effective_sample_size_method
        ]
    if check.effective_sample_size_method:
        return [_worth(check, check, None)]
    if not check.weights:
        return []
    label, heaviest = check.claim.label, check.weights[0]
    if heaviest.weight < 0.01 and not check.cut_offs:
        weighed = {row.label.partition("[")[0] for row in check.weights}
        left = [p.variable for p in check.priors if p.role == "prior" and p.variable not in weighed]
        but = f" but {some(left, _MOST_NAMED)}, for which no weight was found" if left else ""
        return [f"The priors have under 1% of the weight in the posterior of each parameter{but}."]
    share = f"{_share(heaviest.weight)} of the weight in the posterior"
    text = f"The prior has {share} of {heaviest.label}."
    if len(check.weights) > 1:
        text = f"The prior weighs most for {heaviest.label}, where it has {share}."
    if math.isfinite(check.prior_weight) and heaviest.label != label:
        text += f" For {label} it has {_share(check.prior_weight)}."
    return [text]


def _share(weight: float) -> str:
    """Of a weight that is estimated from draws."""
    if weight > 0.995:
        # Where a posterior is skewed or has two modes, its mean can move further than the prior's.
        return "all"
    return "under 1%" if abs(weight) < 0.01 else f"about {100 * weight:.0f}%"


def _worth(check: Answers, worth: Worth, arm: str | None) -> str:
    size, data = (
        amount(float(f"{n:.12g}"), check.unit)
        for n in (worth.effective_sample_size, worth.data_size)
    )
    rows = check.groups[arm].n if arm in check.groups else check.n
    beside = f"the data's {data}"
    if not math.isclose(worth.data_size, rows):
        beside = f"data that are worth {data} of the same kind"
    text = (
        f"The prior{f' for {arm}' if arm else ''} is worth {size} "
        f"(by {worth.effective_sample_size_method}) beside {beside}"
    )
    if math.isfinite(worth.prior_weight):
        text += f", and has {100 * worth.prior_weight:.3g}% of the weight in the posterior"
        if worth.weights and worth.weights[0].weight > 1.01 * worth.prior_weight:
            most = worth.weights[0]
            text += f" of {check.claim.label} ({100 * most.weight:.3g}% for {most.label})"
    borrowing = (check.conflicts_by_arm.get(arm or "") or check).borrowing
    if borrowing and borrowing.vague:
        own = amount(float(f"{borrowing.worth:.12g}"), check.unit)
        text += (
            ". That worth is the whole mixture's, before the data. Its informative part, "
            f"{_moved(borrowing)}, is alone worth {own}"
        )
    return f"{text}."


def _moved(borrowing: Borrowing) -> str:
    verb = "fell" if borrowing.weight_after < borrowing.weight_before else "rose"
    after = number(borrowing.weight_after, digits=2)
    if borrowing.weight_after < 1e-12:
        after = "below 1e-12"
    return f"whose weight {verb} from {number(borrowing.weight_before, digits=3)} to {after}"


# Conflict


def conflict_p(conflict: Conflict) -> str:
    kind = "approximate prior predictive" if conflict.caveat else "prior predictive"
    return f"{kind} p {chance_is(conflict.p_value, CONFLICT_LEVEL)}"


def _conflict(check: Answers, finding: Finding) -> str:
    conflict = finding.details["conflict"]
    worst = min(conflict.checks, key=lambda each: each.p_value)
    earlier = [each.statistic for each in conflict.checks[: conflict.checks.index(worst)]]
    given = ""
    if earlier:
        given = f", given the {listed(earlier) if len(earlier) < 3 else 'other estimates'},"
    seen = number(worst.observed, (worst.predicted[1] - worst.predicted[0]) / 4)
    where = f" for {finding.label}" if finding.label else ""
    text = (
        f"The prior and the data{where} conflict ({conflict_p(conflict)}): the observed "
        f"{worst.statistic} is {seen}, where the prior's {percentage(check.level)} "
        f"prediction{given} is {span(worst.predicted)}."
    )
    if worst.predicted[0] <= worst.observed <= worst.predicted[1]:
        text += " It lies within that range, but where the prior's predictions are sparse."
    return text


def _absorbed(check: Answers, finding: Finding) -> str:
    borrowing = finding.details["borrowing"]
    start, level = "The", CONFLICT_LEVEL
    if finding.kind == "absorbed in group":
        start, level = f"In group {finding.label}, the", check.group_level
    elif finding.label:
        start = f"For {finding.label}, the"
    wide, rest = ("vague part", "its informative part")
    if not borrowing.vague:
        wide, rest = ("widest component", "the rest of it")
    return (
        f"{start} prior's {wide} absorbed a conflict: the data contradict {rest} "
        f"(prior predictive p {chance_is(borrowing.conflict_p_value, level)}), {_moved(borrowing)}."
    )


def _no_conflict(check: Answers, finding: Finding) -> str:
    rows = "the pooled data" if check.group_checks else "the data"
    if finding.label:
        rows += f" for {finding.label}"
    p = conflict_p(finding.details["conflict"])
    text = f"The check for conflict between the prior and {rows} found none ({p})"
    flagged = [label for label, each in check.sensitivity.items() if each.prior >= SENSITIVE]
    flagged = [label for label in flagged if finding.label in (None, label)]
    if flagged:
        text += f", though power-scaling flags the prior's influence on {some(flagged, 3)}"
    return f"{text}."


def _flagged(check: Answers, finding: Finding) -> tuple[str, str]:
    """The priors that power-scaling points to, and the quantities that it flags."""
    labels, alone = finding.details["labels"], finding.details["alone"]
    sizes = {label: check.sensitivity[label] for label in labels} or {r.label: r for r in alone}
    named = [
        f"{label} (prior sensitivity {each.prior:.2f}, likelihood {each.likelihood:.2f})"
        for label, each in sizes.items()
    ]
    variables = [row.variable for row in alone]
    cause = "The priors together"
    if variables:
        cause = f"The {'prior' if len(variables) == 1 else 'priors'} on {some(variables, 4)}"
    return cause, some(named, 3)


def _sensitive(check: Answers, finding: Finding) -> str:
    cause, named = _flagged(check, finding)
    return f"{cause} may conflict with the data: power-scaling flags {named}."


def _strong_prior(check: Answers, finding: Finding) -> str:
    cause, named = _flagged(check, finding)
    return f"{cause} may count for more than the data: power-scaling flags {named}."


def _insensitive(check: Answers, finding: Finding) -> str:
    text = (
        "Power-scaling found no conflict between priors and data: the largest prior sensitivity "
        f"is {finding.size:.3f}, for {finding.label}, where 0.05 would be flagged"
    )
    if flat := [row.variable for row in check.sensitivity_by_prior if row.prior < 1e-6]:
        text += f"; it cannot test {_prior_on(flat)}, which no power changes"
    if check.guesses:
        taken = [
            f"the Potential {name} for part of the {role}" for name, role in check.guesses.items()
        ]
        text += f"; it takes {some(taken, 3)}"
    return f"{text}."


def _prior_on(variables: Sequence[str]) -> str:
    return f"the {'prior' if len(variables) == 1 else 'priors'} on {some(variables, _MOST_NAMED)}"


def _cut_off(check: Answers, finding: Finding) -> str:
    found = finding.details["cut_off"]
    scale = abs(found.preferred - found.bound)
    bound, preferred = (rounded(x, 10 * scale) for x in (found.bound, found.preferred))
    least = math.exp(min(found.log_ratio, math.log(1.001e6)))
    times = large(least // (unit := 10 ** math.floor(math.log10(least))) * unit)
    return (
        f"The prior and the data conflict: the prior on {found.label} ends at {bound}, and that "
        f"bound cuts off the data, which are at least {times} times as probable at {preferred}. "
        "The prior, not the data, sets that end of the posterior."
    )


# Other priors


def _type_one_error(check: Answers, finding: Finding) -> str:
    rate, error = finding.size or 0.0, finding.details["error"]
    shown = f"of {with_error(rate, error)}" if error else of_chance(rate)
    which = "these priors" if check.fit or check.worth_by_arm else "this prior"
    accepting = f"accepting {check.claim} at a probability of {check.threshold}"
    if check.criteria:
        accepting = f"accepting when every criterion is met, the first at {check.threshold},"
    where = ""
    if (rule := check.decision_rule) and rule.control:
        where = f" with {rule.given}"
        if rule.worst and rate == rule.worst.type_one_error:
            where = f" if {rule.control} is truly {_drifted(rule.worst)} (among its likely values)"
    return (
        f"With {which}, {accepting} has a type I error {shown}{where}, where that threshold "
        f"suggests {1 - check.threshold:.4g}."
    )


def _drifted(worst: Worst) -> str:
    return number(worst.control, worst.within[1] - worst.within[0], digits=3)


def drift(check: Answers) -> Iterator[str]:
    """The type I error at the control arm's estimate says little about a prior from history."""
    if (rule := check.decision_rule) and (worst := rule.worst):
        yield (
            f"With {rule.control} anywhere from {span(worst.within)}, which its prior or its "
            "estimate makes likely, the worst type I error is "
            f"{chance(worst.type_one_error)}, at {_drifted(worst)}."
        )


def _rows(check: Answers, finding: Finding) -> str:
    rows = finding.details["rows"]
    named = [decisions.with_measure(check, decisions.row_name(check, row), row) for row in rows]
    return some(named, _MOST_NAMED)


def _reversed(check: Answers, finding: Finding) -> str:
    decided = decisions.decided(check, check.decision())
    stated = decisions.with_measure(check, decided, check.alternatives[0])
    return (
        f"The claim {decisions.whole_claim(check)} is {stated}, but the decision is reversed "
        f"under other priors: {_rows(check, finding)}."
    )


def _decided_elsewhere(check: Answers, finding: Finding) -> str:
    clauses = []
    for decision in (True, False):
        names = [row.name for row in finding.details["rows"] if check.decision(row) is decision]
        if names:
            clauses.append(f"{decisions.decided(check, decision)} under {_priors(names)}")
    return f"The claim is {'; it is '.join(clauses)}."


def _priors(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{len(names):,} other priors"
    if len(names) == 1:
        return f"the {names[0]} prior" if names[0].isalpha() else names[0]
    return f"these priors: {listed(names)}"


def _tips(check: Answers, finding: Finding) -> str:
    nearest = decisions.tipping(check, finding.details["points"][0])
    return f"The nearest change found that tips the decision: {nearest}."


def _reversed_further(check: Answers, finding: Finding) -> str:
    also = "also " if finding.details["also"] else ""
    return f"The decision is {also}reversed by {_rows(check, finding)}."


def _unchanged(check: Answers, finding: Finding) -> str:
    names = [row.name for row in finding.details["rows"]]
    return f"The decision is unchanged under {_priors(names)}{''.join(_untested(check))}."


def _untested(check: Answers) -> Iterator[str]:
    """What a model's check did not try, as clauses of the sentence that reassures."""
    tried = {row.variable for row in check.alternatives if not row.trouble}
    left = [each for each in check.priors if each.variable not in tried]
    if top := [each.variable for each in left if each.role not in ("group", "prediction")]:
        yield f"; {_prior_on(top)} {'was' if len(top) == 1 else 'were'} not varied"
    for role, what in (("group", "lower-level"), ("prediction", "predictive")):
        if names := [each.variable for each in left if each.role == role]:
            yield f"; the {what} distribution of {some(names, _MOST_NAMED)} was left as it is"
    if short := [point.variable for point in check.tipping_points if point.undecided]:
        whose = _prior_on(list(dict.fromkeys(short)))
        yield f"; the search for a tipping point in {whose} stopped short"


def _too_close(check: Answers, finding: Finding) -> str:
    return f"The decision is too close to call under {_rows(check, finding)}."


def _unsound_refits(check: Answers, finding: Finding) -> str:
    names = [row.name for row in finding.details["rows"]]
    return f"There is no answer under {some(names, 4)}, where the fit failed its diagnostics."


def _cut_short(check: Answers, finding: Finding) -> str:
    return (
        f"After {counted(check.refits, 'refit')}, some versions of the priors on "
        f"{some(check.cut_short, 4)} were left untried; allow more refits to try them."
    )


PHRASES: dict[str, Callable[[Answers, Finding], str]] = {
    "conflict in groups": _conflict_in_groups,
    "absorbed in group": _absorbed,
    "reversed in group": _reversed_in_group,
    "conflict": _conflict,
    "absorbed": _absorbed,
    "no conflict": _no_conflict,
    "cut off": _cut_off,
    "sensitive": _sensitive,
    "strong prior": _strong_prior,
    "insensitive": _insensitive,
    "type I error": _type_one_error,
    "reversed": _reversed,
    "decided elsewhere": _decided_elsewhere,
    "tips": _tips,
    "reversed further": _reversed_further,
    "unchanged": _unchanged,
    "too close": _too_close,
    "unsound refits": _unsound_refits,
    "cut short": _cut_short,
}
