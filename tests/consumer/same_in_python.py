"""The twin of src/main.rs: `data` prints its input, and `selections` what it should print.

ISEL_LARGE=1 adds tables that reach the byte kernels and the approximate search.
"""

import json
import os
import sys
import warnings

from sklearn.datasets import load_digits, load_wine, make_blobs

import isel_rs as isel

METHODS = isel.selectors()
CASES = [(*load_wine(return_X_y=True), list(METHODS), None)]
if os.environ.get("ISEL_LARGE"):
    X, blobs = make_blobs(40_000, 48, centers=200, cluster_std=8, random_state=0)
    CASES.append((*load_digits(return_X_y=True), list(METHODS), None))
    CASES.append((X, blobs % 3 + (X[:, 0] > 0), ["ENN", "ATISA2"], 0.8))

warnings.simplefilter("ignore", isel.ClassShareWarning)
if sys.argv[1] == "data":
    print(json.dumps([(X.tolist(), y.tolist(), *rest) for X, y, *rest in CASES]))
else:
    for X, y, names, recall in CASES:
        search = {"search": "approximate", "recall": recall} if recall else {}
        for name in names:
            selector = METHODS[name](scale="minmax", random_state=7, **search).fit(X, y)
            assert not recall or selector.recall_ < 1
            print(name, selector.sample_indices_.tolist())
