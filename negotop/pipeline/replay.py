"""Recordings as a series of updates."""

from collections.abc import Iterator
from datetime import datetime
from threading import Event

from negotop.pipeline.enrich import Enricher, JobEvents, PoolSource
from negotop.pipeline.history import Status, Update
from negotop.store.recording import LOG, Recording


def status_of(recordings: list[Recording]) -> Status:
    simulated = any(recording.source != LOG for recording in recordings)
    return Status("SIMULATED" if simulated else "REPLAY", ", ".join(recording.name for recording in recordings))


def recorded_updates(
    recordings: list[Recording], pool: PoolSource | None, events: JobEvents | None, follow: bool, stop: Event
) -> Iterator[Update]:
    """The cycles as they were stored; with a pool or events, explained again in their light."""
    enricher = Enricher(pool, events, None) if pool or events else None
    status, total, done = status_of(recordings), sum(map(len, recordings)), 0
    ordered = sorted(recordings, key=lambda each: (each.point(0).start if len(each) else None) or datetime.max)
    for recording in ordered:
        position = 0
        while not stop.is_set():
            if position < len(recording):
                cycles = [recording.cycle(position, with_text=True)]
                position, done = position + 1, done + 1
                if enricher:
                    enricher.add(cycles, as_they_happen=False)
                    cycles = enricher.settle(None, final=False)
                yield Update(status._replace(loading=round(done / total, 2) if done < total else None), cycles)
            elif follow and recording is ordered[-1] and not stop.wait(0.5):
                recording.refresh()
            else:
                break
    yield Update(status._replace(ended=True), enricher.settle(None, final=True) if enricher else [])


def growth(recording: Recording, stop: Event) -> Iterator[Update]:
    """For a history that reads the recording in place: tells it when another process has added to it."""
    status = status_of([recording])._replace(ended=True)
    while True:
        yield Update(status._replace(last_line=recording.written))
        if stop.wait(1):
            return
        recording.refresh()
