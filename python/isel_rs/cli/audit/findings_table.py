"""The table that `--output` writes: a line for each finding, followed by the row's own cells."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from isel_rs.cli.audit.findings import Audit
from isel_rs.cli.audit.table import AuditedTable
from isel_rs.io.source import Rows


def findings_table(audit: Audit) -> pa.Table:
    """The columns depend on the checks that were made, and not on what they found."""
    table, parts = audit.table, list[tuple[pd.DataFrame, Any, dict[str, pa.Array]]]()
    if (suspects := audit.suspects) is not None:
        kinds = np.where(suspects["flagged"], "likely wrong label", "doubtful label")
        suggested = _labels(suspects["suggested"])
        parts.append((suspects, kinds, {"suggested": suggested, "score": _array(suspects.score)}))
    parts.append((audit.duplicates, "duplicate", _repeated(audit.duplicates, table)))
    if audit.leaks is not None and audit.other is not None:
        parts.append((audit.leaks, "leak", _repeated(audit.leaks, audit.other)))
    tables = [
        pa.table(
            {"finding": pa.array(np.broadcast_to(finding, len(found)), pa.string())}
            | _identity(table, found.index.to_numpy())
            | details
        )
        for found, finding, details in parts
    ]
    whole = pa.concat_tables(tables, promote_options="permissive")
    cells = table.cells(np.concatenate([found.index for found, *_ in parts]))
    taken = {name.casefold() for name in whole.column_names}
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        free = name
        while free.casefold() in taken or (free != name and free in cells.column_names):
            free = f"own_{free}"
        whole = whole.append_column(free, column)
    return whole


def _identity(table: AuditedTable, rows: Rows) -> dict[str, pa.Array]:
    """Where the rows are, and their labels."""
    columns = {name: _array(values) for name, values in table.source.places(rows).items()}
    if table.y is not None:
        labels = table.y.iloc[rows]
        columns[table.noun] = _labels(labels) if table.has_classes else _array(labels.astype(float))
    return columns


def _repeated(found: pd.DataFrame, other: AuditedTable) -> dict[str, pa.Array]:
    identity = _identity(other, found["duplicate_of"].to_numpy())
    columns = {f"repeats_{name}": values for name, values in identity.items()}
    columns["distance"] = _array(found["distance"])
    if other.y is not None:
        columns["conflict"] = _array(found["conflict"])
    return columns


def _labels(labels: pd.Series) -> pa.Array:
    """As text, since two files' classes may differ in type."""
    codes, distinct = labels.factorize()
    return pa.array([str(each) for each in distinct], pa.string()).take(
        pa.array(codes, mask=codes < 0)
    )


def _array(values: Any) -> pa.Array:
    return pa.array(values, pa.string() if values.dtype == object else None, from_pandas=True)
