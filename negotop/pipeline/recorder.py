"""Keeps cycles in a recording, and sits out a full disk."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path
from threading import Lock

from negotop import limits
from negotop.errors import NegotopError, UsageError
from negotop.pipeline.explaining import Explaining
from negotop.pipeline.messages import Update
from negotop.store.database import Unavailable
from negotop.store.files import create_recording, open_recording, open_to_continue, replacing
from negotop.store.format_1 import Format1
from negotop.store.index import Clash
from negotop.store.recording import Packed, Recording, pack
from negotop.words import count, stamp

_RETRY = 1.0  # seconds
_AT_ONCE = 20  # cycles in one transaction, so that a little room is of use


class Recorder:
    def __init__(self, path: Path, source: str, progress: Callable[[float], object]) -> None:
        """Nothing is written before `open`. `progress` is told how far a migration has got."""
        self.problem: str | None = None
        self._path = path
        self._source = source
        self._progress = progress
        self._recording: Recording | None = None
        self._lock = Lock()
        self._waiting: deque[Packed] = deque()
        self._waiting_bytes = 0
        self._lost = 0
        self._after_loss = False
        self._not_before = 0.0
        self._trouble: Unavailable | None = None
        self._restarted = False
        self.reaches: datetime | None = None  # the start of its newest cycle
        existing = open_to_continue(path, source)
        self._exists = existing is not None
        if existing is not None:
            with closing(existing):
                self.reaches = existing.mark(len(existing) - 1).moment if len(existing) else None

    def open(self) -> None:
        if not self._exists:
            self._recording = create_recording(self._path, self._source)
            return
        recording = open_recording(self._path)
        if isinstance(recording, Format1):
            self._migrate(recording)
            recording = open_recording(self._path)
        assert isinstance(recording, Recording)
        self._recording = recording

    def take(self, update: Update) -> None:
        if update.afresh:
            self._restarted = True
            self.problem = f"{self._path} keeps the run from before the files changed"
        with self._lock:
            if self._restarted or self._recording is None:
                return
            for explained in update.settled:
                self._hold(pack(explained))
                if time.monotonic() >= self._not_before and len(self._waiting) >= _AT_ONCE:
                    self._write(self._recording)
            if time.monotonic() >= self._not_before:
                self._write(self._recording)

    def close(self) -> None:
        with self._lock:
            recording, self._recording = self._recording, None
            if recording is None:
                return
            with closing(recording):
                self._write(recording)
        missing = self._lost + len(self._waiting)
        if missing:
            raise NegotopError(
                f"{self._trouble}; it lacks {count(missing, 'cycle')}, and those before are intact"
            )

    def shortfall(self) -> str:
        """For when it is stopped before the source has given all that it has."""
        since = f"the cycles after {stamp(self.reaches)}" if self.reaches else "all the cycles"
        return f"stopped early: {self._path} lacks {since}; the same command continues it"

    def _migrate(self, old: Format1) -> None:
        explaining = Explaining()
        with replacing(self._path, self._source) as new, closing(old):
            old.refresh()
            for first in range(0, len(old), _AT_ONCE):
                self._progress(first / len(old))
                cycles = map(old.cycle, range(first, min(first + _AT_ONCE, len(old))))
                new.append([pack(explaining.next(cycle)) for cycle in cycles])
        self._progress(1)

    def _hold(self, cycle: Packed) -> None:
        if self._waiting_bytes > limits.UNRECORDED:
            self._lost += 1
            self._after_loss = True
            return
        if self._after_loss:
            cycle = cycle._replace(mark=cycle.mark._replace(follows_break=True))
            self._after_loss = False
        self._waiting.append(cycle)
        self._waiting_bytes += cycle.size

    def _write(self, recording: Recording) -> None:
        while self._waiting:
            size = 1 if self.problem else min(_AT_ONCE, len(self._waiting))
            try:
                recording.append([self._waiting[place] for place in range(size)])
            except Clash as clash:
                self._waiting.clear()
                raise UsageError(
                    f"{self._path} and this input are not of one negotiator: {clash}; record to a "
                    "new file"
                ) from None
            except Unavailable as trouble:
                self._trouble = trouble
                self.problem = f"recording waits until it can write again ({trouble})"
                self._not_before = time.monotonic() + _RETRY
                return
            self.problem = None
            for _ in range(size):
                self._note_stored(self._waiting.popleft())

    def _note_stored(self, cycle: Packed) -> None:
        self._waiting_bytes -= cycle.size
        self.reaches = max(filter(None, (self.reaches, cycle.mark.moment)), default=None)
