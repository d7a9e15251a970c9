"""What is in the pool when a run begins: a snapshot's jobs, or those of a moment in the history."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count, groupby
from random import Random

from msgspec import structs

from negotop.classad.classads import Ad, number, string
from negotop.classad.variants import as_dict
from negotop.engine.accountant import Accountant
from negotop.engine.negotiation import Assignment
from negotop.engine.quotas import GroupTree
from negotop.model.observed import Account
from negotop.model.runs import PastJob
from negotop.past.history import JobHistory
from negotop.pool import priorities
from negotop.pool.config.settings import SCHEDD
from negotop.pool.empty_slots import emptied
from negotop.pool.jobs import Job, is_from_a_factory, is_running, schedd_named_by, yet_to_make
from negotop.pool.notes import Topic
from negotop.pool.promises import promises
from negotop.pool.schedds import Load, Schedd
from negotop.pool.slot_ads import (
    charged_user,
    is_claimed,
    is_draining,
    is_partitionable,
    is_working,
    name_of,
    parent_name,
)
from negotop.pool.state import Pool
from negotop.sim.runtimes import records_of
from negotop.sim.schedd.claims import Claims, Occupant
from negotop.sim.schedd.line import Line
from negotop.sim.schedd.queues import QueueName, Queues, queue_of
from negotop.sim.schedd.submissions import Submissions, shared_by_runs
from negotop.sim.setup import Setup
from negotop.sim.startd import carving, closing
from negotop.sim.startd.machines import Machines, set_going
from negotop.sim.startd.turnover import stays_in
from negotop.sim.workload import RUNTIME, queued_job

_CHANGEOVER = 5  # seconds; a job that began so soon after another on its slot reused the claim
_OF_ONE_JOB = dict.fromkeys(["procid", "globaljobid", "enteredcurrentstatus", "servertime"], "")


def empty_pool(setup: Setup) -> Pool:
    """For a replay: the pool's machines and policy at its beginning, with no job yet."""
    pool, history, since = setup.pool, setup.history, setup.begins
    assert history
    usual = closing.usual_policy(pool.slots)
    slots = tuple(_in_service(slot, usual) for slot in emptied(list(pool.slots)))
    schedds = with_every_schedd(pool, history)
    of_the_queue = {note.text for note in pool.notes if note.topic is Topic.JOB_COUNTS}
    return replace(
        pool,
        slots=slots,
        jobs=(),
        submitters=(),
        schedds={name: replace(schedd, load=Load()) for name, schedd in schedds.items()},
        accounts=_accounts_at_first(setup),
        now=since,
        unseen={},
        remarks=tuple(each for each in pool.remarks if each not in of_the_queue),
    )


def with_every_schedd(pool: Pool, history: JobHistory) -> dict[str, Schedd]:
    """One that only the history names gets the pool's own config."""
    names = sorted({kind.schedd for kind in history.kinds} - pool.schedds.keys())
    return {**pool.schedds, **{name: Schedd(name, pool.config.seen_by(SCHEDD)) for name in names}}


def _in_service(slot: Ad, usual: Ad) -> Ad:
    if is_draining(slot) and string(slot, "drainreason") != closing.WHAT_IF:
        return closing.reopened(slot, usual)
    return slot


def _real_priorities(setup: Setup) -> dict[str, float]:
    from negotop.past.charges import real_priorities  # one cycle need not wait for numpy

    half_life = setup.pool.config.number("PRIORITY_HALFLIFE", least=1)
    return setup.groundwork.call(
        "priorities", real_priorities, setup.history, setup.begins, half_life
    )


def _accounts_at_first(setup: Setup) -> dict[str, Account]:
    pool, real = setup.pool, _real_priorities(setup)
    accountant = Accountant(pool.accounts, pool.config, GroupTree(pool.config))
    accounts = {}
    for name in sorted({*real, *pool.accounts}):
        account = accountant.account(name)
        priority = real.get(name, priorities.BEST_PRIORITY) * (account.factor or 1)
        accounts[name] = structs.replace(account, priority=priority)
    return accounts


