"""What `isel select` says of its work."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from isel_rs._bare_selector import BareSelector
from isel_rs._catalogue import CATALOGUE
from isel_rs._text import aligned, count, printable
from isel_rs.cli.data import Contents

_MOST_CLASSES = 30
SCALES = {"minmax": "min-max scaling", "standard": "standard scaling", "None": "no scaling"}


def method_line(selector: BareSelector) -> str:
    if selector._needs().reads == "cells":
        return f"Selecting with {type(selector).__name__}, which scales the columns for itself."
    scaling = SCALES.get(str(selector.scale), f"scale {selector.scale}")
    return (
        f"Selecting with {type(selector).__name__}: {selector.metric} distance, "
        f"{scaling} (--scale changes it)."
    )


def outcome(selector: BareSelector, data: Contents, *, weighted: bool = False) -> str:
    """What an automatic choice measured and why it was made, then the rows kept."""
    kept, y = selector.sample_indices_, data.y
    n_rows = data.X.shape[0] if y is None else len(y)
    lines = [why] if (why := getattr(selector, "reason_", None)) else []
    if selector.recall_ < 1:
        lines.append(
            f"The approximate search found {selector.recall_:.1%} of a sample's neighbours."
        )
    if CATALOGUE[selector._name].family == "coreset" and (
        curve := getattr(selector, "curve_", None)
    ):
        lines += ["", _curve(curve)]
    if y is not None and hasattr(selector, "inferred_indices_"):
        n_inferred, n_missing = len(selector.inferred_indices_), int(y.isna().sum())
        lines.append(
            f"Inferred a class for {n_inferred:,} of {count(n_missing, 'row')} without one. "
            "The output leaves their class empty; --explain lists it."
        )
        if n_inferred < n_missing:
            lines[-1] += " The rest stayed unsure, and were dropped."
    if y is not None:
        lines += ["", _by_class(y, kept) if data.has_classes else _quartiles(y, kept, weighted)]
    total = f"Kept {len(kept):,} of {count(n_rows, 'row')} ({len(kept) / n_rows:.1%})."
    return "\n".join([*lines, "", total])


def _curve(steps: list[dict[str, Any]]) -> str:
    rows: list[tuple[str, ...]] = [("", "size tried", "linear model lost", "forest lost", "enough")]
    for step in steps:
        lost = (f"{max(step[model], 0):.1%}" for model in ("linear", "forest"))
        rows.append(("", f"{step['size']:.0%}", *lost, "yes" if step["is_enough"] else "no"))
    note = (
        "  A size is enough if both losses are small even allowing for chance, in each class too."
    )
    return f"{aligned(rows, '<>>>>')}\n{note}"


def _quartiles(y: pd.Series, kept: Any, weighted: bool) -> str:
    rows: list[tuple[str, ...]] = [
        ("", "target", "least", "lower quartile", "median", "upper quartile", "most")
    ]
    for name, values in (("all rows", y), ("kept" + ", before weighting" * weighted, y.iloc[kept])):
        rows.append(("", name, *(f"{each:g}" for each in values.quantile(np.linspace(0, 1, 5)))))
    return aligned(rows, "<<>>>>>")


def _by_class(y: pd.Series, kept_rows: Any) -> str:
    codes, labels = y.factorize()
    names = [*map(printable, labels), "(no class)"]
    codes = np.where(codes < 0, len(labels), codes)
    before = np.bincount(codes)
    after = np.bincount(codes[kept_rows], minlength=len(before))
    classes = list(zip(names, before.tolist(), after.tolist(), strict=False))
    # Shorter first among digits, so that 9 comes before 10.
    classes.sort(key=lambda each: (len(each[0]) if each[0].isdigit() else np.inf, each[0]))
    if len(classes) > _MOST_CLASSES:
        classes.sort(key=lambda each: -each[1])
        rest = classes[_MOST_CLASSES - 1 :]
        classes[_MOST_CLASSES - 1 :] = [
            (f"({len(rest):,} more)", sum(each[1] for each in rest), sum(each[2] for each in rest))
        ]
    rows = [("", name, f"{had:,}", f"{kept:,}", f"{kept / had:.1%}") for name, had, kept in classes]
    return aligned([("", "class", "rows", "kept", "share"), *rows], "<<>>>")
