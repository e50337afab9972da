"""Trials, histories and worths by enumeration and plain quadrature, on NumPy and SciPy alone.

A prior is a list of (weight, first, second): a beta's shapes, a gamma's shape and rate, or a
normal's mean and sd. One observation of a mean has an sd of 1.
"""

from typing import NamedTuple

import numpy as np
from scipy import signal, special, stats

#: An outcome whose probability is this near to the threshold is counted both ways.
DOUBT = 2e-5
FREE = {"proportion": special.logit, "rate": np.log, "mean": np.asarray}
BACK = {"proportion": special.expit, "rate": np.exp, "mean": np.asarray}


class Rule(NamedTuple):
    """Success takes P(side × (quantity − bound) > 0) ≥ threshold."""

    quantity: str
    side: int
    bound: float
    threshold: float

    def edge(self, b):
        """The value of a at which the quantity equals the bound."""
        if self.quantity == "odds(a) / odds(b)":
            return self.bound * b / (1 - b + self.bound * b)
        return b * self.bound if self.quantity == "a / b" else b + self.bound


def _log_evidence(kind, first, second, n, y):
    if kind == "proportion":
        ways = -np.log(n + 1) - special.betaln(y + 1, n - y + 1)
        return ways + special.betaln(first + y, second + n - y) - special.betaln(first, second)
    if kind == "rate":
        ways = -np.log(first + y) - special.betaln(first, y + 1)
        return ways - first * np.log1p(n / second) - y * np.log1p(second / n)
    variance = second**2 + 1 / n
    return -((y - first) ** 2 / variance + np.log(2 * np.pi * variance)) / 2


def updated(kind, prior, n, y):
    """Weights and the two parameters, with a row for each component and a column for each y."""
    weight, first, second = np.array(prior, float).T[:, :, None]
    if kind == "mean":
        precision = second**-2 + n
        after = (first / second**2 + n * y) / precision, precision**-0.5
    else:
        after = first + y, second + n - (y if kind == "proportion" else 0)
    weight = special.softmax(np.log(weight) + _log_evidence(kind, first, second, n, y), axis=0)
    return np.broadcast_arrays(weight, *after)


def learnt(kind, prior, n, y):
    return np.hstack(updated(kind, prior, n, y)).tolist()


def _cdf(kind, first, second, x):
    if kind == "proportion":
        return special.betainc(first, second, np.clip(x, 0, 1))
    if kind == "rate":
        return special.gammainc(first, second * np.maximum(x, 0))
    return special.ndtr((x - first) / second)


def cdf(kind, prior, x):
    return sum(weight * _cdf(kind, first, second, x) for weight, first, second in prior)


def _log_density(kind, first, second, eta):
    """On the logit, log or own scale."""
    if kind == "proportion":
        logs = first * special.log_expit(eta) + second * special.log_expit(-eta)
        return logs - special.betaln(first, second)
    if kind == "rate":
        return first * (eta + np.log(second)) - second * np.exp(eta) - special.gammaln(first)
    return -(((eta - first) / second) ** 2) / 2 - np.log(second * np.sqrt(2 * np.pi))


def _outcomes(kind, n, truth):
    """Those of any weight, and their probabilities. ``truth`` is a belief or some true values."""
    believed = isinstance(truth, list)
    if kind == "mean":
        parts = truth if believed else [(1, value, 0) for value in np.ravel(truth)]
        _, means, sds = np.array(parts, float).T
        sds = np.hypot(sds, n**-0.5)
        step = min(sds.min(), n**-0.5) / 8
        y = np.arange((means - 7 * sds).min(), (means + 7 * sds).max(), step)
        masses = step * stats.norm.pdf(y, means[:, None], sds[:, None])
        return y, np.array(parts)[None, :, 0] @ masses if believed else masses
    if believed:
        y = np.arange(n + 1 if kind == "proportion" else 20_000)
        masses = sum(w * np.exp(_log_evidence(kind, *shapes, n, y)) for w, *shapes in truth)[None]
    else:
        truth = np.ravel(truth)[:, None]
        most = n * truth.max() + 8 * np.sqrt(n * truth.max()) + 15
        y = np.arange(int(min(n, most) if kind == "proportion" else most) + 1)
        masses = stats.poisson.pmf(y, n * truth) if kind == "rate" else stats.binom.pmf(y, n, truth)
    kept = masses.max(0) > 1e-11
    return y[kept], masses[:, kept]


