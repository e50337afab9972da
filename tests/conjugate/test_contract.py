"""What every family must do, tested once against what it declares."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import conjugate
from conjugate import appraisal
from tests.examples import EXAMPLES

each_family = pytest.mark.parametrize(("prior", "data"), EXAMPLES.values(), ids=EXAMPLES)
DRAWS = 40_000
# The Dvoretzky-Kiefer-Wolfowitz bound: right draws exceed this with probability 1e-7.
ECDF_LIMIT = np.sqrt(np.log(2e7) / (2 * DRAWS))


def ecdf_gap(uniforms):
    return stats.kstest(uniforms, "uniform", method="asymp").statistic


def design_of(prior, data):
    return prior.one_more(prior.observe(**data))[1]


def test_every_family_has_an_example():
    assert {type(prior) for prior, _ in EXAMPLES.values()} == set(conjugate.FAMILIES.values())


@each_family
def test_a_posterior_is_a_frozen_prior_that_prints_as_its_constructor(prior, data):
    posterior = prior.update(**data)
    assert type(posterior) is type(prior)
    assert posterior != prior
    assert (
        eval(repr(posterior), vars(conjugate)) == posterior == pickle.loads(pickle.dumps(posterior))
    )
    with pytest.raises(AttributeError):
        posterior.mean = 0


@each_family
def test_empty_data_returns_the_prior(prior, data):
    assert prior.update(**{name: [] for name in data}) == prior
    assert prior.log_evidence(**{name: [] for name in data}) == pytest.approx(0, abs=1e-12)


@each_family
def test_a_batch_of_data_sets_equals_one_at_a_time(prior, data):
    rng = np.random.default_rng(5)
    # Three is also the number of categories, and two the number of dimensions.
    for size in (2, 3):
        batch = prior.simulate(prior.sample(size, rng), size, rng, **design_of(prior, data))
        outcome = next(iter(batch))
        together = prior.update(**batch)
        assert together.batch_shape == (size,)
        for i in range(size):
            own = {
                k: v[i]
                if v.shape == batch[outcome].shape and v.shape[0] == size and k != "X"
                else v
                for k, v in batch.items()
            }
            alone = prior.update(**own)
            assert prior.log_evidence(**batch)[i] == pytest.approx(prior.log_evidence(**own))
            for label in filter(lambda name: alone.marginal(name).exact, prior.labels):
                ends = np.array(together.marginal(label).interval())[:, i]
                assert_allclose(ends, alone.marginal(label).interval(), rtol=1e-9)
        # A batch of posteriors is a batch of priors.
        again = together.update(**data)
        assert again.sample(4, rng)[prior.parameters[0].name].shape[:2] == (4, size)
        assert again.uniforms(again.sample(4, rng)).shape[:2] == (4, size)


@each_family
def test_a_power_of_two_counts_the_data_twice(prior, data):
    points = prior.sample(5, rng=1)
    twice = prior.update(**data).update(**data)
    assert_allclose(prior.update(**data, power=2).log_density(points), twice.log_density(points))


@each_family
def test_the_kernel_is_the_likelihood_up_to_a_constant(prior, data):
    points, statistics = prior.sample(5, rng=1), prior.statistics(prior.observe(**data))
    assert (
        np.ptp(prior.log_kernel(points, statistics) - prior.log_likelihood(points, **data)) < 1e-9
    )


@each_family
def test_draws_follow_the_marginals_and_become_independent_uniforms(prior, data):
    """False alarms: under 1e-5 a family. The prior's draws are the planted fault."""
    posterior = prior.update(**data)
    draws = posterior.sample(DRAWS, rng=2)
    for label, values in posterior.by_label(draws).items():
        marginal = posterior.marginal(label)
        assert ecdf_gap(marginal.cdf(values)) < ECDF_LIMIT * (1 if marginal.exact else 1.5)
        assert abs(values.mean() - marginal.mean()) < 5.5 * marginal.std() / np.sqrt(DRAWS)
    uniforms = posterior.uniforms(draws)
    assert max(map(ecdf_gap, uniforms.T)) < ECDF_LIMIT
    correlation = np.atleast_2d(np.corrcoef(uniforms.T)) - np.eye(uniforms.shape[1])
    assert abs(correlation).max() < 5.5 / np.sqrt(DRAWS)
    assert max(map(ecdf_gap, posterior.uniforms(prior.sample(DRAWS, rng=2)).T)) > ECDF_LIMIT


@each_family
def test_the_predictive_is_the_distribution_of_simulated_data(prior, data):
    """False alarms: under 1e-6 a family. The prior's predictive is the planted fault."""
    rng, design, posterior = np.random.default_rng(3), design_of(prior, data), prior.update(**data)
    simulated = posterior.simulate(posterior.sample(DRAWS, rng), 1, rng, **design)
    new = next(iter(simulated.values())).reshape(DRAWS, -1)
    points = np.quantile(new, [0.1, 0.3, 0.5, 0.7, 0.9], axis=0, method="lower")
    seen = (new[:, None] <= points).mean(0)
    assert abs(seen - posterior.predictive(**design).cdf(points)).max() < ECDF_LIMIT
    assert abs(seen - prior.predictive(**design).cdf(points)).max() > ECDF_LIMIT


@each_family
@pytest.mark.parametrize("n", [1, 6])
def test_simulated_statistics_are_those_of_simulated_data(prior, data, n):
    """False alarms: under 1e-5 a family. Forty times the data is the planted fault."""
    rng, design = np.random.default_rng(4), design_of(prior, data)
    design = {"X": data["X"]} if "X" in data else design
    truth = {k: np.broadcast_to(v, (8000, *np.shape(v))) for k, v in prior.centre().items()}
    slow = prior.update(**prior.simulate(truth, n, rng, **design)).centre()

    def smallest_p(size):
        fast = prior.absorb(prior.simulate_statistics(truth, size, rng, **design)).centre()
        pairs = zip(prior.by_label(slow).values(), prior.by_label(fast).values(), strict=True)
        return min(stats.ks_2samp(a.round(9), b.round(9), method="asymp").pvalue for a, b in pairs)

    assert smallest_p(n) > 1e-6 > smallest_p(40 * n)


@each_family
def test_a_mixture_reads_data_as_its_components_do(prior, data):
    mixture = conjugate.Mixture([0.5, 0.5], [prior, prior.update(**data)])
    assert (mixture.unit, mixture.data_arguments) == (prior.unit, prior.data_arguments)
    point = prior.centre()
    assert mixture.log_likelihood(point, **data) == prior.log_likelihood(point, **data)
    with pytest.raises(conjugate.InputError, match=f"here {type(prior.likelihood).__name__} takes"):
        mixture.update(**data, wrong=1)


def test_what_a_family_does_not_declare_is_named():
    prior = conjugate.DirichletMultinomial([1, 2])
    mixture = conjugate.Mixture([0.5, 0.5], [prior, prior])
    for ask in (
        lambda: appraisal.declared(mixture, appraisal.Replicable),
        lambda: appraisal.weakened(mixture, 0.5),
        mixture.robust,
    ):
        with pytest.raises(conjugate.UndefinedError, match="DirichletMultinomial declares no"):
            ask()


@pytest.mark.parametrize("family", conjugate.FAMILIES.values())
def test_help_names_every_argument_and_has_an_example(family):
    listed = family.__doc__.partition("Parameters")[2].partition("Examples")[0]
    assert [name for name in inspect.signature(family).parameters if name not in listed] == []
    assert ">>>" in family.__doc__
