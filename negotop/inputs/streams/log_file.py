"""What can be told of a log file without reading it through."""

from collections import deque
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path

from negotop.errors import NegotopError
from negotop.inputs.files import MAGIC, decoder, packing_of, read_at, read_pieces, reading
from negotop.inputs.streams.rotation import family_of
from negotop.log.dates import first_stamp, last_stamp
from negotop.log.header import Calendar
from negotop.log.identify import complaint, looks_like, read_opening

EDGE = 16 * 1024  # characters


class LogFile:
    def __init__(self, path: Path) -> None:
        if path.is_dir():
            raise NegotopError(
                f"{path} is a folder; name a log in it, or give a snapshot to `negotop sim` or "
                "--pool"
            )
        self.path = path
        self.family = family_of(path)
        with reading(path), path.open("rb") as file:
            self.status = path.stat()
            self.is_packed = packing_of(file.read(MAGIC)) is not None
        self.written = datetime.fromtimestamp(self.status.st_mtime)
        self.opening = next(read_pieces(path, 2 * EDGE))
        self.first_stamp = first_stamp(self.opening)
        self.day_first = False  # only all of a log's files together can tell

        seen = read_opening(self.opening, Calendar(self.written))
        if not seen.recognised and looks_like(self.opening):
            raise NegotopError(complaint(str(path), self.opening))
        self.negotiator = seen.negotiator
        self.only_matches = seen.only_matches or (not seen.recognised and "MatchLog" in path.name)

    @cached_property
    def ending(self) -> str:
        """Its last few pages. For a packed file, this takes unpacking it all."""
        if self.is_packed:
            return "".join(deque(read_pieces(self.path), maxlen=3))[-EDGE:]
        with reading(self.path), self.path.open("rb") as file:
            data = read_at(file, max(0, self.status.st_size - 2 * EDGE), 2 * EDGE)
        return decoder().decode(data, final=True)[-EDGE:]

    @cached_property
    def last_stamp(self) -> str | None:
        return last_stamp(self.ending)

    @property
    def start(self) -> datetime | None:
        return self._time_of(self.first_stamp)

    @property
    def end(self) -> datetime | None:
        return self._time_of(self.last_stamp)

    def _time_of(self, stamp: str | None) -> datetime | None:
        return Calendar(self.written, self.day_first).read(stamp) if stamp else None

    def lines(self) -> Iterator[str]:
        unfinished = ""
        for piece in read_pieces(self.path):
            *whole, unfinished = (unfinished + piece).split("\n")
            yield from (f"{line}\n" for line in whole)
        if unfinished:
            yield unfinished