def exceeds(kind, rule, after_a, after_b):
    """P(quantity > bound) for counts, with a row for each posterior of a and a column for b's."""
    if kind == "rate" and (rule.quantity == "a / b" or not rule.bound):
        ratio = rule.edge(1.0)
        return sum(
            np.outer(v, w) * special.betainc(c, a[:, None], d[0] / (d[0] + ratio * b[0]))
            for v, a, b in zip(*after_a, strict=True)
            for w, c, d in zip(*after_b, strict=True)
        )
    # Panels over b that resolve the narrowest posterior, and end where a's edge leaves its range.
    _, first, second = after_b
    total = max(np.max(each[1] + each[2] * (kind == "proportion")) for each in (after_a, after_b))
    if kind == "proportion":
        even = np.sin(np.linspace(0, np.pi / 2, int(1.6 * np.sqrt(total)) + 8)[1:-1]) ** 2
        low = stats.beta.ppf(1e-10, first, second).min()
        high = min(stats.beta.isf(1e-10, first, second).max(), 1 - 1e-15)
    else:
        low = stats.gamma.ppf(1e-10, first, scale=1 / second).min()
        high = stats.gamma.isf(1e-10, first, scale=1 / second).max()
        step = max(second.max(), after_a[2].max()) ** -0.5
        even = np.arange(step, np.sqrt(high), step) ** 2
    free, tail = FREE[kind], np.array([0.5, 1, 2, 3, 5, 8, 12, 18, 26])
    cuts = [free(even), free(even[0]) - tail, free(even[-1]) + tail, free([low, high])]
    if rule.quantity == "a - b":
        ends = np.add.outer(
            [-rule.bound, 1 - rule.bound], np.outer([-1, 1], 0.1 ** np.arange(2, 7))
        )
        cuts.append(free(ends[(low < ends) & (ends < high)]))
    cuts = np.unique(np.concatenate(cuts).clip(*free([low, high])))
    nodes, widths = special.roots_legendre(6)
    half = np.diff(cuts)[:, None] / 2
    eta = (cuts[:-1, None] + half * (1 + nodes)).reshape(-1, 1)
    masses = (half * widths).reshape(-1, 1) * sum(
        w * np.exp(_log_density(kind, c, d, eta)) for w, c, d in zip(*after_b, strict=True)
    )
    assert abs(masses.sum(0) - 1).max() < DOUBT / 2
    return 1 - cdf(kind, zip(*after_a, strict=True), rule.edge(BACK[kind](eta))).T @ masses


def _met(rule, above, slack):
    return (above if rule.side > 0 else 1 - above) >= rule.threshold + slack


def _critical_means(rule, priors, n, y_b):
    """By bisection, the mean of a at which the rule turns, for each mean of b."""
    after_b = updated("mean", priors["b"], n["b"], y_b) if "b" in priors else [[1], [0], [0]]
    low, high = np.full(len(y_b), -1e5), np.full(len(y_b), 1e5)
    for _ in range(48):
        middle = (low + high) / 2
        above = sum(
            v * w * special.ndtr((a - c - rule.bound) / np.hypot(b, d))
            for v, a, b in zip(*updated("mean", priors["a"], n["a"], middle), strict=True)
            for w, c, d in zip(*after_b, strict=True)
        )
        turned = _met(rule, above, 0) == (rule.side > 0)
        low, high = np.where(turned, low, middle), np.where(turned, middle, high)
    return high


def chance(kind, rule, priors, n, truths):
    """The least and the most that the chance of success can be, for each set of true values."""
    y_b, of_b = _outcomes(kind, n["b"], truths["b"]) if "b" in n else ([0], np.ones((1, 1)))
    if kind == "mean":
        critical, truth = _critical_means(rule, priors, n, y_b), truths["a"]
        parts = truth if isinstance(truth, list) else [(1, np.ravel(truth)[:, None], 0)]
        spread = [(w, mean, np.hypot(sd, n["a"] ** -0.5)) for w, mean, sd in parts]
        below = (cdf(kind, spread, critical) * of_b).sum(1)
        return np.array(2 * [1 - below if rule.side > 0 else below])
    y_a, of_a = _outcomes(kind, n["a"], truths["a"])
    after_a = updated(kind, priors["a"], n["a"], y_a)
    if "b" in n:
        above = exceeds(kind, rule, after_a, updated(kind, priors["b"], n["b"], y_b))
    else:
        above = 1 - cdf(kind, zip(*after_a, strict=True), rule.bound)[:, None]
    doubt = DOUBT if "b" in n else 1e-8
    return np.array([(of_a @ _met(rule, above, s) * of_b).sum(1) for s in (doubt, -doubt)])


