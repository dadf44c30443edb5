"""Selection on a Dask cluster of local processes: its speed, its memory, and what each part costs.

python benches/cluster.py            # prints the tables
python benches/cluster.py --write    # and puts them in docs/scale.md
"""

import argparse
import io
import logging
import math
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import distributed
import numpy as np
from harness import agreement, row, table, times
from measuring import best_time, resident_bytes, timed
from workloads import Floats, Workload, load, synthetic

import isel_rs as isel
from isel_rs.dask import check_selector, fit_resample

PAGE = Path(__file__).parents[1] / "docs" / "scale.md"
WORKERS = 2
MEMORY_LIMIT = 600_000_000
WIDE_COLUMNS = 128
WIDE_PARTITION_ROWS = 8192
MODEL_ROWS, MODEL_WORKERS = 100_000_000, 100
# The core's caps on a block of 384 columns and on the cells, in an approximate search.
MODEL_BLOCK_ROWS, MOST_CELLS = 2**30 // (8 * 384 + 64), 2**14


@dataclass(frozen=True)
class Run:
    """What one selection on the cluster cost."""

    n_rows: int
    seconds: float
    worker_seconds: float
    client_seconds: float
    """The processor time of the client and the scheduler, which share a process."""
    n_tasks: int
    n_blocks: int
    rows: Any


@contextmanager
def started(memory_limit: int | None = None) -> Iterator[Any]:
    """Workers of one thread each on the loopback address, with their imports done."""
    with (
        distributed.LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.ERROR,
        ) as cluster,
        distributed.Client(cluster, direct_to_workers=True) as client,
    ):
        client.run(check_selector, isel.ENN())
        yield client


def on_cluster(
    client: Any, method: str, X: Any, y: Any, block_rows: int | None = None, **options: Any
) -> Run:
    """Select, and wait until the rows kept are on the workers."""
    selector = isel.selectors()[method](scale=None, progress=False, **options)

    def select() -> None:
        distributed.wait(client.persist(list(fit_resample(selector, X, y, block_rows=block_rows))))

    def worker_time() -> float:
        return float(sum(client.run(time.process_time).values()))

    before = worker_time(), time.process_time(), client.cluster.scheduler.n_tasks
    seconds, _ = timed(select)
    client_seconds, n_tasks = (
        time.process_time() - before[1],
        client.cluster.scheduler.n_tasks - before[2],
    )
    n_blocks = math.ceil(len(y) / (block_rows or len(y)))
    return Run(
        len(y),
        seconds,
        worker_time() - before[0],
        client_seconds,
        n_tasks,
        n_blocks,
        selector.sample_indices_,
    )


def here(method: str, X: Floats, y: Any, **options: Any) -> tuple[float, Any]:
    """The time and the rows of the same selection in this process."""
    selector = isel.selectors()[method](scale=None, n_jobs=WORKERS, progress=False, **options)
    return best_time(lambda: selector.fit_resample(X, y))[0], selector.sample_indices_


def scattered(client: Any, cells: Floats) -> Any:
    """An array that the workers already hold."""
    parts = np.array_split(cells, 8)
    held = zip(parts, client.scatter(parts, direct=True), strict=True)
    return da.concatenate(
        [da.from_delayed(future, part.shape, part.dtype) for part, future in held]
    )


def speed(client: Any, data: Workload, X: Any, method: str, **options: Any) -> Run:
    """A row of the table. A short run is the better of two."""
    seconds, rows = here(method, data.X, data.y, **options)
    run = on_cluster(client, method, X, data.y, **options)
    if run.seconds < 5:
        run = min(
            run, on_cluster(client, method, X, data.y, **options), key=lambda run: run.seconds
        )
    shape, name = f"{len(data.X):,} × {data.X.shape[1]}", ", ".join([method, *options.values()])
    share, same = run.client_seconds / run.worker_seconds, agreement(np.array_equal(rows, run.rows))
    row(shape, name, seconds, run.seconds, f"{run.seconds / seconds:.1f}×", f"{share:.0%}", same)
    return run


def transfer_rate(client: Any) -> float:
    """Bytes a second from one worker to the other."""
    source, target = client.nthreads()
    rates = []
    for seed in range(3):
        block = client.submit(np.random.default_rng(seed).random, 2**24, workers=[source])
        distributed.wait(block)
        rates.append(2**27 / timed(client.submit(len, block, workers=[target]).result)[0])
    return max(rates)


def duration(seconds: float) -> str:
    """In the unit that suits."""
    if seconds > 5400:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.1f} min" if seconds > 90 else f"{seconds:.0f} s"


