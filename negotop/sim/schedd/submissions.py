"""The jobs that arrive in a run: a scenario's, a history's, or ones drawn from a history."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from random import Random
from typing import NamedTuple

from negotop import limits
from negotop.classad.classads import Ad
from negotop.classad.columns import columns_of
from negotop.errors import NegotopError
from negotop.model.names import DEDICATED
from negotop.model.runs import PastJob
from negotop.past.history import JobHistory
from negotop.pool.config import knobs
from negotop.pool.jobs import CHECKPOINT_CODE, Job, job_from
from negotop.sim.clock import Clock
from negotop.sim.runtimes import Runtimes, records_of
from negotop.sim.schedd.arrivals import Habit, habits
from negotop.sim.schedd.queues import Queues, queue_of
from negotop.sim.setup import Setup
from negotop.sim.workload import LEAD, REMOVED_AT, RUNTIME, Workload, queued_ad

# Real run times differ from one run of a day to the next, so any seed but 0 varies them this much.
_VARIES = 0.1
_WORKLOAD = "negotop_workload"
_OWN = ("procid", "globaljobid", "enteredcurrentstatus")


class Submissions:
    def __init__(
        self, setup: Setup, queues: Queues, clock: Clock, announce: Callable[[list[Job]], None]
    ) -> None:
        """`announce` puts new jobs in the queue."""
        self._setup, self._queues, self._clock, self._announce = setup, queues, clock, announce
        self.runtimes = Runtimes(setup)
        self._leads = records_of(setup).leads
        self._shared = shared_by_runs(setup)
        self._cluster = self._shared.last_cluster
        self._batch = 0
        self._batch_of: tuple[object, ...] = ()
        # Jobs arrive in the same order whatever the policy, and mostly start so within a queue.
        self._random = Random(f"{setup.seed}-arrivals")
        self._randoms: dict[str, Random] = {}
        self._submitters: dict[int, str] = {}  # by the identity of a kind

    def schedule_workloads(self) -> None:
        for number, workload in enumerate(self._setup.workloads):
            # Each has its own random numbers, so that a what-if run gets the same jobs.
            random = Random(f"{self._setup.seed}-{number}")
            self._clock.after(workload.at, partial(self._submit_workload, number, random))

    def submit_waiting(self, jobs: Iterable[tuple[int, PastJob]]) -> None:
        """Each with the time since which it has waited."""
        for _, alike in groupby(jobs, key=lambda each: each[1].schedd):
            self._submit([self.job_of(past, moment) for moment, past in alike])

    def schedule_replay(self, jobs: Iterable[tuple[int, PastJob]]) -> None:
        together: defaultdict[tuple[int, str, int], list[PastJob]] = defaultdict(list)
        for moment, job in jobs:
            together[moment, job.schedd, job.cluster].append(job)
        for (moment, _, _), batch in sorted(together.items()):
            batch.sort(key=lambda job: job.proc)
            self._clock.after(moment - self._clock.now, partial(self._submit_past, batch))

    def schedule_draws(self) -> None:
        for name, usual in self._shared.habits:
            random = Random(f"{self._setup.seed}-{name}")
            habit = usual.doubted(random) if self._setup.is_forecast else usual
            self._draw_at(self._clock.now + habit.first_wait(random), habit, random)

    def job_of(self, past: PastJob, now: int, age: float = 0) -> Job:
        """The same job, whatever the policy."""
        work = past.work_after(self._setup.begins)
        job = self._copy(past, past.cluster, now, work, age, self._random)
        if work is None and past.is_over:
            job = job._replace(ad={**job.ad, REMOVED_AT: str(past.left)})
        return job

    def timed(self, job: Job) -> Job:
        """With a run time. Most jobs of a long queue never start, so it is drawn only then."""
        if RUNTIME in job.ad:
            return job
        if job.submitter not in self._randoms:
            self._randoms[job.submitter] = Random(f"{self._setup.seed}-{job.submitter}-runs")
        random = self._randoms[job.submitter]
        runtime = self.runtimes.draw(job.submitter, job.schedd, job.ad, 0, random)
        return job._replace(ad={**job.ad, RUNTIME: str(round(runtime))})

    def batched(self, job: Job, kind: object) -> Job:
        """With the batch of the job before it, if that is of the same cluster and `kind`."""
        batch_of = (job.schedd, job.ad["clusterid"], job.ad.get("qdate"), kind)
        return job if job.parallel else job._replace(batch=self._batch_for(batch_of))

    def _batch_for(self, batch_of: tuple[object, ...]) -> int:
        if self._shared.reads_ids:
            return 0
        if batch_of != self._batch_of:
            self._batch, self._batch_of = self._batch + 1, batch_of
        return self._batch

    def _copy(
        self,
        past: PastJob,
        cluster: int,
        now: int,
        runtime: float | None,
        age: float,
        random: Random,
    ) -> Job:
        kind = past.kind
        ad = queued_ad(past.ad, kind.schedd, cluster, past.proc, now, runtime)
        seen = max(age, past.longest_run)
        if runtime is None and (seen or cluster != past.cluster):
            like = {**ad, "clusterid": str(past.cluster)}
            drawn = self.runtimes.draw(kind.submitter, kind.schedd, like, seen, random)
            ad[RUNTIME] = str(round(drawn))
        elif runtime is not None and self._setup.seed:
            varied = age + (runtime - age) * random.uniform(1 - _VARIES, 1 + _VARIES)
            ad[RUNTIME] = str(round(varied))
        if past.setbacks and past.setbacks.kept:
            ad.setdefault(CHECKPOINT_CODE, "undefined")
        lead = self._leads.of(past, random)
        if lead is not None:
            ad[LEAD] = str(lead)
        if id(kind) not in self._submitters:
            self._submitters[id(kind)] = job_from(ad, kind.schedd).submitter
        submitter = self._submitters[id(kind)]
        batch = self._batch_for((id(kind), cluster, now, past.memory, past.disk))
        batch = 0 if submitter.startswith(DEDICATED) else batch
        return Job(f"{cluster}.{past.proc}", submitter, kind.schedd, ad, batch)

    def _submit_past(self, batch: list[PastJob]) -> None:
        self._submit([self.job_of(past, self._clock.now) for past in batch])

    def _draw_at(self, moment: float, habit: Habit, random: Random) -> None:
        """The moment keeps its fraction, since gaps may be shorter than the clock's second."""
        self._clock.after(moment - self._clock.now, partial(self._draw, moment, habit, random))

    def _draw(self, moment: float, habit: Habit, random: Random) -> None:
        self._cluster += 1
        now = self._clock.now
        jobs = habit.cluster_at(now, random)
        if jobs and self._queues.count + len(jobs) <= limits.SIMULATED_ADS:
            self._submit(
                [self._copy(job, self._cluster, now, job.runtime, 0, random) for job in jobs]
            )
        self._draw_at(moment + habit.next_gap(random), habit, random)

    def _submit_workload(self, number: int, random: Random) -> None:
        workload, clock = self._setup.workloads[number], self._clock
        self._cluster += 1
        marked = replace(workload, ad={**workload.ad, _WORKLOAD: str(number)})
        jobs = list(marked.jobs(self._cluster, clock.now, random))
        queue = self._queues.jobs_in(queue_of(jobs[0]))
        if sum(job.ad.get(_WORKLOAD) == str(number) for job in queue) < workload.max_idle:
            self._submit([self.batched(job, number) for job in jobs])
        if workload.every and clock.now + workload.every - self._setup.begins <= workload.until:
            clock.after(workload.every, partial(self._submit_workload, number, random))

    def _submit(self, jobs: list[Job]) -> None:
        if self._queues.count + len(jobs) > limits.SIMULATED_ADS:
            hint = "; give the workloads a max_idle" if self._setup.workloads else ""
            raise NegotopError(f"over {limits.SIMULATED_ADS:,} jobs are waiting{hint}")
        self._announce(jobs)


