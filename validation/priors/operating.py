"""The type I error and power of accepting the claim when its probability reaches the threshold."""

from collections.abc import Callable

import numpy as np

from conjugate.appraisal import (
    Replicable,
    declared,
)
from conjugate.arrays import Array
from conjugate.distributions.roots import crossings
from validation.core.prior_answers import DecisionRule, Power
from validation.core.summaries import Curve
from validation.priors.problem import Problem

POWERS = (0.5, 0.8, 0.9)


def acceptance(problem: Problem, truths: Array) -> Callable[[Array], tuple[Array, Array]]:
    """The chance of accepting, and its error, for true values within the range of ``truths``.

    Find every value of the statistic at which the decision flips, and add up the tails there.
    """
    study = declared(problem.prior, Replicable).replication(
        problem.label, problem.statistics, fine=True
    )

    each = len(study.weights) * len(problem.prior.labels)

    def block(statistic: Array) -> Array:
        return problem.margin(problem.prior.absorb(study.rebuild(statistic)))

    def margin(statistic: Array) -> Array:
        return problem.in_blocks(block, statistic, each)

    spread = study.statistic(truths)
    grid = np.unique(np.r_[spread.ppf(1e-14).min(), spread.median(), spread.isf(1e-14).max()])
    if not problem.claim.one_sided:
        # The prior shifts the narrow stretch of statistics that are accepted.
        steps = spread.at_score(np.linspace(-0.5, 0.5, 3)[:, None])
        grid = np.union1d(grid, np.linspace(steps[:, :-1], steps[:, 1:], 5))
    flips = crossings(margin, grid[:, None])
    edges, columns = flips.at, np.eye(len(study.weights))[flips.column]
    if spread.discrete:
        # The last count before each flip, which rounding must not decide where there is a tie.
        edges = edges.round() - ((margin(edges.round()) >= 0) == flips.rising)
    at_start = margin(grid[:1]) >= 0

    def chance(truth: Array) -> tuple[Array, Array]:
        tails = study.statistic(np.asarray(truth)[..., None]).sf(edges)
        by_node = at_start + (tails * np.where(flips.rising, 1, -1)) @ columns
        # The draws come in mirrored pairs, so only half of them count.
        error = by_node.std(-1) / np.sqrt(by_node.shape[-1] / 2) * study.simulated
        return np.clip(by_node @ study.weights, 0, 1), error

    return chance


def decision_rule(problem: Problem) -> DecisionRule:
    claim = problem.claim
    claim.require_probability()
    reach = problem.limit(1e8 * problem.standard_error, 12.0)
    truths = np.concatenate([problem.ladder(end, reach, 101) for end in claim.ends])
    # A narrow interval may be accepted only near its middle.
    truths = np.union1d(truths, np.linspace(claim.ends[0], claim.ends[-1], 21))
    chance = acceptance(problem, truths)

    def first_reaching(power: float) -> list[float]:
        """On the way from each bound into the values where the claim is true."""
        found = crossings(lambda truth: chance(truth)[0] - power, truths)
        true = claim.holds(found.at)
        upwards = found.at[true & found.rising][:1] if claim.above else []
        downwards = found.at[true & ~found.rising][-1:] if claim.high < np.inf else []
        return [float(truth) for truth in (*upwards, *downwards)]

    needed = [truth for power in POWERS for truth in first_reaching(power)]
    around = [problem.ladder(end, 2 * problem.standard_error, 2) for end in claim.ends]
    # With a high type I error, the curve starts to rise well outside the claim.
    rare = crossings(lambda truth: chance(truth)[0] - 0.01, truths).at
    start = rare[np.argsort(abs(rare - claim.bound))[:1]]
    shown = np.concatenate([*around, start, needed, first_reaching(0.995)])
    x = np.linspace(shown.min(), shown.max(), 60)
    worst = max(claim.ends, key=lambda end: float(chance(end)[0]))
    type_one, error = map(float, chance(worst))
    study = declared(problem.prior, Replicable).replication(
        problem.label, problem.statistics, False
    )
    return DecisionRule(
        type_one,
        error,
        tuple(Power(truth, *map(float, chance(truth))) for truth in needed),
        study.given,
        Curve(x, chance(x)[0]),
        worst,
    )
