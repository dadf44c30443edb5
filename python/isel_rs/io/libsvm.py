"""The sparse text format of LIBSVM and SVMlight: a label, then `index:value` pairs."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from isel_rs.io.columns import Column
from isel_rs.io.embeddings import looks_like_embedding
from isel_rs.io.errors import ReadError
from isel_rs.io.options import ReadOptions
from isel_rs.io.source import Kind, Rows, Source, listed
from isel_rs.io.strings import Mask, matches
from isel_rs.io.text import Text

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
# Arrow splits words at a vertical tab, which its patterns do not count as a space.
_START = r"[ \t]*[^\s\v:#,]+(?:[ \t]+qid:\d+)?"
_PAIR = rf"[ \t]+\d+:{_NUMBER}"
_END = r"\s*(?:#.*\s*)?"
_MOST_COLUMNS = 2**24
# CSV and Parquet spell out every zero, in a column for each feature.
_MOST_DENSE_CELLS, _MOST_DENSE_COLUMNS = 2**28, 2**17
_LABEL = "label"


def is_libsvm(text: Text) -> bool:
    """Whether the first line with more than a label is a label and then `index:value` pairs."""
    top = text.lines[:1_000]
    top = top.filter(~matches(top, rf"(?:[ \t]*{_NUMBER})?{_END}"))[:1]
    labels = rf"[ \t]*(?:{_NUMBER}(?:,{_NUMBER})*|\w+)(?:[ \t]+qid:\d+)?"
    return bool(matches(top, rf"{labels}(?:{_PAIR})+{_END}").any() and not _has_times(text))


def _has_times(text: Text) -> bool:
    """Whether the pairs are times of day. A value such as the 05 of 10:05 gives them away."""
    return bool(matches(text.lines[:1_000], r"(?s)[^#]*\d:0\d.*").any())


class _Names(Sequence[str]):
    """The indices as text, and then the label. One large index must not make millions of them."""

    def __init__(self, indices: range) -> None:
        self._indices = indices

    def __len__(self) -> int:
        return len(self._indices) + 1

    def __getitem__(self, at: Any) -> Any:
        position = range(len(self))[at]
        if isinstance(position, range):
            return [self[each] for each in position]
        return str(self._indices[position]) if position < len(self._indices) else _LABEL

    def __contains__(self, name: object) -> bool:
        is_index = isinstance(name, str) and re.fullmatch("0|[1-9][0-9]{0,8}", name)
        return int(str(name)) in self._indices if is_index else name == _LABEL

    def index(self, name: str, start: int = 0, stop: int | None = None) -> int:
        return len(self._indices) if name == _LABEL else self._indices.index(int(name))


class LibsvmSource(Source):
    """The features are named by their indices in the file."""

    description = "LIBSVM"
    suffixes = (".svm", ".libsvm")
    target = _LABEL

    def __init__(self, text: Text, options: ReadOptions) -> None:
        from scipy import sparse

        self._text, self._options = text, options
        self._at = np.flatnonzero(~matches(text.lines, _END))
        self.lines, rows = self._at + 1, text.lines.take(self._at)
        if not (is_valid := matches(rows, rf"{_START}(?:{_PAIR})*{_END}")).all():
            row = int(is_valid.argmin())
            raise ReadError(
                f"{self.place(row)} is not one label and then index:value pairs: "
                f"{text.line(self._at[row])[:60]!r}"
            )
        if b"#" in text.utf8 or b"qid:" in text.utf8:
            rows = pc.replace_substring_regex(rows, r"#.*|[ \t]qid:\d+", "")
        labels, counts, indices, values = [], [], [], []
        step = max(1, len(rows) * 2**21 // len(text.utf8))  # batches, to bound the memory
        for start in range(0, len(rows), step):
            words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(rows[start : start + step]))
            pairs = pc.list_slice(words, 1)
            halves = pc.split_pattern(pairs.flatten(), ":")
            labels.append(pc.list_element(words, 0))
            counts.append(pc.list_value_length(pairs))
            # An index may be too long for any integer, so it is capped as a float.
            capped = np.minimum(pc.list_element(halves, 0).cast(pa.float64()), _MOST_COLUMNS)
            indices.append(capped.astype(np.int32))
            values.append(pc.list_element(halves, 1).cast(pa.float64()))
        self._labels = pa.chunked_array(labels)
        starts = np.append(0, np.cumsum(np.concatenate(counts)))
        columns, cells = np.concatenate(indices), np.concatenate(values)
        for is_wrong, problem in (
            (columns >= _MOST_COLUMNS, f"an index above the limit of {_MOST_COLUMNS - 1:,}"),
            (np.isinf(cells), "a value too large for a float"),
        ):
            if is_wrong.any():
                row = int(starts.searchsorted(is_wrong.argmax(), "right")) - 1
                raise ReadError(f"{self.place(row)} has {problem}")
        # Indices count from 1, unless a 0 shows otherwise.
        first = int(columns.min() > 0)
        shape = (len(rows), int(columns.max()) + 1 - first)
        self._matrix = sparse.csr_array((cells, columns - first, starts), shape, copy=True)
        self._matrix.sum_duplicates()
        if (repeats := self._matrix.indptr != starts).any():
            raise ReadError(f"{self.place(int(repeats.argmax()) - 1)} gives an index twice")
        self.names = _Names(range(first, first + shape[1]))

    def split(self, target: str | None, options: ReadOptions) -> tuple[Any, pd.Series]:
        """The features are a SciPy CSR array."""
        nominal, numeric = (self.find_all(each) for each in (options.nominal, options.numeric))
        if nominal - {_LABEL} or (target or _LABEL).casefold() != _LABEL:
            raise ReadError(f"in LIBSVM, the class is {_LABEL!r} and every other column is numeric")
        features = self._matrix
        if options.use or options.ignore:
            is_chosen = self._named(options.use) if options.use else np.True_
            features = features[:, np.flatnonzero(is_chosen & ~self._named(options.ignore))]
        if not features.shape[1]:
            raise ReadError(f"there is no column to use besides the class, {_LABEL!r}")
        kind: Kind = "nominal" if nominal else "numeric" if _LABEL in numeric else "class"
        return features, self.column(self._matrix.shape[1], kind).rename(_LABEL)

    def _named(self, entries: Sequence[str]) -> Mask:
        """Which features these entries name."""
        is_named = np.zeros(len(self.names), bool)
        is_named[[self.names.index(name) for name in self.find_all(entries)]] = True
        return is_named[:-1]

    def find_all(self, names: Iterable[str]) -> set[str]:
        return {self.find(name) for name in listed(names)}

    def find(self, name: str) -> str:
        if (found := name.strip().casefold()) not in self.names:
            raise ReadError(
                f"there is no column {name!r}. Choose {_LABEL!r}, or an index from "
                f"{self.names[0]} to {self.names[-2]}"
            )
        return found

    def taken_names(self) -> Sequence[str]:
        """A wider table is never written with named columns: see `check_conversion`."""
        return self.names if len(self.names) <= _MOST_DENSE_COLUMNS + 1 else [_LABEL]

    def features(self, options: ReadOptions) -> Any:
        return self.split(None, options)[0]

    def column(self, position: int, kind: Kind) -> pd.Series:
        if position < self._matrix.shape[1]:
            return pd.Series(self._matrix[:, [position]].toarray().ravel())
        return Column(self._labels, self.place, self._options).read(_LABEL, kind, ".")

    def is_embedding(self, X: Any) -> bool:
        return looks_like_embedding(X)

    def write(self, rows: Rows, stream: BinaryIO) -> None:
        self._text.write(self._at[0], self._at[rows], self._at[rows] + 1, stream)

    def check_conversion(self) -> None:
        n_rows, n_columns = self._matrix.shape
        if n_rows * n_columns > _MOST_DENSE_CELLS or n_columns > _MOST_DENSE_COLUMNS:
            raise ReadError(
                f"{n_rows:,} × {n_columns:,} sparse values are too many to write with their "
                "zeros. End the output's name in .svm"
            )

    def excerpt(self, rows: Rows, names: Sequence[str]) -> pa.Table:
        """What follows the label on each line, since a column for each feature is mostly zeros."""
        lines = self._text.lines.take(self._at[rows])
        return pa.table({"cells": pc.replace_substring_regex(lines, r"^\s*\S+\s*|\s+$", "")})

    def to_arrow(self, rows: Rows) -> pa.Table:
        """A column for each feature, then any query ids and comments, then the label."""
        columns = dict(zip(self.names, self._matrix[rows].toarray(order="F").T, strict=False))
        lines = self._text.lines.take(self._at[rows])
        for name, pattern in (("qid", r"^[^#]*qid:(?P<x>\d+)"), ("comment", r"#(?P<x>[^\r\n]*)")):
            if (found := pc.extract_regex(lines, pattern)).null_count < len(rows):
                columns[name] = found.flatten()[0]
        labels = self.column(self._matrix.shape[1], "class").iloc[rows]
        return pa.table({**columns, _LABEL: pa.array(labels)})
