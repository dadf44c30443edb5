"""Classifiers that select their training rows in `fit`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from isel_rs._bridge import is_word, read_features
from isel_rs._estimator import Estimator
from isel_rs._execution import new_context
from isel_rs._messages import warn
from isel_rs._prototypes import Prototypes
from isel_rs._selector import Selector
from isel_rs._tables import read_labels, read_queries
from isel_rs._training import Training
from isel_rs.methods import as_selector

if TYPE_CHECKING:
    from typing_extensions import Self


class PrototypeClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Select rows, then classify by the nearest of them, in the selector's own distance.

    Parameters
    ----------
    selector : Selector, str or None, default=None
        A selector or its name. Its options apply to prediction too. None keeps every row.
    n_neighbors : int, default=1
        The number of voters. A tied vote goes to the class with the nearest voter.

    Attributes
    ----------
    selector_ : Selector or None
        The fitted copy of `selector`.
    sample_indices_ : ndarray
        The positions of the training rows that vote, ascending.
    classes_ : ndarray
        The labels seen, which are the columns of `predict_proba`.
    n_features_in_ : int
    feature_names_in_ : ndarray
        Only if every column has a name that is text.
    """

    def __init__(self, selector: Selector | str | None = None, n_neighbors: int = 1) -> None:
        self.selector = selector
        self.n_neighbors = n_neighbors

    def fit(self, X: Any, y: Any) -> "Self":
        """Select from X, and store the rows kept."""
        k = self.n_neighbors
        if isinstance(k, bool) or not isinstance(k, int | np.integer) or k < 1:
            raise ValueError(f"invalid n_neighbors: must be an integer, at least 1, but is {k!r}")
        selector = None if self.selector is None else clone(as_selector(self.selector))
        options = selector or Selector()
        table = read_features(
            X, options.metric, options.categorical_features, options.feature_weights
        )
        if selector is None:
            training, kept = Training(table, read_labels(y), options), None
        else:
            training, _ = selector._fit(table, y, selector._draw_seed())
            kept = selector.sample_indices_
        if getattr(y, "shape", ())[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected."
            warn(message, DataConversionWarning)
        prototypes = Prototypes.of(training, table, kept)

        self._forget_fit()
        self._record_columns(table.columns)
        self.selector_ = selector
        self.sample_indices_ = np.sort(prototypes.rows)
        self.classes_ = training.labels.classes
        self._one_hot_width = training.labels.one_hot_width
        self._prototypes = prototypes.to_arrays()
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row; one-hot rows if the training labels were."""
        winners = self._vote(X)[0]
        labels: NDArray[Any] = self.classes_[winners]
        if self._one_hot_width is None:
            return labels
        return np.asarray(labels[:, None] == np.arange(self._one_hot_width), dtype=np.int64)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the votes.

        The winner of a tied vote gets the next larger float, so that the largest share is always
        that of the class which `predict` returns.
        """
        winners, voters = self._vote(X)
        rows = np.arange(len(winners))
        shares = np.zeros((len(winners), len(self.classes_)))
        np.add.at(shares, (rows[:, None], voters), 1.0)
        shares /= voters.shape[1]
        tied = rows[shares.argmax(axis=1) != winners]
        shares[tied, winners[tied]] = np.nextafter(shares[tied, winners[tied]], 1.0)
        return shares

    def _vote(self, X: Any) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        check_is_fitted(self)
        prototypes = Prototypes.from_arrays(self._prototypes)
        queries = read_queries(X, prototypes.table.columns, type(self).__name__)
        options = self.selector_ or Selector()
        context = new_context(options.n_jobs)
        return prototypes.vote(queries, self.n_neighbors, context, options.progress)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        options = self.selector if isinstance(self.selector, Selector) else Selector()
        accepted = get_tags(options).input_tags
        tags.input_tags.sparse = accepted.sparse
        tags.input_tags.allow_nan = accepted.allow_nan
        tags.input_tags.pairwise = tags.input_tags.positive_only = accepted.pairwise
        return tags


def _estimator_has(name: str) -> Callable[["SelectThenFit"], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), name)


class SelectThenFit(ClassifierMixin, MetaEstimatorMixin, Estimator):  # type: ignore[misc]
    """Train any classifier on the selected rows, in a plain scikit-learn pipeline.

    Scale the data in an earlier step, so that the selector and the classifier share one geometry.

    Parameters
    ----------
    selector : Selector or str
        A selector or its name. It runs in `fit` only, so no test row is ever filtered.
    estimator : classifier
        It gets the kept rows in the caller's container.

    Attributes
    ----------
    selector_, estimator_
        The fitted copies.
    sample_indices_ : ndarray
        The positions of the rows that `estimator_` was trained on, ascending.
    classes_ : ndarray
        The classes of `estimator_`.
    """

    def __init__(self, selector: Selector | str, estimator: Any) -> None:
        self.selector = selector
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **fit_params: Any) -> "Self":
        """Select, then fit. `sample_weight` follows its rows, and does not sway the selection."""
        selector = clone(as_selector(self.selector))
        if sample_weight is not None:
            sample_weight = np.asarray(sample_weight)
            n_rows = read_labels(y, selector.unlabelled).n_rows
            if sample_weight.shape != (n_rows,):
                raise ValueError(
                    f"sample_weight has shape {sample_weight.shape}, but there are {n_rows} rows."
                )
        X_kept, y_kept = selector.fit_resample(X, y)
        if sample_weight is not None:
            fit_params["sample_weight"] = sample_weight[selector.sample_indices_]
        estimator = clone(self.estimator)
        estimator.fit(_for_estimator(X_kept, selector, estimator), y_kept, **fit_params)

        self._forget_fit()
        self.selector_, self.estimator_ = selector, estimator
        self.classes_ = estimator.classes_
        for name in ("sample_indices_", "n_features_in_", "feature_names_in_"):
            if hasattr(selector, name):
                setattr(self, name, getattr(selector, name))
        return self

    def predict(self, X: Any) -> Any:
        """The estimator's `predict`."""
        return self._call("predict", X)

    @available_if(_estimator_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """The estimator's `predict_proba`."""
        return self._call("predict_proba", X)

    @available_if(_estimator_has("predict_log_proba"))  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Any:
        """The estimator's `predict_log_proba`."""
        return self._call("predict_log_proba", X)

    @available_if(_estimator_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """The estimator's `decision_function`."""
        return self._call("decision_function", X)

    def _call(self, name: str, X: Any) -> Any:
        check_is_fitted(self)
        return getattr(self.estimator_, name)(_for_estimator(X, self.selector_, self.estimator_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = get_tags(self.estimator).input_tags
        tags.input_tags.sparse = inner.sparse
        tags.input_tags.allow_nan = inner.allow_nan
        tags.input_tags.pairwise = is_word(getattr(self.selector, "metric", None), "precomputed")
        return tags


def _for_estimator(X: Any, selector: Selector, estimator: Any) -> Any:
    """An estimator of precomputed distances wants only the columns of the rows it was fitted on."""
    if get_tags(estimator).input_tags.pairwise:
        return np.asarray(X)[:, selector.sample_indices_]
    return X
