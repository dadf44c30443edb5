"""One data set, and the rules by which methods are measured on it."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from isel_rs._bare_selector import uses_groups
from isel_rs._dataset import Dataset
from isel_rs._handover import columns_to_hide, hide_columns, refuse_other_matrix
from isel_rs._inference import with_inferred_labels
from isel_rs._lazy import is_sparse
from isel_rs._messages import ClassShareWarning
from isel_rs._options import Options
from isel_rs._reading import read_features
from isel_rs._selector import AnyTargetSelector
from isel_rs._tables import FeatureMatrix, read_labels, take_rows, text_columns, with_text
from isel_rs._training import Training
from isel_rs.evaluation.lineup import Lineup, is_native
from isel_rs.evaluation.models import StockModel
from isel_rs.evaluation.protocol import Protocol
from isel_rs.evaluation.scores import LARGEST_CLASS, MEAN_VALUE, NO_SELECTION, Floats
from isel_rs.evaluation.splits import Rows, Splits

_LEAST_STEPS = 30


@contextmanager
def without_share_warnings() -> Iterator[None]:
    """The result reports lost classes once, so no fold need warn of them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ClassShareWarning)
        yield


class Problem:
    """A data set, read and checked once for all the folds, with the methods to measure on it."""

    def __init__(
        self, X: Any, y: Any, groups: Any, lineup: Lineup, protocol: Protocol, keep: Any = None
    ) -> None:
        self.X, self.lineup, self.protocol = X, lineup, protocol
        self.methods = {NO_SELECTION: None, **lineup.methods}
        options = replace(Options.of(lineup.common), progress=False)
        refuse_other_matrix(protocol.estimator, options.metric)
        if isinstance(protocol.estimator, StockModel) and options.is_precomputed:
            raise ValueError(f"Precomputed distances cannot train {protocol.estimator}.")
        labels = read_labels(y, options.unlabelled, protocol.target)
        if labels.has_classes != protocol.has_classes:
            raise ValueError('y seems to hold classes. If these are values, pass target="values".')
        self.constant = LARGEST_CLASS if labels.has_classes else MEAN_VALUE
        """The name of the rule that needs no features."""
        data = Dataset(read_features(X, options), labels, options)
        # Preparing all rows names any bad cell, warns once, and settles what scale="auto" means.
        # Only that scale reaches the folds.
        self.checks_scale = protocol.estimator is None or any(
            getattr(each, "_checks_scale", True) for each in lineup.methods.values()
        )
        scale = Training(data, check_scale=self.checks_scale).prepare().scale
        self.data = replace(data, groups=groups, keep=keep).with_options(scale=scale)
        self.splits = Splits(protocol.cv, labels, groups, lineup.seed, infers=options.infers_labels)

    def selector(self, name: str) -> Any:
        """A fresh copy of a method, for the caller's own use."""
        return self._copy(self.lineup.methods[name])

    def _copy(self, selector: Any) -> Any:
        """A copy that reads y as this problem does."""
        selector = clone(selector, safe=False)
        is_open = isinstance(selector, AnyTargetSelector) and selector.target == "auto"
        if is_open and self.protocol.target is not None:
            selector.target = "classes" if self.protocol.has_classes else "values"
        return selector

    def with_methods(self, methods: dict[str, Any]) -> "Problem":
        """The same rows and folds, with only these methods to measure."""
        other = copy.copy(self)
        other.methods = methods
        return other

    def is_weighted(self, selector: Any) -> bool:
        """Whether the model is trained on this method's weighted subset."""
        gives_weights = is_native(selector) and selector._needs().gives_weights
        return gives_weights and self.protocol.takes_weights

    def answers(self, rows: Rows, codes: NDArray[Any]) -> NDArray[Any]:
        """These rows of y: their values, or the classes that `codes` gives them."""
        values = self.splits.values
        return self.data.labels.classes[codes[rows]] if values is None else values[rows]

    def data_for(self, selector: Any) -> Dataset:
        """The data set, with its groups only if the method holds rows out."""
        return self.data if uses_groups(selector) else replace(self.data, groups=None)

    def features_for(self, selector: Any) -> FeatureMatrix:
        """What the method selects by: the features, with any free text that it compares."""
        features = self.data.features
        if not (is_native(selector) and (use := selector._text_use()).compares):
            return features
        text = text_columns(self.X, features.columns.identifiers)
        return with_text(self.X, features.columns, text, use) if text.any() else features

    def select_from_all(self, selector: Any) -> tuple[Rows, Floats]:
        """The rows that a method keeps of all that are labelled, and the weights by cell."""
        data = with_inferred_labels(self.data_for(selector))
        training = Training(data, check_scale=self.checks_scale).prepare()
        if is_native(selector):
            method = selector._method(self.data.labels)
            weights = training.weights
            if (features := self.features_for(selector)) is not data.features:
                training = Training(replace(data, features=features), check_scale=False).prepare()
            selection = training.select(method, weighted=self.is_weighted(selector))
            return training.kept(selection), weights
        codes = data.labels.by_row()
        return self.resample(selector, np.flatnonzero(codes >= 0), codes), training.weights

    def resample(self, sampler: Any, rows: Rows, codes: NDArray[Any]) -> Rows:
        """Those of `rows` that a sampler from outside the core keeps."""
        sampler = self._copy(sampler)
        groups = self.data_for(sampler).groups
        params = {} if groups is None else {"groups": take_rows(groups, rows)}
        X, y = self.raw(rows, rows, sampler), self.answers(rows, codes)
        with without_share_warnings():
            sampler.fit_resample(X, y, **params)
        positions = getattr(sampler, "sample_indices_", None)
        if positions is None or len(np.unique(positions)) < len(positions):
            raise TypeError("A selector must list each row that it keeps once in sample_indices_.")
        return np.sort(rows[positions])

    @cached_property
    def _hidden(self) -> list[int]:
        return columns_to_hide(self.X, self.data.options)

    def raw(self, rows: Rows, references: Rows, estimator: Any) -> Any:
        """Rows in the caller's container, without identifiers, or distances to `references`."""
        if self.data.options.is_precomputed:
            return self.data.features.values[np.ix_(rows, references)]
        return hide_columns(take_rows(self.X, rows), self._hidden, estimator)

    def columns_in_class_order(self) -> list[str]:
        """The columns in use that only rise or only fall, if the rows are sorted by class.

        Such a column may be an identifier or a time stamp, or a measurement that decides the class.
        """
        columns, codes = self.data.features.columns, self.data.labels.codes
        n_changes = np.count_nonzero(codes[1:] != codes[:-1])
        if (
            self.data.options.is_precomputed
            or not self.data.labels.has_classes
            or is_sparse(self.data.features.values)
            or n_changes > len(codes) / 20
        ):
            return []
        found, starts = [], columns.starts()
        for j in np.flatnonzero(columns.in_use() & ~columns.nominal & (np.diff(starts) == 1)):
            cells = self.data.features.values[:, starts[j]]
            steps = np.diff(cells[~np.isnan(cells)])
            fewer, more = sorted([np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)])
            if fewer == 0 and more >= _LEAST_STEPS:
                found.append(columns.describe(int(j)))
        return found
