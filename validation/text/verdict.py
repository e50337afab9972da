"""The sentences of a verdict on a density or on draws."""

import math
from collections.abc import Iterable

from validation.core.findings import Finding
from validation.core.results import Verdict
from validation.text.findings import Phrases, word
from validation.text.wording import counted

#: For each kind of evidence but a closed form: what the draws were held against.
DESCRIPTIONS = {
    "quadrature": "by quadrature, without PyMC",
    "numerical reference": "numerical, from the model's own density",
    "trusted draws": "that of the trusted draws",
    "Stein scores": "not computed; the draws were held against the gradient of the density",
    "density": "not computed; no sampler's draws were judged",
}
#: The same in one word, for a table.
SOURCES = {"numerical reference": "numerical", "trusted draws": "trusted"}
_POSTERIORS = {
    "closed form": "the exact posterior",
    "quadrature": "the exact posterior",
    "trusted draws": "the trusted posterior",
}


def title(evidence: str, two_models: bool) -> str:
    posterior = _POSTERIORS.get(evidence, "the model's posterior")
    return "One model against another" if two_models else f"Draws against {posterior}"


def headline(verdict: Verdict, evidence: str, two_models: bool, approximate: bool) -> str:
    passed = verdict is Verdict.PASS
    posterior = _POSTERIORS.get(evidence, "the model's posterior")
    if verdict is Verdict.INCONCLUSIVE:
        return "Inconclusive: nothing is shown to be wrong, and nothing to be right."
    if two_models:
        outcome = "have the same posterior" if passed else "do not have the same posterior"
        return f"{verdict.title()}: the two models {outcome}."
    if approximate:
        distance = "within the tolerance of" if passed else "further than the tolerance from"
        return f"{verdict.title()}: the draws are {distance} {posterior}."
    return (
        f"Pass: the draws agree with {posterior}." if passed else f"Fail: this is not {posterior}."
    )


def sentences(findings: Iterable[Finding]) -> tuple[str, ...]:
    return tuple(word(finding, PHRASES) for finding in findings)


def _error(kind: str, size: float) -> str:
    """The size of a mean's error is in sds, and that of an sd's is the ratio less 1."""
    if kind == "mean":
        return f"{abs(size):.2g} sd too {'high' if size > 0 else 'low'}"
    if size > 1:
        return f"{1 + size:.3g} times too large"
    return f"{_percent(abs(size))} too {'large' if size > 0 else 'small'}"


def _moment(finding: Finding) -> str:
    kind, label, details = finding.kind, finding.label, finding.details
    error = _error(kind, finding.size or 0.0)
    if details.get("stein"):
        clause = f"the Stein scores are as if {label}'s {kind} were {error}"
        clause += ", or its dependence on the others were wrong"
    elif details.get("conditional"):
        clause = f"given the other parameters, {label}'s {kind} is {error}"
        if details["closer_alone"]:
            clause += ". On its own it is closer, so the dependence is wrong"
    elif "own" in details:
        clause = f"mapped onto a normal by its exact quantiles, {label} has "
        clause += f"{'a mean' if kind == 'mean' else 'an sd'} {error}"
        if math.isfinite(details["own"]):
            clause += f". Its own {kind} is {_error(kind, details['own'])}, so its shape is wrong"
    elif "chain" in details:
        clause = f"{label}'s {kind} is {error}"
    else:
        return f"{label}'s {kind} is {error}."
    if "chain" not in details:
        return f"{clause[0].upper()}{clause[1:]}."
    opening = "The chains disagree: in" if details["disagree"] else "In"
    return f"{opening} chain {details['chain']}, {clause}."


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


def _largest_errors(finding: Finding) -> str:
    mean, sd = (_moment(finding.details[kind]) for kind in ("mean", "sd"))
    return f"The largest errors: {mean.removesuffix('.')}, and {sd}"


def _stein_tail(finding: Finding) -> str:
    size = finding.size or 0.0
    return (
        f"{finding.label}'s {finding.details['side']} is too {'heavy' if size > 0 else 'light'} "
        f"(a score of {size:+.2g} where 0 is right)."
    )


def _integrated(finding: Finding) -> str:
    return (
        f"The posterior was integrated on {finding.details['points']:,} points, after a search "
        f"that found {counted(finding.details['modes'], 'mode')}."
        f" Each mean and sd below is within {finding.size:.2g} posterior sds of the truth, at 95% "
        "confidence."
    )


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def _densities_equal(finding: Finding) -> str:
    unseen = finding.details["unseen"]
    rest = f" That leaves out about {_percent(unseen)} of one of them." if unseen > 1e-9 else ""
    return f"{_EQUAL.format(size=finding.size)} from the modes found in both posteriors.{rest}"


def _lacks_mass(finding: Finding) -> str:
    return " ".join(
        f"The {name} model has about {_percent(share)} of its posterior where the other has less "
        "than a tenth as much, or none."
        for name, share in sorted(finding.details["shares"].items())
    )


_EQUAL = "The two log densities are equal, up to a constant, at {size:,} draws"
_BEYOND = "so {side} that the exact tail beyond it holds at most {size:.1g}"
_DIMENSIONS = "The model has {size} free dimensions and the exact posterior {exact}"
_POINTS = "at {size} points in the bulk and the tails."

