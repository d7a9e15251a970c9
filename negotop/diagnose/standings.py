"""The rows of the submitter table: where each group and submitter stands."""

from collections.abc import Iterable

from msgspec.structs import replace

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.model.causes import (
    Cause,
    Got,
    Outcome,
)
from negotop.model.codes import Origin
from negotop.model.concluded import Explained, Standing
from negotop.model.names import ROOT, WHOLE_POOL
from negotop.model.observed import Group, Turn

_SLACK = 0.01  # a log rounds its shares


def submitter_standing(view: CycleView, story: Story) -> Standing:
    origin, account, turn = view.cycle.origin, story.account, story.share_turn
    figures = _logged_figures(story, turn)
    if origin is Origin.ENGINE and account and account.usage is not None:
        figures["usage"] = account.usage
    queried = []
    for name, value in figures.items():
        if account and value is None and getattr(account, name) is not None:
            figures[name] = getattr(account, name)
            queried.append(name)
    if turn and "limit" in turn.queried:
        queried.append("limit")

    waiting, exact = jobs_waiting(view, story)
    if exact and waiting:
        queried.append("waiting")
    capacity = view.cycle.capacity
    backlog = capacity.backlogs.get(story.name) if capacity else None
    return Standing(
        name=story.name,
        group=story.group.name if story.group else None,
        outcome=story.outcome,
        order=story.order,
        priority=figures["priority"],
        share=figures["share"],
        limit=turn.limit if turn else None,
        usage=figures["usage"],
        running=capacity.running.get(story.name, 0) if capacity else None,
        entitled=figures["entitled"],
        matched=None if origin is Origin.COLLECTOR else story.matched,
        waiting=waiting,
        waiting_exact=exact,
        longest=backlog.longest if backlog and waiting else None,
        reasons=story.reasons,
        queried=() if origin is Origin.ENGINE else tuple(queried),
    )


def jobs_waiting(view: CycleView, story: Story) -> tuple[int | None, bool]:
    """How many, and whether that is exact. If not, it is a lower bound."""
    cycle, capacity = view.cycle, view.cycle.capacity
    is_in_sight = not capacity or story.name not in capacity.out_of_sight
    if view.goes_by_the_pool(story):
        jobs = sum(record.jobs for record in story.records)
        return (jobs, True) if is_in_sight else (jobs or None, False)
    if is_in_sight and story.outcome in (Got.SERVED, Got.NONE_WAITING):
        return 0, True
    # The queue is fresher than a submitter ad.
    if capacity and story.name in capacity.backlogs and cycle.origin is not Origin.ENGINE:
        return capacity.backlogs[story.name].jobs, is_in_sight
    if story.account and story.account.idle is not None and story.account.idle >= story.waiting:
        return story.account.idle, is_in_sight
    return story.waiting or None, False


def _logged_figures(story: Story, share_turn: Turn | None) -> dict[str, float | None]:
    """The first priority and the last usage that its turns give, and its share."""
    priority = usage = share = entitled = None
    for turn in story.turns:
        if turn.priority and not priority and "priority" not in turn.queried:
            priority = turn.priority
        latest = turn.usage if turn.final_usage is None else turn.final_usage
        if latest is not None and "usage" not in turn.queried:
            usage = latest
    if share_turn and "share" not in share_turn.queried:
        share = share_turn.share
        pie = max(turn.pie or 0 for turn in story.turns if turn.group == share_turn.group)
        if pie:
            entitled = (share or 0) * pie
    return {"priority": priority, "share": share, "entitled": entitled, "usage": usage}


def within_their_groups(view: CycleView, submitters: Iterable[Standing]) -> list[Standing]:
    """What a group's members are due adds up to no more than its quota.

    The negotiator shares out the surplus too, and the accountant keeps the last share of a
    submitter that has had no turn since.
    """
    standings = {each.name: each for each in submitters}
    for group in view.cycle.groups:
        members = (standings[story.name] for story in view.members[group.name])
        due = [each for each in members if each.entitled]
        if group.quota is None or sum(each.entitled or 0 for each in due) <= group.quota + _SLACK:
            continue
        by_priority = all(each.priority for each in due)
        weights = [1 / (each.priority or 1) if by_priority else each.entitled or 0 for each in due]
        total = sum(weights)
        for member, weight in zip(due, weights, strict=True):
            share = weight / total if "share" in member.queried else member.share
            entitled = group.quota * weight / total
            standings[member.name] = replace(member, share=share, entitled=entitled)
    return list(standings.values())


def group_standing(
    view: CycleView, group: Group, outcome: Outcome, members: list[Standing]
) -> Standing:
    weight, parent = view.cycle.weight, view.parent(group)
    counted = [member.waiting for member in members if member.waiting is not None]
    everyone = len(counted) == len(members) >= (group.submitters or 0)
    all_exact = everyone and all(member.waiting_exact for member in members)
    exact = all_exact or outcome is Got.NONE_WAITING
    matched = sum(member.matched or 0 for member in members)
    return Standing(
        name=group.name,
        group=parent.name if parent else None,
        outcome=outcome,
        is_group=True,
        order=min((member.order for member in members if member.order), default=None),
        share=group.quota / weight if weight and group.quota is not None else None,
        usage=group.usage if group.final_usage is None else group.final_usage,
        running=sum(each.running or 0 for each in members) if view.cycle.capacity else None,
        entitled=group.quota,
        matched=None if view.cycle.origin is Origin.COLLECTOR else matched,
        waiting=sum(counted) if exact or any(counted) else None,
        waiting_exact=exact,
        longest=longest_of(members),
        queried=tuple("entitled" if name == "quota" else name for name in group.queried),
    )


def longest_of(standings: Iterable[Standing]) -> float | None:
    return max((each.longest for each in standings if each.longest is not None), default=None)


def pool_standing(explained: Explained) -> Standing:
    cycle, members = explained.cycle, explained.submitters
    holders = [each for each in explained.groups if each.group in (None, ROOT)] or members
    usages = [holder.usage for holder in holders if holder.usage is not None]
    counted = [member.waiting for member in members if member.waiting is not None]
    # A log names only the submitters that have idle jobs; groups and accounts cover everyone.
    lists_everyone = bool(cycle.groups or cycle.accounts)
    usage_is_known = lists_everyone and usages and len(usages) == len(holders)
    return Standing(
        name=WHOLE_POOL,
        group=None,
        outcome=Cause.UNKNOWN,
        is_group=True,
        usage=sum(usages) if usage_is_known else None,
        running=cycle.capacity.cores.running if cycle.capacity else None,
        entitled=cycle.capacity.cores.total if cycle.capacity else cycle.weight,
        matched=cycle.total_matches,
        waiting=sum(counted) if counted else None,
        waiting_exact=all(member.waiting_exact for member in members),
        longest=longest_of(members),
    )
