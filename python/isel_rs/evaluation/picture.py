"""The picture of kept and removed rows. Needs the `plot` extra."""

# ruff: noqa: E402
from isel_rs._help import plain_signature
from isel_rs._messages import require

require("matplotlib", "plot")  # users import this module by name

from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patheffects import withStroke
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
# Okabe and Ito's colours for colour-blind readers. The first two differ in grey as well.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_SHAPES = "o^sDvph"
_INK = "#1a1a1a"
_DARKER = (0.5, 0.5, 0.5, 1.0)


@plain_signature
def plot_selection(selector: Selector | str, X: Any, y: Any = None, ax: Axes | None = None) -> Axes:
    """Fit a copy of the selector, and draw the rows that it keeps and those that it removes.

    Kept rows are solid shapes, and removed rows are crosses. Two numeric columns are drawn as they
    are, and any other table by its principal components.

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

    styles = _class_styles(len(labels.classes) if labels.has_classes else 1)
    of_rows = [styles[code] for code in labels.codes[shown]]
    colours = to_rgba_array([colour for colour, _ in of_rows])
    if labels.values is not None:
        shading = ScalarMappable(cmap="viridis")
        colours = np.asarray(shading.to_rgba(labels.values[shown]))
        ax.figure.colorbar(shading, ax=ax, label="y", location="bottom", shrink=0.5, aspect=40)
    _scatter(ax, points, colours, np.array([shape for _, shape in of_rows]), is_kept[shown])
    ax.set(xlabel=literal(axis_names[0]), ylabel=literal(axis_names[1]))
    ax.set_title(title, loc="left", size=11)

    entries = [_entry("kept", _INK, "o"), _entry("removed", _INK, "x")]
    if labels.has_classes and len(styles) <= _MOST_IN_LEGEND:
        named = zip(labels.class_list(), styles, strict=True)
        entries += [_entry(literal(label), *style) for label, style in named]
    ax.legend(handles=entries, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8.5)
    return ax


def _class_styles(n_classes: int) -> list[tuple[Any, str]]:
    """A colour and a shape for each class, so that neither has to tell them apart alone."""
    palette = colormaps["tab10" if n_classes <= 10 else "tab20"]
    colours = _COLOURS if n_classes <= len(_COLOURS) else map(palette, range(palette.N))
    return list(islice(zip(cycle(colours), cycle(_SHAPES)), n_classes))


def _scatter(ax: Axes, points: Any, colours: Any, shapes: Any, is_kept: Any) -> None:
    """Removed rows are crosses, and kept ones solid shapes.

    The fewer of the two are large, dark and on top, since the others would otherwise bury them.
    """
    (x, y), crosses, solids = points.T, colours[~is_kept], colours[is_kept]
    as_removed: dict[str, Any]
    as_kept: dict[str, Any]
    if 2 * is_kept.sum() <= len(is_kept):
        as_removed = {"c": crosses, "s": 11, "linewidths": 0.7, "alpha": 0.5}
        as_kept = {"s": 40, "linewidths": 0.9, "edgecolors": _INK, "zorder": 2}
    else:
        halo = [withStroke(linewidth=3, foreground="white")]
        as_removed = {"c": crosses * _DARKER, "s": 36, "linewidths": 1.7, "zorder": 2}
        as_removed["path_effects"] = halo
        as_kept = {"s": 18, "linewidths": 0, "alpha": 0.55}
    ax.scatter(x[~is_kept], y[~is_kept], marker="x", **as_removed)
    kept = ax.scatter(x[is_kept], y[is_kept], c=solids, **as_kept)
    markers = {shape: MarkerStyle(shape) for shape in _SHAPES}
    paths = {s: each.get_path().transformed(each.get_transform()) for s, each in markers.items()}
    kept.set_paths([paths[shape] for shape in shapes[is_kept]])


def _entry(text: str, colour: Any, shape: str) -> Line2D:
    return Line2D([], [], linestyle="", marker=shape, color=colour, label=text)
