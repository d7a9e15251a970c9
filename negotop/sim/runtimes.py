"""Draws the run times that are not known, from those of like jobs in the history."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable
from random import Random

from negotop.pool.classads import Ad, number
from negotop.pool.history import JobHistory

_ENOUGH = 5  # jobs to draw from


def _likenesses(submitter: str, schedd: str, cluster: int, ad: Ad) -> tuple[Hashable, ...]:
    """The closest first."""
    size = (ad.get("requestcpus"), ad.get("requestgpus"))
    return (schedd, cluster), (submitter, size), submitter, None


class Runtimes:
    def __init__(self, history: JobHistory | None, assumed: float) -> None:
        self._assumed = assumed
        self._known: defaultdict[Hashable, list[int]] = defaultdict(list)
        self._leads: list[int] = []
        for job in history.jobs if history else ():
            if job.lead is not None:
                self._leads.append(job.lead)
            if job.runtime:
                for likeness in _likenesses(job.submitter, job.schedd, job.cluster, job.ad):
                    self._known[likeness].append(job.runtime)
        for runtimes in self._known.values():
            runtimes.sort()

    def draw(self, submitter: str, schedd: str, ad: Ad, age: float, random: Random) -> float:
        """The whole run time of a job that has run for `age` already."""
        chance = random.random()
        if not self._known:
            return age + chance * self._assumed if age else self._assumed
        for likeness in _likenesses(submitter, schedd, int(number(ad, "clusterid")), ad):
            runtimes = self._known.get(likeness, [])
            shorter = bisect_right(runtimes, age)
            if len(runtimes) - shorter >= (_ENOUGH if likeness else 1):
                return runtimes[shorter + int(chance * (len(runtimes) - shorter))]
        return age * (1 + chance)  # it has outlasted them all

    def lead(self, random: Random) -> int | None:
        return random.choice(self._leads) if self._leads else None
