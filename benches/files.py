"""`isel select --method random` beside pandas reading the same CSV file and writing the same rows.

Run `python benches/files.py`. Each figure is a whole process, imports included, and the best of
several runs taken in turns. Extra memory is the peak above that of a run on a file of 100 rows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from harness import row, table

import isel_rs as isel

_PANDAS = """
import sys, numpy, pandas
pandas.read_csv(sys.argv[1]).iloc[numpy.load(sys.argv[2])].to_csv(sys.argv[3], index=False)
"""
# A child's peak memory starts from its parent's, so a small process starts the one measured.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
child = os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ)
_, status, used = os.wait4(child, 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024, status)
"""


def tall(n_rows: int = 1_000_000) -> pd.DataFrame:
    """Four measurements, one with gaps, two counts, two kinds of word, a boolean and the class."""
    rng = np.random.default_rng(0)
    columns = {f"x{j}": rng.normal(size=n_rows).round(4) for j in range(4)}
    columns["x3"][rng.random(n_rows) < 0.05] = np.nan
    return pd.DataFrame(columns).assign(
        age=rng.integers(18, 90, n_rows),
        income=rng.integers(0, 200_000, n_rows),
        town=np.char.add("town ", rng.integers(0, 1000, n_rows).astype(str)),
        colour=rng.choice(["red", "green", "blue"], n_rows),
        member=rng.random(n_rows) < 0.5,
        kind=rng.choice(["a", "b", "c"], n_rows),
    )


def wide(n_rows: int = 200) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(n_rows, 4_999)).round(6)
    return pd.DataFrame(cells).add_prefix("gene").assign(kind=rng.choice(["a", "b"], n_rows))


def dated(date_format: str, n_rows: int = 500_000) -> pd.DataFrame:
    """A day, an instant that hardly ever repeats, two measurements and the class."""
    rng = np.random.default_rng(0)
    days, instants = (pd.to_datetime(rng.integers(1e9, 1.7e9, n_rows), unit="s") for _ in "ab")
    return pd.DataFrame(
        {
            "day": days.strftime(date_format),
            "instant": instants.strftime(f"{date_format} %H:%M:%S"),
            "x": rng.normal(size=n_rows).round(4),
            "y": rng.normal(size=n_rows).round(4),
            "kind": rng.choice(["a", "b", "c"], n_rows),
        }
    )


FILES: dict[str, Callable[[], pd.DataFrame]] = {
    "tall": tall,
    "wide": wide,
    "ISO dates": lambda: dated("%Y-%m-%d"),
    "day-first dates": lambda: dated("%d/%m/%Y"),
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: float


def run(arguments: Sequence[str], folder: Path, succeeds: bool = True) -> Cost:
    # An installed package has its bytecode, which a source tree may lack.
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder), "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-c", _MEASURE, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    *cost, status = map(float, done.stdout.split())
    if (status == 0) != succeeds:
        raise RuntimeError(done.stderr)
    return Cost(*cost)


def best(costs: Sequence[Cost]) -> Cost:
    return Cost(*np.min([list(vars(cost).values()) for cost in costs], axis=0).tolist())


def select(*words: str) -> list[str]:
    return ["-m", "isel_rs", "select", *words]


def files(names: Sequence[str], repeats: int, folder: Path) -> None:
    ours = select("in.csv", "--method", "random", "-o", "ours.csv")
    theirs = ["-c", _PANDAS, "in.csv", "rows.npy", "theirs.csv"]
    tall(100).to_csv(folder / "in.csv", index=False)
    idle = best([run(ours, folder) for _ in range(2)]).peak_bytes
    headings = ("MB", "isel, s", "pandas, s", "ratio", "ratio of CPU time", "extra memory / size")
    table("Selecting a tenth of the rows at random", "file", *headings)
    for name in names:
        frame = FILES[name]()
        frame.to_csv(folder / "in.csv", index=False)
        size = (folder / "in.csv").stat().st_size
        selector = isel.RandomSelector(scale="minmax").fit(*isel.load(folder / "in.csv"))
        np.save(folder / "rows.npy", selector.sample_indices_)
        turns = [(run(ours, folder), run(theirs, folder)) for _ in range(repeats + 1)]
        we, they = map(best, zip(*turns, strict=True))
        if (folder / "ours.csv").read_bytes() != (folder / "theirs.csv").read_bytes():
            raise RuntimeError(f"the two outputs for {name} differ")
        row(
            f"{name}, {len(frame):,} × {frame.shape[1]:,}",
            f"{size / 1e6:.0f}",
            f"{we.seconds:.2f}",
            f"{they.seconds:.2f}",
            f"{we.seconds / they.seconds:.2f}",
            f"{we.cpu_seconds / they.cpu_seconds:.2f}",
            f"{(we.peak_bytes - idle) / size:.2f}",
        )


def mistakes(repeats: int, folder: Path) -> None:
    table("Reporting a mistake", "arguments", "s")
    for words in (
        "in.csv --metod enn",
        "absent.csv",
        "in.csv --method drop",
        "in.csv --method enn --set n_neighbours=5",
        "in.csv -o kept.xlsx",
    ):
        costs = [run(select(*words.split()), folder, succeeds=False) for _ in range(repeats)]
        row(f"`{words}`", f"{best(costs).seconds:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files(options.file, options.repeats, Path(scratch))
        mistakes(options.repeats, Path(scratch))
