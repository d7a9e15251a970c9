"""Files as text, gzipped or not, in pieces."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from negotop import limits
from negotop.errors import NegotopError

CHUNK = 1 << 20
_GZIP = b"\x1f\x8b"


def decoder() -> io.IncrementalNewlineDecoder:
    """Bytes that are not UTF-8 are spelt out, so that names which differ in them stay apart."""
    return io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("backslashreplace"), translate=True)


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turn the failures of reading a file into one line that names it."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise NegotopError(f"{name}: the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise NegotopError(f"cannot read {name}: {error.strerror or error}") from None


def is_gzip(opening: bytes) -> bool:
    return opening.startswith(_GZIP)


def check_expansion(name: object, packed: int, unpacked: int) -> None:
    if unpacked > limits.GZIP_ALLOWANCE and unpacked > packed * limits.GZIP_RATIO:
        raise NegotopError(f"{name} unpacks to over {limits.GZIP_RATIO} times its size, which no real file does")


def read_blocks(file: BinaryIO, name: object) -> Iterator[bytes]:
    """The bytes of an open file from its start, unpacked if they are gzipped."""
    with reading(name):
        file.seek(0)
        packed = is_gzip(file.read(2))
        file.seek(0)
        stream = gzip.GzipFile(fileobj=file) if packed else file
        size = 0
        while block := stream.read(CHUNK):
            size += len(block)
            check_expansion(name, file.tell(), size)
            yield block


def read_chunks(path: Path, most: int) -> Iterator[str]:
    decode = decoder().decode
    size = 0
    with reading(path), path.open("rb") as file:
        for block in read_blocks(file, path):
            if (size := size + len(block)) > most:
                raise NegotopError(f"{path} is larger than {most // limits.MB:,} MB")
            if b"\0" in block[:64]:
                raise NegotopError(f"{path} is binary or UTF-16; save it as UTF-8")
            yield decode(block)
    yield decode(b"", final=True)


def read_text(path: Path) -> str:
    return "".join(read_chunks(path, limits.SMALL_FILE))
