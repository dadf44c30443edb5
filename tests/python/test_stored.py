"""Pickles that earlier releases wrote still open. A file under stored/ is never written again.

For a new format, `python tests/python/test_stored.py` adds its file.
"""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import isel_rs as isel
from isel_rs._estimator import FORMAT_VERSION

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
CASES = {
    "mixed": (MIXED, isel.ATISA2()),
    "hvdm": (MIXED, isel.Chain(["ENN", "CNN"], metric="hvdm")),
    "sparse": (sparse.csr_array(NUMBERS), isel.CNN(metric="cosine")),
    "learned": (NUMBERS, isel.BudgetSelector(size=12, scale="minmax", feature_weights="select")),
}


def record(X, selector):
    model = isel.PrototypeClassifier(selector, 3).fit(X[:60], LABELS[:60])
    return {
        "model": model,
        "labels": model.predict(X).tolist(),
        "shares": model.predict_proba(X).tolist(),
    }


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_classifier_predicts_as_it_did(version, name):
    stored = pickle.loads((FOLDER / f"format-{version}.pickle").read_bytes())[name]
    model, (X, _) = stored["model"], CASES[name]
    assert_array_equal(model.predict(X), stored["labels"])
    assert_array_equal(model.predict_proba(X), stored["shares"])
    assert_array_equal(model.selector_.sample_indices_, model.sample_indices_)
    assert len(set(stored["labels"])) > 1


if __name__ == "__main__":
    with (FOLDER / f"format-{FORMAT_VERSION}.pickle").open("xb") as file:
        pickle.dump({name: record(*case) for name, case in CASES.items()}, file, protocol=4)
