"""Reads the cycles in order, and keeps what they show of the one that is asked about."""

from collections import Counter

from negotop.diagnose.findings.spans import Spans
from negotop.model.codes import Code, State
from negotop.model.concluded import Explained, Finding
from negotop.model.names import ROOT
from negotop.model.observed import JobEvent
from negotop.words.answers.sightings import Sightings
from negotop.words.answers.subjects import JobName, Names
from negotop.words.answers.tracker import Tracker


class LogEvidence:
    def __init__(self, name: str) -> None:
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

    def _look_for_the_job(self, sightings: Sightings, explained: Explained) -> None:
        sightings.add(explained)
        if any(each.explained is explained for each in sightings.latest.values()):
            held = (each for each in explained.findings if each.code is Code.CLAIMS_HELD)
            self.claims_held.add(explained.cycle.start, held)

    def _follows(self, name: str) -> bool:
        return name == ROOT or (not self.job and self.name.lower() in name.lower())
