"""One outcome for each submitter and group, by its cause and not by the daemon's wording."""

from functools import cached_property
from itertools import groupby
from operator import attrgetter

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.model.codes import Cause, Hold, Origin, Stop, Verdict
from negotop.model.concluded import Reason
from negotop.model.names import ROOT
from negotop.model.observed import Cycle, Group, Rejection, Turn

LIMIT_WORDS = ("submitter limit exceeded", "group quota exceeded", "fair share exceeded")
BUSY_WORDS = ("PREEMPTION_REQUIREMENTS == False", "insufficient priority")
MISFITS = {
    Verdict.NEVER_FITS: Cause.NEVER_FITS,
    Verdict.FITS_IF_DRAINED: Cause.FITS_IF_DRAINED,
    Verdict.REFUSED: Cause.REFUSED,
    Verdict.DRAINING: Cause.DRAINING,
    Verdict.OFFLINE: Cause.OFFLINE,
    Verdict.BROKEN: Cause.BROKEN,
    Verdict.EXCLUDED: Cause.EXCLUDED,
    Verdict.DEFERRED: Cause.DEFERRED,
}
HOLDS = dict.fromkeys(Hold, Cause.SCHEDD_LIMIT) | {
    Hold.COOL_DOWN: Cause.COOLING_DOWN,
    Hold.JOB_CONSTRAINT: Cause.EXCLUDED,
    Hold.SUBMITTER_CONSTRAINT: Cause.EXCLUDED,
    Hold.OPTED_OUT: Cause.EXCLUDED,
}
CONTENT = (Cause.SERVED, Cause.FILLED, Cause.RUNNING, Cause.NEXT_CYCLE)
WANTS_ROOM = (
    Cause.BUSY,
    Cause.FITS_IF_DRAINED,
    Cause.OVER_SHARE,
    Cause.GROUP_QUOTA,
    Cause.STARVED,
    Cause.NOT_REACHED,
    Cause.NO_MATCH,
)
OF_THE_JOB = (*MISFITS.values(), Cause.CONCURRENCY_LIMIT)  # no share would get past these
_PREEMPTION = "NEGOTIATOR_CONSIDER_PREEMPTION"
_CIRCUMSTANCES = attrgetter("reason", "turn", "after")
LONG_UNOFFERED = 360  # seconds; until SCHEDD_INTERVAL is over, a submitter ad may just be stale
_NOTICE = 10  # seconds, within which a schedd tells the collector of new jobs
_SLACK = 1e-3  # the log rounds

Causes = tuple[Cause, ...]


def is_starved(group: Group) -> bool:
    return group.passed_over and (group.requested or 0) > (group.usage or 0) + _SLACK


def takes_surplus(group: Group) -> bool:
    if group.quota is None or (group.name == ROOT and group.autoregroup):
        return False
    usable_cap = min(group.cap or 0, group.requested or float("inf"))
    return max(group.allocated or 0, usable_cap) >= group.quota + 1


def _covers_its_demand(group: Group) -> bool:
    return group.requested is not None and group.requested <= (group.cap or 0) + _SLACK


