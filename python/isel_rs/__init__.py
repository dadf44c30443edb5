"""Fast, exact instance selection: keep the labelled rows that matter."""

import importlib
from typing import TYPE_CHECKING, Any

from isel_rs._catalogue import CATALOGUE as _CATALOGUE

if TYPE_CHECKING:
    from isel_rs import reference as reference
    from isel_rs._core import __version__ as __version__
    from isel_rs._messages import ClassShareWarning as ClassShareWarning
    from isel_rs._messages import IdentifierWarning as IdentifierWarning
    from isel_rs._messages import OverlapWarning as OverlapWarning
    from isel_rs._messages import ScaleWarning as ScaleWarning
    from isel_rs._messages import SearchWarning as SearchWarning
    from isel_rs._selector import Selector as Selector
    from isel_rs.classifiers import PrototypeClassifier as PrototypeClassifier
    from isel_rs.classifiers import SelectThenFit as SelectThenFit
    from isel_rs.duplicates import find_duplicates as find_duplicates
    from isel_rs.evaluation import compare as compare
    from isel_rs.evaluation import study as study
    from isel_rs.index import NeighborIndex as NeighborIndex
    from isel_rs.io import load as load
    from isel_rs.label_errors import find_label_errors as find_label_errors
    from isel_rs.methods import selectors as selectors
    from isel_rs.methods.condensation import *  # noqa: F403
    from isel_rs.methods.coreset import *  # noqa: F403
    from isel_rs.methods.edition import *  # noqa: F403
    from isel_rs.methods.hybrid import *  # noqa: F403
    from isel_rs.methods.search import *  # noqa: F403
    from isel_rs.neighbors import kneighbors as kneighbors
    from isel_rs.neighbors import nearest_enemy as nearest_enemy
    from isel_rs.neighbors import pairwise_distances as pairwise_distances

# Names are imported on first use, because importing scikit-learn takes longer than most selections.
_EXPORTS = {
    "_messages": "ClassShareWarning IdentifierWarning OverlapWarning ScaleWarning SearchWarning",
    "io": "load",
    "evaluation": "compare study",
    "_core": "__version__",
    "_selector": "Selector",
    "classifiers": "PrototypeClassifier SelectThenFit",
    "methods": "selectors",
    "duplicates": "find_duplicates",
    "index": "NeighborIndex",
    "label_errors": "find_label_errors",
    "neighbors": "kneighbors nearest_enemy pairwise_distances",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}
_MODULE_OF |= {name: f"methods.{entry.family}" for name, entry in _CATALOGUE.items()}

if not TYPE_CHECKING:
    __all__ = sorted([*_MODULE_OF, "reference"])

    def __getattr__(name: str) -> Any:
        if name == "reference":
            return importlib.import_module(f"{__name__}.reference")
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
