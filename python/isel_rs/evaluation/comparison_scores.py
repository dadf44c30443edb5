"""What the scores of a comparison show: the frontier, the winners and the lost classes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from isel_rs._help import plain_signature
from isel_rs._messages import listing, suggestion
from isel_rs.evaluation.learning_curve import Curves, has_size, learning_curves
from isel_rs.evaluation.lineup import changed_options
from isel_rs.evaluation.problem import Problem
from isel_rs.evaluation.scores import (
    CONSTANTS,
    NO_SELECTION,
    Scores,
    frontier,
    random_name,
    summary,
)
from isel_rs.evaluation.statistics import holm, paired_t
from isel_rs.methods.search import RandomSelector

_ALPHA = 0.05


@plain_signature
@dataclass(frozen=True, eq=False, repr=False)
class ComparisonScores:
    """The figures of a `Comparison`, which adds the text and the pictures."""

    _problem: Problem
    scores: dict[str, Scores]
    failures: dict[str, str]
    scoring: str

    def __getitem__(self, name: str) -> Scores:
        if name not in self.scores:
            hint = self.failures.get(name) or f"The rows are {listing(self.scores)}."
            raise KeyError(f"There is no row {name!r}. {hint}{suggestion(name, self.scores)}")
        return self.scores[name]

    @property
    def methods(self) -> list[str]:
        """The methods that finished, without the baselines."""
        return [name for name in self._problem.lineup.methods if name in self.scores]

    @property
    def classes(self) -> list[Any]:
        """The labels, in the order of the columns of `Scores.recall`. Values have none."""
        labels = self._problem.data.labels
        return labels.class_list() if labels.has_classes else []

    @property
    def weighted(self) -> list[str]:
        """The methods whose weighted subset was measured. It must be trained with its weights."""
        return [n for n in self.methods if self._problem.is_weighted(self._problem.methods[n])]

    def _point(self, name: str) -> tuple[float, float]:
        scores = self.scores[name]
        return round(scores.mean("reduction"), 12), round(scores.mean(self.scoring), 12)

    def _lost(self, name: str) -> list[int]:
        return self.scores[name].lost_classes(self.scores[NO_SELECTION])

    @property
    def lost_classes(self) -> dict[str, list[Any]]:
        """For each method that loses any, the classes whose recall it cuts by more than half."""
        classes = self.classes
        return {n: [classes[c] for c in self._lost(n)] for n in self.methods if self._lost(n)}

    def _sound(self, names: Iterable[str]) -> list[str]:
        """The rows that lose no class. No other is ever called better, or recommended."""
        return [name for name in names if name not in CONSTANTS and not self._lost(name)]

    @property
    def frontier(self) -> list[str]:
        """Of the rows that lose no class, those that no other outdoes in score and reduction."""
        names = self._sound(self.scores)
        flags = frontier([self._point(name) for name in names])
        return [name for name, is_on in zip(names, flags, strict=True) if is_on]

    @property
    def best(self) -> str | None:
        """The method with the highest mean score that loses no class; of equals, the smallest."""
        return self._highest(self._sound(self.methods))

    def _highest(self, names: list[str]) -> str | None:
        return max(names, key=lambda name: self._point(name)[::-1], default=None)

    @property
    def smallest(self) -> str | None:
        """The method that keeps least, of those within a standard error of no selection."""
        whole = self.scores[NO_SELECTION]
        n_folds = np.count_nonzero(~np.isnan(whole.folds(self.scoring)))
        error = np.nan_to_num(whole.std(self.scoring)) / np.sqrt(n_folds)
        floor = round(whole.mean(self.scoring) - error, 12)
        good = [name for name in self._sound(self.methods) if self._point(name)[1] >= floor]
        return max(good, key=self._point, default=None)

    @property
    def beats_no_selection(self) -> list[str]:
        """The methods that score clearly higher than all rows do."""
        return self._winners(dict.fromkeys(self.methods, NO_SELECTION))

    @property
    def beats_random(self) -> list[str]:
        """The methods that score clearly higher than a random subset of their size."""
        return self._winners({name: random_name(name) for name in self.methods})

    def _winners(self, rivals: dict[str, str]) -> list[str]:
        """By the corrected t-test, one-sided, with Holm's allowance for trying many methods."""
        p_values = {}
        for name, rival in rivals.items():
            if rival in self.scores:
                ours, theirs = self.scores[name].paired(self.scores[rival], self.scoring)
                test = paired_t(ours, theirs, self.scores[name].test_to_train)
                p_values[name] = test.p_value / 2 if test.mean > 0 else 1.0
        adjusted = holm(list(p_values.values()))
        return self._sound(name for name, p in zip(p_values, adjusted, strict=True) if p < _ALPHA)

    def learning_curve(self, sizes: Sequence[float] | None = None) -> Curves:
        """Measure each method that has a `size`, and "at random", at several sizes.

        `sizes` are counts, or fractions of the training rows; by default up to five, from 1%. The
        result has the `Scores` by name and then by size. This runs the folds again for each.
        """
        if not self._sized:
            raise ValueError(
                "A learning curve needs a method with a size, such as CoresetSelector."
            )
        return self._curves if sizes is None else learning_curves(self._problem, self._sized, sizes)

    @property
    def _sized(self) -> list[str]:
        return [name for name in self.methods if has_size(self._problem.methods[name])]

    @cached_property
    def _curves(self) -> Curves:
        return learning_curves(self._problem, self._sized, None)

    def selector(self, name: str | None = None) -> Any:
        """An unfitted selector with the settings that were measured; by default the best.

        If every method loses a class, the default is one that keeps every row.
        """
        name = name or self.best
        if name is None and self.methods:
            shared = changed_options(self._problem.lineup.common)
            return RandomSelector(size=1.0, **shared)
        if name is None or name not in self.methods:
            raise ValueError(f"Name one of the methods that finished: {listing(self.methods)}.")
        return self._problem.selector(name)

    def records(self) -> list[dict[str, Any]]:
        """The table as one dict for each row, with means and standard deviations over folds."""
        kinds = {NO_SELECTION: "none", self._problem.constant: "constant"}
        kinds |= dict.fromkeys(self.methods, "method")
        on_frontier, weighted, records = self.frontier, self.weighted, []
        for name, scores in self.scores.items():
            record = {"method": name, "kind": kinds.get(name, "random"), **scores.record()}
            record |= {"n_kept": float(scores.n_kept.mean()), "frontier": name in on_frontier}
            record["weighted"] = name in weighted
            record["lost_classes"] = len(self._lost(name))
            for label, recalls in zip(self.classes, scores.recall.T, strict=True):
                record[f"recall[{label}]"], record[f"recall_std[{label}]"] = summary(recalls)
            records.append(record)
        return records
