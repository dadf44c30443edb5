"""Rows that repeat another, within one table or between two."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isel_rs import _core
from isel_rs._bridge import core_table, distance_options, naming_places, place_error, to_json
from isel_rs._execution import Progress, reporting
from isel_rs._explain import table_like
from isel_rs._help import plain_signature
from isel_rs._options import Options, Search
from isel_rs._reading import read_features, read_two_tables
from isel_rs._tables import Columns, FeatureMatrix, read_labels
from isel_rs._tables.free_text import text_use


@plain_signature
def find_duplicates(
    X: Any,
    y: Any = None,
    against: Any = None,
    threshold: float = 0.0,
    *,
    against_y: Any = None,
    metric: str = "euclidean",
    scale: str | None = "auto",
    categorical_features: Any = "from_dtype",
    feature_weights: Any = None,
    search: Search = "exact",
    recall: float = 0.95,
    n_jobs: int | None = -1,
    progress: Progress = "auto",
) -> Any:
    """Find the rows of X that repeat an earlier row of X, or a row of `against`.

    A row that repeats none is an original. Any other repeats the nearest earlier original within
    the threshold, so every duplicate is close to a row that stays. Two missing cells are equal,
    and identifier columns are left out. Free text is compared for equality at threshold 0, except
    under the cosine metric, and is otherwise left out too.

    Parameters
    ----------
    X : array, data frame or sparse matrix
    y : array or column, optional
        Each row's class or value. A missing one conflicts with none.
    against : array, data frame or sparse matrix, optional
        Another table with the same columns, such as the training set of the test set X. Each row of
        X is then compared with its rows only, in a distance that is fitted to both tables.
    threshold : float, default=0.0
        The largest distance at which a row repeats another. 0 finds identical rows.
    against_y : array or column, optional
        The labels of `against`. Without them, no row conflicts with it.

    Returns
    -------
    table
        A data frame like X, or else a NumPy record array, with these columns: `duplicate_of`, the
        position of the row that is repeated, or -1; `distance` from that row, or NaN; and
        `conflict`, whether their labels differ.

    Other Parameters
    ----------------
    metric, scale, categorical_features, feature_weights, search, recall, n_jobs, progress
        As for `kneighbors`. An approximate search may miss a near duplicate, but never an identical
        row.

    See Also
    --------
    Deduplicator : The same as a selector.

    References
    ----------
    The method is this library's own, and docs/duplicates.md defines it.

    Examples
    --------
    Row 2 repeats row 0 under another label, and row 3 is within 0.2 of row 1.

    >>> import isel_rs as isel
    >>> found = isel.find_duplicates([[0.0], [1.0], [0.0], [1.1]], list("abbb"), threshold=0.2)
    >>> found["duplicate_of"].tolist(), found["conflict"].tolist()
    ([-1, -1, 0, 1], [False, False, True, False])
    """
    check_targets(y, against, against_y)
    distance = metric, scale, categorical_features, feature_weights
    options = Options(*distance, n_jobs, progress, search=search, recall=recall)
    others, use, context = None, text_use(metric, [threshold]), options.context()
    if against is None:
        features = read_features(X, options, use)
    else:
        features, others = read_two_tables(X, against, "against", options, use)
    codes = shared_codes(features, y, others, against_y)
    with naming_places("X", features.columns):
        table, other_table, n_others = core_table(features), None, 0
    if others is not None:
        with naming_places("against", features.columns):
            other_table, n_others = core_table(others), others.values.shape[0]
    settings = (
        to_json({"threshold": threshold}),
        to_json(shared_distance(features, others, options)),
    )
    with naming_tables(features.columns, n_others), reporting(progress) as report:
        found = _core.find_duplicates(table, other_table, codes, *settings, context, report)
    options.reached_recall("find_duplicates", context.measured_recall())
    return repeat_table(X, found)


def check_targets(y: Any, against: Any, against_y: Any) -> None:
    if against_y is not None and (against is None or y is None):
        raise ValueError(f"against_y needs {'against' if against is None else 'y'} as well.")


def shared_distance(
    features: FeatureMatrix, others: FeatureMatrix | None, options: Options
) -> dict[str, Any]:
    """The core's `DistanceOptions` for X and any other table."""
    distance = distance_options(features, options)
    if others is not None and distance["scale"] == "auto":  # dates may vary in the other alone
        return distance_options(others, options)
    return distance


def repeat_table(X: Any, found: tuple[Any, Any, Any]) -> Any:
    """What the core found, as a table like X."""
    return table_like(X, dict(zip(("duplicate_of", "distance", "conflict"), found, strict=True)))


@contextmanager
def naming_tables(columns: Columns, n_others: int) -> Iterator[None]:
    """Restate the core's errors in terms of X and the other table."""
    try:
        yield
    except _core.PlacedError as error:
        name = _locate(error, n_others)
        raise place_error(error, name, columns, None, None) from None


def _locate(error: _core.PlacedError, n_others: int) -> str:
    """The table that an error is in. The core numbers X's rows after the other table's."""
    problem, row, column = error.args
    if row is None:
        return "X or against" if n_others else "X"
    if row < n_others:
        return "against"
    error.args = (problem, row - n_others, column)
    return "X"


def shared_codes(
    features: FeatureMatrix, y: Any, others: FeatureMatrix | None, against_y: Any
) -> NDArray[np.int64] | None:
    """A code for the label of each row of the other table and then of X, or -1 if it has none."""
    if y is None:
        return None
    known: dict[Any, int] = {}

    def codes_of(table: FeatureMatrix, given: Any) -> NDArray[np.int64]:
        if given is None:
            return np.full(table.values.shape[0], -1, np.int64)
        labels = read_labels(given, "keep", "classes")
        labels.check_length(table.values.shape[0])
        shared = [known.setdefault(label, len(known)) for label in labels.class_list()]
        return np.array([*shared, -1], np.int64)[labels.by_row()]

    own = codes_of(features, y)
    if others is None:
        return own
    try:
        return np.concatenate([codes_of(others, against_y), own])
    except (TypeError, ValueError) as error:
        error.args = (f"With against as X and against_y as y: {error}",)
        raise
