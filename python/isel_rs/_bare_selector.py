"""A selector without scikit-learn, which takes a second to import."""

import json
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, make_dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from isel_rs import _core
from isel_rs._bridge import to_json
from isel_rs._catalogue import CATALOGUE, Needs
from isel_rs._class_shares import warn_of_cut_shares
from isel_rs._dataset import Dataset
from isel_rs._execution import Progress, draw_seed
from isel_rs._explain import explanation
from isel_rs._fitted import Fitted
from isel_rs._help import plain_signature
from isel_rs._inference import with_inferred_labels
from isel_rs._messages import warn_of_overlap
from isel_rs._options import (
    CategoricalFeatures,
    FeatureWeights,
    Metric,
    Options,
    RandomState,
    RowOrder,
    Scale,
    Search,
    Unlabelled,
    is_word,
)
from isel_rs._reading import read_contents, read_features
from isel_rs._tables import Labels, read_labels, take_rows
from isel_rs._tables.free_text import TextUse, text_use
from isel_rs._tables.labels import check_target
from isel_rs._tables.row_arguments import read_weights
from isel_rs._training import Training

if TYPE_CHECKING:
    from typing_extensions import Self

_Rows = TypeVar("_Rows")
_Targets = TypeVar("_Targets")


@plain_signature
@dataclass(kw_only=True, eq=False, repr=False)
class BareSelector(Fitted):
    """The options and the fitting of `Selector`, which documents them and is an estimator."""

    metric: Metric = "euclidean"
    scale: Scale = "auto"
    categorical_features: CategoricalFeatures = "from_dtype"
    feature_weights: FeatureWeights = None
    search: Search = "exact"
    recall: float = 0.95
    sampling_strategy: str | Sequence[Hashable] = "all"
    min_per_class: int = 1
    row_order: RowOrder = "canonical"
    unlabelled: Unlabelled = "error"
    random_state: RandomState = 0
    n_jobs: int | None = -1
    progress: Progress = "auto"

    _name: ClassVar[str]
    """The method's name in the core's catalogue."""
    _own_options: ClassVar[tuple[str, ...]] = ()

    @property
    def _uses_distance(self) -> bool:
        return self._reads != "nothing"

    @property
    def _checks_scale(self) -> bool:
        """Whether the units of the columns matter to the method."""
        return self._reads not in ("nothing", "cells")

    @property
    def _reads(self) -> str:
        """What a fit reads of the cells. Inferring labels takes distances, whatever the method."""
        if not hasattr(self, "_name") or is_word(self.unlabelled, "infer"):
            return "distances"
        return CATALOGUE[self._name].needs.reads

    def _text_use(self) -> TextUse:
        """Whether free text counts, as it does if this method or a stage seeks exact duplicates."""
        thresholds, is_shared = [], is_word(self.unlabelled, "infer")
        for name, settings in _stages(self._name, self._settings(None)):
            if name == "Deduplicator":
                thresholds.append(settings.get("threshold", 0))
            elif CATALOGUE[name].needs.reads != "nothing":
                is_shared = True
        if thresholds and is_word(self.feature_weights, "select"):
            return TextUse.OVERLOOKED  # weights are learned from what makes rows alike
        return text_use(self.metric, thresholds, is_shared=is_shared)

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        groups: Any = None,
        sample_weight: Any = None,
        keep: Any = None,
    ) -> "Self":
        """Select rows, and record their positions in `sample_indices_`.

        A method that cannot honour one of the keywords refuses it.

        Parameters
        ----------
        X : array, data frame or sparse matrix
        y : array or column
            Each row's class. A selector with the option `target` also takes values, or None.
        groups : array or column
            Each row's group, such as its customer. `AutoSelector` holds out whole groups.
        sample_weight : array or column
            How much each row counts. For `CoresetSelector`, `CoverageSelector`, `BudgetSelector`
            and `RandomSelector`.
        keep : positions or a mask
            Rows that must stay, and count toward the size. For the same four.
        """
        self._fit(X, y, self._draw_seed(), groups=groups, sample_weight=sample_weight, keep=keep)
        return self

    def fit_resample(
        self,
        X: _Rows,
        y: _Targets = None,  # type: ignore[assignment]
        *,
        groups: Any = None,
        sample_weight: Any = None,
        keep: Any = None,
    ) -> tuple[_Rows, _Targets]:
        """Select rows, and return those of X and y untouched, in their order and containers."""
        given = {"groups": groups, "sample_weight": sample_weight, "keep": keep}
        # A subclass's fit may not take them.
        self.fit(X, y, **{name: value for name, value in given.items() if value is not None})
        return self._resampled(X, y)

    def _resampled(self, X: _Rows, y: _Targets) -> tuple[_Rows, _Targets]:
        rows = self.sample_indices_
        return take_rows(X, rows), y if y is None else take_rows(y, rows)

    def explain(
        self,
        X: Any,
        y: Any = None,
        *,
        groups: Any = None,
        sample_weight: Any = None,
        keep: Any = None,
    ) -> Any:
        """Fit, and say why each row stayed or went.

        After an earlier fit, it repeats that fit's random draws, even with `random_state=None`.

        Returns
        -------
        table
            A data frame like X, or else a NumPy record array, with these columns: `kept`;
            `reason`; `representative`, the position of the nearest kept row of the same class, or
            -1; and `score`, the method's own, or NaN.
        """
        seed = self._seed_to_explain()
        fitted = self._fit(X, y, seed, groups=groups, sample_weight=sample_weight, keep=keep)
        return self._explanation(X, *fitted)

    def _seed_to_explain(self) -> int:
        repeats = hasattr(self, "seed_") and not isinstance(self.random_state, Integral)
        return self.seed_ if repeats else self._draw_seed()

    def _explanation(self, X: Any, training: Training, selection: _core.Selection) -> Any:
        representatives = training.representatives(selection)
        return explanation(X, training.labels, self.sample_indices_, selection, representatives)

    def _target_option(self) -> str | None:
        """What `read_labels` is to take y for. None if the method needs classes."""
        target: str | None = getattr(self, "target", None)
        check_target(target)
        return None if target is None or (target == "auto" and self._needs().classes) else target

    def _read_target(self, y: Any, n_rows: int) -> Labels:
        """`n_rows` matters only if there is no target."""
        target = self._target_option()
        if y is None and target == "auto":
            return Labels.none(n_rows)
        return read_labels(y, self.unlabelled, target)

    def _fit(
        self, X: Any, y: Any, seed: int, *, weighted: bool = False, **row_arguments: Any
    ) -> tuple[Training, _core.Selection]:
        options, labels = Options.of(self), self._read_target(y, 0)
        method = self._method(labels, seed)  # first, so that a wrong setting costs no time
        if self._uses_distance:
            features = read_features(X, options, self._text_use())
        else:
            features = read_contents(X, options)
        if y is None:
            labels = Labels.none(features.values.shape[0])
        data = with_inferred_labels(Dataset(features, labels, options, **row_arguments))
        training = Training(data, check_scale=self._checks_scale)
        del features, data  # a converted copy of X is freed before the core's work begins
        return training, self._select(training.prepare(), method, seed, weighted=weighted)

    def _subset_weights(
        self, training: Training, selection: _core.Selection, sample_weight: Any = None
    ) -> NDArray[np.float64]:
        # An unlabelled row that is kept stands for itself alone.
        own = np.ones(training.labels.n_rows) if sample_weight is None else sample_weight
        weights = read_weights(own, Labels.none(training.labels.n_rows)).copy()
        weights[training.kept(selection)] = selection.weights()
        return weights[self.sample_indices_]

    def _select(
        self,
        training: Training,
        method: _core.Method,
        seed: int,
        *,
        weighted: bool = False,
        searches_later: bool = False,
    ) -> _core.Selection:
        """Run the method, which was built with this seed, and record the fitted attributes.

        With `searches_later`, it is the caller that warns if no search was approximate.
        """
        labels, selection = training.labels, training.select(method, weighted=weighted)
        rows = training.kept(selection)
        if self.unlabelled == "keep" and labels.labelled is not None:
            is_kept = np.ones(labels.n_rows, bool)
            is_kept[labels.labelled] = False
            is_kept[rows] = True
            rows = np.flatnonzero(is_kept)
        self._forget_fit()
        self._record_columns(training.columns)
        self.sample_indices_: NDArray[np.intp] = rows
        self.reduction_: float = 1 - len(rows) / labels.n_rows
        if labels.has_classes:
            self.classes_ = labels.classes
            self.sampling_strategy_ = _kept_by_class(labels, selection)
            if self.unlabelled == "infer":
                self._record_inferred(labels, rows)
        if (ranking := selection.ranking()) is not None:
            self.ranking_ = labels.callers_rows(ranking)
        self.feature_weights_ = training.columns.by_column(training.weights)
        self.scale_ = training.scale
        self.seed_: int = seed
        # The 1.0 prevents the warning that approximate search gained nothing.
        recalls = *training.recalls(), 1.0 if searches_later else None
        self.recall_: float = training.options.reached_recall(self._name, *recalls)
        self.details_ = self._details(json.loads(selection.details_json()))
        for name, value in self.details_.items():
            if not hasattr(self, f"{name}_"):
                setattr(self, f"{name}_", value)
        stages = self.details_.get("stages", ())
        methods = [self._name, *(stage["method"] for stage in stages)]
        if any(details.get("overlaps") for details in (self.details_, *stages)):
            warn_of_overlap()
        warn_of_cut_shares(methods, self.sampling_strategy, labels, selection.indices())
        return selection

    def _method(self, labels: Labels, seed: int | None = None) -> _core.Method:
        """The method with its settings and safeguards, as checked by the core."""
        if not hasattr(self, "_name"):
            raise TypeError("Selector is a base class. Use a method such as isel.ENN().")
        strategy: Any = self.sampling_strategy
        if not isinstance(strategy, str):
            strategy = {"classes": self._listed_classes(labels)}
        rules = {
            "sampling_strategy": strategy,
            "min_per_class": self.min_per_class,
            "seed": self._draw_seed() if seed is None else seed,
        }
        return _core.Method(self._name, to_json(self._settings(labels)), to_json(rules))

    def _needs(self) -> Needs:
        """What the method needs with these settings."""
        method = _core.Method(self._name, to_json(self._settings(None)), "{}")
        return Needs(**json.loads(method.needs_json()))

    def _settings(self, labels: Labels | None) -> dict[str, Any]:
        """The fields of the method's Rust struct, where a class is its code.

        Without labels, the fields that can name classes are left out.
        """
        settings = {name: getattr(self, name) for name in self._own_options}
        if labels is None:
            return {name: settings[name] for name in settings.keys() - {"protected_class", "size"}}
        if settings.get("protected_class") is not None:
            code = labels.code_of(settings["protected_class"], "protected_class")
            settings["protected_class"] = code
        if is_word(settings.get("size"), "balanced") and not labels.has_classes:
            raise ValueError('size "balanced" needs classes, but the rows have none.')
        if isinstance(settings.get("size"), Mapping):
            counts = settings["size"].items()
            settings["size"] = {labels.code_of(label, "size"): count for label, count in counts}
        return settings

    def _details(self, details: dict[str, Any]) -> dict[str, Any]:
        """The method's findings, as the user should see them."""
        return details

    def _listed_classes(self, labels: Labels) -> list[int]:
        listed = self.sampling_strategy
        if isinstance(listed, Mapping) or not np.iterable(listed):
            raise ValueError(
                'sampling_strategy must be "all", "majority", "not minority", "not majority" or a '
                f"list of classes; got {listed!r}. To set how many rows stay, pass size to "
                "BudgetSelector or RandomSelector."
            )
        return [labels.code_of(label, "sampling_strategy") for label in listed]

    def _draw_seed(self) -> int:
        return draw_seed(self.random_state)


