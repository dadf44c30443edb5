"""`--holdout`: what a selection costs in accuracy, on rows that had no part in it."""

from __future__ import annotations

import numpy as np
import pandas as pd

from isel_rs._selector import Selector
from isel_rs._text import aligned
from isel_rs.classifiers import PrototypeClassifier
from isel_rs.cli.console import count
from isel_rs.cli.data import Data
from isel_rs.io.table import Rows
from isel_rs.methods import find_selector

_SHARED = ("metric", "scale", "categorical_features", "feature_weights", "random_state", "n_jobs")


def split(y: pd.Series, share: float, seed: int) -> tuple[Rows, Rows]:
    """Training and held-out rows, drawn class by class. Every class keeps a training row."""
    codes = y.factorize()[0]
    shuffled = np.random.default_rng(seed % 2**64).permutation(np.flatnonzero(codes >= 0))
    by_class = pd.Series(shuffled).groupby(codes[shuffled])
    sizes = by_class.transform("size").to_numpy()
    is_held = by_class.cumcount().to_numpy() < np.minimum(np.round(share * sizes), sizes - 1)
    if share == 1 or not is_held.any():
        raise ValueError(
            f"--holdout {share:g} leaves no rows to {'select from' if share == 1 else 'test on'}"
        )
    return np.sort(shuffled[~is_held]), np.sort(shuffled[is_held])


def report(selector: Selector, data: Data, training: Rows, held_out: Rows) -> str:
    """1-NN accuracy from every training row, from a selection of them, and from a random one."""
    X, y = data.X.iloc[training], data.y.iloc[training]
    truth = data.y.iloc[held_out].to_numpy()

    def score(method: Selector) -> tuple[int, float]:
        classifier = PrototypeClassifier(method).fit(X, y)
        predicted = classifier.predict(data.X.iloc[held_out])
        return len(classifier.sample_indices_), float(np.mean(predicted == truth))

    def at_random(size: int) -> Selector:
        settings = {name: getattr(selector, name) for name in _SHARED}
        settings |= {"size": size, "min_per_class": int(size >= y.nunique())}
        return find_selector("RandomSelector")(**settings)

    try:
        selected = score(selector)
    except ValueError as error:
        raise ValueError(
            f"the rows were written, but --holdout could not select from {len(y):,}: {error}"
        ) from None
    results = {
        "all rows": score(at_random(len(y))),
        "selected": selected,
        "as many at random": score(at_random(selected[0])),
    }
    rows = [
        ("", name, f"{size:,}", f"{accuracy:.1%}") for name, (size, accuracy) in results.items()
    ]
    return (
        f"\nHeld out {count(len(held_out), 'row')} and selected from the rest. By 1-NN:\n\n"
        + aligned([("", "trained on", "rows", "accuracy"), *rows], "<<>>")
    )
