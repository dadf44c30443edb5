"""The cells of the rows that the page compares, as text."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from isel_rs._html import Case, Cases, Cell, Column, Side
from isel_rs._text import shortened
from isel_rs.cli.audit.cases import Member, Sample
from isel_rs.cli.audit.findings import Audit
from isel_rs.cli.audit.table import AuditedTable
from isel_rs.io.writing import as_text

_MOST_COLUMNS = 30
# A column with a longer cell wraps. Such columns share the letters that a row may have.
_PROSE_LETTERS, _ROW_LETTERS = 40, 600


def case_table(audit: Audit, title: str, note: str, sample: Sample) -> Cases:
    table, members = audit.table, [each for finding in sample.shown for each in finding.members]
    cells, numeric = _cells(audit, members)
    if cells.shape[1] > _MOST_COLUMNS:
        note += f" {_MOST_COLUMNS} of the {cells.shape[1]:,} columns are shown."
        # Ids and text say more about a row than a few of its many numbers do.
        compared = getattr(table.X, "columns", ())
        ranked = sorted(cells, key=lambda name: (name in numeric) + (name in compared))
        cells = cells.drop(columns=ranked[_MOST_COLUMNS:])
    prose = [name for name in cells if cells[name].str.len().max() > _PROSE_LETTERS]
    most = max(_PROSE_LETTERS, _ROW_LETTERS // max(1, len(prose)))
    has_distances = any(each.distance for each in members)
    has_both = any(each.is_other for each in members)

    columns = [Column("where")] + [Column("distance", "right")] * has_distances
    columns += [Column(table.noun)] * (table.y is not None)
    for name in cells:
        side: Side = "prose" if name in prose else "right" if name in numeric else "left"
        columns.append(Column(shortened(name), side))
    note += " Cells that equal the shaded row's are grey"
    note += "." if table.y is None else f", and another {table.noun} is red."

    def row(member: Member, texts: list[str], lead: Member, leads: list[str]) -> Iterator[Cell]:
        owner = _owner(audit, member)
        yield Cell(f"{owner.name}, " * has_both + owner.source.place(member.row))
        if has_distances:
            yield Cell("" if member.distance is None else f"{member.distance:#.3g}")
        if table.y is not None:
            label, other = _label(audit, member), _label(audit, lead)
            yield Cell(shortened(label), "marked" if label and other and label != other else "")
        for text, other in zip(texts, leads, strict=True):
            yield Cell(shortened(text, most), "same" if member != lead and text == other else "")

    cases, remaining = [], iter(cells.to_numpy().tolist())
    for finding in sample.shown:
        rows = [(member, next(remaining)) for member in finding.members]
        cases.append(Case(finding.caption, [list(row(*each, *rows[0])) for each in rows]))
    return Cases(title, note, columns, cases)


def _owner(audit: Audit, member: Member) -> AuditedTable:
    return audit.other if member.is_other and audit.other is not None else audit.table


def _label(audit: Audit, member: Member) -> str:
    y = _owner(audit, member).y
    return "" if y is None or pd.isna(y.iloc[member.row]) else str(y.iloc[member.row])


def _cells(audit: Audit, members: list[Member]) -> tuple[pd.DataFrame, set[str]]:
    """A row for each member, in the audited table's columns, and the names of the numeric ones."""
    frames, numeric = [], set[str]()
    for is_other in sorted({each.is_other for each in members}):
        positions = [at for at, each in enumerate(members) if each.is_other == is_other]
        table = _owner(audit, members[positions[0]])
        cells = table.cells(np.array([members[at].row for at in positions]))
        texts = {name: as_text(cells[name], name) for name in cells.column_names}
        numeric |= {name for name, (_, is_text) in texts.items() if not is_text}
        frame = pd.DataFrame({name: each[0].to_pylist() for name, each in texts.items()}, positions)
        frames.append(frame.astype(object))
    whole = pd.concat(frames).sort_index()[frames[0].columns]
    return whole.where(whole.notna(), ""), numeric
