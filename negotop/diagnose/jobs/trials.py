"""The runs of the engine that a diagnosis may need. Each is made only when it is first needed."""

from dataclasses import replace
from functools import cached_property

from negotop.diagnose.jobs.parallel import still_wanted
from negotop.diagnose.jobs.trial import Trial
from negotop.engine.cycle import Decision
from negotop.engine.stop_reasons import key_of
from negotop.model.codes import Reality
from negotop.pool.jobs import Job, single_jobs
from negotop.pool.promises import promises
from negotop.pool.state import Pool
from negotop.pool.submitters import count_submitters


class Trials:
    def __init__(self, pool: Pool, decision: Decision | None = None) -> None:
        """`decision` is the engine's on this pool, if it has been made already."""
        self.pool = pool
        self._decision = decision
        # A simulation takes a job out of its queue once it has its match.
        promised = [] if pool.reality is Reality.SIMULATED else promises(pool)
        self.promised = {key_of(job): slot for job, slot in promised}

    def of(self, job: Job) -> Trial:
        """The next cycle in which the negotiator knows of this job's queue."""
        is_unheard = (job.submitter, job.schedd) in self.pool.unheard
        return self._once_heard_of if is_unheard else self.next

    @property
    def has_run(self) -> bool:
        return "next" in vars(self)

    @cached_property
    def next(self) -> Trial:
        idle = [job for jobs in self.pool.idle.values() for job in jobs]
        wanting = still_wanted(self.pool)
        if not (self.promised or wanting or any("lastprocid" in job.ad for job in idle)):
            return Trial(self.pool, self._decision)
        # A schedd does not offer a job that has its match.
        offered = (job for job in single_jobs(idle) if key_of(job) not in self.promised)
        jobs = tuple(wanting.get(key_of(job), job) for job in offered)
        return Trial(replace(self.pool, jobs=jobs))

    @cached_property
    def _once_heard_of(self) -> Trial:
        return self.next.again_on(self._advertised)

    @cached_property
    def without_schedd_limits(self) -> Trial:
        return self.next.again_on(without_schedd_limits(self._advertised))

    @cached_property
    def _advertised(self) -> Pool:
        """The pool once the schedds have told the collector of their new jobs."""
        pool = self.next.pool
        if not pool.unheard:
            return pool
        fresh = count_submitters(pool.jobs, pool.slots, pool.submitters)
        kept = [ad for ad in pool.submitters if (ad.name, ad.schedd) not in pool.unheard]
        added = [ad for ad in fresh if (ad.name, ad.schedd) in pool.unheard]
        return replace(pool, submitters=(*kept, *added))


def without_schedd_limits(pool: Pool) -> Pool:
    schedds = {name: schedd.without_limits() for name, schedd in pool.schedds.items()}
    lifted = replace(pool, schedds=schedds)
    lifted.know_idle(pool.idle)
    return lifted
