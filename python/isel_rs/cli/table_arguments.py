"""The arguments that say which table to read, and how."""

from __future__ import annotations

import argparse

from isel_rs.cli import values

EXAMPLES = ("digits", "breast-cancer", "wine", "iris")


def add_table_arguments(
    parser: argparse.ArgumentParser, *, needs_target: bool = True, infers: bool = True
) -> None:
    group = parser.add_argument_group("the table")
    source = group.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="CSV, TSV, Parquet (or a folder), ARFF, KEEL, LIBSVM, .npy or .npz; - is stdin",
    )
    source.add_argument("--example", choices=EXAMPLES, help="a data set from scikit-learn")
    target = group.add_mutually_exclusive_group()
    target.add_argument(
        "-t", "--target", metavar="COLUMN", help="the class or the value (default: the last)"
    )
    if needs_target:
        parser.set_defaults(no_target=False, keep=None)
    else:
        target.add_argument("--no-target", action="store_true", help="the rows have no labels")
    group.add_argument(
        "--target-type",
        choices=("classes", "values"),
        help="what the target holds (default: values if it looks like a measurement)",
    )
    for flag, meaning in (
        ("--use", "compare rows on these columns only, even on identifiers"),
        ("--ignore", "leave these columns out of the distance"),
        ("--nominal", "read these columns as categories, exactly as spelled"),
        ("--numeric", "read these columns as numbers, and anything else in them as missing"),
    ):
        group.add_argument(flag, action="append", default=[], metavar="A,B", help=meaning)
    group.add_argument(
        "--unlabelled",
        choices=("keep", "drop", "infer"),
        # A command that cannot infer still parses the word, so that it can say why not.
        metavar=None if infers else "{keep,drop}",
        help="the fate of rows that have no target"
        + "; infer gives them the class of those around" * infers,
    )
    group = parser.add_argument_group("how the file is written (found from it, by default)")
    group.add_argument(
        "--missing", action="append", metavar="TEXT", help="means missing, in place of ?, NA, ..."
    )
    group.add_argument(
        "--delimiter", type=values.delimiter, metavar="CHAR", help="or tab, or space"
    )
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help=". or ,")
    group.add_argument("--header", type=int, metavar="LINE", help="the line of names; 0 for none")
    group.add_argument("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
