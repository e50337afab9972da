"""Mean-field ADVI (Kucukelbir et al. 2017), with the steps that ``pm.fit`` takes by default.

PyMC's own loop compiles for seconds and spends most of each step passing arguments, which
calibration cannot afford a thousand times. This one runs on the target's compiled gradient.
"""

import time

import numpy as np
from scipy.special import expit

from mcmc_models.compiler.graphs import Array
from mcmc_models.compiler.program import Target
from mcmc_models.errors import SamplerError
from mcmc_models.samplers.run import Request, Run

#: Each step is ``_RATE`` times the gradient, over the root of ``_FLOOR`` and its recent squares.
_STEPS = 10_000
_RATE = 0.001
_FLOOR = 0.1
_WINDOW = 10


def run_advi(target: Target, request: Request) -> Run:
    """One fit. Each "chain" is independent draws from it."""
    rng = np.random.default_rng(request.seed)
    _ = target.density
    started = time.perf_counter()
    mean, sd = _fit(target, rng)
    if not np.isfinite([mean, sd]).all():
        raise SamplerError("ADVI reached a point where the density has no finite gradient")
    points = rng.normal(mean, sd, (request.chains, request.draws, len(mean)))
    seconds = time.perf_counter() - started
    return Run(target.constrain(points, request.names), 0, seconds, points, "advi", True)


@np.errstate(all="ignore")
def _fit(target: Target, rng: np.random.Generator) -> tuple[Array, Array]:
    """The means and sds of the normal that approximates the unconstrained posterior."""
    # Each sd is the softplus of a free parameter, rho.
    parameters = np.stack([target.start, np.zeros_like(target.start)])
    mean, rho = parameters
    ascent = np.empty_like(parameters)
    squares = np.zeros((_WINDOW, *parameters.shape))
    for step in range(_STEPS):
        noise = rng.standard_normal(len(mean))
        sd = np.logaddexp(0, rho)
        ascent[0] = target.log_density_and_gradient((mean + sd * noise)[None])[1][0]
        ascent[1] = (ascent[0] * noise + 1 / sd) * expit(rho)
        squares[step % _WINDOW] = ascent**2
        parameters += _RATE * ascent / np.sqrt(squares.sum(0) + _FLOOR)
    return mean, np.logaddexp(0, rho)
