"""Generated designs, and trials simulated with no use of the code under test."""

import numpy as np
from scipy import special, stats

from conjugate import BetaBinomial, GammaPoisson, Mixture, NormalKnownVariance
from validation import plan

TRIALS = 40_000
KINDS = ("proportion", "rate", "mean")
#: For each quantity, the value of a at which it equals the bound, given b.
EDGES = {
    "a - b": lambda b, bound: b + bound,
    "a / b": lambda b, bound: b * bound,
    "odds(a) / odds(b)": lambda b, bound: bound * b / (1 - b + bound * b),
}
SD = 1.7


def generated(kind, rng):
    """Priors as (weight, first, second) for each component, sizes, criteria and true values."""

    def component(size):
        mean = rng.uniform(0.2, 0.6)
        if kind == "proportion":
            return 0.5 + size * mean, 0.5 + size * (1 - mean)
        return (0.5 + size * mean, size) if kind == "rate" else (mean, SD / np.sqrt(size))

    priors = {
        "a": [(1.0, *component(rng.uniform(1, 4)))],
        "b": [(0.7, *component(rng.uniform(20, 80))), (0.3, *component(2))],
    }
    quantity = rng.choice(list(EDGES)[: 3 - KINDS.index(kind)])
    side, margin = rng.choice([1, -1]), rng.uniform(-0.1, 0.05)
    bounds = side * np.array([margin, margin + rng.uniform(0.1, 0.2), margin + 0.7])
    bounds = bounds if quantity == "a - b" else np.exp(3 * bounds)
    criteria = [(quantity, side, bounds[0], rng.choice([0.8, 0.9, 0.975]))]
    extra = [(quantity, side, bounds[1], 0.5), (quantity, -side, bounds[2], 0.9)]
    extra += [("a", side, 0.4, 0.6), ("b", 1, 0.3, 0.6)]
    criteria += [extra[i] for i in rng.choice(4, rng.integers(3), replace=False)]
    truth = {"a": 0.4 + side * rng.uniform(0.1, 0.3), "b": rng.uniform(0.3, 0.5)}
    return priors, {"a": int(rng.integers(15, 70)), "b": int(rng.integers(5, 40))}, criteria, truth


def family(kind, parts):
    build = {
        "proportion": BetaBinomial,
        "rate": GammaPoisson,
        "mean": lambda mean, sd: NormalKnownVariance(mean, sd=sd, data_sd=SD),
    }[kind]
    return Mixture([part[0] for part in parts], [build(*part[1:]) for part in parts])


def claims(criteria):
    return {f"{q} {'>' if side > 0 else '<'} {bound}": p for q, side, bound, p in criteria}


def _frozen(kind, first, second):
    if kind == "rate":
        return stats.gamma(first, scale=1 / second)
    return stats.beta(first, second) if kind == "proportion" else stats.norm(first, second)


def drawn(kind, parts, count, rng):
    chosen = np.array(parts)[rng.choice(len(parts), count, p=[part[0] for part in parts])]
    return _frozen(kind, chosen[:, 1], chosen[:, 2]).rvs(random_state=rng)


def outcomes(kind, n, truth, rng):
    if kind == "mean":
        return rng.normal(truth, SD / np.sqrt(n))
    return rng.binomial(n, truth) if kind == "proportion" else rng.poisson(n * truth)


def _posterior(kind, parts, n, y):
    """Weights and parameters, with a row for each component."""
    weight, first, second = np.array(parts).T[:, :, None]
    if kind == "proportion":
        fit, after = stats.betabinom.logpmf(y, n, first, second), (first + y, second + n - y)
    elif kind == "rate":
        fit, after = stats.nbinom.logpmf(y, first, second / (second + n)), (first + y, second + n)
    else:
        fit = stats.norm.logpdf(y, first, np.hypot(second, SD / np.sqrt(n)))
        variance = 1 / (second**-2 + n / SD**2)
        after = variance * (first / second**2 + n * y / SD**2), np.sqrt(variance)
    return special.softmax(np.log(weight) + fit, axis=0), *np.broadcast_arrays(*after)


def succeeds(kind, priors, n, criteria, y):
    """For each simulated trial."""
    values, rows = {}, {}
    for arm in "ab":
        distinct, rows[arm] = np.unique(y[arm], return_inverse=True)
        values[arm] = _posterior(kind, priors[arm], n[arm], distinct)
    _, first, second = values["a"]
    weights, *of_b = values["b"]
    met = np.ones(len(y["a"]), bool)
    for quantity, side, bound, threshold in criteria:
        if quantity in values:
            own, *shapes = values[quantity]
            above = (own * _frozen(kind, *shapes).sf(bound)).sum(0)[rows[quantity]]
        elif kind == "mean":
            z = (first[:, rows["a"]] - of_b[0][:, rows["b"]] - bound) / np.hypot(
                second[:, :1], of_b[1][:, :1]
            )
            above = (weights[:, rows["b"]] * special.ndtr(z)).sum(0)
        else:
            free = np.linspace(-16, 16 if kind == "proportion" else 4, 1601)[:, None]
            x = special.expit(free) if kind == "proportion" else np.exp(free)
            masses = np.diff((weights * _frozen(kind, *of_b).cdf(x[..., None])).sum(1), axis=0)
            tails = 1 - _frozen(kind, first, second).cdf(
                EDGES[quantity]((x[1:] + x[:-1]) / 2, bound)
            )
            above = (tails.T @ masses)[rows["a"], rows["b"]]
        met &= (above if side > 0 else 1 - above) >= threshold
    return met


def errors(kind, seed, more_patients=0):
    """Of a design's power, probability of success and a blend of the two, in standard errors."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    pilot = 0.0
    # A design that always or never succeeds would test nothing.
    while not 0.1 < pilot < 0.9:
        priors, n, criteria, truth = generated(kind, rng)
        y = {arm: outcomes(kind, n[arm], np.full(200, truth[arm]), rng) for arm in "ab"}
        pilot = succeeds(kind, priors, n, criteria, y).mean()
    families = {arm: family(kind, parts) for arm, parts in priors.items()}
    trial = plan(
        families, {arm: n[arm] + more_patients for arm in n}, claims(criteria), control="b"
    )

    def error(truths, exact):
        y = {arm: outcomes(kind, n[arm], truths[arm], rng) for arm in "ab"}
        share = succeeds(kind, priors, n, criteria, y).mean()
        return (share - exact) / np.sqrt((exact * (1 - exact) + 5 / TRIALS) / TRIALS)

    fixed = {arm: np.full(TRIALS, value) for arm, value in truth.items()}
    believed = {arm: drawn(kind, priors[arm], TRIALS, rng) for arm in "ab"}
    return np.array(
        [
            error(fixed, trial.power(**truth)),
            error(believed, trial.probability_of_success()),
            error(believed | {"b": fixed["b"]}, trial.probability_of_success(b=truth["b"])),
        ]
    )