PHRASES: Phrases = {
    # What is wrong with draws
    "mean": _moment,
    "sd": _moment,
    "tails": _tails,
    "dependence": "The dependence of {label} on the other parameters is wrong (a score of "
    "{size:+.2g} where 0 is right).",
    "stein tail": _stein_tail,
    "largest errors": _largest_errors,
    "zero density": lambda f: (
        f"The model gives no probability to {counted(f.size or 0, 'draw')}; the first is draw "
        f"{f.details['draw']} of chain {f.details['chain']}."
    ),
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
    "close enough": "All {scores} scores of {draws:,} draws are shown to lie within {size:g} sd of "
    "their exact values.",
    "near tolerance": "No error is shown to exceed the tolerance of {tolerance:g}, but the {score} "
    "could be off by {size:.2g} sd.",
    "coarse reference": "The reference's own standard error, up to {size:.2g} sd, is too large for "
    "this tolerance, so more draws alone would not decide.",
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
    # What the evidence is, and what it cannot see
    "numerical reference": "This rests on a numerical reference, good to {size:.2g} sd. It comes "
    "from the model's own density, so it judges the draws and cannot see a mistake in that "
    "density, nor a mode that its search missed.",
    "trusted draws": "This rests on {draws:,} trusted draws, good to {size:.2g} sd. It cannot see "
    "an error that they share.",
    "Stein scores": "This rests on Stein scores alone, which read the model's own gradient on the "
    "sampler's unconstrained scale. They cannot see a mode or a region that no chain visits, a few "
    "stray draws such as warm-up, or a mistake in the density.",
    "density alone": "This rests on the two densities alone. It says nothing of how well either "
    "model samples, nor of a difference that lies between those points.",
    "no gradient": "The model has no gradient, so Stein scores cannot be formed.",
    "no finite gradient": lambda f: (
        f"The model's gradient is not finite at {counted(f.size or 0, 'draw')}, so Stein scores "
        "cannot be formed."
    ),
    "not smooth": "The density jumps or is cut off near the draws, and there Stein scores do not "
    "hold.",
    "modes unseen": "Every score lies within the tolerance, but Stein scores cannot weigh modes.",
    # Why there is no numerical reference
    "unreliable": "Not reliable: none of its numbers should be used.",
    "dimensions": "The model has {size:,} dimensions, and a numerical reference is tried for "
    "{most} at most.",
    "no density": "No point with a finite density was found.",
    "improper": "The posterior seems improper: its density does not fall off along {label}. Give "
    "that a proper prior.",
    "perhaps improper": "The posterior may be improper, or have a funnel: the importance weights "
    "have no mean (Pareto k {size:.2g}), and the prior of {label} is flat.",
    "heavy weights": "The importance weights are too uneven for a numerical reference (Pareto k "
    "{size:.2g}, where 0.7 is the limit).",
    "few points": "The importance weights leave only about {size:,.0f} effective points, too few "
    "for a numerical reference.",
    "missed mass": "NUTS spends {size:.1%} of its time where the points of a numerical reference "
    "hardly reach.",
    "neck": "Roughly {size:.1%} of the posterior lies in a funnel along {label}, which the points "
    "of a numerical reference do not enter.",
    "centred": "The prior of {child} depends on {label}, so a non-centred form may cure that.",
    "beyond floats": "Part of the posterior of {label} lies so near its bound that the density "
    "cannot be computed there. Give it a prior that piles up less there, or if it is the scale "
    "of a hierarchy, write that non-centred.",
    "too many modes": "The search found {size} modes, and was still finding more.",
    "several modes": "The posterior has at least {size} modes.",
    "integrated": _integrated,
    "log evidence": "The log evidence is {size:.4f} ± {error:.2g}, if the priors integrate to 1.",
    # Two models' densities
    "densities equal": _densities_equal,
    "equal where seen": f"{_EQUAL}, and wherever they could be compared among draws of both "
    "priors. The posterior of the {label} model could not be drawn reliably, so a part of it that "
    "none of these reach was not compared.",
    "unweighed": f"{_EQUAL}, but differ at draws of the priors. The posterior of the {{label}} "
    "model could not be drawn reliably, so it may have mass there. check_model of that model alone "
    "says what goes wrong.",
    "densities differ": "The two log densities differ by up to {size:.2g}, beyond any constant.",
    "lacks mass": _lacks_mass,
    "other support": "The {label} model draws values to which the other gives no probability.",
    "other unreached": lambda f: (
        f"The densities could not be compared on about {_percent(f.size or 0)} of one posterior. "
        "Is a variable bounded in one model only, or a scale so small there that floats lose it?"
    ),
    "deterministic differs": "The densities are equal, but {label} is not: at the same parameters, "
    "it is {values[0]:.7g} in one model and {values[1]:.7g} in the other.",
    "modes unweighed": "The posterior of the {label} model seems to have several modes, which "
    "could not be weighed, so draws might show only a part of it. Remove a symmetry, as by "
    "ordering a mixture's components, or give both models the same variables.",
    "no draws": "The sampler stopped: {error}",
    "other parameters": lambda f: (
        f"The models have {f.size} and {f.details['other']} free dimensions, and the variables of "
        "neither give the other's one to one, so the densities were not compared: only the draws "
        f"of {f.details.get('shared', 'what they share')}."
    ),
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
