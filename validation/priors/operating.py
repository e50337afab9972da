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
    problem.claim.require_stated()
    bound, side = problem.claim.bound, 1 if problem.claim.above else -1
    truths = problem.ladder(bound, problem.limit(1e8 * problem.standard_error, 12.0), 101)
    chance = acceptance(problem, truths)

    def first_reaching(power: float) -> Array:
        found = crossings(lambda truth: chance(truth)[0] - power, truths)
        # Where the claim is false, accepting it is an error and not power.
        wanted = (found.rising == problem.claim.above) & (side * (found.at - bound) > 0)
        return found.at[wanted][::side][:1]

    needed = [float(truth) for power in POWERS for truth in first_reaching(power)]
    shown = np.r_[
        problem.ladder(bound, 2 * problem.standard_error, 2), needed, first_reaching(0.995)
    ]
    x = np.linspace(shown.min(), shown.max(), 60)
    type_one, error = map(float, chance(bound))
    return DecisionRule(
        type_one,
        error,
        tuple(Power(truth, *map(float, chance(truth))) for truth in needed),
        declared(problem.prior, Replicable)
        .replication(problem.label, problem.statistics, fine=False)
        .given,
        Curve(x, chance(x)[0]),
    )