class Shared(NamedTuple):
    last_cluster: int
    reads_ids: bool  # whether any expression could tell two jobs of one batch apart
    habits: list[tuple[str, Habit]]  # if arrivals are to be drawn


def shared_by_runs(setup: Setup) -> Shared:
    pool, history, call = setup.pool, setup.history, setup.groundwork.call
    configs = [pool.config, *(schedd.config for schedd in pool.schedds.values())]
    texts = {config.text(knob) for config in configs for knob in knobs.DEFAULTS}
    texts |= call("policies", _policies, pool.slots, pool.jobs, setup.workloads, history)
    return Shared(
        last_cluster=call("cluster", _last_cluster, pool.jobs, history),
        reads_ids=any(name in text.lower() for text in texts for name in _OWN),
        habits=call("habits", habits, history, pool.now) if history and setup.is_snapshot else [],
    )


def _last_cluster(queued: Sequence[Job], history: JobHistory | None) -> int:
    texts = {job.ad["clusterid"] for job in queued}
    earlier = map(attrgetter("cluster"), history.jobs if history else ())
    return max(chain(map(int, texts), earlier), default=0)


def _policies(
    slots: Sequence[Ad],
    jobs: Sequence[Job],
    workloads: Sequence[Workload],
    history: JobHistory | None,
) -> set[str]:
    ads = [*slots, *(job.ad for job in jobs), *(workload.ad for workload in workloads)]
    ads += [kind.ad for kind in history.kinds] if history else []
    columns = columns_of(ads, ("requirements", "start", "rank"))
    return set(filter(None, chain.from_iterable(columns.values())))
