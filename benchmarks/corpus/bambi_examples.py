"""Formulas from Bambi's examples, all under Bambi's default priors."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from benchmarks.corpus.entry import entry
from benchmarks.corpus.multilevel import houses


def model(formula, columns, **options):
    import bambi

    formula = bambi.Formula(*formula) if isinstance(formula, list) else formula
    return bambi.Model(formula, pd.DataFrame(columns), **options)


@entry("party_id:age[independent] < 0", "Bambi's examples, logistic regression on the ANES")
def bambi_logistic(rng):
    party, age = rng.integers(3, size=90), rng.integers(18, 90, 90)
    log_odds = np.array([1.7, 1.4, -1])[party] + np.array([0.01, -0.03, -0.03])[party] * age
    columns = {
        "vote": np.where(rng.random(90) < expit(log_odds), "clinton", "trump"),
        "party_id": np.array(["democrat", "independent", "republican"])[party],
        "age": age,
    }
    return model("vote['clinton'] ~ party_id + party_id:age", columns, family="bernoulli")


@entry("floor < 0", "Bambi's examples, radon")
def bambi_radon(rng):
    county, floor, log_radon = houses(rng)
    columns = {"log_radon": log_radon, "floor": floor, "county": [f"c{k:02}" for k in county]}
    return model("log_radon ~ 1 + floor + (1|county)", columns)


@entry("Days > 5", "Bambi's examples, the sleep study")
def bambi_sleep(rng):
    subject, days = np.repeat(np.arange(8), 10), np.tile(np.arange(10.0), 8)
    mean = rng.normal(250, 25, 8)[subject] + rng.normal(10, 6, 8)[subject] * days
    columns = {"Reaction": rng.normal(mean, 26), "Days": days, "Subject": 308 + subject}
    return model("Reaction ~ 1 + Days + (Days | Subject)", columns, categorical="Subject")


@entry("length[Invertebrates] < 0", "Bambi's examples, categorical regression")
def bambi_categorical(rng):
    length = rng.uniform(1.2, 3.9, 60)
    shares = softmax(np.column_stack([0 * length, 4 - 2.2 * length, 0.1 * length - 1.3]), axis=1)
    columns = {
        "choice": [rng.choice(["Fish", "Invertebrates", "Other"], p=share) for share in shares],
        "length": length,
        "sex": rng.choice(["Female", "Male"], 60),
    }
    return model("choice ~ length + sex", columns, family="categorical")


@entry("color_id[1] > 0.5", "Bambi's examples, survival of cats until adoption")
def bambi_survival(rng):
    black = rng.binomial(1, 0.3, 60)
    adopted, left = rng.exponential(55 + 10 * black), rng.exponential(90, 60)
    columns = {
        "months": np.minimum(adopted, left) / 31,
        "adopt": np.where(adopted <= left, "none", "right"),
        "color_id": black,
    }
    options = {"family": "exponential", "link": "log", "categorical": "color_id"}
    return model("censored(months, adopt) ~ 0 + color_id", columns, **options)


@entry("alpha_x > 0", "Bambi's examples, distributional models")
def bambi_distributional(rng):
    x = rng.uniform(-1.5, 1.5, 60)
    shape = np.exp(0.5 + 1.5 * x)
    columns = {"x": x, "y": rng.gamma(shape, np.exp(1 + 0.5 * x) / shape)}
    return model(["y ~ x", "alpha ~ x"], columns, family="gamma", link="log")


@entry("action < 0", "Bambi's examples, ordinal regression on the trolley problems")
def bambi_ordinal(rng):
    action, intention, contact = rng.binomial(1, [0.45, 0.45, 0.25], (80, 3)).T
    latent = rng.logistic(-0.9 * action - 0.3 * intention - 0.4 * contact - intention * contact)
    response = np.searchsorted([-2.6, -1.9, -1.3, -0.3, 0.4, 1.3], latent) + 1
    columns = {"action": action, "intention": intention, "contact": contact}
    columns["response"] = pd.Categorical(response, ordered=True)
    formula = "response ~ 0 + action + intention + contact + action:intention + contact:intention"
    return model(formula, columns, family="cumulative")
