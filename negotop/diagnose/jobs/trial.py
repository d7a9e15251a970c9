"""The next cycle, run in the engine: which jobs it would start, and what it did with the rest."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property

from negotop.classad import classads
from negotop.classad.classads import Ad, flag, number
from negotop.engine.cycle import negotiate
from negotop.engine.negotiation import Assignment
from negotop.engine.stop_reasons import JobKey, StopReason, key_of
from negotop.model.observed import Match
from negotop.pool.jobs import Job
from negotop.pool.schedd_policy import ScheddPolicy
from negotop.pool.slot_ads import is_partitionable, name_of
from negotop.pool.state import Pool
from negotop.sim.schedd.placement import place


class Trial:
    def __init__(self, pool: Pool, submitters: Collection[str]) -> None:
        """Only the jobs of these submitters are followed."""
        decision = negotiate(pool, followed=submitters)
        self.pool = pool
        self.cycle = decision.cycle
        self._fates = decision.fates
        self._slots = {name_of(slot): slot for slot in pool.slots}
        awake = [each for each in decision.assignments if not self._is_asleep(each)]
        self._assignments = self._that_matter(awake, submitters)

    def fate(self, job: Job) -> StopReason:
        return self._fates.get(key_of(job), StopReason())

    @cached_property
    def starts(self) -> dict[JobKey, str]:
        """The slot of each job that would start: by its match, or on what a match leaves over."""
        return place(self.pool, self._assignments).starts

    @cached_property
    def refused_claims(self) -> dict[JobKey, Ad]:
        """A machine judges a claim for itself, without what the negotiator adds to the ads."""
        refused = {}
        for job, name, evicts in self._assignments:
            slot = self._slots[name]
            is_in_doubt = key_of(job) not in self.starts and not evicts
            if is_in_doubt and not classads.fit(job.ad, slot, self.pool.now):
                refused[key_of(job)] = slot
        return refused

    def nodes_matched(self, job: Job) -> int:
        return self._matches_by_job[key_of(job)]

    @cached_property
    def _matches_by_job(self) -> Counter[JobKey]:
        return Counter(key_of(each.job) for each in self._assignments)

    @cached_property
    def match_of(self) -> dict[str | None, Match]:
        """By the slot's name."""
        return {match.slot: match for match in self.cycle.matches}

    @cached_property
    def overcharge(self) -> Counter[str]:
        """By submitter: the cores that its matches were charged for, and that no job would use."""
        unused: Counter[str] = Counter()
        taken = {each.slot: each.job.submitter for each in self._assignments}
        taken = {name: who for name, who in taken.items() if is_partitionable(self._slots[name])}
        for name, submitter in taken.items():
            unused[submitter] += int(number(self._slots[name], "cpus"))
        for job in (job for jobs in self.pool.idle.values() for job in jobs):
            if self.starts.get(key_of(job)) in taken:
                unused[job.submitter] -= int(number(job.ad, "requestcpus", 1))
        return +unused

    def _is_asleep(self, assignment: Assignment) -> bool:
        """Such a match only asks for the machine to be woken."""
        return flag(self._slots[assignment.slot], "offline")

    def _that_matter(
        self, every: list[Assignment], submitters: Collection[str]
    ) -> list[Assignment]:
        """Other submitters' jobs matter only where they could fill up a schedd."""
        idle: Counter[str] = Counter()
        for (_, name), jobs in self.pool.idle.items():
            idle[name] += len(jobs)
        tight = {
            name
            for name, schedd in self.pool.schedds.items()
            if schedd.load.running + idle[name] > ScheddPolicy(schedd, schedd.load).most_running
        }
        return [
            each for each in every if each.job.submitter in submitters or each.job.schedd in tight
        ]
