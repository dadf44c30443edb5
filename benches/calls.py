"""Time every public call beside the neighbour search that it needs, and on a second thread."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from cliffs import EVALUATIONS
from harness import Plan, main, row, table, times
from measuring import best_time
from workloads import Workload

import isel_rs as isel

SMALL, LARGE = "500x8", "20000x16"
HEADLINE = "ENN ATISA1 ATISA2 ATISA3 ICIS IISDC CoresetSelector CoverageSelector find_label_errors"
LONG_LISTS = (
    "BudgetSelector",
    "AutoSelector",
    "CoverageSelector",
    "LabelCleaner",
    "label",
    "audit",
)
"""The calls that need 31 neighbours of each row. The others are set beside a search for 3."""

Calls = dict[str, Callable[[], Any]]


def library_calls(workload: Workload, threads: int) -> Calls:
    X, y, options = workload.X, workload.y, {"n_jobs": threads}
    index, radius = isel.NeighborIndex(X, **options), isel.kneighbors(X, 3, X[:99])[0][:, 2].mean()
    calls: Calls = {
        "nearest_enemy": partial(isel.nearest_enemy, X, y, **options),
        "NeighborIndex": partial(isel.NeighborIndex, X, **options),
        "NeighborIndex.query": partial(index.query, X, 3),
        "NeighborIndex.within": partial(index.within, radius=radius),
        "NeighborIndex.graph": partial(index.graph, n_neighbors=3),
        "find_duplicates": partial(isel.find_duplicates, X, threshold=radius / 2, **options),
        "find_label_errors": partial(isel.find_label_errors, X, y, **options),
        "PrototypeClassifier": partial(isel.PrototypeClassifier(isel.ENN(**options)).fit, X, y),
    }
    for name, method in isel.selectors().items():
        selector = method(progress=False, **options)
        if "n_evaluations" in selector.get_params():
            selector.set_params(n_evaluations=EVALUATIONS)
        if name in ("CoresetSelector", "CoverageSelector", "BudgetSelector"):
            selector.set_params(size=0.05)
        calls[name] = partial(selector.fit, X, y)
    return calls


def commands(workload: Workload, threads: int, folder: Path) -> Calls:
    """Each is a whole process, imports included."""
    pd.DataFrame(workload.X).add_prefix("x").assign(y=workload.y).to_csv(
        folder / "rows.csv", index=False
    )
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    start, lines = (
        [sys.executable, "-m", "isel_rs"],
        {
            "isel select": "select rows.csv --output - --size 0.05",
            "isel select --method enn": "select rows.csv --output - --method enn",
            "isel audit": "audit rows.csv",
            "isel compare": "compare rows.csv --methods enn",
        },
    )
    jobs = ["--jobs", str(threads)]
    return {name: partial(run, [*start, *line.split(), *jobs]) for name, line in lines.items()}


def costs(plan: Plan) -> None:
    """On all threads, costliest first."""
    seconds: dict[str, list[float]] = {}
    ratios: dict[str, list[float]] = {}
    threads, names = plan.threads[-1], plan.workloads or (SMALL, LARGE)
    for workload in map(plan.load, names):
        search = {
            k: best_time(partial(isel.kneighbors, workload.X, k, n_jobs=threads))[0]
            for k in (3, 31)
        }
        with tempfile.TemporaryDirectory() as folder:
            calls = library_calls(workload, threads) | commands(workload, threads, Path(folder))
            for name in plan.among(list(calls)):
                taken, k = (
                    best_time(calls[name])[0],
                    31 if any(w in name for w in LONG_LISTS) else 3,
                )
                seconds.setdefault(name, []).append(taken)
                ratios.setdefault(name, []).append(taken / search[k])
    table(
        "Every call", "call", *(f"{name}{unit}" for unit in (", s", ", searches") for name in names)
    )
    for name in sorted(ratios, key=lambda name: -ratios[name][-1]):
        row(name, *seconds[name], *ratios[name])


def gains(plan: Plan) -> None:
    """The gain from one thread to all."""
    loaded = [plan.load(name) for name in plan.workloads or ("300000x8", "noisy_ag")]
    calls = [[library_calls(each, n) for n in (1, plan.threads[-1])] for each in loaded]
    table("Gain from threads", "call", *(f"{w.name}{u}" for w in loaded for u in (", s on 1", "")))
    for name in plan.methods or HEADLINE.split():
        pairs = [[best_time(on[name])[0] for on in pair] for pair in calls]
        row(name, *(cell for one, all_ in pairs for cell in (one, times(one / all_))))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(__doc__, {"costs": costs, "threads": gains})
