"""Output that is written whole or not at all, and never over the input."""

from __future__ import annotations

import errno
import os
import secrets
import shutil
import signal
import stat
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO

Writer = Callable[[BinaryIO], None]
STANDARD_STREAM = "-"


def check_destinations(source: str | None, destinations: Mapping[str, str | None]) -> None:
    """Refuse, before any work, what could not be written or must not. The keys are flags."""
    taken = {} if source is None else {_identity(source, sys.stdin): "the input"}
    for flag, path in destinations.items():
        if path is None:
            continue
        identity = _identity(path, sys.stdout)
        name = "standard output" if path == STANDARD_STREAM else f"{flag} {path}"
        if identity is not None and identity in taken:
            raise ValueError(f"{name} is the same file as {taken[identity]}. Name another")
        taken[identity] = name
        if path != STANDARD_STREAM:
            _check_writable(path)
    if list(destinations.values()).count(STANDARD_STREAM) > 1:
        raise ValueError(f"only one of {' and '.join(destinations)} can go to standard output")


def write_all(writers: Mapping[str, Writer]) -> None:
    """Write each path. No file is replaced until every one has reached the disk."""
    with _exit_on_termination(), ExitStack() as cleanup:
        staged = []
        for path, writer in writers.items():
            if not _is_stream(path):
                with _blaming(path):
                    staged.append((path, _stage(path, writer, cleanup)))
        for path, temporary in staged:
            with _blaming(path):
                os.replace(temporary, os.path.realpath(path))
    for path, writer in writers.items():
        if path == STANDARD_STREAM:
            writer(sys.stdout.buffer)
            sys.stdout.buffer.flush()
        elif _is_stream(path):
            with _blaming(path), open(path, "ab") as stream:
                writer(stream)


def _stage(path: str, writer: Writer, cleanup: ExitStack) -> Path:
    temporary = Path(os.path.realpath(path)).with_name(f".isel-{secrets.token_hex(8)}.part")
    cleanup.callback(temporary.unlink, missing_ok=True)
    with open(temporary, "xb") as stream:
        # Before any row is in it, so that a private file is never readable.
        with suppress(FileNotFoundError):
            shutil.copymode(path, temporary)
        writer(stream)
        stream.flush()
        os.fsync(stream.fileno())
    return temporary


def _is_stream(path: str) -> bool:
    """A pipe, a device or an inherited descriptor is written to, not replaced."""
    if path in (STANDARD_STREAM, "/dev/stdout", "/dev/stderr") or path.startswith("/dev/fd/"):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def _identity(path: str, standard: IO[Any]) -> object:
    """Equal for two names of one regular file, through any link; None for a pipe or a device."""
    try:
        status = os.fstat(standard.fileno()) if path == STANDARD_STREAM else os.stat(path)
    except OSError:
        return None if path == STANDARD_STREAM else os.path.normcase(os.path.realpath(path))
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _check_writable(path: str) -> None:
    final = Path(os.path.realpath(path))
    if final.is_dir() or path.endswith(("/", os.sep)):
        raise OSError(errno.EISDIR, "this is a folder; name a file", path)
    if _is_stream(path):
        return
    if not final.parent.is_dir():
        raise OSError(errno.ENOENT, "its folder does not exist", path)
    if not all(os.access(each, os.W_OK) for each in (final.parent, final) if each.exists()):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), path)


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    """Name the user's file in an error, not the temporary one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), path) from None


@contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Unwind on SIGTERM, so that temporary files are removed."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            restore.callback(signal.signal, signal.SIGTERM, before)
        yield
