"""`isel audit`: its summary, its findings and its page."""

import io
import os
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import isel_rs as isel
from support.page import Page
from support.system import NO_SUCH_FILE

N, WRONG = 240, [10, 151]
BOTH = "--report page.html -o found.csv"


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    """Three far classes. Two labels are wrong, and rows 200 and 201 repeat rows 5 and 6."""
    monkeypatch.chdir(tmp_path)
    codes = np.arange(N) % 3
    cells = np.random.default_rng(0).normal(size=(N, 2)) + 20 * codes[:, None]
    frame = pd.DataFrame(cells.round(4), columns=["a", "b"])
    frame["kind"] = np.array(["ash", "elm", "oak"])[codes]
    frame.loc[WRONG, "kind"] = "oak"
    frame.iloc[[200, 201]] = frame.iloc[[5, 6]]
    frame.insert(0, "id", [f"tree{row}" for row in range(N)])
    frame.to_csv("train.csv", index=False)
    test = frame.iloc[[30, 31, 32]].assign(id=list("xyz"), kind=["ash", "ash", "oak"])
    test.loc[32, "a"] += 5
    test.to_csv("test.csv", index=False)
    return frame


def found(finding=None):
    table = pd.read_csv("found.csv")
    return table if finding is None else table[table["finding"] == finding]


def pairs(finding):
    return found(finding)[["row", "repeats_row"]].to_numpy().tolist()


def html():
    return Path("page.html").read_text(encoding="utf-8")


def shown():
    return Page(html()).text


def test_each_kind_of_finding_is_counted_listed_and_shown(run, frame):
    out = run(f"audit train.csv --against test.csv {BOTH}").out
    for name in ("likely wrong label", "duplicate", "leak: also in test.csv"):
        assert re.search(rf"{name} +2 +0.8%", out)
    assert re.search(r"oak → elm +2", out)
    assert "at least 2 of the 3 rows in test.csv" in out

    wrong = found("likely wrong label").sort_values("row")
    assert (wrong["row"] - 1).tolist() == (wrong["line"] - 2).tolist() == WRONG
    assert wrong[["class", "suggested"]].to_numpy().tolist() == [["oak", "elm"]] * 2
    assert (
        wrong[["id", "a"]].to_numpy().tolist() == frame.loc[WRONG, ["id", "a"]].to_numpy().tolist()
    )
    assert pairs("duplicate") == [[201, 6], [202, 7]]
    assert pairs("leak") == [[31, 1], [32, 2]]
    assert found("leak")["conflict"].tolist() == [False, True]

    nearest = isel.kneighbors(frame[["a", "b"]], 4, scale="minmax")[1][WRONG[0]]
    case = next(
        each for each in html().split("<tbody>") if 'lead"><td class="left">line 12<' in each
    )
    assert re.findall(r">tree(\d+)<", case) == [str(row) for row in (WRONG[0], *nearest)]
    assert "Labelled “oak”, but likely “elm”" in case
    assert "test.csv, line 3" in shown()


def test_the_scores_are_the_functions(run, frame):
    run("audit train.csv -o found.parquet")
    table = pd.read_parquet("found.parquet").dropna(subset="score")
    expected = isel.find_label_errors(frame[["a", "b"]], frame["kind"]).query("doubtful")
    assert dict(zip(table["row"] - 1, table["score"], strict=True)) == expected["score"].to_dict()
    assert table["a"].dtype == float


def test_overlap_is_told_once_in_the_terminal_and_on_the_page(run, frame):
    frame["kind"] = np.random.default_rng(1).permutation(frame["kind"])
    frame.to_csv("mixed.csv", index=False)
    with pytest.warns(isel.OverlapWarning) as caught:
        isel.find_label_errors(frame[["a", "b"]], frame["kind"])
    result, sentence = run(f"audit mixed.csv {BOTH}"), str(caught[0].message)
    assert (result.out + result.err).count(sentence) == 1
    assert sentence in shown()


