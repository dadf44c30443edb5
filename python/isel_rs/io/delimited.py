"""CSV, TSV and their kin."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from isel_rs._tables.expansion import COLUMN_BYTES, excess
from isel_rs.io import numbers
from isel_rs.io.columns import Column
from isel_rs.io.dialect import DELIMITERS, find_dialect
from isel_rs.io.errors import ReadError, note
from isel_rs.io.layout import Layout
from isel_rs.io.options import ReadOptions
from isel_rs.io.records import Records
from isel_rs.io.source import Kind, NewColumn, Rows, Source, distinct_names
from isel_rs.io.strings import CODED, TEXT
from isel_rs.io.text import Text
from isel_rs.io.typed_text import with_types

_TOTALS = {"total", "totals", "grand total", "sum"}
_FLOAT, _INTEGER = pa.float64(), pa.int64()
_PEEKED_CELLS = 10_000
# A column whose first cells match this is read as text, since it holds more than plain numbers.
_WORDY = re.compile(r"\d[-/: ]|[.,].*[.,]|[^-+.,\deENAa?\n]")


class DelimitedSource(Source):
    def __init__(self, text: Text, options: ReadOptions) -> None:
        if options.decimal not in (None, *numbers.OTHER_MARK):
            raise ReadError(f"`decimal` is '.' or ',', not {options.decimal!r}")
        dialect = find_dialect(text, options.delimiter)
        if limit := excess(len(text.utf8), COLUMN_BYTES * dialect.width):
            raise ReadError(f"there are {dialect.width:,} columns, which would take {limit}")
        self._records = records = Records(dialect)
        layout, delimiter = Layout(records, options), dialect.delimiter
        self._text, self._options, self._mark = text, options, layout.mark
        model = layout.first - layout.has_names
        given = [""] * layout.has_row_names + records.cells(model)
        if layout.has_names and options.header is None:
            records.check_occurs_once(model)
        self._header = int(records.starts[model]) if layout.has_names else None
        self._has_row_names = layout.has_row_names
        records.keep_rows(layout.first, model, given)
        if self._has_totals():
            note(f"{records.place(-1)} holds totals, so it is left out")
            records.keep(slice(-1))
        self.lines = records.starts + 1 if records.spans_lines else records.stops
        given = given if layout.has_names else [""] * len(given)
        top = layout.sample[layout.first :][: max(6, _PEEKED_CELLS // len(given))]
        top = [row[: len(given)] for row in top]  # one very long row would pad all the others
        self._peeks = list(zip_longest(*top, [""] * len(given), fillvalue=""))
        blank = [at for at, name in enumerate(given) if not name and not any(self._peeks[at])]
        empty = {at for at, column in self._as_text(blank).items() if not column.counts.any()}
        self._positions = [at for at in range(len(given)) if at not in empty]
        self.names = [name for at, name in enumerate(distinct_names(given)) if at not in empty]
        self.unused = self.names[: layout.has_row_names]
        self.suffixes = {"\t": (".tsv", ".tab"), " ": (), "  ": ()}.get(delimiter, (".csv",))
        self.description = f"{text.encoding} text with {DELIMITERS.get(delimiter, repr(delimiter))}"

    def column(self, position: int, kind: Kind) -> pd.Series:
        return self.columns({position: kind}).iloc[:, 0]

    def columns(self, kinds: Mapping[int, Kind]) -> pd.DataFrame:
        """Arrow converts the columns of plain numbers, and `Column` the rest from their text."""
        wanted = {self._positions[j]: (self.names[j], kind) for j, kind in kinds.items()}
        types = {at: self._type(at, kind) for at, (_, kind) in wanted.items()}
        # Arrow builds a search tree of the marks for every column, so leave out what cannot occur.
        data, start = self._text.utf8, self._text.bounds[self._records.starts[0]]
        marks = [m for m in self._options.missing_marks if data.find(m[:1].encode(), start) >= 0]
        read = self._records.read(types, null_values=marks, decimal_point=self._mark or ".")
        converted = [at for at in wanted if read[at].type not in (TEXT, CODED)]
        columns = {at: self._numbers(at, read.pop(at)) for at in converted}
        read |= self._texts([at for at, values in columns.items() if values is None])
        for at in sorted(read):
            pa.default_memory_pool().release_unused()
            column = Column(read.pop(at), self.place, self._options)
            columns[at] = column.read(*wanted[at], self._mark)
        pa.default_memory_pool().release_unused()
        # Copying joins the columns into blocks, which pandas needs to be fast on a wide table.
        return pd.DataFrame({wanted[at][0]: columns[at] for at in wanted}, copy=len(wanted) > 100)

    def write(self, rows: Rows, stream: BinaryIO) -> None:
        starts, stops = self._records.starts, self._records.stops
        self._text.write(starts[0], starts[rows], stops[rows], stream)

    def check_room(self, name: str) -> None:
        self._text.check_writable(name)
        if self._header is None:
            note(f"the file has no column names, so {name!r} is only the last column")

    def spell(self, values: NDArray[np.float64]) -> list[str]:
        return [each.replace(".", self._mark or ".") for each in super().spell(values)]

    def write_with(self, new: NewColumn, rows: Rows, stream: BinaryIO) -> None:
        """A record that leaves out its last, empty cells gets them, so that the columns line up."""
        dialect, starts, stops = self._records.dialect, self._records.starts, self._records.stops
        cells = dict(zip(starts[rows].tolist(), self.spell(new.values), strict=True))
        if self._header is not None:
            cells[self._header] = new.name
        ends, widths = {}, {}
        for start in cells:
            own, ends[start] = self._records.split(start)
            widths[start] = len(own) + (start == self._header and self._has_row_names)
        widest, gap, insertions = max(widths.values(), default=0), dialect.delimiter, {}
        for start, cell in cells.items():
            # Quote the name if the last one is quoted: R's short header is known by its quotes.
            is_like_others = start == self._header and self._text.line(start).endswith('"')
            if is_like_others or gap[0] in cell or re.search(r'["\s]', cell):
                cell = '"{}"'.format(cell.replace('"', '""'))
            blanks = (gap + '""' * (gap[0] == " ")) * (widest - widths[start])
            insertions[ends[start] - 1] = (blanks + gap + cell, "")
        spans = map(range, [0, *starts[rows].tolist()], [starts[0], *stops[rows].tolist()])
        self._text.write_extended(chain.from_iterable(spans), insertions, stream)

    def spelled(self) -> pa.Table:
        """Every cell as the text that it is."""
        return pa.table(list(self._texts(self._positions).values()), self.names)

    def to_arrow(self, rows: Rows) -> pa.Table:
        return self._typed(self.spelled()).take(rows)

    def excerpt(self, rows: Rows, names: Sequence[str]) -> pa.Table:
        at = dict(zip(self.names, self._positions, strict=True))
        texts = self._texts([at[name] for name in names])
        return self._typed(pa.table({name: texts[at[name]].take(rows) for name in names}))

    def _typed(self, texts: pa.Table) -> pa.Table:
        nominal, marks = self.find_all(self._options.nominal), self._options.missing_marks
        return with_types(texts, nominal, marks, self._mark)

    def _type(self, at: int, kind: Kind) -> pa.DataType:
        """The type that the first cells of a column suggest."""
        cells = "\n".join(self._peeks[at])
        if kind != "auto" or not self._mark or self._options.date_format or _WORDY.search(cells):
            return CODED if len(set(self._peeks[at])) < len(self._peeks[at]) else TEXT
        return _FLOAT if self._mark in cells else _INTEGER

    def _numbers(self, at: int, cells: pa.ChunkedArray) -> Any:
        """Arrow's numbers, or None if they may hide infinity, rounding or a code like 007."""
        if cells.type not in (_FLOAT, _INTEGER):
            return None
        values = np.require(cells.to_numpy(), requirements="W")
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if cells.type == _INTEGER:
            widths = {len(cell) for cell in self._peeks[at] if cell.isdigit()}
            may_be_padded = len(widths) < 2 and len(f"{low:.0f}") < max(widths, default=99)
            if may_be_padded and self._records.has_leading_zeros:
                return None
        return values if -(2**53) < low <= high < 2**53 else None

    def _texts(self, positions: Collection[int]) -> dict[int, pa.ChunkedArray]:
        return self._records.read(dict.fromkeys(positions, TEXT)) if positions else {}

    def _as_text(self, positions: Collection[int]) -> dict[int, Column]:
        texts = self._texts(positions).items()
        return {at: Column(cells, self.place, self._options) for at, cells in texts}

    def _has_totals(self) -> bool:
        """Whether the last row alone says that it is a total, and has the sum of a column in it."""
        last = [cell.lower().rstrip(":") for cell in self._records.cells(-1)]
        said = [at for at, cell in enumerate(last) if cell in _TOTALS]
        columns = self._as_text(range(self._records.width) if said else [])
        is_alone = all(columns[at].counts[columns[at].codes[-1]] == 1 for at in said)
        return is_alone and any(column.ends_in_sum(self._mark) for column in columns.values())
