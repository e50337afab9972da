import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import signal, stats

from validation.priors.models.draws import Draws, reliable_weights
from validation.priors.models.power_scaling import POWERS, Scaling, Sorted


def chains(rng, correlation=0.6, length=1000):
    noise = rng.normal(size=(4, length + 50)) * np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], noise)[:, 50:]


def test_a_reweighted_probability_lies_within_its_error():
    """Right errors give a root mean square outside these limits about once in 10,000 runs."""
    rng, gaps = np.random.default_rng(1), []
    for _ in range(200):
        x = chains(rng)
        draws = Draws(x, reliable_weights(0.5 * x, 1600))
        value, error = draws.probability(x > 1)
        gaps.append((value - stats.norm.sf(0.5)) / error)
    assert 0.8 < np.sqrt(np.mean(np.square(gaps))) < 1.27


def test_weights_are_refused_if_few_draws_count_or_their_tail_is_heavy():
    x = chains(np.random.default_rng(2), 0, 4000)
    assert reliable_weights(2 * x, 1600) is None
    # Towards a normal ten times as wide, the weights look even enough but have no variance.
    towards_wider = 0.495 * x**2
    assert reliable_weights(towards_wider, 1) is None
    assert reliable_weights(-0.5 * x**2, 1600) is not None


def test_power_scaling_agrees_with_arviz_and_ignores_units():
    rng = np.random.default_rng(3)
    x = rng.gamma(3, size=(4, 4000))
    log_density = -((x - 1) ** 2) / 4 + rng.normal(size=x.shape)
    theirs = []
    for values, terms in zip(x.reshape(4, 4, -1), log_density.reshape(4, 4, -1), strict=True):
        weights = [np.exp(array_stats.power_scale_lw(terms, p, axis=(0, 1))) for p in POWERS]
        theirs.append(array_stats.power_scale_sense(values, *weights, *POWERS))
    ours = Sorted(x).sensitivity(Scaling(log_density))
    assert ours.value == pytest.approx(np.mean(theirs), rel=0.01)
    assert Sorted(7 - 1e6 * x).sensitivity(Scaling(log_density + 50)) == pytest.approx(ours)
