"""Draw kept-and-removed.png, from synthetic data. Needs the `plot` extra."""

from pathlib import Path

from matplotlib.figure import Figure
from sklearn.datasets import make_moons

import isel_rs as isel
from isel_rs.evaluation.picture import plot_selection

X, y = make_moons(600, noise=0.25, random_state=0)
panels = {"Clean": isel.ENN(), "Shrink": isel.FCNN(), "Both": isel.ICIS()}
figure = Figure(figsize=(10, 3.2), layout="constrained")
for ax, (aim, selector) in zip(figure.subplots(1, 3), panels.items(), strict=True):
    plot_selection(selector, X, y, ax)
    ax.set_title(f"{aim}: {ax.get_title(loc='left')}", loc="left", size=10.5)
    ax.set_axis_off()
    kept_and_removed = ax.get_legend().legend_handles[:2]
    ax.get_legend().remove()
figure.legend(handles=kept_and_removed, loc="outside lower center", ncols=2, frameon=False)
figure.savefig(Path(__file__).with_name("kept-and-removed.png"), dpi=130)
