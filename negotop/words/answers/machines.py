"""The answer about a machine, with the pool at hand."""

from collections.abc import Iterable, Iterator

from negotop.classad.classads import string
from negotop.diagnose.cores.capacity import capacity_of
from negotop.diagnose.findings.symptom_rules import failures_in_words, finding_of
from negotop.diagnose.jobs.counting import Stopped, stopped_jobs
from negotop.diagnose.symptoms.bad_machines import with_bad_machines
from negotop.engine.stop_reasons import key_of
from negotop.model.answers import Answer
from negotop.model.causes import Cause, Gate
from negotop.model.codes import Basis, Code, Idle
from negotop.model.observed import Symptom
from negotop.pool.jobs import Job, is_running, out_of_touch_since
from negotop.pool.slot_ads import machine_in, machine_of
from negotop.pool.state import Pool
from negotop.readable import count, from_now
from negotop.words.answers.from_pool import PoolAnswers
from negotop.words.answers.machine_record import MachineRecords
from negotop.words.machine import machine_lines

_SIMULATED = (Idle.NEXT_CYCLE, Idle.NOT_STARTING, Idle.HELD_BACK)


def about_machine(
    answers: PoolAnswers, name: str, records: MachineRecords, logged: Iterable[Symptom]
) -> Answer:
    """`logged` are the symptoms of the last cycle, if that is of the pool's time."""
    symptoms = {
        each.code: each for each in (*logged, *records.black_holes()) if each.subject == name
    }
    stopped = stopped_jobs(answers.gates)
    capacity = with_bad_machines(capacity_of(answers.gates, stopped, age=0), symptoms.values())
    [machine] = (each for each in capacity.machines if each.name == name)
    causes = [each.cause for each in machine.idle if each.cores]
    cause = Idle.NOT_STARTING if Idle.NOT_STARTING in causes else next(iter(causes), None)
    lines = [*(finding_of(each).text for each in symptoms.values()), *machine_lines(machine)]
    lines += _about_lost_jobs(answers.gates.analyst.pool, name)
    blocked = _not_starting_on(answers, stopped, name)
    if blocked:
        lines.append(answers.in_a_sentence(*blocked))
    lines += records.lines(name, Code.BLACK_HOLE in symptoms)
    return answers.answer(
        subject=name,
        cause=cause or Cause.RUNNING,
        basis=Basis.SIMULATED if cause in _SIMULATED and not symptoms else Basis.INFERRED,
        lines=tuple(lines),
    )


def _about_lost_jobs(pool: Pool, machine: str) -> Iterator[str]:
    """The collector goes on showing a machine that has died, for 15 minutes by default."""
    hosts = ((job, string(job.ad, "remotehost") or "") for job in pool.jobs if is_running(job))
    there = [job for job, host in hosts if machine_in(host) == machine]
    times = list(filter(None, map(out_of_touch_since, there)))
    if times:
        yield (
            f"The schedds have lost touch with {len(times):,} of its {count(len(there), 'job')}, "
            f"the first {from_now(min(times) - pool.now)}. It may be down, and its ad out of date."
        )


def _not_starting_on(
    answers: PoolAnswers, stopped: list[Stopped], machine: str
) -> tuple[list[Job], Cause] | None:
    """Jobs that the engine would put there, and that are not expected to run."""
    trial = answers.gates.trials.next
    slots = {name for name, slot in trial.slots.items() if machine_of(slot) == machine}
    for cause, _, jobs in stopped:
        if cause.gate is Gate.START and cause is not Cause.NEXT_CYCLE:
            there = [job for job in jobs if trial.starts.get(key_of(job)) in slots]
            if there:
                return there, cause
    return None


def about_a_lost_machine(answers: PoolAnswers, name: str, records: MachineRecords) -> Answer:
    holes = [each for each in records.black_holes() if each.subject == name]
    lines = (
        f"{name} is not in the pool: the collector has no ad for it.",
        *records.lines(name, bool(holes)),
        *map(failures_in_words, holes),
    )
    return answers.answer(subject=name, cause=Cause.UNKNOWN, basis=Basis.OBSERVED, lines=lines)
