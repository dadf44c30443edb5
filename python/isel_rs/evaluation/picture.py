"""The picture of kept and removed rows. Needs the `plot` extra."""

# ruff: noqa: E402
from isel_rs._help import plain_signature
from isel_rs._messages import require

require("matplotlib", "plot")  # users import this module by name

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.lines import Line2D
from sklearn.base import clone

from isel_rs._dataset import Dataset
from isel_rs._options import Options
from isel_rs._reading import read_features
from isel_rs._selector import Selector
from isel_rs._tables import Labels, read_labels
from isel_rs.evaluation.problem import Problem
from isel_rs.evaluation.rendering.plots import axes_or_new, literal
from isel_rs.evaluation.rendering.projection import project
from isel_rs.methods import as_selector

_MOST_POINTS = 3000
_MOST_IN_LEGEND = 20


@plain_signature
def plot_selection(selector: Selector | str, X: Any, y: Any = None, ax: Axes | None = None) -> Axes:
    """Fit a copy of the selector, and draw the rows that it keeps and those that it removes.

    Two numeric columns are drawn as they are, and any other table by its principal components.

    Parameters
    ----------
    selector : Selector or str
        A selector or its name.
    X, y
        As for its `fit`.
    ax : matplotlib Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib Axes
        The picture.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> from isel_rs.evaluation.picture import plot_selection
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> ax = plot_selection("enn", X, y, Figure().add_subplot())
    >>> ax.get_title(loc="left")
    'ENN keeps 7 of 8 rows'
    """
    fitted = clone(as_selector(selector)).fit(X, y)
    options = replace(
        Options.of(fitted), scale=fitted.scale_, feature_weights=fitted.feature_weights_
    )
    features = read_features(X, options)
    labels = Labels.none(features.values.shape[0])
    if y is not None:
        labels = read_labels(y, options.unlabelled, fitted._target_option())
    data = Dataset(features, labels, options)
    weights = data.features.columns.by_cell(fitted.feature_weights_)
    return _draw(type(fitted).__name__, data, fitted.sample_indices_, weights, ax)


def plot_problem(problem: Problem, name: str, selector: Any, ax: Axes | None) -> Axes:
    """The same for one method of a comparison, whose table is already read and warned about."""
    return _draw(name, problem.data, *problem.select_from_all(selector), ax)


def _draw(name: str, data: Dataset, kept: Any, weights: Any, ax: Axes | None) -> Axes:
    labels, options = data.labels, data.options
    ax = axes_or_new(ax)
    n_rows = len(labels.codes)
    is_kept = np.isin(labels.callers_rows(np.arange(n_rows)), kept)
    title = f"{literal(name)} keeps {is_kept.sum():,} of {n_rows:,} rows"
    shown = np.random.default_rng(0).permutation(n_rows)[:_MOST_POINTS]
    if len(shown) < n_rows:
        title += f" (a sample of {len(shown):,} is drawn)"
    points, axis_names = project(
        data.features, labels.callers_rows(shown), options.metric, options.scale, weights
    )

    n_classes = len(labels.classes)
    palette = colormaps["tab10" if n_classes <= 10 else "tab20"]
    colours, is_kept = palette(labels.codes[shown] % palette.N), is_kept[shown]
    if labels.values is not None:
        shading = ScalarMappable(cmap="viridis")
        colours = np.asarray(shading.to_rgba(labels.values[shown]))
        ax.figure.colorbar(shading, ax=ax, label="y", location="bottom", shrink=0.5, aspect=40)
    (x, y), outlines = points[~is_kept].T, colours[~is_kept].tolist()
    ax.scatter(x, y, s=14, facecolors="none", edgecolors=outlines, linewidths=0.8, alpha=0.75)
    x, y = points[is_kept].T
    ax.scatter(x, y, s=22, c=colours[is_kept], edgecolors="#222222", linewidths=0.4)
    ax.set(xlabel=literal(axis_names[0]), ylabel=literal(axis_names[1]))
    ax.set_title(title, loc="left", size=11)

    entries = [_entry("kept", "o", "#444444", "#222222"), _entry("removed", "o", "none", "#999999")]
    if labels.has_classes and n_classes <= _MOST_IN_LEGEND:
        for code, label in enumerate(labels.class_list()):
            entries.append(_entry(literal(label), "s", palette(code), "none"))
    ax.legend(handles=entries, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8.5)
    return ax


def _entry(text: str, marker: str, face: Any, edge: str) -> Line2D:
    return Line2D(
        [], [], linestyle="", marker=marker, markerfacecolor=face, markeredgecolor=edge, label=text
    )
