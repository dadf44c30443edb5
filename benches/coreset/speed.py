"""The selector's time beside training, and how it grows with the rows."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from harness import row, table, times

import isel_rs as isel


def _seconds(call: Callable[[], Any], repeats: int) -> float:
    taken = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        taken.append(time.perf_counter() - start)
    return min(taken)


def beside_training(data: Path) -> None:
    frame = pd.read_csv(data / "mixed" / "adult_train.csv.gz")
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    table("10% of adult", "threads", "LightGBM on all rows, s", "weighted", "unweighted")
    for threads in (1, 2):
        training = _seconds(
            partial(lightgbm.LGBMClassifier(verbose=-1, n_jobs=threads).fit, X, y), 5
        )
        selector = isel.CoresetSelector(size=0.1, n_jobs=threads)
        calls = (
            partial(fit, X, y) for fit in (selector.fit_resample_weighted, selector.fit_resample)
        )
        row(threads, training, *(times(_seconds(call, 5) / training) for call in calls))


def growth() -> None:
    table("10% of n × 10, weighted", "rows", "seconds", "over a tenth of the rows")
    rng, before = np.random.default_rng(0), None
    for n_rows in (10**4, 10**5, 10**6, 10**7):
        X = rng.standard_normal((n_rows, 10), dtype=np.float32)
        y = X[:, 0] * X[:, 1] + X[:, 2] > rng.normal(size=n_rows)
        select = partial(isel.CoresetSelector(size=0.1).fit_resample_weighted, X, y)
        seconds = _seconds(select, 3 if n_rows < 10**6 else 1)
        row(f"{n_rows:,}", seconds, "" if before is None else times(seconds / before))
        before = seconds
