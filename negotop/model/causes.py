"""Why a job waits, in one table; and what a submitter got, which is another matter."""

from collections.abc import Mapping
from enum import Flag, IntEnum, StrEnum, auto
from typing import NamedTuple

from negotop.model.codes import Hold, Level, Verdict


class Gate(IntEnum):
    """What a job must pass, in order. A cause belongs to the gate that decides it."""

    QUEUE = auto()
    TIME = auto()
    NEGOTIATOR = auto()
    MACHINES = auto()
    TURN = auto()
    ROOM = auto()
    LIMITS = auto()
    ORDER = auto()
    LOG = auto()
    START = auto()


class Trait(Flag):
    NONE = 0
    LASTING = auto()  # someone has to mend it, so no forecast is made
    OF_THE_JOB = auto()  # no share or quota would get the job past it
    WANTS_ROOM = auto()  # more free machines would help
    SIMULATED = auto()  # it takes a cycle of the engine to tell


class Cause(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    HELD = "held"
    NOT_MATERIALIZED = "not-materialized"
    NOT_NEGOTIATED = "not-negotiated"
    DEFERRED = "deferred"
    COOLING_DOWN = "cooling-down"
    NEGOTIATOR_DOWN = "negotiator-down"
    COLLECTOR_DOWN = "collector-down"
    NO_MACHINES = "no-machines"
    NEVER_FITS = "never-fits"
    REFUSED = "refused"
    OFFLINE = "offline"
    BROKEN = "broken"
    EXCLUDED = "excluded"
    ELSEWHERE = "elsewhere"
    SCHEDD_ERROR = "schedd-error"
    TIME_LIMIT = "time-limit"
    DRAINING = "draining"
    BUSY = "busy"
    FITS_IF_DRAINED = "fits-if-drained"
    SCHEDD_LIMIT = "schedd-limit"
    CONCURRENCY_LIMIT = "concurrency-limit"
    CEILING = "ceiling"
    GROUP_QUOTA = "group-quota"
    STARVED = "starved"
    OVER_SHARE = "over-share"
    QUEUED = "queued"
    NO_MATCH = "no-match"
    NO_REASON = "no-reason"
    NOT_REACHED = "not-reached"
    UNKNOWN = "unknown"
    NEXT_CYCLE = "next-cycle"
    FAILING = "failing"
    REMATCH_LOOP = "rematch-loop"
    OVERDUE = "overdue"

    @property
    def gate(self) -> Gate:
        return CAUSES[self].gate

    @property
    def label(self) -> str:
        return CAUSES[self].label

    @property
    def summary(self) -> str:
        return CAUSES[self].summary

    @property
    def level(self) -> Level:
        return CAUSES[self].level

    @property
    def needs_mending(self) -> bool:
        """A job that may run elsewhere can be on its way."""
        return self is Cause.HELD or (self.has(Trait.LASTING) and self is not Cause.ELSEWHERE)

    def has(self, trait: Trait) -> bool:
        return trait in CAUSES[self].traits


class CauseRow(NamedTuple):
    gate: Gate
    label: str  # what tables call it
    summary: str  # what an answer says of one job
    meaning: str  # its line in the manual
    traits: Trait = Trait.NONE
    level: Level = Level.INFO


_UNFIT = Trait.LASTING | Trait.OF_THE_JOB
_OUTRANKED = Trait.WANTS_ROOM | Trait.SIMULATED

CAUSES = {
    Cause.RUNNING: CauseRow(
        Gate.QUEUE,
        "running",
        "it is running",
        "It runs, sends its output or is suspended",
    ),
    Cause.FINISHED: CauseRow(
        Gate.QUEUE,
        "finished",
        "it has left the queue",
        "It has finished or was removed",
    ),
    Cause.HELD: CauseRow(
        Gate.QUEUE,
        "held",
        "it is held",
        "It gets no match until it is released",
    ),
    Cause.NOT_MATERIALIZED: CauseRow(
        Gate.QUEUE,
        "not materialized",
        "its job factory has not made it yet",
        "Its job factory has not made it yet",
    ),
    Cause.NOT_NEGOTIATED: CauseRow(
        Gate.QUEUE,
        "not negotiated",
        "it needs no match",
        "It is a grid, scheduler or local universe job, or the job router runs a copy of it",
    ),
    Cause.DEFERRED: CauseRow(
        Gate.TIME,
        "deferred",
        "its time has not come yet",
        "Only time is in the way: a deferral, or a test of the clock in Requirements or START",
        Trait.OF_THE_JOB,
    ),
    Cause.COOLING_DOWN: CauseRow(
        Gate.TIME,
        "cooling down",
        "it is cooling down",
        "Its schedd keeps it back until JobCoolDownExpiration",
        Trait.OF_THE_JOB,
    ),
    Cause.NEGOTIATOR_DOWN: CauseRow(
        Gate.NEGOTIATOR,
        "no negotiator",
        "the negotiator is not running cycles",
        "The negotiator has stopped, or does not answer",
        Trait.LASTING,
        Level.FAULT,
    ),
    Cause.COLLECTOR_DOWN: CauseRow(
        Gate.NEGOTIATOR,
        "no collector",
        "the negotiator cannot reach the collector",
        "Cycles abort, since the negotiator gets no ads",
        level=Level.FAULT,
    ),
    Cause.NO_MACHINES: CauseRow(
        Gate.MACHINES,
        "no machines",
        "the pool has no machines",
        "The negotiator sees no slots at all",
        Trait.LASTING,
        Level.FAULT,
    ),
    Cause.NEVER_FITS: CauseRow(
        Gate.MACHINES,
        "never fits",
        "no machine in the pool can run it, even if empty",
        "No machine is big enough and meets its Requirements, or too few do for a parallel job",
        _UNFIT,
        Level.WARNING,
    ),
    Cause.REFUSED: CauseRow(
        Gate.MACHINES,
        "refused",
        "the machines that suit it refuse it",
        "The machines that suit it refuse it by their START, for now at least",
        _UNFIT,
        Level.WARNING,
    ),
    Cause.OFFLINE: CauseRow(
        Gate.MACHINES,
        "offline",
        "the machines that suit it are offline",
        "The machines that suit it are asleep or switched off",
        _UNFIT,
    ),
    Cause.BROKEN: CauseRow(
        Gate.MACHINES,
        "broken",
        "the slots that suit it are broken",
        "The slots that suit it call themselves broken",
        _UNFIT,
        Level.WARNING,
    ),
    Cause.EXCLUDED: CauseRow(
        Gate.MACHINES,
        "excluded",
        "the negotiator is set to leave it out",
        "The negotiator is set to ignore the job, its submitter, or the machines that could run it",
        _UNFIT,
    ),
    Cause.ELSEWHERE: CauseRow(
        Gate.MACHINES,
        "runs elsewhere",
        "this negotiator will not place it, but it may run elsewhere",
        "This negotiator has no machine for it, but flocking, the job router or another "
        "negotiator may find one",
        _UNFIT,
    ),
    Cause.SCHEDD_ERROR: CauseRow(
        Gate.TURN,
        "schedd error",
        "the negotiator lost its link to the schedd",
        "The negotiator lost its link to the schedd in the last cycle",
        level=Level.FAULT,
    ),
    Cause.TIME_LIMIT: CauseRow(
        Gate.TURN,
        "out of time",
        "the negotiator ran out of time before it came to it",
        "A NEGOTIATOR_MAX_TIME_PER_* limit cut its turn short",
        level=Level.WARNING,
    ),
    Cause.DRAINING: CauseRow(
        Gate.ROOM,
        "draining",
        "the machines that suit it are draining",
        "The machines that suit it are draining",
        Trait.OF_THE_JOB,
    ),
    Cause.BUSY: CauseRow(
        Gate.ROOM,
        "pool busy",
        "the machines that suit it are busy",
        "The machines that suit it are full, or it has its match and the job there is retiring. "
        "The log may say `PREEMPTION_REQUIREMENTS == False`",
        Trait.WANTS_ROOM,
    ),
    Cause.FITS_IF_DRAINED: CauseRow(
        Gate.ROOM,
        "fits if drained",
        "no machine has enough left for it",
        "Cores are free, but no machine has enough of some resource left",
        Trait.WANTS_ROOM | Trait.OF_THE_JOB,
    ),
    Cause.SCHEDD_LIMIT: CauseRow(
        Gate.LIMITS,
        "schedd limit",
        "its schedd does not offer it",
        "It would start if its schedd offered it: MAX_JOBS_RUNNING, a user's or project's own "
        "limit, the offers per turn or CURB_MATCHMAKING. Or START_VANILLA_UNIVERSE bars it",
    ),
    Cause.CONCURRENCY_LIMIT: CauseRow(
        Gate.LIMITS,
        "concurrency",
        "a concurrency limit is used up",
        "A concurrency limit that it names has no room for it",
        Trait.SIMULATED | Trait.OF_THE_JOB,
    ),
    Cause.CEILING: CauseRow(
        Gate.LIMITS,
        "at ceiling",
        "its owner's ceiling leaves no room for it",
        "Its submitter's ceiling, or a cap on `SubmitterUserResourcesInUse`, has no room for it",
        Trait.SIMULATED,
    ),
    Cause.GROUP_QUOTA: CauseRow(
        Gate.LIMITS,
        "at quota",
        "its group is at its quota",
        "Its group has used up its quota. The log may say `submitter limit exceeded`",
        _OUTRANKED,
    ),
    Cause.STARVED: CauseRow(
        Gate.LIMITS,
        "no allocation",
        "its group is allocated nothing",
        "Its group is allocated nothing, so it gets no turn",
        _OUTRANKED,
        Level.WARNING,
    ),
    Cause.OVER_SHARE: CauseRow(
        Gate.ORDER,
        "over share",
        "its owner has had its fair share, and any free slots go to others",
        "Its submitter has had its share, and any free slots go to others. The log may say `no "
        "match found`",
        _OUTRANKED,
    ),
    Cause.QUEUED: CauseRow(
        Gate.ORDER,
        "queued",
        "other jobs are ahead of it",
        "The free slots go to jobs ahead of it",
        _OUTRANKED,
    ),
    Cause.NO_MATCH: CauseRow(
        Gate.LOG,
        "no match",
        "the log cannot say whether suitable machines are busy, refuse it, or do not exist",
        "It was rejected, and the log cannot say why",
        Trait.WANTS_ROOM,
    ),
    Cause.NO_REASON: CauseRow(
        Gate.LOG,
        "not logged",
        "the log gives no reason",
        "It was rejected, and the log gives no reason at all, since `D_MATCH` is off",
        level=Level.WARNING,
    ),
    Cause.NOT_REACHED: CauseRow(
        Gate.LOG,
        "not reached",
        "its owner got no turn",
        "The slots or the shares ran out before its submitter's turn came",
        Trait.WANTS_ROOM,
    ),
    Cause.UNKNOWN: CauseRow(
        Gate.LOG,
        "unknown",
        "negotop cannot tell what stops it",
        "What is at hand does not show, or negotop has no ad for the job",
        Trait.SIMULATED,
    ),
    Cause.NEXT_CYCLE: CauseRow(
        Gate.START,
        "next cycle",
        "the next cycle would start it",
        "It would be matched, or run on what another job's match leaves over",
        Trait.SIMULATED,
    ),
    Cause.FAILING: CauseRow(
        Gate.START,
        "keeps failing",
        "it gets a slot, fails, and comes back to the queue",
        "Its own ad shows two or more failed starts, holds or failed exits, and it would be tried"
        " again",
        Trait.LASTING | Trait.OF_THE_JOB,
        Level.WARNING,
    ),
    Cause.REMATCH_LOOP: CauseRow(
        Gate.START,
        "never starts",
        "it gets a match, but does not start on it",
        "It gets a match, and the claim then fails",
        Trait.LASTING | Trait.SIMULATED,
        Level.FAULT,
    ),
    Cause.OVERDUE: CauseRow(
        Gate.START,
        "overdue",
        "negotop expected it to have started, and cannot see what stops it",
        "The job and the room for it have both been there for a whole cycle, and it has not "
        "started",
        Trait.LASTING | Trait.SIMULATED,
        Level.WARNING,
    ),
}

OF_A_VERDICT: dict[Verdict, Cause] = {
    verdict: Cause(verdict) for verdict in Verdict if verdict is not Verdict.FITS
}
OF_A_HOLD = dict.fromkeys(Hold, Cause.SCHEDD_LIMIT) | {
    Hold.COOL_DOWN: Cause.COOLING_DOWN,
    Hold.JOB_CONSTRAINT: Cause.EXCLUDED,
    Hold.SUBMITTER_CONSTRAINT: Cause.EXCLUDED,
    Hold.OPTED_OUT: Cause.EXCLUDED,
}


def by_weight(jobs: Mapping[Cause, int]) -> list[Cause]:
    """The cause that most jobs have first. Jobs that are about to start come last."""
    return sorted(jobs, key=lambda cause: (cause is Cause.NEXT_CYCLE, -jobs[cause]))


class Got(StrEnum):
    """What a submitter or a group got in a cycle."""

    SERVED = "served"
    FILLED = "filled"
    NONE_WAITING = "running"
    SURPLUS = "surplus"
    UNDER_QUOTA = "under-quota"

    @property
    def label(self) -> str:
        return _LABELS[self]

    @property
    def level(self) -> Level:
        return Level.INFO


_LABELS = {
    Got.SERVED: "served",
    Got.FILLED: "got its share",
    Got.NONE_WAITING: "none waiting",
    Got.SURPLUS: "on surplus",
    Got.UNDER_QUOTA: "under quota",
}

Outcome = Cause | Got
CONTENT = (Got.SERVED, Got.FILLED, Got.NONE_WAITING, Cause.NEXT_CYCLE)


def wants_room(outcome: Outcome) -> bool:
    return isinstance(outcome, Cause) and outcome.has(Trait.WANTS_ROOM)
