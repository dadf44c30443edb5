"""Where the table lies among a file's records, as a sample from the top shows it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isel_rs.io import dates, numbers
from isel_rs.io.errors import ReadError, note
from isel_rs.io.options import ReadOptions
from isel_rs.io.records import Records
from isel_rs.io.strings import matches

# The sample's size in cells, and how many columns are judged at its left and at its right.
_SAMPLE_CELLS, _SIDE = 20_000, 20
_ASK = "`header` the number of the line with the column names, or 0 if there is none"


class Layout:
    def __init__(self, records: Records, options: ReadOptions) -> None:
        self._records, usual, room = records, records.dialect.width, _SAMPLE_CELLS
        self.sample: list[list[str]] = []
        while len(self.sample) < len(records.starts) and room > 0:
            self.sample.append(records.cells(len(self.sample)))
            room -= min(max(20, len(self.sample[-1])), 800)
        self.has_row_names = options.header != 0 and self._head_row_names(usual)
        shown = [at for at in range(usual) if at < _SIDE or usual - at <= _SIDE]
        cells = pa.array([row[at] if at < len(row) else "" for row in self.sample for at in shown])
        self._grid = np.asarray(cells).reshape(-1, len(shown))
        self._present = ~np.isin(self._grid, np.array(options.missing_marks, object))
        self._figures = numbers.is_quantity(numbers.normalized(cells)).reshape(-1, len(shown))
        self._dates = matches(cells, dates.PATTERN).reshape(-1, len(shown))
        #: The first record of data, and whether the one before it has the column names.
        self.first, self.has_names = self._find(options.header)
        if self.first == len(records.starts):
            raise ReadError("there are no rows below the column names")
        figures = self._figures & (np.arange(len(self.sample)) >= self.first)[:, None]
        figures &= 2 * figures.sum(0) > self._present[self.first :].sum(0)
        bare = pc.replace_substring_regex(cells.filter(figures.ravel()), r"^[^\d.,]+|\D+$", "")
        #: The decimal mark of a column, such as one of 1.234 and 5.678, that does not show its own.
        self.mark = options.decimal or numbers.usual_mark(bare, records.dialect.delimiter)

    def _find(self, line: int | None) -> tuple[int, bool]:
        """The first record of data, and whether a header precedes it. `line` is the user's."""
        place, dialect = self._records.place, self._records.dialect
        if line:
            if not (at := np.flatnonzero(self._records.starts + 1 == line)).size:
                raise ReadError(f"`header` names line {line}, which has no column names")
            return int(at[0]) + 1, True
        filled, lengths = self._grid != "", np.array([len(row) for row in self.sample])
        is_remark = (filled.sum(1) == 1) | [row[0].startswith("#") for row in self.sample]
        is_remark |= (line == 0) & self._figures.any() & ~self._figures.any(1)
        start = int(np.argmin(is_remark & (lengths != dialect.width)))
        if line == 0:
            return start, False
        # A title leaves columns empty that most rows fill. A header may leave only the first.
        is_full = (filled >= (filled[start:].mean(0) > 0.5))[:, 1:].all(1) & (filled.sum(1) > 1)
        is_full &= (lengths <= dialect.width) | (dialect.delimiter != " ")
        top = start + int(is_full[start:].argmax())
        for_names, for_data = self._evidence(top)
        if for_data == 0 or for_names > for_data:
            below = self._evidence(top + 1) if top + 20 < len(self.sample) else (0, 0)
            if below[0] > 1 and below[1] == 0:
                raise ReadError(
                    f"{place(top)} and {place(top + 1)} both look like headings. Delete one, or "
                    f"if the first is a title: give {_ASK}"
                )
            return top + 1, True
        are_rows = all(data and not names for names, data in map(self._evidence, range(start, top)))
        if for_names or not are_rows or (lengths[start:top] != lengths[top]).any():
            raise ReadError(
                f"cannot tell which line names the columns: {place(top)} is the first to fill "
                f"them, but it looks like data. Give {_ASK}"
            )
        note(
            f"{place(start)} looks like data, so the columns are column_1, column_2 and so on. "
            "If it holds their names, give its number to `header`"
        )
        return start, False

    def _evidence(self, index: int) -> tuple[int, int]:
        """How many of a record's cells are unlike the columns below them, and how many are like."""
        unlike, like, figures = 0, 0, []
        below = (self._grid != self._grid[index]).any(1) & (np.arange(len(self._grid)) > index)
        for at in np.flatnonzero(self._present[index] & self._present[below].any(0)):
            cell, rows = self._grid[index, at], below & self._present[:, at]
            column = self._grid[rows, at].tolist()
            if self._figures[rows, at].mean() > 0.5:
                figures += [cell] if self._figures[index, at] else []
                unlike += not self._figures[index, at] and cell not in column
            elif self._dates[index, at] or cell.isdecimal() or cell in column:
                like += 1
            else:
                unlike += 2 * len(set(column)) <= len(column) or self._dates[rows, at].mean() > 0.5
        # Numbers are headings if they are 0, 1, 2, ..., or in order like years or wavelengths.
        steps = np.diff(numbers.to_floats(pa.array(figures, pa.string()), "."))
        runs = (steps == 1).all() or (len(steps) > 4 and abs(np.sign(steps).sum()) == len(steps))
        counts = len(figures) > 2 and figures[:_SIDE] == [*map(str, range(len(figures)))][:_SIDE]
        if like == 0 and (counts or (unlike and len(steps) and runs)):
            return unlike + len(figures), 0
        return unlike, like + len(figures)

    def _head_row_names(self, width: int) -> bool:
        """Add the heading that R leaves out, if distinct names stand before the rows."""
        at = max((at for at, row in enumerate(self.sample) if len(row) != width), default=0)
        header, *rows = self.sample[at:]
        names, has_last = {row[0] for row in rows}, any(row[-1] for row in rows)
        if len(header) != width - 1 or not has_last or len(names) < len(rows):
            return False
        line = self._records.dialect.text.line(self._records.starts[at])
        has_figures = [numbers.is_number(pa.array(each)).any() for each in (header, rows[0])]
        is_quoted = line.count('"') >= 2 * len(header) > 2
        are_decimals = matches(pa.array(names), r"-?\d*[.,]\d+").any()
        if are_decimals or not (is_quoted or has_figures == [False, True]):
            return False
        if not is_quoted:
            note(f"{self._records.place(at)} is a cell short, so column 1 is read as row names")
        header.insert(0, "")
        return True
