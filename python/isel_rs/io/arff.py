"""Weka's ARFF and KEEL's `.dat`, which is a dialect of it, as a table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from isel_rs._tables.expansion import excess
from isel_rs.io.arff_syntax import (
    QUOTED,
    Attribute,
    Cell,
    content_lines,
    read_header,
    read_row,
    roles,
    without_comment,
)
from isel_rs.io.dates import by_format
from isel_rs.io.errors import ReadError, located
from isel_rs.io.source import Kind, NewColumn, Rows, Source, retyped
from isel_rs.io.text import Text
from isel_rs.io.typed_text import with_types


def is_arff(text: Text) -> bool:
    _, first = next(content_lines(text), (0, ""))
    return re.match(r"@(relation|attribute)(\s|$)", first, re.IGNORECASE) is not None


class ArffSource(Source):
    description = "ARFF or KEEL"
    suffixes = (".arff", ".dat")

    def __init__(self, text: Text) -> None:
        content = content_lines(text)
        header, self._data_line = read_header(content)
        numbers: list[int] = []
        dense: dict[int, list[Cell]] = {}
        #: For each attribute, its cells in the sparse rows that give one, by row.
        self._sparse: list[dict[int, Cell]] = [{} for _ in header.attributes]
        for row, (number, line) in enumerate(content):
            with located(f"line {number}"):
                cells = read_row(line, len(header.attributes))
            numbers.append(number)
            if isinstance(cells, list):
                dense[row] = cells
            else:
                for position, cell in cells.items():
                    self._sparse[position][row] = cell
        if not numbers:
            raise ReadError("there are no rows after @data")
        shape = len(numbers), len(header.attributes)
        if limit := excess(len(text.utf8), 8 * shape[0] * shape[1]):
            raise ReadError(
                f"with their zeros, {shape[0]:,} rows of {shape[1]:,} attributes would take "
                f"{limit}. Save them as LIBSVM, which stays sparse"
            )
        self._text, self._attributes, self._numbers = text, header.attributes, numbers
        self._dense_rows = np.fromiter(dense, np.intp)
        self._dense = np.array(list(dense.values()), object).reshape(len(dense), shape[1])
        self.names = [attribute.name for attribute in header.attributes]
        self.lines = np.array(numbers)
        self.target, self.unused = roles(header)
        self.declares_target = bool(header.inputs or header.outputs)
        self._last_attribute_line = header.last_attribute_line

    def _cells(self, position: int) -> NDArray[np.object_]:
        cells, sparse = np.empty(len(self._numbers), object), self._sparse[position]
        cells.fill(self._attributes[position].zero)
        cells[self._dense_rows] = self._dense[:, position]
        cells[list(sparse)] = list(sparse.values())
        return cells

    def column(self, position: int, kind: Kind) -> pd.Series:
        cells = self._cells(position)
        if kind in ("nominal", "numeric"):
            return retyped(pd.Series(cells, dtype=object), kind)
        column = _column(self._attributes[position], cells, self._numbers)
        values = self._attributes[position].categories
        if kind == "auto" and len(values) == 1 and "?" not in values and column.hasnans:
            # An attribute with one value is an item of a basket, which a row has or lacks.
            return column.cat.add_categories("?").fillna("?")
        return column

    def write(self, rows: Rows, stream: BinaryIO) -> None:
        stops = np.array(self._numbers)[rows]
        self._text.write(self._data_line, stops - 1, stops, stream)

    def check_room(self, name: str) -> None:
        self._text.check_writable(name)

    def write_with(self, new: NewColumn, rows: Rows, stream: BinaryIO) -> None:
        name = new.name
        if not re.fullmatch(r"\w+", name):
            name = "'{}'".format(re.sub(r"['\\]", r"\\\g<0>", name))
        newline = "\r\n" if b"\r\n" in self._text.utf8 else "\n"
        insertions = {self._last_attribute_line - 1: (f"{newline}@attribute {name} real", "")}
        lines = [self._numbers[row] - 1 for row in rows.tolist()]
        for at, value in zip(lines, self.spell(new.values), strict=True):
            line = self._text.line(at)
            row = without_comment(line).rstrip()
            if row.lstrip().startswith("{") and row.endswith("}"):
                gap = "," if row.strip("{} \t") else ""
                insertions[at] = (f"{gap}{len(self.names)} {value}", line[len(row) - 1 :])
            else:
                gap = "," if "," in re.sub(QUOTED, "", row) or len(self.names) == 1 else " "
                insertions[at] = (gap + value, line[len(row) :])
        self._text.write_extended([*range(self._data_line), *lines], insertions, stream)

    def to_arrow(self, rows: Rows) -> pa.Table:
        columns = [pa.array(self._cells(at), pa.string()) for at in range(len(self.names))]
        nominal = {each.name for each in self._attributes if each.kind in ("nominal", "string")}
        return with_types(pa.table(columns, self.names), nominal, [""], ".").take(rows)


def _column(attribute: Attribute, cells: NDArray[np.object_], lines: Sequence[int]) -> pd.Series:
    # Each distinct spelling is converted once; the code -1, for missing, takes the last entry.
    codes, spellings = pd.factorize(cells)
    if attribute.kind == "string":
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(list(spellings))))
    if attribute.kind == "nominal":
        position = {value: code for code, value in enumerate(attribute.categories)}
        declared = np.array([position.get(value, -1) for value in spellings] + [-1])
        column = pd.Series(
            pd.Categorical.from_codes(declared[codes], pd.Index(attribute.categories))
        )
        expected = "one of its declared values"
    elif attribute.kind == "date":
        column = by_format([cell or "" for cell in cells], attribute.date_format)
        expected = "a date in its format"
    else:
        column = pd.Series(np.array([*map(_number, spellings), np.nan])[codes])
        expected = "a finite number"
    if (wrong := np.flatnonzero(column.isna().to_numpy() & (codes >= 0))).size:
        raise ReadError(
            f"line {lines[wrong[0]]}: {attribute.name!r} holds {cells[wrong[0]]!r}, "
            f"which is not {expected}"
        )
    return column


def _number(spelling: str) -> float:
    try:
        value = float(spelling)
    except ValueError:
        return np.nan
    return value if np.isfinite(value) and "_" not in spelling else np.nan