@dataclass
class Beginning:
    machines: Machines
    queues: Queues
    claims: Claims
    submissions: Submissions
    now: int
    moved: int = 0  # running jobs whose own machine is not in the pool, or has no room
    requeued: int = 0  # and those for which no other had room

    def from_snapshot(self, setup: Setup, random: Random) -> None:
        pool = setup.pool
        for queue, line in _lines_in(setup).items():
            self.queues.adopt_line(queue, line.copy())
        running = {job.ad.get("globaljobid", job.id): job for job in pool.jobs if is_running(job)}
        schedd_of = dict([*((ad.name, ad.schedd) for ad in pool.submitters), *pool.idle])
        for name, slot in list(self.machines.slots.items()):
            user = charged_user(slot)
            if user and is_claimed(slot) and not is_partitionable(slot):
                queue = (user, schedd_named_by(slot) or schedd_of.get(user, ""))
                own = running.pop(slot.get("globaljobid", ""), None)
                self._adopt_slot(name, slot, Occupant(queue, self.now, own, [name]), random)
        self.queues.submit(self._unmade(pool))

    def keep_promises(self, pool: Pool) -> None:
        """To the jobs that have their match already, and wait for another to be evicted."""
        self.claims.accept([Assignment(job, name_of(slot), ()) for job, slot in promises(pool)])

    def _adopt_slot(self, name: str, slot: Ad, run: Occupant, random: Random) -> None:
        age = max(1, self.now - number(slot, "jobstart", self.now))
        submitter, schedd = run.queue
        ad = run.job.ad if run.job else {"requestcpus": slot.get("cpus", "1")}
        runtime = self.submissions.runtimes.draw(submitter, schedd, ad, age, random)
        if run.job:
            run.job = run.job._replace(ad={**ad, RUNTIME: str(round(runtime))})
            run.queue = run.queue if run.job.parallel else queue_of(run.job)
            self.queues.adopt(run.job, is_idle=False)
        run.claimed = int(self.now - number(slot, "totalclaimruntime", age))
        run.start = int(self.now - age) if is_working(slot) else self.now
        self.claims.adopt(run, runtime - age, is_counted=True)

    def _unmade(self, pool: Pool) -> Iterator[Job]:
        for last, unmade in yet_to_make(pool.jobs):
            cluster, proc = map(int, unmade.id.split("."))
            job = queued_job(last.ad, last.schedd, cluster, proc, int(number(last.ad, "qdate")))
            yield self.submissions.batched(job, last.id)

    def from_history(self, jobs: list[PastJob], until: int) -> None:
        since, arrivals, running = self.now, [], []
        submitted = _factories_submitted(jobs)
        for job in (job for job in jobs if job.left > since):
            queued = submitted.get((job.schedd, job.cluster), job.queued)
            queued = max(queued, _released_before_it_ran(job))
            if _last_wanted(job) <= since or queued > until:
                continue
            start = _running_since(job, since)
            if start is not None:
                running.append((start, job))
            elif queued <= since:
                ends = (run.end for run in job.earlier_runs if run.end <= since)
                arrivals.append((max([queued, *ends]), job))
            else:
                arrivals.append((queued, job))
        self._place(running, claim_beginnings(jobs, since))
        early = [(moment, job) for moment, job in arrivals if moment <= since]
        early.sort(key=lambda each: (each[1].schedd, each[1].cluster, each[1].proc))
        self.submissions.submit_waiting(early)
        self.submissions.schedule_replay(each for each in arrivals if each[0] > since)

    def _place(self, running: list[tuple[int, PastJob]], claims: dict[str | None, int]) -> None:
        """Each on its own machine. The rest go wherever there is then room, the largest first."""
        homeless = []
        for start, past in sorted(running, key=lambda each: each[0]):
            job = self.submissions.job_of(past, past.queued, self.now - start)
            home = parent_name(past.slot or "")
            is_its_run = start == past.start and not job.parallel
            claimed = min(start, claims.get(past.slot, start))
            if not (is_its_run and self._put(job, [home], start, claimed, as_it_was=True)):
                homeless.append((start, job, is_its_run))
        homeless.sort(key=lambda each: -number(each[1].ad, "requestcpus", 1))
        slots = self.machines.slots
        roomy = [name for name, slot in slots.items() if not is_claimed(slot)]
        for start, job, was_home_known in homeless:
            roomy = [name for name in roomy if slots[name].get("cpus") != "0"]
            ways = (False,) if was_home_known else (False, True)
            if any(self._put(job, roomy, start, start, as_it_was) for as_it_was in ways):
                self.moved += was_home_known
            else:
                self.requeued += 1
                self.queues.adopt(job, is_idle=True)

    def _put(self, job: Job, names: list[str], start: int, claimed: int, as_it_was: bool) -> bool:
        """`as_it_was`: it did run, so a START or a drain that would refuse it now has no say."""
        machines, run = self.machines, Occupant(queue_of(job), claimed, job, start=start)
        for name in names:
            while len(run.slots) < job.nodes and self._has_room(name, job, as_it_was):
                run.slots.append(machines.claim(name, job, start))
                machines.activate(run.slots[-1], job, start, self.now)
        if len(run.slots) < job.nodes:
            for name in run.slots:
                machines.release(name)
            return False
        self.queues.adopt(job, is_idle=False)
        self.claims.adopt(run, start + number(job.ad, RUNTIME) - self.now, is_counted=False)
        return True

    def _has_room(self, name: str, job: Job, as_it_was: bool) -> bool:
        slot = self.machines.slots.get(name)
        if slot is None or is_claimed(slot):
            return False
        if as_it_was:
            sizes = carving.sizes_for(slot, job.ad, self.now)
            return all(size <= number(slot, resource) for resource, size in sizes.items())
        return self.machines.accepts(name, job.ad, self.now)


