"""What became of the jobs that a machine ran."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from statistics import median

from negotop.diagnose.findings.symptom_rules import (
    exit_in_words,
    failures_in_words,
    hold_code_in_words,
)
from negotop.diagnose.symptoms.black_holes import black_holes, worst_spell_of
from negotop.model.observed import Symptom
from negotop.model.runs import PastJob
from negotop.past.attempts import Attempt, Result, attempts_by_machine
from negotop.past.history_ads import PastJobs
from negotop.past.merging import merged
from negotop.pool.jobs import is_running
from negotop.pool.state import Pool
from negotop.readable import clock, count, listing, stamp

_RESULTS = {
    Result.ENDED_WELL: "ended well",
    Result.NOT_STARTED: "never started",
    Result.STOPPED: "cut short by an eviction, a hold or a removal",
    Result.ENDED: "ended with no exit code on record",
}


class MachineRecords:
    def __init__(self, past: Sequence[PastJob], pool: Pool) -> None:
        """A job that still runs may show that a machine has been mended."""
        running = PastJobs(None, Counter()).of(
            (job.ad for job in pool.jobs if is_running(job)), pool.now
        )
        latest = {(job.schedd, job.serial): job for job in running}
        jobs = [
            merged(job, now) if (now := latest.pop((job.schedd, job.serial), None)) else job
            for job in past
        ]
        self._attempts = attempts_by_machine([*jobs, *latest.values()], {})

    @property
    def names(self) -> list[str]:
        return list(self._attempts)

    def black_holes(self) -> list[Symptom]:
        """As of each machine's last run."""
        return list(black_holes(self._attempts))

    def lines(self, machine: str, is_a_black_hole: bool) -> Iterator[str]:
        records = {name: _over(attempts) for name, attempts in self._attempts.items()}
        every = list(chain.from_iterable(records.values()))
        own = records.pop(machine, [])
        if not every:
            return
        since = stamp(datetime.fromtimestamp(min(each.end for each in every)))
        if not own:
            yield f"Its record: no run has ended on it since {since}, by the history."
            return
        results = Counter(map(_result_in_words, own)).most_common()
        parts = listing([f"{number:,} {words}" for words, number in results], 5)
        text = f"Its record since {since}: of {count(len(own), 'run')}, {parts}."
        others = [_part_failed(each) for each in records.values() if each]
        if _part_failed(own) and others:
            usual = f"{median(others):.0%} on the usual machine"
            text += f" So {_part_failed(own):.0%} failed, against {usual}."
        yield text
        spell = None if is_a_black_hole else worst_spell_of(machine, self._attempts)
        if spell:
            symptom, until = spell
            ended = clock(datetime.fromtimestamp(until))
            failures = failures_in_words(symptom)
            yield f"It was a black hole until a job that began at {ended} went well. {failures}"


def _over(attempts: Iterable[Attempt]) -> list[Attempt]:
    return [each for each in attempts if each.result is not Result.RUNNING]


def _part_failed(attempts: Sequence[Attempt]) -> float:
    return sum(each.has_failed for each in attempts) / len(attempts)


def _result_in_words(attempt: Attempt) -> str:
    if attempt.result is Result.EXITED_BADLY:
        return exit_in_words(attempt.code or 0).removeprefix("was ")
    if attempt.result is Result.HELD:
        return f"held {hold_code_in_words(attempt.code or 0)}"
    return _RESULTS[attempt.result]
