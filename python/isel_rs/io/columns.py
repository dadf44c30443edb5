"""What a column of text cells holds: numbers, dates, booleans or categories."""

import unicodedata
from collections.abc import Callable
from functools import cached_property
from math import isclose
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from isel_rs.io import dates, numbers
from isel_rs.io.errors import ReadError, note
from isel_rs.io.options import ReadOptions
from isel_rs.io.source import Kind
from isel_rs.io.strings import CODED, Mask, matches

# These mean missing only in a numeric column. In a column of words they may be categories.
_MISSING_AMONG_NUMBERS = r"(?i:none|na|-?nan|n/a)|\."
_ACCOUNTANTS = r"\([\d.,' ]+\)|[\d.,' ]+-"
# Cells like PC 17599, V57.1 or 85123A make a column nominal. 12b and 10-20 are weaker evidence.
_CODE = r"\p{Lu}(?:[^a-z:][^:]*)?[ .]\d{3,}|\pL{1,3}[-/]?\d[\d.]*\pL?|\d{3,}\p{Lu}{1,2}"
_MAYBE_CODE = r"[\dA-Z][\dA-Z /-]*(?:\d|[A-Z]{2})|\d+[a-dA-D]"
# More distinct numbers than this are measurements, not codes such as 2, 4 and "more".
_MOST_CODES = 10
# A word or a spelling in no more than this share of the cells is taken for a typo.
_RARE = 0.05
# If this many cells at the top all differ, as timestamps do, looking for repeats does not pay.
_DISTINCT = 2_000


