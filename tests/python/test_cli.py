"""The `isel` command, from arguments to files."""

import csv
import io
import re
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import isel_rs as isel
from isel_rs.cli import holdout, main
from support.system import NO_SUCH_FILE

N = 120


@pytest.fixture
def frame():
    """Overlapping classes in sorted order, so that a running number would tell them apart."""
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1], N // 2)
    return pd.DataFrame(
        {
            "x": (rng.normal(size=N) + labels).round(3),
            "wide": (1000 * rng.normal(size=N)).round(2),
            "class": np.array(["a", "b"])[labels],
        }
    )


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, frame):
    monkeypatch.chdir(tmp_path)
    frame.to_csv("data.csv", index=False)
    return tmp_path


def kept_by(selector, frame):
    return selector.fit(frame.drop(columns="class"), frame["class"]).sample_indices_


def lines_of(path, rows):
    header, *lines = path.read_bytes().decode().splitlines(True)
    return header + "".join(lines[row] for row in rows)


def test_the_rows_are_those_of_the_library_under_min_max(run, folder, frame):
    rows = kept_by(isel.ENN(scale="minmax"), frame)
    assert not np.array_equal(rows, kept_by(isel.ENN(scale=None), frame))
    result = run("select data.csv --target class --method enn")
    assert result.out == lines_of(folder / "data.csv", rows)
    assert "min-max scaling" in result.err
    assert re.search(rf"\n +a +60 +{(rows < 60).sum()} ", result.err)
    assert f"Kept {len(rows)} of 120 rows" in result.err


def test_settings_reach_the_method(run, folder, frame):
    selector = isel.ENN(
        n_neighbors=7, scale="standard", metric="manhattan", sampling_strategy=["b"]
    )
    result = run(
        "select data.csv -m E-N-N --scale standard --metric manhattan --set n_neighbors=7",
        *("--set", 'sampling_strategy=["b"]'),
    )
    assert result.out == lines_of(folder / "data.csv", kept_by(selector, frame))


def test_cells_and_dialect_are_kept(run, folder, frame):
    lines = [
        f'{i:03};"{row.x:.4f}"; {row.wide};{row[3]}\r\n'.replace(".", ",")
        for i, row in enumerate(frame.itertuples())
    ]
    top = "\ufeffSurvey\r\n\r\nid;x;wide;class\r\n"
    (folder / "saved.csv").write_bytes((top + "".join(lines)).encode())
    assert run("select saved.csv -m enn -o kept.csv").out == ""
    rows = kept_by(isel.ENN(scale="minmax"), frame)
    assert (folder / "kept.csv").read_bytes().decode() == top + "".join(lines[row] for row in rows)


def test_parquet_and_standard_input(run, frame, monkeypatch):
    monkeypatch.setattr(
        sys,
        "stdin",
        SimpleNamespace(buffer=io.BytesIO(frame.to_parquet()), fileno=io.BytesIO().fileno),
    )
    run("select - -m enn -o kept.parquet")
    expected = frame.iloc[kept_by(isel.ENN(scale="minmax"), frame)].reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_parquet("kept.parquet"), expected)


def test_an_identifier_is_left_out_unless_asked_for(run, folder, frame):
    frame.to_csv("ids.csv", index_label="id")
    path = folder / "ids.csv"
    without = kept_by(isel.ENN(scale="minmax"), frame)
    result = run("select ids.csv -m enn")
    assert result.out == lines_of(path, without)
    assert "only identifying rows: 'id'" in result.err

    weighted = isel.ENN(scale="minmax", feature_weights=[1, 1, 1])
    with_id = kept_by(weighted, frame.reset_index())
    assert len(with_id) > len(without)
    assert run("select ids.csv -m enn --use id,x --use wide").out == lines_of(path, with_id)
    assert run("select ids.csv -m enn --set feature_weights=[1,1,1]").out == lines_of(path, with_id)

    only_x = kept_by(isel.ENN(scale="minmax"), frame[["x", "class"]])
    assert run("select ids.csv -m enn --ignore wide").out == lines_of(path, only_x)


@pytest.mark.parametrize(("size", "count"), [("10%", 12), ("0.25", 30), ("7", 7)])
def test_a_size_for_knn_means_the_budget_selector(run, folder, frame, size, count):
    result = run("select data.csv --for knn --size", size)
    rows = kept_by(isel.BudgetSelector(size=count, scale="minmax"), frame)
    assert (len(rows), result.out) == (count, lines_of(folder / "data.csv", rows))


