"""Decides why each job of a pool waits. A gate is the cause only if opening it would help."""

from collections.abc import Hashable
from functools import cached_property

from negotop.classad import syntax
from negotop.diagnose.jobs.faults import Faults
from negotop.diagnose.jobs.missed_starts import Chance, MissedStarts
from negotop.diagnose.jobs.parallel import nodes_kept, room_by_group, wants_one_group
from negotop.diagnose.jobs.trial import Trial
from negotop.diagnose.jobs.trials import Trials, without_schedd_limits
from negotop.engine.stop_reasons import JobKey, key_of
from negotop.match.analysis import BY_ITS_SCHEDD, Analyst, Fit
from negotop.match.census import Census
from negotop.match.masks import mask_of
from negotop.model.causes import OF_A_HOLD, OF_A_VERDICT, Cause, Gate
from negotop.model.codes import Hold, Reality
from negotop.model.observed import Withheld
from negotop.pool.beyond import Beyond, Elsewhere
from negotop.pool.holds import Holds
from negotop.pool.jobs import Job
from negotop.pool.slot_ads import name_of
from negotop.pool.tries import tries_of

_FAILURES = 2  # one may be bad luck


class Gates:
    def __init__(self, analyst: Analyst, trials: Trials, faults: Faults) -> None:
        self.analyst = analyst
        self.trials = trials
        self.missed = MissedStarts(analyst.pool)
        self._pool = analyst.pool
        self._faults = faults
        self._of_like_jobs: dict[Hashable, Cause | None] = {}
        self._won: dict[Trial, dict[str | None, int]] = {}

    def cause_of(self, job: Job, fit: Fit | None = None) -> Cause:
        """`fit` is the job's own, if that is at hand."""
        cause = self._by_the_pool(job, fit or self.analyst.fit(job))
        fault = self._fault_of_everyone or self._faults.of_submitters.get(job.submitter)
        return fault if fault and fault.gate < cause.gate else cause

    @cached_property
    def _fault_of_everyone(self) -> Cause | None:
        is_down = self._pool.reality is Reality.OBSERVED and self._pool.negotiator_trouble
        return Cause.NEGOTIATOR_DOWN if is_down else self._faults.of_everyone

    def _by_the_pool(self, job: Job, fit: Fit) -> Cause:
        key = key_of(job)
        if key in self.trials.promised:
            return Cause.BUSY
        if wants_one_group(job) and (cause := self._of_its_groups(job)):
            return cause
        trial = self.trials.of(job)
        if key in trial.starts or key in trial.refused_claims:
            return self._of_a_start(job, trial)
        lasting = self.lasting_cause(job, fit)
        if lasting:
            return lasting
        trial = self.trial_for(job, fit)
        if key in trial.starts:
            return Cause.SCHEDD_LIMIT
        alike = (fit, trial, bool(trial.stop(job).full))
        if alike not in self._of_like_jobs:
            self._of_like_jobs[alike] = self._of_the_room(job, fit) or self._of_its_owner(
                job, fit, trial
            )
        return self._of_like_jobs[alike] or Cause.UNKNOWN

    def trial_for(self, job: Job, fit: Fit) -> Trial:
        """A job that its schedd keeps back is judged as if it were offered."""
        trial = self.trials.of(job)
        could_start = fit.fits or fit.kept_from or (fit.takes and self._may_preempt)
        if not could_start or key_of(job) in trial.starts:
            return trial
        is_choosy = self._pool.schedds[job.schedd].config.text(BY_ITS_SCHEDD)
        return self.trials.without_schedd_limits if is_choosy or trial.hold_on(job) else trial

    def is_behind_withheld_jobs(self, job: Job) -> bool:
        """Whether lifting its schedd's limits would start more of its queue."""
        usual, lifted = self.trials.of(job), self.trial_for(job, self.analyst.fit(job))
        queue = self._pool.idle[job.submitter, job.schedd] if lifted is not usual else []
        before, after = (
            sum(key_of(one) in each.starts for one in queue) for each in (usual, lifted)
        )
        return after > before

    @cached_property
    def _may_preempt(self) -> bool:
        config = self._pool.config
        by_priority = config.text("PREEMPTION_REQUIREMENTS").lower() != "false"
        by_rank = self.analyst.inventory.table.expressions_named("rank")
        return config.flag("NEGOTIATOR_CONSIDER_PREEMPTION") and bool(by_priority or by_rank)

    def bar_on(self, job: Job) -> Hold | None:
        """What keeps it from being tried, however few jobs run."""
        return self._bars.on(job)

    def hold_on(self, job: Job) -> Hold | None:
        """What keeps its schedd from offering it, whether or not that is why it waits."""
        return self.bar_on(job) or self.analyst.holds.on(job) or self.trials.of(job).hold_on(job)

    def withheld(self, job: Job) -> Withheld:
        """For a job that has a hold."""
        policy, hold = self.analyst.holds.policies[job.schedd], self.hold_on(job)
        assert hold
        limits = {
            Hold.MAX_JOBS_RUNNING: policy.most_running,
            Hold.OFFERS_PER_TURN: policy.offers_per_turn(),
        }
        return Withheld(
            submitter=job.submitter,
            schedd=job.schedd,
            hold=hold,
            jobs=1,
            limit=limits.get(hold),
            assumed=hold is Hold.OFFERS_PER_TURN and not policy.schedd.knobs_are_known,
        )

    @cached_property
    def _bars(self) -> Holds:
        return Holds(without_schedd_limits(self._pool))

    def lasting_cause(self, job: Job, fit: Fit) -> Cause | None:
        """What no end of a running job would mend."""
        bar = self.bar_on(job)
        if (fit, bar) not in self._of_like_jobs:
            self._of_like_jobs[fit, bar] = self._lasting(job, fit, bar)
        return self._of_like_jobs[fit, bar]

    def _lasting(self, job: Job, fit: Fit, bar: Hold | None) -> Cause | None:
        cause = OF_A_VERDICT.get(fit.diagnosis.verdict) if self._pool.slots else Cause.NO_MACHINES
        if cause is Cause.EXCLUDED and self.analyst.census(job).barriers == (BY_ITS_SCHEDD,):
            cause = Cause.SCHEDD_LIMIT
        elif not cause or cause.gate is Gate.ROOM:
            cause = OF_A_HOLD[bar] if bar else None
        if cause and cause.gate is Gate.MACHINES and self.elsewhere(job):
            return Cause.ELSEWHERE
        return cause

    def elsewhere(self, job: Job) -> list[Elsewhere]:
        bar = self.bar_on(job)
        is_barred = bar is not None and OF_A_HOLD[bar] is Cause.EXCLUDED
        census = self.analyst.census(job)
        is_hidden = "NEGOTIATOR_SLOT_CONSTRAINT" in census.barriers
        return self._beyond.may_take(
            job, is_left_out=is_hidden or (is_barred and bool(census.takes))
        )

    @cached_property
    def _beyond(self) -> Beyond:
        return Beyond(self._pool)

    def _of_its_groups(self, job: Job) -> Cause | None:
        """All its nodes must be in one ParallelSchedulingGroup, which the engine does not know."""
        census = self.analyst.census(job)
        if not census.takes:
            return None
        if max(room_by_group(census, census.takes).values(), default=0) < job.nodes:
            return Cause.NEVER_FITS
        free = max(room_by_group(census, census.fits >> 1).values(), default=0)
        return Cause.BUSY if free + self.nodes_kept[key_of(job)] < job.nodes else None

    @cached_property
    def nodes_kept(self) -> dict[JobKey, int]:
        return nodes_kept(self._pool)

    def _of_the_room(self, job: Job, fit: Fit) -> Cause | None:
        is_short_of_nodes = fit.diagnosis.free + self.nodes_kept[key_of(job)] < job.nodes
        return OF_A_VERDICT.get(fit.diagnosis.verdict, Cause.BUSY if is_short_of_nodes else None)

    def _of_its_owner(self, job: Job, fit: Fit, trial: Trial) -> Cause:
        """A slot is free for it."""
        limit = self.limit_on(job, trial)
        if limit:
            return limit
        won = self._units_won(trial)
        unmatched = fit.fits & won.get(None, 0)
        others_gain = fit.fits != unmatched | (fit.fits & won.get(job.submitter, 0))
        is_passed_over = bool(unmatched) and not trial.story(job).matched
        # With no rival, a share that affords no whole slot is all that can be in the way.
        is_alone = is_passed_over and unmatched == fit.fits
        if (others_gain or is_passed_over) and trial.has_had_its_share(job, is_alone):
            return Cause.OVER_SHARE
        return Cause.UNKNOWN if is_alone else Cause.QUEUED

    def limit_on(self, job: Job, trial: Trial) -> Cause | None:
        """What would keep its owner from having more, however much room there was."""
        limit = trial.limit_on(job)
        is_capped = limit is not Cause.CONCURRENCY_LIMIT and self.capped(job, trial)
        return Cause.CEILING if is_capped else limit

    def capped(self, job: Job, trial: Trial) -> Census | None:
        """Matches again with the owner's real usage. None if a machine still accepts the job."""
        story = trial.story(job)
        if not self.analyst.caps or not story.account:
            return None
        usage = {"submitteruserresourcesinuse": repr(story.account.usage or 0.0)}
        if story.group:
            usage["submittergroupresourcesinuse"] = repr(story.group.final_usage or 0.0)
            usage["submittergroupquota"] = repr(story.group.quota or 0.0)
            usage["submittergroup"] = syntax.quote(story.group.name)
        census = self.analyst.census(job, usage)
        return None if census.fits or census.takes else census

    def takers(self, job: Job, trial: Trial) -> dict[str | None, int]:
        """How many of the free slots that fit it go to each submitter. None is to nobody."""
        fits = self.analyst.fit(job).fits
        won = {who: units & fits for who, units in self._units_won(trial).items()}
        return {who: units.bit_count() for who, units in won.items() if units}

    def _units_won(self, trial: Trial) -> dict[str | None, int]:
        if trial not in self._won:
            rows: dict[str | None, list[int]] = {}
            for row, unit in self.analyst.inventory.units.items():
                match = trial.match_of.get(name_of(unit.slot))
                rows.setdefault(match.submitter if match else None, []).append(row)
            self._won[trial] = {who: mask_of(each) for who, each in rows.items()}
        return self._won[trial]

    def _of_a_start(self, job: Job, trial: Trial) -> Cause:
        """The engine would match it. "Nothing stops it" must be earned."""
        slot = trial.starts.get(key_of(job))
        tries = tries_of(job.ad) if self._pool.reality is not Reality.SIMULATED else None
        if tries and tries.failures >= _FAILURES:
            return Cause.FAILING
        loop = self._faults.loops.get(job.submitter, ())
        if not slot or job.id in loop:
            return Cause.REMATCH_LOOP
        if slot in loop and self.missed.has_had_a_cycle(job):
            return Cause.REMATCH_LOOP
        chance = self.missed.chance_of(job, trial.slots[slot], trial)
        return Cause.OVERDUE if chance is Chance.MISSED else Cause.NEXT_CYCLE
