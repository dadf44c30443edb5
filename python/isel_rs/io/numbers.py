"""Numbers as people write them: decimal commas, grouped digits, a unit in every cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from isel_rs.io.strings import Mask, matches

OTHER_MARK = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{OTHER_MARK[mark]} '’]\d{{3}})+"
    if mark == ".":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    return rf"(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"


_DIGITS = f"(?:{_pattern('.')}|{_pattern(',')})"
NUMBER = f"[+-]?{_DIGITS}"
# Only these letters are a unit without a space before them. Others suggest a code, like 12A.
_UNIT = r" ?[%\p{Sc}]| ?°[CF]?| [\pL/]{1,6}[23]?|[kmc]?[gml]|m?s"
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|INR|Rs\.?|kr\.?) ?"


def is_number(cells: pa.Array, mark: str | None = None) -> Mask:
    """Which cells are numbers with this decimal mark, or with either."""
    return matches(cells, f"[+-]?{_pattern(mark)}" if mark else NUMBER)


def is_quantity(cells: pa.Array) -> Mask:
    """Which cells are numbers, or would be but for a unit or an accountant's minus."""
    return matches(cells, rf"[(+-]?(?:{_CURRENCY})?-?{_DIGITS}(?:{_UNIT})?[-)]?")


def normalized(cells: pa.Array) -> pa.Array:
    """`cells` with ordinary digits, spaces and minus signs."""
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    # Normalising would turn 5², a number with a footnote, into 52.
    marked = pc.replace_substring_regex(cells, r"(\d)\p{No}", r"\1^")
    return pc.replace_substring(pc.utf8_normalize(marked, "NFKC"), "−", "-")


def without_unit(cells: pa.Array, any_letters: bool) -> pa.Array:
    """`cells` less their unit, if every number among them has the same one."""
    unit = _UNIT + (r"|[\pL/]{1,6}" if any_letters else "")
    # Before fractions, any non-ASCII character is a currency, as in р5.50.
    currency = _CURRENCY + (r"|[^\x00-\x7f]" if matches(cells, r".*\d[.,]\d+").any() else "")
    quantity = rf"^(?P<a>[+-]?)(?P<b>{currency})?(?P<c>-?{_DIGITS})(?P<d>{unit})?$"
    cells = cells.cast(pa.string())
    sign, before, number, after = pc.extract_regex(cells, quantity).flatten()
    units = pc.unique(pc.binary_join_element_wise(before, after, "").drop_null())
    bare = pc.coalesce(pc.binary_join_element_wise(sign, number, ""), cells)
    return bare if len(units) == 1 else cells


def mark_shown(cells: pa.Array) -> str | None:
    """The decimal mark that most of the unambiguous numbers have; None if there are none."""
    point, comma = is_number(cells, "."), is_number(cells, ",")
    return None if (point == comma).all() else "." if point.sum() >= comma.sum() else ","


def usual_mark(cells: pa.Array, delimiter: str) -> str | None:
    """The one decimal mark that a file's numbers show, or that goes with its delimiter."""
    point, comma = is_number(cells, "."), is_number(cells, ",")
    if (point != comma).any():
        return "." if (point >= comma).all() else "," if (point <= comma).all() else None
    return None if delimiter == ";" or matches(cells, ".*,.*").any() else "."


def to_floats(cells: pa.Array, mark: str) -> NDArray[np.float64]:
    """The value of each cell; NaN where it is not a finite number."""
    valid = pc.if_else(is_number(cells, mark), cells, None)
    ungrouped = pc.replace_substring_regex(valid, f"[{OTHER_MARK[mark]} '’]", "")
    values = np.array(pc.replace_substring(ungrouped, ",", ".").cast(pa.float64()), np.float64)
    values[np.isinf(values)] = np.nan
    return values
