"""Options that give something for each arm, such as ``--prior "placebo=BetaBinomial(1, 1)"``."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from conjucheck.literals import parse_keywords, parse_prior
from conjugate import Family, InputError

_NAMED = re.compile(r"(?!\s*[A-Z]\w*(?:\.\w+)?\()(?P<arm>[^=]+)=(?P<call>.*)", re.S)


def names_an_arm(text: str) -> bool:
    return _NAMED.fullmatch(text) is not None


def priors_by_arm(option: str, texts: Sequence[str]) -> dict[str, list[Family]]:
    """Each arm's priors in the order given."""
    priors: dict[str, list[Family]] = {}
    for text in texts:
        if not (found := _NAMED.fullmatch(text)):
            raise InputError(f'{option} {text!r:.80} names no arm; write "ARM={text:.40}"')
        arm = found["arm"].strip()
        try:
            prior = parse_prior(found["call"])
        except InputError as error:
            raise InputError(f"for arm {arm!r}: {error}") from None
        priors.setdefault(arm, []).append(prior)
    return priors


def stated_and_others(
    priors: Mapping[str, Sequence[Family]],
) -> tuple[dict[str, Family], dict[str, dict[str, Family]]]:
    """Every arm's first prior is the stated one, their second ones are "prior 2", and so on."""
    rounds = [
        {arm: own[index] for arm, own in priors.items() if index < len(own)}
        for index in range(max(map(len, priors.values())))
    ]
    return rounds[0], {f"prior {number}": each for number, each in enumerate(rounds[1:], 2)}


def numbers_by_arm(option: str, text: str, arms: Sequence[str]) -> dict[str, float]:
    """``active=24, placebo=6``, or one number for all of ``arms``."""
    numbers: dict[str, float] = {}
    for item in text.split(","):
        arm, _, number = item.rpartition("=")
        try:
            value = float(number.replace("−", "-"))
        except ValueError:
            value = None
        if value is None or ("," in text and not arm) or arm.strip() in numbers:
            example = ", ".join(f"{name}=NUMBER" for name in arms)
            raise InputError(f'{option} should look like "{example}", not {text!r:.80}')
        numbers |= {arm.strip(): value} if arm else dict.fromkeys(arms, value)
    return numbers


def summaries_by_arm(option: str, texts: Sequence[str], arms: Sequence[str]) -> dict[str, Any]:
    """``active: successes=14, trials=24``. A trial's only arm need not be named."""
    summaries = {}
    for text in texts:
        arm, colon, keywords = text.rpartition(":")
        if not colon and len(arms) > 1:
            raise InputError(f'{option} {text!r:.80} names no arm; write "{arms[0]}: {text:.60}"')
        arm = arm.strip() or arms[0]
        if arm in summaries:
            raise InputError(f"{option} is given twice for arm {arm!r}")
        summaries[arm] = parse_keywords(option, keywords)
    return summaries


def criteria[Text](claims: Sequence[Text], thresholds: Sequence[float] | None) -> dict[Text, float]:
    """One threshold for all claims, or one for each in the same order."""
    thresholds = list(thresholds or [0.975])
    if len(thresholds) == 1:
        thresholds *= len(claims)
    if len(thresholds) != len(claims):
        raise InputError("give --threshold once, or once for each --claim")
    if len(set(claims)) < len(claims):
        raise InputError("a --claim is given twice")
    return dict(zip(claims, thresholds, strict=True))
