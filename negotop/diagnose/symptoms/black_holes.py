"""Finds the machines on which jobs fail that succeed elsewhere.

A machine is blamed for its latest failures in a row, if like jobs do so well on the other machines
that chance cannot explain them. So a job that fails everywhere blames none.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import prod
from statistics import median

from negotop.model.codes import Code
from negotop.model.observed import Symptom
from negotop.past.attempts import Attempt, Result

_FEWEST = 5  # jobs
_FEWEST_ON_OLD_EVIDENCE = 10  # where no like job has started elsewhere since the first failure
_BY_CHANCE = 1e-3  # that any of all the runs at hand begins such a streak
_SHORTEST_PROOF = 10  # seconds; and _OUTLASTS times as long as the failures take
_OUTLASTS = 5
_A_CLUSTER = 3  # jobs; in a smaller one, as in a DAG, all of the submitter's are alike
_Machines = Mapping[str, Sequence[Attempt]]


def black_holes(machines: _Machines) -> Iterator[Symptom]:
    streaks = {name: _streak(own) for name, own in machines.items()}
    suspects = {name: streak for name, streak in streaks.items() if len(streak) >= _FEWEST}
    if not suspects:
        return
    others = _Others(machines)
    for name, streak in suspects.items():
        symptom = others.blame(name, streak)
        if symptom:
            yield symptom


def worst_spell_of(machine: str, machines: _Machines) -> tuple[Symptom, int] | None:
    """Its longest streak that is over, if it is to blame, and when the next good run began."""
    attempts = machines.get(machine, ())
    failures = [each for each in attempts if each.has_failed]
    if len(failures) < _FEWEST:
        return None
    long_enough = _long_enough(failures)
    ends = [each.start for each in attempts if _is_sound(each, long_enough)]
    spells = (
        ([each for each in failures if since <= each.start < until], until)
        for since, until in pairwise([0, *ends])
    )
    streak, until = max(spells, key=lambda each: len(each[0]), default=([], 0))
    symptom = _Others(machines).blame(machine, streak) if len(streak) >= _FEWEST else None
    return (symptom, until) if symptom else None


def _long_enough(failures: Sequence[Attempt]) -> float:
    """For a job that still runs, or was stopped, to show that it has not failed in the same way."""
    return max(_SHORTEST_PROOF, _OUTLASTS * median(each.end - each.start for each in failures))


def _is_sound(attempt: Attempt, long_enough: float) -> bool:
    is_unfinished = attempt.result in (Result.RUNNING, Result.STOPPED)
    has_lasted = is_unfinished and attempt.end - attempt.start >= long_enough
    return has_lasted or attempt.result is Result.ENDED_WELL


def _streak(attempts: Sequence[Attempt]) -> list[Attempt]:
    """The failures that began after the last run that went well."""
    failures = [each for each in attempts if each.has_failed]
    if len(failures) < _FEWEST:
        return []
    long_enough = _long_enough(failures)
    last_sound = max((each.start for each in attempts if _is_sound(each, long_enough)), default=0)
    return [each for each in failures if each.start > last_sound]


class _Others:
    def __init__(self, machines: _Machines) -> None:
        every = [(name, attempt) for name, own in machines.items() for attempt in own]
        jobs = {id(attempt.job): attempt.job for _, attempt in every}.values()
        self._sizes = Counter((job.schedd, job.cluster) for job in jobs)
        self._runs = len(every)
        self._alike: defaultdict[Hashable, list[tuple[str, Attempt]]] = defaultdict(list)
        self._failed_on: defaultdict[int, set[str]] = defaultdict(set)  # by the job's identity
        for name, attempt in every:
            self._alike[self._likeness(attempt)].append((name, attempt))
            if attempt.has_failed:
                self._failed_on[id(attempt.job)].add(name)

    def _likeness(self, attempt: Attempt) -> Hashable:
        cluster = (attempt.job.schedd, attempt.job.cluster)
        return cluster if self._sizes[cluster] >= _A_CLUSTER else attempt.job.submitter

    def blame(self, machine: str, streak: Sequence[Attempt]) -> Symptom | None:
        """Each job counts once, and not at all if it has also failed elsewhere."""
        since, long_enough = streak[0].start, _long_enough(streak)
        own = {id(each.job): each for each in streak if len(self._failed_on[id(each.job)]) == 1}
        likenesses = {self._likeness(each) for each in own.values()}
        lately = {key: self._odds(key, machine, since, long_enough) for key in likenesses}
        before = {key: self._odds(key, machine, 0, long_enough) for key in likenesses}
        blamed, chances, has_fresh_evidence = [], [], False
        for attempt in own.values():
            key = self._likeness(attempt)
            is_a_cluster = key != attempt.job.submitter
            odds = lately[key] or (before[key] if is_a_cluster else None)
            if odds and odds < 0.5:
                blamed.append(attempt)
                chances.append(odds)
                has_fresh_evidence |= bool(lately[key])
        fewest = _FEWEST if has_fresh_evidence else _FEWEST_ON_OLD_EVIDENCE
        if len(blamed) < fewest or prod(chances) * self._runs > _BY_CHANCE:
            return None
        return _symptom(machine, blamed)

    def _odds(self, key: Hashable, suspect: str, since: int, long_enough: float) -> float | None:
        """That such a job fails on another machine. Each has one vote, however many it eats."""
        failed: defaultdict[str, list[bool]] = defaultdict(list)
        for machine, attempt in self._alike[key]:
            tells = attempt.has_failed or _is_sound(attempt, long_enough)
            if tells and machine != suspect and attempt.start >= since:
                failed[machine].append(attempt.has_failed)
        if not failed:
            return None
        return (sum(sum(each) / len(each) for each in failed.values()) + 0.5) / (len(failed) + 1)


def _symptom(machine: str, blamed: Sequence[Attempt]) -> Symptom:
    [((result, code), alike)] = Counter((each.result, each.code) for each in blamed).most_common(1)
    last = blamed[-1].job
    figures = {
        "jobs": len(blamed),
        "since": blamed[0].start,
        "seconds": median(each.end - each.start for each in blamed),
        "hold_code" if result is Result.HELD else "exit_code": code or 0,
        "with_that_code": alike,
    }
    return Symptom(
        code=Code.BLACK_HOLE,
        subject=machine,
        job=f"{last.schedd}#{last.id}" if last.schedd else last.id,
        figures=figures,
        jobs_of=dict(Counter(each.job.submitter for each in blamed).most_common()),
    )