def _stages(name: str, settings: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The method itself, or the stages of a chain and of any chain in it."""
    if name != "Chain":
        yield name, settings
    for stage in settings.get("selectors", ()):
        yield from _stages(stage["method"], stage["settings"])


def _kept_by_class(labels: Labels, selection: _core.Selection) -> dict[Any, int]:
    """How many rows each class kept, except the classes that were protected as a whole."""
    names = labels.class_list()
    at_risk = labels.codes[selection.reasons() != _core.REASONS.index("protected")]
    kept = np.bincount(labels.codes[selection.indices()], minlength=len(names)).tolist()
    return {names[code]: kept[code] for code in np.flatnonzero(np.bincount(at_risk)).tolist()}


def uses_groups(selector: Any) -> bool:
    """Whether it holds rows out. The other selectors refuse groups."""
    return isinstance(selector, BareSelector) and selector._needs().uses_groups


def bare_selector(name: str, settings: dict[str, Any]) -> BareSelector:
    """The core's method of that name. Its own options that are not given keep the core's values."""
    if not CATALOGUE[name].needs.classes:
        settings = {"target": "auto", **settings}
    extra = tuple(settings.keys() - {field.name for field in fields(BareSelector)})
    declared = {"_name": name, "_own_options": tuple(set(extra) - {"target"})}
    method = make_dataclass(name, extra, bases=(BareSelector,), namespace=declared, eq=False)
    selector: BareSelector = method(**settings)
    return selector
