"""The `isel` command.

Each subcommand is a module with `add_parser(subparsers)`, which sets `run` as a default. They
import what is slow only when run, so that `--help` and a mistyped flag are answered at once.
"""

from __future__ import annotations

import errno
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from isel_rs.cli import audit, compare, methods, select
from isel_rs.cli.console import say, show_warning, with_flags
from isel_rs.cli.parser import Parser, ShowVersion

_SUBCOMMANDS = (select, audit, compare, methods)
_INTERRUPTED = 128 + signal.SIGINT
_BROKEN_PIPE = 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if arguments is not None:
        return _run(arguments)
    # Collect garbage rarely: scanning the imported modules takes a fifth of a short run.
    gc.set_threshold(200_000)
    # With the system allocator, NumPy and the core can reuse the memory that Arrow frees.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        return _run(sys.argv[1:])
    finally:
        gc.freeze()


def _run(arguments: Sequence[str]) -> int:
    parser = Parser(prog="isel", description="Keep the rows of a table that matter.")
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="print the version")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for subcommand in _SUBCOMMANDS:
        subcommand.add_parser(subparsers)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label or a Greek letter that the terminal's encoding lacks is no reason to fail.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = parser.parse_args(arguments)
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = show_warning
            args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("isel: interrupted")
        return _INTERRUPTED
    except OSError as error:
        if _is_closed_pipe(error):
            _abandon_stdout()
            return _BROKEN_PIPE
        if error.filename is None:
            _abandon_stdout()
        place = "" if error.filename is None else f"{error.filename}: "
        return _fail(place + (error.strerror or str(error)))
    except MemoryError:
        return _fail("there is not enough memory")
    except (ValueError, TypeError, ImportError) as error:
        if os.environ.get("ISEL_TRACEBACK"):
            raise
        return _fail(with_flags(str(error)))
    return 0


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports one as an invalid argument."""
    is_invalid = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (is_invalid and sys.platform == "win32")


def _fail(message: str) -> int:
    say(f"isel: error: {message}")
    return 1


def _abandon_stdout() -> None:
    """Keep Python from failing again, with a traceback, when it flushes at exit."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