class Outcomes:
    def __init__(self, view: CycleView) -> None:
        self._view = view
        self._cycle = view.cycle

    def of_group(self, group: Group) -> Causes:
        members = self._view.members[group.name]
        surplus = (Cause.SURPLUS,) if takes_surplus(group) and self._holds_more(group) else ()
        if is_starved(group):
            return (Cause.STARVED,)
        if group.name in self._quota_bound:
            return (Cause.GROUP_QUOTA, *surplus)
        if surplus:
            return surplus
        if any(story.causes[0] not in CONTENT for story in members):
            unlogged = self._cycle.origin is Origin.COLLECTOR
            return (Cause.UNKNOWN if unlogged else Cause.UNDER_QUOTA,)
        if any(story.matched for story in members):
            return (Cause.SERVED,)
        has_all = group.requested is not None and group.requested <= (group.usage or 0)
        if has_all or self._cycle.capacity:
            return (Cause.RUNNING,)
        return (Cause.UNKNOWN,)

    def of_submitter(self, story: Story, reasons: tuple[Reason, ...]) -> Causes:
        """The deciding cause, then the others that also hold."""
        causes = self._deciding(story, reasons)
        if causes[0] in CONTENT and causes[0] is not Cause.NEXT_CYCLE:
            return causes
        others = [*(reason.cause for reason in reasons), *_holds(story)]
        return tuple(dict.fromkeys([*causes, *others]))

    def reasons(self, story: Story) -> tuple[Reason, ...]:
        """The submitter's rejections by cause, the one with the most jobs first."""
        alike: dict[tuple[Cause, str], list[Rejection]] = {}
        # Without a pool, nothing but its circumstances can change a rejection's cause.
        for _, run in groupby(story.rejections, id if story.diagnoses else _CIRCUMSTANCES):
            first, *others = run
            alike.setdefault((self.of_rejection(story, first), first.reason), []).extend(
                [first, *others]
            )

        reasons = []
        for (cause, words), rejections in alike.items():
            sizes = [rejection.waiting or 0 for rejection in rejections]
            largest = rejections[sizes.index(max(sizes))]
            jobs = min(sum(sizes), story.waiting) or None
            reasons.append(Reason(cause=cause, words=words, jobs=jobs, job=largest.job))
        return tuple(sorted(reasons, key=lambda reason: -(reason.jobs or 0)))

    def is_stopped_by_its_quota(self, group: Group) -> bool:
        return group.name in self._quota_bound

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

    def _deciding(self, story: Story, reasons: tuple[Reason, ...]) -> Causes:
        stops = {turn.stop for turn in story.last_turns}
        if Stop.ERROR in stops:
            return (Cause.SCHEDD_ERROR,)
        if Stop.DEADLINE in stops:
            return (Cause.TIME_LIMIT,)
        idle = story.account.idle if story.account else None
        if self._cycle.slots == 0 and (idle or stops - {Stop.NO_JOBS}):
            return (Cause.NO_MACHINES,)
        if story.withheld and sum(each.jobs for each in story.withheld) >= (idle or 0):
            return _holds(story)
        if not story.turns or stops <= {Stop.NO_JOBS, Stop.OPTED_OUT}:
            return self._without_a_turn(story, stops == {Stop.NO_JOBS})
        if story.matched_offline and story.matched_offline == story.matched:
            return (Cause.OFFLINE,)
        if not self._has_jobs_left(story):
            certain = self._cycle.origin is Origin.ENGINE or self._ran_out_of_requests(story)
            return (Cause.SERVED if certain else Cause.FILLED,)
        if Stop.CEILING in stops:
            return (Cause.CEILING,)

        held_back: Causes = ()
        if any(turn.stayed for turn in story.last_turns):
            held_back = (self._limit(story),)
        if not reasons:
            return held_back or _holds(story) or (self._without_a_reason(story),)
        accounted_for = sum(reason.jobs or 0 for reason in reasons) >= story.waiting
        if accounted_for and all(reason.cause in OF_THE_JOB for reason in reasons):
            return (reasons[0].cause, *held_back)
        if not held_back and reasons[0].cause is Cause.BUSY and self.lost_out_by_share(story):
            return (Cause.OVER_SHARE, Cause.BUSY)
        return held_back or (reasons[0].cause,)

    def _without_a_reason(self, story: Story) -> Cause:
        some_failed = sum(turn.tried for turn in story.turns) > story.matched
        if some_failed and not self._cycle.reasons_logged:
            return Cause.NO_REASON
        if self._view.unoffered_for(story.name) >= LONG_UNOFFERED:
            return Cause.SCHEDD_LIMIT
        return Cause.UNKNOWN

    def lost_out_by_share(self, story: Story) -> bool:
        """Its share stopped it while there were slots, and by its next turn others had them."""
        last_match = max((n for n, turn in enumerate(story.turns) if turn.matched), default=0)
        held = any(
            turn.stayed and turn.stop not in (Stop.DEADLINE, Stop.CEILING)
            for turn in story.turns[last_match:]
        )
        others_matched = len(self._cycle.matches) > story.matched
        return held and others_matched and self._limit(story) is Cause.OVER_SHARE

    @cached_property
    def _prefetched(self) -> set[str]:
        return set(self._cycle.prefetched)

    def _without_a_turn(self, story: Story, said_to_have_no_jobs: bool) -> Causes:
        cycle = self._cycle
        # With preemption on, the first spin gives a turn to everyone listed who has idle jobs.
        listed = cycle.complete and not story.turns and story.name in self._prefetched
        passed_by = listed and not self._view.switched_off(_PREEMPTION)
        has_none = story.account and story.account.idle == 0
        if cycle.capacity and cycle.origin is not Origin.ENGINE:
            is_in_sight = story.name not in cycle.capacity.out_of_sight
            has_none = is_in_sight and story.name not in cycle.capacity.backlogs
        if said_to_have_no_jobs or passed_by or has_none:
            return (Cause.RUNNING,)
        verdicts = [diagnosis.verdict for diagnosis in story.diagnoses.values()]
        misfits = tuple(MISFITS[verdict] for verdict in verdicts if verdict in MISFITS)
        if story.group and is_starved(story.group):
            return (Cause.STARVED, *misfits)
        if story.group and story.group.name in self._quota_bound:
            return (Cause.GROUP_QUOTA, *misfits)
        if misfits and len(misfits) == len(verdicts):
            return misfits
        if cycle.was_full or (verdicts and Verdict.FITS not in verdicts):
            return (Cause.BUSY, *misfits)
        was_due = cycle.origin is Origin.ENGINE or listed or story.turns
        backlog = cycle.capacity.backlogs.get(story.name) if cycle.capacity else None
        if backlog and backlog.longest is not None and cycle.origin is Origin.LOG and not was_due:
            assert cycle.capacity
            if backlog.longest <= cycle.capacity.age + _NOTICE:
                return (Cause.NEXT_CYCLE, *misfits)
            was_due = True
        if cycle.complete and was_due:
            return (Cause.NOT_REACHED, *misfits)
        return (Cause.UNKNOWN, *misfits)

    def _has_jobs_left(self, story: Story) -> bool:
        if self._cycle.origin is Origin.ENGINE and story.account:
            return bool(story.account.idle)
        # Only a submitter with idle jobs gets a turn.
        return bool(story.waiting or story.rejections or not story.matched)

    def _ran_out_of_requests(self, story: Story) -> bool:
        unfinished = None if self._cycle.complete else self._cycle.turns[-1]
        gone_through = {turn.schedd for turn in story.turns if not turn.stop}
        return all(
            turn.announced and turn is not unfinished and turn.schedd in gone_through
            for turn in story.last_turns
        )

    def _limit(self, story: Story) -> Cause:
        """What its limit stood for."""
        if story.group and story.group.name in self._quota_bound:
            return Cause.GROUP_QUOTA
        # A match is charged for the whole of a partitionable slot, but only in its own cycle.
        if story.group and _covers_its_demand(story.group) and story.matched:
            return Cause.NEXT_CYCLE
        if self._cycle.submitter_ads == 1 and not story.group:
            return Cause.BUSY
        return Cause.OVER_SHARE

    def of_rejection(self, story: Story, rejection: Rejection) -> Cause:
        words = rejection.reason
        if words in BUSY_WORDS:
            return Cause.BUSY
        if words in LIMIT_WORDS:
            return self._limit(story)
        if words.startswith("concurrency limit"):
            return Cause.CONCURRENCY_LIMIT
        diagnosis = self._view.diagnosis(rejection)
        if diagnosis and diagnosis.verdict in MISFITS:
            return MISFITS[diagnosis.verdict]
        if self._after_its_limit(rejection):
            return self._limit(story)
        # In the engine, a slot that was free when the cycle began has gone to someone else.
        simulated = self._cycle.origin is Origin.ENGINE
        went_to_others = simulated and diagnosis and not diagnosis.passed_over
        if went_to_others or (
            diagnosis and (diagnosis.were_taken or diagnosis.verdict is Verdict.BUSY)
        ):
            return Cause.BUSY
        return Cause.NO_MATCH

    def _after_its_limit(self, rejection: Rejection) -> bool:
        """In spin 1 a submitter at its limit is shown no free slot, and gets "no match found"."""
        turn = self._cycle.turns[rejection.turn]
        if turn.spin != 1 or not turn.stayed or turn.stop or self._view.switched_off(_PREEMPTION):
            return False
        limit_is_logged = turn.limit is not None and "limit" not in turn.queried
        return (turn.rank_only or not limit_is_logged) and rejection.after == turn.matched


