"""The classifier that votes by the rows that it selected."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, clone
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from isel_rs._bare_selector import uses_groups
from isel_rs._dataset import Dataset
from isel_rs._estimator import Estimator
from isel_rs._help import plain_signature
from isel_rs._inference import with_inferred_labels
from isel_rs._messages import warn
from isel_rs._options import Options, Search, Unlabelled, is_word
from isel_rs._prototypes import Prototypes, voting
from isel_rs._reading import read_features
from isel_rs._selector import Selector
from isel_rs._tables import FeatureMatrix, read_labels, read_queries
from isel_rs._tables.labels import in_form_of_y
from isel_rs._training import Training
from isel_rs.classifiers.scale_choice import choose_scale
from isel_rs.methods import as_selector

if TYPE_CHECKING:
    from typing_extensions import Self

_DEFAULTS = Options()
# The options that take the place of the selector's, unless they are None.
_SHARED = ("unlabelled", "search", "recall")


@plain_signature
class PrototypeClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Select rows, then classify by the nearest of them, in the selector's own distance.

    Parameters
    ----------
    selector : Selector, str or None, default=None
        A selector or its name. Its options apply to prediction too. None keeps every row.
        Here `scale="auto"` also takes min-max if the training rows clearly vote better under it.
    n_neighbors : int, default=1
        The number of voters. A tied vote goes to the class with the nearest voter.
    weights : {"uniform", "distance"}, default="uniform"
        With "distance", a voter counts one over its distance, and any at distance 0 vote alone.
    unlabelled : {"error", "keep", "drop", "infer"} or None, default=None
        What becomes of rows with a missing label; None leaves it to the selector. Under "infer"
        they may vote, for the class of the rows around them, unless that is unsure.
    search : {"exact", "approximate"} or None, default=None
        As for `Selector`, in both selection and prediction. None leaves it to the selector.
    recall : float or None, default=None
        Likewise.

    Attributes
    ----------
    selector_ : Selector or None
        The fitted copy of `selector`.
    sample_indices_ : ndarray
        The positions of the training rows that vote, ascending.
    scale_ : str or None
        The scaling that was applied.
    recall_ : float
        The least recall that selection or prediction measured on a sample; 1.0 if both are exact.
    classes_ : ndarray
        The labels seen, which are the columns of `predict_proba`.
    inferred_indices_, inferred_labels_ : ndarray
        Under `unlabelled="infer"`, the rows that were given a label, kept or not, and those labels.
    sample_labels_ : ndarray
        Under `unlabelled="infer"`, the label of each row kept, be it the caller's or inferred.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray
        Only if every column has a name that is text.

    See Also
    --------
    SelectThenFit : Trains any other model on the rows kept.

    Examples
    --------
    MSS keeps the two rows at the border, 11 and 20, so the classes meet at 15.5.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [11], [20], [26], [33]], list("aaaaabbb")
    >>> model = isel.PrototypeClassifier(isel.MSS()).fit(X, y)
    >>> model.sample_indices_.tolist(), model.predict([[15], [16]]).tolist()
    ([4, 5], ['a', 'b'])
    """

    __module__ = "isel_rs.classifiers"  # a pickle names it, so every release must have it

    def __init__(
        self,
        selector: Selector | str | None = None,
        n_neighbors: int = 1,
        *,
        weights: Literal["uniform", "distance"] = "uniform",
        unlabelled: Unlabelled | None = None,
        search: Search | None = None,
        recall: float | None = None,
    ) -> None:
        self.selector = selector
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.unlabelled = unlabelled
        self.search = search
        self.recall = recall

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> "Self":
        """Select from X, and store the rows kept. `groups` is for an `AutoSelector`."""
        k = self.n_neighbors
        if isinstance(k, bool) or not isinstance(k, int | np.integer) or k < 1:
            raise ValueError(f"invalid n_neighbors: must be an integer, at least 1, but is {k!r}")
        if not any(is_word(self.weights, word) for word in ("uniform", "distance")):
            raise ValueError(
                f'invalid weights: must be "uniform" or "distance", but is {self.weights!r}'
            )
        selector = None if self.selector is None else clone(as_selector(self.selector))
        if selector is None and groups is not None:
            raise ValueError("invalid groups: there is no selector to hold rows out.")
        common = selector or Selector()
        for name in _SHARED:
            if getattr(self, name) is not None:
                setattr(common, name, getattr(self, name))
        options = Options.of(common)
        features = read_features(X, options)
        target = None if selector is None else selector._target_option()
        if target == "values":
            raise ValueError('A classifier needs classes, but its selector has target="values".')
        labels = read_labels(y, options.unlabelled, target if target == "classes" else None)
        if selector is not None:
            seed = selector._draw_seed()
            method = selector._method(labels, seed)  # first, so that a wrong setting costs no time
        data = Dataset(features, labels, options, groups)
        data = data.with_options(scale=choose_scale(data, voting(k, self.weights)))
        data = with_inferred_labels(data)
        check_scale = selector is None or selector._uses_distance
        training, kept = Training(data, check_scale=check_scale).prepare(), None
        if selector is not None:
            selector.scale = data.options.scale
            selector._select(training, method, seed, searches_later=True)
            kept = selector.sample_indices_
        if getattr(y, "shape", ())[1:] == (1,):
            message = "A column-vector y was passed when a 1d array was expected."
            warn(message, DataConversionWarning)
        prototypes = Prototypes.of(training, features, kept)
        if options.is_approximate:  # a first vote tunes the search
            first = FeatureMatrix(features.values[prototypes.rows[:1]], features.columns)
            prototypes.vote(first, k, options, context=training.context)

        self._forget_fit()
        self._record_columns(features.columns)
        self.selector_ = selector
        self.sample_indices_ = np.sort(prototypes.rows)
        self.recall_ = options.reached_recall(type(self).__name__, *training.recalls())
        self.classes_ = training.labels.classes
        if options.infers_labels:
            self._record_inferred(training.labels, self.sample_indices_)
        self._one_hot_width = training.labels.one_hot_width
        self._prototypes = prototypes
        return self

    @property
    def scale_(self) -> str | None:
        scale = self._prototypes.searcher.index.scale()
        return None if scale == "none" else scale

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row; one-hot rows if the training labels were."""
        winners = self._vote(X)
        return in_form_of_y(self.classes_[winners], self._one_hot_width)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the votes.

        The winner of a tied vote gets the next larger float, so that the largest share is always
        that of the class which `predict` returns.
        """
        return self._vote(X, as_shares=True)

    def _vote(self, X: Any, *, as_shares: bool = False) -> NDArray[Any]:
        if "_prototypes" not in vars(self):
            check_is_fitted(self, "_prototypes")
        prototypes, options = self._prototypes, self._options()
        queries = read_queries(X, prototypes.searcher.columns, type(self).__name__)
        return prototypes.vote(
            queries, self.n_neighbors, options, self.weights, as_shares=as_shares
        )

    def _options(self) -> Options:
        if self.selector_ is not None:
            return Options.of(self.selector_)
        if self.search is None:
            return _DEFAULTS
        return Options(search=self.search, recall=self.recall or _DEFAULTS.recall)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_prototypes" in state:
            state["_prototypes"] = self._prototypes.to_arrays()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        added = {"weights": "uniform", **dict.fromkeys(_SHARED)}  # which older pickles lack
        super().__setstate__(added | state)
        if "_prototypes" in state:
            stored, n_classes = state["_prototypes"], len(self.classes_)
            self._prototypes = Prototypes.from_arrays(stored, n_classes, self._options())

    def get_metadata_routing(self) -> Any:
        """Unless told otherwise, it asks for `groups` only if its selector uses them."""
        request = super().get_metadata_routing()
        if request.fit.requests["groups"] is None:
            wanted = self.selector is not None and uses_groups(as_selector(self.selector))
            request.fit.add_request(param="groups", alias=wanted)
        return request

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        options = self.selector if isinstance(self.selector, Selector) else Selector()
        accepted = get_tags(options).input_tags
        tags.input_tags.sparse = accepted.sparse
        tags.input_tags.allow_nan = accepted.allow_nan
        tags.input_tags.pairwise = tags.input_tags.positive_only = accepted.pairwise
        return tags
