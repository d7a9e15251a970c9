"""Which jobs the negotiator never gets to try, and what would happen if it did."""

from functools import cached_property

from negotop.diagnose.jobs.trial import Trial
from negotop.diagnose.jobs.trials import Trials, without_schedd_limits
from negotop.engine.stop_reasons import key_of
from negotop.match.analysis import BY_ITS_SCHEDD, Analyst, Fit
from negotop.model.codes import Hold
from negotop.model.observed import Withheld
from negotop.pool.holds import Holds
from negotop.pool.jobs import Job


class Withholding:
    def __init__(self, analyst: Analyst, trials: Trials) -> None:
        self._analyst = analyst
        self._trials = trials
        self._pool = analyst.pool

    def trial_for(self, job: Job, fit: Fit) -> Trial:
        """A job that its schedd keeps back is judged as if it were offered."""
        trial = self._trials.of(job)
        could_start = fit.fits or fit.kept_from or (fit.takes and self._may_preempt)
        if not could_start or key_of(job) in trial.starts:
            return trial
        is_choosy = self._pool.schedds[job.schedd].config.text(BY_ITS_SCHEDD)
        return self._trials.without_schedd_limits if is_choosy or trial.hold_on(job) else trial

    def is_behind_withheld_jobs(self, job: Job) -> bool:
        """Whether lifting its schedd's limits would start more of its queue."""
        usual, lifted = self._trials.of(job), self.trial_for(job, self._analyst.fit(job))
        queue = self._pool.idle[job.submitter, job.schedd] if lifted is not usual else []
        keys = set(map(key_of, queue))
        return len(keys & lifted.starts.keys()) > len(keys & usual.starts.keys())

    @cached_property
    def _may_preempt(self) -> bool:
        config = self._pool.config
        by_priority = config.text("PREEMPTION_REQUIREMENTS").lower() != "false"
        by_rank = self._analyst.inventory.table.expressions_named("rank")
        return config.flag("NEGOTIATOR_CONSIDER_PREEMPTION") and bool(by_priority or by_rank)

    def bar_on(self, job: Job) -> Hold | None:
        """What keeps it from being tried, however few jobs run."""
        return self._bars.on(job)

    def hold_on(self, job: Job) -> Hold | None:
        """What keeps its schedd from offering it, whether or not that is why it waits."""
        return self.bar_on(job) or self._analyst.holds.on(job) or self._trials.of(job).hold_on(job)

    def withheld(self, job: Job) -> Withheld:
        """For a job that has a hold."""
        policy, hold = self._analyst.holds.policies[job.schedd], self.hold_on(job)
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
