"""Labelled rows held by the core, on which any number of selectors can run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from isel_rs import _core
from isel_rs._bridge import core_table, distance_options, naming_places, to_json
from isel_rs._dataset import Dataset
from isel_rs._execution import Report, reporting
from isel_rs._scale_check import column_spreads, is_scale_open, warn_of_dominant_column
from isel_rs._tables import FeatureMatrix


class Training:
    """The core's copy of a data set's labelled rows. Call `prepare` before anything else.

    Methods run on one `Training` share their neighbour searches. Every row number that goes in or
    comes out is the caller's. It keeps no reference to the data set's cells, so a converted copy of
    X can be freed before the core's work begins.
    """

    _inference_recall: float | None = None

    def __init__(self, data: Dataset, *, check_scale: bool = True) -> None:
        self._inference_recall = data.inference_recall
        self.columns, self.labels, self.options = data.features.columns, data.labels, data.options
        self._groups, features = data.group_codes(), data.labelled_features()
        self._target = data.core_target()
        self._configure(features, features if check_scale else None)
        with self._naming_places():
            self._cells = core_table(features)

    def _configure(self, features: FeatureMatrix, sample: FeatureMatrix | None) -> None:
        """Settle the core's options. `sample` shows whether one column dominates the distance."""
        distance = distance_options(features, self.options)
        self._settings = {"distance": distance, "row_order": self.options.row_order}
        self._spreads = None
        if sample is not None and is_scale_open(distance):
            self._spreads = column_spreads(sample)
        self.context = self.options.context()

    def prepare(self) -> "Training":
        """Fit the distance, and put the rows in the working order."""
        settings = to_json(self._settings)
        with self._calling_core() as report:
            self._core = _core.Prepared(
                self._cells, self._target, self._groups, settings, self.context, report
            )
        self._record_geometry(self._core.geometry())
        return self

    def _record_geometry(self, geometry: dict[str, Any]) -> None:
        self.geometry, scale = geometry, geometry["scale"]
        self.weights: NDArray[np.float64] = geometry["weights"]
        self.scale: Literal["minmax", "standard"] | None = None if scale == "none" else scale
        if self._spreads is not None and self.scale is None:
            warn_of_dominant_column(self._spreads * self.weights, self.options.metric, self.columns)

    def _naming_places(self) -> Any:
        rows = self.labels.labelled
        return naming_places("X", self.columns, rows, rows if self.options.is_precomputed else None)

    @contextmanager
    def _calling_core(self) -> Iterator[Report | None]:
        """Give the progress callback, and restate errors in the caller's terms."""
        with self._naming_places(), reporting(self.options.progress) as report:
            yield report

    def select(self, method: _core.Method, *, weighted: bool = False) -> _core.Selection:
        """Run a method that `Selector._method` built for these labels."""
        with self._calling_core() as report:
            return self._core.select(method, weighted, report)

    def label_errors(self, seed: int, *, learn_distance: bool) -> tuple[Any, Any, Any, Any, bool]:
        """Each labelled row's score, suggested code and two flags, and whether classes overlap."""
        with self._calling_core() as report:
            return self._core.label_errors(learn_distance, seed, report)

    def recalls(self) -> tuple[float | None, float | None]:
        """What the searches so far have measured, for `Options.reached_recall`."""
        return self._inference_recall, self.context.measured_recall()

    def kept(self, selection: _core.Selection) -> NDArray[np.intp]:
        """The labelled rows that were kept, ascending."""
        return self.labels.callers_rows(selection.indices())

    def representatives(self, selection: _core.Selection) -> NDArray[np.intp]:
        """For each labelled row, the nearest kept row of its class, or -1."""
        found = self._representatives(selection)
        return np.where(found < 0, -1, self.labels.callers_rows(found))

    def _representatives(self, selection: _core.Selection) -> NDArray[np.intp]:
        with self._calling_core() as report:
            return self._core.representatives(selection, report)

    def in_working_order(
        self, rows: NDArray[np.intp] | None
    ) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
        """The labelled ones of `rows` (None is all) in the working order, and their codes."""
        order = self._core.working_order().astype(np.intp)
        if rows is not None:
            wanted = np.zeros(self.labels.n_rows, bool)
            wanted[rows] = True
            order = order[wanted[self.labels.callers_rows(order)]]
        return self.labels.callers_rows(order), self.labels.codes[order]
