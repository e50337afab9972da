"""Each short cut gives what the long way does, and refuses what it refuses."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from conjugate import InputError, LinearRegression, Mixture, checks, matrices
from conjugate import distributions as d
from tests.examples import EXAMPLES

RNG = np.random.default_rng(7)
SHAPES = np.where(RNG.random((2, 3000)) < 0.1, 1000, 10 ** RNG.uniform(-1, 12.2, (2, 3000)))


@pytest.mark.parametrize("q", [2e-4, 0.025, 0.5, 0.999])
@pytest.mark.parametrize("kind", [d.Beta, d.Gamma])
def test_quantiles_of_a_large_batch_are_those_of_small_ones(kind, q):
    for method in ("ppf", "isf"):
        together = getattr(kind(*SHAPES), method)(q)
        apart = [getattr(kind(*part), method)(q) for part in np.split(SHAPES, 6, axis=1)]
        error = abs(together - np.concatenate(apart)) - 1e-14 * together
        assert (error < 1e-9 * kind(*SHAPES).std()).all()


def test_a_large_batch_needs_no_inverse_and_broadcasts(monkeypatch):
    monkeypatch.delattr(special, "betaincinv")
    a = np.arange(5.0, 1005)[:, None]
    x = d.Beta(a, 9092.0).ppf(np.array([0.025, 0.9]))
    for row in (0, 995):
        reached = [float(mp.betainc(a[row, 0], 9092, 0, at, regularized=True)) for at in x[row]]
        assert reached == pytest.approx([0.025, 0.9], rel=1e-10)


def test_upper_tails_of_a_batch_keep_their_digits():
    beta = d.Beta(*10 ** RNG.uniform(-3, 6, (2, 2000)))
    x = beta.isf(10 ** RNG.uniform(-30, 0, 2000))
    assert_allclose(beta.sf(x), special.betaincc(beta.a, beta.b, x), rtol=1e-10, atol=1e-300)


@pytest.mark.parametrize("size", [1, 3, 32])
def test_decompositions_of_one_matrix_are_numpys(size):
    tall = RNG.normal(size=(size + 9, size))
    square = tall.T @ tall
    assert_allclose(matrices.cholesky(square), np.linalg.cholesky(square), atol=1e-12)
    assert_allclose(matrices.solve(square, tall.T), np.linalg.solve(square, tall.T), atol=1e-12)
    for ours, numpys in zip(matrices.qr(tall), np.linalg.qr(tall), strict=True):
        assert_allclose(ours, numpys, atol=1e-12)
    assert matrices.cholesky(square - 1.01 * np.eye(size) * np.linalg.eigvalsh(square)[0]) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [2, 6000])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -1.01e150, 1e300])
def test_one_bad_entry_is_found_in_an_array_of_any_size(size, bad):
    values = np.full(size, 1e150)
    checks.real("y", values)
    values[1] = bad
    with pytest.raises(InputError, match=r"y\[1\]"):
        checks.real("y", values)


def test_regression_is_refused_at_the_stated_condition_number():
    def update(gap):
        X = [[1, 1], [1, 1 + gap], [1, 1 - gap]]
        return LinearRegression.reference(2).update([1, 3, 2], X)

    update(3e-8)
    with pytest.raises(InputError, match="collinear"):
        update(2e-8)


@pytest.mark.parametrize(("prior", "data"), EXAMPLES.values(), ids=EXAMPLES)
@pytest.mark.parametrize("power", [1.0, np.array([[0.5], [1.0]])])
def test_many_components_are_weighed_by_their_evidence(prior, data, power):
    parts = [prior.members[0].update(**data, power=k / 7) for k in range(7)]
    weights = Mixture(np.full(7, 1 / 7), parts).update(**data, power=power).weights
    expected = special.softmax([part.log_evidence(**data) for part in parts])
    assert weights.shape == (*np.shape(power), 7)
    assert_allclose(weights.reshape(-1, 7)[-1], expected, rtol=1e-10)


def test_the_region_of_a_difference_with_three_poles():
    """Each is near 0 or near 1, so the difference is near −1, 0 or 1."""
    vague = d.Beta(0.001, 0.001)
    difference = d.subtract(vague, vague)
    region = difference.hdr()
    assert_allclose(region, [[-1, -1], [0, 0], [1, 1]], atol=1e-10)
    assert np.diff(difference.cdf(region)).sum() == pytest.approx(0.95, abs=1e-6)


@pytest.mark.parametrize(
    "parts",
    [
        (d.Beta(0.001, 3.0), d.Beta(400.0, 500.0), d.Beta(1.0, 1.0)),
        (d.StudentT(0.0, 1.0, 0.01), d.StudentT(90.0, 0.01, 5.0), d.StudentT(-9.0, 1.0, 1e9)),
    ],
)
def test_many_points_of_a_mixture_give_what_a_few_do(parts):
    mixed = d.Mixed(np.log([0.2, 0.5, 0.3]), parts)
    q = np.r_[0, np.geomspace(1e-30, 0.999, 298), 1]
    for method, points in ((mixed.ppf, q), (mixed.isf, q), (mixed.logpdf, q)):
        apart = np.concatenate([method(few) for few in np.split(points, 5)])
        assert_allclose(method(points), apart, rtol=1e-8, atol=1e-260)
