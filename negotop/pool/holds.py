"""What keeps a waiting job from the negotiator, whatever the machines could do for it."""

from negotop.classad import classads
from negotop.classad.classads import flag
from negotop.model.codes import Hold
from negotop.pool.jobs import Job
from negotop.pool.schedd_policy import ScheddPolicy
from negotop.pool.state import Pool
from negotop.pool.submitters import SubmitterAd


def hold_on_submitter(ad: SubmitterAd, pool: Pool) -> Hold | None:
    constraint = pool.config.expression("NEGOTIATOR_SUBMITTER_CONSTRAINT")
    if constraint and not classads.holds(
        classads.evaluate(constraint, ad.attributes, {}, pool.now)
    ):
        return Hold.SUBMITTER_CONSTRAINT
    return Hold.OPTED_OUT if flag(ad.ad, "skipmatchmaking") else None


def is_left_out(job: Job, constraint: str | None, now: int) -> bool:
    """By NEGOTIATOR_JOB_CONSTRAINT."""
    if not constraint or job.parallel:
        return False
    return not classads.holds(classads.evaluate(constraint, job.ad, {}, now))


class Holds:
    """Those that stand before a cycle begins. The engine knows of more, which arise during it."""

    def __init__(self, pool: Pool) -> None:
        self.policies = {name: ScheddPolicy(each, each.load) for name, each in pool.schedds.items()}
        self._now = pool.now
        self._constraint = pool.config.expression("NEGOTIATOR_JOB_CONSTRAINT")
        self._of_schedds = {name: self._on_schedd(pool, name) for name in pool.schedds}
        self._of_submitters = {
            (ad.name, ad.schedd): hold_on_submitter(ad, pool) for ad in pool.submitters
        }

    def on(self, job: Job) -> Hold | None:
        """The first, in the order in which the job meets them."""
        hold = self.policies[job.schedd].hold_on(job, self._now)
        if not hold and not job.parallel:
            hold = self._of_schedds[job.schedd]
        hold = hold or self._of_submitters.get((job.submitter, job.schedd))
        if not hold and is_left_out(job, self._constraint, self._now):
            return Hold.JOB_CONSTRAINT
        return hold

    def _on_schedd(self, pool: Pool, name: str) -> Hold | None:
        policy = self.policies[name]
        if pool.schedds[name].load.running >= policy.most_running:
            return Hold.MAX_JOBS_RUNNING
        return Hold.CURBED if policy.is_curbed(pool.now) else None
