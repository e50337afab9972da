"""Read true values from the command line, where a label such as ``b[wrist]`` is no Python name."""

import re
from collections.abc import Iterator
from typing import Any

from conjucheck.literals import parse_keywords
from conjugate import InputError

_USAGE = '--truth should look like "0, -1" or "b[wrist]=[0, -1], sigma=4"'


def parse_truth(text: str) -> list[Any] | dict[str, Any]:
    """``0, -1`` as a list, or ``b[wrist]=[0, -1], sigma=4`` as a dictionary."""
    pieces = [piece.rpartition("=") for piece in _outside_brackets(text)]
    names = [name.strip() for name, _, _ in pieces]
    try:
        values = [parse_keywords("--truth", f"value={value}")["value"] for _, _, value in pieces]
    except InputError:
        raise InputError(f"{_USAGE}, not {text!r:.200}") from None
    if not any(names):
        return values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if not all(names):
        raise InputError(f"{_USAGE}, not {text!r:.200}")
    if len(set(names)) < len(names):
        raise InputError(f"--truth gives a name twice in {text!r:.200}")
    return dict(zip(names, values, strict=True))


def _outside_brackets(text: str) -> Iterator[str]:
    """The pieces between commas that no bracket encloses."""
    depth = start = 0
    for mark in re.finditer(r"[][(),]", text):
        depth += (mark[0] in "[(") - (mark[0] in "])")
        if mark[0] == "," and depth == 0:
            yield text[start : mark.start()]
            start = mark.end()
    if text[start:].strip() or not start:
        yield text[start:]
