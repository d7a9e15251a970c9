"""How long each submitter's jobs have run. The later a job came, the more it weighs."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, groupby
from operator import attrgetter
from random import Random
from statistics import fmean
from typing import NamedTuple

from negotop.classad.classads import Ad
from negotop.model.runs import PastJob
from negotop.past.history import JobHistory
from negotop.sim.leads import Leads

_FADING, _OFFSET = 1.5, 5  # the nth latest job weighs (1 + n / _OFFSET) ** -_FADING
_THINNING = 100  # beyond the nth latest, one job stands for 1 + n // _THINNING


class Seen(NamedTuple):
    seconds: int
    has_ended: bool
    weight: float
    cluster: tuple[str, int]  # with its schedd
    size: Hashable


def size_of(ad: Ad) -> Hashable:
    return ad.get("requestcpus"), ad.get("requestgpus")


class Times:
    """Short jobs reach a history first, so those that still run count too (Kaplan-Meier)."""

    def __init__(self, runs: list[Seen], weights: Iterable[float]) -> None:
        """`runs` are the shortest first."""
        self._seconds = [run.seconds for run in runs]
        self._have_ended = [run.has_ended for run in runs]
        self._up_to = list(accumulate(weights, initial=0.0))

    def draw(self, age: float, wider: float, random: Random) -> tuple[float, bool]:
        """A time beyond that age, and whether it is the end.

        If it is not, a wider likeness is to say. That weighs `wider` beside these.
        """
        seconds, up_to = self._seconds, self._up_to
        while (first := bisect_right(seconds, age)) < len(seconds):
            point = up_to[first] + random.random() * (up_to[-1] + wider - up_to[first])
            place = bisect_right(up_to, point) - 1
            if place == len(seconds):
                break
            age = seconds[place]
            if self._have_ended[place]:
                return age, True
        return age, False


class Record:
    """One submitter's."""

    def __init__(self, jobs: list[PastJob]) -> None:
        self._jobs = jobs
        self._of_sizes: dict[Hashable, Times] = {}

    @cached_property
    def runs(self) -> list[Seen]:
        """The shortest first."""
        begun = [job for job in self._jobs if job.longest_run > 0]
        begun.sort(key=attrgetter("queued", "proc"), reverse=True)
        return sorted(_thinned(begun), key=attrgetter("seconds"))

    @cached_property
    def finished(self) -> int:
        return sum(run.has_ended for run in self.runs)

    @cached_property
    def of_all(self) -> Times:
        return Times(self.runs, [run.weight for run in self.runs])

    def of_size(self, size: Hashable) -> Times:
        if size not in self._of_sizes:
            runs = [run for run in self.runs if run.size == size]
            self._of_sizes[size] = Times(runs, [run.weight for run in runs])
        return self._of_sizes[size]

    def of_cluster(self, schedd: str, cluster: int) -> Times:
        runs = self._by_cluster.get((schedd, cluster), [])
        return Times(runs, [1] * len(runs))

    @cached_property
    def _by_cluster(self) -> dict[tuple[str, int], list[Seen]]:
        clusters: dict[tuple[str, int], list[Seen]] = {}
        for run in self.runs:
            clusters.setdefault(run.cluster, []).append(run)
        return clusters


def _thinned(newest_first: list[PastJob]) -> Iterator[Seen]:
    """Jobs that came at once are equally recent."""
    for _, together in groupby(_places(len(newest_first)), lambda n: newest_first[n].queued):
        places = list(together)
        weight = fmean((1 + place / _OFFSET) ** -_FADING for place in places)
        for place in places:
            job = newest_first[place]
            yield Seen(
                seconds=job.runtime or job.longest_run,
                has_ended=job.is_over and job.start is not None,
                weight=weight * _stands_for(place),
                cluster=(job.schedd, job.cluster),
                size=size_of(job.kind.ad),
            )


def _places(jobs: int) -> Iterator[int]:
    place = 0
    while place < jobs:
        yield place
        place += _stands_for(place)


def _stands_for(place: int) -> int:
    return 1 + place // _THINNING


class Records:
    def __init__(self, history: JobHistory | None) -> None:
        by_submitter = history.by_submitter if history else {}
        self._records = {name: Record(by_submitter[name]) for name in sorted(by_submitter)}
        self.experienced = [each for each in self._records.values() if each.finished]
        self.leads = Leads(history.jobs if history else ())

    def of(self, submitter: str) -> Record:
        return self._records.get(submitter) or Record([])
