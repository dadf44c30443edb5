"""The accuracy and speed of BudgetSelector, AutoSelector, chains and learned feature weights."""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import workloads
from harness import row, table, times
from measuring import timed
from numpy.typing import NDArray
from papers.bench import MEDIUM, SMALL, Bench
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, recall_score
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from workloads import Workload

import isel_rs as isel
from isel_rs.evaluation.statistics import wilcoxon

SETS = sorted(f"{SMALL} {MEDIUM}".split())
UNTUNED = slice(1, None, 2)
"""The constants were tuned on the first, third, … of SETS, and never on these."""
NONE = "no selection"
MEASURES = ("accuracy", "balanced_accuracy", "reduction")
CHAINS = ("FRPS CNN", "FRPS FCNN", "FRPS MSS", "FRPS ICIS", "FRPS DROP3", "ENN FCNN")

Means = dict[str, NDArray[np.float64]]
"""For each measure, its mean on each of SETS."""
Method = isel.Selector | str | Callable[[Any], isel.Selector]
"""A selector, its name, or a function that makes it from a set's labels."""
Split = tuple[Any, Any, Any, Any]
"""The training rows and their labels, then the test rows and theirs."""


def measure(bench: Bench, method: Method, medium_folds: int = 10, **options: Any) -> Means:
    """The costlier tables run only the first folds of the medium sets."""
    found = []
    for name, (X, y) in bench.keel(" ".join(SETS)).items():
        selector = method(y) if callable(method) else method
        folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(X, y))
        cv = folds[:medium_folds] if name in MEDIUM.split() else folds
        study = bench.study({name: (X, y)}, [] if method == NONE else [selector], cv=cv, **options)
        found.append([study.mean(study.methods[-1], each) for each in MEASURES])
    return dict(zip(MEASURES, np.array(found).T, strict=True))


def report(
    bench: Bench, title: str, methods: Mapping[str, Method], **options: Any
) -> dict[str, Means]:
    table(title, "method", *MEASURES, *(f"{each}, untuned half" for each in MEASURES))
    results = {}
    for name, method in methods.items():
        means = results[name] = measure(bench, method, **options)
        halves = (slice(None), UNTUNED)
        row(name, *(f"{means[each][half].mean():.4f}" for half in halves for each in MEASURES))
    return results


def accuracy(bench: Bench) -> None:
    methods = {NONE: NONE, "BudgetSelector()": "BudgetSelector"}
    report(bench, "Choosing its own size", methods)


def rivals(bench: Bench) -> None:
    results = report(bench, "Rivals", {name: name for name in ("BudgetSelector", "FRPS", "SSMA")})
    ours = results.pop("BudgetSelector")["accuracy"]
    table("BudgetSelector's lead in accuracy", "over", "mean", "sets won", "Wilcoxon p")
    for name, theirs in results.items():
        test = wilcoxon(ours, theirs["accuracy"])
        row(name, f"{test.mean:+.4f}", (ours > theirs["accuracy"]).sum(), test.p_value)


def sizes(bench: Bench) -> None:
    def sized(selector: Any, share: float, y: Any) -> Any:
        """Where the share of a training fold is less than a row for each class, that many."""
        return selector(size=share if share * 0.9 * len(y) >= y.nunique() else y.nunique())

    methods = {
        f"{selector.__name__}(size={share})": partial(sized, selector, share)
        for selector in (isel.BudgetSelector, isel.RandomSelector)
        for share in (0.02, 0.05, 0.1)
    }
    report(bench, "Fixed sizes", methods, medium_folds=2)


def balanced(bench: Bench) -> None:
    methods: dict[str, Method] = {NONE: NONE, "balanced": isel.BudgetSelector(objective="balanced")}
    report(bench, "The balanced objective", methods, medium_folds=2)


def weights(bench: Bench) -> None:
    methods = {name: name for name in ("BudgetSelector", NONE, "FRPS")}
    report(bench, "Learned feature weights", methods, medium_folds=2, feature_weights="select")


def chains(bench: Bench) -> None:
    methods = {stages: isel.Chain(stages.split()) for stages in CHAINS}
    report(bench, "Chains", methods, medium_folds=2)


def auto(bench: Bench) -> None:
    names = ("AutoSelector", NONE, "BudgetSelector", "FRPS", "ENN")
    methods = {name: name for name in names}
    results = report(bench, "AutoSelector and its candidates", methods, medium_folds=2)
    gaps = results["AutoSelector"]["accuracy"] - results[NONE]["accuracy"]
    table("Where AutoSelector falls furthest below no selection", "set", "difference")
    for at in np.argsort(gaps)[:4]:
        row(SETS[at], f"{gaps[at]:+.4f}")


def held_out(data: Workload, n_test: float) -> Split:
    X, X_test, y, y_test = train_test_split(
        data.X, data.y, test_size=n_test, stratify=data.y, random_state=0
    )
    return X, y, X_test, y_test


