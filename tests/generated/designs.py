"""Designs that nobody picked, and what is wrong with our answers for them.

A seed fixes a design. The oracle works in natural units, and we are given the design in others.
"""

import math
import re
from dataclasses import dataclass, field

import numpy as np
from hypothesis import strategies as st
from scipy import special

from conjugate import BetaBinomial, GammaPoisson, InputError, Mixture, NormalKnownVariance
from tests.generated import design_oracle as oracle
from tests.generated.design_oracle import Rule
from validation import check_prior, history, plan

KINDS = ("proportion", "rate", "mean")
#: A plan's sums and integrals are good to about 1e-6, and so are the oracle's.
ACCURACY = 1e-5


@dataclass
class Audit:
    question: str
    figures: int = 0
    faults: list = field(default_factory=list)
    unanswered: str | None = None
    #: Errors that the oracle measured, over those that were stated.
    error_ratios: list = field(default_factory=list)

    def within(self, what, value, low, high):
        self.figures += 1
        if value is None or not low <= value <= high:
            self.faults.append(f"{what} is {value}, not from {low} to {high}")

    def near(self, what, value, right, slack):
        self.within(what, value, np.min(right) - slack, np.max(right) + slack)

    def true(self, what, holds):
        self.within(what, bool(holds), True, True)


@dataclass(frozen=True)
class Outcome:
    """Turns the oracle's numbers into ours. A parameter is multiplied by ``unit``."""

    kind: str
    #: A typical value of the parameter, and the size that holds about one event.
    level: float
    per_event: float
    unit: float

    @classmethod
    def drawn(cls, rng, kinds=KINDS):
        kind = str(rng.choice(kinds))
        unit = 1.0 if kind == "proportion" else 10.0 ** rng.choice([-3, 0, 0, 3, 5])
        level = rng.uniform(0.15, 0.5)
        if kind != "mean" and rng.random() < 0.5:
            level = 10 ** rng.uniform(-3.3, -1.3)
        return cls(kind, level, 1 / level, unit)

    def component(self, rng, events):
        mean, size = self.level * rng.uniform(0.7, 1.4), events * self.per_event
        if self.kind == "mean":
            return mean, size**-0.5
        shape = rng.choice([0.5, 1]) + size * mean
        return shape, size if self.kind == "rate" else 1 + size * (1 - mean)

    def prior(self, rng, borrows):
        vague = self.component(rng, rng.uniform(0.05, 0.5))
        if self.kind == "proportion" and rng.random() < 0.5:
            vague = (1.0, 1.0)
        if not borrows:
            return [(1.0, *vague)]
        parts = [self.component(rng, rng.uniform(3, 20)) for _ in range(rng.integers(1, 3))]
        parts += [vague] * rng.integers(2)
        weights = rng.dirichlet(np.full(len(parts), 4))
        return [(weight, *part) for weight, part in zip(weights, parts, strict=True)]

    def family(self, prior):
        unit = self.unit
        build = {
            "proportion": BetaBinomial,
            "rate": lambda shape, rate: GammaPoisson(shape, rate / unit),
            "mean": lambda mean, sd: NormalKnownVariance(mean * unit, sd=sd * unit, data_sd=unit),
        }[self.kind]
        weights, parts = [part[0] for part in prior], [build(*part[1:]) for part in prior]
        return Mixture(weights, parts) if len(parts) > 1 else parts[0]

    def size(self, n):
        return n / self.unit if self.kind == "rate" else n

    def seen(self, rng, n, truth):
        """An outcome, and its summary."""
        if self.kind == "proportion":
            y = rng.binomial(n, truth)
            return y, {"successes": y, "trials": n}
        if self.kind == "rate":
            y = rng.poisson(n * truth)
            return y, {"total": y, "exposure": self.size(n)}
        y = rng.normal(truth, n**-0.5)
        if n % 1:
            return y, {"estimate": y * self.unit, "se": self.unit * n**-0.5}
        return y, {"n": n, "mean": y * self.unit}


