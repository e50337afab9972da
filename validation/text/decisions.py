"""The claim's probability or Bayes factor, its decision, and its tipping points, in words."""

import math

from validation.core.analysis import Answers
from validation.core.prior_answers import (
    Alternative,
    Answer,
    BayesFactor,
    Diagnostics,
    Scaled,
    Strength,
    TippingPoint,
)
from validation.core.summaries import MarginalSummary
from validation.text.amounts import (
    chance,
    data_amount,
    figure,
    large,
    listed,
    percentage,
    rounded,
    rounded_span,
    some,
    span,
    with_error,
)
from validation.text.wording import counted, number

_DECIDED = {True: "accepted", False: "not accepted", None: "too close to call"}
_FAVOURED = {True: "favoured", False: "not favoured", None: "undecided"}


def decided(check: Answers, decision: bool | None) -> str:
    return (_FAVOURED if check.claim.differs else _DECIDED)[decision]


def whole_claim(check: Answers) -> str:
    return listed([each.claim for each in check.criteria]) if check.criteria else str(check.claim)


def probability(value: float, error: float, threshold: float = 0.0) -> str:
    """A sampled probability shows the digits that its error leaves, and never certainty."""
    if not error > 0:
        return chance(value, threshold)
    if min(value, 1 - value) < error:
        most = number(min(value, 1 - value) + 3 * error, digits=1)
        return f"below {most}" if value < 0.5 else f"above {number(1 - float(most), digits=12)}"
    return with_error(value, error)


def measure_name(check: Answers) -> str:
    return "Bayes factor" if check.claim.differs else f"P({check.claim})"


def measure(check: Answers, row: Answer | Scaled) -> str:
    """What decides the claim under one prior."""
    if check.claim.differs and isinstance(row, Answer):
        factor, error = row.bayes_factor, row.bayes_factor_error
        if math.isnan(factor):
            return "none"
        if math.isnan(error):
            return f"above {large(float(f'{factor:.2g}'))}"
        return with_error(factor, error) if error else large(factor)
    if math.isnan(row.claim_probability):
        return "none"
    error = row.claim_probability_error if isinstance(row, Answer) else 0.0
    return probability(row.claim_probability, error, check.threshold)


def equation(symbol: str, text: str) -> str:
    for word, sign in (("above ", ">"), ("below ", "<")):
        if text.startswith(word):
            return f"{symbol} {sign} {text.removeprefix(word)}"
    return f"{symbol} = {text}"


def with_measure(check: Answers, name: str, row: Answer | Scaled) -> str:
    if check.criteria:
        # The first criterion's probability would mislead where another is the one that fails.
        return f"{name} ({'all criteria met' if check.decision(row) else 'a criterion is not met'})"
    symbol = "Bayes factor" if check.claim.differs else "P"
    return f"{name} ({equation(symbol, measure(check, row))})"


def row_name(check: Answers, row: Alternative | Strength | Scaled) -> str:
    if isinstance(row, Alternative):
        return row.name
    if isinstance(row, Strength):
        return f"{prior_of(check, row.variable)} at {large(row.strength)} times its strength"
    return f"the {'stated prior' if row.part == 'prior' else row.part} to the power {row.power:g}"


def prior_of(check: Answers, variable: str | None) -> str:
    """Whose prior it is, where the analysis has more than one."""
    if variable in check.worth_by_arm:
        return f"the prior for {variable}"
    if variable and (check.fit or variable != check.claim.label):
        return f"the prior on {check.named(variable)}"
    return "the prior"


def estimate(check: Answers, after: Answer | MarginalSummary) -> str:
    middle, value = ("mean", after.mean) if math.isfinite(after.mean) else ("median", after.median)
    shown, ends = figure(value, (after.interval[1] - after.interval[0]) / 4), span(after.interval)
    if check.fit:
        # Draws do not support more digits than these.
        width = after.interval[1] - after.interval[0]
        shown, ends = rounded(value, width), rounded_span(after.interval, width)
    return (
        f"the posterior {middle} of {check.named(check.claim.label)} is {shown} "
        f"({percentage(check.level)} credible interval {ends})"
    )


