"""Free text tells exact duplicates apart, and has no say in which rows are alike."""

import re
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import isel_rs as isel
from isel_rs import reference

N = 200
COPIES = {190: 4, 195: 9}
ORIGINALS = [row for row in range(N) if row not in COPIES]
SOURCES = np.array([COPIES.get(row, row) for row in range(N)])
REPEATED = [COPIES.get(row, -1) for row in range(N)]
LABELS = np.array(["no", "yes"])[SOURCES % 2]


def table(pattern="the parcel {} came late", name="note"):
    texts = [pattern.format(row) for row in SOURCES]
    return pd.DataFrame({name: texts, "shop": np.array(list("abc"))[SOURCES % 3]})


def repeated(*args, **options):
    return np.asarray(isel.find_duplicates(*args, **options)["duplicate_of"]).tolist()


def measurements():
    return table().assign(x=np.random.default_rng(0).normal(size=N)[SOURCES] + SOURCES % 2)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "X",
    [
        table(),
        table("包裹{}今天到得太晚了"),
        table(name="subject"),
        table().astype("category"),
        table()[["note"]],
        table()[["note"]].to_numpy(),
        pa.Table.from_pandas(table()),
    ],
)
def test_only_rows_with_equal_text_are_duplicates(X):
    assert repeated(X) == REPEATED
    selector = isel.Deduplicator(row_order="given")
    assert selector.fit(X).sample_indices_.tolist() == ORIGINALS
    assert reference.select(selector, X).tolist() == ORIGINALS


@pytest.mark.parametrize(
    "options", [{"metric": "hvdm"}, {"metric": "manhattan"}, {"categorical_features": ["shop"]}]
)
def test_text_is_compared_under_other_options(options):
    assert repeated(table(), LABELS, **options) == REPEATED


def test_text_alone_that_repeats_too_often_for_an_identifier_is_searched():
    X = pd.DataFrame({"note": [f"parcel {row % 160}" for row in range(N)]})
    assert repeated(X) == [-1] * 160 + list(range(40))


@pytest.mark.parametrize(
    "X",
    [
        table("C{:05}"),
        table("客户{:05}"),
        table(name="order_id"),
        table("AB {}", name="ref"),
        table().assign(note=[str(uuid.UUID(int=row)) for row in range(N)]),
    ],
)
def test_keys_stay_out(X):
    with pytest.warns(isel.IdentifierWarning, match="differ only there count as duplicates"):
        assert repeated(X).count(-1) == 3


def test_a_key_beside_text_stays_out():
    with pytest.warns(isel.IdentifierWarning, match=r"rows: column 'id'\. "):
        assert repeated(table().assign(id=range(N))) == REPEATED


def test_text_is_compared_whichever_table_is_the_long_one():
    long = table()
    short = long.iloc[[7, 8]].assign(note=[long["note"][7], "new"])
    assert repeated(short, against=long) == [7, -1]
    assert repeated(short[["note"]], against=long[["note"]]) == [7, -1]
    assert repeated(long, against=short) == [0 if row == 7 else -1 for row in range(N)]
    assert repeated(short, against=long, feature_weights={"note": 0}) == [1, 2]  # with no warning


def test_a_weight_overrules_the_rule():
    assert repeated(table(), feature_weights={"note": 0}).count(-1) == 3
    assert repeated(table(), threshold=0.1, feature_weights={"note": 1}) == REPEATED


def test_a_threshold_or_cosine_leaves_text_out_and_says_what_follows():
    said = "'note'. Rows that differ only there count as duplicates"
    with pytest.warns(isel.IdentifierWarning, match=said):
        assert len(isel.Deduplicator(threshold=0.1).fit(table()).sample_indices_) == 3
    X = table()[["note"]].assign(x=1.0, z=SOURCES % 2)
    with pytest.warns(isel.IdentifierWarning, match=said):
        assert repeated(X, metric="cosine")[:4] == [-1, -1, 0, 1]


@pytest.mark.parametrize("metric", ["euclidean", "hvdm"])
def test_a_chain_compares_text_but_its_other_stages_do_not_go_by_it(metric):
    options = {"metric": metric, "row_order": "given"}
    X = measurements().iloc[ORIGINALS]
    y = LABELS[ORIGINALS]
    alone = isel.ENN(**options).fit(X.drop(columns="note"), y).sample_indices_.tolist()
    chain = isel.Chain(["Deduplicator", "ENN"], **options)
    assert chain.fit(X, y).sample_indices_.tolist() == alone
    assert reference.select(chain, X, y).tolist() == alone
    assert chain.fit(table(), LABELS).stages_[0]["n_kept"] == len(ORIGINALS)
    with pytest.raises(ValueError, match="free text: column 'note'"):
        chain.fit(X[["note"]], y)


