"""What a job history, or a recording's runs, say of a job that no queue at hand has."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from negotop.diagnose.findings.symptom_rules import exit_in_words, hold_code_in_words
from negotop.model.causes import Cause
from negotop.model.runs import Ending, PastJob, Stage
from negotop.readable import count, listing, short, span, stamp
from negotop.words.answers.subjects import JobName

_CAUSES = {Stage.RUNNING: Cause.RUNNING, Stage.HELD: Cause.HELD, Stage.IDLE: Cause.UNKNOWN}
_EARLIER = {
    Ending.EXITED: "ended and was run again",
    Ending.EVICTED: "was evicted",
    Ending.NOT_STARTED: "got a slot and did not start",
}


class Departure(NamedTuple):
    id: str  # of a cluster, if several of its jobs have left
    jobs: list[PastJob]  # as they ended

    @property
    def last(self) -> PastJob:
        return self.jobs[-1]

    @property
    def schedd(self) -> str:
        return self.last.schedd

    @property
    def cause(self) -> Cause:
        return _CAUSES.get(self.last.stage, Cause.FINISHED)

    @property
    def whose(self) -> str:
        return f" of {short(self.last.submitter)}" if self.last.submitter else ""

    @property
    def ending(self) -> str:
        job = self.last
        if job.stage is Stage.RUNNING:
            return f"started at {_at(job.start or job.left)}"
        states = {
            Stage.REMOVED: "was removed",
            Stage.HELD: "was on hold",
            Stage.IDLE: "was waiting",
        }
        return f"{states.get(job.stage, 'finished')} at {_at(job.left)}"

    def lines(self, called: str) -> Iterator[str]:
        if len(self.jobs) > 1:
            last = f"its last job {self.ending}"
            yield f"Cluster {called}{self.whose} is in no queue: {last}, by the history."
            yield _how_they_ended(self.jobs)
            return
        job = self.last
        who = f"Job {called}{self.whose}"
        if job.is_over:
            yield f"{who} is in no queue: it {self.ending}, by the history."
        else:
            yield f"{who} {self.ending}. That is the last that its schedd told of it."
        yield from how_it_went(job)


def how_it_went(job: PastJob) -> list[str]:
    return list(filter(None, (_its_last_run(job), _its_setbacks(job))))


def departures_of(wanted: JobName, history: Iterable[PastJob]) -> list[Departure]:
    """The last on each schedd, since one that is installed anew uses the same ids again."""
    clusters: dict[str, dict[int, PastJob]] = {}
    meant = (job for job in history if wanted.covers(job.id) and wanted.may_be_on(job.schedd))
    for job in sorted(meant, key=lambda each: (each.left, each.is_over)):
        jobs = clusters.setdefault(job.schedd, {})
        jobs.pop(job.proc, None)
        jobs[job.proc] = job
    departures = (list(jobs.values()) for jobs in clusters.values())
    return [Departure(jobs[0].id if len(jobs) == 1 else wanted.id, jobs) for jobs in departures]


def _at(moment: int) -> str:
    return stamp(datetime.fromtimestamp(moment))


def _its_last_run(job: PastJob) -> str:
    if job.start is None:
        last = job.earlier_runs[-1] if job.earlier_runs else None
        if last:
            slot = last.slot or "a slot"
            return f"It last ran on {slot}, for {span(last.seconds)} from {_at(last.start)}."
        return f"It never ran, in {span(job.left - job.submitted)} in the queue."
    where = f" on {job.slot}" if job.slot else ""
    waited = f", after {span(job.first_start - job.queued)} in the queue"
    if job.stage is Stage.RUNNING:
        return f"It got its slot{where}{waited}."
    text = f"It ran{where} for {span(job.left - job.start)}{waited}"
    if job.stage is Stage.REMOVED or job.exit_code is None:
        return f"{text}."
    return f"{text}, and {exit_in_words(job.exit_code)}."


def _its_setbacks(job: PastJob) -> str:
    if not job.setbacks:
        return ""
    endings = Counter(run.ending for run in job.earlier_runs)
    parts = [
        f"{words} {_times(endings[each])}" for each, words in _EARLIER.items() if endings[each]
    ]
    if job.setbacks.holds:
        code, holds = job.setbacks.hold_code, job.setbacks.holds
        why = f", {'last ' * (holds > 1)}{hold_code_in_words(code)}" if code else ""
        parts.append(f"was held {_times(holds)}{why}")
    return f"Along the way it {listing(parts, len(parts))}." if parts else ""


def _times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number) or f"{number:,} times"


def _how_they_ended(jobs: list[PastJob]) -> str:
    endings = Counter(map(_ending_of, jobs))
    parts = [f"{number:,} {words}" for words, number in endings.most_common()]
    return f"Of its {count(len(jobs), 'job')} on record: {listing(parts, 4)}."


def _ending_of(job: PastJob) -> str:
    if not job.is_over:
        return "still in the queue when last seen"
    if job.stage is Stage.REMOVED:
        return "removed"
    return (
        "finished" if job.exit_code is None else exit_in_words(job.exit_code).removeprefix("was ")
    )
