"""The data that the benchmarks run on. Numeric columns are min-max scaled in advance."""

import gzip
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import phrases
import wordnet
from numpy.typing import NDArray
from sklearn.datasets import make_classification

import isel_rs as isel

Floats = NDArray[np.floating[Any]]

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
"""Where Debian's `dataset-fashion-mnist` puts its files."""

NAMES = ("magic", "letter", "shuttle", "1000000x4", "100000x32", "fashion", "nursery", "mixed")


@dataclass(frozen=True)
class Workload:
    """Labelled rows. NaN is missing, and the columns listed in `nominal` hold category codes."""

    name: str
    X: Floats
    y: NDArray[np.intp]
    nominal: tuple[int, ...] = ()

    @property
    def options(self) -> dict[str, Any]:
        """What isel_rs must be told about the columns."""
        return {"categorical_features": list(self.nominal)} if self.nominal else {}

    def encoded(self) -> Floats:
        """X for the peers: imputed, and one-hot with distinct categories at distance 1."""
        if not self.nominal:
            return self.X
        columns = []
        for a, column in enumerate(self.X.T):
            missing = np.isnan(column)
            if a in self.nominal:
                values, counts = np.unique(column[~missing], return_counts=True)
                filled = np.where(missing, values[counts.argmax()], column)
                columns.append((filled[:, None] == values) / np.sqrt(2))
            else:
                columns.append(np.where(missing, np.nanmean(column), column)[:, None])
        return np.hstack(columns)


def min_max(X: Floats) -> Floats:
    """Each column mapped onto [0, 1], in C order."""
    low = np.nanmin(X, axis=0)
    span = np.nanmax(X, axis=0) - low
    return np.ascontiguousarray((X - low) / np.where(span > 0, span, 1.0))


def synthetic(n_rows: int, n_columns: int) -> Workload:
    """Three classes with 5% of the labels flipped."""
    X, y = make_classification(
        n_rows,
        n_columns,
        n_informative=max(4, n_columns // 2),
        n_redundant=0,
        n_classes=3,
        flip_y=0.05,
        random_state=0,
    )
    return Workload(f"{n_rows}x{n_columns}", min_max(X), y)


def uniform(n_rows: int, n_columns: int) -> Workload:
    """Data in which no search can prune."""
    random = np.random.default_rng(0)
    return Workload("uniform", random.random((n_rows, n_columns)), random.integers(3, size=n_rows))


def normal(n_rows: int, n_columns: int) -> Workload:
    """Gaussian noise, unscaled."""
    random = np.random.default_rng(0)
    return Workload(
        "normal", random.normal(size=(n_rows, n_columns)), random.integers(3, size=n_rows)
    )


def copies(n_rows: int, n_columns: int) -> Workload:
    """Clusters of very unequal sizes. Half of the rows are copies, many of the same few."""
    random = np.random.default_rng(0)
    clusters = random.zipf(1.3, n_rows // 2) % 500
    X = random.normal(size=(500, n_columns))[clusters]
    X += random.normal(size=X.shape) * 0.9 ** np.arange(n_columns) + 0.05 * random.normal(
        size=X.shape
    )
    rows = random.permutation(np.r_[: len(X), random.zipf(1.1, len(X)) % len(X)])
    return Workload("copies", X[rows].astype(np.float32), clusters[rows] % 10)


def mixed(n_rows: int) -> Workload:
    """Six numeric and six nominal columns (of 2 to 12 categories), with 5% of the cells missing."""
    base = synthetic(n_rows, 12)
    X, nominal = base.X.copy(), tuple(range(1, 12, 2))
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    X = min_max(X)
    for a in nominal:
        edges = np.nanquantile(X[:, a], np.linspace(0, 1, a + 2)[1:-1])
        X[:, a] = np.where(np.isnan(X[:, a]), np.nan, np.searchsorted(edges, X[:, a]))
    return Workload("mixed", X, base.y, nominal)


def keel(name: str, data: Path) -> Workload:
    """A KEEL file from the folder `data`/keel."""
    frame, labels = isel.load(data / "keel" / f"{name}.dat")
    nominal = tuple(a for a, dtype in enumerate(frame.dtypes) if dtype == "category")
    X = np.column_stack(
        [
            column.cat.codes if a in nominal else min_max(column.to_numpy(np.float64))
            for a, (_, column) in enumerate(frame.items())
        ]
    )
    return Workload(name, np.ascontiguousarray(X, np.float64), labels.factorize()[0], nominal)


def fashion_mnist(part: str = "train") -> Workload:
    """The 60,000 training images, or the 10,000 of "t10k", with pixels in [0, 1]."""

    def read(name: str, header: int) -> NDArray[np.uint8]:
        content = gzip.decompress((FASHION_MNIST / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header)

    images = read("images-idx3", 16).reshape(-1, 784)
    return Workload("fashion", images / np.float64(255), read("labels-idx1", 8).astype(np.intp))


def load(name: str, data: Path, shrink: int = 1) -> Workload:
    """A named set, a KEEL file, or [uniform|normal]ROWSxCOLUMNS, with 1/`shrink` of its rows."""
    if shape := re.fullmatch(r"(uniform|normal|)(\d+)x(\d+)", name):
        make = {"uniform": uniform, "normal": normal, "": synthetic}[shape[1]]
        return make(int(shape[2]) // shrink, int(shape[3]))
    if name == "mixed":
        return mixed(50_000 // shrink)
    if name in ("wordnet", "phrases"):
        whole = Workload(name, *(wordnet if name == "wordnet" else phrases).load())
    elif name == "copies":
        whole = copies(200_000, 128)
    elif (embedded := data / "text" / f"{name}.npz").exists():
        with np.load(embedded) as arrays:
            whole = Workload(name, arrays["X"].astype(np.float32), arrays["y"])
    else:
        whole = fashion_mnist() if name == "fashion" else keel(name, data)
    return replace(whole, X=np.ascontiguousarray(whole.X[::shrink]), y=whole.y[::shrink])
