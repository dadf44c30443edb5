"""The values of flags, parsed from their text. Each function is a `type` for argparse."""

from __future__ import annotations

import argparse
import json
import math
from decimal import Decimal
from typing import Any

_WORDS = {"true": True, "false": False, "none": None}


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def distance(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a distance of 0 or more, such as 0.05")
    return value


def recall(text: str) -> float:
    value = _value(text)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not above 0 and at most 1, such as 0.95")
    return float(value)


def fraction(text: str) -> float:
    """25% or 0.25."""
    try:
        value = float(Decimal(text[:-1]) / 100 if text.endswith("%") else text)
    except (ValueError, ArithmeticError):
        value = 0.0
    if not 0 < value <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 25% or 0.25")
    return value


def column_name(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise argparse.ArgumentTypeError(f"{text!r} is not a name for a column, such as weight")
    return text


def size(text: str) -> int | float | str:
    """A count, a share, "auto" or "balanced"."""
    if text in ("auto", "balanced"):
        return text
    if text.isdecimal() and int(text) > 0:
        return int(text)
    try:
        return fraction(text)
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a count such as 500, a share such as 5% or 0.05, auto or balanced"
        ) from None


def delimiter(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)


def setting(text: str) -> tuple[str, Any]:
    """NAME=VALUE, where the value is a number, true, false, none, JSON, or else text."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE, such as n_neighbors=5")
    return name.replace("-", "_"), _value(value)


def _value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for parse in (json.loads, float):
        try:
            return parse(text)
        except (ValueError, RecursionError):
            continue
    if text.startswith(("[", "{")):
        raise argparse.ArgumentTypeError(
            f"""{text!r} is not JSON. Write a list as '["a", "b"]', and pairs as '{{"a": 2}}'"""
        )
    return text
