"""The jobs that a pool has had, with their runs. Times are seconds since the epoch."""

from enum import IntEnum
from typing import Annotated

from msgspec import Meta, Struct

from negotop.model.record import Record

RECENT = 3600  # seconds for which a run speaks of the present
LATEST = 2**33
Moment = Annotated[int, Meta(ge=0, lt=LATEST)]


class Stage(IntEnum):
    """Where a job was when it was last seen. Recordings keep the numbers."""

    RUNNING = 0
    EXITED = 1  # its program has ended, and its schedd has yet to say whether it runs again
    IDLE = 2
    HELD = 3
    FINISHED = 4
    REMOVED = 5


class Ending(IntEnum):
    """Why a job went back to the queue. Recordings keep the numbers."""

    EXITED = 0  # as with max_retries or on_exit_remove
    EVICTED = 1
    HELD = 2
    NOT_STARTED = 3  # it had a slot, and its program never began


class Run(Record, frozen=True, array_like=True):
    """One after which the job went back to the queue."""

    number: int  # among the job's tries, from 1
    start: Moment
    end: Moment
    ending: Ending
    is_dated: bool = False  # else its times and its ending are estimates from the job's totals
    slot: str | None = None
    code: int | None = None  # of its exit or its hold, where that is known

    @property
    def seconds(self) -> int:
        return self.end - self.start

    @property
    def was_cut_short(self) -> bool:
        return self.ending in (Ending.EVICTED, Ending.HELD)


class Setbacks(Record, frozen=True, array_like=True):
    """What befell a job besides one wait and one run. Most jobs have none."""

    tries: int = 0  # how often it was given a slot
    runs: tuple[Run, ...] = ()
    kept: int = 0  # seconds of those runs that checkpoints saved
    holds: int = 0
    hold_code: int = 0  # of the last
    held_at: tuple[Moment, ...] = ()  # as far as the times are known
    released_at: tuple[Moment, ...] = ()
    ends_on_hold: bool = False  # it is held, or was removed while it was

    @property
    def has_an_undated_hold(self) -> bool:
        return self.holds > len(self.released_at) + self.ends_on_hold


NO_SETBACKS = Setbacks()


class JobKind(Record, frozen=True, kw_only=True):
    """What like jobs share."""

    schedd: str
    submitter: str
    ad: dict[str, str]  # what matching reads, without the id, the times, the memory and the disk
    cores: Annotated[int, Meta(ge=1)]
    weight: float  # of the slot that it had
    gpus: float = 0
    pool: str = ""  # the collector of the pool that it flocked to, if it did
    takes_a_slot: bool = True  # unlike a grid, scheduler or local job
    may_leave_late: bool = False  # it may stay in the queue for days after it has ended


class PastJob(Struct, gc=False, array_like=True, omit_defaults=True):
    """There may be millions, so they are stored by position: add a field only at the end."""

    kind: JobKind
    cluster: int
    proc: int
    submitted: Moment
    queued: Moment  # when it began to wait, which a factory or a deferral puts off
    left: Moment  # when it ended; for one that has not, when it was last seen
    stage: Stage
    start: Moment | None = None  # of the run that it ended with, or is in
    slot: str | None = None  # of that run
    exit_code: int | None = None  # of its last exit; a signal is negative
    lead: int | None = None  # seconds from its cluster's first match to its start
    memory: int | None = None  # MB that it asked for
    disk: int | None = None  # KB
    memory_used: int | None = None  # MB at its peak, in any run
    cpu_used: int | None = None  # seconds, in its last run
    setbacks: Setbacks | None = None
    gpus_used: float | None = None  # on average, in its last run

    @property
    def id(self) -> str:
        return f"{self.cluster}.{self.proc}"

    @property
    def schedd(self) -> str:
        return self.kind.schedd

    @property
    def submitter(self) -> str:
        return self.kind.submitter

    @property
    def serial(self) -> int:
        """No other job of its schedd has it, even after the schedd is installed anew."""
        return (self.submitted << 64) + (self.cluster << 32) + self.proc

    @property
    def ad(self) -> dict[str, str]:
        sizes = {"requestmemory": self.memory, "requestdisk": self.disk}
        known = {name: str(size) for name, size in sizes.items() if size is not None}
        return self.kind.ad | known

    @property
    def is_over(self) -> bool:
        return self.stage in (Stage.FINISHED, Stage.REMOVED, Stage.EXITED)

    @property
    def tries(self) -> int:
        return self.setbacks.tries if self.setbacks else int(self.start is not None)

    @property
    def earlier_runs(self) -> tuple[Run, ...]:
        return self.setbacks.runs if self.setbacks else ()

    @property
    def first_start(self) -> int:
        """For one that never started, when it was last seen."""
        return self.earlier_runs[0].start if self.earlier_runs else self.start or self.left

    @property
    def longest_run(self) -> int:
        """So far. One that has not finished needs at least that."""
        last = 0 if self.start is None else self.left - self.start
        return max([last, *(run.seconds for run in self.earlier_runs)]) if self.setbacks else last

    @property
    def runtime(self) -> int | None:
        return self.work_after(0)

    def work_after(self, moment: float) -> int | None:
        """How long it would run from then on if nothing evicted it. None if it never got there."""
        setbacks = self.setbacks
        has_finished = self.is_over and self.start is not None
        last_run = self.left - (self.start or self.left)
        if not setbacks:
            return last_run if has_finished else None
        runs = [run for run in setbacks.runs if run.end > moment]
        if not has_finished:
            return sum(run.seconds for run in runs) if setbacks.ends_on_hold and runs else None
        evicted = sum(run.seconds for run in runs if run.ending is Ending.EVICTED)
        others = sum(run.seconds for run in runs if run.ending in (Ending.EXITED, Ending.HELD))
        return last_run + others + min(evicted, setbacks.kept)


class Entry(Record, frozen=True, array_like=True):
    """Names one entry of a schedd's history or epoch history."""

    cluster: int
    proc: int
    submitted: int
    tries: int
    written: int  # about when


class Bookmark(Record, frozen=True, kw_only=True):
    """How far a schedd's histories have been read. Each has its last two entries, newest first."""

    asked: int  # by the schedd's clock
    ahead: int = 0  # seconds, of that clock
    history: tuple[Entry, ...] = ()
    epochs: tuple[Entry, ...] = ()


class NewRuns(Record, frozen=True, kw_only=True):
    """What one schedd told of its jobs, since it was last asked."""

    schedd: str
    jobs: list[PastJob]
    covers: list[tuple[int, int]]  # no job that ended then is missing; 0 is from its very first
    bookmark: Bookmark | None
