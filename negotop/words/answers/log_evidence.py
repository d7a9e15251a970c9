"""Reads the cycles in order, and keeps what they show of the one that is asked about."""

from collections import Counter
from collections.abc import Iterator, Mapping

from negotop.diagnose.findings.spans import Spans
from negotop.diagnose.jobs.lost_machines import SlotCounts
from negotop.diagnose.selection import waiting_of
from negotop.model.causes import Cause
from negotop.model.codes import Code, State
from negotop.model.concluded import Explained, Finding, Standing, jobs_by_cause
from negotop.model.names import ROOT
from negotop.model.observed import JobEvent
from negotop.readable import stamp
from negotop.words.answers.periods import CauseCounts
from negotop.words.answers.sightings import Sightings
from negotop.words.answers.subjects import JobName, Names
from negotop.words.answers.tracker import Tracker

_STOP_A_CYCLE = (Code.COLLECTOR_DOWN, Code.NO_MACHINES)


class LogEvidence:
    def __init__(self, name: str, has_a_start: bool = False, has_an_end: bool = False) -> None:
        """With either, the question is about a period."""
        self.has_an_end = has_an_end
        self.is_of_a_period = has_a_start or has_an_end
        self.causes: dict[str, CauseCounts] = {}  # over that period, by submitter or group
        self.slot_counts = SlotCounts()
        self.first: Explained | None = None
        self.name = name.strip()
        self.job = JobName.parse(self.name)
        self.sightings = Sightings(self.job) if self.job else None
        self.latest: Explained | None = None  # the last whole cycle, if any was whole
        self.alarm: Finding | None = None  # cycles have stopped, as of now
        self.last_words: Finding | None = None  # the log ends with the negotiator's exit
        self.trackers: dict[str, Tracker] = {}
        self.claims_held = Spans()  # while the job was rejected
        self.matches_by_machine: Counter[str] = Counter()
        self.events: list[JobEvent] = []  # of the job, from an event log
        self._groups: set[str] = set()
        self._submitters: set[str] = set()

    @property
    def names(self) -> Names:
        return Names(self._groups, self._submitters, self.matches_by_machine.keys())

    def add(self, explained: Explained) -> None:
        cycle = explained.cycle
        self.first = self.first or explained
        self.slot_counts.add(cycle)
        if cycle.state is not State.PARTIAL or not self.latest or not self.latest.cycle.complete:
            self.latest = explained
        if self.sightings:
            self._look_for_the_job(self.sightings, explained)
        else:
            machines = (match.slot.partition("@")[2] for match in cycle.matches if match.slot)
            self.matches_by_machine.update(filter(None, machines))
        for standing in explained.standings:
            (self._groups if standing.is_group else self._submitters).add(standing.name)
            if self._follows(standing.name):
                tracker = self.trackers.setdefault(standing.name, Tracker(explained, standing))
                tracker.add(explained, standing)
                if self.is_of_a_period:
                    self._count(standing.name, explained, _jobs_left(explained, standing))
        if self.is_of_a_period and not self.job:
            self._count_a_stoppage(explained)

    def _count_a_stoppage(self, explained: Explained) -> None:
        """Such a cycle names nobody, and stops those who were waiting before it."""
        codes = {finding.code for finding in explained.findings}
        for code in codes.intersection(_STOP_A_CYCLE):
            for name, tracker in self.trackers.items():
                jobs = _jobs_left(tracker.explained, tracker.standing)
                if jobs and tracker.explained is not explained:
                    self._count(name, explained, {Cause(code.value): sum(jobs.values())})

    def over_the_period(self, name: str) -> Iterator[str]:
        """Of a submitter or a group, or of the job if it is that submitter's."""
        if name in self.causes and self.first and self.latest:
            first, last = stamp(self.first.cycle.start), stamp(self.latest.cycle.start)
            which = "it was rejected" if self.job else "its jobs waited"
            yield f"From {first} to {last} {which} for these causes:"
            yield from self.causes[name].lines()

    def _count(self, name: str, explained: Explained, jobs: Mapping[Cause, int]) -> None:
        if jobs:
            self.causes.setdefault(name, CauseCounts()).add(explained.cycle.start, jobs)

    def _look_for_the_job(self, sightings: Sightings, explained: Explained) -> None:
        sightings.add(explained)
        seen = {
            name: each for name, each in sightings.latest.items() if each.explained is explained
        }
        for submitter, sighting in seen.items():
            if self.is_of_a_period and sighting.cause:
                self._count(submitter, explained, {sighting.cause: 0})
        if seen:
            held = (each for each in explained.findings if each.code is Code.CLAIMS_HELD)
            self.claims_held.add(explained.cycle.start, held)

    def _follows(self, name: str) -> bool:
        return name == ROOT or (not self.job and self.name.lower() in name.lower())


def _jobs_left(explained: Explained, standing: Standing) -> dict[Cause, int]:
    """A submitter that got no turn has a cause, but no count of jobs."""
    jobs = jobs_by_cause(waiting_of(explained, standing))
    return {standing.why: 0} if not jobs and isinstance(standing.why, Cause) else jobs
