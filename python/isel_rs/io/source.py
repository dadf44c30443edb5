"""What every reader returns: a file's columns, and the means to write its rows back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from isel_rs.io.errors import ReadError, note, suggest
from isel_rs.io.options import ReadOptions

Rows = NDArray[np.intp]
#: How to read a column. "class" is like "auto", but keeps labels apart that differ in spelling.
Kind = Literal["auto", "class", "nominal", "numeric"]


class NewColumn(NamedTuple):
    """Numbers to write after the file's own columns, one for each row that is written."""

    name: str
    values: NDArray[np.float64]

    def appended_to(self, table: pa.Table, start: int = 0) -> pa.Table:
        """The table, whose first row is number `start` of those written, with this column."""
        return table.append_column(self.name, pa.array(self.values[start : start + len(table)]))


class Source(ABC):
    """An opened file or folder. Columns are converted on demand, so an ignored one may be bad."""

    #: The format in a few words, for the user.
    description: str
    #: The file name endings that suit the format.
    suffixes: tuple[str, ...]
    names: Sequence[str]
    #: Each row's first line in a text file, counted from 1.
    lines: Rows | None = None
    #: The class column, where the format names one.
    target: str | None = None
    #: Whether `target` is more than a convention, so that it is never a feature.
    declares_target = True
    #: Columns that the file itself says are not inputs.
    unused: Sequence[str] = ()

    @abstractmethod
    def column(self, position: int, kind: Kind) -> pd.Series:
        """One column's values."""

    @abstractmethod
    def write(self, rows: Rows, stream: BinaryIO) -> None:
        """Write a file like this one that holds only `rows`, which ascend."""

    def write_with(self, new: NewColumn, rows: Rows, stream: BinaryIO) -> None:
        """Like `write`, with one more column, whose name `check_room` has accepted."""
        raise NotImplementedError

    def check_room(self, name: str) -> None:
        """Before any work, refuse a new column that `write_with` could not write."""
        if type(self).write_with is Source.write_with:
            raise no_room(self.description, name)

    def taken_names(self) -> Sequence[str]:
        """The names that a new column must not have."""
        return self.names

    def spell(self, values: NDArray[np.float64]) -> list[str]:
        """Numbers as the file would write them, with nothing rounded."""
        return [repr(value) for value in values.tolist()]

    @abstractmethod
    def to_arrow(self, rows: Rows) -> pa.Table:
        """Every column at `rows`, with its values unchanged, to be written in another format."""

    def excerpt(self, rows: Rows, names: Sequence[str]) -> pa.Table:
        """These columns of these ascending rows, for people to read."""
        at = {name: position for position, name in enumerate(self.names)}
        return self.to_arrow(rows).select([at[name] for name in names]).rename_columns(names)

    def is_embedding(self, X: Any) -> bool:
        """Whether the features that `split` gave are coordinates in one space, with one unit."""
        return False

    def check_copy(self) -> None:  # noqa: B027
        """Before any work, refuse rows that cannot be written unchanged in any format."""

    def check_conversion(self) -> None:  # noqa: B027
        """Before any work, raise or warn about what `to_arrow` would lose."""

    def columns(self, kinds: Mapping[int, Kind]) -> pd.DataFrame:
        """The columns at these positions. A format may read them faster together."""
        return pd.DataFrame({self.names[at]: self.column(at, kind) for at, kind in kinds.items()})

    def place(self, row: int) -> str:
        """Where the user finds a row."""
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def places(self, rows: Rows) -> dict[str, NDArray[Any]]:
        """Like `place` for many rows, as the columns of a report."""
        return {"row": rows + 1} | ({} if self.lines is None else {"line": self.lines[rows]})

    def find(self, name: str) -> str:
        """The column that `name` means; letter case matters only where it tells two apart."""
        if name in self.names:
            return name
        alike = [each for each in self.names if each.casefold() == name.strip().casefold()]
        if len(alike) != 1:
            raise ReadError(f"there is no column {name!r}. {suggest(name, self.names)}")
        return alike[0]

    def split(self, target: str | None, options: ReadOptions) -> tuple[Any, pd.Series]:
        """The features and the labels: by default the declared class, else the last column."""
        ignore = self.find_all(options.ignore)
        if target is None:
            target = self.target or self._last_column(ignore | set(self.unused))
        target = self.find(target)
        if target in self.find_all(options.use) | ignore:
            raise ReadError(f"{target!r} is the class, so neither `use` nor `ignore` can name it")
        columns = self._read(options, target)
        labels = columns.pop(target)
        if not columns.shape[1]:
            raise ReadError(f"there is no column to use besides the class, {target!r}")
        if isinstance(labels.dtype, pd.CategoricalDtype) and not labels.value_counts().all():
            labels = labels.cat.remove_unused_categories()
        return columns, labels

    def features(self, options: ReadOptions) -> Any:
        """The features of a table that has no target."""
        columns = self._read(options, None)
        if not columns.shape[1]:
            raise ReadError("there is no column left to use")
        return columns

    def _read(self, options: ReadOptions, target: str | None) -> pd.DataFrame:
        use, ignore, nominal, numeric = (
            self.find_all(names)
            for names in (options.use, options.ignore, options.nominal, options.numeric)
        )
        for names, both in (
            ("`use` and `ignore`", use & ignore),
            ("`nominal` and `numeric`", nominal & numeric),
        ):
            if both:
                raise ReadError(f"{min(both)!r} is named in both {names}")
        left_out = ignore | set(self.unused)
        if target is None and self.target is not None and self.declares_target:
            left_out.add(self.target)
        kinds: dict[str | None, Kind] = {target: "class"}
        kinds |= {name: "nominal" if name in nominal else "numeric" for name in nominal | numeric}
        wanted: dict[int, Kind] = {
            position: kinds.get(name, "auto")
            for position, name in enumerate(self.names)
            if name == target or (name in use if use else name not in left_out)
        }
        return self.columns(wanted) if wanted else pd.DataFrame()

    def _last_column(self, left_out: set[str]) -> str:
        return next((name for name in self.names[::-1] if name not in left_out), self.names[-1])

    def find_all(self, names: Iterable[str]) -> set[str]:
        """The columns that these entries mean. Each is a name, or several with commas between."""
        known = set(self.names if names else ())
        return {
            part if part in known else self.find(part)
            for entry in ([names] if isinstance(names, str) else names)
            for part in ([entry] if entry in known else entry.split(","))
        }


