"""Finds the submitters whose jobs keep failing, keep being held, or pile up on hold."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from negotop.classad.classads import number
from negotop.model.codes import Code
from negotop.model.hold_codes import NO_FAULT
from negotop.model.observed import Symptom
from negotop.model.runs import Ending, PastJob, Stage
from negotop.pool.jobs import charged_name
from negotop.pool.state import Pool

_AGAIN_AND_AGAIN = 3
_STILL = 900  # seconds since the last time
_A_PILE = 10  # jobs
_HELD = "5"


def repeated_failures(jobs: Iterable[PastJob], now: int) -> Iterator[Symptom]:
    found: defaultdict[tuple[Code, str], list[tuple[int, int, PastJob]]] = defaultdict(list)
    for job in jobs:
        setbacks = job.setbacks
        if not setbacks or job.stage in (Stage.FINISHED, Stage.REMOVED):
            continue
        last_end = max((*setbacks.held_at, *(run.end for run in setbacks.runs)), default=0)
        if last_end < now - _STILL:
            continue
        exits = sum(run.ending is Ending.EXITED for run in setbacks.runs)
        exits += job.stage is Stage.EXITED
        if setbacks.holds >= _AGAIN_AND_AGAIN and setbacks.hold_code not in NO_FAULT:
            found[Code.HOLD_LOOP, job.submitter].append((setbacks.holds, setbacks.hold_code, job))
        elif exits >= _AGAIN_AND_AGAIN and job.exit_code:
            found[Code.FAILING_JOBS, job.submitter].append((exits, job.exit_code, job))
    for (code, submitter), alike in found.items():
        times, its_code, worst = max(alike, key=lambda each: each[0])
        name = "hold_code" if code is Code.HOLD_LOOP else "exit_code"
        figures: dict[str, float] = {"jobs": len(alike), "times": times, name: its_code}
        yield Symptom(code=code, subject=submitter, job=worst.id, figures=figures)


def held_jobs(pool: Pool, recent: Iterable[PastJob]) -> Iterator[Symptom]:
    """Holds that a person asked for are no trouble, as far as they can be told from the others."""
    codes: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for job in pool.jobs:
        if job.ad.get("jobstatus") == _HELD:
            codes[charged_name(job.ad) if job.parallel else job.submitter][
                int(number(job.ad, "holdreasoncode"))
            ] += 1
    held = {name: own.total() for name, own in codes.items()}
    if not held:  # a survey of the idle jobs alone, so the collector's counts must do
        held = Counter[str]()
        for ad in pool.submitters:
            held[ad.name] += int(number(ad.ad, "heldjobs"))
        for past in recent:
            if past.stage is Stage.HELD and past.setbacks:
                codes[past.submitter][past.setbacks.hold_code] += 1
    for name, jobs in held.items():
        faults = Counter({code: n for code, n in codes[name].items() if code not in NO_FAULT})
        jobs -= codes[name].total() - faults.total()
        if jobs >= _A_PILE:
            figures: dict[str, float] = {"jobs": jobs}
            for code, alike in faults.most_common(1):
                figures |= {"hold_code": code, "with_that_code": min(jobs, alike)}
            yield Symptom(code=Code.HELD_JOBS, subject=name, figures=figures)
