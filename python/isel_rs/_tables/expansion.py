"""The limits on input that is small as it is stored, but large once it is unpacked."""

from isel_rs._core import has_room

_ALWAYS_ALLOWED = 2**28
#: What pandas takes for a column, besides its cells.
COLUMN_BYTES = 2_000


def excess(stored: int, unpacked: int, ratio: int = 1_000) -> str | None:
    """The limit that these sizes in bytes break, worded to end a sentence; None if neither."""
    if unpacked <= _ALWAYS_ALLOWED:
        return None
    if unpacked > ratio * stored:
        return f"{_size(unpacked)}, over the limit of {ratio:,} times the {_size(stored)} stored"
    if not has_room(2 * unpacked):
        return f"{_size(unpacked)}, over the limit of half the free memory"
    return None


def _size(n_bytes: float) -> str:
    for unit, name in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB")):
        if n_bytes >= unit:
            return f"{n_bytes / unit:,.1f} {name}"
    return f"{n_bytes} bytes"
