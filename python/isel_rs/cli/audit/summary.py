"""The counts that both the terminal and the page give."""

from __future__ import annotations

import pandas as pd

from isel_rs._blocks import Block, Grid
from isel_rs._text import count, shortened
from isel_rs.cli.audit.findings import Audit
from isel_rs.cli.audit.table import AuditedTable

_PAIRS_IN_TERMINAL = 5


def summary(audit: Audit) -> list[Block]:
    return [*audit.caveats, counts(audit), *confusions(audit, _PAIRS_IN_TERMINAL)]


def counts(audit: Audit) -> Grid:
    table, found, notes = audit.table, list[tuple[str, int]](), []
    if audit.suspects is not None:
        n_flagged = int(audit.suspects["flagged"].sum())
        found += [("likely wrong label", n_flagged)]
        found += [("doubtful label", len(audit.suspects) - n_flagged)]
        if len(audit.suspects) > n_flagged:
            notes.append("A label is doubtful if another class fits nearly as well.")
    elif table.y is not None and not table.has_classes:
        notes.append("The target holds values, so it was not checked for errors.")
    if table.y is not None and len(table.labelled) < len(table):
        found.append((f"no {table.noun}", len(table) - len(table.labelled)))

    def add_repeats(name: str, repeats: pd.DataFrame, repeated: AuditedTable) -> None:
        found.append((name, len(repeats)))
        if len(repeats) and repeated.y is not None:
            found.append((f"  with another {table.noun}", int(repeats["conflict"].sum())))

    add_repeats("duplicate", audit.duplicates, table)
    if audit.leaks is not None and audit.other is not None:
        other, n_leaked = audit.other, audit.leaks["duplicate_of"].nunique()
        add_repeats(f"leak: also in {other.name}", audit.leaks, other)
        if n_leaked:
            notes.append(
                f"The leaks give away at least {n_leaked:,} of the {count(len(other), 'row')} in "
                f"{other.name} ({_share(n_leaked, len(other))})."
            )
    if audit.threshold:
        notes.append(f"Rows within a distance of {audit.threshold:g} count as the same.")
    rows = [(name, f"{n:,}", _share(n, len(table))) for name, n in found]
    title = f"Findings in {count(len(table), 'row')}"
    return Grid(title, ("finding", "rows", "share"), rows, " ".join(notes))


def confusions(audit: Audit, most: int) -> list[Grid]:
    """The commonest pairs of a given class and a suggested one, if any label is suspect."""
    suspects, y = audit.suspects, audit.table.y
    if suspects is None or y is None or not len(suspects):
        return []
    given, sizes = y.iloc[suspects.index].to_numpy(), y.value_counts().to_dict()
    by_pair = suspects["flagged"].groupby([given, suspects["suggested"].to_numpy()], sort=False)
    pairs = by_pair.agg(["sum", "size"]).sort_values(["sum", "size"], ascending=False)
    rows = [
        (
            f"{shortened(label)} → {shortened(suggested)}",
            f"{n_flagged:,}",
            f"{n - n_flagged:,}",
            _share(n, sizes[label]),
        )
        for (label, suggested), n_flagged, n in pairs.head(most).itertuples()
    ]
    header = ("labelled → suggested", "likely wrong", "doubtful", "share of the class")
    note = f"And {count(len(pairs) - most, 'more pair')}." if len(pairs) > most else ""
    return [Grid("Confused classes", header, rows, note)]


def _share(part: int, whole: int) -> str:
    return "<0.1%" if 0 < part < whole / 2_000 else f"{part / whole:.1%}"
