"""Time code in a process of its own, ours or a peer's."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
PEER = os.environ.get("CONJUCHECK_PEER_PYTHON", str(ROOT / ".venv-peers/bin/python"))
OURS = sys.executable

_TIMER = """
import timeit
for statement in {statements!r}:
    timer = timeit.Timer(statement, globals=globals())
    timer.timeit(1)
    number, first = timer.autorange()
    print("timed", min([first, *timer.repeat({repeats} - 1, number)]) / number)
"""


def row(work, ours, peer=None, theirs=None, target=None, note=""):
    return {
        "work": work,
        "ours": ours,
        "peer": peer,
        "theirs": theirs,
        "target": target,
        "note": note,
    }


def empty_caches(folder):
    return {
        "CONJUCHECK_CACHE_DIR": f"{folder}/ours",
        "PYTENSOR_FLAGS": f"base_compiledir={folder}/pytensor",
    }


def output(python, *arguments, env=None, cwd=None):
    """By default in an empty folder, since our ``conjugate`` would shadow the peer's."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [python, *map(str, arguments)],
            cwd=cwd or folder,
            # An installed package has its bytecode, so a checkout may keep some too.
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | (env or {}),
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise RuntimeError(
            f"{arguments} ended with {done.returncode}:\n{done.stdout[-500:]}{done.stderr[-2000:]}"
        )
    return done.stdout


def statements(python, setup, codes, repeats=3):
    """The best seconds for each statement, after one call to warm it up."""
    lines = output(python, "-c", setup + _TIMER.format(statements=list(codes), repeats=repeats))
    return [float(line.split()[1]) for line in lines.splitlines() if line.startswith("timed ")]


def process(python, *arguments, repeats=3, **where):
    """The best seconds for a whole process."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        output(python, *arguments, **where)
        times.append(time.perf_counter() - start)
    return min(times)
