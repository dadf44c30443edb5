"""NumPy's arrays as a table."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from isel_rs._messages import listing
from isel_rs._tables.expansion import COLUMN_BYTES, excess
from isel_rs.io import npy
from isel_rs.io.embeddings import looks_like_embedding
from isel_rs.io.errors import ReadError, note, suggest
from isel_rs.io.options import ReadOptions
from isel_rs.io.source import Kind, NewColumn, Rows, Source, listed, no_room, retyped

_CLASS_NAMES = ("y", "y_train", "labels", "label", "train_labels", "target", "targets", "class")
_SPLIT = re.compile(r"(?<![a-z])(train|test|val)(?:ing|id|idation)?(?![a-z])")
# Units of time that neither pandas nor Arrow has.
_UNKNOWN_UNITS = ("generic", "ps", "fs", "as")


class _ArraySource(Source):
    """Columns that are NumPy arrays."""

    _columns: list[NDArray[Any]]
    #: The size of the file in bytes.
    _stored: int

    def _hold(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        n_columns = 0
        for name, array in arrays.items():
            n_columns += math.prod(array.shape[1:]) * _count_cells(array.dtype)
            if limit := excess(self._stored, COLUMN_BYTES * n_columns):
                place = f"up to {name!r}, " if name else ""
                raise ReadError(f"{place}there are {n_columns:,} columns, which would take {limit}")
        flat = {name: _flat(name, array) for name, array in arrays.items()}
        columns = {name: cells for each in flat.values() for name, cells in each.items()}
        self.names, self._columns = list(columns), list(columns.values())
        self._matrices = [flat[name].keys() for name in flat if not arrays[name].dtype.names]

    def is_embedding(self, X: Any) -> bool:
        is_one_matrix = any(names >= set(X.columns) for names in self._matrices)
        is_numeric = all(kind.kind in "iuf" for kind in X.dtypes)
        return is_one_matrix and is_numeric and looks_like_embedding(X)

    def column(self, position: int, kind: Kind) -> pd.Series:
        values = self._native(position)
        if values.dtype.kind in "SU":
            texts = pd.Series(values).map(_text)
            return retyped(texts.where(texts != "").astype("category"), kind)
        return retyped(pd.Series(values, copy=False), kind)

    def check_conversion(self) -> None:
        for position in range(len(self.names)):
            self._native(position, slice(0))

    def to_arrow(self, rows: Rows) -> pa.Table:
        return pa.table(
            [pa.array(self._native(at, rows)) for at in range(len(self.names))], self.names
        )

    def _native(self, position: int, rows: Rows | slice = slice(None)) -> NDArray[Any]:
        """A column in a type that pandas and Arrow both have."""
        values = self._columns[position][rows]
        unit = np.datetime_data(values.dtype)[0] if values.dtype.kind in "mM" else None
        if values.dtype.kind in "cV" or values.dtype.char == "g" or unit in _UNKNOWN_UNITS:
            raise ReadError(
                f"column {self.names[position]!r} holds {values.dtype}, which is not supported"
            )
        if values.dtype.kind == "U" and not _is_unicode(values):
            raise ReadError(f"column {self.names[position]!r} holds text that is not Unicode")
        if unit:
            unit = unit if unit in ("ms", "us", "ns") else "s"
            return values.astype(f"{values.dtype.kind}8[{unit}]", copy=False)
        is_half = values.dtype.char == "e"
        return values.astype(np.float32 if is_half else values.dtype.newbyteorder("="), copy=False)


def _is_unicode(texts: NDArray[np.str_]) -> bool:
    """NumPy takes any 32 bits for a character, and Python and Arrow do not."""
    try:
        texts.astype(texts.dtype.newbyteorder("<"), copy=False).tobytes().decode("utf-32-le")
    except UnicodeError:
        return False
    return True


def _text(cell: str | bytes) -> str:
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else cell


def _count_cells(dtype: np.dtype[Any]) -> int:
    """How many columns one element gives."""
    fields = dtype.base.names or ()
    return math.prod(dtype.shape) * max(1, sum(_count_cells(dtype.base[each]) for each in fields))


def _flat(name: str, array: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """An array's columns: its fields, or its cells in the order of `reshape`."""
    if array.dtype.names:
        parts = (_flat(f"{name}.{field}".lstrip("."), array[field]) for field in array.dtype.names)
        return {key: cells for part in parts for key, cells in part.items()}
    cells = array.reshape(len(array), -1).T
    if len(cells) == 1:
        return {name: cells[0]}
    return {f"{name}[{j}]" if name else f"column_{j + 1}": each for j, each in enumerate(cells)}


class NpySource(_ArraySource):
    description = "a NumPy array"
    suffixes = (".npy",)

    def __init__(self, data: bytes) -> None:
        array, self._stored = npy.read_array(data), len(data)
        if array.ndim != (1 if array.dtype.names else 2) or not array.size:
            raise ReadError(
                f"an array of shape {array.shape} is not rows of features and a class. "
                "Save both, with numpy.savez(file, X=X, y=y)"
            )
        self._array = array
        self._hold({"": array})

    def write(self, rows: Rows, stream: BinaryIO) -> None:
        npy.write_array(self._array[rows], stream)

    def check_room(self, name: str) -> None:
        if not self._array.dtype.names:
            raise no_room("a NumPy matrix", name)

    def write_with(self, new: NewColumn, rows: Rows, stream: BinaryIO) -> None:
        kept = self._array[rows]
        fields = {name: kept.dtype[name] for name in kept.dtype.names or ()}
        wider = np.zeros(len(rows), [*fields.items(), (new.name, np.float64)])
        wider[list(fields)], wider[new.name] = kept, new.values
        npy.write_array(wider, stream)


