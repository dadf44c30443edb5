"""The step that follows every method."""

from collections.abc import Hashable, Iterable

import numpy as np

from .arrays import Mask
from .condensation import absorb
from .training_set import TrainingSet, members, stable_order


def spared_rows(T: TrainingSet, sampling_strategy: str | Iterable[Hashable]) -> Mask:
    """The rows of the classes that may not lose any."""
    if not isinstance(sampling_strategy, str):
        return ~np.isin(T.y, [T.class_number(label) for label in sampling_strategy])
    spared = {
        "all": T.subset(),
        "majority": ~T.of_class(T.majority()),
        "not minority": T.of_class(T.minority()),
        "auto": T.of_class(T.minority()),
        "not majority": T.of_class(T.majority()),
    }
    if sampling_strategy not in spared:
        raise ValueError(f"sampling_strategy must be a list of classes or one of {list(spared)}")
    return spared[sampling_strategy]


def restore_misled_rows(T: TrainingSet, S: Mask, joined: Mask) -> None:
    """Add to `joined` the rows that were correct on S, and that its new rows would mislead."""
    if (joined != S).any():
        absorb(T, joined, members(T.correct(S)))


def restore_small_classes(T: TrainingSet, S: Mask, min_per_class: int) -> Mask:
    """Give each class with too few rows its safest ones back."""
    S = S.copy()
    for c in T.classes():
        lacking = min_per_class - int(np.sum(S & T.of_class(c)))
        if lacking > 0:
            removed = np.flatnonzero(~S & T.of_class(c))
            S[stable_order(removed, -T.enemy_distances(T.everything))[:lacking]] = True
    return S
