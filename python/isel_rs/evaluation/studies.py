"""The result of `study`, as tables and pictures."""

import os
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isel_rs._blocks import Block, Grid, as_text
from isel_rs._help import plain_signature
from isel_rs._messages import require
from isel_rs._text import count
from isel_rs.evaluation import statistics
from isel_rs.evaluation.rendering import layout
from isel_rs.evaluation.rendering.layout import capitalized, title_of
from isel_rs.evaluation.scores import (
    COSTS,
    LARGEST_CLASS,
    NO_SELECTION,
    SHOWN_COSTS,
    frontier,
)
from isel_rs.evaluation.study_scores import StudyScores

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@plain_signature
@dataclass(frozen=True, eq=False, repr=False)
class Study(StudyScores):
    """The result of `study`. Print it for the means and the tests.

    Attributes
    ----------
    methods : list of str
        Their names, with "no selection" first.
    scores : dict
        `scores[dataset][method]` is the `Scores` of every fold.
    failures : dict
        The error of each (data set, method) that has no scores.
    settings : dict
        The folds, the distance and the model on each data set, in words.
    scoring : str
        The measure of the tests and the ranks, wherever no other is named.
    constant : str
        The name of the rule that needs no features.

    References
    ----------
    Demšar (2006), "Statistical comparisons of classifiers over multiple data sets".

    Examples
    --------
    MCNN keeps 2 of 16 rows on every set, and ENN keeps all.

    >>> import isel_rs as isel
    >>> datasets = {
    ...     f"gap {gap}": ([[x] for x in [*range(10), *range(gap, gap + 10)]], [0] * 10 + [1] * 10)
    ...     for gap in (30, 60, 90)
    ... }
    >>> result = isel.study(datasets, ["enn", "mcnn"], cv=5)
    >>> result.values("MCNN", "reduction").tolist()
    [0.875, 0.875, 0.875]
    >>> result.friedman("reduction").mean_ranks
    {'MCNN': 1.0, 'no selection': 2.5, 'ENN': 2.5}
    """

    def to_frame(self, backend: str = "pandas") -> Any:
        """`records` as a data frame of "pandas", "polars" or "pyarrow"."""
        return layout.as_frame(self.records(), backend)

    def _can_rank(self) -> bool:
        return len(self.datasets) > 1 and len(self.complete) > 1

    def _summary(self) -> list[Block]:
        blocks: list[Block] = [*dict.fromkeys(self.settings.values())]
        if self.datasets:
            blocks.append(self._means())
        for (dataset, method), why in self.failures.items():
            blocks.append(f"{method} failed on {dataset}. {why}")
        return blocks

    @property
    def _has_classes(self) -> bool:
        return self.constant == LARGEST_CLASS

    def _means(self) -> Grid:
        measures = (*self.scores[self.datasets[0]][self.constant].qualities, *SHOWN_COSTS)
        header = ["method", *map(title_of, measures)]
        rows = {
            m: [m, *(layout.number(self.mean(m, each), each) for each in measures)]
            for m in (*self.complete, self.constant)
        }
        if self._has_classes:
            header.append("loses a class")
            for method, row in rows.items():
                row.append(f"on {len(self.loses_a_class(method))}")
        constant = rows.pop(self.constant)
        note = ""
        if self._can_rank() and NO_SELECTION in rows:
            ranking = self._ranking()
            header += ["win/tie/loss", "Wilcoxon p", "mean rank", "Holm p"]
            for method, row in rows.items():
                lossy = self.loses_a_class(method)
                signs = [
                    min(test.sign(), 0) if name in lossy else test.sign()
                    for name, test in self.t_tests(method).items()
                ]
                record = "/".join(str(signs.count(sign)) for sign in (1, 0, -1))
                overall = statistics.wilcoxon(self._credited(method), self.values(NO_SELECTION))
                versus = [record, layout.p_text(overall.p_value)]
                holm = ranking.adjusted_p_values.get(method)
                row += ["", ""] if method == NO_SELECTION else versus
                row += [
                    f"{ranking.mean_ranks[method]:.2f}",
                    "" if holm is None else layout.p_text(holm),
                ]
            proviso = ", with no gain counted where a class is lost" * self._has_classes
            note = (
                f"In {title_of(self.scoring)}{proviso}: wins (t-test at 0.05) "
                "and Wilcoxon are against no selection; "
                f"Holm is against {ranking.control}. Friedman p: {layout.p_text(ranking.p_value)}."
            )
        title = f"Means over {count(len(self.datasets), 'data set')}"
        constant += [""] * (len(header) - len(constant))
        return Grid(title, header, [*rows.values(), constant], note)

    def by_dataset(self, measure: str | None = None, control: str = NO_SELECTION) -> Grid:
        """The measure on each data set, marked where a t-test tells it from the control's."""
        measure = measure or self.scoring
        columns, methods = [], [*self.methods, *[self.constant] * (measure not in COSTS)]
        for method in methods:
            tests = self.t_tests(method, control, measure)
            marks = [" +-"[tests[name].sign()] if name in tests else " " for name in self.datasets]
            lossy = self.loses_a_class(method) if measure not in COSTS else []
            marks = ["!" if n in lossy else m for n, m in zip(self.datasets, marks, strict=True)]
            values = [layout.number(each, measure) for each in self.values(method, measure)]
            columns.append([f"{mark} {value}" for value, mark in zip(values, marks, strict=True)])
        return Grid(
            f"{capitalized(title_of(measure))} by data set",
            ["data set", *methods],
            list(zip(self.datasets, *columns, strict=True)),
            f"+ higher and - lower than {control}, by the paired t-test at 0.05"
            + ("; ! loses a class." if self._has_classes else "."),
        )

    def __repr__(self) -> str:
        return as_text(self._summary())

    def plot(self, measure: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the mean score against the mean reduction, with the frontier."""
        plots = require("isel_rs.evaluation.rendering.plots", "plot")
        points = {m: (self.mean(m, "reduction"), self.mean(m, measure)) for m in self.complete}
        sound = [point for method, point in points.items() if not self.loses_a_class(method)]
        best = list(compress(sound, frontier(sound)))
        constant = self.constant, self.mean(self.constant, measure)
        drawn: Axes = plots.plot_frontier(
            points, title_of(measure or self.scoring), {}, best, constant, ax
        )
        return drawn

    def plot_ranks(
        self, measure: str | None = None, alpha: float = 0.05, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the mean ranks, and which differ from the best by Holm's procedure."""
        plots = require("isel_rs.evaluation.rendering.plots", "plot")
        drawn: Axes = plots.plot_ranks(
            self._ranking(measure), title_of(measure or self.scoring), alpha, ax
        )
        return drawn

    def to_html(self, title: str = "A study of instance selection") -> str:
        """One self-contained page, with the tables and the pictures."""
        report = require("isel_rs.evaluation.rendering.report", "plot")
        blocks: list[Any] = self._summary()
        if self.datasets and self.complete:
            caption = f"{capitalized(title_of(self.scoring))} against reduction"
            blocks.append(report.Picture(caption, lambda ax: self.plot(ax=ax)))
        if self._can_rank():
            blocks.append(report.Picture("Mean ranks", lambda ax: self.plot_ranks(ax=ax)))
        measures = [self.scoring, *["balanced_accuracy"] * self._has_classes]
        tables = [self.by_dataset(each) for each in dict.fromkeys(measures)]
        page: str = report.page(title, [*blocks, *tables])
        return page

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write `to_html` to a file."""
        Path(path).write_text(self.to_html(), encoding="utf-8")
