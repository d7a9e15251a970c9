"""Reads a log's files one after another, and goes on to follow the last."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from negotop.inputs.files import CHUNK, MAGIC, decoder, packing_of, read_blocks, reading
from negotop.inputs.streams.follower import Follower
from negotop.inputs.streams.stream import SEAM, Stream

_PIECE = CHUNK // 4  # several are in memory at once while other processes read them


class Part(NamedTuple):
    path: Path
    skip: int = 0  # characters that the part before has given already
    after_seam: bool = False
    start: int = 0  # bytes that are not wanted


class FileStream(Stream):
    def __init__(self, parts: Sequence[Part], follow: bool) -> None:
        """All the files are opened now, so that a rotation meanwhile cannot swap them."""
        self._parts = parts
        self.path = parts[-1].path
        self.name = self.path.name
        self._files: deque[tuple[Part, IO[bytes]]] = deque()
        self._follower: Follower | None = None
        for part in parts:
            with reading(part.path):
                file = part.path.open("rb", buffering=0)
                status = os.fstat(file.fileno())
                if follow and part is parts[-1] and not packing_of(file.read(MAGIC)):
                    self._follower = Follower(part.path, file)
            self._files.append((part, file))
            self.size += status.st_size - part.start
            self.written = max(self.written, status.st_mtime)
        self._decode = decoder().decode
        self._skip = 0
        self._pieces = self._read_finished()

    def near_end(self) -> "FileStream | None":
        if not self._follower or self.size < CHUNK:
            return None
        again = FileStream(self._parts[-2:], follow=True)
        # Just after a rotation, the newest cycles are in the file before.
        if again._follower and again._follower.skip_to_newest():
            while again._files:
                again._close_first()
        return again

    def read(self) -> str:
        text = next(filter(None, self._pieces), "")
        if text or not self._follower:
            self.ended = not text
            return text
        return self._read_followed(self._follower)

    def close(self) -> None:
        while self._files:
            self._close_first()
        if self._follower:
            self._follower.close()

    def _close_first(self) -> None:
        _, file = self._files.popleft()
        if self._files or not self._follower:
            file.close()

    def _read_finished(self) -> Iterator[str]:
        while self._files:
            part, file = self._files[0]
            if part.after_seam:
                yield SEAM
            if part.skip:
                self._decode, self._skip = decoder().decode, part.skip
            if len(self._files) > 1 or not self._follower:
                before = self.done
                for block in read_blocks(file, part.path, part.start, _PIECE):
                    self.done = before + file.tell() - part.start
                    yield self._text_of(block)
            self._close_first()
        if not self._follower:
            yield self._decode(b"", final=True)

    def _read_followed(self, follower: Follower) -> str:
        text = ""
        for block in iter(follower.read, b""):
            self.done += len(block)
            text = self._text_of(block)
            if text:
                break
        self.problem = follower.problem
        self.written = follower.written or self.written  # even if the clock was set back
        return text

    def _text_of(self, block: bytes) -> str:
        text = self._decode(block)
        skipped = min(self._skip, len(text))
        self._skip -= skipped
        return text[skipped:]
