"""Selection on a cluster of worker processes, which share nothing but the loopback address.

The core's own tests cut the rows up in many more ways, without Dask.
"""

import asyncio
import gc
import os
import time
from contextlib import closing
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy import sparse
from sklearn.base import clone

import isel_rs as isel
from isel_rs._options import Options
from isel_rs.cli import main
from isel_rs.dask import METHODS, check_selector, fit_resample, take_rows
from isel_rs.dask._cluster import Cluster
from isel_rs.dask._partitions import Partitions
from isel_rs.dask._reading import read_blocks
from support.arrow import assert_folder_comes_back, labelled_tables
from support.cluster import partitioned, started

pytestmark = pytest.mark.xdist_group("dask")

N = 240
CUTS = [0, 0, 7, 150, 150, N]


@pytest.fixture(scope="module")
def client():
    with started() as client:
        yield client


@pytest.fixture
def mixed():
    """Ties, duplicates, text, dates and gaps. The first rows lack two columns altogether."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "grid": rng.integers(0, 6, N),
            "gaps": np.where(rng.random(N) < 0.1, np.nan, rng.integers(0, 9, N) / 4),
            "colour": pd.Series(rng.choice(["red", "green", None], N), dtype=object),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 3, N), "D"),
        }
    )
    X.loc[:7, ["gaps", "colour"]] = None
    X.iloc[200:] = X.iloc[100:140].to_numpy()
    names = np.where(rng.random(N) < 0.15, rng.integers(0, 3, N), X["grid"] // 2)
    return X, pd.Series(np.array(["a", "b", "c"])[names], name="class")


@pytest.fixture
def numbers():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(N, 3))
    return X, (X[:, 0] + 0.5 * rng.normal(size=N) > 0.3).astype(int)


def spread(table, cuts=CUTS):
    """Uneven partitions, some of them empty."""
    return partitioned(table, cuts)


def assert_same_rows(selector, X, y, X_spread, y_spread, **options):
    expected = clone(selector).fit(X, y)
    kept = fit_resample(selector, X_spread, y_spread, **options)
    assert_array_equal(selector.sample_indices_, expected.sample_indices_)
    assert 0 < len(selector.sample_indices_) < len(y)
    for name in ("sampling_strategy_", "scale_", "details_", "reduction_"):
        assert getattr(selector, name) == getattr(expected, name)
    assert_array_equal(selector.feature_weights_, expected.feature_weights_)
    return kept


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_idle(client):
    return not client.cluster.scheduler.tasks


@pytest.mark.parametrize("name", METHODS)
def test_every_method_keeps_the_rows_of_one_machine(client, mixed, name):
    X, y = mixed
    settings = {"size": 0.2} if name == "CoresetSelector" else {}  # "auto" keeps all of so few
    assert_same_rows(isel.selectors()[name](**settings), X, y, spread(X), y, block_rows=90)


def test_the_methods_that_make_only_queries_are_offered():
    assert {"CNN", "OSS", "HMNEI", "LSBo", "RandomSelector", "Chain"} < set(METHODS)


def test_a_chain_names_classes_in_its_stages(client, mixed):
    X, y = mixed
    stages = [isel.RandomSelector(size={"a": 40}), "FRPS", isel.OSS(protected_class="b")]
    assert_same_rows(isel.Chain(stages), X, y, spread(X), y, block_rows=90)


def test_frames_come_back_untouched_and_aligned(client, mixed):
    X, y = mixed
    selector = isel.ENN(metric="hvdm", sampling_strategy=["a", "c"])
    X_kept, y_kept = assert_same_rows(selector, X, y, spread(X), spread(y, [0, 100, N]))
    assert_frame_equal(X_kept.compute(), X.iloc[selector.sample_indices_])
    assert_series_equal(y_kept.compute(), y.iloc[selector.sample_indices_])
    assert list(X_kept.map_partitions(len).compute()) == list(y_kept.map_partitions(len).compute())


@pytest.mark.parametrize(
    "selector",
    [isel.FCNN(scale="standard"), isel.ICIS(metric="cosine", sampling_strategy="majority")],
    ids=repr,
)
def test_arrays_come_back_as_arrays(client, numbers, selector):
    X, y = numbers[0].astype(np.float32), numbers[1]
    X_spread = da.from_array(X, ((100, 0, 140), (2, 1)))
    X_kept, y_kept = assert_same_rows(
        selector, X, y, X_spread, da.from_array(y, 70), block_rows=130
    )
    assert_array_equal(X_kept.compute(), X[selector.sample_indices_], strict=True)
    assert_array_equal(y_kept.compute(), y[selector.sample_indices_], strict=True)


BIG = 2**60 + 1


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (["a", 1, "a", np.nan], ["a", 1, "a", np.nan]),
        ([BIG, 1, BIG, np.nan], [BIG, 1, BIG, np.nan]),
        ([0, 1, 0, np.nan], [0.0, 1.0, 0.0, np.nan]),
        (np.ma.array([0, 1, 0, 1], mask=[0, 0, 0, 1]), [0, 1, 0, None]),
        (pa.array([BIG, 1, BIG, None]), [BIG, 1, BIG, None]),
        (pd.array([BIG, 1, BIG, None]), [BIG, 1, BIG, None]),
        (pl.DataFrame({"y": [BIG, 1, BIG, None]}), [[BIG], [1], [BIG], [None]]),
        (sparse.csr_array([[1, 0], [0, 1], [1, 0], [0, 0]]), [[1, 0], [0, 1], [1, 0], [0, 0]]),
    ],
)
def test_labels_in_memory_come_back_unchanged(client, y, expected):
    selector = isel.RandomSelector(size=1.0, unlabelled="keep")
    _, y_kept = fit_resample(selector, da.from_array([[0], [1], [2], [3]], 2), y)
    assert repr(y_kept.compute().tolist()) == repr(expected)


def test_no_rows_can_be_taken(client, mixed):
    assert_frame_equal(take_rows(spread(mixed[0]), []).compute(), mixed[0][:0])


def test_a_selector_is_checked_by_its_name():
    with pytest.raises(ValueError, match=r"^GGA cannot run on a cluster"):
        check_selector("gga")


@pytest.mark.parametrize("seed", [None, 0])
def test_arrays_from_a_random_step_keep_their_labels_or_are_refused(client, seed):
    cells = np.random.default_rng(0).normal(size=(N, 2))
    frame = dd.from_pandas(pd.DataFrame(cells, columns=["a", "b"]).eval("y = a > 0"), 3)
    frame = frame.map_partitions(lambda part: part.sample(frac=1, random_state=seed))
    X, y = frame[["a", "b"]].to_dask_array(), frame["y"].to_dask_array()
    if seed is None:
        with pytest.raises(ValueError, match="y differs each time"):
            fit_resample(isel.ENN(), X, y)
    else:
        X_kept, y_kept = dask.compute(*fit_resample(isel.ENN(), X, y))
        assert_array_equal(X_kept[:, 0] > 0, y_kept)


def test_identifiers_and_unlabelled_rows_are_judged_on_the_whole_table(client, mixed):
    X, y = mixed
    # Each partition is too short to show the first, and none shows the repeats of the second.
    X = X.assign(id=[f"r{row}" for row in range(N)], turn=np.arange(N) % 40)
    y = y.where(np.arange(N) >= 45)
    selector = isel.ENN(unlabelled="keep")
    with pytest.warns(isel.IdentifierWarning, match=r"rows: column 'id'\."):
        assert_same_rows(selector, X, y, spread(X, range(0, N + 1, 40)), y)


def test_imperfect_identifiers_beside_weights_and_free_text_alone(client, mixed):
    X, y = mixed
    X = X.assign(n=np.arange(N) % (N - 5) * 3, user_id=np.arange(N) // 4, kept=np.arange(N))
    with pytest.warns(isel.IdentifierWarning, match=r"rows: column 'n', column 'user_id'\."):
        assert_same_rows(isel.ENN(feature_weights={"kept": 2}), X, y, spread(X), y)
    notes = pd.DataFrame({"note": [f"call {row % (N * 3 // 4)}" for row in range(N)]})
    with pytest.raises(ValueError, match="free text: column 'note'"):
        fit_resample("enn", spread(notes), y)


def test_vectors_are_scaled_as_on_one_machine(client, mixed, numbers):
    X, y = mixed
    # The first partition with rows has no vector, and so cannot tell their length.
    vectors = [None if row < 9 else each for row, each in enumerate(numbers[0] * [1, 5, 50])]
    X.insert(1, "v", pd.Series(vectors, dtype=object))
    selector = isel.ATISA2(feature_weights={"v": 3})
    X_kept, _ = assert_same_rows(selector, X, y, spread(X), y, block_rows=90)
    assert_frame_equal(X_kept.compute(), X.iloc[selector.sample_indices_])
    X["v"] = pd.Series([[0.5] * (2 + (row >= 150)) for row in range(N)])
    with pytest.raises(ValueError, match="vectors of 2 in partition 1 and of 3 in partition 4"):
        fit_resample("enn", spread(X), y)


def test_a_dominant_column_is_reported(client, numbers):
    X, y = numbers
    with pytest.warns(isel.ScaleWarning, match="column 1"):
        fit_resample("enn", da.from_array(X * [1, 1000, 1], (100, 3)), y)


@pytest.mark.filterwarnings("error::isel_rs.ClassShareWarning")
def test_a_warning_about_the_result_names_the_callers_line(client, numbers):
    X, _ = numbers
    with pytest.warns(isel.ClassShareWarning) as caught:
        fit_resample("enn", da.from_array(X, (100, 3)), np.arange(N) % 10 == 0)
    assert caught[0].filename == __file__


def test_a_killed_worker_changes_nothing(client, numbers):
    X, y = numbers
    workers = client.run(os.getpid)
    killed = []

    def kill_one(stage, done, total):
        if stage == "searching blocks" and not killed:
            held = client.has_what()
            killed.append(max(workers, key=lambda address: len(held[address])))
            psutil.Process(workers[killed[0]]).kill()

    selector = isel.ATISA3(progress=kill_one)
    fit_resample(selector, da.from_array(X, (50, 3)), y, block_rows=40)
    assert_array_equal(selector.sample_indices_, isel.ATISA3().fit(X, y).sample_indices_)
    assert killed[0] not in client.nthreads()
    client.wait_for_workers(2)


def test_a_lost_partition_may_come_back_in_another_layout(client, numbers, tmp_path):
    X, rows, seen = numbers[0], numbers[0].tolist(), tmp_path / "seen"

    def load():
        cells = np.array(rows, float if seen.exists() else ">f8")  # only the first is converted
        seen.touch()
        return cells

    with closing(Cluster(client)) as cluster:
        partitions = Partitions(cluster, da.from_delayed(dask.delayed(load)(), X.shape, float))
        (key,) = read_blocks(partitions, Options()).values.keys.values()
        distributed.wait(cluster.future(key))
        client.restart_workers(list(client.nthreads()))
        assert_array_equal(cluster.future(key).result(), X)


def test_cancelling_frees_the_cluster(client, numbers):
    X, y = numbers

    def interrupt(stage, done, total):
        if stage == "searching blocks":
            assert not is_idle(client)
            raise KeyboardInterrupt

    # The traceback stays alive here, as it does in a notebook.
    with pytest.raises(KeyboardInterrupt) as interruption:
        fit_resample(isel.RENN(progress=interrupt), da.from_array(X, (50, 3)), y, block_rows=30)
    wait_until(lambda: is_idle(client))
    assert interruption.traceback


def test_giving_up_a_fetch_leaves_the_client_usable(client):
    cluster = Cluster(client)
    keys = [cluster.adopt(cluster.call("reply", bytes, size)) for size in range(4)]
    distributed.wait(list(map(cluster.future, keys)))
    # With the client's requests held up, the fetches are given up while they share one.
    client.sync(lambda: asyncio.gather(*(client._gather_semaphore.acquire() for _ in range(5))))
    assert cluster.collect(keys) == []
    cluster.close()
    for _ in range(5):
        client.loop.add_callback(client._gather_semaphore.release)
    assert client.submit(abs, -1).result() == 1


def test_giving_up_a_fetch_logs_no_error(client, caplog):
    gate = distributed.Event()
    with closing(Cluster(client)) as cluster:
        assert cluster.collect([cluster.adopt(cluster.call("reply", gate.wait))]) == []
    wait_until(lambda: is_idle(client))
    gate.set()
    gc.collect()
    assert "never retrieved" not in caplog.text


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (isel.DROP3(), "DROP3 cannot run on a cluster. These can: ENN, RENN, .*IISDC"),
        (isel.Chain(["ENN", "DROP3"]), "'DROP3'.* cannot run on a cluster with these settings"),
        (isel.NearMiss(version=2), r"NearMiss\(version=2\) cannot run on a cluster"),
        (isel.ENN(metric="precomputed"), "precomputed"),
        (isel.ENN(unlabelled="infer"), "infer.* on a cluster"),
        (isel.ENN(n_neighbors=0), "n_neighbors"),
    ],
)
def test_a_refusal_comes_before_x_is_computed(client, selector, message):
    X = da.from_delayed(dask.delayed(divmod)(1, 0), (2, 1), float)
    with pytest.raises(ValueError, match=message):
        fit_resample(selector, X, [0, 1])


@pytest.mark.parametrize(
    ("value", "metric", "message"),
    [(np.inf, "euclidean", "infinite"), (np.nan, "cosine", "missing")],
)
def test_a_bad_cell_is_named_by_its_row_in_the_whole(client, numbers, value, metric, message):
    X, y = numbers
    X[205, 2] = value
    selector = isel.ENN(metric=metric, unlabelled="drop")
    with pytest.raises(ValueError, match=f"row 205, column 2: the value is {message}"):
        fit_resample(selector, da.from_array(X, (100, 3)), np.where(np.arange(N) % 9, y, np.nan))


def test_bad_collections_are_refused(client, mixed):
    X, y = mixed
    with pytest.raises(TypeError, match="Dask array or data frame"):
        fit_resample("enn", X, y)
    with pytest.raises(ValueError, match="X has 240 rows, but y has 239"):
        fit_resample("enn", spread(X), y[1:])
    with pytest.raises(ValueError, match="same index in different orders"):
        fit_resample("enn", spread(X), y[::-1])
    with pytest.raises(ValueError, match="between 0 and 239"):
        take_rows(spread(X), [3, N])
    with pytest.raises(TypeError, match=r"collection must be .* not Series\. Call its to_frame"):
        take_rows(spread(y), [3])
    with pytest.raises(TypeError, match="Most columns of X are sparse"):
        fit_resample("enn", spread(X[["grid"]].astype(pd.SparseDtype(int, 0))), y)
    X.loc[150:, "colour"] = 1.5
    with pytest.raises(ValueError, match=r"'colour' holds one kind .* partition 2 .* partition 4"):
        fit_resample("enn", spread(X), y)


@pytest.fixture
def lazy():
    """`y` follows from `a`, so a row with another's label shows. Many rows share each `day`."""
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(rng.normal(size=(N, 2)), columns=["a", "b"])
    frame = frame.assign(y=(frame["a"] > 0) * 1, day=np.arange(N) % 7, id=rng.permutation(N))
    return spread(frame, range(0, N + 1, 40))


