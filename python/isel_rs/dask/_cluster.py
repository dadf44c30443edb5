"""Dask as the core's `Cluster`: it stores blocks, moves them, and calls the core where they are."""

import asyncio
import concurrent.futures
import itertools
import uuid
from collections.abc import Callable, Iterable
from contextlib import closing
from numbers import Integral
from typing import Any

import dask
import distributed
import numpy as np
from numpy.typing import NDArray

from isel_rs import _core
from isel_rs.dask._placement import Placement

Block = NDArray[np.floating[Any]]

# The core looks for Ctrl-C between two waits.
_WAIT_SECONDS = 0.1


def _take(block: Block, positions: NDArray[np.uint32]) -> Block:
    return block.take(positions, axis=0)


def _stack(*blocks: Block) -> Block:
    stacked = np.concatenate(blocks)
    # NumPy joins signed and unsigned bytes as int16, which the core lacks. float16 holds both.
    return stacked.astype(np.float16) if stacked.dtype == np.int16 else stacked


def _serve(request: bytes, *inputs: Block | bytes) -> bytes:
    # A block that has travelled may lie at any address.
    arrays = (np.require(each, None, "A") for each in inputs if isinstance(each, np.ndarray))
    replies = [each for each in inputs if isinstance(each, bytes)]
    return _core.serve(request, [_core.Table(cells, []) for cells in arrays], replies)


async def _fetch(future: Any) -> Any:
    # A client's fetches share one request. Cancelling that would fail every later one.
    fetch = asyncio.ensure_future(future)
    # asyncio logs any error that nobody has looked at, as that of a fetch which was given up.
    fetch.add_done_callback(lambda done: done.cancelled() or done.exception())
    return await asyncio.shield(fetch)


class Cluster:
    """The values of one selection, by number. Closing releases them all, and so stops its work.

    Every value is a task's result, never scattered data, so Dask can compute a lost one again.
    """

    def __init__(self, client: Any, block_rows: int | None = None) -> None:
        self.client, self._block_rows = client, block_rows
        self._run = uuid.uuid4().hex
        self._keys = itertools.count()
        self._futures: dict[int, Any] = {}
        self._fetches: dict[int, concurrent.futures.Future[bytes]] = {}
        self._placement = Placement({})

    def close(self) -> None:
        for key in list(self._futures):
            self.release(key)

    def adopt(self, future: Any) -> int:
        key = next(self._keys)
        self._futures[key] = future
        return key

    def share(self, key: int) -> int:
        """A second key to a value, which lasts until both are released."""
        return self.adopt(distributed.Future(self._futures[key].key, self.client))

    def future(self, key: int) -> Any:
        return self._futures[key]

    def call(
        self, name: str, function: Callable[..., Any], *arguments: Any, on: str | None = None
    ) -> Any:
        """Start a task, which lasts as long as the future returned. `on` suggests a worker."""
        key = f"isel_{name.replace(' ', '_')}-{self._run}-{next(self._keys)}"
        # A request may hold a few numbers for each row of a block, and must be kept for a rerun.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}):
            return self.client.submit(
                function, *arguments, key=key, workers=on, allow_other_workers=on is not None
            )

    def start(self, name: str, function: Callable[..., Any], key: int, *arguments: Any) -> int:
        """Start a task on a value."""
        return self.adopt(self.call(name, function, self._futures[key], *arguments))

    def results(self, keys: Iterable[int]) -> list[Any]:
        """Wait for values, and release them. Of several errors, the first one's is raised."""
        results = []
        for key in list(keys):
            results.append(self._futures[key].result())
            self.release(key)
        return results

    def enlist_workers(self) -> dict[str, int | None]:
        """Plan for the workers there are now. Return the core's `Capacity`."""
        by_address = self.client.scheduler_info(n_workers=-1)["workers"]
        self._placement = Placement({at: worker["nthreads"] for at, worker in by_address.items()})
        workers = by_address.values()
        limits = [w["memory_limit"] // w["nthreads"] for w in workers if w["memory_limit"]]
        threads = sum(worker["nthreads"] for worker in workers)
        memory = min(limits, default=None)
        return {"threads": max(threads, 1), "memory": memory, "block_rows": self._block_rows}

    def take(self, block: int, positions: NDArray[np.uint32]) -> int:
        return self.start("take", _take, block, positions)

    def stack(self, blocks: list[int]) -> int:
        home = self._placement.next_home()
        key = self.adopt(self.call("stack", _stack, *map(self.future, blocks), on=home))
        self._placement.add_block(key, home)
        return key

    def submit(self, name: str, request: bytes, inputs: list[int]) -> int:
        worker = self._placement.worker_for(inputs)
        key = self.adopt(self.call(name, _serve, request, *map(self.future, inputs), on=worker))
        self._placement.add_job(key, worker)
        return key

    def collect(self, keys: list[int]) -> list[tuple[int, bytes]]:
        fetches, loop = self._fetches, self.client.loop.asyncio_loop
        for key in keys:
            if key not in fetches:
                fetches[key] = asyncio.run_coroutine_threadsafe(_fetch(self._futures[key]), loop)
        awaited = [fetches[key] for key in keys]
        ready, _ = concurrent.futures.wait(awaited, _WAIT_SECONDS, "FIRST_COMPLETED")
        if not ready and self.client.status == "closed":
            raise RuntimeError("The Dask client was closed during the selection.")
        return [(key, fetches.pop(key).result()) for key in keys if fetches[key] in ready]

    def release(self, key: int) -> None:
        if key in self._fetches:
            self._fetches.pop(key).cancel()
        self._placement.forget(key)
        self._futures.pop(key).release()


def opened(client: Any = None, block_rows: int | None = None) -> "closing[Cluster]":
    """A `Cluster` for the length of a `with` block, by default on the current client."""
    is_count = isinstance(block_rows, Integral) and not isinstance(block_rows, bool)
    if block_rows is not None and not (is_count and block_rows > 0):
        raise ValueError(f"block_rows must be None or a positive integer; got {block_rows!r}.")
    return closing(Cluster(client or _current_client(), block_rows))


def _current_client() -> Any:
    try:
        return distributed.Client.current()
    except ValueError:
        raise ValueError(
            "There is no Dask client. Start one first, with dask.distributed.Client(address)."
        ) from None
