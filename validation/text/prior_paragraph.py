"""The methods and findings of a prior check as one paragraph, to adapt for a paper."""

import re
from collections.abc import Iterator

from validation.core.analysis import Answers
from validation.text import decisions, priors
from validation.text.amounts import listed, of_chance, short_call
from validation.text.wording import counted

_MOST_WRITTEN = 6
_LONGEST_CALL = 200


def paragraph(check: Answers) -> str:
    return " ".join([*_methods(check), *_findings(check)])


def _methods(check: Answers) -> Iterator[str]:
    if fit := check.fit:
        yield f"We fitted the model{_written(check)} by {decisions.how_fitted(fit)}."
    else:
        call = short_call(check.prior_call, 4)
        which = "conjugate priors" if check.worth_by_arm else "a conjugate prior"
        stated = f", {call}," if len(call) <= _LONGEST_CALL else ","
        exact = "so the posterior is exact"
        if check.log_ratios:
            exact = "and a normal approximation to the likelihood of the log ratio"
        yield f"We used {which}{stated} {exact}."
    if steps := list(_steps(check)):
        yield f"With conjucheck we {listed(steps)}."
    if check.fit:
        yield (
            "Other priors were tried by importance reweighting where that was reliable, and "
            "otherwise by refitting; ± gives a Monte Carlo standard error."
        )


def _written(check: Answers) -> str:
    written = [f"{each.variable} ~ {each.text}" for each in check.priors]
    if not 0 < len(written) <= _MOST_WRITTEN:
        return ""
    return f", with {listed(written)},"


def _steps(check: Answers) -> Iterator[str]:
    if any(each.conflict.checks for each in (check, *check.conflicts_by_arm.values())):
        yield "checked for prior-data conflict (Evans and Moshonov 2006)"
    elif check.sensitivity:
        yield "checked for prior-data conflict by power-scaling (Kallioinen et al. 2024)"
    methods = [w.effective_sample_size_method for w in (check, *check.worth_by_arm.values())]
    if "ELIR" in methods:
        yield "measured the prior's effective sample size (ELIR; Neuenschwander et al. 2020)"
    if tried := [row for row in check.alternatives[1:] if not row.trouble]:
        kinds = dict.fromkeys(row.name if row.kind == "given" else row.kind for row in tried)
        count = counted(len(tried), "other prior")
        yield f"repeated the analysis under {count} ({', '.join(kinds)})"


def _findings(check: Answers) -> Iterator[str]:
    if check.group_checks:
        yield from priors.groups(check)
        return
    yield decisions.conclusion(check)
    if check.evidence and check.evidence.point is not None:
        yield decisions.evidence(check, check.evidence)
    if not check.fit:
        yield from priors.worths(check)
    yield from priors.said(check, *priors.CONFLICTS, "strong prior", "no conflict", "insensitive")
    kinds = ("reversed", "decided elsewhere", "unchanged", "too close", "unsound refits")
    for sentence in priors.said(check, *kinds):
        # The conclusion has just been given.
        yield re.sub("^The claim .*?, but the decision", "The decision", sentence)
    for finding in check.findings:
        if finding.kind == "tips":
            nearest = decisions.tipping(check, finding.details["points"][0])
            yield f"In a tipping-point analysis, {nearest}."
    if inflated := priors.said(check, "type I error"):
        yield from inflated
    elif rule := check.decision_rule:
        given = f" ({rule.given})" if rule.given else ""
        yield f"The decision rule has a type I error {of_chance(rule.type_one_error)}{given}."
        yield from priors.drift(check)
