"""Time the exact neighbour search against the strongest other libraries, at every k.

Needs the `bench` dependency group, and Debian's dataset-fashion-mnist and wordnet-base. A workload
may end in options: `/f32` for float32 input, `/cosine`, and `/outside` for a fifth of the rows as
outside queries.
"""

from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import peers
from harness import Plan, agreement, main, row, table
from measuring import best_time, in_fresh_process, resident_bytes
from peers import CHECKED, PeerRun, Search

import isel_rs as isel

KS = (1, 3, 10, 30, 100)
TUNED = """magic letter shuttle shuttle/outside uniform1000000x2 1000000x4 100000x8/f32 40000x32
    normal20000x128/f32 normal20000x128/f32/outside nursery mixed fashion wordnet wordnet/cosine"""
UNTUNED = """penbased normal300000x3/outside 60000x6 coil2000 25000x64/f32/outside noisy_ag/cosine
    normal12000x768/f32"""
"""Shapes that the search was not tuned on."""

Options = dict[str, Any]


def searches(plan: Plan, name: str) -> tuple[Search, Options, Search]:
    """Our search and its options, and the same for the peers."""
    name, *flags = name.split("/")
    workload = plan.load(name)
    X, encoded, options = workload.X, workload.encoded(), workload.options
    if "f32" in flags:
        X, encoded = X.astype(np.float32), encoded.astype(np.float32)
    if "cosine" in flags:
        options["metric"] = "cosine"
        # At this length, a squared distance is the cosine distance.
        encoded = encoded / np.linalg.norm(encoded, axis=1, keepdims=True) / 2**0.5

    def search(X: Any) -> Search:
        if "outside" not in flags:
            return Search(X)
        return Search(np.delete(X, np.s_[::5], axis=0), queries=X[::5].copy())

    return search(X), options, search(encoded)


def plain_scan(search: Search, options: Options) -> Any:
    """The first queries' distances to all other rows, ascending."""
    plain = isel.pairwise_distances(search.X, search.asked[:CHECKED], **options).T
    if search.queries is None:
        np.fill_diagonal(plain, np.inf)
    return np.sort(plain)[:, : max(KS)]


def label(peer: PeerRun, squares: Any, X: Any) -> str:
    """A peer's name, marked if its distances are wrong. Imputing changes them rightly."""
    # Scans expand the square, so their error grows with the norms.
    is_close = np.allclose(squares, peer.distances**2, rtol=1e-4, atol=1e-5 * X.shape[1])
    return peer.label if is_close or np.isnan(X).any() else f"{peer.label} (inexact)"


def lead(ratio: float) -> str:
    return f"{ratio:.1f}" if ratio >= 2 else f"{ratio:.2f}"


def against_peers(names: str, plan: Plan) -> None:
    """Index building included. A lead is given for each thread count."""
    headings = ("fastest peers", "our s at k = 10", *(f"lead, k = {k}" for k in KS), "exact")
    table("Speed over the fastest peer", "workload", *headings)
    leads: dict[tuple[int, int], list[float]] = {(k, n): [] for k in KS for n in plan.threads}
    for name in plan.workloads or names.split():
        search, options, theirs = searches(plan, name)
        fastest, seconds, is_right = peers.race(theirs, KS, plan.threads), {}, True
        plain, labels = plain_scan(search, options), set()
        power = 1 if options.get("metric") == "cosine" else 2
        for (k, threads), peer in fastest.items():
            ask = partial(isel.kneighbors, search.X, k, search.queries, n_jobs=threads, **options)
            seconds[k, threads], found = best_time(lambda: ask()[0][:CHECKED].copy())  # noqa: B023
            leads[k, threads].append(peer.seconds / seconds[k, threads])
            is_right &= np.array_equal(found, plain[:, :k])
            labels.add(label(peer, plain[:, :k] ** power, search.X))
        row(
            "{} ({:,} × {})".format(name, *search.X.shape),
            ", ".join(sorted(labels)),
            " / ".join(f"{seconds[10, n]:.3g}" for n in plan.threads),
            *(" / ".join(lead(leads[k, n][-1]) for n in plan.threads) for k in KS),
            agreement(is_right),
        )
    means = [" / ".join(lead(geometric_mean(leads[k, n])) for n in plan.threads) for k in KS]
    row("geometric mean", "", "", *means, "")


def _extra_bytes(X: Any, k: int) -> int:
    isel.kneighbors(X[:50], 1)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_bytes("VmRSS")
    isel.kneighbors(X, k)
    return resident_bytes("VmHWM") - before


def memory(plan: Plan) -> None:
    """The peak beyond the arrays that are returned, as a multiple of the input."""
    table("Extra memory", "workload", *(f"k = {k}" for k in (1, 10, 30)))
    for name in plan.workloads or ["wordnet"]:
        X = searches(plan, name)[0].X
        extra = [in_fresh_process(_extra_bytes, X, k) - 16 * k * len(X) for k in (1, 10, 30)]
        row(name, *(each / X.nbytes for each in extra))


if __name__ == "__main__":
    sections = {
        "tuned": partial(against_peers, TUNED),
        "untuned": partial(against_peers, UNTUNED),
        "memory": memory,
    }
    main(__doc__, sections)