def test_for_knn_means_the_automatic_choice_and_its_reason(run, folder, frame):
    selector = isel.AutoSelector(scale="minmax")
    result = run("select data.csv --for knn")
    assert result.out == lines_of(folder / "data.csv", kept_by(selector, frame))
    assert selector.reason_ in result.err


def test_explain_gives_each_rows_fate_and_keeps_labels_as_text(run, frame):
    frame["class"] = frame["class"].map({"a": "=1+1;=2", "b": "-1"})
    frame.to_csv("data.csv", index=False)
    run("select data.csv -m enn --explain why.csv --nominal class")
    why = pd.read_csv("why.csv", dtype={"class": str})
    expected = isel.ENN(scale="minmax").explain(frame[["x", "wide"]], frame["class"])
    assert why["kept"].tolist() == expected["kept"].tolist()
    assert why["reason"].tolist() == expected["reason"].tolist()
    assert (why["representative"] - 1).tolist() == expected["representative"].tolist()
    assert why["row"].tolist() == (why["line"] - 1).tolist() == list(range(1, N + 1))
    assert set(why["class"]) == {"'=1+1;=2", "-1"}


def test_rows_without_a_class(run, frame):
    frame.loc[[3, 8], "class"] = None
    frame.to_csv("data.csv", index=False)
    assert "missing in line 5, line 10" in run("select data.csv -m enn", status=1).err
    for fate, count in (("keep", 2), ("drop", 0)):
        result = run("select data.csv -m enn --holdout 0.2 --unlabelled", fate)
        assert sum(row[2] == "" for row in csv.reader(result.out.splitlines())) == count
        assert re.search(rf"\(no class\) +2 +{count} ", result.err)


def test_holdout_scores_rows_that_had_no_part_in_the_selection(run, frame):
    training, held_out = holdout.split(frame["class"], 0.25, 0)
    assert sorted([*training, *held_out]) == list(range(N))
    assert frame["class"][held_out].value_counts().tolist() == [15, 15]
    cells = frame[["x", "wide"]].to_numpy()
    cells = cells / np.ptp(cells[training], axis=0)
    selected = training[kept_by(isel.ENN(scale="minmax"), frame.iloc[training])]
    result = run("select data.csv -m enn --holdout 25%")
    for name, rows in (("all rows", training), ("selected", selected)):
        nearest = ((cells[held_out, None] - cells[rows]) ** 2).sum(axis=2).argmin(axis=1)
        labels = frame["class"].to_numpy()
        accuracy = np.mean(labels[rows[nearest]] == labels[held_out])
        assert re.search(rf"{name} +{len(rows)} +{accuracy:.1%}", result.err)
    assert result.out == run("select data.csv -m enn").out


def test_an_example_needs_no_file(run):
    result = run("select --example iris -m enn -o kept.csv")
    X, y = isel.load("kept.csv")
    assert f"Kept {len(X)} of 150 rows" in result.err
    assert set(y) == {"setosa", "versicolor", "virginica"}


def test_methods(run):
    listed = run("methods").out
    assert all(re.search(rf"^  {name}  ", listed, re.MULTILINE) for name in isel.selectors())
    assert "n_neighbors : int, default=3" in run("methods atisa-2").out