@dataclass
class Trial:
    outcome: Outcome
    priors: dict
    n: dict
    rule: Rule
    truth: dict

    @classmethod
    def drawn(cls, rng, arms, kinds=KINDS):
        outcome = Outcome.drawn(rng, kinds)
        level, side = outcome.level, int(rng.choice([1, -1]))
        priors = {arm: outcome.prior(rng, rng.random() < 0.3 + 0.4 * (arm == "b")) for arm in arms}
        events = rng.uniform(5, 25)
        shares = {"a": 1, "b": rng.choice([1, 1, 1 / 2, 1 / 3, rng.uniform(0.3, 1)])}
        n = {arm: math.ceil(events * outcome.per_event * shares[arm]) for arm in arms}
        quantities = ["a - b", "a / b", "odds(a) / odds(b)"][: 3 - KINDS.index(outcome.kind)]
        quantity = str(rng.choice(quantities)) if "b" in arms else "a"
        margin = -side * rng.choice([0, rng.uniform(0, 0.2)])
        bound = {"a": level, "a - b": margin * level}.get(quantity, math.exp(margin))
        rule = Rule(quantity, side, float(bound), float(rng.choice([0.8, 0.9, 0.95, 0.975])))
        moved = oracle.FREE[outcome.kind](level) + side * rng.uniform(0.5, 1.3)
        truth = {"a": float(oracle.BACK[outcome.kind](moved)), "b": level}
        return cls(outcome, priors, n, rule, {arm: truth[arm] for arm in arms})

    @property
    def claim(self):
        quantity, side, bound, threshold = self.rule
        bound *= 1 if "/" in quantity else self.outcome.unit
        return {f"{quantity} {'>' if side > 0 else '<'} {float(bound)!r}": threshold}

    @property
    def families(self):
        return {arm: self.outcome.family(prior) for arm, prior in self.priors.items()}

    def plan(self, times=1, **options):
        n = {arm: self.outcome.size(times * size) for arm, size in self.n.items()}
        return plan(self.families, n, self.claim, control="b" if "b" in n else None, **options)

    def in_units(self, values):
        return {arm: value * self.outcome.unit for arm, value in values.items()}

    def chance(self, truths, n=None):
        return oracle.chance(self.outcome.kind, self.rule, self.priors, n or self.n, truths)

    def type_one_errors(self, control):
        if "b" not in self.n:
            return self.chance({"a": self.rule.bound})
        edge, kind = self.rule.edge(np.ravel(control)), self.outcome.kind
        possible = (kind == "mean") | ((edge >= 0) & ((edge <= 1) | (kind == "rate")))
        return self.chance({"a": edge[possible], "b": np.ravel(control)[possible]})


def operating(rng, audit):
    """Power, type I error and probability of success, at the start or after an interim result."""
    trial = Trial.drawn(rng, rng.choice(["a", "ab", "ab"]))
    outcome, kind = trial.outcome, trial.outcome.kind
    believed = [arm for arm in trial.n if rng.random() < 0.7 or kind == "rate"]
    beliefs = {arm: [(1.0, *outcome.component(rng, rng.uniform(4, 20)))] for arm in believed}
    stated = {arm: outcome.family(belief) for arm, belief in beliefs.items()}
    ours = trial.plan(truth=trial.in_units(trial.truth), beliefs=stated)
    for arm in trial.n if rng.random() < 0.6 else ():
        used = math.ceil(trial.n[arm] * rng.uniform(0.2, 0.6))
        precision = used + (rng.uniform(-0.4, 0.4) if kind == "mean" and rng.integers(2) else 0)
        y, summary = outcome.seen(rng, precision, trial.truth[arm])
        ours, trial.n[arm] = ours.after(**{arm: summary}), trial.n[arm] - used
        for each in (trial.priors, beliefs):
            if arm in each:
                each[arm] = oracle.learnt(kind, each[arm], precision, y)
    truth = trial.in_units(trial.truth)
    right = {
        "power": trial.chance(trial.truth),
        "type_one_error": trial.type_one_errors(trial.truth.get("b")),
        "probability_of_success": trial.chance(trial.priors | beliefs),
    }
    found = {
        "power": ours.power(**truth),
        "type_one_error": ours.type_one_error(**{k: v for k, v in truth.items() if k == "b"}),
        "probability_of_success": ours.probability_of_success(**stated),
    }
    reported = ours.to_dict()["candidates"][0] if "b" not in truth else found
    for name, value in right.items():
        audit.near(name, found[name], value, ACCURACY)
        if reported is not found:
            audit.near(f"the report's {name}", reported[name], value, ACCURACY)


