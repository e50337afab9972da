"""The records of a run's replicates, gathered."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conjugate.arrays import Array
from validation.calibration.replicate import FEWEST_KEPT
from validation.calibration.result import Raised


@dataclass
class Ledger:
    total: int = 0
    ranks: list[Array] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)
    constant: Counter[int] = field(default_factory=Counter)
    divergent: list[int] = field(default_factory=list)
    slow: list[int] = field(default_factory=list)
    errors: dict[str, list[int]] = field(default_factory=dict)
    lengthened: int = 0

    def add(self, record: Mapping[str, Any]) -> None:
        index = self.total
        self.total += 1
        if "error" in record:
            self.errors.setdefault(record["error"], []).append(index)
            return
        self.ranks.append(np.array(record["ranks"]))
        self.kept.append(record["kept"])
        self.constant.update(record["constant"])
        self.lengthened += record["lengthened"]
        if record["diverged"]:
            self.divergent.append(index)
        if record["kept"] < FEWEST_KEPT:
            self.slow.append(index)

    @property
    def missing(self) -> int:
        return self.total - len(self.ranks)

    @property
    def raised(self) -> tuple[Raised, ...]:
        each = (Raised(error, len(where), where[0]) for error, where in self.errors.items())
        return tuple(sorted(each, key=lambda raised: -raised.count))
