"""The statistical tests and the measures, against values worked by hand or published."""

import math

import numpy as np
import pytest
from scipy import stats

from isel_rs.evaluation.scores import Scores, Trial, frontier, tally
from isel_rs.evaluation.statistics import friedman, holm, paired_t, wilcoxon


def test_paired_t_by_hand():
    # Differences 1, 2, 3: mean 2 and variance 1. With 2 degrees of freedom, p = 1 - t/√(t² + 2).
    plain = paired_t([2, 4, 6], [1, 2, 3])
    assert (plain.mean, plain.statistic) == pytest.approx((2, math.sqrt(12)))
    assert plain.p_value == pytest.approx(1 - math.sqrt(12 / 14))
    corrected = paired_t([1, 2, 3], [2, 4, 6], test_to_train=2 / 3)
    assert corrected.statistic == pytest.approx(-2)
    assert corrected.p_value == pytest.approx(1 - 2 / math.sqrt(6))
    assert (plain.sign(0.05), plain.sign(0.1), corrected.sign(0.2)) == (0, 1, -1)


def test_scores_that_never_differ_are_not_significant():
    a, b = [0.1 + 0.2] * 20, [0.3] * 20
    assert paired_t(a, b).p_value == wilcoxon(a, b).p_value == 1
    assert friedman({"a": a, "b": b}).p_value == 1
    assert paired_t([1, 2], [0, 1]).sign() == 1
    assert paired_t([1], [0]).p_value == 1


def test_wilcoxon_by_hand():
    # R⁻ = 2 and R⁺ = 19. Of the 64 signings, 3 have R⁻ ≤ 2: {}, {1} and {2}.
    test = wilcoxon([1, -2, 3, 4, 5, 6], [0] * 6)
    assert (test.statistic, test.p_value) == pytest.approx((17, 6 / 64))


def test_wilcoxon_splits_the_ranks_of_ties():
    # The ranks are 1.5, 1.5, 3.5, 3.5, 5 and 6, so R⁺ = 16 and R⁻ = 5.
    test = wilcoxon([0, 0, 1, -1, 2, 3], [0] * 6)
    assert test.statistic == 16 - 5
    assert test.sign() == 0


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([0.6, 0.7]).tolist() == [1, 1]


def test_friedman_by_hand():
    # Rank sums 4, 9 and 11 on 4 sets: χ² = 12/48 · 218 − 48 = 6.5, and p = exp(−χ²/2).
    ranking = friedman({"c": [1, 1, 1, 2], "a": [3, 3, 3, 3], "b": [2, 2, 2, 1]})
    assert list(ranking.mean_ranks.items()) == [("a", 1), ("b", 2.25), ("c", 2.75)]
    assert (ranking.statistic, ranking.p_value) == pytest.approx((6.5, math.exp(-3.25)))
    # The standard error is √(1/2), so a gap g has the two-sided p-value erfc(g).
    expected = {"b": math.erfc(1.25), "c": 2 * math.erfc(1.75)}
    assert ranking.adjusted_p_values == pytest.approx(expected)
    assert (ranking.control, ranking.different(), ranking.different(0.03)) == ("a", ["c"], [])


def test_friedman_corrects_for_ties_as_scipy_does():
    table = np.random.default_rng(0).integers(4, size=(5, 12))
    ranking = friedman(dict(zip("abcde", table, strict=True)), control="d")
    assert (ranking.statistic, ranking.p_value) == pytest.approx(stats.friedmanchisquare(*table))
    assert sorted(ranking.adjusted_p_values) == list("abce")


@pytest.mark.parametrize(("a", "b"), [([1, 2], [1]), ([], []), ([1, np.nan], [1, 2])])
def test_unpaired_scores_are_refused(a, b):
    with pytest.raises(ValueError, match="Paired scores"):
        wilcoxon(a, b)


def scores_of(*folds):
    counts = [tally(np.array(actual), np.array(predicted), 2) for actual, predicted in folds]
    return Scores.of([Trial(*each, 10, 4, 0.0, 0.0) for each in counts])


def test_measures_by_hand():
    scores = scores_of(([0, 0, 0, 1], [0, 0, 1, 1]))
    measures = [scores.mean(m) for m in ("accuracy", "balanced_accuracy", "kappa", "reduction")]
    assert measures == pytest.approx([3 / 4, 5 / 6, 1 / 2, 0.6])


def test_folds_that_lack_a_class_do_not_hide_its_loss():
    scores = scores_of(([0, 0], [0, 0]), ([0, 0], [0, 0]), ([0, 1], [0, 0]))
    assert scores.mean("balanced_accuracy") == pytest.approx(0.5)
    assert scores.mean("kappa") == pytest.approx(0)


def test_frontier_keeps_equals_and_drops_the_dominated():
    points = [(0, 0.9), (0.5, 0.9), (0.5, 0.9), (0.4, 0.8), (0.9, 0.7)]
    assert frontier(points) == [False, True, True, False, True]
