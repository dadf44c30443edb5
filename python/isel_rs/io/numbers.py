"""Numbers as people write them: decimal commas, grouped digits, a unit in every cell."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
OTHER_MARK = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{OTHER_MARK[mark]} '’]\d{{3}})+"
    if mark == ".":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    return rf"(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"


_DIGITS = f"(?:{_pattern('.')}|{_pattern(',')})"
# Other letters straight after digits are likelier a code, like 12A, than a unit.
_UNIT = r" ?[%\p{Sc}]| ?°[CF]?| [\pL/]{1,6}[23]?|[kmc]?[gml]|m?s"
_QUANTITY = rf"^(?P<sign>[+-]?)(?P<before>\p{{Sc}} ?)?(?P<number>-?{_DIGITS})(?P<after>UNIT)?$"


def matches(cells: pa.Array, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def is_number(cells: pa.Array, mark: str | None = None) -> Mask:
    """Which cells are numbers with this decimal mark, or with either."""
    return matches(cells, "[+-]?" + (_pattern(mark) if mark else _DIGITS))


def is_quantity(cells: pa.Array) -> Mask:
    """Which cells are numbers, or would be but for a unit or an accountant's minus."""
    return matches(cells, rf"[(+-]?(?:\p{{Sc}} ?)?-?{_DIGITS}(?:{_UNIT})?[-)]?")


def is_accountants(cells: pa.Array) -> Mask:
    """Which cells are negative numbers written (5) or 5-."""
    return matches(cells, rf"\({_DIGITS}\)|{_DIGITS}-")


def without_unit(cells: pa.Array, any_letters: bool) -> pa.Array:
    """`cells` less their unit, if every number among them has the same one."""
    unit = _UNIT + (r"|[\pL/]{1,6}" if any_letters else "")
    parts = pc.extract_regex(cells, _QUANTITY.replace("UNIT", unit))
    sign, before, number, after = parts.flatten()
    units = pc.unique(pc.binary_join_element_wise(before, after, "").drop_null())
    if len(units) != 1:
        return cells
    return pc.coalesce(pc.binary_join_element_wise(sign, number, ""), cells)


def mark_shown(cells: pa.Array) -> str | None:
    """The decimal mark that most of the unambiguous numbers have; None if there are none."""
    point, comma = is_number(cells, "."), is_number(cells, ",")
    if (point == comma).all():
        return None
    return "." if point.sum() >= comma.sum() else ","


def to_floats(cells: pa.Array, mark: str) -> NDArray[np.float64]:
    """The value of each cell; NaN where it is not a finite number."""
    valid = pc.if_else(is_number(cells, mark), cells, None)
    ungrouped = pc.replace_substring_regex(valid, f"[{OTHER_MARK[mark]} '’]", "")
    values = np.array(pc.replace_substring(ungrouped, ",", ".").cast(pa.float64()), np.float64)
    values[np.isinf(values)] = np.nan
    return values


def to_integers(cells: pa.Array) -> NDArray[np.int64]:
    """The value of each cell, all of which are digits after at most a sign."""
    return np.asarray(pc.ascii_ltrim(cells, "+").cast(pa.int64()))