@pytest.mark.parametrize("flags", ["--no-target", "--target b", "--target b --use a"])
def test_without_classes_only_repeats_are_sought(run, flags):
    assert "label" not in run(f"audit train.csv --against test.csv {BOTH} {flags}").out
    assert pairs("duplicate") == [[201, 6], [202, 7]]
    assert pairs("leak")[0] == [31, 1]
    assert "score" not in found()


def test_a_threshold_finds_near_rows_in_the_scaled_distance(run, frame):
    run(f"audit train.csv {BOTH} --threshold 0.002")
    expected = isel.find_duplicates(frame[["a", "b"]], threshold=0.002, scale="minmax")
    expected = expected.query("duplicate_of >= 0")["duplicate_of"] + 1
    assert len(expected) > 2
    assert pairs("duplicate") == [[row + 1, other] for row, other in expected.items()]


def test_use_compares_identifiers_too(run):
    run("audit train.csv --against test.csv --use id,a,b -o found.csv")
    assert pairs("duplicate") == pairs("leak") == []


@pytest.mark.parametrize(("flags", "repeats"), [("", 2), ("--unlabelled drop", 1)])
def test_rows_without_a_label_keep_the_numbering(run, frame, flags, repeats):
    frame.loc[[0, 5], "kind"] = None
    frame.to_csv("gaps.csv", index=False)
    assert re.search("no class +2", run(f"audit gaps.csv {BOTH} {flags} --metric hvdm").out)
    assert sorted(found("likely wrong label")["row"] - 1) == WRONG
    assert pairs("duplicate") == [[201, 6], [202, 7]][-repeats:]


@pytest.mark.parametrize("text", ["x,y\n1,a\n", "x,y\n1,a\n2,a\n"])
def test_a_clean_table_of_one_class_has_no_findings(run, text):
    Path("tiny.csv").write_text(text)
    assert "only one class" in run(f"audit tiny.csv {BOTH}").out
    assert found().empty
    assert "Duplicates" not in shown()


def test_a_suspect_is_shown_with_as_many_rows_as_there_are(run):
    Path("tiny.csv").write_text("x,y\n1,a\n1,a\n2,b\n9,a\n")
    run(f"audit tiny.csv {BOTH}")
    assert len(found("doubtful label")) == 1
    assert all(f"line {line}" in shown() for line in (2, 3, 4, 5))


def write(frame, name):
    X, codes = frame[["a", "b"]].to_numpy(), frame["kind"].map({"ash": 0, "elm": 1, "oak": 2})
    rows = list(zip(*X.T, codes, strict=True))
    if name.endswith(".parquet"):
        frame.to_parquet(name)
    elif name.endswith(".npz"):
        np.savez(name, X=X, y=codes)
    elif name.endswith(".npy"):
        np.save(name, np.array(rows))
    elif name.endswith(".svm"):
        Path(name).write_text("".join(f"{c} 1:{a} 2:{b}\n" for a, b, c in rows))
    elif name.endswith(".arff"):
        head = "@relation r\n@attribute a real\n@attribute b real\n@attribute c {0,1,2}\n@data\n"
        Path(name).write_text(head + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
    else:
        frame.to_csv(name, sep=";", decimal=",", index=False)


@pytest.mark.parametrize("suffix", [".parquet", ".npz", ".npy", ".svm", ".arff", ".csv.gz"])
def test_every_format_gives_the_same_findings(run, frame, suffix):
    write(frame, f"a{suffix}")
    write(pd.read_csv("test.csv"), f"b{suffix}")
    run(f"audit a{suffix} --against b{suffix} {BOTH}")
    assert sorted(found("likely wrong label")["row"] - 1) == WRONG
    assert pairs("duplicate") == [[201, 6], [202, 7]]
    assert found("leak")[["row", "conflict"]].to_numpy().tolist() == [[31, False], [32, True]]
    assert str(frame.loc[5, "a"]) in shown()


def test_a_folder_names_the_file_and_the_row_in_it(run, frame):
    os.mkdir("parts")
    frame[:100].to_parquet("parts/a.parquet", index=False)
    frame[100:].to_parquet("parts/b.parquet", index=False)
    run(f"audit parts --against test.csv {BOTH}")
    first = found("duplicate").iloc[0]
    assert first[["file", "row", "repeats_file", "repeats_row"]].tolist() == [
        "b.parquet",
        101,
        "a.parquet",
        6,
    ]
    assert "row 101 of b.parquet" in shown()


def test_a_reader_that_stops_early_costs_no_file(run, monkeypatch):
    class Closed(io.StringIO):
        def write(self, _):
            raise BrokenPipeError

    monkeypatch.setattr(sys, "stdout", Closed())
    run(f"audit train.csv {BOTH}", status=141)
    assert len(found("duplicate")) == 2


def test_standard_input_and_output(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("test.csv").read_bytes())))
    result = run("audit train.csv --against - -o -")
    assert (pd.read_csv(io.StringIO(result.out))["finding"] == "leak").sum() == 2
    assert "Findings in 240 rows" in result.err


