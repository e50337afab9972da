"""Read a claim from its text."""

import math
import re
from collections.abc import Mapping

from conjugate import Family, InputError
from validation.core.claim import Claim


def parse_claim(text: str | None, prior: Family, names: Mapping[str, str]) -> Claim:
    """A column's name may stand for its label. A bare label picks the parameter to examine."""
    if text is None:
        return Claim(prior.labels[0])
    usage = InputError(
        "claim should compare one parameter with one number, as "
        f'"{prior.labels[0]} > 0.5" does, not {text!r:.80}'
    )
    if not isinstance(text, str):
        raise usage
    sides = [side.strip() for side in re.split(r"[<>]=?|[≤≥]", text)]
    bounds, above = [_number(side) for side in sides], ">" in text or "≥" in text
    match [math.isfinite(bound) for bound in bounds]:
        case [False] | [False, True]:
            name, bound = sides[0], bounds[-1]
        case [True, False]:
            name, bound, above = sides[1], bounds[0], not above
        case _:
            raise usage
    label = name.replace(" ", "")
    if label not in prior.labels:
        label = {_key(column): key for key, column in names.items()}.get(_key(name), name)
    if names and label not in prior.labels:
        known = ", ".join([*prior.labels, *names.values()])
        raise InputError(f"there is no parameter {name!r}; choose from {known}")
    parameter, index = prior.locate(label)
    claim = Claim(next(k for k, i in parameter.entries.items() if i == index), bound, above)
    if claim.stated and not parameter.support.inside(bound):
        raise InputError(
            f"{label} is always {parameter.support.description}, so no data can bear on {claim}"
        )
    return claim


def _key(name: str) -> str:
    return re.sub(r"[\s_]", "", name).casefold()


def _number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return math.nan
