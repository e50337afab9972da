"""Text from a file, made safe and short enough for a message."""

import unicodedata
from collections.abc import Sequence

# Controls, invisible formatting (bidirectional overrides), lone surrogates and line breaks.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
_JOINERS = "\u200c\u200d"  # Persian, Indic scripts and emoji are spelled with these.


def printable(text: str) -> str:
    """Spell out the characters a terminal would act on, such as ESC as ``\\x1b``."""
    return "".join(
        char.encode("unicode_escape").decode()
        if unicodedata.category(char) in _UNSAFE_CATEGORIES and char not in _JOINERS
        else char
        for char in text
    )


def quoted(text: str, limit: int = 60) -> str:
    return f"'{printable(text[:limit])}{'…' if len(text) > limit else ''}'"


def listed(texts: Sequence[str], limit: int = 40) -> str:
    more = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(quoted(text) for text in texts[:limit]) + more
