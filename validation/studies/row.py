"""One row of a study's tidy table."""

import math
from dataclasses import dataclass, fields
from typing import Any

from validation.text import wording


@dataclass(frozen=True)
class Row:
    """One measure of one method, for one parameter at one point of a study."""

    prior: str
    #: The true value of every parameter, by label.
    truth: dict[str, float]
    n: int
    #: "exact" for the conjugate posterior, "mcmc" for PyMC's draws on the same data.
    source: str
    parameter: str
    method: str
    measure: str
    estimate: float
    #: The Monte Carlo standard error of ``estimate``.
    mcse: float
    closed_form: float | None
    #: How many replicates the method gave a finite answer in.
    replicates: int
    #: True where a handful of replicates, or none, make up the spread: ``mcse`` is unreliable.
    dominated: bool

    def flat(self) -> dict[str, Any]:
        rest = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        return {"prior": self.prior, **{f"true_{k}": v for k, v in self.truth.items()}, **rest}

    def text(self) -> str:
        """Such as ``0.463 ± 0.004 (0.4630)``, with the closed form in brackets."""
        if not math.isfinite(self.estimate):
            return wording.number(self.estimate)
        # Digits beyond the error's second are noise, and so is an error that is only rounding.
        mcse = 0.0 if self.mcse <= 1e-12 * abs(self.estimate) else self.mcse
        digits = 4
        if 0 < mcse < math.inf and self.estimate:
            digits = max(1, _exponent(self.estimate) - _exponent(mcse) + 2)
        error = wording.number(mcse, digits=2) if math.isfinite(mcse) else "unknown"
        shown = f"{wording.number(self.estimate, digits=digits)} ± {error}"
        if self.closed_form is not None:
            shown += f" ({wording.number(self.closed_form, digits=max(digits, 4))})"
        return shown + " !" * self.dominated


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))
