"""Finding wrong labels."""

from typing import Any, Literal

import numpy as np

from isel_rs._dataset import Dataset
from isel_rs._execution import Progress, draw_seed
from isel_rs._explain import for_all_rows, table_like
from isel_rs._help import plain_signature
from isel_rs._messages import warn_of_overlap
from isel_rs._options import Options, RandomState, RowOrder, Search, is_word
from isel_rs._reading import read_features
from isel_rs._tables import Labels, read_labels
from isel_rs._training import Training


@plain_signature
def find_label_errors(
    X: Any,
    y: Any,
    *,
    learn_distance: bool = True,
    metric: str = "euclidean",
    scale: str | None = "auto",
    categorical_features: Any = "from_dtype",
    feature_weights: Any = None,
    search: Search = "exact",
    recall: float = 0.95,
    row_order: RowOrder = "canonical",
    unlabelled: Literal["error", "keep", "drop"] = "error",
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    progress: Progress = "auto",
) -> Any:
    """Judge each row's label by models that saw neither the row nor a copy of it.

    Where the classes overlap too much to judge, it says so with an `OverlapWarning`, and flags few
    rows.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The rows.
    y : array or column
        Each row's class.
    learn_distance : bool, default=True
        Whether a raw table is scaled and weighted afresh, as in `LabelCleaner`.

    Returns
    -------
    table
        A data frame like X, or else a NumPy record array, with these columns: `score`, the
        estimated chance that the label is wrong; `suggested`, the likeliest other label;
        `flagged`, likely wrong; and `doubtful`, flagged or another class fits nearly as well. A row
        without a label has the score NaN, and None as its suggestion.

    Other Parameters
    ----------------
    metric, scale, categorical_features, feature_weights, search, recall, n_jobs, progress
        As for `Selector`.
    row_order, unlabelled, random_state
        As for `Selector`, but `unlabelled` cannot be "infer".

    See Also
    --------
    LabelCleaner : The same as a selector.

    References
    ----------
    The method is this library's own, and docs/audit.md describes it. The forest is of extremely
    randomised trees: Geurts, Ernst and Wehenkel (2006).

    Examples
    --------
    The row at 12 is labelled "b", in the midst of the "a".

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in [*range(30), *range(100, 130)]], ["a"] * 30 + ["b"] * 30
    >>> y[12] = "b"
    >>> found = isel.find_label_errors(X, y)
    >>> found["flagged"].nonzero()[0].tolist(), str(found["suggested"][12])
    ([12], 'a')
    """
    check_settings(learn_distance, unlabelled)
    distance = metric, scale, categorical_features, feature_weights
    options = Options(*distance, n_jobs, progress, row_order, unlabelled, search, recall)
    labels, seed = read_labels(y, unlabelled), draw_seed(random_state)
    data = Dataset(read_features(X, options), labels, options)
    training = Training(data, check_scale=not learn_distance)
    del data  # a converted copy of X is freed before the core's work begins
    found = training.prepare().label_errors(seed, learn_distance=bool(learn_distance))
    options.reached_recall("find_label_errors", *training.recalls())
    return verdict_table(X, labels, found)


def check_settings(learn_distance: Any, unlabelled: Any) -> None:
    if is_word(unlabelled, "infer"):
        raise ValueError('An inferred label cannot be wrong or right. Pass unlabelled="keep".')
    if not isinstance(learn_distance, bool | np.bool_):
        raise ValueError(f"learn_distance must be True or False; got {learn_distance!r}.")


def verdict_table(X: Any, labels: Labels, found: tuple[Any, Any, Any, Any, bool]) -> Any:
    """What `Training.label_errors` found, as a table like X."""
    scores, codes, flagged, doubtful, overlaps = found
    if overlaps:
        warn_of_overlap()
    suggested = labels.classes[codes]
    if labels.labelled is not None:
        suggested = for_all_rows(labels, suggested, None, object)
    columns = {
        "score": for_all_rows(labels, scores, np.nan, np.float64),
        "suggested": suggested,
        "flagged": for_all_rows(labels, flagged, False, bool),
        "doubtful": for_all_rows(labels, doubtful, False, bool),
    }
    return table_like(X, columns)
