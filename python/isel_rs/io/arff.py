"""Weka's ARFF and KEEL's `.dat`, which is a dialect of it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from isel_rs._tables.expansion import excess
from isel_rs.io.dates import by_format
from isel_rs.io.errors import ReadError, located, suggest
from isel_rs.io.source import Kind, NewColumn, Rows, Source, retyped
from isel_rs.io.text import Text
from isel_rs.io.typed_text import with_types

# Python keeps a record of every repeat of a group, so these patterns take runs of characters.
_QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{'\"][^\s{{]*)\s*(.*)")
_CELL = re.compile(rf"\s*(?:({_QUOTED})\s*|([^,'\"\s][^,]*|))(,|$)")
_SPARSE_CELL = re.compile(
    rf"\s*([0-9]{{1,9}})\s+({_QUOTED}|[^,'\"\s][^,]*?)(?:\s*,|\s*$|\s(?=\s*\d+\s+[^\s,]))"
)
_BEFORE_COMMENT = re.compile(rf"[^%'\"]*(?:(?:{_QUOTED})[^%'\"]*)*(?=%)")
# Weka splits values at commas or white space, but KEEL has spaces inside values.
_WORD = re.compile(rf"{_QUOTED}|[^\s,'\"][^\s,]*")
_WEIGHT = re.compile(r"[^\s,][\s,]*(\{\s*[-+.\deE]+\s*\})$")
_NEEDS_CARE = re.compile(r"['\"{%]")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_MISSING = frozenset({"?", "<null>", ""})
_KINDS = ("numeric", "real", "integer", "string", "date")
_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p", "mm": "%M", "ss": "%S",
    "SSS": "%f", "Z": "%z", "XXX": "%z",
}  # fmt: skip

Cell = str | None


@dataclass
class _Attribute:
    name: str
    kind: str
    categories: list[str] = field(default_factory=list)
    date_format: str = "ISO8601"

    @property
    def zero(self) -> Cell:
        """The value of a cell that a sparse row leaves out."""
        if self.kind == "nominal":
            return self.categories[0] if self.categories else None
        return None if self.kind in ("string", "date") else "0"


@dataclass
class _Header:
    attributes: list[_Attribute] = field(default_factory=list)
    inputs: list[Cell] = field(default_factory=list)
    outputs: list[Cell] = field(default_factory=list)
    last_attribute_line: int = 0


def is_arff(text: Text) -> bool:
    _, first = next(_content(text), (0, ""))
    return re.match(r"@(relation|attribute)(\s|$)", first, re.IGNORECASE) is not None


class ArffSource(Source):
    description = "ARFF or KEEL"
    suffixes = (".arff", ".dat")

    def __init__(self, text: Text) -> None:
        content = _content(text)
        header, self._data_line = _read_header(content)
        numbers: list[int] = []
        dense: dict[int, list[Cell]] = {}
        #: For each attribute, its cells in the sparse rows that give one, by row.
        self._sparse: list[dict[int, Cell]] = [{} for _ in header.attributes]
        for row, (number, line) in enumerate(content):
            with located(f"line {number}"):
                cells = _read_row(line, len(header.attributes))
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
        self.target, self.unused = _roles(header)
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
            row = _without_comment(line).rstrip()
            if row.lstrip().startswith("{") and row.endswith("}"):
                gap = "," if row.strip("{} \t") else ""
                insertions[at] = (f"{gap}{len(self.names)} {value}", line[len(row) - 1 :])
            else:
                gap = "," if "," in re.sub(_QUOTED, "", row) or len(self.names) == 1 else " "
                insertions[at] = (gap + value, line[len(row) :])
        self._text.write_extended([*range(self._data_line), *lines], insertions, stream)

    def to_arrow(self, rows: Rows) -> pa.Table:
        columns = [pa.array(self._cells(at), pa.string()) for at in range(len(self.names))]
        nominal = {each.name for each in self._attributes if each.kind in ("nominal", "string")}
        return with_types(pa.table(columns, self.names), nominal, [""], ".").take(rows)


def _content(text: Text) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments."""
    for number in range(1, len(text.lines) + 1):
        if line := _without_comment(text.line(number - 1)).strip():
            yield number, line


def _without_comment(line: str) -> str:
    return before[0] if "%" in line and (before := _BEFORE_COMMENT.match(line)) else line


def _read_header(content: Iterator[tuple[int, str]]) -> tuple[_Header, int]:
    header = _Header()
    for number, line in content:
        keyword, rest = [*line.split(None, 1), ""][:2]
        with located(f"line {number}"):
            match keyword.lower():
                case "@relation":
                    pass
                case "@attribute":
                    header.attributes.append(_read_attribute(rest))
                    header.last_attribute_line = number
                case "@input" | "@inputs":
                    header.inputs += _split(rest)
                case "@output" | "@outputs":
                    header.outputs += _split(rest)
                case "@data" if header.attributes and not rest:
                    return header, number
                case _:
                    raise ReadError(f"expected @attribute lines and then @data, not {line[:40]!r}")
    raise ReadError("there is no @data line")


