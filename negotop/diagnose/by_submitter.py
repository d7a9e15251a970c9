"""A cycle rearranged by submitter and group, which is how the rules read it."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from negotop.diagnose.timing import Timing
from negotop.model.causes import (
    Cause,
    Outcome,
    wants_room,
)
from negotop.model.codes import Origin, Stop
from negotop.model.concluded import Memory, Reason
from negotop.model.names import ROOT, group_of
from negotop.model.observed import (
    Account,
    Cycle,
    Diagnosis,
    Group,
    Rejection,
    Turn,
    Waiting,
    Withheld,
)
from negotop.readable import count

_ONE_CYCLE = 20  # seconds; no two cycles are usually closer


@dataclass(slots=True)
class Story:
    """One submitter's part in the cycle."""

    name: str
    group: Group | None
    account: Account | None = None
    turns: list[Turn] = field(default_factory=list)
    last_turns: list[Turn] = field(default_factory=list)  # one for each schedd
    rejections: list[Rejection] = field(default_factory=list)  # not overtaken by a later spin
    diagnoses: dict[tuple[str | None, str], Diagnosis] = field(default_factory=dict)
    withheld: list[Withheld] = field(default_factory=list)
    records: list[Waiting] = field(default_factory=list)
    matched: int = 0
    matched_offline: int = 0
    waiting: int = 0  # a lower bound, from the requests that were tried
    order: int | None = None
    # The rest is filled in as the cycle is explained.
    reasons: tuple[Reason, ...] = ()
    outcome: Outcome = Cause.UNKNOWN
    causes: set[Outcome] = field(default_factory=set)  # of any of its jobs

    @property
    def share_turn(self) -> Turn | None:
        """The turn that shows its fair share. Floor passes and later spins share among fewer."""
        turns = [
            turn
            for turn in self.turns
            if turn.share is not None and turn.spin == 1 and turn.group == self.turns[0].group
        ]
        return min(turns, key=lambda turn: turn.share or 0, default=None)

    @property
    def was_offered_nothing(self) -> bool:
        """It had a turn, which only idle jobs earn, and its schedd named none."""
        turns = self.turns
        return bool(turns) and all(
            turn.announced and not (turn.tried or turn.matched or turn.stop or turn.rank_only)
            for turn in turns
        )

    @property
    def wants_room(self) -> bool:
        return wants_room(self.outcome)

    @property
    def largest(self) -> Rejection | None:
        return max(self.rejections, key=lambda each: each.waiting or 1, default=None)


class CycleView:
    def __init__(self, cycle: Cycle, memory: Memory) -> None:
        self.cycle = cycle
        self.memory = memory
        self.groups = {group.name.lower(): group for group in cycle.groups}

    @cached_property
    def stories(self) -> dict[str, Story]:
        return _Teller(self.cycle, self.groups).tell()

    @cached_property
    def timing(self) -> Timing:
        return Timing(self.cycle, self.memory, self.setting("NEGOTIATOR_INTERVAL"))

    @cached_property
    def members(self) -> dict[str, list[Story]]:
        members: dict[str, list[Story]] = {group.name: [] for group in self.cycle.groups}
        for story in self.stories.values():
            if story.group:
                members[story.group.name].append(story)
        return members

    @property
    def has_pool(self) -> bool:
        """Then advice can be tried on it, and none is given untried."""
        return self.cycle.capacity is not None or self.cycle.origin is Origin.ENGINE

    def goes_by_the_pool(self, story: Story) -> bool:
        """A pool that was read well apart from the cycle may lack a submitter that the log has."""
        if self.cycle.waiting is None or not self.cycle.capacity:
            return False
        is_stale = self.cycle.capacity.age > _ONE_CYCLE
        return not (is_stale and story.turns and story.name not in self.cycle.capacity.backlogs)

    def unoffered_for(self, submitter: str) -> float:
        """For how many seconds its schedd has offered none of its jobs, turn after turn."""
        before = self.memory.unoffered.get(submitter)
        if before is None or not self.stories[submitter].was_offered_nothing:
            return 0
        return before + max(0, self.timing.period or 0)

    def diagnosis(self, rejection: Rejection) -> Diagnosis | None:
        diagnoses = self.stories[rejection.submitter].diagnoses
        schedd = self.cycle.turns[rejection.turn].schedd
        return diagnoses.get((schedd, rejection.job))

    def parent(self, group: Group) -> Group | None:
        if group.name == ROOT:
            return None
        return self.groups.get(group.name.lower().rpartition(".")[0] or ROOT)

    def setting(self, knob: str) -> float | None:
        try:
            return float(self.cycle.settings[knob])
        except (KeyError, ValueError):
            return None

    def switched_off(self, knob: str) -> bool:
        return self.cycle.settings.get(knob, "").lower() in ("false", "no", "f", "0")

    @property
    def is_unexamined(self) -> bool:
        """A simulated cycle that was not held against its pool."""
        return self.cycle.origin is Origin.ENGINE and self.cycle.capacity is None

    def weight(self, amount: float) -> str:
        unweighted = self.switched_off("NEGOTIATOR_USE_SLOT_WEIGHTS")
        return count(amount, "slot" if unweighted else "core")


