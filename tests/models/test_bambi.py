"""A Bambi model in the parameters that its own ``fit`` reports."""

import subprocess
import sys

import bambi
import numpy as np
import pandas as pd
import pytest
from arviz_base import dataset_to_dataframe

from mcmc_models.errors import ModelError
from mcmc_models.intake import as_pymc, reported
from mcmc_models.targets import target_of

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "y": RNG.normal(3, 1, 24),
        "choice": RNG.choice(["p", "q", "r"], 24),
        "x": RNG.normal(10, 1, 24),
        "kind": RNG.choice(["k", "l", "m", "n"], 24),
        "g": np.repeat(["a", "b"], 12),
    }
)


def distributional():
    model = bambi.Model(bambi.Formula("y ~ x + kind + (kind|g)", "sigma ~ x"), DATA)
    model.set_alias({"mu": {"Intercept": "level"}})
    return model


def categorical():
    return bambi.Model("choice ~ x + kind", DATA, family="categorical")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("build", [distributional, categorical])
def test_fits_own_draws_map_to_the_points_that_it_sampled_and_back(build):
    source = build()
    target = target_of(source)
    assert not source.built
    visited = []

    def remember(trace, draw):
        values = source.backend.model.value_vars
        visited.append(np.concatenate([np.ravel(draw.point[value.name]) for value in values]))

    fit = source.fit(
        draws=3,
        tune=0,
        chains=1,
        inference_method="pymc",
        init="jitter+adapt_diag",
        random_seed=1,
        callback=remember,
        compile_kwargs={"mode": "FAST_COMPILE"},
        progressbar=False,
    )
    posterior = fit["posterior"].to_dataset()
    model = target.program.model
    names = reported(model)
    assert set(names) == set(posterior.data_vars)

    table, ours = dataset_to_dataframe(posterior), target.constrain(np.array(visited), names)
    for name, labels in target.labels(names).items():
        np.testing.assert_allclose(table[labels], ours[name].reshape(3, -1))
    np.testing.assert_allclose(target.unconstrain(ours), visited)


def test_a_built_model_keeps_its_own_variables_and_a_missing_draw_is_named_as_bambi_names_it():
    source = bambi.Model("y ~ x + (1|g)", DATA)
    source.build()
    own = source.backend.model
    before = [(v, v.name, dict(vars(v.tag))) for v in [*own.named_vars.values(), *own.value_vars]]
    assert "Intercept_centered" in as_pymc(source).named_vars
    after = [(v, v.name, dict(vars(v.tag))) for v in [*own.named_vars.values(), *own.value_vars]]
    assert after == before
    with pytest.raises(ModelError, match=r"the draws lack Intercept, 1\|g,"):
        target_of(source).unconstrain({"x": [1], "sigma": [1], "1|g_sigma": [1]})


def test_asking_whether_something_is_a_model_loads_no_library():
    script = """
import sys
from mcmc_models.intake import is_model
print(is_model({}), {"pymc", "bambi"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False set()\n"
