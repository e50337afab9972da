"""Hold every number and reassurance that the product gives for a generated model to the oracle."""

import random
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import optimize, special, stats

import validation
from conjugate import InputError
from tests.generated.laws import INF, LOCATED, SCALED, Law, parse
from tests.generated.models import LIMITS, build, compose
from tests.generated.oracle import Oracle, log_bayes_factor, with_claim

#: Errors come from 16 groups, so a right number lies this many away once in 2 million.
FAR = float(stats.t.isf(2.5e-7, 15))
#: A 95% error, in standard errors.
_HALF_WIDTH = float(stats.t.isf(0.025, 15))
_DIALS = dict.fromkeys(["mean", "location", "median", "shift"], "centre")
_DIALS |= dict.fromkeys(["nu", "alpha", "multiple of nu"], "shape") | {"weight": "weight"}


@dataclass
class Record:
    seed: int
    wrong: list = field(default_factory=list)
    unanswered: list = field(default_factory=list)
    #: By kind of number, its gaps from the truth in stated errors, where the oracle is sharper.
    gaps: dict = field(default_factory=lambda: defaultdict(list))
    #: By kind: how many numbers or sentences were held to the oracle, and the verdicts.
    counts: Counter = field(default_factory=Counter)

    def number(self, kind, what, value, error, truth, scatters=True):
        """``truth`` takes a fineness. A first miss only has the oracle look closer."""
        for fineness in (1, 3):
            right, own = truth(fineness)
            if not (np.isfinite(right) and own < max(10 * error, 1e-3 * abs(right), 1e-9)):
                return
            gap = (value - right) / np.hypot(error, own + 1e-12)
            if abs(gap) < 4:
                break
        self.counts[kind] += 1
        if not abs(gap) < FAR:
            self.wrong.append(f"{kind}, {what}: {value:.6g} ± {error:.2g} for {right:.6g}")
        elif scatters and own < error / 3:
            self.gaps[kind].append(gap)

    def claim(self, kind, what, is_true):
        self.counts[kind] += 1
        if not is_true:
            self.wrong.append(f"{kind}: {what}")


def example(seed):
    source = random.Random(seed)
    with np.errstate(all="ignore"):
        return with_claim(compose(source), source)


def judge(seed, spec=None, checks=None):
    """By default every second seed also has its draws compared, and every fourth a second model."""
    spec, record = spec or example(seed), Record(seed)
    checks = checks or [
        "integrate",
        "check_prior",
        *["compare"] * (seed % 2),
        *["check_model"] * (seed % 4 == 2),
    ]
    model, rng = build(spec), np.random.default_rng(seed)
    with np.errstate(all="ignore"):
        oracle = Oracle(spec)
        if {"integrate", "compare"} & set(checks):
            integral = validation.integrate(model, precision=0.02, seed=seed)
            _integral(record, spec, integral)
        if "compare" in checks and oracle.sound:
            _comparisons(record, spec, oracle, integral, rng)
        if "check_prior" in checks:
            _PriorCheck(record, spec, model, rng).judge()
        if "check_model" in checks and oracle.sound:
            _two_models(record, spec, oracle, model, rng)
    return record


def _integral(record, spec, integral):
    if not integral.reliable:
        record.unanswered.append(f"integrate: {integral.reasons[0]}")
        return
    oracles = {1: Oracle(spec)}

    def at(fineness):
        return oracles.get(fineness) or Oracle(spec, fineness=fineness)

    error = integral.log_evidence_error / _HALF_WIDTH
    evidence = lambda f: at(f).answer(lambda grid: grid.log_evidence)  # noqa: E731
    record.number("integrate", "log evidence", integral.log_evidence, error, evidence)
    for name in [*spec.priors, *spec.derived]:
        ours = integral.marginal(spec.label(name))
        found = {"mean": (ours.mean(), ours.mean_error()), "sd": (ours.std(), ours.std_error())}
        for which, (value, error) in found.items():
            truth = lambda f, name=name, which=which: at(f).moment(name, which)  # noqa: E731
            if np.isfinite(value):
                record.number("integrate", f"{which} of {name}", value, error / _HALF_WIDTH, truth)


def _draws(spec, oracle, rng, tilt=None):
    values = oracle.draws(16_000, rng, tilt)
    draws = {name: values[name].reshape(4, -1) for name in spec.priors}
    if spec.vector:
        draws["v"] = np.stack([draws.pop("a"), draws.pop("b")], axis=-1)
    return draws


