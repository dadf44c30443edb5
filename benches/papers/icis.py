"""Han (2010): ICIS and IISDC against ENN, ICF and FCNN, by 10 × 10-fold 1-NN."""

from typing import Any

import pandas as pd
from bench import Bench, outcome, show, show_grid
from sklearn.model_selection import RepeatedStratifiedKFold

OURS = ("ICIS", "IISDC")


def prepared(X: pd.DataFrame, y: pd.Series) -> tuple[Any, Any]:
    """The paper's cleaning, which precedes the folds: fill gaps, drop conflicting duplicates.

    A nominal column has no mean, so it takes its commonest value.
    """
    X = X.dropna(axis="columns", how="all")
    X = X.fillna({n: c.mean() if c.dtype.kind == "f" else c.mode()[0] for n, c in X.items()})
    agree = y.groupby([X[name] for name in X], observed=True).transform("nunique") == 1
    return X[agree], y[agree]


def run(bench: Bench) -> None:
    datasets = {name: prepared(*data) for name, data in bench.uci().items()}
    cv = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
    study = bench.study(datasets, [*OURS, "ENN", "ICF", "FCNN"], cv=cv)
    show_grid(study.by_dataset(control="ICIS"))
    stored = {method: 1 - study.mean(method, "reduction") for method in study.complete}
    rows = [
        [method, f"{study.mean(method):.3f}", f"{share:.3f}", f"{stored['ICIS'] / share:.2f}"]
        + ["" if ours == method else outcome(study.wilcoxon(ours, method), 0.05) for ours in OURS]
        for method, share in stored.items()
    ]
    show(
        "Means",
        ["method", "accuracy", "stored", "ICIS stores", *(f"{m}'s accuracy" for m in OURS)],
        rows,
        "Higher (+), lower (−) or not told apart (=) by Wilcoxon's test at 0.05.",
    )
