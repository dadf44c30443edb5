"""The lines of an ARFF or KEEL file: its header, and its rows as cells of text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from isel_rs.io.errors import ReadError, located, suggest
from isel_rs.io.text import Text

# Python keeps a record of every repeat of a group, so these patterns take runs of characters.
QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*\""""
_ATTRIBUTE = re.compile(rf"({QUOTED}|[^\s{{'\"][^\s{{]*)\s*(.*)")
_CELL = re.compile(rf"\s*(?:({QUOTED})\s*|([^,'\"\s][^,]*|))(,|$)")
_SPARSE_CELL = re.compile(
    rf"\s*([0-9]{{1,9}})\s+({QUOTED}|[^,'\"\s][^,]*?)(?:\s*,|\s*$|\s(?=\s*\d+\s+[^\s,]))"
)
_BEFORE_COMMENT = re.compile(rf"[^%'\"]*(?:(?:{QUOTED})[^%'\"]*)*(?=%)")
# Weka splits values at commas or white space, but KEEL has spaces inside values.
_WORD = re.compile(rf"{QUOTED}|[^\s,'\"][^\s,]*")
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
class Attribute:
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
class Header:
    attributes: list[Attribute] = field(default_factory=list)
    inputs: list[Cell] = field(default_factory=list)
    outputs: list[Cell] = field(default_factory=list)
    last_attribute_line: int = 0


def content_lines(text: Text) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments."""
    for number in range(1, len(text.lines) + 1):
        if line := without_comment(text.line(number - 1)).strip():
            yield number, line


def without_comment(line: str) -> str:
    return before[0] if "%" in line and (before := _BEFORE_COMMENT.match(line)) else line


def read_header(content: Iterator[tuple[int, str]]) -> tuple[Header, int]:
    header = Header()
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


def _read_attribute(declaration: str) -> Attribute:
    parts = _ATTRIBUTE.fullmatch(declaration)
    if not parts or not parts[2]:
        raise ReadError("an @attribute needs a name and a type")
    name, kind = _unquote(parts[1]), parts[2]
    if kind.startswith("{"):
        if not kind.endswith("}"):
            raise ReadError(f"the values of {name!r} have no closing brace")
        listed = _split(kind[1:-1]) if "," in re.sub(QUOTED, "", kind) else _words(kind[1:-1])
        values = (value for value in listed if value is not None)
        return Attribute(name, "nominal", list(dict.fromkeys(values)))
    word, rest = [*re.split(r"[\s\[]+", kind, maxsplit=1), ""][:2]
    if word.lower() not in _KINDS:
        raise ReadError(f"{name!r} has the unknown type {word!r}. {suggest(word, _KINDS)}")
    attribute = Attribute(name, word.lower())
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


def roles(header: Header) -> tuple[str, list[str]]:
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


def read_row(line: str, width: int) -> list[Cell] | dict[int, Cell]:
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
    if len(cells) != width and not re.search(r",\s*,", re.sub(QUOTED, "x", line)):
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