def assert_own_labels(X_kept, y_kept):
    X, y = np.asarray(X_kept.compute()), np.asarray(y_kept.compute())
    assert 0 < len(y) < N
    assert_array_equal(X[:, 0] > 0, y)


REORDERINGS = {
    "set_index": lambda frame: frame.set_index("day"),
    "sort_values": lambda frame: frame.sort_values("day").reset_index(drop=True),
    "shuffle": lambda frame: frame.shuffle("day", ignore_index=True),
    "merge": lambda frame: frame.merge(frame[["id"]].assign(one=1), on="id", broadcast=False),
}


@pytest.mark.parametrize("name", REORDERINGS)
def test_rows_out_of_a_shuffle_keep_their_labels_and_their_other_columns(client, lazy, name):
    frame, selector = REORDERINGS[name](lazy), isel.ENN()
    X_kept, y_kept = fit_resample(selector, frame[["a", "b"]], frame["y"])
    assert_own_labels(X_kept, y_kept)
    expected = X_kept.compute()
    del X_kept, y_kept
    for columns in (list(frame.columns), ["a", "b", "id"]):
        again = take_rows(frame[columns], selector.sample_indices_)
        assert_frame_equal(again.compute()[["a", "b"]], expected)


def test_a_step_that_differs_each_time_runs_once_for_rows_and_labels(client, lazy):
    frame = lazy.map_partitions(lambda part: part.sample(frac=1, ignore_index=True))
    assert_own_labels(*fit_resample("enn", frame[["a", "b"]], frame["y"]))
    cells = lazy[["a", "b", "y"]].to_dask_array().map_blocks(np.random.permutation, dtype=float)
    assert_own_labels(*fit_resample("enn", cells[:, :2], cells[:, 2]))
    frame = lazy.set_index("day", shuffle_method="p2p")
    assert_own_labels(*fit_resample("enn", frame[["a", "b"]], frame["y"]))
    with pytest.raises(ValueError, match="a position names no particular row"):
        take_rows(frame, [0, 1])


