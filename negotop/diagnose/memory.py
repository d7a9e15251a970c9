"""What is carried from one cycle to the next."""

from operator import attrgetter

from msgspec.structs import replace

from negotop.diagnose.by_submitter import CycleView
from negotop.diagnose.findings.pool_rules import recent_sizes, usual_size
from negotop.diagnose.findings.stall_rule import recent_durations
from negotop.diagnose.timing import pause_set_by
from negotop.model.codes import Origin
from negotop.model.concluded import Explained, Finding, HeldFor, Memory
from negotop.model.names import DEDICATED
from negotop.model.observed import Cycle

Streaks = dict[str, dict[str, int]]  # cycles in a row, by submitter and job
_PAUSES_KEPT = 8
_LOOP = 4  # cycles in a row; the last match may yet lead to a start
_STALE = 30  # seconds for which a slot may be matched again by an ad that is out of date
_WHICH_JOB = attrgetter("submitter", "job", "offline")


def match_streaks(cycle: Cycle, earlier: Streaks) -> Streaks:
    """For each job matched in this cycle, in how many cycles in a row that has happened."""
    streaks: Streaks = {}
    for submitter, job, offline in dict.fromkeys(map(_WHICH_JOB, cycle.matches)):
        if job and submitter and not offline and job not in cycle.rerun.get(submitter, ()):
            streaks.setdefault(submitter, {})[job] = 1
    for submitter, jobs in streaks.items():
        before = earlier.get(submitter, {})
        for job in jobs.keys() & before.keys():
            jobs[job] += before[job]
    return streaks


def looping_jobs(streaks: Streaks, cycle: Cycle) -> dict[str, list[str]]:
    """By submitter. A parallel job is none, since it rightly gathers its nodes over many cycles."""
    pause = pause_set_by(cycle.settings)
    fewest = max(_LOOP, _STALE / pause) if pause else _LOOP
    repeated = {
        submitter: [job for job, cycles in jobs.items() if cycles >= fewest]
        for submitter, jobs in streaks.items()
        if not submitter.startswith(DEDICATED)
    }
    return {submitter: jobs for submitter, jobs in repeated.items() if jobs}


def with_run(finding: Finding, view: CycleView) -> Finding:
    """The finding with how long it has held."""
    before = _run_of(finding, view.memory)
    if before is None:
        return finding
    period = view.timing.period
    lasted = None
    if period is not None and before.lasted is not None:
        lasted = before.lasted + max(0.0, period)
    return replace(finding, cycles=before.cycles + 1, lasted=lasted)


def remembered(view: CycleView, streaks: Streaks, explained: Explained) -> Memory:
    """The memory for the next cycle."""
    findings = list(explained.findings)
    cycle, memory, pause = view.cycle, view.memory, view.timing.pause
    pauses, shortest = memory.pauses, memory.shortest_pause
    if pause is not None and pause > 0:
        pauses = (*pauses, pause)[-_PAUSES_KEPT:]
        shortest = min(pause, shortest or pause)
    runs: dict[str, dict[str, HeldFor]] = {}
    for finding in findings:
        run = HeldFor(cycles=finding.cycles, lasted=finding.lasted)
        runs.setdefault(finding.code, {})[finding.subject or ""] = run
    return Memory(
        start=cycle.start,
        end=cycle.start if cycle.origin is Origin.ENGINE else cycle.end,
        pauses=pauses,
        shortest_pause=shortest,
        matched=streaks,
        runs=runs,
        unoffered={
            name: view.unoffered_for(name)
            for name, story in view.stories.items()
            if story.was_offered_nothing
        },
        durations=recent_durations(view, findings),
        size=usual_size(view),
        sizes=recent_sizes(view),
        spells=explained.spells,
    )


def recalled(view: CycleView, streaks: Streaks, findings: list[Finding]) -> Memory:
    """The part of its memory that this cycle made use of."""
    matched: Streaks = {}
    for submitter, jobs in streaks.items():
        again = {job: cycles - 1 for job, cycles in jobs.items() if cycles > 1}
        if again:
            matched[submitter] = again
    runs: dict[str, dict[str, HeldFor]] = {}
    for finding in findings:
        run = _run_of(finding, view.memory)
        if run:
            runs.setdefault(finding.code, {})[finding.subject or ""] = run
    return replace(view.memory, matched=matched, runs=runs)


def _run_of(finding: Finding, memory: Memory) -> HeldFor | None:
    return memory.runs.get(finding.code, {}).get(finding.subject or "")
