"""The quality of selections and label checks on a Dask cluster, and the memory that they take.

python benches/cluster_quality.py DATA    # DATA holds keel/shuttle.dat
"""

import argparse
import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
from cluster import (
    MEMORY_LIMIT,
    WIDE_COLUMNS,
    WIDE_PARTITION_ROWS,
    started,
    wide_labels,
    wide_partition,
)
from harness import agreement, row, table
from measuring import in_fresh_process, resident_bytes, timed
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, recall_score
from workloads import Workload, load

import isel_rs as isel
from isel_rs import dask as on_cluster

NAMES = ("shuttle", "fashion", "wordnet", "250000x8")
HELD_OUT = 8000
PARTITION_ROWS = 10_000
# A class with fewer held-out rows than this has no recall worth reporting.
LEAST_IN_CLASS = 20
NOISE = 0.1
WIDE_PARTITIONS = 144
# Workers with the usual limit were lost under this method.
LIMITS = {"LabelCleaner": 800_000_000}
LARGE_RUNS = {
    "CoresetSelector": {"size": 0.01},
    "CoverageSelector": {"size": 2000},
    "BudgetSelector": {"size": 500, "feature_weights": "select"},
    "Deduplicator": {},
    "LabelCleaner": {},
}


def spread(X: Any) -> Any:
    return da.from_array(X, (PARTITION_ROWS, -1), name=False).persist()


def split(data: Workload) -> tuple[Workload, Workload]:
    rows = np.random.default_rng(0).permutation(len(data.y))
    train, test = (replace(data, X=data.X[r], y=data.y[r]) for r in np.split(rows, [-HELD_OUT]))
    return train, test


def scores(test: Workload, predicted: Any) -> str:
    """The accuracy, and the recall of the worst class."""
    classes = np.flatnonzero(np.bincount(test.y) >= LEAST_IN_CLASS)
    worst = recall_score(test.y, predicted, labels=classes, average=None).min()
    return f"{np.mean(predicted == test.y):.1%} / {worst:.1%}"


def linear(train: Workload, rows: Any, test: Workload) -> str:
    model = LogisticRegression(C=10, max_iter=200).fit(train.X[rows], train.y[rows])
    return scores(test, model.predict(test.X))


def nearest(train: Workload, rows: Any, test: Workload) -> tuple[Any, Any]:
    distances, found = isel.NeighborIndex(train.X[rows], scale=None).query(test.X, 1)
    return distances[:, 0], train.y[rows][found[:, 0]]


def one_neighbor(train: Workload, rows: Any, test: Workload) -> str:
    return scores(test, nearest(train, rows, test)[1])


def mean_distance(train: Workload, rows: Any, test: Workload) -> str:
    return f"{nearest(train, rows, test)[0].mean():.4g}"


def selections(data: Workload) -> None:
    """The sizes give several shards, regions of coverage and, on the largest set, of a budget."""
    train, test = split(data)
    X, budget = spread(train.X), 15_000 if len(train.y) > 200_000 else 500
    for selector, y, name, measure in (
        (isel.CoresetSelector(size=2000), train.y, "linear model", linear),
        (isel.BudgetSelector(size=budget), train.y, "1-NN", one_neighbor),
        (isel.CoverageSelector(size=1500), None, "mean distance", mean_distance),
    ):
        selector.set_params(scale=None, progress=False)
        here = clone(selector).fit(train.X, y).sample_indices_
        there = on_cluster.fit(selector, X, y).sample_indices_
        chance = isel.RandomSelector(size=len(there)).fit(train.X, y).sample_indices_
        is_same = np.array_equal(here, there)
        figures = [measure(train, rows, test) for rows in (there, chance)]
        method = f"{type(selector).__name__}, {len(there):,} rows"
        row(data.name, method, agreement(is_same), name, *figures)


def labels(data: Workload) -> None:
    rng, count = np.random.default_rng(0), data.y.max() + 1
    is_wrong = rng.random(len(data.y)) < NOISE
    y = np.where(is_wrong, (data.y + rng.integers(1, count, len(data.y))) % count, data.y)
    here = isel.find_label_errors(data.X, y, progress=False)
    there = on_cluster.find_label_errors(spread(data.X), y, progress=False)

    def figures(found: Any) -> str:
        flagged, area = found["flagged"], average_precision_score(is_wrong, found["score"])
        return f"{is_wrong[flagged].mean():.1%} / {flagged[is_wrong].mean():.1%} / {area:.1%}"

    same = np.mean(here["flagged"] == there["flagged"])
    row(data.name, f"{len(y):,}", figures(here), figures(there), f"{same:.1%}")


def large_run(name: str) -> list[str]:
    """One method on data that no worker can hold, made on the workers."""
    shape, numbers = (WIDE_PARTITION_ROWS, WIDE_COLUMNS), range(WIDE_PARTITIONS)
    parts = [da.from_delayed(dask.delayed(wide_partition)(i), shape, float) for i in numbers]
    y = np.concatenate([wide_labels(wide_partition(number)) for number in numbers])
    selector = isel.selectors()[name](scale=None, n_jobs=1, progress=False, **LARGE_RUNS[name])
    limit = LIMITS.get(name, MEMORY_LIMIT)
    with started(limit) as client:
        processes, before = client.run(os.getpid), resident_bytes("VmRSS")
        seconds, _ = timed(lambda: on_cluster.fit(selector, da.concatenate(parts), y))
        peaks = max(client.run(resident_bytes, "VmHWM").values()), resident_bytes("VmHWM") - before
        restarted = len(set(processes.values()) - set(client.run(os.getpid).values()))
    return [
        repr(selector.__class__(**LARGE_RUNS[name])),
        *(f"{p / 1e6:,.0f}" for p in (limit, *peaks)),
        str(restarted),
        f"{seconds:.0f}",
    ]


def memory() -> None:
    n_rows = WIDE_PARTITIONS * WIDE_PARTITION_ROWS
    size = f"{n_rows:,} × {WIDE_COLUMNS}, or {8 * n_rows * WIDE_COLUMNS / 1e6:,.0f} MB"
    header = (
        "Method",
        "Limit of a worker, MB",
        "Peak of a worker, MB",
        "Extra peak of the client, MB",
        "Workers restarted",
        "Time, s",
    )
    table(f"Memory on {size}, with two workers", *header)
    for name in LARGE_RUNS:
        row(*in_fresh_process(large_run, name))


def main() -> None:
    sections = {
        "selections": (
            selections,
            f"Subsets, on {HELD_OUT:,} held-out rows. A model's cell is its accuracy / worst class",
            ("Data", "Method", "Same rows as one process", "Measure", "Cluster", "Random subset"),
        ),
        "labels": (
            labels,
            f"Wrong labels, {NOISE:.0%} planted. A cell is precision / recall / average precision",
            ("Data", "Rows", "One process", "Cluster", "Rows with the same flag"),
        ),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    names = [*sections, "memory"]
    parser.add_argument("--section", nargs="+", choices=names, default=names)
    parser.add_argument("--workload", nargs="+", default=NAMES)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for measure, title, header in (sections[name] for name in options.section if name in sections):
        table(title, *header)
        with started():
            for name in options.workload:
                data = load(name, options.data)
                measure(replace(data, X=data.X.astype(np.float32)))
    if "memory" in options.section:
        memory()


if __name__ == "__main__":
    main()
