"""Labels for the rows that have none, under `unlabelled="infer"`."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from isel_rs import _core
from isel_rs._bridge import core_table, distance_options, naming_places, to_json
from isel_rs._dataset import Dataset
from isel_rs._execution import reporting


def with_inferred_labels(data: Dataset, rows: NDArray[np.intp] | None = None) -> Dataset:
    """The data set with the labels that the core is confident of, if its options ask for them.

    Only `rows` are seen, which are ascending and include the labelled ones. None is all.
    """
    labels, options = data.labels, data.options
    if not options.infers_labels or labels.labelled is None:
        return data
    features = data.features if rows is None else data.features_of(rows)
    rows = np.arange(labels.n_rows) if rows is None else rows
    given = labels.by_row()[rows]
    if (given >= 0).all():
        return data
    settings = {"distance": distance_options(features, options), "row_order": options.row_order}
    columns = rows if options.is_precomputed else None
    with naming_places("X", features.columns, rows, columns), reporting(options.progress) as report:
        table, context = core_table(features), options.context()
        codes = _core.infer_labels(table, given, to_json(settings), context, report)
    known = codes >= 0
    completed = replace(
        labels,
        codes=codes[known].astype(np.uint32),
        labelled=rows[known],
        inferred=rows[known & (given < 0)],
    )
    return replace(data, labels=completed, inference_recall=context.measured_recall())
