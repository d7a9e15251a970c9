"""A source that outlives its failures, for a service."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from datetime import datetime

from msgspec.structs import replace

from negotop.errors import NegotopError
from negotop.model.observed import Cycle
from negotop.pipeline.bookmark import Bookmark
from negotop.pipeline.messages import Batch, Mode, Requests, Source, Status

_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0  # seconds
_POLL = 0.25


class Reopening(Source):
    def __init__(
        self, name: str, first: Source | None, reopen: Callable[[datetime | None], Source]
    ) -> None:
        """`reopen` is given the start of the last cycle so far, if there was one."""
        self.status = Status(mode=Mode.LIVE, source=name, behind=True)
        self._source = first
        self._reopen = reopen
        self._last = Cycle(start=None)
        self._pause = _FIRST_PAUSE

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        while True:
            try:
                yield from self._new_batches(requests)
                return
            except (NegotopError, OSError) as error:
                self.status = replace(self.status, problem=str(error))
            yield from self._wait(requests)
            if requests.stop.is_set():
                return

    def _new_batches(self, requests: Requests) -> Generator[Batch, None, None]:
        source, self._source = self._source, None
        source = source or self._reopen(self._last.start)
        bookmark = Bookmark(self._last.start, self._last.fold)
        with closing(source.batches(requests)) as batches:
            for batch in batches:
                cycles = [self._joined(each, bookmark) for each in batch.settled]
                status = batch.status
                if status.behind and bookmark.is_rereading:  # it may fail in the same place again
                    status = replace(status, problem=status.problem or self.status.problem)
                if not status.behind:
                    bookmark.reach_the_end()
                    self._pause = _FIRST_PAUSE
                yield replace(batch, status=status, settled=list(filter(None, cycles)))

    def _joined(self, cycle: Cycle, bookmark: Bookmark) -> Cycle | None:
        """None if it has been given already."""
        may_follow_a_gap = bookmark.is_rereading and not bookmark.was_found
        if not bookmark.is_new(cycle):
            return None
        self._last = cycle
        return replace(cycle, follows_break=True) if may_follow_a_gap else cycle

    def _wait(self, requests: Requests) -> Generator[Batch, None, None]:
        until = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        yield Batch(status=self.status)
        while time.monotonic() < until and not requests.stop.wait(_POLL):
            yield Batch(status=self.status)
