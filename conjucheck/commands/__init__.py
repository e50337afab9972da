"""One module for each command, with ``add_arguments(parser)`` and ``run(args) -> Outcome``.

They import scientific packages inside ``run``, so that ``--help`` loads none.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from validation.core.results import Result

COMMANDS = {
    "validate": "run PyMC and the closed forms on textbook and simulated cases, and compare them",
    "posterior": "print the exact posterior for a prior and a data file",
    "prior": "check a prior against a data file: weight, conflict, sensitivity and power",
    "history": "make a prior for a new study from a table of earlier ones",
    "plan": "type I error, power, sample size and probability of success of a trial, with no data",
    "compare": "check draws from any sampler against the exact posterior",
    "sbc": "simulation-based calibration of a prior's model or of your own PyMC model",
    "study": "bias, MSE and coverage of the posterior over true values, sample sizes and priors",
}


@dataclass(frozen=True)
class Outcome:
    result: Result
    #: What the user must know about the input, such as rows left out.
    notes: tuple[str, ...] = ()
    #: More entries for the JSON.
    extra: Mapping[str, Any] = field(default_factory=dict)
    #: Whether worker processes ran PyMC, so that its version matters.
    sampled: bool = False
