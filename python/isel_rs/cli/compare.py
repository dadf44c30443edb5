"""`isel compare`: measure methods on a table by cross-validation."""

from __future__ import annotations

import argparse
import csv
import io
import json
from dataclasses import fields, replace
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any

from isel_rs._messages import require
from isel_rs.cli import values
from isel_rs.cli.console import command_line, say
from isel_rs.cli.data import check_source, ignore_groups, read_data
from isel_rs.cli.output import STANDARD_STREAM, Writer, check_destinations, write_all, write_text
from isel_rs.cli.settings import (
    adapt_to_data,
    add_selector_arguments,
    check_options,
    own_flags,
    settle_target_type,
    shared_settings,
)
from isel_rs.cli.table_arguments import add_table_arguments
from isel_rs.io.options import ReadOptions

if TYPE_CHECKING:
    from isel_rs._selector import Selector
    from isel_rs.cli.parser import Subparsers
    from isel_rs.evaluation import Comparison
    from isel_rs.io.source import Source


def add_parser(subparsers: Subparsers) -> None:
    about = "Find by cross-validation whether to select, and with which method."
    parser = subparsers.add_parser("compare", help=about, description=about)
    add = parser.add_argument
    add(
        "-m",
        "--method",
        "--methods",
        action="append",
        default=[],
        metavar="A,B",
        help="see: isel methods (default: a quick, varied set for k-NN, or else CoresetSelector)",
    )
    add(
        "--size",
        type=values.size,
        help="500, 5%%, auto or balanced; if no method has a size, one that has is added",
    )
    add("--report", metavar="FILE", help="an HTML page with the tables and pictures")
    add("-o", "--output", metavar="FILE", help="the table, as CSV")
    add = parser.add_argument_group("how methods are measured").add_argument
    add(
        "--folds", "--cv", type=values.positive_integer, default=10, metavar="N", help="default: 10"
    )
    add(
        "--model",
        choices=("knn", "boosted", "linear"),
        help="what is trained on the rows (default: knn for classes, boosted for values)",
    )
    add(
        "--neighbors",
        type=values.positive_integer,
        default=1,
        metavar="K",
        help="of k-NN (default: 1)",
    )
    add(
        "--scoring",
        metavar="NAME",
        help="what decides the verdict: kappa, auc, log-loss, rmse or any scikit-learn scorer "
        "(default: accuracy, or r2 for values)",
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--repeats",
        type=values.positive_integer,
        default=1,
        metavar="N",
        help="divide into folds N times",
    )
    add("--groups", metavar="COLUMN", help="keep rows of one value together, such as one patient's")
    add("--time-order", action="store_true", help="test only on rows after the training rows")
    add_table_arguments(parser)
    add_selector_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    check_destinations(args.file, {"--report": args.report, "--output": args.output})
    settle_target_type(args)
    _check_arguments(args)
    if args.report:
        require("matplotlib", "plot")
    from isel_rs.evaluation import compare

    ignore_groups(args)
    takes_values = _settle_target(args)
    data = read_data(args, dict(args.set).get("feature_weights"), takes_values=takes_values)
    selectors = _selectors(args, for_knn=data.has_classes and args.model in (None, "knn"))
    for selector in selectors:
        adapt_to_data(selector, data, args)
    shared = selectors[0].get_params()
    result = compare(
        data.X,
        data.y,
        {type(selector).__name__: selector for selector in selectors},
        _splitter(args, has_classes=data.has_classes),
        groups=data.groups,
        n_neighbors=args.neighbors,
        target="classes" if data.has_classes else "values",
        estimator=None if args.model == "knn" else args.model,
        scoring=args.scoring,
        **{name: shared[name] for name in ("random_state", "n_jobs", "progress")},
    )
    result = replace(result, _instruction=partial(_select_command, args, data.source))
    (say if STANDARD_STREAM in (args.report, args.output) else print)(f"\n{result}")
    writers: dict[str, Writer] = {}
    if args.report:
        writers[args.report] = partial(write_text, result.to_html())
    if args.output:
        writers[args.output] = partial(write_text, _as_csv(result))
    write_all(writers)


