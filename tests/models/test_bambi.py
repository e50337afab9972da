"""A Bambi model in the parameters that its own ``fit`` reports."""

import subprocess
import sys
from types import SimpleNamespace

import bambi
import numpy as np
import pandas as pd
import pymc as pm
import pytest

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
    # Releases after 0.21 also list the intercepts as they were sampled.
    assert set(names) == {name for name in posterior.data_vars if not name.endswith("_centered")}

    ours = target.constrain(np.array(visited), names)
    for name, labels in target.labels(names).items():
        for label, values in zip(labels, ours[name].reshape(3, -1).T, strict=True):
            ticks = label[len(name) + 1 : -1].split(", ")
            theirs = posterior[name].sel(dict(zip(posterior[name].dims[2:], ticks, strict=False)))
            np.testing.assert_allclose(theirs[0], values)
    np.testing.assert_allclose(target.unconstrain(ours), visited)


def test_a_model_that_makes_its_own_intercept_is_taken_as_it_is(monkeypatch):
    """As Bambi builds them after 0.21. A slope's name may end as an intercept's does."""
    with pm.Model(coords={"level": ["p", "q"], "kind": ["k", "l", "m"]}) as own:
        pm.Deterministic("spread", pm.math.constant(1.0))
        slope = pm.Normal("age_centered", dims=("kind", "level"))
        sampled = pm.Normal("Intercept_centered", dims="level")
        pm.Deterministic("Intercept", sampled - 10 * slope.sum(0), dims="level")
        effect = pm.Deterministic("1|g", 2 * pm.Normal("1|g_offset"))
        pm.Normal("y", pm.Deterministic("mean", sampled + slope + effect), observed=np.ones((3, 2)))
    source = bambi.Model("y ~ x", DATA)
    source.built, source.backend = True, SimpleNamespace(model=own)
    parameters = {name: SimpleNamespace(label=name) for name in ("mean", "spread")}
    monkeypatch.setattr(bambi.Model, "parameters", property(lambda _: parameters), raising=False)
    target = target_of(source)
    assert reported(target.program.model) == ["age_centered", "Intercept", "1|g"]
    assert target.labels(["age_centered"])["age_centered"][1] == "age_centered[k, q]"
    assert not any(hasattr(variable.tag, "reported") for variable in own.named_vars.values())
    draws = {"age_centered": np.ones((1, 3, 2)), "Intercept": np.zeros((1, 2)), "1|g": [1.0]}
    np.testing.assert_allclose(target.unconstrain(draws), [[*[1] * 6, 30, 30, 0.5]])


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
