"""Time every method on awkward data, as a multiple of its time on ordinary data of the same shape.

Times are CPU seconds on one thread, so a busy machine hardly changes them.
"""

import math
import multiprocessing
import signal
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from harness import Plan, main, row, table
from workloads import Workload

import isel_rs as isel

FUNCTIONS = ("kneighbors", "find_duplicates", "find_label_errors")
PATIENCE = 6
"""A run is stopped after a second and this many times what ordinary data takes."""
EVALUATIONS = 1000
"""For the methods that try many subsets: a tenth of their default."""


def awkward(ordinary: Workload) -> list[Workload]:
    """Data of the same shape on which a search or a method is apt to degenerate."""
    X, y = ordinary.X, ordinary.y
    n, d = X.shape
    random = np.random.default_rng(0)
    repeated, by_value = random.integers(20, size=n), np.lexsort(X.T[::-1])
    flipped, alike, coded = random.random((3, n)) < [[0.05], [0.5], [0.3]]
    ranks = np.argsort(np.argsort(X, axis=0), axis=0)
    with_outlier = X.copy()
    with_outlier[n // 2] = 1e9
    # Classes are cells of a grid, so that editing leaves most rows for the later stages.
    cells = np.ravel_multi_index(tuple(ranks[:, :3].T * 15 // n), (15, 15, 15))

    def like(name: str, X: Any = X, y: Any = y) -> Workload:
        return replace(ordinary, name=name, X=np.asarray(X, np.float64), y=y)

    return [
        like("identical rows", np.full_like(X, 0.5)),
        like("20 distinct rows", X[repeated], np.where(flipped, y, y[repeated])),
        like("half the rows alike", np.where(alike[:, None], X.mean(axis=0), X), y * ~alike),
        like("four yes/no columns", ranks[:, np.arange(d) % 4] * 2 // n),
        replace(like("nominal columns", ranks * 4 // n), nominal=tuple(range(d))),
        like("30% missing", np.where(random.random(X.shape) < 0.3, np.nan, X)),
        like("30% coded −99999", np.where((np.arange(d) == 1) & coded[:, None], -99999, X)),
        like("sorted", X[by_value], y[by_value]),
        like("far outlier", with_outlier),
        like("3,375 classes", y=cells),
        like("one huge class", y=np.where(random.random(n) < 0.005, 1 + y, 0)),
        like("random labels", y=random.permutation(y)),
        like("separated classes", X + 3 * y[:, None]),
    ]


def call(job: str, workload: Workload) -> None:
    """Run a function or a selector on one thread."""
    X, y, options = workload.X, workload.y, {"n_jobs": 1, **workload.options}
    if job == "kneighbors":
        isel.kneighbors(X, 3, **options)
    elif job in FUNCTIONS:
        getattr(isel, job)(X, y, **options)
    else:
        selector = isel.selectors()[job](progress=False, **options)
        if "n_evaluations" in selector.get_params():
            selector.set_params(n_evaluations=EVALUATIONS)
        selector.fit(X, y)


def cpu_seconds(job: Callable[[], None], patience: float) -> float:
    """The best time in a forked process: infinite if it outlasts `patience`, NaN if refused."""
    processes = multiprocessing.get_context("fork")
    best = processes.Value("d", math.inf)

    def run() -> None:
        signal.setitimer(signal.ITIMER_PROF, patience)
        try:
            while time.process_time() < 0.05 or math.isinf(best.value):
                start = time.process_time()
                job()
                best.value = min(best.value, time.process_time() - start)
        except ValueError:
            best.value = math.nan

    process = processes.Process(target=run)
    process.start()
    process.join()
    return float(best.value)


def compare(job: str, ordinary: Workload, others: Sequence[Workload]) -> None:
    """Print a job's time on ordinary data, and its ratios on the others."""
    with suppress(ValueError):  # so that late imports are not measured
        call(job, replace(ordinary, X=ordinary.X[:60], y=ordinary.y[:60]))
    usual = cpu_seconds(partial(call, job, ordinary), 300)
    patience = 1 + PATIENCE * usual

    def ratio(workload: Workload) -> str:
        seconds = cpu_seconds(partial(call, job, workload), patience)
        if math.isnan(seconds):
            return "refused"
        return f"> {patience / usual:.0f}" if math.isinf(seconds) else f"{seconds / usual:.1f}"

    row(job, usual, *map(ratio, others))


def sweep(plan: Plan) -> None:
    """Every method on every kind of awkward data."""
    for name in plan.workloads or ("10000x8", "20000x4"):
        ordinary = plan.load(name)
        others = awkward(ordinary)
        table(ordinary.name, "method", "ordinary, s", *(workload.name for workload in others))
        for job in plan.among([*FUNCTIONS, *isel.selectors()]):
            compare(job, ordinary, others)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # awkward data earns several
    main(__doc__, {"sweep": sweep})
