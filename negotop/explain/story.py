"""A cycle rearranged by submitter, which is how the rules read it."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from negotop.model import ROOT, Account, Cycle, Diagnosis, Finding, Group, Rejection, Turn, group_of
from negotop.pool.state import Job
from negotop.words import count


class Memory(NamedTuple):
    """The little that the rules need to know of earlier cycles."""

    start: datetime | None = None
    end: datetime | None = None
    pause: float | None = None  # between the last two cycles
    shortest_pause: float | None = None
    matched: dict[tuple[str | None, str | None], int] = {}  # job and submitter, with cycles running
    findings: dict[tuple[str, str | None], Finding] = {}


@dataclass(slots=True)
class Story:
    name: str
    group: Group | None
    account: Account | None = None
    turns: list[Turn] = field(default_factory=list)
    last_turns: list[Turn] = field(default_factory=list)  # one for each schedd
    rejections: list[Rejection] = field(default_factory=list)  # those not overtaken by a later spin
    diagnoses: dict[tuple[str | None, str], Diagnosis] = field(default_factory=dict)  # by schedd and job
    matched: int = 0
    waiting: int = 0  # a lower bound, from the requests that were tried
    order: int | None = None
    causes: tuple[str, ...] = ()

    @property
    def share_turn(self) -> Turn | None:
        """The turn that shows its fair share. Floor passes and later spins share among fewer, so give more."""
        turns = [t for t in self.turns if t.share is not None and t.spin == 1 and t.group == self.turns[0].group]
        return min(turns, key=lambda turn: turn.share or 0, default=None)

    @property
    def largest(self) -> Rejection | None:
        return max(self.rejections, key=lambda rejection: rejection.waiting or 1, default=None)


class Scene:
    def __init__(self, cycle: Cycle, memory: Memory) -> None:
        self.cycle = cycle
        self.memory = memory
        self.groups = {group.name.lower(): group for group in cycle.groups}
        self.stories: dict[str, Story] = {}
        self.parallel_jobs: list[Job] = []
        self._tell()

    def story(self, name: str) -> Story:
        if name not in self.stories:
            self.stories[name] = Story(name, self.groups.get(group_of(name, self.groups)) if self.groups else None)
        return self.stories[name]

    def _tell(self) -> None:
        cycle = self.cycle
        rejected: dict[int, list[Rejection]] = {}
        for rejection in cycle.rejections:
            rejected.setdefault(rejection.turn, []).append(rejection)
        visits: dict[tuple[str, str | None], list[int]] = {}
        for number, turn in enumerate(cycle.turns):
            if turn.submitter:
                story = self.story(turn.submitter)
                story.turns.append(turn)
                story.matched += turn.matched
                if story.order is None and turn.stop != "no-jobs":
                    story.order = len(self.stories)
                visits.setdefault((turn.submitter, turn.schedd), []).append(number)
        for (name, _), numbers in visits.items():
            story = self.stories[name]
            story.last_turns.append(cycle.turns[numbers[-1]])
            waiting = 0
            latest: list[Rejection] = []
            for number in numbers:
                turn = cycle.turns[number]
                if not turn.stop and turn.announced:  # it went through all the requests afresh
                    waiting, latest = 0, []
                latest = rejected.get(number, latest)
                waiting = max(waiting, turn.offered) - turn.matched
            story.waiting += max(waiting, 0)
            story.rejections += latest
        for name in cycle.prefetched:
            self.story(name)
        for account in cycle.accounts:
            if account.name in self.stories or account.idle or account.usage:
                self.story(account.name).account = account
        for diagnosis in cycle.diagnoses:
            self.story(diagnosis.submitter).diagnoses[diagnosis.schedd, diagnosis.job] = diagnosis

    @cached_property
    def members(self) -> dict[str, list[Story]]:
        members: dict[str, list[Story]] = {group.name: [] for group in self.cycle.groups}
        for story in self.stories.values():
            if story.group:
                members[story.group.name].append(story)
        return members

    @cached_property
    def pause(self) -> float | None:
        """Seconds from the end of the cycle before to the start of this one, when both were seen."""
        cycle, end = self.cycle, self.memory.end
        if cycle.start is None or end is None or cycle.state == "partial":
            return None
        return (cycle.start - end).total_seconds()

    def diagnosis(self, rejection: Rejection) -> Diagnosis | None:
        diagnoses = self.stories[rejection.submitter].diagnoses
        return diagnoses.get((self.cycle.turns[rejection.turn].schedd, rejection.job)) if diagnoses else None

    def parent(self, group: Group) -> Group | None:
        return None if group.name == ROOT else self.groups.get(group.name.lower().rpartition(".")[0] or ROOT)

    def setting(self, knob: str) -> float | None:
        try:
            return float(self.cycle.settings[knob])
        except (KeyError, ValueError):
            return None

    def switched_off(self, knob: str) -> bool:
        return self.cycle.settings.get(knob, "").lower() in ("false", "no", "f", "0")

    def weight(self, amount: float) -> str:
        return count(amount, "slot" if self.switched_off("NEGOTIATOR_USE_SLOT_WEIGHTS") else "core")
