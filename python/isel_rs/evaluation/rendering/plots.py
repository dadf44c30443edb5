"""Pictures of scores. Needs the `plot` extra."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter
from matplotlib.transforms import Bbox

from isel_rs._text import printable, shortened
from isel_rs.evaluation.rendering.layout import number, p_text
from isel_rs.evaluation.scores import NO_SELECTION
from isel_rs.evaluation.statistics import Ranking

SIZE = (8.0, 5.0)
_ACCENT, _PLAIN, _FAINT = "#0b62a4", "#444444", "#9a9a9a"
_LONGEST_LABEL = 40
_FONT = 8.5

Point = tuple[float, float]


def literal(value: object) -> str:
    """A user's text, such that matplotlib reads no formula in it and hides no legend entry."""
    text = shortened(printable(value), _LONGEST_LABEL)
    return " " * text.startswith("_") + text.replace("$", r"\$")


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=SIZE, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plot_frontier(
    points: Mapping[str, Point],
    measure: str,
    rivals: Mapping[str, Point],
    frontier: Sequence[Point],
    constant: tuple[str, float],
    ax: Axes | None = None,
) -> Axes:
    """Points are (reduction, score) by name; `rivals` are the random subsets of the same sizes.

    `constant` is the name and the score of the rule that needs no rows.
    """
    ax = axes_or_new(ax)
    everything = np.array([*points.values(), *rivals.values()])
    best = np.reshape(sorted(frontier), (-1, 2))
    # Far below every point, the line would only squeeze them together.
    lowest, highest = everything[:, 1].min(), everything[:, 1].max()
    is_near = constant[1] >= 2 * lowest - highest
    label = f"{constant[0]}: {number(constant[1], measure)}"
    line = ([0, 1], [constant[1]] * 2) if is_near else ([], [])
    ax.plot(*line, "--", color=_FAINT, linewidth=1, label=label)
    if NO_SELECTION in points:
        ax.axhline(points[NO_SELECTION][1], color=_FAINT, linestyle=":", linewidth=1)
    ax.plot(*best.T, color=_ACCENT, linewidth=1.2, label="frontier")
    for name, rival in rivals.items():
        ax.plot(*zip(points[name], rival, strict=True), color="#dddddd", linewidth=1, zorder=1)
    ours = everything[: len(points)]
    colours = [_ACCENT if (best == point).all(axis=1).any() else _PLAIN for point in ours]
    ax.scatter(ours[:, 0], ours[:, 1], c=colours, s=30, zorder=3)
    if rivals:
        x, y = everything[len(points) :].T
        ax.scatter(x, y, color=_FAINT, marker="x", s=24, label="random subset of the same size")
    ax.set(xlabel="rows removed", ylabel=measure, xlim=(-0.04, 1.08))
    ax.margins(y=0.1)
    ax.xaxis.set_major_formatter(PercentFormatter(1.0))
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize=9)
    _label(ax, points, everything.tolist())
    return ax


def _label(ax: Axes, points: Mapping[str, Point], markers: list[Point]) -> None:
    """Put each name at the nearest place where it covers least."""
    ax.figure.canvas.draw()  # the layout must be settled before anything is measured
    unit = ax.figure.dpi / 72
    centres = ax.transData.transform(markers)
    taken = [Bbox([centre - 3 * unit, centre + 3 * unit]) for centre in centres]
    for (name, point), centre in zip(points.items(), centres, strict=False):
        label = ax.annotate(literal(name), point, (0, 0), textcoords="offset points", size=_FONT)
        size = label.get_window_extent().size
        options = []
        for gap, (right, up) in product((4, 13, 24), product((1, -1, 0), (1, -1, 0))):
            side = np.array([right, up])
            corner = side * gap * unit + (side - 1) / 2 * size
            box = Bbox([centre + corner, centre + corner + size])
            is_outside = not (ax.bbox.contains(*box.min) and ax.bbox.contains(*box.max))
            options.append((box.count_overlaps(taken) + 3 * is_outside, gap, corner, box))
        _, gap, corner, box = min(options, key=lambda option: option[0])
        label.xyann = tuple(corner / unit)
        label.set(verticalalignment="bottom", in_layout=False)
        taken.append(box)
        if gap > 4:
            nearest = ax.transData.inverted().transform(np.clip(centre, box.min, box.max))
            ax.plot(*zip(point, nearest, strict=True), color=_FAINT, linewidth=0.5, scaley=False)


def plot_curves(
    curves: Mapping[str, Sequence[tuple[float, float, float]]],
    random: str,
    whole: Point,
    measure: str,
    ax: Axes | None = None,
) -> Axes:
    """Curves list (rows, score, standard error). `whole` is (rows, score) with no selection."""
    ax = axes_or_new(ax)
    for name, curve in curves.items():
        rows, scores, errors = np.reshape(sorted(curve), (-1, 3)).T
        style: Any = {"color": _FAINT, "marker": "x"} if name == random else {"marker": "o"}
        (line,) = ax.plot(rows, scores, markersize=5, linewidth=1.4, label=literal(name), **style)
        band = (scores - errors, scores + errors)
        ax.fill_between(rows, *band, color=line.get_color(), alpha=0.15, linewidth=0)
    label = f"{NO_SELECTION}, {whole[0]:,.0f} rows"
    ax.axhline(whole[1], color=_PLAIN, linestyle=":", linewidth=1, label=label)
    ax.set(xscale="log", xlabel="training rows kept", ylabel=f"{measure} ± standard error")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, fontsize=9)
    return ax


def plot_ranks(ranking: Ranking, measure: str, alpha: float, ax: Axes | None = None) -> Axes:
    ax = axes_or_new(ax)
    names, ranks = list(ranking.mean_ranks), np.array(list(ranking.mean_ranks.values()))
    places, differs = np.arange(len(names)), np.isin(names, ranking.different(alpha))
    control = literal(ranking.control)
    ax.hlines(places, 1, ranks, color="#dddddd", linewidth=1, zorder=1)
    for chosen, face, meaning in (
        (~differs, _ACCENT, f"not told apart from {control}"),
        (differs, "white", f"differs from it (Holm, {alpha:g})"),
    ):
        ax.scatter(ranks[chosen], places[chosen], facecolor=face, edgecolor=_ACCENT, label=meaning)
    for place, rank in zip(places, ranks, strict=True):
        ax.annotate(f"{rank:.2f}", (rank, place), (7, -3), textcoords="offset points", size=_FONT)
    ax.set_yticks(places, [literal(name) for name in names], size=_FONT)
    ax.set(xlim=(0.9, len(names) * 1.05 + 0.1), ylim=(len(names) - 0.5, -0.5))
    ax.set_xlabel(
        f"mean rank in {measure}, where 1 is best (Friedman p: {p_text(ranking.p_value)})"
    )
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize=9)
    return ax
