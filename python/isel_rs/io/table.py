"""What every reader returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isel_rs.io.errors import ReadError, suggest

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Table:
    """A file's values, and the means to write some of its rows back as they were."""

    frame: pd.DataFrame
    write: Callable[[Rows, BinaryIO], None]
    #: The class column, where the format names one.
    target: str | None = None
    #: Columns that the file itself says are not inputs.
    unused: Sequence[str] = ()
    #: What the reader decided that the user should hear of.
    notes: Sequence[str] = field(default_factory=list)

    def column(self, name: str) -> str:
        """`name`, if the table has such a column."""
        return find_column(name, list(self.frame.columns))

    def split(self, target: str | None = None) -> tuple[pd.DataFrame, pd.Series]:
        """The features and the labels; by default the declared class, else the last column."""
        if target is None:
            target = self.target or self.frame.columns[-1]
        labels = self.frame[self.column(target)]
        if isinstance(labels.dtype, pd.CategoricalDtype):
            labels = labels.cat.remove_unused_categories()
        return self.frame.drop(columns=target), labels


def find_column(name: str, names: Sequence[str]) -> str:
    """`name`, if it is among `names`; otherwise an error with a suggestion."""
    if name not in names:
        raise ReadError(f"there is no column {name!r}. {suggest(name, names)}")
    return name
