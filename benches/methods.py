"""Time the selectors against imbalanced-learn and against other libraries' neighbour searches.

The `frps` section needs `pip install --no-deps fuzzy-rough-learn`.
"""

from functools import partial
from typing import Any

import numpy as np
import peers
import workloads
from harness import Plan, agreement, main, memory, row, table, times
from imblearn import under_sampling
from measuring import best_time, measure, measure_in_turns, timed
from sklearn.base import clone
from threadpoolctl import threadpool_limits
from workloads import Workload

HEADLINE = "ATISA1 ATISA2 ATISA3 ICIS IISDC"
CLASSIC = """ENN RENN AllKNN MENN MoCS TomekLinks NCR LSSm CNN RNN MCNN FCNN MSS POP OSS IB3 DROP3
    ICF HMNEI CCIS CPruner LSBo RNG Reconsistent RMHC GGA CHC SSMA"""
PATIENCE = 60
"""A method is stopped after ten seconds and this many times the peer's search."""

PLAIN_VOTE = {"kind_sel": "mode", "sampling_strategy": "all"}

# imbalanced-learn's sampler of the same name, and the workloads.
COUNTERPARTS: dict[str, tuple[Any, list[str]]] = {
    "ENN": (under_sampling.EditedNearestNeighbours(**PLAIN_VOTE), ["magic", "letter"]),
    "RENN": (under_sampling.RepeatedEditedNearestNeighbours(**PLAIN_VOTE), ["magic"]),
    "AllKNN": (under_sampling.AllKNN(**PLAIN_VOTE), ["magic"]),
    "TomekLinks": (under_sampling.TomekLinks(sampling_strategy="all"), ["magic"]),
    "NCR": (under_sampling.NeighbourhoodCleaningRule(), ["magic"]),
    "OSS": (under_sampling.OneSidedSelection(random_state=0), ["magic"]),
    "CNN": (under_sampling.CondensedNearestNeighbour(random_state=0), ["5000x10"]),
}


def headline(plan: Plan) -> None:
    """The headline methods, as a multiple of the fastest peer's search for 3 neighbours alone."""
    for name in plan.workloads or workloads.NAMES:
        workload = plan.load(name)
        fastest = peers.race(peers.Search(workload.encoded()), [3], plan.threads)
        headings = ("threads", "s", "fastest peer", "against it", "extra memory", "same rows")
        table("{}: {:,} × {}".format(name, *workload.X.shape), "method", *headings)
        for method in plan.among(HEADLINE.split()):
            runs = measure_in_turns(method, workload, plan.threads)
            for threads, run in runs.items():
                peer, same = fastest[3, threads], run.same_result(runs[plan.threads[0]])
                ratio = times(run.seconds / peer.seconds)
                row(method, threads, run.seconds, peer.label, ratio, memory(run), agreement(same))


def compare_with(sampler: Any, method: str, workload: Workload, threads: int) -> None:
    """One row of the table against imbalanced-learn."""
    sampler = clone(sampler).set_params(n_jobs=threads)
    with threadpool_limits(threads):
        theirs, _ = best_time(partial(sampler.fit_resample, workload.X, workload.y))
    ours = measure(method, workload, threads)
    differing = len(np.setxor1d(ours.result, sampler.sample_indices_))
    gain = times(theirs / ours.seconds)
    row(method, workload.name, threads, ours.seconds, theirs, gain, differing)


def imbalanced_learn(plan: Plan) -> None:
    """Only ENN and TomekLinks are the same procedure in both, and then only up to ties."""
    headings = ("threads", "s", "its s", "speed", "rows that differ")
    table("Against imbalanced-learn", "method", "workload", *headings)
    for method in plan.among(list(COUNTERPARTS)):
        sampler, names = COUNTERPARTS[method]
        for workload in map(plan.load, names):
            # Its CNN asks about one row at a time, which more threads only slow down.
            for threads in [1] if method == "CNN" else plan.threads:
                compare_with(sampler, method, workload, threads)


def against_search(plan: Plan, name: str, peer: str, methods: str) -> None:
    """Each method's time as a multiple of a peer's neighbour search."""
    workload = plan.load(name)
    theirs = {n: peers.run(peer, peers.Search(workload.X), n).seconds for n in plan.threads}
    headings = [f"{what}, {n} thread(s)" for n in plan.threads for what in ("s", "ratio")]
    table(f"On {workload.name}, against {peer}", "method", *headings, "extra memory", "same rows")
    row(peer, *(cell for seconds in theirs.values() for cell in (seconds, "")), "", "")
    for method in plan.among(methods.split()):
        runs, cells = [], list[object]()
        for threads, seconds in theirs.items():
            runs.append(measure(method, workload, threads, 10 + PATIENCE * seconds))
            cells += [runs[-1].seconds, times(runs[-1].seconds / seconds)]
        used = memory(max(runs, key=lambda run: run.extra_bytes))
        row(method, *cells, used, agreement(runs[0].same_result(runs[-1])))


def classic(plan: Plan) -> None:
    """Every classic method against one brute-force search."""
    for name in plan.workloads or ("magic", "letter"):
        against_search(plan, name, peers.BRUTE_FORCE, CLASSIC)


def million(plan: Plan) -> None:
    """The methods that must scale, against one k-d tree search."""
    against_search(plan, "1000000x4", "pykdtree", "DROP3 ICF FCNN CNN HMNEI LSBo")


def frps(plan: Plan) -> None:
    """FRPS against fuzzy-rough-learn's, which uses one thread, and against a brute-force search."""
    from frlearn.instance_preprocessors import FRPS

    table("FRPS", "workload", "threads", "s", "peer", "its s", "against it")
    small = plan.load("2000x10")
    theirs, _ = timed(partial(FRPS(), small.X, small.y))
    ours = measure("FRPS", small, 1).seconds
    row(small.name, 1, ours, "fuzzy-rough-learn", theirs, f"speed {times(theirs / ours)}")
    magic = plan.load("magic")
    for threads in plan.threads:
        theirs = peers.run(peers.BRUTE_FORCE, peers.Search(magic.X), threads).seconds
        ours = measure("FRPS", magic, threads).seconds
        row("magic", threads, ours, peers.BRUTE_FORCE, theirs, f"time {times(ours / theirs)}")


def ten_million(plan: Plan) -> None:
    """Ten times the rows, on all threads."""
    small, large = plan.load("1000000x4"), plan.load("10000000x4")
    table("Ten times the rows", "method", f"{small.name}, s", f"{large.name}, s", "ratio", "memory")
    for method in plan.among(["ENN", "ATISA2"]):
        before, after = (measure(method, data, plan.threads[-1]) for data in (small, large))
        growth = times(after.seconds / before.seconds)
        row(method, before.seconds, after.seconds, growth, memory(after))


if __name__ == "__main__":
    sections = {
        "headline": headline,
        "imbalanced-learn": imbalanced_learn,
        "classic": classic,
        "million": million,
        "ten-million": ten_million,
        "frps": frps,
    }
    main(__doc__, sections)