class NpzSource(_ArraySource):
    """Only arrays with a row for each label belong to the table, so `split` decides which do."""

    description = "NumPy arrays"
    suffixes = (".npz",)

    def __init__(self, data: bytes) -> None:
        arrays, self._compression = npy.read_archive(data)
        if {"indptr", "format"} <= arrays.keys():
            raise ReadError("a matrix that SciPy saved has no classes. Save both as LIBSVM")
        self._arrays, self._stored = arrays, len(data)
        self._lists = [name for name, array in arrays.items() if _rows(array) == array.size > 0]
        self.target = _find(_CLASS_NAMES, self._lists)
        self.names = ()  # until the features are chosen

    def split(self, target: str | None, options: ReadOptions) -> tuple[Any, pd.Series]:
        target = self._labels(target, listed(options.ignore))
        return super().split(target, self._gather(target, options, {target}))

    def features(self, options: ReadOptions) -> Any:
        """The rows are those of X, or else of the first matrix."""
        wanted = [n for n in self._arrays if n not in listed(options.ignore)]
        arrays = [n for n in wanted if self._arrays[n].ndim and self._arrays[n].size]
        if not arrays:
            raise ReadError("no array holds rows")
        matrices = [name for name in arrays if name not in self._lists]
        model = _find([*listed(options.use), "x", "x_train"], arrays) or (matrices or arrays)[0]
        return super().features(self._gather(model, options, set()))

    def _gather(self, model: str, options: ReadOptions, labels: set[str]) -> ReadOptions:
        """Make a table of the arrays as long as `model`; return options that name its columns."""
        n_rows, foreign = len(self._arrays[model]), _other_splits(list(self._arrays), model)
        self._by_row = {
            name: array
            for name, array in self._arrays.items()
            if _rows(array) == n_rows and array.size and name not in foreign
        }
        self._hold(
            {name: self._by_row[name] for name in sorted(self._by_row, key=labels.__contains__)}
        )
        passed_over = {*self._lists, *listed(options.ignore)}
        matrices = [name for name in self._by_row if name not in passed_over]
        matrices = [name for name in matrices if name.casefold() == "x"] or matrices
        if len(matrices) > 1 and not options.use:
            raise ReadError(f"{listing(matrices)} could each be the features. Name them in `use`")
        if matrices:  # 1-D arrays beside a matrix are more likely ids or labels than features
            self.unused = list(set(self.names) - {*labels, *self._expanded(matrices)})
        keywords = ("use", "ignore", "nominal", "numeric")
        named: Any = {each: self._expanded(getattr(options, each)) for each in keywords}
        return replace(options, **named)

    def _labels(self, target: str | None, ignored: list[str]) -> str:
        if not self._lists:
            raise ReadError("no array holds one label for each row. Save one beside the features")
        if target is None:
            if self.target is None and (rows := _find(_CLASS_NAMES, list(self._arrays))):
                raise ReadError(
                    f"{rows!r} has not one label for each row. If it is one-hot, save its argmax; "
                    "otherwise name the class with `target`"
                )
            return self.target or ([n for n in self._lists if n not in ignored] or self._lists)[-1]
        if (found := _find([target], self._lists)) is None:
            raise ReadError(f"no array of labels is {target!r}. {suggest(target, self._lists)}")
        return found

    def _expanded(self, entries: Sequence[str]) -> list[str]:
        """The name of an array stands for all of its columns."""
        return [
            column
            for name in listed(entries)
            for column in (_flat(name, self._by_row[name]) if name in self._by_row else [name])
        ]

    def check_conversion(self) -> None:
        super().check_conversion()
        if others := [name for name in self._arrays if name not in self._by_row]:
            note(f"only .npz can hold {listing(others)}, which are not part of the table")

    def taken_names(self) -> Sequence[str]:
        return [*self.names, *self._arrays]

    def write(self, rows: Rows, stream: BinaryIO) -> None:
        self._write_archive({}, rows, stream)

    def write_with(self, new: NewColumn, rows: Rows, stream: BinaryIO) -> None:
        self._write_archive({new.name: new.values}, rows, stream)

    def _write_archive(self, more: dict[str, NDArray[Any]], rows: Rows, stream: BinaryIO) -> None:
        kept = (
            (name, array[rows] if name in self._by_row else array)
            for name, array in (self._arrays | more).items()
        )
        npy.write_archive(kept, self._compression, stream)


def _rows(array: NDArray[Any]) -> int:
    return len(array) if array.ndim else 0


def _find(wanted: Sequence[str], names: list[str]) -> str | None:
    """The first of `wanted` that is among `names`, in any letter case."""
    by_case = {name.casefold(): name for name in names} | {name: name for name in names}
    found = (by_case.get(name, by_case.get(name.casefold())) for name in wanted)
    return next(filter(None, found), None)


def _other_splits(names: list[str], target: str) -> set[str]:
    """The arrays that belong to another split than the target, such as X_test beside X."""
    stems = {name: _SPLIT.sub("", name.casefold()).strip("_") for name in names}
    found = {name: _SPLIT.search(name.casefold()) for name in names}
    splits = {name: each[1] if each else "train" for name, each in found.items()}
    n_splits = Counter(stems.values())
    return {name for name in names if splits[name] != splits[target] and n_splits[stems[name]] > 1}
