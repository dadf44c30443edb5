"""The caller's X as a table of numbers, with what is known of its columns."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isel_rs._lazy import is_sparse, sparse
from isel_rs._tables import cells
from isel_rs._tables.column_options import given_weights, nominal_mask
from isel_rs._tables.columns import Columns, Mask
from isel_rs._tables.containers import (
    Column,
    Frame,
    as_array,
    as_frame,
    from_numpy,
    is_pandas,
    nested_in_numpy,
)
from isel_rs._tables.identifiers import apart_from_a_grid, is_free_text, is_identifier
from isel_rs._tables.vectors import Matrix, as_vectors

#: In a pandas frame's `attrs`: identifiers were dealt with already, so do not look for them.
SCREENED = "isel_rs.screened"
#: The core stores cells of these types as they are.
_OWN_TYPES = frozenset(map(np.dtype, ("f8", "f4", "f2", "u1", "i1")))


@dataclass(frozen=True)
class FeatureMatrix:
    """Cells as the core takes them: NaN is missing, and a nominal cell is its category's key."""

    values: Any
    """An aligned array of floats or bytes (perhaps the caller's own), a canonical f64 CSR array, or
    the `Blocks` of an array on a cluster."""
    columns: Columns

    def take(self, rows: NDArray[np.intp]) -> "FeatureMatrix":
        return replace(self, values=self.values[rows])


def read_table(
    X: Any,
    categorical_features: Any = "from_dtype",
    feature_weights: Any = None,
    *,
    find_identifiers: bool = True,
) -> FeatureMatrix:
    """Convert `X`, copying only if it must.

    Columns of weight 0 need not be readable. A data frame's identifier columns get weight 0,
    unless `feature_weights` gives them one.
    """
    source, names, n_columns = _open(X)
    marked = nominal_mask(categorical_features, names, n_columns)
    weights, is_weighted = given_weights(feature_weights, names, n_columns)
    columns = Columns(
        names,
        nominal=np.zeros(n_columns, bool) if marked is None else marked,
        dates=np.zeros(n_columns, bool),
        identifiers=np.zeros(n_columns, bool),
        weights=weights,
    )
    is_searched = find_identifiers and names is not None and not is_screened(X)
    suspects = ~is_weighted if is_searched else None
    vectors = _vectors(source, columns, "X")
    columns = replace(
        columns, vector_lengths={j: v.shape[1] for j, v in vectors.items() if v.size} or None
    )
    values = _convert(source, vectors, columns, "X", infer=marked is None, suspects=suspects)
    suspects = apart_from_a_grid(columns.identifiers, columns.nominal, names)
    if (suspects != columns.identifiers).any():
        columns.identifiers[:] = False
        values = _convert(source, vectors, columns, "X", infer=marked is None, suspects=suspects)
    return FeatureMatrix(values, columns.without(columns.identifiers))


def identifier_columns(X: Any, feature_weights: Any) -> Mask:
    """The identifiers of a data frame that no weight puts to use, found without converting it."""
    source, names, n_columns = _open(X)
    weights, is_weighted = given_weights(feature_weights, names, n_columns)
    found = np.zeros(n_columns, bool)
    if names is not None and not is_screened(X):
        suspects = ~is_weighted | (weights == 0)
        suspects[list(source.fractional)] = False
        for j in np.flatnonzero(suspects).tolist():
            is_stored = source.stored is not None and source.stored(j) is not None
            with suppress(TypeError):  # a column that cannot be read identifies nothing
                found[j] = not is_stored and is_identifier(source.column(j), names, j)
    if not found.all():
        return found
    nominal = np.array([cells.kind_of(source.column(j)) == "nominal" for j in range(n_columns)])
    return apart_from_a_grid(found, nominal, names)


def text_columns(X: Any, among: Mask) -> Mask:
    """Which of these columns hold free text."""
    found = np.zeros(len(among), bool)
    if among.any() and not is_sparse(X):
        frame = _as_frame(_open(X)[0])
        for j in np.flatnonzero(among).tolist():
            found[j] = is_free_text(frame.column(j), frame.names, j)
    return found


def is_screened(X: Any) -> bool:
    return is_pandas(X) and SCREENED in X.attrs


