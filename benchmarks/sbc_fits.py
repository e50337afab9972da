"""Fitters as users would write them, right and wrong, for calibration with no PyMC model."""

import numpy as np
from scipy import special

ROWS, DRAWS = 8, 100


def simulate(rng):
    theta = rng.normal(1.5, 2)
    return {"theta": theta} | simulate_data(rng, theta)


def simulate_data(rng, theta):
    return {"y": rng.normal(theta, 3, ROWS)}


def posterior(y):
    precision = 1 / 4 + len(y) / 9
    return (1.5 / 4 + y.sum() / 9) / precision, precision**-0.5


def exact(data, rng, shift=0.0, stretch=1.0, rows=None):
    """The later arguments plant faults."""
    mean, sd = posterior(data["y"][:rows])
    return {"theta": rng.normal(mean + shift * sd, stretch * sd, DRAWS)}


def prior(data, rng):
    return {"theta": rng.normal(1.5, 2, DRAWS)}


def chain(data, rng, correlation=0.8):
    """A right Markov chain that mixes slowly."""
    mean, sd = posterior(data["y"])
    steps = rng.normal(size=1000)
    for step in range(1, len(steps)):
        steps[step] = correlation * steps[step - 1] + (1 - correlation**2) ** 0.5 * steps[step]
    return {"theta": mean + sd * steps}


def simulate_change(rng):
    """A rate that rises from 2 to 5 at an unknown point."""
    point = rng.integers(1, 10)
    return {"point": point, "y": rng.poisson(np.where(np.arange(10) < point, 2, 5))}


def change(data, rng, off=0):
    points = np.arange(1, 10)
    rates = np.where(np.arange(10) < points[:, None], 2, 5)
    weights = special.softmax((data["y"] * np.log(rates) - rates).sum(1))
    return {"point": rng.choice(points, DRAWS, p=weights) + off}


def numpyro_fit(noise=3.0):
    """One compiled sampler serves every data set."""
    import jax
    import numpyro
    from numpyro import distributions
    from numpyro.infer import MCMC, NUTS

    def model(y):
        theta = numpyro.sample("theta", distributions.Normal(1.5, 2))
        numpyro.sample("y", distributions.Normal(theta, noise), obs=y)

    @jax.jit
    def run(key, y):
        mcmc = MCMC(NUTS(model), num_warmup=200, num_samples=400, progress_bar=False)
        mcmc.run(key, y)
        return mcmc.get_samples()

    def fit(data, rng):
        return run(jax.random.key(rng.integers(2**31)), data["y"])

    return fit
