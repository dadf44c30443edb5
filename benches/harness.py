"""What the speed benchmarks share: their options, the BLAS check and Markdown tables."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import workloads
from measuring import Measurement, in_fresh_process
from threadpoolctl import threadpool_info
from workloads import Workload

from isel_rs._execution import forced_simd

# OpenBLAS's kernels for each instruction set, widest first. An old OpenBLAS, such as faiss's, falls
# back to a far slower one on a processor that it does not know.
BEST_KERNELS = {
    "avx512f": ("SkylakeX", "Cooperlake", "SapphireRapids"),
    "avx2": ("Haswell", "Zen"),
}


@dataclass(frozen=True)
class Plan:
    """What the command line asked for."""

    data: Path
    threads: Sequence[int]
    workloads: Sequence[str] | None
    methods: Sequence[str] | None
    shrink: int

    def load(self, name: str) -> Workload:
        """A workload at the planned size."""
        return workloads.load(name, self.data, self.shrink)

    def among(self, methods: Sequence[str]) -> list[str]:
        """Those of a section's methods that were asked for."""
        return [method for method in methods if self.methods is None or method in self.methods]


def row(*cells: object) -> None:
    """Print one row of a table, at once, so that an interrupted run keeps what it measured."""
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def table(title: str, *headings: str) -> None:
    """Begin a table."""
    print(f"\n### {title}\n")
    row(*headings)
    row(*["---"] * len(headings))


def times(ratio: float) -> str:
    """A ratio."""
    return f"{ratio:,.2f}×"


def memory(run: Measurement) -> str:
    """Peak extra memory."""
    return f"{run.extra_bytes / 1e6:,.0f} MB"


def agreement(agree: bool) -> str:
    """Whether two answers are the same."""
    return "yes" if agree else "**NO**"


def _every_library() -> list[dict[str, Any]]:
    import faiss  # noqa: F401

    return threadpool_info()


def check_blas(avx2_only: bool = False) -> None:
    """Print the processor and each BLAS's kernel, and stop if a peer would be held back."""
    processor = Path("/proc/cpuinfo").read_text()
    flags = ["avx2"] if avx2_only else processor.split()
    best = next((names for flag, names in BEST_KERNELS.items() if flag in flags), None)
    print("Processor:", *re.findall(r"model name\s*: (.*)", processor)[:1])
    for library in in_fresh_process(_every_library):
        if library["internal_api"] == "openblas":
            name, kernel = Path(library["filepath"]).parent.name, library["architecture"]
            print(f"- OpenBLAS {library['version']} in {name}: {kernel}")
            if best is not None and kernel not in best:
                sys.exit(f"{name} is not on its best kernel: set OPENBLAS_CORETYPE={best[0]}")


def main(description: str | None, sections: Mapping[str, Callable[[Plan], None]]) -> None:
    """Run the sections that the command line names, or all of them."""
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds keel/magic.dat and the rest")
    parser.add_argument("--section", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--workload", nargs="+", help="in place of a section's own workloads")
    parser.add_argument("--method", nargs="*", help="only these selectors")
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, cores}))
    parser.add_argument(
        "--shrink", type=int, default=1, help="divide the rows by this, for a trial"
    )
    parser.add_argument("--avx2", action="store_true", help="as on a processor without AVX-512")
    options = parser.parse_args()
    check_blas(options.avx2)
    threads = sorted(options.threads)
    plan = Plan(options.data, threads, options.workload, options.method, options.shrink)
    with forced_simd("avx2") if options.avx2 else nullcontext():
        for name in options.section:
            sections[name](plan)
