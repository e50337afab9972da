"""What the priors predict together, beside the data, and whether that is absurd."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import ndimage

from conjugate import UndefinedError
from conjugate.arrays import Array
from mcmc_models.compiler.program import Target
from mcmc_models.priors.observed import likeliest_chances, observations, simulate
from validation.core.findings import Finding
from validation.core.prior_answers import Predicted
from validation.core.summaries import Curve
from validation.priors.prediction import histogram

#: How many data sets are drawn.
DATA_SETS = 400
_MOST_NUMBERS = 4_000_000
#: A prediction is absurd if its 95% range is this many times the data's whole range.
TOO_WIDE = 30
#: A chance this near 0 or 1 is all but a certainty.
CERTAIN = 0.01
_FEWEST_FOR_A_RANGE, _FEWEST_FOR_A_SIGN = 5, 20


def predictions(
    target: Target, rows: Mapping[str, Array], rng: np.random.Generator
) -> tuple[Predicted, ...]:
    """For each observed variable, from ``rows`` of the free variables."""
    observed = observations(target)
    if not observed:
        raise UndefinedError("the likelihood is a Potential, from which no data can be drawn")
    found = []
    for name, y in observed.items():
        count = max(min(DATA_SETS, _MOST_NUMBERS // max(y.size, 1)) // 4, 10) * 4
        some = {key: value[:count] for key, value in rows.items()}
        try:
            drawn = simulate(target, name, some, rng).reshape(count, -1)
        except NotImplementedError:
            raise UndefinedError(f"PyMC cannot draw from the distribution of {name}") from None
        discrete = target.program.model[name].dtype.startswith("int")
        chances = likeliest_chances(target, name, some)
        if y.size:
            found.append(_predicted(name, y.ravel().astype(float), drawn, discrete, chances))
    return tuple(found)


def _predicted(name: str, y: Array, drawn: Array, discrete: bool, chances: Array) -> Predicted:
    overflowed = ~np.isfinite(drawn).all(1)
    if overflowed.all():
        raise UndefinedError(f"every prediction of {name} overflows, or cannot be drawn")
    drawn = drawn[~overflowed]
    low, median, high = np.quantile(drawn, [0.025, 0.5, 0.975], method="inverted_cdf").tolist()
    absurd = list(_absurdities(name, y, drawn, discrete, chances))
    if overflowed.mean() > 0.025:
        absurd.insert(0, Finding("overflows", name, float(overflowed.mean())))
    return Predicted(
        variable=name,
        median=median,
        interval=(low, high),
        data_range=(float(y.min()), float(y.max())),
        findings=tuple(absurd),
        curve=_curve(y, drawn, discrete),
        histogram=histogram(y, discrete),
        discrete=discrete,
    )


def _absurdities(
    name: str, y: Array, drawn: Array, discrete: bool, chances: Array | None
) -> Iterator[Finding]:
    lows, highs = np.quantile(drawn, [0.005, 0.995], axis=0, method="inverted_cdf")
    outside = float(np.mean((y < lows) | (y > highs)))
    if outside > 0.5:
        yield Finding("misses the data", name, outside)
    if chances is not None:
        certain = float(np.mean(chances > 1 - CERTAIN))
        if certain > 0.5:
            yield Finding("all or nothing", name, certain)
        return
    scale = float(np.ptp(y))
    if y.size < _FEWEST_FOR_A_RANGE or not scale:
        scale = max(scale, float(abs(y).max()), float(discrete))
    width = np.ptp(np.quantile(drawn, [0.025, 0.975]))
    if scale and width > TOO_WIDE * scale:
        yield Finding("too wide", name, float(width / scale))
    negative = float(np.mean(drawn < 0))
    if y.size >= _FEWEST_FOR_A_SIGN and y.min() >= 0 and negative > 0.25:
        yield Finding("negative", name, negative)


def _curve(y: Array, drawn: Array, discrete: bool) -> Curve:
    """Over the data and the bulk of the predictions, as far as both can be seen together."""
    reach = 4 * (np.ptp(y) or abs(y).max() or 1)
    lower, upper = np.quantile(drawn, [0.25, 0.75])
    low, high = np.quantile(drawn, [0.005, 0.995])
    if upper - lower > reach:
        low, high = max(low, y.min() - reach), min(high, y.max() + reach)
    else:
        low, high = max(low, lower - reach), min(high, upper + reach)
    low, high = min(low, y.min()), max(high, y.max())
    if discrete:
        width = np.ceil((high - low + 1) / 60)
        edges = np.arange(np.floor(low), high + width + 1, width) - 0.5
    else:
        edges = np.linspace(low, high + (high == low), 61)
    heights = np.histogram(drawn, edges)[0] / drawn.size / np.diff(edges)
    if not discrete:
        heights = ndimage.gaussian_filter1d(heights, 1.0)
    return Curve((edges[1:] + edges[:-1]) / 2, heights)
