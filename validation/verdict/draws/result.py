"""The standard that draws are held to, and what came of it."""

from dataclasses import dataclass, field, replace

from validation.core.findings import Finding
from validation.core.results import FIGURE, Verdict
from validation.text.verdict import sentences


@dataclass(frozen=True)
class Standard:
    tolerance: float
    false_alarm: float
    #: The chance of a pass when some score is off by exactly the tolerance.
    false_pass: float = 0.01
    #: For methods that do not claim to be exact: only an error beyond the tolerance fails.
    approximate: bool = False

    def shared_among(self, looks: int) -> "Standard":
        return replace(
            self, false_alarm=self.false_alarm / looks, false_pass=self.false_pass / looks
        )


@dataclass(frozen=True)
class ScoreEstimate:
    name: str
    #: In units of the score's sd; right draws give 0.
    estimate: float
    se: float


@dataclass(frozen=True)
class DrawsCheck:
    verdict: Verdict
    findings: tuple[Finding, ...] = field(metadata=FIGURE, compare=False, repr=False)
    reasons: tuple[str, ...] = field(init=False)
    #: What failed: "impossible draws", "extreme draw", "scores", "single chain" or "sampler error".
    failed_test: str | None = None
    #: About how many draws in all would decide an inconclusive run.
    draws_needed: int | None = None
    #: The scores furthest from 0, furthest first.
    largest_scores: tuple[ScoreEstimate, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "reasons", sentences(self.findings))
