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
    """A column that only identifies rows was left out of the distance.

    Give it a weight in `feature_weights` to use it all the same.

    Examples
    --------
    The column "id" only numbers the rows.

    >>> import warnings
    >>> import isel_rs as isel
    >>> import pandas as pd
    >>> X = pd.DataFrame({"id": range(20), "height": [1.5, 9.5] * 10})
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     selector = isel.ENN().fit(X, ["a", "b"] * 10)
    >>> [each.category.__name__ for each in caught]
    ['IdentifierWarning']
    """


class ScaleWarning(UserWarning):
    """One unscaled column carries nearly all of the distance.

    Pass `scale="minmax"`, or `scale=None` if that is intended.

    Examples
    --------
    The second column varies a thousand times as much as the first.

    >>> import warnings
    >>> import isel_rs as isel
    >>> X = [[0, 0], [1, 1000], [8, 8000], [9, 9000]]
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     selector = isel.ENN(n_neighbors=1).fit(X, ["a", "a", "b", "b"])
    >>> [each.category.__name__ for each in caught]
    ['ScaleWarning']
    """


class ClassShareWarning(UserWarning):
    """A published method cut a class's share of the rows by more than half.

    To spare a class, set `sampling_strategy`.

    Examples
    --------
    ENN would remove every "b", and only `min_per_class` saves one.

    >>> import warnings
    >>> import isel_rs as isel
    >>> X, y = [[x] for x in range(20)], list("aaabaaaabaaaabaaabaa")
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     selector = isel.ENN().fit(X, y)
    >>> [each.category.__name__ for each in caught]
    ['ClassShareWarning']
    """


class OverlapWarning(UserWarning):
    """The classes overlap so much that a wrong label cannot be told from an unusual row.

    Few rows are flagged then, but the scores still rank them.

    Examples
    --------
    These labels have nothing to do with the column.

    >>> import warnings
    >>> import isel_rs as isel
    >>> import numpy as np
    >>> X, y = np.random.RandomState(0).rand(60, 1), [0, 1] * 30
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     found = isel.find_label_errors(X, y)
    >>> [each.category.__name__ for each in caught]
    ['OverlapWarning']
    """


class SearchWarning(UserWarning):
    """Approximate search would save much time, or an option for it has no effect.

    The message says which.

    Examples
    --------
    An exact search has no use for `recall`.

    >>> import warnings
    >>> import isel_rs as isel
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     found = isel.kneighbors([[0], [1], [3]], 1, recall=0.9)
    >>> [each.category.__name__ for each in caught]
    ['SearchWarning']
    """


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
    ours = ("isel_rs.", "contextlib")  # the latter runs the package's own context managers
    while frame is not None and frame.f_globals.get("__name__", "").startswith(ours):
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