def _worst(audit, trial, worst, beside, at):
    audit.near("the type I error", beside, trial.type_one_errors(at), ACCURACY)
    low, high = np.array(worst["within"]) / trial.outcome.unit
    audit.within("the control's value", at, low - 1e-9 * abs(low), high + 1e-9 * abs(high))
    audit.within("the worst type I error", worst["type_one_error"], beside - ACCURACY, 1)
    # The oracle's tables would be too large for a common event in thousands of patients.
    top = high if trial.outcome.kind == "mean" else min(high, 150 / trial.n["a"])
    least = trial.type_one_errors(np.linspace(low, max(low, top), 150))[0].max()
    audit.within("the worst type I error", worst["type_one_error"], 0.99 * least - ACCURACY, 1)


def drift(rng, audit):
    """The worst type I error is the worst, in a plan and in a check of the arms' priors."""
    trial = Trial.drawn(rng, "ab")
    if rng.random() < 0.5:
        trial.priors["b"] = trial.outcome.prior(rng, borrows=False)
    if rng.random() < 0.5:
        found = trial.plan(truth=trial.in_units(trial.truth)).to_dict()["candidates"][0]
        for key in ("worst", "worst_plausible"):
            _worst(audit, trial, found[key], found["type_one_error"], trial.truth["b"])
        return
    seen = {arm: trial.outcome.seen(rng, n, trial.truth[arm]) for arm, n in trial.n.items()}
    summary = {arm: each[1] for arm, each in seen.items()}
    check = check_prior(trial.families, summary=summary, claim=trial.claim)
    rule, kind = check.to_dict()["decision_rule"], trial.outcome.kind
    if kind != "mean":
        after = [oracle.updated(kind, trial.priors[k], trial.n[k], seen[k][0]) for k in "ab"]
        above = oracle.exceeds(kind, trial.rule, *after).item()
        right = above if trial.rule.side > 0 else 1 - above
        audit.near("the claim's probability", check.claim_probability, right, oracle.DOUBT)
    if not (rule and rule["worst"]):
        audit.unanswered = check.unanswered.get("decision_rule", "no worst type I error")
        return
    audit.within("the worst", rule["worst"]["type_one_error"], rule["type_one_error"] - ACCURACY, 1)
    estimate = seen["b"][0] / (1 if kind == "mean" else trial.n["b"])
    if rule["control"] == "b" and (kind == "mean" or 0 < seen["b"][0] < trial.n["b"]):
        _worst(audit, trial, rule["worst"], rule["type_one_error"], estimate)


def _sizes_below(kind, size, level):
    """Whole numbers, or for an exposure those of three digits."""
    if kind != "rate":
        return np.arange(1, size)
    decades = np.arange(math.floor(math.log10(0.01 / level)), math.log10(size))
    sizes = np.outer(10**decades, np.arange(100, 1000) / 100).ravel()
    return sizes[sizes < size * (1 - 1e-9)]


def sample_size(rng, audit):
    """With one arm of counts every smaller size is tried; else the 25 next below, and 15 others."""
    trial = Trial.drawn(rng, rng.choice(["a", "a", "ab"]))
    kind, wanted = trial.outcome.kind, rng.choice([0.7, 0.8, 0.9])
    start = trial.plan(times=rng.choice([1, 1, 7, 1000 if kind == "rate" else 30]))
    found = start.sample_size(wanted, **trial.in_units(trial.truth))
    found = {arm: size / trial.outcome.size(1) for arm, size in found.items()}
    audit.within("the power", trial.chance(trial.truth, found)[1].item(), wanted - ACCURACY, 1.001)
    smaller = _sizes_below(kind, found["a"], trial.outcome.level)
    if len(trial.n) == 1 and kind != "mean" and len(smaller):
        powers = oracle.one_arm_powers(
            kind, trial.rule, trial.priors["a"], smaller, trial.truth["a"]
        )
    else:
        powers, rounded = [], float if kind == "rate" else math.ceil
        for size in np.unique(np.r_[smaller[-25:], rng.permutation(smaller)[:15]]):
            n = {arm: rounded(size * own / trial.n["a"]) for arm, own in trial.n.items()}
            powers.append(trial.chance(trial.truth, n)[0].item())
    audit.within("the power of a smaller trial", np.max(powers, initial=0), 0, wanted + ACCURACY)


