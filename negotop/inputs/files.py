"""Files as text, packed or not, in pieces."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from negotop import limits
from negotop.errors import NegotopError

CHUNK = 1 << 20
FITS_THE_CACHE = 1 << 16  # a large dump is read a quarter faster in pieces of this size


class Packing(NamedTuple):
    name: str
    suffix: str
    magic: bytes
    open: Callable[[IO[bytes]], Any]


_PACKINGS = (
    Packing("gzip", ".gz", b"\x1f\x8b", gzip.open),
    Packing("bzip2", ".bz2", b"BZh", bz2.open),
    Packing("xz", ".xz", b"\xfd7zXZ", lzma.open),
)
SUFFIXES = tuple(packing.suffix for packing in _PACKINGS)
MAGIC = max(len(packing.magic) for packing in _PACKINGS)  # bytes that tell the packing


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def decoder() -> io.IncrementalNewlineDecoder:
    """Bytes that are not UTF-8 are spelt out, so that names which differ in them stay apart."""
    utf8 = codecs.getincrementaldecoder("utf-8-sig")("backslashreplace")
    return io.IncrementalNewlineDecoder(utf8, translate=True)


@contextmanager
def reading(name: object, packing: Packing | None = None) -> Iterator[None]:
    """Turn the failures of reading a file into one line that names it."""
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        from_the_system = getattr(error, "strerror", None)
        if packing and not from_the_system:
            damage = f"the {packing.name} data is damaged or cut short ({error})"
            raise NegotopError(f"{name}: {damage}") from None
        raise NegotopError(f"cannot read {name}: {from_the_system or error}") from None


def packing_of(opening: bytes) -> Packing | None:
    return next((each for each in _PACKINGS if opening.startswith(each.magic)), None)


def read_at(file: IO[bytes], offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def check_expansion(name: object, packed: int, unpacked: int) -> None:
    if unpacked > limits.PACKING_ALLOWANCE and unpacked > packed * limits.PACKING_RATIO:
        raise NegotopError(
            f"{name} unpacks to over {limits.PACKING_RATIO} times its size, which no real file does"
        )


def read_blocks(
    file: IO[bytes], name: object, start: int = 0, size: int = CHUNK
) -> Iterator[bytes]:
    """The bytes of an open file, unpacked if they are packed. `start` counts unpacked bytes."""
    with reading(name):
        packing = packing_of(read_at(file, 0, MAGIC))
    with reading(name, packing):
        file.seek(0)
        stream = packing.open(file) if packing else file
        stream.seek(start)
        for block in iter(lambda: stream.read(size), b""):
            check_expansion(name, file.tell(), stream.tell())
            yield block


def read_pieces(path: Path, size: int = CHUNK) -> Iterator[str]:
    decode = decoder().decode
    with reading(path), path.open("rb") as file:
        yield from map(decode, read_blocks(file, path, size=size))
    yield decode(b"", final=True)


def read_chunks(path: Path, most: int) -> Iterator[str]:
    """The text of a file that has a limit on its size."""
    size = 0
    for piece in read_pieces(path, FITS_THE_CACHE):
        size += len(piece)
        if size > most:
            raise NegotopError(f"{path} is larger than {most // limits.MB:,} MB")
        if "\0" in piece[:64]:
            raise NegotopError(f"{path} is binary or UTF-16; save it as UTF-8")
        yield piece


def read_text(path: Path) -> str:
    return "".join(read_chunks(path, limits.SMALL_FILE))


def read_config(name: str, includer: str | None) -> tuple[str, str] | None:
    """A config file's name and text, if there is one. An included one is beside its includer."""
    path = Path(includer).parent / name if includer else Path(name).expanduser()
    return (str(path), read_text(path)) if path.exists() else None
