"""The base class of every selector."""

import inspect
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils import TargetTags

from isel_rs._bare_selector import BareSelector
from isel_rs._catalogue import CATALOGUE
from isel_rs._estimator import Estimator, SamplerInputTags, SamplerTags, SelectorTags
from isel_rs._help import plain_signature, with_shared_help
from isel_rs._options import is_word

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda decorator: decorator


NOT_REQUESTED = {"groups": False, "sample_weight": False, "keep": False}
_Rows = TypeVar("_Rows")
_Class = TypeVar("_Class", bound="type[Selector]")


@plain_signature
@dataclass(kw_only=True, eq=False, repr=False)
class Selector(BareSelector, OneToOneFeatureMixin, Estimator):  # type: ignore[misc]
    """The base class of every selector.

    Other Parameters
    ----------------
    metric : {"euclidean", "manhattan", "cosine", "hvdm", "precomputed"}, default="euclidean"
        Euclidean distance becomes HEOM where there are nominal columns or missing values.
    scale : {"auto", "minmax", "standard", None}, default="auto"
        "auto" takes numeric data as given, and is "minmax" beside nominal or date columns.
    categorical_features : "from_dtype", or indices, names or a mask, default="from_dtype"
        The nominal columns; by default those of text, categories and booleans.
    feature_weights : array, dict by column, "select" or None, default=None
        0 leaves a column out, and "select" learns the weights. An identifier column is left out
        unless it is given a weight.
    search : {"exact", "approximate"}, default="exact"
        "approximate" is far quicker on many wide rows, and misses a few of their neighbours.
    recall : float, default=0.95
        The share of the true neighbours that an approximate search must find.
    sampling_strategy : str or list of labels, default="all"
        The classes that may lose rows: "all", "majority", "not minority" (or "auto"),
        "not majority", or those listed.
    min_per_class : int, default=1
        A class left with fewer rows gets rows back.
    row_order : {"canonical", "given"}, default="canonical"
        What breaks ties: an order that depends only on the rows' content, or the caller's.
    unlabelled : {"error", "keep", "drop", "infer"}, default="error"
        What becomes of rows with a missing label. Under "infer" they take part with the class of
        the rows around them, and are dropped if that is unsure. Otherwise they never vote.
    random_state : int, NumPy generator or None, default=0
        None takes fresh entropy.
    n_jobs : int, default=-1
        The number of threads; -1 is the cores that this process may use, and None is up to joblib.
    progress : "auto", bool or callable, default="auto"
        "auto" shows a bar on long runs in a terminal or notebook. A callable is given
        (stage, done, total) on the calling thread, and stops the run by raising.

    Attributes
    ----------
    sample_indices_ : ndarray
        The positions of the rows kept, ascending.
    reduction_ : float
        The fraction of the rows that was removed.
    classes_ : ndarray
        The labels seen.
    sampling_strategy_ : dict
        For each class that was allowed to lose rows, the number that it kept.
    inferred_indices_, inferred_labels_ : ndarray
        Under `unlabelled="infer"`, the rows that were given a label, kept or not, and those labels.
    sample_labels_ : ndarray
        Under `unlabelled="infer"`, the label of each row kept, be it the caller's or inferred.
    feature_weights_ : ndarray
        The weight of each column, with 0 for an identifier.
    scale_ : str or None
        The scaling that was applied.
    seed_ : int
        The `random_state` that repeats this run.
    recall_ : float
        The least recall that any of its searches measured on a sample; 1.0 if all were exact.
    details_ : dict
        What else the method found. Each entry is an attribute too, with "_" after its name.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray
        Only if every column has a name that is text.

    Examples
    --------
    Every selector is used alike. Here ENN removes the "b" at 3, which is row 2.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> selector = isel.ENN()
    >>> X_kept, y_kept = selector.fit_resample(X, y)
    >>> selector.sample_indices_.tolist(), selector.reduction_
    ([0, 1, 3, 4, 5, 6, 7], 0.125)
    >>> str(selector.explain(X, y)["reason"][2])
    'noise'
    """

    _sampling_type: ClassVar[str] = "clean-sampling"
    """Tells imbalanced-learn's ensembles that they may ask for classes, but not for counts."""
    # A method must not be routed what is meant for a splitter or a model, unless the user asks.
    __metadata_request__fit: ClassVar = NOT_REQUESTED
    __metadata_request__fit_resample: ClassVar = NOT_REQUESTED

    def __sklearn_tags__(self) -> SelectorTags:
        precomputed = is_word(self.metric, "precomputed")
        tags = SelectorTags(estimator_type="sampler", target_tags=TargetTags(required=True))
        tags.sampler_tags = SamplerTags()
        tags.non_deterministic = self.random_state is None
        tags.input_tags = SamplerInputTags()
        tags.input_tags.pairwise = precomputed
        tags.input_tags.sparse = not precomputed
        is_heterogeneous = not (precomputed or is_word(self.metric, "cosine"))
        tags.input_tags.allow_nan = tags.input_tags.string = is_heterogeneous
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class AnyTargetSelector(Selector):
    """A selector that also takes values for y, or no y at all.

    Other Parameters
    ----------------
    target : {"auto", "classes", "values"}, default="auto"
        What y holds. "auto" takes fractions, and whole numbers that look like amounts, for values.
        Without classes, `classes_` and `sampling_strategy_` are not set.
    """

    target: Literal["auto", "classes", "values"] = "auto"

    def __sklearn_tags__(self) -> SelectorTags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = CATALOGUE[self._name].needs.classes
        return tags


