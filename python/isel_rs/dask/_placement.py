"""Which worker to suggest for a task.

Left alone, Dask runs a task beside one of its inputs and moves it only later, so rows that start on
few workers would keep the others idle. It still overrules a suggestion that turns out badly.
"""

import itertools
from collections import Counter
from collections.abc import Mapping


class Placement:
    """Deals blocks out in turn, and gives each job on several blocks to the least busy worker."""

    def __init__(self, threads: Mapping[str, int]) -> None:
        self._threads = threads
        self._turns = itertools.cycle(Counter(threads).elements())
        self._homes: dict[int, str | None] = {}
        self._jobs: dict[int, str | None] = {}
        self._loads: Counter[str | None] = Counter()

    def next_home(self) -> str | None:
        return next(self._turns, None)

    def worker_for(self, inputs: list[int]) -> str | None:
        blocks = [key for key in inputs if key not in self._jobs]
        if len(blocks) < 2:
            return None
        homes = Counter(self._homes.get(key) for key in blocks)
        return min(
            self._threads,
            key=lambda worker: (self._loads[worker] / self._threads[worker], -homes[worker]),
            default=None,
        )

    def add_block(self, key: int, home: str | None) -> None:
        self._homes[key] = home

    def add_job(self, key: int, worker: str | None) -> None:
        self._jobs[key] = worker
        self._loads[worker] += 1

    def forget(self, key: int) -> None:
        self._homes.pop(key, None)
        if key in self._jobs:
            self._loads[self._jobs.pop(key)] -= 1
