import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from conjugate import InputError
from validation.core import pools
from validation.core.checkpoint import seed_for
from validation.core.runner import Runner

SETTINGS = {"seed": 7, "draws": 200}
SQUARES = [index**2 for index in range(20)]


class Squares:
    def __init__(self, stop_at=None):
        self.ran, self.stop_at = [], stop_at

    def __call__(self, index):
        if index == self.stop_at:
            raise KeyboardInterrupt
        self.ran.append(index)
        time.sleep(0.003 * (index % 3 == 0))
        return index**2


def records(task, settings=SETTINGS, **options):
    return list(Runner(**options).records(task, 20, settings))


@pytest.mark.parametrize("workers", [1, 5])
def test_records_come_in_order_and_progress_counts_them(workers):
    seen = []
    assert records(Squares(), workers=workers, progress=lambda *a: seen.append(a)) == SQUARES
    assert seen == [(done, 20) for done in range(21)]


def test_tasks_run_side_by_side():
    barrier = threading.Barrier(4, timeout=20)
    assert sorted(records(lambda index: barrier.wait(), workers=4)) == sorted([0, 1, 2, 3] * 5)


@pytest.mark.parametrize("forkable", [True, False])
def test_processes_need_no_importable_task(forkable):
    parent = os.getpid()

    def task(index):
        time.sleep(0.05 * (os.getpid() == parent))
        return index**2, os.getpid()

    done = dict(Runner(2).completed(task, range(2000), forkable=forkable))
    assert [done[index][0] for index in range(2000)] == [index**2 for index in range(2000)]
    assert done[1999][1] != parent


def test_a_task_that_cannot_travel_stays_here(monkeypatch):
    monkeypatch.setattr(pools, "_PATIENCE", 0)
    lock = threading.Lock()
    done = Runner(2).completed(lambda index: lock.locked(), range(5), forkable=False)
    assert list(done) == [(index, False) for index in range(5)]


def test_a_worker_that_dies_gives_a_message():
    parent = os.getpid()

    def task(index):
        # Where it cannot fork, the runner works here until fresh processes are ready.
        if os.getpid() != parent:
            os._exit(1)
        time.sleep(0.05)

    with pytest.raises(InputError, match="worker process died"):
        list(Runner(2).completed(task, range(2000)))


def test_an_interrupted_run_resumes_without_repeating_work(tmp_path):
    path, second = tmp_path / "run", Squares()
    with pytest.raises(KeyboardInterrupt):
        records(Squares(stop_at=12), workers=1, checkpoint=path)
    assert records(second, checkpoint=path) == SQUARES
    assert min(second.ran) >= 11


def test_damaged_and_torn_lines_run_again(tmp_path):
    path, second, third = tmp_path / "run", Squares(), Squares()
    records(Squares(), workers=1, checkpoint=path)
    last = json.loads(path.read_text().rpartition(" ")[2])[0]
    path.write_bytes(path.read_bytes().replace(b"[5,25]", b"[5,26]")[:-2])
    assert records(second, checkpoint=path) == records(third, checkpoint=path) == SQUARES
    assert (sorted(second.ran), third.ran) == ([5, last], [])


def test_format_1_is_still_read(tmp_path):
    path, task = tmp_path / "run", Squares()
    header = '{"conjucheck_checkpoint": 1, "settings": {"seed": 7, "draws": 200}}'
    path.write_text(f'{header}\ncfd43fc4 [3,"stored"]')
    assert records(task, checkpoint=path)[2:5] == [4, "stored", 16]
    assert seed_for(None, path) == 7


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"conjucheck_checkpoint": 1, "settings": {"seed": 7, "draws": 9}}', "settings: draws"),
        ('{"conjucheck_checkpoint": 2, "settings": {}}', "has format 2"),
        ("wing,length\n1,2\n", "not a checkpoint"),
        ("[1, 2]", "not a checkpoint"),
    ],
)
def test_other_files_are_refused_and_left_alone(tmp_path, content, message):
    path = tmp_path / "run"
    path.write_text(content)
    with pytest.raises(InputError, match=message):
        records(Squares(), checkpoint=path)
    assert path.read_text() == content


def test_bad_options(tmp_path):
    for options, message in [
        ({"workers": 0}, "workers must be a whole number"),
        ({"workers": 2, "cluster": object()}, "not both"),
        ({"checkpoint": tmp_path}, "not a regular file"),
        ({"checkpoint": tmp_path / "missing" / "run"}, "cannot be used"),
        ({"progress": True}, "progress must be a function"),
    ]:
        with pytest.raises(InputError, match=message):
            records(Squares(), **options)


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r'pip install "\.\[dask\]"'):
        records(Squares(), cluster=object())


# It has no __main__ guard, and kills itself once some blocks are done.
SCRIPT = """
import json, os, signal, sys
from conjugate import GammaPoisson
from validation import study

def progress(done, total):
    if done == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

result = study(GammaPoisson(3.5, 0.7), {"theta": [1, 2, 3]}, [1, 4, 9], replicates=500,
               checkpoint=sys.argv[1], progress=progress)
assert "pymc" not in sys.modules
print(json.dumps(result.to_dict()))
"""


def test_a_killed_study_resumes_with_its_own_seed_and_gives_the_same_result(tmp_path):
    from conjugate import GammaPoisson
    from validation import study

    command = [sys.executable, "-c", SCRIPT, os.fspath(tmp_path / "run")]
    assert subprocess.run([*command, "4"]).returncode == -signal.SIGKILL
    assert len((tmp_path / "run").read_text().splitlines()) == 1 + 4
    # A run that started afresh would pass through 2, and be killed.
    resumed = json.loads(subprocess.check_output([*command, "2"]))
    whole = study(
        GammaPoisson(3.5, 0.7),
        {"theta": [1, 2, 3]},
        [1, 4, 9],
        replicates=500,
        seed=resumed["seed"],
    )
    assert resumed == whole.to_dict()
