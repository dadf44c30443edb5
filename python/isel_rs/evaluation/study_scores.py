"""The scores of a study by data set and method, and the tests on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from isel_rs._help import plain_signature
from isel_rs._messages import listing, suggestion
from isel_rs.evaluation import statistics
from isel_rs.evaluation.scores import (
    COSTS,
    LARGEST_CLASS,
    NO_SELECTION,
    TIMES,
    Floats,
    Scores,
)
from isel_rs.evaluation.statistics import Difference, Ranking


@plain_signature
@dataclass(frozen=True, eq=False, repr=False)
class StudyScores:
    """The figures of a `Study`, which adds the text and the pictures."""

    methods: list[str]
    scores: dict[str, dict[str, Scores]]
    failures: dict[tuple[str, str], str]
    settings: dict[str, str]
    scoring: str = "accuracy"
    constant: str = LARGEST_CLASS

    @property
    def datasets(self) -> list[str]:
        """The data sets on which anything finished."""
        return [
            name for name, by_method in self.scores.items() if by_method.keys() - {self.constant}
        ]

    @property
    def complete(self) -> list[str]:
        """The methods that finished on all of `datasets`."""
        return [m for m in self.methods if all(m in self.scores[name] for name in self.datasets)]

    def _known(self, method: str) -> str:
        if method not in (*self.methods, self.constant):
            hint = suggestion(method, self.methods) or f" It has {listing(self.methods)}."
            raise ValueError(f"The study has no method {method!r}.{hint}")
        return method

    def values(self, method: str, measure: str | None = None) -> Floats:
        """The mean over the folds on each of `datasets`; NaN where the method failed."""
        found = [self.scores[name].get(self._known(method)) for name in self.datasets]
        measure = measure or self.scoring
        return np.array([np.nan if each is None else each.mean(measure) for each in found])

    def mean(self, method: str, measure: str | None = None) -> float:
        """The mean over the data sets; NaN if the method failed on any."""
        return float(self.values(method, measure).mean()) if self.datasets else np.nan

    def loses_a_class(self, method: str) -> list[str]:
        """The data sets on which it cuts some class's recall by more than half."""
        pair = {self._known(method), NO_SELECTION}
        return [
            name
            for name, by_method in self.scores.items()
            if pair <= by_method.keys() and by_method[method].lost_classes(by_method[NO_SELECTION])
        ]

    def _credited(self, method: str, measure: str | None = None) -> Floats:
        """`values`, but no higher than no selection's wherever a class was lost."""
        values, is_lossy = (
            self.values(method, measure),
            np.isin(self.datasets, self.loses_a_class(method)),
        )
        return np.where(is_lossy, np.fmin(values, self.values(NO_SELECTION, measure)), values)

    def _ranking(self, measure: str | None = None) -> Ranking:
        if measure in COSTS:
            return self.friedman(measure)
        return statistics.friedman({m: self._credited(m, measure) for m in self.complete})

    def t_tests(
        self,
        method: str,
        other: str = NO_SELECTION,
        measure: str | None = None,
        *,
        corrected: bool = False,
    ) -> dict[str, Difference]:
        """A paired t-test over the folds of each data set on which both finished.

        The plain test is the one that papers report. `corrected` allows for the overlap of folds.
        """
        pair, tests = {self._known(method), self._known(other)}, {}
        for name, by_method in self.scores.items():
            if pair <= by_method.keys():
                ours, theirs = by_method[method], by_method[other]
                pairs = ours.paired(theirs, measure or self.scoring)
                overlap = ours.test_to_train if corrected else 0.0
                if len(pairs[0]):
                    tests[name] = statistics.paired_t(*pairs, overlap)
        return tests

    def wilcoxon(
        self, method: str, other: str = NO_SELECTION, measure: str | None = None
    ) -> Difference:
        """The signed-rank test over the data sets on which both finished."""
        ours, theirs = self.values(method, measure), self.values(other, measure)
        both = ~np.isnan(ours + theirs)
        if not both.any():
            raise ValueError(f"{method} and {other} did not both finish on any data set.")
        return statistics.wilcoxon(ours[both], theirs[both])

    def friedman(
        self,
        measure: str | None = None,
        methods: Sequence[str] | None = None,
        control: str | None = None,
    ) -> Ranking:
        """Friedman's test with Holm's procedure, by default on `complete` and against its best."""
        direction = -1 if measure in TIMES else 1
        names = self.complete if methods is None else methods
        return statistics.friedman({m: direction * self.values(m, measure) for m in names}, control)

    def records(self) -> list[dict[str, Any]]:
        """One dict for each data set and method, with means and standard deviations over folds."""
        lossy = {method: self.loses_a_class(method) for method in (*self.methods, self.constant)}
        return [
            {"dataset": name, "method": method, **scores.record()}
            | {"loses_a_class": name in lossy[method]}
            for name, by_method in self.scores.items()
            for method, scores in by_method.items()
        ]
