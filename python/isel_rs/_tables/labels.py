"""The caller's y as class codes, or as values."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isel_rs._lazy import is_sparse
from isel_rs._messages import listing, suggestion
from isel_rs._tables.cells import BOOLEANS, CellError, as_numbers
from isel_rs._tables.containers import (
    Coded,
    Column,
    Plain,
    as_array,
    as_frame,
    as_series,
    from_numpy,
)

_NOT_ONE_HOT = (
    "Multilabel and multioutput targets are not supported. y must be one column of labels, "
    "or one-hot, with a single 1 in each row"
)
_KEEP_OR_DROP = (
    'Pass unlabelled="keep" or unlabelled="drop" to keep or drop such rows without letting them '
    'vote, or unlabelled="infer" to give them the class of the rows around them.'
)
_NEEDS_CLASSES = (
    "but this needs classes. If these are classes, pass them as text or as a category. "
    "CoresetSelector takes values."
)
TARGETS = ("auto", "classes", "values")
# Whole numbers with fewer distinct values than this are always classes.
_FEW_CLASSES = 50


@dataclass(frozen=True)
class Labels:
    """Labelled row i is of class `classes[codes[i]]`."""

    codes: NDArray[np.uint32]
    classes: NDArray[Any]
    """The labels that occur, sorted if they can be. One-hot classes are column positions."""
    labelled: NDArray[np.intp] | None
    """The caller's rows that `codes` describes; None if every row has a label."""
    n_rows: int
    one_hot_width: int | None = None
    values: NDArray[np.float64] | None = None
    """Each labelled row's value, if the target is values."""
    has_classes: bool = True
    """If not, all rows are of one class, which is None."""
    inferred: NDArray[np.intp] | None = None
    """Those of the labelled rows whose label is not the caller's, if any were sought."""

    @classmethod
    def none(cls, n_rows: int) -> "Labels":
        """No target at all."""
        return cls(np.zeros(n_rows, np.uint32), np.array([None]), None, n_rows, has_classes=False)

    def class_list(self) -> list[Any]:
        return list(self.classes if self.classes.dtype.kind in "mM" else self.classes.tolist())

    def check_length(self, n_rows: int) -> None:
        if n_rows != self.n_rows:
            raise ValueError(
                f"X has {n_rows} rows, but y has {self.n_rows} labels: their lengths must be equal."
            )

    def callers_rows(self, positions: NDArray[np.intp]) -> NDArray[np.intp]:
        """The caller's row for each position in `codes`."""
        return positions if self.labelled is None else self.labelled[positions]

    def by_row(self) -> NDArray[np.int64]:
        """The code of each of the caller's rows, or -1."""
        codes = np.full(self.n_rows, -1, np.int64)
        codes[slice(None) if self.labelled is None else self.labelled] = self.codes
        return codes

    def take(self, rows: NDArray[np.intp]) -> "Labels":
        """The labels of some of the caller's rows, with the same classes and codes."""
        positions, labelled = rows, None
        if self.labelled is not None:
            positions = np.full(self.n_rows, -1)
            positions[self.labelled] = np.arange(len(self.codes))
            labelled = np.flatnonzero(positions[rows] >= 0)
            positions = positions[rows[labelled]]
        codes = self.codes[positions]
        values = None if self.values is None else self.values[positions]
        return replace(self, codes=codes, values=values, labelled=labelled, n_rows=len(rows))

    def code_of(self, label: Any, option: str) -> int:
        """The code of a label that the caller gave as (part of) `option`."""
        if not self.has_classes:
            raise ValueError(
                f"{option} names the class {label!r}, but the rows have no classes. If y holds "
                'classes, pass target="classes".'
            )
        known = self.class_list()
        if not isinstance(label, Hashable) or label not in known:
            raise ValueError(
                f"{option} names the class {label!r}, but the classes of y are "
                f"{listing(known)}.{suggestion(label, known)}"
            )
        return int(known.index(label))


def read_labels(y: Any, unlabelled: str = "error", target: str | None = None) -> Labels:
    """Convert labels of any kind, in any container, or one-hot rows.

    `target` is the option of a selector that also takes values. Without it, values are refused.
    """
    if not isinstance(unlabelled, str) or unlabelled not in ("error", "keep", "drop", "infer"):
        raise ValueError(
            f'unlabelled must be "error", "keep", "drop" or "infer"; got {unlabelled!r}.'
        )
    check_target(target)
    try:
        column, width = _open(y)
    except TypeError as error:
        raise TypeError(f"y must hold one class label for each row: {error}.") from error
    if target == "values":
        if width is not None:
            raise ValueError(f"y must be one column of values, but it has {width} columns.")
        return _read_values(column, unlabelled)
    try:
        return _read_classes(column, width, unlabelled, is_declared=target == "classes")
    except _ContinuousError as error:
        if target is None:
            raise ValueError(*error.args) from None
    return _read_values(column, unlabelled)