class Column:
    """A column of text, dictionary-encoded so that each distinct spelling is judged once."""

    def __init__(self, cells: Any, place: Callable[[int], str], options: ReadOptions) -> None:
        self._place, self._options = place, options
        if cells.type != CODED and len(pc.unique(cells[:_DISTINCT])) == _DISTINCT:
            self.codes, spellings = np.arange(len(cells), dtype=np.int32), cells.combine_chunks()
        else:
            coded = cells.dictionary_encode().combine_chunks()
            self.codes, spellings = np.asarray(coded.indices), coded.dictionary
        #: Row i is spelled `spellings[codes[i]]`, or is missing where its code is -1.
        self.spellings = pc.utf8_trim_whitespace(spellings)
        is_missing = pc.is_in(self.spellings, pa.array(options.missing_marks))
        if is_missing.true_count or self.spellings != spellings:
            coded = pc.if_else(is_missing, None, self.spellings).dictionary_encode()
            self.codes = np.asarray(coded.indices.fill_null(-1))[self.codes]
            self.spellings = coded.dictionary
        self.counts = np.bincount(self.codes + 1, minlength=len(self.spellings) + 1)[1:]

    def read(self, name: str, kind: Kind, usual_mark: str | None) -> pd.Series:
        """The values. `usual_mark` is the decimal mark where the cells do not show theirs."""
        self._name, spellings, first = name, self.spellings, self.spellings[:200]
        if kind == "nominal":
            return self._categories(spellings)
        if kind == "auto" and self._options.date_format:
            given = dates.by_format(spellings.to_pylist(), self._options.date_format).to_numpy()
            if self._mostly(~np.isnat(given)):
                return self._dates(given)
        # ASCII text without digits skips the patterns below, which are slow to compile.
        is_wordy = not any(matches(each, r"(?s).*[^ -/:-~].*").any() for each in (first, spellings))
        if kind != "numeric" and len(first) and is_wordy:
            return self._words()
        if kind != "numeric" and self._mostly(matches(first, dates.PATTERN)):
            return self._dates(dates.parse(spellings))
        if kind == "numeric" or self._is_numeric(kind):
            values = self._numbers(usual_mark, strict=kind != "numeric")
            if kind == "class" and self._merges_codes(values):
                return self._categories(spellings)
            return self._spread(values)
        if matches(first, dates.CLOCK).all() and matches(spellings, dates.CLOCK).all():
            return self._spread(dates.to_durations(spellings))
        return self._words()

    def _words(self) -> pd.Series:
        if len(self.spellings) < 99 and matches(self.spellings, "(?i:true|false)").all():
            truth = matches(self.spellings, "(?i:true)")
            return self._spread(truth if self.codes.min() >= 0 else pd.array(truth, "boolean"))
        return self._categories(self._without_slips())

    def ends_in_sum(self, usual_mark: str | None) -> bool:
        mark = numbers.mark_shown(self._plain) or usual_mark or "."
        values = np.nan_to_num(np.append(numbers.to_floats(self._plain, mark), 0))
        terms, total = list(filter(None, values[self.codes[:-1]].tolist())), values[self.codes[-1]]
        return len(terms) > 1 and bool(total) and isclose(sum(terms), total, rel_tol=1e-3)

    @cached_property
    def _plain(self) -> pa.Array:
        """The spellings with ordinary digits, spaces and minus signs, and without a shared unit."""
        plain = numbers.normalized(self.spellings)
        is_bare = numbers.is_number(plain).all()
        return plain if is_bare else numbers.without_unit(plain, len(plain) > _MOST_CODES)

    @cached_property
    def _gaps(self) -> Mask:
        return matches(self._plain, _MISSING_AMONG_NUMBERS)

    def _is_numeric(self, kind: Kind) -> bool:
        """Whether the column is meant to hold numbers, despite any typos in it."""
        if not matches(self.spellings, r"(?s)[^A-Za-z]?(?:\pL{1,3}[\p{Sc}. ])?\PL{0,3}\pN.*").any():
            return not len(self.spellings)
        if pc.all(pc.ascii_is_decimal(self.spellings)).as_py():
            # Digits padded to one width, like 007, or too many to be a quantity, are codes.
            widths = np.asarray(pc.binary_length(self.spellings))
            is_padded = widths.min() == widths.max() and matches(self.spellings, r"0\d+").any()
            return not (is_padded or widths.min() > 18)
        plain, figures = self._plain, numbers.is_number(self._plain)
        is_word = ~figures & ~self._gaps
        words, half = plain.filter(is_word), is_word.sum() / 2
        if figures.any() and matches(words, _ACCOUNTANTS).all():
            return True
        are_names = kind == "class" and len(words) and self.counts[is_word].min() > 1
        if are_names or matches(words, _CODE).sum() > max(2, half):
            return False
        has_fractions = matches(plain, r"-?\d+[.,]\d*[1-9]\d*").any()
        n_quantities = numbers.is_quantity(plain).sum()
        is_rare = self.counts[is_word].sum() <= max(1, _RARE * self.counts.sum())
        if has_fractions or matches(words, _MAYBE_CODE).sum() < max(2, half):
            is_usual = self._mostly(figures) and (is_rare or has_fractions)
            if is_usual or n_quantities > max(_MOST_CODES, len(plain) / 2):
                return True
        if kind == "auto" and self._mostly(figures):
            note(
                f"{self._cite(is_word)} is among numbers, so the column is read as categories. "
                "Name it in `nominal` or `numeric` to settle that"
            )
        return False

    def _merges_codes(self, values: Any) -> bool:
        """Whether one number would join two labels, such as 250.1 and 250.10. 1.0 is just 1."""
        idle = r"^\+" if (values % 1 > 0).any() else r"^\+|[.,]0*$"
        names = pc.replace_substring_regex(self._plain.filter(~self._gaps), idle, "")
        return len(pc.unique(names)) > len(np.unique(values[~self._gaps]))

    def _mostly(self, chosen: Mask) -> bool:
        """Whether most cells have a chosen spelling. `chosen` may cover only the first few."""
        return bool(2 * (counts := self.counts[: len(chosen)])[chosen].sum() > counts.sum())

    def _cite(self, chosen: Mask) -> str:
        """The first cell with one of these spellings, which are numbered as they first occur."""
        code = int(np.argmax(chosen))
        place = self._place(int(np.argmax(self.codes == code)))
        return f"{place}: {self.spellings[code].as_py()[:60]!r} in column {self._name!r}"

    def _spread(self, by_spelling: Any) -> pd.Series:
        values = pd.Series(by_spelling, copy=False).values
        return pd.Series(pd.api.extensions.take(values, self.codes, allow_fill=True), copy=False)

    def _numbers(self, usual_mark: str | None, strict: bool) -> Any:
        plain = self._plain
        if self.codes.min() >= 0 and matches(plain, r"[+-]?\d{1,18}").all():
            return np.asarray(pc.ascii_ltrim(plain, "+").cast(pa.int64()))
        mark = self._options.decimal or numbers.mark_shown(plain) or usual_mark
        values = numbers.to_floats(plain, mark or ".")
        if mark is None and (unclear := abs(values - numbers.to_floats(plain, ",")) > 0).any():
            raise ReadError(
                f"{self._cite(unclear)} may have a decimal mark or a thousands mark. "
                "Give `decimal='.'` or `decimal=','`"
            )
        if strict and (stray := np.isnan(values) & ~self._gaps).any():
            more = self.counts[stray].sum() - 1
            raise ReadError(
                f"{self._cite(stray)} is not a number like the others"
                f"{f' (nor are {more:,} more cells)' if more else ''}. Correct it, or name the "
                "column in `numeric` (such cells are then missing), `nominal` or `ignore`"
            )
        return values

    def _dates(self, instants: Any) -> pd.Series:
        if instants is None:
            raise ReadError(
                f"{self._cite(matches(self.spellings, dates.PATTERN))} may have the day or the "
                "month first. Give a `date_format` such as %d/%m/%Y"
            )
        if np.isnat(instants).any():
            raise ReadError(
                f"{self._cite(np.isnat(instants))} is not a date like the others. Correct it, "
                "give a `date_format`, or name the column in `nominal` or `ignore`"
            )
        return self._spread(instants)

    def _categories(self, by_spelling: pa.Array) -> pd.Series:
        return self._spread(by_spelling.to_pandas().astype("category"))

    def _without_slips(self) -> pa.Array:
        """Each spelling's category: a rare "Red" or "red." among many "red" is "red"."""
        spellings, counts = self.spellings, self.counts
        if numbers.normalized(spellings) is not spellings:
            # Composed and decomposed accents are one spelling, and so are both kinds of space.
            same = (unicodedata.normalize("NFC", each) for each in spellings.to_pylist())
            spellings = pa.array([each.replace("\xa0", " ") for each in same])
        folded = pc.utf8_rtrim(pc.utf8_lower(numbers.normalized(spellings)), ".")
        groups = np.asarray(folded.dictionary_encode().indices)
        if groups.max() + 1 == len(groups):
            return spellings
        order = np.argsort(-counts, kind="stable")
        usual = order[np.unique(groups[order], return_index=True)[1]][groups]
        slips = (counts <= np.maximum(1, _RARE * counts[usual])) & (counts[usual] > 2)
        # In codes of a letter or two, case tends to mean something.
        slips &= np.asarray(pc.utf8_length(folded)) > 2
        if (slips := slips & np.asarray(pc.not_equal(spellings, spellings.take(usual)))).any():
            more = f", and {slips.sum() - 1} more spellings likewise" if slips.sum() > 1 else ""
            note(
                f"{self._cite(slips)} is read as {spellings[usual[slips.argmax()]].as_py()!r}"
                f"{more}. Naming the column in `nominal` keeps spellings apart"
            )
        return pc.if_else(slips, spellings.take(usual), spellings)