def test_a_manual_prints_in_an_ascii_terminal(monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii")
    monkeypatch.setattr(sys, "stdout", terminal)
    assert main(["methods", "ssma"]) == 0
    assert rb"Garc\xeda" in terminal.buffer.getvalue()


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("selct data.csv", 2, "Did you mean 'select'?"),
        ("select data.csv --metod enn", 2, "Did you mean '--method'?"),
        ("select data.csv --scale minimax", 2, "Did you mean 'minmax'?"),
        ("select data.csv --size 150%", 2, "'150%' is not a count"),
        ("select data.csv --set k", 2, "'k' is not NAME=VALUE"),
        ("select data.csv -m drop", 1, "Did you mean 'DROP3'?"),
        ("select data.csv -m enn -t clas", 1, "Did you mean 'class'?"),
        ("select data.csv -m enn --ignore wdie", 1, "Did you mean 'wide'?"),
        ("select data.csv -m enn --set n_neighbours=1", 1, "Did you mean 'n_neighbors'?"),
        ("select data.csv -m enn --set n_neighbors=many", 1, "n_neighbors"),
        ("select data.csv -m enn --size 5", 1, "ENN chooses its own size"),
        ("select data.csv -m enn -t x", 1, "does not look like a class"),
        ("select data.csv -m enn --holdout 0.001", 1, "no rows to test on"),
        ("select data.csv -m enn -o kept.arff", 1, "End the name in .csv or .parquet"),
        ("select data.csv -m enn -o kept.xlsx", 1, ".xlsx is not written"),
        ("select data.csv -m enn -o kept.parquet.gz", 1, "End the name in .parquet"),
        ("select data.csv -m enn --header 500", 1, "--header names line 500"),
        ("select data.csv -m enn -o no/kept.csv", 1, "no/kept.csv: its folder does not exist"),
        ("select data.csv -m enn -o data.csv", 1, "same file as the input"),
        ("select data.csv -m enn --explain ./data.csv", 1, "same file as the input"),
        ("select data.csv -m enn -o a.csv --explain a.csv", 1, "same file as --output"),
        ("select absent.csv -m enn", 1, f"absent.csv: {NO_SUCH_FILE}"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(run, folder, command, status, message):
    before = (folder / "data.csv").read_bytes()
    result = run(command, status=status)
    assert message in result.err
    assert result.out == ""
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {"data.csv": before}


def test_a_missing_extra_names_the_install_command(run, monkeypatch):
    for name in ("isel_rs.io.files", "isel_rs.io.text", "isel_rs.io.delimited"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setitem(sys.modules, "chardet", None)
    assert "[cli]" in run("select data.csv -m enn", status=1).err


@pytest.fixture
def rare():
    """A rare class that editing gives up, and customers of five rows each."""
    rng = np.random.default_rng(0)
    customer = np.arange(1000) // 5
    is_rare = customer % 8 == 0
    table = pd.DataFrame({"x": (rng.normal(size=1000) + 0.3 * is_rare).round(4), "ward": customer})
    table = table.assign(**{"class": np.where(is_rare, "bad", "good")})
    table.to_csv("rare.csv", index=False)
    return table


def test_a_lost_class_is_reported(run, rare):
    told = run("select rare.csv -m renn --ignore ward --holdout 50%").err
    assert re.search(r"accuracy +balanced accuracy", told)
    assert re.search(r"always the largest class +0 +87.4% +50.0%", told)
    assert "The selection loses a class: it cuts the recall of 'bad'" in told


def test_holdout_uses_the_columns_of_the_selection(run):
    """Each number is there twice, which half of the rows would not show."""
    rng = np.random.default_rng(0)
    columns = {"x": rng.random(600), "n": np.arange(600) // 2, "class": np.arange(600) // 300}
    pd.DataFrame(columns).to_csv("twice.csv", index=False)
    told = [run(f"select twice.csv -m enn --holdout 50% {more}").err for more in ("", "--use x")]
    assert told[0].partition("Held out")[2] == told[1].partition("Held out")[2] != ""


def test_holdout_takes_whole_groups_from_each_class(rare):
    groups = rare["ward"].to_numpy()
    training, held_out = holdout.split(rare["class"], 0.2, 0, groups)
    assert not set(groups[training]) & set(groups[held_out])
    assert rare["class"][held_out].value_counts().to_dict() == {"good": 175, "bad": 25}
    with pytest.raises(ValueError, match="whole groups"):
        holdout.split(rare["class"], 0.2, 0, rare["class"].factorize()[0])


def test_groups(run, rare, folder):
    selector = isel.AutoSelector(scale="minmax").fit(
        rare[["x"]], rare["class"], groups=rare["ward"]
    )
    result = run("select rare.csv --groups ward")
    assert result.out == lines_of(folder / "rare.csv", selector.sample_indices_)
    assert selector.reason_ in result.err
    assert "in whole groups" in run("select rare.csv -m cnn --groups ward --holdout 20%").err
    assert "would have no effect" in run("select rare.csv -m cnn --groups ward", status=1).err


def test_objective_and_balanced_size(run, rare, folder):
    selector = isel.BudgetSelector(size=30, objective="balanced", scale="minmax")
    expected = lines_of(folder / "rare.csv", kept_by(selector, rare[["x", "class"]]))
    assert run("select rare.csv --use x --size 30 --objective balanced").out == expected
    assert run("select rare.csv --use x --size 30 --objective accuracy").out != expected
    even = run("select rare.csv --use x --size balanced").out
    assert even.count("bad") == even.count("good") == 125
    assert "ENN has no objective" in run("select rare.csv -m enn --objective auto", status=1).err
    compared = run("compare data.csv -m budget --folds 2 --size balanced --objective balanced").out
    assert "BudgetSelector --set size=balanced --set objective=balanced" in compared
    assert "\nBudgetSelector " in run("compare data.csv -m enn --folds 2 --objective auto").out
