"""A table under audit: the columns that are compared, and those that people are shown."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from isel_rs._messages import listing
from isel_rs._tables.containers import without_views
from isel_rs._tables.free_text import TextUse, text_use
from isel_rs.cli.console import say
from isel_rs.cli.data import naming_source, read_data, screened, source_name
from isel_rs.cli.target import is_listed
from isel_rs.io.embeddings import WIDE
from isel_rs.io.source import Rows, Source

# Text is prose if it has this many words to a cell, and too many values for a category.
_PROSE_WORDS, _PROSE_VALUES = 3, 50
_SAMPLED_VALUES = 1_000


@dataclass(frozen=True)
class AuditedTable:
    name: str
    source: Source
    #: A pandas data frame, a sparse matrix, or for a folder on a cluster a `ClusterFrame`.
    X: Any
    y: pd.Series | None
    has_classes: bool
    #: Whether X is coordinates in one space, which are neither scaled nor shown.
    is_embedding: bool
    #: The columns of free text that X has only for the sake of exact duplicates.
    text: Sequence[str] = ()

    def __len__(self) -> int:
        return int(self.X.shape[0])

    @property
    def noun(self) -> str:
        return "class" if self.has_classes else "value"

    @cached_property
    def measured(self) -> Any:
        """The columns that say which rows are alike."""
        return self.X.drop(columns=self.text) if self.text else self.X

    @cached_property
    def labelled(self) -> Rows:
        return np.arange(0) if self.y is None else np.flatnonzero(self.y.notna())

    def cells(self, rows: Rows) -> pa.Table:
        """These rows, in any order, without the target and what nobody can read: vectors, bytes."""
        hidden = {None if self.y is None else self.y.name}
        if self.is_embedding:
            hidden.update(getattr(self.X, "columns", ()))
        distinct, positions = np.unique(rows, return_inverse=True)
        names = [name for name in self.source.names if name not in hidden]
        table = self.source.excerpt(distinct, names)
        readable = [field.name for field in table.schema if _is_readable(field.type)]
        return pa.table({name: _plain(table[name]).take(positions) for name in readable})


def take(X: Any, rows: Rows) -> Any:
    """Ascending rows of a frame, a series or a sparse matrix."""
    return X if len(rows) == X.shape[0] else getattr(X, "iloc", X)[rows]


def read_audited(args: argparse.Namespace) -> AuditedTable:
    # An audit removes nothing, so a row without a label needs no decision.
    reading = argparse.Namespace(**vars(args) | {"unlabelled": args.unlabelled or "keep"})
    data = read_data(reading, None, takes_values=True, text_rule=partial(_text_use, args))
    if args.metric == "hvdm" and not data.has_classes:
        raise ValueError("--metric hvdm needs classes, but the target holds values")
    with naming_source(args):
        data.source.check_copy()
    X, is_embedding = data.X, data.source.is_embedding(data.X)
    if hasattr(X, "columns"):
        if data.text:
            X = screened(X)
        elif not args.use and _has_embeddings(X):
            X = _without_prose(X, args)
        is_embedding = is_embedding or _is_embedded_text(data.source, X, data.y)
    name = short_name(args)
    return AuditedTable(name, data.source, X, data.y, data.has_classes, is_embedding, data.text)


def _text_use(args: argparse.Namespace, source: Source, X: pd.DataFrame) -> TextUse:
    """Embeddings stand for the text beside them."""
    if X.shape[1] and (_has_embeddings(X) or source.is_embedding(X)):
        return TextUse.NONE
    return text_use(args.metric, [args.threshold])


def _has_embeddings(X: pd.DataFrame) -> bool:
    is_wide = sum(kind.kind == "f" for kind in X.dtypes) >= WIDE
    return is_wide or any(kind.type is list for kind in X.dtypes)


def short_name(args: argparse.Namespace) -> str:
    """The file's name without its folders, which mean nothing to whoever is sent the page."""
    return PurePath(source_name(args)).name or source_name(args)


def _without_prose(X: pd.DataFrame, args: argparse.Namespace) -> pd.DataFrame:
    """As a category, text would keep near duplicates apart. If it repeats, it is no identifier."""
    words = [name for name, kind in X.dtypes.items() if kind.kind == "O" and kind.type is not list]
    prose = [
        name for name in words if _is_prose(X[name]) and not is_listed(str(name), args.nominal)
    ]
    if prose:
        say(f"Left out, as text beside embeddings: {listing(prose)} (--use overrules this).")
    return X.drop(columns=prose) if prose else X


def _is_embedded_text(source: Source, X: pd.DataFrame, y: pd.Series | None) -> bool:
    """Whether X is one vector, or else many columns of fractions with prose beside them."""
    if X.shape[1] == 1:
        return X.dtypes.iloc[0].type is list
    if X.shape[1] < WIDE or any(kind.kind != "f" for kind in X.dtypes):
        return False
    others = [name for name in source.names if name not in X and (y is None or name != y.name)]
    sample = source.excerpt(np.arange(min(len(X), _SAMPLED_VALUES)), others)
    texts = (cells for cells in sample.columns if "string" in str(cells.type))
    return any(_is_prose(pd.Series(cells.to_pylist(), dtype=str)) for cells in texts)


def _is_prose(column: pd.Series) -> bool:
    values = column.dropna().unique()
    if not len(values) or len(values) < min(_PROSE_VALUES, len(column) / 2):
        return False
    words = [len(str(value).split()) for value in values[:_SAMPLED_VALUES]]
    return bool(np.median(words) >= _PROSE_WORDS)


def _is_readable(kind: pa.DataType) -> bool:
    kind = getattr(kind, "storage_type", kind)
    return not (pa.types.is_nested(kind) or "binary" in str(kind))


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow cannot take rows from views."""
    return cells.cast(without_views(cells.type))
