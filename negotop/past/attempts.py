"""The runs of past jobs by the machine that they were on, each with how it went."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from operator import attrgetter
from typing import NamedTuple

from negotop.model.hold_codes import BY_A_PERSON, BY_A_POLICY, OVER_A_LIMIT
from negotop.model.runs import Ending, PastJob, Run, Stage

_NOT_THE_MACHINES = (None, *BY_A_PERSON, *BY_A_POLICY, *OVER_A_LIMIT)  # hold codes


class Result(Enum):
    ENDED_WELL = auto()
    EXITED_BADLY = auto()
    HELD = auto()  # for a fault in starting it, or in moving its files
    NOT_STARTED = auto()
    STOPPED = auto()  # evicted, removed, or held by a person or a policy
    ENDED = auto()  # and it is not known how
    RUNNING = auto()


class Attempt(NamedTuple):
    job: PastJob
    start: int
    end: int  # or when it was last seen running
    result: Result
    code: int | None = None  # of its exit or its hold; a signal is negative

    @property
    def has_failed(self) -> bool:
        return self.result in (Result.EXITED_BADLY, Result.HELD)


def attempts_by_machine(
    jobs: Iterable[PastJob], asked: Mapping[str, int]
) -> dict[str, list[Attempt]]:
    """In the order of their starts. Runs whose machine is not known are left out.

    A job that was seen running is taken to have run until its schedd was last `asked`.
    """
    machines: defaultdict[str, list[Attempt]] = defaultdict(list)
    for job in jobs:
        for slot, attempt in _attempts_of(job, asked.get(job.schedd, 0)):
            machines[slot.partition("@")[2] or slot].append(attempt)
    return {name: sorted(own, key=attrgetter("start")) for name, own in machines.items()}


def _attempts_of(job: PastJob, now: int) -> Iterator[tuple[str, Attempt]]:
    for run in job.earlier_runs:
        if run.slot:
            yield run.slot, Attempt(job, run.start, run.end, _result_of(run), run.code)
    if not job.slot or job.start is None:
        return
    if job.stage is Stage.RUNNING:
        yield job.slot, Attempt(job, job.start, max(now, job.left), Result.RUNNING)
    else:
        result = Result.STOPPED if job.stage is Stage.REMOVED else _of_an_exit(job.exit_code)
        yield job.slot, Attempt(job, job.start, job.left, result, job.exit_code)


def _result_of(run: Run) -> Result:
    if run.ending is Ending.EXITED:
        return _of_an_exit(run.code)
    if run.ending is Ending.NOT_STARTED:
        return Result.NOT_STARTED
    is_a_fault = run.ending is Ending.HELD and run.code not in _NOT_THE_MACHINES
    return Result.HELD if is_a_fault else Result.STOPPED


def _of_an_exit(code: int | None) -> Result:
    if code is None:
        return Result.ENDED
    return Result.EXITED_BADLY if code else Result.ENDED_WELL
