"""`isel select`: write the rows that a method keeps."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from isel_rs.cli import values
from isel_rs.cli.choice import check_needs, chosen_method, flag_for_knn
from isel_rs.cli.console import say
from isel_rs.cli.data import (
    Contents,
    check_source,
    connection,
    ignore_groups,
    is_folder,
    naming_source,
    read_data,
)
from isel_rs.cli.output import (
    STANDARD_STREAM,
    FolderWriter,
    Writer,
    check_destinations,
    check_new_folder,
    is_stream,
    write_all,
)
from isel_rs.cli.settings import (
    adapt_to_data,
    add_selector_arguments,
    build_selector,
    check_options,
    settle_target_type,
)
from isel_rs.cli.table_arguments import add_table_arguments
from isel_rs.io.suffixes import asked_for, check_output_name

if TYPE_CHECKING:
    from isel_rs._bare_selector import BareSelector
    from isel_rs._selector import Selector
    from isel_rs.cli.parser import Subparsers
    from isel_rs.io.parquet_folder import FolderSource
    from isel_rs.io.source import Rows, Source

    _Output = Callable[[Rows, Any], Writer | FolderWriter]


def add_parser(subparsers: Subparsers) -> None:
    about = "Write the rows of a table that a method keeps."
    parser = subparsers.add_parser("select", help=about, description=about)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("-m", "--method", help="see: isel methods (default: CoresetSelector)")
    choice.add_argument(
        "--for",
        dest="model",
        choices=("any", "knn"),
        help="the model that the rows will train: any (the default), or nearest neighbours",
    )
    parser.add_argument(
        "--size", type=values.size, help="how many rows to keep: 500, 5%%, 0.05, auto or balanced"
    )
    parser.add_argument(
        "-o",
        "--output",
        default=STANDARD_STREAM,
        metavar="FILE",
        help="the kept rows, in the input's format, .csv or .parquet (default: standard output)",
    )
    parser.add_argument(
        "--weights",
        type=values.column_name,
        metavar="COLUMN",
        help="pick the better, weighted subset, and write its weights as a new column",
    )
    parser.add_argument(
        "--keep", metavar="COLUMN", help="a true or false column of rows that must stay"
    )
    parser.add_argument("--explain", metavar="FILE", help="each row's fate and its reason, as CSV")
    parser.add_argument(
        "--holdout",
        type=values.fraction,
        metavar="SHARE",
        help="also select without this share of the rows, and test three models on them",
    )
    parser.add_argument(
        "--groups",
        metavar="COLUMN",
        help="hold out rows of one value together, such as one customer's",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="select on this Dask cluster")
    add_table_arguments(parser, needs_target=False)
    add_selector_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    check_output_name(args.output)
    settle_target_type(args)
    method, settings = chosen_method(args)
    check_options([method], settings)
    check_source(args)
    selector = _quickest_selector(args)
    check_needs(selector, args)
    if flag := flag_for_knn(args):
        say(f"note: {flag} implies --for knn, so the rows will suit nearest-neighbour models")
    ignore_groups(args)
    if args.scheduler is not None:
        from isel_rs.cli import cluster

        cluster.check(_selector(args), args, is_folder=is_folder(args.file))
    destinations = {"--output": args.output, "--explain": args.explain}
    if _writes_folder(args):
        check_new_folder(args.file, args.output)
        destinations["--output"] = os.path.normpath(args.output)
    check_destinations(args.file, destinations)
    with connection(args):
        _read_select_write(selector, args)


def _read_select_write(selector: BareSelector, args: argparse.Namespace) -> None:
    takes_values = not selector._needs().classes
    given, use = selector.feature_weights, selector._text_use()
    data = read_data(args, given, takes_values=takes_values, text_rule=lambda *_: use)
    output = _output(data.source, args)
    adapt_to_data(selector, data, args)

    from isel_rs.cli import summary

    if args.holdout:
        from isel_rs.cli import holdout

        split = holdout.split(holdout.strata(data), args.holdout, args.seed, data.groups)
    say(summary.method_line(selector))
    weights, writers = _select(selector, data, args)
    writers[args.output] = output(selector.sample_indices_, weights)
    say(summary.outcome(selector, data, weighted=weights is not None))
    write_all(writers)
    if weights is not None:
        say(f"Train with {args.weights!r} as the rows' weights: without them, a model is biased.")
    if args.holdout:
        say(holdout.report(cast("Selector", selector), data, *split, weighted=weights is not None))


def _writes_folder(args: argparse.Namespace) -> bool:
    """A folder's rows go to a folder, unless the output is named as a file on one machine."""
    if is_folder(args.file) and args.scheduler is not None:
        return True
    if not is_folder(args.file) or is_stream(args.output):
        return False
    return args.output.endswith(("/", os.sep)) or not any(asked_for(args.output))


def _selector(args: argparse.Namespace) -> Selector:
    return build_selector(*chosen_method(args))


def _quickest_selector(args: argparse.Namespace) -> BareSelector:
    """Importing scikit-learn takes longer than most selections, so import it only if needed."""
    from isel_rs._bare_selector import bare_selector

    method, settings = chosen_method(args)
    if args.holdout or args.scheduler is not None or method == "Chain":
        return _selector(args)
    return bare_selector(method, settings)


def _output(source: Source, args: argparse.Namespace) -> _Output:
    """What will write the kept rows. An output that cannot be written is refused now."""
    from isel_rs.io.source import NewColumn
    from isel_rs.io.writing import check_new_name, row_writer

    def column(weights: Any) -> NewColumn | None:
        return None if weights is None else NewColumn(args.weights, weights)

    with naming_source(args):
        source.check_copy()
        if args.weights is not None:
            check_new_name(source, args.weights)
    if _writes_folder(args):
        fill = cast("FolderSource", source).write_folder
        return lambda rows, weights: FolderWriter(partial(fill, rows, new=column(weights)))
    if args.output == STANDARD_STREAM and source.lines is None and sys.stdout.isatty():
        raise ValueError(f"{source.description} is not for a terminal. Name a file with --output")
    write = row_writer(source, args.file or "", args.output, args.weights)
    return lambda rows, weights: partial(write, rows, column(weights))


def _select(
    selector: BareSelector, data: Contents, args: argparse.Namespace
) -> tuple[Any, dict[str, Writer | FolderWriter]]:
    """Fit. Return the kept rows' weights or None, and the writers of any other outputs, by path."""
    arguments: dict[str, Any] = {"weighted": args.weights is not None, "keep": data.keep}
    if args.scheduler is not None:
        from isel_rs.cli import cluster

        arguments["explains"] = args.explain is not None
        fitted = cluster.fit(cast("Selector", selector), data.X, data.y, **arguments)
    else:
        groups = data.groups if selector._needs().uses_groups else None
        fitted = selector._fit(data.X, data.y, selector._draw_seed(), groups=groups, **arguments)
    weights = None if args.weights is None else selector._subset_weights(*fitted)
    if args.explain is None:
        return weights, {}
    from isel_rs.cli.explain import write_explanation

    explanation = selector._explanation(data.X, *fitted)
    return weights, {args.explain: partial(write_explanation, data, selector, explanation, weights)}
