import copy
import multiprocessing
import pickle
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_classification
from sklearn.exceptions import EfficiencyWarning
from sklearn.neighbors import (
    KNeighborsClassifier,
    KNeighborsTransformer,
    NearestNeighbors,
    sort_graph_by_row_values,
)

import isel_rs as isel

TYPES = ["float32", "float16", "uint8", "int8"]


def rows(n, width, seed=0):
    return np.random.default_rng(seed).normal(size=(n, width))


def mixed(n, seed):
    rng = np.random.default_rng(seed)
    age = np.where(rng.random(n) < 0.1, np.nan, rng.normal(40, 10, n))
    return pd.DataFrame({"age": age, "pay": rng.random(n), "town": rng.choice(list("abcd"), n)})


def same(one, other):
    assert all(np.array_equal(a, b) for a, b in zip(one, other, strict=True))


def nearest_in(distances, k):
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, order, axis=1), order


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("shape", [(300, 3), (9000, 8), (3000, 200)])
@pytest.mark.parametrize("n_queries", [1, 30, 400])
def test_queries_equal_scikit_learns(metric, shape, n_queries):
    X, queries = rows(*shape), rows(n_queries, shape[1], 1)
    distances, indices = isel.NeighborIndex(X, metric=metric).query(queries, n_neighbors=4)
    expected = NearestNeighbors(metric=metric, algorithm="brute").fit(X).kneighbors(queries, 4)
    assert np.array_equal(indices, expected[1])
    assert np.allclose(distances, expected[0])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "hvdm"])
def test_a_frame_may_bring_new_categories_and_gaps(metric):
    X, queries, y = mixed(500, 0), mixed(60, 1), np.arange(500) % 3
    queries.loc[::4, "town"], queries.loc[::5, "pay"] = "unseen", np.nan
    distances = isel.pairwise_distances(X, queries, y=y, metric=metric).T
    found = isel.NeighborIndex(X, y=y, metric=metric).query(queries, n_neighbors=5)
    same(found, nearest_in(distances, 5))


def test_a_projected_index_takes_queries_with_gaps():
    X = rows(9000, 3) @ rows(3, 96, 1)
    index, queries = isel.NeighborIndex(X), X[:20] + 0.01
    for gap in (0.0, np.nan, 0.0):
        queries[3, 5] = gap
        same(index.query(queries, 3), nearest_in(isel.pairwise_distances(X, queries).T, 3))


def test_sparse_and_dense_rows_meet_in_any_combination():
    X = sparse.random_array((400, 500), density=0.02, rng=0, format="csr")
    queries = sparse.random_array((20, 500), density=0.02, rng=1, format="csr")
    expected = nearest_in(isel.pairwise_distances(X.toarray(), queries.toarray()).T, 3)
    for stored in (X, X.toarray()):
        for asked in (queries, queries.toarray()):
            same(isel.NeighborIndex(stored).query(asked, 3), expected)


def test_without_queries_each_row_finds_the_others():
    X = np.random.default_rng(0).integers(0, 3, (400, 2)).astype(float)
    distances = isel.pairwise_distances(X)
    np.fill_diagonal(distances, np.inf)
    index = isel.NeighborIndex(X)
    same(index.query(n_neighbors=60), nearest_in(distances, 60))
    assert index.query(n_neighbors=1000)[1].shape == (400, 399)
    found = index.within(1.0).tocoo()
    assert set(zip(found.row, found.col, strict=True)) == set(
        map(tuple, np.argwhere(distances <= 1))
    )
    assert np.array_equal(found.data, distances[found.row, found.col])


def test_precomputed_queries_hold_their_distances_to_the_rows():
    X, queries = rows(80, 3), rows(9, 3, 1)
    index = isel.NeighborIndex(isel.pairwise_distances(X), metric="precomputed")
    across = isel.pairwise_distances(X, queries).T
    same(index.query(across, 3), isel.kneighbors(X, 3, queries))
    same(index.query(n_neighbors=3), isel.kneighbors(X, 3))
    assert index.within(1.0, across).nnz == (across <= 1).sum()


