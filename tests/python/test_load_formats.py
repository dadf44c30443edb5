"""ARFF, KEEL and Parquet."""

import io
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import isel_rs as isel
from isel_rs.io import ReadError
from isel_rs.io.files import parse_table
from isel_rs.io.options import ReadOptions
from support.data import shared_path

HEAD = """% A comment
@RELATION 'a test'

@attribute 'body mass' NUMERIC % in grams
@attribute colour {red, 'dark, red', "it\\'s", '?'}
@attribute seen date "yyyy-MM-dd'T'HH:mm"
@attribute remark string
@attribute class{a,b,unseen}
@data
"""
ROWS = [
    "1.50, 'dark, red', 2024-01-02T03:04, '5% {x}', a % the first\n",
    "?,'?',?,?,b\n",
    "{1 'it\\'s', 3 plain, 4 b}\n",
]


@pytest.fixture
def load(tmp_path):
    def load(content, *args, **options):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return isel.load(path, *args, **options)

    return load


def written(content, rows):
    stream = io.BytesIO()
    parse_table(content, ReadOptions()).write(np.array(rows, np.intp), stream)
    return stream.getvalue()


def test_arff_quotes_comments_dates_and_sparse_rows(load):
    X, y = load(HEAD + "".join(ROWS))
    np.testing.assert_array_equal(X["body mass"], [1.5, np.nan, 0])
    assert X["colour"].tolist() == ["dark, red", "?", "it's"]
    assert X["seen"].tolist() == [pd.Timestamp("2024-01-02 03:04"), pd.NaT, pd.NaT]
    assert X["remark"].dropna().tolist() == ["5% {x}", "plain"]
    assert (y.name, y.tolist(), list(y.cat.categories)) == ("class", ["a", "b", "b"], ["a", "b"])


def test_arff_rows_are_written_as_they_were():
    assert written((HEAD + "".join(ROWS)).encode(), [0, 2]).decode() == HEAD + ROWS[0] + ROWS[2]


def test_keel_says_which_columns_are_inputs_and_which_is_the_class(load):
    X, y = load(
        "@relation r\r\n@attribute Kind{p,q}\r\n@attribute x real[0,1]\r\n"
        "@attribute id integer [1, 2]\r\n@inputs x\r\n@output Kind\r\n@data\r\n"
        "p, 1e-1, 1\r\nq, <null>, 2"
    )
    pd.testing.assert_frame_equal(X, pd.DataFrame({"x": [0.1, np.nan]}))
    assert y.tolist() == ["p", "q"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEAD + "1,red,?,x\n", "line 10: 4 values for 5 attributes"),
        (HEAD + ROWS[0] + "1,blue,?,x,a\n", "line 11: 'colour' holds 'blue', which is not one of"),
        (HEAD + "1_0,red,?,x,a\n", "line 10: 'body mass' holds '1_0'"),
        (HEAD + "1,red,noon,x,a\n", "line 10: 'seen' holds 'noon'"),
        (HEAD + "1,'red,?,x,a\n", "line 10: a quote is not closed"),
        (HEAD + "{9 a}\n", "line 10: expected a rising attribute number"),
        (HEAD, "no rows after @data"),
        (HEAD.replace("@data", ""), "no @data line"),
        (HEAD.replace("NUMERIC", "numerik"), "line 4: .* Did you mean 'numeric'"),
        (HEAD.replace("remark", "colour") + ROWS[1], "'colour' is declared twice"),
    ],
    ids=lambda value: value if len(value) < 70 else "",
)
def test_a_fault_in_arff_is_named_with_its_line(load, content, message):
    with pytest.raises(ReadError, match=message):
        load(content)


def test_every_benchmark_file_has_its_documented_shape():
    data = shared_path("data")
    documented, folder = {}, ""
    for line in (data / "README.md").read_text(encoding="utf-8").splitlines():
        folder = line[3:] if line.startswith("## ") else folder
        if row := re.match(r"\| (\S+) \| (\d+) \| \d+ \((\d+)/(\d+)\) \| (\d+) \| (\d+)", line):
            documented[data / folder / row[1]] = tuple(map(int, row.groups()[1:]))
    assert set(documented) == {*data.glob("*/*.arff"), *data.glob("*/*.dat")}
    for path, shape in documented.items():
        X, y = isel.load(path)
        nominal = sum(dtype == "category" for dtype in X.dtypes)
        found = (len(X), X.shape[1] - nominal, nominal, y.nunique(), X.isna().to_numpy().sum())
        assert found == shape, path


def parquet(table):
    stream = io.BytesIO()
    pq.write_table(table, stream)
    return stream.getvalue()


TYPED = pa.table(
    {
        "big": [2**60 + 1, None, 3],
        "price": [Decimal("1.10"), Decimal("2.25"), None],
        "flag": [True, None, False],
        "day": pa.array([1, 2, 3], pa.date32()),
        "tags": [["a"], [], None],
        "class": ["007", "b", "007"],
    }
)


def test_parquet_keeps_its_types(load):
    X, y = load(parquet(TYPED), ignore=["tags"])
    assert [dtype.kind for dtype in X.dtypes] == list("ifbM")
    assert (X["big"][0], X["price"][1], y.tolist()) == (2**60 + 1, 2.25, ["007", "b", "007"])
    kept = pq.read_table(io.BytesIO(written(parquet(TYPED), [0, 2])))
    assert kept.equals(TYPED.take([0, 2]))


def test_parquet_string_views_are_written_back():
    table = pa.table({"x": [1, 2, 3], "class": pa.array(["a", None, "c" * 20], pa.string_view())})
    kept = pq.read_table(io.BytesIO(written(parquet(table), [1, 2])))
    assert kept.equals(table.slice(1))


def test_a_stored_pandas_index_is_neither_a_feature_nor_the_class(load):
    frame = pd.DataFrame({"x": [1.5, 2.5], "class": [0, 1]}, index=["p", "q"])
    X, y = load(frame.to_parquet())
    assert (list(X), y.name) == (["x"], "class")
    kept = pd.read_parquet(io.BytesIO(written(frame.to_parquet(), [1])))
    pd.testing.assert_frame_equal(kept, frame[1:])


def test_parquet_faults(load):
    with pytest.raises(ReadError, match="column 'tags' holds list"):
        load(parquet(TYPED))
    with pytest.raises(ReadError, match="damaged or cut short"):
        load(parquet(TYPED)[:-20])
