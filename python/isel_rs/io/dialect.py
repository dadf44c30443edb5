"""How delimited text is punctuated. Only `"` quotes: apostrophes are text."""

import re
from collections import Counter
from collections.abc import Iterator

from isel_rs.io.errors import ReadError
from isel_rs.io.text import Text

#: Of two that fit equally well, the earlier is taken.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
DELIMITERS["  "] = "gaps of two or more spaces"
_SAMPLE_BYTES = 100_000
# A sign of the wrong delimiter: a cell that holds another one, other than a number's commas.
_COMPOUND = re.compile(r"\t|[;|]|(?<!\d),|,(?!\d)|,\d+,\d\d?\b(?!,)|\.\d+,\d+\.|^\d+ -?\d+$")


class Dialect:
    """Splits single records: those that show the layout, and those that Arrow would misread."""

    def __init__(self, text: Text, delimiter: str, escapes: bool, sampled: set[int]) -> None:
        self.text, self.delimiter, self.escapes = text, delimiter, escapes
        gap = {" ": r"[ \t]+", "  ": r"(?:\t|  )[ \t]*"}.get(delimiter, re.escape(delimiter))
        self._gap, lead = re.compile(gap), r"[ \t]*" if delimiter[0] == " " else ""
        # Python keeps a record of every repeat of a group, so ordinary characters go in runs.
        ordinary = rf"[^\r\n\\\t{re.escape(delimiter[0])}]+"
        bare, quoted = rf"{ordinary}|(?!{gap})[^\r\n]", r'[^"]*(?:""[^"]*)*'
        if escapes:
            bare, quoted = rf"\\\r\n|\\.|{bare}", r'[^"\\]*(?:(?:""|\\.)[^"\\]*)*'
        cell = rf'{lead or " *"}"({quoted})" *|{lead}((?:{bare})*)'
        self._cell = re.compile(rf"(?:{cell})(?:{lead}(\r\n?|\n|\Z)|{gap})".encode(), re.DOTALL)
        self._escape = re.compile(rf'\\([\\"\r\n]|{re.escape(delimiter)})|"(")')
        #: How many cells most records have, and how well the sampled records suit the dialect.
        self.width, self.fit = self._judge([each for at in sampled for each in self._sample(at)])

    def _sample(self, line: int) -> Iterator[tuple[list[str], bool]]:
        """From 10 to 200 records after any comments, each with whether it has a stray quote."""
        room, n_lines = _SAMPLE_BYTES, len(self.text.lines)
        while room > 0 and line < n_lines:
            size, (cells, line, is_stray) = len(self.text.line(line)), self.split(line)
            is_comment = room == _SAMPLE_BYTES and cells[0].startswith("#") and line < n_lines
            if any(map(str.strip, cells)) and not is_comment:
                yield cells, is_stray
                room -= min(max(500, size), 10_000)

    def _judge(self, sample: list[tuple[list[str], bool]]) -> tuple[int, float]:
        """The usual number of cells, and the share of records that have it, less penalties."""
        width, regular = Counter([len(cells) for cells, _ in sample] or [0]).most_common(1)[0]
        faults = 0.0
        for record, is_stray in sample:
            cells = [cell.strip()[:99] for cell in record[:9]]
            compound = sum(bool(_COMPOUND.search(cell)) for cell in cells)
            # The small term breaks ties in favour of the dialect that gives more cells.
            faults += compound * (1 + 0.01 / len(cells)) + is_stray
            # Two spaces beside a number suggest lined-up columns, and so do tabs in uneven rows.
            inside = "\n".join(cells)
            faults += 3 * len(re.findall(r"\d  |  -?\d", inside))
            faults += "\t" in inside and regular < len(sample)
        if self.delimiter[0] == " ":  # spaces occur in most text, so they need more evidence
            regular, faults = regular - 3 * (b"\t" in self.text.utf8), 20 * faults
        return width, (regular - faults / 20) / max(1, len(sample))

    def split(self, line: int) -> tuple[list[str], int, bool]:
        """The cells of the record on this line, the line after it, and whether a quote is stray."""
        plain = self.text.line(line)
        if '"' not in plain and not (self.escapes and "\\" in plain):
            plain = plain.strip() if self.delimiter[0] == " " else plain
            return self._gap.split(plain), line + 1, False
        cells, is_stray = [], False
        for found in self._cell.finditer(self.text.utf8, self.text.bounds[line]):
            cell = (found[1] or found[2] or b"").decode()
            is_stray |= found[1] is None and cell.lstrip().startswith('"')
            if self.escapes:
                cell = self._escape.sub(r"\1\2", cell)
            cells.append(cell.replace('""', '"') if found[1] and not self.escapes else cell)
            if found[3] is not None:
                break
        return cells, self.text.line_at(found.end() - 1) + 1, is_stray


def find_dialect(text: Text, delimiter: str | None) -> Dialect:
    """The delimiter, with or without backslash escapes, that gives the most regular records."""
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0'):
        raise ReadError(f"`delimiter` takes one character other than a quote, not {delimiter!r}")
    if not re.search(rb"\S", text.utf8):
        raise ReadError("the file is empty")
    escape = re.search(rb'\\["\r\n\t;|, ]', text.utf8) if b"\\" in text.utf8 else None
    sampled = {0, text.line_at(escape.start()) if escape else 0}
    top = text.utf8[: text.bounds[:1_000][-1]][: 10 * _SAMPLE_BYTES].replace(b"\t", b"\t  ")
    marks = delimiter or [mark for mark in DELIMITERS if mark.encode() in top]
    styles = [False, True] if escape else [False]
    candidates = [Dialect(text, mark, escapes, sampled) for mark in marks for escapes in styles]
    if delimiter and not any(each.width for each in candidates):
        raise ReadError("the file has only comments")
    if not (fitting := [each for each in candidates if each.width > 1 or delimiter]):
        raise ReadError(
            "cannot tell what separates the columns; there may be only one. Give the `delimiter`"
        )
    return max(fitting, key=lambda each: each.fit)
