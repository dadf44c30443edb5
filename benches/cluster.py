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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import distributed
import numpy as np
from harness import agreement, at_least, at_most, row, table
from measuring import resident_bytes, timed
from workloads import Floats, synthetic

import isel_rs as isel
from isel_rs.dask import check_selector, fit_resample

PAGE = Path(__file__).parents[1] / "docs" / "scale.md"
WORKERS = 2
MEMORY_LIMIT = 600_000_000
WIDE_COLUMNS = 128
WIDE_PARTITION_ROWS = 8192
# The core's cap on a block, which any large run reaches.
BLOCK_ROWS = 2**17
MODEL_ROWS, MODEL_WORKERS = 100_000_000, 100


@dataclass(frozen=True)
class Run:
    """What one selection on the cluster cost."""

    n_rows: int
    seconds: float
    worker_seconds: float
    client_seconds: float
    """The processor time of the client and the scheduler, which share a process."""
    n_searches: int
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
        distributed.Client(cluster) as client,
    ):
        client.run(check_selector, isel.ENN())
        yield client


def on_cluster(client: Any, method: str, X: Any, y: Any) -> Run:
    """Select, and wait until the rows kept are on the workers."""
    selector = isel.selectors()[method](scale=None, n_jobs=1, progress=False)

    def select() -> None:
        distributed.wait(client.persist(list(fit_resample(selector, X, y))))

    def worker_time() -> float:
        return float(sum(client.run(time.process_time).values()))

    before = worker_time(), time.process_time()
    with distributed.get_task_stream(client) as stream:
        seconds, _ = timed(select)
    client_seconds = time.process_time() - before[1]
    n_searches = sum(str(task["key"]).startswith("isel_searching") for task in stream.data)
    worker_seconds = worker_time() - before[0]
    return Run(
        len(y), seconds, worker_seconds, client_seconds, n_searches, selector.sample_indices_
    )


def here(method: str, X: Floats, y: Any) -> tuple[float, Any]:
    """The time and the rows of the same selection in this process."""
    selector = isel.selectors()[method](scale=None, n_jobs=WORKERS, progress=False)
    return timed(lambda: selector.fit_resample(X, y))[0], selector.sample_indices_


def speed(
    client: Any, n_rows: int, n_columns: int, methods: list[str], target: float | None
) -> Run:
    """A table row for each method, on data that the workers already hold. Returns the first run."""
    data = synthetic(n_rows, n_columns)
    parts = zip(np.array_split(data.X, 8), client.scatter(np.array_split(data.X, 8)), strict=True)
    X = da.concatenate([da.from_delayed(held, part.shape, float) for part, held in parts])
    runs = []
    for method in methods:
        seconds, rows = here(method, data.X, data.y)
        runs.append(run := on_cluster(client, method, X, data.y))
        ratio = run.seconds / seconds
        judged = f"{ratio:.2f}×" if target is None else at_most(ratio, target)
        same = agreement(np.array_equal(rows, run.rows))
        row(f"{n_rows:,} × {n_columns}", method, seconds, run.seconds, judged, same)
    return runs[0]


def transfer_rate(client: Any) -> float:
    """Bytes a second from one worker to the other, for a full block of 32 columns."""
    source, target = client.nthreads()
    rates = []
    for seed in range(3):
        block = client.submit(
            np.random.default_rng(seed).random, (BLOCK_ROWS, 32), workers=[source]
        )
        distributed.wait(block)
        seconds, _ = timed(client.submit(len, block, workers=[target]).result)
        rates.append(BLOCK_ROWS * 32 * 8 / seconds)
    return max(rates)


def duration(seconds: float) -> str:
    """In the unit that suits."""
    if seconds > 5400:
        return f"{seconds / 3600:.1f} h"
    return f"{seconds / 60:.1f} min" if seconds > 90 else f"{seconds:.0f} s"


def costs_and_model(wide: Run, narrow: Run, rate: float) -> None:
    """Unit costs of ENN, and what they come to on a large cluster."""
    per_pair = wide.worker_seconds / (wide.n_rows**2 / 2)
    # B blocks make B(B + 1)/2 jobs, and each row is named in B of them.
    n_blocks = (math.sqrt(8 * wide.n_searches + 1) - 1) / 2
    per_mention = wide.client_seconds / (wide.n_rows * n_blocks)
    table("Measured costs of ENN, in processor time", "Cost", "Measured")
    row("Workers, 32 columns", f"{per_pair * 1e9:.3g} ns a pair of rows")
    row("Client and scheduler, 32 columns", f"{per_mention * 1e9:.0f} ns a row in a job")
    row("Workers, 4 columns", f"{narrow.worker_seconds / narrow.n_rows * 1e6:.3g} µs a row")
    row(
        "Client and scheduler, 4 columns",
        f"{narrow.client_seconds / narrow.n_rows * 1e6:.3g} µs a row",
    )
    row("Transfer between workers, on loopback", f"{rate / 1e6:,.0f} MB/s")

    n, blocks = MODEL_ROWS, math.ceil(MODEL_ROWS / BLOCK_ROWS)
    title = f"Model, not a measurement: ENN on {n:,} rows with {MODEL_WORKERS} one-thread workers"
    table(title, "Columns", "Computing", "Transfer", "Client", "In all")
    growth = n / narrow.n_rows
    # Each row travels once for each job that names it; in 4 columns, with at most 3⁴ blocks.
    for columns, working, trips, serial in (
        (32, per_pair * n * n / 2, blocks, per_mention * n * blocks),
        (4, narrow.worker_seconds * growth, 3**4, narrow.client_seconds * growth),
    ):
        computing, moving = working / MODEL_WORKERS, n * trips * columns * 8 / rate / MODEL_WORKERS
        row(columns, *map(duration, (computing, moving, serial, max(computing + moving, serial))))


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
        at_least(X.nbytes / MEMORY_LIMIT, 2),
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
        table(title, "Data", "Method", "One process, s", "Cluster, s", "Ratio", "Same rows")
        wide = speed(client, 200_000 // shrink, 32, ["ENN", "ATISA2"], 1.5)
        narrow = speed(client, 2_000_000 // shrink, 4, ["ENN"], None)
        costs_and_model(wide, narrow, transfer_rate(client))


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
