"""The selectors, by family and by name."""

import sys

from isel_rs._catalogue import CATALOGUE
from isel_rs._help import plain_signature
from isel_rs._selector import METHOD_CLASSES, Selector
from isel_rs.methods import condensation, coreset, edition, hybrid, search
from isel_rs.methods._lookup import as_selector, find_selector

__all__ = [
    "as_selector",
    "condensation",
    "coreset",
    "edition",
    "find_selector",
    "hybrid",
    "search",
    "selectors",
]

# Stored pickles name these modules.
for _old, _family in {"editing": edition, "fuzzy_rough": edition, "budget": search}.items():
    sys.modules[f"{__name__}.{_old}"] = _family


@plain_signature
def selectors() -> dict[str, type[Selector]]:
    """Every selector class, by name.

    Returns
    -------
    dict
        The classes, family by family.

    Examples
    --------
    >>> import isel_rs as isel
    >>> isel.selectors()["ENN"](n_neighbors=5)
    ENN(n_neighbors=5)
    """
    return {name: METHOD_CLASSES[name] for name in CATALOGUE}
