"""From a selector object and the caller's own containers to the reference's plain arrays."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from isel_rs._catalogue import own_options
from isel_rs._help import plain_signature
from isel_rs._tables import (
    Labels,
    read_keep,
    read_labels,
    read_table,
    read_weights,
    text_columns,
    with_text,
)
from isel_rs.methods import as_selector

from .arrays import Indices
from .catalogue import Stage, select_arrays
from .geometry import Geometry, check_size


def stages_of(selector: Any, labels: Labels) -> list[Stage]:
    """The methods that a selector runs, with class codes in place of labels."""
    method = type(selector).__name__
    if method == "Chain":
        inner = map(as_selector, selector.selectors)
        return [stage for each in inner for stage in stages_of(each, labels)]
    own = {name: getattr(selector, name) for name in own_options(method)}
    if own.get("protected_class") is not None:
        own["protected_class"] = labels.code_of(own["protected_class"], "protected_class")
    if isinstance(own.get("size"), Mapping):
        own["size"] = {labels.code_of(label, "size"): m for label, m in own["size"].items()}
    return [(method, own)]


def seed_of(selector: Any) -> int:
    """The selector's seed or, if it draws a new one for each fit, that of its last fit."""
    if isinstance(selector.random_state, Integral):
        return int(selector.random_state)
    if not hasattr(selector, "seed_"):
        raise ValueError("fit the selector first, or make sure that random_state is an integer")
    return int(selector.seed_)


def completed(labels: Labels, fitted: Any) -> Labels:
    """The labels with those that a fitted selector inferred."""
    codes = labels.by_row()
    inferred = fitted.inferred_labels_[:, None] == labels.classes
    codes[fitted.inferred_indices_] = inferred.argmax(axis=1)
    rows = np.flatnonzero(codes >= 0)
    return replace(labels, codes=codes[rows].astype(np.uint32), labelled=rows)


@plain_signature
def select(
    selector: Any, X: Any, y: Any = None, *, sample_weight: Any = None, keep: Any = None
) -> Indices:
    """The `sample_indices_` that fitting `selector` on `X` and `y` should give.

    Parameters
    ----------
    selector : Selector or str
        A selector or its name. It is only read. With `feature_weights="select"`, the weights are
        those that a clone of it learns. With `unlabelled="infer"`, so are the missing labels.
    X, y, sample_weight, keep
        As for `Selector.fit`.

    Returns
    -------
    ndarray
        The positions of the rows kept, ascending.

    Raises
    ------
    ValueError
        If X is beyond `MAX_ROWS` or `MAX_CELLS`, or the method has no reference.

    Examples
    --------
    Both remove the "b" at 3, which is row 2.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> isel.reference.select(isel.ENN(), X, y).tolist()
    [0, 1, 3, 4, 5, 6, 7]
    >>> isel.ENN().fit(X, y).sample_indices_.tolist()
    [0, 1, 3, 4, 5, 6, 7]
    """
    selector = as_selector(selector)
    options = selector.get_params(deep=False)
    metric, scale = options["metric"], options["scale"]
    given_weights = options["feature_weights"]
    features = read_table(
        X, options["categorical_features"], given_weights, find_identifiers=metric != "precomputed"
    )
    use = selector._text_use()
    if use.compares and (text := text_columns(X, features.columns.identifiers)).any():
        features = with_text(X, features.columns, text, use)
    check_size(*features.values.shape)
    target = selector._target_option()
    if y is None and target == "auto":
        labels = Labels.none(features.values.shape[0])
    else:
        labels = read_labels(y, options["unlabelled"], target)
    stages = stages_of(selector, labels)
    if features.values.shape[0] != labels.n_rows:
        raise ValueError(f"X has {features.values.shape[0]} rows, but y has {labels.n_rows} labels")

    if options["unlabelled"] == "infer" and labels.labelled is not None:
        labels = completed(labels, clone(selector).fit(X, y))
    rows = np.arange(labels.n_rows) if labels.labelled is None else labels.labelled
    dense = features.values.toarray() if sparse.issparse(features.values) else features.values
    cells = np.asarray(dense, np.float64)[np.ix_(rows, rows) if metric == "precomputed" else rows]
    columns = features.columns
    weights = columns.weights
    if isinstance(given_weights, str):
        weights = clone(selector).fit(X, y).feature_weights_
    if weights is not None:
        weights = columns.by_cell(weights)
    dates = columns.by_cell(columns.dates)
    if (
        scale == "auto"
        and dates.any()
        and dates[Geometry(cells, feature_weights=weights).in_use].any()
    ):
        scale = "minmax"
    strategy = options["sampling_strategy"]
    if not isinstance(strategy, str):
        strategy = [labels.code_of(label, "sampling_strategy") for label in strategy]

    kept = select_arrays(
        "Chain",
        cells,
        labels.codes.tolist() if labels.has_classes else None,
        values=labels.values,
        sample_weight=None if sample_weight is None else read_weights(sample_weight, labels),
        keep=None if keep is None else read_keep(keep, labels.n_rows)[rows],
        metric=metric,
        scale=scale,
        nominal=columns.by_cell(columns.nominal),
        vectors=columns.vectors(),
        feature_weights=weights,
        row_order=options["row_order"],
        seed=seed_of(selector),
        sampling_strategy=strategy,
        min_per_class=options["min_per_class"],
        selectors=stages,
    )
    if options["unlabelled"] == "keep":
        return np.setdiff1d(np.arange(labels.n_rows), np.delete(rows, kept))
    return rows[kept]
