"""Lays jobs' waits and runs out over time, by submitter."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from math import ceil

from negotop.model.usage import Period, Stint

_USUAL_STEP = 300  # seconds
_FEWEST_STEPS, _MOST_STEPS = 48, 1500


class _Level:
    """Cores over time, as core-seconds in each step."""

    def __init__(self, edges: list[float]) -> None:
        self._edges = edges
        self._rises = array("d", bytes(8 * len(edges)))  # from the start of each step on
        self._parts = array("d", bytes(8 * len(edges)))  # within the step before

    def add(self, start: float, end: float, cores: float) -> None:
        if start < end:
            self._step(start, cores)
            self._step(end, -cores)

    def _step(self, moment: float, cores: float) -> None:
        following = bisect_right(self._edges, moment)
        if following < len(self._edges):
            self._rises[following] += cores
            self._parts[following] += cores * (self._edges[following] - moment)

    def means(self) -> list[float]:
        widths = (end - start for start, end in pairwise(self._edges))
        steps = zip(accumulate(self._rises), self._parts[1:], widths, strict=False)
        return [max(0.0, level + part / width) for level, part, width in steps]


@dataclass
class Counts:
    """Of one submitter in one period."""

    starts: int = 0
    waits: "array[float]" = field(default_factory=lambda: array("f"))
    evicted: int = 0
    lost: float = 0.0  # core-seconds


def _ends_of_steps(period: Period, known: Period, width: float) -> list[float]:
    """A step that was known only in part would be due its quota all through."""
    since, until = period
    first, last = (min(max(since, moment), until) for moment in known)
    steps = ceil((last - first) / width)
    within = (first + (last - first) * n / steps for n in range(1, steps))
    return sorted({first, *within, last, until} - {since})


class Ledger:
    def __init__(
        self, periods: Sequence[Period], stints: Iterable[Stint], known: Sequence[Period] = ()
    ) -> None:
        """The periods follow on from each other. If any times are `known`, only they count."""
        since, until = periods[0][0], periods[-1][1]
        self._known = [(max(since, first), min(until, last)) for first, last in known]
        self._known = self._known or [(since, until)]
        self.periods = periods
        self.edges = [periods[0][0]]
        self.steps: list[range] = []  # of each period
        first, last = self._known[0][0], self._known[-1][1]
        length = last - first
        width = max(1, min(_USUAL_STEP, length / _FEWEST_STEPS), length / _MOST_STEPS)
        for since, until in periods:
            ends = _ends_of_steps((since, until), (first, last), width)
            self.steps.append(range(len(self.edges) - 1, len(self.edges) - 1 + len(ends)))
            self.edges += ends
        self._ends = [until for _, until in periods]
        self._levels: dict[str, tuple[_Level, _Level]] = {}
        self.counts: list[dict[str, Counts]] = [{} for _ in periods]
        for stint in stints:
            self._add(stint)
        # These two are the mean cores in each step, by submitter.
        self.running = {name: running.means() for name, (running, _) in self._levels.items()}
        self.waiting = {name: waiting.means() for name, (_, waiting) in self._levels.items()}

    def width(self, step: int) -> float:
        return self.edges[step + 1] - self.edges[step]

    def _add(self, stint: Stint) -> None:
        for since, until in self._known:
            began = stint.start if stint.queued is None else stint.queued
            if since < until and stint.end >= since and began < until:
                self._add_within(stint, since, until)

    def _add_within(self, stint: Stint, since: float, until: float) -> None:
        name, cores, queued, start, end, evicted = stint
        if name not in self._levels:
            self._levels[name] = (_Level(self.edges), _Level(self.edges))
        running, waiting = self._levels[name]
        running.add(max(start, since), min(end, until), cores)
        if stint.ran and since <= start < until:
            self._counts(name, start).starts += 1
        if evicted and since <= end < until:
            counts = self._counts(name, end)
            counts.evicted += 1
            counts.lost += cores * (end - start)
        if queued is None or start < since:
            return
        waiting.add(max(queued, since), min(start, until), cores)
        # One that still waits counts too, or starving a group would seem to shorten its waits.
        if start < until or until == self._known[-1][1]:
            self._counts(name, min(start, until)).waits.append(min(start, until) - queued)

    def _counts(self, name: str, moment: float) -> Counts:
        counts = self.counts[min(bisect_right(self._ends, moment), len(self._ends) - 1)]
        if name not in counts:
            counts[name] = Counts()
        return counts[name]
