from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Report: TypeAlias = Callable[[str, int, int], object] | None
_Codes: TypeAlias = NDArray[np.uint32]
_Numbers: TypeAlias = NDArray[np.float64]
_Sparse: TypeAlias = tuple[int, NDArray[np.uintp], NDArray[np.uint32], NDArray[np.float64]]
_Csr: TypeAlias = tuple[NDArray[np.float64], NDArray[np.uintp], NDArray[np.uintp]]
_Neighbors: TypeAlias = tuple[NDArray[np.float64], NDArray[np.uintp]]
_Flags: TypeAlias = NDArray[np.bool_]
_Target: TypeAlias = tuple[
    _Codes | None, _Numbers | None, _Numbers | None, _Flags | None, _Flags | None
]
_Verdicts: TypeAlias = tuple[_Numbers, _Codes, _Flags, _Flags, bool]
_Repeats: TypeAlias = tuple[NDArray[np.int64], _Numbers, _Flags]

__all__ = [
    "CATALOGUE",
    "METHODS",
    "REASONS",
    "SIMD_LEVELS",
    "Classifier",
    "Context",
    "Distributed",
    "Index",
    "Method",
    "PlacedError",
    "Prepared",
    "Selection",
    "Table",
    "__version__",
    "available_cores",
    "choose_scale",
    "find_duplicates",
    "has_room",
    "infer_labels",
    "kneighbors",
    "load_numpy",
    "method_name",
    "nearest_enemy",
    "pairwise_distances",
    "serve",
]

__version__: str
CATALOGUE: str
METHODS: list[str]
REASONS: list[str]
SIMD_LEVELS: list[str]

class PlacedError(ValueError): ...

@final
class Context:
    def __new__(cls, threads: int, simd: str | None, recall: float | None) -> Context: ...
    def measured_recall(self) -> float | None: ...

@final
class Table:
    def __new__(
        cls,
        cells: NDArray[np.float64 | np.float32 | np.float16 | np.uint8 | np.int8] | _Sparse,
        nominal: Sequence[int],
        vectors: Sequence[tuple[int, int]] = ...,
    ) -> Table: ...
    def extremes(self) -> list[list[float]]: ...

@final
class Index:
    def __new__(
        cls, table: Table, labels: _Codes | None, distance: str, context: Context, report: _Report
    ) -> Index: ...
    @staticmethod
    def for_queries(geometry: dict[str, Any], table: Table, context: Context) -> Index: ...
    @staticmethod
    def from_bytes(bytes: bytes, context: Context) -> Index: ...
    def to_bytes(self) -> bytes: ...
    def n_rows(self) -> int: ...
    def scale(self) -> str: ...
    def is_small(self, queries: Table, k: int) -> bool: ...
    def query(
        self, queries: Table | None, k: str, context: Context | None, report: _Report
    ) -> _Neighbors: ...
    def graph(
        self, queries: Table | None, k: str, context: Context | None, report: _Report
    ) -> _Csr: ...
    def within(
        self, queries: Table | None, radius: float, context: Context | None, report: _Report
    ) -> _Csr: ...

@final
class Classifier:
    def __new__(cls, index: Index, labels: _Codes, n_classes: int) -> Classifier: ...
    def predict(
        self, queries: Table, voting: str, context: Context | None, report: _Report
    ) -> _Codes: ...
    def predict_proba(
        self, queries: Table, voting: str, context: Context | None, report: _Report
    ) -> NDArray[np.float64]: ...

@final
class Method:
    def __new__(cls, name: str, settings: str, rules: str) -> Method: ...
    def needs_json(self) -> str: ...

@final
class Selection:
    def indices(self) -> NDArray[np.intp]: ...
    def reasons(self) -> NDArray[np.uint8]: ...
    def scores(self) -> NDArray[np.float64] | None: ...
    def weights(self) -> NDArray[np.float64] | None: ...
    def ranking(self) -> NDArray[np.intp] | None: ...
    def details_json(self) -> str: ...

@final
class Prepared:
    def __new__(
        cls,
        table: Table,
        target: _Target,
        groups: _Codes | None,
        options: str,
        context: Context,
        report: _Report,
    ) -> Prepared: ...
    def select(self, method: Method, weighted: bool, report: _Report) -> Selection: ...
    def representatives(self, selection: Selection, report: _Report) -> NDArray[np.intp]: ...
    def label_errors(self, learn_distance: bool, seed: int, report: _Report) -> _Verdicts: ...
    def working_order(self) -> NDArray[np.uint32]: ...
    def geometry(self) -> dict[str, Any]: ...

@final
class Distributed:
    def __new__(cls, cluster: object, setup: str, context: Context) -> Distributed: ...
    def select(
        self, target: _Target, method: Method, weighted: bool, explains: bool, report: _Report
    ) -> tuple[Selection, NDArray[np.intp] | None, dict[str, Any]]: ...
    def label_errors(
        self, target: _Target, learn_distance: bool, seed: int, report: _Report
    ) -> tuple[_Verdicts, dict[str, Any]]: ...
    def kneighbors(
        self, target: _Target, rows: Sequence[int], k: int, report: _Report
    ) -> list[list[tuple[int, float]]]: ...
    def find_duplicates(
        self, n_others: int | None, labels: NDArray[np.int64] | None, settings: str, report: _Report
    ) -> _Repeats: ...

def available_cores() -> int: ...
def has_room(n_bytes: int) -> bool: ...
def load_numpy() -> None: ...
def method_name(name: str) -> str | None: ...
def kneighbors(
    table: Table,
    queries: Table | None,
    k: str,
    labels: _Codes | None,
    distance: str,
    context: Context,
    report: _Report,
) -> _Neighbors: ...
def nearest_enemy(
    table: Table, labels: _Codes, distance: str, context: Context, report: _Report
) -> _Neighbors: ...
def pairwise_distances(
    table: Table,
    other: Table | None,
    labels: _Codes | None,
    distance: str,
    context: Context,
    report: _Report,
) -> NDArray[np.float64]: ...
def find_duplicates(
    table: Table,
    against: Table | None,
    labels: NDArray[np.int64] | None,
    settings: str,
    distance: str,
    context: Context,
    report: _Report,
) -> _Repeats: ...
def infer_labels(
    table: Table, labels: NDArray[np.int64], options: str, context: Context, report: _Report
) -> NDArray[np.int64]: ...
def choose_scale(
    table: Table, labels: _Codes, distance: str, voting: str, context: Context
) -> str: ...
def serve(request: bytes, blocks: list[Table], replies: list[bytes]) -> bytes: ...