def read_queries(X: Any, fitted: Columns, owner: str, name: str = "X") -> FeatureMatrix:
    """Convert rows that `owner` will compare with a table that was read as `fitted`."""
    is_plain = type(X) is np.ndarray and X.dtype in _OWN_TYPES and X.flags.aligned
    if is_plain and X.shape[1:] == (len(fitted),) and len(X) and not fitted.vector_lengths:
        return FeatureMatrix(X, fitted)  # the checks below would take longer than a small search
    source, names, n_columns = _open(X, name)
    if names is not None and fitted.names is not None and list(names) != list(fitted.names):
        raise ValueError(_names_differ(names, fitted.names))
    if n_columns != len(fitted):
        raise ValueError(
            f"{name} has {n_columns} features, but {owner} is expecting {len(fitted)} features "
            "as input."
        )
    columns = replace(fitted, nominal=fitted.nominal.copy(), dates=np.zeros(n_columns, bool))
    vectors = _expected_vectors(source, columns, owner, name)
    return FeatureMatrix(_convert(source, vectors, columns, name, infer=False), fitted)


def _expected_vectors(source: Any, fitted: Columns, owner: str, name: str) -> dict[int, Matrix]:
    """The queries' vectors, which must be in the fitted columns and of the fitted lengths."""
    vectors, lengths = _vectors(source, fitted, name), fitted.vector_lengths or {}
    for j in sorted(lengths.keys() | vectors.keys()):
        with _Naming(name, fitted, j):
            if j not in vectors and np.isnan(cells.as_keys(_as_frame(source).column(j))).all():
                vectors[j] = np.empty((0, 0))  # all missing, so of no particular type
            found = vectors[j].shape[1] if j in vectors else None
            if found not in (0, lengths.get(j)):
                held, expected = (
                    "single values" if n is None else f"vectors of {n}"
                    for n in (found, lengths.get(j))
                )
                raise cells.CellError(f"holds {held}, but {owner} is expecting {expected}")
    return vectors


def _names_differ(names: Sequence[Hashable], fitted: Sequence[Hashable]) -> str:
    """scikit-learn's wording, which its users and its checks know."""
    message = "The feature names should match those that were passed during fit.\n"
    differences = {
        "unseen at fit time": set(names) - set(fitted),
        "seen at fit time, yet now missing": set(fitted) - set(names),
    }
    for title, different in differences.items():
        if different:
            message += f"Feature names {title}:\n"
            message += "".join(f"- {name}\n" for name in sorted(map(str, different))[:5])
    if not any(differences.values()):
        message += "Feature names must be in the same order as they were in fit.\n"
    return message


