"""Hold the prior check of a model against closed forms and published values.

python -m benchmarks.model_prior_errors families [--seeds 5]
python -m benchmarks.model_prior_errors published [--data body_fat.csv]
python -m benchmarks.model_prior_errors corpus [--reports FOLDER] [NAME...]
"""

import argparse
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm

import conjugate as cj
import reports
from benchmarks.corpus import CORPUS
from benchmarks.tables import markdown
from validation import check_prior

Y = np.array([1.2, 2.4, 1.3, 1.3, 0.1, 1.0, 1.8, 0.8, 4.6, 1.4, -0.9, 0.3])
COUNTS = np.array([3, 0, 2, 5, 1, 4, 2, 2])
X = np.c_[np.ones(12), [0.3, 1.1, 0.9, 0.2, -0.4, 0.8, 0.5, -0.6, 1.9, 1.2, -0.2, 0.9]]
PRECISION = np.array([[0.5, 0.3], [0.3, 0.8]])


def _beta_binomial():
    pm.Binomial("y", 6, pm.Beta("theta", 4, 6), observed=COUNTS)


def _beta_negative_binomial():
    pm.NegativeBinomial("y", n=3, p=pm.Beta("theta", 3, 5), observed=COUNTS)


def _gamma_poisson():
    pm.Poisson("y", pm.Gamma("theta", 3, 2), observed=COUNTS)


def _gamma_exponential():
    pm.Exponential("y", pm.Gamma("theta", 3, 2), observed=abs(Y))


def _known_variance():
    pm.Normal("y", pm.Normal("theta", 0.2, 1.5), 2, observed=Y)


def _known_mean():
    pm.Normal("y", 1, pm.math.sqrt(pm.InverseGamma("sigma2", 3, 4.5)), observed=Y)


def _normal_inverse_gamma():
    sigma2 = pm.InverseGamma("sigma2", 3, 4.5)
    theta = pm.Normal("theta", 0.2, pm.math.sqrt(sigma2 / 2))
    pm.Normal("y", theta, pm.math.sqrt(sigma2), observed=Y)


def _regression():
    sigma2 = pm.InverseGamma("sigma2", 3, 4.5)
    beta = pm.MvNormal("beta", [0.5, 0.1], cov=sigma2 * np.linalg.inv(PRECISION))
    pm.Normal("y", X @ beta, pm.math.sqrt(sigma2), observed=Y)


def _mixture():
    parts = [pm.Beta.dist(20, 20), pm.Beta.dist(1, 1)]
    pm.Binomial("y", 6, pm.Mixture("theta", [0.8, 0.2], parts), observed=COUNTS)


#: The family, its data and design, a claim, and the same model in PyMC.
FAMILIES = [
    (cj.BetaBinomial(4, 6), COUNTS, {"trials": 6}, "theta > 0.26", _beta_binomial),
    (
        cj.BetaNegativeBinomial(3, 5),
        COUNTS,
        {"successes": 3},
        "theta > 0.37",
        _beta_negative_binomial,
    ),
    (cj.GammaPoisson(3, 2), COUNTS, {}, "theta > 1.3", _gamma_poisson),
    (cj.GammaExponential(3, 2), abs(Y), {}, "theta < 1.3", _gamma_exponential),
    (cj.NormalKnownVariance(0.2, sd=1.5, data_sd=2), Y, {}, "theta > 0", _known_variance),
    (cj.NormalKnownMean(6, 1.5, 1), Y, {}, "sigma2 < 4.5", _known_mean),
    (cj.NormalInverseGamma(0.2, 2, 6, 1.5), Y, {}, "theta > 0.2", _normal_inverse_gamma),
    (
        cj.LinearRegression([0.5, 0.1], precision=PRECISION, nu=6, s2=1.5),
        Y,
        {"X": X},
        "beta[1] > 0",
        _regression,
    ),
    (
        cj.Mixture([0.8, 0.2], [cj.BetaBinomial(20, 20), cj.BetaBinomial(1, 1)]),
        COUNTS,
        {"trials": 6},
        "theta > 0.31",
        _mixture,
    ),
]


def _own_tipping_points(check, label):
    """By name. A width that is only a multiple of the stated one counts as the sd."""
    found = {}
    for point in check.tipping_points:
        if point.variable == label and math.isfinite(point.value):
            name = "sd" if point.quantity in ("width", "sd") else point.quantity
            unit = point.stated if name == "sd" else 1
            found.setdefault(name, []).append((point.value / unit, point.error / unit))
    return found


