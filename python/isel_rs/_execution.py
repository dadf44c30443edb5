"""The threads, instruction set and progress display of a call."""

import os
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import Any, Literal

import numpy as np

from isel_rs import _core

Report = Callable[[str, int, int], object]
Progress = bool | Literal["auto"] | Report

_AUTO_DELAY_SECONDS = 2.0
_MOST_THREADS = 2**31  # far past the core's limit, which it reports itself
_simd: ContextVar[str | None] = ContextVar("simd", default=None)


@contextmanager
def forced_simd(level: str) -> Iterator[None]:
    """Make this thread's calls use one of `_core.SIMD_LEVELS`, to test that it changes nothing."""
    token = _simd.set(level)
    try:
        yield
    finally:
        _simd.reset(token)


@cache
def _cores(_affinity: int | None) -> int:
    """Reading the cgroup's quota is slow, so it is done once for each size of affinity mask."""
    return _core.available_cores()


def thread_count(n_jobs: Any) -> int:
    """As in scikit-learn: -1 is every usable core, -2 all but one, and None is up to joblib."""
    if n_jobs is None:
        from joblib import effective_n_jobs  # which is slow to import

        return int(effective_n_jobs(None))
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be -1 (all cores) or a number of threads; got {n_jobs!r}.")
    count = int(n_jobs)
    if count > 0:
        return min(count, _MOST_THREADS)
    cores = _cores(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None)
    # joblib and Dask set this in their workers, so that nested pools do not fight over the cores.
    limit = os.environ.get("OMP_NUM_THREADS", "")
    if limit.isdecimal() and int(limit) > 0:
        cores = min(cores, int(limit))
    return max(1, cores + 1 + count)


def new_context(n_jobs: Any, recall: float | None = None) -> _core.Context:
    """With a `recall`, its searches may be approximate."""
    return _core.Context(thread_count(n_jobs), _simd.get(), recall)


@contextmanager
def reporting(progress: Any) -> Iterator[Report | None]:
    """The callback, if any, that the `progress` option asks for."""
    is_auto = isinstance(progress, str) and progress == "auto"
    if callable(progress):
        yield progress
    elif progress is True or (is_auto and _is_interactive()):
        bar = _Bar(delay=_AUTO_DELAY_SECONDS if is_auto else 0.0)
        try:
            yield bar.show
        finally:
            bar.close()
    elif is_auto or progress is False or progress is None:
        yield None
    else:
        raise ValueError(
            'progress must be "auto", True, False or a function of (stage, done, total); '
            f"got {progress!r}."
        )


def is_watched(progress: Any) -> bool:
    """Whether even a call that ends at once must go through `reporting`."""
    is_auto = isinstance(progress, str) and progress == "auto"
    return not (is_auto or progress is False or progress is None)


def _is_interactive() -> bool:
    return "ipykernel" in sys.modules or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty())


class _Bar:
    """A bar on standard error for one stage at a time."""

    def __init__(self, delay: float) -> None:
        self._visible_from = time.monotonic() + delay
        self._bar: Any = None

    def show(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() < self._visible_from:
            return
        bar = self._bar
        if bar is None or (bar.desc, bar.total) != (stage, total) or done < bar.n:
            from tqdm import tqdm

            self.close()
            self._bar = tqdm(desc=stage, total=total, initial=done, leave=False, unit="")
        else:
            bar.update(done - bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def draw_seed(source: object) -> int:
    """The core's seed for a `random_state`."""
    if source is None:
        return secrets.randbits(64)
    if isinstance(source, np.random.Generator | np.random.RandomState):
        return int.from_bytes(source.bytes(8), "little")
    if isinstance(source, int | np.integer):
        return int(source) % 2**64
    raise ValueError(f"random_state must be an integer, a NumPy generator or None; got {source!r}.")
