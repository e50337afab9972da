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
        parts.append(f"what is not set of {_named(held)} stays at the centre of its posterior")
    if redrawn:
        verb = "is" if len(redrawn) == 1 else "are"
        parts.append(f"{_named(redrawn)} {verb} drawn anew each time")
    return ", and ".join(parts)
