"""X as a feature matrix that a distance can use, with the columns that it leaves out."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isel_rs._lazy import is_sparse
from isel_rs._messages import IdentifierWarning, listing, warn
from isel_rs._options import Options
from isel_rs._tables import (
    Columns,
    FeatureMatrix,
    identifier_columns,
    read_queries,
    read_table,
    text_columns,
)
from isel_rs._tables.columns import Mask
from isel_rs._tables.containers import as_frame
from isel_rs._tables.free_text import COUNT_AS_DUPLICATES, TextUse, with_text
from isel_rs._tables.identifiers import LEAST_ROWS


class BlindDistanceError(ValueError):
    """Only identifiers and free text vary."""


def read_features(X: Any, options: Options, use: TextUse = TextUse.NONE) -> FeatureMatrix:
    """Read a table that a distance will be fitted to, and say which columns are left out."""
    features = _read(X, options, find_identifiers=not options.is_precomputed)
    if options.is_precomputed:
        require_dense(features)
        return features
    columns = features.columns
    text = text_columns(X, use.candidates(columns))
    left_out = text & columns.identifiers
    if use is TextUse.COMPARED and left_out.any():
        features = with_text(X, columns, left_out, use)
    if not is_sparse(features.values):
        refuse_blind_distance(features.columns, features.values.T, text)
    # After the check above, since the other stages cannot compare rows by text alone.
    if use is TextUse.SHARED and left_out.any():
        features = with_text(X, columns, left_out, use)
    warn_of_identifiers(features.columns, use)
    return features


def read_two_tables(
    X: Any, other: Any, name: str, options: Options, use: TextUse = TextUse.NONE
) -> tuple[FeatureMatrix, FeatureMatrix]:
    """Read X and a table `name` with the same columns, without the identifiers of either."""
    features = _read(X, options, find_identifiers=not options.is_precomputed)
    columns, frame = features.columns, as_frame(other)
    if columns.names is not None and frame is not None:
        require_same_names(list(columns.names), list(frame.names), name)
    others = read_queries(other, columns, "X", name)
    if columns.names is not None and frame is not None and not options.is_precomputed:
        found = identifier_columns(other, options.feature_weights) & columns.in_use()
        columns = columns.without(columns.identifiers | found)
    among = use.candidates(columns)
    text = text_columns(X, among) | text_columns(other, among)
    if (left_out := text & columns.identifiers).any():
        features = with_text(X, columns, left_out, use)
        columns = features.columns
        others = read_queries(other, columns, "X", name)
    features, others = replace(features, columns=columns), replace(others, columns=columns)
    if not (is_sparse(features.values) or is_sparse(others.values)):
        pairs = zip(features.values.T, others.values.T, strict=True)
        refuse_blind_distance(columns, map(np.concatenate, pairs), text)
    warn_of_identifiers(columns, use)
    return features, others


def require_same_names(ours: list[Hashable], theirs: list[Hashable], name: str) -> None:
    if ours == theirs:
        return
    message = f"X and {name} must have the same columns, in the same order."
    for owner, own, rest in (("X", ours, set(theirs)), (name, theirs, set(ours))):
        if extra := [each for each in own if each not in rest]:
            message += f" Only {owner} has {listing(extra)}."
    raise ValueError(message)


def read_contents(X: Any, options: Options) -> FeatureMatrix:
    """Read a table whose cells only set the working order, so that they need not be comparable."""
    if options.is_precomputed:
        return read_features(X, options)
    features = _read(X, options, find_identifiers=True)
    if not features.columns.in_use().any():
        features = _read(X, options, find_identifiers=False)
    cells = features.values.data if is_sparse(features.values) else features.values
    if not np.isinf(cells).any():
        return features
    values = features.values.copy()
    cells = values.data if is_sparse(values) else values
    cells[np.isinf(cells)] = np.nan
    return replace(features, values=values)


def _read(X: Any, options: Options, *, find_identifiers: bool) -> FeatureMatrix:
    nominal, weights = options.categorical_features, options.feature_weights
    return read_table(X, nominal, weights, find_identifiers=find_identifiers)


def refuse_blind_distance(
    columns: Columns, cells: Iterable[NDArray[Any]], compared: Mask | None = None
) -> None:
    """Refuse a table in which only identifiers and free text vary. `cells` go by column.

    `compared` marks the text that need only say which rows are equal.
    """
    blind = columns.identifiers.copy()
    if not (blind.any() or columns.nominal.any()):
        return
    for j, column in zip(columns.by_cell(np.arange(len(columns))).tolist(), cells, strict=True):
        if blind[j] or (columns.weights is not None and columns.weights[j] == 0):
            continue
        is_missing = np.isnan(column)
        if is_missing.all() or (column == column[0]).all():
            continue
        if not columns.nominal[j] or (compared is not None and compared[j]):
            return
        counts = np.unique(column[~is_missing], return_counts=True)[1]
        if np.count_nonzero(counts == 1) < max(LEAST_ROWS, counts.sum() / 2):
            return
        blind[j] = True
    if blind.any():
        raise BlindDistanceError(
            "X has nothing to compare rows by but identifiers or free text: "
            f"{_named(columns, blind)}. Neither says which rows are alike. Use other columns, turn "
            "text into numbers such as TF-IDF or embeddings, or give a column that is a "
            "measurement a weight in feature_weights."
        )


def _named(columns: Columns, mask: NDArray[np.bool_]) -> str:
    return ", ".join(columns.describe(j) for j in np.flatnonzero(mask).tolist())


def warn_of_identifiers(columns: Columns, use: TextUse = TextUse.NONE) -> None:
    if columns.identifiers.any():
        named = _named(columns, columns.identifiers)
        effect = "" if use is TextUse.NONE else f"{COUNT_AS_DUPLICATES} "
        warn(
            f"Left out, because it only identifies rows: {named}. {effect}"
            "To use such a column, give it a weight in feature_weights.",
            IdentifierWarning,
        )


def require_dense(distances: FeatureMatrix) -> None:
    if is_sparse(distances.values):
        raise TypeError("Precomputed distances must be dense: a sparse matrix leaves some unknown.")
