"""The dates and the counts in a job's ad, and the runs that they show."""

from collections.abc import Iterator
from itertools import chain, pairwise, repeat
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from negotop.classad.classads import Ad, number
from negotop.model.hold_codes import NO_FAULT, SPOOLING, SUBMITTED_ON_HOLD
from negotop.model.runs import LATEST, Ending, Moment, Run, Setbacks, Stage
from negotop.pool.tries import times_held

Count = Annotated[int, Meta(ge=0, lt=LATEST)]
Amount = Annotated[float, Meta(ge=0, lt=1e15)]

_IDLE, _REMOVED, _COMPLETED, _HELD = 1, 3, 4, 5
_RUNNING = (2, 6, 7)
_IN_OR_AFTER_A_RUN = (Stage.FINISHED, Stage.EXITED, Stage.RUNNING)
_LAST_HOLD_CODE = 999  # the codes of other ends of a run are higher
_JOB_REMOVED = 1023
_MOST_RUNS = 1000  # the time of more is spread over this many


class Life(Struct, gc=False):
    """Each field is an attribute of the ad. A missing one is 0, unless 0 would say something."""

    clusterid: Count = 0
    procid: Count = 0
    qdate: Moment = 0
    jobstatus: Count = 0
    lastjobstatus: Count = 2
    enteredcurrentstatus: Moment = 0
    completiondate: Moment = 0
    epochwritedate: Moment = 0
    jobmaterializedate: Moment = 0
    deferraltime: Moment = 0
    firstjobmatchdate: Moment = 0
    jobstartdate: Moment = 0
    joblaststartdate: Moment = 0
    jobcurrentstartdate: Moment = 0
    jobcurrentstartexecutingdate: Moment = 0
    lastvacatetime: Moment = 0
    remotewallclocktime: Amount = 0
    lastremotewallclocktime: Amount | None = None
    committedtime: Amount = 0
    numshadowstarts: Count = 0
    numjobstarts: Count | None = None
    numjobcompletions: Count = 0
    numvacatespreexecution: Count = 0
    numholds: Count = 0
    holdreasoncode: Count = 0
    lastholdreasoncode: Count = 0
    vacatereasoncode: Count = 0
    exitcode: Count | None = None
    exitsignal: Count | None = None
    residentsetsize: Amount = 0
    remoteusercpu: Amount = 0
    remotesyscpu: Amount = 0

    def stage(self) -> Stage:
        status = self.jobstatus
        if status == _COMPLETED or (status == _REMOVED and self.lastjobstatus == _COMPLETED):
            return Stage.FINISHED  # a spooled job is removed once its output has been fetched
        if self.epochwritedate and status in _RUNNING:
            return self._stage_after_an_epoch()
        if status in _RUNNING:
            return Stage.RUNNING
        return {_REMOVED: Stage.REMOVED, _HELD: Stage.HELD}.get(status, Stage.IDLE)

    def _stage_after_an_epoch(self) -> Stage:
        """An epoch is written as a run ends, while the job still counts as running."""
        code = self.vacatereasoncode
        if code == _JOB_REMOVED:
            return Stage.REMOVED
        if code:
            return Stage.HELD if code <= _LAST_HOLD_CODE else Stage.IDLE
        return Stage.IDLE if self.lastvacatetime > self.jobcurrentstartdate else Stage.EXITED

    def ended(self) -> int:
        """When a job that is over ended, or an epoch's run did; 0 if the ad does not say."""
        return self.epochwritedate or self.completiondate or self.enteredcurrentstatus

    def latest_start(self, stage: Stage) -> int:
        if self.jobcurrentstartdate:
            return self.jobcurrentstartdate
        return self.enteredcurrentstatus if stage is Stage.RUNNING else self.jobstartdate

    def ends_in_a_run(self, stage: Stage) -> bool:
        """Whether it is running, or was when it ended."""
        if stage in _IN_OR_AFTER_A_RUN:
            return True
        was_stopped = self.vacatereasoncode == _JOB_REMOVED or bool(self.epochwritedate)
        return stage is Stage.REMOVED and (was_stopped or self.lastjobstatus in _RUNNING)

    def holds(self) -> int:
        code = self.holdreasoncode or self.lastholdreasoncode
        is_held = self.jobstatus == _HELD
        if is_held and not self.lastholdreasoncode:  # so it has never been released
            return min(self.numholds, 1)
        least = min(self.numholds, 1 + is_held)
        return max(least, times_held(self.numholds, self.numshadowstarts, code))

    def is_plain(self) -> bool:
        """Whether it has had no hold, and at most one try."""
        was_held = self.numholds or self.lastholdreasoncode or self.lastjobstatus == _HELD
        return self.numshadowstarts <= 1 and not was_held and self.jobstatus != _HELD


