"""What the user reads in the terminal."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterable
from dataclasses import fields

from isel_rs.io.options import ReadOptions

_OPTIONS = "|".join(["target", *(field.name for field in fields(ReadOptions))])


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def with_flags(message: str) -> str:
    """A reader's message, with `header=0` worded as --header 0."""

    def flag(option: re.Match[str]) -> str:
        return f"--{option[1].replace('_', '-')} {option[2] or ''}".rstrip()

    return re.sub(f"`({_OPTIONS})(?:=([^`]+))?`", flag, message)


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    say(f"note: {with_flags(str(message))}")


def command_line(words: Iterable[str]) -> str:
    """A command that can be pasted into this system's shell."""
    return " ".join(map(_quoted_for_windows if sys.platform == "win32" else shlex.quote, words))


def _quoted_for_windows(word: str) -> str:
    """cmd knows no single quotes, and `list2cmdline` would leave characters such as & bare."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # A backslash is literal, except before a quote.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', r"\"")
    return f'"{escaped}"'
