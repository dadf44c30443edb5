"""Approximate search: its speed beside other libraries, its recall, and what it does to selections.

Needs the `bench` dependency group, Debian's dataset-fashion-mnist, and the packages that
`phrases.py` names. It runs on the largest number of threads that is given.
"""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from approximate_peers import PEERS, K, Positions
from harness import Plan, main, row, table
from measuring import best_time, resident_bytes, timed
from numpy.typing import NDArray
from sklearn.metrics import recall_score
from workloads import Floats, Workload

import isel_rs as isel

RECALLS = (0.95, 0.99)
CHECKED = 5000
GIVE_UP = 4
"""A peer is tried no further once it takes this many times as long as our slowest search."""
METHODS = ("ENN", "ATISA2", "ICIS", "FCNN", "DROP3", "BudgetSelector", "LabelCleaner")


def checked_rows(n_rows: int) -> Positions:
    return np.random.default_rng(0).choice(n_rows, min(CHECKED, n_rows), replace=False)


def share_within(distances: Floats, last: Floats) -> float:
    """The recall of lists, where a row that ties with the true last neighbour is as good."""
    return float(np.mean(distances <= last[:, None] * (1 + 1e-6)))


def graph(X: Floats, recall: float, threads: int, k: int = K) -> tuple[float, float, Floats]:
    """The seconds, the recall that is reported, and the distances."""

    def search() -> tuple[float, Floats]:
        index = isel.NeighborIndex(X, search="approximate", recall=recall, n_jobs=threads)
        distances = index.query(n_neighbors=k)[0]
        return index.recall_, distances

    seconds, (reported, distances) = best_time(search)
    return seconds, reported, distances


def last_distances(X: Floats, rows: Positions, k: int = K) -> Floats:
    return isel.kneighbors(X, k + 1, X[rows])[0][:, k]


def time_to_reach(curve: list[tuple[float, float]], recall: float) -> str | float:
    """Seconds at a recall, between the two nearest attempts; as text, a bound that none passed."""
    recalls, seconds = np.array(curve).T
    if recalls[-1] < recall:
        return f"over {seconds[-1]:.3g}"
    misses = -np.log(np.maximum(1 - np.maximum.accumulate(recalls), 1e-6))
    return float(np.exp(np.interp(-np.log(1 - recall), misses, np.log(seconds))))


def peers(plan: Plan) -> None:
    threads = plan.threads[-1]
    for name in plan.workloads or ["wordnet", "phrases"]:
        X = plan.load(name).X.astype(np.float32)
        rows, ours = checked_rows(len(X)), []
        last = last_distances(X, rows)
        for recall in RECALLS:
            seconds, _, distances = graph(X, recall, threads)
            ours.append((share_within(distances[rows], last), seconds))
        title = f"{name}, {len(X):,} × {X.shape[1]}: seconds on {threads} threads"
        table(title, "Library", *(f"Recall {recall:.3f}" for recall, _ in ours), "Tried")
        row("isel_rs", *(seconds for _, seconds in ours), "")
        for peer in plan.among(list(PEERS)):
            curve, tried = [], []
            for attempt in PEERS[peer](X, rows, threads):
                distances = np.linalg.norm(X[attempt.found] - X[rows, None], axis=2)
                distances[attempt.found == rows[:, None]] = np.inf
                curve.append((share_within(np.sort(distances)[:, :K], last), attempt.seconds))
                tried.append(f"{attempt.setting}: {curve[-1][0]:.3f} in {attempt.seconds:.3g}")
                if curve[-1][0] >= ours[-1][0] or attempt.seconds > GIVE_UP * ours[-1][1]:
                    break
            row(peer, *(time_to_reach(curve, recall) for recall, _ in ours), "; ".join(tried))


