"""How a cycle stands in time to the one before it."""

from collections.abc import Mapping
from datetime import datetime
from functools import cached_property

from negotop.model.clock import seconds_between
from negotop.model.codes import State
from negotop.model.concluded import Memory
from negotop.model.observed import Cycle

USUAL_INTERVAL = 60
LONG = 10 * USUAL_INTERVAL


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
        seconds = self._since_the_end() if self._memory.end else self.period
        usual = self.interval or max(self._memory.pauses, default=USUAL_INTERVAL)
        return seconds if seconds and seconds > 1.5 * usual + 2 else None

    @cached_property
    def pause(self) -> float | None:
        """Seconds from the end of the cycle before to the start of this one, if both were seen."""
        if self.gap or self._cycle.state is State.PARTIAL:
            return None
        return self._since_the_end()

    @cached_property
    def period(self) -> float | None:
        """Seconds from the start of the cycle before to the start of this one."""
        return self._since(self._memory.start)

    def _since_the_end(self) -> float | None:
        began, ended = self._memory.start, self._memory.end
        seconds = self._since(ended)
        if seconds is None or self.period is None or not began or not ended:
            return seconds
        # If the clocks went forward during that cycle, only the period shows it.
        return min(seconds, self.period - (ended - began).total_seconds())

    def _since(self, moment: datetime | None) -> float | None:
        start = self._cycle.start
        if start is None or moment is None:
            return None
        return seconds_between(moment, start, self._cycle.fold)


def pause_set_by(settings: Mapping[str, str]) -> int | None:
    """The usual seconds between two cycles, if the knobs that pace them are known."""
    knobs = [settings.get(f"NEGOTIATOR_{name}", "") for name in ("INTERVAL", "CYCLE_DELAY")]
    return max(map(int, knobs)) if all(map(str.isdecimal, knobs)) else None
