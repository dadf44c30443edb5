"""On a cluster: the methods that read cells, explanations, duplicates, labels and the audit."""

import os
import pickle
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import clone

import isel_rs as isel
from isel_rs import dask as on_cluster
from isel_rs.cli import main
from support.cluster import partitioned, started

pytestmark = pytest.mark.xdist_group("dask")

N = 240
CUTS = [0, 0, 7, 150, N]


@pytest.fixture(scope="module")
def client():
    with started() as client:
        yield client


@pytest.fixture
def table():
    """Copies, near copies, gaps and wrong labels. The last 20 copies differ in their `note`."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((N, 3)), columns=["a", "b", "noise"])
    X["colour"] = pd.Series(rng.choice(["red", "green"], N), dtype=object)
    X["note"] = [f"the caller in row {row} had a long story to tell" for row in range(N)]
    X.loc[::17, "b"] = np.nan
    X.iloc[210:220], X.iloc[220:, :4] = X.iloc[:10].to_numpy(), X.iloc[10:30, :4].to_numpy()
    X.loc[235:, "noise"] += 1e-3
    y = pd.Series(np.where((X["a"] > 0.5) ^ (np.arange(N) % 23 == 5), "high", "low"), name="class")
    return X, y


def spread(frame):
    return partitioned(frame, [*CUTS[:-1], len(frame)])


def large(n_rows):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, 2)).astype(np.float32)
    return X, (X[:, 0] + 0.05 * rng.normal(size=n_rows) > X[:, 1]).astype(int)


@pytest.mark.parametrize("target", ["classes", "values", "none"])
def test_a_weighted_coreset_is_that_of_one_machine(client, table, target):
    X = table[0].drop(columns="note")
    y = {"classes": table[1], "values": X["a"] ** 2, "none": None}[target]
    given = {"sample_weight": np.arange(N) % 4, "keep": [3, 200]}
    selector = isel.CoresetSelector(size=40)
    expected = clone(selector).fit_resample_weighted(X, y, **given)
    found = on_cluster.fit_resample_weighted(selector, spread(X), y, block_rows=70, **given)
    assert_frame_equal(found[0].compute(), expected[0])
    assert found[1] is None if y is None else found[1].compute().equals(expected[1])
    assert_array_equal(found[2], expected[2])
    assert_array_equal(pickle.loads(pickle.dumps(selector)).sample_indices_, expected[0].index)


@pytest.mark.parametrize(
    ("selector", "n_rows"),
    [
        (isel.CoresetSelector(), 2000),
        (isel.CoresetSelector(size=700), 40_000),
        (isel.CoverageSelector(size=1100), 40_000),
        (isel.BudgetSelector(size=14_000, objective="accuracy"), 112_000),
    ],
    ids=repr,
)
def test_trials_shards_and_regions_give_the_rows_of_one_machine(client, selector, n_rows):
    X, y = large(n_rows)
    given = {"y": y}
    if isinstance(selector, isel.CoverageSelector):
        # One region then gives more than its share, and is asked again.
        given = {"sample_weight": np.exp(X @ [10, 5])}
    expected = clone(selector).fit(X, **given)
    X_spread = da.from_array(X, (n_rows // 3 + 1, 2))
    on_cluster.fit(selector, X_spread, block_rows=n_rows // 2, **given)
    assert_array_equal(selector.sample_indices_, expected.sample_indices_)
    assert selector.details_ == expected.details_
    assert_array_equal(getattr(selector, "ranking_", []), getattr(expected, "ranking_", []))


def test_a_worker_killed_among_the_parts_changes_nothing(client):
    (X, y), workers, killed = large(3000), client.run(os.getpid), []

    def kill_one(stage, done, total):
        if stage == "covering" and done < total and not killed:
            held = client.has_what()
            killed.append(max(workers, key=lambda address: len(held[address])))
            psutil.Process(workers[killed[0]]).kill()

    selector = isel.CoverageSelector(size=60, progress=kill_one)
    on_cluster.fit(selector, da.from_array(X, (700, 2)), y, block_rows=1000)
    assert_array_equal(selector.ranking_, isel.CoverageSelector(size=60).fit(X, y).ranking_)
    assert killed[0] not in client.nthreads()
    client.wait_for_workers(2)


def test_learned_weights_skip_identifiers_and_the_explanation_keeps_the_index(client, table):
    X, y = table
    y = y.sort_values(ignore_index=True).where(np.arange(N) != 9)
    X = X.drop(columns="note").assign(id=np.arange(N)).set_axis(np.arange(N) * 2)
    selector = isel.BudgetSelector(size=20, feature_weights="select", unlabelled="keep")
    local = clone(selector)
    with pytest.warns(isel.IdentifierWarning):
        expected = local.explain(X, y.to_numpy())
    with pytest.warns(isel.IdentifierWarning):
        found = on_cluster.explain(selector, spread(X), y.to_numpy(), block_rows=110)
    assert_frame_equal(found, expected)
    assert_array_equal(selector.feature_weights_, local.feature_weights_)
    assert selector.feature_weights_[-1] == 0


@pytest.mark.filterwarnings("ignore::isel_rs.IdentifierWarning")
@pytest.mark.parametrize(("threshold", "n_repeats"), [(0, 10), (0.002, 30)])
def test_duplicates_and_leaks_are_those_of_one_machine(client, table, threshold, n_repeats):
    X, y = table
    found = on_cluster.find_duplicates(spread(X), spread(y), None, threshold, block_rows=90)
    assert_frame_equal(found, isel.find_duplicates(X, y, None, threshold))
    assert (found["duplicate_of"] >= 0).sum() == n_repeats

    ours, theirs, labels = X[80:], X[:160], {"against_y": y[:160].to_numpy()}
    found = on_cluster.find_duplicates(spread(ours), y[80:], spread(theirs), threshold, **labels)
    assert_frame_equal(found, isel.find_duplicates(ours, y[80:], theirs, threshold, **labels))

    selector = on_cluster.fit(isel.Deduplicator(threshold=threshold), spread(X))
    assert_array_equal(selector.sample_indices_, clone(selector).fit(X).sample_indices_)


def test_against_is_read_as_x_was(client, table):
    X = table[0][["a", "colour"]]
    mixed = X.assign(colour=X["colour"].where(np.arange(N) < 200, 1))
    found = on_cluster.find_duplicates(spread(X), against=spread(mixed))
    assert_frame_equal(found, isel.find_duplicates(X, against=mixed))
    stray = X.assign(a=X["a"].astype(object).where(np.arange(N) != 160, "x"))
    with pytest.raises(ValueError, match=r"In against, column 'a' .* row 10 .* partition 3"):
        on_cluster.find_duplicates(spread(X), against=spread(stray))


def test_signed_and_unsigned_bytes_are_compared(client):
    X, other = np.uint8([[1], [255], [127]]), np.int8([[127], [-1], [1]])
    found = on_cluster.find_duplicates(da.from_array(X), against=da.from_array(other))
    assert found["duplicate_of"].tolist() == [2, -1, 0]


def test_the_cells_of_an_identifier_are_not_checked(client, table):
    X = table[0][["a"]].assign(id=np.where(np.arange(N) == 3, np.inf, np.arange(N)))
    with pytest.warns(isel.IdentifierWarning):
        expected = isel.find_duplicates(X)
    with pytest.warns(isel.IdentifierWarning):
        assert_frame_equal(on_cluster.find_duplicates(spread(X)), expected)


def test_label_errors_are_those_of_one_machine(client, table):
    X, y = table[0][["a", "noise"]].to_numpy(), table[1].where(np.arange(N) != 9)
    found = on_cluster.find_label_errors(da.from_array(X, (100, 2)), y, unlabelled="keep")
    expected = isel.find_label_errors(X, y, unlabelled="keep")
    assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected))
    assert found["flagged"][5]  # the first of the wrong labels


def test_what_a_cluster_cannot_honour_is_refused(client, table):
    X, y = table
    plain = spread(X[["a", "b"]])
    with pytest.raises(ValueError, match=r"'note' holds free text.*Deduplicator by itself"):
        on_cluster.fit(isel.Chain(["Deduplicator", "ENN"]), spread(X), y)
    with pytest.raises(ValueError, match="gives no weights"):
        on_cluster.fit_resample_weighted("coverage", plain, y)
    with pytest.raises(TypeError, match="sample_weight must be in memory"):
        on_cluster.fit("coverage", plain, sample_weight=plain["a"])
    with pytest.raises(ValueError, match="keep could go to other rows"):
        on_cluster.fit("coverage", plain.shuffle("a"), keep=[0])
    with pytest.raises(TypeError, match="groups"):
        on_cluster.fit("coverage", plain, groups=y)
    with pytest.raises(TypeError, match="row_order"):
        on_cluster.find_duplicates(plain, row_order="given")
    with pytest.raises(TypeError, match="against must be a Dask"):
        on_cluster.find_duplicates(plain, against=X)
    with pytest.raises(ValueError, match="Only against has 'colour'"):
        on_cluster.find_duplicates(plain, against=spread(X[["a", "b", "colour"]]))
    with pytest.raises(ValueError, match="In against, row 0, column 'a': the value is infinite"):
        on_cluster.find_duplicates(plain, against=plain.assign(a=np.inf))


def write_folder(name, frame):
    Path(name).mkdir()
    for start in range(0, len(frame), 100):
        frame[start : start + 100].to_parquet(f"{name}/{start:03}.parquet", index=False)


def outputs(folder, capsys):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}, capsys.readouterr()


def assert_same_output(client, capsys, command, *written):
    """`written` are flags, each followed by a name. Returns what the command said."""
    results = []
    for folder, extra in (("here", []), ("there", ["--scheduler", client.scheduler.address])):
        Path(folder).mkdir()
        names = [each if each.startswith("-") else f"{folder}/{each}" for each in written]
        assert main([*command.split(), *names, *extra]) == 0, capsys.readouterr().err
        results.append(outputs(folder, capsys))
    assert len(results[0][0]) >= len(written) // 2
    assert results[1] == results[0]
    return "".join(results[1][1])


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        ("parts --target a --size 30 --weights w --keep flag", "kept"),
        ("parts --no-target -m deduplicator --ignore id,flag", "kept"),
        ("data.csv --target class --for knn --size 20 --set feature_weights=select", "kept.csv"),
    ],
)
def test_select_explains_as_on_one_machine(
    client, table, tmp_path, monkeypatch, capsys, arguments, output
):
    monkeypatch.chdir(tmp_path)
    frame = table[0].assign(id=np.arange(N), flag=np.arange(N) % 60 == 1, **{"class": table[1]})
    write_folder("parts", frame)
    frame.to_csv("data.csv", index=False)
    assert_same_output(client, capsys, f"select {arguments}", "-o", output, "--explain", "why.csv")


@pytest.mark.parametrize(
    "arguments",
    [
        "parts --against others",
        "data.csv --against others --threshold 0.002",
        "embedded --unlabelled drop",
    ],
)
def test_an_audit_is_that_of_one_machine(client, table, tmp_path, monkeypatch, capsys, arguments):
    monkeypatch.chdir(tmp_path)
    X, y = table
    frame = X.assign(id=np.arange(N), **{"class": y.where(np.arange(N) != 9)})
    write_folder("parts", frame)
    write_folder("others", frame[50:170].astype({"a": np.float32}))
    frame.to_csv("data.csv", index=False)
    vectors = list(X[["a", "noise"]].to_numpy())
    prose = [f"one of a few stories, each told again and again: {row % 60}" for row in range(N)]
    write_folder("embedded", frame[["id", "class"]].assign(v=vectors, text=prose))
    command = f"audit {arguments} --target class"
    said = assert_same_output(client, capsys, command, "-o", "found.csv", "--report", "page.html")
    findings = set(pd.read_csv("there/found.csv")["finding"])
    assert {"likely wrong label", "duplicate"} <= findings
    assert ("leak" in findings) == ("--against" in arguments)
    assert ("text beside embeddings" in said) == ("embedded" in arguments)
