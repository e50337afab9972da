"""Read a claim from its text."""

import difflib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from conjugate import InputError
from validation.core.claim import Claim

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SIGN = r"[<>]=?|!=|[≤≥≠]"
_CLOSED = ("<=", ">=", "≤", "≥")
_MOST_LISTED = 12


def parse_claim(
    text: str | None, labels: Sequence[str], names: Mapping[str, str] | None = None
) -> Claim:
    """A claim about one of ``labels``, for which a column's name in ``names`` may stand.

    Examples
    --------
    >>> print(parse_claim("0.3 > Age", ["beta[0]", "beta[1]"], {"beta[1]": "age"}))
    beta[1] < 0.3
    >>> print(parse_claim("abs(b[wrist]) < 0.1", ["b[wrist]"]))
    -0.1 < b[wrist] < 0.1
    """
    if text is None:
        return Claim(labels[0])
    if not isinstance(text, str):
        raise _usage(text, labels[0])
    claim = Claim(text) if text in labels else split_claim(text)
    return replace(claim, label=_label(claim.label, text, labels, names or {}))


def split_claim(text: str) -> Claim:
    """The claim's numbers, with whatever else it says as the label.

    Only the ends are read, since a label such as ``a[x>1]`` may hold any sign.
    """
    rest = re.sub(r"−(?=[\d.])", "-", text).strip()
    # The sign of each comparison, as read from the label, its number, and whether that counts.
    limits: list[tuple[str, float, bool]] = []
    if found := re.fullmatch(rf"(.+?)\s*({_SIGN})\s*({_NUMBER})", rest):
        rest = found[1]
        limits.append((_direction(found[2]), float(found[3]), found[2] in _CLOSED))
    if found := re.fullmatch(rf"({_NUMBER})\s*({_SIGN})\s*(.+)", rest):
        rest = found[3]
        mirrored = {"<": ">", ">": "<", "!=": "!="}[_direction(found[2])]
        limits.append((mirrored, float(found[1]), found[2] in _CLOSED))
    if not all(math.isfinite(bound) for _, bound, _ in limits):
        raise InputError(f"the number in the claim {text!r:.80} is too large")
    size = re.fullmatch(r"abs\((.+)\)|\|(.+)\|", rest)
    match sorted(limits):
        case [("<", reach, closed)] if size:
            return _interval(text, (size[1] or size[2]).strip(), -reach, reach, (closed, closed))
        case [(sign, bound, closed)]:
            return Claim(
                rest, bound, above=sign != "<", differs=sign == "!=", closed=(closed, False)
            )
        case [("<", high, at_high), (">", low, at_low)]:
            return _interval(text, rest, low, high, (at_low, at_high))
        case []:
            return Claim(rest)
    raise _usage(text, rest)


def _direction(sign: str) -> str:
    return {"≤": "<", "≥": ">", "≠": "!=", "!": "!="}.get(sign[0], sign[0])


def _interval(text: str, label: str, low: float, high: float, closed: tuple[bool, bool]) -> Claim:
    if low >= high:
        raise InputError(f"no value satisfies the claim {text!r:.80}")
    return Claim(label, low, upper=high, closed=closed)


def _usage(text: object, label: str) -> InputError:
    return InputError(
        f'claim should look like "{label} > 0.5", "0.1 < {label} < 0.3" or, against a point, '
        f'"{label} != 0"; not {text!r:.80}'
    )


def _label(name: str, text: str, labels: Sequence[str], names: Mapping[str, str]) -> str:
    if name in labels:
        return name
    known = {label: label for label in labels} | {column: key for key, column in names.items()}
    alike = {label for spelled, label in known.items() if _key(spelled) == _key(name)}
    if len(alike) == 1:
        return alike.pop()
    if re.search("[<>=≤≥≠]", re.sub(r"\[.*?\]", "", name)):
        raise _usage(text, labels[0])
    entries = [label for label in labels if label.startswith(f"{name}[")]
    if entries:
        raise InputError(f"{name} has several entries; choose from {_some(entries)}")
    nearest = list(known)
    if len(nearest) > _MOST_LISTED:
        nearest = difflib.get_close_matches(name, nearest, len(nearest), cutoff=0)
    raise InputError(f"there is no parameter {name!r}; choose from {_some(nearest)}")


def _some(labels: Sequence[str]) -> str:
    more = len(labels) - _MOST_LISTED
    return ", ".join(labels[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _key(name: str) -> str:
    return re.sub(r"""[\s_'"]""", "", name).casefold()
