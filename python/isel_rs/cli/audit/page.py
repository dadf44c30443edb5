"""The page that `--report` writes. Its size has a bound, whatever the table's."""

from __future__ import annotations

from isel_rs import _html
from isel_rs._html import Alert, TableOfContents
from isel_rs._messages import listing
from isel_rs._text import count, shortened
from isel_rs.cli.audit.case_table import case_table
from isel_rs.cli.audit.cases import Sample, worst_groups, worst_suspects
from isel_rs.cli.audit.findings import Audit
from isel_rs.cli.audit.summary import confusions, counts
from isel_rs.cli.summary import SCALES

_MOST_PAIRS = 10


def page(audit: Audit) -> str:
    sections, table = [], audit.table
    if audit.suspects is not None and table.y is not None and len(audit.suspects):
        sample = worst_suspects(audit, audit.suspects, table.y)
        note = (
            f"{_extent(sample, 'suspect', 'worst')}, each above its nearest rows. The score runs "
            "from 0 to 1, and draws on more rows than these."
        )
        sections.append(case_table(audit, "Suspect labels", note, sample))
    if len(audit.duplicates):
        sample = worst_groups(audit.duplicates, table.noun)
        note = f"{_extent(sample, 'group', 'first')}: any with a conflict, then the largest."
        sections.append(case_table(audit, "Duplicates", note, sample))
    if audit.leaks is not None and audit.other is not None and len(audit.leaks):
        sample = worst_groups(audit.leaks, table.noun, audit.other.name)
        note = (
            f"{_extent(sample, 'leaked row', 'first')} of {audit.other.name}, each above the "
            f"rows of {table.name} that repeat it."
        )
        sections.append(case_table(audit, "Leaks", note, sample))
    parts: list[_html.Part] = [
        TableOfContents([section.title for section in sections]),
        _setting(audit),
        *map(Alert, audit.caveats),
        counts(audit),
        *confusions(audit, _MOST_PAIRS),
        *sections,
    ]
    return _html.page(f"Audit of {table.name}", parts)


def _setting(audit: Audit) -> str:
    X, y, distance = audit.table.X, audit.table.y, audit.distance
    columns = count(X.shape[1], "column")
    if hasattr(X, "columns"):
        names = listing([shortened(name) for name in X.columns])
        if X.shape[1] == 1:
            columns = names
        elif not audit.table.is_embedding:
            columns += f" ({names})"
    target = "" if y is None else f"The target is {shortened(y.name)!r}. "
    return (
        f"{target}Rows are compared on {columns}, by {distance['metric']} distance with "
        f"{SCALES[str(distance['scale'])]}."
    )


def _extent(sample: Sample, noun: str, which: str) -> str:
    n = len(sample.shown)
    return (f"The {which} {n} of " if n < sample.total else "The ") + count(sample.total, noun)
