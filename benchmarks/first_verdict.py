"""The wait for a first verdict on a model, beside the wait for ``pm.sample``, from empty caches."""

import tempfile

import numpy as np

from benchmarks.timing import OURS, ROOT, empty_caches, process, row

MODELS = {"gaussian_process": "a Gaussian process", "radon": "a multilevel model"}
_BUILD = "from benchmarks.corpus import CORPUS; model = CORPUS[{!r}].build()\n"
_VERDICT = "import validation; validation.check_model(model, seed=1, draws=1000)"
_SAMPLE = "import pymc; pymc.sample(model=model, chains=4, random_seed=1, progressbar=False)"


def seconds(name, code):
    with tempfile.TemporaryDirectory() as folder:
        where = {"cwd": ROOT, "env": empty_caches(folder)}
        return process(OURS, "-c", _BUILD.format(name) + code, repeats=1, **where)


def run():
    rows = []
    for name, title in MODELS.items():
        turns = [[seconds(name, code) for code in (_VERDICT, _SAMPLE)] for _ in range(3)]
        ours, theirs = np.median(turns, axis=0)
        work = f"`check_model` of {title} at 4 × 1,000 draws, as a process, from empty caches"
        rows.append(row(work, ours, "pm.sample", theirs, 1))
    return rows
