"""Partitions as blocks of cells, with every column read as it would be in the whole table."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from isel_rs._options import Options
from isel_rs._reading import refuse_blind_distance, require_same_names, warn_of_identifiers
from isel_rs._tables import Columns, FeatureMatrix, read_queries, read_table
from isel_rs._tables.columns import Mask
from isel_rs._tables.free_text import TextUse
from isel_rs.dask._cluster import Block
from isel_rs.dask._identifiers import find_identifiers, find_text
from isel_rs.dask._partitions import Partitions


@dataclass(frozen=True)
class _PartitionInfo:
    """What one partition shows of the columns."""

    columns: Columns
    has_values: Mask
    is_block: bool
    """Whether the partition can serve as its own cells."""


@dataclass(frozen=True)
class Blocks:
    """The cells of a feature matrix on a cluster."""

    partitions: Partitions
    keys: dict[int, int]
    """The key of the cells of each partition that has rows, by the partition's number."""
    shape: tuple[int, int]


def read_blocks(
    partitions: Partitions, options: Options, use: TextUse = TextUse.NONE
) -> FeatureMatrix:
    """`read_features` for a Dask collection. The cells stay on the cluster, as `Blocks`."""
    columns, keys = _read_cells(partitions, options)
    columns, text = _compared_columns([partitions], columns, options, use)
    return _feature_matrices(columns, text, use, [(partitions, keys)])[0]


def read_two_tables(
    partitions: Partitions, others: Partitions, options: Options, use: TextUse
) -> list[FeatureMatrix]:
    """The same for X and `against`, without the identifiers of either."""
    columns, keys = _read_cells(partitions, options)
    if not len(others):
        raise ValueError("against has no rows.")
    if columns.names is not None and others.names is not None:
        require_same_names(list(columns.names), others.names, "against")
    columns, text = _compared_columns([partitions, others], columns, options, use)
    other_keys = {
        number: others.cluster.start("cells", _read_as, key, number, columns, "X", "against")
        for number, key in others.filled().items()
    }
    return _feature_matrices(columns, text, use, [(partitions, keys), (others, other_keys)])


def _compared_columns(
    tables: list[Partitions], columns: Columns, options: Options, use: TextUse
) -> tuple[Columns, Mask]:
    """The columns without their identifiers, and the free text that `use` compares all the same."""
    identifiers = np.zeros(len(columns), bool)
    for table in tables:
        if columns.names is not None:
            identifiers |= find_identifiers(table, columns.names, options.feature_weights)
    among = use.candidates(columns.without(identifiers))
    text = np.any([find_text(table, columns.names, among) for table in tables], axis=0)
    if use is TextUse.SHARED and text.any():
        raise ValueError(
            f"In X, {columns.describe(int(text.argmax()))} holds free text, which Deduplicator "
            "compares and the other stages leave out. On a cluster, run Deduplicator by itself "
            "first, or drop the column."
        )
    return columns.without(identifiers & ~text), text


def _feature_matrices(
    columns: Columns, text: Mask, use: TextUse, tables: list[tuple[Partitions, dict[int, int]]]
) -> list[FeatureMatrix]:
    """The tables as feature matrices, unless nothing in them can be compared."""
    cluster, width = tables[0][0].cluster, int(columns.starts()[-1])
    if columns.identifiers.any():
        # As in one process: the core checks even cells of weight 0, and may learn weights for them.
        own_keys, blank = tables[0][1], columns.by_cell(columns.identifiers)
        for number, key in own_keys.items():
            own_keys[number] = cluster.start("cells", _blanked, key, blank)
            cluster.release(key)
    blocks = [key for _, keys in tables for key in keys.values()]
    # A generator, since the check stops at the first column that can be compared.
    cells = (
        np.concatenate(cluster.results(cluster.start("column", _column, key, j) for key in blocks))
        for j in range(width)
    )
    refuse_blind_distance(columns, cells, text)
    warn_of_identifiers(columns, use)
    return [FeatureMatrix(Blocks(each, keys, (len(each), width)), columns) for each, keys in tables]


