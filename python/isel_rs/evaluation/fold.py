"""One fold: select among its training rows, train a model on those kept, and test it."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor

from isel_rs._inference import with_inferred_labels
from isel_rs._options import is_word
from isel_rs._prototypes import Prototypes
from isel_rs._tables import FeatureMatrix, take_rows
from isel_rs._training import Training
from isel_rs._weighting import weight_arguments
from isel_rs.evaluation.lineup import is_native
from isel_rs.evaluation.models import StockModel, cells_of, limited_threads
from isel_rs.evaluation.problem import Problem, without_share_warnings
from isel_rs.evaluation.protocol import Protocol
from isel_rs.evaluation.scored_classifier import NearestRows, ScoredClassifier
from isel_rs.evaluation.scores import Floats, Trial, tally
from isel_rs.evaluation.scoring import score
from isel_rs.evaluation.splits import Rows
from isel_rs.methods.search import RandomSelector

_Result = TypeVar("_Result")


def _timed(work: Callable[[], _Result]) -> tuple[_Result, Floats]:
    """The result, and the seconds that it took on the clock and on the CPU."""
    start = np.array([time.perf_counter(), time.process_time()])
    result = work()
    return result, np.array([time.perf_counter(), time.process_time()]) - start


def flipped(codes: NDArray[Any], share: float, generator: np.random.Generator) -> NDArray[Any]:
    """A copy in which that share of the rows has another of the classes present, each as likely."""
    present, positions = np.unique(codes, return_inverse=True)
    rows = generator.choice(len(codes), round(share * len(codes)), replace=False)
    positions[rows] += generator.integers(1, len(present), len(rows))
    return present[positions % len(present)]


@dataclass(frozen=True)
class Subset:
    """The training rows that a method kept, and the time that it took."""

    rows: Rows
    times: Floats
    weights: Floats | None = None


class Fold:
    """The trials of one fold. Row numbers are positions in the caller's X."""

    def __init__(self, problem: Problem, number: int, train: Rows, test: Rows) -> None:
        self._problem, self._test = problem, test
        generator = np.random.default_rng([problem.lineup.seed, number])
        self._random_seed = int(generator.integers(2**63))
        self._codes = problem.splits.codes.copy()
        visible, train = train, train[self._codes[train] >= 0]
        if share := problem.protocol.label_noise:
            self._codes[train] = flipped(self._codes[train], share, generator)
        # To the core, the rows outside the training fold are unlabelled, so it never sees them.
        codes = self._codes[train].astype(np.uint32)
        self._labels = replace(problem.data.labels, codes=codes, labelled=train)
        if problem.splits.values is not None:
            self._labels = replace(self._labels, values=problem.splits.values[train])
        if len(train) < len(visible):
            self._labels = with_inferred_labels(
                replace(problem.data, labels=self._labels), visible
            ).labels
            inferred = self._labels.by_row()
            train = np.flatnonzero(inferred >= 0)
            self._codes[train] = inferred[train]
        self._train = train
        self._all_codes = np.arange(len(self._labels.classes))

    def trial(self, selector: Any) -> Trial:
        """Measure a method; None is no selection."""
        return self.measure(self.select(selector), self._problem.protocol)

    def random_rival(self, selector: Any, kept_by_class: Sequence[int]) -> RandomSelector:
        """Picks a random subset as large as the one that the method kept."""
        size: Any = sum(kept_by_class)
        spares = not is_word(getattr(selector, "sampling_strategy", "all"), "all")
        if spares and self._labels.has_classes:
            # A method that spares some classes is matched class by class.
            names, present = self._labels.class_list(), np.unique(self._labels.codes).tolist()
            size = {names[code]: kept_by_class[code] for code in present}
        return RandomSelector(size=size, min_per_class=0, random_state=self._random_seed)

    def constant_trial(self, protocol: Protocol) -> Trial:
        """Measure the rule that needs no rows: the largest training class, or the mean."""
        nothing = Subset(self._train[:0], np.zeros(2))
        return self._tested(self._constant(self._train), self._all_codes, nothing, 0.0, protocol)

    def select(self, selector: Any) -> Subset:
        if selector is None:
            return Subset(self._train, np.zeros(2))
        if not is_native(selector):
            rows, times = _timed(lambda: self._problem.resample(selector, self._train, self._codes))
            return Subset(rows, times)
        method, weighted = selector._method(self._labels), self._problem.is_weighted(selector)
        data = self._problem.data_for(selector)
        # `keep` binds the methods, but not the random subsets that they are compared with.
        keep = data.keep if selector in self._problem.methods.values() else None
        features = self._problem.features_for(selector)
        is_usual = features is data.features and data.groups is None and keep is None
        if self._problem.protocol.share_work and is_usual:
            training, preparing = self._prepared
        else:
            training, preparing = self._prepare(features, data.groups, keep)
        selection, selecting = _timed(lambda: training.select(method, weighted=weighted))
        weights = selection.weights() if weighted else None
        return Subset(training.kept(selection), preparing + selecting, weights)

    def kept_by_class(self, subset: Subset) -> list[int]:
        counts = np.bincount(self._codes[subset.rows], minlength=len(self._all_codes))
        return list(map(int, counts))

    def measure(self, subset: Subset, protocol: Protocol) -> Trial:
        """Train the protocol's model on the subset, and test it."""
        threads: AbstractContextManager[None] = nullcontext()
        if protocol.estimator is None:
            _ = self._prepared  # built now, so that it does not count as training time
        elif isinstance(protocol.estimator, StockModel):
            threads = limited_threads(len(subset.rows), self._problem.data.options.n_jobs)
        with threads:
            (model, names), times = _timed(lambda: self._trained(subset, protocol))
            return self._tested(model, names, subset, float(times[0]), protocol)

    def _prepare(
        self, features: FeatureMatrix, groups: Any = None, keep: Any = None
    ) -> tuple[Training, Floats]:
        if keep is not None:
            keep = self._train[keep[self._train]]
        data = replace(
            self._problem.data, features=features, labels=self._labels, groups=groups, keep=keep
        )
        return _timed(lambda: Training(data, check_scale=self._problem.checks_scale).prepare())

    @cached_property
    def _prepared(self) -> tuple[Training, Floats]:
        return self._prepare(self._problem.data.features)

    def _coded(self, rows: Rows) -> NDArray[Any]:
        """The rows' class codes, or their values."""
        values = self._problem.splits.values
        return self._codes[rows] if values is None else values[rows]

    def _constant(self, rows: Rows) -> Any:
        kind = DummyClassifier if self._labels.has_classes else DummyRegressor
        return kind().fit(np.zeros((len(rows), 1)), self._coded(rows))

    def _trained(self, subset: Subset, protocol: Protocol) -> tuple[Any, NDArray[Any]]:
        """The fitted model, and its name for each class."""
        features, rows, names = self._problem.data.features, subset.rows, self._all_codes
        if protocol.estimator is None:
            training = self._prepared[0]
            voters = Prototypes.of(training, features, rows)
            options = replace(training.options, progress=False)
            return NearestRows(voters, protocol.n_neighbors, options, len(names)), names
        if self._labels.has_classes and len(np.unique(self._codes[rows])) == 1:
            return self._constant(rows), names  # most classifiers refuse a single class
        if isinstance(protocol.estimator, StockModel):
            kept = features.take(rows)
            model = protocol.estimator.build(kept, self._labels)
            X, y = cells_of(kept), self._coded(rows)
        else:
            model, names = clone(protocol.estimator, safe=False), self._labels.classes
            X, y = self._problem.raw(rows, rows, model), self._problem.answers(rows, self._codes)
        weights = {} if subset.weights is None else weight_arguments(model, subset.weights, y)
        with without_share_warnings():
            model.fit(X, y, **weights)
        return model, names

    def _queries(self, model: Any, kept: Rows, protocol: Protocol) -> Any:
        """The test rows, in the form that the model takes."""
        problem, test = self._problem, self._test
        if isinstance(model, NearestRows):
            is_seen = protocol.scoring.function is not None
            return take_rows(problem.X, test) if is_seen else problem.data.features.take(test)
        if isinstance(protocol.estimator, StockModel):
            return cells_of(problem.data.features.take(test))
        if not len(kept) and protocol.scoring.function is None:
            return np.zeros((len(test), 1))
        return problem.raw(test, kept, protocol.estimator)

    def _tested(
        self,
        model: Any,
        own_names: NDArray[Any],
        subset: Subset,
        seconds: float,
        protocol: Protocol,
    ) -> Trial:
        labels, X = self._labels, self._queries(model, subset.rows, protocol)
        y, n_classes = self._coded(self._test), len(labels.classes)
        counts, may_lack = [[len(y)], [], []], len(y) < 2
        if labels.has_classes:
            names = protocol.scoring.class_names(labels)
            classifier, answers = ScoredClassifier(model, own_names, names), model.predict(X)
            codes = answers if own_names is self._all_codes else classifier.codes(answers)
            counts = tally(y, codes, n_classes)
            model, y, may_lack = classifier.for_scorer(), names[y], min(counts[0]) == 0
        scorers = protocol.scoring.scorers(labels).items()
        return Trial(
            actual=counts[0],
            predicted=counts[1],
            correct=counts[2],
            n_train=len(self._train),
            n_kept=len(subset.rows),
            seconds=float(subset.times[0]),
            cpu_seconds=float(subset.times[1]),
            kept_by_class=self.kept_by_class(subset),
            training_seconds=seconds,
            scored={n: score(n, each, model, X, y, may_lack=may_lack) for n, each in scorers},
        )