@plain_signature
class WeightedResampling:
    """For a selector that can give weights."""

    def fit_resample_weighted(
        self: Any, X: _Rows, y: Any = None, *, sample_weight: Any = None, keep: Any = None
    ) -> tuple[_Rows, Any, NDArray[np.float64]]:
        """Select a weighted subset, and return its rows of X and y, and their weights.

        The weights add up to the number of rows, or to `sample_weight`, in each class. The subset
        favours hard rows, so a model that is trained on it without them is biased.
        """
        given = {"sample_weight": sample_weight, "keep": keep}
        fitted = self._fit(X, y, self._draw_seed(), weighted=True, **given)
        X_kept, y_kept = self._resampled(X, y)
        return X_kept, y_kept, self._subset_weights(*fitted, sample_weight)


METHOD_CLASSES: dict[str, type[Selector]] = {}
"""The classes that `method` has made, by name. Importing `isel_rs.methods` makes them all."""


@dataclass_transform(eq_default=False)
def method(cls: _Class) -> _Class:
    """Make a selector class of the core's method with the same name.

    The class declares each of the method's options, and describes it in its docstring. They come
    before the keywords of `Selector`. The defaults in force are the core's: the class repeats them
    only for editors, which cannot ask the core, and a test holds the two equal.
    """
    cls._name = cls.__name__
    cls._own_options = tuple(name for name in inspect.get_annotations(cls) if name[0] != "_")
    defaults, own_help = CATALOGUE[cls._name].defaults, inspect.cleandoc(cls.__doc__ or "")
    if set(cls._own_options) != defaults.keys():
        raise TypeError(f"{cls._name} must declare the core's options: {', '.join(defaults)}.")
    for name, value in defaults.items():
        default = tuple(value) if isinstance(value, list) else value
        setattr(cls, name, default)
        shown = repr(default).replace("'", '"')
        own_help = re.sub(rf"(?m)^{name} : .*", rf"\g<0>, default={shown}", own_help)
    bases = (base for base in (AnyTargetSelector, Selector) if issubclass(cls, base))
    cls.__doc__ = with_shared_help(own_help, *(base.__doc__ for base in bases))
    dataclass(eq=False, repr=False)(cls)
    METHOD_CLASSES[cls._name] = cls
    return plain_signature(cls)
