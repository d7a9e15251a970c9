"""One queue of a simulated schedd."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import compress, repeat
from math import inf
from operator import attrgetter, ge, indexOf

from negotop.classad.classads import Ad, number
from negotop.engine.backlog import Backlog
from negotop.pool.jobs import Job, in_batches, offer_order
from negotop.sim.startd import carving

_id_of = attrgetter("id")


class Line(Backlog):
    def __init__(self, jobs: list[Job]) -> None:
        super().__init__(jobs)
        self.cores: list[float] = []  # that each job counts for in its submitter's ad
        self._memory: list[int] = []  # that each plainly asks for
        self._fewest_cores = inf  # that any has plainly asked for
        for batch in in_batches(jobs):
            self._measure(len(self.cores), batch)

    def copy(self) -> "Line":
        """Much quicker than to make it again."""
        line = Line([])
        line.jobs, line.cores, line._memory = self.jobs[:], self.cores[:], self._memory[:]
        line.names, line.clustered = self.names.copy(), self.clustered
        line._fewest_cores = self._fewest_cores
        return line

    def add(self, batch: list[Job]) -> None:
        """In its place in the order of the offer."""
        jobs = self.jobs
        if not jobs or offer_order(jobs[-1]) <= offer_order(batch[0]):
            self._add_at(len(jobs), batch)
            return
        for job in batch:
            self._add_at(bisect_right(jobs, offer_order(job), key=offer_order), [job])

    def take(self, job_id: str) -> Job | None:
        try:
            place = indexOf(map(_id_of, self.jobs), job_id)
        except ValueError:
            return None
        del self.cores[place], self._memory[place]
        return self.pop(place)

    def small_enough(self, slot: Ad) -> Iterator[Job]:
        """Passes over those that plainly ask for more than the slot has."""
        if self._fewest_cores > number(slot, "cpus", inf):
            return iter(())
        fitting = map(ge, repeat(number(slot, "memory", inf)), self._memory)
        return carving.small_enough(slot, compress(self.jobs, fitting))

    def _add_at(self, place: int, batch: list[Job]) -> None:
        self.insert(place, batch)
        self._measure(place, batch)

    def _measure(self, place: int, batch: list[Job]) -> None:
        job = batch[0]
        cores, memory = job.ad.get("requestcpus", ""), job.ad.get("requestmemory", "")
        plain = int(cores) if cores.isdecimal() else 0
        weight = job.nodes if job.parallel else plain or number(job.ad, "requestcpus", 1)
        self.cores[place:place] = [weight] * len(batch)
        self._memory[place:place] = [int(memory) if memory.isdecimal() else 0] * len(batch)
        self._fewest_cores = min(self._fewest_cores, plain)
