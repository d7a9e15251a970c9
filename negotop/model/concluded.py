"""What `diagnose` makes of a cycle."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from negotop.model.causes import Cause, Got, Outcome, by_weight
from negotop.model.codes import Basis, Code, Level, Scope
from negotop.model.observed import Cycle, Waiting
from negotop.model.record import Record


class Reason(Record, frozen=True, kw_only=True):
    """A submitter's rejections that share a cause and the daemon's words."""

    cause: Cause
    words: str
    jobs: int | None
    job: str  # the first job of the largest request among them
    schedd: str | None = None  # of that job


class Standing(Record, frozen=True, kw_only=True):
    """Where a submitter, or a group with its subgroups, stands after the cycle."""

    name: str
    group: str | None  # a submitter's group, or a group's parent
    outcome: Outcome  # if jobs are left waiting, the cause that most of them have
    is_group: bool = False
    waits_for: Cause | None = None  # of a group: what most of its jobs do, if any wait
    order: int | None = None  # place in the negotiation order
    priority: float | None = None
    share: float | None = None
    limit: float | None = None
    usage: float | None = None
    running: float | None = None  # cores; `usage` charges a whole slot for one match
    entitled: float | None = None
    matched: int | None = None
    waiting: int | None = None
    waiting_exact: bool = False  # else it is a lower bound
    longest: float | None = None  # seconds that its oldest waiting job has waited
    reasons: tuple[Reason, ...] = ()
    queried: tuple[str, ...] = ()

    @property
    def why(self) -> Outcome:
        """Being over or under its quota stops no job of a group, so this goes by its jobs."""
        is_about_quota = self.outcome in (Got.SURPLUS, Got.UNDER_QUOTA)
        return self.waits_for if self.waits_for and is_about_quota else self.outcome


class Finding(Record, frozen=True, kw_only=True):
    code: Code
    subject: str | None = None
    job: str | None = None  # the one that the text is about
    text: str
    basis: Basis
    level: Level = Level.INFO
    scope: Scope = Scope.POOL
    evidence: tuple[str, ...] = ()
    figures: dict[str, float | None] = {}  # the numbers behind the text, by name
    cycles: int = 1  # how many cycles in a row it has held, this one included
    lasted: float | None = 0.0  # seconds since the first of them


class HeldFor(Record, frozen=True, kw_only=True):
    """How long a finding has held."""

    cycles: int
    lasted: float | None


class Spell(Record, frozen=True, array_like=True):
    """Cycles in a row in which a submitter or a group had one cause."""

    cause: Cause
    since: datetime | None
    cycles: int  # of the last few only


class Memory(Record, frozen=True, kw_only=True):
    """The little that the rules need to know of earlier cycles."""

    start: datetime | None = None
    end: datetime | None = None
    pauses: tuple[float, ...] = ()  # between the last few cycles, oldest first
    shortest_pause: float | None = None
    matched: dict[str, dict[str, int]] = {}  # cycles in a row, by submitter and job
    runs: dict[str, dict[str, HeldFor]] = {}  # by code and subject
    unoffered: dict[str, float] = {}  # seconds for which each submitter's turns have been empty
    size: float | None = None  # of the pool, before any shrinking that is still news
    sizes: tuple[float, ...] = ()  # in the last few cycles
    durations: tuple[float, ...] = ()  # of the last few cycles
    spells: dict[str, tuple[Spell, ...]] = {}  # by submitter or group, oldest first


class Explained(Record, frozen=True, kw_only=True):
    cycle: Cycle
    standings: tuple[Standing, ...] = ()  # the groups, then the submitters
    waiting: tuple[Waiting, ...] = ()
    findings: tuple[Finding, ...] = ()
    spells: dict[str, tuple[Spell, ...]] = {}  # as in `Memory`, with this cycle
    recalled: Memory = Memory()  # enough to explain this cycle again, without those before it

    @property
    def submitters(self) -> list[Standing]:
        return [standing for standing in self.standings if not standing.is_group]

    @property
    def groups(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.is_group]


class Span(Record, frozen=True, kw_only=True):
    """A finding that came up in any number of cycles, kept once."""

    finding: Finding  # as it last read
    first: datetime | None
    last: datetime | None
    cycles: int
    still_holds: bool = False  # of a warning or a fault: no later cycle has cleared it


def jobs_by_cause(records: Iterable[Waiting]) -> dict[Cause, int]:
    """The cause that most jobs have first."""
    jobs: Counter[Cause] = Counter()
    for record in records:
        jobs[record.cause] += record.jobs
    return {cause: jobs[cause] for cause in by_weight(jobs)}