def _open(X: Any, name: str = "X") -> tuple[Any, Sequence[Hashable] | None, int]:
    frame = None if is_sparse(X) else as_frame(X)
    source: Any
    if frame is not None:
        source, names, shape = frame, frame.names, (frame.n_rows, len(frame.names))
    else:
        source = X if is_sparse(X) else as_array(X)
        names, shape = None, source.shape
        if not shape:
            raise TypeError(
                f"{name} must be an array, a data frame, a sparse matrix or a list of rows, "
                f"not {type(X).__name__}."
            )
    if shape[0] == 0:
        raise ValueError(f"{name} has no rows.")
    if len(shape) != 2:
        raise ValueError(_not_a_table(source, name))
    if shape[1] == 0:
        raise ValueError(
            f"{name} has no columns: 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        )
    return source, names, shape[1]


def _not_a_table(array: Any, name: str) -> str:
    if array.ndim == 1 and array.dtype == object and np.ndim(array[0]) == 1:
        for row, values in enumerate(array):
            if np.size(values) != len(array[0]):
                found, first = np.size(values), len(array[0])
                return f"Row {row} of {name} has {found} values; row 0 has {first}."
    advice = (
        f"{name}.reshape(len({name}), -1) makes one row of each image or block"
        if array.ndim > 2
        else f"{name}.reshape(-1, 1) is one column, and {name}.reshape(1, -1) one row"
    )
    return (
        f"{name} must have 2 dimensions (rows and columns), but its shape is {array.shape}. "
        f"Reshape your data: {advice}."
    )


def _as_frame(source: Any) -> Frame:
    if isinstance(source, Frame):
        return source

    def column(j: int) -> Any:
        return source.tocsc()[:, [j]].toarray()[:, 0] if is_sparse(source) else source[:, j]

    n_rows, n_columns = source.shape
    return Frame(
        n_rows,
        range(n_columns),
        lambda j: from_numpy(column(j)),
        lambda j: nested_in_numpy(column(j)),
    )


def _vectors(source: Any, columns: Columns, name: str) -> dict[int, Matrix]:
    """The columns in use that hold lists. One whose lists are all missing has no coordinates."""
    if not isinstance(source, Frame) and source.dtype != object:
        return {}
    frame, found = _as_frame(source), {}
    may_nest = columns.in_use()
    may_nest[list(frame.fractional)] = False
    for j in may_nest.nonzero()[0].tolist():
        with _Naming(name, columns, j):
            if (vectors := as_vectors(frame.nested(j))) is not None:
                if columns.nominal[j]:
                    raise cells.CellError("holds vectors, which cannot be categories")
                found[j] = vectors
    return found


def _convert(
    source: Any,
    vectors: dict[int, Matrix],
    columns: Columns,
    name: str,
    *,
    infer: bool,
    suspects: Mask | None = None,
) -> Any:
    """The cells of `source`. What is found out about the columns is written to their masks.

    `vectors` are its columns of lists, and `suspects` those that may be identifiers.
    """
    if len(columns) == 1 and vectors and vectors[0].size:
        return vectors[0]
    if not (isinstance(source, Frame) or vectors):
        if source.dtype.kind == "c":
            raise ValueError(f"{name} holds complex numbers. Complex data not supported.")
        if is_sparse(source):
            return _canonical_csr(source)
        array, letter = source, source.dtype.kind
        if infer and letter == "b":
            columns.nominal[:] = True
        is_plain = letter in "bf" or (letter in "iu" and not columns.nominal.any())
        if is_plain and not isinstance(array, np.ma.MaskedArray):
            if letter == "b":
                return array.view(np.uint8)
            if array.dtype in _OWN_TYPES:
                return np.require(array, requirements="A")
            fits_f32 = array.dtype.itemsize <= (4 if letter == "f" else 2)
            return np.require(array, np.float32 if fits_f32 else np.float64, "A")
    source = _as_frame(source)

    def convert(j: int, column: Column, *, is_whole: bool = True) -> NDArray[Any] | None:
        if is_whole and suspects is not None and suspects[j]:
            columns.identifiers[j] = is_identifier(column, source.names, j)
        if infer or columns.identifiers[j]:
            columns.nominal[j] = cells.kind_of(column) == "nominal"
        if columns.identifiers[j]:
            return None
        if columns.nominal[j]:
            return cells.as_keys(column)
        columns.dates[j] = cells.holds_times(column)
        return cells.as_numbers(column)

    in_use = columns.in_use()
    columns.nominal[~in_use] = False
    in_use[list(vectors)] = False
    first = columns.starts().tolist()
    shape = (source.n_rows, first[-1])
    if source.stored is None:
        values = np.zeros(shape, "f4" if source.is_single else "f8", order="C" if vectors else "F")
        for j, matrix in vectors.items():
            values[:, first[j] : first[j + 1]] = matrix if matrix.size else np.nan
        together = [j for j in source.fractional if in_use[j] and not columns.nominal[j]]
        if together and source.block is not None:
            values[:, np.take(first, together)], in_use[together] = source.block(together), False
        for j in np.flatnonzero(in_use).tolist():
            with _Naming(name, columns, j):
                if (found := convert(j, source.column(j))) is not None:
                    values[:, first[j]] = found
        return values

    rows: list[NDArray[Any]] = [np.empty(0, np.int32)] * shape[1]
    entries: list[NDArray[Any]] = [np.empty(0)] * shape[1]
    every_row = np.arange(source.n_rows)
    for j, matrix in vectors.items():
        for cell in range(first[j], first[j + 1]):
            coordinate = matrix[:, cell - first[j]] if matrix.size else np.full(shape[0], np.nan)
            rows[cell], entries[cell] = every_row, coordinate
    for j in np.flatnonzero(in_use).tolist():
        with _Naming(name, columns, j):
            at, column = source.stored(j) or (None, source.column(j))
            if (found := convert(j, column, is_whole=at is None)) is not None:
                filled = np.flatnonzero(found)
                rows[first[j]] = filled if at is None else at[filled]
                entries[first[j]] = found[filled]
    starts = np.cumsum([0, *map(len, rows)])
    parts = (np.concatenate(entries, dtype=np.float64), np.concatenate(rows), starts)
    return _canonical_csr(sparse.csc_array(parts, shape=shape))


@dataclass
class _Naming:
    """Names the column in the errors that reading it raises."""

    name: str
    columns: Columns
    column: int

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if not isinstance(error, cells.CellError | TypeError):
            return
        place = f"In {self.name}, {self.columns.describe(self.column)}"
        if isinstance(error, cells.CellError):
            raise ValueError(f"{place} {error}.") from None
        raise TypeError(
            f"{place} cannot be compared ({error}): each cell of the argument must be a string, a "
            "number, a boolean, a date or a list of numbers. Drop the column, or give it weight 0 "
            "in feature_weights."
        ) from error


def _canonical_csr(matrix: Any) -> Any:
    csr = sparse.csr_array(matrix, dtype=np.float64)
    if not csr.has_canonical_format:
        csr = csr.copy()  # the arrays may still be the caller's
        csr.sum_duplicates()
    return csr
