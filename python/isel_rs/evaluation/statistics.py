"""Tests of whether one method is better than another. Higher scores are better throughout.

The tests over many data sets follow Demšar (2006), "Statistical comparisons of classifiers over
multiple data sets".
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from isel_rs._help import plain_signature
from isel_rs._messages import listing

# Scores that are equal as fractions must tie, whatever rounding their sums met.
_DIGITS = 12


@plain_signature
@dataclass(frozen=True)
class Difference:
    """A paired test of a against b, from `Study.t_tests` or `Study.wilcoxon`.

    Attributes
    ----------
    mean : float
        The mean of a − b.
    statistic : float
        The test's statistic, which is positive if a is higher.
    p_value : float
        Two-sided.

    Examples
    --------
    Six wins of six have the p-value 2 / 2⁶.

    >>> from isel_rs.evaluation.statistics import wilcoxon
    >>> difference = wilcoxon([1, 2, 3, 4, 5, 6], [0, 0, 0, 0, 0, 0])
    >>> difference.mean, difference.p_value, difference.sign()
    (3.5, 0.03125, 1)
    """

    mean: float
    statistic: float
    p_value: float

    def sign(self, alpha: float = 0.05) -> int:
        """1 if a is significantly higher, -1 if it is significantly lower, and 0 otherwise."""
        return int(np.sign(self.statistic)) if self.p_value < alpha else 0


@plain_signature
@dataclass(frozen=True)
class Ranking:
    """Friedman's test, and Holm's procedure against one control, from `Study.friedman`.

    Attributes
    ----------
    mean_ranks : dict
        Best first; the best method on a data set has rank 1.
    statistic, p_value : float
        Those of Friedman's test.
    control : str
        The method that the others are tested against.
    adjusted_p_values : dict
        For each other method, that its mean rank equals the control's.

    References
    ----------
    Demšar (2006), "Statistical comparisons of classifiers over multiple data sets".

    Examples
    --------
    "a" wins on three data sets of four, which could well be chance.

    >>> from isel_rs.evaluation.statistics import friedman
    >>> ranking = friedman({"a": [0.9, 0.8, 0.7, 0.5], "b": [0.8, 0.7, 0.6, 0.6]})
    >>> ranking.mean_ranks, ranking.different()
    ({'a': 1.25, 'b': 1.75}, [])
    """

    mean_ranks: dict[str, float]
    statistic: float
    p_value: float
    control: str
    adjusted_p_values: dict[str, float]

    def different(self, alpha: float = 0.05) -> list[str]:
        """The methods that differ from the control; none unless Friedman's test rejects."""
        return [name for name, p in self.adjusted_p_values.items() if max(p, self.p_value) < alpha]


def _differences(a: ArrayLike, b: ArrayLike) -> NDArray[np.float64]:
    first, second = np.asarray(a, float), np.asarray(b, float)
    if first.ndim != 1 or first.shape != second.shape or not first.size:
        raise ValueError(
            f"Paired scores must be two lists of one length; got {first.shape} and {second.shape}."
        )
    if not np.isfinite([first, second]).all():
        raise ValueError("Paired scores must be finite.")
    differences: NDArray[np.float64] = np.round(first - second, _DIGITS)
    return differences


def paired_t(a: ArrayLike, b: ArrayLike, test_to_train: float = 0.0) -> Difference:
    """The paired t-test over folds.

    Folds share training rows, which makes the plain test too eager. Give the ratio of test rows to
    training rows for the correction of Nadeau and Bengio (2003).
    """
    differences = _differences(a, b)
    n, mean = len(differences), float(differences.mean())
    if n < 2 or not differences.any():
        return Difference(mean, 0.0, 1.0)
    error = np.sqrt(differences.var(ddof=1) * (1 / n + test_to_train))
    statistic = float(mean / error if error else np.copysign(np.inf, mean))
    return Difference(mean, statistic, float(2 * stats.t.sf(abs(statistic), n - 1)))


def wilcoxon(a: ArrayLike, b: ArrayLike) -> Difference:
    """The signed-rank test over data sets; the ranks of ties are split between the two sides.

    The statistic is R⁺ − R⁻: the ranks where a wins, less those where b does.
    """
    differences = _differences(a, b)
    statistic = float(np.sign(differences) @ stats.rankdata(np.abs(differences)))
    p_value = stats.wilcoxon(differences, zero_method="zsplit").pvalue if statistic else 1.0
    return Difference(float(differences.mean()), statistic, float(p_value))


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """P-values adjusted by Holm's step-down procedure, in the order given."""
    raw = np.asarray(p_values, float)
    order = np.argsort(raw)
    adjusted = np.empty(len(raw))
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1.0)


def friedman(scores: Mapping[str, ArrayLike], control: str | None = None) -> Ranking:
    """Rank methods by their scores on each data set. The control defaults to the best ranked.

    The statistic is corrected for ties, as SciPy's is.
    """
    names = list(scores)
    if len(names) < 2:
        raise ValueError("Friedman's test needs at least two methods.")
    if control is not None and control not in names:
        raise ValueError(f"The control, {control!r}, is not among {listing(names)}.")
    table = np.column_stack([np.asarray(scores[name], float) for name in names])
    if not table.size or not np.isfinite(table).all():
        raise ValueError("Friedman's test needs a score for every method on every data set.")
    n, k = table.shape
    ranks = stats.rankdata(-np.round(table, _DIGITS), axis=1)
    centred = ranks - (k + 1) / 2
    spread = (centred**2).sum()
    statistic = float((k - 1) * (centred.sum(axis=0) ** 2).sum() / spread) if spread else 0.0
    by_name = zip(names, ranks.mean(axis=0).tolist(), strict=True)
    mean_ranks = dict(sorted(by_name, key=lambda item: item[1]))
    control = next(iter(mean_ranks)) if control is None else control
    others = [name for name in mean_ranks if name != control]
    gaps = np.abs([mean_ranks[name] - mean_ranks[control] for name in others])
    adjusted = holm(2 * stats.norm.sf(gaps / np.sqrt(k * (k + 1) / (6 * n))))
    return Ranking(
        mean_ranks,
        statistic,
        float(stats.chi2.sf(statistic, k - 1)),
        control,
        dict(zip(others, adjusted.tolist(), strict=True)),
    )
