"""ARFF, KEEL, LIBSVM, NumPy's files, Parquet and compression."""

import bz2
import gzip
import io
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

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


@pytest.mark.parametrize("gap", ["\t", " ", "  ", " ,\t"])
def test_arff_values_are_parted_as_weka_parts_them(load, gap):
    head = "@relation r\n@attribute x real\n@attribute c {p_'q r'}\n@attribute k {a_b}\n@data\n"
    X, y = load((head + "1.5_'q r'_a\n?_p,b\n{0 2_2 b}\n").replace("_", gap))
    np.testing.assert_array_equal(X["x"], [1.5, np.nan, 2])
    assert (X["c"].tolist(), y.tolist()) == (["q r", "p", "p"], ["a", "b", "b"])


def test_an_item_that_two_baskets_lack_does_not_part_them(load):
    head = "@relation r\n@attribute tea {t}\n@attribute jam {t}\n@attribute c {a,b}\n@data\n"
    X, _ = load(head + "t,?,a\nt,?,a\n?,?,b\n?,t,b\n")
    assert (isel.pairwise_distances(X, metric="manhattan")[0] == [0, 0, 1, 2]).all()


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
        (HEAD + "1,red,?,x,a,{2.5}\n", "line 10: .2.5. is a row weight"),
        (HEAD + "{0 1, 4 b} {5}\n", "line 10: .5. is a row weight"),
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
        marks = (X.isna() | X.isin(["?"])).to_numpy().sum()  # an item that is absent stays "?"
        found = (len(X), X.shape[1] - nominal, nominal, y.nunique(), marks)
        assert found == shape, path


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lambda data: pa.compress(data, "zstd", asbytes=True)]
)
def test_compressed_text(load, compress):
    packed = compress(b"x,class\n1.50,a\n") + compress(b"2,b\n")
    assert load(packed)[0]["x"].tolist() == [1.5, 2]
    assert written(packed, [0]) == b"x,class\n1.50,a\n"
    with pytest.raises(ReadError, match="damaged or cut short"):
        load(packed[:-3])


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_stays_sparse(load, zero_based):
    X = sparse.random_array((40, 9), density=0.3, rng=0, format="csr")
    y, stream = np.arange(40) % 3 - 1, io.BytesIO()
    dump_svmlight_file(X, y, stream, zero_based=zero_based, comment="hello", query_id=y + 1)
    read, labels = load(stream.getvalue())
    np.testing.assert_allclose(read.toarray(), X.toarray(), rtol=1e-15)
    assert (read.format, labels.tolist()) == ("csr", y.tolist())
    lines = stream.getvalue().splitlines(True)
    assert written(stream.getvalue(), [3, 39]) == b"".join([*lines[:-40], lines[-37], lines[-1]])


def test_libsvm_features_go_by_their_indices(load):
    content = "+1\n-1 9000000:2 3:1e-1 # a remark\n"
    assert load(content)[0].shape == (2, 9_000_000)
    assert load("+1\n-1 7:2 3:1e-1\n", use=["7,3"])[0].toarray().tolist() == [[0, 0], [0.1, 2]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,2 1:5", "line 2 is not one label"),
        ("1\v2 1:5", "line 2 is not one label"),
        ("1 2:x", "line 2 is not one label and then index:value pairs: '1 2:x'"),
        ("1 2:1 2:3", "line 2 gives an index twice"),
        ("1 99999999:1", "line 2 has an index above the limit"),
        ("1 2:1e999", "line 2 has a value too large"),
    ],
)
def test_a_fault_in_libsvm_is_named_with_its_line(load, line, message):
    with pytest.raises(ReadError, match=message):
        load(f"0 1:1\n{line}\n0 1:2\n")


def saved(save, *array, **arrays):
    stream = io.BytesIO()
    save(stream, *array, **arrays)
    return stream.getvalue()


@pytest.mark.parametrize("dtype", ["f2", ">f4", "i8", "u1"])
def test_a_matrix_ends_in_its_class_and_keeps_its_type(load, dtype):
    array = np.arange(12).reshape(3, 4).T.astype(dtype)
    X, y = load(saved(np.save, array))
    assert (X.to_numpy().tolist(), y.tolist()) == (array[:, :2].tolist(), [8, 9, 10, 11])
    kept = np.load(io.BytesIO(written(saved(np.save, array), [1, 3])))
    assert (kept.dtype, kept.tolist()) == (array.dtype, array[[1, 3]].tolist())


def test_a_structured_array_has_named_columns(load):
    array = np.array(
        [(1.5, [1, 2], b"a"), (2.5, [3, 4], b"b")], [("x", "f4"), ("v", "i2", 2), ("c", "S1")]
    )
    X, y = load(saved(np.save, array))
    assert (list(X), X["v[1]"].tolist(), y.tolist()) == (["x", "v[0]", "v[1]"], [2, 4], ["a", "b"])


def test_an_archive_keeps_every_array_and_cuts_those_of_the_table():
    images, labels = np.arange(16, dtype=np.uint8).reshape(4, 2, 2), np.array(list("abab"))
    by_row = {"X": images, "y": labels, "y_true": labels[::-1], "test_score": np.arange(4)}
    others = {"X_test": images + 1, "y_test": labels, "classes": labels[:2], "seed": np.array(7)}
    table, stream = (
        parse_table(saved(np.savez_compressed, **by_row, **others), ReadOptions()),
        io.BytesIO(),
    )
    X, y = table.split(None, ReadOptions())
    assert (X.to_numpy().tolist(), y.tolist()) == (images.reshape(4, 4).tolist(), list("abab"))
    table.write(np.array([0, 3]), stream)
    with np.load(io.BytesIO(stream.getvalue())) as kept:
        expected = {name: array[[0, 3]] for name, array in by_row.items()} | others
        assert list(kept) == list(expected)
        for name, array in expected.items():
            np.testing.assert_array_equal(kept[name], array, strict=True)


def test_arrays_are_chosen_by_name(load):
    content = saved(np.savez, a=np.eye(3), b=np.ones((3, 2)), age=[5, 6, 7], kind=[0, 1, 1])
    with pytest.raises(ReadError, match="'a', 'b' could each be the features"):
        load(content)
    assert list(load(content, use=["b,age"])[0]) == ["b[0]", "b[1]", "age"]
    assert load(content, "age", ignore=["b"])[0].to_numpy().tolist() == np.eye(3).tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(np.save, np.array([[{}, 1]])), "pickled"),
        (saved(np.savez, X=np.eye(2), y=np.array([{}, 1])), "pickled"),
        (saved(np.save, np.eye(3))[:-5], "damaged or cut short"),
        (saved(np.savez, X=np.eye(3))[:-30], "damaged or cut short"),
        (saved(np.savez, X=np.eye(3)), "no array holds one label for each row"),
        (saved(np.savez, X=np.eye(3), y=[0, 1]), "no column to use besides the class"),
        (saved(np.savez, X=np.eye(2), y=np.eye(2), ids=[4, 5]), "'y' has not one label"),
        (saved(np.save, np.arange(3)), r"shape \(3,\)"),
        (saved(np.save, np.eye(2) * 1j), "holds complex128"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_an_array_is_named(load, content, message):
    with pytest.raises(ReadError, match=message):
        load(content)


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
