"""A handful of generated models. ``python -m benchmarks.generated_models`` runs a thousand.

A number is wrong beyond ``judging.FAR`` errors, where a right one lies once in 2 million.
"""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

from mcmc_models.compiler.program import Program
from mcmc_models.priors.reading import Reader
from tests.generated import judging, models
from tests.generated.faults import FAULTS
from tests.generated.laws import Law
from tests.generated.oracle import Oracle, log_bayes_factor

ARMS = models.Spec(
    priors=dict.fromkeys("ab", Law("Beta", {"alpha": 2, "beta": 3})),
    kinds=dict.fromkeys("ab", "share"),
    likelihood=Law("Binomial", {"n": 10, "p": "where(x > 0, b, a)"}),
    x=np.array([1.0, -1.0]),
    y=np.array([7, 4]),
)


@np.errstate(all="ignore")
def test_the_oracle_gives_a_closed_form():
    before, after = stats.beta(2, 3), stats.beta(6, 9)
    value, error = Oracle(replace(ARMS, claim="{} > 0.2")).probability()
    assert abs(value - after.sf(0.2)) < 3 * error < 1e-4
    value, error = log_bayes_factor(replace(ARMS, claim="{} != 0.2"))
    assert abs(value - np.log(before.pdf(0.2) / after.pdf(0.2))) < 3 * error < 1e-3


@pytest.mark.parametrize("seed", range(4, 8))
def test_every_number_and_reassurance_is_right(seed):
    record = judging.judge(seed)
    assert not record.wrong and record.counts.total() > 10


def test_the_oracle_notices_a_planted_fault():
    count = {"count": "1 * (a > 0.5) + 1 * (b > 0.5)"}
    spec = replace(ARMS, derived=count, quantity="count", claim="{} >= 1")
    with FAULTS[">= read as >"].planted():
        assert judging.judge(0, spec, ["check_prior"]).wrong


@settings(max_examples=6, derandomize=True, deadline=None, database=None)
@given(models.specs)
def test_a_rewrite_leaves_the_same_priors_under_test(spec):
    def tested(spec):
        priors = Reader(Program(models.build(spec)).bind()).priors().values()
        return {prior.name.removesuffix("_offset") for prior in priors if prior.changeable}

    assert tested(spec) == tested(replace(spec, in_data=not spec.in_data, centred=not spec.centred))
