"""A folder of Parquet files whose rows only the workers of a cluster read and write."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter, methodcaller
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import delayed

from isel_rs._tables import take_rows
from isel_rs._tables.columns import Mask
from isel_rs.dask._cluster import opened
from isel_rs.dask._identifiers import find_identifiers, find_text, short_column
from isel_rs.dask._partitions import Partitions, joined
from isel_rs.io.options import ReadOptions
from isel_rs.io.parquet_file import ParquetFile
from isel_rs.io.parquet_folder import FolderSource, Part
from isel_rs.io.source import NewColumn, Rows

_PARTITION_BYTES = 2**26


@dataclass(eq=False)
class ClusterFrame:
    """Frames on the workers, with as much of a pandas frame's interface as the command uses."""

    parts: list[Any]
    lengths: list[int]
    #: The first part, without its rows.
    head: pd.DataFrame
    #: What the parts are made from. Older releases of Dask free a future that only a graph holds.
    futures: list[Any]
    attrs: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, futures: list[Any]) -> ClusterFrame:
        """Wait for the frames, so that an error in reading them is raised now."""
        lengths = _on_workers(len, futures)
        return cls(futures, lengths, _on_workers(_head, futures[:1])[0], futures)

    @property
    def columns(self) -> pd.Index:
        return self.head.columns

    @property
    def dtypes(self) -> pd.Series:
        return self.head.dtypes

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    def __len__(self) -> int:
        return sum(self.lengths)

    def __iter__(self) -> Iterator[str]:
        return iter(list(self.columns))

    def __getitem__(self, key: str | Rows) -> Any:
        """Some ascending rows, or one column, which is brought here with long texts abridged."""
        if isinstance(key, str):
            position = self.columns.get_loc(key)
            columns = [delayed(short_column)(part, position) for part in self.parts]
            return joined(list(distributed.Client.current().compute(columns, sync=True)))
        starts = np.cumsum([0, *self.lengths])
        groups = np.split(key, np.searchsorted(key, starts[1:-1]))
        parts = [
            delayed(take_rows)(part, rows - start)
            for part, rows, start in zip(self.parts, groups, starts, strict=False)
        ]
        return replace(self, parts=parts, lengths=list(map(len, groups)), attrs=dict(self.attrs))

    def pipe(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> ClusterFrame:
        """Change the columns of each part, but not its rows."""
        parts = [delayed(change)(part) for part in self.parts]
        return replace(self, parts=parts, head=change(self.head), attrs=dict(self.attrs))

    def drop(self, *, columns: Sequence[str]) -> ClusterFrame:
        return self.pipe(methodcaller("drop", columns=list(columns)))

    def to_dask(self) -> Any:
        marked = self.pipe(partial(_with_attrs, self.attrs))
        return dd.from_delayed(marked.parts, self.head, verify_meta=False)

    def identifier_columns(self, feature_weights: Any) -> Mask:
        with opened() as cluster:
            partitions = Partitions(cluster, self.to_dask())
            return find_identifiers(partitions, list(self.columns), feature_weights)

    def text_columns(self, among: Mask) -> Mask:
        if not among.any():
            return among
        with opened() as cluster:
            return find_text(Partitions(cluster, self.to_dask()), list(self.columns), among)


class ClusterFolder(FolderSource):
    """Its features are a `ClusterFrame`. This process reads only footers and single columns."""

    def split(self, target: str | None, options: ReadOptions) -> tuple[Any, pd.Series]:
        pairs = self._start(partial(FolderSource.split, target=target, options=options))
        y = joined(_on_workers(itemgetter(1), pairs)).reset_index(drop=True)
        features = distributed.Client.current().map(itemgetter(0), pairs, pure=False)
        return ClusterFrame.of(features), y

    def features(self, options: ReadOptions) -> Any:
        return ClusterFrame.of(self._start(partial(FolderSource.features, options=options)))

    def check_copy(self) -> None:
        _on_workers(Part.check_copy, self.parts)

    def excerpt(self, rows: Rows, names: Sequence[str]) -> pa.Table:
        """Vectors are left out: nobody reads them, and they may be most of the table."""
        shown = [name for name in names if not pa.types.is_nested(self._common_type(name))]
        files = [(part, kept) for part, kept in self.by_file(rows) if len(kept)]
        files = files or [(next(part for part in self.parts if part.n_rows), rows)]
        pieces, kept = [self._piece(part) for part, _ in files], [kept for _, kept in files]
        tables = _on_workers(partial(FolderSource.excerpt, names=shown), pieces, kept)
        return pa.concat_tables(tables, promote_options="default")

    def write_folder(self, rows: Rows, folder: Path, new: NewColumn | None = None) -> None:
        _on_workers(partial(_copy, folder), *zip(*self._copies(rows, folder, new), strict=True))

    def _start(self, read: Callable[[FolderSource], Any]) -> list[Any]:
        pieces = list(self.divided(_PARTITION_BYTES))
        return list(distributed.Client.current().map(read, pieces, pure=False))

    def _open(self, part: Part) -> ParquetFile:
        return super()._open(part) if self._is_piece else part.open()


def _on_workers(function: Callable[..., Any], *arguments: Sequence[Any]) -> list[Any]:
    client = distributed.Client.current()
    return list(client.gather(client.map(function, *arguments, pure=False)))


def _head(frame: pd.DataFrame) -> pd.DataFrame:
    """A column of text would still have its categories, which may be all of its cells."""
    head = frame.head(0).copy()
    for name in head.columns[head.dtypes == "category"]:
        head[name] = head[name].cat.remove_unused_categories()
    return head


def _with_attrs(attrs: dict[str, Any], frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    frame.attrs = attrs
    return frame


def _copy(folder: Path, part: Part, rows: Rows, new: NewColumn | None) -> None:
    part.copy(rows, folder, new=new)
