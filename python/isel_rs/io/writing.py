"""Kept rows, in the format and compression that the output's name asks for."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from isel_rs._messages import listing
from isel_rs._tables.containers import without_views
from isel_rs._text import FORMULA
from isel_rs.io import numbers, suffixes
from isel_rs.io.compression import write_compressed
from isel_rs.io.delimited import DelimitedSource
from isel_rs.io.errors import ReadError, note
from isel_rs.io.source import NewColumn, Rows, Source
from isel_rs.io.strings import TEXT, joined, matches

RowWriter = Callable[[Rows, NewColumn | None, BinaryIO], None]


def check_new_name(source: Source, name: str) -> None:
    """Columns are found in any letter case, so a new one must differ by more than that."""
    for taken in source.taken_names():
        if taken.strip().casefold() == name.strip().casefold():
            raise ReadError(f"there is a column {taken!r} already. Give the new one another name")


def row_writer(source: Source, path: str, output: str, new_name: str | None = None) -> RowWriter:
    """How rows of `source`, which was read from `path`, are written to `output`.

    `new_name` is that of the column that will be added, if any.
    """
    suffix, codec = suffixes.asked_for(output)
    # An output with the input's suffix keeps the input's delimiter.
    is_alike = isinstance(source, DelimitedSource) and suffix == suffixes.asked_for(path)[0]
    write: RowWriter
    if suffix is None or suffix in source.suffixes or (is_alike and suffix in suffixes.DELIMITERS):
        write = partial(_copy, source)
        if new_name is not None:
            source.check_room(new_name)
        if codec and suffixes.PARQUET[0] in source.suffixes:
            raise ValueError(f"{output}: Parquet is compressed inside the file. End it in .parquet")
    elif suffix in suffixes.KEPT:
        own = dict.fromkeys([*source.suffixes[:1], ".csv", ".parquet"])
        raise ValueError(
            f"{output}: {suffix} is not written from {source.description}. "
            f"End the name in {' or '.join(own)}"
        )
    else:
        source.check_conversion()
        write = partial(_convert, source, suffix)
    if codec is None:
        return write
    return lambda rows, new, stream: write_compressed(partial(write, rows, new), codec, stream)


def _copy(source: Source, rows: Rows, new: NewColumn | None, stream: BinaryIO) -> None:
    if new is None:
        source.write(rows, stream)
    else:
        source.write_with(new, rows, stream)


def _convert(
    source: Source, suffix: str, rows: Rows, new: NewColumn | None, stream: BinaryIO
) -> None:
    if isinstance(source, DelimitedSource) and suffix not in suffixes.PARQUET:
        kept = source.spelled().take(rows)
        if new is not None:
            kept = kept.append_column(new.name, pa.array(source.spell(new.values), TEXT))
        _write_delimited(kept, suffix, stream, is_spelled=True)
    else:
        kept = source.to_arrow(rows)
        _write_as(kept if new is None else new.appended_to(kept), suffix, stream)


def write_table(table: pa.Table, output: str, stream: BinaryIO) -> None:
    """A table of our own making, as CSV unless `output` names another of `suffixes.TABLES`."""
    suffix, codec = suffixes.asked_for(output)
    write = partial(_write_as, table, suffix or ".csv")
    if codec is None:
        write(stream)
    else:
        write_compressed(write, codec, stream)


def _write_as(table: pa.Table, suffix: str, stream: BinaryIO) -> None:
    if suffix in suffixes.PARQUET:
        import pyarrow.parquet as pq

        try:
            pq.write_table(table, stream)
        except pa.ArrowInvalid as error:
            raise ReadError(f"Parquet cannot hold these rows: {error}") from None
    else:
        _write_delimited(table, suffix, stream, is_spelled=False)


def _write_delimited(kept: pa.Table, suffix: str, stream: BinaryIO, *, is_spelled: bool) -> None:
    """If `is_spelled`, every column is a file's own text, in which numbers need no quotes."""
    delimiter, guarded = pa.scalar(suffixes.DELIMITERS[suffix], TEXT), list[str]()

    def cells(values: Any, name: str) -> pa.Array:
        texts, is_text = as_text(values, name)
        if not is_text:
            return texts
        is_number = matches(texts.fill_null(""), rf" *(?:{numbers.NUMBER}|[+-]) *")
        is_formula = matches(texts.fill_null(""), f"(?s)(?:{FORMULA}).*") & ~is_number
        if is_formula.any():
            guarded.append(name)
            texts = pc.if_else(is_formula, _between("'", texts, ""), texts)
        # Text is quoted, so that it stays one cell whichever delimiter a reader assumes.
        quoted = _between('"', pc.replace_substring(texts, '"', '""'), '"')
        is_bare = is_spelled & matches(texts.fill_null(""), r"[-+.\deE]*")
        return pc.if_else(is_bare, texts, quoted)

    names = cells(pa.chunked_array([kept.column_names]), "the header").to_pylist()
    columns = [
        cells(*each).fill_null("") for each in zip(kept.columns, kept.column_names, strict=True)
    ]
    stream.write(f"{delimiter.as_py().join(names)}\n".encode())
    if len(kept):
        stream.write(joined(_between("", pc.binary_join_element_wise(*columns, delimiter), "\n")))
    if guarded:
        note(
            f"text that a spreadsheet would run as a formula got a ' in front, in "
            f"{listing(guarded)}. Parquet would hold it unchanged"
        )


def _between(before: str, texts: pa.Array, after: str) -> pa.Array:
    start, end, nothing = pa.array([before, after, ""], TEXT)
    return pc.binary_join_element_wise(start, texts, end, nothing)


def as_text(column: pa.ChunkedArray, name: str) -> tuple[pa.Array, bool]:
    """Each value spelled so that it can be read back exactly, and whether these are words."""
    types, kind = pa.types, getattr(column.type, "storage_type", column.type)
    if types.is_dictionary(kind):
        plain = without_views(kind.value_type)
        return as_text(column.cast(pa.dictionary(kind.index_type, plain)).cast(plain), name)
    values = column.cast(kind).cast(without_views(kind))
    if types.is_nested(kind) or "binary" in str(kind):
        note(f"column {name!r} holds {kind}, so it is written as JSON, with bytes in hexadecimal")
        spell = partial(json.dumps, ensure_ascii=False, default=_plain)
        texts = (
            None if each is None else each.hex() if isinstance(each, bytes) else spell(each)
            for each in values.to_pylist()
        )
        return pa.array(list(texts), TEXT), True
    if types.is_float16(kind):
        values = values.cast(pa.float32())
    spelled = _spelled(values)
    if types.is_duration(kind):
        spelled = _between("", spelled, f" {kind.unit}")
    return spelled, "string" in str(kind)


def _spelled(values: pa.ChunkedArray) -> pa.Array:
    try:
        return values.cast(TEXT).combine_chunks()
    except pa.ArrowInvalid:
        if not getattr(values.type, "tz", None):
            raise
    # On Windows, Arrow may have no table of time zones. The instants are the same in UTC.
    return _between("", _spelled(values.cast(pa.timestamp(values.type.unit))), "Z")


def _plain(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)
