"""What the prior check of a model can find, as sentences."""

from collections.abc import Callable

from validation.core.findings import Finding
from validation.text import verdict
from validation.text.findings import Phrases


def _divergences(finding: Finding) -> str:
    details = finding.details
    return (
        f"{finding.size:,.0f} of {details['draws']:,} draws diverged, even with target_accept = "
        f"{details['target_accept']:g}. That is often cured by a prior that keeps a scale away "
        "from 0, or if the model has a hierarchy, by writing it non-centred."
    )


def _too_wide(finding: Finding) -> str:
    assert finding.size is not None
    times = "over a million" if finding.size > 1e6 else f"{float(f'{finding.size:.2g}'):,.0f}"
    return (
        f"The priors are absurdly wide for {finding.label}: 95% of their predictions span {times} "
        "times the whole range of the data."
    )


def _note(one: str, several: str) -> Callable[[Finding], str]:
    """The finding's size is how many priors its label names."""
    return lambda finding: (one if finding.size == 1 else several).format(finding.label)


PHRASES: Phrases = {
    # Why a posterior could not be integrated.
    **verdict.PHRASES,
    "divergences": _divergences,
    "chains disagree": (
        "The chains disagree about {label} (R-hat {size:.2f}). The posterior may have several "
        "modes, or be improper."
    ),
    "slow mixing": (
        "The chains mix too slowly: {draws:,} draws of {label} are worth {size:,.0f} independent "
        "ones. More draws may be enough."
    ),
    "not finite": "{label} is not a finite number in some draws.",
    "no draws": "The sampler gave up: {error}.",
    "misses the data": (
        "The priors all but rule out these data: {size:.0%} of the values of {label} lie outside "
        "their 99% predictions."
    ),
    "too wide": _too_wide,
    "all or nothing": (
        "The priors are absurdly sure of {label}: {size:.0%} of the time they give one outcome a "
        "chance above 99%. A prior that is wide on the link scale is extreme on this one."
    ),
    "overflows": (
        "The priors are absurdly wide for {label}: {size:.0%} of their predictions are too large "
        "to be drawn, or cannot be computed."
    ),
    "negative": (
        "{size:.0%} of the priors' predictions of {label} are negative, and none of the data are. "
        "If {label} cannot be negative, the priors do not know it."
    ),
    "flat": _note(
        "The prior of {} is flat: it predicts nothing, and has no width to vary.",
        "The priors of {} are flat: they predict nothing, and have no width to vary.",
    ),
    "potential": _note(
        "The Potential {} counts as a prior. It is power-scaled, but has no hyperparameters to "
        "vary.",
        "The Potentials {} count as priors. They are power-scaled, but have no hyperparameters to "
        "vary.",
    ),
    "from the data": _note(
        "The prior of {} was computed from the data, and is taken here as fixed. It has seen the "
        "data, so a conflict is less likely to show.",
        "The priors of {} were computed from the data, and are taken here as fixed. They have seen "
        "the data, so a conflict is less likely to show.",
    ),
    "unknown kind": _note(
        "The prior of {} cannot be widened or narrowed, so it is only power-scaled.",
        "The priors of {} cannot be widened or narrowed, so they are only power-scaled.",
    ),
}
