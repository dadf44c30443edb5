"""Fuzz the file readers: any bytes give a table or a `ReadError`, and rows survive being written.

pip install atheris
python fuzz/fuzz_readers.py -max_total_time=60

An input is one byte that chooses how to wrap the content, one for the options, and the content.
"""

import bz2
import gzip
import io
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal
from functools import partial
from pathlib import Path

import atheris
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

with atheris.instrument_imports(include=["isel_rs"]):
    from isel_rs.io import ReadError, ReadWarning
    from isel_rs.io.files import parse_table
    from isel_rs.io.options import ReadOptions
    from isel_rs.io.parquet_folder import FolderSource
    from isel_rs.io.source import NewColumn, Source
    from isel_rs.io.writing import row_writer


def saved(save: Callable[..., None], *array: object, **arrays: object) -> bytes:
    stream = io.BytesIO()
    save(stream, *array, **arrays)
    return stream.getvalue()


def parquet(columns: dict[str, object], **settings: object) -> bytes:
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream, **{"compression": "none"} | settings)
    return stream.getvalue()


def archived(array: bytes) -> bytes:
    """An `.npz` whose checksums hold, whatever became of the array."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("X.npy", array)
        archive.writestr("y.npy", saved(np.save, [0, 1, 0]))
    return stream.getvalue()


COMPRESSORS = (gzip.compress, bz2.compress, partial(pa.compress, codec="zstd", asbytes=True))
OPTIONS = (
    *[ReadOptions()] * 8,
    ReadOptions(header=0, decimal=","),
    ReadOptions(header=2, missing=["-1"]),
    ReadOptions(delimiter=" ", encoding="cp1252"),
    ReadOptions(delimiter="§", date_format="%d/%m/%Y"),
    ReadOptions(nominal=["x"]),
    ReadOptions(numeric=["x"]),
    ReadOptions(use=["1"]),
    ReadOptions(ignore=["x"]),
)
TEXTS = (
    b"x,when,class\n1.5,2024-01-02,a\n?,2024-01-03T04:05Z,b\n-2e3,NA,a\n",
    b'Title\r\n\r\nx;y;class\r\n1.234,5;"p;\r\nq";0\r\n2,5;007;1\r\n1237;Total;\r\n',
    b"5 kg\ttrue\t25/12/2024\n$6\tFALSE\t1 Jan 24\n",
    b'"u" "c"\n"1"  0.5 "a \\"b"\n"2" \\N "c\nd"\n',
    b'x\tnote\tc\n250.1\t"big\t1/2/68 9:30 PM\n250.10\t5"\tPC 17599\n',
    "x|t|c\n−5|9:30|café\n7%|23:00:01|=1\n".encode(),
    b"# remark\n+1 qid:3 1:0.5 7:-2e3 # why\n-1\n",
    b"@relation r\n@attribute 'a b' real[0,1]\n@attribute d date 'yyyy-MM'\n@attribute x string\n"
    b"@attribute c{p,'q\\'r'}\n@inputs 'a b', d\n@outputs c\n@data\n1,2024-01,x,p % c\n{0 2,3 p}\n",
)
TIMES = [datetime(2024, 1, 2), None]
BINARIES = (
    *(compress(TEXTS[0]) for compress in COMPRESSORS),
    TEXTS[0].decode().encode("utf-16"),
    saved(np.save, np.eye(3)),
    saved(np.save, np.ones(3, [("x", ">f2", 2), ("t", "M8[D]"), ("u", "U1"), ("c", "S2")])),
    saved(np.savez, X=np.eye(2), y=["a", "b"]),
    saved(np.savez_compressed, x=np.ones((2, 2, 2), "u1"), y=[0, 1], x_test=[1], seed=7),
    parquet({"x": [1, None], "v": [[0.5, 1], None], "c": ["a", "b"]}, store_schema=False),
    parquet({"x": [{"a": b"1"}, None], "p": [Decimal("1.5"), None], "c": [True, False]}),
    parquet({"x": TIMES, "c": [time(9), time(10)]}, use_deprecated_int96_timestamps=True),
    parquet({"x": TIMES, "c": ["a", "b"]}, compression="zstd", row_group_size=1),
    pd.DataFrame({"x": [0.5, 1], "c": pd.Categorical(["a", "b"])}, range(4, 6)).to_parquet(),
)
AS_TEXT, AS_UTF16, COMPRESSED, ARCHIVED, IN_FOLDER, AS_IT_IS = range(6)


def opened(wrap: int, content: bytes, options: ReadOptions, folder: Path) -> Source:
    way, variant = wrap % 6, wrap // 6
    if way in (AS_TEXT, AS_UTF16):
        # Most mutations put in a NUL or a byte that is not UTF-8, and would end at the decoding.
        text = content.decode(errors="ignore").replace("\0", "0")
        content = text.encode("utf-8" if way == AS_TEXT else "utf-16")
    elif way == COMPRESSED:
        content = COMPRESSORS[variant % len(COMPRESSORS)](content)
    elif way == ARCHIVED:
        content = archived(content)
    elif way == IN_FOLDER:
        for name, part in (("k=1", content), ("k=2", BINARIES[8])):
            (folder / name).mkdir(exist_ok=True)
            (folder / name / "0.parquet").write_bytes(part)
        return FolderSource(folder)
    return parse_table(content, options)


def check(folder: Path, data: bytes) -> None:
    if len(data) < 2:
        return
    options = OPTIONS[data[1] % len(OPTIONS)]
    try:
        source = opened(data[0], data[2:], options, folder)
        features, labels = source.split(None, options)
        source.check_copy()
    except ReadError:
        return
    n_rows = len(labels)
    assert features.shape[0] == n_rows > 0
    assert source.lines is None or len(source.lines) == n_rows
    whole, first = io.BytesIO(), io.BytesIO()
    source.write(np.arange(n_rows), whole)
    source.write(np.arange(1), first)
    assert 0 < first.tell() <= whole.tell() or source.lines is None
    with suppress(ReadError):
        source.check_conversion()
        assert source.to_arrow(np.arange(1)).num_rows == 1
    if max(features.shape) > 1_000:  # too slow to write for every input
        return
    rows = np.arange(n_rows)
    new = NewColumn("new weight", np.ones(n_rows)) if data[1] & 16 else None
    output = ("same", "same.gz", "other.tsv", "other.parquet")[data[1] >> 6]
    if output == "same.gz" and ".parquet" in source.suffixes:
        output = "same"
    with suppress(ReadError):
        stream = io.BytesIO()
        row_writer(source, "input", output, new and new.name)(rows, new, stream)
        if output == "other.parquet" or (output == "same" and ".parquet" in source.suffixes):
            assert pq.read_metadata(stream).num_rows == n_rows
        elif output == "same" and source.suffixes[:1] in ((".npy",), (".arff",)):
            copy = parse_table(stream.getvalue(), options)
            assert len(copy.column(0, "nominal")) == n_rows


def main() -> None:
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", ReadWarning)
    warnings.filterwarnings("ignore", ".* created on Python 2")  # NumPy's, for a valid header
    seeds = [(way, text) for text in TEXTS for way in (AS_TEXT, AS_UTF16, COMPRESSED)]
    seeds += [(AS_IT_IS, content) for content in BINARIES]
    seeds += [(ARCHIVED, each) for each in BINARIES if each.startswith(b"\x93NUMPY")]
    seeds += [(IN_FOLDER, each) for each in BINARIES if each.startswith(b"PAR1")]
    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as folder:
        for way, content in seeds:
            for choice in (0, 16, 128, 192):
                with tempfile.NamedTemporaryFile(dir=corpus, delete=False) as file:
                    file.write(bytes([way, choice]) + content)
        atheris.Setup([*sys.argv, corpus], partial(check, Path(folder)))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