def gaps(exact, sampled):
    """Each figure's distance from the closed form, in its own stated errors; nan if missing."""
    label = exact.claim.label
    found = {
        "probability": [
            (sampled.claim_probability - exact.claim_probability) / sampled.claim_probability_error
        ],
        "Bayes factor": [(sampled.bayes_factor - exact.bayes_factor) / sampled.evidence.error],
        "tipping point": [],
    }
    ours = _own_tipping_points(sampled, label)
    for name, points in _own_tipping_points(exact, label).items():
        # A prior that is no mixture has no weight among its hyperparameters.
        if name != "weight" or exact.mixture_weights:
            for value, _ in points:
                near = min(ours.get(name, [(math.nan, 1)]), key=lambda each: abs(each[0] - value))
                found["tipping point"].append((near[0] - value) / near[1])
    return found


def families(seeds):
    lines, everything = [], []
    for family, y, design, claim, write in FAMILIES:
        exact = check_prior(family, y, claim, **design)
        with pm.Model() as model:
            write()
        runs = [gaps(exact, check_prior(model, claim=claim, seed=seed)) for seed in range(seeds)]
        found = [np.concatenate([run[name] for run in runs]) for name in runs[0]]
        everything += found
        cells = [
            f"{np.nanmax(abs(z), initial=0):.1f} ({np.isfinite(z).sum()} of {z.size})"
            for z in found
        ]
        lines.append([type(family).__name__, *cells])
        print(lines[-1], flush=True)
    z = np.concatenate(everything)
    z = z[np.isfinite(z)]
    print(markdown(["largest gap, in errors (figures found)", *runs[0]], lines))
    spread, within = np.sqrt(np.mean(z**2)), np.mean(abs(z) < 2)
    print(f"{z.size} gaps: root mean square {spread:.2f}, {within:.1%} within 2")


def _sample(n, mean, sd):
    z = np.linspace(-1, 1, n)
    return mean + sd * z / z.std(ddof=1)


def published(data):
    y = "9.5 10.2 9.1 9.1 10.3 10.9 11.7 10.3 9.6 8.6 9.1 11.1 9.3 10.5 9.7 10.3 10.0 9.8 9.6 8.3 10.2 9.8 10.0 10.0 9.1"  # noqa: E501
    with pm.Model() as model:
        mu, sigma = pm.Normal("mu", 0, 1), pm.HalfNormal("sigma", 2.5)
        pm.Normal("y", mu, sigma, observed=np.array(y.split(), float))
    print("priorsense (mu 0.39, 0.56; sigma 0.29, 0.53):", check_prior(model, seed=1).sensitivity)

    with pm.Model() as model:
        mu, sigma = pm.Flat("mu"), pm.math.exp(pm.Flat("log_sigma"))
        delta = pm.HalfCauchy("delta", 0.707)
        pm.Normal("first", mu + delta * sigma, sigma, observed=_sample(25, 10.88, 4.323579))
        pm.Normal("second", mu, sigma, observed=_sample(24, 15.291667, 6.375764))
    print("JASP (0.0853917):", check_prior(model, claim="delta != 0", seed=1).evidence)

    if data:
        table = pd.read_csv(data)
        X = table.drop(columns="siri") - table.drop(columns="siri").mean()
        with pm.Model(coords={"predictor": list(X)}) as model:
            b = pm.Normal("b", 0, 1, dims="predictor")
            a = pm.StudentT("a", nu=3, mu=0, sigma=9.2)
            sigma = pm.HalfStudentT("sigma", nu=3, sigma=9.2)
            pm.Normal("siri", a + X.values @ b, sigma, observed=table["siri"].values)
        check = check_prior(model, claim="b[wrist] < 0", seed=1)
        flagged = {k: v for k, v in check.sensitivity.items() if v.prior >= 0.05}
        print("body fat (wrist alone, 0.11, 0.16):", flagged)
        (row,) = (row for row in check.alternatives if row.name == "narrower b")
        print("at sd 0.25 (0.954):", row.claim_probability, row.claim_probability_error, row.method)


def corpus(names, folder):
    for name in names or CORPUS:
        check = check_prior(CORPUS[name].build(), claim=CORPUS[name].claim, seed=1)
        trouble = check.fit.trouble.kind if check.fit.trouble else "sound"
        print(name, trouble, f"{check.refits} refits", sorted(check.unanswered), flush=True)
        if folder:
            Path(folder, f"{name}.txt").write_text(repr(check), encoding="utf-8")
            Path(folder, f"{name}.html").write_text(reports.render(check), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["families", "published", "corpus"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--data")
    parser.add_argument("--reports")
    args = parser.parse_intermixed_args()
    if args.part == "families":
        families(args.seeds)
    elif args.part == "published":
        published(args.data)
    else:
        corpus(args.names, args.reports)
