"""Where the pool's cores, GPUs and memory were at one moment."""

from negotop.model.codes import Idle
from negotop.model.record import Record


class ResourceUse(Record, frozen=True, kw_only=True):
    """Of one resource. All that is not running is idle, for exactly one cause."""

    running: float = 0
    idle: dict[Idle, float] = {}

    @property
    def total(self) -> float:
        return self.running + sum(self.idle.values())


class Portion(Record, frozen=True, array_like=True):
    """The slots of one machine that one submitter holds, or that are idle for one cause.

    A pool has many, so they are stored by position: add a field only at the end.
    """

    slot: str  # the first of them, without the machine's name
    slots: int
    holder: str | None
    cause: Idle | None  # None is running
    cores: float
    gpus: float
    memory: float  # MB
    detail: str = ""  # what is behind the cause, as a clause
    gpu_cause: Idle | None = None  # where its GPUs are idle for another cause
    short_of: str | None = None  # the resource whose lack strands it


class Machine(Record, frozen=True, array_like=True):
    name: str
    portions: tuple[Portion, ...]

    @property
    def cores(self) -> float:
        return sum(portion.cores for portion in self.portions)

    @property
    def idle(self) -> list[Portion]:
        """Those with the most cores first."""
        return sorted((each for each in self.portions if each.cause), key=lambda each: -each.cores)


class Backlog(Record, frozen=True, kw_only=True):
    """One submitter's waiting jobs."""

    jobs: int
    longest: float | None  # seconds that the oldest has waited
    cores: float | None = None  # that they ask for


class Capacity(Record, frozen=True, kw_only=True):
    age: float  # seconds between the reading of the slots and the cycle
    cores: ResourceUse
    gpus: ResourceUse
    memory: ResourceUse
    short_of: tuple[str, ...] = ()  # the resources whose lack strands cores, the worst first
    running: dict[str, float] = {}  # cores, by submitter
    backlogs: dict[str, Backlog] = {}  # by submitter
    out_of_sight: tuple[str, ...] = ()  # submitters with idle jobs on a schedd that did not answer
    machines: tuple[Machine, ...] = ()
    swing: float = 0  # cores by which the pool may dip, as a few pilots leave before others come
    weighs_cores: bool = False  # every slot is known to weigh as much as it has cores
