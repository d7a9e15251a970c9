"""Tells from a log, and from the time, whether the negotiator's cycles have stopped."""

import time

from msgspec.structs import replace

from negotop.diagnose.examination import is_only_unlisted
from negotop.diagnose.findings.cycle_rules import absent, exited, patience_for, stopped
from negotop.diagnose.timing import LONG
from negotop.inputs.logs import Log
from negotop.model.clock import seconds_between
from negotop.model.concluded import Finding
from negotop.model.observed import Cycle
from negotop.moments import age_of, epoch_seconds
from negotop.pipeline.sources.enricher import PoolSource

_RECENT = 3600  # seconds; a log that ended longer ago is a copy, and says nothing of the present
_ONLY_STAMPS = "Only its own stamps date the log: if they are in another time zone, set TZ."
_NEWER_FILE = "The file is newer than its last line: if that is in another time zone, set TZ."


class StallCheck:
    def __init__(self, log: Log, pool: PoolSource | None, follow: bool, is_current: bool) -> None:
        """`is_current`: the negotiator should be writing to the log now."""
        self.latest: Cycle | None = None
        self._log = log
        self._pool = pool
        self._follow = follow
        self._is_current = is_current
        self._whole: Cycle | None = None  # the latest that was seen to end
        self._ended_at: float | None = None  # when it did, on this machine's clock
        self._settings: dict[str, str] = {}  # the pool's, which a dead negotiator cannot repeat
        self._has_stopped = False

    def note(self, cycles: list[Cycle]) -> None:
        for cycle in cycles:
            self.latest = cycle
            # A negotiator that crashes in every cycle is no better than one that is down.
            if cycle.outdates(self._whole):
                self._whole, self._ended_at, self._has_stopped = cycle, None, False

    def alarm(self) -> Finding | None:
        if not self.latest or not self._whole:
            return None
        if self._log.has_exited and (self._is_current or self._is_recent(self.latest)):
            return exited(self.latest)
        if not self._is_current or self._log.stream.problem:
            return None
        analyst = self._pool.analyst if self._pool else None
        pool = analyst.pool if analyst and not self._follow else None
        if pool and pool.negotiator_trouble and not is_only_unlisted(self.latest, pool):
            return absent(pool.negotiator_trouble)
        return self._silence(self._whole)

    def _silence(self, whole: Cycle) -> Finding | None:
        reading = self._pool.reading if self._pool else None
        self._settings |= reading.settings if reading else {}
        if not self._ended_at and self._log.at_end:
            self._ended_at = self._end_of(whole)
        if not self._ended_at:
            return None
        whole = replace(whole, settings={**whole.settings, **self._settings})
        finding = stopped(whole, time.time() - self._ended_at, patience_for(self._settings))
        if finding and not self._has_stopped:
            self._has_stopped = self._log.at_end and not self._is_working()
        if not finding or not self._has_stopped:
            return None
        doubt = self._doubt_about_the_zone()
        return replace(finding, text=f"{finding.text} {doubt}") if doubt else finding

    def _doubt_about_the_zone(self) -> str | None:
        written, stamped = self._log.stream.written, epoch_seconds(self._log.reached())
        if not written:
            return _ONLY_STAMPS
        if self._follow or stamped is None:
            return None
        return _NEWER_FILE if time.time() - written < LONG < written - stamped else None

    def _end_of(self, cycle: Cycle) -> float | None:
        """A followed log may be in another zone, so its times count only against each other."""
        end = cycle.last_moment
        if not self._follow:
            return epoch_seconds(end)
        last, written = self._log.reached(), self._log.written()
        if written is None:
            return None
        # Anyone who asks the negotiator a question makes it write, even if its cycles have stopped.
        lines_go_on = seconds_between(end, last) if last and end else 0
        return written - max(0, lines_go_on)

    def _is_working(self) -> bool:
        """Whether a long cycle is under way, and still writes."""
        if self._follow:
            is_in_a_cycle = self._log.is_in_a_cycle
            written = self._log.written()
        else:
            is_in_a_cycle = self.latest is not self._whole
            written = epoch_seconds(self._log.reached())
        return is_in_a_cycle and written is not None and time.time() - written < LONG

    @staticmethod
    def _is_recent(cycle: Cycle) -> bool:
        age = age_of(cycle.last_moment)
        return age is not None and 0 <= age <= _RECENT
