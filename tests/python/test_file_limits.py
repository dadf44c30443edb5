"""Input that is small as stored but huge once read is refused, and honest input still loads."""

import bz2
import gzip
import io
import os
import re
import subprocess
import sys
import tracemalloc
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import isel_rs as isel
from isel_rs._tables import expansion
from isel_rs.io import ReadError

ZSTD = partial(pa.compress, codec="zstd", asbytes=True)
TIMES = "over the limit of 1,000 times"


def npy_header(shape, descr="<f8"):
    stream = io.BytesIO()
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue()


def npz(blocks, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive, archive.open("X.npy", "w") as member:
        member.writelines(blocks)
    return stream.getvalue()


def saved(**arrays):
    stream = io.BytesIO()
    np.savez_compressed(stream, **arrays)
    return stream.getvalue()


def parquet(x, **settings):
    stream = io.BytesIO()
    table = pa.table({"x": x, "y": np.zeros(len(x), bool)})
    pq.write_table(table, stream, compression="zstd", **settings)
    return stream.getvalue()


def repeated_text():
    texts = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["a" * 500_000])
    return parquet(texts, store_schema=False)


def arff(width, rows):
    attributes = "".join(f"@attribute a{j} real\n" for j in range(width))
    return f"@relation r\n{attributes}@attribute c {{a,b}}\n@data\n{rows}".encode()


def one_long_vector(others):
    return [[0.0] * 200_000, *[others] * 20_000]


REFUSED = {
    "gzip": (lambda: gzip.compress(bytes(2**24)) * 600, f"this gzip file unpack to .* {TIMES}"),
    "bzip2": (lambda: bz2.compress(bytes(2**23)) * 9_000, f"this bz2 file unpack to .* {TIMES}"),
    "zstd": (lambda: ZSTD(b"1,a\n" * 2**22) * 900, f"this zstd file unpack to .* {TIMES}"),
    "npz": (
        lambda: npz([npy_header((2**21, 17)), *[bytes(2**24)] * 17]),
        f"up to 'X', the arrays unpack to 285.2 MB, {TIMES}",
    ),
    "npz with bzip2": (
        lambda: npz([npy_header((2, 2)), bytes(32)], zipfile.ZIP_BZIP2),
        "'X' is not compressed as numpy",
    ),
    "npz shape": (lambda: npz([npy_header((10**9, 9))]), "'X' claims the shape .1000000000, 9."),
    "npz columns": (
        lambda: saved(X=np.zeros((2, 10**7), bool), y=[0, 1]),
        "up to 'X', there are 10,000,000 columns",
    ),
    "npy shape": (lambda: npy_header((10**9, 9)) + bytes(80), "claims the shape .* has 80 bytes"),
    "npy of empty cells": (lambda: npy_header((2, 10**12), "|S0"), "claims the shape"),
    "Parquet text": (repeated_text, "up to column 'x', the table unpacks to .* 10,000 times"),
    "Parquet values": (
        lambda: parquet(pa.ListArray.from_arrays([0, 2**25 + 9], pa.nulls(2**25 + 9))),
        "up to column 'x', the table unpacks to .* 10,000 times",
    ),
    "ragged vectors": (
        lambda: parquet(one_long_vector([1.0])),
        "'x' holds a list of 200000 in row 0 but one of 1 in row 1",
    ),
    "missing vectors": (
        lambda: parquet(one_long_vector(None)),
        f"'x' holds a list of 200,000 in row 0, but none in 20,000 rows.* 32.0 GB, {TIMES}",
    ),
    "ragged text": (
        lambda: b"x,c\n" + b"1.5,a\n" * 2_000 + b"1," * 500_000 + b"a\n",
        "line 1 has 2 cells, but line 2002 has 500001",
    ),
    "LIBSVM index": (lambda: b"0 " + b"9" * 30 + b":1\n", "line 1 has an index above the limit"),
    "ARFF index": (lambda: arff(2, "{99999999999 1}\n"), "line 6: expected a rising attribute"),
    "ARFF zeros": (
        lambda: arff(9_999, "{}\n" * 50_000),
        f"50,000 rows of 10,000 attributes would take 4.0 GB, {TIMES}",
    ),
}
#: Under a cap of 1.5 GB, these are within the ratio but not within the memory.
TOO_LARGE = {
    "gzip rows": (lambda: gzip.compress(b"1,2,a\n" * 2**20) * 900, "gzip file .* free memory"),
    "columns": (lambda: gzip.compress(b"1," * 10**6 + b"a\n"), "1,000,001 columns.* free memory"),
}
UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
from isel_rs.cli import main
for path in sys.argv[1:]:
    print(main(["select", path, "-m", "enn", "-o", path + ".out"]))
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (make, _) in (REFUSED | TOO_LARGE).items():
        (folder / name).write_bytes(make())
    return folder


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        (tmp_path / "data").write_bytes(content)
        return isel.load(tmp_path / "data", **options)

    return load


@pytest.mark.parametrize("name", REFUSED)
def test_load_names_the_file_and_the_limit(files, name):
    with pytest.raises(ReadError, match=f"{name}: .*{REFUSED[name][1]}"):
        isel.load(files / name)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a memory cap")
