"""A handful of generated designs. Nothing is sampled, so a right answer never fails."""

import pytest
from hypothesis import given, settings

from tests.generated import designs
from validation.trials.appraisal import Questions


@pytest.mark.parametrize("seed", range(20))
def test_each_question(seed):
    audit = designs.audited(seed)
    assert not audit.faults
    assert audit.figures or "with a cell of" in audit.unanswered


@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(designs.seeds)
def test_any_design(seed):
    assert not designs.audited(seed).faults


def test_the_oracle_notices_a_belief_that_does_not_learn(monkeypatch):
    def unmoved(self, design, stated):
        return {name: arm.prior for name, arm in design.arms.items()} | dict(stated)

    monkeypatch.setattr(Questions, "believed", unmoved)
    assert any(designs.audited(seed).faults for seed in range(4))