def read_codes(y: Any, n_rows: int) -> NDArray[np.uint32] | None:
    """The class code of every row, or None without y, for a caller with no option `unlabelled`."""
    if y is None:
        return None
    try:
        labels = read_labels(y)
    except ValueError as error:
        error.args = (str(error).replace(_KEEP_OR_DROP, "Label such rows, or leave them out."),)
        raise
    labels.check_length(n_rows)
    return labels.codes


def in_form_of_y(labels: NDArray[Any], one_hot_width: int | None) -> NDArray[Any]:
    """The labels themselves, or one-hot rows if y was."""
    if one_hot_width is None:
        return labels
    return np.asarray(labels[:, None] == np.arange(one_hot_width), dtype=np.int64)


def labels_as_array(y: Any) -> NDArray[Any]:
    """y as an array. It holds objects if NumPy's own choice of type could change a label."""
    array: NDArray[Any] = y.toarray() if is_sparse(y) else np.asanyarray(y)
    if isinstance(y, np.ndarray) or array.dtype == object or array.size != len(array):
        return array
    if isinstance(y, list | tuple):
        cells = as_array(y)
        return array if ((cells == array) | (array != array)).all() else cells
    column = _open(y)[0]
    if isinstance(column, Plain) and column.missing is not None and column.missing.any():
        cells = column.values.astype(object)
        cells[column.missing] = None
        return cells.reshape(array.shape)
    return array


def check_target(target: Any) -> None:
    if target is not None and not (isinstance(target, str) and target in TARGETS):
        raise ValueError(f'target must be "auto", "classes" or "values"; got {target!r}.')


class _ContinuousError(Exception):
    """y measures something, so it cannot be read as classes."""


def _read_classes(
    column: Column, width: int | None, unlabelled: str, *, is_declared: bool
) -> Labels:
    encode: Any = _coded if isinstance(column, Coded) else _plain
    classes, codes, missing = encode(column, is_declared=is_declared)
    is_declared |= width is not None or (isinstance(column, Coded) and column.is_category)
    if not is_declared and is_amount(classes, np.bincount(codes)):
        raise _ContinuousError(
            f"Unknown label type: continuous. y holds {len(classes):,} different whole numbers in "
            f"{len(codes):,} rows, like prices or counts in regression, {_NEEDS_CLASSES}"
        )
    return Labels(codes, classes, _labelled(missing, unlabelled), len(missing), width)


def _read_values(column: Column, unlabelled: str) -> Labels:
    if unlabelled == "infer":
        raise ValueError(
            'unlabelled="infer" infers classes, but y holds values. Pass unlabelled="keep" or '
            '"drop", or if these are classes, target="classes".'
        )
    try:
        values = np.asarray(as_numbers(column), np.float64)
    except CellError as error:
        raise ValueError(f"y {str(error).partition('. Correct')[0]}.") from None
    if np.isinf(values).any():
        row = int(np.isinf(values).argmax())
        raise ValueError(f"y must be finite, but it holds {values[row]} in row {row}.")
    labelled = _labelled(np.isnan(values), unlabelled)
    present = values if labelled is None else values[labelled]
    return replace(Labels.none(len(present)), values=present, labelled=labelled, n_rows=len(values))


def _labelled(missing: NDArray[np.bool_], unlabelled: str) -> NDArray[np.intp] | None:
    if not missing.any():
        return None
    if unlabelled == "error":
        rows = np.flatnonzero(missing)
        raise ValueError(
            f"y has a missing label (None or NaN) in row{'s' * (len(rows) > 1)} {listing(rows)}. "
            f"{_KEEP_OR_DROP}"
        )
    if missing.all():
        raise ValueError("Every label in y is missing.")
    return np.flatnonzero(~missing)


