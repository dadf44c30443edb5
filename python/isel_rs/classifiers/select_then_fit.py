"""Any classifier or regressor, trained on the selected rows."""

from collections.abc import Callable, Mapping, Sequence, Set, Sized
from types import MethodType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import RegressorTags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from isel_rs._bare_selector import uses_groups
from isel_rs._estimator import Estimator
from isel_rs._handover import (
    columns_to_hide,
    hide_columns,
    is_pairwise,
    refuse_other_matrix,
    target_of,
)
from isel_rs._help import plain_signature
from isel_rs._messages import listing
from isel_rs._options import Options, is_word
from isel_rs._reading import warn_of_identifiers
from isel_rs._selector import Selector
from isel_rs._tables import Labels, read_labels, read_table, take_rows
from isel_rs._tables.containers import as_frame
from isel_rs._tables.labels import in_form_of_y
from isel_rs._weighting import WEIGHT, weight_arguments, weight_keyword
from isel_rs.methods import as_selector

if TYPE_CHECKING:
    from typing_extensions import Self

_Params = dict[str, Any]
_PREDICTIONS = ("predict", "predict_proba", "predict_log_proba", "decision_function")


def _estimator_has(name: str) -> Callable[["SelectThenFit"], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), name)


class _NamingSampleWeight:
    """A `fit` that lists `sample_weight` only if the wrapped estimator's does.

    Ensembles read the signature to choose between weighting rows and drawing them.
    """

    def __init__(self, fit: Callable[..., Any]) -> None:
        def weighted(self: Any, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Any:
            return fit(self, X, y, sample_weight=sample_weight, **params)

        weighted.__name__, weighted.__doc__ = fit.__name__, fit.__doc__
        self._plain, self._weighted = fit, weighted

    def __get__(self, model: "SelectThenFit | None", owner: type | None = None) -> Any:
        if model is None:
            return self._plain
        is_weighted = has_fit_parameter(model.estimator, "sample_weight")
        return MethodType(self._weighted if is_weighted else self._plain, model)


@plain_signature
class SelectThenFit(ClassifierMixin, MetaEstimatorMixin, Estimator):  # type: ignore[misc]
    """Train any classifier or regressor on the selected rows, in a plain scikit-learn pipeline.

    Scale the data in an earlier step, so that the selector and the estimator share one geometry.

    If the selector gives weights, as `CoresetSelector` does, and the estimator or the last step of
    its pipeline takes them, it is trained on the weighted subset. Otherwise it gets the unweighted.

    Parameters
    ----------
    selector : Selector or str
        A selector or its name. It runs in `fit` only, so no test row is ever filtered.
    estimator : classifier or regressor
        It gets the kept rows in the caller's container, without identifier columns. Its kind
        settles a selector's `target="auto"`. It also gets any labels that the selector infers.

    Attributes
    ----------
    selector_ : Selector
        The fitted copy of `selector`.
    estimator_ : classifier or regressor
        The fitted copy of `estimator`.
    sample_indices_ : ndarray
        The positions of the rows that `estimator_` was trained on, ascending.
    sample_weight_ : ndarray or None
        The weights of those rows, if the subset is a weighted one.
    classes_ : ndarray
        The classes of `estimator_`, if it has any.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray
        Only if every column has a name that is text.

    See Also
    --------
    PrototypeClassifier : Votes in the selector's own distance.

    Examples
    --------
    A tenth of the points on the line y = x / 2 is enough to find it.

    >>> import isel_rs as isel
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = [[x] for x in range(200)], [x / 2 for x in range(200)]
    >>> model = isel.SelectThenFit(isel.CoresetSelector(size=0.1), LinearRegression()).fit(X, y)
    >>> len(model.sample_indices_), model.predict([[1000]]).round(6).tolist()
    (20, [500.0])
    """

    __module__ = "isel_rs.classifiers"  # a pickle names it, so every release must have it
    _hidden: Sequence[int] = ()  # a model of format 1 hid no column

    def __init__(self, selector: Selector | str, estimator: Any) -> None:
        self.selector = selector
        self.estimator = estimator

    @_NamingSampleWeight
    def fit(self, X: Any, y: Any, **params: Any) -> "Self":
        """Select, then fit the estimator with `params`.

        A parameter with a value for each row, such as `sample_weight`, follows its rows and does
        not sway the selection. But a selector that gives weights takes `sample_weight` into
        account, so the estimator does not get it again. `groups` also goes to a selector that holds
        rows out, and `keep` goes to the selector alone.
        """
        selector, estimator = clone(as_selector(self.selector)), clone(self.estimator)
        refuse_other_matrix(estimator, selector.metric)
        labels = _settle_target(selector, estimator, y)
        n_rows = labels.n_rows
        for name in [name for name in params if name.split("__")[-1] == WEIGHT]:
            if params[name] is None:
                del params[name]
                continue
            params[name] = np.asarray(params[name])
            if params[name].shape != (n_rows,):
                raise ValueError(
                    f"{name} has shape {params[name].shape}, but there are {n_rows} rows."
                )
        for_selector, for_estimator = self._routed(selector, params)
        can_weigh = hasattr(selector, "fit_resample_weighted") and selector._needs().gives_weights
        keyword = weight_keyword(estimator) if can_weigh else None
        if can_weigh and selector._needs().uses_weights:
            _move_weights({WEIGHT, keyword or WEIGHT}, for_estimator, for_selector)
        weights = None
        if keyword is not None:
            X_kept, y_kept, weights = selector.fit_resample_weighted(X, y, **for_selector)
        else:
            X_kept, y_kept = selector.fit_resample(X, y, **for_selector)
        if selector.unlabelled == "infer" and labels.labelled is not None:
            y_kept = in_form_of_y(selector.sample_labels_, labels.one_hot_width)
        rows, hidden = selector.sample_indices_, columns_to_hide(X, Options.of(selector))
        if hidden and not selector._uses_distance:  # any other selector has said so
            warn_of_identifiers(
                read_table(X, selector.categorical_features, selector.feature_weights).columns
            )
        params = {name: _of_kept_rows(value, rows, n_rows) for name, value in for_estimator.items()}
        if weights is not None:
            # The caller's weights are still here if the selector could not take them.
            weights = weights * params.pop(keyword or WEIGHT, 1.0)
            params |= weight_arguments(estimator, weights, y_kept)
        estimator.fit(_for_estimator(X_kept, rows, hidden, estimator), y_kept, **params)

        self._forget_fit()
        self.selector_, self.estimator_, self._hidden = selector, estimator, hidden
        self.sample_weight_ = weights
        if hasattr(estimator, "classes_"):
            self.classes_ = estimator.classes_
        for name in ("sample_indices_", "n_features_in_", "feature_names_in_"):
            if hasattr(selector, name):
                setattr(self, name, getattr(selector, name))
        return self

    def _routed(self, selector: Selector, params: _Params) -> tuple[_Params, _Params]:
        """The fit parameters of the selector, and those of the estimator."""
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            return routed["selector"]["fit"], routed["estimator"]["fit"]
        is_ours = "keep" in params and not has_fit_parameter(self.estimator, "keep")
        ours = {"keep": params.pop("keep")} if is_ours else {}
        if params.get("groups") is None:
            params.pop("groups", None)
        if "groups" not in params or not uses_groups(selector):
            return ours, params
        # A search for settings takes the groups of its splitter without naming them.
        is_search = hasattr(self.estimator, "cv") and hasattr(self.estimator, "refit")
        is_shared = is_search or has_fit_parameter(self.estimator, "groups")
        return ours | {"groups": params["groups"] if is_shared else params.pop("groups")}, params

    def get_metadata_routing(self) -> Any:
        """How scikit-learn passes metadata on, when its routing is enabled."""
        mapping = MethodMapping()
        for name in ("fit", *_PREDICTIONS):
            mapping.add(caller=name, callee=name)
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        router.add(estimator=self.estimator, method_mapping=mapping)
        only_fit = MethodMapping().add(caller="fit", callee="fit")
        return router.add(selector=as_selector(self.selector), method_mapping=only_fit)

    def predict(self, X: Any, **params: Any) -> Any:
        """The estimator's `predict`."""
        return self._call("predict", X, params)

    @available_if(_estimator_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any, **params: Any) -> Any:
        """The estimator's `predict_proba`."""
        return self._call("predict_proba", X, params)

    @available_if(_estimator_has("predict_log_proba"))  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any, **params: Any) -> Any:
        """The estimator's `predict_log_proba`."""
        return self._call("predict_log_proba", X, params)

    @available_if(_estimator_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any, **params: Any) -> Any:
        """The estimator's `decision_function`."""
        return self._call("decision_function", X, params)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of a classifier, or the R² of a regressor."""
        metric = r2_score if target_of(self.estimator) == "values" else accuracy_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def _call(self, name: str, X: Any, params: _Params) -> Any:
        check_is_fitted(self)
        if params and get_config()["enable_metadata_routing"]:
            params = process_routing(self, name, **params)["estimator"][name]
        frame, names = (
            as_frame(X) if self._hidden else None,
            getattr(self, "feature_names_in_", None),
        )
        if frame is not None and names is not None and list(frame.names) != list(names):
            # Identifiers are hidden by position, so the estimator might not notice.
            raise ValueError(
                "The feature names should match those that were passed during fit, in their "
                f"order: {listing(names)}."
            )
        X = _for_estimator(X, self.sample_indices_, self._hidden, self.estimator_)
        return getattr(self.estimator_, name)(X, **params)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if target_of(self.estimator) == "values":
            tags.estimator_type, tags.classifier_tags = "regressor", None
            tags.regressor_tags = RegressorTags()
        inner = get_tags(self.estimator).input_tags
        tags.input_tags.sparse = inner.sparse
        tags.input_tags.allow_nan = inner.allow_nan
        tags.input_tags.pairwise = is_word(getattr(self.selector, "metric", None), "precomputed")
        return tags


def _settle_target(selector: Any, estimator: Any, y: Any) -> Labels:
    """Have the selector read y as the estimator will. Return y as it reads it."""
    if selector._target_option() == "auto":
        selector.target = target_of(estimator) or "auto"
    labels = read_labels(y, selector.unlabelled, selector._target_option())
    if labels.classes.dtype.kind == "f" and (labels.classes % 1 != 0).any():
        read_labels(y, selector.unlabelled)  # refuses fractions as classes, as classifiers do
    return labels


def _move_weights(names: set[str], for_estimator: _Params, for_selector: _Params) -> None:
    """Give the selector the caller's weights, which its subset then stands for."""
    for name in names & for_estimator.keys():
        given = for_estimator.pop(name)
        if for_selector.get(WEIGHT) is None:
            for_selector[WEIGHT] = given
        elif not np.array_equal(for_selector[WEIGHT], given):
            raise ValueError(
                "Two different sets of row weights were given, but the subset can stand for only "
                "one. Pass sample_weight once."
            )


def _for_estimator(X: Any, kept: NDArray[np.intp], hidden: Sequence[int], estimator: Any) -> Any:
    """An estimator of precomputed distances wants only the columns of the rows it was fitted on."""
    return np.asarray(X)[:, kept] if is_pairwise(estimator) else hide_columns(X, hidden, estimator)


def _of_kept_rows(value: Any, kept: NDArray[np.intp], n_rows: int) -> Any:
    """As in scikit-learn, a parameter is taken to go by row if it is as long as X."""
    shape = getattr(value, "shape", None)
    if (
        shape is None
        and isinstance(value, Sized)
        and not isinstance(value, str | bytes | Mapping | Set)
    ):
        shape = (len(value),)
    return take_rows(value, kept) if shape and shape[0] == n_rows else value
