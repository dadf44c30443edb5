"""The methods of a comparison: their names, and the options that they share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone

from isel_rs._messages import suggestion
from isel_rs._selector import Selector
from isel_rs.evaluation.fingerprint import fingerprint
from isel_rs.evaluation.scores import CONSTANTS, NO_SELECTION
from isel_rs.methods import as_selector

QUICK_METHODS = ("ENN", "LSSm", "HMNEI", "FCNN", "ATISA1", "ICIS", "DROP3")
ANY_MODEL_METHOD, ANY_MODEL_SIZE = "CoresetSelector", 0.1
"""What is measured by default for values, and for the stock models."""
# These define the training set that the methods and the classifier work on.
_DISTANCE = ("metric", "scale", "categorical_features", "feature_weights")
_COMMON = (*_DISTANCE, "search", "recall", "row_order", "unlabelled")
_EXECUTION = ("n_jobs", "progress")

Methods = str | Selector | Iterable[Any] | Mapping[str, Any] | None


@dataclass(frozen=True)
class Lineup:
    methods: dict[str, Any]
    """By name, each with the common options set."""
    common: Selector
    """A base `Selector` that holds the common options."""
    seed: int

    @classmethod
    def of(cls, methods: Methods, options: Mapping[str, Any]) -> "Lineup":
        known = [field.name for field in fields(Selector)]
        for name in options:
            if name not in known:
                hint = suggestion(name, known) or " A method's own options go to its selector."
                raise TypeError(f"There is no option {name!r} that all methods share.{hint}")
        named = _named(QUICK_METHODS if methods is None else methods)
        ours = {name: each for name, each in named.items() if isinstance(each, Selector)}
        seed = Selector(**options)._draw_seed()
        shared = {**options, **_agreed(ours, options), "random_state": seed}
        for selector in ours.values():
            own = changed_options(selector)
            takes = selector.get_params(deep=False).keys() - own.keys()
            selector.set_params(**{name: shared[name] for name in shared if name in takes})
        return cls(named, Selector(**shared), seed)


def is_native(selector: Any) -> bool:
    """Whether the core can run it on rows that are already prepared."""
    return getattr(type(selector), "fit", None) is Selector.fit and (
        type(selector).fit_resample is Selector.fit_resample
    )


def _named(methods: Methods) -> dict[str, Any]:
    if isinstance(methods, str) or not isinstance(methods, Iterable):
        methods = [methods]
    pairs = methods.items() if isinstance(methods, Mapping) else ((None, m) for m in methods)
    named: dict[str, Any] = {}
    for given, method in pairs:
        if method is None or (isinstance(method, str) and method.lower() in ("none", NO_SELECTION)):
            continue
        is_sampler = hasattr(method, "fit_resample") and not isinstance(method, type)
        selector = clone(method, safe=False) if is_sampler else as_selector(method)
        name = _short_name(selector) if given is None else str(given)
        if name in named or name in (NO_SELECTION, *CONSTANTS):
            raise ValueError(
                f"Two rows would be named {name!r}. List each method once, or pass a dict of "
                "selectors by name."
            )
        named[name] = selector
    return named


def _agreed(selectors: Mapping[str, Selector], options: Mapping[str, Any]) -> dict[str, Any]:
    """The common options: those set by the call or by any selector. Conflicts are errors."""
    sources = {"the call": options, **{n: changed_options(s) for n, s in selectors.items()}}
    agreed = {}
    for option in _COMMON:
        given = [(name, values[option]) for name, values in sources.items() if option in values]
        for name, value in given:
            if fingerprint(value) != fingerprint(given[0][1]):
                raise ValueError(
                    f"All methods must use the same {option}, but {given[0][0]} has "
                    f"{given[0][1]!r} and {name} has {value!r}. Run once for each."
                )
            agreed[option] = value
    return agreed


def changed_options(selector: Selector) -> dict[str, Any]:
    defaults = signature(type(selector)).parameters
    return {
        name: value
        for name, value in selector.get_params(deep=False).items()
        # A `progress` function is no default, and a lambda has no fingerprint.
        if callable(value) or fingerprint(value) != fingerprint(defaults[name].default)
    }


def call_text(value: Any, prefix: str = "isel.", without: tuple[str, ...] = _EXECUTION) -> str:
    """Python that builds a selector or one of its settings; a repr would cut long ones short."""
    if isinstance(value, Selector):
        options = changed_options(value).items()
        texts = (f"{name}={call_text(v, prefix)}" for name, v in options if name not in without)
        return f"{prefix}{type(value).__name__}({', '.join(texts)})"
    if isinstance(value, Mapping):
        texts = (f"{call_text(key)}: {call_text(each)}" for key, each in value.items())
        return f"{{{', '.join(texts)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(call_text(each, prefix) for each in value)}]"
    if isinstance(value, float) and np.isinf(value):
        return f"float('{value}')"
    if hasattr(value, "to_dict"):
        return call_text(value.to_dict())
    return call_text(value.tolist()) if hasattr(value, "tolist") else repr(value)


def _short_name(selector: Any) -> str:
    text = call_text(selector, "", (*_COMMON, *_EXECUTION))
    if not hasattr(selector, "get_params"):
        text = type(selector).__name__
    return " ".join(text.split()).removesuffix("()")
