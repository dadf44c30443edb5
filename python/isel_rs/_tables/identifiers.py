"""Columns that only tell rows apart, and so give the class away in a table sorted by it.

A column is judged by its name and its values, never by their order or by the labels: a running
number and a measurement that the table is sorted by rise alike.
"""

import math
import re
from collections.abc import Hashable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isel_rs._tables.cells import kind_of_type
from isel_rs._tables.columns import Mask
from isel_rs._tables.containers import Coded, Column, Plain

LEAST_ROWS = 50
"""A column with fewer rows is not an identifier on the evidence of its values alone."""
_LEAST_ROWS_IF_NAMED = 10
# Fewer keys than this, with repeats, are the codes of a category, such as a shop.
_LEAST_KEYS = 30

# The share of a column's values that must be distinct.
_DISTINCT = 0.9
_DISTINCT_IF_RUNNING = 0.4
_DISTINCT_IF_KEY = 0.1

# These match a name as lower-case words.
_NUMBERED = (
    "account|case|client|customer|employee|invoice|item|loan|member|order|participant|patient"
    "|person|policy|product|rec|record|respondent|sample|student|subject|ticket|transaction|user"
)
# pandas, Arrow, Dask and R give these names to a saved index.
_SAVED_INDEX = r"unnamed( \d+)+|(index )?level \d+|null dask index|row ?names?"
_KEY = re.compile(
    rf"(.* )?(id|uid|uuid|guid|rowid|identifier)|id( .+|\d+)|{_SAVED_INDEX}"
    rf"|({_NUMBERED}) ?(id|key|ref|no|nr|(code )?(num|number))|customer|patient"
)
_COUNTER = re.compile(
    r"|index|key|pk|row|serial|case|record|subject|ref|code|num|number|(.* )?(idx|no|nr)"
    rf"|(row|serial|line|ref|reference|old|orig|original|{_NUMBERED}) ?(number|num|index)"
)
# What our reader, Spark and readr call a blank first header, and a blank second one.
_BLANK_HEADERS = {"column_1": "column_2", "_c0": "_c1", "...1": "...2"}

# Chinese, Japanese and Thai put no spaces between words. A code has fewer such letters than this.
_NON_LATIN_LETTER = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")
_LEAST_NON_LATIN_LETTERS = 5

# No rule that judges text counts words beyond this.
_MOST_COUNTED_WORDS = 5
_LONGEST_UNABRIDGED = 32

# Pairs of values within this many typical gaps show how dense the values are.
_WINDOW_GAPS = 8
# Values are dense if the typical gap is at most this many steps.
_DENSE_GAP = 4


def least_distinct_share(names: Sequence[Hashable], position: int) -> float:
    """A column with a smaller share of distinct values is no identifier, whatever they are."""
    return _DISTINCT_IF_KEY if _KEY.fullmatch(_words(names, position)) else _DISTINCT_IF_RUNNING


def is_identifier(column: Column, names: Sequence[Hashable], position: int) -> bool:
    """Whether it is distinct text, a running number, or whole numbers named as an identifier."""
    words = _words(names, position)
    is_key, is_named = bool(_KEY.fullmatch(words)), _is_named(words)
    least_rows = _LEAST_ROWS_IF_NAMED if is_named else LEAST_ROWS
    if isinstance(column, Coded):
        codes = column.codes[column.codes >= 0]
        kinds = {kind_of_type(cell_type) for cell_type in set(map(type, column.distinct))}
        if kinds != {"number"}:
            is_distinct = _tells_rows_apart(len(column.distinct), len(codes), is_key)
            return is_distinct and len(codes) >= least_rows and kinds == {"nominal"}
        numbers = np.array(column.distinct)
        try:
            column = Plain((numbers.astype(float) if numbers.dtype == object else numbers)[codes])
        except (TypeError, ValueError, OverflowError):
            return False

    share = least_distinct_share(names, position)
    offsets = _sorted_offsets(column, share)
    n_distinct = int(np.count_nonzero(np.diff(offsets))) + 1
    if len(offsets) < least_rows or n_distinct < share * len(offsets):
        return False
    if is_named and _tells_rows_apart(n_distinct, len(offsets), is_key):
        return True
    return len(offsets) >= LEAST_ROWS and _is_running_number(offsets)


def is_free_text(column: Column, names: Sequence[Hashable], position: int) -> bool:
    """Whether it is text that says something, unlike a key or a code such as C00123."""
    words = _words(names, position)
    if not isinstance(column, Coded) or _KEY.fullmatch(words):
        return False
    # A counter's name proves less than a key's: `subject` and `case` may hold sentences.
    least_words = 3 if _COUNTER.fullmatch(words) else 2
    n_texts = sum(_is_text(value, least_words) for value in column.distinct)
    return 2 * n_texts > len(column.distinct)


