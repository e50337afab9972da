"""An estimate and its standard error, from the forms in which papers give a result."""

import numpy as np
from scipy import special

from conjugate import checks
from conjugate.arrays import Array
from conjugate.errors import InputError

#: The keywords of a summary that make its parameter the log of a ratio.
OF_A_RATIO = ("ratio", "table", "events")


def log_odds_ratio(table: object) -> tuple[Array, Array]:
    """Of the first row over the second. Each row has those with the event, then those without.

    Half is added to every cell, as by Spiegelhalter, Abrams and Myles (2004), so a 0 does no harm.
    """
    counts = checks.whole("table", table)
    if np.shape(counts) != (2, 2) or not counts.sum(1).all():
        raise InputError(
            "table must be [[events, others], [events, others]] for two groups that are not empty"
        )
    logs = np.log(counts + 0.5)
    return logs[0, 0] - logs[0, 1] - logs[1, 0] + logs[1, 1], np.sqrt(np.sum(1 / (counts + 0.5)))


def table_of(events: object, patients: object) -> Array:
    had, all_of_them = checks.whole("events", events), checks.whole("patients", patients)
    if np.shape(had) != (2,) or np.shape(all_of_them) != (2,):
        raise InputError("events and patients each need two numbers, as [treated, control]")
    checks.require(had <= all_of_them, "events", had, "events cannot exceed patients")
    return np.column_stack([had, all_of_them - had])


def log_ratio(ratio: object, interval: object) -> tuple[Array, Array]:
    """From an odds, risk or hazard ratio and its 95% confidence interval."""
    value, ends = checks.positive("ratio", ratio), checks.positive("interval", interval)
    if np.shape(ends) != (2,) or np.ndim(value) or not ends[0] < value < ends[1]:
        raise InputError(
            f"interval must be two numbers with the ratio between, not {interval!r:.60}"
        )
    return np.log(value), np.log(ends[1] / ends[0]) / (2 * special.ndtri(0.975))