def _named(args: argparse.Namespace) -> list[str]:
    from isel_rs._catalogue import method_name

    return [method_name(name) for each in args.method for name in each.split(",") if name.strip()]


def _check_arguments(args: argparse.Namespace) -> None:
    """What can be refused before anything slow is imported."""
    from isel_rs._core import METHODS

    if args.folds < 2:
        raise ValueError("--folds must be 2 or more")
    check_options([*_named(args), "BudgetSelector"] if args.method else METHODS, dict(args.set))
    check_source(args)


def _settle_target(args: argparse.Namespace) -> bool:
    """Let the measure settle `--target-type`. Return whether the target may hold values."""
    from isel_rs._catalogue import CATALOGUE
    from isel_rs.evaluation.scoring import Scoring

    wanted = None if args.scoring is None else Scoring.of(args.scoring).target
    if wanted == "values":
        args.target_type = args.target_type or wanted
    for_classes = [name for name in _named(args) if CATALOGUE[name].needs.classes]
    for_classes += [f"--scoring {args.scoring}"] * (wanted == "classes")
    for_classes += ["k-NN"] * (args.model == "knn" or args.neighbors > 1)
    if for_classes and args.target_type == "values":
        raise ValueError(f"{for_classes[0]} needs classes, but the target is to be read as values")
    return not for_classes


def _selectors(args: argparse.Namespace, *, for_knn: bool) -> list[Selector]:
    """Each method, with those of the settings that it has."""
    from isel_rs.evaluation.lineup import ANY_MODEL_METHOD, ANY_MODEL_SIZE, QUICK_METHODS
    from isel_rs.methods import find_selector

    if not (for_knn or args.method):
        args.size = args.size or ANY_MODEL_SIZE
    names = _named(args) or (QUICK_METHODS if for_knn else [ANY_MODEL_METHOD])
    methods = [find_selector(name) for name in names]
    settings = shared_settings(args)
    flags = own_flags(args).keys()
    if not any(flags <= signature(method).parameters.keys() for method in methods):
        is_budget = for_knn or "objective" in flags
        methods.append(find_selector("BudgetSelector" if is_budget else ANY_MODEL_METHOD))
    check_options([method.__name__ for method in methods], settings)
    options = {method: signature(method).parameters.keys() for method in methods}
    return [
        method(**{name: value for name, value in settings.items() if name in known})
        for method, known in options.items()
    ]


def _splitter(args: argparse.Namespace, *, has_classes: bool) -> Any:
    from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, TimeSeriesSplit

    if args.time_order:
        return TimeSeriesSplit(args.folds)
    if args.repeats > 1:
        seed = args.seed % 2**32
        kind = RepeatedStratifiedKFold if has_classes else RepeatedKFold
        return kind(n_splits=args.folds, n_repeats=args.repeats, random_state=seed)
    return args.folds


def _select_command(
    args: argparse.Namespace, source: Source, selector: Selector, weighted: bool
) -> str:
    """The `isel select` that reads the table alike and runs this selector."""
    from isel_rs._bare_selector import uses_groups

    words = ["isel", "select", f"--example={args.example}" if args.example else args.file]
    for name in (
        "target",
        "target_type",
        "unlabelled",
        *(each.name for each in fields(ReadOptions)),
    ):
        given = getattr(args, name)
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            words.append(f"--{name.replace('_', '-')}={value}")
    if args.groups and uses_groups(selector):
        words.append(f"--groups={args.groups}")
    words.append(f"--method={type(selector).__name__}")
    if weighted:
        column, taken = "weight", {name.casefold() for name in source.taken_names()}
        while column in taken:
            column += "_"
        words.append(f"--weights={column}")
    defaults = {"scale": None, "metric": "euclidean", "search": None, "recall": None, "seed": 0}
    for name, default in defaults.items():
        if getattr(args, name) != default:
            words.append(f"--{name}={getattr(args, name)}")
    settings = [*own_flags(args).items(), *args.set]
    for name, value in settings:
        if name in selector.get_params():
            words += ["--set", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return command_line(words)


def _as_csv(result: Comparison) -> str:
    records, text = result.records(), io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()
