"""What a study returns: a tidy table, with one measure to a row."""

import csv
import io
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from conjugate import InputError
from validation.core.results import Result
from validation.studies.findings import findings
from validation.studies.row import Row
from validation.text import model_studies, wording

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 60
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


@dataclass(frozen=True, repr=False)
class Study(Result):
    """What ``study`` returns: its settings, and ``rows`` of a tidy table.

    ``select`` filters the rows, and ``to_frame`` and ``to_csv`` give them all.

    Examples
    --------
    >>> from conjugate import GammaPoisson
    >>> from validation import study
    >>> result = study(GammaPoisson(2, 0.5), {"theta": [3, 4]}, 30, seed=1)
    >>> (row,) = result.select(true_theta=4, method="equal-tailed", measure="coverage")
    >>> round(row.estimate, 2), row.replicates
    (0.95, 10000)
    """

    #: Each prior's constructor call, by the name that its rows carry.
    priors: dict[str, str]
    replicates: int
    probability: float
    #: None where the data come from each prior's own likelihood.
    wrong_model: str | None
    design: dict[str, Any]
    #: The draws and tuning steps of each replicate's chain, if PyMC ran.
    mcmc: dict[str, int] | None
    #: The fits that were left out: how many diverged, and how many raised each error.
    divergent: int
    errors: dict[str, int]
    seed: int
    #: What to know about a resumed run, such as that versions changed.
    notes: tuple[str, ...]
    rows: tuple[Row, ...]
    #: For a model: the claim whose acceptance is scored, and the probability that it must reach.
    claim: str | None = None
    threshold: float | None = None
    #: For a model: the variables left at their posterior's centre, and those drawn anew each time.
    held: tuple[str, ...] = ()
    redrawn: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        """The parameter that the findings speak of: one whose true value varies, or the first."""
        claimed = (row.parameter for row in self.rows if row.measure == "acceptance")
        return next(claimed, next(iter(self.varied), self.rows[0].parameter))

    @property
    def of_models(self) -> bool:
        """True where PyMC or Bambi models were studied, so that nothing is exact."""
        return all(row.source != "exact" for row in self.rows)

    def select(self, **wanted: Any) -> list[Row]:
        """The rows with these values in these columns, such as ``measure="mse", n=5``."""
        columns = self.rows[0].flat()
        if unknown := [name for name in wanted if name not in columns]:
            raise InputError(f"there is no column {unknown[0]}; choose from {', '.join(columns)}")
        return [row for row in self.rows if wanted.items() <= row.flat().items()]

    def to_frame(self) -> "pd.DataFrame":
        """The table, with a ``true_…`` column for each parameter."""
        import pandas as pd

        return pd.DataFrame([row.flat() for row in self.rows]).astype({"closed_form": float})

    def to_csv(self) -> str:
        """The table as text. A value that does not exist is an empty cell."""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(self.rows[0].flat())
        writer.writerows(map(_cell, row.flat().values()) for row in self.rows)
        return text.getvalue()

    @property
    def varied(self) -> list[str]:
        """The parameters whose true value is not the same throughout."""
        return [k for k in self.rows[0].truth if len({row.truth[k] for row in self.rows}) > 1]

    @property
    def short_names(self) -> dict[str, str]:
        """For tables and legends, where a constructor call is too long."""
        return {
            name: f"prior {index}" if name == call else name
            for index, (name, call) in enumerate(self.priors.items(), 1)
        }

    def table(self, rows: list[Row]) -> tuple[list[str], list[list[str]]]:
        """A header and lines of text, with the measures of one method side by side."""
        measures, varied = list(dict.fromkeys(row.measure for row in rows)), self.varied
        marked = "" if self.of_models else ", MCMC"
        names, lines = self.short_names, dict[tuple[str, ...], dict[str, str]]()
        for row in rows:
            method = row.method if row.source == "exact" else row.method + marked
            truth = (f"{row.truth[label]:.10g}" for label in varied)
            key = (names[row.prior], *truth, str(row.n), row.parameter, method)
            lines.setdefault(key, {})[row.measure] = row.text()
        header = ["prior", *(f"true {label}" for label in varied), "n", "parameter", "method"]
        body = [[*key, *(cells.get(name, "") for name in measures)] for key, cells in lines.items()]
        return header + measures, body

    def sections(self) -> dict[str, list[Row]]:
        titles = {
            "Point estimates": ("bias", "variance", "mse", "mse ratio"),
            f"{100 * self.probability:g}% intervals": ("coverage", "width"),
            f"The chance of accepting {self.claim}": ("acceptance",),
            "MCMC minus exact, in interval widths": ("difference", "squared difference"),
        }
        found = {k: [row for row in self.rows if row.measure in v] for k, v in titles.items()}
        return {title: rows for title, rows in found.items() if rows}

    def sentences(self) -> list[str]:
        """What was found, and then how."""
        method = self._method_for_models() if self.of_models else self._method_for_families()
        return [*self._findings(), *method, *self._cautions(), *self.notes]

    def _findings(self) -> list[str]:
        source = "mcmc" if self.of_models else "exact"
        rows = self.select(parameter=self.subject, source=source)
        return findings(rows, self.short_names, self.probability, self.claim)

    def _method_for_families(self) -> list[str]:
        source = self.wrong_model or "each prior's own likelihood"
        said = [
            f"{wording.counted(self.replicates, 'replicate')} at each point, with data from "
            f"{source}.",
            "Each figure is an estimate ± its Monte Carlo standard error, with the closed form in "
            "brackets where one is known.",
        ]
        said += self._true_throughout(digits=10)
        if self.mcmc:
            draws = self.mcmc["draws"]
            said.append(f"PyMC fitted the same data, with one chain of {draws:,} draws each.")
        return said + self._left_out()

    def _true_throughout(self, digits: int) -> list[str]:
        varied, truth = self.varied, self.rows[0].truth
        fixed = [f"{k} = {value:.{digits}g}" for k, value in truth.items() if k not in varied]
        return [f"True throughout: {', '.join(fixed)}."] if fixed else []

    def _method_for_models(self) -> list[str]:
        assert self.mcmc is not None
        source = "the model" if len(self.priors) == 1 else next(iter(self.priors))
        rest = model_studies.given(self.held, self.redrawn)
        said = [
            f"{wording.counted(self.replicates, 'replicate')} at each point, with data from "
            f"{source}, each fitted with one chain of {self.mcmc['draws']:,} draws.",
            "Each figure is an estimate ± its Monte Carlo standard error.",
            *([f"In the data, {rest}."] if rest else []),
            *self._true_throughout(digits=4),
        ]
        if self.claim:
            said.append(
                f"{self.claim} is accepted when its probability reaches {self.threshold:g}. The "
                "chance of that is the type I error where the claim is false, and else the power."
            )
        return said + self._left_out()

    def _left_out(self) -> list[str]:
        if not (failed := self.divergent + sum(self.errors.values())):
            return []
        causes = [f"{self.divergent:,} diverged"] if self.divergent else []
        causes += [f"{count:,} × {error}" for error, count in self.errors.items()]
        return [
            f"Left out for failing their diagnostics: {wording.counted(failed, 'fit')} "
            f"({'; '.join(causes)}). If they are many, the figures speak only of easier data."
        ]

    def _cautions(self) -> list[str]:
        said = []
        own = (row for row in self.rows if row.measure in ("bias", "width"))
        short = [row for row in own if row.replicates < self.replicates]
        if short and not self.of_models:
            names = dict.fromkeys(f"{row.parameter} ({row.method})" for row in short)
            said.append(
                f"Some replicates give no finite value for {', '.join(names)}. Those figures use "
                "the rest, which the tidy table counts."
            )
        if any(row.dominated for row in self.rows):
            said.append(
                "A ! marks a figure that turns on replicates so rare that a handful or none came "
                "up: its error is unreliable, and the true value may be infinite."
            )
        covered = {r.parameter for r in self.rows if (r.measure, r.source) == ("width", "exact")}
        bare = [label for label in self.rows[0].truth if label not in covered]
        if bare and not self.of_models:
            said.append(f"No exact median or interval for {', '.join(bare)}: no closed form.")
        return said

    def describe(self) -> str:
        parts = ["\n".join(self.sentences())]
        parts.append(
            "\n".join(f"{s}: {wording.tidy(self.priors[k])}" for k, s in self.short_names.items())
        )
        for title, rows in self.sections().items():
            header, lines = self.table(rows)
            parts.append(f"{title}\n{wording.table(header, lines[:_SHOWN])}")
            if len(lines) > _SHOWN:
                parts[-1] += f"\n… and {len(lines) - _SHOWN:,} more lines, all in the tidy table"
        return "\n\n".join(parts)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        # A spreadsheet would run a name that starts like a formula.
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