class _Teller:
    def __init__(self, cycle: Cycle, groups: dict[str, Group]) -> None:
        self._cycle = cycle
        self._groups = groups
        self._stories: dict[str, Story] = {}
        self._rejected: dict[int, list[Rejection]] = {}  # by turn

    def tell(self) -> dict[str, Story]:
        cycle = self._cycle
        for number, rejections in groupby(cycle.rejections, attrgetter("turn")):
            self._rejected.setdefault(number, []).extend(rejections)
        for (name, _), numbers in self._take_turns().items():
            self._add_queue(self._stories[name], numbers)
        for match in filter(attrgetter("offline"), cycle.matches):
            if match.submitter:
                self._story(match.submitter).matched_offline += 1
        for name in cycle.prefetched:
            self._story(name)
        capacity = cycle.capacity
        if capacity:
            for name in (*capacity.running, *capacity.backlogs, *capacity.out_of_sight):
                self._story(name)
        for account in cycle.accounts:
            if account.name in self._stories or account.idle or account.usage:
                self._story(account.name).account = account
        for withheld in cycle.withheld:
            self._story(withheld.submitter).withheld.append(withheld)
        for record in cycle.waiting or ():
            self._story(record.submitter).records.append(record)
        for job in cycle.parallel_jobs:
            self._story(job.submitter)
        for diagnosis in cycle.diagnoses:
            story = self._story(diagnosis.submitter)
            story.diagnoses[diagnosis.schedd, diagnosis.job] = diagnosis
        return self._stories

    def _story(self, name: str) -> Story:
        if name not in self._stories:
            group = self._groups.get(group_of(name, self._groups)) if self._groups else None
            self._stories[name] = Story(name, group)
        return self._stories[name]

    def _take_turns(self) -> dict[tuple[str, str | None], list[int]]:
        """Returns the places of the turns, by submitter and schedd."""
        visits: dict[tuple[str, str | None], list[int]] = {}
        for number, turn in enumerate(self._cycle.turns):
            if not turn.submitter:
                continue
            story = self._story(turn.submitter)
            story.turns.append(turn)
            story.matched += turn.matched
            if story.order is None and turn.stop is not Stop.NO_JOBS:
                story.order = len(self._stories)
            visits.setdefault((turn.submitter, turn.schedd), []).append(number)
        return visits

    def _add_queue(self, story: Story, numbers: list[int]) -> None:
        """Add what its turns on one schedd left waiting."""
        waiting = 0
        latest: list[Rejection] = []
        for number in numbers:
            turn = self._cycle.turns[number]
            if not turn.stop and turn.announced:  # it went through all the requests afresh
                waiting = 0
                latest = []
            latest = self._rejected.get(number, latest)
            waiting = max(waiting, turn.offered) - turn.matched
        story.last_turns.append(self._cycle.turns[numbers[-1]])
        story.waiting += max(waiting, 0)
        story.rejections += latest