def one_arm_powers(kind, rule, prior, sizes, truth):
    """At every size at once."""
    most = sizes.max() * truth + 8 * np.sqrt(sizes.max() * truth) + 15
    n, y = np.meshgrid(sizes, np.arange(int(most)), indexing="ij")
    masses = stats.poisson.pmf(y, n * truth) if kind == "rate" else stats.binom.pmf(y, n, truth)
    kept = masses > 1e-12
    above = 1 - cdf(kind, zip(*updated(kind, prior, n[kept], y[kept]), strict=True), rule.bound)
    masses[kept] *= _met(rule, above, -1e-9)
    return masses.sum(1)


def unit_information(kind, eta):
    if kind == "proportion":
        return special.expit(eta) * special.expit(-eta)
    return np.exp(eta) if kind == "rate" else np.ones_like(eta)


def elir(kind, prior):
    """From its definition, by differences. It exists if no shape is below 1."""
    weight, first, second = np.array(prior, float).T[:, :, None]
    if kind == "mean":
        peaks, widths = first, second
    else:
        peaks = np.log(first / second)
        widths = np.sqrt(1 / first + (1 / second if kind == "proportion" else 0))
    eta = np.unique(peaks + widths * np.sinh(np.linspace(-4.2, 4.2, 3001)))
    step = widths.min() / 50
    logs = [
        special.logsumexp(_log_density(kind, first, second, eta + shift), axis=0, b=weight)
        for shift in (-step, 0, step)
    ]
    curvature = (2 * logs[1] - logs[0] - logs[2]) / step**2
    # Rounding swamps the curvature far out, where it is the components' own.
    kept = logs[1] > logs[1].max() - 16
    ratio = np.exp(logs[1]) * curvature / unit_information(kind, eta)
    return np.trapezoid(ratio[kept], eta[kept])


class Predictive(NamedTuple):
    eta: np.ndarray
    masses: np.ndarray
    heterogeneity: float

    def cdf(self, eta):
        return np.interp(eta, self.eta + (self.eta[1] - self.eta[0]) / 2, self.masses.cumsum())

    def median(self):
        return np.interp(0.5, self.cdf(self.eta), self.eta)

    def information(self):
        """Fisher's, about a shift of the whole distribution."""
        return 4 * np.sum(np.gradient(np.sqrt(self.masses), self.eta) ** 2)


def predictive(kind, y, size, centre, centre_sd, heterogeneity_sd):
    """A new study's parameter and the median of tau, by convolutions on an even grid."""
    y, size = np.c_[y], np.c_[size]
    own = y if kind == "mean" else FREE[kind]((y + 0.5) / (size + (kind == "proportion")))
    finest = size.min()
    if kind != "mean":
        finest = np.max(np.minimum(y, size - y) + 1 if kind == "proportion" else y + 1) ** -0.5
    reach = 16 * heterogeneity_sd + (8 * size.max() if kind == "mean" else 22)
    step = min(finest, heterogeneity_sd / 2) / 16
    eta = np.arange(own.min() - reach, own.max() + reach, step)
    if kind == "mean":
        logs = stats.norm.logpdf(y, eta, size)
    elif kind == "rate":
        logs = y * eta - size * np.exp(eta)
    else:
        logs = y * special.log_expit(eta) + (size - y) * special.log_expit(-eta)
    likelihoods = np.exp(logs - logs.max(1, keepdims=True))
    edges = heterogeneity_sd / 8 * np.sinh(np.linspace(0, np.arcsinh(48), 61))
    taus = heterogeneity_sd / 8 * np.sinh(np.linspace(0, np.arcsinh(48), 121)[1::2])
    new, weights = 0, []
    for tau, width in zip(taus, np.diff(edges), strict=True):
        half = int(7 * tau / step) + 1
        kernel = special.softmax(-((step * np.arange(-half, half + 1) / tau) ** 2) / 2)
        padded = np.pad(likelihoods, [(0, 0), (half, half)], mode="edge")
        each = signal.fftconvolve(padded, kernel[None], "valid", axes=1).clip(0)
        log_prior = -(((eta - centre) / centre_sd) ** 2 + (tau / heterogeneity_sd) ** 2) / 2
        joint = width * np.exp(log_prior) * each.prod(0)
        new = new + signal.fftconvolve(joint, kernel, "same").clip(0)
        weights.append(joint.sum())
    median = np.interp(0.5, np.r_[0, np.cumsum(weights)] / np.sum(weights), edges)
    return Predictive(eta, new / new.sum(), median)


def log_odds_ratio_below(table, x):
    """P(log odds ratio < x) from a table's own likelihood, with flat priors on both logits."""
    (a, b), (c, d) = table
    eta = np.linspace(-40, 40, 16001)
    masses = special.softmax(_log_density("proportion", c, d, eta))
    return masses @ special.betainc(a, b, special.expit(eta + x))
