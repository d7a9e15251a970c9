"""Follows one log file through whatever rotation does to it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from negotop.inputs.files import CHUNK, read_at
from negotop.inputs.streams.rotated import OPENING, Position, Rotated

_ANCHOR = 512
_BITE = CHUNK // 8  # between two of them, loading can give way to the keyboard
_STARTED = b"Started Negotiation Cycle"
_LOOK_BACK = 32 * CHUNK
_FIRST_SCREEN = 30  # cycles


class Follower:
    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.problem: str | None = None
        self.written = 0.0
        self._path = path
        self._file = file
        self._position = Position()
        self._rotated = Rotated(path)
        self._missed: Iterator[bytes] = iter(())

    def skip_to_newest(self) -> bool:
        """Begin at the last few cycles, if this file has them. Returns whether it does."""
        end = os.fstat(self._file.fileno()).st_size
        reach = CHUNK // 4
        while True:
            start = max(0, end - reach)
            data = read_at(self._file, start, end - start)
            found = data.count(_STARTED)
            enough = found >= _FIRST_SCREEN or (found and reach >= CHUNK)
            if enough or start == 0 or reach >= _LOOK_BACK:
                break
            reach *= 4
        if found < 2 and start == 0:
            return False
        first = data.find(_STARTED) if found else 4096
        self._position = Position(start + data.rfind(b"\n", 0, first) + 1)
        return True

    def read(self) -> bytes:
        """The next block, or b"" when there is none for now."""
        block = None
        while block is None:
            try:
                block = next(self._missed, None) or self._look()
            except OSError as error:  # a stale NFS handle, say
                self.problem = f"cannot read {self._path.name}: {error.strerror}"
                block = self._reopen()
        return block

    def close(self) -> None:
        self._file.close()
        self._rotated.close()

    def _look(self) -> bytes | None:
        """New bytes; b"" if there are none; None after a rotation, to be asked again."""
        # The path is looked at first, so that nothing can be written unseen between the two.
        at_path = self._status_at_path()
        position = self._position
        data = read_at(self._file, position.anchor_offset, len(position.anchor) + _BITE)
        ours = os.fstat(self._file.fileno())
        in_place = at_path is not None and os.path.samestat(at_path, ours)

        truncated = not data.startswith(position.anchor)
        # A file that was empty can be filled, copied and emptied again with no other sign.
        unread = in_place and position.offset == 0
        if truncated or (unread and self._rotated.has_news(ours, data)):
            self._catch_up()
            return None
        if len(data) > len(position.anchor):
            self.written = ours.st_mtime
            return self._advance(data)
        if at_path is None or in_place:
            return b""
        # An empty new file may be logrotate's, while the daemon still writes to the renamed one.
        if at_path.st_size == 0 and not self._rotated.has_news(ours, position.opening):
            return b""
        self._switch(was_deleted=ours.st_nlink == 0)
        return None

    def _status_at_path(self) -> os.stat_result | None:
        self.problem = None
        try:
            return self._path.stat()
        except FileNotFoundError:
            self.problem = f"waiting for {self._path.name} to come back"
            return None

    def _advance(self, data: bytes) -> bytes:
        offset, anchor, opening = self._position
        block = data[len(anchor) :]
        if len(opening) < OPENING:
            opening = read_at(self._file, 0, min(OPENING, offset + len(block)))
        self._position = Position(offset + len(block), data[-_ANCHOR:], opening)
        return block

    def _switch(self, was_deleted: bool) -> None:
        new = self._path.open("rb", buffering=0)
        self._file.close()
        self._file = new
        was_put_back = was_deleted and self._position.anchor and self._holds_anchor(new)
        if not was_put_back:
            self._catch_up()

    def _catch_up(self) -> None:
        """Go to the start of the current file, by way of all that was rotated past meanwhile."""
        current = os.fstat(self._file.fileno())
        opening = read_at(self._file, 0, OPENING)
        self._missed = self._rotated.missed(self._position, current, opening)
        self._position = Position()

    def _reopen(self) -> bytes | None:
        try:
            new = self._path.open("rb", buffering=0)
            is_the_same = self._holds_anchor(new)
        except OSError:
            return b""
        self._file.close()
        self._file = new
        return b"" if is_the_same else None

    def _holds_anchor(self, file: IO[bytes]) -> bool:
        anchor = self._position.anchor
        return read_at(file, self._position.anchor_offset, len(anchor)) == anchor
