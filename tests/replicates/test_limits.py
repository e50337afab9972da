import numpy as np
import pytest

from conjugate import BetaBinomial, GammaExponential, InputError, NormalKnownVariance
from validation import check_model, cross_validate, sbc, study, validate
from validation.studies import HeavyTails

PRIOR, TRUTH = NormalKnownVariance(0, sd=1, data_sd=2), {"theta": 0.3}


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: study(PRIOR, TRUTH, 5, replicates=10**12), "replicates"),
        (lambda: study(PRIOR, TRUTH, 5, replicates=10**8, mcmc=True), "replicates"),
        (lambda: study(PRIOR, TRUTH, 5, mcmc=True, draws=10**10), "draws"),
        (lambda: study(PRIOR, TRUTH, 10**10, wrong_model=HeavyTails(4)), "n"),
        (lambda: study(PRIOR, TRUTH, 10**10, mcmc=True), "n"),
        (lambda: study(GammaExponential(2, 3), TRUTH, 10**10, design={"follow_up": 2}), "n"),
        (lambda: study(PRIOR, TRUTH, 5, workers=10**6), "workers"),
        (lambda: sbc(PRIOR, 10**12), "replicates"),
        (lambda: sbc(PRIOR, draws=10**10), "draws"),
        (lambda: sbc(PRIOR, tune=10**10), "tune"),
        (lambda: sbc(BetaBinomial(2, 3), n=10**10), "n"),
        (lambda: cross_validate(PRIOR, np.ones(3), 10**10), "draws"),
        (lambda: cross_validate(PRIOR, np.ones(3), 10**6, 500), "chains"),
        (lambda: check_model(None, PRIOR, chains=10**9), "chains"),
        (lambda: validate(simulated=10**12), "simulated"),
    ],
)
def test_settings_past_a_limit_are_refused(call, name):
    with pytest.raises(InputError, match=rf"^{name} .*must be at most"):
        call()
