"""What is measured in one fold, and the measures that follow from the folds together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isel_rs._help import plain_signature
from isel_rs._messages import listing, suggestion

Floats = NDArray[np.float64]

NO_SELECTION = "no selection"
LARGEST_CLASS = "always the largest class"
MEAN_VALUE = "always the mean"
CONSTANTS = (LARGEST_CLASS, MEAN_VALUE)
QUALITIES = ("accuracy", "balanced_accuracy", "kappa")
TIMES = ("seconds", "cpu_seconds", "training_seconds")
COSTS = ("reduction", *TIMES)
"""Every other measure says how well the model predicts."""
SHOWN_COSTS = ("reduction", "seconds", "training_seconds")
# A smaller fall in a class's correct test rows is put down to chance.
_LEAST_ROWS_LOST = 3


def random_name(method: str) -> str:
    return f"random, as many as {method}"


def check_measure(measure: str, known: Sequence[str]) -> str:
    if measure not in known:
        raise ValueError(
            f"The measure must be one of {listing(known)}; got {measure!r}."
            + suggestion(measure, known)
        )
    return measure


@dataclass(frozen=True)
class Trial:
    """One method in one fold. The first three lists count test rows, by class.

    For values, `actual` holds the number of test rows, and the other two are empty.
    """

    actual: list[int]
    predicted: list[int]
    correct: list[int]
    n_train: int
    n_kept: int
    seconds: float
    cpu_seconds: float
    kept_by_class: Sequence[int] = ()
    """The training rows kept."""
    training_seconds: float = 0.0
    scored: Mapping[str, float] = field(default_factory=dict)
    """What each scorer gave, by the name of its measure."""


def tally(actual: NDArray[Any], predicted: NDArray[Any], n_classes: int) -> list[list[int]]:
    """The three lists of a trial, from class codes."""
    counted = (actual, predicted, actual[actual == predicted])
    return [np.bincount(codes, minlength=n_classes).tolist() for codes in counted]


@plain_signature
@dataclass(frozen=True, eq=False)
class Scores:
    """One method on one data set. Each array has a value for each fold.

    If y holds values, the measures of classes are NaN, and the arrays by class are empty.

    Attributes
    ----------
    accuracy, balanced_accuracy, kappa : ndarray
        How well the model predicts the test rows.
    reduction : ndarray
        The fraction of the training rows that was removed.
    seconds, cpu_seconds : ndarray
        The time of the selection.
    training_seconds : ndarray
        The time of fitting the model.
    scored : dict
        The scorers' measures by name; NaN where a test fold lacks the rows that one needs.
    n_kept : ndarray
        The number of training rows kept.
    recall : ndarray
        Folds by classes; NaN where a class has no test row.
    test_to_train : float
        The number of test rows for each training row.
    n_tested, n_correct : ndarray
        Each class's test rows over all the folds, and those of them that were predicted correctly.

    Examples
    --------
    In each of five folds, MCNN keeps one row of each class.

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in [*range(10), *range(90, 100)]], ["a"] * 10 + ["b"] * 10
    >>> scores = isel.compare(X, y, "mcnn", cv=5)["MCNN"]
    >>> scores.n_kept.tolist(), scores.mean("accuracy")
    ([2.0, 2.0, 2.0, 2.0, 2.0], 1.0)
    """

    accuracy: Floats
    balanced_accuracy: Floats
    kappa: Floats
    reduction: Floats
    seconds: Floats
    cpu_seconds: Floats
    training_seconds: Floats
    scored: dict[str, Floats]
    n_kept: Floats
    recall: Floats
    test_to_train: float
    n_tested: Floats
    n_correct: Floats

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Scores":
        """The measures that follow from one trial for each fold."""

        def gather(name: str) -> Floats:
            return np.array([getattr(trial, name) for trial in trials], float)

        actual, correct = gather("actual"), gather("correct")
        n_train, n_kept = gather("n_train"), gather("n_kept")
        n_test, has_classes = actual.sum(), correct.size > 0
        actual = actual[:, : correct.shape[1]]
        recall = np.divide(correct, actual, out=np.full(actual.shape, np.nan), where=actual > 0)
        unknown = np.full(len(trials), np.nan)
        accuracy = correct.sum(axis=1) / actual.sum(axis=1) if has_classes else unknown
        return cls(
            accuracy=accuracy,
            balanced_accuracy=_balanced_accuracy(recall) if has_classes else unknown,
            kappa=_kappa(accuracy, actual, gather("predicted")) if has_classes else unknown,
            scored={n: np.array([each.scored[n] for each in trials]) for n in trials[0].scored},
            training_seconds=gather("training_seconds"),
            reduction=1 - n_kept / n_train,
            seconds=gather("seconds"),
            cpu_seconds=gather("cpu_seconds"),
            n_kept=n_kept,
            recall=recall,
            test_to_train=float(n_test / n_train.sum()),
            n_tested=actual.sum(axis=0),
            n_correct=correct.sum(axis=0),
        )

    def lost_classes(self, whole: "Scores") -> list[int]:
        """The codes of the classes whose recall is under half of that in `whole`."""
        ours, theirs = self.n_correct, whole.n_correct
        is_halved = (2 * ours < theirs) & (theirs - ours >= _LEAST_ROWS_LOST)
        is_gone = (ours == 0) & (theirs >= np.maximum(2, whole.n_tested / 2))
        return np.flatnonzero(is_halved | is_gone).tolist()

    @property
    def qualities(self) -> list[str]:
        """The measures of how well the model predicts."""
        return [*(QUALITIES if self.recall.size else ()), *self.scored]

    def folds(self, measure: str | None = None) -> Floats:
        """A measure in each fold. The default is accuracy, or R² for values."""
        measure = check_measure(measure or self.qualities[0], [*self.qualities, *COSTS])
        values: Floats = self.scored[measure] if measure in self.scored else getattr(self, measure)
        return values

    def paired(self, other: "Scores", measure: str) -> tuple[Floats, Floats]:
        """The measure of both, in the folds that have one."""
        ours, theirs = self.folds(measure), other.folds(measure)
        is_known = ~np.isnan(ours + theirs)
        return ours[is_known], theirs[is_known]

    def mean(self, measure: str | None = None) -> float:
        """The mean over the folds."""
        return summary(self.folds(measure))[0]

    def std(self, measure: str | None = None) -> float:
        """The sample standard deviation over the folds; NaN for one fold."""
        return summary(self.folds(measure))[1]

    def record(self) -> dict[str, float]:
        """The mean and the standard deviation of every measure."""
        measures = (*self.qualities, *COSTS)
        pairs = [{each: self.mean(each), f"{each}_std": self.std(each)} for each in measures]
        return {name: value for pair in pairs for name, value in pair.items()}


def summary(values: Floats) -> tuple[float, float]:
    """The mean and the sample standard deviation of the values that are not NaN."""
    known = values[~np.isnan(values)]
    return (
        float(known.mean()) if len(known) else np.nan,
        float(known.std(ddof=1)) if len(known) > 1 else np.nan,
    )


def _balanced_accuracy(recall: Floats) -> Floats:
    """Values whose mean is the mean recall of the classes.

    Averaging each fold over the classes that it happens to hold would hide a rare class. Instead a
    fold departs from the overall value by its share of each class's recall. If every fold holds
    every class, this is the usual balanced accuracy of each fold.
    """
    recall = recall[:, ~np.isnan(recall).all(axis=0)]
    by_class = np.nanmean(recall, axis=0)
    departures = np.nan_to_num(recall - by_class) / (~np.isnan(recall)).mean(axis=0)
    values: Floats = by_class.mean() + departures.mean(axis=1)
    return values


def _kappa(accuracy: Floats, actual: Floats, predicted: Floats) -> Floats:
    """Cohen's kappa. A fold of one class has none, so chance is then that of all the folds."""
    if ((actual > 0).sum(axis=1) < 2).any():
        # Each fold counts alike here, as it does in the mean accuracy.
        sizes = actual.sum(axis=1, keepdims=True)
        actual, predicted = (
            (each / sizes).sum(axis=0, keepdims=True) for each in (actual, predicted)
        )
    chance = (actual * predicted).sum(axis=1) / actual.sum(axis=1) ** 2
    kappa: Floats = np.divide(
        accuracy - chance, 1 - chance, out=np.zeros(len(accuracy)), where=chance < 1
    )
    return kappa


def frontier(points: Sequence[tuple[float, float]]) -> list[bool]:
    """For each (reduction, score), whether no other point is as good in both and better in one."""
    rounded = np.round(np.reshape(points, (-1, 2)), 12)
    return [
        not ((rounded >= point).all(axis=1) & (rounded > point).any(axis=1)).any()
        for point in rounded
    ]
