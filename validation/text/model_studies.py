"""How the study of a model made its data, in words."""

from collections.abc import Sequence

from validation.text.amounts import some


def given(held: Sequence[str], redrawn: Sequence[str]) -> str:
    """What became of the variables that were given no true value."""
    parts = []
    if held:
        rest = "stays at the centre of its" if len(held) == 1 else "stay at the centre of their"
        parts.append(f"{some(held, 5)} {rest} posterior")
    if redrawn:
        verb = "is" if len(redrawn) == 1 else "are"
        parts.append(f"{some(redrawn, 5)} {verb} drawn anew each time")
    return ", and ".join(parts)
