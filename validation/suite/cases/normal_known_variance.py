from typing import Any

import numpy as np

from conjugate import (
    Family,
    NormalKnownVariance,
)
from conjugate.arrays import Values
from validation.suite.case import (
    Case,
    Published,
    Quantity,
    Setting,
    column,
    hdi_end,
    interval,
    mean,
    observations_with,
    of_the_data,
    quantile,
    variance,
)

SIZES = (1, 2, 5, 30, 1000, 9, 100_000, 3, 200, 12, 1, 60, 4, 20, 2, 400)
_HOFF, _SLIDES = "Lecture notes on Hoff, ch. 5", "C. J. Anderson's slides on a normal mean"


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    sd = 1.7 * s.scale
    prior = NormalKnownVariance(
        s.origin + (0.4 + s.conflict) * sd, sd=sd / np.sqrt(s.strength), data_sd=sd
    )
    own_sds = s.variant % 4 == 3
    return prior, {"data_sd": sd * np.array([0.4, 2.5, 1.1])} if own_sds else {}


def identities(
    prior: NormalKnownVariance, data: Values, posterior: NormalKnownVariance
) -> dict[str, Any]:
    y = data["y"]
    each = np.broadcast_to(data.get("data_sd", prior.data_sd), y.shape) ** -2.0
    pairs: dict[str, Any] = {"precisions add": (posterior.precision, prior.precision + each.sum())}
    if "data_sd" not in data:
        pairs["raw equals summary"] = posterior, prior.update_summary(n=len(y), mean=y.mean())
    return pairs


def published() -> list[Case]:
    wings, sat = column("wings.csv", "wing"), column("sat.csv", "total")
    gains = column("anorexia.csv", "Postwt") - column("anorexia.csv", "Prewt")
    wing_prior = NormalKnownVariance(1.9, sd=0.95, data_sd=wings.std(ddof=1))
    diffuse = NormalKnownVariance(0, var=1000, data_sd=8)
    first_batch = observations_with(57, 2.982456, 8)
    after_all = (
        Published(mean(), "2.7614"),
        Published(variance(), "0.8881"),
        *interval("0.91", "4.61"),
        Published(hdi_end(0), "0.91"),
        Published(hdi_end(1), "4.61"),
    )
    predictive_variance = Quantity(
        "variance of a new observation",
        lambda p: p.predictive().var(),
        lambda d: d["theta"].var() + 64,
    )
    return [
        Case(
            "Wing lengths, known variance",
            wing_prior,
            {"y": wings},
            _HOFF,
            (Published(mean(), "1.805"), Published(variance(), "0.002"), *interval("1.72", "1.89")),
        ),
        Case(
            "Wing lengths, from the rounded summary",
            NormalKnownVariance(1.9, sd=0.95, data_var=0.017),
            {"y": observations_with(9, 1.804, 0.13)},
            _HOFF,
            (
                Published(
                    mean(),
                    "1.805",
                    "1.8042",
                    "1.805 comes from the raw data, not from the rounded mean 1.804 in the "
                    "formula.",
                ),
                Published(
                    quantile(0.025),
                    "1.72",
                    None,
                    "The notes use 2 for 1.96, which does not show at these digits.",
                ),
            ),
        ),
        Case(
            "Anorexia, first batch",
            diffuse,
            {"y": first_batch},
            _SLIDES,
            (Published(mean(), "2.979111"), Published(variance(), "1.1215")),
        ),
        Case(
            "Anorexia, held-out batch",
            diffuse.update(first_batch),
            {"y": observations_with(15, 1.9333, 8)},
            _SLIDES,
            after_all,
        ),
        Case(
            "Anorexia, all 72",
            diffuse,
            {"y": gains},
            _SLIDES,
            (
                *after_all,
                Published(
                    of_the_data("mean of the data", gains.mean()),
                    "2.7684",
                    "2.7639",
                    "The changes sum to 199.0, and 199.0 / 72 is 2.7639.",
                ),
                Published(
                    predictive_variance,
                    "64.94",
                    "64.89",
                    "The slides' formula has τₙ + σ², which gives 64.94, for τₙ² + σ².",
                ),
            ),
        ),
        Case(
            "SAT totals",
            NormalKnownVariance(1000, sd=1000, data_sd=sat.std(ddof=1)),
            {"y": sat},
            f"{_SLIDES}, which print no answer; data from Guber (1999)",
            (
                Published(of_the_data("mean of the data", sat.mean()), "965.92"),
                Published(of_the_data("sd of the data", sat.std(ddof=1)), "74.8206"),
            ),
        ),
    ]