def _is_text(value: Any, least_words: int) -> bool:
    if not isinstance(value, str):
        return False
    if len(value.split(maxsplit=least_words)) >= least_words:
        return True
    return not value.isascii() and len(_NON_LATIN_LETTER.findall(value)) >= _LEAST_NON_LATIN_LETTERS


def abridged(text: str) -> str:
    """A short stand-in that is as distinct as the text, and is judged as it would be."""
    if len(text) <= _LONGEST_UNABRIDGED:
        return text
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()
    letters = [] if text.isascii() else _NON_LATIN_LETTER.findall(text)
    n_words = len(text.split(maxsplit=_MOST_COUNTED_WORDS - 1))
    return digest + "".join(letters[:_LEAST_NON_LATIN_LETTERS]) + " ." * (n_words - 1)


def apart_from_a_grid(found: Mask, nominal: Mask, names: Sequence[Hashable] | None) -> Mask:
    """Where all columns are running numbers, as in a grid, only a name makes an identifier."""
    if names is None or not found.all() or nominal.any():
        return found
    return np.array([_is_named(_words(names, j)) for j in range(len(names))])


def _is_named(words: str) -> bool:
    return bool(_KEY.fullmatch(words) or _COUNTER.fullmatch(words))


def _tells_rows_apart(n_distinct: int, n_values: int, is_key: bool) -> bool:
    """A key may have a few rows to each value, as a customer has orders."""
    has_many_keys = is_key and n_distinct >= max(_LEAST_KEYS, _DISTINCT_IF_KEY * n_values)
    return has_many_keys or n_distinct >= _DISTINCT * n_values


def _words(names: Sequence[Hashable], position: int) -> str:
    name = names[position]
    if not isinstance(name, str):
        return "?"
    if position == 0 and name in _BLANK_HEADERS and _BLANK_HEADERS[name] not in names[1:2]:
        return "unnamed 0"
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return " ".join(re.findall(r"[^\W_]+", spaced))


def _sorted_offsets(column: Plain, distinct_share: float) -> NDArray[np.uint64]:
    """Each value's distance from the least; none unless they are whole and may be so distinct."""
    values, none = column.values, np.empty(0, np.uint64)
    if values.dtype.kind not in "iuf":
        return none
    if column.missing is not None:
        values = values[~column.missing]
    if values.dtype.kind == "f":
        # Nearly every column of measurements is settled by its first cells.
        if (np.floor(values[:64]) < values[:64]).any():
            return none
        values = values[np.isfinite(values)]
        if (np.floor(values) < values).any() or float(np.abs(values).max(initial=0)) >= 2**63:
            return none
        values = values.astype(np.int64)
    if not len(values) or int(values.max()) - int(values.min()) + 1 < distinct_share * len(values):
        return none
    ordered = np.sort(values).astype(np.uint64)  # differences survive the wrapping of negatives
    offsets: NDArray[np.uint64] = ordered - ordered[0]
    return offsets


def _is_running_number(offsets: NDArray[np.uint64]) -> bool:
    """Whether the values repeat or cluster too seldom to be measurements, like serial numbers.

    Measurements fall independently, so they repeat, or nearly so, as often as their density says.
    """
    gaps = np.diff(offsets)
    gaps = gaps[gaps > 0]
    step = np.gcd.reduce(gaps)
    values, gap = (offsets // step).astype(np.float64), int(np.median(gaps // step))
    window = _WINDOW_GAPS * gap
    density = _pairs_within(values, window) / (2 * window + 1)

    def lacks_pairs(radius: int, most_share: float, log_odds: float) -> bool:
        found, expected = _pairs_within(values, radius), density * (2 * radius + 1)
        # This is Chernoff's bound on the lower tail of a Poisson count.
        surprise = expected - found + (found * math.log(found / expected) if found else 0)
        return found <= most_share * expected and surprise >= log_odds

    if gap <= _DENSE_GAP:
        return lacks_pairs(0, 0.6, 10)
    # Sparse values need more evidence, since a measurement's repeats may have been dropped.
    return lacks_pairs(gap // 4, 0.5, 15) or (lacks_pairs(0, 0.5, 20) and _is_evenly_spread(values))


def _pairs_within(ordered: NDArray[Any], radius: int) -> int:
    ends = np.searchsorted(ordered, ordered + radius, side="right")
    return int((ends - np.arange(1, len(ordered) + 1)).sum())


def _is_evenly_spread(ordered: NDArray[Any]) -> bool:
    """Whether the deciles are about equally far apart, unlike those of most measurements."""
    widths = np.diff(np.quantile(ordered, np.linspace(0, 1, 11)))
    return bool(np.sort(widths)[-2] <= 2 * np.median(widths))
