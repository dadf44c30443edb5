"""Parquet files."""

from __future__ import annotations

from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from isel_rs.io.errors import ReadError
from isel_rs.io.table import Kind, Rows, Table, distinct_names, retyped

MAGIC = b"PAR1"


class ParquetTable(Table):
    description = "Parquet"
    suffixes = (".parquet", ".pq")

    def __init__(self, data: bytes) -> None:
        try:
            self._arrow = pq.ParquetFile(pa.BufferReader(data)).read()
            index = (self._arrow.schema.pandas_metadata or {}).get("index_columns", [])
        except (pa.ArrowException, OSError, ValueError) as error:
            raise ReadError(f"this Parquet file is damaged or cut short: {error}") from None
        if 0 in self._arrow.shape:
            raise ReadError("the table is empty")
        self.names = distinct_names(self._arrow.column_names)
        self.unused = [name for name in index if isinstance(name, str)]

    def column(self, position: int, kind: Kind) -> pd.Series:
        values = self._arrow.column(position)
        if pa.types.is_nested(values.type):
            raise ReadError(
                f"column {self.names[position]!r} holds {values.type}, which cannot be compared. "
                "Leave it out with --ignore"
            )
        if pa.types.is_decimal(values.type):
            values = values.cast(pa.float64())
        # NumPy's integers and booleans have no missing value.
        nullable = {pa.bool_(): pd.BooleanDtype(), pa.int64(): pd.Int64Dtype()}
        column: pd.Series = values.to_pandas(
            strings_to_categorical=True,
            date_as_object=False,
            types_mapper=nullable.get if values.null_count else None,
        )
        return retyped(column, kind)

    def write(self, rows: Rows, stream: BinaryIO) -> None:
        columns = [_take(column, rows) for column in self._arrow.columns]
        pq.write_table(pa.Table.from_arrays(columns, schema=self._arrow.schema), stream)


def _take(column: pa.ChunkedArray, rows: Rows) -> pa.ChunkedArray:
    try:
        return column.take(rows)
    except pa.ArrowNotImplementedError:
        # Arrow cannot take from string views, but it can slice any type.
        whole = column.combine_chunks()
        pieces = [whole[:0], *(whole.slice(row, 1) for row in rows.tolist())]
        return pa.chunked_array([pa.concat_arrays(pieces)])
