"""Which cycle is on the screen. Live, replay and simulation share this one cursor over the history."""

from datetime import datetime

from negotop.pipeline.history import History

SPEEDS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800)
_LONGEST_DWELL = 10.0  # seconds on the screen; an outage in the log need not be sat through
_SHORTEST_DWELL = 0.1
_USUAL_GAP = 60.0


class Playback:
    def __init__(self, history: History, paused: bool = False) -> None:
        self._history = history
        self._generation = history.generation
        self._unsettled: datetime | None = None  # the start of the cycle shown, if its position may yet move
        self.position = 0
        self.paused = paused
        self.speed = 30

    @property
    def live(self) -> bool:
        return self._history.status.mode == "LIVE"

    @property
    def at_end(self) -> bool:
        return self.position >= len(self._history) - 1

    def sync(self) -> None:
        """Catch up with changes to the history. Call it with the history's lock held."""
        history = self._history
        position = self.position
        if self._generation != history.generation:
            self._generation, position = history.generation, 0
        elif self.live and not self.paused:
            position = len(history) - 1
            # A cycle that has only just begun would blank the screen.
            if position > 0 and (newest := history.cycle(position)).state == "running" and not newest.turns:
                position -= 1
        elif self._unsettled and (position >= len(history) or history.point(position).start != self._unsettled):
            position = history.find(self._unsettled)
        self._move(position)

    def go(self, position: int) -> None:
        self.paused = True
        self._move(position)

    def toggle(self) -> None:
        self.paused = not self.paused
        if not self.paused and not self.live and self.at_end and self._history.status.ended:
            self._move(0)

    def change_speed(self, steps: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)]

    def next_move(self) -> tuple[float, int] | None:
        """While playing: after how many seconds to go on, and by how many cycles."""
        if self.paused or self.live or self.at_end:
            return None
        now, following = (self._history.point(n).start for n in (self.position, self.position + 1))
        gap = (following - now).total_seconds() if now and following and following > now else _USUAL_GAP
        dwell = min(gap / self.speed, _LONGEST_DWELL)
        return max(dwell, _SHORTEST_DWELL), max(1, round(_SHORTEST_DWELL / max(dwell, 1e-4)))

    def advance(self, cycles: int) -> None:
        self._move(self.position + cycles)
        self.paused = self.at_end and self._history.status.ended

    def _move(self, position: int) -> None:
        history = self._history
        with history.lock:
            self.position = history.viewed = max(0, min(position, len(history) - 1))
            settled = history.is_settled(self.position) or not len(history)
            self._unsettled = None if settled else history.point(self.position).start