def _holds(story: Story) -> Causes:
    """The one that keeps back the most jobs first."""
    ordered = sorted(story.withheld, key=lambda each: -each.jobs)
    return tuple(HOLDS[each.hold] for each in ordered)


def _stopped_by_their_caps(cycle: Cycle) -> set[str | None]:
    stopped: set[str | None] = {group.name for group in cycle.groups if group.halted}
    for name, spin in _last_spins(cycle).items():
        # A last spin that matches nothing yet keeps a submitter had slots left, but no quota.
        kept_one = any(turn.stayed and turn.stop is not Stop.DEADLINE for turn in spin)
        if kept_one and not any(turn.matched for turn in spin):
            stopped.add(name)
    for rejection in cycle.rejections:
        if rejection.reason == "group quota exceeded":
            stopped.add(cycle.turns[rejection.turn].group)
    return stopped


def _last_spins(cycle: Cycle) -> dict[str, list[Turn]]:
    """The turns of each group's last spin."""
    spins: dict[str, list[Turn]] = {}
    for turn in cycle.turns:
        if not turn.group or not turn.announced:
            continue
        spin = spins.setdefault(turn.group, [])
        if spin:
            first = spin[0]
            came_round = first.submitter == turn.submitter and first.schedd == turn.schedd
            if came_round or first.spin != turn.spin:
                spin.clear()
        spin.append(turn)
    return spins
