"""How the study of a model made its data, in words."""

from collections.abc import Sequence

from validation.text.amounts import listed

_MOST_NAMED = 6


def _named(names: Sequence[str]) -> str:
    if len(names) <= _MOST_NAMED:
        return listed(names)
    return f"{', '.join(names[:3])} and {len(names) - 3} more"


def given(held: Sequence[str], redrawn: Sequence[str]) -> str:
    """What became of the variables that were given no true value."""
    parts = []
    if held:
        rest = "stays at the centre of its" if len(held) == 1 else "stay at the centre of their"
        parts.append(f"{_named(held)} {rest} posterior")
    if redrawn:
        verb = "is" if len(redrawn) == 1 else "are"
        parts.append(f"{_named(redrawn)} {verb} drawn anew each time")
    return ", and ".join(parts)
