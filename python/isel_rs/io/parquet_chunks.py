"""How large a Parquet file's column chunks are once read, found without holding them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from isel_rs._tables.expansion import excess
from isel_rs.io.errors import ReadError

# Run lengths pack an ordinary table of zeros and ones more tightly than gzip can.
_MOST_RATIO = 10_000
_BATCH_BYTES, _LEAST_BATCH_ROWS = 2**26, 16
# Texts this short all count as the longest of them, which saves reading them twice.
_SHORT_TEXT_BYTES = 32


class ColumnChunks:
    """A chunk holds one leaf of the schema in one row group. `file` was opened from `source`."""

    def __init__(self, source: Any, file: pq.ParquetFile, leaves: list[pq.ColumnSchema]) -> None:
        self._source, self._file, self._leaves = source, file, leaves

    def entries(self, group: int, leaves: Sequence[int]) -> list[pq.ColumnChunkMetaData]:
        """The footer's entries for these leaves.

        Arrow aborts the process if asked for a damaged entry. Reading a row first raises instead.
        """
        next(self._file.reader.iter_batches(1, [group], leaves, use_threads=False), None)
        return [self._file.metadata.row_group(group).column(leaf) for leaf in leaves]

    def sizes(
        self, kind: pa.DataType, leaves: Sequence[int], lengths: Mapping[int, int]
    ) -> Iterator[int]:
        """The bytes of a column of this type, in parts. `lengths` has the rows of each group."""
        # A missing list of a fixed size is stored as one value, but read as a full list.
        in_row = _fixed_length(kind)
        for leaf in leaves:
            column = self._leaves[leaf]
            is_narrow = column.physical_type in ("FLOAT", "FIXED_LEN_BYTE_ARRAY")  # as float16 is
            width = max(4 if is_narrow else 8, column.length)
            is_text = column.physical_type == "BYTE_ARRAY" and not pa.types.is_dictionary(kind)
            if not (is_text or column.max_repetition_level):
                yield width * in_row * sum(lengths.values())
                continue
            for group, n_rows in lengths.items():
                [chunk] = self.entries(group, [leaf])
                n_listed = chunk.num_values if column.max_repetition_level else 0
                yield width * max(in_row * n_rows, n_listed)
                if is_text:
                    yield from self._text_sizes(group, leaf, chunk)

    def _text_sizes(self, group: int, leaf: int, chunk: pq.ColumnChunkMetaData) -> Iterator[int]:
        """A text that repeats is stored once, so the footer gives no total and it is measured."""
        stored = max(1, chunk.total_uncompressed_size)
        yield stored
        if "DELTA_BYTE_ARRAY" in chunk.encodings:
            longest = stored
        elif chunk.has_dictionary_page:
            longest = self._longest_in_dictionary(group, leaf) or stored
        else:
            return
        if longest <= _SHORT_TEXT_BYTES:
            yield longest * chunk.num_values
            return
        n_rows = max(_LEAST_BATCH_ROWS, _BATCH_BYTES // longest)
        for batch in self._file.reader.iter_batches(n_rows, [group], [leaf], use_threads=False):
            size = batch.get_total_buffer_size()
            yield max(0, size - stored)  # the chunk's own size is counted already
            stored = max(0, stored - size)

    def _longest_in_dictionary(self, group: int, leaf: int) -> int | None:
        """None for nested text, and if the first rows are all missing."""
        batches = self._as_dictionaries.reader.iter_batches(256, [group], [leaf], use_threads=False)
        first = next(batches, None)
        if first is None or not pa.types.is_dictionary(first.column(0).type):
            return None
        longest: int | None = pc.max(pc.binary_length(first.column(0).dictionary)).as_py()
        return longest

    @cached_property
    def _as_dictionaries(self) -> pq.ParquetFile:
        flat = [at for at, leaf in enumerate(self._leaves) if leaf.path == leaf.name]
        return pq.ParquetFile(self._source, metadata=self._file.metadata, read_dictionary=flat)


def check_size(stored: int, columns: Iterable[tuple[str, Iterable[int]]]) -> None:
    """Refuse columns, each given by its name and `ParquetFile.sizes`, that unpack too far."""
    total = checked = 0
    for name, sizes in columns:
        for size in sizes:
            total += size
            if total <= 1.01 * checked:  # a file may have millions of parts, and a check is slow
                continue
            checked = total
            if limit := excess(stored, total, _MOST_RATIO):
                raise ReadError(f"up to column {name!r}, the table unpacks to at least {limit}")


def _fixed_length(kind: pa.DataType) -> int:
    """The most values that one row has in any lists of a fixed size, however deep."""
    kind = getattr(kind, "storage_type", kind)
    inner = (_fixed_length(kind.field(child).type) for child in range(kind.num_fields))
    return getattr(kind, "list_size", 1) * max(inner, default=1)
