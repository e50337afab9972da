"""Calibration beside simuk and a plain nutpie loop.

Every side runs in a process of its own with empty caches, at one chain of 200 + 200 draws.
"""

import json
import sys
import tempfile
import time
from functools import partial

from benchmarks.timing import OURS, PEER, ROOT, empty_caches, output

REPLICATES, DRAWS, TUNE = 1000, 200, 200
# simuk would take a quarter of an hour over all of them, so its later ones are extrapolated.
SIMUK_REPLICATES, LOOP_REPLICATES = 12, 300
MODELS = {
    "normal": "normal-inverse-gamma",
    "logistic": "logistic regression",
    "eight_schools": "non-centred eight schools",
}


def _ours(build, **options):
    # Neither side is charged for imports, and ours are otherwise made on first use.
    import validation.calibration.user_model
    import validation.fitters.sampled  # noqa: F401
    from validation import sbc

    marks, start = {}, time.perf_counter()

    def progress(done, total):
        marks[done] = time.perf_counter()

    result = sbc(build(), REPLICATES, DRAWS, TUNE, seed=1, progress=progress, **options)
    assert not result.raised
    return time.perf_counter() - start, (marks[REPLICATES] - marks[1]) / (REPLICATES - 1)


def _ours_given_data(build):
    from benchmarks.sbc_models import real

    return _ours(lambda: build(real), given_data=True)


def _simuk_given_data(build):
    """It is not charged for the first fit, which ours repeats in every replicate."""
    import pymc as pm

    from benchmarks.sbc_models import real

    model = build(real)
    trace = pm.sample(
        model=model, chains=1, nuts_sampler="nutpie", progressbar=False, random_seed=1
    )

    def update(model, data, index):
        pm.set_data({"data": data["y"]}, model=model)

    return _simuk(lambda _: build(real), method="posterior", trace=trace, update_data=update)


def _simuk(build, **options):
    import simuk

    from benchmarks.sbc_models import as_data

    settings = {"chains": 1, "draws": DRAWS, "tune": TUNE, "nuts_sampler": "nutpie"}

    def seconds(count):
        start = time.perf_counter()
        peer = simuk.SBC(
            build(as_data), num_simulations=count, sample_kwargs=settings, seed=1, **options
        )
        peer.run_simulations()
        return time.perf_counter() - start

    cold, few, more = seconds(2), seconds(2), seconds(2 + SIMUK_REPLICATES)
    each = (more - few) / SIMUK_REPLICATES
    return cold + (REPLICATES - 2) * each, each


def _loop(build):
    """Fits alone: the loop is not charged for simulating or ranking."""
    import nutpie
    import pymc as pm

    from benchmarks.sbc_models import as_data

    model = build(as_data)
    compiled = nutpie.compile_pymc_model(model)
    data_sets = pm.draw(model["y"], LOOP_REPLICATES + 1, random_seed=1)
    marks = []
    for seed, y in enumerate(data_sets.astype(model["data"].dtype)):
        fit = compiled.with_data(data=y)
        nutpie.sample(fit, chains=1, draws=DRAWS, tune=TUNE, seed=seed, progress_bar=False)
        marks.append(time.perf_counter())
    return None, (marks[-1] - marks[0]) / LOOP_REPLICATES


SIDES = {
    "ours": _ours,
    "simuk": _simuk,
    "loop": _loop,
    "one-core": partial(_ours, workers=1),
    "ours-given": _ours_given_data,
    "simuk-given": _simuk_given_data,
}


def _measure(python, side, model, folder):
    """Seconds for the whole run, and for each further replicate."""
    printed = output(
        python, "-m", "benchmarks.sbc_speed", side, model, cwd=ROOT, env=empty_caches(folder)
    )
    return json.loads(printed.splitlines()[-1])


def run() -> list[dict]:
    rows = []
    for model, title in MODELS.items():
        with tempfile.TemporaryDirectory() as folder:
            # A few seconds are easily disturbed, so this is the median of three.
            ours = sorted(_measure(OURS, "ours", model, f"{folder}/{i}") for i in range(3))[1]
            simuk = _measure(PEER, "simuk", model, f"{folder}/peer")
            # Its compiling is not timed, so the loop may reuse simuk's cache.
            loop = _measure(PEER, "loop", model, f"{folder}/peer")
        targeted = model == "normal"
        rows += [
            {
                "work": f"SBC, {REPLICATES:,} replicates of {title}, compiling included",
                "ours": ours[0],
                "peer": "simuk",
                "theirs": simuk[0],
                "target": 250,
                "note": f"simuk extrapolated from {SIMUK_REPLICATES} replicates; imports left out",
            },
            {
                "work": f"SBC, each further replicate of {title}",
                "ours": ours[1],
                "peer": "nutpie with_data loop",
                "theirs": loop[1],
                "target": 3 if targeted else None,
                "note": "ours uses every core and ranks too; the loop only fits, one at a time",
            },
        ]
    return rows + given_data() + cores()


def given_data() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        ours = _measure(OURS, "ours-given", "normal", f"{folder}/ours")
        simuk = _measure(PEER, "simuk-given", "normal", f"{folder}/peer")
    return [
        {
            "work": f"Posterior SBC, {REPLICATES:,} replicates of {MODELS['normal']}, "
            "compiling included",
            "ours": ours[0],
            "peer": "simuk",
            "theirs": simuk[0],
            "target": 100,
            "note": f"simuk extrapolated from {SIMUK_REPLICATES} replicates; imports left out",
        }
    ]


def cores() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        every, one = (_measure(OURS, side, "normal", folder) for side in ("ours", "one-core"))
    return [
        {
            "work": f"SBC, each further replicate of {MODELS['normal']}, on every core",
            "ours": every[1],
            "peer": "ours on one core",
            "theirs": one[1],
            "target": None,
            "note": "",
        }
    ]


if __name__ == "__main__":
    from benchmarks import sbc_models

    print(json.dumps(SIDES[sys.argv[1]](getattr(sbc_models, sys.argv[2]))))
