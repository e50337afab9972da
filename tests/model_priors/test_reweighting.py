import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import signal, stats

from validation.priors.models.draws import Draws, reliable_weights, summary_of
from validation.priors.models.power_scaling import POWERS, Scaling, Sorted


def chains(rng, correlation=0.6, length=1000):
    noise = rng.normal(size=(4, length + 50)) * np.sqrt(1 - correlation**2)
    return signal.lfilter([1], [1, -correlation], noise)[:, 50:]


def test_a_reweighted_probability_lies_within_its_error():
    """Right errors give a root mean square outside these limits about once in 10,000 runs."""
    rng, gaps = np.random.default_rng(1), []
    for _ in range(200):
        x = chains(rng).reshape(16, -1)
        draws = Draws.weighted(x, 0.5 * x)
        value, error = draws.probability(x > 1)
        gaps.append((value - stats.norm.sf(0.5)) / error)
    assert 0.8 < np.sqrt(np.mean(np.square(gaps))) < 1.27


def test_weights_are_refused_if_few_draws_count_or_their_tail_is_heavy():
    x = chains(np.random.default_rng(2), 0, 4000)
    assert not reliable_weights(2 * x, 1600)
    # Towards a normal ten times as wide, the weights look even enough but have no variance.
    towards_wider = 0.495 * x**2
    assert not reliable_weights(towards_wider, 1)
    assert reliable_weights(-0.5 * x**2, 1600)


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


@pytest.mark.parametrize(
    ("distribution", "point"),
    [(stats.lognorm(2.5), 1), (stats.laplace(), 0), (stats.t(2), 3), (stats.norm(0, 1e-9), 0)],
    ids=["skewed", "kinked", "in a tail", "in another unit"],
)
def test_a_density_lies_within_its_error_which_covers_the_smoothing(distribution, point):
    """Right errors give a root mean square outside these limits about once in 10,000 runs."""
    rng, gaps = np.random.default_rng(4), []
    for _ in range(60):
        draws = Draws.equally(distribution.rvs((40, 1000), random_state=rng))
        value, error = draws.density_at(point)
        gaps.append((value - distribution.pdf(point)) / error)
    assert 0.6 < np.sqrt(np.mean(np.square(gaps))) < 1.4


def test_draws_that_pile_up_at_a_point_have_no_density_there():
    x, y = np.random.default_rng(5).normal(size=(2, 40, 5000))
    for values in (x * y, np.maximum(x, 0), np.round(x)):
        assert Draws.equally(values).density_at(0) is None


def test_whole_numbers_get_whole_intervals_and_a_wild_sd_is_withheld():
    rng = np.random.default_rng(6)
    counts = summary_of(Draws.equally(1.0 * rng.poisson(4, (16, 4000))), 0.95)
    assert (counts.interval, counts.hdr) == (stats.poisson(4).interval(0.95), ((1, 8),))
    rare = summary_of(Draws.equally(1.0 * rng.geometric(0.94, (16, 250))), 0.95)
    assert rare.sd == pytest.approx(stats.geom(0.94).std(), rel=0.2)
    assert np.isnan(summary_of(Draws.equally(rng.lognormal(0, 2, (16, 1000))), 0.95).sd)