def _read_attribute(declaration: str) -> _Attribute:
    parts = _ATTRIBUTE.fullmatch(declaration)
    if not parts or not parts[2]:
        raise ReadError("an @attribute needs a name and a type")
    name, kind = _unquote(parts[1]), parts[2]
    if kind.startswith("{"):
        if not kind.endswith("}"):
            raise ReadError(f"the values of {name!r} have no closing brace")
        listed = _split(kind[1:-1]) if "," in re.sub(_QUOTED, "", kind) else _words(kind[1:-1])
        values = (value for value in listed if value is not None)
        return _Attribute(name, "nominal", list(dict.fromkeys(values)))
    word, rest = [*re.split(r"[\s\[]+", kind, maxsplit=1), ""][:2]
    if word.lower() not in _KINDS:
        raise ReadError(f"{name!r} has the unknown type {word!r}. {suggest(word, _KINDS)}")
    attribute = _Attribute(name, word.lower())
    if attribute.kind == "date" and rest:
        attribute.date_format = _strptime_format(_unquote(rest))
    return attribute


def _strptime_format(java_format: str) -> str:
    def translate(token: re.Match[str]) -> str:
        if token[0].startswith("'"):
            return token[0][1:-1]
        if token[0] not in _DATE_FIELDS:
            raise ReadError(f"the date field {token[0]!r} is not supported")
        return _DATE_FIELDS[token[0]]

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, java_format.replace("%", "%%"))


def _roles(header: _Header) -> tuple[str, list[str]]:
    """The class, and the attributes that KEEL's `@inputs` leaves out."""
    names = [attribute.name for attribute in header.attributes]
    declared: set[str] = set()
    for name in names:
        if name in declared:
            raise ReadError(f"the attribute {name!r} is declared twice")
        declared.add(name)
    for listed in header.inputs + header.outputs:
        if listed is not None and listed not in declared:
            raise ReadError(
                f"@inputs or @outputs names {listed!r}, which is not declared. "
                + suggest(listed, names)
            )
    inputs, outputs = set(header.inputs), set(header.outputs)
    others = [name for name in names if name not in inputs] if inputs else []
    target = ([name for name in names if name in outputs] or others or names)[-1]
    unused = outputs.union(others) - {target}
    return target, [name for name in names if name in unused]


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _cell(token: str) -> Cell:
    token = token.strip()
    return None if token in _MISSING else _unquote(token)


def _split(line: str) -> list[Cell]:
    cells, position = [], 0
    while found := _CELL.match(line, position):
        cells.append(_cell(found[1] or found[2]))
        if not found[3]:
            return cells
        position = found.end()
    raise ReadError(f"a quote is not closed, or text follows it, in {line[position:][:40]!r}")


def _words(line: str) -> list[Cell]:
    """The values as Weka splits them; none if a quote is left open."""
    is_whole = not _WORD.sub("", line).replace(",", "").strip()
    return list(map(_cell, _WORD.findall(line))) if is_whole else []


def _read_row(line: str, width: int) -> list[Cell] | dict[int, Cell]:
    """Every cell of a dense row, or the cells that a sparse row gives, by their positions."""
    cells: list[Cell] = []
    if not _NEEDS_CARE.search(line):
        cells = [None if cell in _MISSING else cell for cell in map(str.strip, line.split(","))]
    elif line.endswith("}") and (weight := _WEIGHT.search(line)):
        raise ReadError(
            f"{weight[1]} is a row weight, which selection cannot honour. Delete the weights, or "
            "make them an attribute and name it in `ignore`"
        )
    elif line.startswith("{") and line.endswith("}"):
        return _read_sparse_row(line[1:-1].strip(), width)
    else:
        with suppress(ReadError):
            cells = _split(line)
    # Try Weka's split, unless two commas enclose an empty value: it would drop that value.
    if len(cells) != width and not re.search(r",\s*,", re.sub(_QUOTED, "x", line)):
        words = _words(line)
        cells = words if len(words) == width or len(cells) == 1 else cells
    if len(cells) != width:
        raise ReadError(f"{len(cells or _split(line))} values for {width} attributes")
    return cells


def _read_sparse_row(entries: str, width: int) -> dict[int, Cell]:
    cells, position, previous = {}, 0, -1
    while position < len(entries):
        found = _SPARSE_CELL.match(entries, position)
        if not found or not previous < int(found[1]) < width:
            raise ReadError(
                f"expected a rising attribute number below {width} and a value "
                f"at {entries[position:][:40]!r}"
            )
        previous, position = int(found[1]), found.end()
        cells[previous] = _cell(found[2])
    return cells


def _column(attribute: _Attribute, cells: NDArray[np.object_], lines: Sequence[int]) -> pd.Series:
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
