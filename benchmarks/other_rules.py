"""The rules that other projects hold draws to. Each returns True where it rejects them."""

import numpy as np
from arviz_stats.base import array_stats
from scipy import stats


def _standardised(draws, exact):
    """In sds of the exact marginal, which is the scale that fixed tolerances are meant for."""
    return (draws - exact.mean()) / exact.std()


def stan(draws, exact):
    """Stan's benchmarks: the mean within 0.25 sd."""
    return abs(_standardised(draws, exact).mean()) > 0.25


def inference_gym(draws, exact):
    """The mean and the variance within 5 standard errors."""
    z = _standardised(draws, exact)
    errors = (z, (z - z.mean()) ** 2 - 1)
    return any(abs(error.mean()) > 5 * array_stats.mcse(error, method="mean") for error in errors)


def pymc(draws, exact):
    """PyMC's fixtures: rtol 0.1 and atol 0.05 on mean and variance; KS on every fifth draw."""
    z = _standardised(draws, exact)
    moments_agree = np.allclose([0, 1], [z.mean(), z.var()], rtol=0.1, atol=0.05)
    return not moments_agree or stats.kstest(draws.ravel()[::5], exact.cdf).pvalue < 0.001


def arviz(draws, exact):
    """ArviZ's uniformity test of the draws' exact CDF values, at 0.001."""
    return array_stats.uniformity_test(exact.cdf(draws).ravel())[0] < 0.001


RULES = {"Stan": stan, "inference_gym": inference_gym, "PyMC": pymc, "ArviZ": arviz}


def rejections(draws, posterior):
    """Whether each rule rejects any parameter; nan where it needs a variance that is infinite."""
    pairs = [(values, posterior.marginal(k)) for k, values in posterior.by_label(draws).items()]
    has_variance = all(np.isfinite(exact.var()) for _, exact in pairs)
    return [
        float(any(rule(*pair) for pair in pairs)) if has_variance or rule is arviz else np.nan
        for rule in RULES.values()
    ]
