"""The division of rows into training and test folds."""

import warnings
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)

from isel_rs._tables import Labels
from isel_rs._tables.row_arguments import read_groups
from isel_rs._text import count

Rows = NDArray[np.intp]


class Splits:
    """Pairs of training and test rows, made one at a time.

    Unlabelled rows are in neither, unless their labels will be inferred. They then train: in every
    fold of ours that does not test their group, and wherever the caller's splitter says so.
    """

    def __init__(
        self, cv: Any, labels: Labels, groups: Any, seed: int, *, infers: bool = False
    ) -> None:
        everything = np.arange(labels.n_rows)
        labelled = everything if labels.labelled is None else labels.labelled
        self.codes = labels.by_row()
        """The class of each of the caller's rows; -1 for none."""
        self.values: NDArray[np.float64] | None = None
        """The value of each of the caller's rows, if y holds values."""
        if labels.values is not None:
            self.values = np.full(labels.n_rows, np.nan)
            self.values[labelled] = labels.values
        if groups is not None and len(groups) != labels.n_rows:
            raise ValueError(f"groups has {len(groups)} values, but X has {labels.n_rows} rows.")
        self._infers, self._is_default = infers, isinstance(cv, Integral)
        self._groups = (
            read_groups(groups, Labels.none(labels.n_rows))
            if infers and groups is not None
            else None
        )
        if isinstance(cv, Integral):
            self._splitter = _default(int(cv), labels, groups is not None, seed)
            groups = None if groups is None else _renumbered(groups, labels, seed)
            self._rows = labelled
        else:
            # The caller's splitter may count on the caller's row numbers.
            self._splitter = check_cv(cv)
            self._rows = everything
            groups = None if groups is None else np.asarray(groups)
        y = (self.codes if self.values is None else self.values)[self._rows]
        self._arguments = (np.empty((len(y), 0)), y, groups)
        self._count = int(self._splitter.get_n_splits(*self._arguments))
        if not self._count:
            raise ValueError("cv gives no folds.")

    def __len__(self) -> int:
        return self._count

    def __str__(self) -> str:
        name = type(self._splitter).__name__
        kind = "given" if name.startswith("_") else name
        return f"{count(len(self), 'fold')} ({kind})"

    def __iter__(self) -> Iterator[tuple[Rows, Rows]]:
        pairs = None
        for number in range(1, len(self) + 1):
            with warnings.catch_warnings():
                # The measures allow for a class that some test folds lack.
                warnings.filterwarnings("ignore", "The least populated class")
                pairs = pairs or iter(self._splitter.split(*self._arguments))
                pair = next(pairs)
            yield self._checked(pair, f"Fold {number} of {len(self)}")

    def _checked(self, pair: Any, fold: str) -> tuple[Rows, Rows]:
        try:
            train, test = (
                self._rows[np.asarray(part)] if len(part) else self._rows[:0] for part in pair
            )
        except IndexError as error:
            raise ValueError(f"{fold} does not list rows of X: {error}.") from None
        listed = train
        train, test = train[self.codes[train] >= 0], test[self.codes[test] >= 0]
        if not len(test):
            raise ValueError(f"{fold} has no labelled test row. Use fewer folds.")
        if (shared := np.isin(test, train)).any():
            raise ValueError(f"{fold} has row {test[shared][0]} in both training and test.")
        if len(np.unique(train)) < len(train):
            raise ValueError(f"{fold} lists a training row twice.")
        if self.values is not None and not len(train):
            raise ValueError(f"{fold} has no labelled training row.")
        if self.values is None and (not len(train) or np.ptp(self.codes[train]) == 0):
            raise ValueError(f"{fold} has fewer than two classes among its training rows.")
        if self._infers and self._is_default:
            train = with_unlabelled(train, test, self.codes, self._groups)
        elif self._infers:
            train = np.unique(listed)
        return train, test


def with_unlabelled(
    train: Rows, test: Rows, codes: NDArray[Any], groups: NDArray[Any] | None
) -> Rows:
    """The training rows, and the rows with the code -1 that share no group with a test row."""
    rows = np.flatnonzero(codes < 0)
    if groups is not None:
        rows = rows[~np.isin(groups[rows], groups[test])]
    return np.union1d(train, rows)


def _default(n_folds: int, labels: Labels, has_groups: bool, seed: int) -> Any:
    if not 2 <= n_folds <= len(labels.codes):
        raise ValueError(
            f"cv must be from 2 to the number of labelled rows, {len(labels.codes)}; got {n_folds}."
        )
    can_stratify = labels.has_classes and np.bincount(labels.codes).max() >= n_folds
    if has_groups:
        return (StratifiedGroupKFold if can_stratify else GroupKFold)(n_folds)
    kind = StratifiedKFold if can_stratify else KFold
    return kind(n_folds, shuffle=True, random_state=seed % 2**32)


def _renumbered(groups: Any, labels: Labels, seed: int) -> Rows:
    """The groups, numbered at random. In scikit-learn 1.6, `shuffle=True` breaks the strata."""
    codes = read_groups(groups, labels)
    return np.random.default_rng(seed).permutation(int(codes.max()) + 1)[codes]
