"""One submitter's idle jobs on one schedd, with what cycles have worked out about them."""

from collections.abc import Callable, Iterator
from itertools import chain, groupby, tee

from msgspec import Struct

from negotop.classad.classads import Ad
from negotop.engine.autoclusters import Autocluster, Autoclusters
from negotop.engine.smallest import Smallest
from negotop.model.codes import Hold
from negotop.pool.jobs import Job, in_batches

HoldOn = Callable[[Job], Hold | None]


class Run(Struct, frozen=True, eq=False, gc=False):
    """Neighbours in a queue that agree on their autocluster, their hold and their priority."""

    autocluster: Autocluster
    hold: Hold | None
    jobs: list[Job]


class Runs:
    """A queue's, formed only as far as they are asked for. A cycle sees little of a long one."""

    def __init__(self, jobs: list[Job], autoclusters: Autoclusters, hold_on: HoldOn | None) -> None:
        self.autoclusters = autoclusters
        self._runs = _formed(jobs, autoclusters, hold_on)

    def __iter__(self) -> Iterator[Run]:
        self._runs, runs = tee(self._runs)
        return runs


def _formed(jobs: list[Job], autoclusters: Autoclusters, hold_on: HoldOn | None) -> Iterator[Run]:
    def likeness(batch: list[Job]) -> tuple[Autocluster, Hold | None, str | None]:
        job = batch[0]
        return autoclusters.of(job.ad), hold_on(job) if hold_on else None, job.ad.get("jobprio")

    is_parallel = jobs[0].parallel
    for (autocluster, hold, _), batches in groupby(in_batches(jobs), likeness):
        alike = list(chain.from_iterable(batches))
        if is_parallel:  # such a job asks for a slot for each of its nodes
            alike = [job for job in alike for _ in range(job.nodes)]
        yield Run(autocluster, hold, alike)


class Backlog:
    def __init__(self, jobs: list[Job]) -> None:
        """They are in the order of their offer."""
        self.jobs = jobs
        self._runs: Runs | None = None
        self._smallest: Smallest | None = None
        samples = [batch[0].ad for batch in in_batches(jobs)]
        self.names: set[str] = set().union(*samples)  # of the attributes that any has had
        self.clustered: list[Ad] = []  # those that their schedd had put in an autocluster
        if "autoclusterattrs" in self.names:
            self.clustered = [ad for ad in samples if "autoclusterattrs" in ad]

    def insert(self, place: int, batch: list[Job]) -> None:
        self.jobs[place:place] = batch
        self.names.update(batch[0].ad)
        self._runs = None
        if self._smallest:
            self._smallest.note_arrival(place)

    def pop(self, place: int) -> Job:
        self._runs = None
        if self._smallest:
            self._smallest.note_departure(place)
        return self.jobs.pop(place)

    def runs(self, autoclusters: Autoclusters, hold_on: HoldOn | None) -> Runs:
        """Holds come and go, so the runs are kept only if there can be none."""
        if hold_on:
            return Runs(self.jobs, autoclusters, hold_on)
        if not self._runs or self._runs.autoclusters is not autoclusters:
            self._runs = Runs(self.jobs, autoclusters, None)
        return self._runs

    def smallest(self, autoclusters: Autoclusters, first: float) -> list[Ad]:
        if not self._smallest or self._smallest.autoclusters is not autoclusters:
            self._smallest = Smallest(autoclusters)
        return self._smallest.among(self.jobs, first)
