"""Exact inference beside conjugate-models and PreliZ, from the prior's numbers to the interval."""

from benchmarks.timing import OURS, PEER, process, row, statements

_DATA = """
import numpy as np
rng = np.random.default_rng(11)
means, counts = rng.normal(3, 2, 10**6), rng.binomial(4000, 0.3, 10**6) * 1.0
times = rng.exponential(2, (10**6, 1))
X = np.column_stack([np.ones(200), rng.normal(size=(200, 4))])
y, rows = X @ rng.normal(size=5) + rng.normal(size=200), rng.normal(size=(200, 3))
many_rows, many_y = rng.normal(size=(10_000, 200, 3)), y + rng.normal(size=(10_000, 200))
cov, zero = np.eye(3) + 0.3, np.zeros(3)
"""
_OURS = "from conjugate import *" + _DATA
_THEIRS = (
    "from conjugate.models import *\nfrom conjugate.distributions import *\nfrom scipy import stats"
    + _DATA
)


def _ours(prior, update, label="theta"):
    return f"{prior}.{update}.marginal({label!r}).interval(0.95)"


def _theirs(update):
    return f"{update}.dist.interval(0.95)"


def _scalar_families(mean, count, time):
    """Each family's call on both sides, for one data set or for arrays of them."""
    row = f"np.asarray({mean})[..., None]"
    return {
        "NormalKnownVariance": (
            _ours(
                "NormalKnownVariance(1.9, sd=0.95, data_sd=1.3)",
                f"update_summary(n=9, mean={mean})",
            ),
            _theirs(
                f"normal_known_variance(x_total=9 * {mean}, n=9, var=1.69, prior=Normal(1.9, 0.95))"
            ),
        ),
        "NormalInverseGamma": (
            _ours("NormalInverseGamma(1.9, 2, 3, 0.5)", f"update_summary(n=9, mean={mean}, var=2)"),
            f"p = normal(x_total=9 * {mean}, x2_total=16 + 9 * {mean}**2, n=9, "
            "prior=NormalInverseGamma(mu=1.9, alpha=1.5, beta=0.75, nu=2)); "
            "stats.t.interval(0.95, 2 * p.alpha, p.mu, np.sqrt(p.beta / (p.alpha * p.nu)))",
        ),
        "NormalKnownMean": (
            _ours("NormalKnownMean(3, 0.5, 1.9)", f"update({row})", "sigma2"),
            _theirs(
                f"normal_known_mean(x_total={mean}, x2_total={mean}**2, n=1, mu=1.9, prior=InverseGamma(1.5, 0.75))"
            ),
        ),
        "BetaBinomial": (
            _ours("BetaBinomial(2.5, 7)", f"update_summary(successes={count}, trials=4000)"),
            _theirs(f"binomial_beta(n=4000, x={count}, prior=Beta(2.5, 7))"),
        ),
        "BetaNegativeBinomial": (
            _ours(
                "BetaNegativeBinomial(2.5, 7)",
                f"update(np.asarray({count})[..., None], successes=50)",
            ),
            _theirs(f"negative_binomial_beta(r=50, n=1, x={count}, prior=Beta(2.5, 7))"),
        ),
        "GammaPoisson": (
            _ours("GammaPoisson(3.5, 0.7)", f"update_summary(total={count}, exposure=40)"),
            _theirs(f"poisson_gamma(x_total={count}, n=40, prior=Gamma(3.5, 0.7))"),
        ),
        "GammaExponential": (
            _ours("GammaExponential(3.5, 0.7)", f"update({time})"),
            _theirs(f"exponential_gamma(x_total=np.sum({time}, -1), n=1, prior=Gamma(3.5, 0.7))"),
        ),
    }


