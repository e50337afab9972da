import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from mcmc_models.compiler import code_cache

SOURCE = """
from numba import cfunc
@cfunc("float64(float64)", cache=CACHE)
def function(x):
    return inner(x)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CONJUCHECK_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def load(factor):
    return code_cache.load(SOURCE, {"inner": numba.njit(lambda x: factor * x)}, f"times {factor}")[
        "function"
    ]


def test_code_is_reused_for_the_same_identity_only():
    assert [(f.ctypes(2), f.cache_hits) for f in (load(3), load(3), load(5))] == [
        (6, 0),
        (6, 1),
        (10, 0),
    ]


@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi", "*.sha256", "*.py"])
@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:40] + b"\xff" + b[41:]]
)
def test_a_damaged_cache_is_rebuilt(folder, pattern, damage):
    load(3)
    (path,) = folder.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert [(f.ctypes(2), f.cache_hits) for f in (load(3), load(3))] == [(6, 0), (6, 1)]


def test_numbas_own_cache_folder_does_not_take_code_away_from_its_checksum(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "numba"))
    load(3)
    (path,) = tmp_path.rglob("*.nbc")
    path.write_bytes(path.read_bytes()[:50])
    assert [(f.ctypes(2), f.cache_hits) for f in (load(3), load(3))] == [(6, 0), (6, 1)]
    assert str(tmp_path / "numba") == numba.config.CACHE_DIR


def test_a_cache_that_cannot_be_written_costs_only_time(folder):
    folder.write_text("a file in the way")
    assert load(3).ctypes(2) == 6


@pytest.mark.slow
def test_the_density_has_the_same_digits_from_a_cold_warm_partial_or_damaged_cache(folder):
    """Its triangular solve finds LAPACK by calling back into Python."""
    script = """
import numpy as np, pymc as pm
from scipy import stats
from mcmc_models.compiler.program import Program
cov, points = [[2, 0.7], [0.7, 1]], np.random.default_rng(1).normal(size=(50, 2))
with pm.Model() as model:
    pm.MvNormal("x", [1, -2], cov=cov)
target = Program(model).bind()
values, gradients = target.log_density_and_gradient(points)
assert target.program.native
assert np.allclose(values, stats.multivariate_normal([1, -2], cov).logpdf(points))
print(values.tobytes().hex(), gradients.tobytes().hex())
"""

    def run():
        return subprocess.check_output([sys.executable, "-c", script])

    cold, warm = run(), run()
    for path in folder.glob("*.sha256"):
        path.unlink()
    from_single_operations = run()
    for path in folder.rglob("*.nb[ci]"):
        path.write_bytes(path.read_bytes()[:50])
    assert cold == warm == from_single_operations == run()


@pytest.mark.slow
def test_our_machine_code_leaves_pymcs_own_alone():
    """Both call the same functions of Numba's, which ours left unbuilt."""
    script = """
import validation
from tests.examples import EXAMPLES
prior, data = EXAMPLES["regression"]
print(validation.cross_validate(prior, **data, draws=50, tune=300, sampler="pymc", seed=1).verdict)
"""
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root) == b"inconclusive\n"


def in_a_process(script, folder):
    """With modules from ``folder`` before the project's own."""
    path = os.pathsep.join([str(folder), str(Path(__file__).parents[2])])
    environment = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


@pytest.mark.slow
def test_an_edit_to_one_constant_of_the_compiler_is_never_served_stale(tmp_path):
    script = """
import numpy as np, pymc as pm, pytensor.tensor as pt
from mcmc_models.targets import target_of
with pm.Model() as model:
    pm.Potential("p", pt.softplus(pm.Flat("x")))
print(target_of(model).log_density(np.array([[0.0]]))[0])
"""
    package = shutil.copytree(Path(code_cache.__file__).parents[1], tmp_path / "mcmc_models")
    assert float(in_a_process(script, tmp_path)) == pytest.approx(math.log(2))
    path = package / "compiler" / "softplus.py"
    path.write_text(path.read_text().replace("np.maximum(x, 0)", "np.maximum(x, 5)"))
    assert float(in_a_process(script, tmp_path)) == pytest.approx(5 + math.log(2))


OWN_OP = """
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch import basic
import numpy as np

@basic.numba_njit(cache=True)
def scaled(x):
    return 2.0 * x

class Scaled(Op):
    __props__ = ()
    def make_node(self, x):
        return Apply(self, [x], [x.type()])
    def perform(self, node, inputs, outputs):
        outputs[0][0] = np.asarray(scaled.py_func(inputs[0]))

@basic.register_funcify_default_op_cache_key(Scaled)
def _(op, **kwargs):
    return basic.numba_njit(lambda x: np.asarray(scaled(x.item())))
"""


@pytest.mark.slow
def test_a_users_own_compiled_op_is_never_stale_and_stays_theirs_to_compile(tmp_path):
    script = """
import numpy as np, pymc as pm, pytensor
from mcmc_models.targets import target_of
from own_op import Scaled
with pm.Model() as model:
    pm.Potential("p", Scaled()(pm.Flat("x")))
target = target_of(model)
assert target.program.native
print(target.log_density(np.array([[3.0]]))[0])
with pytensor.config.change_flags(numba__cache=False):
    print(model.compile_logp(mode="NUMBA")({"x": 3.0}))
"""
    (tmp_path / "own_op.py").write_text(OWN_OP)
    assert [in_a_process(script, tmp_path) for _ in range(2)] == ["6.0\n6.0\n"] * 2
    (tmp_path / "own_op.py").write_text(OWN_OP.replace("2.0", "5.0"))
    assert in_a_process(script, tmp_path) == "15.0\n15.0\n"


@pytest.mark.slow
def test_a_first_call_leaves_the_global_generators_and_the_environment_alone(tmp_path):
    script = """
import os, pickle, random, sys
import numpy as np, pymc as pm
with pm.Model() as model:
    pm.Binomial("y", 50, pm.Beta("p", 1, 1), observed=15)
def state():
    return dict(os.environ), random.getstate(), pickle.dumps(np.random.get_state())
before = state()
import validation
validation.check_model(model, seed=1)
validation.check_prior(model, claim="p > 0.2", seed=1)
print(state() == before, "jax" in sys.modules)
# ArviZ can still reach JAX, when it does need it.
from arviz_base import io_numpyro
print(io_numpyro.jax.numpy.ones(2).sum())
"""
    assert in_a_process(script, tmp_path) == "True False\n2.0\n"
