"""What a log, a pool or the engine showed of a cycle."""

from datetime import datetime, timedelta

from negotop.model.capacity import Capacity
from negotop.model.causes import Cause
from negotop.model.changes import Change
from negotop.model.codes import Code, Hold, JobChange, Origin, Rejected, State, Stop, Verdict, Via
from negotop.model.record import Record


class Turn(Record, frozen=True, kw_only=True):
    """One visit to one submitter on one schedd."""

    submitter: str
    group: str | None = None  # whose pass this is, which autoregroup can make the root
    spin: int | None = None
    priority: float | None = None
    share: float | None = None
    limit: float | None = None
    usage: float | None = None
    final_usage: float | None = None
    factor: float | None = None
    pie: float | None = None  # the weight that `share` is a share of
    schedd: str | None = None  # in a log, its address
    schedd_name: str | None = None  # or that of its host
    announced: bool = True  # False when there is no "Negotiating with" line for it
    offered: int = 0  # jobs in the requests that were tried
    tried: int = 0
    matched: int = 0
    stop: Stop | None = None
    rank_only: bool = False  # it went on past its limit, for machines that rank it higher
    stayed: bool | None = None  # kept for another spin, as only those held by a limit are
    seconds: float | None = None
    queried: tuple[str, ...] = ()  # the fields that came from the pool and not from the log
    evidence: tuple[str, ...] = ()
    at: int = 0  # where its lines begin and end in the cycle's text
    until: int = 0

    @property
    def schedd_called(self) -> str | None:
        return self.schedd_name or self.schedd


class Match(Record, frozen=True, kw_only=True):
    job: str | None  # the first job of the request, as the negotiator logs it
    submitter: str | None
    slot: str | None
    preempted: str | None = None
    offline: bool = False
    turn: int = 0  # its place among the cycle's turns


class Rejection(Record, frozen=True, kw_only=True):
    job: str
    submitter: str
    reason: str
    waiting: int | None
    turn: int = 0
    after: int = 0  # how many matches the turn had made by then
    cause: Cause | None = None  # what the gates make of its jobs, if the pool had them

    @property
    def why(self) -> Rejected:
        return Rejected.logged_as(self.reason)


class Group(Record, frozen=True, kw_only=True):
    """An accounting group. Amounts are slot weight."""

    name: str
    quota: float | None = None
    requested: float | None = None  # running plus idle
    allocated: float | None = None  # in the first round
    usage: float | None = None  # when the cycle began
    configured: float | None = None
    static: bool | None = None
    accepts_surplus: bool | None = None
    autoregroup: bool | None = None
    submitters: int | None = None
    rescaled: float | None = None  # what `configured` was shrunk to
    cap: float | None = None  # the most that any of its passes allowed it to hold
    halted: bool = False  # a pass ended, or never began, because the cap was reached
    passed_over: bool = False  # allocated nothing, in the first round or later
    final_usage: float | None = None
    queried: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()


class Account(Record, frozen=True, kw_only=True):
    """What the accountant and the schedds know of a submitter, whether or not it had a turn."""

    name: str
    priority: float | None = None
    factor: float | None = None
    usage: float | None = None  # after the cycle's matches
    share: float | None = None
    entitled: float | None = None  # the share in slot weight
    floor: float | None = None  # 0 is none
    ceiling: float | None = None  # -1 is none
    idle: int | None = None


class Withheld(Record, frozen=True, kw_only=True):
    """Waiting jobs of one submitter that the negotiator never got to try."""

    submitter: str
    schedd: str
    hold: Hold
    jobs: int
    limit: float | None = None
    assumed: bool = False  # the limit is HTCondor's default, since the schedd's own is not known


class Waiting(Record, frozen=True, kw_only=True):
    """The jobs of one submitter on one schedd that wait for one cause."""

    submitter: str
    schedd: str | None
    cause: Cause
    jobs: int
    job: str | None  # the first of them
    figures: dict[str, int | float] = {}  # that decide it for that job


class Splintered(Record, frozen=True, kw_only=True):
    """A queue whose jobs the negotiator must try nearly one by one."""

    submitter: str
    schedd: str
    jobs: int
    autoclusters: int
    attribute: str  # that has the most values
    values: int


class Symptom(Record, frozen=True, kw_only=True):
    """Something wrong with a machine or a submitter, which the pool or its recent runs show."""

    code: Code
    subject: str
    job: str | None = None  # one that shows it
    figures: dict[str, float] = {}
    jobs_of: dict[str, int] = {}  # of a machine: how many jobs of each submitter it has hurt


class StartsSeen(Record, frozen=True):
    """Starts that the engine expected of a followed pool, by what came of them."""

    started: int = 0
    missed: int = 0

    def __add__(self, other: "StartsSeen") -> "StartsSeen":
        return StartsSeen(self.started + other.started, self.missed + other.missed)


