"""What a service knows of the pool and of itself."""

from datetime import datetime
from enum import StrEnum

from negotop.model.causes import Cause
from negotop.model.changes import ChangeKind
from negotop.model.codes import Code, Level, Scope, State
from negotop.model.concluded import Explained, Finding
from negotop.model.observed import StartsSeen
from negotop.model.record import Record


class Part(StrEnum):
    """What the service needs, and can do without for a while."""

    LOG = "log"
    POOL = "pool"
    RECORDING = "recording"
    STATE = "state"


class Trouble(Record, frozen=True, kw_only=True):
    """A warning or a fault that has begun and has not cleared."""

    code: Code
    subject: str | None
    level: Level
    scope: Scope = Scope.POOL


class LeftOff(Record, frozen=True, kw_only=True):
    """How far a log has been read."""

    start: datetime | None = None  # of the last cycle
    fold: int | None = None
    digests: tuple[int, ...] = ()  # of the last few cycles


class Tally(LeftOff, frozen=True, kw_only=True):
    """What outlives a restart."""

    cycles: dict[State, int] = {}
    matches: int = 0
    preemptions: int = 0
    rejections: dict[Cause, int] = {}
    troubles: tuple[Trouble, ...] = ()
    expected_starts: StartsSeen = StartsSeen()
    changes: dict[ChangeKind, int] = {}


class Vitals(Record, frozen=True, kw_only=True):
    """All that the metrics show, as of one moment."""

    parts: dict[Part, bool]  # whether each works
    tally: Tally | None = None  # unknown until the log's history has been read
    cycle_age: float | None = None  # seconds
    latest: Explained | None = None  # unless it is too old to speak for the present
    counts_waiting: bool = False  # the latest cycle shows how many jobs wait
    waiting_is_exact: bool = False
    recording_bytes: int | None = None


class Checkup(Record, frozen=True, kw_only=True):
    """The pool's health just now, for a monitoring plug-in."""

    troubles: tuple[Finding, ...]  # the pool's, the gravest first
    users_troubles: tuple[Finding, ...] = ()
    last_change: str = ""  # in words, if it is recent
    load: str = ""
    cycle_age: float | None = None  # seconds
    figures: dict[str, float | None] = {}
    pool_problem: str | None = None
