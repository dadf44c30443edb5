"""A column of lists or arrays, such as embeddings, as a matrix with a row for each."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isel_rs._tables.cells import BOOLEANS, NUMBERS, CellError
from isel_rs._tables.containers import is_missing
from isel_rs._tables.expansion import excess

Matrix = NDArray[np.floating[Any]]


def as_vectors(values: Any) -> Matrix | None:
    """A column from `Frame.nested` as a matrix, with NaN rows where missing; None if no vectors."""
    if values is None:
        return None
    if not isinstance(values, np.ndarray):
        return _from_arrow(values)
    if values.ndim == 1:
        return _from_objects(values)
    if values.ndim > 2 or values.dtype.kind not in "biuf":
        raise TypeError(f"it holds {values.dtype} arrays of shape {values.shape[1:]}")
    rows = np.arange(len(values))
    length = _common_length(len(rows), rows, np.full(len(rows), values.shape[1]))
    return _matrix((len(rows), length), rows, values)


def is_vector_type(arrow_type: Any) -> bool:
    """Whether an Arrow type is a list of numbers. Lists that are all empty are lists of nulls."""
    types, kind = sys.modules["pyarrow"].types, getattr(arrow_type, "storage_type", arrow_type)
    lists = (types.is_list, types.is_large_list, types.is_fixed_size_list)
    views = (types.is_list_view, types.is_large_list_view)
    numbers = (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean)
    return any(test(kind) for test in (*lists, *views)) and any(
        test(kind.value_type) for test in (*numbers, types.is_null)
    )


def vector_length(values: Any) -> int:
    """The length of the vectors in an Arrow column of lists, found without copying them."""
    import pyarrow.compute as pc

    lengths = np.asarray(pc.list_value_length(values).drop_null())
    return _common_length(len(values), np.flatnonzero(np.asarray(values.is_valid())), lengths)


def _from_arrow(values: Any) -> Matrix | None:
    if not is_vector_type(values.type):
        return None
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(values.type, pa.BaseExtensionType):
        values = values.cast(values.type.storage_type)
    shape = len(values), vector_length(values)
    numbers = pc.list_flatten(values)
    is_single = numbers.type in (pa.float16(), pa.float32())
    numbers = numbers.cast(pa.float32() if is_single else pa.float64(), safe=False)
    return _matrix(shape, np.flatnonzero(np.asarray(values.is_valid())), np.asarray(numbers))


def _is_vector(cell: Any) -> bool:
    """Lists and arrays are vectors. A tuple is not: it is read as a category."""
    return isinstance(cell, list) or getattr(cell, "ndim", 0) > 0


def _from_objects(cells: NDArray[np.object_]) -> Matrix | None:
    present = (row for row, cell in enumerate(cells) if _is_vector(cell) or not is_missing(cell))
    first = next(present, None)
    if first is None or not _is_vector(cells[first]):
        return None
    rows = np.array([first, *present])
    vectors = [_numbers(cells[row], row) for row in rows.tolist()]
    length = _common_length(len(cells), rows, np.array([len(vector) for vector in vectors]))
    return _matrix((len(cells), length), rows, np.concatenate(vectors))


def _numbers(cell: Any, row: int) -> NDArray[Any]:
    try:
        vector = np.asarray(cell)
    except ValueError:  # lists of lists that differ in length
        vector = np.empty(())
    if vector.ndim == 1 and vector.dtype.kind in "biuf":
        return vector
    if vector.ndim == 1 and vector.dtype == object:
        gaps = [not _is_vector(each) and is_missing(each) for each in vector]
        if all(isinstance(each, NUMBERS + BOOLEANS) for each in vector[np.logical_not(gaps)]):
            return np.where(gaps, np.nan, vector).astype(np.float64)
    raise TypeError(f"row {row} holds {cell!r:.60}, which is not a flat list of numbers")


def _common_length(n_rows: int, rows: NDArray[np.intp], lengths: NDArray[Any]) -> int:
    """The one length of the vectors in `rows`, or 0 if there are none. Other rows are missing."""
    if not len(rows):
        return 0
    distinct, counts = np.unique(lengths, return_counts=True)
    length = int(distinct[counts.argmax()])
    if len(distinct) > 1:
        odd, usual = np.argmax(lengths != length), np.argmax(lengths == length)
        raise CellError(
            f"holds a list of {lengths[odd]} in row {rows[odd]} but one of {length} in row "
            f"{rows[usual]}. Vectors must have one length (None is a missing one). Mend the "
            "column, or leave it out"
        )
    if length == 0:
        raise CellError("holds only empty lists. Leave it out")
    if len(rows) < n_rows and (limit := excess(8 * length * len(rows), 8 * length * n_rows)):
        raise CellError(
            f"holds a list of {length:,} in row {rows[0]}, but none in {n_rows - len(rows):,} "
            f"rows. As a matrix it would take {limit}. Drop those rows, or leave it out"
        )
    return length


def _matrix(shape: tuple[int, int], rows: NDArray[np.intp], numbers: NDArray[Any]) -> Matrix:
    """`numbers` fill `rows`, and NaN the rest."""
    if not len(rows):
        return np.empty(shape)
    kind = np.float32 if numbers.dtype in (np.float16, np.float32) else np.float64
    vectors = np.require(numbers, kind, "A").reshape(len(rows), shape[1])
    if len(rows) == shape[0]:
        return vectors
    matrix = np.full(shape, np.nan, kind)
    matrix[rows] = vectors
    return matrix
