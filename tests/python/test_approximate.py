"""Approximate search, through each interface. Its kernels are tested in Rust."""

import os
import pickle
import warnings

import dask.array as da
import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import sparse

import isel_rs as isel
from isel_rs import _core
from isel_rs._execution import forced_simd
from isel_rs.cli import main
from isel_rs.dask import fit
from support.cluster import started

APPROXIMATE = {"search": "approximate"}


def embeddings(n_rows, width=96, seed=0):
    """Overlapping clusters that vary in 16 directions, with a tenth of the labels random."""
    random = np.random.default_rng(seed)
    clusters = random.integers(300, size=n_rows)
    latent = random.normal(size=(300, 16))[clusters] + 0.6 * random.normal(size=(n_rows, 16))
    X = latent @ random.normal(size=(16, width)) + 0.3 * random.normal(size=(n_rows, width))
    y = np.where(random.random(n_rows) < 0.1, random.integers(6, size=n_rows), clusters % 6)
    return X.astype(np.float32), y


@pytest.fixture(scope="module")
def data():
    X, y = embeddings(44_000)
    return X[:40_000], y[:40_000], X[40_000:], y[40_000:]


@pytest.fixture(scope="module")
def truth(data):
    return isel.kneighbors(data[0], 10)


def recall_of(distances, exact):
    return np.mean(distances <= exact[:, -1:])


@pytest.mark.parametrize("recall", [0.8, 0.95, 0.99])
def test_the_recall_is_what_was_asked_and_reported(data, truth, recall):
    index = isel.NeighborIndex(data[0], recall=recall, **APPROXIMATE)
    distances, indices = index.query()
    assert recall <= index.recall_ < 1
    assert recall_of(distances, truth[0]) == pytest.approx(
        recall, abs=0.02 if recall < 0.9 else 0.01
    )

    assert (np.diff(distances) >= 0).all()
    assert (np.diff(np.sort(indices)) > 0).all()
    assert (indices != np.arange(len(indices))[:, None]).all()
    X = data[0].astype(float)
    assert distances[:500] == pytest.approx(
        np.linalg.norm(X[indices[:500]] - X[:500, None], axis=2)
    )


def test_a_recall_of_one_and_small_tables_are_exact(data, truth):
    index = isel.NeighborIndex(data[0], recall=1, **APPROXIMATE)
    assert np.array_equal(index.query()[1], truth[1])
    assert index.recall_ == 1
    X, y = data[0][:3000], data[1][:3000]
    selector = isel.ENN(**APPROXIMATE).fit(X, y)
    assert selector.recall_ == 1
    assert np.array_equal(selector.sample_indices_, isel.ENN().fit(X, y).sample_indices_)


def test_noise_is_searched_exactly():
    X = np.random.default_rng(0).normal(size=(30_000, 200)).astype(np.float32)
    index = isel.NeighborIndex(X, recall=0.99, **APPROXIMATE)
    distances = index.query(n_neighbors=3)[0]
    assert index.recall_ == 1
    assert np.array_equal(distances[:200], isel.kneighbors(X, 4, X[:200])[0][:, 1:])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_copies_are_always_found(data, metric):
    X = np.vstack([data[0], data[0][:5000], np.tile(data[0][-1], (3000, 1))])
    distances = isel.kneighbors(X, 2, metric=metric, recall=0.5, **APPROXIMATE)[0]
    assert (distances[:5000, 0] == 0).all()
    assert (distances[45_000:] == 0).all()
    assert (
        recall_of(distances[5000:6000], isel.kneighbors(X, 3, X[5000:6000], metric=metric)[0]) < 1
    )


def test_enemies_are_of_another_class(data):
    X, y = data[:2]
    distances, indices = isel.nearest_enemy(X, y, **APPROXIMATE)
    assert (y[indices] != y).all()
    assert np.mean(distances == isel.nearest_enemy(X, y)[0]) == pytest.approx(0.95, abs=0.015)


def test_outside_queries_do_not_depend_on_their_batch_or_on_a_pickle(data):
    X, _, queries, _ = data
    index = isel.NeighborIndex(X, **APPROXIMATE)
    distances, indices = index.query(queries)
    assert 0.95 <= index.recall_ < 1
    assert recall_of(distances, isel.kneighbors(X, 10, queries)[0]) == pytest.approx(
        0.95, abs=0.015
    )
    assert index.within(5.0, queries[:3]).nnz == isel.NeighborIndex(X).within(5.0, queries[:3]).nnz
    assert index.recall_ == 1
    copy = pickle.loads(pickle.dumps(index))
    for each in (index, copy):
        alone = [each.query(queries[at : at + 1])[1][0] for at in range(60)]
        assert np.array_equal(alone, indices[:60])