def _open(y: Any) -> tuple[Column, int | None]:
    if y is None:
        raise ValueError("Selection requires y to be passed, but the target y is None.")
    if is_sparse(y):
        y = y.toarray()
    frame = as_frame(y)
    if frame is not None:
        if len(frame.names) == 1:
            return frame.column(0), None
        try:
            y = np.column_stack([as_numbers(frame.column(j)) for j in range(len(frame.names))])
        except ValueError:
            raise ValueError(f"{_NOT_ONE_HOT}; it has {len(frame.names)} columns.") from None
    elif (series := as_series(y)) is not None:
        return series, None
    array = as_array(y)
    if array.ndim == 0:
        raise TypeError(f"got {type(y).__name__} {y!r:.60}")
    if array.ndim == 1 or array.shape[1:] == (1,):
        return from_numpy(array.reshape(-1)), None
    if array.ndim != 2 or array.shape[1] == 0:
        raise ValueError(f"{_NOT_ONE_HOT}; its shape is {array.shape}.")
    ones = array == 1
    counts = ones.sum(axis=1)
    is_blank = (array == 0) | (array != array)
    wrong = (counts > 1) | ~(ones | is_blank).all(axis=1)
    if wrong.any():
        raise ValueError(f"{_NOT_ONE_HOT}; row {wrong.argmax()} is not.")
    return Plain(ones.argmax(axis=1), counts == 0), array.shape[1]


_Encoded = tuple[NDArray[Any], NDArray[np.uint32], NDArray[np.bool_]]


def _plain(column: Plain, *, is_declared: bool) -> _Encoded:
    values = column.values
    missing = values != values
    if column.missing is not None:
        missing |= column.missing
    present = values[~missing]
    classes = np.unique(present)
    if not is_declared:
        _refuse_continuous(classes, values)
    return classes, np.searchsorted(classes, present).astype(np.uint32), missing


def _coded(column: Coded, *, is_declared: bool) -> _Encoded:
    distinct = column.distinct
    order = list(range(len(distinct)))
    with suppress(TypeError):  # labels of several types stay in their order of appearance
        order = sorted(order, key=distinct.__getitem__)
    classes = _typed([distinct[code] for code in order])
    missing = column.codes < 0
    codes = np.argsort(order).astype(np.uint32)[column.codes[~missing]]
    if not (is_declared or column.is_category) and classes.dtype.kind in "fc":
        _refuse_continuous(classes, np.array([*distinct, np.nan])[column.codes])
    return classes, codes, missing


def _typed(labels: list[Any]) -> NDArray[Any]:
    """An array of numbers if that changes no label, as scikit-learn's metrics need."""
    if all(isinstance(label, (int, float, complex, np.number, *BOOLEANS)) for label in labels):
        numbers = np.array(labels)
        if numbers.tolist() == labels:
            return numbers
    return np.fromiter(labels, object, len(labels))


def is_amount(values: NDArray[Any], counts: NDArray[Any]) -> bool:
    """Whether whole numbers, ascending and with these counts, measure rather than name something.

    Class codes are mostly consecutive, or else even the highest and lowest have several rows.
    """
    if values.dtype.kind not in "iuf" or len(values) < _FEW_CLASSES:
        return False
    n_rows, n_single = counts.sum(), np.count_nonzero(counts == 1)
    if len(values) >= 0.9 * n_rows:
        return True
    span = float(values[-1]) - float(values[0]) + 1
    is_numbered = len(values) >= 0.7 * span
    if not is_numbered and n_single >= max(0.1 * n_rows, 0.25 * len(values)):
        return True
    if len(values) < 4 * _FEW_CLASSES or len(values) >= 0.99 * span:
        return False
    if not (values % 5).any():
        return True  # rounded, as prices are
    # Amounts thin out steadily toward the highest. So do codes that were numbered by frequency.
    typical = np.array([np.median(tenth) for tenth in np.array_split(counts, 10)])
    peak = int(typical.argmax())
    thins_out = peak < 7 and (np.diff(typical[peak:]) <= 0).all()
    return bool(thins_out and typical[peak] >= 3 * typical[-1] and not (is_numbered and peak == 0))


def _refuse_continuous(classes: NDArray[Any], values: NDArray[Any]) -> None:
    if classes.dtype.kind == "c":
        raise ValueError("y holds complex numbers. Complex data not supported.")
    if classes.dtype.kind != "f":
        return
    odd = classes[np.isinf(classes) | (np.floor(classes) != classes)]
    if len(odd):
        row = int(np.isin(values, odd).argmax())
        raise _ContinuousError(
            f"Unknown label type: continuous. y holds {values[row]} in row {row}, {_NEEDS_CLASSES}"
        )
