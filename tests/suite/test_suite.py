"""The suite, its report and its self-test. A right run fails with probability 0.001 at most."""

from dataclasses import replace

import numpy as np
import pytest

import reports
import validation
from conjugate import FAMILIES, NormalKnownVariance
from conjugate.risk import Risk
from validation.core.results import Verdict
from validation.references.closed_form import ClosedForm
from validation.self_test.faults import IN_THE_DRAWS, IN_THE_MODEL
from validation.self_test.right_runs import RIGHT_RUNS
from validation.self_test.run import self_test
from validation.suite import run, sweep
from validation.suite.planning import plan
from validation.suite.risk_section import run_risk_section
from validation.suite.tasks import tasks_for


@pytest.fixture(scope="module")
def normal_run():
    return validation.validate(["NormalKnownVariance", "normal-inverse-gamma"], seed=1, workers=1)


def test_the_normal_model_passes_from_one_observation_to_a_hundred_thousand(normal_run):
    assert normal_run.verdict == "pass", normal_run
    assert {1, 100_000} <= {case.n for case in normal_run.cases}
    names = " ".join(case.name for case in normal_run.cases)
    assert all(word in names for word in ("1e-06", "1e+09", "vague", "dominant", "conflicting"))
    budget = sum(case.comparison.false_alarm for case in normal_run.cases)
    assert budget < 0.001


def test_a_full_run_has_at_least_two_hundred_cases():
    assert len(plan(list(FAMILIES), ["nutpie"], None)) >= 200


@pytest.mark.parametrize("whole", [False, True])
def test_however_the_work_is_shared_out_each_piece_is_there_once(whole):
    planned = plan(run.GROUPS, ["nutpie", "slice"], None)
    tasks = tasks_for(planned, list(run.GROUPS), 1, run.standard_of_a_case(len(planned)), whole)
    keys = [key for task in tasks for key in task]
    assert set(planned) <= set(keys)
    # Nine properties of each family, one integration of each group, and the study.
    assert len(keys) == len(set(keys)) == len(planned) + 9 * len(FAMILIES) + len(run.GROUPS) + 1


def test_a_case_that_raises_is_recorded_and_the_rest_still_run(monkeypatch):
    simulated = sweep.simulated_case
    monkeypatch.setattr(
        sweep, "simulated_case", lambda f, i, seed: 1 / 0 if i == 1 else simulated(f, i, seed)
    )
    result = validation.validate(["NormalKnownMean"], seed=1, simulated=3, workers=1)
    assert [case.verdict for case in result.cases] == ["pass", "fail", "pass"]
    assert result.verdict == "fail"
    assert "ZeroDivisionError" in result.worst_first()[0].reasons[0]
    assert "ZeroDivisionError" in result.integration.reasons[0]


def test_the_study_fails_on_a_wrong_closed_form_or_a_wrong_update(monkeypatch):
    right = Risk.of_shrinkage

    def unsquared(*arguments):
        risk = right(*arguments)
        return replace(risk, variance=(1 - risk.prior_weight) * risk.estimator_mse)

    with monkeypatch.context() as patch:
        patch.setattr(Risk, "of_shrinkage", unsquared)
        assert run_risk_section(1, 0.001).verdict == "fail"
    absorb = NormalKnownVariance.absorb
    monkeypatch.setattr(
        NormalKnownVariance, "absorb", lambda self, data, power=1: absorb(self, data, 1.1)
    )
    assert run_risk_section(1, 0.001).verdict == "fail"


@pytest.mark.parametrize("width", [1200, 375])
def test_the_report_opens_offline_with_the_verdict_first(normal_run, open_report, tmp_path, width):
    failed = replace(normal_run.cases[-1], verdict=Verdict.FAIL, name="<img src=x> last")
    result = replace(normal_run, verdict=Verdict.FAIL, cases=(*normal_run.cases[:-1], failed))
    (tmp_path / "r.html").write_text(reports.render(result), encoding="utf-8")
    page = open_report(tmp_path / "r.html", width)
    assert page.locator(".opening p").first.inner_text().startswith("Fail: of 40 cases, 1 failed")
    assert "<img src=x> last" in page.locator("#cases + .table tbody tr").first.inner_text()
    assert "fail" in page.locator("tbody tr", has_text=failed.family).first.inner_text()
    assert page.locator("details").first.locator("svg").count() == 6
    assert all(text in page.inner_text("body") for text in ("2.7684", "2.7639", "Seed 1", "0.463"))
    assert page.pdf().startswith(b"%PDF")


def test_the_report_stays_under_five_megabytes(normal_run):
    assert len(reports.render(replace(normal_run, cases=normal_run.cases * 500)).encode()) < 5e6


@pytest.mark.slow
def test_the_self_test_catches_every_fault_by_the_right_check(open_report, tmp_path):
    """Each fault is missed in about 1% of runs at most; see docs/verdict.md."""
    result = self_test(seed=1, fault_runs=1, right_runs=3)
    assert result.verdict == "pass", result
    for faults in (result.faults, result.faults_with_no_closed_form):
        by = {fault.name: fault.caught_by for fault in faults}
        assert all("density" in by[name] for name in IN_THE_MODEL)
        assert all(by[name] and "density" not in by[name] for name in IN_THE_DRAWS)
    assert all("Jacobian" in fault.message for fault in result.faults if "Jacobian" in fault.name)
    (tmp_path / "r.html").write_text(reports.render(result), encoding="utf-8")
    assert "25 of 25" in open_report(tmp_path / "r.html", 375).inner_text(".opening")


def test_the_self_test_fails_if_the_check_is_blind(monkeypatch):
    def blind(self, draws):
        return np.random.default_rng(0).random((*draws["theta"].shape, len(self.coordinates)))

    monkeypatch.setattr(ClosedForm, "uniforms", blind)
    monkeypatch.setattr("validation.self_test.run.IN_THE_MODEL", {})
    monkeypatch.setattr("validation.self_test.run.RIGHT_RUNS", dict([*RIGHT_RUNS.items()][:1]))
    monkeypatch.setattr("validation.self_test.run.IN_THE_DRAWS", dict([*IN_THE_DRAWS.items()][:1]))
    assert self_test(seed=1, fault_runs=1, right_runs=1).verdict == "fail"
