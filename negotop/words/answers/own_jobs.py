"""The answer about all the caller's jobs: each cluster and DAG, and what stops them."""

from collections import Counter
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from negotop.model.answers import ITEM, Answer, Caller, Cluster
from negotop.model.causes import Cause, Gate, Got, Trait, by_weight
from negotop.model.codes import Basis
from negotop.pool.dags import dag_run_by, report_in
from negotop.pool.jobs import Job, is_waiting, offer_order, yet_to_make
from negotop.pool.owners import as_submitted, is_owned_by, own_jobs
from negotop.pool.state import Pool
from negotop.readable import agree, count, listing, short
from negotop.words.answers.dags import cause_of_a_dag
from negotop.words.answers.from_pool import PoolAnswers
from negotop.words.answers.queue_states import about_the_held

_RELEASE = "A held job gets no match until it is released, which `condor_release ID` does."
_NO_CHANGE = "negotop found no change of yours that would start more of them in the next cycle."


def clusters_of(answers: PoolAnswers, jobs: list[Job]) -> list[Cluster]:
    """Oldest first. Each has the cause that `why` gives when it is asked about that one."""
    return [_cluster(answers, name, own) for name, own in as_submitted(jobs).items()]


def _cluster(answers: PoolAnswers, name: str, jobs: list[Job]) -> Cluster:
    first = jobs[0]
    dag = dag_run_by(first, jobs)
    if dag:
        nodes = (job for each in dag.with_nested() for node in each.nodes for job in node)
        causes = Counter(map(answers.cause_of, nodes))
        reports = [report_in(each.job.ad) for each in dag.with_nested()]
        # A first report is from before any node was submitted, so it counts those in the queue too.
        counted_twice = sum(
            len(each.nodes) + len(each.nested)
            for each, report in zip(dag.with_nested(), reports, strict=True)
            if report.is_the_first
        )
        return Cluster(
            name=name,
            schedd=first.schedd,
            cause=cause_of_a_dag(causes),
            jobs=_in_order(causes),
            is_dag=True,
            nodes_to_come=max(
                0, sum(each.ready + each.unready for each in reports) - counted_twice
            ),
            failed_nodes=sum(each.failed for each in reports),
        )
    causes = Counter(map(answers.cause_of, jobs))
    waiting = Counter(map(answers.cause_of, filter(is_waiting, jobs)))
    has_nodes = jobs[-1].ad["clusterid"] != first.ad["clusterid"]  # its DAGMan is not running
    cause = answers.cause_of(first) if has_nodes else by_weight(waiting or causes)[0]
    causes += Counter(Cause.NOT_MATERIALIZED for _ in yet_to_make(jobs))
    return Cluster(
        name=name,
        schedd=first.schedd,
        cause=cause,
        jobs=_in_order(causes),
        is_dag=has_nodes or "dag_nodestotal" in first.ad,
    )


def _in_order(causes: Mapping[Cause, int]) -> dict[Cause, int]:
    return {cause: causes[cause] for cause in by_weight(causes)}


def about_own_jobs(answers: PoolAnswers, caller: Caller) -> Answer:
    """The first of its lines goes before a table of its clusters, and the others after."""
    pool = answers.gates.analyst.pool
    jobs = own_jobs(caller, pool)
    if not jobs:
        return _with_no_jobs(answers, caller)
    clusters = clusters_of(answers, jobs)
    waiting = sorted(filter(is_waiting, jobs), key=offer_order)
    answer = answers.about_jobs(caller.name, waiting)
    causes: Counter[Cause] = Counter()
    for cluster in clusters:
        causes.update(cluster.jobs)
    if not waiting:
        cause = next(iter(by_weight(causes)), Cause.RUNNING)
        answer = replace(answer, cause=cause, basis=Basis.OBSERVED)
    lines = [
        _opening(caller, clusters, causes),
        *(ITEM + line for line in about_the_held(jobs, answers.name_of)),
        *(ITEM + line for line in _about_failed_nodes(clusters)),
        *(ITEM + line for line in answers.about_the_unmatched(jobs)),
        *answer.lines,
        *_about_other_queues(caller, pool),
    ]
    if Cause.HELD in causes:
        lines.append(_RELEASE)
    is_outranked = any(cause.has(Trait.WANTS_ROOM) for cause in causes)
    is_all_sound = not any(cause.needs_mending for cause in causes)
    if is_outranked and is_all_sound and not answer.remedies:
        lines.append(_NO_CHANGE)
    return replace(answer, lines=tuple(lines), clusters=tuple(clusters), is_for_owner=True)


def _opening(caller: Caller, clusters: list[Cluster], causes: Counter[Cause]) -> str:
    schedds = listing(sorted({each.schedd for each in clusters}))
    queued = {cause: jobs for cause, jobs in causes.items() if cause is not Cause.NOT_MATERIALIZED}
    states: Counter[str] = Counter()
    for cause, jobs in queued.items():
        states[cause.label if cause.gate is Gate.QUEUE else "waiting"] += jobs
    if not states:
        return f"{caller.name} has {count(len(clusters), 'DAG')} on {schedds}, with no node queued."
    parts = listing([f"{jobs:,} {state}" for state, jobs in states.most_common()], len(states))
    return f"{caller.name} has {count(states.total(), 'job')} on {schedds}: {parts}."


def _about_failed_nodes(clusters: list[Cluster]) -> Iterator[str]:
    names = [each.name for each in clusters if each.failed_nodes]
    if names:
        yield (
            f"A node has failed in DAG {listing(names)}, so any that come after it will not run. "
            "The DAG's dagman.out says why."
        )


def _about_other_queues(caller: Caller, pool: Pool) -> Iterator[str]:
    others = (job for job in pool.jobs if caller.schedds and job.schedd not in caller.schedds)
    theirs = [job for job in others if is_owned_by(job, caller.name)]
    if theirs:
        schedds = listing(sorted({job.schedd for job in theirs}))
        yield (
            f"{count(len(theirs), 'job')} of a user of the same name on {schedds} "
            f"{agree(len(theirs), 'are')} left out; `negotop why {theirs[0].submitter}` has "
            f"{'it' if len(theirs) == 1 else 'such jobs'}."
        )


def _with_no_jobs(answers: PoolAnswers, caller: Caller) -> Answer:
    pool = answers.gates.analyst.pool
    silent = [name for name in pool.silent_schedds if name in caller.schedds or not caller.schedds]
    if silent:
        opening = f"negotop sees no job of {caller.name}, but {listing(silent)} gave no answer."
    else:
        where = f"on {listing(caller.schedds)}" if caller.schedds else "in this pool"
        opening = f"{caller.name} has no jobs {where}."
    return answers.answer(
        subject=caller.name,
        cause=Cause.UNKNOWN if silent else Got.NONE_WAITING,
        basis=Basis.OBSERVED,
        lines=(opening, *_about_other_queues(caller, pool), _what_to_ask(pool)),
        jobs={},
        clusters=(),
    )


def _what_to_ask(pool: Pool) -> str:
    text = "`negotop why NAME` tells of any job, even one that has ended, or a submitter, group or "
    text += "machine."
    waiting: Counter[str] = Counter()
    for (submitter, _), jobs in pool.idle.items():
        waiting[submitter] += len(jobs)
    for submitter, most in waiting.most_common(1):
        text += f" {short(submitter)} has the most jobs waiting: {most:,} of {waiting.total():,}."
    return text
