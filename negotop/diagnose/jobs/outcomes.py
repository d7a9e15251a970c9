"""One outcome for each submitter and group: if jobs are left waiting, the cause of most of them."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.jobs.from_turns import FromTurns
from negotop.diagnose.jobs.turn_limits import TurnLimits, is_starved
from negotop.diagnose.standings import jobs_waiting
from negotop.model.causes import CONTENT, Cause, Got, Outcome
from negotop.model.codes import Origin
from negotop.model.concluded import Explained, Reason, Standing, jobs_by_cause
from negotop.model.observed import Group, Waiting
from negotop.past.dues import lineage


def settle(view: CycleView, turns: FromTurns, story: Story, is_looping: bool) -> None:
    """Gives the story its records, if the pool has not, and its outcome."""
    story.reasons = turns.reasons(story)
    story.outcome = turns.outcome(story)
    if view.goes_by_the_pool(story):
        story.reasons = tuple(_recounted(story))
        story.outcome = _beside_the_pool(view, story)
    else:
        story.causes = {story.outcome, *(reason.cause for reason in story.reasons)}
        story.outcome = Cause.REMATCH_LOOP if is_looping else story.outcome
        story.records = turns.waiting(story, jobs_waiting(view, story)[0] or 0)
        story.outcome = _leading(story.records, story.outcome)
    story.causes |= {story.outcome, *(record.cause for record in story.records)}


def _leading(records: list[Waiting], by_its_turns: Outcome) -> Outcome:
    """Its turns settle a tie."""
    jobs = jobs_by_cause(records)
    leading = next(iter(jobs), Cause.NEXT_CYCLE)
    if leading is Cause.NEXT_CYCLE and (not jobs or by_its_turns in CONTENT):
        return by_its_turns
    is_a_tie = isinstance(by_its_turns, Cause) and jobs.get(by_its_turns) == jobs[leading]
    return by_its_turns if is_a_tie and by_its_turns is not Cause.NEXT_CYCLE else leading


def _beside_the_pool(view: CycleView, story: Story) -> Outcome:
    if story.records:
        return next(iter(jobs_by_cause(story.records)))
    capacity = view.cycle.capacity
    if capacity and story.name in capacity.out_of_sight:
        return Cause.UNKNOWN
    return Got.SERVED if story.matched else Got.NONE_WAITING


def _recounted(story: Story) -> Iterable[Reason]:
    """Its rejections, for as many jobs as the gates give each cause."""
    jobs = jobs_by_cause(story.records)
    for reason in story.reasons:
        if reason.cause in jobs:
            yield replace(reason, jobs=jobs.pop(reason.cause))


def of_a_group(view: CycleView, limits: TurnLimits, group: Group) -> Outcome:
    """By its own submitters."""
    members = view.members[group.name]
    if any(story.outcome is Cause.GROUP_QUOTA for story in members):
        return Cause.GROUP_QUOTA
    is_unfilled = view.cycle.waiting is None or any(each.outcome not in CONTENT for each in members)
    if is_unfilled and is_starved(group):
        return Cause.STARVED
    if is_unfilled and limits.is_at_its_quota(group):
        return Cause.GROUP_QUOTA
    if limits.is_on_surplus(group):
        return Got.SURPLUS
    if any(story.outcome not in CONTENT for story in members):
        return Cause.UNKNOWN if view.cycle.origin is Origin.COLLECTOR else Got.UNDER_QUOTA
    if any(story.matched for story in members):
        return Got.SERVED
    if any(story.records for story in members):
        return Cause.NEXT_CYCLE
    has_all = group.requested is not None and group.requested <= (group.usage or 0)
    return Got.NONE_WAITING if has_all or view.cycle.capacity else Cause.UNKNOWN


def with_their_jobs_causes(view: CycleView, groups: list[Standing]) -> list[Standing]:
    """A group with jobs left waiting has the cause that most jobs in and below it have."""
    records: dict[str, list[Waiting]] = {}
    for name, members in view.members.items():
        for key in lineage(name.lower()):
            records.setdefault(key, []).extend(each for story in members for each in story.records)
    settled = []
    for group in groups:
        leading = next(iter(jobs_by_cause(records[group.name.lower()])), None)
        is_known = leading not in (None, Cause.UNKNOWN, Cause.NEXT_CYCLE)
        has_all = group.outcome in (Got.SERVED, Got.NONE_WAITING)
        if leading and (has_all or (is_known and isinstance(group.outcome, Cause))):
            group = replace(group, outcome=leading)
        settled.append(replace(group, waits_for=leading))
    return settled


def rejections_by_cause(explained: Explained) -> Counter[Cause]:
    """One for each `Rejected` line, those that a later spin overtook included."""
    view = CycleView(explained.cycle, explained.recalled)
    turns = FromTurns(view)
    return Counter(
        turns.of_rejection(view.stories[rejection.submitter], rejection)
        for rejection in explained.cycle.rejections
    )
