"""Finished trials on disk, under keys that change whenever the result could."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from isel_rs.evaluation.scores import Trial

_WITHOUT_EFFECT = ("n_jobs", "progress")


def fingerprint(*values: Any) -> str:
    """A digest of data and settings that is the same in every process."""
    return hashlib.sha256(json.dumps(_plain(values)).encode()).hexdigest()[:32]


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, Mapping):
        return {repr(key): _plain(each) for key, each in value.items()}
    if sparse.issparse(value):
        rows = value.tocsr()
        return _plain([rows.shape, rows.indptr, rows.indices, rows.data])
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        digest = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return [value.dtype.str, value.shape, digest]
    if hasattr(value, "get_params") and not isinstance(value, type):
        settings = sorted(value.get_params(deep=False).items())
        kind = f"{type(value).__module__}.{type(value).__qualname__}"
        return [kind, _plain({name: v for name, v in settings if name not in _WITHOUT_EFFECT})]
    return joblib.hash(value)


class Store:
    """The trials on one data set, as a file of JSON lines that only grows."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._trials: dict[str, Trial] = {}
        with open(path, "a+b") as file:
            file.seek(0)
            line = b"\n"
            for line in file:
                # An interruption can cut a line short; that trial is simply run again.
                with suppress(ValueError, TypeError, KeyError):
                    entry = json.loads(line)
                    self._trials[entry["key"]] = Trial(**entry["trial"])
            if not line.endswith(b"\n"):
                file.write(b"\n")

    def get(self, key: str) -> Trial | None:
        return self._trials.get(key)

    def add(self, key: str, method: str, trial: Trial) -> None:
        line = json.dumps({"key": key, "method": method, "trial": asdict(trial)})
        with open(self._path, "ab") as file:
            file.write(f"{line}\n".encode())
