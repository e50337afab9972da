"""The sentences of a verdict on a density or on draws."""

from collections.abc import Iterable

from validation.core.findings import Finding
from validation.core.results import Verdict
from validation.text.findings import Phrases, word
from validation.text.wording import counted

HEADLINES = {
    Verdict.PASS: "Pass: the draws agree with the exact posterior.",
    Verdict.FAIL: "Fail: this is not the exact posterior.",
    Verdict.INCONCLUSIVE: "Inconclusive: nothing is shown to be wrong, and nothing to be right.",
}


def sentences(findings: Iterable[Finding]) -> tuple[str, ...]:
    return tuple(word(finding, PHRASES) for finding in findings)


def _moment(finding: Finding) -> str:
    """The size of a mean's error is in sds, and that of an sd's is the ratio less 1."""
    label, size, details = finding.label, finding.size or 0.0, finding.details
    if finding.kind == "mean":
        error = f"{label}'s mean is {abs(size):.2g} sd too {'high' if size > 0 else 'low'}"
    elif size > 1:
        error = f"{label}'s sd is {1 + size:.3g} times too large"
    else:
        percent = float(f"{100 * abs(size):.2g}")
        error = f"{label}'s sd is {percent:g}% too {'large' if size > 0 else 'small'}"
    if "chain" in details:
        opening = "The chains disagree: in" if details["disagree"] else "In"
        return f"{opening} chain {details['chain']}, {error}."
    if details.get("closer_alone"):
        hint = "On its own it is closer, so the dependence is wrong."
        return f"Given the other parameters, {error}. {hint}"
    return f"Given the other parameters, {error}." if details.get("conditional") else f"{error}."


def _tails(finding: Finding) -> str:
    mass, side = finding.details["mass"], finding.details["side"]
    seen = finding.size or 0.0
    return (
        f"{finding.label}'s tails are too {'heavy' if seen > mass else 'light'}: the {side} "
        f"{mass:.0%} of the exact distribution holds {seen:.2%} of the draws."
    )


def _outside_support(finding: Finding) -> str:
    details = finding.details
    return (
        f"{finding.label} must be {details['rule']}, but is not in "
        f"{counted(finding.size or 0, 'draw')}; the first is draw {details['draw']} of chain "
        f"{details['chain']}: {details['value']!r:.80}."
    )


def _density_off(finding: Finding) -> str:
    sentence = f"The model's log density is off by up to {finding.size:.2g}."
    effect = finding.details["effect"]
    return f"{sentence} The largest effect, roughly: {_moment(effect)}" if effect else sentence


_BEYOND = "so {side} that the exact tail beyond it holds at most {size:.1g}"
_DIMENSIONS = "The model has {size} free dimensions and the exact posterior {exact}"
_POINTS = "at {size} points in the bulk and the tails."

PHRASES: Phrases = {
    # What is wrong with draws
    "mean": _moment,
    "sd": _moment,
    "tails": _tails,
    "skew": "{label} has the wrong skew (a score of {size:+.2g} where 0 is right).",
    "shape": "{label} has the wrong shape (a score of {size:+.2g} where 0 is right).",
    "location": "{label} has the wrong location (a score of {size:+.2g} where 0 is right).",
    "spread": "{label} has the wrong spread (a score of {size:+.2g} where 0 is right).",
    "correlation": "The dependence is wrong: {label} and {other} have {size:+.2g} of correlation "
    "that should not be there.",
    "linked spread": "The dependence is wrong: the spread of {other} does not follow {label} as it "
    "should.",
    "extreme draw": f"{{label}} has a draw somewhere {_BEYOND}.",
    "extreme opener": f"{{label}} has a draw at the start of a chain {_BEYOND}: warm-up was left "
    "in, or was too short.",
    "outside support": _outside_support,
    "identical chains": "Chains {twin} and {chain} are identical; were they given the same seed?",
    "stuck": "Chain {chain} is stuck: {label} never moves in its {size:,} draws, but does in other "
    "chains.",
    "sampler stopped": "The sampler stopped: {error}",
    "sampler at fault": "So the model is right, and the fault lies with the sampler.",
    "divergences": lambda f: f"The sampler reported {counted(f.size or 0, 'divergence')}.",
    # Why draws pass, or cannot be judged
    "all within": "All {scores} scores of {draws:,} draws are shown to lie within {size:g} sd of "
    "their exact values, and none differs significantly.",
    "too wide": "Nothing is shown to be wrong, but the {score} could be off by {size:.2g} sd, more "
    "than the tolerance of {tolerance:g}.",
    "few effective": "The draws are worth about {size:.0f} independent ones, and a pass needs "
    "{least}.",
    "short": lambda f: f"With {counted(f.size or 0, 'draw')} a chain, there are too few to judge.",
    "never moves": "In some chain a parameter never moves, so no number of such draws would "
    "decide.",
    "slow": "The chains mix too slowly to judge: {label} takes about {size:,.0f} draws to forget "
    "its past, and a chain of {length:,} must be {times} times that long.",
    "draws needed": "About {size:,} draws in all would decide.",
    "swapped axes": lambda f: (
        f"The axes look swapped: there are {f.details['chains']:,} chains of "
        f"{counted(f.size or 0, 'draw')}. Draws go in as (chain, draw, ...), but emcee, for one, "
        "gives (draw, walker, ...); use np.swapaxes(draws, 0, 1)."
    ),
    "beyond float64": "Even exact draws of this posterior overflow, or round onto single float64 "
    "values or singular matrices, so the draws cannot be judged.",
    # The density
    "equal density": f"The model's log density equals the exact one {_POINTS}",
    "equal shape": f"The model's log density equals the exact one, up to a constant, {_POINTS}",
    "density off": _density_off,
    "no probability": "The model gives no probability to values that the exact posterior allows.",
    "jacobian off": "The model is right, but the Jacobian of a transform is wrong: the sampler "
    "sees a log density that is off by up to {size:.2g}.",
    "evidence off": "The model has the right shape, but its log evidence is off by {size:.2g}.",
    "fewer dimensions": _DIMENSIONS + ": it fixes or ties what should vary.",
    "more dimensions": _DIMENSIONS + ", so only the draws were checked, not the density.",
    "unreached": "No values of the model's variables were found for {size} of {points} points "
    "that the exact posterior allows. Is a variable bounded, or on another scale?",
    "blurred density": "Rounding in float64 blurs the model's log density by {size:.1g}.",
}
