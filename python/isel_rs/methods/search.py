"""Search methods: they try many subsets, or many methods. The random baseline is here too."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, ClassVar, Literal

import numpy as np

from isel_rs._bridge import to_json
from isel_rs._selector import NOT_REQUESTED, AnyTargetSelector, Selector, WeightedResampling, method
from isel_rs._tables import Labels
from isel_rs.methods._lookup import as_selector

Objective = Literal["auto", "accuracy", "balanced"]


@method
class RMHC(Selector):
    """Random mutation hill climbing: swap a member for another row while accuracy rises.

    The first subset is not stratified. Cost: at most one distance to every row for each evaluation,
    in linear memory.

    Parameters
    ----------
    n_neighbors : int
        The number of voters.
    fraction : float
        The share of the rows to keep.
    n_evaluations : int
        The number of swaps to try.

    Attributes
    ----------
    training_accuracy_ : float
        The leave-one-out accuracy of the subset that the search found, on all rows.

    References
    ----------
    Skalak (1994), "Prototype and feature selection by sampling and random mutation hill climbing
    algorithms", in the swap form of later studies.

    Examples
    --------
    A member does not vote for itself, so the fewest rows that classify all are two of each class.

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in [*range(10), *range(90, 100)]], ["a"] * 10 + ["b"] * 10
    >>> selector = isel.RMHC(fraction=0.2)
    >>> X_kept, y_kept = selector.fit_resample(X, y)
    >>> y_kept, selector.training_accuracy_
    (['a', 'a', 'b', 'b'], 1.0)
    """

    n_neighbors: int = 1
    fraction: float = 0.1
    n_evaluations: int = 10000


@method
class GGA(Selector):
    """Generational genetic algorithm over subsets.

    Choices made here: the empty subset is the least fit, the best individual survives unmutated,
    and a generation costs at least one evaluation. Cost: each evaluation classifies every row;
    memory is rows × population.

    Parameters
    ----------
    n_neighbors : int
        The number of voters.
    population_size : int
        The number of subsets in a generation.
    n_evaluations : int
        The budget, checked between generations.
    alpha : float
        Fitness is alpha × accuracy + (1 - alpha) × reduction.
    p_crossover : float
        The chance that two parents exchange a segment.
    p_remove : float
        The chance that a mutation removes each member.
    p_add : float
        The chance that it adds each other row.

    Attributes
    ----------
    training_accuracy_ : float
        The leave-one-out accuracy of the subset that the search found, on all rows.
    fitness_ : float
        The fitness of that subset.

    References
    ----------
    Kuncheva and Jain (1999), "Nearest neighbor classifier: simultaneous editing and feature
    selection", in the form of Cano, Herrera and Lozano (2003).

    Examples
    --------
    A member does not vote for itself, so the fewest rows that classify all are two of each class.

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in [*range(10), *range(90, 100)]], ["a"] * 10 + ["b"] * 10
    >>> selector = isel.GGA(alpha=0.9)
    >>> X_kept, y_kept = selector.fit_resample(X, y)
    >>> y_kept, selector.training_accuracy_
    (['a', 'a', 'b', 'b'], 1.0)
    """

    n_neighbors: int = 1
    population_size: int = 51
    n_evaluations: int = 10000
    alpha: float = 0.5
    p_crossover: float = 0.6
    p_remove: float = 0.01
    p_add: float = 0.001


@method
class CHC(Selector):
    """A genetic algorithm that mates only unlike parents, and restarts when it stalls.

    Choices made here: the empty subset is the least fit, and KEEL's two biases toward small subsets
    are the default. Cost: each evaluation classifies every row; memory is rows × population.

    Parameters
    ----------
    n_neighbors : int
        The number of voters.
    population_size : int
        The number of subsets in a generation.
    n_evaluations : int
        The budget, checked between generations.
    alpha : float
        Fitness is alpha × accuracy + (1 - alpha) × reduction.
    restart_fraction : float
        The share of the best individual that a restart draws again.
    p_on : float
        The chance that crossover adds a row; Eshelman's is 1.
    p_restart : float
        The chance that a row drawn again at a restart is a member.

    Attributes
    ----------
    training_accuracy_ : float
        The leave-one-out accuracy of the subset that the search found, on all rows.
    fitness_ : float
        The fitness of that subset.

    References
    ----------
    Eshelman (1991), "The CHC adaptive search algorithm", as applied by Cano, Herrera and Lozano
    (2003).

    Examples
    --------
    A member does not vote for itself, so the fewest rows that classify all are two of each class.

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in [*range(10), *range(90, 100)]], ["a"] * 10 + ["b"] * 10
    >>> selector = isel.CHC(alpha=0.9)
    >>> X_kept, y_kept = selector.fit_resample(X, y)
    >>> y_kept, selector.training_accuracy_
    (['a', 'a', 'b', 'b'], 1.0)
    """

    n_neighbors: int = 1
    population_size: int = 50
    n_evaluations: int = 10000
    alpha: float = 0.5
    restart_fraction: float = 0.35
    p_on: float = 0.25
    p_restart: float = 0.05


@method
class SSMA(Selector):
    """Steady-state memetic algorithm: a genetic search with a local search that removes rows.

    Choices made here: the empty subset is the least fit, and the local search leaves at least one
    member. Cost: each evaluation classifies every row, and a local step is charged for the rows
    that it touches; memory is rows × population.

    Parameters
    ----------
    n_neighbors : int
        The number of voters.
    population_size : int
        The number of subsets in a generation.
    n_evaluations : int
        The budget, checked between generations.
    alpha : float
        Fitness is alpha × accuracy + (1 - alpha) × reduction.
    p_exchange : float
        The chance that two parents exchange each bit.
    p_mutation : float
        The chance that each bit of a child flips.

    Attributes
    ----------
    training_accuracy_ : float
        The leave-one-out accuracy of the subset that the search found, on all rows.
    fitness_ : float
        The fitness of that subset.

    References
    ----------
    García, Cano and Herrera (2008), "A memetic algorithm for evolutionary prototype selection".

    Examples
    --------
    A member does not vote for itself, so the fewest rows that classify all are two of each class.

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in [*range(10), *range(90, 100)]], ["a"] * 10 + ["b"] * 10
    >>> selector = isel.SSMA(alpha=0.9)
    >>> X_kept, y_kept = selector.fit_resample(X, y)
    >>> y_kept, selector.training_accuracy_
    (['a', 'a', 'b', 'b'], 1.0)
    """

    n_neighbors: int = 1
    population_size: int = 30
    n_evaluations: int = 10000
    alpha: float = 0.5
    p_exchange: float = 0.5
    p_mutation: float = 0.001


@method
class RandomSelector(AnyTargetSelector):
    """A stratified random sample: the baseline that every method must beat.

    It measures no distance, so it takes infinite values and free text. Cost: linear time.

    Parameters
    ----------
    size : int, float, dict or "balanced"
        A number of rows, a fraction of them, or a number for each class label, which must not
        exceed the class. "balanced" is as many of each class as the smallest has.

    References
    ----------
    It follows no paper. docs/reproducibility.md specifies its draws.

    Examples
    --------
    Each class keeps its share of the rows.

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in range(12)], ["a"] * 9 + ["b"] * 3
    >>> X_kept, y_kept = isel.RandomSelector(size=4).fit_resample(X, y)
    >>> y_kept
    ['a', 'a', 'a', 'b']
    """

    size: int | float | Mapping[Any, int] | Literal["balanced"] = 0.1


@method
class BudgetSelector(Selector):
    """Search for the subset of a given size whose 1-NN rule is the most accurate.

    The subset is fitted to a smoothed estimate of the class probabilities, at points scattered
    around the rows, so that it does not learn their noise. A row's score is the estimated
    probability of its own label.

    Cost: a few neighbour searches on at most 100,000 rows, or 8 for each row kept if that is more,
    in linear memory.

    Parameters
    ----------
    size : "auto", int, float, dict or "balanced"
        A count, a fraction, or a count for each class, where a class that is not named is kept
        whole. It is met exactly, and includes the rows that `min_per_class` and
        `sampling_strategy` demand; a size that cannot be met is an error. "auto" keeps the rows
        that earn their place, and "balanced" as many of each class as the smallest has. An exact
        copy of a kept row is taken only when no new point is left.
    objective : {"auto", "accuracy", "balanced"}
        "auto" seeks the best accuracy that leaves no class's recall much below what all rows give.
        "accuracy" may give up a rare class, and "balanced" weighs the classes equally.

    Attributes
    ----------
    agreement_ : float
        The share of the estimate's own accuracy that the subset reaches.

    See Also
    --------
    CoresetSelector : Selects for training any model.
    PrototypeClassifier : Classifies by the rows kept.

    References
    ----------
    The method is this library's own, and docs/budget.md describes it.

    Examples
    --------
    The classes change twice along a line, so 1-NN needs a row from each of the three runs.

    >>> import isel_rs as isel
    >>> X = [[x] for x in [*range(10), *range(50, 60), *range(100, 110)]]
    >>> y = ["a"] * 10 + ["b"] * 10 + ["a"] * 10
    >>> X_kept, y_kept = isel.BudgetSelector(size=3).fit_resample(X, y)
    >>> y_kept
    ['a', 'b', 'a']
    """

    size: Literal["auto", "balanced"] | int | float | Mapping[Any, int] = "auto"
    objective: Objective = "auto"


@method
class AutoSelector(Selector):
    """Pick a method, or no selection, by cross-validated 1-NN accuracy, and run it.

    The candidates are BudgetSelector, FRPS and ENN (these two up to 20,000 rows), and no selection.
    With `min_reduction`, a BudgetSelector of the largest size allowed replaces no selection.

    With `fit(X, y, groups=...)`, the rows of one group share a fold. Cost: 2 to 11 runs of each
    candidate.

    Parameters
    ----------
    min_reduction : float
        The least fraction of the rows to remove.
    tolerance : float
        The smallest subset wins among those within this much of the highest score.
    objective : {"auto", "accuracy", "balanced"}
        The score. "auto" is accuracy, among the candidates that leave no class's recall much below
        what all rows give. "balanced" is the mean recall.

    Attributes
    ----------
    method_ : str
        The name of the pick.
    reason_ : str
        Why it was picked, in a sentence.
    candidates_ : list of dict
        Each candidate's `method`, `accuracy`, `balanced_accuracy`, `reduction` and `loses_a_class`
        on the folds.

    See Also
    --------
    compare : Measures any methods, for any model.

    References
    ----------
    The method is this library's own, and docs/budget.md describes it.

    Examples
    --------
    Every candidate classifies two distant classes without error, so the one that keeps least wins.

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in [*range(10), *range(90, 100)]], ["a"] * 10 + ["b"] * 10
    >>> selector = isel.AutoSelector().fit(X, y)
    >>> selector.method_
    'BudgetSelector'
    """

    min_reduction: float = 0.0
    tolerance: float = 0.01
    objective: Objective = "auto"

    __metadata_request__fit: ClassVar = NOT_REQUESTED | {"groups": True}
    __metadata_request__fit_resample: ClassVar = NOT_REQUESTED | {"groups": True}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # One that was stored without an objective judged by accuracy.
        super().__setstate__({"objective": "accuracy", **state})


@method
class Chain(WeightedResampling, AnyTargetSelector):
    """Run selectors in turn, each on the rows that the last one kept.

    The distance is fitted once, on all rows, and the safeguards run once, at the end. So the shared
    options belong to the chain, and a stage that sets another value is an error. Indices refer to
    the original rows, and a row's reason and score are those of the last stage that saw it.

    Parameters
    ----------
    selectors : list of selectors or names
        The stages. A `size` that is a fraction refers to the rows that its stage is given.

    Attributes
    ----------
    stages_ : list of dict
        Each stage's `method`, the number of rows that it kept as `n_kept`, and what else it found.

    References
    ----------
    It follows no paper. Each stage cites its own source.

    Examples
    --------
    ENN removes the "b" at 3. Of the rest, FCNN keeps the row nearest to the mean of each class.

    >>> import isel_rs as isel
    >>> X, y = [[0], [1], [3], [6], [10], [20], [26], [33]], list("aabaabbb")
    >>> chain = isel.Chain([isel.ENN(), "fcnn"])
    >>> X_kept, y_kept = chain.fit_resample(X, y)
    >>> X_kept, [stage["n_kept"] for stage in chain.stages_]
    ([[6], [26]], [7, 2])
    """

    selectors: Sequence[Selector | str] = ("ENN", "FCNN")

    def _stages(self) -> list[Selector]:
        if isinstance(self.selectors, str) or not np.iterable(self.selectors):
            raise ValueError(f"selectors must be a list of selectors; got {self.selectors!r}.")
        return [as_selector(stage) for stage in self.selectors]

    def _settings(self, labels: Labels | None) -> dict[str, Any]:
        stages = self._stages()
        for stage in stages:
            self._refuse_shared_options(stage)
        return {"selectors": [{"method": s._name, "settings": s._settings(labels)} for s in stages]}

    def _details(self, details: dict[str, Any]) -> dict[str, Any]:
        found = zip(self._stages(), details["stages"], strict=True)
        return {"stages": [{"method": stage._name, **findings} for stage, findings in found]}

    def _refuse_shared_options(self, stage: Selector) -> None:
        for option in fields(AnyTargetSelector):
            name, value = option.name, getattr(stage, option.name, option.default)
            if name in ("n_jobs", "progress") or (name == "min_per_class" and value == 0):
                continue
            if to_json(value) not in (to_json(option.default), to_json(getattr(self, name))):
                raise ValueError(
                    f"The stage {stage._name} sets {name}={value!r}, but all stages share the "
                    f"chain's. Write Chain([...], {name}={value!r})."
                )
