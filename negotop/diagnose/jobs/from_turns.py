"""Why a submitter's jobs wait, from a cycle that has no pool beside it: by its turns alone."""

from functools import cached_property
from itertools import groupby
from operator import attrgetter

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.jobs.turn_limits import TurnLimits, is_starved
from negotop.model.causes import OF_A_HOLD, OF_A_VERDICT, Cause, Got, Outcome, Trait
from negotop.model.codes import Origin, Rejected, Stop
from negotop.model.concluded import Reason
from negotop.model.observed import Rejection, Waiting

LONG_UNOFFERED = 360  # seconds; until SCHEDD_INTERVAL is over, a submitter ad may just be stale
_PREEMPTION = "NEGOTIATOR_CONSIDER_PREEMPTION"
_CIRCUMSTANCES = attrgetter("reason", "turn", "after", "cause")


class FromTurns:
    def __init__(self, view: CycleView) -> None:
        self._view = view
        self._cycle = view.cycle
        self.limits = TurnLimits(view)

    def of_rejection(self, story: Story, rejection: Rejection) -> Cause:
        if rejection.cause:
            return rejection.cause
        why = rejection.why
        if why is Rejected.CONCURRENCY_LIMIT:
            return Cause.CONCURRENCY_LIMIT
        if why.is_for_a_limit:
            return self.limits.of(story)
        if why.is_for_busy_slots:
            filled_its_quota = story.matched and self.limits.is_at_its_quota(story.group)
            return Cause.GROUP_QUOTA if filled_its_quota else self._without_room(story)
        diagnosis = self._view.diagnosis(rejection)
        by_the_pool = OF_A_VERDICT.get(diagnosis.verdict) if diagnosis else None
        if by_the_pool and by_the_pool is not Cause.BUSY:
            return by_the_pool
        if self._after_its_limit(rejection):
            return self.limits.of(story)
        if diagnosis and (by_the_pool or diagnosis.were_taken or self._is_simulated):
            return self._without_room(story)
        return Cause.NO_MATCH

    def reasons(self, story: Story) -> tuple[Reason, ...]:
        """The submitter's rejections by cause, the one with the most jobs first."""
        alike: dict[tuple[Cause, str], list[Rejection]] = {}
        # Without a pool, nothing but its circumstances can change a rejection's cause.
        for _, run in groupby(story.rejections, id if story.diagnoses else _CIRCUMSTANCES):
            first, *others = run
            key = (self.of_rejection(story, first), first.reason)
            alike.setdefault(key, []).extend([first, *others])
        reasons = []
        for (cause, words), rejections in alike.items():
            sizes = [rejection.waiting or 0 for rejection in rejections]
            largest = rejections[sizes.index(max(sizes))]
            reason = Reason(
                cause=cause,
                words=words,
                jobs=min(sum(sizes), story.waiting) or None,
                job=largest.job,
                schedd=self._cycle.turns[largest.turn].schedd_called,
            )
            reasons.append(reason)
        return tuple(sorted(reasons, key=lambda reason: -(reason.jobs or 0)))

    def waiting(self, story: Story, jobs: int) -> list[Waiting]:
        """Each job once: by its schedd's hold, by its own rejection, or by its owner's outcome."""
        parts: list[tuple[str | None, Cause, int, str | None]] = [
            (each.schedd, OF_A_HOLD[each.hold], each.jobs, None) for each in story.withheld
        ]
        parts += [(each.schedd, each.cause, each.jobs or 0, each.job) for each in story.reasons]
        schedds = [turn.schedd_called for turn in story.last_turns]
        parts.append((schedds[0] if len(schedds) == 1 else None, _of_untried(story), jobs, None))
        records: dict[tuple[str | None, Cause], Waiting] = {}
        for schedd, cause, most, job in parts:
            counted = min(most, jobs)
            jobs -= counted
            earlier = records.get((schedd, cause))
            if earlier:
                counted, job = counted + earlier.jobs, earlier.job or job
            if counted:
                record = Waiting(
                    submitter=story.name, schedd=schedd, cause=cause, jobs=counted, job=job
                )
                records[schedd, cause] = record
        return list(records.values())

    def outcome(self, story: Story) -> Outcome:
        """What ended its part in the cycle."""
        stops = {turn.stop for turn in story.last_turns}
        if Stop.ERROR in stops:
            return Cause.SCHEDD_ERROR
        if Stop.DEADLINE in stops:
            return Cause.TIME_LIMIT
        idle = story.account.idle if story.account else None
        if self._cycle.slots == 0 and (idle or stops - {Stop.NO_JOBS}):
            return Cause.NO_MACHINES
        if not story.turns or stops <= {Stop.NO_JOBS, Stop.OPTED_OUT}:
            return self._without_a_turn(story, stops == {Stop.NO_JOBS})
        if story.matched_offline and story.matched_offline == story.matched:
            return Cause.OFFLINE
        if not self._has_jobs_left(story):
            is_certain = self._is_simulated or self._ran_out_of_requests(story)
            return Got.SERVED if is_certain else Got.FILLED
        if Stop.CEILING in stops:
            return Cause.CEILING
        if any(turn.stayed for turn in story.last_turns):
            return self.limits.of(story)
        return story.reasons[0].cause if story.reasons else self._without_a_reason(story)

    @property
    def _is_simulated(self) -> bool:
        return self._cycle.origin is Origin.ENGINE

    def _without_room(self, story: Story) -> Cause:
        """The daemon blames busy slots even where a limit kept it from the free ones."""
        if any(turn.stayed for turn in story.last_turns):
            return self.limits.of(story)
        return Cause.OVER_SHARE if self.limits.lost_out_by_share(story) else Cause.BUSY

    def _without_a_reason(self, story: Story) -> Cause:
        some_failed = sum(turn.tried for turn in story.turns) > story.matched
        if some_failed and not self._cycle.reasons_logged:
            return Cause.NO_REASON
        if self._view.unoffered_for(story.name) >= LONG_UNOFFERED:
            return Cause.SCHEDD_LIMIT
        return Cause.UNKNOWN

    @cached_property
    def _prefetched(self) -> set[str]:
        return set(self._cycle.prefetched)

    def _without_a_turn(self, story: Story, said_to_have_no_jobs: bool) -> Outcome:
        cycle, capacity = self._cycle, self._cycle.capacity
        # With preemption on, the first spin gives a turn to everyone listed who has idle jobs.
        listed = cycle.complete and not story.turns and story.name in self._prefetched
        passed_by = listed and not self._view.switched_off(_PREEMPTION)
        has_none = story.account and story.account.idle == 0
        if capacity and not self._is_simulated:
            has_none = (
                story.name not in capacity.backlogs and story.name not in capacity.out_of_sight
            )
        if said_to_have_no_jobs or passed_by or has_none:
            return Got.NONE_WAITING
        if story.group and is_starved(story.group):
            return Cause.STARVED
        if self.limits.is_at_its_quota(story.group):
            return Cause.GROUP_QUOTA
        sampled = {OF_A_VERDICT.get(each.verdict) for each in story.diagnoses.values()}
        if sampled and None not in sampled:
            return max(filter(None, sampled), key=lambda cause: cause.gate)
        if cycle.was_full:
            return Cause.BUSY
        was_due = self._is_simulated or listed or story.turns
        return Cause.NOT_REACHED if cycle.complete and was_due else Cause.UNKNOWN

    def _has_jobs_left(self, story: Story) -> bool:
        if self._is_simulated and story.account:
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

    def _after_its_limit(self, rejection: Rejection) -> bool:
        """In spin 1 a submitter at its limit is shown no free slot, and gets "no match found"."""
        turn = self._cycle.turns[rejection.turn]
        if turn.spin != 1 or not turn.stayed or turn.stop or self._view.switched_off(_PREEMPTION):
            return False
        limit_is_logged = turn.limit is not None and "limit" not in turn.queried
        return (turn.rank_only or not limit_is_logged) and rejection.after == turn.matched


def _of_untried(story: Story) -> Cause:
    """What is known of some jobs alone says nothing of the others."""
    outcome = story.outcome
    if isinstance(outcome, Got):
        return Cause.UNKNOWN
    is_of_some = outcome.has(Trait.OF_THE_JOB) or outcome is Cause.NO_MATCH
    return Cause.UNKNOWN if story.reasons and is_of_some else outcome