def test_the_command_refuses_each_in_one_line_under_a_memory_cap(files):
    cases = REFUSED | TOO_LARGE
    # Each thread's stack counts against the cap, and so does what Arrow's own allocator reserves.
    few = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, *(str(files / name) for name in cases)],
        env=os.environ | few | {"ARROW_DEFAULT_MEMORY_POOL": "system"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["1"] * len(cases), done.stderr
    errors = [line for line in done.stderr.splitlines() if not line.startswith("note: ")]
    for line, (name, (_, message)) in zip(errors, cases.items(), strict=True):
        assert re.match(f"isel: error: .*{name}: .*{message}", line)


@pytest.fixture
def no_allowance(monkeypatch):
    """Applies the ratios to small files too."""
    monkeypatch.setattr(expansion, "_ALWAYS_ALLOWED", 0)


@pytest.mark.parametrize("form", ["gzip", "bzip2", "zstd", "npz", "Parquet", "ARFF"])
def test_a_sparse_table_of_zeros_and_ones_loads(load, no_allowance, form):
    X = (np.random.default_rng(0).random((50_000, 20)) < 0.002).astype(np.int64)
    y = X[:, 0]
    frame = pd.DataFrame(X).add_prefix("a").assign(c=y)
    if form == "npz":
        content = saved(X=X, y=y)
    elif form == "Parquet":
        content = frame.to_parquet(compression="zstd")
    elif form == "ARFF":
        rows = (",".join(f"{j} 1" for j in np.flatnonzero(row)) for row in X)
        content = arff(20, "".join(f"{{{row}}}\n" for row in rows))
    else:
        compress = {"gzip": gzip.compress, "bzip2": bz2.compress, "zstd": ZSTD}[form]
        content = compress(frame.to_csv(index=False).encode())
    assert form == "ARFF" or X.nbytes > 200 * len(content)
    np.testing.assert_array_equal(load(content)[0], X)


def test_shared_prefixes_count_at_their_full_length(load, no_allowance):
    settings = {"use_dictionary": False, "column_encoding": {"x": "DELTA_BYTE_ARRAY"}}
    with pytest.raises(ReadError, match="up to column 'x', the table unpacks"):
        load(parquet(["a" * 100_000] * 300, **settings))


@pytest.mark.parametrize("start", [["a"], [None], [None] * 5_000])
def test_a_long_text_counts_wherever_it_first_occurs(load, no_allowance, start):
    texts = [*start, *["b"] * 1_000, *["a" * 100_000] * 300]
    with pytest.raises(ReadError, match="up to column 'x', the table unpacks"):
        load(parquet(texts))


def test_one_long_text_does_not_count_for_every_row(load, no_allowance):
    assert len(load(parquet(["a" * 100_000, *["b"] * 50_000]))[1]) == 50_001


def test_a_folder_is_limited_as_a_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(expansion, "_ALWAYS_ALLOWED", 0)
    monkeypatch.setattr(expansion, "has_room", lambda n_bytes: n_bytes <= 50_000)
    (tmp_path / "0.parquet").write_bytes(parquet(np.arange(1_000)))
    assert len(isel.load(tmp_path)[1]) == 1_000
    (tmp_path / "1.parquet").write_bytes(parquet(np.arange(1_000)))
    with pytest.raises(ReadError, match=r"up to column 'y', .* half the free memory"):
        isel.load(tmp_path)


def test_an_ignored_column_counts_only_if_it_is_copied(tmp_path, run):
    source = tmp_path / "in"
    texts = pa.DictionaryArray.from_arrays(np.zeros(2_000, np.int32), ["a" * 500_000])
    table = pa.table({"x": texts, "n": [0.5, 1.5] * 1_000, "y": [0, 1] * 1_000})
    pq.write_table(table, source, compression="zstd", store_schema=False)
    assert list(isel.load(source, ignore=["x"])[0]) == ["n"]
    said = run("select -m enn --ignore x", str(source), "-o", str(tmp_path / "out"), status=1).err
    assert "up to column 'x', the table unpacks" in said
    assert "Selecting" not in said


@pytest.mark.parametrize("container", [pd.DataFrame, pa.table])
@pytest.mark.parametrize(
    ("others", "message"), [([1.0], "but one of 1 in row 1"), (None, f"but none in .* {TIMES}")]
)
def test_one_long_vector_in_a_frame_is_refused(container, others, message):
    X = container({"v": one_long_vector(others)})
    with pytest.raises(ValueError, match=f"'v' holds a list of 200,?000 in row 0,? {message}"):
        isel.ENN().fit(X, np.arange(len(X)) % 2)


LONG = "1 " * 500_000


@pytest.mark.parametrize(
    ("content", "options", "shape"),
    [
        (b"0 1:1\n1 16777215:2\n", {"use": ["1,16777215"]}, (2, 2)),
        (b"0 1:1\n1 16777215:2\n", {"nominal": ["label"]}, (2, 2**24 - 1)),
        (f'v,c\n1 2,"a"\n{LONG},"b"\n1 2,"a"\n'.encode(), {"header": 1}, (3, 1)),
        (f"@attribute v string\n@attribute c {{a}}\n@data\n'{LONG}',a %\n".encode(), {}, (1, 1)),
    ],
    ids=["LIBSVM use", "LIBSVM nominal", "text", "ARFF"],
)
def test_a_large_index_or_a_long_cell_takes_little_memory(load, content, options, shape):
    load(content, **options)  # imports
    tracemalloc.start()
    try:
        X, _ = load(content, **options)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert X.shape == shape
    assert peak < (200 if "use" in options else 30) * 10**6
