"""What travels along the route, and the few requests that travel back."""

import time
from collections.abc import Generator, Sequence
from datetime import datetime
from enum import StrEnum
from threading import Event

from negotop.model.concluded import Explained, Finding, Memory
from negotop.model.kept import Kept
from negotop.model.observed import Cycle
from negotop.model.record import Record

_GIVE_WAY = 0.4  # seconds


class Mode(StrEnum):
    LIVE = "LIVE"
    REPLAY = "REPLAY"
    SIMULATED = "SIMULATED"


class Status(Record, frozen=True, kw_only=True):
    mode: Mode
    source: str
    last_line: float | None = None  # seconds since the epoch
    behind: bool = False  # more cycles are there to be read
    loading: float | None = None  # how much of the history has been, while that lasts
    problem: str | None = None
    pool_problem: str | None = None
    recording_problem: str | None = None
    alarm: Finding | None = None  # about the present, and so in no cycle
    last_words: Finding | None = None  # the log ends with the negotiator's exit, however long ago
    about: str = ""
    ended: bool = False
    failed: bool = False  # the problem ended it, and the command will say so

    @property
    def source_problem(self) -> str | None:
        return self.problem or self.pool_problem


class Batch(Record, frozen=True, kw_only=True):
    """From a source."""

    status: Status
    settled: Sequence[Cycle] = ()
    recent: Sequence[Cycle] | None = None  # they may still change; None leaves them as they were
    far_ahead: bool = False  # the recent ones do not follow on from the settled ones
    afresh: bool = False  # forget everything before
    recalled: Memory | None = None  # stands for the cycles before, where those are passed over
    kept: Kept = Kept()


class Update(Record, frozen=True, kw_only=True):
    """To a subscriber: a batch, explained."""

    status: Status
    settled: Sequence[Explained] = ()
    recent: Sequence[Explained] | None = None
    afresh: bool = False
    kept: Kept = Kept()


class Requests:
    """Any thread may make these."""

    def __init__(self) -> None:
        self.stop = Event()
        self.finish = Event()  # stop once all that is at hand has been recorded
        self.wanted = 0  # a simulation need not run far past this position
        self._quiet_until = 0.0

    def hold_off(self) -> None:
        """Threads share one interpreter, so loading history would halve the speed of the screen."""
        self._quiet_until = time.monotonic() + _GIVE_WAY

    def give_way(self) -> None:
        self.stop.wait(self._quiet_until - time.monotonic())


class Source:
    status: Status  # before its first batch

    def batches(self, requests: Requests) -> Generator[Batch, None, None]:
        """While it has nothing new it gives empty ones, at least once a second."""
        raise NotImplementedError

    def last_time(self) -> datetime | None:
        """Where its cycles end, if that can be told without reading them."""
        return None