def recall(plan: Plan) -> None:
    threads, asked = plan.threads[-1], [f"Asked {recall}" for recall in RECALLS]
    table(
        "Recall reported / found on other rows, and seconds", "Data", "Search", *asked, "Exact, s"
    )
    for name in plan.workloads or ["wordnet", "fashion", "copies", "normal100000x128"]:
        data = plan.load(name)
        X, y = data.X.astype(np.float32), data.y
        rest, queries = np.delete(X, np.s_[::5], axis=0), X[::5].copy()

        def ask(X: Floats, queries: Any, k: int, **options: Any) -> tuple[str, Floats]:
            index = isel.NeighborIndex(X, n_jobs=threads, **options)
            distances = index.query(queries, k)[0]
            return f"{index.recall_:.3f}", distances

        def enemies(X: Floats, y: Any, **options: Any) -> tuple[str, Floats]:
            return "–", isel.nearest_enemy(X, y, n_jobs=threads, **options)[0][:, None]

        searches: dict[str, Callable[..., tuple[str, Floats]]] = {
            "k = 10": partial(ask, X, None, K),
            "k = 1": partial(ask, X, None, 1),
            "k = 31": partial(ask, X, None, 31),
            "nearest enemy": partial(enemies, X, y),
            "outside queries": partial(ask, rest, queries, K),
        }
        for label, search in list(searches.items())[: 1 if "normal" in name else None]:
            (exact_seconds, (_, truth)), cells = timed(search), []
            for wanted in RECALLS:
                seconds, (reported, found) = timed(
                    partial(search, search="approximate", recall=wanted)
                )
                cells.append(
                    f"{reported} / {share_within(found, truth[:, -1]):.3f}, {seconds:.2g} s"
                )
            row(name, label, *cells, exact_seconds)


def growth(plan: Plan) -> None:
    X, threads = plan.load("phrases").X, plan.threads[-1]
    table("Ten times the phrases", "Recall", f"{len(X) // 10:,}, s", f"{len(X):,}, s", "Ratio")
    for wanted in RECALLS:
        small, large = (graph(rows, wanted, threads)[0] for rows in (X[: len(X) // 10], X))
        row(wanted, small, large, large / small)


def blended(data: Workload, times: int) -> tuple[NDArray[np.float16], NDArray[np.intp]]:
    """Each row once, and then blended with a third of a random other, at unit length."""
    random, X = np.random.default_rng(0), np.empty((times, *data.X.shape), np.float16)
    X[0] = data.X
    for part in X[1:]:
        mixed = data.X + data.X[random.permutation(len(data.X))] / 3
        part[:] = mixed / np.linalg.norm(mixed, axis=1, keepdims=True)
    return X.reshape(-1, data.X.shape[1]), np.tile(data.y, times)


def large(plan: Plan) -> None:
    X, y = blended(plan.load("phrases"), 5)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    title = f"{len(X):,} × {X.shape[1]} in float16 ({X.nbytes / 1e9:.1f} GB)"
    table(title, "Method", "Seconds", "Recall", "Removed", "Peak of the process so far, GB")
    options: dict[str, Any] = {"search": "approximate", "n_jobs": plan.threads[-1]}
    for selector in (isel.Deduplicator(threshold=0.3, **options), isel.LabelCleaner(**options)):
        if plan.among([name := type(selector).__name__]):
            seconds, _ = timed(partial(selector.fit, X, y))
            row(
                name,
                seconds,
                selector.recall_,
                f"{selector.reduction_:.2%}",
                resident_bytes("VmHWM") / 1e9,
            )


def methods(plan: Plan) -> None:
    headings = ("Seconds", "Rows kept", "Accuracy, %", "Worst class, %")
    table(
        "Exact / approximate, and 1-NN on a held-out fifth",
        "Data",
        "Method",
        *headings,
        "Random, %",
    )
    for name in plan.workloads or ["wordnet", "fashion"]:
        data = plan.load(name)
        is_test = np.random.default_rng(0).random(len(data.y)) < 0.2
        X, y = data.X[~is_test].astype(np.float32), data.y[~is_test]
        queries, truth = data.X[is_test].astype(np.float32), data.y[is_test]

        def judged(
            rows: Positions,
            X: Floats = X,
            y: Any = y,
            queries: Floats = queries,
            truth: Any = truth,
        ) -> tuple[float, float]:
            votes = y[rows][isel.kneighbors(X[rows], 1, queries)[1][:, 0]]
            return 100 * np.mean(votes == truth), 100 * recall_score(
                truth, votes, average=None
            ).min()

        for method in plan.among(METHODS):
            runs = []
            for search in ("exact", "approximate"):
                size = {"size": 0.05} if method == "BudgetSelector" else {}
                selector = isel.selectors()[method](search=search, n_jobs=plan.threads[-1], **size)
                seconds, rows = timed(partial(selector.fit, X, y))[0], selector.sample_indices_
                accuracy, worst = judged(rows)
                runs.append((f"{seconds:.3g}", f"{len(rows):,}", f"{accuracy:.2f}", f"{worst:.1f}"))
            random = isel.RandomSelector(size=len(rows)).fit(X, y).sample_indices_
            row(name, method, *map(" / ".join, zip(*runs, strict=True)), f"{judged(random)[0]:.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", isel.ClassShareWarning)
    warnings.simplefilter("ignore", isel.OverlapWarning)
    main(__doc__, {each.__name__: each for each in (peers, recall, growth, methods, large)})
