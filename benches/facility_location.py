"""CoverageSelector beside apricot and the exact greedy algorithm, at scale, and as rows to label.

python benches/facility_location.py DATA [--section peers scale labelling]
"""

import argparse
import heapq
import time
from pathlib import Path
from typing import Any

import numpy as np
import workloads
from harness import row, table, times
from measuring import best_time, in_fresh_process, resident_bytes, timed
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances

import isel_rs as isel

SIZES = (10, 300, 3000)


def banking77(folder: Path) -> dict[str, NDArray[Any]]:
    """Sentence embeddings of 77 intents, with their test set."""
    stored = np.load(folder / "text" / "banking77.npz")
    return {name: stored[name].astype(np.float32) for name in stored}


def gaussian(n_rows: int, n_columns: int) -> NDArray[np.float32]:
    """Rows without clusters, in which an index rules out little."""
    return np.random.default_rng(0).standard_normal((n_rows, n_columns), np.float32)


def ranking(X: NDArray[Any], size: int, **options: Any) -> NDArray[np.intp]:
    """The best rows, without labels."""
    return isel.CoverageSelector(size=size, progress=False, **options).fit(X).ranking_


def exact_greedy(distances: NDArray[Any], size: int) -> list[int]:
    """Lazy greedy facility location on the whole matrix."""
    rows = [int(distances.sum(axis=1, dtype=float).argmin())]
    nearest = distances[rows[0]]
    bounds = [(-np.inf, i) for i in range(len(distances))]
    while len(rows) < size:
        i = heapq.heappop(bounds)[1]
        bound = -float(np.maximum(nearest - distances[i], 0).sum())
        if bound <= bounds[0][0]:
            rows.append(i)
            nearest = np.minimum(nearest, distances[i])
        else:
            heapq.heappush(bounds, (bound, i))
    return rows


def peers(folder: Path) -> None:
    """The objective and the time of apricot, and the sum of distances of the exact algorithm."""
    from apricot import FacilityLocationSelection

    FacilityLocationSelection(5, metric="euclidean").fit(gaussian(50, 2))
    tables = {
        "Banking77": banking77(folder)["X"],
        "letter": workloads.load("letter", folder, 1).X[:10_000],
        "Gaussian": gaussian(10_000, 32),
        "Gaussian, few": gaussian(2_000, 32),
    }
    headings = ("seconds", "apricot", "speed", "of apricot's objective", "distances over exact")
    table("Beside apricot", "table", "shape", "size", *headings)
    for name, X in tables.items():
        distances = pairwise_distances(X.astype(np.float32))
        sizes = [size for size in SIZES if size < len(X)]
        exact, largest = exact_greedy(distances, sizes[-1]), float(distances.max())
        for size in sizes:
            seconds, ours = best_time(lambda X=X, size=size: ranking(X, size))
            peer = FacilityLocationSelection(size, metric="euclidean")
            theirs = timed(lambda X=X, peer=peer: peer.fit(X.astype(float)))[0]
            nearest = [
                distances[rows].min(axis=0).astype(float)
                for rows in (ours, peer.ranking, exact[:size])
            ]
            # apricot's similarity is the largest squared distance less the pair's.
            objectives = [(largest**2 - each**2).sum() for each in nearest]
            share = f"{objectives[0] / objectives[1]:.2%}"
            excess = f"{nearest[0].sum() / nearest[2].sum() - 1:+.2%}"
            shape = "{:,} × {}".format(*X.shape)
            row(name, shape, size, seconds, theirs, times(theirs / seconds), share, excess)


def _at_scale(n_rows: int, size: int) -> tuple[float, float, int]:
    X = gaussian(n_rows, 32)
    ranking(X[:9], 2)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = resident_bytes("VmRSS"), time.process_time()
    seconds = timed(lambda: ranking(X, size))[0]
    return seconds, time.process_time() - start, (resident_bytes("VmHWM") - before) // 10**6


def scale(_: Path) -> None:
    """Time and memory on Gaussian rows of 32 columns in float32."""
    table("At scale", "rows", "size", "seconds", "processor seconds", "extra MB")
    for n_rows, size in [(10**5, 1000), (10**5, 10**4), *((10**6, 10**e) for e in (3, 4, 5))]:
        row(f"{n_rows:,}", f"{size:,}", *in_fresh_process(_at_scale, n_rows, size))


def labelling(folder: Path) -> None:
    """The test accuracy of a logistic head on 300 rows of Banking77, over five seeds."""
    data = banking77(folder)
    table("300 rows to label", "selector", "C", "mean", "least")
    for name in ("CoverageSelector", "RandomSelector"):
        selectors = [isel.selectors()[name](size=300, random_state=seed) for seed in range(5)]
        subsets = [selector.fit(data["X"]).sample_indices_ for selector in selectors]
        for C in (10, 100, 1000):
            head = LogisticRegression(C=C, max_iter=1000)
            scores = [
                head.fit(data["X"][rows], data["y"][rows]).score(data["X_test"], data["y_test"])
                for rows in subsets
            ]
            row(name, C, float(np.mean(scores)), min(scores))


if __name__ == "__main__":
    sections = {"peers": peers, "scale": scale, "labelling": labelling}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds keel/ and text/")
    parser.add_argument("--section", nargs="+", choices=sections, default=list(sections))
    options = parser.parse_args()
    for section in options.section:
        sections[section](options.data)
