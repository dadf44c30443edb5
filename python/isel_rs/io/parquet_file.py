"""One Parquet file: its cells exactly as stored, and a copy of it with fewer rows."""

from __future__ import annotations

import base64
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from isel_rs._tables import take_rows
from isel_rs._tables.containers import without_views
from isel_rs.io.errors import ReadError
from isel_rs.io.pandas_index import PandasIndex
from isel_rs.io.parquet_chunks import ColumnChunks, check_size
from isel_rs.io.source import NewColumn, Rows

MAGIC = b"PAR1"
_ARROW_SCHEMA = b"ARROW:schema"
# Arrow reports Hadoop's LZ4 as UNKNOWN, and can write only standard LZ4.
_CODECS = {"UNCOMPRESSED": "NONE", "UNKNOWN": "LZ4"}


class ParquetFile:
    """`source` is a path or an Arrow buffer. Only the footer is read at first."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self.size: int = source.size if isinstance(source, pa.Buffer) else os.path.getsize(source)
        self._is_checked = False
        with _reading():
            self._file = pq.ParquetFile(source, coerce_int96_timestamp_unit="us")
            self.schema: pa.Schema = self._file.schema_arrow
            self.footer: pq.FileMetaData = self._file.metadata
            self._names: list[str] = self.schema.names
            self._leaves = list(self._file.schema)
        self._chunks = ColumnChunks(source, self._file, self._leaves)
        self.groups = range(self.footer.num_row_groups)
        self._lengths = [self.footer.row_group(group).num_rows for group in self.groups]
        if sum(self._lengths) != self.footer.num_rows or min(self._lengths, default=0) < 0:
            raise _damaged("its footer gives two different numbers of rows")
        self.index = PandasIndex(self.schema, self.footer.num_rows)

    def column(self, position: int, groups: Sequence[int] | None = None) -> pa.ChunkedArray:
        file = self._in_nanoseconds if self._int96_units.get(position) == "ns" else self._file
        return self._read(file, position, self.groups if groups is None else groups)

    def sizes(self, position: int, groups: Sequence[int]) -> Iterator[int]:
        """The bytes that a column takes once read, in parts, so that a sum can stop early."""
        kind, lengths = self.schema.field(position).type, {at: self._lengths[at] for at in groups}
        with _reading():
            yield from self._chunks.sizes(kind, self._leaves_of[position], lengths)

    def check_copy(self) -> None:
        """Rows are copied a row group at a time, with every column."""
        for group in () if self._is_checked else self.groups:
            columns = enumerate(self._names)
            check_size(self.size, ((name, self.sizes(at, [group])) for at, name in columns))
        self._is_checked = True
        for position, unit in self._int96_units.items():
            if unit is None:
                raise ReadError(
                    f"column {self._names[position]!r} has both nanoseconds and dates outside "
                    "the years 1677 to 2262, which Arrow cannot copy exactly. Save it in "
                    "microseconds"
                )

    def take(
        self, rows: Rows, new: NewColumn | None = None, *, named_index_only: bool = False
    ) -> Iterator[pa.Table]:
        """These ascending rows, as a table for each row group that has any, or one empty table."""
        self.check_copy()
        starts = np.cumsum([0, *self._lengths])
        by_group = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        wanted = [([group], kept) for group, kept in enumerate(by_group) if len(kept)]
        n_taken = 0
        for groups, kept in wanted or [([], rows)]:
            table = self._read_groups(groups)
            if groups:
                table = take_rows(table, kept - starts[groups[0]])
            table = self.index.added_to(table, kept, named_only=named_index_only)
            yield table if new is None else new.appended_to(table, n_taken)
            n_taken += len(kept)

    def write(self, tables: Iterable[pa.Table], stream: BinaryIO) -> None:
        """Write tables of one schema with this file's compression, encodings and metadata."""
        tables = iter(tables)
        first = next(tables)
        metadata = {**(self.footer.metadata or {}), **(first.schema.metadata or {})}
        if _ARROW_SCHEMA in metadata:
            metadata[_ARROW_SCHEMA] = base64.b64encode(first.schema.serialize())
        # Arrow cannot write every view type. In Parquet, a view is stored as plain text anyway.
        plain = pa.schema(field.with_type(without_views(field.type)) for field in first.schema)
        with pq.ParquetWriter(stream, plain, store_schema=False, **self._settings(plain)) as writer:
            for table in itertools.chain([first], tables):
                columns = [
                    values if values.type == kind else values.cast(kind)
                    for values, kind in zip(table.columns, plain.types, strict=True)
                ]
                writer.write_table(pa.Table.from_arrays(columns, schema=plain))
            if metadata:
                writer.add_key_value_metadata(metadata)

    def _settings(self, schema: pa.Schema) -> dict[str, Any]:
        def stored_as(logical_type: str) -> set[str]:
            leaves = (leaf for leaf in self._leaves if leaf.logical_type.type == logical_type)
            return {leaf.physical_type for leaf in leaves}

        settings: dict[str, Any] = {
            "data_page_version": "1.0",  # which every reader knows
            # Arrow writes every timestamp of a file in the same way.
            "use_deprecated_int96_timestamps": bool(self._int96_units)
            and not stored_as("TIMESTAMP"),
            "store_decimal_as_integer": bool(stored_as("DECIMAL") & {"INT32", "INT64"}),
            "use_compliant_nested_type": not any(".list.item" in x.path for x in self._leaves),
        }
        if not self.groups or not self._leaves:
            return settings
        with _reading():
            chunks = self._chunks.entries(0, range(len(self._leaves)))
        codecs = [_CODECS.get(chunk.compression, chunk.compression) for chunk in chunks]
        if len(set(codecs)) == 1:
            return {**settings, "compression": codecs[0]}
        # Codecs are set by leaf path. Arrow may rename a list's levels, so a trial finds the paths.
        trial = pa.BufferOutputStream()
        pq.ParquetWriter(trial, schema, **settings).close()
        paths = [leaf.path for leaf in pq.ParquetFile(trial.getvalue()).schema]
        return {**settings, "compression": dict(zip(paths, codecs, strict=False))}

    def _read(self, file: pq.ParquetFile, position: int, groups: Sequence[int]) -> pa.ChunkedArray:
        # Select by leaf index: names may repeat, and Arrow reads a dot in a name as a path.
        with _reading():
            leaves = self._leaves_of[position]
            values = file.reader.read_row_groups(list(groups), column_indices=leaves).column(0)
        self._check_length(len(values), groups)
        return values

    def _check_length(self, n_rows: int, groups: Sequence[int]) -> None:
        if n_rows != (expected := sum(self._lengths[group] for group in groups)):
            raise _damaged(f"a column has {n_rows:,} rows where the footer gives {expected:,}")

    def _read_groups(self, groups: list[int]) -> pa.Table:
        with _reading():
            table = self._file.read_row_groups(groups)
        self._check_length(len(table), groups)
        for position, unit in self._int96_units.items():
            if unit == "ns":
                values = self.column(position, groups)
                field = table.field(position).with_type(values.type)
                table = table.set_column(position, field, values)
        return table

    @cached_property
    def _leaves_of(self) -> list[range]:
        ends = np.cumsum([_count_leaves(field.type) for field in self.schema]).tolist()
        return list(map(range, [0, *ends], ends))

    @cached_property
    def _in_nanoseconds(self) -> pq.ParquetFile:
        return pq.ParquetFile(self._source, metadata=self.footer)

    @cached_property
    def _int96_units(self) -> dict[int, str | None]:
        """For each column with Spark's and Impala's timestamps, the unit that holds them all."""
        return {
            position: _exact_unit(
                _ticks(self._read(self._file, position, self.groups)),
                _ticks(self._read(self._in_nanoseconds, position, self.groups)),
            )
            for position, leaves in enumerate(self._leaves_of)
            if any(self._leaves[leaf].physical_type == "INT96" for leaf in leaves)
        }


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (ReadError, MemoryError, PermissionError, FileNotFoundError):
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise _damaged(error) from None


