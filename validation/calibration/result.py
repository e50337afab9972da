"""What a calibration run returns."""

from dataclasses import dataclass, field

from conjugate.arrays import Array
from validation.core.results import FIGURE, Result, Verdict
from validation.text import wording

_SHOWN = 30
WORST_FIRST = [Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS]


@dataclass(frozen=True, eq=False)
class RankedQuantity:
    """One ranked number, such as an entry of a parameter, and how uniform its ranks were."""

    label: str
    verdict: Verdict
    #: For a failure, what is wrong with the posterior, such as "too narrow".
    reading: str | None
    #: The largest distance of the ranks' ECDF from the uniform, and its 99% upper limit.
    ecdf_error: float
    error_bound: float
    #: True where it was the same at the truth and every draw, so that its ranks test nothing.
    constant: bool
    #: One for each replicate that did not raise, between 0 and 1.
    ranks: Array = field(metadata=FIGURE)
    #: The ECDF minus the uniform's, on the run's grid.
    difference: Array = field(metadata=FIGURE)


@dataclass(frozen=True)
class Raised:
    """An error, how many replicates raised it, and the first that did."""

    error: str
    count: int
    first_replicate: int


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Result):
    """What ``sbc`` returns. ``result[label]`` is one of its ``quantities``.

    Attributes
    ----------
    verdict
        "fail" if some ranks are not uniform or the model ignores data; "pass" if all are within
        ``tolerance`` of uniform and hardly a chain was in trouble; otherwise "inconclusive".
    reasons
        Why, in sentences, the gravest first.
    divergent, slow, raised
        The replicates in trouble.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> from validation import sbc
    >>> result = sbc(BetaBinomial(2.5, 7), 20, seed=1)
    >>> print(result.verdict, [quantity.label for quantity in result.quantities])
    inconclusive ['theta', 'log likelihood']
    >>> len(result["theta"].ranks)
    20
    """

    verdict: Verdict
    #: Why, in words.
    reasons: tuple[str, ...]
    model: str
    #: False where the model simulated its own data, so that only the sampler was on trial.
    independent_simulator: bool
    quantities: tuple[RankedQuantity, ...]
    replicates: int
    #: The replicates with a divergence, and those that kept too few draws at the longest.
    divergent: tuple[int, ...]
    slow: tuple[int, ...]
    raised: tuple[Raised, ...]
    #: How many chains were run again at greater length.
    lengthened: int
    #: The median number of draws left after thinning.
    kept_draws: int
    draws: int
    tune: int
    target_accept: float
    tolerance: float
    false_alarm_rate: float
    seed: int
    #: What to know about a resumed run, such as that versions changed.
    notes: tuple[str, ...]
    #: Where the ECDF was tested, and the limits of its difference there.
    grid: Array = field(metadata=FIGURE)
    band: tuple[Array, Array] = field(metadata=FIGURE)

    def __getitem__(self, label: str) -> RankedQuantity:
        return {quantity.label: quantity for quantity in self.quantities}[label]

    @property
    def worst_first(self) -> list[RankedQuantity]:
        return sorted(self.quantities, key=lambda quantity: WORST_FIRST.index(quantity.verdict))

    def sentences(self) -> list[str]:
        first, *others = self.reasons
        return [f"{self.verdict.capitalize()}: {first[0].lower()}{first[1:]}", *others, *self.notes]

    def counts(self) -> list[str]:
        raised = sum(each.count for each in self.raised)
        return [
            f"{self.model}.",
            f"{wording.counted(self.replicates, 'replicate')} of {self.tune:,} tuning steps and "
            f"{self.draws:,} draws, thinned to a median of {self.kept_draws:,}; "
            f"{self.lengthened:,} ran again for longer.",
            f"{len(self.divergent):,} diverged, {len(self.slow):,} mixed too slowly and "
            f"{raised:,} raised.",
            *(
                f"{each.count:,} × {each.error} (first in replicate {each.first_replicate})"
                for each in self.raised[:5]
            ),
        ]

    def table(self) -> tuple[list[str], list[list[str]]]:
        return ["quantity", "verdict", "ECDF error", "at most", "reading"], [
            [
                each.label,
                each.verdict,
                f"{each.ecdf_error:.3f}",
                f"{each.error_bound:.3f}",
                each.reading or ("constant, so not a test" if each.constant else ""),
            ]
            for each in self.worst_first
        ]

    def describe(self) -> str:
        header, lines = self.table()
        more = [f"… and {len(lines) - _SHOWN:,} more"] if len(lines) > _SHOWN else []
        table = wording.table(header, lines[:_SHOWN])
        return "\n".join([*self.sentences(), "", *self.counts(), "", table, *more])
