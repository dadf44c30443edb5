"""What the readers raise and warn of, and help with mistyped names.

A message names an option of `load` between backticks, as in `header` or `header=0`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from isel_rs._messages import listing, suggestion, warn


class ReadError(ValueError):
    """A file cannot be read as a table; the message names the cause and the place."""


class ReadWarning(UserWarning):
    """A file was read, but with a guess that the user should know about."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file's name, or a place in it, before the message of any `ReadError`."""
    try:
        yield
    except ReadError as error:
        raise ReadError(f"{place}: {error}") from None


def note(message: str) -> None:
    warn(message, ReadWarning)


def suggest(word: str, choices: Collection[str]) -> str:
    """A sentence that offers the choice nearest to `word`, or else lists the choices."""
    return suggestion(word, choices).strip() or f"Choose from {listing(choices)}."
