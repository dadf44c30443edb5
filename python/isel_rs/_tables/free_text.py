"""When free text counts: it cannot say which rows are alike, but does say which are equal."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isel_rs._lazy import is_sparse
from isel_rs._tables.columns import Columns, Mask
from isel_rs._tables.features import FeatureMatrix, read_table

COUNT_AS_DUPLICATES = "Rows that differ only there count as duplicates."

# Any weight above 0 tells rows apart. This one adds next to nothing to a distance.
_SLIGHT_WEIGHT = 2.0**-40


class TextUse(Enum):
    """What becomes of free text that is distinct enough to pass for an identifier."""

    #: Left out, and no duplicates are sought.
    NONE = auto()
    #: Left out, so rows that differ only there are duplicates.
    OVERLOOKED = auto()
    #: Compared for equality.
    COMPARED = auto()
    #: The same, in a distance that must also say which rows are alike.
    SHARED = auto()

    @property
    def compares(self) -> bool:
        return self in (TextUse.COMPARED, TextUse.SHARED)

    def candidates(self, columns: Columns) -> Mask:
        """The columns to compare if they are text. Where nothing else is measured, text that
        repeats counts too."""
        repeated = columns.nominal & (self is TextUse.COMPARED)
        return repeated | (columns.identifiers & self.compares)


def text_use(metric: Any, thresholds: Sequence[Any], *, is_shared: bool = False) -> TextUse:
    """`thresholds` are those of every search for duplicates that is made in one distance."""
    if not thresholds or not isinstance(metric, str) or metric == "precomputed":
        return TextUse.NONE
    if metric == "cosine" or not all(np.array_equal(each, 0) for each in thresholds):
        return TextUse.OVERLOOKED
    return TextUse.SHARED if is_shared else TextUse.COMPARED


def with_text(X: Any, columns: Columns, text: Mask, use: TextUse) -> FeatureMatrix:
    """Read X again with `text`, which `columns` leave out as identifiers."""
    assert columns.weights is not None
    weights = np.where(text, _SLIGHT_WEIGHT if use is TextUse.SHARED else 1.0, columns.weights)
    features = read_table(X, columns.nominal | text, weights, find_identifiers=False)
    identifiers = columns.identifiers & ~text
    features = replace(features, columns=replace(features.columns, identifiers=identifiers))
    if use is TextUse.SHARED and not is_sparse(features.values):
        return _as_tie_breaks(features, text)
    return features


def _as_tie_breaks(features: FeatureMatrix, text: Mask) -> FeatureMatrix:
    """Number the texts among rows that are otherwise equal, and leave out text that splits none.

    Some methods read the cells whatever their weight, and would be misled by a category per row.
    """
    columns, values = features.columns, features.values
    assert columns.weights is not None
    groups, weights = np.zeros(len(values), np.intp), columns.weights.copy()
    for cell in np.flatnonzero(columns.by_cell(columns.in_use() & ~text)):
        groups = _split(groups, values[:, cell])
        if groups.max() == len(values) - 1:
            break
    for j in np.flatnonzero(text):
        cell = columns.starts()[j]
        parts, firsts = _split(groups, values[:, cell]), np.full(len(values), len(values))
        np.minimum.at(firsts, groups, parts)
        values[:, cell] = parts - firsts[groups]
        weights[j] *= values[:, cell].any()
    return FeatureMatrix(values, replace(columns, nominal=columns.nominal & ~text, weights=weights))


def _split(groups: NDArray[np.intp], cells: NDArray[Any]) -> NDArray[np.intp]:
    """Number the rows by group and then by cell, where missing cells are equal."""
    codes = np.unique(cells, return_inverse=True)[1]
    return np.unique(groups * len(cells) + codes, return_inverse=True)[1]