def _comparisons(record, spec, oracle, integral, rng):
    """The oracle's own draws, and then draws that lack a fifth of the posterior."""
    name = rng.choice(list(spec.priors))
    cut = oracle.quantile(name, 0.2)
    for kind, tilt in (("right", None), ("wrong", lambda values: values[name] > cut)):
        verdict = validation.compare(_draws(spec, oracle, rng, tilt), integral, seed=record.seed)
        record.counts[f"compare, {kind} draws: {verdict.verdict}"] += 1
        if kind == "wrong":
            record.claim("compare", f"passed draws with {name} > {cut}", verdict.verdict != "pass")
        elif verdict.verdict == "fail":
            # Right draws fail once in 1,000 runs, and so twice running once in a million.
            again = validation.compare(_draws(spec, oracle, rng), integral, seed=record.seed + 1)
            record.claim("compare", f"failed right draws: {again.reasons}", again.verdict != "fail")


def _two_models(record, spec, oracle, model, rng):
    """A rewrite, or a model whose prior leaves out or favours part of the posterior."""
    law = spec.priors["a"]
    is_same = rng.random() < 0.4 or spec.is_child("a") or spec.kinds["a"] == "angle"
    if is_same:
        other = replace(spec, in_data=not spec.in_data, centred=not spec.centred)
    else:
        share, middle = rng.uniform(0.1, 0.5), float(oracle.quantile("a", 0.5))
        low = float(oracle.quantile("a", share))
        spike = Law("Normal", {"mu": middle, "sigma": (middle - low) * 1e-3})
        weight = special.expit(np.log(abs(middle - low)) + law.logpdf(middle) + 1)
        if spec.vector:
            other = replace(
                spec, potential=(f"where(a > {low}, 0.0, -inf)", "prior"), ordered=False
            )
        elif rng.random() < 0.3 and law.support == (-INF, INF) and not law.parts and weight > 1e-6:
            mixture = Law("Mixture", {"w": [1 - weight, weight]}, (law, spike))
            other = replace(spec, priors=spec.priors | {"a": mixture})
        else:
            inner = law.parts[0] if law.name == "Interval" else law
            cut = Law("Interval", {"lower": low, "upper": law.support[1]}, (inner,))
            other = replace(spec, priors=spec.priors | {"a": cut})
        apart = max(
            abs(Oracle(other).grid.below("a", x)[0] - oracle.grid.below("a", x)[0])
            for x in (low, middle - (middle - low) / 100, middle + (middle - low) / 100)
        )
        if not apart > 0.08:
            return
    pair = [model, build(other)][:: rng.choice([1, -1])]
    try:
        result = validation.check_model(*pair, seed=record.seed)
    except InputError as error:
        record.unanswered.append(f"check_model: {error}")
        return
    record.counts[f"check_model, {'same' if is_same else 'other'} posterior: {result.verdict}"] += 1
    wrong = "fail" if is_same else "pass"
    record.claim(
        "check_model", f"{wrong}: {other.priors} {result.reasons}", result.verdict != wrong
    )