@pytest.mark.parametrize("apart", [0, 0.01])
def test_copies_among_the_rows_do_not_make_outside_queries_look_easy(data, apart):
    X, queries = np.vstack([data[0], data[0] + np.float32(apart)]), data[2][:1900]
    index = isel.NeighborIndex(X, **APPROXIMATE)
    assert recall_of(index.query(queries, 1)[0], isel.kneighbors(X, 1, queries)[0]) > 0.935
    assert 0.95 <= index.recall_ < 1


def test_a_large_batch_of_harder_queries_is_searched_harder(data):
    X, queries = data[0], embeddings(12_000, seed=1)[0]
    index, exact = isel.NeighborIndex(X, **APPROXIMATE), isel.kneighbors(X, 10, queries)[0]
    assert recall_of(index.query(queries[:1900])[0], exact[:1900]) < 0.92
    distances = index.query(queries)[0]
    assert recall_of(distances, exact) > 0.94
    assert np.array_equal(index.query(queries[::-1])[0], distances[::-1])


def test_a_method_keeps_the_same_rows_after_any_other(data):
    X, y = data[:2]
    alone = isel.compare(X, y, ["enn"], cv=3, **APPROXIMATE)
    after = isel.compare(
        X, y, {"wide": isel.ENN(n_neighbors=15), "ENN": "enn"}, cv=3, **APPROXIMATE
    )
    assert np.array_equal(after["ENN"].reduction, alone["ENN"].reduction)


def test_the_classifier_searches_approximately(data):
    X, y, queries, labels = data
    model = isel.PrototypeClassifier(n_neighbors=5, **APPROXIMATE).fit(X, y)
    exact = isel.PrototypeClassifier(n_neighbors=5).fit(X, y)
    assert 0.95 <= model.recall_ < 1 == exact.recall_
    shares = model.predict_proba(queries)
    assert 0 < (shares != exact.predict_proba(queries)).any(axis=1).mean() < 0.2
    assert model.score(queries, labels) == pytest.approx(exact.score(queries, labels), abs=0.01)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(queries), shares)


@pytest.mark.parametrize("name", ["ENN", "RENN", "ATISA2", "ICIS", "DROP3", "LabelCleaner"])
def test_a_selection_is_close_to_the_exact_one(data, name):
    X, y, queries, labels = data
    exact, close = (
        isel.selectors()[name](search=search).fit(X, y) for search in ("exact", "approximate")
    )
    assert 0.95 <= close.recall_ < 1 == exact.recall_
    assert len(close.sample_indices_) == pytest.approx(len(exact.sample_indices_), rel=0.05)
    scores = [
        isel.PrototypeClassifier().fit(X[rows], y[rows]).score(queries, labels)
        for rows in (exact.sample_indices_, close.sample_indices_)
    ]
    assert scores[1] == pytest.approx(scores[0], abs=0.02)


def test_the_rows_depend_on_no_threads_instruction_set_order_or_type(data):
    X, y = data[0].astype(np.float16), data[1]
    expected = isel.ENN(**APPROXIMATE).fit(X, y)
    assert expected.recall_ < 1
    for level, threads in zip(_core.SIMD_LEVELS, (2, 1, 3), strict=False):
        order = np.random.default_rng(threads).permutation(len(y))
        with forced_simd(level):
            found = isel.ENN(n_jobs=threads, **APPROXIMATE).fit(X[order].astype(float), y[order])
        assert np.array_equal(np.sort(order[found.sample_indices_]), expected.sample_indices_)
        assert found.recall_ == expected.recall_


def test_near_duplicates_are_real_and_nearly_all_found():
    X = embeddings(120_000)[0]
    X[-3000:] = X[:3000] + np.float32(0.01)
    X[-4000:-3000] = X[3000:4000]
    found = isel.find_duplicates(X, threshold=0.2, **APPROXIMATE)["duplicate_of"]
    assert (found[:-4000] == -1).all()
    assert np.array_equal(found[-4000:-3000], np.arange(3000, 4000))
    assert np.isin(found[-3000:] - np.arange(3000), 0).mean() > 0.99


def test_near_duplicates_among_a_few_runs_equal_the_exact_ones(data):
    X = np.vstack([data[0], data[0][:500] + np.float32(0.01)])
    found = (isel.find_duplicates(X, threshold=0.2, search=s) for s in ("exact", "approximate"))
    assert np.array_equal(*(each["duplicate_of"] for each in found))