def large_tables(data: Path) -> Iterator[tuple[str, Split, dict[str, Any]]]:
    """Each table's name, its training and test rows, and the selector's options."""
    train, test = (pd.read_csv(data / f"mixed/adult_{part}.csv.gz") for part in ("train", "test"))
    adult = (train.iloc[:, :-1], train["income"], test.iloc[:, :-1], test["income"])
    yield "adult", adult, {"size": 0.05, "scale": "minmax"}
    yield "adult", adult, {"size": 0.2, "scale": "minmax"}
    yield "shuttle", held_out(workloads.keel("shuttle", data), 0.1), {"size": 0.1}
    with np.load(data / "text/banking77.npz") as text:
        banking = (text["X"], text["y"], text["X_test"], text["y_test"])
    yield "Banking77", banking, {"size": 0.05, "metric": "cosine"}
    yield "synthetic", held_out(workloads.synthetic(120_000, 16), 20_000), {"size": 1000}
    images, others = workloads.fashion_mnist(), workloads.fashion_mnist("t10k")
    yield "Fashion-MNIST", (images.X, images.y, others.X, others.y), {"size": 0.01}


def speed(bench: Bench) -> None:
    headings = ("seconds", "CPU seconds", "accuracy", "balanced accuracy", "lowest recall")
    table("Large tables", "table", "rows × columns", "size", *headings)
    for name, (X, y, X_test, y_test), options in large_tables(bench.data):
        selector = isel.BudgetSelector(n_jobs=bench.n_jobs, **{"scale": None, **options})
        start = time.process_time()
        seconds, model = timed(partial(isel.PrototypeClassifier(selector).fit, X, y))
        processor, answers = time.process_time() - start, model.predict(X_test)
        recalls = recall_score(y_test, answers, average=None)
        shares = (accuracy_score(y_test, answers), recalls.mean(), recalls.min())
        shape = "{:,} × {}".format(*X.shape)
        row(name, shape, options["size"], seconds, processor, *(f"{x:.4f}" for x in shares))


def sweep(bench: Bench) -> None:
    def seconds(data: Workload, n_rows: int, size: float) -> float:
        selector, start = isel.BudgetSelector(size=size, n_jobs=bench.n_jobs), time.process_time()
        selector.fit(data.X[:n_rows], data.y[:n_rows])
        return time.process_time() - start

    shares = (0.002, 0.01, 0.03, 0.1, 0.12, 0.3)
    table("CPU seconds by rows and share kept", "table", "rows", *(f"{x:.1%}" for x in shares))
    shuttle, drawn = workloads.keel("shuttle", bench.data), workloads.synthetic(96_000, 8)
    counts = (3000, 6000, 12_000, 24_000, 26_000, 48_000, 96_000)
    for data, n_rows in [(shuttle, len(shuttle.y)), *((drawn, count) for count in counts)]:
        row(data.name, f"{n_rows:,}", *(seconds(data, n_rows, share) for share in shares))


def growth(bench: Bench) -> None:
    table("1,000 rows kept", "rows × columns", "seconds", "against the first")
    selector, seconds = isel.BudgetSelector(size=1000, n_jobs=bench.n_jobs), []
    for n_rows in (100_000, 1_000_000):
        data = workloads.synthetic(n_rows, 16)
        seconds.append(timed(partial(selector.fit, data.X, data.y))[0])
        row(data.name, seconds[-1], times(seconds[-1] / seconds[0]))


def subsets(bench: Bench, share: float, X: Any, y: Any) -> dict[str, NDArray[np.intp]]:
    options: dict[str, Any] = {"size": share, "scale": None, "n_jobs": bench.n_jobs}
    return {
        "BudgetSelector": isel.BudgetSelector(**options).fit(X, y).sample_indices_,
        "RandomSelector": isel.RandomSelector(**options).fit(X, y).sample_indices_,
    }


def scores(X: Any, y: Any, X_test: Any, y_test: Any) -> list[str]:
    """Of 1-NN, logistic regression and gradient boosting."""
    learners = (
        KNeighborsClassifier(1),
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        HistGradientBoostingClassifier(max_iter=50, max_features=0.2, random_state=0),
    )
    return [f"{learner.fit(X, y).score(X_test, y_test):.4f}" for learner in learners]


def fashion(bench: Bench) -> None:
    train, test = workloads.fashion_mnist(), workloads.fashion_mnist("t10k")
    table("1% of Fashion-MNIST", "rows", "1-NN", "logistic regression", "gradient boosting")
    for name, rows in subsets(bench, 0.01, train.X, train.y).items():
        row(name, *scores(train.X[rows], train.y[rows], test.X, test.y))
    nearest = isel.kneighbors(train.X, 1, test.X, scale=None, n_jobs=bench.n_jobs)[1][:, 0]
    row(NONE, f"{(train.y[nearest] == test.y).mean():.4f}", "", "")


def models(bench: Bench) -> None:
    table("5% of the rows", "set", "rows", "1-NN", "logistic regression", "gradient boosting")
    for name in ("letter", "magic", "penbased", "satimage", "spambase"):
        data = workloads.keel(name, bench.data)
        X, X_test, y, y_test = train_test_split(data.X, data.y, stratify=data.y, random_state=0)
        for method, rows in subsets(bench, 0.05, X, y).items():
            row(name, method, *scores(X[rows], y[rows], X_test, y_test))


def main() -> None:
    every = (accuracy, sizes, balanced, weights, chains, auto, rivals, models, fashion)
    parts = {part.__name__: part for part in (*every, speed, sweep, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds keel/, mixed/ and text/")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("target/papers"),
        help="the finished folds, shared with benches/papers (default: %(default)s)",
    )
    parser.add_argument("--jobs", type=int, default=-1, help="threads (default: all cores)")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The least populated class")
    for name in options.only:
        parts[name](Bench(options.data, options.data, options.out, options.jobs))


if __name__ == "__main__":
    main()
