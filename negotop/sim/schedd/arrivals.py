"""Draws the submissions to come: each submitter goes on much as it has lately."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from statistics import mean

from msgspec.structs import replace

from negotop import limits
from negotop.model.runs import PastJob
from negotop.past.history import JobHistory
from negotop.sim.setup import RECENT

_SHORTEST_WINDOW = 3600  # seconds; a burst in less than this is no rate
_WEIGHT_OF_THE_WIDER = 4  # gaps: the pool's habit counts as this many of a submitter's own
_LEAST_UNEVEN = 0.02
_MOST_TRIES = 50


@dataclass
class Habit:
    clusters: list[list[PastJob]]
    gap: float  # the mean, in seconds
    unevenness: float  # the variance of the gaps over their mean squared: 1 is at random
    silence: float  # since its last submission

    def doubted(self, random: Random) -> "Habit":
        """A few submissions say little of their rate."""
        evidence = len(self.clusters) / self.unevenness
        gap = self.gap * max(1, evidence) / random.gammavariate(max(1, evidence), 1)
        return Habit(self.clusters, gap, self.unevenness, self.silence)

    def next_gap(self, random: Random) -> float:
        return random.gammavariate(1 / self.unevenness, self.gap * self.unevenness)

    def first_wait(self, random: Random) -> float:
        """What is left of a gap that is at least as long as its silence."""
        gaps = (self.next_gap(random) for _ in range(_MOST_TRIES))
        left = next((gap - self.silence for gap in gaps if gap > self.silence), None)
        return random.expovariate(1 / self.silence) if left is None else left


def habits(history: JobHistory, now: int) -> Iterator[tuple[str, Habit]]:
    """By submitter."""
    first = history.shows_arrivals_since(now - RECENT)
    sent: defaultdict[str, dict[tuple[str, int], list[PastJob]]] = defaultdict(dict)
    for job in (job for job in history.jobs if first <= job.queued <= now):
        sent[job.submitter].setdefault((job.schedd, job.cluster), []).append(job)
    moments = {
        name: sorted(min(job.queued for job in jobs) for jobs in clusters.values())
        for name, clusters in sent.items()
    }
    deviations = {name: _deviations(times) for name, times in moments.items()}
    everyones = [each for own in deviations.values() for each in own]
    usual = (sum(everyones) + 1) / (len(everyones) + 1)
    for name, clusters in sorted(sent.items()):
        own = [*deviations[name], *[usual] * _WEIGHT_OF_THE_WIDER]
        gap = max(_SHORTEST_WINDOW, now - first) / len(clusters)
        unevenness = max(_LEAST_UNEVEN, mean(own))
        whole = list(map(_whole, clusters.values()))
        yield name, Habit(whole, gap, unevenness, silence=now - moments[name][-1])


def _whole(cluster: list[PastJob]) -> list[PastJob]:
    """In order. Its jobs are numbered from 0, so those that are not known are like the last."""
    known = {job.proc: job for job in cluster}
    last = min(max(known), limits.SIMULATED_ADS)
    like = known[max(known)]
    return [known.get(proc) or replace(like, proc=proc) for proc in range(last + 1)]


def _deviations(moments: list[int]) -> list[float]:
    """Their mean is the unevenness. There is one fewer than there are gaps."""
    gaps = [max(1, later - earlier) for earlier, later in pairwise(moments)]
    if len(gaps) < 2:
        return []
    usual = sum(gaps) / len(gaps)
    variance = sum((gap / usual - 1) ** 2 for gap in gaps) / (len(gaps) - 1)
    return [variance] * (len(gaps) - 1)
