"""gzip, zstd and bzip2."""

import io
import re
from collections.abc import Callable
from typing import BinaryIO

import pyarrow as pa

from isel_rs._tables.expansion import excess
from isel_rs.io.errors import ReadError

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
}
_BLOCK_BYTES = 2**22


def decompressed(data: bytes) -> bytes:
    """The content of a compressed file, or else the file itself."""
    for codec, signature in _SIGNATURES.items():
        if re.match(signature, data):
            try:
                return _unpacked(data, codec)
            except OSError as error:
                raise ReadError(f"this {codec} file is damaged or cut short: {error}") from None
    return data


def _unpacked(data: bytes, codec: str) -> bytes:
    """The limit goes by the bytes read so far, so that endless content is refused early."""
    packed, content = pa.BufferReader(data), io.BytesIO()
    stream = pa.CompressedInputStream(packed, codec)
    while content.write(stream.read(_BLOCK_BYTES)):
        if limit := excess(packed.tell(), content.tell()):
            raise ReadError(
                f"the first {packed.tell():,} bytes of this {codec} file unpack to at least "
                f"{limit}. If that is right, unpack it first"
            )
    return content.getvalue()


def write_compressed(write: Callable[[BinaryIO], None], codec: str, stream: BinaryIO) -> None:
    # Arrow closes what it compresses into, and `stream` is the caller's to close.
    plain, packed = io.BytesIO(), pa.BufferOutputStream()
    write(plain)
    with pa.CompressedOutputStream(packed, codec) as packer:
        packer.write(plain.getbuffer())
    stream.write(packed.getvalue())
