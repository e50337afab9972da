"""Claims about arms, such as ``active - placebo > 0``, each with the probability it must reach."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from conjugate import Family, InputError
from conjugate.arrays import Array
from conjugate.distributions import Distribution
from conjugate.distributions.contrast import exact_gap, gap, ratio
from conjugate.distributions.scales import Scale
from validation.core.claim import Claim
from validation.core.grammar import parse_claim, split_claim
from validation.exact.marginals import one_probability

#: A probability that equals its threshold, as symmetry can make it, must not be lost to rounding.
TIE = 1e-9

_NUMBER = r"(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
#: How a quantity may be written, its scale, whether it is exponentiated, and its usual name.
_QUANTITIES = [
    ("A", Scale.OWN, False, "{}"),
    ("A - B", Scale.OWN, False, "{} - {}"),
    ("A / B", Scale.LOG, True, "{} / {}"),
    ("odds ( A ) / odds ( B )", Scale.LOGIT, True, "odds({}) / odds({})"),
    ("odds_ratio ( A , B )", Scale.LOGIT, True, "odds({}) / odds({})"),
    ("log ( A / B )", Scale.LOG, False, "log({} / {})"),
    ("log ( A ) - log ( B )", Scale.LOG, False, "log({} / {})"),
    ("logit ( A ) - logit ( B )", Scale.LOGIT, False, "logit({}) - logit({})"),
    ("exp ( A )", Scale.OWN, True, "exp({})"),
    ("exp ( A - B )", Scale.OWN, True, "exp({} - {})"),
]
#: Right-hand sides that name the second arm, as the quantity and the number they amount to.
_AGAINST = [
    ("B", "{} - {}", 0.0),
    ("B + N", "{} - {}", 1.0),
    ("B - N", "{} - {}", -1.0),
    ("N * B", "{} / {}", 1.0),
]


@dataclass(frozen=True)
class Quantity:
    """One arm's parameter, or how it compares with another's."""

    name: str
    first: str
    second: str | None
    scale: Scale
    #: Whether it is the exponential of the difference on that scale.
    is_ratio: bool

    @property
    def arms(self) -> tuple[str, ...]:
        return (self.first,) if self.second is None else (self.first, self.second)

    @property
    def twin(self) -> "Quantity | None":
        """The ratio that this is the log of, or the log of this ratio."""
        if self.scale is Scale.OWN and not self.is_ratio:
            return None
        for form, scale, is_ratio, name in _QUANTITIES:
            if (
                scale is self.scale
                and is_ratio != self.is_ratio
                and ("B" in form) == bool(self.second)
            ):
                return replace(self, name=name.format(self.first, self.second), is_ratio=is_ratio)
        return None

    def marginals(self, arms: Mapping[str, Family]) -> tuple[Distribution, Distribution | None]:
        second = None if self.second is None else parameter_of(arms[self.second])
        return parameter_of(arms[self.first]), second

    def distribution(self, arms: Mapping[str, Family]) -> Distribution:
        return (ratio if self.is_ratio else gap)(*self.marginals(arms), self.scale)

    def on_scale(self, value: Array) -> Array:
        return np.log(value) if self.is_ratio else value

    def at(self, truths: Mapping[str, Array]) -> Array:
        """Its value, given each arm's parameter."""
        free = self.scale.support.unconstrain
        with np.errstate(all="ignore"):
            value = free(truths[self.first])
            if self.second is not None:
                value = value - free(truths[self.second])
            return np.exp(value) if self.is_ratio else value

    def solve(self, arm: str, value: Array, other: Array) -> Array:
        """The parameter of ``arm`` that gives it this value, beside the other arm's."""
        support = self.scale.support
        shift = self.on_scale(value) if arm == self.first else -self.on_scale(value)
        origin = 0 * other if self.second is None else support.unconstrain(other)
        return support.constrain(origin + shift)


@dataclass(frozen=True)
class Criterion:
    quantity: Quantity
    #: About the quantity, whose name is its label.
    claim: Claim
    threshold: float

    @property
    def bound(self) -> float:
        return self.claim.bound

    @property
    def above(self) -> bool:
        return self.claim.above

    @property
    def on_scale(self) -> Claim:
        """The same claim, about the difference on the quantity's scale."""
        bound, upper = map(self.quantity.on_scale, (self.bound, self.claim.upper))
        return replace(self.claim, bound=float(bound), upper=float(upper))

    def probability(self, arms: Mapping[str, Family]) -> Array:
        return self.on_scale.probability(gap(*self.quantity.marginals(arms), self.quantity.scale))

    def both_sides(self, arms: Mapping[str, Family]) -> tuple[float, float]:
        """The probabilities for and against it, each with its digits however small it is."""
        claim = self.on_scale
        # Which of two is larger does not depend on the scale.
        is_order = self.quantity.second and claim.ends == [0]
        scale = Scale.OWN if is_order else self.quantity.scale
        difference = exact_gap(*self.quantity.marginals(arms), scale)
        return float(claim.probability(difference)), float(claim.probability_against(difference))

    def holds_at(self, truths: Mapping[str, Array]) -> Array:
        value = self.quantity.at(truths)
        return self.claim.holds(value) & (abs(value - self.bound) > 1e-12 * abs(self.bound))

    def rises_with(self, arm: str) -> bool:
        return self.above == (arm == self.quantity.first)

    def __str__(self) -> str:
        return str(self.claim)


def arms_named(criteria: Iterable[Criterion]) -> list[str]:
    return list(dict.fromkeys(name for each in criteria for name in each.quantity.arms))


def parameter_of(family: Family) -> Distribution:
    return family.marginal(family.labels[0])


