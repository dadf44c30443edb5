"""The twin of src/main.rs: `data` prints its input, and `selections` what it should print."""

import json
import sys

from sklearn.datasets import load_wine

import isel_rs as isel

X, y = load_wine(return_X_y=True)

if sys.argv[1] == "data":
    print(json.dumps([X.tolist(), y.tolist()]))
else:
    for name, method in isel.selectors().items():
        print(name, method(scale="minmax", random_state=7).fit(X, y).sample_indices_.tolist())
