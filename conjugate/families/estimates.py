"""An estimate and its standard error, from the forms in which papers give a result."""

import numpy as np
from scipy import special

from conjugate import checks
from conjugate.arrays import Array
from conjugate.distributions import Beta
from conjugate.distributions.contrast import gap
from conjugate.distributions.scales import Scale
from conjugate.errors import InputError

#: The keywords of a summary that make its parameter the log of a ratio.
OF_A_RATIO = ("ratio", "table", "events")
_Z = special.ndtri(0.975)
#: The most that a table's own likelihood may put beyond an end of its approximate 95% interval.
_MOST_BEYOND = 0.1
#: How far a log ratio may lie from the middle of its interval, as a share of the way to an end.
_MOST_OFF_CENTRE = 0.1


def log_odds_ratio(table: object) -> tuple[Array, Array]:
    """Of the first row over the second. Each row has those with the event, then those without.

    Half is added to every cell, as by Spiegelhalter, Abrams and Myles (2004). In a sparse table
    those halves would pass for evidence, so the result is held against the table's own likelihood.
    """
    counts = checks.whole("table", table)
    if np.shape(counts) != (2, 2) or not counts.sum(1).all():
        raise InputError(
            "table must be [[events, others], [events, others]] for two groups that are not empty"
        )
    logs = np.log(counts + 0.5)
    value = logs[0, 0] - logs[0, 1] - logs[1, 0] + logs[1, 1]
    error = np.sqrt(np.sum(1 / (counts + 0.5)))
    if counts.all():
        own = gap(Beta(*counts[0]), Beta(*counts[1]), Scale.LOGIT)
        if max(own.cdf(value - _Z * error), own.sf(value + _Z * error)) <= _MOST_BEYOND:
            return value, error
    raise InputError(
        f"with a cell of {counts.min():.0f}, a normal log odds ratio would claim more than this "
        "table shows; give each group a BetaBinomial prior and its own successes and trials, and "
        'make a claim such as "odds(treated) / odds(control) < 1", which is exact'
    )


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
    middle, reach = np.log(ends).mean(), np.log(ends[1] / ends[0]) / 2
    slack = _MOST_OFF_CENTRE * reach
    # Where rounding has put the ratio off centre, its two ends say more than it does.
    estimate = np.clip(np.log(value), middle - slack, middle + slack)
    decimals = max(len(np.format_float_positional(x).split(".")[1]) for x in (value, *ends))
    if abs(np.exp(estimate) - value) > 0.5 * 10.0 ** -max(decimals, 1) + 1e-12 * value:
        raise InputError(
            f"the interval {ends[0]:g} to {ends[1]:g} is centred on a ratio of "
            f"{np.exp(middle):.3g}, not {value:g}. Check the three numbers; if they are right, "
            "the log ratio is far from normal, so give each group's counts with a prior for each"
        )
    return estimate, reach / _Z
