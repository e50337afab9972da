"""Put a finding into words. Each kind of check keeps one table of phrases in this package."""

from collections.abc import Callable, Mapping

from validation.core.findings import Finding

#: For each kind: a format string over ``label``, ``size`` and the details, or a function.
type Phrases = Mapping[str, str | Callable[[Finding], str]]


def word(finding: Finding, phrases: Phrases) -> str:
    phrase = phrases[finding.kind]
    if callable(phrase):
        return phrase(finding)
    return phrase.format(label=finding.label, size=finding.size, **finding.details)