@pytest.mark.parametrize(
    ("train", "test", "conflict"),
    [
        ("x,doors,y\n1,2,a\n1,more,b\n2,few,a\n", "x,doors,y\n1,2,a\n7,4,b\n", False),
        ("x,z,y\n1,,a\n3,4,b\n", "Z,extra,X,y\n,p,1,b\n,q,5,a\n", True),
        ("x,y\n1,1\n3,2\n4,other\n5,other\n", "x,y\n1,1\n9,2\n", False),
        ("x,y\n1,1\n3,2\n", "x,y\n1,1.0\n9,\n", False),
        ("x,z,y\n1,2,a\n3,4,b\n", "x,z\n1,2\n9,9\n", None),
        ("0 1:5\n1 2:3\n", "0 1:5\n1 0:1 2:3\n1 2:3 7:1\n", False),
    ],
)
def test_the_other_file_is_read_in_the_tables_types(run, train, test, conflict):
    Path("a").write_text(train)
    Path("b").write_text(test)
    run(f"audit a --against b {BOTH}")
    assert pairs("leak") == [[1, 1]]
    assert conflict is None or found("leak")["conflict"].tolist() == [conflict]


def test_single_precision_equals_the_text_that_it_came_from(run, frame):
    frame.astype({"a": "f4", "b": "f4"}).to_parquet("train.parquet")
    run("audit train.parquet --against test.csv -o found.csv")
    assert pairs("leak") == [[31, 1], [32, 2]]


