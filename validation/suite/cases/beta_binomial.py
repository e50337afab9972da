from typing import Any

from conjugate import (
    BetaBinomial,
    Family,
)
from conjugate.arrays import Values
from validation.suite.case import (
    Case,
    Published,
    Setting,
    greater_than,
    hdi_end,
    interval,
    quantile,
)

_UNEQUAL_ENDS = "The density is equal at both ends, and the mass is 95%, only at 0.4837."


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    odds = 0.3 * 2**s.conflict
    trials = [1, [7, 2, 30], 1000, [3, 10**9]][s.variant % 4]
    return BetaBinomial(0.5 + s.strength * odds / (1 + odds), 0.5 + s.strength / (1 + odds)), {
        "trials": trials
    }


def identities(prior: Family, data: Values, posterior: Family) -> dict[str, Any]:
    from_summary = prior.update_summary(successes=data["y"].sum(), trials=data["trials"].sum())
    return {"raw equals summary": (posterior, from_summary)}


def published() -> list[Case]:
    births, flat = {"y": 437, "trials": 980}, BetaBinomial(1, 1)
    return [
        Case(
            "Two of ten",
            flat,
            {"y": 2, "trials": 10},
            "Hoff, ch. 3",
            (
                *interval("0.0602", "0.5178"),
                Published(hdi_end(0), "0.0406"),
                Published(hdi_end(1), "0.4835", "0.4837", _UNEQUAL_ENDS),
            ),
        ),
        Case(
            "Placenta previa, flat prior",
            flat,
            births,
            "BDA3, table 2.1",
            (Published(quantile(0.5), "0.446"), *interval("0.415", "0.477")),
        ),
        Case(
            "Placenta previa, informative prior",
            BetaBinomial(97, 103),
            births,
            "BDA3, table 2.1",
            (Published(quantile(0.5), "0.453"), *interval("0.424", "0.481")),
        ),
        Case(
            "Two proportions",
            flat,
            {"y": 10, "trials": 13},
            "RBesT",
            (Published(greater_than(BetaBinomial(8, 7)), "0.8817696"),),
        ),
        Case("None of twenty, Jeffreys prior", BetaBinomial(0.5, 0.5), {"y": 0, "trials": 20}),
        Case("Twenty of twenty, Jeffreys prior", BetaBinomial(0.5, 0.5), {"y": 20, "trials": 20}),
    ]
