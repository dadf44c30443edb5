"""The shortcuts of the editing and condensation methods, on tables made to reach them."""

import numpy as np
import pytest
from scipy import sparse

import isel_rs as isel
from isel_rs import reference

PLAIN = {"scale": None, "min_per_class": 0}


def assert_equals_reference(selector, X, y, given=None):
    selector.fit_resample(X if given is None else given, y)
    np.testing.assert_array_equal(selector.sample_indices_, reference.select(selector, X, y))


def blobs(n_rows, n_columns, gap, seed=0):
    random = np.random.default_rng(seed)
    y = (random.random(n_rows) < 0.15).astype(int)
    return random.normal(size=(n_rows, n_columns)) + gap * y[:, None], y


@pytest.mark.parametrize("decimals", [1, 9])
def test_mss_on_a_class_too_large_to_scan(decimals):
    X, y = blobs(2600, 2, gap=0.5)
    assert_equals_reference(isel.MSS(**PLAIN), X.round(decimals), y)


@pytest.mark.parametrize("order", [1, 2])
def test_rng_with_edges_longer_than_the_neighbour_lists(order):
    random = np.random.default_rng(0)
    centres = random.normal(scale=30, size=(8, 3))
    X = (np.repeat(centres, 45, axis=0) + random.normal(size=(360, 3))).round(1)
    assert_equals_reference(isel.RNG(order=order, **PLAIN), X, random.integers(3, size=360))


@pytest.mark.parametrize(
    "selector", [isel.FCNN(**PLAIN), isel.MCNN(**PLAIN), isel.RNG(order=2, **PLAIN)], ids=repr
)
def test_many_duplicates_with_conflicting_labels(selector):
    random = np.random.default_rng(1)
    X = np.vstack([random.integers(3, size=(240, 2)), 2 * random.random((30, 2))])
    assert_equals_reference(selector, X, np.where(random.random(270) < 0.3, 2, X[:, 0] > 1))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "hvdm", "cosine"])
def test_fcnn_starts_from_the_medoids(metric):
    X, y = blobs(700, 3, gap=2)
    X[5] = 0 if metric == "cosine" else np.nan
    assert_equals_reference(isel.FCNN(metric=metric, **PLAIN), X, y)


def test_reconsistent_with_groups_as_large_as_their_class():
    X, y = blobs(130, 2, gap=20)
    assert_equals_reference(isel.Reconsistent(**PLAIN), X, y)


@pytest.mark.parametrize("name", ["POP", "Reconsistent", "MCNN", "FCNN", "RNG", "MSS"])
def test_wide_sparse_rows_select_as_dense_ones(name):
    random = np.random.default_rng(2)
    X = random.integers(-2, 3, (150, 80)) * (random.random((150, 80)) < 0.03).astype(float)
    X[0] = 1
    y = (X[:, :40].sum(axis=1) > 0).astype(int)
    assert_equals_reference(isel.selectors()[name](**PLAIN), X, y, given=sparse.csr_matrix(X))


def test_reconsistent_refuses_too_many_pairs():
    X = np.arange(140_000.0)[:, None]
    with pytest.raises(ValueError, match=f"Reconsistent.*limit is {2**34}"):
        isel.Reconsistent().fit_resample(X, np.arange(len(X)) == 0)


@pytest.mark.parametrize(
    ("name", "scores"),
    [
        ("RENN", [np.nan, np.nan, np.nan, 1, np.nan, np.nan, np.nan]),
        ("AllKNN", [3, 0, 0, 0, 3, 3, 3]),
        ("MoCS", [0, 0, 0, -2, 1, 2, 0]),
        ("POP", [0, 0, 0, 0, 0, 1, 0]),
    ],
)
def test_scores(name, scores):
    X, y = np.array([[0, 1, 2.5, 1.4, 9, 10, 12]]).T, np.array([0, 0, 0, 1, 1, 1, 1])
    explained = isel.selectors()[name](**PLAIN).explain(X, y)
    np.testing.assert_array_equal(explained["score"], scores)


def test_a_random_sample_as_large_as_the_classes_are_many_holds_each():
    y = np.repeat([0, 1, 2], [30, 2, 2])
    selector = isel.RandomSelector(size=3, **PLAIN)
    assert selector.fit_resample(np.arange(34.0)[:, None], y)[1].tolist() == [0, 1, 2]
