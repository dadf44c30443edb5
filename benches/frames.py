"""What a data frame costs beside the same values as an array, and wide sparse data.

Run `python benches/frames.py`. RandomSelector does no search, so the difference between the two
times is all conversion: reading the columns and labels, and taking the kept rows.
"""

import argparse
import resource
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from harness import row, table
from measuring import best_time, timed
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

import isel_rs as isel
from isel_rs._tables import read_labels, read_table


def mixed_frame(n_rows: int) -> tuple[pd.DataFrame, pd.Series]:
    """Eight columns of eight kinds, two with missing values, and text labels."""
    rng = np.random.default_rng(0)

    def words(stem: str, count: int) -> pd.Series:
        return pd.Series(np.char.add(stem, rng.integers(0, count, n_rows).astype(str)))

    gaps = rng.random(n_rows) < 0.05
    frame = pd.DataFrame(
        {
            "real": rng.normal(size=n_rows),
            "single": rng.random(n_rows, np.float32),
            "count": rng.integers(0, 1000, n_rows),
            "nullable": pd.Series(rng.integers(0, 90, n_rows), dtype="Int64").mask(gaps),
            "flag": rng.random(n_rows) < 0.5,
            "time": pd.to_datetime(rng.integers(1.6e9, 1.7e9, n_rows), unit="s"),
            "text": words("town ", 1000).mask(gaps[::-1]),
            "category": words("kind ", 12).astype("category"),
        }
    )
    return frame, words("class ", 3)


def frames(shrink: int) -> None:
    """Time each library's frame against the array, and check that the rows agree."""
    frame, labels = mixed_frame(1_000_000 // shrink)
    cells = read_table(frame)
    as_array = isel.RandomSelector(
        size=0.9, scale="minmax", categorical_features=cells.columns.nominal
    )
    values, codes = np.ascontiguousarray(cells.values), read_labels(labels).codes
    base, _ = best_time(partial(as_array.fit_resample, values, codes))

    table(f"{len(frame):,} × 8 mixed columns", "container", "s", "extra s", "same rows")
    row("array", base, "", "")
    containers = {
        "pandas": (frame, labels),
        "pandas, object text": (frame.astype({"text": object}), labels.astype(object)),
        "Polars": (pl.from_pandas(frame), pl.from_pandas(labels)),
        "Arrow": (pa.table(frame), pa.array(labels)),
    }
    for name, (X, y) in containers.items():
        selector = isel.RandomSelector(size=0.9)
        seconds, _ = best_time(partial(selector.fit_resample, X, y))
        same = np.array_equal(selector.sample_indices_, as_array.sample_indices_)
        row(name, seconds, f"{seconds - base:.2f}", same)


def wide_sparse(shrink: int) -> None:
    """ENN on TF-IDF of documents with 100 words each, drawn by Zipf's law."""
    n_rows, n_columns, length = 20_000 // shrink, 100_000, 100
    rng = np.random.default_rng(0)
    y = rng.integers(0, 4, n_rows)
    ranks = (n_columns ** rng.random((n_rows, length))).astype(int)
    words = (ranks + (ranks > 100) * y[:, None] * 1000) % n_columns
    places = (np.repeat(np.arange(n_rows), length), words.ravel())
    counts = sparse.csr_array((np.ones(words.size), places), shape=(n_rows, n_columns))
    X = TfidfTransformer().fit_transform(counts)

    title = f"{n_rows:,} × {n_columns:,} TF-IDF ({n_rows * n_columns * 8 / 1e9:g} GB if dense)"
    table(title, "metric", "ENN, s", "peak of the process, MB")
    for metric in ("cosine", "euclidean"):
        seconds, _ = timed(partial(isel.ENN(metric=metric).fit_resample, X, y))
        row(metric, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)


if __name__ == "__main__":
    sections = {"sparse": wide_sparse, "frames": frames}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--section", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--shrink", type=int, default=1, help="divide the rows by this")
    options = parser.parse_args()
    for section in options.section:
        sections[section](options.shrink)