def compares(claim: object) -> bool:
    """Whether a claim about a single prior needs the grammar of arms."""
    return isinstance(claim, Mapping) or "exp(" in str(claim).replace(" ", "")


def groups_compared(prior: Family, claim: object, by: Array, names: Mapping[str, str]) -> list[str]:
    """All the groups, if the claim is about some of them and not about the prior's parameter."""
    if by is None or claim is None:
        return []
    if isinstance(claim, str):
        with suppress(InputError):
            parse_claim(claim, prior.labels, names)
            return []
    groups = list(dict.fromkeys(np.asarray(by).astype(np.dtypes.StringDType()).ravel().tolist()))
    text = " ".join(map(str, claim)) if isinstance(claim, Mapping) else str(claim)
    return groups if any(_named_in(group).search(text) for group in groups[:1000]) else []


def _named_in(arm: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(_plain(arm))}(?!\w)")


def parse_criteria(
    claim: str | Mapping[str, float], threshold: float, arms: Mapping[str, Family]
) -> tuple[Criterion, ...]:
    """All must be met. ``threshold`` is for a claim that is not given its own."""
    stated = claim if isinstance(claim, Mapping) else {claim: threshold}
    if not stated:
        raise InputError("claim is empty")
    criteria = []
    for text, own in stated.items():
        quantity, parsed = _parse(text, list(arms))
        named = replace(parsed, label=quantity.name)
        criteria.append(Criterion(quantity, named, one_probability("threshold", own)))
        _require_possible(criteria[-1], arms)
        if len(stated) > 1:
            named.require_stated()
    return tuple(criteria)


def _match(form: str, text: str, arms: list[str]) -> re.Match[str] | None:
    """An arm's name may hold spaces, signs or only digits, so the names are part of the pattern."""
    names = "|".join(re.escape(_plain(arm)) for arm in arms)
    slots = {"A": f"(?P<first>{names})", "B": f"(?P<second>{names})", "N": _NUMBER}
    pattern = r"\s*".join(slots.get(token, re.escape(token)) for token in form.split())
    return re.fullmatch(pattern, text.strip())


def _plain(text: str) -> str:
    return text.replace("−", "-").replace("×", "*").replace("≥", ">").replace("≤", "<")


def _quantity(text: str, arms: list[str]) -> Quantity | None:
    spelled = {_plain(arm): arm for arm in arms}
    text = text.strip()
    for candidate in (text, text.removeprefix("(").removesuffix(")")):
        for form, scale, is_ratio, name in _QUANTITIES:
            if found := _match(form, candidate, arms):
                first = spelled[found["first"]]
                second = spelled[found["second"]] if "B" in form else None
                return Quantity(name.format(first, second), first, second, scale, is_ratio)
    return None


def _parse(claim: object, arms: list[str]) -> tuple[Quantity, Claim]:
    text = _plain(claim) if isinstance(claim, str) else ""
    if alone := _quantity(text, arms):
        return alone, Claim(text)
    for sign in re.finditer(r"[<>]=?", text):
        left, right, above = text[: sign.start()], text[sign.end() :], ">" in sign[0]
        # With arms called 0 and 1, "1 - 0 > 0" must not be read as arm 0 against arm 1 less 0.
        if (own := _quantity(left, arms)) and own.second and _match("N", right, arms):
            break
        if found := _against(left, right, above, arms) or _against(right, left, not above, arms):
            return found
    parsed = split_claim(text)
    if not (quantity := _quantity(parsed.label, arms)):
        raise InputError(_misread(claim, text, arms))
    if parsed.differs:
        raise InputError(
            "against a point, a comparison's Bayes factor depends on the scale that it is written "
            f'on; claim a side, or an interval such as "-0.1 < {quantity.name} < 0.1"'
        )
    return quantity, parsed


def _against(one: str, other: str, above: bool, arms: list[str]) -> tuple[Quantity, Claim] | None:
    """A claim with one arm alone on one side, and another arm on the other."""
    for form, name, factor in _AGAINST if _match("A", one, arms) else ():
        if found := _match(form, other, arms):
            compared = name.format(one.strip(), found["second"])
            if _match("N", other, arms):
                raise InputError(
                    f"{other.strip()} could be an arm or a number; compare "
                    f"{compared} with a number instead"
                )
            if quantity := _quantity(compared, arms):
                bound = factor * float(found["number"]) if factor else 0.0
                return quantity, Claim(compared, bound, above)
    return None


def _misread(claim: object, text: str, arms: list[str]) -> str:
    for arm in sorted(arms, key=len, reverse=True):
        text = _named_in(arm).sub(" ", text)
    words = re.findall(r"(?<![\w.])[^\W\d][\w.]*(?![\w.(])", text)
    if unknown := [word for word in words if word not in ("and", "or")]:
        return f"the claim names {unknown[0]!r}, but there is no such arm; choose from " + (
            ", ".join(arms)
        )
    a, b = arms[0], arms[-1]
    examples = f'"{a} > 0.5"'
    if len(arms) > 1:
        examples = f'"{a} - {b} > 0", "{a} / {b} > 1" or "odds({a}) / odds({b}) > 1"'
    return f"a claim should look like {examples}, not {claim!r:.80}; give several one by one"


def _require_possible(criterion: Criterion, arms: Mapping[str, Family]) -> None:
    quantity = criterion.quantity
    if quantity.first == quantity.second:
        raise InputError(f"{quantity.name} compares an arm with itself")
    if not all(arms[arm].proper for arm in quantity.arms):
        return
    low, high = map(float, quantity.distribution(arms).support())
    if not all(low < end < high for end in criterion.claim.ends):
        raise InputError(
            f"{quantity.name} always lies between {low:g} and {high:g}, "
            f"so no data can bear on {criterion}"
        )
