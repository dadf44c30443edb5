"""`isel audit`: find wrong labels, duplicates, and rows that leak from another table."""

from __future__ import annotations

import argparse
import os
from functools import partial
from typing import TYPE_CHECKING

from isel_rs.cli import values
from isel_rs.cli.console import say
from isel_rs.cli.data import check_source, connection
from isel_rs.cli.output import (
    STANDARD_STREAM,
    Writer,
    check_destinations,
    is_stream,
    write_all,
    write_text,
)
from isel_rs.cli.settings import add_search_arguments, check_no_target, search_settings
from isel_rs.cli.table_arguments import add_table_arguments
from isel_rs.io.suffixes import TABLES, asked_for, check_output_name

if TYPE_CHECKING:
    from isel_rs.cli.parser import Subparsers


def add_parser(subparsers: Subparsers) -> None:
    about = "Find wrong labels, duplicates, and rows that another table has too."
    parser = subparsers.add_parser("audit", help=about, description=about)
    add = parser.add_argument
    add("--against", metavar="FILE", help="a table that should share no rows, such as a test set")
    add(
        "--threshold",
        type=values.distance,
        default=0.0,
        metavar="DISTANCE",
        help="rows this near are duplicates (default: 0, only equal rows)",
    )
    add("--report", metavar="FILE", help="an HTML page on which to review the worst findings")
    add("-o", "--output", metavar="FILE", help="every finding, as .csv or .parquet; - is stdout")
    add("--scheduler", metavar="ADDRESS", help="audit on this Dask cluster")
    add_table_arguments(parser, needs_target=False, infers=False)
    add_search_arguments(parser)
    parser.set_defaults(run=run, keep=None, groups=None)


def run(args: argparse.Namespace) -> None:
    _check_arguments(args)
    from isel_rs._messages import require

    require("isel_rs.io.files", "cli")
    with connection(args):
        _audit(args)


def _audit(args: argparse.Namespace) -> None:
    from isel_rs._blocks import as_text
    from isel_rs.cli.audit.findings import examine
    from isel_rs.cli.audit.findings_table import findings_table
    from isel_rs.cli.audit.other_table import read_other
    from isel_rs.cli.audit.page import page
    from isel_rs.cli.audit.summary import summary
    from isel_rs.cli.audit.table import read_audited
    from isel_rs.io.writing import write_table

    table = read_audited(args)
    pair = None if args.against is None else read_other(table, args)
    audit = examine(table, pair, args)
    writers: dict[str, Writer] = {}
    if args.report is not None:
        writers[args.report] = partial(write_text, page(audit))
    if args.output is not None:
        writers[args.output] = partial(write_table, findings_table(audit), args.output)
    write_all(writers)
    # The summary comes last, so that a reader which stops early costs no file.
    (say if any(map(is_stream, writers)) else print)(f"\n{as_text(summary(audit))}")
    if not writers and audit.has_findings:
        say("\nTo see the rows, give --report audit.html or --output findings.csv.")


def _check_arguments(args: argparse.Namespace) -> None:
    """What can be refused before anything slow is imported."""
    check_no_target(args)
    search_settings(args)
    if args.no_target and args.metric == "hvdm":
        raise ValueError("--metric hvdm needs classes, so it cannot go with --no-target")
    if args.unlabelled == "infer":
        raise ValueError("an audit judges only the labels given, so --unlabelled is keep or drop")
    if args.jobs == 0:
        raise ValueError("--jobs must be a number of threads, or -1 for every core")
    if args.output is not None:
        if asked_for(args.output)[0] not in (None, *TABLES):
            raise ValueError(f"{args.output}: findings are written as .csv, .tsv or .parquet")
        check_output_name(args.output)
    if args.report is not None and any(asked_for(args.report)):
        raise ValueError(f"--report {args.report}: the report is a page. End its name in .html")
    check_source(args)
    destinations = {"--report": args.report, "--output": args.output}
    check_destinations(args.file, destinations)
    if args.against is not None:
        if args.against != STANDARD_STREAM:
            os.stat(args.against)
        if _is_same(args.file, args.against):
            raise ValueError("--against names the table itself, whose duplicates are found anyway")
        check_destinations(args.against, destinations)


def _is_same(file: str | None, other: str) -> bool:
    if file is None or STANDARD_STREAM in (file, other):
        return file == other
    return os.path.samefile(file, other)
