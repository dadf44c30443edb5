"""Plain text for people to read."""

from collections.abc import Sequence

#: How text begins that a spreadsheet would run as a formula.
FORMULA = r"\s*[=+\-@＝＋－＠]|[\t\r]"


def printable(value: object) -> str:
    """A user's text, with line breaks and terminal codes spelled out."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(value))


def shortened(value: object, most: int = 60) -> str:
    text = str(value)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def aligned(rows: Sequence[Sequence[str]], sides: str) -> str:
    """Rows as columns of text; `sides` has a `<` or a `>` for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)
        ).rstrip()
        for row in rows
    )