def prepare(setup: Setup) -> None:
    """Lays the groundwork that all its runs share."""
    stays_in(setup)
    shared_by_runs(setup)
    records_of(setup)
    if setup.since is None:
        _lines_in(setup)
        slots_at_first(setup, setup.pool)
    else:
        _real_priorities(setup)


def slots_at_first(setup: Setup, pool: Pool) -> list[Ad]:
    return setup.groundwork.call("slots", set_going, pool.slots, pool.now)


def _lines_in(setup: Setup) -> dict[QueueName, Line]:
    return setup.groundwork.call("lines", _lines, setup.pool.idle, shared_by_runs(setup).reads_ids)


def _lines(idle: Mapping[QueueName, list[Job]], tells_jobs_apart: bool) -> dict[QueueName, Line]:
    """Their batches are numbered below 0, and those of later jobs above."""
    numbers = count(-1, -1)
    lines = {}
    for queue, jobs in idle.items():
        own = []
        for _, alike in groupby(jobs, _less_its_own):
            batch = 0 if tells_jobs_apart or jobs[0].parallel else next(numbers)
            own += [Job(job.id, *queue, job.ad, batch) for job in alike]
        lines[queue] = Line(own)
    return lines


def _less_its_own(job: Job) -> Ad:
    return as_dict(job.ad) | _OF_ONE_JOB


def _running_since(job: PastJob, moment: int) -> int | None:
    if job.start is not None and job.start <= moment:
        return job.start
    return next((run.start for run in job.earlier_runs if run.start <= moment < run.end), None)


def _released_before_it_ran(job: PastJob) -> int:
    """When, or 0 if it was not."""
    if not job.setbacks:
        return 0
    return max((each for each in job.setbacks.released_at if each <= job.first_start), default=0)


def _last_wanted(job: PastJob) -> int:
    """A job that ends on hold wants nothing after its last run; 0 if it had none."""
    if job.setbacks and job.setbacks.ends_on_hold:
        return job.earlier_runs[-1].end if job.earlier_runs else 0
    return job.left


def _factories_submitted(jobs: list[PastJob]) -> dict[tuple[str, int], int]:
    """A factory's jobs were all wanted when its first was made."""
    first: dict[tuple[str, int], int] = {}
    for job in jobs:
        if is_from_a_factory(job.kind.ad):
            key = (job.schedd, job.cluster)
            first[key] = min(job.queued, first.get(key, job.queued))
    return first


def claim_beginnings(jobs: list[PastJob], moment: int) -> dict[str | None, int]:
    """By slot: when the claim began that it had at that moment."""
    started = (job for job in jobs if job.slot and job.start and job.start <= moment)
    beginnings: dict[str | None, int] = {}
    last: dict[str | None, PastJob] = {}
    for job in sorted(started, key=lambda job: job.start or 0):
        assert job.start
        before = last.get(job.slot)
        follows = before and before.submitter == job.submitter
        if not (before and follows and abs(job.start - before.left) <= _CHANGEOVER):
            beginnings[job.slot] = job.start
        last[job.slot] = job
    return beginnings
