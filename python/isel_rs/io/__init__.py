"""Reading labelled tables from files. Needs the `cli` extra, which is imported on first use."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from isel_rs.io.errors import ReadError

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["ReadError", "load"]


def load(path: str | os.PathLike[str], target: str | None = None) -> tuple[pd.DataFrame, pd.Series]:
    """Read `(X, y)` from an ARFF or KEEL file; nominal attributes become category columns."""
    from isel_rs.io.arff import parse_arff

    table = parse_arff(Path(path).read_bytes().decode("utf-8-sig"))
    features, labels = table.split(target)
    return features.drop(columns=[name for name in table.unused if name != labels.name]), labels
