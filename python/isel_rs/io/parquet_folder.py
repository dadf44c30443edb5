"""A folder of Parquet files as one table."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from isel_rs._tables.containers import without_views
from isel_rs.io.errors import ReadError, located
from isel_rs.io.folder_listing import parquet_files, partition_keys
from isel_rs.io.parquet import ParquetSource, as_series
from isel_rs.io.parquet_chunks import check_size
from isel_rs.io.parquet_file import ParquetFile
from isel_rs.io.source import Kind, NewColumn, Rows, Source, distinct_names


@dataclass(frozen=True)
class Part:
    """Some row groups of one file, by default all. It holds no rows, so it can go to a worker."""

    root: Path
    name: PurePath
    keys: dict[str, pa.Scalar]
    positions: dict[str, int]
    size: int
    groups: Sequence[int]
    n_rows: int

    def open(self, *, in_memory: bool = False) -> ParquetFile:
        path = self.root / self.name
        if path.stat().st_size != self.size:
            raise ReadError("the file changed while it was in use")
        return ParquetFile(pa.py_buffer(path.read_bytes()) if in_memory else path)

    def check_copy(self, file: ParquetFile | None = None) -> None:
        with located(self.name):
            (file or self.open()).check_copy()

    def copy(
        self,
        rows: Rows,
        folder: Path,
        file: ParquetFile | None = None,
        new: NewColumn | None = None,
    ) -> None:
        """Write these rows of the file under its own name in `folder`, which has its subfolders."""
        with located(self.name), open(folder / self.name, "wb") as stream:
            file = file or self.open()
            file.write(file.take(rows, new, named_index_only=True), stream)
            stream.flush()
            os.fsync(stream.fileno())


class FolderSource(Source):
    """Columns are matched by name. One that a file lacks is missing in that file's rows."""

    description = "a folder of Parquet files"
    suffixes = ParquetSource.suffixes

    def __init__(self, path: str | os.PathLike[str]) -> None:
        root = Path(path).absolute()
        files = parquet_files(root)
        keys = partition_keys(files)
        self.parts: list[Part] = []
        self._types: dict[str, dict[pa.DataType, PurePath]] = {}
        self._files: dict[PurePath, ParquetFile] = {}
        self._is_piece = False
        unused = set()
        for number, name in enumerate(files):
            with located(name):
                file = ParquetFile(root / name)
            positions = {each: at for at, each in enumerate(distinct_names(file.schema.names))}
            own = {key: values[number] for key, values in keys.items() if key not in positions}
            size, n_rows = file.size, file.footer.num_rows
            self.parts.append(Part(root, name, own, positions, size, file.groups, n_rows))
            unused.update(file.index.columns)
            # The types of a file without rows are often only a guess.
            for column, kind in zip(positions, file.schema.types, strict=True) if n_rows else ():
                self._types.setdefault(column, {}).setdefault(kind, name)
        filled = [part for part in self.parts if part.n_rows]
        if not self._types:
            raise ReadError("the table is empty")
        self._occasional = {n for n in self._types if any(n not in p.positions for p in filled)}
        for part in filled:
            for key, value in part.keys.items():
                self._types.setdefault(key, {}).setdefault(value.type, part.name)
                self._occasional.add(key)
        self.names, self.unused = list(self._types), sorted(unused)

    def column(self, position: int, kind: Kind) -> pd.Series:
        return self.columns({position: kind}).iloc[:, 0]

    def columns(self, kinds: Mapping[int, Kind]) -> pd.DataFrame:
        named = {self.names[position]: kind for position, kind in kinds.items()}
        stored = sum(part.size for part in self.parts)
        check_size(stored, ((name, self._sizes(name)) for name in named))
        return pd.DataFrame({name: self._column(name, kind) for name, kind in named.items()})

    def _sizes(self, name: str) -> Iterator[int]:
        for part in self.parts:
            if name not in part.positions:
                yield 8 * part.n_rows
            elif part.n_rows:
                with located(part.name):
                    yield from self._open(part).sizes(part.positions[name], part.groups)

    def _column(self, name: str, kind: Kind) -> pd.Series:
        common, chunks = self._common_type(name), []
        for part in (part for part in self.parts if part.n_rows):
            with located(part.name):
                stored = None
                if name in part.positions:
                    stored = self._open(part).column(part.positions[name], part.groups)
                chunks += _conformed(stored, part, name, common, part.n_rows, safe=False).chunks
        return as_series(pa.chunked_array(chunks, common), name, kind)

    def place(self, row: int) -> str:
        found = self.places(np.array([row]))
        return f"row {found['row'][0]} of {found['file'][0]}"

    def places(self, rows: Rows) -> dict[str, NDArray[Any]]:
        starts, names = (
            self._starts(),
            np.array([part.name.as_posix() for part in self.parts], object),
        )
        numbers = np.searchsorted(starts, rows, "right") - 1
        return {"file": names[numbers], "row": rows - starts[numbers] + 1}

    def check_copy(self) -> None:
        for part in self.parts:
            part.check_copy(self._open(part))

    def write(self, rows: Rows, stream: BinaryIO) -> None:
        """Write one file, with the compression and metadata of the folder's first."""
        self._first_file().write([self.to_arrow(rows)], stream)

    def write_with(self, new: NewColumn, rows: Rows, stream: BinaryIO) -> None:
        self._first_file().write([new.appended_to(self.to_arrow(rows))], stream)

    def taken_names(self) -> list[str]:
        return [*self.names, *self._first_file().index.range_names]

    def _first_file(self) -> ParquetFile:
        return self._open(next(part for part in self.parts if part.n_rows))

    def to_arrow(self, rows: Rows) -> pa.Table:
        """These ascending rows, with every column of any file, and the partition keys."""
        tables, schema = [], self.schema()
        for part, kept in self.by_file(rows):
            if not part.n_rows:
                continue
            with located(part.name):
                table = pa.concat_tables(self._open(part).take(kept, named_index_only=True))
                # After the file's own columns comes its range index, if it has one.
                names = [*part.positions, *table.column_names[len(part.positions) :]]
                stored = dict(zip(names, table.columns, strict=True))
                columns = {
                    name: _conformed(stored.get(name), part, name, kind, len(kept), safe=True)
                    for name, kind in schema.items()
                }
            tables.append(pa.table(stored | columns, metadata=table.schema.metadata))
        whole = pa.concat_tables(tables, promote_options="default")
        return whole.select([*self.names, *(n for n in whole.column_names if n not in self._types)])

    def schema(self) -> dict[str, pa.DataType]:
        """The type that each column has in one table."""
        return {name: self._common_type(name) for name in self.names}

    def write_folder(self, rows: Rows, folder: Path, new: NewColumn | None = None) -> None:
        """Write a folder with the same files, each with its own schema."""
        for part, kept, own in self._copies(rows, folder, new):
            part.copy(kept, folder, self._open(part), own)

    def _copies(
        self, rows: Rows, folder: Path, new: NewColumn | None
    ) -> Iterator[tuple[Part, Rows, NewColumn | None]]:
        """Each file with its rows and their new values, once its subfolder has been made."""
        start = 0
        for part, kept in self.by_file(rows):
            (folder / part.name).parent.mkdir(parents=True, exist_ok=True)
            yield part, kept, new and new._replace(values=new.values[start : start + len(kept)])
            start += len(kept)

    def by_file(self, rows: Rows) -> Iterator[tuple[Part, Rows]]:
        """Each file with its share of these ascending rows, numbered within the file."""
        starts = self._starts()
        groups = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        for part, group, start in zip(self.parts, groups, starts, strict=False):
            yield part, group - start

    def divided(self, n_bytes: int) -> Iterator[FolderSource]:
        """The rows in order, as tables of about this size that read their own row groups."""
        for part in (part for part in self.parts if part.n_rows):
            footer = part.open().footer
            groups = [footer.row_group(group) for group in part.groups]
            sizes = np.array([group.total_byte_size for group in groups])
            numbers = (sizes.cumsum() - sizes) // n_bytes
            for number in np.unique(numbers):
                run = np.flatnonzero(numbers == number).tolist()
                n_rows = sum(groups[group].num_rows for group in run)
                if n_rows:
                    yield self._piece(replace(part, groups=run, n_rows=n_rows))

    def _piece(self, part: Part) -> FolderSource:
        """One part as a table with the folder's columns, which can go to a worker."""
        piece = copy.copy(self)
        piece.parts, piece._files, piece._is_piece = [part], {}, True
        return piece

    def _last_column(self, left_out: set[str]) -> str:
        """Neither a partition key nor a column that some files lack is taken for the class."""
        return super()._last_column(left_out | self._occasional)

    def _starts(self) -> Rows:
        return np.cumsum([0, *(part.n_rows for part in self.parts)])

    def _open(self, part: Part) -> ParquetFile:
        """Files are held in memory, since a process may not have thousands open."""
        if part.name not in self._files:
            self._files[part.name] = part.open(in_memory=not self._is_piece)
        return self._files[part.name]

    def _common_type(self, name: str) -> pa.DataType:
        kinds = self._types[name]
        if len(kinds) == 1:
            return next(iter(kinds))
        schemas = [pa.schema({name: _plain(kind)}) for kind in kinds]
        try:
            return pa.unify_schemas(schemas, promote_options="permissive").types[0]
        except pa.ArrowException:
            found = " but ".join(f"{kind} in {file}" for kind, file in kinds.items())
            raise ReadError(
                f"column {name!r} holds {found}. Leave it out with `ignore`, and write a folder"
            ) from None


def _plain(kind: pa.DataType) -> pa.DataType:
    return without_views(kind.value_type if pa.types.is_dictionary(kind) else kind)


def _conformed(
    stored: pa.ChunkedArray | None, part: Part, name: str, kind: pa.DataType, n: int, *, safe: bool
) -> pa.ChunkedArray:
    """A file's `n` values of a column, in the folder's type. If `safe`, none may be rounded."""
    if stored is None:
        key = part.keys.get(name)
        stored = pa.chunked_array([pa.nulls(n, kind) if key is None else pa.repeat(key, n)])
    if stored.type == kind:
        return stored
    options = pc.CastOptions(kind, allow_time_truncate=not safe, allow_float_truncate=not safe)
    try:
        return stored.cast(options=options)
    except pa.ArrowException as error:
        raise ReadError(
            f"column {name!r} does not fit the type that other files give it, {kind}: {error}"
        ) from None
