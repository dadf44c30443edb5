"""Delimited text as records, whose cells Arrow splits and converts."""

import re
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from isel_rs.io.dialect import Dialect
from isel_rs.io.errors import ReadError
from isel_rs.io.numbers import is_number
from isel_rs.io.source import Rows
from isel_rs.io.strings import CODED, TEXT, Mask, bounds_of, joined, matches, pieces


class Records:
    """The records that are not blank. Any that is not plain CSV is rewritten so that it is."""

    def __init__(self, dialect: Dialect) -> None:
        text, self.dialect = dialect.text, dialect
        self._delimiter = dialect.delimiter if len(dialect.delimiter.encode()) == 1 else ","
        self._mark = rf"\x{ord(self._delimiter):02x}"
        self._texts, edges = text.lines, np.arange(len(text.bounds))
        if (is_odd := self._odd_lines()).any():
            rewritten, edges = self._rewrite(np.flatnonzero(is_odd))
            whole = pieces(text.utf8, text.bounds[edges])
            self._texts = pc.replace_with_mask(whole, is_odd[edges[:-1]], rewritten)
        #: Each record's half-open span of lines, counted from 0.
        self.starts, self.stops = edges[:-1], edges[1:]
        self.spans_lines = len(edges) < len(text.bounds)
        # Only records whose first byte could begin a blank one are matched against the pattern.
        first = np.frombuffer(self._texts.buffers()[2], np.uint8)[bounds_of(self._texts)[:-1]]
        blank = (first <= ord('"')) | (first == ord(self._delimiter)) | (first > 127)
        nothing = rf'(?:[\s\pZ\x1a\x{{feff}}{self._mark}]|"\s*")*'
        blank[blank] = matches(self._texts.filter(blank), nothing)
        if blank.all():
            raise ReadError("the file has no cells")
        if blank.any():
            self.keep(~blank)

    def keep(self, rows: slice | Mask) -> None:
        self._texts = self._texts[rows] if isinstance(rows, slice) else self._texts.filter(rows)
        self.starts, self.stops = self.starts[rows], self.stops[rows]

    def keep_rows(self, first: int, model: int, names: list[str]) -> None:
        """Keep the records from `first` on, which should have a cell for each name of `model`."""
        self.width, self._least = len(names), len(np.trim_zeros(list(map(len, names)), "b"))
        self._model = f"{self.place(model)} has {len(self.cells(model))} cells"
        self.keep(slice(first, None))

    def place(self, index: int) -> str:
        return f"line {self.starts[index] + 1}"

    def cells(self, index: int) -> list[str]:
        return list(map(str.strip, self.split(int(self.starts[index]))[0]))

    @cached_property
    def has_leading_zeros(self) -> bool:
        return bool(matches(self._texts, rf'(?s)(?:.*{self._mark})?[\s"]*0[\dxX].*').any())

    def check_occurs_once(self, header: int) -> None:
        text, later = self._texts[header].as_py().rstrip("\r\n"), self._texts[header + 1 :]
        alike = np.flatnonzero(pc.or_(pc.starts_with(later, text), pc.starts_with(later, "\ufeff")))
        same = alike[np.asarray(pc.equal(pc.utf8_trim(later.take(alike), "\ufeff\r\n"), text))]
        if same.size and re.search(r"[^\W\d]", text):
            place = self.place(header + 1 + same[0])
            raise ReadError(f"{place} repeats the column names, as in joined files. Delete it")

    def read(self, types: dict[int, pa.DataType], **numbers: Any) -> dict[int, pa.ChunkedArray]:
        """The columns at these positions. If a numeric type does not fit, Arrow infers those."""
        names = list(map(str, range(self.width)))
        # A block holds the longest record, and enough rows to outweigh each column's overhead.
        block = max(2**20, 2**11 * self.width, 2 * np.diff(bounds_of(self._texts)).max())
        reading = csv.ReadOptions(column_names=names, block_size=min(block, 2**31 - 1))
        reading.use_threads = len(joined(self._texts)) > 4 * block
        parsing = csv.ParseOptions(delimiter=self._delimiter, newlines_in_values=self.spans_lines)
        given = {names[at]: kind for at, kind in types.items()}
        wanted = csv.ConvertOptions(check_utf8=False, column_types=given, **numbers)
        wanted.include_columns = list(given)

        def parse() -> dict[int, pa.ChunkedArray]:
            table = csv.read_csv(joined(self._texts), reading, parsing, wanted)
            return dict(zip(types, table.columns, strict=True))

        with suppress(pa.ArrowInvalid):
            return parse()
        wanted.column_types = {at: kind for at, kind in given.items() if kind in (TEXT, CODED)}
        with suppress(pa.ArrowInvalid):
            return parse()
        self._make_even()
        return parse()

    def _make_even(self) -> None:
        """Give each record `width` cells, by adding or removing empty ones at its end."""
        mark, width, least = self._delimiter, self.width, self._least
        empty_end = rf'(?:{self._mark}\s*(?:"\s*")?)*\s*$'
        stems = pc.replace_substring_regex(self._texts, empty_end, "")
        had, filled = self._count_cells(self._texts), self._count_cells(stems)
        # An extra empty cell at the end may mean that a stray delimiter shifted the others.
        shifted = (had > max(width, np.median(had))) & ((filled > least) | (filled < least).any())
        for index in np.flatnonzero((had < least) | (filled > width) | shifted)[:1]:
            text = self.dialect.text.line(self.starts[index])[:60]
            raise ReadError(f"{self._model}, but {self.place(index)} has {had[index]}: {text!r}")
        if (had != width).any():
            ends = pc.binary_repeat(mark, width - filled).cast(TEXT)
            self._texts = pc.binary_join_element_wise(stems, ends, *pa.array(["\n", ""], TEXT))

    def _count_cells(self, texts: pa.Array) -> Rows:
        bare = pc.replace_substring_regex(texts, rf'(^|{self._mark})"(?:[^"]|"")+"', r"\1x")
        counts: Rows = np.asarray(pc.count_substring(bare, self._delimiter)) + 1
        return counts

    def _odd_lines(self) -> Mask:
        """The lines that are not a whole record which Arrow reads as `Dialect` does."""
        dialect, text, mark = self.dialect, self.dialect.text, self._mark
        is_odd = np.full(len(text.lines), self._delimiter != dialect.delimiter)
        if dialect.escapes:
            is_odd |= np.asarray(pc.match_substring(text.lines, "\\"))
        if dialect.delimiter == " " or b'"' in text.utf8:
            bare = r'[^\s"]\S*' if dialect.delimiter == " " else rf' *(?:[^ "{mark}][^{mark}]*)?'
            cell = rf'(?:"(?:[^"\t]|"")*"|{bare})'
            is_odd |= ~matches(text.lines, rf"{cell}(?:{mark}{cell})*\r?\n?")
        return is_odd

    def split(self, line: int) -> tuple[list[str], int]:
        """The cells of the record that begins on this line, and the line after it."""
        cells, stop, is_stray = self.dialect.split(line)
        if self.dialect.delimiter == "\t":
            # Most programs that write tabs quote nothing, so a line that is a whole row is one.
            if (stop > line + 1 or len(cells) != self.dialect.width) and self._are_rows(line, stop):
                cells = self.dialect.text.line(line).split("\t")
                return [re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in cells], line + 1
        elif is_stray and len(cells) > 1 and not cells[0].startswith("#"):
            raise ReadError(f"line {line + 1}: a quote is not closed, or text follows it")
        return cells, stop

    def _are_rows(self, start: int, stop: int) -> bool:
        """Whether the first and last of these lines would be rows if quotes were text."""
        mark, width = self.dialect.delimiter, self.dialect.width
        ends = [self.dialect.text.line(at).split(mark) for at in (start, stop - 1)]
        if not len(ends[0]) == len(ends[1]) == width:
            return False
        first, last = (is_number(pa.array(cells)) for cells in ends)
        return bool((first & last).any() or (mark == "\t" and not (first.any() and last.any())))

    def _rewrite(self, odd: Rows) -> tuple[pa.Array, Rows]:
        """The records that begin on odd lines, as plain CSV, and the lines where any begins."""
        is_start, batches, spans = np.ones(len(self.dialect.text.bounds), bool), [], []
        for batch in np.array_split(odd, len(odd) // 10_000 + 1):
            texts = []
            for line in filter(is_start.__getitem__, batch.tolist()):
                cells, stop = self.split(line)
                quoted = "\0".join(cells).replace('"', '""').replace("\0", f'"{self._delimiter}"')
                texts.append(f'"{quoted}"\n')
                if stop > line + 1:
                    is_start[line + 1 : stop] = False
                    spans.append((line, stop))
            batches.append(pa.array(texts, TEXT))
        if spans and all(self._are_rows(*span) for span in spans):
            raise ReadError(
                f"line {spans[0][0] + 1}: a quote is not closed until line {spans[0][1]}, though "
                "both look like rows. Delete it, or double it and quote the cell"
            )
        return pa.concat_arrays(batches), np.flatnonzero(is_start)
