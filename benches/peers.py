"""Other libraries' exact neighbour searches, and which of them is fastest.

Each runs in a process of its own: once faiss is loaded, scikit-learn's scan uses only one thread.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from measuring import best_time, in_fresh_process, timed
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits
from workloads import Floats

Query = Callable[[Floats], Floats]
"""Returns the distances from each query to its 4 nearest rows, the first of which is itself."""

BRUTE_FORCE = "scikit-learn brute"
MOST_COLUMNS_FOR_A_TREE = 100


def _scikit_learn(algorithm: str, X: Floats, threads: int) -> Query:
    index = NearestNeighbors(n_neighbors=4, algorithm=algorithm, n_jobs=threads).fit(X)
    return lambda queries: index.kneighbors(queries)[0]


def _scipy(X: Floats, threads: int) -> Query:
    index = cKDTree(X)
    return lambda queries: index.query(queries, 4, workers=threads)[0]


def _pykdtree(X: Floats, _threads: int) -> Query:
    index = KDTree(X)
    return lambda queries: index.query(queries, 4)[0]


def _faiss(X: Floats, threads: int) -> Query:
    import faiss

    faiss.omp_set_num_threads(threads)
    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X.astype(np.float32))
    return lambda queries: np.sqrt(index.search(queries.astype(np.float32), 4)[0].clip(0))


PEERS: dict[str, Callable[[Floats, int], Query]] = {
    BRUTE_FORCE: partial(_scikit_learn, "brute"),
    "faiss flat": _faiss,
    "scikit-learn k-d tree": partial(_scikit_learn, "kd_tree"),
    "SciPy cKDTree": _scipy,
    "pykdtree": _pykdtree,
}


@dataclass(frozen=True)
class PeerRun:
    """A peer's search for every row's 3 nearest other rows, index building included."""

    peer: str
    seconds: float
    distances: Floats


def _search_here(peer: str, X: Floats, threads: int) -> PeerRun:
    PEERS[peer](X[:8], threads)  # loads its libraries, so that the limit reaches them
    with threadpool_limits(threads):
        seconds, distances = best_time(lambda: PEERS[peer](X, threads)(X))
    return PeerRun(peer, seconds, distances[:, 1:])


def search(peer: str, X: Floats, threads: int) -> PeerRun:
    """Time one peer on all of X."""
    return in_fresh_process(_search_here, peer, X, threads)


def _forecast_here(peer: str, X: Floats, n_queries: int) -> float:
    queries = np.ascontiguousarray(X[:: max(1, len(X) // n_queries)])
    PEERS[peer](X[:8], 1)
    with threadpool_limits(1):
        building, query = timed(lambda: PEERS[peer](X, 1))
        query(queries[:1])  # a first call's set-up must not be multiplied
        return building + timed(lambda: query(queries))[0] * len(X) / len(queries)


def forecast(peer: str, X: Floats, n_queries: int) -> float:
    """A peer's one-thread time for all of X, judged from a sample of the queries."""
    return in_fresh_process(_forecast_here, peer, X, n_queries)


def within(factor: float, seconds: dict[str, float]) -> list[str]:
    """The peers that take at most `factor` times as long as the fastest."""
    return [peer for peer in seconds if seconds[peer] <= factor * min(seconds.values())]


def race(X: Floats, thread_counts: Sequence[int]) -> tuple[dict[int, PeerRun], dict[str, str]]:
    """The fastest peer's run at each thread count, and a note of what each peer took.

    Only peers that a forecast puts near the lead run in full. The longer the runs, the larger
    the sample and the narrower the margin.
    """
    able = [p for p in PEERS if "tree" not in p.lower() or X.shape[1] <= MOST_COLUMNS_FOR_A_TREE]
    forecasts = {peer: forecast(peer, X, 256) for peer in able}
    contenders = within(4, forecasts)
    if len(contenders) > 1 and min(forecasts.values()) > 3:
        closer = {peer: forecast(peer, X, len(X) // 20) for peer in contenders}
        forecasts |= closer
        contenders = within(1.25, closer)

    fastest: dict[int, PeerRun] = {}
    taken: dict[str, list[str]] = {}
    for threads in thread_counts:
        runs = {peer: search(peer, X, threads) for peer in contenders}
        # A peer that more threads slow down keeps its time on fewer.
        fastest[threads] = min([*runs.values(), *fastest.values()], key=lambda run: run.seconds)
        for peer, run in runs.items():
            taken.setdefault(peer, []).append(f"{run.seconds:.3g}")
        contenders = within(2, {peer: run.seconds for peer, run in runs.items()})
    notes = dict.fromkeys(PEERS, "skipped") | {p: f"≈ {s:.2g}" for p, s in forecasts.items()}
    return fastest, notes | {peer: " / ".join(times) for peer, times in taken.items()}
