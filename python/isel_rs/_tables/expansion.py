"""The limits on input that is small as it is stored, but large once it is unpacked."""

import math
import os
import sys

_ALWAYS_ALLOWED = 2**28
#: What pandas takes for a column, besides its cells.
COLUMN_BYTES = 2_000


def excess(stored: int, unpacked: int, ratio: int = 1_000) -> str | None:
    """The limit that these sizes in bytes break, worded to end a sentence; None if neither."""
    if unpacked <= _ALWAYS_ALLOWED:
        return None
    if unpacked > ratio * stored:
        return f"{_size(unpacked)}, over the limit of {ratio:,} times the {_size(stored)} stored"
    if unpacked > (memory := _memory()) / 2:
        return f"{_size(unpacked)}, over the limit of half the memory ({_size(memory)})"
    return None


def _memory() -> float:
    """The machine's memory, or less under `ulimit`."""
    if sys.platform == "win32":
        return math.inf  # Windows refuses an allocation that it cannot back, and kills nothing
    import resource

    caps = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([machine, *(cap for cap in caps if cap != resource.RLIM_INFINITY)])


def _size(n_bytes: float) -> str:
    for unit, name in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB")):
        if n_bytes >= unit:
            return f"{n_bytes / unit:,.1f} {name}"
    return f"{n_bytes} bytes"
