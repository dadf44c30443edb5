"""`explain` gives each row's fate, reason, stand-in and score."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import isel_rs as isel
from isel_rs import _core

X, TRUE_Y = make_blobs(120, centers=[[0, 0], [7, 0], [0, 7]], random_state=0)
FLIPPED = [5, 40, 77]
Y = TRUE_Y.copy()
Y[FLIPPED] = (Y[FLIPPED] + 1) % 3
KEPT_REASONS = ["selected", "protected", "restored"]


@pytest.mark.parametrize("name", _core.METHODS)
def test_every_method_explains_its_own_selection(name):
    selector = isel.Chain([isel.ENN(), isel.CNN()]) if name == "Chain" else isel.selectors()[name]()
    if "n_evaluations" in selector.get_params():
        selector.set_params(n_evaluations=100)
    rows = selector.fit(X, Y).sample_indices_
    table = selector.explain(X, Y)
    assert_array_equal(np.flatnonzero(table["kept"]), rows)
    assert_array_equal(np.isin(table["reason"], KEPT_REASONS), table["kept"])
    distances = np.where(Y[:, None] == Y[rows], cdist(X, X[rows]), np.inf)
    assert_array_equal(table["representative"], rows[distances.argmin(axis=1)])


@pytest.mark.parametrize("name", ["ENN", "ATISA2", "ICIS", "DROP3"])
def test_label_errors_are_the_noise(name):
    table = isel.selectors()[name]().explain(X, Y)
    assert np.flatnonzero(table["reason"] == "noise").tolist() == FLIPPED


def test_reasons_of_the_safeguards_and_of_unlabelled_rows():
    values = [[0], [0.5], [1], [2], [3], [1.4], [2.6], [0.2]]
    y = [None, "a", "a", "a", "a", "alone", "spared", None]
    selector = isel.ENN(sampling_strategy=["a", "alone"], unlabelled="keep")
    table = selector.explain(values, y)
    assert table["reason"][[0, 5, 6]].tolist() == ["unlabelled", "restored", "protected"]
    assert table["representative"][[0, 5, 6]].tolist() == [-1, 5, 6]
    assert_array_equal(table["score"][[0, 1, 5]], [np.nan, 2 / 3, 0])
    assert table["kept"][[0, 5, 6, 7]].all()
    table = selector.set_params(min_per_class=0, unlabelled="drop").explain(values, y)
    assert not table["kept"][[0, 5, 7]].any()
    assert table["representative"][5] == -1


def test_the_table_is_of_the_callers_kind():
    columns = {"a": X[:, 0], "b": X[:, 1]}
    expected = pd.DataFrame(isel.ENN().explain(X, Y))
    assert list(expected) == ["kept", "reason", "representative", "score"]
    frame = pd.DataFrame(columns, index=np.arange(120)[::-1])
    pd.testing.assert_frame_equal(isel.ENN().explain(frame, Y), expected.set_axis(frame.index))
    for frame in (pl.DataFrame(columns), pa.table(columns)):
        table = isel.ENN().explain(frame, Y)
        assert type(table) is type(frame)
        pd.testing.assert_frame_equal(table.to_pandas(), expected)


def test_it_explains_the_last_fit_under_fresh_entropy():
    selector = isel.RandomSelector(size=0.5, random_state=None)
    rows = selector.fit(X, Y).sample_indices_
    assert_array_equal(np.flatnonzero(selector.explain(X, Y)["kept"]), rows)
