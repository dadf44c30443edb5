"""Arrays to and from the bytes of `.npy` and `.npz` files. Nothing is ever unpickled."""

import io
import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import IO, Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from isel_rs._tables.expansion import excess
from isel_rs.io.errors import ReadError

# NumPy parses a header as Python source, and lets the parser's errors through.
_BAD_HEADER = (ValueError, TypeError, IndexError, OverflowError, SyntaxError, TokenError)
_BAD_ARCHIVE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
# NumPy refuses a header of over 10,000 characters, but only after reading all of it.
_MOST_HEADER_BYTES = 2**20


def is_array(data: bytes) -> bool:
    return data.startswith(npy.MAGIC_PREFIX)


def is_archive(data: bytes) -> bool:
    """Whether it is a ZIP archive whose first member is an array."""
    name = data[30 : 30 + int.from_bytes(data[26:28], "little")]
    return data.startswith(b"PK\3\4") and name.endswith(b".npy")


def read_array(data: bytes) -> NDArray[Any]:
    with _reading():
        return _read(io.BytesIO(data), len(data), "the array")


def read_archive(data: bytes) -> tuple[dict[str, NDArray[Any]], int]:
    """The arrays by name, and the ZIP compression method."""
    with _reading(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {each.filename.removesuffix(".npy"): each for each in archive.infolist()}
        total = 0
        for name, member in members.items():
            # zipfile unpacks the other methods without any bound.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ReadError(f"{name!r} is not compressed as numpy.savez_compressed does it")
            total += member.file_size
            if limit := excess(len(data), total):
                raise ReadError(
                    f"up to {name!r}, the arrays unpack to {limit}. If that is right, save them "
                    "with numpy.savez"
                )
        arrays = {
            name: _read(archive.open(member), member.file_size, repr(name))
            for name, member in members.items()
        }
        return arrays, archive.infolist()[0].compress_type


def _read(stream: IO[bytes], size: int, name: str) -> NDArray[Any]:
    """NumPy allocates whatever a header claims, so the claim is checked against `size` first."""
    head = io.BytesIO(stream.read(_MOST_HEADER_BYTES))
    # Version 3 differs from version 2 only in the encoding of the fields' names.
    is_first = npy.read_magic(head) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(head)
    if dtype.hasobject:
        raise ReadError(
            "this holds pickled Python objects, which could run any code if opened. "
            "Save numbers, or text as astype(str)"
        )
    n_bytes = size - head.tell()
    if min(shape, default=0) < 0 or math.prod(shape) * max(1, dtype.itemsize) > n_bytes:
        raise ValueError(f"{name} claims the shape {shape} of {dtype}, but has {n_bytes:,} bytes")
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except ReadError:
        raise
    except (*_BAD_HEADER, *_BAD_ARCHIVE) as error:
        if "max_header_size" in str(error):
            raise ReadError(
                "the header is over NumPy's limit of 10,000 characters. Save a structured array "
                "with so many fields as Parquet"
            ) from None
        raise ReadError(f"this NumPy file is damaged or cut short: {error}") from None


def write_array(array: NDArray[Any], stream: IO[bytes]) -> None:
    # NumPy asks a real file for its position, and a pipe has none.
    buffer = io.BytesIO()
    npy.write_array(buffer, array, allow_pickle=False)
    stream.write(buffer.getbuffer())


def write_archive(
    arrays: Iterable[tuple[str, NDArray[Any]]], compression: int, stream: IO[bytes]
) -> None:
    # Writing a ZIP archive seeks backwards, which a pipe does not allow.
    whole = io.BytesIO()
    with zipfile.ZipFile(whole, "w") as archive:
        for name, array in arrays:
            member = zipfile.ZipInfo(f"{name}.npy")
            member.compress_type = compression
            with archive.open(member, "w", force_zip64=True) as file:
                npy.write_array(file, array, allow_pickle=False)
    stream.write(whole.getbuffer())
