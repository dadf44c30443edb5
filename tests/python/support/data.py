"""The benchmark data and reference results, which are read where they lie."""

import os
from functools import cache
from pathlib import Path

import pytest

import isel_rs as isel
from isel_rs._tables import read_labels, read_table

SHARED = Path(os.environ.get("ISEL_SHARED") or Path(__file__).parents[4] / "shared")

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
    """A file or folder such as "data/uci/iris.arff".

    Without the whole folder the test is skipped. A folder that lacks the file fails it, as does an
    ISEL_SHARED that leads nowhere, so that no gap in the data can pass for success.
    """
    path = SHARED / relative
    if not (SHARED.exists() or os.environ.get("ISEL_SHARED")):
        pytest.skip(f"{SHARED} is absent; set ISEL_SHARED to the folder that holds {relative}")
    if not path.exists():
        pytest.fail(f"{path} is absent; {SHARED} must hold all the data", pytrace=False)
    return path


@cache
def uci(name):
    """`(X, y, nominal)` as plain arrays, which the caller must not change."""
    X, y = isel.load(shared_path(f"data/uci/{name}.arff"))
    table = read_table(X, find_identifiers=False)
    return table.values, read_labels(y).codes, table.columns.nominal
