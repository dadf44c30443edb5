"""A data set on a cluster, read and handed to the core."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isel_rs import _core
from isel_rs._dataset import Dataset
from isel_rs._options import Options
from isel_rs._tables import Labels
from isel_rs._tables.free_text import TextUse
from isel_rs._training import Training
from isel_rs.dask._partitions import Partitions
from isel_rs.dask._reading import read_blocks
from isel_rs.dask._source import checked_source, core_rows


def read_dataset(
    partitions: Partitions,
    labels: Labels,
    options: Options,
    use: TextUse = TextUse.NONE,
    **row_arguments: Any,
) -> Dataset:
    """Read X, once all that could be refused without it has been checked."""
    options.context()
    labels.check_length(len(partitions))
    partitions.check_labels()
    for name, value in row_arguments.items():
        partitions.check_row_argument(name, value)
    return Dataset(read_blocks(partitions, options, use), labels, options, **row_arguments)


class ClusterTraining(Training):
    """`Training` for a data set on a cluster.

    It serves one call only, since the core consumes the blocks. So with `explains`, `select` finds
    the representatives too.
    """

    def __init__(self, data: Dataset, *, check_scale: bool, explains: bool = False) -> None:
        self.columns, self.labels, self.options = data.features.columns, data.labels, data.options
        self._target, self._explains = data.core_target(), explains
        source = checked_source(data.features, data.labels.labelled)
        self._configure(source.extremes, source.sample if check_scale else None)
        cluster = data.features.values.partitions.cluster
        self._rows = core_rows(cluster, [source], self._settings, self.context)

    def select(self, method: _core.Method, *, weighted: bool = False) -> _core.Selection:
        with self._calling_core() as report:
            found = self._rows.select(self._target, method, weighted, self._explains, report)
        selection, self._nearest_kept, geometry = found
        self._record_geometry(geometry)
        return selection

    def _representatives(self, selection: _core.Selection) -> NDArray[np.intp]:
        assert self._nearest_kept is not None
        return self._nearest_kept

    def label_errors(self, seed: int, *, learn_distance: bool) -> tuple[Any, Any, Any, Any, bool]:
        with self._calling_core() as report:
            found, geometry = self._rows.label_errors(self._target, learn_distance, seed, report)
        self._record_geometry(geometry)
        return found

    def kneighbors(self, rows: list[int], k: int) -> list[list[tuple[int, float]]]:
        """For some ascending positions among the labelled rows, the nearest and their distances."""
        with self._calling_core() as report:
            return self._rows.kneighbors(self._target, rows, k, report)
