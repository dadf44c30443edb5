"""Pickles that earlier releases wrote still open. A file under stored/ is never written again.

For a new format, `python tests/python/test_stored.py` adds its file.
"""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone

import isel_rs as isel
from isel_rs._stored import FORMAT_VERSION

FOLDER = Path(__file__).parent / "stored"
i = np.arange(90)
NUMBERS = np.column_stack([i * 37 % 23, i * 11 % 17 / 4, i * i % 7])
MIXED = pd.DataFrame(
    {
        "size": np.where(i % 13 == 0, np.nan, NUMBERS[:, 0]),
        "town": np.array(["Ayr", "Oban", "Wick"])[i * i % 7 % 3],
        "when": pd.to_datetime(i * 11 % 17, unit="D"),
    }
)
LABELS = np.array(["low", "mid", "high"])[((NUMBERS[:, 0] + 3 * NUMBERS[:, 1]) // 12).astype(int)]
VECTORS = MIXED[["town"]].assign(embedding=list(NUMBERS))
WITH_ID = MIXED.assign(id=i)


def voting(selector):
    return isel.PrototypeClassifier(selector, 3)


CASES = {
    "mixed": (MIXED, voting(isel.ATISA2())),
    "hvdm": (MIXED, voting(isel.Chain(["ENN", "CNN"], metric="hvdm"))),
    "sparse": (sparse.csr_array(NUMBERS), voting(isel.CNN(metric="cosine"))),
    "learned": (
        NUMBERS,
        voting(isel.BudgetSelector(size=12, scale="minmax", feature_weights="select")),
    ),
    "auto": (NUMBERS, voting(isel.AutoSelector(min_reduction=0.5))),
    # The estimator is ours, so that the file does not depend on scikit-learn's fitted state.
    "select then fit": (WITH_ID, isel.SelectThenFit(isel.ENN(), voting(None))),
    "vectors": (VECTORS, voting(isel.CNN())),
    "weighted bytes": (NUMBERS.astype(np.uint8), voting(isel.CNN()).set_params(weights="distance")),
    "chosen scale": (NUMBERS * [1, 1000, 1], voting(isel.CNN())),
    "approximate": (NUMBERS, voting(isel.ENN(search="approximate", recall=0.9))),
    "coreset": (MIXED, isel.SelectThenFit(isel.CoresetSelector(size=30), voting(None))),
    "coverage": (NUMBERS, voting(isel.CoverageSelector(size=20))),
    "audited": (MIXED, voting(isel.Chain([isel.Deduplicator(threshold=0.1), "LabelCleaner"]))),
    "near miss": (NUMBERS, voting(isel.NearMiss(version=2))),
}
FILES = {
    "format-1": ["mixed", "hvdm", "sparse", "learned"],
    "format-1-more": ["auto", "select then fit"],
    "format-2": list(CASES)[:9],
    "format-2-more": list(CASES)[9:14],
}

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning"),
    pytest.mark.filterwarnings("ignore::isel_rs.IdentifierWarning"),
]
every_case = pytest.mark.parametrize(
    ("file", "name"), [(file, name) for file, names in FILES.items() for name in names]
)


def record(X, model):
    model = clone(model).fit(X[:60], LABELS[:60])
    return {
        "model": model,
        "labels": model.predict(X).tolist(),
        "shares": model.predict_proba(X).tolist(),
    }


def load(file, name):
    return pickle.loads((FOLDER / f"{file}.pickle").read_bytes())[name]


def test_every_format_has_a_file():
    assert {f"format-{version + 1}" for version in range(FORMAT_VERSION)} <= FILES.keys()


@every_case
def test_a_stored_classifier_predicts_as_it_did(file, name):
    stored = load(file, name)
    model, (X, _) = stored["model"], CASES[name]
    assert_array_equal(model.predict(X), stored["labels"])
    assert_array_equal(model.predict_proba(X), stored["shares"])
    assert_array_equal(model.selector_.sample_indices_, model.sample_indices_)
    assert len(set(stored["labels"])) > 1


@every_case
def test_a_stored_classifier_refits_as_a_new_one_with_its_settings(file, name):
    model, (X, _) = load(file, name)["model"], CASES[name]
    fresh = clone(model)
    assert repr(fresh) == repr(model)
    assert_array_equal(model.fit(X, LABELS).predict(X), fresh.fit(X, LABELS).predict(X))


def test_what_format_1_did_not_store_keeps_its_old_meaning():
    for file, objective, n_columns in (("format-1-more", "accuracy", 4), ("format-2", "auto", 3)):
        assert load(file, "auto")["model"].selector.objective == objective
        assert load(file, "select then fit")["model"].estimator_.n_features_in_ == n_columns


def test_a_pickle_names_the_module_that_earlier_releases_have():
    """Otherwise they could not get as far as saying that the format is a later one."""
    model = isel.SelectThenFit("enn", isel.PrototypeClassifier())
    assert b"isel_rs.classifiers." not in pickle.dumps(model)


@pytest.mark.parametrize("path", ["editing.ENN", "fuzzy_rough.FRPS", "budget.Chain"])
def test_a_former_module_opens_in_a_fresh_process(path):
    module, name = path.split(".")
    stored = f"cisel_rs.methods.{module}\n{name}\n.".encode()
    program = f"import pickle; assert pickle.loads({stored!r}).__name__ == {name!r}"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_stored_index_finds_what_a_new_one_does():
    found, expected = load("format-2", "index").query(MIXED), isel.NeighborIndex(MIXED).query(MIXED)
    assert_array_equal(found, expected)


def test_the_search_options_and_a_ranking_are_stored():
    index, selector = (
        load("format-2-more", "index"),
        load("format-2-more", "approximate")["model"].selector_,
    )
    assert (selector.search, selector.recall, selector.recall_) == ("approximate", 0.9, 1.0)
    assert_array_equal(index.query(MIXED), isel.NeighborIndex(MIXED).query(MIXED))
    selector = load("format-2-more", "coverage")["model"].selector_
    assert sorted(selector.ranking_) == selector.sample_indices_.tolist()


def test_a_chosen_scale_is_stored():
    assert load("format-2", "chosen scale")["model"].scale_ == "minmax"


if __name__ == "__main__":
    with (FOLDER / f"format-{FORMAT_VERSION}.pickle").open("xb") as file:
        models = {name: record(*case) for name, case in CASES.items()}
        pickle.dump(models | {"index": isel.NeighborIndex(MIXED)}, file, protocol=4)
