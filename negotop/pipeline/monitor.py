"""A subscriber for a service: it counts the cycles, and says what begins and what clears."""

import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from math import inf
from pathlib import Path
from threading import Lock

from msgspec.structs import asdict, replace

from negotop.diagnose.findings.troubles import Troubles, Turning
from negotop.diagnose.jobs.outcomes import rejections_by_cause
from negotop.diagnose.standings import pool_standing
from negotop.diagnose.timing import LONG
from negotop.errors import NegotopError
from negotop.model.concluded import Explained, Finding
from negotop.model.monitoring import LeftOff, Part, Tally, Vitals
from negotop.moments import age_of
from negotop.pipeline.bookmark import is_among_the_last, moved_past
from negotop.pipeline.messages import Status, Update
from negotop.readable import stamp
from negotop.store.tallies import load_tally, save_tally
from negotop.words.changes import change_lines

_SAVE_EVERY = 1.0  # seconds; after a kill, what was not saved is counted again from the log
_STUCK = 120  # seconds without an update, as on an NFS mount that hangs
_WORKS_AGAIN = {
    Part.LOG: "the log can be read again",
    Part.POOL: "the pool answers again",
    Part.RECORDING: "the recording can be written again",
    Part.STATE: "the state file can be written again",
}


class Monitor:
    """One thread gives it updates while others ask for its vitals."""

    def __init__(
        self,
        state: Path,
        recording: Path | None,
        parts: Collection[Part],
        say: Callable[[str], object],
    ) -> None:
        self._state = state
        self._recording = recording
        self._say = say
        self._saved = load_tally(state)
        self._tally = self._saved or Tally()
        self.left_off: LeftOff = self._tally  # by the run before
        self._has_a_pool = Part.POOL in parts
        self._troubles = Troubles(self._tally.troubles, self._has_a_pool)
        self._news: list[str] = []  # held back while its cycles may prove to be old
        self._problems: dict[Part, str | None] = dict.fromkeys(parts)
        self._is_first_run = self._saved is None
        self._has_caught_up = False
        self._latest: Explained | None = None
        self._updated = self._got_a_cycle = time.monotonic()
        self._next_save = 0.0
        self._lock = Lock()

    def take(self, update: Update) -> None:
        with self._lock:
            self._updated = time.monotonic()
            for explained in update.settled:
                self._take_cycle(explained, update.status.alarm)
            self._take_status(update.status)
            troubles = self._troubles.active
            is_urgent = troubles != self._tally.troubles  # or a restart would say it again
            self._tally = replace(self._tally, troubles=troubles)
        if is_urgent or time.monotonic() >= self._next_save:
            self.save()

    def save(self) -> None:
        tally = self._tally
        if tally == self._saved or not self._has_caught_up:
            return
        self._next_save = time.monotonic() + _SAVE_EVERY
        try:
            save_tally(tally, self._state)
        except NegotopError as error:
            self._note(Part.STATE, f"{error}; a restart may repeat what was said")
        else:
            self._saved = tally
            self._note(Part.STATE, None)

    def vitals(self) -> Vitals:
        with self._lock:
            tally, latest, has_caught_up = self._tally, self._latest, self._has_caught_up
            parts = {part: not problem for part, problem in self._problems.items()}
        if time.monotonic() - self._updated > _STUCK:
            parts[Part.LOG] = False
        vitals = Vitals(parts=parts, recording_bytes=self._recording_bytes())
        if not has_caught_up:
            return vitals
        age = age_of(latest.cycle.last_moment) if latest else None
        vitals = replace(vitals, tally=tally, cycle_age=None if age is None else max(0, age))
        if not latest or not latest.cycle.complete or time.monotonic() - self._got_a_cycle > LONG:
            return vitals
        pool = pool_standing(latest)
        return replace(
            vitals,
            latest=latest,
            counts_waiting=pool.waiting is not None or latest.cycle.capacity is not None,
            waiting_is_exact=pool.waiting_exact,
        )

    def _take_cycle(self, explained: Explained, alarm: Finding | None) -> None:
        self._latest, self._got_a_cycle = explained, time.monotonic()
        if is_among_the_last(explained.cycle, self.left_off):
            if not self._has_caught_up:
                self._forget_what_was_reread()
            return
        self._tally = _with_cycle(self._tally, explained)
        when = stamp(explained.cycle.start)
        self._news += [
            f"changed (cycle {when}): {line}" for line in change_lines(explained.cycle.changes)
        ]
        if self._has_caught_up or not self._is_first_run:  # troubles long past are no news
            self._tell(self._troubles.after(explained, alarm), explained)

    def _forget_what_was_reread(self) -> None:
        """The run before has counted and told all that has been read so far."""
        self._tally = self._saved or Tally()
        self._troubles = Troubles(self._tally.troubles, self._has_a_pool)
        self._news.clear()

    def _take_status(self, status: Status) -> None:
        self._note(Part.LOG, status.problem)
        self._note(Part.POOL, status.pool_problem)
        self._note(Part.RECORDING, status.recording_problem)
        had_caught_up = self._has_caught_up
        if not status.behind and not had_caught_up:
            self._catch_up()
        if status.alarm:
            begun = self._troubles.begin([status.alarm])
            self._tell(begun, None)
            # Jobs go on ending while none is matched, so a live pool is soon another one.
            had_a_live_pool = self._latest and self._latest.cycle.pool_age is not None
            if (begun and had_caught_up) or had_a_live_pool:
                self._got_a_cycle = -inf

    def _catch_up(self) -> None:
        self._has_caught_up = True
        self._say_the_news()
        if self._is_first_run and self._latest:
            self._tell(self._troubles.after(self._latest), self._latest)

    def _tell(self, turnings: list[Turning], explained: Explained | None) -> None:
        when = f" (cycle {stamp(explained.cycle.start)})" if explained else ""
        for trouble, finding in turnings:
            what = " ".join(filter(None, (trouble.code, trouble.subject)))
            if finding:
                self._news.append(f"{trouble.level} began: {what}{when}: {finding.text}")
            else:
                self._news.append(f"{trouble.level} cleared: {what}{when}")
        if self._has_caught_up:
            self._say_the_news()

    def _say_the_news(self) -> None:
        for line in self._news:
            self._say(line)
        self._news.clear()

    def _note(self, part: Part, problem: str | None) -> None:
        if part not in self._problems:
            return
        before, self._problems[part] = self._problems[part], problem
        if bool(problem) != bool(before):
            self._say(problem or _WORKS_AGAIN[part])

    def _recording_bytes(self) -> int | None:
        with suppress(OSError):
            return self._recording.stat().st_size if self._recording else None
        return None


def _with_cycle(tally: Tally, explained: Explained) -> Tally:
    cycle = explained.cycle
    return replace(
        tally,
        **asdict(moved_past(cycle, tally)),
        cycles=dict(Counter(tally.cycles) + Counter([cycle.state])),
        matches=tally.matches + (cycle.total_matches or 0),
        preemptions=tally.preemptions + sum(1 for match in cycle.matches if match.preempted),
        rejections=dict(Counter(tally.rejections) + rejections_by_cause(explained)),
        changes=dict(Counter(tally.changes) + Counter(each.kind for each in cycle.changes)),
        expected_starts=tally.expected_starts + cycle.expected_starts,
    )
