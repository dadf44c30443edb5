"""Blocks of cells, checked and handed to the core."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isel_rs import _core
from isel_rs._bridge import core_table, naming_places, to_json
from isel_rs._options import is_word
from isel_rs._tables import Columns, FeatureMatrix
from isel_rs.dask._cluster import Block, Cluster
from isel_rs.dask._reading import Blocks

# Enough rows to tell whether one column carries nearly all of the distance.
_SAMPLED_ROWS = 512


@dataclass(frozen=True)
class Source:
    """Some rows of a table on a cluster, and the few cells that the client needs of them."""

    blocks: list[tuple[int, int]]
    """The key and the length of each block."""
    extremes: FeatureMatrix
    sample: FeatureMatrix


def check_metric(metric: Any) -> None:
    if is_word(metric, "precomputed"):
        raise ValueError('metric="precomputed" cannot be used on a cluster: pass the features.')


def checked_source(
    features: FeatureMatrix, wanted: NDArray[np.intp] | None = None, name: str = "X"
) -> Source:
    """Check the `wanted` rows (ascending; None is all). It consumes the features' blocks."""
    cells: Blocks = features.values
    partitions, columns = cells.partitions, features.columns
    cluster, blocks, checks = partitions.cluster, [], []
    wanted = np.arange(len(partitions)) if wanted is None else wanted
    rows_of = partitions.split(wanted)
    for number, key in cells.keys.items():
        rows = rows_of[number]
        if len(wanted) < len(partitions):
            positions = (rows - partitions.starts[number]).astype(np.uint32)
            whole, key = key, cluster.take(key, positions)
            cluster.release(whole)
        blocks.append((key, len(rows)))
        if len(rows):
            n_sampled = -(-_SAMPLED_ROWS * len(rows) // len(wanted))
            checks.append(cluster.start("check", _check, key, name, columns, rows, n_sampled))
    extremes, samples = (np.vstack(parts) for parts in zip(*cluster.results(checks), strict=True))
    return Source(blocks, FeatureMatrix(extremes, columns), FeatureMatrix(samples, columns))


def core_rows(
    cluster: Cluster, sources: list[Source], options: dict[str, Any], context: _core.Context
) -> _core.Distributed:
    """The rows of these sources in turn, under the core's `Options`."""
    columns = sources[0].extremes.columns
    source = {
        "blocks": [block for source in sources for block in source.blocks],
        "nominal": columns.by_cell(columns.nominal),
        "vectors": columns.vectors(),
    }
    setup = {"source": source, "options": options, "capacity": cluster.enlist_workers()}
    return _core.Distributed(cluster, to_json(setup), context)


def _check(
    cells: Block, name: str, columns: Columns, rows: NDArray[np.intp], n_sampled: int
) -> tuple[Block, Block]:
    """Check the block as the core would. Return each column's extremes, and a sample of rows."""
    with naming_places(name, columns, rows):
        table = core_table(FeatureMatrix(np.require(cells, None, "A"), columns))
    extremes = np.array(table.extremes()).T.astype(cells.dtype)
    return extremes, cells[np.linspace(0, len(cells) - 1, min(n_sampled, len(cells)), dtype=int)]