def _earlier_studies(rng):
    outcome = Outcome.drawn(rng, ("proportion", *KINDS))
    kind, count = outcome.kind, rng.integers(1, 7)
    level = outcome.level * (rng.choice([1, 0.03]) if outcome.level < 0.1 else 1)
    own = oracle.FREE[kind](level) + rng.uniform(0, 0.5) * rng.normal(size=count)
    size = np.ceil(10 ** rng.uniform(-0.2, 1.6) * rng.uniform(0.5, 2, count) / level)
    if kind == "mean":
        y, size = rng.normal(own, size**-0.5), size**-0.5
        given = {"y": y * outcome.unit, "se": size * outcome.unit, "data_sd": outcome.unit}
        return outcome, y, size, NormalKnownVariance, given
    if kind == "rate":
        y = rng.poisson(size * np.exp(own))
        return outcome, y, size, GammaPoisson, {"y": y, "exposure": outcome.size(size)}
    y = rng.binomial(size.astype(int), special.expit(own))
    y = size - y if rng.random() < 0.2 else y
    return outcome, y, size, BetaBinomial, {"y": y, "trials": size}


def earlier_studies(rng, audit):
    outcome, y, size, family, given = _earlier_studies(rng)
    found, kind, unit = history(family, **given), outcome.kind, outcome.unit
    stretch = unit if kind == "mean" else 1
    centre = found.centre / stretch - (math.log(unit) if kind == "rate" else 0)
    spread = found.heterogeneity_sd / stretch
    exact = oracle.predictive(kind, y, size, centre, found.centre_sd / stretch, spread)
    new = found.new_study
    ends = oracle.FREE[kind](np.array([new.interval[0], new.median, new.interval[1]]) / unit)
    for below, right in zip(exact.cdf(ends), (0.025, 0.5, 0.975), strict=True):
        audit.near("the probability below a quantile", below, right, 3e-4)
    tau = found.heterogeneity.median / stretch
    audit.near("the heterogeneity", tau / exact.heterogeneity, 1, 3e-3)
    eta = exact.eta[(exact.masses > 1e-9) & (exact.eta < 30)]
    below = found.prior.marginal("theta").cdf(oracle.BACK[kind](eta) * unit)
    error = abs(below - exact.cdf(eta)).max()
    audit.within("the mixture's error", error, 0, found.cdf_error + 2e-4)
    audit.error_ratios.append(error / found.cdf_error)
    events = np.minimum(y, size - y).sum() if kind == "proportion" else y.sum()
    if kind == "mean" or events >= 5:
        free = oracle.predictive(kind, y, size, exact.median(), 1e3, spread)
        audit.within("a flat centre's mass below the median", free.cdf(ends[1]), 0.4, 0.6)
        audit.within("a flat centre's mass above the interval", 1 - free.cdf(ends[2]), 0.01, 0.05)
        audit.near("the heterogeneity, against a flat centre's", tau / free.heterogeneity, 1, 0.15)
        # Another measure of worth, which needs no mixture, must be of the same order.
        worth = exact.information() / oracle.unit_information(kind, exact.median())
        audit.within("the worth", found.effective_sample_size / outcome.size(worth), 2 / 3, 1.5)
    methods = {row.effective_sample_size_method for row in found.sensitivity} - {None}
    audit.true("one measure of worth", methods == {"ELIR"})
    pasted = check_prior(found.prior).effective_sample_size
    audit.near("the worth of the pasted prior", pasted / found.effective_sample_size, 1, 1e-9)


