"""Other libraries' approximate 10-NN graphs, each from its cheapest setting upward.

An index is built once. Its search is timed on the checked rows and scaled to all, since each query
is searched by itself. pynndescent builds the whole graph for each setting. The codes and the
effort of each build are the quickest of those that were tried on the WordNet embeddings.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from measuring import timed
from numpy.typing import NDArray

K = 10
Rows = NDArray[np.float32]
Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Attempt:
    setting: str
    seconds: float
    found: Positions
    """Each checked row's neighbours, which may include itself."""


Peer = Callable[[Rows, Positions, int], Iterator[Attempt]]


def efforts(first: int) -> Iterator[int]:
    return (round(first * 1.5**step) for step in range(14))


def pynndescent(X: Rows, checked: Positions, threads: int) -> Iterator[Attempt]:
    from pynndescent import NNDescent

    build = partial(NNDescent, metric="dot", n_jobs=threads, random_state=0)
    build(X[:3000].copy(), n_neighbors=K + 1)  # compiles it
    for n_neighbors in efforts(K + 2):
        seconds, index = timed(partial(build, X, n_neighbors=n_neighbors))
        yield Attempt(
            f"{n_neighbors} neighbours", seconds, index.neighbor_graph[0][checked, : K + 1]
        )


def faiss_ivf(X: Rows, checked: Positions, threads: int) -> Iterator[Attempt]:
    import faiss

    faiss.omp_set_num_threads(threads)
    n_cells = 2 * int(len(X) ** 0.5)
    factory = f"IVF{n_cells},PQ{X.shape[1] // 2}x4fs,RFlat"
    index = faiss.index_factory(X.shape[1], factory)
    cells = faiss.extract_index_ivf(index)
    cells.cp.niter, cells.cp.min_points_per_centroid = 4, 1
    index.k_factor = 4
    sample = X[np.random.default_rng(0).choice(len(X), 30 * n_cells, replace=False)]
    built, _ = timed(lambda: (index.train(sample), index.add(X)))
    for cells.nprobe in efforts(16):
        seconds, (_, found) = timed(lambda: index.search(X[checked], K + 1))
        yield Attempt(f"{cells.nprobe} probes", built + seconds * len(X) / len(checked), found)


def faiss_hnsw(X: Rows, checked: Positions, threads: int) -> Iterator[Attempt]:
    import faiss

    faiss.omp_set_num_threads(threads)
    index = faiss.index_factory(X.shape[1], "HNSW16,SQ8")
    built, _ = timed(lambda: (index.train(X[:20_000]), index.add(X)))
    for index.hnsw.efSearch in efforts(12):
        seconds, (_, found) = timed(lambda: index.search(X[checked], K + 1))
        yield Attempt(f"ef {index.hnsw.efSearch}", built + seconds * len(X) / len(checked), found)


def usearch(X: Rows, checked: Positions, threads: int) -> Iterator[Attempt]:
    from usearch.index import Index

    index = Index(ndim=X.shape[1], metric="cos", dtype="bf16", expansion_add=40)
    built, _ = timed(lambda: index.add(None, X, threads=threads))
    for index.expansion_search in efforts(16):
        seconds, found = timed(lambda: index.search(X[checked], K + 1, threads=threads))
        yield Attempt(
            f"ef {index.expansion_search}",
            built + seconds * len(X) / len(checked),
            found.keys.astype(np.intp),
        )


PEERS: dict[str, Peer] = {
    "pynndescent": pynndescent,
    "faiss IVF": faiss_ivf,
    "faiss HNSW": faiss_hnsw,
    "usearch": usearch,
}
