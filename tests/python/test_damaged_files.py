"""Damage inside a binary file is a `ReadError`: no other error, no crash and no missing row."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import isel_rs as isel
from isel_rs.io import ReadError

pytestmark = pytest.mark.filterwarnings("ignore::isel_rs.io.ReadWarning")


def parquet(x, metadata=None):
    stream = io.BytesIO()
    table = pa.table({"x": x, "c": ["a", "b", "a"]}, metadata=metadata)
    pq.write_table(table, stream, compression="none", store_schema=metadata is not None)
    return stream.getvalue()


def npy(kind, filler=0):
    stream, array = io.BytesIO(), np.zeros(3, [("x", kind), ("c", "i1")])
    np.save(stream, array)
    return stream.getvalue()[: -array.nbytes] + bytes([filler]) * array.nbytes


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "data").write_bytes(content)
        return isel.load(tmp_path / "data")

    return load


def test_a_flipped_bit_in_a_parquet_footer_is_refused_or_loses_no_row(load):
    whole = parquet([[0.5, 1], None, [2, 3]])
    end = len(whole) - 8
    n_refused = 0
    for position in range(end - int.from_bytes(whole[-8:-4], "little"), end):
        damaged = bytearray(whole)
        damaged[position] ^= 2  # this changes a Thrift integer by one
        try:
            X, y = load(damaged)
        except ReadError:
            n_refused += 1
        else:
            assert len(X) == len(y) == 3, position
    assert n_refused > 50


RANGE = '{"kind": "range", "name": "i", "start": 4, "stop": 7, "step": 1}'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (parquet([1, 2, 3], {"pandas": "{cut"}), "pandas metadata of this file is damaged"),
        (parquet([1, 2, 3], {"pandas": f'{{"index_columns": [{RANGE}]}}'}), "pandas metadata"),
        (parquet(["abcd", "e", "e"]).replace(b"abcd", b"\xff\xfeab"), "'x' cannot be read"),
        (npy("U1", 0x7E), "'x' holds text that is not Unicode"),
        (npy("M8[as]"), "column 'x'"),
    ],
    ids=["JSON", "no columns", "UTF-8", "code point", "attoseconds"],
)
def test_the_damage_is_named(load, content, message):
    with pytest.raises(ReadError, match=message):
        load(content)


def test_times_in_steps_of_several_seconds_are_read(load):
    stream = io.BytesIO()
    np.save(stream, np.array([(1, 0), (2, 1)], [("x", "m8[7s]"), ("c", "i1")]))
    assert load(stream.getvalue())[0]["x"].tolist() == list(pd.to_timedelta([7, 14], "s"))
