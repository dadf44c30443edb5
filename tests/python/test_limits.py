"""Requests that are too large are refused, and calls leave nothing behind."""

import gc
import multiprocessing
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import isel_rs as isel
from support.catalogue import quick

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc")


def status_bytes(field):
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def in_fresh_process(job):
    """An abort would break the pool, and so fail the test."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job).result()


def test_a_matrix_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match=r"8000\.00 GB"):
        isel.pairwise_distances(np.zeros((1_000_000, 1)))


ROWS = np.arange(200_000.0)[:, None]


@pytest.mark.parametrize(
    ("selector", "X", "y", "what"),
    [
        (isel.ENN(), sparse.csr_array((2, 2**24 + 1)), [0, 1], "columns"),
        (isel.ENN(n_jobs=1025), ROWS[:2], [0, 1], "threads"),
        (isel.GGA(population_size=10_001), ROWS[:2], [0, 1], "individuals"),
        (isel.HMNEI(), ROWS, np.arange(200_000) % 2000, "rows × classes"),
        (isel.CCIS(), ROWS, np.arange(200_000) % 2000, "rows × classes"),
        (isel.Reconsistent(), ROWS, np.arange(200_000) % 2, "pairs of rows"),
    ],
)
def test_input_past_a_limit_is_refused(selector, X, y, what):
    with pytest.raises(ValueError, match=f"too many {what}"):
        selector.fit(X, y)


def under_rising_caps():
    """For each job, whether it was refused with so many MB to spare."""
    import resource

    X = np.random.default_rng(0).random((200_000, 4))
    y = (X[:, 0] > 0.5).astype(int)
    jobs = {
        "ENN": lambda: isel.ENN().fit(X, y),
        "DROP3": lambda: isel.DROP3().fit(X, y),
        "kneighbors": lambda: isel.kneighbors(X, 3),
        "many neighbours": lambda: isel.ENN(n_neighbors=1000).fit(X, y),
        "pairwise": lambda: isel.pairwise_distances(X[:20_000]),
    }
    isel.ENN().fit(X[:5000], y[:5000])  # starts the threads
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    refused = {name: [] for name in jobs}
    for spare in (15, 40, 400):
        resource.setrlimit(resource.RLIMIT_DATA, (status_bytes("VmData") + spare * 10**6, hard))
        for name, job in jobs.items():
            try:
                job()
            except MemoryError:
                refused[name].append(spare)
    return refused


@linux_only
def test_under_a_memory_cap_a_call_is_refused_or_finishes():
    assert in_fresh_process(under_rising_caps) == {
        "ENN": [15, 40],
        "DROP3": [15, 40],
        "kneighbors": [15, 40],
        "many neighbours": [15, 40, 400],
        "pairwise": [15, 40, 400],
    }


def endings_under_falling_caps(limit, field):
    """For each selector, how its runs ended. Each is in a fork, so that its threads are new."""
    import resource

    X = np.random.default_rng(0).random((3000, 40))
    y = (X[:, 0] * 3).astype(int)
    selectors = [quick(name, n_jobs=2) for name in ("ENN", "CCIS", "GGA", "CHC", "SSMA")]
    selectors += [isel.LabelCleaner(n_jobs=2), isel.Deduplicator(threshold=1, n_jobs=2)]
    endings = {}
    sized = [
        quick(f"{name}Selector", size=60, n_jobs=2) for name in ("Budget", "Coverage", "Coreset")
    ]
    for selector in [*selectors, *sized]:
        for spare in (400, 90, 60, 45, 35, 28, 22, 16, 11, 7, 4, 2):
            if (child := os.fork()) == 0:
                cap = status_bytes(field) + spare * 10**6
                resource.setrlimit(getattr(resource, limit), (cap, cap))
                try:
                    selector.fit(X, y)
                except BaseException as error:
                    os._exit(1 if isinstance(error, MemoryError) else 2)
                os._exit(0)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            ending = {0: "finished", 1: "refused"}.get(status, f"status {status} at {spare} MB")
            endings.setdefault(type(selector).__name__, set()).add(ending)
    return endings


@linux_only
@pytest.mark.parametrize("cap", [("RLIMIT_DATA", "VmData"), ("RLIMIT_AS", "VmSize")])
def test_no_memory_cap_aborts_the_process(cap):
    endings = in_fresh_process(partial(endings_under_falling_caps, *cap))
    assert endings == {name: {"finished", "refused"} for name in endings}


def growth_over_ten_thousand_calls():
    X = np.random.default_rng(0).random((60, 4))
    y = np.arange(60) % 3

    def refuse():
        with suppress(ValueError):
            isel.ENN(n_jobs=1).fit(X, np.zeros(60, int))

    calls = [
        lambda: isel.ENN(n_jobs=2).fit_resample(X, y),
        lambda: isel.ATISA2(n_jobs=1, progress=lambda *_: None).explain(X, y),
        lambda: isel.PrototypeClassifier(isel.CNN(n_jobs=1)).fit(X, y).predict(X),
        *[lambda: isel.ICIS(n_jobs=1).fit(X, y)] * 3,
        *[lambda: isel.kneighbors(X, 3, n_jobs=1)] * 10,
        *[refuse] * 4,
    ]

    def usage_after(n_calls):
        for at in range(n_calls):
            calls[at * len(calls) // n_calls]()
        gc.collect()
        return np.array([status_bytes("VmRSS"), len(os.listdir("/proc/self/task"))])

    before = usage_after(1000)
    return usage_after(10_000) - before


@linux_only
def test_ten_thousand_calls_leak_neither_memory_nor_threads():
    grown_bytes, new_threads = in_fresh_process(growth_over_ten_thousand_calls)
    assert grown_bytes < 1_000_000  # 100 bytes a call
    assert new_threads <= 0
