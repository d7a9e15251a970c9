"""The jobs that wait, and those that a job factory has yet to make."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from math import inf

from negotop.classad.classads import number
from negotop.pool.jobs import FACTORY_LIMITS, Job, in_batches, is_from_a_factory
from negotop.sim.schedd.line import Line

QueueName = tuple[str, str]  # the submitter and the schedd


@dataclass
class _Factory:
    most_idle: float
    most: float
    unmade: deque[Job] = field(default_factory=deque)
    idle: int = 0
    live: int = 0


def queue_of(job: Job) -> QueueName:
    return job.submitter, job.schedd


class Queues:
    def __init__(self) -> None:
        self.idle: dict[QueueName, Line] = {}
        self.count = 0
        self.changes = 0  # how often jobs have come or gone
        self.names: set[str] = set()  # of the attributes that any job has had
        self._factories: dict[tuple[str, str], _Factory] = {}

    def __iter__(self) -> Iterator[Job]:
        return chain.from_iterable(line.jobs for line in self.idle.values())

    def jobs_in(self, queue: QueueName) -> list[Job]:
        return self.idle[queue].jobs if queue in self.idle else []

    def unmade(self) -> Iterator[Job]:
        return chain.from_iterable(each.unmade for each in self._factories.values())

    def submit(self, jobs: Iterable[Job]) -> None:
        """New jobs, which a factory lets into the queue only as its limits allow."""
        for batch in in_batches(jobs):
            factory = self._factory(batch[0])
            if factory:
                factory.unmade += batch
                self._make(factory)
            else:
                self._insert(batch)

    def adopt(self, job: Job, is_idle: bool) -> None:
        """One that is in the queue when the run begins."""
        self._tell_its_factory(job, live=1)
        if is_idle:
            self.put_back(job)

    def adopt_line(self, queue: QueueName, line: Line) -> None:
        """The same for all the idle jobs of a queue."""
        self.idle[queue] = line
        self.count += len(line.jobs)
        self.changes += 1
        self.names |= line.names
        for job in () if line.names.isdisjoint(FACTORY_LIMITS) else line.jobs:
            self._tell_its_factory(job, idle=1, live=1)

    def put_back(self, job: Job) -> None:
        self._insert([job])
        self._tell_its_factory(job, idle=1)

    def take(self, job: Job) -> Job | None:
        """Its own copy of the job, if the job was waiting."""
        line = self.idle.get(queue_of(job))
        own = line.take(job.id) if line else None
        if own:
            self.count -= 1
            self.changes += 1
            self._tell_its_factory(job, idle=-1)
        return own

    def forget(self, job: Job) -> None:
        """It has left the queue."""
        self._tell_its_factory(job, live=-1)

    def _insert(self, batch: list[Job]) -> None:
        queue = queue_of(batch[0])
        if queue not in self.idle:
            self.idle[queue] = Line([])
        self.idle[queue].add(batch)
        self.count += len(batch)
        self.changes += 1
        self.names.update(batch[0].ad)

    def _factory(self, job: Job) -> _Factory | None:
        if not is_from_a_factory(job.ad):
            return None
        key = (job.schedd, job.ad["clusterid"])
        if key not in self._factories:
            most_idle, most = (number(job.ad, name, inf) for name in FACTORY_LIMITS)
            self._factories[key] = _Factory(most_idle, most)
        return self._factories[key]

    def _tell_its_factory(self, job: Job, idle: int = 0, live: int = 0) -> None:
        factory = self._factory(job)
        if factory:
            factory.idle += idle
            factory.live += live
            self._make(factory)

    def _make(self, factory: _Factory) -> None:
        while factory.unmade and factory.idle < factory.most_idle and factory.live < factory.most:
            self._insert([factory.unmade.popleft()])
            factory.idle += 1
            factory.live += 1