def model(few: Run, many: Run, rate: float) -> None:
    """Unit costs, from the same selection in few blocks and in many, and what they come to."""
    n = few.n_rows
    # A row is in as many jobs as there are blocks.
    per_job = (many.worker_seconds - few.worker_seconds) / (n * (many.n_blocks - few.n_blocks))
    per_row = few.worker_seconds / n - per_job * few.n_blocks
    per_task = many.client_seconds / many.n_tasks
    client_per_row = few.client_seconds / n

    n_blocks = math.ceil(MODEL_ROWS / MODEL_BLOCK_ROWS)
    growth = (MODEL_ROWS / MOST_CELLS) / (n / math.sqrt(14 * n))
    n_tasks = many.n_tasks * (n_blocks / many.n_blocks) ** 2
    each = MODEL_ROWS / MODEL_WORKERS
    parts = {
        "Workers: searching": (
            f"{per_row * 1e6:.0f} µs a row, times {growth:.0f} for the larger cells",
            per_row * growth * each,
        ),
        "Workers: loading blocks": (
            f"{per_job * 1e6:.2g} µs a row in each of {n_blocks} jobs",
            per_job * n_blocks * each,
        ),
        "Transfer": (
            f"{rate / 1e6:,.0f} MB/s, for every job's blocks",
            each * n_blocks * 384 * 4 / rate,
        ),
        "Client and scheduler: tasks": (
            f"{per_task * 1e3:.2g} ms for each of {n_tasks:,.0f}",
            per_task * n_tasks,
        ),
        "Client: rows": (f"{client_per_row * 1e6:.2g} µs a row", client_per_row * MODEL_ROWS),
    }
    shape = f"{MODEL_ROWS:,} × 384, with {MODEL_WORKERS} one-thread workers"
    title = f"Model, not a measurement: approximate ENN on {shape}"
    table(title, "Part", "Cost", "Time")
    for name, (cost, seconds) in parts.items():
        row(name, cost, duration(seconds))
    row("In all", "", duration(sum(seconds for _, seconds in parts.values())))


def wide_partition(number: int) -> Floats:
    """Rows near a plane: two columns that vary, and many that are faint noise."""
    cells = np.random.default_rng(number).random((WIDE_PARTITION_ROWS, WIDE_COLUMNS))
    cells[:, 2:] *= 1e-4
    return cells


def wide_labels(cells: Floats) -> Any:
    """A chequerboard, with 5% of the labels flipped."""
    return (np.floor(4 * cells[:, :2]).sum(axis=1) + (cells[:, 2] < 5e-6)).astype(np.uint8) % 2


def memory(shrink: int) -> None:
    """ENN on data that no worker can hold, made on the workers."""
    shape = (WIDE_PARTITION_ROWS, WIDE_COLUMNS)
    numbers = range(math.ceil(2 * MEMORY_LIMIT / (8 * math.prod(shape)) / shrink))
    X = da.concatenate(
        [da.from_delayed(dask.delayed(wide_partition)(i), shape, float) for i in numbers]
    )
    y = np.concatenate([wide_labels(wide_partition(number)) for number in numbers])
    with started(MEMORY_LIMIT) as client:
        processes = client.run(os.getpid)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = resident_bytes("VmRSS")
        run = on_cluster(client, "ENN", X, y)
        client_extra = resident_bytes("VmHWM") - before
        peak = max(client.run(resident_bytes, "VmHWM").values())
        restarted = len(set(processes.values()) - set(client.run(os.getpid).values()))
    _, rows = here("ENN", X.compute(scheduler="synchronous"), y)
    table(
        f"ENN on {len(y):,} × {WIDE_COLUMNS}, larger than a worker's memory", "Figure", "Measured"
    )
    row("Data", f"{X.nbytes / 1e6:,.0f} MB")
    row(
        f"Data over a worker's limit of {MEMORY_LIMIT / 1e6:.0f} MB",
        times(X.nbytes / MEMORY_LIMIT),
    )
    row("Peak memory of a worker", f"{peak / 1e6:,.0f} MB")
    row("Peak extra memory of the client", f"{client_extra / 1e6:,.0f} MB")
    row("Workers restarted", restarted)
    row("Time", f"{run.seconds:.3g} s")
    row("Same rows as one machine", agreement(np.array_equal(rows, run.rows)))


def speed_and_costs(shrink: int) -> None:
    """The cluster beside one process with as many threads."""
    with started() as client:
        title = f"{WORKERS} one-thread workers beside one process with {WORKERS} threads"
        table(
            title,
            "Data",
            "Method",
            "One process, s",
            "Cluster, s",
            "Ratio",
            "Client over workers",
            "Same rows",
        )
        for shape, methods in {(2_000_000, 4): ["ENN"], (200_000, 32): ["ENN", "ATISA2"]}.items():
            data = synthetic(shape[0] // shrink, shape[1])
            for method in methods:
                speed(client, data, scattered(client, data.X), method)
        data = load("phrases", Path(), shrink)
        X, n = scattered(client, data.X), len(data.y)
        few = speed(client, data, X, "ENN", search="approximate")
        many = on_cluster(client, "ENN", X, data.y, math.ceil(n / 16), search="approximate")
        model(replace(few, n_blocks=2 * WORKERS), many, transfer_rate(client))


def main() -> None:
    """Print each section as it ends."""
    sections = {"memory": memory, "speed": speed_and_costs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--section", nargs="+", choices=sections, default=list(sections))
    parser.add_argument(
        "--shrink", type=int, default=1, help="divide the rows by this, for a trial"
    )
    parser.add_argument("--write", action="store_true", help=f"put the tables in {PAGE.name}")
    options = parser.parse_args()
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1]
    machine = f"{''.join(processor)}, {len(os.sched_getaffinity(0))} cores"
    for name in options.section:
        with redirect_stdout(io.StringIO()) as output:
            sections[name](options.shrink)
            print(f"\n{machine}; Dask {dask.__version__}.")
        print(output.getvalue(), flush=True)
        if options.write:
            head, mark, rest = PAGE.read_text().partition(f"<!-- {name} -->")
            PAGE.write_text(
                head + mark + output.getvalue() + rest[rest.index(f"<!-- /{name} -->") :]
            )


if __name__ == "__main__":
    main()
