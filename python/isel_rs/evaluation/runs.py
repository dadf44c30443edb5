"""`compare` and `study`: their arguments, their progress and their results."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from isel_rs._execution import Report, reporting
from isel_rs._help import plain_signature
from isel_rs._messages import warn
from isel_rs.evaluation.comparison import Comparison
from isel_rs.evaluation.cross_validation import cross_validate
from isel_rs.evaluation.lineup import Methods, is_native
from isel_rs.evaluation.plan import as_model, plan
from isel_rs.evaluation.problem import Problem
from isel_rs.evaluation.rendering.setting import describe_distance, describe_model
from isel_rs.evaluation.scores import LARGEST_CLASS, MEAN_VALUE, NO_SELECTION, Scores
from isel_rs.evaluation.store import Store
from isel_rs.evaluation.studies import Study
from isel_rs.io import load


@plain_signature
def compare(
    X: Any,
    y: Any,
    methods: Methods = None,
    cv: Any = 10,
    *,
    groups: Any = None,
    target: str = "auto",
    estimator: Any = None,
    classifier: Any = None,
    scoring: Any = None,
    weighted: bool = True,
    n_neighbors: int = 1,
    label_noise: float = 0.0,
    share_work: bool = True,
    **options: Any,
) -> Comparison:
    """Find by cross-validation whether to select, and with which method.

    Scaling and selection are fitted on each training fold, and test rows are never filtered. Beside
    the methods it measures no selection, a random subset of each method's size, and always
    answering the largest class or the mean. A method that loses a class is never called better.

    Parameters
    ----------
    X, y
        As for a selector.
    methods : list of names or selectors, or a dict of them by name, optional
        Any sampler that sets `sample_indices_` will do. The default is a quick, varied set, or
        `CoresetSelector(size=0.1)` for values and for an estimator that is given by name.
    cv : int, scikit-learn splitter, or pairs of training and test rows, default=10
        A number gives shuffled folds, stratified by class, that keep `groups` together.
    groups : array, optional
        A group for each row, for the splitter and for `AutoSelector`.
    target : {"auto", "classes", "values"}, default="auto"
        What y holds. "auto" follows the estimator, the measure and the methods, or else y itself.
    estimator : classifier, regressor, "boosted" or "linear", optional
        Your own is fitted on the kept rows, unscaled and in X's container, without identifier
        columns. The two names are scikit-learn's models, made to take any table. The default is
        k-NN in the selectors' own distance for classes, and "boosted" for values.
    classifier
        Another name for `estimator`.
    scoring : str or callable, default="accuracy", or "r2" for values
        What decides the frontier, the best method and the verdict: "kappa", or any scikit-learn
        scorer or its name. Higher is better.
    weighted : bool, default=True
        Whether an estimator that takes weights gets the weighted subset of a method that has one.
    n_neighbors : int, default=1
        The k of the default classifier. A method's own k is set on its selector.
    label_noise : float, default=0
        The share of the training labels to flip at random. Test labels stay as they are.
    share_work : bool, default=True
        Whether methods reuse each other's neighbour searches. It changes nothing but the times.
    **options
        Options that every selector takes, such as `scale`, `metric`, `random_state` or `n_jobs`.
        A distance option that is set on one selector holds for all of them.

    Returns
    -------
    Comparison
        Print it for the tables and the verdict.

    See Also
    --------
    study : The same on many data sets.

    References
    ----------
    The verdict rests on the corrected t-test of Nadeau and Bengio (2003).

    Examples
    --------
    Of the 16 training rows of each fold, MCNN keeps one of each class, and loses no accuracy.

    >>> import isel_rs as isel
    >>> X, y = [[x] for x in [*range(10), *range(90, 100)]], ["a"] * 10 + ["b"] * 10
    >>> result = isel.compare(X, y, ["enn", "mcnn"], cv=5)
    >>> result.best, result["MCNN"].mean("accuracy"), result["MCNN"].mean("reduction")
    ('MCNN', 1.0, 0.875)
    """
    lineup, protocol = plan(
        [y],
        methods,
        options,
        target,
        as_model(estimator, classifier),
        scoring,
        cv=cv,
        n_neighbors=n_neighbors,
        label_noise=label_noise,
        share_work=share_work,
        weighted=weighted,
    )
    if not lineup.methods:
        raise ValueError("methods is empty. Name at least one, or leave it out for a quick set.")
    problem = Problem(X, y, groups, lineup, protocol)
    for selector in filter(is_native, lineup.methods.values()):
        selector._method(problem.data.labels)  # a wrong setting is refused before any work

    n_methods, n_folds = len(lineup.methods), len(problem.splits)
    with reporting(lineup.common.progress) as report:

        def on_step(fold: int, position: int) -> None:
            if report is not None and (position or not fold):  # no selection is not counted
                report("comparing", fold * n_methods + position, n_folds * n_methods)

        scores, failures = cross_validate(
            problem, on_step, with_random=True, required=[NO_SELECTION]
        )
    for name, message in failures.items():
        warn(f"{name} failed and is left out. {message}", UserWarning)
    return Comparison(problem, scores, failures, protocol.scoring.name)


@plain_signature
def study(
    datasets: Mapping[str, Any] | Iterable[Any],
    methods: Methods = None,
    cv: Any = 10,
    *,
    store: str | os.PathLike[str] | None = None,
    target: str = "auto",
    estimator: Any = None,
    classifier: Any = None,
    scoring: Any = None,
    weighted: bool = True,
    n_neighbors: int = 1,
    label_noise: float = 0.0,
    share_work: bool = True,
    **options: Any,
) -> Study:
    """Measure methods, and no selection, on many data sets, for tests of significance.

    A method that fails, or a data set that cannot be used, is recorded in the result's `failures`,
    and the rest go on.

    Parameters
    ----------
    datasets : dict by name, or list
        Each is `(X, y)`, `(X, y, groups)`, or the path of a file for `isel.load`.
    store : path of a folder, optional
        Each fold of each method is saved there as it ends. A later call reuses what has the same
        data, folds, settings and release of isel_rs, and runs the rest.
    methods, cv, target
        As for `compare`. The data sets hold all classes or all values.
    estimator, classifier, scoring, weighted, n_neighbors, label_noise, share_work, **options
        As for `compare`.

    Returns
    -------
    Study
        Print it for the means and the tests.

    See Also
    --------
    compare : One data set, with a verdict.

    References
    ----------
    Demšar (2006), "Statistical comparisons of classifiers over multiple data sets".

    Examples
    --------
    On each set, MCNN keeps 2 of the 16 training rows, and loses no accuracy.

    >>> import isel_rs as isel
    >>> datasets = {
    ...     f"gap {gap}": ([[x] for x in [*range(10), *range(gap, gap + 10)]], [0] * 10 + [1] * 10)
    ...     for gap in (30, 60, 90)
    ... }
    >>> result = isel.study(datasets, ["enn", "mcnn"], cv=5)
    >>> result.mean("MCNN", "accuracy"), result.mean("MCNN", "reduction")
    (1.0, 0.875)
    """
    sources = _sources(datasets)
    lineup, protocol = plan(
        _targets(sources.values()),
        methods,
        options,
        target,
        as_model(estimator, classifier),
        scoring,
        cv=list(cv) if isinstance(cv, Iterable) and not isinstance(cv, str) else cv,
        n_neighbors=n_neighbors,
        label_noise=label_noise,
        share_work=share_work,
        weighted=weighted,
    )
    if store is not None:
        Path(store).mkdir(parents=True, exist_ok=True)

    names = [NO_SELECTION, *lineup.methods]
    scores: dict[str, dict[str, Scores]] = {}
    failures: dict[tuple[str, str], str] = {}
    settings: dict[str, str] = {}
    errors = []
    with reporting(lineup.common.progress) as report:
        for dataset, source in sources.items():
            try:
                X, y, *groups = source if isinstance(source, tuple | list) else load(source)
                problem = Problem(X, y, groups[0] if groups else None, lineup, protocol)
                for _ in problem.splits:  # so that a bad fold costs no work
                    pass
            except (ValueError, TypeError, OSError) as error:
                errors.append(error)
                failed = dict.fromkeys(names, f"{type(error).__name__}: {error}")
            else:
                scores[dataset], failed = _study_one(dataset, problem, store, report)
                distance = describe_distance(problem.data)
                settings[dataset] = f"{problem.splits}. {distance} {describe_model(protocol)}"
            failures |= {(dataset, name): message for name, message in failed.items()}
    if not scores:
        raise errors[0]
    if failures:
        (dataset, name), message = next(iter(failures.items()))
        warn(
            f"{len(failures)} of {len(sources) * len(names)} runs failed; see `failures`. "
            f"The first is {name} on {dataset}. {message}",
            UserWarning,
        )
    constant = LARGEST_CLASS if protocol.has_classes else MEAN_VALUE
    return Study(names, scores, failures, settings, protocol.scoring.name, constant)


def _targets(sources: Iterable[Any]) -> Iterator[Any]:
    for source in sources:
        with suppress(ValueError, OSError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the file is read again, with its notes
            source = source if isinstance(source, tuple | list) else load(source)
        if isinstance(source, tuple | list):
            yield source[1]


def _sources(datasets: Any) -> dict[str, Any]:
    if isinstance(datasets, str | os.PathLike) or not isinstance(datasets, Iterable):
        raise TypeError("datasets must be a list, or a dict by name, of (X, y) or of file paths.")
    pairs = datasets.items() if isinstance(datasets, Mapping) else ((None, d) for d in datasets)
    sources: dict[str, Any] = {}
    for number, (given, source) in enumerate(pairs, 1):
        is_path = isinstance(source, str | os.PathLike)
        default = Path(source).stem if is_path else f"set {number}"
        name = default if given is None else str(given)
        if is_path:
            os.stat(source)  # a mistyped path is refused now, not hours later
        elif not isinstance(source, tuple | list) or len(source) not in (2, 3):
            raise TypeError(f"Data set {name!r} must be (X, y), (X, y, groups) or a file's path.")
        if name in sources:
            raise ValueError(f"Two data sets are named {name!r}. Pass a dict of them by name.")
        sources[name] = source
    if not sources:
        raise ValueError("datasets is empty.")
    return sources


def _study_one(
    dataset: str, problem: Problem, folder: str | os.PathLike[str] | None, report: Report | None
) -> tuple[dict[str, Scores], dict[str, str]]:
    n_methods, n_folds = len(problem.methods), len(problem.splits)

    def on_step(fold: int, position: int) -> None:
        if report is not None:
            report(dataset, fold * n_methods + position + 1, n_folds * n_methods)

    return cross_validate(
        problem, on_step, store=None if folder is None else Store(folder, problem)
    )
