"""The schedds: they turn matches into claims, and run as many jobs on a claim as they can."""

from bisect import insort
from dataclasses import dataclass, field
from functools import partial
from random import Random

from negotop.engine.concurrency import wanted_limits
from negotop.engine.negotiation import Assignment
from negotop.model.codes import Via
from negotop.model.observed import Start
from negotop.pool.classads import Ad, number
from negotop.pool.jobs import Job, is_running, offer_order, schedd_named_by
from negotop.pool.schedds import Schedd
from negotop.pool.slot_ads import charged_user, is_claimed, is_partitionable
from negotop.pool.state import Pool
from negotop.sim.access_point import AccessPoint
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
    counted_as: Ad | None = None  # in its schedd's load, while it runs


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
        self._points = {name: AccessPoint(schedd) for name, schedd in pool.schedds.items()}
        self._idle = {queue: list(jobs) for queue, jobs in pool.idle.items()}
        self._runs: dict[str, _Run] = {}  # by slot
        # Parallel jobs that are short of nodes, by schedd and id.
        self._gathering: dict[tuple[str, str], _Run] = {}
        self._promised: set[str] = set()
        self.starts: list[Start] = []
        self._adopt_running(pool, random)

    def _adopt_running(self, pool: Pool, random: Random) -> None:
        schedd_of = dict([*((ad.name, ad.schedd) for ad in pool.submitters), *self._idle])
        jobs = {job.ad.get("globaljobid"): job for job in pool.jobs if is_running(job)}
        for name, slot in self._machines.slots.items():
            user = charged_user(slot)
            if not user or not is_claimed(slot) or is_partitionable(slot):
                continue
            left = random.uniform(0, self._runtime)
            age = number(slot, "totalclaimruntime", self._runtime - left)
            job = jobs.get(slot.get("globaljobid", ""))
            schedd = schedd_named_by(slot) or schedd_of.get(user, "")
            run = self._runs[name] = _Run(
                queue=(job.submitter if job and not job.parallel else user, schedd),
                claimed=int(self._clock.now - age),
                slots=[name],
                counted_as=job.ad if job else {},
            )
            self._clock.after(max(1, left), partial(self._finish, run))

    def as_they_are(self) -> dict[str, Schedd]:
        return {name: point.as_it_is() for name, point in self._points.items()}

    def has_idle_jobs(self, schedd: str) -> bool:
        return any(jobs for (_, name), jobs in self._idle.items() if name == schedd)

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
        if slot in self._runs or not self._can_start(job, slot):
            if not job.parallel:
                self.submit(job)
            if not evicts and victims:
                self._machines.release(slot)
        elif job.parallel:
            self._gather(job, slot, matched)
        else:
            parent = self._machines.slots[slot]
            self._begin(job, slot, Via.MATCH, matched)
            has_leftovers = is_partitionable(parent) and "consumptioncpus" not in parent
            if has_leftovers and self._points[job.schedd].takes_leftovers:
                self._fill_leftovers(slot, job)

    def _can_start(self, job: Job, slot: str) -> bool:
        point, now = self._points[job.schedd], self._clock.now
        if not point.may_start(job, now):
            return False
        return self._machines.accepts(slot, point.policy.request_ad(job), now)

    def _uncount(self, run: _Run) -> None:
        point = self._points.get(run.queue[1])
        if point and run.counted_as is not None:
            point.load.add(run.counted_as, -1)
        run.counted_as = None

    def _fill_leftovers(self, slot: str, matched_job: Job) -> None:
        queue = (matched_job.submitter, matched_job.schedd)
        for job in iter(partial(self._next_job, queue, slot, matched_job), None):
            self._begin(job, slot, Via.LEFTOVERS, None)

    def _evict(self, slot: str) -> None:
        self._promised.discard(slot)
        run = self._runs.pop(slot, None)
        if run:
            self._uncount(run)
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
        run.counted_as = job.ad
        self._points[job.schedd].load.add(job.ad)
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
            patience = self._points[job.schedd].patience
            self._clock.after(patience, partial(self._give_up, self._gathering[key], key))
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
        self._uncount(run)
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
                if wanted_limits(job.ad) == limits and self._can_start(job, slot):
                    return jobs.pop(place)
                misfit = job.ad["clusterid"]
        return None
