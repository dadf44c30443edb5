"""From a file's bytes to a table. The content decides the format, not the name."""

from __future__ import annotations

import os
from pathlib import Path

from isel_rs.io import arff, arrays, libsvm, npy
from isel_rs.io.compression import decompressed
from isel_rs.io.delimited import DelimitedSource
from isel_rs.io.options import ReadOptions
from isel_rs.io.source import Source
from isel_rs.io.text import Text

# Arrow's Parquet library is imported only for Parquet, since that takes longer than most CSV files.


def open_table(path: str | os.PathLike[str], options: ReadOptions) -> Source:
    if os.path.isdir(path):
        from isel_rs.io.parquet_folder import FolderSource

        return FolderSource(path)
    return parse_table(Path(path).read_bytes(), options)


def parse_table(data: bytes, options: ReadOptions) -> Source:
    data = decompressed(data)
    # A header may begin with the same letters, but only Parquet has NULs.
    if data.startswith(b"PAR1") and b"\0" in data:
        from isel_rs.io.parquet import ParquetSource

        return ParquetSource(data)
    if npy.is_array(data):
        return arrays.NpySource(data)
    if npy.is_archive(data):
        return arrays.NpzSource(data)
    text = Text(data, options.encoding)
    if arff.is_arff(text):
        return arff.ArffSource(text)
    if options.delimiter is None and libsvm.is_libsvm(text):
        return libsvm.LibsvmSource(text, options)
    return DelimitedSource(text, options)
