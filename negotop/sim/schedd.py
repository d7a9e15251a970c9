"""The schedds: they turn matches into claims, and run as many jobs on a claim as they can."""

from bisect import insort
from dataclasses import dataclass, field
from functools import partial
from random import Random

from negotop.engine.concurrency import wanted_limits
from negotop.engine.negotiation import Assignment
from negotop.model.codes import Via
from negotop.model.observed import Start
from negotop.pool.classads import number
from negotop.pool.slot_ads import charged_user, is_claimed, is_partitionable
from negotop.pool.state import Job, Pool, offer_order
from negotop.sim.clock import Clock
from negotop.sim.machines import Machines

RUNTIME = "negotop_runtime"


@dataclass(eq=False)
class _Run:
    """A job on the slots that it holds. One from a snapshot is known only by its slot."""

    queue: tuple[str, str]
    claimed: int
    job: Job | None = None
    slots: list[str] = field(default_factory=list)


class Schedds:
    def __init__(
        self, pool: Pool, machines: Machines, clock: Clock, runtime: float, random: Random
    ) -> None:
        """A job with no run time of its own takes `runtime`, and those now running are anywhere
        within theirs.
        """
        self._machines, self._clock, self._runtime = machines, clock, runtime
        worklife = pool.config.number("CLAIM_WORKLIFE", least=float("-inf"))
        self._worklife = worklife if worklife >= 0 else float("inf")
        self._takes_leftovers = pool.config.flag("CLAIM_PARTITIONABLE_LEFTOVERS")
        self._patience = pool.config.number("UNUSED_CLAIM_TIMEOUT")
        self._idle = {queue: list(jobs) for queue, jobs in pool.idle.items()}
        self._runs: dict[str, _Run] = {}  # by slot
        self._gathering: dict[
            tuple[str, str], _Run
        ] = {}  # parallel jobs short of nodes, by schedd and id
        self._promised: set[str] = set()
        self.starts: list[Start] = []
        schedd_of = dict(self._idle.keys())
        for name, slot in machines.slots.items():
            user = charged_user(slot)
            if user and is_claimed(slot) and not is_partitionable(slot):
                left = random.uniform(0, runtime)
                age = number(slot, "totalclaimruntime", runtime - left)
                queue = (user, schedd_of.get(user, ""))
                run = _Run(queue, claimed=int(clock.now - age), slots=[name])
                self._runs[name] = run
                clock.after(max(1, left), partial(self._finish, run))

    def submit(self, job: Job) -> None:
        insort(self.queue_of(job), job, key=offer_order)

    def queue_of(self, job: Job) -> list[Job]:
        """The idle jobs of the same submitter and schedd."""
        return self._idle.setdefault((job.submitter, job.schedd), [])

    def idle_count(self) -> int:
        return sum(map(len, self._idle.values()))

    def idle(self) -> tuple[Job, ...]:
        return tuple(
            self._still_wanted(job) if job.parallel else job
            for jobs in self._idle.values()
            for job in jobs
        )

    def _still_wanted(self, job: Job) -> Job:
        run = self._gathering.get((job.schedd, job.id))
        return (
            job._replace(ad={**job.ad, "maxhosts": str(job.nodes - len(run.slots))}) if run else job
        )

    def accept(self, assignments: list[Assignment]) -> None:
        """Matched jobs are set aside first, so that leftovers go only to jobs with no match."""
        matched = {(a.job.schedd, a.job.id) for a in assignments if not a.job.parallel}
        for queue in {(a.job.submitter, a.job.schedd) for a in assignments}:
            self._idle[queue] = [
                job for job in self._idle[queue] if (job.schedd, job.id) not in matched
            ]
        for assignment in assignments:
            victims = [
                name for name in assignment.evicts or [assignment.slot] if name in self._runs
            ]
            wait = max(
                (self._machines.retirement_left(name, self._clock.now) for name in victims),
                default=0,
            )
            claim = partial(self._claim, assignment, victims, self._clock.now)
            if wait:
                for name in victims:
                    self._machines.promise(name, assignment.job)
                self._promised.update(victims)
                self._clock.after(wait, claim)
            else:
                claim()

    def _claim(self, assignment: Assignment, victims: list[str], matched: int) -> None:
        job, slot, evicts = assignment
        for name in victims:
            self._evict(name)
            if evicts and name in self._machines.slots:
                self._machines.release(name)
        if slot in self._runs or not self._machines.accepts(slot, job, self._clock.now):
            if not job.parallel:
                self.submit(job)
            if not evicts and victims:
                self._machines.release(slot)
        elif job.parallel:
            self._gather(job, slot, matched)
        else:
            parent = self._machines.slots[slot]
            self._begin(job, slot, Via.MATCH, matched)
            if (
                self._takes_leftovers
                and is_partitionable(parent)
                and "consumptioncpus" not in parent
            ):
                self._fill_leftovers(slot, job)

    def _fill_leftovers(self, slot: str, matched_job: Job) -> None:
        queue = (matched_job.submitter, matched_job.schedd)
        for job in iter(partial(self._next_job, queue, slot, matched_job), None):
            self._begin(job, slot, Via.LEFTOVERS, None)

    def _evict(self, slot: str) -> None:
        self._promised.discard(slot)
        run = self._runs.pop(slot, None)
        if run:
            for other in run.slots:
                if self._runs.pop(other, None):
                    self._machines.release(other)
            if run.job and not self._gathering.pop((run.job.schedd, run.job.id), None):
                self.submit(run.job)

    def _begin(self, job: Job, slot: str, via: Via, matched: int | None) -> None:
        claimed = self._machines.claim(slot, job, self._clock.now)
        self._start(
            _Run((job.submitter, job.schedd), self._clock.now, job, [claimed]), job, via, matched
        )

    def _start(self, run: _Run, job: Job, via: Via, matched: int | None) -> None:
        self._runs.update(dict.fromkeys(run.slots, run))
        queued = number(job.ad, "qdate", self._clock.now)
        match_wait = None if matched is None else matched - queued
        start = Start(
            job=job.id,
            submitter=job.submitter,
            slot=run.slots[0],
            via=via,
            match_wait=match_wait,
            start_wait=self._clock.now - queued,
        )
        self.starts.append(start)
        self._clock.after(
            max(1, number(job.ad, RUNTIME, self._runtime)), partial(self._finish, run)
        )

    def _gather(self, node: Job, slot: str, matched: int) -> None:
        """The dedicated scheduler holds each claim idle until the job has all its nodes, or its
        patience ends.
        """
        queue, key = self._idle[node.submitter, node.schedd], (node.schedd, node.id)
        job = next((job for job in queue if job.id == node.id), None)
        if not job:
            return
        if key not in self._gathering:
            self._gathering[key] = _Run((job.submitter, job.schedd), self._clock.now, job)
            self._clock.after(self._patience, partial(self._give_up, self._gathering[key], key))
        run = self._gathering[key]
        run.slots.append(self._machines.claim(slot, job, self._clock.now))
        self._runs[run.slots[-1]] = run
        if len(run.slots) == job.nodes:
            del self._gathering[key]
            queue.remove(job)
            self._start(run, job, Via.MATCH, matched)

    def _give_up(self, run: _Run, key: tuple[str, str]) -> None:
        if self._gathering.get(key) is run:
            del self._gathering[key]
            self._finish(run)

    def _finish(self, run: _Run) -> None:
        """Claim reuse knows nothing of shares, quotas or ceilings."""
        for slot in run.slots:
            if self._runs.get(slot) is not run:  # it was evicted
                continue
            if slot in self._promised:
                self._runs[slot] = _Run(run.queue, run.claimed, slots=[slot])
                continue
            del self._runs[slot]
            has_expired = self._clock.now - run.claimed >= self._worklife
            was_parallel = run.job and run.job.parallel
            job = None if has_expired or was_parallel else self._next_job(run.queue, slot, run.job)
            if job:
                self._machines.occupy(slot, job, self._clock.now)
                self._start(_Run(run.queue, run.claimed, job, [slot]), job, Via.REUSED_CLAIM, None)
            else:
                self._machines.release(slot)

    def _next_job(self, queue: tuple[str, str], slot: str, after: Job | None) -> Job | None:
        """Take the submitter's first idle job that fits, and that counts against the same
        concurrency limits.
        """
        ad = self._machines.slots[slot]
        if is_partitionable(ad) and (
            number(ad, "cpus") <= 0 or (after and wanted_limits(after.ad))
        ):
            return None
        jobs, limits = self._idle.get(queue, []), wanted_limits(after.ad if after else ad)
        misfit = None
        for place, job in enumerate(jobs):
            if job.ad["clusterid"] != misfit:  # the jobs of a cluster are taken to be alike
                if wanted_limits(job.ad) == limits and self._machines.accepts(
                    slot, job, self._clock.now
                ):
                    return jobs.pop(place)
                misfit = job.ad["clusterid"]
        return None