@pytest.mark.parametrize("name", ["texts.parquet", "texts.npz", "texts.csv"])
@pytest.mark.parametrize("n_distinct", [N, N // 2])
def test_text_is_shown_in_place_of_its_embedding(run, frame, name, n_distinct):
    spread = np.random.default_rng(0).normal(size=(2, 64))
    vectors = (frame[["a", "b"]].to_numpy() @ spread).astype("f4")
    texts, y = [f"the story of tree {row % n_distinct}" for row in range(N)], frame["kind"].tolist()
    if name.endswith(".parquet"):
        pq.write_table(pa.table({"text": texts, "e": list(vectors), "y": y}), name)
    elif name.endswith(".npz"):
        np.savez(name, text=texts, X=vectors, y=y)
    else:
        pd.DataFrame(vectors).add_prefix("e").assign(text=texts, y=y).to_csv(name, index=False)
    run(f"audit {name} {BOTH}")
    assert list(found().columns[-2:]) == ["conflict", "text"]
    assert pairs("duplicate") == [[201, 6], [202, 7]]
    assert "the story of tree 10" in shown()
    assert "no scaling" in shown()
    assert f"{vectors[10, 0]:.4f}"[:-1] not in shown()


def test_the_users_text_stays_text(run, frame):
    markup, formula = '<script>alert("x")</script><img src=x>', "=SUM(A1:A2)"
    frame["kind"] = frame["kind"].replace({"oak": formula, "elm": markup + "\x1b[2J"})
    frame["id"] = [f"{formula}{markup}{row}" for row in range(N)]
    frame.rename(columns={"a": "@" + markup, "b": "Score"}).to_csv("a&b.csv", index=False)
    assert "\x1b" not in run(f"audit a&b.csv {BOTH}").out
    assert not {"script", "img", "link"} & set(Page(html()).tags)
    assert markup in shown()
    wrong = found("likely wrong label")
    assert set(wrong["class"]) == {f"'{formula}"}
    assert wrong["id"].str.startswith("'=").all()
    assert list(found().columns[-2:]) == [f"'@{markup}", "own_Score"]
    run("audit a&b.csv -o found.parquet")
    assert pd.read_parquet("found.parquet")["class"][0] == formula


def test_the_page_stays_small(run):
    """One huge group, many small ones, many columns and long text."""
    keys = np.r_[np.zeros(20_000), np.arange(2_000) // 2]
    table = pd.DataFrame({f"x{j}": keys for j in range(40)})
    table["note"] = ["word " * 50_000] * 3 + ["short"] * (len(keys) - 3)
    table.to_parquet("big.parquet")
    table[-500:].to_parquet("other.parquet")
    run(f"audit big.parquet --no-target --ignore note --against other.parquet {BOTH}")
    assert len(found("duplicate")) == 21_000
    assert "20,002 rows (19,997 not shown)" in shown()
    assert "word word" in shown()
    assert len(html()) < 200_000


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("-o train.csv", 1, "same file as the input"),
        ("--against test.csv -o test.csv", 1, "same file as the input"),
        ("-o x --report x", 1, "same file as --report"),
        ("--against ./train.csv", 1, "names the table itself"),
        ("--against absent.csv", 1, f"absent.csv: {NO_SUCH_FILE}"),
        ("-o found.npz", 1, "written as .csv, .tsv or .parquet"),
        ("-o found.parquet.gz", 1, "compressed inside"),
        ("--report found.csv", 1, "End its name in .html"),
        ("--report absent/page.html", 1, "folder does not exist"),
        ("--no-target --metric hvdm", 1, "needs classes"),
        ("--no-target --unlabelled keep", 1, "cannot go with --no-target"),
        ("--unlabelled infer", 1, "is keep or drop"),
        ("--jobs 0", 1, "--jobs must be"),
        ("--threshold -1", 2, "not a distance"),
        ("--threshold nan", 2, "not a distance"),
    ],
)
def test_a_wrong_option_is_refused_before_reading(run, flags, status, message):
    told = run(f"audit train.csv {flags}", status=status).err
    assert message in told
    assert "Read " not in told
    assert sorted(os.listdir()) == ["test.csv", "train.csv"]


def test_an_empty_column_may_hold_text_in_the_other_table(run, frame):
    frame.assign(note=None).to_csv("train.csv", index=False)
    frame.iloc[30:33].assign(note=["tall", None, "low"]).to_csv("test.csv", index=False)
    run(f"audit train.csv --target kind --against test.csv {BOTH}")
    assert pairs("leak") == [[32, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,kind\n1,ash\n", "other: there is no column 'b', which train.csv has. To compare"),
        ("a,b,kind\n1,tall,ash\n2,low,elm\n", "column 'b' holds text, but numbers in train.csv"),
        ("0 1:2 2:3\n", "LIBSVM can be compared only with LIBSVM"),
    ],
)
def test_another_table_that_does_not_fit_is_refused(run, text, message):
    Path("other").write_text(text)
    assert message in run(f"audit train.csv --against other {BOTH}", status=1).err
    assert not Path("page.html").exists()
