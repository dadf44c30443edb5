"""Measure score against size on the handwritten digits, print it, and draw it.

The argument is the picture's path; without one, the README's picture is redrawn. Needs the `plot`
extra.
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.datasets import load_digits

import isel_rs as isel

SIZES = (20, 50, 100, 200, 500)
# Without weights, so that both subsets of the linear model get the same penalty.
PANELS = {
    "Logistic regression": (isel.CoresetSelector, {"estimator": "linear", "weighted": False}),
    "Nearest neighbour": (isel.BudgetSelector, {}),
}

X, y = load_digits(return_X_y=True)
figure = Figure(figsize=(9, 3), layout="constrained")
print("Accuracy on handwritten digits by the rows kept, over 5 folds:")
for ax, (model, (method, options)) in zip(
    figure.subplots(1, 2, sharey=True), PANELS.items(), strict=True
):
    name = method.__name__
    result = isel.compare(X, y, {name: method(size=SIZES[0])}, cv=5, progress=False, **options)
    whole = result["no selection"].mean()
    print(f"\n{model:<20}", *(f"{size:>6}" for size in SIZES), f"{'all':>6}")
    styles = {
        name: {"color": "#0b62a4", "marker": "o"},
        "at random": {"color": "#888", "marker": "x"},
    }
    for label, curve in result.learning_curve(SIZES).items():
        scores = [curve[size].mean() for size in SIZES]
        print(f"  {label:<18}", *(f"{score:>6.1%}" for score in (*scores, whole)))
        ax.plot(SIZES, scores, label=label, **styles[label])
    n_rows = result["no selection"].n_kept.mean()
    ax.axhline(whole, color="#444", linestyle=":", label=f"all {n_rows:,.0f} rows")
    ax.set(title=model, xscale="log", xlabel="training rows kept")
    ax.set_xticks(SIZES, map(str, SIZES))
    ax.minorticks_off()
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="lower right", frameon=False)
figure.axes[0].set_ylabel("accuracy on held-out digits")

path = sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("score-against-size.png")
figure.savefig(path, dpi=100)
print(f"\nThe picture is in {path}")
