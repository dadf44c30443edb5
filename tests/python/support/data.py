"""The benchmark data and reference results, which are read where they lie."""

import os
from functools import cache
from pathlib import Path

import pytest

import isel_rs as isel
from isel_rs._tables import read_labels, read_table

SHARED = Path(os.environ.get("ISEL_SHARED", Path(__file__).parents[4] / "shared"))

UCI_SETS = (
    "annealing",
    "australian",
    "breast-cancer",
    "crx",
    "hepatitis",
    "image-segmentation",
    "ionosphere",
    "iris",
    "liver",
    "pima",
    "promoters",
    "sonar",
    "soybean",
    "tic-tac-toe",
    "voting",
    "wine",
)


def shared_path(relative):
    """A file or folder such as "data/uci/iris.arff". Skips the test if it is absent."""
    path = SHARED / relative
    if not path.exists():
        pytest.skip(f"{path} is absent; set ISEL_SHARED to the folder that holds {relative}")
    return path


@cache
def uci(name):
    """`(X, y, nominal)` as plain arrays, which the caller must not change."""
    X, y = isel.load(shared_path(f"data/uci/{name}.arff"))
    table = read_table(X, find_identifiers=False)
    return table.values, read_labels(y).codes, table.columns.nominal
