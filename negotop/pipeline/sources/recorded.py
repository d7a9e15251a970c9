"""Recordings as a source."""

from collections.abc import Generator
from contextlib import closing, suppress
from datetime import datetime

from msgspec.structs import replace

from negotop.diagnose.findings.cycle_rules import unrecorded
from negotop.errors import NegotopError
from negotop.model.concluded import Finding
from negotop.model.observed import Cycle
from negotop.moments import age_of, epoch_seconds
from negotop.past.open_matches import Recent
from negotop.pipeline.messages import Batch, Mode, Requests, Source, Status
from negotop.pipeline.sources.enricher import Enricher
from negotop.store.files import AnyRecording
from negotop.store.merging import Merged
from negotop.store.pruning import Pruned
from negotop.store.recording import LOG, Recording

_POLL = 0.5  # seconds


def _status_of(recording: AnyRecording | Merged, follow: bool) -> Status:
    mode = Mode.LIVE if follow else Mode.REPLAY
    return Status(mode=mode if recording.source == LOG else Mode.SIMULATED, source=recording.name)


class RecordedSource(Source):
    def __init__(
        self, recording: AnyRecording | Merged, enricher: Enricher, follow: bool, first: int = 0
    ) -> None:
        """It begins with the cycle at the position `first`."""
        self.status = replace(_status_of(recording, follow), behind=True)
        self._first = first
        self._recording = recording
        self._enricher = enricher
        self._follow = follow
        self._starts: Recent[object, None] = Recent()

    def last_time(self) -> datetime | None:
        length = len(self._recording)
        return self._recording.cycle(length - 1).start if length else None

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        recording, enricher = self._recording, self._enricher
        caught_up = replace(self.status, behind=False)
        position, newest = self._first, None
        with closing(recording), closing(enricher):
            if position and isinstance(recording, Recording):
                yield Batch(status=self.status, recalled=recording.recalled(position))
            while not requests.stop.is_set():
                if position < len(recording):
                    with suppress(Pruned):  # by its writer, since it was opened
                        newest = self._with_new_starts(recording.cycle(position))
                        enricher.add([newest])
                    position += 1
                    done = (position - self._first) / (len(recording) - self._first)
                    status = replace(self.status, loading=round(done, 2))
                    yield Batch(status=status, settled=enricher.settle())
                elif self._follow:
                    status = _as_of(recording, newest, caught_up)
                    yield Batch(status=status, settled=enricher.settle(caught_up=True))
                    requests.stop.wait(_POLL)
                    recording.refresh()
                else:
                    break
            is_short = position < len(recording)
            status = replace(self.status, behind=is_short, ended=not is_short)
            if not is_short:
                status = replace(status, alarm=_writers_alarm(recording))
            yield Batch(status=status, settled=enricher.finish())

    def _with_new_starts(self, cycle: Cycle) -> Cycle:
        """A run's last cycle holds its matches' late starts, which the next run may see too."""
        if not cycle.starts or self._recording.source != LOG:
            return cycle
        new = tuple(start for start in cycle.starts if start.key not in self._starts)
        for start in new:
            self._starts.put(start.key, None)
        return replace(cycle, starts=new)


class Growth(Source):
    """For a history that reads a recording in place: takes in what another process has added."""

    def __init__(self, recording: Recording, follow: bool) -> None:
        self.status = replace(_status_of(recording, follow), ended=True)
        self._recording = recording
        self._newest: tuple[int, Cycle] | None = None  # with the length that it was read at

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        while not requests.stop.is_set():
            try:
                self._recording.refresh()
                status = _as_of(self._recording, self._newest_cycle(), self.status)
            except NegotopError as error:  # its writer may hold it for long, on a slow disk
                status = replace(self.status, problem=str(error))
            yield Batch(status=status)
            requests.stop.wait(2 * _POLL)

    def _newest_cycle(self) -> Cycle | None:
        length = len(self._recording)
        if length and (not self._newest or self._newest[0] != length):
            self._newest = (length, self._recording.cycle(length - 1))
        return self._newest[1] if self._newest else None


def _as_of(recording: AnyRecording | Merged, newest: Cycle | None, status: Status) -> Status:
    """With the age of the newest cycle, and an alarm if more should have come."""
    if not newest or status.mode is Mode.SIMULATED:
        return status
    alarm = alarm_of(recording, newest) if status.mode is Mode.LIVE else None
    return replace(status, last_line=epoch_seconds(newest.last_moment), alarm=alarm)


def alarm_of(recording: AnyRecording | Merged, newest: Cycle) -> Finding | None:
    """For a recording that should be growing."""
    return _writers_alarm(recording) or unrecorded(newest, age_of(newest.last_moment) or 0)


def _writers_alarm(recording: AnyRecording | Merged) -> Finding | None:
    return recording.alarm() if isinstance(recording, Recording) else None
