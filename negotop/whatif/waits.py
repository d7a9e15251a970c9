"""The jobs that a forecast is asked about, each with what stops it now."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from negotop.diagnose.jobs.faults import Faults
from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.trials import Trials
from negotop.engine.stop_reasons import JobKey, key_of
from negotop.errors import UsageError
from negotop.match.analysis import Analyst
from negotop.model.answers import Caller
from negotop.model.causes import (
    Cause,
    Gate,
    Trait,
)
from negotop.model.codes import KNOB_BEHIND
from negotop.model.forecast import Wait
from negotop.model.names import cluster_of
from negotop.pool.dags import dag_run_by
from negotop.pool.jobs import Job, cores_of, is_running, yet_to_make
from negotop.pool.owners import ClusterKey, as_submitted, own_jobs
from negotop.pool.slot_ads import is_claimed
from negotop.pool.state import Pool
from negotop.readable import span
from negotop.sim.schedd.claims import owner_of
from negotop.words.answers.from_pool import is_of
from negotop.words.answers.inquiry import unknown_name
from negotop.words.answers.pool_names import members_of, names_in
from negotop.words.answers.subjects import JobName
from negotop.words.obstacles import OVER_A_WHOLE_LIMIT

_SLOW = 300  # seconds between cycles


class _State(NamedTuple):
    cause: Cause
    reason: str
    is_hopeless: bool = False


_PROMISED = _State(Cause.BUSY, "it has its match, and waits for the job there to be evicted")
_UNMADE = _State(Cause.NOT_MATERIALIZED, Cause.NOT_MATERIALIZED.summary)


class Asked(NamedTuple):
    waits: list[Wait]
    to_end: set[JobKey]  # of a cluster, submitter or group: all its jobs that run or can start
    clusters: Mapping[str, set[JobKey]] = {}  # those same jobs, if they are the caller's own


def asked_about(name: str | Caller | None, pool: Pool) -> Asked:
    """With no name, every waiting job."""
    if name is None:
        return Asked(list(_waits(pool, lambda _: True)), set())
    if isinstance(name, Caller):
        return _own(name, pool)
    job_name = JobName.parse(name.strip())
    if not job_name:
        is_wanted = partial(is_of, submitters=_members(name.strip(), pool))
    elif nodes := nodes_of_the_dag(job_name, pool):
        return _to_their_end(pool, lambda job: (job.schedd, cluster_of(job.id)) in nodes)
    elif job_name.proc is None:
        is_wanted = partial(_is_in_the_cluster, job_name)
    else:
        return Asked(list(_waits(pool, partial(_is_named, job_name))), set())
    return _to_their_end(pool, is_wanted)


def nodes_of_the_dag(name: JobName, pool: Pool) -> set[ClusterKey]:
    """Those in the queue, if the name is of one job, and that is a running DAGMan."""
    named = [job for job in pool.jobs if name.covers(job.id) and name.may_be_on(job.schedd)]
    dag = dag_run_by(named[0], pool.jobs) if len(named) == 1 else None
    if not dag:
        return set()
    nodes = (node[0] for each in dag.with_nested() for node in each.nodes)
    return {(job.schedd, cluster_of(job.id)) for job in nodes}


def _own(caller: Caller, pool: Pool) -> Asked:
    jobs = own_jobs(caller, pool)
    name_of = {
        (job.schedd, cluster_of(job.id)): name
        for name, own in as_submitted(jobs).items()
        for job in own
    }
    asked = _to_their_end(pool, lambda job: (job.schedd, cluster_of(job.id)) in name_of)
    clusters: dict[str, set[JobKey]] = {}
    for schedd, job_id in asked.to_end:
        clusters.setdefault(name_of[schedd, cluster_of(job_id)], set()).add((schedd, job_id))
    return asked._replace(clusters=clusters)


def _to_their_end(pool: Pool, is_wanted: Callable[[Job], bool]) -> Asked:
    waits = list(_waits(pool, is_wanted))
    here = {slot.get("globaljobid") for slot in pool.slots if is_claimed(slot)}
    running = (job for job in pool.jobs if is_running(job) and job.ad.get("globaljobid") in here)
    to_end = {key_of(job) for job in running if is_wanted(job)}
    to_end |= {(each.schedd, each.job) for each in waits if not each.is_hopeless}
    return Asked(waits, to_end)


def _is_in_the_cluster(name: JobName, job: Job) -> bool:
    return cluster_of(job.id) == str(name.cluster) and name.may_be_on(job.schedd)


def _is_named(name: JobName, job: Job) -> bool:
    return job.id == name.id and name.may_be_on(job.schedd)


def _members(name: str, pool: Pool) -> set[str]:
    names = names_in(pool, name)
    meant = names.meant_by(name)
    if not meant:
        raise unknown_name(name, names)
    if meant[0] in names.machines:
        raise UsageError(f"{meant[0]} is a machine; name a job, a submitter or a group")
    return {member for each in meant for member in members_of(each, names, pool)}


def _waits(pool: Pool, is_wanted: Callable[[Job], bool]) -> Iterator[Wait]:
    unmade = [(last, job) for last, job in yet_to_make(pool.jobs) if is_wanted(job)]
    idle = [job for jobs in pool.idle.values() for job in jobs]
    wanted = list(filter(is_wanted, idle))
    if not wanted and not unmade:
        return
    gates = Gates(Analyst(pool), Trials(pool), Faults())
    promised = gates.trials.promised
    states = _States(gates)

    def wait(job: Job, state: _State) -> Wait:
        return Wait(
            job=job.id,
            schedd=job.schedd,
            submitter=job.submitter,
            owner=owner_of(job),
            cores=cores_of(job),
            place=pool.places.get(key_of(job)),
            **state._asdict(),
        )

    for job in wanted:
        yield wait(job, _PROMISED if key_of(job) in promised else states.of(job))
    for last, job in unmade:
        is_judged = key_of(last) in pool.places and key_of(last) not in promised
        like = states.of(last) if is_judged else _UNMADE
        yield wait(job, like if like.is_hopeless else _UNMADE)


class _States:
    def __init__(self, gates: Gates) -> None:
        self._gates = gates
        self._limits: dict[Hashable, Cause | None] = {}

    def of(self, job: Job) -> _State:
        gates = self._gates
        cause = gates.cause_of(job)
        is_lasting = cause.has(Trait.LASTING)
        if not is_lasting and gates.trials.of(job).stop(job).is_over_a_whole_limit:
            return _State(cause, OVER_A_WHOLE_LIMIT, is_hopeless=True)
        return _State(cause, cause.summary + self._more(job, cause), is_lasting)

    def _more(self, job: Job, cause: Cause) -> str:
        gates = self._gates
        if cause is Cause.NEXT_CYCLE:
            interval = gates.analyst.pool.config.number("NEGOTIATOR_INTERVAL")
            return f", but cycles may be {span(interval)} apart" if interval > _SLOW else ""
        if cause is Cause.OVERDUE:
            return ", unless the job or the policy has just been changed"
        if cause.gate is Gate.ROOM:
            trial = gates.trials.of(job)
            alike = (job.submitter, gates.analyst.fit(job), trial.stop(job).full)
            if alike not in self._limits:
                self._limits[alike] = gates.rivalry.limit_on(job, trial)
            limit = self._limits[alike]
            return f", and {limit.summary}" if limit else ""
        is_withheld = cause in (Cause.SCHEDD_LIMIT, Cause.EXCLUDED)
        knob = KNOB_BEHIND.get(gates.withholding.hold_on(job)) if is_withheld else None
        return f" ({knob})" if knob else ""
