"""A text file as lines that can be written back unchanged."""

import codecs
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

import chardet
import numpy as np
from numpy.typing import NDArray

from isel_rs.io.errors import ReadError
from isel_rs.io.source import Rows
from isel_rs.io.strings import joined, pieces

# Tables have too little prose to tell Windows-1252 from the code pages left out: £5 would be Ł5.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251", "cp1252",
    "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5", "euc_jp", "koi8-r",
)  # fmt: skip


class Text:
    def __init__(self, data: bytes, encoding: str | None) -> None:
        self.encoding = encoding or chardet.detect(
            data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS
        ).get("encoding")
        if self.encoding is None:
            raise ReadError(
                "this is not text, Parquet or NumPy's. Save a workbook as CSV, unpack an archive, "
                "or name the `encoding`"
            )
        try:
            codec = codecs.lookup(self.encoding).name.removesuffix("-sig")
            if codec in ("utf-16", "utf-32"):
                codec += "-be" if data.startswith("\ufeff".encode(f"{codec}-be")) else "-le"
            is_utf8 = codec in ("ascii", "utf-8")
            text = "" if is_utf8 and data.isascii() else data.decode(codec)
            self.utf8 = data if is_utf8 else text.encode()
        except LookupError:
            raise ReadError(f"there is no text encoding called {encoding!r}") from None
        except UnicodeError as error:
            raise ReadError(f"this is not {codec} text ({error}). Name the `encoding`") from None
        #: Where each line begins in `utf8`, and where the last one ends.
        self.bounds = _line_bounds(self.utf8, "utf-8")
        self.lines = pieces(self.utf8, self.bounds)
        self._data, self._codec = data, "utf-8" if is_utf8 else codec
        self._bounds = self.bounds if self.utf8 is data else _line_bounds(data, codec)
        if (nul := self.utf8.find(b"\0")) >= 0:
            place = f"line {self.line_at(nul) + 1}"
            raise ReadError(
                f"{place} has a NUL: the file is damaged or its `encoding` is not {codec}"
            )

    def line(self, number: int) -> str:
        """The line with this number from 0, without its ending."""
        return self.utf8[self.bounds[number] : self.bounds[number + 1]].decode().strip("\ufeff\r\n")

    def line_at(self, offset: int) -> int:
        return int(self.bounds.searchsorted(offset, "right")) - 1

    def write(self, head: int, starts: Rows, stops: Rows, stream: BinaryIO) -> None:
        """Write the file's own bytes for its first `head` lines, then for these spans of lines."""
        stream.write(self._data[: self._bounds[head]])
        spans = pieces(self._data, self._bounds[np.column_stack([starts, stops]).ravel()])
        stream.write(joined(spans.take(2 * np.arange(len(starts)))) if len(starts) else b"")

    def check_writable(self, name: str) -> None:
        try:
            name.encode(self._codec)
        except UnicodeError:
            raise ReadError(f"{name!r} cannot be written in {self.encoding} text") from None

    def write_extended(
        self, lines: Iterable[int], insertions: Mapping[int, tuple[str, str]], stream: BinaryIO
    ) -> None:
        """Write the file's own bytes for these lines, with more text in some.

        `insertions` gives a line's new text, and the end of the line that it goes in front of.
        """
        endings = [each.encode(self._codec) for each in ("\r\n", "\n", "\r", "")]
        stream.write(self._data[: self._bounds[0]])
        for line in lines:
            raw = self._data[self._bounds[line] : self._bounds[line + 1]]
            new, rest = (each.encode(self._codec) for each in insertions.get(line, ("", "")))
            cut = len(raw) - len(next(filter(raw.endswith, endings))) - len(rest)
            stream.write(raw[:cut] + new + raw[cut:])


def _find(units: NDArray[Any], unit: bytes) -> Rows:
    """Where `unit` occurs. It is sought in blocks, so that no mask is as large as the file."""
    value, starts = np.frombuffer(unit, units.dtype)[0], range(0, len(units) + 1, 2**20)
    return np.concatenate([at + np.flatnonzero(units[at : at + 2**20] == value) for at in starts])


def _line_bounds(data: bytes, codec: str) -> Rows:
    feed, back, mark = (each.encode(codec, "ignore") for each in "\n\r\ufeff")
    units = np.frombuffer(data, f"u{len(feed)}")
    ends = _find(units, feed)
    if back in data:
        lone = np.setdiff1d(_find(units, back), ends - 1, assume_unique=True)
        ends = np.sort(np.append(ends, lone), kind="stable")
    ends, start = (ends + 1) * len(feed), len(mark) * data.startswith(mark)
    return np.concatenate([[start], ends[ends < len(data)], [len(data)]])