ATTRIBUTES = frozenset(Life.__struct_fields__)


def life_of(ad: Ad) -> Life:
    """Raises ValidationError unless its numbers are written plainly, as nearly all are."""
    return msgspec.convert(ad, Life, strict=False)


def evaluated_life(ad: Ad) -> Life:
    """What is no number, or is out of range, counts as missing."""
    numbers = {name: number(ad, name, -1) for name in ATTRIBUTES & ad.keys()}
    sound = {name: int(value) for name, value in numbers.items() if 0 <= value < LATEST}
    return msgspec.convert(sound, Life)


def setbacks_of(life: Life, stage: Stage, left: int, slots: tuple[str | None, ...]) -> Setbacks:
    """`slots` are the one that it is on, if any, and the one that it was last on before."""
    latest = min(life.latest_start(stage), left)
    tries = max(1, life.numshadowstarts) if latest else 0
    runs: tuple[Run, ...] = ()
    kept = life.committedtime
    if latest:
        runs = tuple(_runs(life, stage, tries, latest, left, slots))
    if latest and stage is Stage.FINISHED:
        kept -= left - latest
    cut_short = sum(run.seconds for run in runs if run.was_cut_short)
    ends_on_hold = stage is Stage.HELD or (stage is Stage.REMOVED and life.lastjobstatus == _HELD)
    code = _hold_code(life, stage)
    holds = max(life.holds(), int(bool(code) or ends_on_hold))
    if code == SPOOLING:
        holds, code, ends_on_hold = holds - 1, 0, False
    is_released = stage is Stage.IDLE and life.lastjobstatus == _HELD and holds > 0
    return Setbacks(
        tries=tries,
        runs=runs,
        kept=round(min(max(0, kept), cut_short)),
        holds=holds,
        hold_code=code,
        held_at=tuple(sorted(set(_times_of_holds(life, stage, runs, ends_on_hold)))),
        released_at=(life.enteredcurrentstatus,) if is_released else (),
        ends_on_hold=ends_on_hold,
    )


def _hold_code(life: Life, stage: Stage) -> int:
    if stage is Stage.HELD:
        return life.vacatereasoncode if life.epochwritedate else life.holdreasoncode
    return life.lastholdreasoncode


def _times_of_holds(
    life: Life, stage: Stage, runs: tuple[Run, ...], ends_on_hold: bool
) -> Iterator[int]:
    if life.lastholdreasoncode == SUBMITTED_ON_HOLD:
        yield life.qdate
    if stage is Stage.HELD:
        yield life.ended() or life.qdate
    elif ends_on_hold:  # it was removed, so the hold has no date
        yield runs[-1].end if runs else life.qdate


