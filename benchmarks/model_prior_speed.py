"""The prior check of the body-fat regression, beside refitting it by hand.

    python -m benchmarks.model_prior_speed [--data body_fat.csv] [--refits 50]

Without the data (Johnson 1996: ``siri`` and 13 predictors), a simulated look-alike stands in.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import OURS, empty_caches, output, row

BASELINE = 50
MODEL = """
import sys, time
import pandas as pd, pymc as pm
table = pd.read_csv(sys.argv[1])
X = table.drop(columns="siri")
X = X - X.mean()
def build(sd=1.0):
    with pm.Model(coords={"predictor": list(X)}) as model:
        b = pm.Normal("b", 0, sd, dims="predictor")
        a = pm.StudentT("a", nu=3, mu=0, sigma=9.2)
        sigma = pm.HalfStudentT("sigma", nu=3, sigma=9.2)
        pm.Normal("siri", a + X.values @ b, sigma, observed=table["siri"].values)
    return model
"""
CHECK = """
from validation import check_prior
import validation.priors.models.analysis
start = time.perf_counter()
check = check_prior(build(), claim="b[wrist] < 0", seed=1)
assert check.tipping_points and repr(check)
print(time.perf_counter() - start, check.refits)
"""
REFITS = """
start = time.perf_counter()
for index in range(int(sys.argv[2])):
    pm.sample(model=build(0.25 + index / 25), chains=4, progressbar=False, random_seed=index)
print(time.perf_counter() - start)
"""


def look_alike(path):
    rng = np.random.default_rng(0)
    scales = np.r_[12, 12, 6, 2.3, 8, 10, 6, 5, 2.3, 1.6, 3, 2, 0.9]
    X = scales * (0.85 * rng.normal(size=(251, 1)) + 0.5 * rng.normal(size=(251, 13)))
    siri = 19 + 0.9 * X[:, 5] - 1.8 * X[:, 12] + rng.normal(0, 4.3, 251)
    names = ["siri", *(f"x{index}" for index in range(12)), "wrist"]
    np.savetxt(path, np.c_[siri, X], delimiter=",", header=",".join(names), comments="")
    return path


def run(data=None, refits=BASELINE):
    """Fewer ``refits`` are scaled up to 50. Imports are left out on both sides."""
    with tempfile.TemporaryDirectory() as folder:
        data = Path(data).resolve() if data else look_alike(Path(folder, "body_fat.csv"))
        caches = empty_caches(folder)
        cold, warm = (output(OURS, "-c", MODEL + CHECK, data, env=caches).split() for _ in "12")
        output(OURS, "-c", MODEL + REFITS, data, 1)
        theirs = float(output(OURS, "-c", MODEL + REFITS, data, refits).split()[-1])
    peer = f"{BASELINE} new models and `pm.sample`, with warm caches"
    scaled = "" if refits == BASELINE else f"; peer scaled up from {refits}"
    return [
        row(
            f"`check_prior` of the body-fat regression, {state} caches, compiling included",
            float(timed[-2]),
            peer,
            theirs * BASELINE / refits,
            10,
            f"{timed[-1]} refits{scaled}",
        )
        for state, timed in (("warm", warm), ("empty", cold))
    ]


if __name__ == "__main__":
    from benchmarks.__main__ import table

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data")
    parser.add_argument("--refits", type=int, default=BASELINE)
    print(table(run(**vars(parser.parse_args()))))