# The peer gives no marginals of these, so its side finishes in SciPy.
_VECTOR_FAMILIES = {
    "DirichletMultinomial": (
        _ours("DirichletMultinomial([1, 2, 3])", "update([7, 3, 9])", "theta[1]"),
        "a = multinomial_dirichlet(x=np.array([7, 3, 9]), prior=Dirichlet(np.array([1, 2, 3]))).alpha; "
        "stats.beta.interval(0.95, a[1], a.sum() - a[1])",
    ),
    "MultivariateNormalKnownCovariance": (
        _ours("MultivariateNormalKnownCovariance(zero, cov, cov)", "update(rows)", "theta[1]"),
        "p = multivariate_normal_known_covariance(n=200, x_bar=rows.mean(0), cov=cov, "
        "prior=MultivariateNormal(zero, cov)); stats.norm.interval(0.95, p.mu[1], p.cov[1, 1] ** 0.5)",
    ),
    "NormalInverseWishart": (
        _ours("NormalInverseWishart(zero, 2, 6, cov)", "update(rows)", "theta[1]"),
        "p = multivariate_normal(X=rows, prior=NormalInverseWishart(zero, 2, 6, cov)); "
        "stats.t.interval(0.95, p.nu - 2, p.mu[1], (p.psi[1, 1] / p.kappa / (p.nu - 2)) ** 0.5)",
    ),
    "LinearRegression": (
        _ours("LinearRegression(np.zeros(5), np.eye(5), 3, 0.5)", "update(y, X=X)", "beta[1]"),
        "p = linear_regression(X=X, y=y, prior=NormalInverseGamma(mu=np.zeros(5), alpha=1.5, "
        "beta=0.75, delta_inverse=np.eye(5))); "
        "stats.t.interval(0.95, 2 * p.alpha, p.mu[1], (p.beta / p.alpha * p.delta_inverse[1, 1]) ** 0.5)",
    ),
}

# The peer takes one data set at a time, so its side is a loop.
_VECTOR_BATCHES = {
    name: (
        ours.replace("update(rows)", "update(many_rows)").replace("update(y,", "update(many_y,"),
        f"for rows, y in zip(many_rows, many_y): {theirs}",
    )
    for name, (ours, theirs) in _VECTOR_FAMILIES.items()
    if name != "DirichletMultinomial"
}

_SKEWED = {
    "a beta": ("Beta(3.7, 11.2)", "Beta(3.7, 11.2)"),
    "a gamma": ("Gamma(3.7, 1.2)", "Gamma(3.7, 1.2)"),
    "an inverse gamma": ("InverseGamma(3.7, 1.2)", "InverseGamma(3.7, 1.2)"),
}


def _side_by_side(title, pairs, first_target, other_target):
    ours, theirs = zip(*pairs.values(), strict=True)
    times = zip(
        pairs, statements(OURS, _OURS, ours), statements(PEER, _THEIRS, theirs), strict=True
    )
    return [
        row(
            f"{title}: {name}", mine, "conjugate-models", peers, other_target if i else first_target
        )
        for i, (name, mine, peers) in enumerate(times)
    ]


def _hdis():
    ours = [f"{mine}.hdi(0.95)" for mine, _ in _SKEWED.values()] + ["Beta(a, 11.2).hdi(0.95)"]
    setup = (
        "import numpy as np\nfrom conjugate.distributions import *\na = np.linspace(2, 50, 10_000)"
    )
    *ours, batch = statements(OURS, setup, ours)
    theirs = statements(
        PEER,
        "from preliz import *",
        [f"{peers}.hdi(0.95, fmt='none')" for _, peers in _SKEWED.values()],
    )
    return [
        *(
            row(f"HDI of {name}", *(mine, "PreliZ", peers), 5)
            for name, mine, peers in zip(_SKEWED, ours, theirs, strict=True)
        ),
        row(
            "HDIs of 10,000 betas in one call", batch, "PreliZ, 10,000 × one", 10_000 * theirs[0], 5
        ),
    ]


def run():
    one = _scalar_families("1.804", "1190", "[2.3]") | _VECTOR_FAMILIES
    imports = (
        process(python, "-c", code, repeats=5)
        for python, code in ((OURS, "import conjugate"), (PEER, "import conjugate.models"))
    )
    return [
        *_side_by_side("one update and interval", one, 5, 2),
        *_side_by_side(
            "a million updates and intervals", _scalar_families("means", "counts", "times"), 2, 1
        ),
        *_side_by_side("10,000 updates and intervals", _VECTOR_BATCHES, 2, 2),
        *_hdis(),
        row(
            "`import conjugate`, as a process", next(imports), "conjugate-models", next(imports), 3
        ),
    ]
