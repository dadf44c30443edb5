"""An argument parser whose errors are short and suggest what was meant."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from isel_rs._messages import suggestion

if TYPE_CHECKING:
    Subparsers = argparse._SubParsersAction["Parser"]


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # With abbreviations, a new flag could break somebody's script.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        if wrong := re.search(r"invalid choice: '(.*)' \(choose from (.*)\)", message):
            choices = wrong[2].replace("'", "").split(", ")
            message += "." + suggestion(wrong[1], choices)
        self.exit(2, f"{self.prog}: error: {message}\nSee: {self.prog} --help\n")

    def parse_known_args(self, args: Sequence[str] | None = None, namespace: Any = None) -> Any:  # type: ignore[override]
        # Refused here, where the subcommand's own flags are known.
        parsed, unknown = super().parse_known_args(args, namespace)
        if unknown:
            flags = [flag for action in self._actions for flag in action.option_strings]
            wrong = next((word for word in unknown if word.startswith("-")), unknown[0])
            self.error(f"unknown argument {wrong!r}.{suggestion(wrong.split('=')[0], flags)}")
        return parsed, unknown


class ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from isel_rs._core import __version__

        print("isel", __version__)
        parser.exit()
