"""Lists a pool's jobs and machines by the very gates that answer `why`."""

from functools import cached_property

from negotop.diagnose.cores.capacity import capacity_of
from negotop.diagnose.jobs.counting import stopped_jobs
from negotop.diagnose.symptoms.bad_machines import with_bad_machines
from negotop.model.capacity import Capacity
from negotop.model.names import WHOLE_POOL
from negotop.model.tickets import OWN, JobSet, MachineFit
from negotop.pool.jobs import Job
from negotop.pool.owners import as_submitted, own_jobs
from negotop.words.answers.from_pool import is_of
from negotop.words.answers.inquiry import Inquiry
from negotop.words.answers.pool_names import members_of, names_in
from negotop.words.lists.jobs import sets_in_the_pool
from negotop.words.lists.machines import machine_fits


class Lists(Inquiry):
    def jobs(self, name: str) -> list[JobSet]:
        """Of a submitter, a group, the whole pool, or the caller."""
        pool, caller = self._pool, self._asker.caller
        if name == OWN and caller:
            return sets_in_the_pool(
                self._answers, as_submitted(own_jobs(caller, pool)).values(), {}
            )
        if name == WHOLE_POOL:
            return sets_in_the_pool(self._answers, self._submitted, pool.unseen)
        members = members_of(name, names_in(pool, name), pool)
        theirs = (jobs for jobs in self._submitted if any(is_of(job, members) for job in jobs))
        unseen = {each: jobs for each, jobs in pool.unseen.items() if each in members}
        return sets_in_the_pool(self._answers, theirs, unseen, lambda job: is_of(job, members))

    @cached_property
    def _submitted(self) -> list[list[Job]]:
        return list(as_submitted(self._pool.jobs).values())

    def machines(self, job: Job) -> list[MachineFit]:
        return machine_fits(self._answers.gates.analyst, job, self._capacity.machines)

    @cached_property
    def _capacity(self) -> Capacity:
        gates = self._answers.gates
        return with_bad_machines(capacity_of(gates, stopped_jobs(gates), age=0), self._symptoms)
