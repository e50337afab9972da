"""The findings of a calibration run, in words."""

from collections.abc import Iterable, Sequence

from validation.core.findings import Finding
from validation.text.findings import Phrases, word


def some(items: Iterable[str]) -> str:
    listed = list(items)
    more = f", and {len(listed) - 6:,} more" if len(listed) > 6 else ""
    return ", ".join(listed[:6]) + more


def _miscalibrated(finding: Finding) -> str:
    readings = (f"{label} is {reading}" for label, reading in finding.details["readings"].items())
    return f"The posterior is not calibrated: {some(readings)}."


def _raised(finding: Finding) -> str:
    details = finding.details
    which = "" if details["alike"] == finding.size else "most often "
    return (
        f"{finding.size:,} of {details['total']:,} replicates raised an error "
        f"({which}{details['error']}). A pass allows none."
    )


def _ignored(finding: Finding) -> str:
    counts = finding.details["counts"].items()
    ignored = (f"{count} of {tried} values tried in {name}" for name, (count, tried) in counts)
    text = f"The likelihood ignores data: {some(ignored)} have no effect on the posterior."
    if finding.details["independent"]:
        text += " If that is meant, simulate only what the model observes."
    return text


_UNDECIDED = (
    "No fault shows, but an ECDF could be off by {size:.3f}, beyond the tolerance of {tolerance:g}."
)
_DIVERGED = "{size:,} of {total:,} chains diverged"
_SLOW = (
    "{size:,} of {total:,} chains kept fewer than {fewest} independent draws at {longest} times "
    "the length"
)
_ALLOWED = "; a pass allows trouble in {allowed:.0%}. "
_INCLUDED = "; their ranks are included."

PHRASES: Phrases = {
    "miscalibrated": _miscalibrated,
    "uniform": (
        "The ranks look uniform, and every ECDF is within {size:.3f} of it "
        "(tolerance {tolerance:g})."
    ),
    "undecided": _UNDECIDED,
    "too few replicates": _UNDECIDED + " About {needed:,} replicates would decide.",
    "raised": _raised,
    "many diverged": _DIVERGED + _ALLOWED + "Raise target_accept, or reparameterise the model.",
    "few diverged": _DIVERGED + _INCLUDED,
    "many slow": _SLOW + _ALLOWED + "Reparameterise the model, or raise draws and tune.",
    "few slow": _SLOW + _INCLUDED,
    "ignores data": _ignored,
    "ignores some of its own data": _ignored,
    "prior reads data": (
        "The prior of {label} is computed from the observations, so they are used twice."
    ),
    "own simulator": (
        "The model simulated its own data, so this tests the sampler on it. To test the model too, "
        "give a simulator."
    ),
}


def reasons(findings: Sequence[Finding]) -> tuple[str, ...]:
    """One for each finding. If most replicates raised, the first says so, whatever else it says."""
    said = [word(finding, PHRASES) for finding in findings]
    for index, finding in enumerate(findings[1:], 1):
        if finding.kind == "raised" and 2 * (finding.size or 0) > finding.details["total"]:
            raised = said.pop(index)
            said[0] += f" {raised}"
    return tuple(said)
