"""Cross-validation beside a new model, ``pm.sample`` and ``az.summary`` for every case."""

import json
import tempfile
from pathlib import Path

import cloudpickle

from benchmarks.timing import OURS, PEER, ROOT, empty_caches, output, process, row, statements
from mcmc_models.families.assembly import structure
from validation.fitters.bridge import as_numbers
from validation.suite.planning import NUTPIE_TUNING, plan
from validation.suite.quadrature_cases import QuadratureCase
from validation.suite.run import GROUPS

SEED = 404
#: The loop fits the first case of each model, and one in this many of the rest.
STRIDE = 7

_NEW_CASE = """
import numpy as np
rng = np.random.default_rng(5)
def case():
    return *rng.uniform(1, 3, 2), *rng.uniform(3, 6, 2), rng.normal(2, 2, rng.integers(10, 60))
"""
_OUR_CASE = """
from conjugate import NormalInverseGamma
from validation import cross_validate
def fit(*numbers):
    return cross_validate(NormalInverseGamma(*numbers[:4]), numbers[4], draws=1000, seed=1)
"""
_THEIR_CASE = """
import arviz as az, pymc as pm
def fit(mean, kappa, nu, s2, y):
    with pm.Model():
        sigma2 = pm.InverseGamma("sigma2", nu / 2, nu * s2 / 2)
        theta = pm.Normal("theta", mean, pm.math.sqrt(sigma2 / kappa))
        pm.Normal("y", theta, pm.math.sqrt(sigma2), observed=y)
        return az.summary(pm.sample(1000, tune=1000, chains=4, progressbar=False))
"""
# The models hold their numbers as pm.Data, so PyTensor's cache serves the loop as well as it can.
_THEIR_LOOP = """
import pickle, sys, time
start, seconds = time.perf_counter(), []
import arviz as az, pymc as pm
from mcmc_models.families.assembly import build_model
for cases in pickle.load(open(sys.argv[1], "rb")):
    for model, settings in cases:
        model = model if isinstance(model, pm.Model) else build_model(*model)
        az.summary(pm.sample(chains=4, model=model, progressbar=False, **settings))
    seconds.append(time.perf_counter() - start - sum(seconds))
print(*seconds)
"""


def further_case():
    (ours,) = statements(OURS, _NEW_CASE + _OUR_CASE, ["fit(*case())"])
    (theirs,) = statements(PEER, _NEW_CASE + _THEIR_CASE, ["fit(*case())"])
    return row(
        "each further case at 4 × 1,000, with its verdict",
        ours,
        "pm.sample and az.summary",
        theirs,
        20,
    )


def whole_suite():
    with tempfile.TemporaryDirectory() as folder:
        saved, cases = Path(folder, "run.json"), Path(folder, "cases.pickle")
        command = ["-m", "conjucheck", "validate", "--seed", SEED, "--json", saved]
        cold, warm = (
            process(OURS, *command, repeats=1, env=empty_caches(folder)) for _ in range(2)
        )
        results = json.loads(saved.read_text())["cases"]
        firsts, others, by_quadrature = {}, [], []
        for each, result in zip(plan(GROUPS, ["nutpie"], None), results, strict=True):
            case = each.build(SEED)
            settings = {"draws": result["comparison"]["draws"], "tune": NUTPIE_TUNING}
            if isinstance(case, QuadratureCase):
                settings["target_accept"] = case.target_accept or 0.8
                by_quadrature.append((case.build()[1], settings))
                continue
            problem = as_numbers(case.prior), case.prior.observe(**case.data)
            work = (problem, settings)
            if firsts.setdefault(structure(*problem), work) is not work:
                others.append(work)
        timed = others[::STRIDE]
        cases.write_bytes(cloudpickle.dumps([list(firsts.values()), timed, by_quadrature]))
        caches = empty_caches(f"{folder}/peer")
        printed = output(PEER, "-c", _THEIR_LOOP, cases, cwd=ROOT, env=caches)
        first, further, last = map(float, printed.split()[-3:])
        loop = first + further * len(others) / len(timed) + last
    work = f"`conjucheck validate`, {len(results)} cases, from empty caches"
    note = (
        f"the loop is scaled up from {len(firsts) + len(timed) + len(by_quadrature)} cases; "
        f"{last:.0f} s of it are the {len(by_quadrature)} with no closed form"
    )
    return [
        row(work, cold, "a loop of pm.sample and az.summary", loop, 15, note),
        row("a second `conjucheck validate`", warm, "the first", cold, 1),
    ]


def run():
    return [further_case(), *whole_suite()]