class _PriorCheck:
    def __init__(self, record, spec, model, rng):
        self.record, self.spec, self.rng = record, spec, rng
        effort = {} if record.seed % 4 == 1 else {"draws": 250}
        self.check = validation.check_prior(model, **spec.options, **effort, seed=record.seed)

    def judge(self):
        check, record, spec = self.check, self.record, self.spec
        record.claim("report", "a raw error", "could not be computed" not in repr(check))
        if check.trouble:
            record.unanswered.append(f"check_prior: {check.opening()[0]}")
            return
        if check.claim.differs:
            self.spec = spec = replace(spec, claim=f"{{}} != {check.claim.bound}")
        if check.claim.differs and not check.evidence:
            record.unanswered.append(f"check_prior: {check.unanswered['bayes_factor']}")
        if np.isfinite(check.prior_claim_probability):
            before = check.prior_claim_probability, check.prior_claim_probability_error
            self._probability("prior probability", "", *before, spec, data=False)
        if factor := check.evidence:
            self._factor("stated", factor.value, factor.error, factor.bound, spec)
        frames = self.rng.permutation(len(check.strengths))[:2]
        for row in [*check.alternatives, *(check.strengths[i] for i in frames)]:
            if not row.trouble:
                self._row(row)
        for point in check.tipping_points:
            self._tipping_point(point)
        self._reassurances()
        self._weights()

    def _weights(self):
        """Of a plain prior with a location: the posterior mean's slope in that."""
        spec, rows = self.spec, {row.label: row for row in self.check.weights}
        for name, law in spec.priors.items() if not (spec.potential or spec.ordered) else ():
            row = rows.get(spec.label(name))
            if (
                row
                and law.name in LOCATED
                and not spec.is_child(name)
                and law.support == (-INF, INF)
            ):
                step = _scale_of(law) / 200

                def truth(fineness, name=name, law=law, step=step, row=row):
                    moved = (self._with({name: law.moved("centre", x)}) for x in (step, -step))
                    ahead, behind = (
                        Oracle(each, fineness=fineness).moment(name, "mean") for each in moved
                    )
                    return (ahead[0] - behind[0]) / step / 2, ahead[1] / step + 1e-3 * abs(
                        row.weight
                    )

                self.record.number("weight", name, row.weight, row.error, truth)

    def _probability(self, kind, what, value, error, spec, data=True, slack=0.0):
        def truth(fineness):
            right, own = Oracle(spec, data, fineness).probability()
            return right, own + slack

        # With next to no draws on one side, it is printed as a bound.
        is_bound = min(value, 1 - value) < 4 * error
        self.record.number(kind, what, value, error, truth, scatters=not is_bound)

    def _factor(self, what, value, error, bound, spec, slack=0.0):
        def truth(fineness):
            right, own = log_bayes_factor(spec, fineness)
            return right, own + slack

        if not bound:
            self.record.number("Bayes factor", what, np.log(value), error / value, truth)
        elif np.isfinite(right := truth(1)[0]):
            beyond = (right - np.log(value)) * (1 if bound == "above" else -1)
            self.record.claim("Bayes factor", f"{bound} {value} for {np.exp(right)}", beyond > -1)

    def _names(self, label):
        """The spec's variables that a prior's label stands for."""
        entries = {"v": "ab", "v[0]": "a", "v[1]": "b"}
        parts = re.split(", | and ", label)
        return [name for part in parts for name in entries.get(part, [part])]

    def _law(self, name):
        """The offsets of a non-centred child are standard."""
        law = self.spec.priors[name.removesuffix("_offset")]
        return law.but(**dict(zip(LOCATED[law.name], (0, 1), strict=True))) if "_" in name else law

    def _with(self, laws):
        priors = dict(self.spec.priors)
        for name, law in laws.items():
            if name.endswith("_offset"):
                name = name.removesuffix("_offset")
                location, scale = (priors[name].args[key] for key in LOCATED[priors[name].name])
                shift, factor = (law.args[key] for key in LOCATED[law.name])
                frame = (f"{location} + {shift} * {scale}", f"{factor} * {scale}")
                law = law.but(**dict(zip(LOCATED[law.name], frame, strict=True)))
            priors[name] = law
        return replace(self.spec, priors=priors)

    def _parsed(self, call):
        laws = {}
        for label, text in (each.split(" ~ ") for each in call.split("; ")):
            names = self._names(label)
            for position, name in enumerate(names):
                # Each entry is stretched about its own centre.
                own = re.sub(
                    r"about=\[(.*)\]", lambda m, i=position: f"about={m[1].split(', ')[i]}", text
                )
                laws[name] = parse(own, self._law(name))
        return self._with(laws)

    def _describable(self, call):
        """The oracle has no mixture for a whole vector or a child, nor an ordering's stretch."""
        names = [name for each in call.split("; ") for name in self._names(each.split(" ~ ")[0])]
        is_joint = len(names) > 1 or "_" in names[0] or self.spec.is_child(names[0])
        is_ordered = self.spec.ordered and "Stretched" in call
        return not (("stated" in call and is_joint) or is_ordered or "f(" in call)

    def _row(self, row):
        is_stated = row.method == "fit"
        if not is_stated and not self._describable(row.prior_call):
            return
        spec = self.spec if is_stated else self._parsed(row.prior_call)
        differs, name = self.check.claim.differs, self.spec.quantity

        def figures(spec):
            decider = log_bayes_factor(spec) if differs else Oracle(spec).probability()
            return np.array([decider[0], Oracle(spec).moment(name, "mean")[0]])

        # A printed prior keeps four digits, which is all that the oracle can know of it.
        slack = np.zeros(2)
        rounded = (
            [] if is_stated else re.finditer(r"(?<![\d.])0?\.?0*[1-9][\d.]{3,}", row.prior_call)
        )
        rounded = [m for m in rounded if len(m[0].replace(".", "").lstrip("0")) >= 4]
        middle = figures(spec) if rounded else None
        for m in rounded:
            half = 0.5 * 10 ** (np.floor(np.log10(float(m[0]))) - 3)
            call = f"{row.prior_call[: m.start()]}{float(m[0]) + half}{row.prior_call[m.end() :]}"
            slack += np.nan_to_num(abs(figures(self._parsed(call)) - middle)) / 2
        what = row.prior_call if not is_stated else "stated"
        if differs and np.isfinite(row.bayes_factor) and not is_stated:
            bound = "above" if np.isnan(row.bayes_factor_error) else None
            self._factor(what, row.bayes_factor, row.bayes_factor_error, bound, spec, slack[0])
        elif not differs:
            found = row.claim_probability, row.claim_probability_error
            self._probability("probability", what, *found, spec, slack=slack[0])
        if np.isfinite(row.mean):
            truth = lambda f: np.add(Oracle(spec, fineness=f).moment(name, "mean"), [0, slack[1]])  # noqa: E731
            self.record.number(
                "mean", what, row.mean, row.mean_error, truth, row.mean_error > 1e-12
            )

    def _line(self, point):
        """From a value of the hyperparameter to the model, as the manual describes each change."""
        names, dial = self._names(point.variable), _DIALS.get(point.quantity, "width")
        if _innermost(self._law(names[0])).name == "Exponential":
            dial = "width"
        abouts = {}
        for row in self.check.alternatives:
            if row.kind in ("wider", "narrower") and "Stretched" in row.prior_call:
                if self.spec.ordered:
                    return None
                laws = self._parsed(row.prior_call).priors
                abouts |= {k: v.args["about"] for k, v in laws.items() if v.name == "Stretched"}

        def laws_at(step):
            laws = {}
            for name in names:
                law, limits = self._law(name), LIMITS[self.spec.kinds.get(name, "real")]
                unit = _scale_of(law) if dial == "centre" else 1
                laws[name] = law.moved(dial, step * unit, limits, abouts.get(name))
            return laws

        def step_of(value):
            if point.quantity in ("shift", "width", "multiple of nu", "strength"):
                steps = {"shift": value, "strength": -np.log(value) / 2}
                return steps.get(point.quantity, np.log(value))
            gap = lambda step: _reading(laws_at(step)[names[0]], point.quantity) - value  # noqa: E731
            for reach in 2.0 ** np.arange(-1, 26):
                for end in (-reach, reach):
                    if gap(0) * gap(end) <= 0:
                        return optimize.brentq(gap, 0, end)
            raise LookupError

        return step_of, lambda step: self._with(laws_at(step))

    def _margin(self, spec, fineness=1):
        """How far the claim's support is above the threshold, with the oracle's error."""
        if self.check.claim.differs:
            return log_bayes_factor(spec, fineness)
        value, error = Oracle(spec, fineness=fineness).probability()
        return value - spec.threshold, error

    def _tipping_point(self, point):
        what, line = f"{point.quantity} of {point.variable}", None
        with suppress(KeyError, TypeError):
            line = self._line(point)
            line[1](0.1)
        if line is None or (
            point.quantity == "mean" and "Truncated(Cauchy" in str(point.prior_call)
        ):
            return
        try:
            self._along(point, what, *line)
        except LookupError:
            self.record.counts["searches that the oracle cannot follow"] += 1

    def _along(self, point, what, step_of, spec_at):
        if point.prior_call is None:
            low, high = sorted(map(step_of, point.searched))
            side = 1 if self.check.decision() else -1
            for step in self.rng.uniform(low, high, 6 if low != high else 0):
                margin, error = self._margin(spec_at(step))
                # A dip that is shallower than the product's own error cannot be seen.
                allowed = 3 * error + (0.1 if self.check.claim.differs else 0.005)
                text = f"{what} in {point.searched}, but the margin is {margin} at step {step}"
                self.record.claim("nowhere", text, not side * margin < -allowed)
            return
        middle = step_of(point.value)
        if point.error > 0:
            unit = abs(step_of(point.value + point.error / 10) - middle) * 10

            def step_at(k):
                """A large error is no longer linear in the step, and may reach past every value."""
                if point.error < 0.02 * abs(point.value) or not k:
                    return middle + k * unit
                with suppress(LookupError):
                    return step_of(point.value + k * point.error)
                return middle + np.clip(k * unit, -6, 6)

            def truth(fineness):
                """In the stated errors. The nearest root, or inf if there is none."""
                margin = lambda k: self._margin(spec_at(step_at(k)), fineness)  # noqa: E731
                (here, own), last = margin(0), 0
                for reach in (*(0.5, 1, 1.5) * bool(point.error > abs(point.value) / 10), 2, 5, 12):
                    for k in (reach, -reach):
                        there = margin(k)[0]
                        if np.isnan(there):
                            return np.nan, INF
                        if here * there <= 0:
                            root = optimize.brentq(lambda k: margin(k)[0], 0, k, xtol=0.05)
                            return root, own * abs(k / (there - here))
                        last = max(last, abs(there - here))
                return (1e3, 0) if abs(here) > 3 * own + last / 100 else (np.nan, INF)

            text = f"{what} at {point.value:.6g} ± {point.error:.2g}"
            self.record.number("tipping point", text, 0.0, 1.0, truth)

    def _reassurances(self):
        check, spec, said = self.check, self.spec, " ".join(self.check.opening())
        varied = {
            n
            for row in check.alternatives[1:]
            if not row.trouble
            for n in self._names(row.variable)
        }
        self.record.claim("prediction", "varied as a prior", not varied & {"new", "new_offset"})
        if unchanged := re.search("The decision is unchanged.*?\\.( |$)", said):
            for name in [
                *spec.priors,
                *["factor"] * bool(spec.potential and spec.potential[1] == "prior"),
            ]:
                label = "v" if spec.vector and name in "ab" else name
                named = re.search(rf";.*\b{label}(_offset)?\b", unchanged[0])
                is_tested = {name, f"{name}_offset"} & varied or (name == "new" != spec.quantity)
                self.record.claim(
                    "unchanged", f"{name} is neither varied nor named", is_tested or named
                )
        if "found no conflict" in said:
            self._no_conflict()

    def _no_conflict(self):
        """No bound holds the data back, and a stronger prior would move no mean far."""
        spec, oracle = self.spec, Oracle(self.spec)
        for name, law in spec.priors.items():
            if spec.is_child(name) or not oracle.sound or spec.ordered:
                continue
            limits, sd = LIMITS[spec.kinds[name]], oracle.moment(name, "sd")[0]
            if name != "t" and not law.parts and law.name in (*LOCATED, "Beta", "Gamma"):
                moved = Oracle(spec, prior_power=1.01).moment(name, "mean")[0]
                shift = abs(moved - oracle.moment(name, "mean")[0]) / sd / 0.01
                self.record.claim("no conflict", f"{name} moves {shift} sds", not shift > 0.6)
            for end, limit, side in zip(law.support, limits, (-1, 1), strict=True):
                near = abs(oracle.quantile(name, 0.5) - end) < 1.2 * sd
                if end != limit and near and name != "t":
                    ends = np.clip([end, end + side * 200 * sd], *limits)
                    inside = [end, np.clip(end - side * sd / 10, *law.support)]
                    beyond, within = (self._evidence_in(name, each) for each in (ends, inside))
                    text = f"the data are e^{beyond - within} as probable past {name} = {end}"
                    self.record.claim("no conflict", text, not beyond - within > 5)

    def _evidence_in(self, name, ends):
        flat = Law("Uniform", dict(zip(("lower", "upper"), sorted(ends), strict=True)))
        spec = replace(self.spec, priors=self.spec.priors | {name: flat}, potential=None)
        return Oracle(spec).answer(lambda grid: grid.log_evidence)[0]


