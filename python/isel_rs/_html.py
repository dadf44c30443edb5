"""Blocks as one HTML page that loads nothing and runs nothing."""

import base64
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

from isel_rs._blocks import Block, Code, Grid
from isel_rs._text import printable

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff;
       max-width: 72rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
p { margin: .4rem 0 }
pre { background: #f3f5f7; padding: .6rem .8rem; margin: .4rem 0 .8rem; white-space: pre-wrap }
img { max-width: 100% }
.scroll { overflow-x: auto }
.note { color: #555; font-size: .85rem }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; text-align: right; white-space: pre;
         border-bottom: 1px solid #e4e4e4 }
thead th { border-bottom: 2px solid #888 }
th:first-child { text-align: left }
tr.minor, tr.minor th { color: #666; font-weight: normal }
nav { margin: .4rem 0 1rem }
nav a { margin-right: 1.2rem; color: #0b5cad }
.alert { background: #fff4d6; border-left: 4px solid #d99a00; padding: .5rem .8rem; margin: 1rem 0 }
body:has(.cases) { max-width: 100rem }
.cases { font-size: .85rem; overflow-wrap: normal }
.cases tr { background: #fff }
.cases tr > :first-child:not([colspan]) { position: sticky; left: 0; background: inherit }
.cases td { vertical-align: top }
.cases .left { text-align: left }
.cases .prose { text-align: left; white-space: normal; min-width: 22rem; overflow-wrap: anywhere }
.cases .caption th { text-align: left; white-space: normal; padding: 1.3rem 0 .2rem; border: 0 }
.cases .caption span { display: block; position: sticky; left: 0;
                       width: fit-content; max-width: 90vw }
.cases .names th { color: #555; font-size: .8rem; font-weight: normal; border-color: #888 }
.cases .lead { background: #eef3f9 }
.cases .same { color: #767676 }
.cases .marked { color: #a3200f; font-weight: 600 }
"""


@dataclass(frozen=True)
class Image:
    title: str
    svg: bytes


@dataclass(frozen=True)
class Alert:
    text: str


@dataclass(frozen=True)
class TableOfContents:
    """Links to the page's `Cases`."""

    titles: Sequence[str]


Side = Literal["left", "right", "prose"]


@dataclass(frozen=True)
class Column:
    name: str
    side: Side = "left"


@dataclass(frozen=True)
class Cell:
    text: str
    style: Literal["", "same", "marked"] = ""


@dataclass(frozen=True)
class Case:
    """A row, followed by those to compare it with."""

    caption: str
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Cases:
    """Small tables with the same columns. Only a column of prose wraps."""

    title: str
    note: str
    columns: Sequence[Column]
    cases: Sequence[Case]


Part = Block | Image | Alert | TableOfContents | Cases


def page(title: str, blocks: Iterable[Part]) -> str:
    body = "\n".join(map(_html, blocks))
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{_text(title)}</title>
<style>{_STYLE}</style>
</head>
<body>
<h1>{_text(title)}</h1>
{body}
</body>
</html>
"""


def _text(value: str) -> str:
    return escape(printable(value))


def _html(block: Part) -> str:
    if isinstance(block, str):
        return f"<p>{_text(block)}</p>"
    if isinstance(block, Code):
        return f"<pre><code>{escape(block.text)}</code></pre>"
    if isinstance(block, Alert):
        return f'<p class="alert">{_text(block.text)}</p>'
    if isinstance(block, TableOfContents):
        links = (f'<a href="#{_anchor(each)}">{_text(each)}</a>' for each in block.titles)
        return f"<nav>{' '.join(links)}</nav>"
    title = _text(block.title)
    if isinstance(block, Cases):
        return f'<h2 id="{_anchor(block.title)}">{title}</h2>\n{_cases(block)}'
    if isinstance(block, Grid):
        return f"<h2>{title}</h2>\n{_table(block)}"
    data = base64.b64encode(block.svg).decode()
    return f'<h2>{title}</h2>\n<img alt="{title}" src="data:image/svg+xml;base64,{data}">'


def _table(grid: Grid) -> str:
    header = "".join(f'<th scope="col">{_text(cell)}</th>' for cell in grid.header)
    rows = "\n".join(map(_row, grid.rows))
    return (
        f'<div class="scroll"><table>\n<thead><tr>{header}</tr></thead>\n<tbody>\n{rows}\n'
        f'</tbody></table></div>\n<p class="note">{_text(grid.note)}</p>'
    )


def _row(row: Sequence[str]) -> str:
    opening = '<tr class="minor">' if row[0].startswith(" ") else "<tr>"
    cells = "".join(f"<td>{_text(cell)}</td>" for cell in row[1:])
    return f'{opening}<th scope="row">{_text(row[0])}</th>{cells}</tr>'


def _anchor(title: str) -> str:
    return re.sub(r"[^a-z]+", "-", title.lower())


def _cases(block: Cases) -> str:
    """One table, so that the columns line up. Each case repeats their names.

    A wide one scrolls with the page, since a scroll bar of its own would be screens away.
    """

    def cells(tag: str, row: Iterable[Cell]) -> str:
        return "".join(
            f'<{tag} class="{f"{column.side} {cell.style}".strip()}">{_text(cell.text)}</{tag}>'
            for cell, column in zip(row, block.columns, strict=True)
        )

    names, bodies = cells("th", (Cell(each.name) for each in block.columns)), []
    for case in block.cases:
        lead, *others = (cells("td", row) for row in case.rows)
        bodies += [
            f'<tbody><tr class="caption"><th colspan="{len(block.columns)}">'
            f"<span>{_text(case.caption)}</span></th></tr>",
            f'<tr class="names">{names}</tr>',
            f'<tr class="lead">{lead}</tr>',
            *(f"<tr>{row}</tr>" for row in others),
            "</tbody>",
        ]
    table = "\n".join(['<table class="cases">', *bodies, "</table>"])
    return f'<p class="note">{_text(block.note)}</p>\n{table}'