@pytest.mark.parametrize("stage", ["POP", "LabelCleaner", "CoresetSelector", "Reconsistent"])
def test_text_that_parts_no_rows_changes_nothing_in_a_chain(stage):
    X, chain = measurements().drop(columns="shop"), isel.Chain(["Deduplicator", stage])
    without = chain.fit(X[["x"]], LABELS).sample_indices_.tolist()
    assert chain.fit(X, LABELS).sample_indices_.tolist() == without


def test_a_chain_tells_missing_text_from_text():
    X = table()
    X.loc[[0, 3, 1], "note"] = None
    chain = isel.Chain(["Deduplicator", "ENN"]).fit(X, np.zeros(N, int) + (SOURCES % 3 == 0))
    assert chain.stages_[0]["n_kept"] == len(ORIGINALS) - 1


def test_learned_weights_leave_text_out_and_say_so():
    with pytest.warns(isel.IdentifierWarning, match="count as duplicates"):
        isel.Deduplicator(feature_weights="select").fit(table(), LABELS)


def test_a_holdout_measures_the_selection_that_was_made(run):
    table().assign(label=LABELS).iloc[:190].to_csv("in.csv", index=False)
    said = run("select in.csv -m deduplicator --holdout 0.2 -o out.csv").err
    assert re.search(r"all rows +152 .*\n +selected +152 ", said)


def test_a_chain_in_a_chain_compares_text():
    chain = isel.Chain([isel.Chain(["Deduplicator"])], row_order="given")
    assert chain.fit(table()[["note"]]).sample_indices_.tolist() == ORIGINALS


@pytest.mark.parametrize(
    ("flags", "n_kept"),
    [("", 198), ("--use note", 198), ("--ignore shop", 198), ("--ignore note", 3)],
)
def test_select_compares_text(run, flags, n_kept):
    table().assign(id=range(N)).to_csv("in.csv", index=False)
    run(f"select in.csv --no-target -m deduplicator -o out.csv {flags}")
    assert len(pd.read_csv("out.csv")) == n_kept


@pytest.mark.parametrize(
    "command",
    ["select in.csv -m deduplicator --set threshold=0.1", "audit in.csv --threshold 0.1"],
)
def test_the_commands_say_what_a_threshold_overlooks(run, command):
    table().to_csv("in.csv", index=False)
    said = run(f"{command} --no-target").err
    assert "'note' (--use overrules this). Rows that differ only there count as dupl" in said


@pytest.mark.parametrize("columns", [["note", "shop"], ["note"]])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_audit_compares_text(run, columns, suffix):
    train = table()[columns].assign(id=range(N), label=LABELS)
    test = train.iloc[[7, 8]].assign(note=[train["note"][7], "quite new"])
    for name, frame in (("train", train), ("test", test)):
        getattr(frame, f"to_{suffix}")(f"{name}.{suffix}", index=False)
    out = run(f"audit train.{suffix} --against test.{suffix} -o found.csv --report page.html").out
    found = pd.read_csv("found.csv").set_index("finding")[["row", "repeats_row"]]
    assert found.loc[["duplicate"]].to_numpy().tolist() == [[191, 5], [196, 10]]
    assert found.loc[["leak"]].to_numpy().tolist() == [[8, 1]]
    assert ("labels were not checked" in out) == (columns == ["note"])


def test_an_audit_of_repeated_text_alone_skips_the_labels(run):
    notes = [f"parcel {row % 160}" for row in range(N)]
    pd.DataFrame({"note": notes, "label": LABELS}).to_csv("in.csv", index=False)
    out = run("audit in.csv").out
    assert "labels were not checked" in out
    assert re.search(r"duplicate +40 ", out)


def test_the_label_check_leaves_text_out(run):
    X = measurements()
    X.assign(x=X["x"] + 9 * (SOURCES % 2), label=["yes", *LABELS[1:]]).to_csv("in.csv", index=False)
    suspects = []
    for flags in ("", "--ignore note"):
        run(f"audit in.csv -o found.csv {flags}")
        suspects.append(pd.read_csv("found.csv").dropna(subset="score")[["row", "score"]])
    assert 1 in suspects[0]["row"].tolist()
    assert suspects[0].equals(suspects[1])


def test_the_help_of_audit_offers_no_inference(run):
    assert "infer" not in run("audit --help").out
    assert "infer" in run("select --help").out
