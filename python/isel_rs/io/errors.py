"""The error for a file that cannot be read, and help with mistyped names."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 12


class ReadError(ValueError):
    """A file cannot be read as a table; the message names the cause and the place."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to `word`, or else lists the choices."""
    names = list(choices)
    by_folded = {name.casefold(): name for name in reversed(names)}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    listed = ", ".join(map(repr, names[:_MOST_LISTED]))
    return f"Choose from {listed}{', …' if len(names) > _MOST_LISTED else '.'}"
