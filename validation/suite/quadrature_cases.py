"""Cases with no closed form, whose exact side is quadrature.

Both sides are given the same plain numbers, and share nothing else.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from conjugate import BetaBinomial, GammaPoisson, NormalKnownVariance
from conjugate.families.history.hierarchy import integrate_hierarchy
from conjugate.families.history.studies import Hyperprior, Studies
from conjugate.joint import Joint
from conjugate.parameters import POSITIVE, REAL, Parameter
from conjugate.quadrature import textbook as exact
from conjugate.quadrature.margins import Margins
from validation.suite.case import column

TEXTBOOK, HISTORY = "NonConjugate", "History"


@dataclass(frozen=True)
class QuadratureCase:
    name: str
    source: str | None
    #: Gives the exact posterior and the PyMC model.
    build: Callable[[], tuple[Joint, Any]]
    #: At the usual 0.8, NUTS diverges on these hierarchies and is slightly wrong in their tails.
    target_accept: float | None = 0.99


def _wings() -> tuple[Joint, Any]:
    from mcmc_models.textbook import semiconjugate_normal

    numbers = (column("wings.csv", "wing"), 1.9, 0.95, 1.0, 0.01)
    return exact.SemiconjugateNormal(*numbers), semiconjugate_normal(*numbers)


def _bioassay() -> tuple[Joint, Any]:
    from mcmc_models.textbook import dose_response

    numbers = (np.array([-0.86, -0.30, -0.05, 0.73]), np.full(4, 5), np.array([0, 1, 3, 5]))
    return exact.DoseResponse(*numbers), dose_response(*numbers)


def _schools() -> tuple[Joint, Any]:
    from mcmc_models.textbook import normal_hierarchy

    effects = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
    numbers = (effects, np.array([15.0, 10, 16, 11, 9, 11, 10, 18]), 5.0, 5.0)
    return exact.NormalHierarchy(*numbers), normal_hierarchy(*numbers)


def _history(
    kind: str, read: Callable[..., Studies], y: list[float], size: list[float], prior: Hyperprior
) -> tuple[Joint, Any]:
    """Of the grid that ``from_history`` itself uses."""
    from mcmc_models.history import history_model

    grid = integrate_hierarchy(read(y, size), prior)
    marginals = {
        Parameter("new", REAL): grid.new_eta,
        Parameter("mu", REAL): grid.centre,
        Parameter("tau", POSITIVE): grid.heterogeneity,
    }
    return Margins(marginals), history_model(
        kind, {"y": np.array(y), "size": np.array(size)}, *prior
    )


_CROHN_ERRORS = [88 / n**0.5 for n in (74, 166, 328, 20, 25, 58)]

CASES = {
    TEXTBOOK: [
        QuadratureCase("Wing lengths, semiconjugate prior", "Hoff, ch. 6", _wings, None),
        QuadratureCase("Bioassay", "BDA3, ch. 3", _bioassay, None),
        QuadratureCase("Eight schools", "Rubin (1981), with posteriordb's priors", _schools),
    ],
    HISTORY: [
        QuadratureCase(
            "Placebo response in eight spondylitis trials",
            "RBesT",
            partial(
                _history,
                "proportion",
                BetaBinomial.earlier_studies,
                [23, 12, 19, 9, 39, 6, 9, 10],
                [107, 44, 51, 39, 139, 20, 78, 35],
                Hyperprior(0.0, 2.0, 1.0),
            ),
        ),
        QuadratureCase(
            "Placebo means in six trials in Crohn's disease",
            "RBesT",
            partial(
                _history,
                "mean",
                partial(NormalKnownVariance.earlier_studies, data_sd=88),
                [-51, -49, -36, -47, -90, -54],
                _CROHN_ERRORS,
                Hyperprior(0.0, 88.0, 44.0),
            ),
        ),
        QuadratureCase(
            "Event rates in five made-up studies, one with no events",
            None,
            partial(
                _history,
                "rate",
                GammaPoisson.earlier_studies,
                [0, 7, 3, 21, 5],
                [4.5, 30, 8, 61, 40],
                Hyperprior(-1.0, 2.0, 0.5),
            ),
        ),
    ],
}
