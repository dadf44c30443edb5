"""RandomSelector and RMHC: subsets of a fixed size."""

import math
from collections.abc import Hashable, Mapping
from numbers import Integral

from .arrays import Mask
from .generator import Generator
from .training_set import TrainingSet, members


def quotas(T: TrainingSet, size: float | Mapping[Hashable, int]) -> dict[int, int]:
    """How many rows each class keeps."""
    sizes = {c: int(T.of_class(c).sum()) for c in T.classes()}
    if isinstance(size, Mapping):
        asked = {T.class_number(label): count for label, count in size.items()}
        return {c: min(asked.get(c, n_c), n_c) for c, n_c in sizes.items()}

    m = min(int(size), T.n) if isinstance(size, Integral) else max(1, math.floor(size * T.n + 0.5))
    quota = {c: m * n_c // T.n for c, n_c in sizes.items()}
    for c in sorted(sizes, key=lambda c: -(m * sizes[c] % T.n))[: m - sum(quota.values())]:
        quota[c] += 1
    for c in sizes:
        if quota[c] == 0 and m >= len(sizes):
            quota[max(quota, key=quota.__getitem__)] -= 1
            quota[c] = 1
    return quota


def random_selector(
    T: TrainingSet, random: Generator, size: float | Mapping[Hashable, int] = 0.1
) -> Mask:
    """A stratified sample."""
    return T.subset(
        i for c, m in quotas(T, size).items() for i in random.sample(members(T.of_class(c)), m)
    )


def rmhc(
    T: TrainingSet,
    random: Generator,
    n_neighbors: int = 1,
    fraction: float = 0.1,
    n_evaluations: int = 10_000,
) -> Mask:
    """Exchange a member for a non-member whenever that raises accuracy."""
    m = max(1, math.floor(fraction * T.n))
    if m == T.n:
        return T.everything
    rows = random.partial_shuffle(range(T.n), m)
    best = T.correct(T.subset(rows[:m]), n_neighbors).sum()
    for _ in range(n_evaluations):
        a, b = random.below(m), m + random.below(T.n - m)
        trial = rows.copy()
        trial[a], trial[b] = rows[b], rows[a]
        correct = T.correct(T.subset(trial[:m]), n_neighbors).sum()
        if correct > best:
            rows, best = trial, correct
    return T.subset(rows[:m])