def test_pairs_just_inside_the_threshold_are_found_at_the_recall():
    X, random = embeddings(160_000)[0], np.random.default_rng(1)
    steps = X[random.permutation(len(X))[:4000]] - X[:4000]
    X[-4000:] = X[:4000] + 4.9 * steps / np.linalg.norm(steps, axis=1, keepdims=True)
    found = isel.find_duplicates(X, threshold=5.0, **APPROXIMATE)["duplicate_of"][-4000:]
    assert 0.94 < np.mean(found >= 0) < 1


def test_what_gains_nothing_says_so(data):
    X, y = data[0][:300], data[1][:300]
    for selector, rows in [
        (isel.IB3(**APPROXIMATE), X),
        (isel.RNG(**APPROXIMATE), X),
        (isel.Deduplicator(**APPROXIMATE), X),
        (isel.ENN(metric="hvdm", **APPROXIMATE), X),
        (isel.ENN(**APPROXIMATE), sparse.random(300, 5000, density=0.01, random_state=0)),
    ]:
        with pytest.warns(isel.SearchWarning, match="gains nothing"):
            assert selector.fit(rows, y).recall_ == 1
    with pytest.warns(isel.SearchWarning, match="no effect without"):
        isel.ENN(recall=0.9).fit(X, y)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        isel.PrototypeClassifier("ib3", **APPROXIMATE).fit(X, y)
        partial = np.where(np.arange(len(y)) % 5, y, np.nan)
        isel.RandomSelector(unlabelled="infer", **APPROXIMATE).fit(X, partial)


def test_a_long_exact_search_is_announced_before_it_runs():
    X = np.random.default_rng(0).integers(256, size=(900_000, 128), dtype=np.uint8)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(isel.SearchWarning, match=r'minutes or more. search="approximate"'):
            isel.kneighbors(X, 1, metric="manhattan", n_jobs=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "fast"}, 'search must be "exact" or "approximate"'),
        ({"search": None}, 'search must be "exact" or "approximate"'),
        *(({"recall": bad}, "recall must be above 0") for bad in (0, 95, np.nan, "0.9", True)),
    ],
)
def test_wrong_options_are_refused(options, message):
    X, y = [[0.0], [1.0], [2.0]], [0, 1, 1]
    for call in (
        lambda: isel.ENN(**options).fit(X, y),
        lambda: isel.NeighborIndex(X, **options),
        lambda: isel.kneighbors(X, 1, **options),
        lambda: isel.find_duplicates(X, **options),
        lambda: isel.find_label_errors(X, y, **options),
    ):
        with pytest.raises(ValueError, match=message):
            call()


def test_the_command_selects_and_audits_approximately(data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = data[:2]
    np.savez("rows.npz", X=X, y=y)
    assert main(["select", "rows.npz", "-m", "enn", "--recall", "0.9", "-o", "kept.npz"]) == 0
    expected = isel.ENN(recall=0.9, **APPROXIMATE).fit(X, y)
    assert np.array_equal(np.load("kept.npz")["X"], X[expected.sample_indices_])
    assert f"found {expected.recall_:.1%} of" in "".join(capsys.readouterr())

    assert main(["audit", "rows.npz", "--search", "approximate", "-o", "findings.csv"]) == 0
    found = isel.find_label_errors(X, y, **APPROXIMATE)
    scores = np.sort(pd.read_csv("findings.csv")["score"].dropna())
    assert scores == pytest.approx(np.sort(found["score"][found["doubtful"]]), abs=1e-3)
    assert main(["audit", "rows.npz", "--search", "exact", "--recall", "0.9"]) != 0
    assert "cannot go with --search exact" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:Sending large graph")
def test_a_cluster_gives_the_same_rows_though_a_worker_is_killed(data):
    X, y = data[:2]
    with started() as client:
        workers, killed = client.run(os.getpid), []

        def kill_one(*_):
            held = client.has_what()
            has_cells = any(
                str(key).startswith("isel_fitting") for keys in held.values() for key in keys
            )
            ledgers = [
                at
                for at, keys in held.items()
                if any(str(key).startswith("isel_merging") for key in keys)
            ]
            if has_cells and ledgers and not killed:
                killed.append(ledgers[0])
                psutil.Process(workers[killed[0]]).kill()

        selector = isel.ENN(progress=kill_one, **APPROXIMATE)
        fit(selector, da.from_array(X, (7000, -1)), y, block_rows=4000)
        assert killed[0] not in client.nthreads()
    expected = isel.ENN(**APPROXIMATE).fit(X, y)
    assert np.array_equal(selector.sample_indices_, expected.sample_indices_)
    assert selector.recall_ == expected.recall_ < 1