class Diagnosis(Record, frozen=True, kw_only=True):
    """How one job measured up to the pool's machines. The pool is not kept, so this is."""

    job: str
    submitter: str
    schedd: str | None  # as the submitter's turns give it
    verdict: Verdict
    slots: int
    wanted: int  # slots that pass the job's Requirements
    willing: int  # of those, the ones whose own Requirements take the job
    free: int  # of those, the unclaimed ones
    if_drained: int  # machines that would take it when empty
    clauses: tuple[tuple[str, int], ...] = ()  # of its Requirements, with the slots that pass each
    culprit: str | None = None
    nearest: str | None = None
    reason: str | None = None  # what the culprit means, in words
    machines: dict[Verdict, int] = {}
    were_taken: bool = False  # recorded before `waiting` was: all its free slots went to others
    barriers: tuple[str, ...] = ()  # what keeps it from slots that suit it


class ParallelJob(Record, frozen=True, kw_only=True):
    """A waiting parallel job, which its schedd negotiates for under a name of its own."""

    job: str
    submitter: str
    group: str | None  # the accounting group that the job itself names
    nodes: int


class JobEvent(Record, frozen=True, kw_only=True):
    """One entry of a job event log."""

    change: JobChange
    job: str
    moment: datetime  # with a zone, if the event log gives one
    slot: str | None = None
    schedd: str | None = None
    line: str = ""


class Start(Record, frozen=True, kw_only=True):
    """A job that began to run between this cycle's start and the next one's.

    It is paired with its match as it is read, since the event log is not kept.
    """

    job: str
    submitter: str | None
    slot: str | None
    via: Via | None
    match_wait: float | None  # seconds from submission to the match
    start_wait: float | None  # seconds from submission to the start
    evidence: str = ""

    @property
    def key(self) -> tuple[str, str | None, str]:
        """The same whenever its event is read, since the evidence has the time."""
        return self.job, self.slot, self.evidence


class Cycle(Record, frozen=True, kw_only=True):
    start: datetime | None  # on the central manager's clock; year 1 when the log has no dates
    fold: int | None = 0  # 1 when the clock shows this hour again; None if it may be doing so
    duration: float | None = None
    state: State = State.FINISHED
    origin: Origin = Origin.LOG
    negotiator: str | None = None
    follows_break: bool = False  # negotop may have missed some of the log just before it
    slots: int | None = None
    weight: float | None = None
    submitter_ads: int | None = None
    turns: tuple[Turn, ...] = ()
    matches: tuple[Match, ...] = ()
    rejections: tuple[Rejection, ...] = ()
    groups: tuple[Group, ...] = ()
    prefetched: tuple[str, ...] = ()  # submitters whose requests were fetched, reached or not
    reasons_logged: bool = True
    trouble: tuple[str, ...] = ()  # lines about the collector
    settings: dict[str, str] = {}
    accounts: tuple[Account, ...] = ()
    withheld: tuple[Withheld, ...] = ()
    waiting: tuple[Waiting, ...] | None = None  # by the gates, if the pool was at hand
    splintered: tuple[Splintered, ...] = ()
    expected_starts: StartsSeen = StartsSeen()  # of earlier cycles, which this one settles
    pool_age: float | None = None  # seconds between a live pool's answer and its use here
    reported: tuple[int, int] | None = None  # matches and rejections, where only totals are known
    diagnoses: tuple[Diagnosis, ...] = ()
    parallel_jobs: tuple[ParallelJob, ...] = ()
    capacity: Capacity | None = None
    changes: tuple[Change, ...] = ()  # in the pool, since the cycle before
    symptoms: tuple[Symptom, ...] = ()
    rerun: dict[str, tuple[str, ...]] = {}  # by submitter: its matched jobs that have lately run
    silent_schedds: tuple[str, ...] = ()  # that kept negotop itself waiting during it
    was_full: bool = False  # with no group and no preemption, it halted before anyone's turn
    starts: tuple[Start, ...] | None = None
    remarks: tuple[str, ...] = ()  # what was assumed or left out in making this cycle
    text: str = ""

    @property
    def complete(self) -> bool:
        return self.state is State.FINISHED

    def outdates(self, earlier: "Cycle | None") -> bool:
        """A part of a cycle says less than the whole one before it. A MatchLog has only parts."""
        return not earlier or self.state is not State.PARTIAL or earlier.state is State.PARTIAL

    @property
    def end(self) -> datetime | None:
        if self.start is None or self.duration is None:
            return None
        return self.start + timedelta(seconds=self.duration)

    @property
    def last_moment(self) -> datetime | None:
        """Its end, or else its start. Its fold is set, so that its timestamp is true."""
        moment = self.end or self.start
        return moment.replace(fold=self.fold or 0) if moment else None

    @property
    def spins(self) -> int:
        return max((turn.spin or 0 for turn in self.turns), default=0)

    @property
    def total_matches(self) -> int | None:
        if self.origin is Origin.COLLECTOR:
            return self.reported[0] if self.reported else None
        return len(self.matches)

    @property
    def total_rejections(self) -> int | None:
        if self.origin is Origin.COLLECTOR:
            return self.reported[1] if self.reported else None
        return len(self.rejections) if self.reasons_logged else None
