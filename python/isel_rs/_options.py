"""The options that say how a data set is read, measured and worked on."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isel_rs import _core
from isel_rs._execution import Progress, new_context
from isel_rs._messages import SearchWarning, warn, warn_of_no_gain

Metric = Literal["euclidean", "manhattan", "cosine", "hvdm", "precomputed"]
Scale = Literal["auto", "minmax", "standard"] | None
CategoricalFeatures = Literal["from_dtype"] | Sequence[Hashable] | NDArray[Any] | None
FeatureWeights: TypeAlias = Literal["select"] | ArrayLike | Mapping[Any, float] | None
Search = Literal["exact", "approximate"]
RowOrder = Literal["canonical", "given"]
Unlabelled = Literal["error", "keep", "drop", "infer"]
RandomState: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def is_word(option: Any, word: str) -> bool:
    """`option == word`, where the option might be an array."""
    return isinstance(option, str) and option == word


@dataclass(frozen=True, eq=False)
class Options:
    """`Selector` describes them. They are as the user gave them, and are checked where used."""

    metric: Any = "euclidean"
    scale: Any = "auto"
    categorical_features: Any = "from_dtype"
    feature_weights: Any = None
    n_jobs: int | None = -1
    progress: Progress = "auto"
    row_order: str = "canonical"
    unlabelled: str = "error"
    search: Any = "exact"
    recall: Any = 0.95

    @classmethod
    def of(cls, selector: object) -> "Options":
        return cls(**{field.name: getattr(selector, field.name) for field in fields(cls)})

    @property
    def is_approximate(self) -> bool:
        return is_word(self.search, "approximate")

    def context(self) -> _core.Context:
        """The threads and the kind of search for one call."""
        if not (self.is_approximate or is_word(self.search, "exact")):
            raise ValueError(f'search must be "exact" or "approximate"; got {self.search!r}.')
        recall = self.recall
        if isinstance(recall, bool) or not isinstance(recall, Real) or not 0 < float(recall) <= 1:
            raise ValueError(f"recall must be above 0 and at most 1, such as 0.95; got {recall!r}.")
        return new_context(self.n_jobs, float(recall) if self.is_approximate else None)

    def reached_recall(self, who: str, *measured: float | None) -> float:
        """The least that some contexts measured. It warns if `search` or `recall` had no effect."""
        recalls = [each for each in measured if each is not None]
        if self.is_approximate and not recalls:
            warn_of_no_gain(who)
        elif not self.is_approximate and self.recall != Options.recall:
            message = f'recall={self.recall!r} has no effect without search="approximate".'
            warn(message, SearchWarning)
        return min(recalls, default=1.0)

    @property
    def is_precomputed(self) -> bool:
        return is_word(self.metric, "precomputed")

    @property
    def infers_labels(self) -> bool:
        return is_word(self.unlabelled, "infer")

    @property
    def learns_weights(self) -> bool:
        return is_word(self.feature_weights, "select")
