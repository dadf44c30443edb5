"""Duplicates by a plain scan, and the selector that keeps one row of each group."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from isel_rs._help import plain_signature

from .arrays import Floats, Indices, Mask
from .geometry import Geometry, NumericColumn
from .registry import defines
from .training_set import TrainingSet, number_classes


def distances_with_missing_equal(geometry: Geometry, cells: Floats) -> Floats:
    """The true distances between all rows, where two missing cells add nothing."""
    if not geometry.adds_columns:
        return geometry.within(cells)
    total = np.zeros((len(cells), len(cells)))
    for fitted in geometry.columns:
        column, x = fitted, cells[:, fitted.index]
        if isinstance(column, NumericColumn) and column.missing == 0:
            column = replace(column, missing=column.factor)
        term = column.difference if geometry.metric == "manhattan" else column.delta
        total += np.where(np.isnan(x)[:, None] & np.isnan(x), 0.0, term(x, x))
    return geometry.true_distance(total)


def first_copies(geometry: Geometry, cells: Floats) -> Indices:
    """For each row, the first with the same cells in use."""
    if geometry.metric == "precomputed":
        return np.arange(len(cells))
    used = geometry.directions(cells) if geometry.metric == "cosine" else cells[:, geometry.in_use]
    same = (((used == row) | (np.isnan(used) & np.isnan(row))).all(axis=1) for row in used)
    return np.array([each.argmax() for each in same])


def scan(
    geometry: Geometry, d: Floats, firsts: Indices, threshold: float, n_others: int = 0
) -> tuple[Indices, Floats]:
    """Each row's original or -1, and its distance. The first `n_others` rows are another table."""
    of, distance = np.full(len(d), -1), np.full(len(d), np.nan)
    only_identical = threshold == 0 and geometry.adds_columns
    for i in range(n_others, len(d)):
        first = firsts[i]
        if first < i and of[first] >= 0:
            of[i], distance[i] = of[first], distance[first]
        elif first < (n_others or i):
            of[i], distance[i] = first, 0.0
        elif not only_identical:
            originals = np.flatnonzero(of[: n_others or i] < 0)
            if len(near := originals[d[i, originals] <= threshold]):
                of[i] = near[d[i, near].argmin()]
                distance[i] = d[i, of[i]]
    return of[n_others:], distance[n_others:]


@plain_signature
def find_duplicates(
    X: ArrayLike,
    y: Iterable[Hashable] | None = None,
    against: ArrayLike | None = None,
    threshold: float = 0.0,
    *,
    against_y: Iterable[Hashable] | None = None,
    **distance: Any,
) -> tuple[Indices, Floats, Mask]:
    """The three columns of `isel.find_duplicates`, for plain arrays.

    Parameters
    ----------
    X, y, against, threshold, against_y
        As for `isel.find_duplicates`. A missing label is None.
    **distance
        The distance options of `select_arrays`.

    Returns
    -------
    duplicate_of, distance, conflict : ndarray
        Each has an entry for each row of X.

    Examples
    --------
    Row 2 is within 1 of row 1 only, which is no original.

    >>> from isel_rs import reference
    >>> reference.find_duplicates([[0], [1], [2], [0]], threshold=1)[0].tolist()
    [-1, 0, -1, 0]
    """
    own = np.asarray(X, np.float64)
    others = own[:0] if against is None else np.asarray(against, np.float64)
    cells, n_others = np.vstack([others, own]), len(others)
    labels = [*([None] * n_others if against_y is None else against_y)]
    labels += [None] * len(own) if y is None else list(y)
    geometry = Geometry(cells, None if y is None else number_classes(labels)[0], **distance)
    d = distances_with_missing_equal(geometry, cells)
    of, distances = scan(geometry, d, first_copies(geometry, cells), threshold, n_others)
    pairs = ((labels[i], labels[j] if j >= 0 else None) for i, j in enumerate(of, n_others))
    return of, distances, np.array([None not in pair and pair[0] != pair[1] for pair in pairs])


def groups_of(T: TrainingSet, threshold: float) -> Indices:
    """Each row's original, which may be the row itself."""
    d = distances_with_missing_equal(T.geometry, T.cells) if T.geometry.adds_columns else T.d
    of = scan(T.geometry, d, first_copies(T.geometry, T.cells), threshold)[0]
    return np.where(of < 0, T.rows, of)


@defines("Deduplicator", condenses=False)
def deduplicator(T: TrainingSet, threshold: float) -> Mask:
    """Keep the first row of each group that has the group's commonest target."""
    groups, targets, kept = groups_of(T, threshold), list(zip(T.y, T.values, strict=True)), []
    for original in np.unique(groups):
        rows = np.flatnonzero(groups == original).tolist()
        counts = Counter(targets[i] for i in rows)
        kept.append(rows[np.argmax([counts[targets[i]] for i in rows])])
    return T.subset(kept)