def _read_cells(partitions: Partitions, options: Options) -> tuple[Columns, dict[int, int]]:
    """The columns, and the key of the cells of each partition that has rows."""
    cluster = partitions.cluster
    if not len(partitions):
        raise ValueError("X has no rows.")
    options = replace(options, progress=False)  # the workers get no callback of the user's
    read = {
        number: cluster.start("read", _read, key, number, options)
        for number, key in partitions.filled().items()
    }
    found = cluster.results(
        cluster.start("info", operator.getitem, key, 1) for key in read.values()
    )
    infos = dict(zip(read, found, strict=True))
    columns, blocks = _agreed_columns(infos), {}
    for number, key in read.items():
        if infos[number].columns.vector_lengths != columns.vector_lengths:
            blocks[number] = cluster.start(
                "cells", _read_as, partitions.keys[number], number, columns, "the other partitions"
            )
        elif infos[number].is_block:
            blocks[number] = cluster.share(partitions.keys[number])
        else:
            partition = cluster.future(partitions.keys[number])
            blocks[number] = cluster.start("cells", _block, key, partition)
        cluster.release(key)
    return columns, blocks


@contextmanager
def _naming_partition(number: int) -> Iterator[None]:
    """Say in an error that its row number is within a partition."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if " row " in str(error):
            error.args = (f"{error} (This is partition {number}, whose rows count from 0.)",)
        raise


def _read(partition: Any, number: int, options: Options) -> tuple[Block | None, _PartitionInfo]:
    with _naming_partition(number):
        features = read_table(
            partition, options.categorical_features, options.feature_weights, find_identifiers=False
        )
    cells, columns = features.values, features.columns
    is_block = cells is partition
    has_values = columns.by_column(~np.isnan(cells).all(axis=0))
    info = _PartitionInfo(columns, has_values, is_block)
    return None if is_block else np.ascontiguousarray(cells), info


def _block(read: tuple[Block | None, _PartitionInfo], partition: Any) -> Any:
    """The cells that `_read` made, or the partition itself if it needed no conversion.

    That depends on its memory layout, which may change if Dask computes it again.
    """
    return partition if read[0] is None else read[0]


def _read_as(partition: Any, number: int, columns: Columns, owner: str, name: str = "X") -> Block:
    """Read with known columns: for `against`, or where all of a column's vectors are missing."""
    with _naming_partition(number):
        return np.ascontiguousarray(read_queries(partition, columns, owner, name).values)


def _blanked(block: Block, cells: Mask) -> Block:
    return np.where(cells, block.dtype.type(0), block)


def _agreed_columns(infos: dict[int, _PartitionInfo]) -> Columns:
    """The columns of the whole table. A partition with no value in a column cannot set its kind."""
    numbers, found = list(infos), list(infos.values())
    columns = found[0].columns
    for number, each in infos.items():
        if len(each.columns) != len(columns) or each.columns.names != columns.names:
            raise ValueError(f"Partitions {numbers[0]} and {number} of X have different columns.")
    has_values = np.array([each.has_values for each in found])
    nominal = np.array([each.columns.nominal for each in found])
    dates = np.array([each.columns.dates for each in found])
    first = (has_values.argmax(axis=0), np.arange(len(columns)))
    lengths = np.zeros(has_values.shape, int)
    for row, each in zip(lengths, found, strict=True):
        for column, length in (each.columns.vector_lengths or {}).items():
            row[column] = length
    for at, column in np.argwhere(
        has_values & (lengths != lengths[first]) & (lengths * lengths[first] > 0)
    ):
        raise ValueError(
            f"In X, {columns.describe(int(column))} holds vectors of {lengths[first][column]} in "
            f"partition {numbers[first[0][column]]} and of {lengths[at, column]} in partition "
            f"{numbers[at]}. Vectors must have one length."
        )
    differs = (nominal != nominal[first]) | (dates != dates[first]) | (lengths != lengths[first])
    for at, column in np.argwhere(has_values & differs):
        raise ValueError(
            f"In X, {columns.describe(int(column))} holds one kind of value in partition "
            f"{numbers[first[0][column]]} and another in partition {numbers[at]}. Make them one "
            "type, or name the column in categorical_features."
        )
    vectors = {j: length for j, length in enumerate(lengths[first].tolist()) if length} or None
    return replace(columns, nominal=nominal[first], dates=dates[first], vector_lengths=vectors)


def _column(block: Block, position: int) -> Block:
    return block[:, position].copy()
