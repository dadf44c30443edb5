"""The benchmark data and reference results, which are read where they lie."""

import os
from functools import cache
from pathlib import Path

import pytest

import isel_rs as isel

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
    """`(X, y)` as a data frame and a series, which the caller must not change."""
    return isel.load(shared_path(f"data/uci/{name}.arff"))