def test_labels_from_another_run_of_a_shuffle_are_refused(client, lazy):
    frame = lazy.set_index("day")
    X, y = frame[["a", "b"]], frame["y"]
    for pair in ((X, y.compute()), (X, [0, 1] * 120), (X.values, y.values), (X.persist(), y)):
        with pytest.raises(ValueError, match=r"same shuffle.*persist"):
            fit_resample("enn", *pair)
    frame = frame.persist()
    assert_own_labels(*fit_resample("enn", frame[["a", "b"]].values, frame["y"].compute()))
    frame = lazy.set_index("id")  # which leaves only one order
    assert_own_labels(*fit_resample("enn", frame[["a", "b"]], frame["y"].compute().to_numpy()))


def test_a_lost_partition_that_comes_back_in_another_order_is_an_error(client, lazy):
    frame = lazy.map_partitions(lambda part: part.sample(frac=1))
    X_kept, _ = fit_resample("enn", frame[["a", "b"]], frame["y"])
    distributed.wait(client.futures_of(X_kept))
    client.restart_workers(list(client.nthreads()))
    with pytest.raises(RuntimeError, match="in another order"):
        X_kept.compute()


# The scheduler's thread draws from `random` at any time, which Hypothesis blames on the strategy.
@pytest.mark.filterwarnings("ignore:Do not use the `random` module inside strategies")
@settings(max_examples=max(1, settings().max_examples // 8))
@given(labelled_tables())
def test_any_folder_gives_back_its_own_rows(client, drawn):
    assert_folder_comes_back(*drawn, "--scheduler", client.scheduler.address)


def test_an_uneven_folder_is_read_as_on_one_machine(client, numbers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("isel_rs.cli.cluster_folder._PARTITION_BYTES", 1000)
    X = numbers[0]
    y = [None if row < 30 else "ab"[label] for row, label in enumerate(numbers[1])]
    table = pa.table({"v": list(X[:, :2]), "y": y})
    later = table[100:].append_column("c", [X[100:, 2]])
    for name, part in (("site=x/0", table[:100]), ("site=y/0", later)):
        Path("in", name).parent.mkdir(parents=True)
        pq.write_table(part, Path("in", name), row_group_size=30)
    command = ["select", "in", "-m", "enn", "--unlabelled", "keep", "-o"]
    assert main([*command, "here"]) == 0
    assert main([*command, "there", "--scheduler", client.scheduler.address]) == 0
    for name in ("site=x/0", "site=y/0"):
        assert Path("there", name).read_bytes() == Path("here", name).read_bytes()


def test_the_command_takes_a_file_or_a_folder(client, mixed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = mixed
    table = X.assign(note="as it was", label=y)
    table.to_csv("data.csv", index=False)
    os.mkdir("parts")
    for number, start in enumerate(range(0, N, 100)):
        table[start : start + 100].to_parquet(f"parts/{number}.parquet", index=False)
    method = ["select", "--method", "atisa2", "--ignore", "note"]
    on_cluster = [*method, "--scheduler", client.scheduler.address]

    assert main([*method, "data.csv", "-o", "here.csv"]) == 0
    assert main([*on_cluster, "data.csv", "-o", "there.csv"]) == 0
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()

    assert main([*on_cluster, "parts", "-o", "kept"]) == 0
    rows = isel.ATISA2(scale="minmax").fit(X, y).sample_indices_
    expected = pd.read_parquet("parts").iloc[rows].reset_index(drop=True)
    assert_frame_equal(pd.read_parquet("kept"), expected)

    for output, message in (("kept", "new folder"), ("parts/kept", "inside the input")):
        assert main([*on_cluster, "parts", "-o", output]) == 1
        assert message in capsys.readouterr().err
    assert sorted(os.listdir()) == ["data.csv", "here.csv", "kept", "parts", "there.csv"]
