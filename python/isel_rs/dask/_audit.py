"""Wrong labels and duplicates in a table on a cluster."""

import inspect
from collections.abc import Callable
from typing import Any

from isel_rs import duplicates, label_errors
from isel_rs._bridge import to_json
from isel_rs._execution import draw_seed, reporting
from isel_rs._help import plain_signature
from isel_rs._options import Options
from isel_rs._tables import read_labels
from isel_rs._tables.free_text import text_use
from isel_rs.dask._cluster import opened
from isel_rs.dask._partitions import Partitions, check_features
from isel_rs.dask._reading import read_blocks, read_two_tables
from isel_rs.dask._source import check_metric, checked_source, core_rows
from isel_rs.dask._training import ClusterTraining, read_dataset


@plain_signature
def find_label_errors(
    X: Any,
    y: Any,
    *,
    learn_distance: bool = True,
    random_state: Any = 0,
    client: Any = None,
    block_rows: int | None = None,
    **options: Any,
) -> Any:
    """`isel.find_label_errors` on a Dask cluster, with the same options.

    Up to 50,000 distinct rows the result is one machine's. Beyond that it differs a little, but
    never with the partitions or the workers.

    Parameters
    ----------
    X, y, client, block_rows
        As for `fit_resample`.
    learn_distance, random_state, **options
        As for `isel.find_label_errors`.

    Returns
    -------
    table
        In memory: a pandas frame with X's index, or for an array a NumPy record array.

    Examples
    --------
    With a `distributed.Client` running. The row at 12 is labelled "b", in the midst of the "a".

    >>> import dask.array as da
    >>> import isel_rs.dask
    >>> X, y = [[x] for x in [*range(30), *range(100, 130)]], ["a"] * 30 + ["b"] * 30
    >>> y[12] = "b"
    >>> found = isel_rs.dask.find_label_errors(da.from_array(X, 30), y)
    >>> found["flagged"].nonzero()[0].tolist()
    [12]
    """
    checked = _options_of(label_errors.find_label_errors, options)
    label_errors.check_settings(learn_distance, checked.unlabelled)
    check_features(X)
    seed = draw_seed(random_state)
    with opened(client, block_rows) as cluster:
        partitions = Partitions(cluster, X, y)
        labels = read_labels(partitions.y, checked.unlabelled)
        data = read_dataset(partitions, labels, checked)
        training = ClusterTraining(data, check_scale=not learn_distance)
        found = training.label_errors(seed, learn_distance=bool(learn_distance))
        checked.reached_recall("find_label_errors", *training.recalls())
        return label_errors.verdict_table(partitions.index_frame(), labels, found)


@plain_signature
def find_duplicates(
    X: Any,
    y: Any = None,
    against: Any = None,
    threshold: float = 0.0,
    *,
    against_y: Any = None,
    client: Any = None,
    block_rows: int | None = None,
    **options: Any,
) -> Any:
    """`isel.find_duplicates` on a Dask cluster, with the same options and the same result.

    Parameters
    ----------
    X, y, client, block_rows
        As for `fit_resample`.
    against, threshold, against_y, **options
        As for `isel.find_duplicates`, but `against` is a Dask collection too.

    Returns
    -------
    table
        In memory: a pandas frame with X's index, or for an array a NumPy record array.

    Examples
    --------
    With a `distributed.Client` running. Row 2 repeats row 0, which is in another partition.

    >>> import dask.array as da
    >>> import isel_rs.dask
    >>> X = da.from_array([[0], [1], [0], [5]], 2)
    >>> isel_rs.dask.find_duplicates(X)["duplicate_of"].tolist()
    [-1, -1, 0, -1]
    """
    duplicates.check_targets(y, against, against_y)
    checked = _options_of(duplicates.find_duplicates, options)
    check_features(X)
    if against is not None:
        check_features(against, "against")
    use, context = text_use(checked.metric, [threshold]), checked.context()
    with opened(client, block_rows) as cluster:
        ours, others = Partitions(cluster, X, y), None
        tables = [ours] if against is None else [ours, Partitions(cluster, against, against_y)]
        if against is None:
            features = read_blocks(ours, checked, use)
        else:
            features, others = read_two_tables(ours, tables[1], checked, use)
        codes = duplicates.shared_codes(features, ours.y, others, tables[-1].y)
        for table in tables:
            table.check_labels()
        sources, n_others, other_extremes = [checked_source(features)], None, None
        if others is not None:
            sources.insert(0, checked_source(others, name="against"))
            n_others, other_extremes = len(tables[1]), sources[0].extremes
        distance = duplicates.shared_distance(sources[-1].extremes, other_extremes, checked)
        rows = core_rows(cluster, sources, {"distance": distance}, context)
        with (
            duplicates.naming_tables(features.columns, n_others or 0),
            reporting(checked.progress) as report,
        ):
            found = rows.find_duplicates(n_others, codes, to_json({"threshold": threshold}), report)
        checked.reached_recall("find_duplicates", context.measured_recall())
        return duplicates.repeat_table(ours.index_frame(), found)


def _options_of(function: Callable[..., Any], given: dict[str, Any]) -> Options:
    """Keywords that the function for one machine takes, and a cluster can honour."""
    inspect.signature(function).bind_partial(**given)
    options = Options(**given)
    check_metric(options.metric)
    return options
