"""The files that a followed log has been rotated into, known by their contents.

Their names shift, and packing gives them new inodes, but their first bytes stay.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from negotop.errors import NegotopError
from negotop.inputs.files import SUFFIXES, read_blocks
from negotop.inputs.streams.rotation import adjoin, age_on_disk, rotated_beside
from negotop.inputs.streams.stream import SEAM

OPENING = 1024  # bytes


class Position(NamedTuple):
    """How far a file has been read."""

    offset: int = 0
    anchor: bytes = b""  # the bytes just before the offset; if they change, so has the file
    opening: bytes = b""

    @property
    def anchor_offset(self) -> int:
        return self.offset - len(self.anchor)


class _File(NamedTuple):
    path: Path
    status: os.stat_result
    opening: bytes


class Rotated:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._openings: dict[tuple[int, int, int], bytes] = {}
        self._seen = {file.opening for file in self._list()}
        self._open_files: list[IO[bytes]] = []

    def has_news(self, current: os.stat_result, opening: bytes) -> bool:
        """Whether there is a file that is neither known, nor the current one or a copy of it."""
        return any(self._is_new(file, current, opening) for file in self._list())

    def missed(self, left: Position, current: os.stat_result, opening: bytes) -> Iterator[bytes]:
        """All that was written after `left` and is no longer in the current file."""
        self.close()
        files = self._list()
        new = [file for file in files if self._is_new(file, current, opening)]
        ours, rest = self._find(left, files)
        readers = [rest]
        previous = ours
        for file in new:
            if ours and files.index(file) <= files.index(ours):
                continue
            with suppress(OSError):  # it has just been rotated away
                blocks = self._blocks(file)
                readers += [_seam(previous, file.path), blocks]
                previous = file
        readers.append(_seam(previous, self._path))
        self._seen = {file.opening for file in files}
        return chain.from_iterable(readers)

    def close(self) -> None:
        while self._open_files:
            self._open_files.pop().close()

    def _is_new(self, file: _File, current: os.stat_result, opening: bytes) -> bool:
        is_a_copy = b"\n" in file.opening and opening.startswith(file.opening)
        is_current = os.path.samestat(file.status, current)
        return file.opening not in self._seen and not is_current and not is_a_copy

    def _find(self, left: Position, files: list[_File]) -> tuple[_File | None, Iterator[bytes]]:
        """The file that was being read, and the rest of it."""
        candidates = [
            file for file in files if left.anchor and file.opening.startswith(left.opening)
        ]
        for file in sorted(candidates, key=lambda file: file.opening in self._seen):
            with suppress(OSError, NegotopError):
                blocks = self._blocks(file, left.anchor_offset)
                first = next(blocks, b"")
                if first.startswith(left.anchor):
                    return file, filter(None, chain([first[len(left.anchor) :]], blocks))
        return None, iter(())

    def _blocks(self, file: _File, start: int = 0) -> Iterator[bytes]:
        """It is opened now, before another rotation can rename it."""
        self._open_files.append(file.path.open("rb"))
        return read_blocks(self._open_files[-1], file.path, start)

    def _list(self) -> list[_File]:
        """Oldest first. Of a file and the packed copy that is being made of it, only the file."""
        known, self._openings = self._openings, {}
        files = []
        for path in rotated_beside(self._path):
            with suppress(OSError, NegotopError), path.open("rb") as file:
                status = os.fstat(file.fileno())
                key = (status.st_ino, status.st_mtime_ns, status.st_size)
                opening = known.get(key) or next(read_blocks(file, path, size=OPENING), b"")
                self._openings[key] = opening
                files.append(_File(path, status, opening))
        plain = {file.opening for file in files if file.path.suffix not in SUFFIXES}
        files = [
            file
            for file in files
            if file.opening and not (file.path.suffix in SUFFIXES and file.opening in plain)
        ]
        return sorted(files, key=lambda file: age_on_disk(file.path, file.status.st_mtime))


def _seam(previous: _File | None, following: Path) -> Iterator[bytes]:
    if not previous or not adjoin(previous.path, following):
        yield SEAM.encode()
