"""`write FILE` pickles every method under an old release; `read FILE` checks it under this one."""

import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression

import isel_rs as isel

FRAME, LABELS = load_wine(return_X_y=True, as_frame=True)
ARRAY = FRAME.to_numpy()
TABLES = {
    "array": ARRAY,
    "mixed": FRAME.assign(
        hue=FRAME["hue"].mask(FRAME.index % 9 == 0), tone=np.where(FRAME["ash"] > 2.3, "a", "b")
    ),
    "sparse": sparse.csr_array(np.where(ARRAY > 2, ARRAY, 0)),
}


def models():
    for method in isel.selectors().values():
        for table in ("array", "mixed") if method is not isel.Reconsistent else ("array",):
            yield table, isel.PrototypeClassifier(method(scale="minmax", random_state=7), 3)
        yield "array", isel.SelectThenFit(method(random_state=7), LogisticRegression())
    for metric in ("manhattan", "cosine", "hvdm"):
        for table in ("array", "sparse" if metric == "cosine" else "mixed"):
            yield table, isel.PrototypeClassifier(isel.CNN(metric=metric))
    yield "mixed", isel.PrototypeClassifier(isel.ENN(feature_weights="select"))
    yield "sparse", isel.PrototypeClassifier(None)


def record(table, unfitted):
    X = TABLES[table]
    model = clone(unfitted).fit(X[::2], LABELS[::2])
    return table, unfitted, model, model.predict(X), model.predict_proba(X)


def check(table, unfitted, model, labels, shares):
    X = TABLES[table]
    assert_array_equal(model.predict(X), labels)
    assert_array_equal(model.predict_proba(X), shares)
    if model.selector_ is not None:
        assert_array_equal(model.selector_.sample_indices_, model.sample_indices_)
    assert_array_equal(model.fit(X, LABELS).predict(X), unfitted.fit(X, LABELS).predict(X))


warnings.simplefilter("ignore")
file = Path(sys.argv[2])
if sys.argv[1] == "write":
    file.write_bytes(pickle.dumps([record(*case) for case in models()]))
else:
    records = pickle.loads(file.read_bytes())
    for stored in records:
        check(*stored)
    print(f"{len(records)} stored models predict as they did, and can be refitted.")
