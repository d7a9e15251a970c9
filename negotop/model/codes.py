"""The fixed vocabularies. Each value is what JSON and recordings call it."""

from enum import StrEnum
from functools import lru_cache


class Origin(StrEnum):
    LOG = "log"
    ENGINE = "engine"
    COLLECTOR = "collector"


class Reality(StrEnum):
    """How real a pool is. Only a real one can hide an obstacle that the engine does not know."""

    OBSERVED = "observed"
    CHANGED = "changed"  # observed, and then altered for a what-if
    SIMULATED = "simulated"


class State(StrEnum):
    FINISHED = "finished"
    RUNNING = "running"
    ABORTED = "aborted"
    PARTIAL = "partial"


class Stop(StrEnum):
    """What ended a turn before its requests ran out, or kept it from starting."""

    LIMIT = "limit"
    NO_SHARE = "no-share"
    CEILING = "ceiling"
    DEADLINE = "deadline"
    ERROR = "error"
    NO_JOBS = "no-jobs"
    OPTED_OUT = "opted-out"


class Rejected(StrEnum):
    """Why the negotiator found no slot for a request. Each value begins the words in its log."""

    NO_MATCH = "no match found"
    CONCURRENCY_LIMIT = "concurrency limit"
    PREEMPTION_POLICY = "PREEMPTION_REQUIREMENTS == False"
    PRIORITY = "insufficient priority"
    SUBMITTER_LIMIT = "submitter limit exceeded"
    FAIR_SHARE = "fair share exceeded"
    GROUP_QUOTA = "group quota exceeded"

    @classmethod
    @lru_cache(maxsize=256)
    def logged_as(cls, reason: str) -> "Rejected":
        return next((each for each in cls if reason.startswith(each)), cls.NO_MATCH)

    @property
    def is_for_a_limit(self) -> bool:
        return self in (Rejected.SUBMITTER_LIMIT, Rejected.FAIR_SHARE, Rejected.GROUP_QUOTA)

    @property
    def is_for_busy_slots(self) -> bool:
        return self in (Rejected.PREEMPTION_POLICY, Rejected.PRIORITY)


class Hold(StrEnum):
    """What keeps a waiting job from being tried at all."""

    COOL_DOWN = "cool-down"
    START_VANILLA = "start-vanilla"
    USER_LIMIT = "user-limit"
    PROJECT_LIMIT = "project-limit"
    MAX_JOBS_RUNNING = "max-jobs-running"
    CURBED = "curbed"
    OFFERS_PER_TURN = "offers-per-turn"
    JOB_CONSTRAINT = "job-constraint"
    SUBMITTER_CONSTRAINT = "submitter-constraint"
    OPTED_OUT = "opted-out"


KNOB_BEHIND: dict[Hold | None, str] = {
    Hold.START_VANILLA: "START_VANILLA_UNIVERSE",
    Hold.CURBED: "CURB_MATCHMAKING",
    Hold.JOB_CONSTRAINT: "NEGOTIATOR_JOB_CONSTRAINT",
    Hold.SUBMITTER_CONSTRAINT: "NEGOTIATOR_SUBMITTER_CONSTRAINT",
}


class Verdict(StrEnum):
    """How a job compares with the pool's machines."""

    FITS = "fits"
    BUSY = "busy"
    FITS_IF_DRAINED = "fits-if-drained"
    DRAINING = "draining"
    OFFLINE = "offline"
    BROKEN = "broken"
    EXCLUDED = "excluded"
    REFUSED = "refused"
    NEVER_FITS = "never-fits"
    DEFERRED = "deferred"  # of a job only: it will suit a machine once its time has come


class Idle(StrEnum):
    """Why a core, a GPU or a megabyte runs nothing."""

    DRAINING = "draining"
    OFFLINE = "offline"
    BROKEN = "broken"
    EXCLUDED = "excluded"
    BETWEEN_JOBS = "between-jobs"
    STRANDED = "stranded"
    FRAGMENTED = "fragmented"
    RESERVED = "reserved"
    HELD_BACK = "held-back"
    NEXT_CYCLE = "next-cycle"
    NOT_STARTING = "not-starting"
    UNWANTED = "unwanted"
    UNKNOWN = "unknown"

    @property
    def is_harmless(self) -> bool:
        return self in (Idle.BETWEEN_JOBS, Idle.NEXT_CYCLE, Idle.UNWANTED)

    @property
    def label(self) -> str:
        return "about to start" if self is Idle.NEXT_CYCLE else self.replace("-", " ")


class Via(StrEnum):
    """How a job came by its slot."""

    MATCH = "match"
    REUSED_CLAIM = "reused claim"
    LEFTOVERS = "leftovers"


class Code(StrEnum):
    """The kind of a finding."""

    COLLECTOR_DOWN = "collector-down"
    LONG_INTERVAL = "long-interval"
    SCHEDD_ERROR = "schedd-error"
    REMATCH_LOOP = "rematch-loop"
    NO_MACHINES = "no-machines"
    LOG_GAP = "log-gap"
    QUOTA_RESCALED = "quota-rescaled"
    GROUP_STARVED = "group-starved"
    TIME_LIMIT = "time-limit"
    REASONS_NOT_LOGGED = "reasons-not-logged"
    NEVER_FITS = "never-fits"
    REFUSED = "refused"
    PARALLEL_OUTSIDE_GROUPS = "parallel-outside-groups"
    OVER_SHARE = "over-share"
    POOL_BUSY = "pool-busy"
    NO_MATCH = "no-match"
    FITS_IF_DRAINED = "fits-if-drained"
    GROUP_AT_QUOTA = "group-at-quota"
    SURPLUS = "surplus"
    CONCURRENCY_LIMIT = "concurrency-limit"
    CEILING = "ceiling"
    SCHEDD_LIMIT = "schedd-limit"
    COOLING_DOWN = "cooling-down"
    EXCLUDED = "excluded"
    CYCLE_DELAY = "cycle-delay"
    CLAIM_REUSE = "claim-reuse"
    CLAIMS_HELD = "claims-held"
    EVICTED = "evicted"
    POOL_SHRANK = "pool-shrank"
    NEGOTIATOR_DOWN = "negotiator-down"
    DRAINING = "draining"
    OFFLINE = "offline"
    BROKEN = "broken"
    UNKNOWN_GROUP = "unknown-group"
    MANY_AUTOCLUSTERS = "many-autoclusters"
    BLACK_HOLE = "black-hole"
    CLAIMS_FAILING = "claims-failing"
    HOLD_LOOP = "hold-loop"
    FAILING_JOBS = "failing-jobs"
    HELD_JOBS = "held-jobs"
    STALLED = "stalled"
    OVER_REQUESTING = "over-requesting"


class Scope(StrEnum):
    """Whose trouble a finding is. Only the pool's count against its health."""

    POOL = "pool"
    USER = "user"


class Level(StrEnum):
    FAULT = "fault"
    WARNING = "warning"
    INFO = "info"


LEVELS = tuple(Level)  # the gravest first


class Basis(StrEnum):
    OBSERVED = "observed"
    INFERRED = "inferred"
    SIMULATED = "simulated"


class JobChange(StrEnum):
    """What a job event log says became of a job."""

    SUBMITTED = "submitted"
    RELEASED = "released"
    GETTING_INPUT = "getting input"
    STARTED = "started"
    EVICTED = "evicted"
    HELD = "held"
    LEFT = "left"
