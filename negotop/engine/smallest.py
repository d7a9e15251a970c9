"""The least that the jobs at the head of a queue ask for, kind by kind."""

from negotop.classad.classads import Ad
from negotop.engine.autoclusters import Autoclusters
from negotop.pool.jobs import Job, in_batches

_AHEAD = 2  # times as many jobs as are wanted are covered, so that it lasts


class Smallest:
    """It stays true, if less telling, while jobs leave the queue."""

    def __init__(self, autoclusters: Autoclusters) -> None:
        self.autoclusters = autoclusters
        self._covered = 0  # of the queue's first jobs
        self._gone = 0  # of those that it has covered
        self._of_kinds: dict[int, dict[str, str]] = {}
        self._ads: list[Ad] = []

    def note_arrival(self, place: int) -> None:
        if place < self._covered:
            self._gone += self._covered - place
            self._covered = place

    def note_departure(self, place: int) -> None:
        if place < self._covered:
            self._covered -= 1
            self._gone += 1

    def among(self, jobs: list[Job], first: float) -> list[Ad]:
        """An ad for each kind among so many of the jobs, which asks for no more than any of it."""
        is_stale = self._gone > self._covered
        if self._covered >= min(len(jobs), first) and not is_stale:
            return self._ads
        if is_stale or (self._gone and first < len(jobs)):
            self._covered = self._gone = 0
            self._of_kinds.clear()
        end = int(min(len(jobs), _AHEAD * first))
        for batch in in_batches(jobs[self._covered : end]):
            self._cover(batch[0].ad)
        self._covered = end
        self._ads = list(self._of_kinds.values())
        return self._ads

    def _cover(self, job: Ad) -> None:
        kind, amounts = self.autoclusters.of(job)
        least = self._of_kinds.get(kind)
        if least is None:
            self._of_kinds[kind] = dict(self.autoclusters.as_sent(job))
            return
        for name, text in zip(self.autoclusters.amounts, amounts, strict=True):
            if text.isdecimal() and int(text) < int(least[name]):
                least[name] = text
