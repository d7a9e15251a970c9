"""A source that outlives its failures, for a service."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from datetime import datetime

from msgspec.structs import replace

from negotop.errors import NegotopError
from negotop.model.monitoring import LeftOff
from negotop.model.observed import Cycle
from negotop.pipeline.bookmark import is_among_the_last, moved_past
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
        self._left_off = LeftOff()
        self._is_searching = False  # for the last cycles that it gave before the failure
        self._follows_a_gap = False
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
        self._is_searching = bool(self._left_off.digests)
        yield from self._read_again(requests)
        if self._is_searching and not requests.stop.is_set():
            # The log holds none of the last cycles, so those that the search passed over are new.
            self._is_searching = False
            self._follows_a_gap = True
            yield from self._read_again(requests)

    def _read_again(self, requests: Requests) -> Generator[Batch, None, None]:
        """It ends early if it is still searching at the end of the log."""
        left_off = self._left_off
        source, self._source = self._source, None
        source = source or self._reopen(left_off.start)
        with closing(source.batches(requests)) as batches:
            for batch in batches:
                cycles = list(self._after(left_off, batch.settled))
                status = batch.status
                if self._is_searching and not status.behind:
                    return
                if self._is_searching:  # it may fail in the same place again
                    status = replace(status, problem=status.problem or self.status.problem)
                if not status.behind:
                    self._pause = _FIRST_PAUSE
                yield replace(batch, status=status, settled=cycles)

    def _after(self, left_off: LeftOff, cycles: Iterable[Cycle]) -> Iterator[Cycle]:
        for cycle in cycles:
            if is_among_the_last(cycle, left_off):
                self._is_searching = False
            elif not self._is_searching:
                self._left_off = moved_past(cycle, self._left_off)
                yield replace(cycle, follows_break=True) if self._follows_a_gap else cycle
                self._follows_a_gap = False

    def _wait(self, requests: Requests) -> Generator[Batch, None, None]:
        until = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        yield Batch(status=self.status)
        while time.monotonic() < until and not requests.stop.wait(_POLL):
            yield Batch(status=self.status)
