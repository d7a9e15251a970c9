"""Draws the submissions to come: each submitter goes on much as it has lately."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from math import exp
from operator import attrgetter, itemgetter
from random import Random
from statistics import mean

from msgspec import structs

from negotop import limits
from negotop.model.runs import PastJob
from negotop.model.usage import HOUR
from negotop.past.history import JobHistory
from negotop.sim.setup import RECENT

_SHORTEST_WINDOW = 3600  # seconds; a burst in less than this is no rate
_WEIGHT_OF_THE_WIDER = 4  # gaps: the pool's habit counts as this many of a submitter's own
_LEAST_UNEVEN = 0.02
_MOST_TRIES = 50
_MEMORY = 24 * 3600  # seconds in which a submission comes to weigh 1/e of a new one
_DAY, _WATCH = 86400, 3 * 3600  # seconds; the day is told apart by watches
_WATCHES = _DAY // _WATCH
_Sent = tuple[int, list[PastJob]]  # a cluster, with when
_POOLS_RHYTHM = 16  # the pool's daily rhythm counts as this many of a submitter's busy hours


@dataclass(frozen=True)
class Habit:
    clusters: list[list[PastJob]]
    weights: list[float]  # of those: the later, the more
    rhythm: list[float]  # for each watch of the day, its rate as a part of the highest
    gap: float  # the mean at that highest rate, in seconds
    unevenness: float  # the variance of the gaps over their mean squared: 1 is at random
    silence: float  # since its last submission

    def doubted(self, random: Random) -> "Habit":
        """A few submissions say little of their rate."""
        evidence = max(1, sum(self.weights) / self.unevenness)
        return replace(self, gap=self.gap * evidence / random.gammavariate(evidence, 1))

    def cluster_at(self, moment: int, random: Random) -> list[PastJob]:
        """What it sends when a gap is over. In its quiet hours that is mostly nothing."""
        [cluster] = random.choices(self.clusters, self.weights)
        return _whole(cluster) if random.random() < self.rhythm[_watch_of(moment)] else []

    def next_gap(self, random: Random) -> float:
        return random.gammavariate(1 / self.unevenness, self.gap * self.unevenness)

    def first_wait(self, random: Random) -> float:
        """What is left of a gap that is at least as long as its silence."""
        gaps = (self.next_gap(random) for _ in range(_MOST_TRIES))
        left = next((gap - self.silence for gap in gaps if gap > self.silence), None)
        return random.expovariate(1 / self.silence) if left is None else left


def habits(history: JobHistory, now: int) -> list[tuple[str, Habit]]:
    """By submitter."""
    first = history.shows_arrivals_since(now - RECENT)
    sent = {name: _clusters(jobs, first, now) for name, jobs in history.by_submitter.items()}
    sent = {name: sent[name] for name in sorted(sent) if sent[name]}
    deviations = {name: _deviations([moment for moment, _ in own]) for name, own in sent.items()}
    everyones = [each for own in deviations.values() for each in own]
    usual = (sum(everyones) + 1) / (len(everyones) + 1)
    busy = {name: _busy_hours(own, first, now) for name, own in sent.items()}
    of_the_pool = _rhythm(sum(busy.values(), Counter()), [1 / _WATCHES] * _WATCHES)
    found = []
    for name, own in sent.items():
        weights = [exp((moment - now) / _MEMORY) for moment, _ in own]
        shares = _rhythm(busy[name], of_the_pool)
        rhythm = [share / max(shares) for share in shares]
        habit = Habit(
            clusters=[jobs for _, jobs in own],
            weights=weights,
            rhythm=rhythm,
            gap=_exposure(rhythm, min(first, now - _SHORTEST_WINDOW), now) / sum(weights),
            unevenness=max(
                _LEAST_UNEVEN, mean([*deviations[name], *[usual] * _WEIGHT_OF_THE_WIDER])
            ),
            silence=now - own[-1][0],
        )
        found.append((name, habit))
    return found


def _clusters(jobs: list[PastJob], first: int, now: int) -> list[_Sent]:
    """Those that were sent in that time, the earliest first."""
    clusters: defaultdict[tuple[str, int], list[PastJob]] = defaultdict(list)
    for job in jobs:
        if first <= job.queued <= now:
            clusters[job.kind.schedd, job.cluster].append(job)
    sent = ((min(map(attrgetter("queued"), own)), own) for own in clusters.values())
    return sorted(sent, key=itemgetter(0))


def _watch_of(moment: int) -> int:
    return moment % _DAY // _WATCH


def _busy_hours(sent: list[_Sent], first: int, now: int) -> Counter[int]:
    """By the watch, the hours in which it sent anything. It takes two days to show a night."""
    days = (now - first) // _DAY
    hours = {moment - moment % HOUR for moment, _ in sent if moment > now - days * _DAY}
    return Counter(map(_watch_of, hours) if days >= 2 else ())


def _rhythm(busy: Counter[int], wider: list[float]) -> list[float]:
    """Each watch's share of the day's submissions."""
    total = busy.total() + _POOLS_RHYTHM
    return [(busy[watch] + _POOLS_RHYTHM * share) / total for watch, share in enumerate(wider)]


def _exposure(rhythm: list[float], first: int, now: int) -> float:
    """The seconds between those two, weighed by the rhythm and as a submission then is."""
    edges = [first, *range(first - first % _WATCH + _WATCH, now, _WATCH), now]
    faded = [_MEMORY * exp((edge - now) / _MEMORY) for edge in edges]
    spans = zip(edges, pairwise(faded), strict=False)
    return sum(rhythm[_watch_of(edge)] * (later - earlier) for edge, (earlier, later) in spans)


def _whole(cluster: list[PastJob]) -> list[PastJob]:
    """In order. Its jobs are numbered from 0, so those that are not known are like the last."""
    known = {job.proc: job for job in cluster}
    last = min(max(known), limits.SIMULATED_ADS)
    like = known[max(known)]
    return [known.get(proc) or structs.replace(like, proc=proc) for proc in range(last + 1)]


def _deviations(moments: list[int]) -> list[float]:
    """Their mean is the unevenness. There is one fewer than there are gaps."""
    gaps = [max(1, later - earlier) for earlier, later in pairwise(moments)]
    if len(gaps) < 2:
        return []
    usual = sum(gaps) / len(gaps)
    variance = sum((gap / usual - 1) ** 2 for gap in gaps) / (len(gaps) - 1)
    return [variance] * (len(gaps) - 1)
