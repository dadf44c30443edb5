"""The file that `--explain` writes."""

from __future__ import annotations

import csv
import re
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from isel_rs._bare_selector import BareSelector
from isel_rs._text import FORMULA
from isel_rs.cli.data import Contents

_FORMULA = re.compile(FORMULA)
_HARMLESS = re.compile(r"[+-]([0-9]+(\.[0-9]+)?)?")


def _without_formula(label: object) -> str:
    """A label that no spreadsheet will run as a formula."""
    text = str(label)
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def write_explanation(
    data: Contents, selector: BareSelector, explanation: Any, weights: Any, stream: BinaryIO
) -> None:
    """Rows and ranks count from 1, as the lines of the input do. `weights` are the kept rows'."""
    rows, ranking = pd.RangeIndex(len(explanation)), getattr(selector, "ranking_", None)
    representative = pd.Series(explanation["representative"], dtype="Int64") + 1
    columns: dict[str, Any] = {"row": np.arange(1, len(rows) + 1), "line": data.source.lines}
    if data.y is not None and data.has_classes:
        codes, labels = data.y.factorize()
        names = np.array([*map(_without_formula, labels), ""], object)
        columns["class"] = names[codes]
        if hasattr(selector, "inferred_indices_"):
            columns["inferred"] = np.full(len(rows), "", object)
            inferred = pd.Index(labels).get_indexer(selector.inferred_labels_)
            columns["inferred"][selector.inferred_indices_] = names[inferred]
    elif data.y is not None:
        columns["value"] = data.y.to_numpy()
    columns |= {
        "kept": explanation["kept"].astype(int),
        "reason": explanation["reason"],
        "representative": representative.where(representative > 0),
        "score": explanation["score"],
    }
    if ranking is not None:
        columns["rank"] = pd.Series(range(1, len(ranking) + 1), ranking, "Int64").reindex(rows)
    if weights is not None:
        columns["weight"] = pd.Series(weights, selector.sample_indices_).reindex(rows)
    frame = pd.DataFrame({name: column for name, column in columns.items() if column is not None})
    # Text is quoted, so that a label stays one cell in programs that also split at semicolons.
    frame.to_csv(stream, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
