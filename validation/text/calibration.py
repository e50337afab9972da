"""The findings of a calibration run, in words."""

from collections.abc import Iterable, Mapping, Sequence

from validation.core.findings import Finding
from validation.text.findings import Phrases, word


def some(items: Iterable[str]) -> str:
    listed = list(items)
    more = f", and {len(listed) - 6:,} more" if len(listed) > 6 else ""
    return ", ".join(listed[:6]) + more


def _miscalibrated(finding: Finding) -> str:
    readings = (f"{label} is {reading}" for label, reading in finding.details["readings"].items())
    if finding.kind == "miscalibrated":
        return f"The posterior is not calibrated: {some(readings)}."
    return (
        f"The sampler struggles with this model, and its draws are off: {some(readings)}. The "
        "chains in trouble may be the whole cause, so reparameterise the model and try again."
    )


def _raised(finding: Finding) -> str:
    details = finding.details
    which = "" if details["alike"] == finding.size else "most often "
    some_of, cause = f"{finding.size:,} of {details['total']:,}", which + details["error"]
    if finding.kind == "few rounded":
        return (
            f"{some_of} replicates were too extreme for floating point ({cause}). The limits "
            "hold wherever their ranks would have fallen."
        )
    return f"{some_of} replicates raised an error ({cause}), which rules out a pass."


def _ignored(finding: Finding) -> str:
    counts = finding.details["counts"].items()
    ignored = (f"{count} of {tried} values tried in {name}" for name, (count, tried) in counts)
    text = f"The likelihood ignores data: {some(ignored)} have no effect on the posterior."
    if finding.details["independent"]:
        text += " If that is meant, simulate only what the model observes."
    return text


def _uniform(finding: Finding) -> str:
    return (
        f"For {some(finding.details['names'])}, the ranks look uniform, and every ECDF is within "
        f"{finding.size:.3f} of it (tolerance {finding.details['tolerance']:g})."
    )


def _undecided(finding: Finding) -> str:
    text = (
        f"No fault shows in {some(finding.details['names'])}, but an ECDF could be off by "
        f"{finding.size:.3f}, beyond the tolerance of {finding.details['tolerance']:g}."
    )
    if finding.kind == "too few replicates":
        text += f" About {finding.details['needed']:,} replicates would decide."
    return text


def _troubled(finding: Finding) -> str:
    details, (how_many, trouble) = finding.details, finding.kind.split()
    if trouble == "diverged":
        what, despite = "diverged", ", even at the highest target_accept"
        remedy = "Reparameterise the model, as by not centring a hierarchy, or narrow its priors"
    else:
        what = f"kept fewer than {details['fewest']} independent draws"
        despite = ", even when run again for longer"
        remedy = "Reparameterise the model, or raise draws and tune"
    if not details["sampled"]:
        despite = ""
        remedy = "Have the fit take smaller steps" if trouble == "diverged" else "Return more draws"
    text = f"{finding.size:,} of {details['total']:,} chains {what}{despite}"
    if how_many == "few":
        return f"{text}; their ranks are included."
    return f"{text}; a pass allows trouble in {details['allowed']:.0%}. {remedy}."


def _region(finding: Finding) -> str:
    details = finding.details
    where = f"{details['parameter']} {details['relation']} {details['threshold']:g}"
    if details["trouble"] == "miscalibrated":
        return (
            f"The fault in {details['quantity']} is worst when {where}, going by the posterior "
            f"median: its ECDF error is {details['inside']:.2f} there, and "
            f"{details['outside']:.2f} elsewhere."
        )
    what = {"retried": "diverged at first", "slow": "mixed too slowly"}
    return (
        f"The trouble comes when {where}: {_share(details['inside'])} of those replicates "
        f"{what.get(details['trouble'], details['trouble'])}, against "
        f"{_share(details['outside'])} of the rest."
    )


def _share(value: float) -> str:
    return f"{value:.1%}" if 0 < value < 0.01 else f"{value:.0%}"


def overflowing(shares: Mapping[str, float]) -> str:
    priors = some(f"{name} (in {_share(share)} of its draws)" for name, share in shares.items())
    return (
        f"The prior of {priors} is so wide that it overflows the likelihood. Narrow it, or "
        "calibrate near your real data with given_data=True."
    )


PHRASES: Phrases = {
    "miscalibrated": _miscalibrated,
    "uneven": _miscalibrated,
    "uniform": _uniform,
    "undecided": _undecided,
    "too few replicates": _undecided,
    "raised": _raised,
    "few rounded": _raised,
    "stopped": (
        "The run stopped after {size:,} of {planned:,} replicates, since so many were in trouble "
        "that no more could bring a pass."
    ),
    "turned": (
        "Of the chains that mixed too slowly at any length, {size:,} mixed well when run again "
        "along the posterior's own axes. So its parameters can be very strongly correlated."
    ),
    "more chains": (
        "With one chain for each replicate, the ranks of {label} were slightly uneven, as when a "
        "chain misses part of the posterior. So all ran again with chains={size}, and this is "
        "their result."
    ),
    "many diverged": _troubled,
    "few diverged": _troubled,
    "many slow": _troubled,
    "few slow": _troubled,
    "retried": (
        "{size:,} of {total:,} chains diverged at first, and ran again with a higher target_accept."
    ),
    "region": _region,
    "overflowing": lambda finding: overflowing(finding.details["shares"]),
    "try given data": (
        "If the trouble lies far from your real data, as under a wide prior, given_data=True "
        "calibrates near them."
    ),
    "sampler at fault": (
        "With no simulator the fault is the sampler's, as when a chain misses a mode or the neck "
        "of a funnel. Replay a replicate with an extreme rank, and give the model with its data "
        "to check_model."
    ),
    "unresponsive": (
        "The draws do not follow the truth, so nothing shows that the fit uses its data: one that "
        "returned the prior would look the same. Simulate more data, or run more replicates."
    ),
    "predictive nodes": "Nothing observed depends on {label}, so that was left out.",
    "ignores data": _ignored,
    "ignores some of its own data": _ignored,
    "prior reads data": (
        "The prior of {label} is computed from the observations, so they are used twice."
    ),
    "total size": (
        "The likelihood of {label} is scaled to its total_size. Unless that is the number of "
        "observations, the posterior is too narrow or too wide for them."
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
