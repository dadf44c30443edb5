"""A Parquet file as a table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import BinaryIO

import pandas as pd
import pyarrow as pa

from isel_rs._tables.cells import CellError
from isel_rs._tables.containers import without_views
from isel_rs._tables.vectors import is_vector_type, vector_length
from isel_rs.io.errors import ReadError
from isel_rs.io.parquet_chunks import check_size
from isel_rs.io.parquet_file import ParquetFile
from isel_rs.io.source import Kind, NewColumn, Rows, Source, distinct_names, retyped
from isel_rs.io.suffixes import PARQUET

# NumPy's integers and booleans have no missing value, and floats would round the largest.
_NULLABLE = {
    pa.bool_(): pd.BooleanDtype(),
    pa.int64(): pd.Int64Dtype(),
    pa.uint64(): pd.UInt64Dtype(),
}


class ParquetSource(Source):
    description = "Parquet"
    suffixes = PARQUET

    def __init__(self, data: bytes) -> None:
        self._file = ParquetFile(pa.py_buffer(data))
        if not (self._file.footer.num_rows and self._file.schema.names):
            raise ReadError("the table is empty")
        self.names = distinct_names(self._file.schema.names)
        self.unused = self._file.index.columns

    def column(self, position: int, kind: Kind) -> pd.Series:
        return self.columns({position: kind}).iloc[:, 0]

    def columns(self, kinds: Mapping[int, Kind]) -> pd.DataFrame:
        file, names = self._file, self.names
        check_size(file.size, ((names[at], file.sizes(at, file.groups)) for at in kinds))
        return pd.DataFrame(
            {names[at]: as_series(file.column(at), names[at], kind) for at, kind in kinds.items()}
        )

    def check_copy(self) -> None:
        self._file.check_copy()

    def to_arrow(self, rows: Rows) -> pa.Table:
        return pa.concat_tables(self._file.take(rows))

    def write(self, rows: Rows, stream: BinaryIO) -> None:
        self._file.write(self._file.take(rows), stream)

    def write_with(self, new: NewColumn, rows: Rows, stream: BinaryIO) -> None:
        self._file.write(self._file.take(rows, new), stream)

    def taken_names(self) -> list[str]:
        return [*self.names, *self._file.index.range_names]


def as_series(values: pa.ChunkedArray, name: str, kind: Kind) -> pd.Series:
    """A column of Arrow's, in the types that the other readers give."""
    plain = without_views(getattr(values.type, "storage_type", values.type))
    if plain != values.type:
        values = values.cast(plain)
    if is_vector_type(values.type):
        return _vector_series(values, name, kind)
    if pa.types.is_nested(values.type):
        raise ReadError(
            f"column {name!r} holds {values.type}, which cannot be compared. "
            "Leave it out with `ignore`"
        )
    try:
        return retyped(_to_pandas(values), kind)
    except MemoryError:
        raise
    # An unknown time zone is a KeyError in some releases of Arrow.
    except (pa.ArrowException, ValueError, KeyError) as error:
        raise ReadError(
            f"column {name!r} cannot be read as {values.type} ({error}). Leave it out with `ignore`"
        ) from None


def _to_pandas(values: pa.ChunkedArray) -> pd.Series:
    types = pa.types
    if "string" in str(values.type):
        values.validate(full=True)  # Arrow reads Parquet's text without checking that it is UTF-8
    elif types.is_decimal(values.type) or types.is_null(values.type):
        values = values.cast(pa.float64())
    elif types.is_float16(values.type):
        values = values.cast(pa.float32())
    elif types.is_time(values.type):
        values = values.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    return values.to_pandas(
        strings_to_categorical=True,
        date_as_object=False,
        types_mapper=_NULLABLE.get if values.null_count else None,
    )


def _vector_series(values: pa.ChunkedArray, name: str, kind: Kind) -> pd.Series:
    if kind == "class":
        raise ReadError(f"column {name!r} holds vectors, not classes. Name the class with `target`")
    if kind == "nominal":
        raise ReadError(f"column {name!r} holds vectors, so `nominal` cannot name it")
    try:
        vector_length(values)
    except CellError as error:
        raise ReadError(f"column {name!r} {error} with `ignore` (rows count from 0)") from None
    return pd.Series(pd.arrays.ArrowExtensionArray(values))
