"""Pieces of error messages and notices that several modules share."""

import difflib
import importlib
import inspect
import warnings
from collections.abc import Collection, Iterable
from itertools import islice
from types import ModuleType
from typing import Any

_LISTED = 10


class IdentifierWarning(UserWarning):
    """A column that only identifies rows was left out of the distance."""


class ScaleWarning(UserWarning):
    """One unscaled column carries nearly all of the distance."""


class ClassShareWarning(UserWarning):
    """A published method cut a class's share of the rows by more than half."""


class OverlapWarning(UserWarning):
    """The classes overlap so much that a wrong label cannot be told from an unusual row."""


class SearchWarning(UserWarning):
    """Approximate search would save much time, or an option for it has no effect."""


def warn_of_long_search(seconds: float) -> None:
    """The core calls this, as soon as it foresees such a search."""
    length = f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"
    warn(
        f'Exact search of these rows may take {length} or more. search="approximate" (with the '
        "command, --search approximate) finds 95% of the neighbours in a small part of that time.",
        SearchWarning,
    )


def warn_of_no_gain(who: str) -> None:
    warn(
        f'search="approximate" gains nothing here, and the result is exact: {who} made no search '
        "that can be approximate. Those are for the nearest among dense rows, in the euclidean, "
        "cosine or manhattan metric, and for near duplicates among rows without missing values.",
        SearchWarning,
    )


def warn_of_overlap() -> None:
    warn(
        "The classes overlap too much to tell wrong labels from unusual rows, so only the most "
        "suspect few of each class are flagged. The scores still rank the rows.",
        OverlapWarning,
    )


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the first line outside this package, which is the one the user can change."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("isel_rs."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def listing(values: Collection[Any]) -> str:
    """The first few values, and how many more there are."""
    shown = (repr(v) if isinstance(v, str) else str(v) for v in islice(values, _LISTED))
    more = len(values) - _LISTED
    return ", ".join(shown) + (f" and {more:,} more" if more > 0 else "")


def suggestion(given: object, known: Iterable[object]) -> str:
    """A sentence, with a space before it, that offers the closest name; empty if none is close."""
    by_text = {str(name).casefold(): name for name in known}
    close = difflib.get_close_matches(str(given).casefold(), by_text, n=1)
    return f" Did you mean {by_text[close[0]]!r}?" if close else ""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name}, which comes with the '{extra}' extra. In the isel_rs "
            f'source folder, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
