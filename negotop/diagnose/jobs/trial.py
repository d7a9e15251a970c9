"""The next cycle, run in the engine: which jobs it would start, and what stopped the rest."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

from negotop.classad import classads
from negotop.classad.classads import number
from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.jobs.turn_limits import TurnLimits, is_starved
from negotop.engine.cycle import Decision, negotiate
from negotop.engine.stop_reasons import JobKey, StopReason, key_of
from negotop.model.causes import Cause
from negotop.model.codes import Hold, Stop
from negotop.model.concluded import Memory
from negotop.model.observed import Match, Rejection
from negotop.pool.holds import Holds
from negotop.pool.jobs import Job
from negotop.pool.slot_ads import is_partitionable
from negotop.pool.state import Pool
from negotop.sim.schedd.placement import place


class Trial:
    def __init__(self, pool: Pool, decision: Decision | None = None) -> None:
        """A `decision` on this very pool is used in place of a new one."""
        decision = decision or negotiate(pool, counts_withheld=False)
        self.pool = pool
        self.cycle = decision.cycle
        self.view = CycleView(self.cycle, Memory())
        self.limits = TurnLimits(self.view)
        self._stops = decision.stop_reasons
        self._groundwork = decision.groundwork
        self._assignments = decision.assignments
        self.starts, self.slots, self.left, self._awake = place(pool, decision)

    def again_on(self, pool: Pool) -> "Trial":
        """For a pool that differs little from this one, which makes it quick."""
        return Trial(pool, negotiate(pool, groundwork=self._groundwork, counts_withheld=False))

    def stop(self, job: Job) -> StopReason:
        return self._stops.of(job)

    def story(self, job: Job) -> Story:
        return self.view.stories[job.submitter]

    @cached_property
    def matched(self) -> dict[JobKey, str]:
        """The slot of each job that gets a match of its own, to a machine that is awake."""
        return {key_of(each.job): each.slot for each in self._awake}

    @cached_property
    def refused_claims(self) -> dict[JobKey, str]:
        """A machine judges a claim for itself, without what the negotiator adds to the ads."""
        refused = {}
        for job, name, evicts in self._assignments:
            is_in_doubt = key_of(job) not in self.starts and not evicts
            if is_in_doubt and not classads.fit(job.ad, self.slots[name], self.pool.now):
                refused[key_of(job)] = name
        return refused

    def leaves_room(self, job: Job, slot: str) -> bool:
        left = self.left.get(slot, {})
        return number(left, "cpus") > 0 and classads.fit(job.ad, left, self.pool.now)

    @cached_property
    def match_of(self) -> dict[str | None, Match]:
        """By the slot's name."""
        return {match.slot: match for match in self.cycle.matches}

    def hold_on(self, job: Job) -> Hold | None:
        """What keeps its schedd from offering it, during the cycle or once its starts are made."""
        return self._holds_after.on(job) or self.stop(job).hold

    def wasted_offers(self, job: Job) -> list[Rejection]:
        """The requests of its queue that were offered in its place, and found no slot."""
        rejections = self.story(job).rejections
        own = (each for each in rejections if self.cycle.turns[each.turn].schedd == job.schedd)
        return [each for each in own if not each.why.is_for_a_limit]

    def is_full(self, job: Job) -> bool:
        """Whether its schedd, or its owner there, may run no more once the starts are made."""
        return self._holds_after.on(job) is not None

    @cached_property
    def _holds_after(self) -> Holds:
        loads = {name: schedd.load.without_uploads() for name, schedd in self.pool.schedds.items()}
        for (_, schedd), jobs in self.pool.idle.items():
            for job in jobs:
                if (schedd, job.id) in self.starts:
                    loads[schedd].add(job.ad)
        schedds = {name: replace(self.pool.schedds[name], load=loads[name]) for name in loads}
        return Holds(replace(self.pool, schedds=schedds))

    def holds_after(self, story: Story) -> float:
        """The weight that a submitter would really hold after the cycle."""
        charged = (story.account and story.account.usage) or 0
        return charged - self._overcharge[story.name]

    @cached_property
    def _overcharge(self) -> Counter[str]:
        """By submitter: the cores that its matches were charged for, and that no job would use."""
        unused: Counter[str] = Counter()
        for name, submitter in {
            each.slot: each.job.submitter for each in self._assignments
        }.items():
            slot = self.slots[name]
            if is_partitionable(slot) and "consumptioncpus" not in slot:
                unused[submitter] += int(number(self.left[name], "cpus"))
        return unused

    def limit_on(self, job: Job) -> Cause | None:
        """What would keep its owner from having more, however much room there was."""
        story = self.story(job)
        if self.stop(job).full:
            return Cause.CONCURRENCY_LIMIT
        if self._is_at_its_ceiling(story):
            return Cause.CEILING
        if story.group and is_starved(story.group) and not story.turns:
            return Cause.STARVED
        return Cause.GROUP_QUOTA if self._is_at_its_quota(story) else None

    def _is_at_its_ceiling(self, story: Story) -> bool:
        ceiling = story.account.ceiling if story.account else None
        if ceiling is None or ceiling < 0:
            return False
        was_stopped = any(turn.stop is Stop.CEILING for turn in story.last_turns)
        return (was_stopped and not story.matched) or self.holds_after(story) >= ceiling

    def _is_at_its_quota(self, story: Story) -> bool:
        group = story.group
        if not group or not self.limits.is_at_its_quota(group):
            return False
        overcharge = sum(self._overcharge[each.name] for each in self.view.members[group.name])
        return not overcharge or (group.final_usage or 0) - overcharge >= int(group.cap or 0)

    def share_of(self, story: Story) -> float | None:
        """In slot weight."""
        turn = story.share_turn
        return None if not turn or turn.pie is None else (turn.share or 0) * turn.pie

    def has_had_its_share(self, job: Job, by_whole_slots: bool) -> bool:
        """`by_whole_slots`: it is enough that its share affords no whole free slot."""
        story = self.story(job)
        was_stopped = any(turn.stayed for turn in story.last_turns)
        was_stopped = was_stopped or self.limits.lost_out_by_share(story)
        if not was_stopped or self.limits.of(story) is not Cause.OVER_SHARE:
            return False
        wanted = self.holds_after(story) + number(job.ad, "requestcpus", 1)
        return by_whole_slots or wanted > (self.share_of(story) or 0)