def _damaged(cause: object) -> ReadError:
    return ReadError(f"this Parquet file is damaged or cut short: {cause}")


def _count_leaves(kind: pa.DataType) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_count_leaves(kind.field(child).type) for child in range(kind.num_fields)) or 1


def _ticks(values: pa.ChunkedArray | pa.Array) -> NDArray[np.int64]:
    """Every timestamp in a column, however deep, as its integer."""
    if pa.types.is_timestamp(values.type):
        return np.asarray(values.drop_null().cast(pa.int64()))
    if isinstance(values, pa.ChunkedArray):
        children = values.chunks
    elif pa.types.is_struct(values.type):
        children = values.flatten()
    else:
        children = [values.values] if pa.types.is_nested(values.type) else []
    return np.concatenate([np.empty(0, np.int64), *map(_ticks, children)])


def _exact_unit(microseconds: NDArray[np.int64], nanoseconds: NDArray[np.int64]) -> str | None:
    """The unit that holds all these times, if any. Nanoseconds span only 1677 to 2262."""
    is_finer = nanoseconds != microseconds * 1000
    # Older releases of Arrow wrote times before 1970 so that they wrap around in microseconds.
    is_early = is_finer & (microseconds > 0) & (microseconds < 2**64 // 1000)
    if ((np.abs(microseconds) <= 2**63 // 1000) | is_early).all():
        return "ns"
    return None if is_finer.any() else "us"
