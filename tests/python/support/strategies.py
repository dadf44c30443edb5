"""Labelled tables made to be awkward, and the options that suit them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from hypothesis import strategies as st

# Hypothesis draws a table's recipe and NumPy fills it in: drawing each cell is too slow.
COLUMNS = {
    "grid": lambda random, n: random.integers(-1, 3, n).astype(float),
    "tenths": lambda random, n: random.integers(0, 10, n) / 10,
    "smooth": lambda random, n: random.normal(size=n),
    "offset": lambda random, n: 1.7e9 + random.integers(0, 8, n),
    "near ties": lambda random, n: random.integers(0, 3, n) + 1e-9 * random.integers(0, 3, n),
    "mostly zero": lambda random, n: random.random(n) * (random.random(n) < 0.3),
    "constant": lambda random, n: np.full(n, 2.5),
    "nominal": lambda random, n: random.integers(0, 4, n).astype(float),
}


@dataclass(frozen=True)
class Recipe:
    """All it takes to make a table again."""

    n_rows: int
    columns: tuple
    n_classes: int = 3
    noise: float = 0.1
    missing: float = 0.0
    duplicates: bool = False
    seed: int = 0

    @property
    def nominal(self):
        return np.array([kind == "nominal" for kind in self.columns])

    def make(self):
        """`(X, y)`. The classes follow the first two columns, and 0 and 1 always occur."""
        random, n = np.random.default_rng(self.seed), self.n_rows
        X = np.column_stack([COLUMNS[kind](random, n) for kind in self.columns])
        places = np.argsort(np.argsort(X[:, :2].sum(axis=1)))
        y = (self.n_classes * (places / n) ** 1.5).astype(int)
        X[random.random(X.shape) < self.missing] = np.nan
        if self.duplicates:
            copied = random.integers(0, 1 + n // 2, n)
            X, y = X[copied], y[copied]
        y = np.where(random.random(n) < self.noise, random.integers(0, self.n_classes, n), y)
        y[:2] = 0, 1
        return X, y


@st.composite
def recipes(draw, complete=False, max_rows=70):
    """With `complete`, the columns are numeric and nothing is missing."""
    kinds = [kind for kind in COLUMNS if not (complete and kind == "nominal")]
    return Recipe(
        n_rows=draw(st.integers(2, 9) | st.integers(10, max_rows) | st.integers(30, max_rows)),
        columns=tuple(draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=6))),
        n_classes=draw(st.sampled_from([2, 3, 5, 7])),
        noise=draw(st.sampled_from([0.1, 0.0, 0.5])),
        missing=0.0 if complete else draw(st.sampled_from([0.0, 0.1, 0.5])),
        duplicates=draw(st.booleans()),
        seed=draw(st.integers(0, 2**16)),
    )


@dataclass(frozen=True)
class Case:
    """A table with its distance options, as keywords of any selector or neighbour search."""

    recipe: Recipe
    options: dict

    @cached_property
    def X(self):
        X = self.recipe.make()[0]
        return np.abs(X[:, None] - X).max(axis=2) if self.options["metric"] == "precomputed" else X

    @cached_property
    def y(self):
        return self.recipe.make()[1]

    @property
    def reference_options(self):
        """The same options as the reference's plain-array functions name them."""
        names = {"categorical_features": "nominal"}
        return {names.get(name, name): value for name, value in self.options.items()}


METRICS = ("euclidean", "manhattan", "cosine", "hvdm", "precomputed")


@st.composite
def cases(draw, metrics=METRICS, complete=False):
    metric = draw(st.sampled_from([metrics[0], *metrics]))
    complete = complete or metric in ("cosine", "precomputed") or draw(st.booleans())
    recipe = draw(recipes(complete))
    if metric == "precomputed":
        return Case(recipe, {"metric": metric})
    options = {
        "metric": metric,
        "scale": draw(st.sampled_from(["auto", "minmax", "standard", None])),
        "categorical_features": recipe.nominal,
    }
    if draw(st.booleans()):
        weights = [draw(st.sampled_from([1.0, 0.0, 0.3, 2.0])) for _ in recipe.columns]
        options["feature_weights"] = weights if any(weights) else None
    return Case(recipe, options)


def rules():
    """The options, beside those of the distance, that every selector takes."""
    strategies = ["all", "majority", "not minority", "auto", "not majority", [0], [1, 0]]
    return st.fixed_dictionaries(
        {
            "sampling_strategy": st.just("all") | st.sampled_from(strategies),
            "min_per_class": st.sampled_from([0, 1, 4]),
            "row_order": st.sampled_from(["canonical", "given"]),
            "random_state": st.sampled_from([0, 1, 2**64 - 1]) | st.integers(0, 2**32),
        }
    )
