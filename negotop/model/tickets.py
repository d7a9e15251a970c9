"""What the dashboard shows to someone who works a ticket."""

from collections.abc import Sequence

from negotop.model.answers import Answer
from negotop.model.capacity import Machine
from negotop.model.causes import Cause, Gate
from negotop.model.codes import Verdict
from negotop.model.record import Record

OWN = ""  # as a name, the caller's own jobs: `why` with no name


class Request(Record, frozen=True, kw_only=True):
    """What one job asks for."""

    cores: float
    memory: float | None  # MB
    gpus: float


class JobSet(Record, frozen=True, kw_only=True):
    """The jobs of one cluster or DAG that have one cause. Without a pool, those of one queue."""

    submitter: str
    schedd: str | None
    cause: Cause
    jobs: int
    is_exact: bool = True  # else there are at least so many
    job: str | None = None  # the first of them
    name: str  # to ask about: that job, or its submitter if nothing is known of the job
    cluster: str | None = None  # for the nodes of a DAG, that of its DAGMan
    cluster_name: str | None = None  # to ask about the whole of it
    is_a_dag: bool = False
    request: Request | None = None  # of the first
    longest: float | None = None  # seconds for which the oldest has been in this state

    @property
    def wants_a_match(self) -> bool:
        return self.cause.gate is not Gate.QUEUE


class JobList(Record, frozen=True, kw_only=True):
    sets: Sequence[JobSet]
    moment: str  # in a few words
    caveats: Sequence[str] = ()


class MachineFit(Record, frozen=True, kw_only=True):
    """How one machine stands to one job."""

    machine: Machine
    verdict: Verdict
    objection: str = ""  # follows the machine's name


class MachineList(Record, frozen=True, kw_only=True):
    job: str
    fits: Sequence[MachineFit]  # those that come nearest to running it first
    moment: str


class Reply(Record, frozen=True, kw_only=True):
    """What `negotop why` says of one name."""

    answers: Sequence[Answer]
    paragraphs: Sequence[str]
    notes: Sequence[str]
    moment: str
    caveats: Sequence[str] = ()
    job: str | None = None  # the waiting job or cluster that it is about, if a pool has that
    crowd: str | None = None  # the submitter or group that it is about


class Outlook(Record, frozen=True, kw_only=True):
    """What `negotop when` says of it."""

    paragraphs: Sequence[str] = ()  # none if nothing of it waits
    notes: Sequence[str] = ()
