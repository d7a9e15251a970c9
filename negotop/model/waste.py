"""What jobs asked for against what they used, over a period. Memory is in MB."""

from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from negotop.model.comparison import Comparison
from negotop.model.record import Record

RESOURCES = ("memory", "cores", "gpus")
# Seconds that a job must have run for its memory to count as measured. A starter reports it after
# 8 s, and then only every five minutes.
SETTLED = 600


class Request(Record, frozen=True, kw_only=True):
    """Of one resource. `asked` and `used` are means for a job, weighted by how long each ran.

    Both are of the runs that were measured. If none was, `asked` is of them all.
    """

    asked: float | None = None
    used: float | None = None
    unused: float | None = None  # hours times what the measured runs asked for and did not use
    measured: float = 0  # the part of the running time


class Enough(NamedTuple):
    """One request for memory that would do for a submitter's jobs."""

    memory: int
    runs: int  # that were measured
    exceeded_by: int  # so many of those


class WasteRow(Record, frozen=True, kw_only=True):
    name: str
    group: str | None = None
    runs: int
    held: float  # core-hours, which `usage` calls used
    memory: Request
    cores: Request
    gpus: Request
    stranded: float | None = None  # core-hours that were idle for want of its spare memory
    enough: Enough | None = None  # only if that is far less than it asks for

    @property
    def is_measured(self) -> bool:
        return any(each.measured for each in (self.memory, self.cores, self.gpus))


class Waste(Record, frozen=True, kw_only=True):
    since: datetime
    until: datetime
    covered: float  # the part of the period that the figures are of
    total: WasteRow  # of the rows
    rows: list[WasteRow]  # a submitter each, with the most core-hours wasted first
    offered: float | None = None  # the pool's core-hours
    # When cores were stranded: seconds since the epoch, with core-hours by submitter.
    strandings: list[tuple[float, dict[str, float]]] = []
    remarks: list[str] = []

    @property
    def enough(self) -> dict[str, Enough]:
        """By submitter, first those who stranded most, and then those with most memory unused."""
        rows = sorted(self.rows, key=lambda row: (-(row.stranded or 0), -(row.memory.unused or 0)))
        return {row.name: row.enough for row in rows if row.enough}


class Choice(Enum):
    """Which part of a long period is replayed."""

    WORST = auto()  # the one in which most was stranded
    LAST = auto()


class Replay(Record, frozen=True, kw_only=True):
    """Part of the period run again, with some submitters asking for only enough memory."""

    since: datetime
    until: datetime
    choice: Choice | None  # None if it is of the whole period
    requests: dict[str, int]  # by submitter
    arguments: list[str]  # with which `negotop sim` makes the same runs
    comparison: Comparison | None
    failure: str = ""  # why there is no comparison
    remarks: list[str] = []
