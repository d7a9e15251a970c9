"""Recordings as a source."""

from collections.abc import Generator
from contextlib import closing
from datetime import datetime

from msgspec.structs import replace

from negotop.explain.offers import Recent
from negotop.model.observed import Cycle
from negotop.moments import epoch_seconds
from negotop.pipeline.messages import Batch, Mode, Requests, Source, Status
from negotop.pipeline.sources.enricher import Enricher
from negotop.store.files import AnyRecording
from negotop.store.merging import Merged
from negotop.store.recording import LOG, Recording

_POLL = 0.5  # seconds


def _status_of(recording: AnyRecording | Merged) -> Status:
    mode = Mode.REPLAY if recording.source == LOG else Mode.SIMULATED
    return Status(mode=mode, source=recording.name)


class RecordedSource(Source):
    def __init__(self, recording: AnyRecording | Merged, enricher: Enricher, follow: bool) -> None:
        self.status = replace(_status_of(recording), behind=True)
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
        position = 0
        with closing(recording), closing(enricher):
            while not requests.stop.is_set():
                if position < len(recording):
                    enricher.add([self._with_new_starts(recording.cycle(position))])
                    position += 1
                    status = replace(self.status, loading=round(position / len(recording), 2))
                    yield Batch(status=status, settled=enricher.settle())
                elif self._follow:
                    yield Batch(status=caught_up, settled=enricher.settle(caught_up=True))
                    requests.stop.wait(_POLL)
                    recording.refresh()
                else:
                    break
            is_short = position < len(recording)
            status = replace(self.status, behind=is_short, ended=not is_short)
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
    """For a history that reads a recording in place: says when another process may have added to
    it.
    """

    def __init__(self, recording: Recording) -> None:
        self.status = replace(_status_of(recording), ended=True)
        self._recording = recording

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        while not requests.stop.is_set():
            self._recording.refresh()
            yield Batch(status=replace(self.status, last_line=self._written()))
            requests.stop.wait(2 * _POLL)

    def _written(self) -> float | None:
        if self._recording.source != LOG or not len(self._recording):
            return None
        return epoch_seconds(self._recording.point(-1).start)
