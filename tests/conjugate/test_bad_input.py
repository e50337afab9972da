import re

import numpy as np
import pandas as pd
import pytest

import conjugate
from conjugate import InputError, NormalKnownVariance

NORMAL = "NormalKnownVariance(mean=0, sd=1, data_sd=2)"
CASES = [
    ("NormalKnownVariance(mean=0, sd=-1, data_sd=2)", "sd is -1"),
    ("NormalKnownVariance(mean=0, var=0, data_sd=2)", "var is 0"),
    ("NormalKnownVariance(mean=0, sd=1, var=3, data_sd=2)", "sd=1 and var=3"),
    ("NormalKnownVariance(mean=0, sd=1).update([1, 2])", "exactly one of data_sd=, data_var="),
    ("NormalKnownVariance(mean='x', sd=1, data_sd=2)", "mean must be a number"),
    ("NormalKnownVariance(mean=[0, 1], sd=[1, 2, 3], data_sd=2)", "mean (2,), sd (3,)"),
    ("NormalKnownVariance(mean=0, sd=1, data_sd=[2, 3]).update([1, 2])", "update(y, data_sd=...)"),
    ("NormalKnownVariance(mean=[0, 1], sd=1, data_sd=2).update(np.ones((3, 5)))", "does not line up"),
    (f"{NORMAL}.update([1, np.nan])", "y[1] is nan"),
    (f"{NORMAL}.update([np.inf])", "y[0] is inf"),
    (f"{NORMAL}.update([1e200])", "rescale"),
    (f"{NORMAL}.update(np.ma.array([1, 2], mask=[0, 1]))", "y[1] is nan"),
    (f"{NORMAL}.update(pd.Series([1, None], dtype='Int64'))", "y[1] is nan"),
    (f"{NORMAL}.update([[1, 2], [3]])", "rectangular"),
    (f"{NORMAL}.update(None)", "not None"),
    (f"{NORMAL}.update([1, 2], data_sd=[1, 2, 3])", "one for each observation"),
    (f"{NORMAL}.update([1], trials=2)", "takes y, data_sd, data_var"),
    (f"{NORMAL}.update_summary(n=2.5, mean=1)", "n is 2.5"),
    (f"{NORMAL}.marginal('mu')", "choose from theta"),
    (f"{NORMAL}.marginal('theta').interval(95)", "probability is 95"),
    ("NormalInverseGamma(0, 1, -2, 1)", "nu is -2"),
    ("NormalInverseGamma.reference().update([3.0])", "at least 2 observations"),
    ("NormalInverseGamma.reference().update([0.1, 0.1, 0.1])", "sum of squares of 0"),
    ("NormalInverseGamma.reference().predictive()", "improper"),
    ("NormalInverseGamma.reference().log_evidence([1, 2])", "improper"),
    ("BetaBinomial(2, 3).update([1, 12], trials=10)", "y[1] is 12, but successes cannot exceed trials, which is 10"),
    ("BetaBinomial(2, 3).update_summary(successes=12, trials=10)", "successes is 12"),
    ("BetaNegativeBinomial(2, 3).update([1], successes=0)", "successes is 0"),
    ("GammaPoisson(2, 3).update([1, 2, -1])", "y[2] is -1"),
    ("GammaPoisson(2, 3).update([1.5])", "y[0] is 1.5"),
    ("GammaPoisson(2, 3).update([0, 4], exposure=[0, 0])", "exposure[1] is 0"),
    ("GammaExponential(2, 3).update([1, 4], censored=[0, 2])", "censored[1] is 2"),
    ("DirichletMultinomial([1, 2, 3]).update([4, 5])", "counts needs 3 entries"),
    ("NormalInverseWishart([0, 0], 1, 3, [[1, 2], [2, 1]])", "scale is not positive definite: it first fails at row 1"),
    ("NormalInverseWishart([0, 0], 1, 3, [[1, 0.2], [0.3, 1]])", "scale[0,1] is 0.2"),
    ("NormalInverseWishart([0, 0], 1, 0.5, np.eye(2))", "nu is 0.5"),
    ("LinearRegression.reference(3).update([1, 3, 2, 5], X=[[1, i, 2 * i] for i in range(4)])", "column 2"),
    ("LinearRegression.reference(2).update([1, 3], X=np.eye(2))", "more than 2 observations"),
    ("LinearRegression.reference(2).update([1, 3, 5], X=[[1, 0], [1, 1], [1, 2]])", "fits y exactly"),
    ("LinearRegression.reference(2).update([1, 3, 4], X=np.eye(2))", "X needs 3 rows"),
    ("Mixture([0.5, 0.6], [BetaBinomial(1, 2), BetaBinomial(3, 4)])", "sum of weights is 1.1"),
    ("Mixture([1.5, -0.5], [BetaBinomial(1, 2), BetaBinomial(3, 4)])", "weights[1] is -0.5"),
    ("Mixture([0.5, 0.5], [BetaBinomial(1, 2), GammaPoisson(3, 4)])", "components[1] is a GammaPoisson"),
    (f"Mixture([0.5, 0.5], [{NORMAL}, NormalKnownVariance(mean=0, sd=1, data_sd=3)])", "another data_sd"),
    ("Mixture([1], [NormalInverseGamma.reference()])", "components[0] is improper"),
]  # fmt: skip


@pytest.mark.parametrize(("call", "message"), CASES)
def test_the_error_names_the_argument_and_the_value(call, message):
    with pytest.raises(InputError, match=re.escape(message)):
        eval(call, {**vars(conjugate), "np": np, "pd": pd})


def test_a_spread_cannot_be_passed_by_position():
    with pytest.raises(TypeError):
        NormalKnownVariance(0, 1, 2)


def test_a_prior_keeps_its_own_copy_of_an_array():
    means = np.array([1.0, 2.0])
    prior = NormalKnownVariance(mean=means, sd=1, data_sd=2)
    means[0] = 99
    assert prior.mean.tolist() == [1, 2]
