"""What `why` says."""

from datetime import datetime

from negotop.model.causes import Cause, Outcome
from negotop.model.codes import Basis, Idle, Verdict
from negotop.model.forecast import Forecast
from negotop.model.record import Record

ITEM = "- "  # begins a line that is one of a list


class Caller(Record, frozen=True):
    """The user who runs negotop."""

    name: str  # the login name
    schedds: tuple[str, ...] = ()  # those of the pool that are on this machine


class Remedy(Record, frozen=True, kw_only=True):
    """One that the engine was run with, and that gave the asker more."""

    change: str | None  # as --set takes it; None for a change to the job
    effect: str
    edits: dict[str, str] = {}  # the job's new attributes, which its owner can set
    request: str | None = None  # how a user would ask an admin for it, if that is fair to ask


class Cluster(Record, frozen=True, kw_only=True):
    """A cluster, or a DAG with all its nodes."""

    name: str  # as `why` takes it
    schedd: str
    cause: Cause
    jobs: dict[Cause, int]  # in every state; a running DAGMan is not counted
    is_dag: bool = False
    nodes_to_come: int = 0  # that DAGMan has yet to submit
    failed_nodes: int = 0


class Answer(Record, frozen=True, kw_only=True):
    subject: str
    cause: Outcome | Idle  # for a machine, the cause of its idle cores
    lines: tuple[str, ...]
    # What may stand for some of the lines, to fit a screen. The last are given up first.
    shorter: dict[str, str] = {}
    basis: Basis
    machines: dict[Verdict, int] | None = None
    jobs: dict[Cause, int] | None = None  # of a submitter or a group: those that wait, by cause
    remedies: tuple[Remedy, ...] = ()
    from_pool: bool = False  # else it rests on the log alone
    as_of: datetime | None = None
    forecast: Forecast | None = None
    in_time: tuple[Remedy, ...] = ()  # remedies that a forecast has proven
    is_for_owner: bool = False  # the caller owns the jobs, and is taken to be no admin
    clusters: tuple[Cluster, ...] | None = None  # of the answer about all the caller's jobs

    @property
    def needs_room(self) -> bool:
        """It is about one job, which smaller ones keep out."""
        return self.from_pool and self.cause is Cause.FITS_IF_DRAINED and self.jobs is None