def test_scikit_learn_takes_the_graphs():
    X, y = make_classification(300, 5, random_state=0)
    index, queries = isel.NeighborIndex(X), rows(40, 5)
    theirs = KNeighborsTransformer(n_neighbors=5).fit_transform(X)
    assert np.array_equal(index.graph(5).indices, theirs.indices)
    assert np.allclose(index.graph(5).data, theirs.data)
    model = KNeighborsClassifier(5, metric="precomputed").fit(index.graph(5), y)
    expected = KNeighborsClassifier(5).fit(X, y).predict(queries)
    assert np.array_equal(model.predict(index.graph(5, queries)), expected)
    graph = sort_graph_by_row_values(index.within(0.7), warn_when_not_sorted=True)
    with warnings.catch_warnings():  # older releases of DBSCAN undo that order, and then warn
        warnings.simplefilter("ignore", EfficiencyWarning)
        clusters = DBSCAN(0.7, metric="precomputed").fit_predict(graph)
    assert np.array_equal(clusters, DBSCAN(0.7).fit_predict(X))
    assert clusters.max() > 0


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("width", [3, 60])
def test_the_type_of_the_cells_changes_no_result(dtype, metric, width):
    X = (np.abs(rows(300, width)) * 3).astype(dtype)
    X[1::9] = 2 * X[::9]  # the same directions, which are duplicates under cosine
    y, wide = (X[:, 0] > X[:, 1]) ^ (np.arange(300) % 11 == 0), X.astype(np.float64)
    expected = isel.kneighbors(wide, 3, wide[:40] + 1, metric=metric)
    for stored in (X, wide):
        index = isel.NeighborIndex(stored, metric=metric)
        for other in (dtype, "float32", "float64"):
            if np.array_equal((wide[:40] + 1).astype(other), wide[:40] + 1):
                same(index.query((wide[:40] + 1).astype(other), 3), expected)
    for name in ("ICIS", "MCNN", "RNG", "FRPS", "BudgetSelector"):
        selector = isel.selectors()[name](metric=metric, scale=None)
        kept = selector.fit(X, y).sample_indices_
        assert np.array_equal(kept, selector.fit(wide, y).sample_indices_), name


@pytest.mark.parametrize("dtype", ["float64", *TYPES])
def test_the_cells_are_stored_in_their_own_type(dtype):
    X = (np.abs(rows(2000, 50)) * 9).astype(dtype)
    assert X.nbytes < len(pickle.dumps(isel.NeighborIndex(X))) < X.nbytes + 5000


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "hvdm"])
def test_it_pickles(metric):
    X = (
        mixed(300, 0)
        if metric != "cosine"
        else sparse.random_array((300, 400), density=0.03, rng=0)
    )
    index = isel.NeighborIndex(X, y=np.arange(300) % 2, metric=metric, progress=lambda *_: None)
    for again in (pickle.loads(pickle.dumps(index)), copy.deepcopy(index)):
        same(again.query(X, 3), index.query(X, 3))
        same(again.query(n_neighbors=3), index.query(n_neighbors=3))


def test_a_damaged_cell_in_a_pickle_is_refused():
    stored = pickle.dumps(isel.NeighborIndex([[0.5], [1.5]]))
    damaged = stored.replace(np.float64(1.5).tobytes(), np.float64(np.inf).tobytes())
    with pytest.raises(ValueError, match=r"^malformed saved"):
        pickle.loads(damaged)
    stored = pickle.dumps(isel.NeighborIndex([[0, 1.5], [1.5, 0]], metric="precomputed"))
    with pytest.raises(ValueError, match=r"^malformed saved index: .* must be present"):
        pickle.loads(stored.replace(np.float64(1.5).tobytes(), np.float64(1e200).tobytes()))


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
@pytest.mark.parametrize("scale", ["auto", "minmax"])
def test_a_query_that_differs_in_a_constant_column_is_farther(kind, scale):
    X, queries = kind([[0.0, 1, 4], [0, 2, 4]]), kind([[3.0, 1, 4], [0, 2, 0]])
    expected = np.sqrt([[9, 10], [16, 17]]).tolist()
    index = pickle.loads(pickle.dumps(isel.NeighborIndex(X, scale=scale)))
    assert index.query(queries)[0].tolist() == expected
    assert index.graph(2, queries).data.reshape(2, 2).tolist() == expected
    assert index.within(3.1, queries).toarray().tolist() == [[3, 0], [0, 0]]
    assert isel.kneighbors(X, 2, queries, scale=scale)[0].tolist() == expected
    assert np.sort(isel.pairwise_distances(X, queries, scale=scale).T).tolist() == expected


def test_a_constant_category_counts_but_does_not_bring_scaling():
    index = isel.NeighborIndex(pd.DataFrame({"kind": ["a", "a"], "size": [0, 10]}))
    distances, _ = index.query(pd.DataFrame({"kind": ["a", "b"], "size": [0, 0]}))
    assert distances.tolist() == np.sqrt([[0, 100], [1, 101]]).tolist()


def test_a_constant_coordinate_is_scaled_with_its_vector():
    X = pd.DataFrame({"vector": [[5, 0], [5, 4]], "size": [0, 1]})
    queries = pd.DataFrame({"vector": [[7, 0]], "size": [0]})
    assert isel.NeighborIndex(X, scale="minmax").query(queries, 1)[0].tolist() == [[0.5]]