def worth(rng, audit):
    """Of a mixture with a vague part, and of its informative part."""
    outcome = Outcome.drawn(rng)
    kind, count = outcome.kind, rng.integers(1, 4)
    weights = rng.dirichlet(np.full(count, 4))
    informative = [(weight, *outcome.component(rng, rng.uniform(6, 60))) for weight in weights]
    vague = {"proportion": (1.4, 1.4), "rate": (1.6, 1.6 * outcome.per_event), "mean": (0, 1)}[kind]
    share = rng.uniform(0.1, 0.7)
    whole = [((1 - share) * w, *rest) for w, *rest in informative] + [(share, *vague)]
    summary = outcome.seen(rng, math.ceil(30 * outcome.per_event), outcome.level)[1]
    check = check_prior(outcome.family(whole), summary=summary)
    right = outcome.size(oracle.elir(kind, whole))
    audit.near("the worth", check.effective_sample_size / right, 1, 3e-3)
    said = " ".join(check.opening())
    own = re.search(r"informative part, .*? is alone worth ([\d,.e+-]*\d)", said)
    if own or "informative part's" in said:
        shown = float(own[1].replace(",", "")) if own else check.effective_sample_size
        right = outcome.size(oracle.elir(kind, informative))
        audit.near("the informative part's worth", shown / right, 1, 8e-3)


def _checked(summary, audit, *, sound):
    """None where it is refused, which is the right answer for a summary that is not sound."""
    try:
        check = check_prior(NormalKnownVariance(0, sd=100), summary=summary, claim="theta < 1")
    except InputError:
        if sound:
            raise
        audit.figures += 1
        return None
    audit.true(f"that {summary} can be answered", sound)
    audit.true("that it is called a log ratio", "log ratio" in check.opening()[0])
    audit.true("that it is not called exact", "posterior is exact" not in check.paragraph())
    return check.posterior["theta"].interval


def table(rng, audit):
    patients = np.ceil(10 ** rng.uniform(1.5, 4, 2)).astype(int)
    events = rng.binomial(patients, 10 ** rng.uniform(-2.3, -0.3) * rng.uniform(0.5, 1.5, 2))
    rows = np.c_[events, patients - events][:, :: rng.choice([1, -1])].tolist()
    summary = {"events": [row[0] for row in rows], "patients": patients.tolist()}
    summary = summary if rng.integers(2) else {"table": rows}
    if ends := _checked(summary, audit, sound=np.min(rows) > 0):
        below = [oracle.log_odds_ratio_below(rows, end) for end in ends] if np.min(rows) else [1, 0]
        # The approximation is documented to leave up to 0.1 beyond an end of its 95% interval.
        audit.within("the mass beyond the interval", max(below[0], 1 - below[1]), 0, 0.1005)


def ratio(rng, audit):
    """As a paper rounds it, or with one number taken from another row."""
    estimate, reach = rng.normal(0, 0.5), rng.uniform(0.05, 1.2)
    sound = rng.random() < 0.6
    slip = 0 if sound else rng.choice([-1, 1]) * rng.uniform(0.5, 0.95) * reach
    value, *ends = np.exp(estimate + np.array([slip, -reach, reach])).round(2 if sound else 3)
    if found := _checked({"ratio": value, "interval": ends}, audit, sound=sound):
        for end, right in zip(found, np.log(ends), strict=True):
            audit.near("an end of the interval", end, right, 0.11 * reach)


#: Each question, and how many of 20 consecutive seeds ask it.
QUESTIONS = {
    operating: 7,
    sample_size: 4,
    earlier_studies: 3,
    worth: 2,
    drift: 2,
    table: 1,
    ratio: 1,
}
_IN_TURN = [question for question, count in QUESTIONS.items() for _ in range(count)]


def audited(seed):
    question = _IN_TURN[seed % len(_IN_TURN)]
    audit = Audit(question.__name__)
    try:
        with np.errstate(all="ignore"):
            question(np.random.default_rng(seed), audit)
    except InputError as error:
        audit.unanswered = str(error)
    return audit


seeds = st.integers(0, 2**32)
