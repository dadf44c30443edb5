"""The few findings that the page shows, each with the rows to compare it with."""

from __future__ import annotations

from typing import NamedTuple

import pandas as pd

from isel_rs._text import count, shortened
from isel_rs.cli.audit.findings import Audit
from isel_rs.cli.audit.table import take
from isel_rs.index import NeighborIndex
from isel_rs.io.source import Rows

_MOST_SUSPECTS, _MOST_GROUPS = 40, 20
_NEIGHBORS, _MOST_MEMBERS = 4, 4


class Member(NamedTuple):
    row: int
    distance: float | None = None
    #: Whether the row is one of the `--against` table's.
    is_other: bool = False


class Finding(NamedTuple):
    caption: str
    members: list[Member]


class Sample(NamedTuple):
    shown: list[Finding]
    total: int


def worst_suspects(audit: Audit, suspects: pd.DataFrame, y: pd.Series) -> Sample:
    worst, shown = suspects.head(_MOST_SUSPECTS), []
    for (row, score, suggested, flagged), others in zip(
        worst[["score", "suggested", "flagged"]].itertuples(),
        _neighbors(audit, worst.index.to_numpy(), y),
        strict=True,
    ):
        caption = (
            f"Labelled “{shortened(y.iloc[row])}”, but {'likely' if flagged else 'perhaps'} "
            f"“{shortened(suggested)}” (score {score:.2f})"
        )
        shown.append(Finding(caption, [Member(row), *others]))
    return Sample(shown, len(suspects))


def _neighbors(audit: Audit, suspects: Rows, y: pd.Series) -> list[list[Member]]:
    """Each suspect's nearest labelled rows."""
    rows = audit.table.labelled
    X, y, places = take(audit.table.measured, rows), take(y, rows), rows.searchsorted(suspects)
    if audit.is_on_cluster:
        from isel_rs.cli import cluster

        lists = cluster.neighbors(X, y, places.tolist(), _NEIGHBORS, **audit.distance)
    else:
        index = NeighborIndex(X, y=y, **audit.distance)
        distances, nearest = index.query(getattr(X, "iloc", X)[places], _NEIGHBORS + 1)
        pairs = zip(nearest.tolist(), distances.tolist(), strict=True)
        lists = [list(zip(*pair, strict=True)) for pair in pairs]
    return [
        [Member(int(rows[at]), distance) for at, distance in near if at != place][:_NEIGHBORS]
        for place, near in zip(places, lists, strict=True)
    ]


def worst_groups(found: pd.DataFrame, noun: str, other: str | None = None) -> Sample:
    """The rows that repeat one row, which is in the file `other` if that is given.

    Groups with a conflict come first, then the largest, then the closest.
    """
    groups = found.groupby("duplicate_of").agg(
        conflict=("conflict", "any"), size=("conflict", "size"), distance=("distance", "min")
    )
    ranked = groups.sort_values(["conflict", "size", "distance"], ascending=[False, False, True])
    shown = []
    for first, has_conflict, size, _ in ranked.head(_MOST_GROUPS).itertuples():
        group = found[found["duplicate_of"] == first]
        group = group.sort_values("conflict", ascending=False, kind="stable").head(_MOST_MEMBERS)
        caption = (
            (
                f"A row of {other}, repeated by {count(size, 'row')}"
                if other
                else f"{size + 1:,} rows"
            )
            + f", whose {noun} differs" * has_conflict
            + f" ({size - len(group):,} not shown)" * (size > len(group))
        )
        copies = map(Member, group.index.tolist(), group["distance"].tolist())
        shown.append(Finding(caption, [Member(first, is_other=other is not None), *copies]))
    return Sample(shown, len(groups))