def test_a_constant_column_does_not_round_away_the_order():
    index = isel.NeighborIndex([[0, 1], [0, 2]])
    assert index.query([[1e30, 2]])[1].tolist() == [[1, 0]]
    with pytest.raises(ValueError, match=r"In queries, column 0: .* overflow"):
        index.query([[1e200, 2]])


@pytest.mark.parametrize(
    "queries", [3, [1, 2], np.empty((0, 2)), np.ones((1, 2, 2)), [[1j, 2]], [[1, 2], [3]]]
)
def test_errors_call_the_queries_by_their_name(queries):
    with pytest.raises((TypeError, ValueError), match="queries") as caught:
        isel.NeighborIndex([[0, 1], [1, 2]]).query(queries)
    assert "X" not in str(caught.value)


def test_a_missing_label_brings_no_advice_that_cannot_be_followed():
    with pytest.raises(ValueError, match=r"in row 0\. Label such rows, or leave them out\.$"):
        isel.NeighborIndex([[0], [1], [2]], y=[None, "a", "b"])


def test_it_keeps_its_own_copy():
    X = rows(100, 20)
    index, queries = isel.NeighborIndex(X), X[:5].copy()
    X[:] = 0
    assert index.query(queries, 1)[1].ravel().tolist() == [0, 1, 2, 3, 4]


def test_it_serves_many_threads_at_once():
    index = isel.NeighborIndex(rows(5000, 6))
    batches = [rows(n, 6, n) for n in [1, 7, 600, 2000] * 4]
    with ThreadPoolExecutor(8) as pool:
        for found, queries in zip(pool.map(index.query, batches), batches, strict=True):
            same(found, index.query(queries))


def test_an_interrupted_call_does_not_spoil_it():
    X, armed = rows(6000, 60), []

    def interrupt(*_):
        if armed:
            raise KeyboardInterrupt

    index = isel.NeighborIndex(X, progress=interrupt)
    armed.append(True)
    with pytest.raises(KeyboardInterrupt):
        index.query(rows(60_000, 60, 1), 3)
    armed.clear()
    same(index.query(X[:300], 3), isel.kneighbors(X, 3, X[:300]))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_it_works_after_a_fork():
    index, queries = isel.NeighborIndex(rows(5000, 6)), rows(2000, 6, 1)
    expected = index.query(queries)

    def ask():
        same(index.query(queries), expected)
        same(index.query(queries[:1]), (part[:1] for part in expected))

    child = multiprocessing.get_context("fork").Process(target=ask, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda index: index.query([[1.0]]),
            "queries has 1 features, but the index is expecting 2",
        ),
        (lambda index: index.query([[0, 0], [1, np.inf]]), "In queries, row 1, column 1"),
        (lambda index: index.query([[0, 1e300]]), "In queries, column 1: .*overflow"),
        (lambda index: index.query([[0, 0]], 0), "invalid n_neighbors"),
        (lambda index: index.graph(2.5), "invalid n_neighbors"),
        (lambda index: index.within(-1), "invalid radius"),
        (lambda index: index.within(np.nan), "invalid radius"),
        (lambda index: index.within([[0, 0]], 1), r"not list. .* within\(radius, queries\)"),
        (lambda index: index.within(np.complex128(1j)), "invalid radius"),
    ],
)
def test_bad_calls_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(isel.NeighborIndex(rows(20, 2)))


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_the_classifier_votes_as_scikit_learn_does(weights):
    X, y = make_classification(400, 6, n_informative=4, n_classes=3, random_state=0)
    queries = np.vstack([rows(100, 6), X[:20]])
    ours = isel.PrototypeClassifier(isel.RandomSelector(size=1.0, scale=None), 5, weights=weights)
    theirs = KNeighborsClassifier(5, weights=weights, algorithm="kd_tree").fit(X, y)
    shares = ours.fit(X, y).predict_proba(queries)
    assert np.allclose(shares, theirs.predict_proba(queries))
    assert np.array_equal(ours.predict(queries), shares.argmax(axis=1))


def test_the_classifier_refuses_unknown_weights():
    with pytest.raises(ValueError, match="invalid weights"):
        isel.PrototypeClassifier(weights="near").fit(rows(20, 2), np.arange(20) % 2)


def test_one_row_of_a_frame_is_read_as_many_are():
    X = mixed(40, 0).astype({"pay": "float32"})
    X["town"] = X["town"].astype("string").mask(X.index % 7 == 0)
    X["kind"] = pd.Categorical(np.array(["u", "v", None])[X.index % 3])
    X["large"], X["flag"] = 2**62 + X.index % 2, X.index % 5 == 0
    X["when"] = pd.to_datetime(X.index % 6, unit="D")
    index = isel.NeighborIndex(X, categorical_features=["town", "kind", "large", "flag"])
    one_by_one = [index.query(X.iloc[[row]], 40)[0][0] for row in range(40)]
    assert np.array_equal(one_by_one, index.query(X, 40)[0])
