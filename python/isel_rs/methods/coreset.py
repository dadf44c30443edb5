"""Coreset methods: a few rows that stand for all, for any model and any target."""

from collections.abc import Mapping
from typing import Any, Literal

from isel_rs._selector import AnyTargetSelector, WeightedResampling, method


@method
class CoresetSelector(WeightedResampling, AnyTargetSelector):
    """Pick a subset for training any model: boosted trees, a linear model or a network.

    Near rows form cells, and each cell gives one row, so that the subset's sums of residual times
    feature match the table's. A model fitted to it then tends toward the one fitted to all rows.
    `fit_resample` keeps the class shares; `fit_resample_weighted` gives a better subset, which
    must be trained with its weights.

    It scales the columns for itself, so `scale` and the size of a feature weight affect only the
    representatives in `explain`. A row's score is its share of a place in the subset. Cost: linear
    time and memory.

    Parameters
    ----------
    size : "auto", int, float, dict or "balanced"
        A count, a fraction, or a count for each class, where a class that is not named is kept
        whole. It is met exactly, and includes the rows that `keep`, `min_per_class` and
        `sampling_strategy` demand. "auto" is the smallest size at which the selector's own linear
        model and forest lose next to nothing on held-out rows.

    Attributes
    ----------
    reason_ : str
        Under `size="auto"`, what was measured, in a sentence.
    curve_ : list of dict
        Under `size="auto"`, each size that was tried.

    See Also
    --------
    SelectThenFit : Trains a model on the subset, with its weights.
    BudgetSelector : Selects for a nearest-neighbour model.

    References
    ----------
    The method is this library's own, and docs/coreset.md describes it.

    Examples
    --------
    A tenth of the rows, whose weights add up to the whole table.

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in range(200)], [x / 3 for x in range(200)]
    >>> X_small, y_small, weights = isel.CoresetSelector(size=0.1).fit_resample_weighted(X, y)
    >>> len(y_small), round(weights.sum())
    (20, 200)
    """

    size: Literal["auto", "balanced"] | int | float | Mapping[Any, int] = "auto"


@method
class CoverageSelector(AnyTargetSelector):
    """Rank the most representative rows: those to label first, or a few examples of each class.

    Greedy facility location: each next row is the one that most lowers the sum of every row's
    distance to its nearest member. With classes it works within each, and values are ignored.
    `ranking_` lists the rows kept, best first, and is nested: the best 100 are the first of the
    best 1,000. Rows in `keep` come first, and the others complement them.

    A chosen row's score is the fall in that sum, which is infinite for the first of a class. Up to
    2,048 distinct rows in a class the greedy choice is exact, and beyond that it is estimated on
    samples. Cost: linear memory, and time that grows with the size more than with the rows.

    Parameters
    ----------
    size : int, float, dict or "balanced"
        A count, a fraction, or a count for each class, where a class that is not named is kept
        whole. A total includes `keep`, and is shared by the classes' sizes or weights. Rows that
        `min_per_class` or `sampling_strategy` demand beyond it are added.

    Attributes
    ----------
    ranking_ : ndarray
        The positions of the rows kept, best first.

    See Also
    --------
    CoresetSelector : Selects for training any model.

    References
    ----------
    The lazy greedy search is that of Minoux (1978). docs/coverage.md describes how it runs on
    samples.

    Examples
    --------
    The median of all rows comes first, and then that of the far group. A row in `keep` serves the
    near group already.

    >>> import isel_rs as isel
    >>> X = [[0], [1], [2], [3], [20], [21], [23]]
    >>> isel.CoverageSelector(size=2).fit(X).ranking_.tolist()
    [3, 5]
    >>> isel.CoverageSelector(size=2).fit(X, keep=[0]).ranking_.tolist()
    [0, 5]
    """

    size: int | float | Mapping[Any, int] | Literal["balanced"] = 0.1
