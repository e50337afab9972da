"""A success probability from waiting: θ ~ Beta(a, b), y failures before the r-th success."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks
from conjugate.appraisal import Predicted, Replication
from conjugate.arrays import Array, Floats, Numbers, Values, last_axis, repeated_sum
from conjugate.distributions import PoissonGammaCounts
from conjugate.distributions.discrete import BetaNegativeBinomialCounts, draw_failures
from conjugate.distributions.special import log_binomial
from conjugate.families.beta_prior import BetaPrior, Outcomes
from conjugate.families.vagueness import NEGLIGIBLE


class BetaNegativeBinomial(BetaPrior):
    """A proportion, from the failures before a fixed number of successes.

    The prior is θ ~ Beta(a, b), and its label is ``"theta"``. The posterior comes from
    ``update(y, successes=1)``, where ``y`` counts failures, and ``predictive(successes=1)`` is the
    distribution of new failures.

    Parameters
    ----------
    a, b : array_like
        The successes and the failures that the prior is worth; above 0.

    Examples
    --------
    >>> BetaNegativeBinomial(1, 1).update([4, 7], successes=3)
    BetaNegativeBinomial(a=7.0, b=12.0)
    """

    hyperparameter_axes: ClassVar = {"a": 0, "b": 0}

    def observe(self, y: ArrayLike, successes: ArrayLike = 1) -> dict[str, Floats]:
        y = np.atleast_1d(checks.whole("y", y))
        return {"y": y, "successes": checks.rows("successes", _awaited(successes), y)}

    def statistics(self, data: Values) -> Outcomes:
        return Outcomes(data["successes"].sum(-1), data["y"].sum(-1))

    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        theta, failures, successes = last_axis(values["theta"]), data["y"], data["successes"]
        last_is_a_success = successes / (successes + failures)
        return log_binomial(successes, failures, theta, 1 - theta) + np.log(last_is_a_success)

    def _predictive(self, successes: Array = 1) -> BetaNegativeBinomialCounts:
        return BetaNegativeBinomialCounts(_awaited(successes), self.a, self.b)

    def simulate(
        self, values: Values, n: int, rng: np.random.Generator, successes: Numbers = 1
    ) -> dict[str, Floats]:
        successes, shape = np.resize(_awaited(successes), n), (*np.shape(values["theta"]), n)
        return {
            "y": draw_failures(successes, last_axis(values["theta"]), shape, rng),
            "successes": successes,
        }

    def simulate_statistics(
        self, values: Values, n: int, rng: np.random.Generator, successes: Numbers = 1
    ) -> Outcomes:
        total, theta = repeated_sum(_awaited(successes), n), values["theta"]
        return Outcomes(total, draw_failures(total, theta, np.shape(theta), rng))

    def reference_for(self, statistics: Outcomes) -> Self:
        return type(self)(NEGLIGIBLE, 0.5)

    def predicted(self, statistics: Outcomes) -> list[Predicted]:
        failures = self._predictive(statistics.successes)
        return [Predicted("number of failures", statistics.failures, failures)]

    def replication(self, label: str, statistics: Outcomes, fine: bool) -> Replication:
        return Replication(
            lambda theta: PoissonGammaCounts(statistics.successes, theta / (1 - theta)),
            lambda failures: Outcomes(statistics.successes, failures),
            given="the study runs until the same number of successes",
        )


def _awaited(successes: Array) -> Array:
    count = checks.whole("successes", successes)
    checks.require(count >= 1, "successes", count, "must be at least 1")
    return count