def _runs(
    life: Life, stage: Stage, tries: int, latest: int, left: int, slots: tuple[str | None, ...]
) -> Iterator[Run]:
    """An ad's totals leave out the run that is under way, and so does an epoch's."""
    on, last_on = slots
    total, last_length = life.remotewallclocktime, life.lastremotewallclocktime
    is_under_way = stage is Stage.RUNNING or bool(life.epochwritedate)
    length = left - latest
    last = None
    if not life.ends_in_a_run(stage):
        if not is_under_way:
            length = round(min(total / tries if last_length is None else last_length, length))
        ending, code = _last_ending(life, stage)
        last = Run(tries, latest, latest + length, ending, True, on or last_on, code)
    endings = _earlier_endings(life, stage, tries - 1, last)
    before = total if is_under_way else total - length
    previous = life.joblaststartdate
    if endings and is_under_way and last_length is not None and 0 < previous <= latest:
        end = min(latest, previous + round(last_length))
        yield from _estimates(life, tries - 2, endings[:-1], before - last_length, previous)
        yield Run(tries - 1, previous, end, endings[-1], True, last_on)
    else:
        yield from _estimates(life, tries - 1, endings, before, latest)
    if last:
        yield last


def _last_ending(life: Life, stage: Stage) -> tuple[Ending, int | None]:
    """Of the run after which it is back in the queue. With the code of its exit or its hold."""
    start, code = life.jobcurrentstartdate, life.vacatereasoncode
    is_short_of_starts = life.numjobstarts is not None and life.numjobstarts < life.numshadowstarts
    has_missed_one = is_short_of_starts or life.numvacatespreexecution > 0
    if has_missed_one and life.jobcurrentstartexecutingdate < start:
        return Ending.NOT_STARTED, None
    if 0 < code <= _LAST_HOLD_CODE:
        return Ending.HELD, code
    if stage is Stage.HELD and life.lastjobstatus in _RUNNING:
        return Ending.HELD, life.holdreasoncode
    if life.numjobcompletions and not code and life.lastvacatetime <= start:
        return Ending.EXITED, life.exitcode
    return Ending.EVICTED, None


def _earlier_endings(life: Life, stage: Stage, runs: int, last: Run | None) -> list[Ending]:
    """The ad counts them, but does not give their order."""
    last_ending = last.ending if last else None
    has_exited = stage in (Stage.FINISHED, Stage.EXITED) or last_ending is Ending.EXITED
    is_beginning = stage is Stage.RUNNING and (
        life.jobcurrentstartexecutingdate < life.jobcurrentstartdate
    )
    not_started = life.numvacatespreexecution - (last_ending is Ending.NOT_STARTED)
    if life.numjobstarts is not None:
        has_begun = not is_beginning and last_ending is not Ending.NOT_STARTED
        not_started = max(not_started, runs - max(0, life.numjobstarts - has_begun))
    is_by_a_person = life.lastholdreasoncode in NO_FAULT
    is_counted = last_ending is Ending.HELD and not life.epochwritedate
    endings = chain(
        repeat(Ending.NOT_STARTED, not_started),
        repeat(Ending.EXITED, life.numjobcompletions - has_exited),
        repeat(Ending.HELD, 0 if is_by_a_person else life.holds() - is_counted),
        repeat(Ending.EVICTED),
    )
    return [next(endings) for _ in range(min(runs, _MOST_RUNS))]


def _estimates(
    life: Life, last_number: int, endings: list[Ending], seconds: float, following: int
) -> list[Run]:
    """An ad dates only the first start and the one before the latest, and none of their ends."""
    first, runs = life.jobstartdate, len(endings)
    if not runs or not 0 < first <= following:
        return []
    previous = life.joblaststartdate
    if not first < previous < following:
        previous = following - (following - first) // runs
    starts = [first + (previous - first) * n // max(1, runs - 1) for n in range(runs)]
    gaps = [later - start for start, later in pairwise([*starts, following])]
    # No run can outlast the gap to the next, so the narrow gaps are filled first.
    found: dict[int, Run] = {}
    for place in sorted(range(runs), key=gaps.__getitem__):
        length = min(gaps[place], round(max(0, seconds) / (runs - len(found))))
        start, number = starts[place], last_number - runs + place + 1
        found[place] = Run(number, start, start + length, endings[place], is_dated=runs == 1)
        seconds -= length
    return [found[place] for place in range(runs)]
