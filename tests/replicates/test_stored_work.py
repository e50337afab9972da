"""What users stored with any version must resume in every later release."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from conjugate import InputError, NormalInverseGamma
from mcmc_models.compiler.generative import Generative
from mcmc_models.compiler.program import Target
from tests.replicates.stored_runs import normal, runs, simulate_all, study_of_a_model
from validation.calibration import fingerprint, resuming, run
from validation.core.checkpoint import Checkpoint, stored_records, stored_settings
from validation.studies import blocks

RUNS = runs()
OTHER_PRIOR = NormalInverseGamma(1.2001, 2.5, 7.0, 0.6)


def age(path):
    """As if the packages had been upgraded since."""
    header, _, records = path.read_text().partition("\n")
    document = json.loads(header)
    document["settings"]["versions"] |= {"numpy": "2.0.0"}
    path.write_text(f"{json.dumps(document)}\n{records}")
    return path


@pytest.fixture
def stored(tmp_path):
    def copy(name):
        return age(Path(shutil.copy(Path(__file__).parent / f"stored/{name}.checkpoint", tmp_path)))

    return copy


def resume(name, path, **changes):
    function, arguments = RUNS[name]
    done = []
    result = function(**arguments | changes, checkpoint=path, progress=lambda n, _: done.append(n))
    return result, done[0]


@pytest.mark.parametrize("name", RUNS)
def test_a_released_checkpoint_resumes_with_a_note(name, stored):
    path = stored(name)
    before, records = path.read_bytes(), stored_records(path)
    result, resumed = resume(name, path)
    assert (resumed, result.seed) == (3, 11)
    assert "Versions changed since the checkpoint was begun" in repr(result)
    assert "numpy 2.0.0 to " in result.to_dict()["notes"][0]
    assert path.read_bytes().startswith(before)
    assert len(stored_records(path)) > 3
    if name.startswith("sbc"):
        assert result.quantities[0].ranks[:3].tolist() == [records[i]["ranks"][0] for i in range(3)]
    else:
        biases = result.select(method="posterior mean", measure="bias")
        assert {row.replicates for row in biases} == {result.replicates}


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("sbc-joint", {"model": OTHER_PRIOR}),
        ("sbc-joint", {"n": 11}),
        ("sbc-model", {"model": normal(prior_mean=1.2001)}),
        ("sbc-model", {"tune": 201}),
        ("sbc-simulator", {"simulator": lambda rng: simulate_all(rng) | {"theta": 1.0}}),
        ("sbc-quantities", {"quantities": {"ratio": lambda theta, sigma2: theta / sigma2}}),
        ("study-joint", {"priors": OTHER_PRIOR}),
        ("study-joint", {"n": [4, 6, 9, 13]}),
        ("study-mcmc", {"draws": 200}),
        ("study-blocks", {"seed": 12}),
    ],
)
def test_other_work_is_refused_whatever_the_versions(name, change, stored):
    path = stored(name)
    before = path.read_bytes()
    with pytest.raises(InputError, match="other settings"):
        resume(name, path, **change)
    assert path.read_bytes() == before


@pytest.fixture(params=["released", "today's"])
def begun(request, stored, tmp_path):
    """A checkpoint of a PyMC model, with each kind of header."""
    if request.param == "released":
        return stored("sbc-model")
    resume("sbc-model", tmp_path / "new")
    return age(tmp_path / "new")


def test_other_rounding_is_the_same_model(begun, monkeypatch):
    honest, cuts = run.rehearse, []

    def rounded_otherwise(*arguments):
        rehearsal, rng = honest(*arguments), np.random.default_rng(1)
        exact = rehearsal.fingerprint.trials
        trials = [x + np.spacing(x) * rng.integers(-8, 9, len(x)) for x in exact]
        cuts.extend(np.concatenate(each).view(np.uint64) >> 12 for each in (exact, trials))
        return replace(rehearsal, fingerprint=replace(rehearsal.fingerprint, trials=trials))

    monkeypatch.setattr(run, "rehearse", rounded_otherwise)
    result, resumed = resume("sbc-model", begun)
    assert np.any(cuts[0] != cuts[1])
    assert resumed >= 3
    assert len(result.notes) == 1


def test_other_random_streams_resume_and_say_what_is_unconfirmed(begun, monkeypatch):
    honest = Generative.draw
    monkeypatch.setattr(Generative, "draw", lambda s, k, rng, *a: honest(s, k, rng.spawn(1)[0], *a))
    monkeypatch.setattr(fingerprint, "random_streams", fingerprint.random_streams.__wrapped__)
    with pytest.raises(InputError, match="other settings"):
        resume("sbc-model", begun, quantities={"square": lambda theta: theta**2})
    result, resumed = resume("sbc-model", begun)
    assert resumed >= 3
    assert "could not be confirmed" in result.notes[1]


def test_constants_folded_in_float32_cost_no_checkpoint(begun, monkeypatch):
    """Between two releases of PyMC and PyTensor, this model's density moved by this much."""
    honest = Target.log_density
    monkeypatch.setattr(Target, "log_density", lambda *arguments: honest(*arguments) - 2.8e-8)
    monkeypatch.setattr(fingerprint, "probe_density", fingerprint.probe_density.__wrapped__)
    only_a_hash = resuming.is_from_first_release(begun)
    result, resumed = resume("sbc-model", begun)
    assert resumed >= 3
    assert any("could not be confirmed" in note for note in result.notes) == only_a_hash


def test_a_study_keeps_the_blocks_it_began_with(stored, monkeypatch):
    usual, _ = resume("study-blocks", stored("study-blocks"))
    monkeypatch.setattr(blocks, "_RANDOM_NUMBERS_A_BLOCK", 2**18)
    result, _ = resume("study-blocks", stored("study-blocks"))
    assert result.select(true_theta=1) == usual.select(true_theta=1)
    assert {row.replicates for row in result.rows} == {600}


def test_a_chain_that_diverged_in_the_first_release_runs_again(stored):
    path = stored("sbc-model")
    record = stored_records(path)[1] | {"diverged": True}
    Checkpoint(path, stored_settings(path)).add(1, record)
    result, resumed = resume("sbc-model", path)
    assert (resumed, result.divergent) == (2, ())


def test_the_same_versions_need_no_note(tmp_path):
    resume("study-joint", tmp_path / "new")
    assert resume("study-joint", tmp_path / "new")[0].notes == ()
    assert "numpy" in stored_settings(tmp_path / "new")["versions"]


def test_a_models_study_resumes_though_its_priors_and_claim_are_now_worded_otherwise(stored):
    path, done = stored("study-model"), []
    result = study_of_a_model(checkpoint=path, progress=lambda count, _: done.append(count))
    assert (
        done[0] == len(stored_records(Path(__file__).parent / "stored/study-model.checkpoint")) > 0
    )
    assert "could not be confirmed" in repr(result)
    with pytest.raises(InputError, match="other settings: replicates"):
        study_of_a_model(checkpoint=path, replicates=13)
