"""Time the selectors against imbalanced-learn and against other libraries' neighbour searches."""

from functools import partial
from typing import Any

import numpy as np
import peers
from harness import Plan, agreement, at_least, at_most, main, memory, row, serial_share, table
from imblearn import under_sampling
from measuring import best_time, measure, measure_in_turns
from sklearn.base import clone
from threadpoolctl import threadpool_limits
from workloads import Workload

HEADLINE = ("ENN", "ATISA1", "ATISA2", "ATISA3", "ICIS", "IISDC", "FRIS", "FRPS")

# The most that each method may take, as a multiple of scikit-learn's brute-force search.
CLASSIC_TARGETS = {
    **dict.fromkeys(["ENN", "RENN", "AllKNN", "MENN", "MoCS", "TomekLinks", "NCR", "LSSm"], 1),
    **dict.fromkeys(["CNN", "RNN", "MCNN", "FCNN", "MSS", "POP", "OSS"], 1),
    **dict.fromkeys(["IB3", "DROP3", "ICF", "HMNEI", "CCIS", "CPruner", "LSBo"], 1),
    **dict.fromkeys(["RNG", "Reconsistent"], 5),
    **dict.fromkeys(["RMHC", "GGA", "CHC", "SSMA"], 20),
}

PLAIN_VOTE = {"kind_sel": "mode", "sampling_strategy": "all"}

# imbalanced-learn's sampler of the same name, the workloads, and the least gain in speed.
COUNTERPARTS: dict[str, tuple[Any, list[str], int]] = {
    "ENN": (under_sampling.EditedNearestNeighbours(**PLAIN_VOTE), ["magic", "letter"], 3),
    "RENN": (under_sampling.RepeatedEditedNearestNeighbours(**PLAIN_VOTE), ["magic"], 5),
    "AllKNN": (under_sampling.AllKNN(**PLAIN_VOTE), ["magic"], 5),
    "TomekLinks": (under_sampling.TomekLinks(sampling_strategy="all"), ["magic"], 5),
    "NCR": (under_sampling.NeighbourhoodCleaningRule(), ["magic"], 5),
    "OSS": (under_sampling.OneSidedSelection(random_state=0), ["magic"], 5),
    "CNN": (under_sampling.CondensedNearestNeighbour(random_state=0), ["5000x10"], 500),
}


def headline(plan: Plan) -> None:
    """The eight headline methods: time, memory and the gain from threads."""
    most = plan.threads[-1]
    for name in plan.workloads or ("letter", "magic"):
        workload = plan.load(name)
        headings = ("1 thread, s", f"{most} threads, s", "gain", "serial share", "extra memory")
        table(f"Headline methods on {name}", "method", *headings, "same rows")
        for method in plan.among(HEADLINE):
            runs = measure_in_turns(method, workload, (1, most))
            alone, together = runs[1], runs[most]
            ratio = alone.seconds / together.seconds
            gain = at_least(ratio, 1.7) if (name, most) == ("letter", 2) else f"{ratio:.2f}×"
            share = serial_share(alone.seconds, together.seconds, most) if most > 1 else ""
            used = memory(max(alone, together, key=lambda run: run.extra_bytes), 200e6)
            same = agreement(alone.same_result(together))
            row(method, alone.seconds, together.seconds, gain, share, used, same)


def compare_with(sampler: Any, method: str, workload: Workload, threads: int, target: int) -> None:
    """One row of the table against imbalanced-learn."""
    sampler = clone(sampler).set_params(n_jobs=threads)
    with threadpool_limits(threads):
        theirs, _ = best_time(partial(sampler.fit_resample, workload.X, workload.y))
    ours = measure(method, workload, threads)
    differing = len(np.setxor1d(ours.result, sampler.sample_indices_))
    gain = at_least(theirs / ours.seconds, target)
    row(method, workload.name, threads, ours.seconds, theirs, gain, differing)


def imbalanced_learn(plan: Plan) -> None:
    """Only ENN and TomekLinks are the same procedure in both, and then only up to ties."""
    headings = ("threads", "s", "its s", "speed", "rows that differ")
    table("Against imbalanced-learn", "method", "workload", *headings)
    for method in plan.among(list(COUNTERPARTS)):
        sampler, names, target = COUNTERPARTS[method]
        for workload in map(plan.load, names):
            # Its CNN asks about one row at a time, which more threads only slow down.
            for threads in [1] if method == "CNN" else plan.threads:
                compare_with(sampler, method, workload, threads, target)


def against_search(plan: Plan, name: str, peer: str, targets: dict[str, int]) -> None:
    """Each method's time as a multiple of a peer's neighbour search."""
    workload = plan.load(name)
    theirs = {threads: peers.search(peer, workload.X, threads).seconds for threads in plan.threads}
    headings = [f"{what}, {n} thread(s)" for n in plan.threads for what in ("s", "ratio")]
    table(f"On {workload.name}, against {peer}", "method", *headings, "extra memory", "same rows")
    row(peer, *(cell for seconds in theirs.values() for cell in (seconds, "")), "", "")
    for method in plan.among(list(targets)):
        runs, cells = [], list[object]()
        for threads, seconds in theirs.items():
            runs.append(measure(method, workload, threads, 10 + 3 * targets[method] * seconds))
            cells += [runs[-1].seconds, at_most(runs[-1].seconds / seconds, targets[method])]
        used = memory(max(runs, key=lambda run: run.extra_bytes), workload.memory_bound)
        row(method, *cells, used, agreement(runs[0].same_result(runs[-1])))


def classic(plan: Plan) -> None:
    """Every classic method against one brute-force search."""
    for name in plan.workloads or ("magic", "letter"):
        against_search(plan, name, peers.BRUTE_FORCE, CLASSIC_TARGETS)


def million(plan: Plan) -> None:
    """The methods that must scale, against one k-d tree search."""
    targets = dict.fromkeys(["DROP3", "ICF", "FCNN", "CNN", "HMNEI", "LSBo"], 5)
    against_search(plan, "1000000x4", "pykdtree", targets)


if __name__ == "__main__":
    sections = {
        "headline": headline,
        "imbalanced-learn": imbalanced_learn,
        "classic": classic,
        "million": million,
    }
    main(__doc__, sections)