def _innermost(law):
    return law.parts[0] if law.name in ("Truncated", "Interval") else law


def _scale_of(law):
    """One step of a centre: the widest part's scale, or 1 on a log or logit scale."""
    if law.parts:
        return max(map(_scale_of, law.parts))
    scale = law.args[LOCATED[law.name][1]] if law.name in LOCATED.keys() - {"LogNormal"} else 1
    return 1 if isinstance(scale, str) else scale


def _reading(law, quantity):
    if quantity == "weight":
        widths = [part.quantile(0.75) - part.quantile(0.25) for part in law.parts]
        return 1 - law.args["w"][np.argmax(widths)]
    if law.name == "Interval":
        return _reading(law.parts[0], quantity)
    inner = _innermost(law)
    if quantity == "median":
        return law.quantile(0.5)
    if inner.name in LOCATED and quantity not in ("nu", "alpha"):
        return inner.args[LOCATED[inner.name][quantity not in ("mean", "location")]]
    if inner.name == "Exponential":
        return 1 / inner.args["lam"]
    if quantity in ("mean", "sd"):
        return law.moment(quantity)
    if quantity == "range":
        return np.ptp(law.support)
    keys = {"scale": SCALED.get(inner.name), "upper end": "upper", "concentration": "kappa"}
    return inner.args[keys.get(quantity, quantity)]
