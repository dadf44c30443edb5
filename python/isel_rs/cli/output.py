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
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO

from isel_rs.cli.access import copy_access

Writer = Callable[[BinaryIO], None]
STANDARD_STREAM = "-"
_TERMINATIONS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]


@dataclass(frozen=True)
class FolderWriter:
    """Output that is a new folder. `fill` is given an empty one, and syncs what it writes."""

    fill: Callable[[Path], None]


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
            if source and source != STANDARD_STREAM and os.path.isdir(source):
                _check_outside(source, flag, path)
    if list(destinations.values()).count(STANDARD_STREAM) > 1:
        raise ValueError(f"only one of {' and '.join(destinations)} can go to standard output")


def check_new_folder(source: str, path: str) -> None:
    """Refuse, before any work, a folder that could not be made."""
    final = Path(os.path.abspath(path))
    if path == STANDARD_STREAM or os.path.lexists(final) or not final.parent.is_dir():
        raise ValueError("a folder's rows go to a new folder, in an existing one: give --output")
    if not os.access(final.parent, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), path)
    _check_outside(source, "--output", path)


def _check_outside(source: str, flag: str, path: str) -> None:
    if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(source)):
        raise ValueError(f"{flag} {path} is inside the input. Name another")


def write_text(text: str, stream: BinaryIO) -> None:
    stream.write(text.encode())


def write_all(writers: Mapping[str, Writer | FolderWriter]) -> None:
    """Write each path. Nothing is replaced until everything has reached the disk."""
    with _handling(_TERMINATIONS, _exit), ExitStack() as cleanup:
        commits, streams = {}, {}
        for path, writer in writers.items():
            final = Path(os.path.realpath(path))
            with _blaming(path):
                if isinstance(writer, FolderWriter):
                    commits[path] = _stage_folder(final, writer, cleanup)
                elif is_stream(path):
                    streams[path] = writer
                else:
                    commits[path] = _stage_file(final, writer, cleanup)
        with _uninterrupted():
            for path, commit in commits.items():
                with _blaming(path):
                    commit()
    for path, writer in streams.items():
        if path == STANDARD_STREAM:
            writer(sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with _blaming(path), open(path, "ab") as stream:
                writer(stream)


def _temporary(final: Path, remove: Callable[[Path], None], cleanup: ExitStack) -> Path:
    """A free name beside `final`. Its removal is arranged before anything has that name."""
    temporary = final.with_name(f".isel-{secrets.token_hex(8)}.part")

    @cleanup.callback
    def _() -> None:
        with _uninterrupted(), suppress(FileNotFoundError):
            remove(temporary)

    return temporary


def _stage_file(final: Path, writer: Writer, cleanup: ExitStack) -> Callable[[], object]:
    """Write a private file, and return the step that puts it in place."""
    temporary = _temporary(final, os.unlink, cleanup)
    with open(temporary, "xb", opener=partial(os.open, mode=0o600)) as stream:
        writer(stream)
        stream.flush()
        os.fsync(stream.fileno())
        if final.exists():
            if not copy_access(final, stream.fileno()):
                return partial(_copy_into, temporary, final)
        else:
            # An empty file shows what the umask and the folder's default ACL give a new one.
            model = _temporary(final, os.unlink, cleanup)
            model.touch(exist_ok=False)
            if not copy_access(model, stream.fileno()):
                _copy_into(temporary, model)
                temporary = model
    return partial(os.replace, temporary, final)


def _copy_into(source: Path, final: Path) -> None:
    """Change a file's content and nothing else. It grows first, so a full disk changes nothing."""
    with open(source, "rb") as new, open(final, "ab") as old:
        length = old.tell()
        try:
            new.seek(length)
            shutil.copyfileobj(new, old)
            old.close()
        except OSError:
            with suppress(OSError):
                old.close()
            os.truncate(final, length)
            raise
    with open(source, "rb") as new, open(final, "wb", opener=_without_emptying) as old:
        shutil.copyfileobj(new, old)
        old.truncate()
        os.fsync(old.fileno())


def _without_emptying(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_TRUNC)


def _stage_folder(final: Path, writer: FolderWriter, cleanup: ExitStack) -> Callable[[], object]:
    """Fill a folder inside a private one, and return the step that puts it in place."""
    temporary = _temporary(final, _remove_folder, cleanup)
    temporary.mkdir(0o700)
    staged = temporary / "rows"
    staged.mkdir()
    writer.fill(staged)
    return partial(staged.rename, final)


def _remove_folder(temporary: Path) -> None:
    # Workers may still be writing. Renaming the folder stops them from adding files.
    with suppress(FileNotFoundError):
        (temporary / "rows").rename(temporary / "abandoned")
    shutil.rmtree(temporary)


def is_stream(path: str) -> bool:
    """A pipe, a device or an inherited descriptor is written to, not replaced."""
    if path in (STANDARD_STREAM, "/dev/stdout", "/dev/stderr") or path.startswith("/dev/fd/"):
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _identity(path: str, standard: IO[Any]) -> object:
    """Equal for two names of one regular file, through any link; None for a pipe or a device."""
    by_name = None if path == STANDARD_STREAM else os.path.normcase(os.path.realpath(path))
    try:
        status = os.fstat(standard.fileno()) if path == STANDARD_STREAM else os.stat(path)
    except OSError:
        return by_name
    if not stat.S_ISREG(status.st_mode):
        return None
    # Some network drives on Windows give every file the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else by_name


def _check_writable(path: str) -> None:
    final = Path(os.path.realpath(path))
    if final.is_dir() or path.endswith(("/", os.sep)):
        raise OSError(errno.EISDIR, "this is a folder; name a file", path)
    if is_stream(path):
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


def _exit(number: int, _: object) -> None:
    """Unwind, so that temporary files are removed."""
    sys.exit(128 + number)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off the signals that end the program until the block is done."""
    received = []
    try:
        with _handling([signal.SIGINT, *_TERMINATIONS], lambda number, _: received.append(number)):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    """A signal that is ignored, as under nohup, stays so."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
