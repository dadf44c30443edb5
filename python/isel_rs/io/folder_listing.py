"""The Parquet files of a folder, and the columns that Hive keeps in the names of its subfolders."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from urllib.parse import unquote

import pyarrow as pa

from isel_rs._messages import listing
from isel_rs.io.errors import ReadError, note
from isel_rs.io.parquet_file import MAGIC

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_DATA_SUFFIXES = ("", ".parquet", ".pq", ".parq")
# These formats keep deleted and outdated rows in their files, and only their log tells which.
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


def parquet_files(root: Path) -> list[PurePath]:
    """Their paths within the folder, in the order of their names, where 9 comes before 10."""
    found: list[PurePath] = []
    others = []
    for path in sorted(_files(root, ()), key=_natural_order):
        name = path.relative_to(root)
        with open(path, "rb") as file:
            start = file.read(len(MAGIC))
        if start == MAGIC:
            found.append(name)
        elif start and name.suffix.lower() in _DATA_SUFFIXES and not name.stem.isupper():
            raise ReadError(f"{name} is not a Parquet file. Mend it, or move it out of the folder")
        else:
            others.append(str(name))
    if not found:
        raise ReadError("this folder holds no Parquet files")
    if others:
        note(f"left out, as they are not Parquet files: {listing(others)}")
    return found


def _files(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if folder.resolve() in above:
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(folder))
    for pattern, name in _LOGS.items():
        if any(folder.glob(pattern)):
            raise ReadError(
                f"this is a {name} table, whose files also hold rows that were deleted or "
                "replaced. Export it to plain Parquet first"
            )
    for path in folder.iterdir():
        # Spark skips these too: markers, checksums and unfinished work. `_a=1` is a partition.
        if path.name.startswith(".") or (path.name.startswith("_") and "=" not in path.name):
            continue
        if path.is_dir():
            yield from _files(path, (*above, folder.resolve()))
        elif path.is_file() or not path.exists():  # a broken link is a missing file
            yield path


def _natural_order(path: Path) -> tuple[list[int | str], Path]:
    pieces = re.split(r"([0-9]+)", path.as_posix())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], path


def partition_keys(files: Sequence[PurePath]) -> dict[str, pa.Array]:
    """For each `key=value` in the paths, its value for each file."""
    pairs = ([part.partition("=") for part in file.parent.parts] for file in files)
    keys = [{unquote(key): unquote(text) for key, has, text in each if has} for each in pairs]
    return {
        name: _typed([None if (text := each.get(name)) == _HIVE_NULL else text for each in keys])
        for name in dict.fromkeys(name for each in keys for name in each)
    }


def _typed(texts: list[str | None]) -> pa.Array:
    """Integers or dates if all are spelled just as those are, so that `007` stays text."""
    values = pa.array(texts, pa.string())
    for kind in (pa.int64(), pa.date32()):
        with suppress(pa.ArrowInvalid):
            if values.cast(kind).cast(pa.string()) == values:
                return values.cast(kind)
    return values
