"""Reads a long, finished log on several cores.

It is cut where cycles begin, so they are the same.
"""

import gc
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

import msgspec
from msgspec.structs import replace

from negotop import limits
from negotop.errors import NegotopError
from negotop.inputs.workers import Workers, cores
from negotop.log.builder import negotiator_of
from negotop.log.header import Calendar
from negotop.log.reader import Reader
from negotop.model.observed import Cycle

_BANNER = "---------- Started Negotiation Cycle"
_MOST_WORKERS = 3  # explaining stays in this process, and cannot keep up with more
_LONGEST_BATCH = 32 * limits.MB
_OPENING = 80  # characters that find a cycle in its batch
_INHERITED = ""  # a setting that stands for all those made before a batch, until a restart


class _Reply(msgspec.Struct):
    cycles: list[Cycle]
    # The pipe is the slow part, so a cycle's text stays behind if it can be cut from the batch.
    cuts: list[tuple[int, int] | None]
    settings: dict[str, str]
    recognised: bool


class ParallelReader(Reader):
    """What cannot be cut into whole cycles, at the end or in a log with no banners, it reads
    itself.

    Each stamp must hold a whole date, since a batch is read without those before it.
    """

    def __init__(self, calendar: Calendar) -> None:
        super().__init__(calendar)
        self._uncut: list[str] = []  # in pieces, since one long cycle would be copied for each
        self._alone = False
        self._size = min(cores(), _MOST_WORKERS)
        self._replies: deque[tuple[str, Future[bytes]]] = deque()
        _keep_freed_memory()
        self._workers = Workers(self._size, _begin_work)

    def feed(self, text: str) -> list[Cycle]:
        if self._alone:
            return super().feed(text)
        self._uncut.append(text)
        if _BANNER in text:
            self._hand_out_whole_cycles()
        elif sum(map(len, self._uncut)) > _LONGEST_BATCH:
            return self._go_on_alone()
        # Each worker has its next batch waiting, so none idles while this process explains.
        return self._collect() if len(self._replies) > 2 * self._size else []

    def finish(self) -> list[Cycle]:
        cycles = self._go_on_alone() + super().finish()
        self._alone = False
        return cycles

    def close(self) -> None:
        self._workers.close()

    def _hand_out_whole_cycles(self) -> None:
        text = "".join(self._uncut)
        cut = max(0, text.rfind("\n", 0, text.rfind(_BANNER)))
        batch, self._uncut = text[:cut], [text[cut:]]
        if batch:
            with _naming_a_death():
                self._replies.append((batch, self._workers.submit(_read, batch, self._calendar)))

    def _go_on_alone(self) -> list[Cycle]:
        cycles = []
        while self._replies:
            cycles += self._collect()
        self._alone = True
        text, self._uncut = "".join(self._uncut).removeprefix("\n"), []
        return cycles + super().feed(text)

    def _collect(self) -> list[Cycle]:
        batch, pending = self._replies.popleft()
        with _naming_a_death():
            reply = msgspec.msgpack.decode(pending.result(), type=_Reply)
        cycles = []
        for cycle, cut in zip(reply.cycles, reply.cuts, strict=True):
            text = batch[slice(*cut)] if cut else cycle.text
            settings = self._inherit(cycle.settings)
            negotiator = negotiator_of(settings)
            cycles.append(replace(cycle, text=text, settings=settings, negotiator=negotiator))
        self.settings = self._inherit(reply.settings)
        self.recognised |= reply.recognised
        return cycles

    def _inherit(self, settings: dict[str, str]) -> dict[str, str]:
        restarted = settings.pop(_INHERITED, None) is None
        return settings if restarted else self.settings | settings


@contextmanager
def _naming_a_death() -> Iterator[None]:
    try:
        yield
    except BrokenProcessPool:
        raise NegotopError("a process that was reading part of it has died") from None


def _begin_work() -> None:
    _keep_freed_memory()
    gc.disable()  # nothing here forms a loop


def _keep_freed_memory() -> None:
    """Once a block this large is freed, glibc stops handing each batch's back to the kernel."""
    bytes(8 * limits.MB)


def _read(batch: str, calendar: Calendar) -> bytes:
    reader = Reader(calendar)
    reader.settings = {_INHERITED: ""}
    cycles = reader.feed(batch.removeprefix("\n") + "\n") + reader.finish()
    reply = _Reply(cycles=[], cuts=[], settings=reader.settings, recognised=reader.recognised)
    reached = 0
    for cycle in cycles:
        start = batch.find(cycle.text[:_OPENING], reached)
        if start >= 0 and batch.startswith(cycle.text, start):
            reached = start + len(cycle.text)
            reply.cuts.append((start, reached))
            reply.cycles.append(replace(cycle, text=""))
        else:
            reply.cuts.append(None)
            reply.cycles.append(cycle)
    return msgspec.msgpack.encode(reply)
