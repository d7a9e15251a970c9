"""Reads log files, and follows the newest through whatever rotation does to it."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from negotop.inputs.files import CHUNK, decoder, is_gzip, read_blocks, reading
from negotop.inputs.streams.rotation import rotated_beside
from negotop.inputs.streams.stream import Stream

_ANCHOR = 512
_BITE = CHUNK // 8  # of a followed file; between two of them, loading can give way to the keyboard
_STARTED = b"Started Negotiation Cycle"
_LOOK_BACK = 32 * CHUNK
_FIRST_SCREEN = 30  # cycles


class FileStream(Stream):
    def __init__(self, paths: Sequence[Path], follow: bool) -> None:
        """`paths` are oldest first. All are opened now, so that a rotation meanwhile cannot swap them."""
        self._paths, self.path = paths, paths[-1]
        self.name = self.path.name
        self._decode = decoder().decode
        self._finished: deque[tuple[BinaryIO, Iterator[bytes]]] = deque()
        self._file: BinaryIO | None = None
        self._offset = 0
        self._anchor = b""  # the bytes just before the offset; if they change, so has the file
        for place, path in enumerate(paths, 1):
            with reading(path):
                file = path.open("rb", buffering=0)
                status = os.fstat(file.fileno())
                if follow and place == len(paths) and not is_gzip(file.read(2)):
                    self._file = file
                else:
                    self._finished.append((file, read_blocks(file, path)))
            self.size += status.st_size
            self.written = max(self.written, status.st_mtime)
        self._seen = set(self._rotated() if self._file else ())
        self._before = 0  # the bytes of the files that are behind us

    def near_end(self) -> "FileStream | None":
        if not self._file or self.size < CHUNK:
            return None
        again = FileStream(self._paths[-2:], follow=True)
        again._skip_to_newest()
        return again

    def _skip_to_newest(self) -> None:
        """Begin at the start of the last few cycles, or as near to it as is cheap to find."""
        assert self._file
        end = os.fstat(self._file.fileno()).st_size
        reach = CHUNK // 4
        while True:
            start = max(0, end - reach)
            data = self._read_at(self._file, start, end - start)
            found = data.count(_STARTED)
            if found >= _FIRST_SCREEN or (found and reach >= CHUNK) or start == 0 or reach >= _LOOK_BACK:
                break
            reach *= 4
        if found >= 2 or start > 0:
            self._close_finished(keep=0)
            self._offset = start + data.rfind(b"\n", 0, data.find(_STARTED) if found else 4096) + 1
        else:  # it has just been rotated, so the newest cycles are in the file before
            self._close_finished(keep=1)

    def read(self) -> str:
        while block := self._next_block():
            if text := self._decode(block):
                return text
        self.ended = not self._file
        return self._decode(b"", final=True) if self.ended else ""

    def close(self) -> None:
        self._close_finished(keep=0)
        if self._file:
            self._file.close()

    def _close_finished(self, keep: int) -> None:
        while len(self._finished) > keep:
            self._finished.popleft()[0].close()

    def _next_block(self) -> bytes:
        while True:
            while self._finished:
                file, blocks = self._finished[0]
                block = next(blocks, b"")
                self.done = self._before + file.tell()
                if block:
                    return block
                self._before = self.done
                self._finished.popleft()[0].close()
            if not self._file:
                return b""
            try:
                fresh = self._follow(self._file)
            except OSError as error:  # a stale NFS handle, say
                self.problem = f"cannot read {self.name}: {error.strerror}"
                fresh = self._recover()
            if fresh is not None:
                return fresh

    def _follow(self, file: BinaryIO) -> bytes | None:
        """New bytes; b"" if there are none; None after a change of file, to be asked again."""
        assert self.path
        # The path is looked at before the file is read, so that nothing can be written unseen between the two.
        try:
            at_path: os.stat_result | None = self.path.stat()
        except FileNotFoundError:
            at_path = None
        self.problem = None if at_path else f"waiting for {self.name} to come back"
        data = self._read_at(file, self._offset - len(self._anchor), len(self._anchor) + _BITE)
        ours = os.fstat(file.fileno())
        if not data.startswith(self._anchor):
            self._rescue_from_copy()
            self._offset, self._anchor = 0, b""
            return None
        if block := data[len(self._anchor) :]:
            self._offset += len(block)
            self._anchor = data[-_ANCHOR:]
            self.done, self.written = self._before + self._offset, max(self.written, ours.st_mtime)
            return block
        # An empty new file may be logrotate's, while the daemon still writes to the renamed one.
        if at_path is None or os.path.samestat(at_path, ours) or at_path.st_size == 0:
            return b""
        self._switch(ours)
        return None

    def _switch(self, old: os.stat_result) -> None:
        """Move to the file now at the path, by way of any that were rotated past while we were away."""
        assert self.path and self._file
        new = self.path.open("rb", buffering=0)
        rotated = self._rotated()
        for identity, path in rotated.items():
            with suppress(FileNotFoundError):
                missed = path.open("rb", buffering=0)
                status = os.fstat(missed.fileno())
                others = (old, os.fstat(new.fileno()))
                if identity in self._seen or path.suffix == ".gz" or any(os.path.samestat(status, o) for o in others):
                    missed.close()
                else:
                    self._finished.append((missed, read_blocks(missed, path)))
        self._seen = set(rotated)
        self._file.close()
        self._file = new
        if old.st_nlink or self._finished or not self._holds_anchor(new):  # else a copy of ours was put back
            self._offset, self._anchor = 0, b""

    def _recover(self) -> bytes | None:
        assert self.path and self._file
        try:
            new = self.path.open("rb", buffering=0)
            same = self._holds_anchor(new)
        except OSError:
            return b""
        self._file.close()
        self._file = new
        return b"" if same else None

    def _rescue_from_copy(self) -> None:
        """The file was truncated. If it was copied first, the copy has what we had yet to read."""
        rotated = self._rotated()
        for identity, path in rotated.items():
            if identity not in self._seen:
                copy = path.open("rb", buffering=0)
                if self._holds_anchor(copy):
                    self._finished.append((copy, iter(partial(copy.read, CHUNK), b"")))
                else:
                    copy.close()
        self._seen = set(rotated)

    def _rotated(self) -> dict[tuple[int, int], Path]:
        """The rotated files, oldest first. Inode numbers are reused, so the time of writing is part of the key."""
        assert self.path
        found = {}
        for path in rotated_beside(self.path):
            with suppress(FileNotFoundError):
                status = path.stat()
                found[status.st_mtime_ns, status.st_ino] = path
        return dict(sorted(found.items(), key=lambda item: item[0][0]))

    def _holds_anchor(self, file: BinaryIO) -> bool:
        return self._read_at(file, self._offset - len(self._anchor), len(self._anchor)) == self._anchor

    @staticmethod
    def _read_at(file: BinaryIO, offset: int, size: int) -> bytes:
        file.seek(offset)
        return file.read(size)
