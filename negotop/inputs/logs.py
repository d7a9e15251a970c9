"""Opens the logs that the user named, and turns their text into cycles."""

import os
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from negotop.errors import NegotopError, UsageError
from negotop.inputs.files import reading
from negotop.inputs.parallel import WORTHWHILE, ParallelReader, cores
from negotop.inputs.streams.pipe import PipeStream
from negotop.inputs.streams.rotation import examine, in_order, match_log_beside, rotated_beside
from negotop.inputs.streams.stream import Stream
from negotop.inputs.streams.tail import FileStream
from negotop.log.identify import complaint, is_foreign
from negotop.log.matchlog import MatchLog
from negotop.log.reader import Reader
from negotop.model import Cycle

if TYPE_CHECKING:
    from negotop.inputs.web import Web

_OPENING = 16 * 1024


class Log:
    """A NegotiatorLog with its MatchLog, or either alone."""

    def __init__(
        self, stream: Stream, matches: Stream | None = None, adds_cycles: bool = False, in_a_hurry: bool = False
    ) -> None:
        self.stream = stream
        self._match_stream = matches
        written = datetime.fromtimestamp(stream.written or time.time())
        self._reader = (ParallelReader if in_a_hurry else Reader)(written)
        self._matches = matches and MatchLog(matches.read, written, adds_cycles)
        self._opening = ""
        self.at_end = False  # nothing more could be read the last time

    def read(self) -> list[Cycle]:
        """The cycles that the next piece of text completes."""
        stream, reader = self.stream, self._reader
        text = stream.read()
        self.at_end = not text
        self._opening += text[: _OPENING - len(self._opening)]
        try:
            cycles = reader.feed(text) if text else reader.finish() if stream.ended else reader.idle()
        except NegotopError as error:
            raise NegotopError(f"{stream.name}: {error}") from None
        if self.at_end and not reader.recognised and (stream.ended or is_foreign(self._opening)):
            raise NegotopError(complaint(stream.name, self._opening))
        if not self._matches:
            return cycles
        joined = [each for cycle in cycles for each in self._matches.join(cycle)]
        return [*joined, *self._matches.finish()] if self.ended else joined

    @property
    def ended(self) -> bool:
        return self.at_end and self.stream.ended

    @property
    def problem(self) -> str | None:
        if self.at_end and self._opening and not self._reader.recognised and not self.stream.problem:
            return f"{complaint(self.stream.name, self._opening)}, so far"
        return self.stream.problem

    def running(self) -> Cycle | None:
        return self._reader.running()

    def newest(self) -> "Log | None":
        """A second reader near the end, to show while this one is still deep in a long history."""
        stream = self.stream.near_end()
        return Log(stream) if stream else None

    def close(self) -> None:
        for stream in filter(None, (self.stream, self._match_stream)):
            stream.close()


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def open_log(names: Sequence[str], follow: bool, with_history: bool, web: Callable[[], "Web"]) -> Log:
    """`with_history` adds the rotated files and the MatchLog that lie beside those named."""
    if any(map(is_url, names)):
        return _open_urls(names, follow, web())
    if pipes := [name for name in names if name == "-" or Path(name).is_fifo() or Path(name).is_char_device()]:
        if len(names) > 1:
            raise UsageError(f"{pipes[0]} is a pipe, which cannot be put in order with other logs; name it alone")
        with reading(pipes[0]):
            descriptor = os.dup(0) if pipes[0] == "-" else os.open(pipes[0], os.O_RDONLY)
        return Log(PipeStream(descriptor, "standard input" if pipes[0] == "-" else pipes[0]))
    logs, matches, adds_cycles = _sort_files(list(map(Path, names)), with_history)
    stream = FileStream(logs, follow)
    in_a_hurry = not follow and stream.size > WORTHWHILE and cores() > 1
    return Log(stream, FileStream(matches, follow) if matches else None, adds_cycles, in_a_hurry)


def _sort_files(named: list[Path], with_history: bool) -> tuple[list[Path], list[Path], bool]:
    files = [examine(path) for path in named]
    logs, matches = [file for file in files if not file.only_matches], [file for file in files if file.only_matches]
    adds_cycles = bool(matches) or with_history
    if logs and not matches and (beside := match_log_beside(logs[0].path)) and os.access(beside, os.R_OK):
        matches = [examine(path) for path in [*rotated_beside(beside), beside]]
    if with_history:
        for kind in (logs, matches):
            kind += [examine(old) for file in kind for old in rotated_beside(file.path) if os.access(old, os.R_OK)]
    ordered = [[file.path for file in in_order(kind)] for kind in (logs, matches) if kind]
    return ordered[0], ordered[1] if len(ordered) > 1 else [], adds_cycles


def _open_urls(names: Sequence[str], follow: bool, web: "Web") -> Log:
    from negotop.inputs.streams.http import HttpStream

    urls = sorted(names, key=lambda name: "MatchLog" in name)
    if not all(map(is_url, urls)) or len(urls) > 1 + ("MatchLog" in urls[-1]):
        raise UsageError("give one log's URL, and at most that of its MatchLog too")
    matches = HttpStream(web, urls[1], follow) if len(urls) > 1 else None
    return Log(HttpStream(web, urls[0], follow), matches, adds_cycles=True)
