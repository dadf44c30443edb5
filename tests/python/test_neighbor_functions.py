"""`kneighbors`, `nearest_enemy` and `pairwise_distances`, as users call them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import isel_rs as isel
from isel_rs import _core
from isel_rs._execution import forced_simd

RNG = np.random.default_rng(0)
X, QUERIES = RNG.integers(0, 4, (90, 3)), RNG.integers(0, 4, (20, 3))
Y = RNG.integers(0, 3, 90)


def assert_nearest(found, distances, k):
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    assert found[1].dtype == np.intp
    assert_array_equal(found[1].reshape(-1, k), order)
    assert_array_equal(found[0].reshape(-1, k), np.take_along_axis(distances, order, axis=1))


@pytest.mark.parametrize("level", _core.SIMD_LEVELS)
@pytest.mark.parametrize(("metric", "peer"), [("euclidean",) * 2, ("manhattan", "cityblock")])
def test_against_scipy_with_ties(level, metric, peer):
    within, across = cdist(X, X, peer), cdist(QUERIES, X, peer)
    with forced_simd(level):
        assert_array_equal(isel.pairwise_distances(QUERIES, X, metric=metric), across)
        assert_nearest(isel.kneighbors(X, 4, QUERIES, metric=metric), across, 4)
        assert_nearest(isel.kneighbors(X, 4, metric=metric), within + np.diag([np.inf] * 90), 4)
        enemies = np.where(Y[:, None] == Y, np.inf, within)
        assert_nearest(isel.nearest_enemy(X, Y, metric=metric), enemies, 1)


def test_forcing_a_level_reaches_the_core():
    with forced_simd("abacus"), pytest.raises(ValueError, match="lacks abacus"):
        isel.kneighbors(X, 1)


def test_precomputed_queries():
    across = cdist(QUERIES, X)
    assert_nearest(isel.kneighbors(cdist(X, X), 3, across, metric="precomputed"), across, 3)


def test_heom_by_hand():
    frame = pd.DataFrame({"age": [20, 30, 60], "town": ["a", "a", "b"]})
    new = pd.DataFrame({"age": [40, None], "town": ["a", "c"]})
    expected = np.sqrt([[0.25, 2], [0.0625, 2], [1.25, 2]])
    assert_allclose(isel.pairwise_distances(frame, new), expected)


def test_hvdm_by_hand():
    towns, y = [["a"], ["a"], ["b"], ["b"]], [0, 0, 0, 1]
    assert isel.pairwise_distances(towns, y=y, metric="hvdm")[0, 2] == np.sqrt(0.5)
    with pytest.raises(ValueError, match="hvdm needs labels"):
        isel.pairwise_distances(towns, metric="hvdm")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: isel.kneighbors(X, 0), "n_neighbors"),
        (lambda: isel.kneighbors(X, -1), "n_neighbors"),
        (lambda: isel.kneighbors(X, 1, [[0, 1]]), "queries has 2 features"),
        (lambda: isel.kneighbors(X, 1, [[0, 1, np.inf]]), "In queries, row 0, column 2"),
        (lambda: isel.kneighbors(X, 1, [[0, 1, "a"]]), "In queries, column 2"),
        (lambda: isel.nearest_enemy(X, Y[1:]), "89 labels"),
        (lambda: isel.nearest_enemy(X, Y * 0), "one class"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
