"""The canonical working order."""

from collections import Counter

import numpy as np

from .arrays import Floats, Indices
from .generator import GAMMA, WORD, mix


def content(row: Floats) -> int:
    """The hash of one row's cells in use."""
    bits = np.where(np.isnan(row), np.uint64(0x7FF8000000000000), row.view(np.uint64))
    terms = (mix(int(bits[a]) ^ mix((a + 1) * GAMMA)) for a in np.flatnonzero(row != 0).tolist())
    return sum(terms) % WORD


def canonical_order(cells: Floats, classes: Indices) -> Indices:
    """The rows in working order. `classes` are numbered as they first occur in the input."""
    rows = list(zip(map(content, np.ascontiguousarray(cells)), classes.tolist(), strict=True))
    identity: Counter[int] = Counter()
    for h, label in rows:
        identity[label] += mix(h + GAMMA)

    earlier: Counter[tuple[int, int]] = Counter()
    keys = []
    for h, label in rows:
        keys.append((mix(mix(h ^ mix(identity[label])) + earlier[h, label] * GAMMA), label))
        earlier[h, label] += 1
    return np.array(sorted(range(len(rows)), key=keys.__getitem__), dtype=np.intp)
