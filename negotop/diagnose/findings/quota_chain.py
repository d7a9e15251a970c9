"""The chain from a group's configured quota, through rescaling and surplus, to what it uses."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.jobs.turn_limits import takes_surplus
from negotop.model.names import ROOT
from negotop.model.observed import Group
from negotop.readable import listing, number, short


def cut_by_parent(group: Group) -> bool:
    return "." in group.name and group.cap is not None and group.cap < (group.quota or 0) - 1


def excess(group: Group) -> float | None:
    """How many times too much the group and its siblings are configured with."""
    return (group.configured or 0) / group.rescaled if group.rescaled else None


class Quotas:
    """What concerns all groups is worked out once, so that the cost is linear in them."""

    def __init__(self, view: CycleView) -> None:
        self.view = view

    @cached_property
    def surplus_takers(self) -> str:
        groups = self.view.cycle.groups
        return listing([each.name for each in groups if each.name != ROOT and takes_surplus(each)])

    def waiting_outside(self, group: Group) -> list[str]:
        """One or two submitters of other groups that wait for room."""
        others = (short(each.name) for each in self._waiting if each.group is not group)
        return list(islice(others, 2))

    @cached_property
    def _waiting(self) -> list[Story]:
        return [each for each in self.view.stories.values() if each.wants_room]

    @cached_property
    def _static_totals(self) -> dict[str | None, float]:
        """For each group that has subgroups, the sum of their static quotas."""
        totals: defaultdict[str | None, float] = defaultdict(float)
        for group in self.view.cycle.groups:
            totals[self._parent_name(group)] += (group.configured or 0) if group.static else 0
        return totals

    def _parent_name(self, group: Group) -> str | None:
        parent = self.view.parent(group)
        return parent.name if parent else None

    def sum_and_room(self, group: Group) -> tuple[str, str]:
        """In words: what the quotas of the group and its siblings add up to, and what would fit."""
        times = excess(group)
        if not group.static:
            return number(times), "not 1"
        if not times:
            return "more than there is", "too much"
        if group.quota is None:  # an excerpt may not list them all
            return f"{number(times)} times what there is", "too much"
        total = self._static_totals[self._parent_name(group)]
        return number(total), f"but there are only {number(total / times)}"

    def origin(self, group: Group) -> str:
        """How the configured quota became the effective one."""
        weight = self.view.weight
        if group.name == ROOT:
            return f"Its quota is what the named groups leave: {weight(group.quota or 0)}"
        if group.configured is None:
            return "" if group.quota is None else f"Its quota is {weight(group.quota)}"
        if not group.configured or (group.static and group.rescaled is None):
            return f"Its quota is configured as {weight(group.configured)}"

        text = f"Its quota is configured as {number(group.configured)}"
        fraction = group.configured
        if group.rescaled is not None:
            fraction = group.rescaled
            total, _ = self.sum_and_room(group)
            text += f", but the quotas add up to {total}, so it gets {number(fraction)}"
        if group.static or group.quota is None or not fraction:
            return text
        if group.name in self._static_totals:
            return f"{text}, of which its own submitters may use {weight(group.quota)}"
        return f"{text} of {weight(round(group.quota / fraction, 1))} = {number(group.quota)}"

    def chain(self, group: Group) -> str:
        """A sentence with a space before it, or nothing."""
        steps = [self.origin(group)]
        if takes_surplus(group):
            steps += _surplus(group)
        elif group.cap is not None and group.quota is None:
            steps.append(f"it may hold {self.view.weight(group.cap)}")
        elif cut_by_parent(group):
            steps.append(f"its parent's quota cuts that to {number(group.cap)}")
        steps.append(_use(group))
        text = "; ".join(filter(None, steps))
        return f" {text[0].upper()}{text[1:]}." if text else ""


def _surplus(group: Group) -> Iterator[str]:
    """A cap above the first allocation is from a later round, when little may be left."""
    cap = group.cap or 0
    first = cap if group.allocated is None else group.allocated
    if first >= (group.quota or 0) + 1:
        yield f"surplus raises that to {number(first)}"
    if cap >= first + 1:
        yield f"of what the other groups then leave, it may take up to {number(cap)} in all"


def _use(group: Group) -> str:
    if group.final_usage is not None:
        use = f"it uses {number(group.final_usage)}"
    elif group.usage is not None:
        use = f"it began the cycle with {number(group.usage)}"
    else:
        return ""
    if (group.requested or 0) > (group.final_usage or group.usage or 0):
        return f"{use} of the {number(group.requested)} it wants"
    return use
