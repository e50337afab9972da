"""Models with groups."""

import itertools

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from benchmarks.corpus.entry import entry

DIVERGENCES = "pymc-examples, Diagnosing Biased Inference with Divergences"
PRIMER = "pymc-examples, A Primer on Bayesian Methods for Multilevel Modeling"
EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
COUNTIES = [f"county {k}" for k in range(12)]


@entry("mu > 0", DIVERGENCES)
def eight_schools(rng):
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5)
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("theta_t", 0, 1, shape=8))
        pm.Normal("obs", theta, ERRORS, observed=EFFECTS)
    return model


@entry("mu > 0", DIVERGENCES)
def eight_schools_centred(rng):
    with pm.Model() as model:
        theta = pm.Normal("theta", pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5), shape=8)
        pm.Normal("obs", theta, ERRORS, observed=EFFECTS)
    return model


def houses(rng):
    """Each house's county, whether radon was measured above a basement, and its log."""
    county = np.repeat(np.arange(12), [2, 3, 3, 4, 4, 5, 6, 7, 8, 10, 13, 25])
    floor = rng.binomial(1, 0.25, len(county))
    return county, floor, rng.normal(rng.normal(1.5, 0.35, 12)[county] - 0.65 * floor, 0.75)


@entry("b < 0", PRIMER)
def radon_intercepts(rng):
    county, floor, log_radon = houses(rng)
    with pm.Model(coords={"County": COUNTIES, "house": range(len(county))}) as model:
        floor = pm.Data("floor_idx", floor, dims="house")
        county = pm.Data("county_idx", county, dims="house")
        a, sigma_a = pm.Normal("a", 0, 10), pm.Exponential("sigma_a", 1)
        intercepts = pm.Normal("a_county", a, sigma_a, dims="County")
        mean = intercepts[county] + pm.Normal("b", 0, 10) * floor
        pm.Normal("y", mean, pm.Exponential("sigma", 1), observed=log_radon, dims="house")
    return model


@entry("b < 0", PRIMER)
def radon(rng):
    county, floor, log_radon = houses(rng)
    with pm.Model(coords={"County": COUNTIES, "house": range(len(county))}) as model:
        county = pm.Data("county_idx", county, dims="house")
        a, sigma_a = pm.Normal("a", 0, 5), pm.Exponential("sigma_a", 1)
        b, sigma_b = pm.Normal("b", 0, 1), pm.Exponential("sigma_b", 0.5)
        intercepts = a + sigma_a * pm.Normal("za_county", 0, 1, dims="County")
        slopes = b + sigma_b * pm.Normal("zb_county", 0, 1, dims="County")
        mean = intercepts[county] + slopes[county] * floor
        pm.Normal("y", mean, pm.Exponential("sigma", 1), observed=log_radon, dims="house")
    return model


@entry("home > 0", "pymc-examples, A Hierarchical model for Rugby prediction")
def rugby(rng):
    teams = ["England", "France", "Ireland", "Italy", "Scotland", "Wales"]
    host, guest = np.array(list(itertools.permutations(range(6), 2))).T
    attack, defence = rng.normal(0, 0.25, (2, 6))
    with pm.Model(coords={"team": teams}) as model:
        home, intercept = pm.Normal("home", 0, 1), pm.Normal("intercept", 3, 1)
        skill = {}
        for side in ("att", "def"):
            raw = pm.Normal(f"{side}s_star", 0, pm.HalfNormal(f"sd_{side}", 2), dims="team")
            skill[side] = pm.Deterministic(f"{side}s", raw - raw.mean(), dims="team")
        for name, team, other, at_home in [("home", host, guest, 1), ("away", guest, host, 0)]:
            points = rng.poisson(np.exp(2.9 + 0.15 * at_home + attack[team] + defence[other]))
            log_rate = intercept + at_home * home + skill["att"][team] + skill["def"][other]
            pm.Poisson(f"{name}_points", pt.exp(log_rate), observed=points)
    return model
