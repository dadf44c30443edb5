"""One data set: its features, its labels and groups, and the options that it was read with."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isel_rs._options import Options
from isel_rs._tables import FeatureMatrix, Labels
from isel_rs._tables.row_arguments import read_groups, read_keep, read_weights


@dataclass(frozen=True, eq=False)
class Dataset:
    """All of the caller's rows, in the caller's order. The cells may be on a cluster."""

    features: FeatureMatrix
    labels: Labels
    options: Options
    groups: Any = None
    """As the caller gave them, which is how a scikit-learn splitter takes them."""
    sample_weight: Any = None
    keep: Any = None
    inference_recall: float | None = None
    """What was measured in the search that inferred labels."""

    def __post_init__(self) -> None:
        self.labels.check_length(self.features.values.shape[0])

    def with_options(self, **changes: Any) -> "Dataset":
        """The same rows, under other values of options that do not affect reading."""
        return replace(self, options=replace(self.options, **changes))

    def group_codes(self) -> NDArray[np.uint32] | None:
        """A code for the group of each labelled row."""
        return None if self.groups is None else read_groups(self.groups, self.labels)

    def core_target(self) -> tuple[Any, Any, Any, Any, Any]:
        """The labelled rows' class codes, values, weights, keep and inferred masks, or None."""
        labels, given = self.labels, self.sample_weight
        weights = None if given is None else read_weights(given, labels)
        keep = None if self.keep is None else read_keep(self.keep, labels.n_rows)
        if keep is not None and labels.labelled is not None:
            lost = np.setdiff1d(np.flatnonzero(keep), labels.labelled)
            if len(lost) and self.options.unlabelled != "keep":
                raise ValueError(
                    f"keep names row {lost[0]}, which has no label, and "
                    f'unlabelled="{self.options.unlabelled}" drops it.'
                )
            keep = keep[labels.labelled]
        inferred = None
        if labels.inferred is not None and labels.labelled is not None:
            inferred = np.isin(labels.labelled, labels.inferred)
        return labels.codes if labels.has_classes else None, labels.values, weights, keep, inferred

    def labelled_features(self) -> FeatureMatrix:
        """The rows that have a label."""
        rows = self.labels.labelled
        return self.features if rows is None else self.features_of(rows)

    def features_of(self, rows: NDArray[np.intp]) -> FeatureMatrix:
        """These rows. Precomputed distances lose the others' columns too."""
        features = self.features.take(rows)
        if self.options.is_precomputed and len(features.columns) == self.labels.n_rows:
            return replace(features, values=features.values[:, rows])
        return features
