"""The wait for a first verdict on a model, beside the wait for ``pm.sample``, from empty caches."""

import tempfile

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
    return [
        row(
            f"`check_model` of {title} at 4 × 1,000 draws, as a process, from empty caches",
            seconds(name, _VERDICT),
            "pm.sample",
            seconds(name, _SAMPLE),
            1,
        )
        for name, title in MODELS.items()
    ]
