"""One replicate, made again for a closer look."""

from dataclasses import dataclass

import numpy as np

from conjugate.arrays import Array
from conjugate.parameters import label
from validation.core.results import Result
from validation.text import wording

_SHOWN = 30


@dataclass(frozen=True, repr=False, eq=False)
class Replay(Result):
    """What ``Calibration.replay`` returns.

    Attributes
    ----------
    truth, data, draws
        Arrays by name. The draws are on the first axis, before thinning. Given real data, ``data``
        are the new ones.
    divergences
        Of the last chain that was run.
    error
        What the replicate raised, if it did. What it had not reached by then is empty.
    """

    index: int
    seed: int
    truth: dict[str, Array]
    data: dict[str, Array]
    draws: dict[str, Array]
    divergences: int
    error: str | None

    def describe(self) -> str:
        outcome = f"had {wording.counted(self.divergences, 'divergence')}"
        if self.error:
            outcome = f"raised {self.error}"
        lines = []
        for name, truth in self.truth.items():
            for index in np.ndindex(np.shape(truth)):
                line = [label(name, index), wording.number(float(np.asarray(truth)[index])), "", ""]
                if name in self.draws:
                    column = self.draws[name][:, *index].astype(float)
                    low, median, high = np.quantile(column, [0.025, 0.5, 0.975]).tolist()
                    line[2:] = [wording.number(median), wording.interval([low, high])]
                lines.append(line)
        table = wording.table(["parameter", "truth", "median", "95% of draws"], lines[:_SHOWN])
        more = [f"… and {len(lines) - _SHOWN:,} more"] if len(lines) > _SHOWN else []
        data = [
            f"{name} = {np.array2string(np.asarray(values), precision=4, threshold=_SHOWN)}"
            for name, values in self.data.items()
        ]
        heading = f"Replicate {self.index} of seed {self.seed} {outcome}."
        return "\n".join([heading, "", table, *more, "", *data])

    def _repr_html_(self) -> None:  # type: ignore[override]
        return None
