"""Which quota or share stopped whom, going by the turns of a cycle, logged or simulated."""

from collections.abc import Collection
from functools import cached_property

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.model.causes import (
    Cause,
    Got,
    Outcome,
)
from negotop.model.codes import Rejected, Stop
from negotop.model.names import ROOT
from negotop.model.observed import Cycle, Group, Turn

_SLACK = 1e-3  # the log rounds


def is_starved(group: Group) -> bool:
    return group.passed_over and (group.requested or 0) > (group.usage or 0) + _SLACK


def takes_surplus(group: Group) -> bool:
    if group.quota is None or (group.name == ROOT and group.autoregroup):
        return False
    usable_cap = min(group.cap or 0, group.requested or float("inf"))
    return max(group.allocated or 0, usable_cap) >= group.quota + 1


def _covers_its_demand(group: Group) -> bool:
    return group.requested is not None and group.requested <= (group.cap or 0) + _SLACK


class TurnLimits:
    def __init__(self, view: CycleView) -> None:
        self._view = view
        self._cycle = view.cycle

    def is_at_its_quota(self, group: Group | None) -> bool:
        return group is not None and group.name in self._quota_bound

    def of(self, story: Story) -> Cause:
        """What the limit of its turns stood for."""
        if self.is_at_its_quota(story.group):
            return Cause.GROUP_QUOTA
        # A match is charged for the whole of a partitionable slot, but only in its own cycle.
        if story.group and _covers_its_demand(story.group) and story.matched:
            return Cause.NEXT_CYCLE
        if self._cycle.submitter_ads == 1 and not story.group:
            return Cause.BUSY
        return Cause.OVER_SHARE

    def lost_out_by_share(self, story: Story) -> bool:
        """Its share stopped it while there were slots, and by its next turn others had them."""
        last_match = max((n for n, turn in enumerate(story.turns) if turn.matched), default=0)
        held = any(
            turn.stayed and turn.stop not in (Stop.DEADLINE, Stop.CEILING)
            for turn in story.turns[last_match:]
        )
        others_matched = len(self._cycle.matches) > story.matched
        return held and others_matched and self.of(story) is Cause.OVER_SHARE

    def facts_of(self, group: Group) -> set[Outcome]:
        """What holds of the group, whether or not it is why its jobs wait."""
        if is_starved(group):
            return {Cause.STARVED}
        holds: dict[Outcome, bool] = {
            Cause.GROUP_QUOTA: self.is_at_its_quota(group),
            Got.SURPLUS: self.is_on_surplus(group),
        }
        return set(filter(holds.__getitem__, holds))

    def is_on_surplus(self, group: Group) -> bool:
        return takes_surplus(group) and self._holds_more(group)

    @cached_property
    def _quota_bound(self) -> set[str]:
        """The groups whose cap, rather than a lack of slots, left their jobs waiting."""
        stopped = _stopped_by_their_caps(self._cycle)
        whole_pool = self._cycle.weight or float("inf")
        return {
            group.name
            for group in self._cycle.groups
            if group.name in stopped and self._wants_more(group) and (group.cap or 0) < whole_pool
        }

    def _wants_more(self, group: Group) -> bool:
        if _covers_its_demand(group) and self._was_matched(group):
            return False
        if any(story.rejections or story.waiting for story in self._view.members[group.name]):
            return True
        held = group.final_usage
        if held is None:
            held = max(group.usage or 0, group.cap or 0)
        return group.requested is not None and group.requested - held > _SLACK

    def _holds_more(self, group: Group) -> bool:
        """A group may be allocated surplus, and find no slot to use it on."""
        if group.final_usage is not None:
            return group.final_usage > (group.quota or 0)
        matched = sum(story.matched for story in self._view.members[group.name])
        if matched and not self._view.switched_off("NEGOTIATOR_USE_SLOT_WEIGHTS"):
            return True  # the log does not show what the slots weigh
        return (group.usage or 0) + matched > (group.quota or 0)

    def _was_matched(self, group: Group) -> bool:
        return any(story.matched for story in self._view.members[group.name])


def _stopped_by_their_caps(cycle: Cycle) -> set[str | None]:
    stopped: set[str | None] = {group.name for group in cycle.groups if group.halted}
    for name, spin in _last_spins(cycle).items():
        # A last spin that matches nothing yet keeps a submitter had slots left, but no quota.
        kept_one = any(turn.stayed and turn.stop is not Stop.DEADLINE for turn in spin)
        if kept_one and not any(turn.matched for turn in spin):
            stopped.add(name)
    for rejection in cycle.rejections:
        if rejection.why is Rejected.GROUP_QUOTA:
            stopped.add(cycle.turns[rejection.turn].group)
    return stopped


def _last_spins(cycle: Cycle) -> dict[str, Collection[Turn]]:
    """The turns of each group's last spin.

    A later round begins at spin 1 again, with only the submitters that still want more. So it
    shows when any of them comes round again.
    """
    spins: dict[str, dict[tuple[str, str | None], Turn]] = {}
    numbers: dict[str, int | None] = {}
    for turn in cycle.turns:
        if not turn.group or not turn.announced:
            continue
        spin, queue = spins.setdefault(turn.group, {}), (turn.submitter, turn.schedd)
        if queue in spin or numbers.get(turn.group) != turn.spin:
            spin.clear()
        spin[queue], numbers[turn.group] = turn, turn.spin
    return {group: spin.values() for group, spin in spins.items()}