def listed(entries: Iterable[str]) -> list[str]:
    """The names in these entries, each of which may have several with commas between."""
    entries = [entries] if isinstance(entries, str) else entries
    return [name for entry in entries for name in entry.split(",")]


def no_room(description: str, name: str) -> ReadError:
    return ReadError(
        f"{description} cannot hold a column named {name!r}. End the output's name in .csv or "
        ".parquet"
    )


def distinct_names(names: Sequence[str]) -> list[str]:
    """`names`, with a name for each blank and the column's number after each repeat."""
    taken, seen = set(names), Counter[str]()
    result = []
    for number, name in enumerate(names, 1):
        seen[name] += 1
        if name and seen[name] == 1:
            result.append(name)
            continue
        new = f"{name or 'column'}_{number}"
        while new in taken:
            new += "_"
        if name:
            note(f"column {number} repeats the name {name!r}, so it is called {new!r}")
        taken.add(new)
        result.append(new)
    return result


def retyped(column: pd.Series, kind: Kind) -> pd.Series:
    """A column of a type that the file declares, converted if the user named another."""
    if kind == "nominal":
        return column.astype("category")
    if kind == "numeric":
        numbers = pd.to_numeric(column.astype(object), errors="coerce").astype(float)
        return numbers.where(np.isfinite(numbers))
    return column