def how_fitted(fit: Diagnostics) -> str:
    """Such as "NUTS (4 chains of 4,000 draws, no divergences, largest R-hat 1.001)"."""
    if math.isnan(fit.r_hat):
        details = [f"{fit.chains * fit.draws:,} weighted points"]
    else:
        details = [f"{counted(fit.chains, 'chain')} of {counted(fit.draws, 'draw')}"]
        details += ["no divergences", f"largest R-hat {fit.r_hat:.3f}"]
    search = f"a search that found {counted(fit.modes, 'mode')}"
    after = f"after {search}" if fit.modes else "from starts all over the prior"
    return f"{fit.method} ({', '.join(details)}), {after}"


def is_counted(check: Answers) -> bool:
    """A model may observe all its data as one vector, as a Gaussian process does."""
    return check.n > 1 if check.fit else not math.isnan(check.n)


def conclusion(check: Answers) -> str:
    after = estimate(check, check.posterior[check.claim.label])
    text = f"T{after[1:]}."
    if is_counted(check):
        pooled = ", all groups pooled" if check.group_checks else ""
        text = f"After {data_amount(check.n, check.unit, check.outcome)}{pooled}, {after}."
    if check.criteria:
        each = [
            f"{c.claim} is {chance(c.probability, c.threshold)} (threshold {c.threshold})"
            for c in check.criteria
        ]
        met = "Every criterion is met" if check.decision() else "Not every criterion is met"
        return f"{text} The probability that {', and that '.join(each)}. {met}."
    if not check.claim.has_probability:
        return text
    shown = probability(check.claim_probability, check.claim_probability_error, check.threshold)
    verb = {True: "reaches", False: "falls short of", None: "is too close to call against"}
    return (
        f"{text} The probability that {check.claim} is {shown}, which {verb[check.decision()]} "
        f"the threshold of {check.threshold}."
    )


def evidence(check: Answers, factor: BayesFactor) -> str:
    claim = check.claim
    rival = "its opposite" if factor.point is None else f"{claim.label} = {factor.point:.15g}"
    value = large(factor.value)
    if factor.bound:
        value = f"{factor.bound} {large(float(f'{factor.value:.2g}'))}"
    elif factor.error > 0:
        value = with_error(factor.value, factor.error)
    text = f"The Bayes factor for {claim} against {rival} is {value}"
    if not factor.bound and factor.value + 2 * factor.error < 1:
        text += f", so the data favour {rival} by {large(1 / factor.value, 3)} to 1"
    if factor.other_priors:
        text += (
            f". This null has another prior on {some(factor.other_priors, 3)} than the written "
            f"one, namely that given {rival}; a null that kept the written one has another factor"
        )
    return f"{text}."


def hyperparameter(check: Answers, variable: str | None, quantity: str) -> str:
    whose = prior_of(check, variable)
    if quantity == "weight" and not check.fit:
        return f"the weight on the informative part of {whose}"
    return f"the prior's {quantity}" if whose == "the prior" else f"the {quantity} of {whose}"


def tipping(check: Answers, point: TippingPoint) -> str:
    """Such as "theta > 0 stays accepted until the prior's sd falls from 31.62 to 0.8476"."""
    stated, value = tipping_values(point)
    verb = "rises" if point.value > point.stated else "falls"
    change = f"from {stated} to {value}"
    if point.quantity == "strength":
        change = f"to {value} times what was stated"
    moved = f"{hyperparameter(check, point.variable, point.quantity)} {verb} {change}"
    claim, accepted = whole_claim(check), decided(check, True)
    if check.decision() is None:
        return f"the probability of {claim} crosses the threshold when {moved}"
    if check.decision():
        return f"{claim} stays {accepted} until {moved}"
    return f"{claim} would be {accepted} once {moved}"


def tipping_values(point: TippingPoint) -> tuple[str, str]:
    """The stated value and the tipping one, with the digits that tell them apart."""
    if point.vague_weight < 1e-6:
        rest = f"1 − {point.vague_weight:.2g}" if point.vague_weight > 1e-300 else "just under 1"
        return number(point.stated), rest
    if point.error > 0:
        return number(point.stated), with_error(point.value, point.error)
    if point.quantity == "strength" and point.value > 2:
        return number(point.stated), large(point.value)
    scale = abs(point.value - point.stated)
    return number(point.stated, scale), number(point.value, scale)
