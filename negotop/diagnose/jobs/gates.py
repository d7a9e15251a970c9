"""Walks a waiting job through the gates that it must pass, and stops at the first that is shut."""

from collections.abc import Mapping

from negotop.classad import syntax
from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.jobs.from_turns import HOLDS, MISFITS, Outcomes
from negotop.diagnose.jobs.trial import Trial
from negotop.engine.stop_reasons import key_of
from negotop.match.analysis import BY_ITS_SCHEDD, Analyst, Fit
from negotop.match.census import Census
from negotop.model.codes import Cause, Hold, Verdict
from negotop.model.concluded import Finding, Memory
from negotop.pool.jobs import Job
from negotop.pool.slot_ads import name_of

# What a log or the pool's daemons show to be wrong, by cause and submitter. None is everyone.
Faults = Mapping[tuple[Cause, str | None], Finding]
_OF_THE_NEGOTIATOR = (Cause.NEGOTIATOR_DOWN, Cause.COLLECTOR_DOWN)


class Gates:
    def __init__(self, analyst: Analyst, trial: Trial, faults: Faults) -> None:
        self.analyst = analyst
        self.trial = trial
        self.view = CycleView(trial.cycle, Memory())
        self._faults = faults
        self._outcomes = Outcomes(self.view)
        self._by_fit: dict[tuple[Fit, bool], Cause] = {}

    def cause_of(self, job: Job) -> Cause:
        starts = key_of(job) in self.trial.starts
        hold = None if starts else self.hold_on(job)
        held_by = HOLDS[hold] if hold else None
        if held_by is Cause.COOLING_DOWN:
            return held_by
        if not starts and self.verdict(job) is Verdict.DEFERRED:
            return Cause.DEFERRED
        if held_by is Cause.SCHEDD_LIMIT:
            return held_by
        for cause in (Cause.SCHEDD_ERROR, *_OF_THE_NEGOTIATOR):
            if self.fault(job, cause):
                return cause
        if held_by:
            return held_by
        if self.fault(job, Cause.TIME_LIMIT):
            return Cause.TIME_LIMIT
        if key_of(job) in self.trial.refused_claims or (starts and self._is_looping(job)):
            return Cause.REMATCH_LOOP
        if starts or self.trial.nodes_matched(job) >= job.nodes:
            return Cause.NEXT_CYCLE
        key = (self.analyst.fit(job), bool(self.trial.fate(job).full))
        if key not in self._by_fit:
            self._by_fit[key] = self._of_the_machines(job) or self._of_its_owner(job)
        return self._by_fit[key]

    def verdict(self, job: Job) -> Verdict:
        return self.analyst.fit(job).diagnosis.verdict

    def hold_on(self, job: Job) -> Hold | None:
        standing = self.analyst.holds.on(job)
        if standing:
            return standing
        # A limit that is reached only during the cycle stops no job that has nowhere to go.
        passing = self.trial.fate(job).hold
        return passing if passing and self.verdict(job) is Verdict.FITS else None

    def fault(self, job: Job, cause: Cause) -> Finding | None:
        return self._faults.get((cause, job.submitter)) or self._faults.get((cause, None))

    def _is_looping(self, job: Job) -> bool:
        finding = self.fault(job, Cause.REMATCH_LOOP)
        return finding is not None and finding.text.startswith(f"Job {job.id} ")

    def _of_the_machines(self, job: Job) -> Cause | None:
        verdict = self.verdict(job)
        if not self.analyst.pool.slots:
            return Cause.NO_MACHINES
        if verdict is Verdict.EXCLUDED and self.barriers(job) == (BY_ITS_SCHEDD,):
            return Cause.SCHEDD_LIMIT
        is_short_of_nodes = self.analyst.fit(job).diagnosis.free < job.nodes
        if verdict is Verdict.BUSY or (verdict is Verdict.FITS and is_short_of_nodes):
            return Cause.BUSY
        return MISFITS.get(verdict)

    def barriers(self, job: Job) -> tuple[str, ...]:
        return self.analyst.census(job).barriers

    def _of_its_owner(self, job: Job) -> Cause:
        """A slot is free for it."""
        limit = self.limit_on(job)
        if limit:
            return limit
        story = self.story(job)
        takers = self.takers(job)
        was_limited = Cause.OVER_SHARE in story.causes or self._outcomes.lost_out_by_share(story)
        others_gain = takers.keys() - {job.submitter, None}
        if was_limited and (others_gain or (None in takers and not story.matched)):
            return Cause.OVER_SHARE
        return Cause.UNKNOWN if takers.keys() == {None} and not story.matched else Cause.QUEUED

    def limit_on(self, job: Job) -> Cause | None:
        """What would keep its owner from having more, however much room there was."""
        story = self.story(job)
        if self.trial.fate(job).full:
            return Cause.CONCURRENCY_LIMIT
        if self.capped(job) or self._is_at_its_ceiling(story):
            return Cause.CEILING
        if Cause.STARVED in story.causes:
            return Cause.STARVED
        return Cause.GROUP_QUOTA if self._is_at_its_quota(job, story) else None

    def _is_at_its_ceiling(self, story: Story) -> bool:
        account = story.account
        if not account or account.ceiling is None or account.ceiling < 0:
            return False
        usage = (account.usage or 0) - self.trial.overcharge[story.name]
        is_stopped = Cause.CEILING in story.causes and not story.matched
        return is_stopped or usage >= account.ceiling

    def _is_at_its_quota(self, job: Job, story: Story) -> bool:
        group = story.group
        if not group or not self._outcomes.is_stopped_by_its_quota(group):
            return False
        members = self.view.members[group.name]
        overcharge = sum(self.trial.overcharge[each.name] for each in members)
        return not overcharge or (group.final_usage or 0) - overcharge >= int(group.cap or 0)

    def capped(self, job: Job) -> Census | None:
        """Its census with what its owner really holds, if a test of that shuts it out."""
        story = self.story(job)
        if not self.analyst.caps or not story.account:
            return None
        usage = {"submitteruserresourcesinuse": repr(story.account.usage or 0.0)}
        if story.group:
            usage["submittergroupresourcesinuse"] = repr(story.group.final_usage or 0.0)
            usage["submittergroupquota"] = repr(story.group.quota or 0.0)
            usage["submittergroup"] = syntax.quote(story.group.name)
        census = self.analyst.census(job, usage)
        return None if census.fits or census.takes else census

    def takers(self, job: Job) -> dict[str | None, int]:
        """How many of the free slots that fit it go to each submitter. None is to nobody."""
        takers: dict[str | None, int] = {}
        for unit in self.analyst.inventory.each(self.analyst.fit(job).fits):
            match = self.trial.match_of.get(name_of(unit.slot))
            who = match.submitter if match else None
            takers[who] = takers.get(who, 0) + 1
        return takers

    def story(self, job: Job) -> Story:
        story = self.view.stories[job.submitter]
        if not story.causes:
            story.causes = self._outcomes.of_submitter(story, self._outcomes.reasons(story))
        return story
