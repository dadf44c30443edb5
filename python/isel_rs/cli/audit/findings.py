"""Running the checks, and what they found. Rows count from 0 here."""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from isel_rs._messages import OverlapWarning
from isel_rs._reading import BlindDistanceError
from isel_rs.cli.audit.other_table import Pair
from isel_rs.cli.audit.table import AuditedTable, take
from isel_rs.cli.settings import search_settings
from isel_rs.duplicates import find_duplicates
from isel_rs.io.source import Rows
from isel_rs.label_errors import find_label_errors

_ONLY_TEXT = (
    "Only free text varies, which does not say which rows are alike, so the labels were not "
    "checked. To check them, add the text's embeddings."
)


@dataclass(frozen=True)
class Audit:
    """Each frame has a line for each finding, indexed by its row. None means not checked."""

    table: AuditedTable
    other: AuditedTable | None
    #: The options of the distance in which rows repeat each other.
    distance: dict[str, Any]
    threshold: float
    #: Doubtful labels, the worst first: `score`, `suggested` and `flagged`.
    suspects: pd.DataFrame | None
    #: `duplicate_of`, `distance` and `conflict`.
    duplicates: pd.DataFrame
    #: The same, where `duplicate_of` is a row of `other`.
    leaks: pd.DataFrame | None
    #: Why the labels could not be judged, or only in part.
    caveats: list[str]
    is_on_cluster: bool

    @property
    def has_findings(self) -> bool:
        frames = (self.suspects, self.duplicates, self.leaks)
        return any(frame is not None and len(frame) for frame in frames)


def examine(table: AuditedTable, pair: Pair | None, args: argparse.Namespace) -> Audit:
    find_repeats: Callable[..., Any] = find_duplicates
    judge: Callable[..., Any] = find_label_errors
    if is_on_cluster := args.scheduler is not None:
        from isel_rs.cli import cluster

        find_repeats, judge = cluster.find_duplicates, cluster.find_label_errors
    options: dict[str, Any] = {"metric": args.metric, "n_jobs": args.jobs}
    if args.scale is not None:
        options["scale"] = None if args.scale == "none" else args.scale
    # The search for wrong labels learns its own scaling, unless it is given one.
    distance: dict[str, Any] = {"scale": None if table.is_embedding else "minmax", **options}
    rows = table.labelled if args.unlabelled == "drop" else np.arange(len(table))
    labels, other_labels = _comparable(table.y, pair and pair.other.y)
    y = None if labels is None else take(labels, rows)
    search = distance | {"threshold": args.threshold}
    if args.threshold > 0 or args.metric == "cosine":  # identical rows are found without a search
        search |= search_settings(args)

    duplicates = _repeats(find_repeats(take(table.X, rows), y, **search), rows)
    duplicates["duplicate_of"] = rows[duplicates["duplicate_of"]]
    leaks = None
    if pair is not None:
        against = {"against": pair.other.X, "against_y": other_labels}
        leaks = _repeats(find_repeats(take(pair.X, rows), y, **against, **search), rows)
    suspects, caveats = _suspects(table, judge, options | search_settings(args))
    other = None if pair is None else pair.other
    found = suspects, duplicates, leaks, caveats
    return Audit(table, other, distance, args.threshold, *found, is_on_cluster)


def _comparable(*targets: Any) -> list[pd.Series | None]:
    """Targets as categories of text, so that 1, 1.0 and "1" in two files are one."""

    def spelled(y: pd.Series) -> pd.Series:
        codes, labels = y.factorize()
        ends = ".0" if labels.dtype.kind == "f" else ""
        merged, texts = pd.factorize(pd.Index([str(each).removesuffix(ends) for each in labels]))
        return pd.Series(pd.Categorical.from_codes(np.append(merged, -1)[codes], texts))

    return [None if y is None else spelled(y) for y in targets]


def _repeats(found: Any, rows: Rows) -> pd.DataFrame:
    frame = pd.DataFrame(found).set_axis(rows)
    return frame[frame["duplicate_of"] >= 0].copy()


def _suspects(
    table: AuditedTable, judge: Callable[..., Any], options: dict[str, Any]
) -> tuple[pd.DataFrame | None, list[str]]:
    if table.y is None or not table.has_classes:
        return None, []
    if table.y.nunique() < 2:
        return None, ["There is only one class, so the labels were not checked."]
    rows, X = table.labelled, table.measured
    if table.text and not any(X[name].nunique(dropna=False) > 1 for name in X):
        return None, [_ONLY_TEXT]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", OverlapWarning)
        try:
            found = judge(take(X, rows), take(table.y, rows), **options)
        except BlindDistanceError:  # text that repeats too often to have been left out
            return None, [_ONLY_TEXT]
    caveats = []
    for each in caught:
        if issubclass(each.category, OverlapWarning):
            caveats.append(str(each.message))
        else:
            warnings.showwarning(each.message, each.category, each.filename, each.lineno)
    frame = pd.DataFrame(found).set_axis(rows)
    ranked = frame[frame["doubtful"]].sort_values(["flagged", "score"], ascending=False)
    return ranked, caveats
