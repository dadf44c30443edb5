"""How soon each method stops after Ctrl-C.

Run `python benches/interrupt.py`. One thread is used, and both the moment of the interrupt and the
delay are in CPU seconds, so that other load on the machine does not count. The interrupt is raised
by the progress callback, which runs in the same poll as Python's signal handlers.
"""

import argparse
import time

from harness import row, table
from workloads import synthetic

import isel_rs as isel


def interrupt(selector: isel.Selector, X: object, y: object, after: float) -> tuple[str, str]:
    """The stage that was interrupted, and how long the call went on."""
    stages = [""]
    moment = time.process_time() + after

    def poll(stage: str, _done: int, _total: int) -> None:
        stages.append(stage)
        if time.process_time() >= moment:
            raise KeyboardInterrupt

    selector.set_params(n_jobs=1, progress=poll)
    try:
        selector.fit(X, y)
    except KeyboardInterrupt:
        delay = time.process_time() - moment
        return stages[-1], f"{delay:.2f}"
    except ValueError:
        return "refused", ""
    return "finished", ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", nargs=2, type=int, default=[300_000, 4])
    parser.add_argument("--after", nargs="+", type=float, default=[0.5, 2.0])
    parser.add_argument("--method", nargs="+", default=list(isel.selectors()))
    options = parser.parse_args()
    workload = synthetic(*options.shape)
    table(workload.name, "method", "interrupted at, s", "stage", "delay, s")
    for name in options.method:
        for after in options.after:
            stages = [[isel.ENN(), isel.CNN()]] if name == "Chain" else []
            selector = isel.selectors()[name](*stages)
            row(name, after, *interrupt(selector, workload.X, workload.y, after))
