"""Decides why each job of a pool waits. A gate is the cause only if opening it would help."""

from collections.abc import Hashable
from functools import cached_property

from negotop.diagnose.jobs.faults import Faults
from negotop.diagnose.jobs.missed_starts import Chance, MissedStarts
from negotop.diagnose.jobs.parallel import nodes_kept, room_by_group, wants_one_group
from negotop.diagnose.jobs.rivalry import Rivalry
from negotop.diagnose.jobs.trial import Trial
from negotop.diagnose.jobs.trials import Trials
from negotop.diagnose.jobs.withholding import Withholding
from negotop.engine.stop_reasons import JobKey, key_of
from negotop.match.analysis import BY_ITS_SCHEDD, Analyst, Fit
from negotop.match.masks import mask_of
from negotop.model.causes import OF_A_HOLD, OF_A_VERDICT, Cause, Gate
from negotop.model.codes import Reality
from negotop.pool.beyond import Beyond, Elsewhere
from negotop.pool.jobs import Job
from negotop.pool.tries import tries_of

_FAILURES = 2  # one may be bad luck
_BEHIND_OTHERS = (Cause.QUEUED, Cause.OVER_SHARE)


class Gates:
    def __init__(self, analyst: Analyst, trials: Trials, faults: Faults) -> None:
        self.analyst = analyst
        self.trials = trials
        self.withholding = Withholding(analyst, trials)
        self.rivalry = Rivalry(analyst)
        self.missed = MissedStarts(analyst.pool)
        self._pool = analyst.pool
        self.faults = faults
        # Of like jobs: their lasting cause, or else the trial that decides it.
        self._judges: dict[Hashable, Cause | Trial] = {}
        self._rivalries: dict[Hashable, Cause] = {}
        self._long_free_slots: dict[Trial, int] = {}

    def cause_of(self, job: Job) -> Cause:
        return self.cause_and_fit(job)[0]

    def cause_and_fit(self, job: Job) -> tuple[Cause, Fit | None]:
        """A job that would start is not held against all the machines, so it has no fit."""
        if key_of(job) in self.trials.next.starts and not job.parallel:
            return self._given_the_faults(job, self._of_a_start(job, self.trials.next)), None
        fit = self.analyst.fit(job)
        return self._given_the_faults(job, self._by_the_pool(job, fit)), fit

    def _given_the_faults(self, job: Job, cause: Cause) -> Cause:
        fault = self._fault_of_everyone or self.faults.of_submitters.get(job.submitter)
        if fault and fault.gate < cause.gate:
            return fault
        limit = self.logged_limit(job)
        return limit if limit and cause.gate >= Gate.ORDER else cause

    def logged_limit(self, job: Job) -> Cause | None:
        """Without the negotiator's config the engine knows of no limit, but a log may show one."""
        if self._pool.has_config:
            return None
        limit = self.faults.limits.get(job.submitter)
        is_exempt = limit is Cause.CONCURRENCY_LIMIT and "concurrencylimits" not in job.ad
        return None if is_exempt else limit

    @cached_property
    def _fault_of_everyone(self) -> Cause | None:
        is_missing = self._pool.reality is Reality.OBSERVED and self._pool.negotiator_trouble
        is_down = is_missing and not self.faults.has_cycled
        return Cause.NEGOTIATOR_DOWN if is_down else self.faults.of_everyone

    def _by_the_pool(self, job: Job, fit: Fit) -> Cause:
        key, trial = key_of(job), self.trials.of(job)
        if key in self.trials.promised:
            return Cause.BUSY
        if wants_one_group(job) and (cause := self._of_its_groups(job)):
            return cause
        if key in trial.starts or key in trial.refused_claims:
            return self._of_a_start(job, trial)
        stop = trial.stop(job)
        alike = (fit, stop, job.ad.get("projectname"), self._beyond.read_of(job))
        judge = self._judges.get(alike)
        if not judge:
            judge = self.lasting_cause(job, fit) or self.withholding.trial_for(job, fit)
            self._judges[alike] = judge
        if not isinstance(judge, Trial):
            return judge
        if judge is not trial and key in judge.starts:
            return Cause.SCHEDD_LIMIT
        if stop.is_over_a_whole_limit:  # so no room would help it
            return Cause.CONCURRENCY_LIMIT
        return self._of_the_room(job, fit) or self._among_rivals(job, fit, judge, trial)

    def _among_rivals(self, job: Job, fit: Fit, trial: Trial, usual: Trial) -> Cause:
        """Those ahead of it are no cause if they would leave it room, and the room stays idle."""
        alike = (fit, trial, trial.stop(job))
        cause = self._rivalries.get(alike)
        if not cause:
            cause = self._rivalries[alike] = self.rivalry.cause_of(job, fit, trial)
        if cause not in _BEHIND_OTHERS:
            return cause
        if trial is usual:
            return Cause.OVERDUE if self.missed_leftovers(job, fit) else cause
        idle = self.rivalry.unmatched(usual) if usual.hold_on(job) else 0
        return Cause.SCHEDD_LIMIT if self.rivalry.leftover(job, fit, trial, idle) else cause

    def missed_leftovers(self, job: Job, fit: Fit) -> str | None:
        """A slot that has had room for a whole cycle, both for it and for the jobs ahead of it."""
        if not self.missed.has_had_a_cycle(job):
            return None
        trial = self.trials.of(job)
        long_free = self._long_free(trial) & fit.fits
        if not long_free or not self.missed.was_on_offer(job, trial):
            return None
        return self.rivalry.leftover(job, fit, trial, long_free)

    def _long_free(self, trial: Trial) -> int:
        """Of the slots that it matched."""
        if trial not in self._long_free_slots:
            units = self.analyst.inventory.units.items()
            matched = ((row, unit.name) for row, unit in units if unit.name in trial.match_of)
            rows = (row for row, name in matched if self.missed.has_stood_free(trial.slots[name]))
            self._long_free_slots[trial] = mask_of(rows)
        return self._long_free_slots[trial]

    def lasting_cause(self, job: Job, fit: Fit) -> Cause | None:
        """What no end of a running job would mend."""
        bar = self.withholding.bar_on(job)
        cause = OF_A_VERDICT.get(fit.verdict) if self._pool.slots else Cause.NO_MACHINES
        if cause is Cause.EXCLUDED and self.analyst.census(job).barriers == (BY_ITS_SCHEDD,):
            cause = Cause.SCHEDD_LIMIT
        elif not cause or cause.gate is Gate.ROOM:
            cause = OF_A_HOLD[bar] if bar else None
        if cause and cause.gate is Gate.MACHINES and self.elsewhere(job):
            return Cause.ELSEWHERE
        if not self.faults.loss or job.ad.get("requirements", "").lower() == "false":
            return cause
        return Cause.UNKNOWN if cause in (Cause.NEVER_FITS, Cause.REFUSED) else cause

    def elsewhere(self, job: Job) -> list[Elsewhere]:
        bar = self.withholding.bar_on(job)
        is_barred = bar is not None and OF_A_HOLD[bar] is Cause.EXCLUDED
        census = self.analyst.census(job)
        is_hidden = "NEGOTIATOR_SLOT_CONSTRAINT" in census.barriers
        is_left_out = is_hidden or (is_barred and bool(census.takes))
        return self._beyond.may_take(job, is_left_out)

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
        cause = OF_A_VERDICT.get(fit.verdict)
        if cause:
            return cause
        wanted = job.nodes - self.nodes_kept[key_of(job)] if job.parallel else 1
        return Cause.BUSY if fit.fits.bit_count() < wanted else None

    def _of_a_start(self, job: Job, trial: Trial) -> Cause:
        """The engine would match it. "Nothing stops it" must be earned."""
        slot = trial.starts.get(key_of(job))
        if not slot:  # the machine refuses it, which 23.9 does only after a try has begun
            return Cause.REMATCH_LOOP
        tries = tries_of(job.ad) if self._pool.reality is not Reality.SIMULATED else None
        if tries and tries.failures >= _FAILURES:
            return Cause.FAILING
        loop = self.faults.loops.get(job.submitter, ())
        if job.id in loop:
            return Cause.REMATCH_LOOP
        if slot in loop and self.missed.has_had_a_cycle(job):
            return Cause.REMATCH_LOOP
        chance = self.missed.chance_of(job, trial.slots[slot], trial)
        return Cause.OVERDUE if chance is Chance.MISSED else Cause.NEXT_CYCLE
