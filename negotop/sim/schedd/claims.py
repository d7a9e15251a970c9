"""The schedds' claims: a match becomes one, and runs as many jobs as it can."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import inf
from random import Random

from negotop.classad import classads
from negotop.classad.classads import number
from negotop.engine.concurrency import wanted_limits
from negotop.engine.negotiation import Assignment
from negotop.engine.stop_reasons import key_of
from negotop.model.codes import Via
from negotop.model.observed import Start
from negotop.model.usage import Stint
from negotop.pool.config import knobs
from negotop.pool.config.settings import Config
from negotop.pool.jobs import Job, charged_name, checkpoints, cores_of
from negotop.pool.slot_ads import WORKLIFE, is_partitionable, vacate_time
from negotop.pool.state import Pool
from negotop.sim.breakdowns import Breakdowns
from negotop.sim.clock import Clock
from negotop.sim.schedd.access_point import AccessPoint
from negotop.sim.schedd.queues import QueueName, Queues, queue_of
from negotop.sim.startd.machines import Machines
from negotop.sim.watchlist import Watchlist
from negotop.sim.workload import LEAD, RUNTIME

_USUAL_LEAD = 2  # seconds to claim a slot and begin a job there
_HEARD_WITHIN = 3  # seconds; a startd gathers its changes before it tells the collector


@dataclass(eq=False)
class Occupant:
    """A job on the slots that it holds. One from a snapshot may be known only by its slot."""

    queue: QueueName
    claimed: int
    job: Job | None
    slots: list[str] = field(default_factory=list)
    cores: int = 0  # while its schedd counts it as running
    start: int | None = None


class Claims:
    def __init__(
        self, pool: Pool, machines: Machines, queues: Queues, clock: Clock, random: Random
    ) -> None:
        self._machines, self._queues, self._clock, self._random = machines, queues, clock, random
        self._config = pool.config
        self.points = {name: AccessPoint(schedd) for name, schedd in pool.schedds.items()}
        self._runs: dict[str, Occupant] = {}  # by slot
        # Parallel jobs that are short of nodes, by schedd and id.
        self._gathering: dict[tuple[str, str], Occupant] = {}
        self._promised: dict[str, Job] = {}  # by slot
        self.placed: dict[tuple[str, str], str] = {}  # the slots of the jobs that `accept` began
        self.starts: list[Start] = []
        self.stints: list[Stint] = []  # of the runs that have ended
        self.watchlist = Watchlist()
        self.breakdowns: Breakdowns | None = None
        self.timed: Callable[[Job], Job] = lambda job: job  # gives it its run time, if it has none

    def adopt(self, run: Occupant, seconds_left: float, is_counted: bool) -> None:
        """One that is under way. `is_counted`: its schedd's load has it already."""
        self._runs.update(dict.fromkeys(run.slots, run))
        self._count(run, adds_to_load=not is_counted)
        self._clock.after(max(1, seconds_left), partial(self._finish, run))

    def accept(self, assignments: list[Assignment]) -> None:
        """Matched jobs are set aside first, so that leftovers go only to jobs with no match."""
        self.placed = {}
        taken = list(map(self._set_aside, assignments))
        now = self._clock.now
        for assignment in taken:
            victims = [
                name for name in assignment.evicts or [assignment.slot] if name in self._runs
            ]
            if not any(map(self._time_to_eviction, victims)):
                self._claim(assignment, victims, now)
                continue
            for name in victims:
                self._machines.promise(name, assignment.job)
                self._promised[name] = assignment.job
            self._await(assignment, victims, now)

    def vacate_time(self, slot: str) -> float:
        job = self._runs[slot].job if slot in self._runs else None
        return vacate_time(self._machines.slots[slot], job.ad if job else {})

    def _time_to_eviction(self, slot: str) -> float:
        left = self._machines.retirement_left(slot, self._clock.now)
        return left and max(0, left - self.vacate_time(slot))

    def vacate(self, slot: str) -> None:
        self._evict(slot)
        self._machines.release(slot)

    def remove(self, job: Job) -> None:
        """As condor_rm would, whether it waits or runs."""
        now = self._clock.now
        if self._queues.take(job):
            self._queues.forget(job)
            self.stints.append(_wait(job, now))
            return
        for run in list(self._runs.values()):
            if run.job and key_of(run.job) == key_of(job):
                self._finish(run)

    def still_wanted(self, job: Job) -> Job:
        """A parallel job, less the nodes that it has."""
        run = self._gathering.get(key_of(job))
        if not run:
            return job
        return job._replace(ad={**job.ad, "maxhosts": str(job.nodes - len(run.slots))})

    def under_way(self) -> Iterator[tuple[Job, int]]:
        """The jobs that hold a slot, each with its start; one that is about to begin has now."""
        for run in self._runs.values():
            if run.job and run.cores:
                yield self.timed(run.job), self._clock.now if run.start is None else run.start

    def unfinished(self) -> Iterator[Stint]:
        """Of the jobs that are running or waiting now."""
        now = self._clock.now
        for run in dict.fromkeys(self._runs.values()):
            if run.start is not None:
                yield _stint(run, now, evicted=False)
        promised = {id(job): job for job in self._promised.values() if not job.parallel}
        for job in (*self._queues, *self._queues.unmade(), *promised.values()):
            yield _wait(job, now)

    def _set_aside(self, assignment: Assignment) -> Assignment:
        """A parallel job stays in the queue until it has all its nodes."""
        own = None if assignment.job.parallel else self._queues.take(assignment.job)
        return Assignment(own, assignment.slot, assignment.evicts) if own else assignment

    def _await(self, assignment: Assignment, victims: list[str], matched: int) -> None:
        """The slot changes hands when its job has ended or is evicted."""
        left = [name for name in victims if self._promised.get(name) is assignment.job]
        wait = max(map(self._time_to_eviction, left), default=0)
        if wait >= 1:
            again = partial(self._await, assignment, victims, matched)
            self._clock.after(min(wait, 2 * _HEARD_WITHIN), again)
        else:
            self._claim(assignment, left, matched)

    def _claim(self, assignment: Assignment, victims: list[str], matched: int) -> None:
        job, slot, evicts = assignment
        for name in victims:
            self._evict(name)
            if evicts and name in self._machines.slots:
                self._machines.release(name)
        if slot in self._runs or not self._can_start(job, slot):
            if not job.parallel:
                self._queues.put_back(job)
            if not evicts and victims:
                self._machines.release(slot)
        elif job.parallel:
            self._gather(job, slot, matched)
        else:
            parent = self._machines.slots[slot]
            self._begin(job, slot, Via.MATCH, matched)
            has_leftovers = is_partitionable(parent) and "consumptioncpus" not in parent
            if has_leftovers and self.points[job.schedd].takes_leftovers:
                for other in iter(partial(self._next_job, queue_of(job), slot, job), None):
                    self._begin(other, slot, Via.LEFTOVERS, None)

    def _can_start(self, job: Job, slot: str) -> bool:
        point, now = self.points[job.schedd], self._clock.now
        if not point.may_start(job, now):
            return False
        return self._machines.accepts(slot, point.policy.request_ad(job), now)

    def _begin(self, job: Job, slot: str, via: Via, matched: int | None) -> None:
        self.placed[key_of(job)] = slot
        now = self._clock.now
        run = Occupant(queue_of(job), now, job, [self._machines.claim(slot, job, now)])
        self._runs[run.slots[0]] = run
        self._count(run)
        lead = number(job.ad, LEAD, _USUAL_LEAD) * self._random.uniform(0.5, 1.5)
        self._clock.after(lead, partial(self._start, run, job, via, matched))

    def _start(self, run: Occupant, job: Job, via: Via, matched: int | None) -> None:
        if not run.cores:  # it was evicted or removed before it began
            return
        now = run.start = self._clock.now
        job = run.job = self.timed(job)
        for slot in run.slots:
            self._machines.activate(slot, job, now, now)
        queued = _waiting_since(job) or now
        start = Start(
            job=job.id,
            submitter=job.submitter,
            slot=run.slots[0],
            via=via,
            match_wait=None if matched is None else matched - queued,
            start_wait=now - queued,
        )
        self.starts.append(start)
        self.watchlist.note_start(job, now)
        runtime = number(job.ad, RUNTIME)
        if self.breakdowns:
            runtime = self.breakdowns.begin(job, run.slots[0], now)
        self._clock.after(max(1, runtime), partial(self._finish, run))

    def _count(self, run: Occupant, adds_to_load: bool = True) -> None:
        cores = sum(number(self._machines.slots[name], "cpus", 1) for name in run.slots)
        run.cores = max(1, round(cores))
        point = self.points.get(run.queue[1])
        if point:
            ad = run.job.ad if run.job and adds_to_load else None
            point.count(run.queue[0], run.cores, 1, ad)

    def _end(self, run: Occupant, evicted: bool) -> None:
        if run.start is not None:
            self.stints.append(_stint(run, self._clock.now, evicted))
            if self.breakdowns and run.job:
                self.breakdowns.end(run.job, self._clock.now, evicted)
        point = self.points.get(run.queue[1])
        if point and run.cores:
            point.count(run.queue[0], run.cores, -1, run.job.ad if run.job else {})
        run.cores, run.start = 0, None

    def _evict(self, slot: str) -> None:
        """Its job goes back to the queue, to begin again from nothing unless it checkpoints."""
        self._promised.pop(slot, None)
        run = self._runs.pop(slot, None)
        if not run:
            return
        is_under_way, now = run.cores > 0, self._clock.now
        done = 0 if run.start is None else now - run.start
        self._end(run, evicted=True)
        for other in run.slots:
            if self._runs.get(other) is run:
                del self._runs[other]
                self._machines.release(other)
        job = run.job
        if not job:
            return
        was_gathering = self._gathering.pop(key_of(job), None)
        if is_under_way and not was_gathering:
            again = {**job.ad, "enteredcurrentstatus": str(now), "jobstatus": "1"}
            if done and checkpoints(job.ad):
                again[RUNTIME] = str(round(number(job.ad, RUNTIME) - done))
            self._queues.put_back(job._replace(ad=again))

    def _gather(self, node: Job, slot: str, matched: int) -> None:
        """Each claim stays idle until the job has all its nodes, or its schedd's patience ends."""
        key, now = key_of(node), self._clock.now
        job = next((job for job in self._queues.jobs_in(queue_of(node)) if job.id == node.id), None)
        if not job:
            return
        if key not in self._gathering:
            self._gathering[key] = Occupant(queue_of(job), now, job)
            patience = self.points[job.schedd].patience
            self._clock.after(patience, partial(self._give_up, self._gathering[key], key))
        run = self._gathering[key]
        run.slots.append(self._machines.claim(slot, job, now))
        self._runs[run.slots[-1]] = run
        if len(run.slots) == job.nodes:
            del self._gathering[key]
            self._queues.take(job)
            self.placed[key] = slot
            self._count(run)
            self._start(run, job, Via.MATCH, matched)

    def _give_up(self, run: Occupant, key: tuple[str, str]) -> None:
        if self._gathering.get(key) is run:
            del self._gathering[key]
            self._let_go(run)

    def _finish(self, run: Occupant) -> None:
        """Claim reuse knows nothing of shares, quotas or ceilings."""
        if not run.cores:  # it was evicted
            return
        self._end(run, evicted=False)
        if run.job:
            self._queues.forget(run.job)
            self.watchlist.note_end(run.job, self._clock.now)
        slot, now = run.slots[0], self._clock.now
        has_expired = now - run.claimed >= self._worklife_of(slot)
        may_reuse = not (has_expired or slot in self._promised or (run.job and run.job.parallel))
        job = self._next_job(run.queue, slot, run.job) if may_reuse else None
        if job:
            following = self._runs[slot] = Occupant(run.queue, run.claimed, job, [slot])
            self._machines.claim(slot, job, now)
            self._count(following)
            self._start(following, job, Via.REUSED_CLAIM, None)
            return
        for name in run.slots:
            self._machines.deactivate(name)
        # The daemons are about as slow to give a slot up as they were to take it.
        lag = _HEARD_WITHIN + (number(run.job.ad, LEAD) if run.job else 0)
        self._clock.after(lag, partial(self._let_go, run))

    def _worklife_of(self, name: str) -> float:
        slot = self._machines.slots[name]
        text = slot.get(WORKLIFE) or self._usual_worklife
        seconds = classads.as_number(classads.evaluate(text, slot, {}, self._clock.now))
        return inf if seconds is None or seconds < 0 else seconds

    @cached_property
    def _usual_worklife(self) -> str:
        return usual_worklife(self._config)

    def _let_go(self, run: Occupant) -> None:
        for slot in run.slots:
            if self._runs.get(slot) is run and slot not in self._promised:
                del self._runs[slot]
                self._machines.release(slot)

    def _next_job(self, queue: QueueName, slot: str, after: Job | None) -> Job | None:
        """The submitter's first idle job that fits, and has the same concurrency limits."""
        line, ad = self._queues.idle.get(queue), self._machines.slots[slot]
        if not line or not line.jobs:
            return None
        limits = wanted_limits(after.ad if after else ad)
        if is_partitionable(ad) and (limits or number(ad, "cpus") <= 0):
            return None
        checks_size = "withinresourcelimits" in ad or is_partitionable(ad)
        jobs = line.small_enough(ad) if checks_size else line.jobs
        misfit = None
        for job in jobs:
            if job.batch and job.batch == misfit:
                continue
            if wanted_limits(job.ad) == limits and self._can_start(job, slot):
                self._queues.take(job)
                return job
            misfit = job.batch
        return None


def usual_worklife(config: Config) -> str:
    """The central manager's stands in for that of a machine that was not asked."""
    return config.expression("CLAIM_WORKLIFE") or knobs.OF_A_STARTD["CLAIM_WORKLIFE"]


def owner_of(job: Job) -> str:
    """A parallel job waits under its scheduler's name, but runs under its owner's."""
    return charged_name(job.ad) if job.parallel else job.submitter


def _waiting_since(job: Job) -> float | None:
    return number(job.ad, "enteredcurrentstatus") or number(job.ad, "qdate") or None


def _wait(job: Job, end: int) -> Stint:
    return Stint(owner_of(job), cores_of(job), _waiting_since(job), end, end, ran=False)


def _stint(run: Occupant, end: int, evicted: bool) -> Stint:
    assert run.start is not None
    owner = owner_of(run.job) if run.job else run.queue[0]
    queued = _waiting_since(run.job) if run.job else None
    queued = queued and min(queued, run.start)
    lost = end - run.start if evicted and not (run.job and checkpoints(run.job.ad)) else 0
    return Stint(owner, run.cores, queued, run.start, end, evicted=evicted, lost=lost)
