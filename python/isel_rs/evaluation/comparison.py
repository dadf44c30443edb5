"""The result of `compare`, as sentences, tables and pictures."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from isel_rs._blocks import Block, Code, Grid, as_text
from isel_rs._help import plain_signature
from isel_rs._messages import listing, require
from isel_rs.evaluation.comparison_scores import ComparisonScores
from isel_rs.evaluation.learning_curve import RANDOM
from isel_rs.evaluation.lineup import call_text, is_native
from isel_rs.evaluation.rendering import layout
from isel_rs.evaluation.rendering.layout import capitalized, title_of
from isel_rs.evaluation.rendering.setting import describe_distance, describe_model
from isel_rs.evaluation.scores import (
    NO_SELECTION,
    SHOWN_COSTS,
    Scores,
    random_name,
    summary,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CLASSES_SHOWN = 6
_MOST_LOSSES_SHOWN = 3
_IMBALANCE = 4


@plain_signature
@dataclass(frozen=True, eq=False, repr=False)
class Comparison(ComparisonScores):
    """The result of `compare`.

    Print it for the tables and the verdict. `result["ENN"]` is one row's `Scores`.

    Attributes
    ----------
    scores : dict
        The `Scores` of every row of the table by name, in its order.
    failures : dict
        The error of each row that is missing.
    scoring : str
        The measure that decides the frontier, the best method and the verdict.

    Examples
    --------
    Both methods classify two distant classes without error, and MCNN keeps fewer rows.

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in [*range(10), *range(90, 100)]], ["a"] * 10 + ["b"] * 10
    >>> result = isel.compare(X, y, ["enn", "mcnn"], cv=5)
    >>> result.methods, result.best
    (['ENN', 'MCNN'], 'MCNN')
    >>> print(result.call())
    X_kept, y_kept = isel.MCNN().fit_resample(X, y)
    """

    _instruction: Callable[[Any, bool], str] | None = None
    """Gives the command that runs a selector, weighted or not. By default, `call` gives Python."""

    def call(self, name: str | None = None) -> str:
        """The Python that makes that selection on all the rows."""
        selector = self.selector(name)
        weighted = self._problem.is_weighted(selector)
        if self._instruction is not None:
            return self._instruction(selector, weighted)
        if weighted:
            return f"X_kept, y_kept, weights = {call_text(selector)}.fit_resample_weighted(X, y)"
        groups = "" if self._problem.data_for(selector).groups is None else ", groups=groups"
        return f"X_kept, y_kept = {call_text(selector)}.fit_resample(X, y{groups})"

    @property
    def verdict(self) -> str:
        """What the scores show, in a few sentences."""
        return " ".join(self._findings())

    def _findings(self) -> list[str]:
        if not self.methods:
            return ["No method finished."]
        if len(self.scores[NO_SELECTION].accuracy) < 2:
            return [
                "One fold cannot show whether a difference is more than chance.",
                *self.losses(),
            ]
        measure = title_of(self.scoring)
        contests = {"no selection": self.beats_no_selection}
        if any(random_name(name) in self.scores for name in self.methods):
            contests["a random subset of the same size"] = self.beats_random
        proviso = ", without losing a class" if self.lost_classes else ""
        findings = [
            f"Clearly better than {rival}, in {measure}: {', '.join(winners)}."
            if winners
            else f"No method clearly beats {rival}, in {measure}{proviso}."
            for rival, winners in contests.items()
        ]
        findings += self.losses()
        if self.best is None:
            findings.append("Every method loses a class: keep all rows, or set sampling_strategy.")
        elif self.smallest is None:
            others = "other " if self.lost_classes else ""
            findings.append(
                f"Every {others}method lowers {measure}: select only if you need fewer rows."
            )
        constant = self._problem.constant
        if self.best and self._point(self.best)[1] <= self._point(constant)[1]:
            answer = constant.removeprefix("always ")
            findings.append(f"In {measure}, always answering {answer} does as well.")
        counts = np.bincount(self._problem.data.labels.codes)
        if self.scoring == "accuracy" and counts.max() >= _IMBALANCE * counts.min():
            findings.append(
                "The classes are imbalanced, and accuracy can hide a lost class: see the recalls, "
                "or score by balanced accuracy."
            )
        return findings

    def losses(self) -> list[str]:
        """A sentence for each method that loses a class."""
        whole, classes, sentences = self.scores[NO_SELECTION], self.classes, []
        for name in self.lost_classes:
            lost, scores = self._lost(name), self.scores[name]
            falls = ", ".join(
                f"of {classes[c]!r} from {whole.n_correct[c] / whole.n_tested[c]:.0%} "
                f"to {scores.n_correct[c] / scores.n_tested[c]:.0%}"
                for c in lost[:_MOST_LOSSES_SHOWN]
            )
            count = "a class" if len(lost) == 1 else f"{len(lost):,} classes"
            sentences.append(f"{name} loses {count}: it cuts the recall {falls}.")
        return sentences

    def doubts(self) -> list[str]:
        """A sentence for each column that may give the class away."""
        return [
            f"The rows are in the order of both their class and {column}. If that is an "
            "identifier or a time stamp, these scores are not real: drop it."
            for column in self._problem.columns_in_class_order()
        ]

    def recommendations(self) -> dict[str, str]:
        """A sentence for the best method and for the smallest, by name."""
        measure, whole = title_of(self.scoring), self._figure(NO_SELECTION)
        which = " that lose no class" if self.lost_classes else ""
        reasons = {
            self.smallest: "Fewest rows within a standard error of no selection",
            self.best: f"Highest {measure} of the methods{which}",
        }
        return {
            name: f"{reason}: {name}, {self._figure(name)} against {whole} with no "
            f"selection, keeping {1 - self._point(name)[0]:.1%} of the rows.{self._balance(name)}"
            for name, reason in reversed(reasons.items())
            if name is not None
        }

    def _figure(self, name: str) -> str:
        return layout.number(self._point(name)[1], self.scoring)

    def _balance(self, name: str) -> str:
        if self.scoring == "balanced_accuracy" or not self.classes:
            return ""
        ours, whole = (self.scores[n].mean("balanced_accuracy") for n in (name, NO_SELECTION))
        return f" Balanced accuracy: {ours:.3f} against {whole:.3f}."

    def to_frame(self, backend: str = "pandas") -> Any:
        """`records` as a data frame of "pandas", "polars" or "pyarrow"."""
        return layout.as_frame(self.records(), backend)

    def _setting(self) -> list[Block]:
        problem, columns = self._problem, self._problem.data.features.columns
        nominal = f" ({columns.nominal.sum():,} nominal)" if columns.nominal.any() else ""
        target = f"{len(self.classes):,} classes" if self.classes else "a target of values"
        blocks: list[Block] = [
            f"{len(problem.data.labels.codes):,} rows, {len(columns):,} columns{nominal}, "
            f"{target}; {problem.splits}.",
            *([describe_distance(problem.data)] if problem.checks_scale else []),
            describe_model(problem.protocol),
        ]
        if self.weighted:
            blocks.append(f"Trained with the weights of their subsets: {', '.join(self.weighted)}.")
        if (positive := problem.protocol.scoring.positive_class(problem.data.labels)) is not None:
            blocks.append(f"The positive class is {positive!r}.")
        if blank := np.count_nonzero(np.isnan(self.scores[NO_SELECTION].folds(self.scoring))):
            blocks.append(f"Test folds that lack the rows for {title_of(self.scoring)}: {blank}.")
        if foreign := [n for n, each in problem.lineup.methods.items() if not is_native(each)]:
            blocks.append(
                f"Given the rows unscaled, to select in their own way: {listing(foreign)}."
            )
        return blocks

    def _tables(self, most_classes: int) -> list[Block]:
        measures = (*self.scores[NO_SELECTION].qualities, *SHOWN_COSTS)
        shown = {random_name(name): "  random, same size" for name in self.methods}
        counts, on_frontier = np.bincount(self._problem.data.labels.codes), self.frontier
        codes = np.sort(np.argsort(counts, kind="stable")[: min(most_classes, len(self.classes))])
        classes, main, recalls = self.classes, [], []
        for name, scores in self.scores.items():
            cells = [layout.with_spread(*summary(scores.folds(each)), each) for each in measures]
            mark = "!" if self._lost(name) else "*" * (name in on_frontier)
            main.append([shown.get(name, name), *cells, mark])
            cells = [layout.with_spread(*summary(scores.recall[:, code])) for code in codes]
            recalls.append([shown.get(name, name), *cells])
        note = f"* No other row is as good in both {title_of(self.scoring)} and reduction."
        note += " ! Loses a class, so it does not count." if classes else ""
        if self._problem.protocol.share_work:
            note += " A search that methods share is timed with the first."
        some = (
            f", for the {len(codes)} smallest of {len(counts)}" if len(codes) < len(counts) else ""
        )
        header = ["method", *(title_of(each) for each in measures), "frontier"]
        labels = [f"{classes[code]} ({counts[code]:,})" for code in codes]
        tables: list[Block] = [Grid("Mean ± standard deviation over the folds", header, main, note)]
        if classes:
            tables.append(Grid(f"Recall by class (rows){some}", ["method", *labels], recalls))
        return tables

    def _conclusions(self) -> list[Block]:
        blocks: list[Block] = [f"{name} failed. {why}" for name, why in self.failures.items()]
        blocks += [*self.doubts(), *self._findings()]
        for name, sentence in self.recommendations().items():
            blocks += [sentence, Code(self.call(name))]
        return blocks

    def __repr__(self) -> str:
        tables = self._tables(_MOST_CLASSES_SHOWN)
        return as_text([*self._setting(), *tables, *self._conclusions()])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the score against reduction, with the frontier and the random subsets."""
        plots = require("isel_rs.evaluation.rendering.plots", "plot")
        shown = {name: self._label(name) for name in (NO_SELECTION, *self.methods)}
        points = {label: self._point(name) for name, label in shown.items()}
        rivals = {
            label: self._point(random_name(name))
            for name, label in shown.items()
            if random_name(name) in self.scores
        }
        drawn: Axes = plots.plot_frontier(
            points,
            title_of(self.scoring),
            rivals,
            [self._point(name) for name in self.frontier],
            (self._problem.constant, self._point(self._problem.constant)[1]),
            ax,
        )
        return drawn

    def _label(self, name: str) -> str:
        return name + " (loses a class)" * bool(self._lost(name))

    def plot_learning_curve(
        self, sizes: Sequence[float] | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw `learning_curve`. A method that chooses its own size is one point."""
        plots = require("isel_rs.evaluation.rendering.plots", "plot")

        def point(scores: Scores) -> tuple[float, float, float]:
            error = np.nan_to_num(scores.std(self.scoring)) / np.sqrt(len(scores.n_kept))
            return float(scores.n_kept.mean()), scores.mean(self.scoring), float(error)

        measured = self.learning_curve(sizes)
        curves = {
            self._label(n): [*map(point, measured[n].values() if n in measured else [self[n]])]
            for n in self.methods
        }
        curves[RANDOM] = [*map(point, measured[RANDOM].values())]
        whole = point(self[NO_SELECTION])[:2]
        drawn: Axes = plots.plot_curves(curves, RANDOM, whole, title_of(self.scoring), ax)
        return drawn

    def plot_selection(self, name: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Run a method on all the rows, by default the best, and draw what it keeps."""
        picture = require("isel_rs.evaluation.picture", "plot")
        name = name or self.best or self._highest(self.methods)
        drawn: Axes = picture.plot_problem(self._problem, name, self.selector(name), ax)
        return drawn

    def to_html(self, title: str = "Instance selection compared") -> str:
        """One self-contained page, with the verdict, the tables and the pictures."""
        report = require("isel_rs.evaluation.rendering.report", "plot")
        pictures = [
            report.Picture(f"{capitalized(title_of(self.scoring))} against reduction", self.plot)
        ]
        if self._sized:
            curve = report.Picture("Learning curve", lambda ax: self.plot_learning_curve(ax=ax))
            pictures.append(curve)
        if self.methods:
            caption = "Kept and removed rows"
            pictures.append(report.Picture(caption, lambda ax: self.plot_selection(ax=ax)))
        tables = self._tables(report.MOST_CLASSES)
        page: str = report.page(title, [*self._setting(), *self._conclusions(), *pictures, *tables])
        return page

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write `to_html` to a file."""
        Path(path).write_text(self.to_html(), encoding="utf-8")
