"""How a cycle stands in time to the one before it."""

from datetime import datetime
from functools import cached_property

from negotop.model.codes import State
from negotop.model.concluded import Memory
from negotop.model.observed import Cycle

USUAL_INTERVAL = 60
LONG = 10 * USUAL_INTERVAL
_HOUR = 3600


class Timing:
    def __init__(self, cycle: Cycle, memory: Memory, interval: float | None) -> None:
        self._cycle = cycle
        self._memory = memory
        self.interval = interval  # NEGOTIATOR_INTERVAL, if it is known

    @cached_property
    def gap(self) -> float | None:
        """The seconds of log that negotop missed before this cycle, if a cycle fits in them."""
        if not self._cycle.follows_break:
            return None
        seconds = self._since(self._memory.end or self._memory.start)
        usual = self.interval or max(self._memory.pauses, default=USUAL_INTERVAL)
        return seconds if seconds and seconds > 1.5 * usual + 2 else None

    @cached_property
    def pause(self) -> float | None:
        """Seconds from the end of the cycle before to the start of this one, if both were seen."""
        if self.gap or self._cycle.state is State.PARTIAL:
            return None
        return self._since(self._memory.end)

    @cached_property
    def period(self) -> float | None:
        """Seconds from the start of the cycle before to the start of this one."""
        return self._since(self._memory.start)

    def _since(self, moment: datetime | None) -> float | None:
        start = self._cycle.start
        if start is None or moment is None:
            return None
        seconds = (start - moment).total_seconds()
        if seconds < 0 and self._cycle.fold:
            return seconds + _HOUR
        if self._is_summer_time(start, seconds):
            return seconds - _HOUR
        return seconds

    def _is_summer_time(self, start: datetime, seconds: float) -> bool:
        """Log times are local, so when the clocks go forward a pause looks an hour longer."""
        in_the_night = start.weekday() >= 4 and start.hour <= 4
        in_spring = start.month in (3, 4, 9, 10)
        usual = self._memory.pauses[-1] if self._memory.pauses else 0
        return in_the_night and in_spring and _HOUR <= seconds < _HOUR + LONG and usual < LONG
