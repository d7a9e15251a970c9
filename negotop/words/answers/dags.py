"""The answer about a running DAG, which is about its nodes."""

from collections import Counter
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from negotop.classad.classads import number
from negotop.model.answers import ITEM, Answer
from negotop.model.causes import Cause, Gate, by_weight
from negotop.model.codes import Basis
from negotop.pool.dags import Dag, report_in
from negotop.pool.jobs import Job, charged_name, is_waiting
from negotop.readable import agree, count, listing, short, span
from negotop.words.answers.from_pool import PoolAnswers
from negotop.words.answers.queue_states import about_the_held, age_of, ready_nodes

_NESTED_TOLD = 3
_STATES = {
    Cause.RUNNING: "running",
    Cause.HELD: "held",
    Cause.FINISHED: "leaving the queue",
    Cause.NOT_NEGOTIATED: "in no need of a match",
}
_WAITING = "waiting"


def about_dag(answers: PoolAnswers, dag: Dag, called: str) -> Answer:
    return _DagAnswer(answers, dag).answer(called)


def cause_of_a_dag(jobs: Mapping[Cause, int]) -> Cause:
    """That of the nodes that keep it from ever ending, if there are any."""
    stuck = {cause: jobs[cause] for cause in jobs if cause.needs_mending}
    if stuck:
        return by_weight(stuck)[0]
    waiting = [cause for cause in by_weight(jobs) if cause.gate is not Gate.QUEUE]
    return waiting[0] if waiting and Cause.RUNNING not in jobs else Cause.RUNNING


class _DagAnswer:
    def __init__(self, answers: PoolAnswers, dag: Dag) -> None:
        self._answers = answers
        self._pool = answers.gates.analyst.pool
        self._dag = dag
        self._nodes = [node for each in dag.with_nested() for node in each.nodes]

    def answer(self, called: str) -> Answer:
        jobs = [job for node in self._nodes for job in node]
        waiting = self._answers.about_jobs(called, list(filter(is_waiting, jobs)))
        lines = [
            self._opening(called),
            " ".join(self._counts(self._dag)),
            *waiting.lines,
            *(ITEM + line for line in about_the_held(jobs, self._answers.name_of)),
            *self._about_the_nested(),
        ]
        return replace(
            waiting,
            cause=cause_of_a_dag(Counter(map(self._answers.cause_of, jobs))),
            basis=waiting.basis if waiting.jobs else Basis.OBSERVED,
            lines=tuple(filter(None, lines)),
            machines=None,
        )

    def _opening(self, called: str) -> str:
        job = self._dag.job
        total = report_in(job.ad).total
        text = f"Job {called} of {short(charged_name(job.ad))} is a DAG"
        if total:
            text += f" of {count(total, 'node')}"
        nodes = [set(map(self._answers.cause_of, node)) for node in self._nodes]
        stuck = sum(any(cause.needs_mending for cause in causes) for causes in nodes)
        if stuck:
            is_still = all(cause.needs_mending for causes in nodes for cause in causes)
            state = "it is stuck" if is_still else "it cannot finish as things are"
            which = count(stuck, "node")
            if self._dag.nested:
                which += ", counting those of its nested DAGs,"
            return f"{text}, and {state}: {which} {agree(stuck, 'are')} held or cannot run."
        if any(report_in(each.job.ad).failed for each in self._dag.with_nested()):
            return f"{text}. A node has failed, so any that come after it will not run."
        began = number(job.ad, "enteredcurrentstatus", self._pool.now)
        return f"{text}, and DAGMan has been running it for {span(max(0, self._pool.now - began))}."

    def _counts(self, dag: Dag) -> Iterator[str]:
        queued = Counter(map(self._state_of, dag.nodes))
        parts = [f"{nodes:,} {state}" for state, nodes in queued.most_common()]
        if dag.nested:
            parts.append(count(len(dag.nested), "nested DAG"))
        if parts:
            yield f"Its nodes in the queue: {listing(parts, len(parts))}."
        else:
            yield "negotop sees none of its nodes in the queue."
        yield from self._reported(dag)

    def _state_of(self, node: list[Job]) -> str:
        """A node of several jobs counts under the state that is furthest from its end."""
        states = {_STATES.get(self._answers.cause_of(job), _WAITING) for job in node}
        order = (_STATES[Cause.HELD], _WAITING, *_STATES.values())
        return min(states, key=order.index)

    def _reported(self, dag: Dag) -> Iterator[str]:
        report = report_in(dag.job.ad)
        if report.is_the_first or not report.total:
            yield "DAGMan has not reported on the others since it began."
            return
        states = {
            "failed": report.failed,
            "never to run, behind a failed node": report.futile,
            "in a PRE or POST script": report.in_scripts,
            "not yet submitted, behind earlier nodes": report.unready,
        }
        parts = [f"{report.done:,} done"]
        parts += [f"{nodes:,} {state}" for state, nodes in states.items() if nodes]
        age = age_of(report, self._pool.now)
        yield f"The others, by DAGMan's report{age}: {'; '.join(parts)}."
        if report.ready:
            yield ready_nodes(dag.job.ad)

    def _about_the_nested(self) -> Iterator[str]:
        _, *nested = self._dag.with_nested()
        for dag in nested[:_NESTED_TOLD]:
            yield " ".join([f"Job {dag.job.id} is a nested DAG.", *self._counts(dag)])
        if nested[_NESTED_TOLD:]:
            ids = [dag.job.id for dag in nested[_NESTED_TOLD:]]
            yield f"Also nested in it: {listing(ids)}."
