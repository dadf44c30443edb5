"""The methods by name, and how one is run on plain arrays."""

import inspect
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from isel_rs._catalogue import CATALOGUE
from isel_rs._help import plain_signature

from . import (  # noqa: F401 (each registers its methods)
    atisa,
    condensation,
    coverage,
    duplicates,
    edition,
    evolution,
    fuzzy_rough,
    hit_miss,
    ib3,
    local_sets,
    pop,
    pruning,
    reconsistent,
    sampling,
)
from .arrays import Indices
from .generator import Generator
from .registry import CONDENSING, METHODS
from .safeguards import restore_misled_rows, restore_small_classes, spared_rows
from .training_set import TrainingSet

Stage: TypeAlias = tuple[str, Mapping[str, Any]]
"""A method's name and its own parameters."""


def argument_names(method: str) -> list[str]:
    """The arguments of a method's function."""
    if method not in METHODS:
        raise ValueError(f"the reference has no {method}; it has {', '.join(METHODS)} and Chain")
    return list(inspect.signature(METHODS[method]).parameters)


def flatten(method: str, parameters: Mapping[str, Any]) -> list[Stage]:
    """The stages that a method stands for (itself, unless it is a chain), with the defaults."""
    if method in CATALOGUE:
        parameters = CATALOGUE[method].defaults | dict(parameters)
    if method != "Chain":
        return [(method, parameters)]
    inner = parameters["selectors"]
    stages: list[Stage] = [(each, {}) if isinstance(each, str) else each for each in inner]
    return [stage for each in stages for stage in flatten(*each)]


def run(
    T: TrainingSet,
    stages: Sequence[Stage],
    *,
    seed: int = 0,
    sampling_strategy: str | Iterable[Hashable] = "all",
    min_per_class: int = 1,
) -> Indices:
    """Run the stages in turn, then the safeguards. Return ascending positions in the input."""
    S, spared = T.everything, spared_rows(T, sampling_strategy)
    guarded = {c: T.n if spared[T.y == c].all() else min_per_class for c in T.classes()}
    for method, parameters in stages:
        shared = {"random": Generator(seed), "guarded": guarded, "min_per_class": min_per_class}
        wanted = {name: shared[name] for name in argument_names(method) if name in shared}
        if len(T.classes(S)) > 1 or (S.any() and len(T.classes()) == 1):
            S[S.copy()] = METHODS[method](T.restricted_to(S), **wanted, **parameters)
    joined = restore_small_classes(T, S | spared, min_per_class)
    condenses = any(method in CONDENSING for method, _ in stages)
    restore_misled_rows(T, S if condenses else S | spared, joined)
    return np.sort(T.positions[joined])


@plain_signature
def select_arrays(
    method: str,
    X: ArrayLike,
    y: Iterable[Hashable] | None,
    *,
    values: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    keep: ArrayLike | None = None,
    metric: str = "euclidean",
    scale: str | None = "auto",
    nominal: ArrayLike | None = None,
    vectors: Iterable[tuple[int, int]] = (),
    feature_weights: ArrayLike | None = None,
    row_order: str = "canonical",
    seed: int = 0,
    sampling_strategy: str | Iterable[Hashable] = "all",
    min_per_class: int = 1,
    **parameters: Any,
) -> Indices:
    """The rows that `method` keeps of plain arrays, in ascending order.

    Parameters
    ----------
    method : str
        A selector's class name.
    X : array of floats
        NaN is missing.
    y : sequence or None
        Each row's class, or None without classes.
    values : array, optional
        Each row's value, where there are no classes.
    sample_weight : array, optional
        How much each row counts.
    keep : mask, optional
        The rows that must stay.
    nominal : mask, optional
        The columns that hold category keys.
    vectors : pairs of int, optional
        The start and stop of each run of columns that is one vector.
    seed : int, default=0
        The selector's `random_state`.
    metric, scale, feature_weights, row_order, sampling_strategy, min_per_class
        As for `Selector`, with the weights as an array.
    **parameters
        The method's own options. "Chain" takes `selectors`, a list of names or `(method,
        parameters)` pairs.

    Returns
    -------
    ndarray
        The positions of the rows kept.

    Examples
    --------
    The first two rows are enemies, and each other's nearest.

    >>> from isel_rs import reference
    >>> X = [[0], [0], [5], [6], [10], [11]]
    >>> reference.select_arrays("TomekLinks", X, "abaabb").tolist()
    [2, 3, 4, 5]
    """
    T = TrainingSet.fit(
        X,
        [0] * len(np.asarray(X)) if y is None else y,
        values=values,
        sample_weight=sample_weight,
        keep=keep,
        row_order=row_order,
        metric=metric,
        scale=scale,
        nominal=nominal,
        vectors=vectors,
        feature_weights=feature_weights,
    )
    if y is not None and len(T.classes()) < 2:
        raise ValueError("y has one class only, and selection needs at least two")
    stages = flatten(method, parameters)
    for name, needs in ((name, CATALOGUE[name].needs) for name, _ in stages if name in CATALOGUE):
        if y is None and needs.classes:
            raise ValueError(f"{name} needs a class for each row")
        if (keep is not None and not needs.uses_keep) or (
            sample_weight is not None and not needs.uses_weights
        ):
            raise ValueError(f"{name} cannot honour keep or sample_weight")
    return run(
        T, stages, seed=seed, sampling_strategy=sampling_strategy, min_per_class=min_per_class
    )
