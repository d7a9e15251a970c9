"""Keeps cycles in a recording, and sits out a disk that is full or gone."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from datetime import datetime, timedelta
from math import inf
from pathlib import Path
from threading import Lock

from msgspec.structs import replace

from negotop import limits
from negotop.errors import NegotopError, UsageError
from negotop.model.concluded import Finding
from negotop.model.kept import Kept, Resumption
from negotop.pipeline.explaining import Explaining
from negotop.pipeline.messages import Mode, Status, Update
from negotop.readable import count, stamp
from negotop.store.alarms import RENEW_EVERY
from negotop.store.database import NoRoom, Unavailable
from negotop.store.files import AnyRecording, create_recording, open_to_continue, replacing
from negotop.store.format_1 import Format1
from negotop.store.index import Arrival, Clash
from negotop.store.recording import Packed, Recording, pack

_RETRY = 1.0  # seconds
_AT_ONCE = 20  # cycles in one transaction, so that a little room is of use
_MOST_JOBS = 200_000  # that are held in memory while the disk is full


class Recorder:
    def __init__(
        self,
        path: Path,
        source: str,
        progress: Callable[[float], object],
        keep: timedelta | None = None,
        is_service: bool = False,
    ) -> None:
        """Nothing is written before `open`. `progress` is told how far a migration has got.

        A service waits for a disk that has no room even for a new recording. And where its log
        has other cycles than the recording for the same time, it takes the clock to be set back.
        """
        self.problem: str | None = None
        self.path = path
        self._source = source
        self._progress = progress
        self._keep = keep
        self._is_service = is_service
        self._arrival = Arrival.CATCHING_UP if is_service else Arrival.SAVED
        self._recording: Recording | None = None
        self._is_open = False
        self._lock = Lock()
        self._waiting: deque[Packed] = deque()
        self._waiting_bytes = 0
        self._kept = Kept()
        self._lost = 0
        self._after_loss = False
        self._not_before = 0.0
        self._trouble: NegotopError | None = None
        self._restarted = False
        self._alarm: Finding | None = None
        self._alarm_saved = -inf  # on the monotonic clock
        self.reaches: datetime | None = None  # the start of its last cycle
        existing = open_to_continue(path, source)
        if existing is not None:
            with closing(existing):
                self.reaches = _last_start(existing)

    def open(self) -> None:
        try:
            self._recording = self._opened()
        except Unavailable as trouble:
            if not self._is_service:
                raise
            self._note_trouble(trouble)
        self._is_open = True

    def take(self, update: Update) -> None:
        if update.afresh:
            self._restarted = True
            self.problem = f"{self.path} keeps the run from before the files changed"
        with self._lock:
            if self._restarted or not self._is_open:
                return
            for explained in update.settled:
                self._hold(pack(explained, self._arrival))
                if time.monotonic() >= self._not_before and len(self._waiting) >= _AT_ONCE:
                    self._write()
            self._hold_kept(update.kept)
            if update.status.mode is Mode.LIVE and not update.status.behind:
                self._arrival = Arrival.LIVE
            self._note_alarm(update.status)
            if time.monotonic() >= self._not_before:
                self._write()

    def close(self) -> None:
        was_open, self._is_open = self._is_open, False  # this cuts a long pruning short
        with self._lock:
            if not was_open:
                return
            try:
                self._write()
            finally:
                self._let_go()
        missing = self._lost + len(self._waiting)
        if missing:
            raise NegotopError(
                f"{self._trouble}; it lacks {count(missing, 'cycle')}, and those before are intact"
            )

    def resumption(self) -> Resumption:
        existing = open_to_continue(self.path, self._source)
        if existing is None:
            return Resumption()
        with closing(existing):
            return existing.resumption() if isinstance(existing, Recording) else Resumption()

    def shortfall(self) -> str:
        """For when it is stopped before the source has given all that it has."""
        since = f"the cycles after {stamp(self.reaches)}" if self.reaches else "all the cycles"
        return f"stopped early: {self.path} lacks {since}; the same command continues it"

    def _opened(self) -> Recording:
        recording = open_to_continue(self.path, self._source)
        if recording is None:
            return create_recording(self.path, self._source)
        if isinstance(recording, Format1):
            self._migrate(recording)
            return self._opened()
        return recording

    def _let_go(self) -> None:
        if self._recording is not None:
            self._recording.close()
            self._recording = None

    def _migrate(self, old: Format1) -> None:
        explaining = Explaining()
        with replacing(self.path, self._source) as new, closing(old):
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

    def _hold_kept(self, kept: Kept) -> None:
        """Runs that it cannot hold leave a hole in what the recording covers."""
        is_full = self.problem and sum(len(each.jobs) + 1 for each in self._kept.runs) > _MOST_JOBS
        self._kept = self._kept.followed_by(replace(kept, runs=()) if is_full else kept)

    def _note_alarm(self, status: Status) -> None:
        """Readers of the recording have no other way to learn of it."""
        alarm = status.alarm if status.mode is Mode.LIVE else None
        if alarm != self._alarm:
            self._alarm, self._alarm_saved = alarm, -inf

    @property
    def _alarm_is_due(self) -> bool:
        return bool(self._alarm) and time.monotonic() >= self._alarm_saved + RENEW_EVERY

    def _write_alarm(self, recording: Recording) -> None:
        if self._alarm and self._alarm_is_due:
            recording.set_alarm(self._alarm)
            self._alarm_saved = time.monotonic()

    def _write(self) -> None:
        if not (self._waiting or self._kept or self.problem or self._alarm_is_due):
            return
        try:
            if self._recording is None:
                self._recording = self._opened()
            self._prune(self._recording)  # first, since it may make the room that is lacking
            self._append(self._recording)
            self._write_alarm(self._recording)
            if self._kept:
                self._recording.keep(self._kept)
                self._kept = Kept()
            self._prune(self._recording)
        except Clash as clash:
            self._waiting.clear()
            raise UsageError(
                f"{self.path} and this input are not of one negotiator: {clash}; record to a new "
                "file"
            ) from None
        except NoRoom as trouble:
            self._note_trouble(trouble)
        except NegotopError as trouble:
            self._note_trouble(trouble)
            self._let_go()  # the file may have been moved, or its disk mounted again
        else:
            self.problem = None

    def _note_trouble(self, trouble: NegotopError) -> None:
        self._trouble = trouble
        self.problem = f"recording waits until it can write again ({trouble})"
        self._not_before = time.monotonic() + _RETRY

    def _append(self, recording: Recording) -> None:
        size = 1 if self.problem else _AT_ONCE
        while self._waiting:
            cycles = [self._waiting[place] for place in range(min(size, len(self._waiting)))]
            recording.append(cycles)
            size = _AT_ONCE
            self._alarm_saved = -inf  # a cycle ends an alarm, but this may be the last before it
            for cycle in cycles:
                self._waiting.popleft()
                self._waiting_bytes -= cycle.size
            self.reaches = _last_start(recording) or self.reaches

    def _prune(self, recording: Recording) -> None:
        while self._keep and self._is_open and recording.prune_an_hour(self._keep):
            pass


def _last_start(recording: AnyRecording) -> datetime | None:
    return recording.mark(len(recording) - 1).moment if len(recording) else None
