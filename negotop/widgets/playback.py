"""Which cycle is on the screen.

Live, replay and simulation share this one cursor over the history.
"""

from datetime import datetime

from negotop.model.codes import State
from negotop.pipeline.history import History
from negotop.pipeline.messages import Mode, Requests

SPEEDS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800)
_LONGEST_DWELL = 10.0  # seconds on the screen; an outage in the log need not be sat through
_SHORTEST_DWELL = 0.1
_USUAL_GAP = 60.0


class Playback:
    def __init__(self, history: History, requests: Requests, paused: bool) -> None:
        self._history = history
        self._requests = requests
        self._generation = history.generation
        self._unsettled: datetime | None = (
            None  # the start of the cycle shown, if its position may yet move
        )
        self.position = 0
        self.paused = paused
        self.speed = 30

    @property
    def live(self) -> bool:
        return self._history.status.mode is Mode.LIVE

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
            if position > 0 and self._has_only_just_begun(position):  # it would blank the screen
                position -= 1
        elif self._unsettled and self._start_at(position) != self._unsettled:
            position = history.find(self._unsettled)
        self._move(position)

    def _has_only_just_begun(self, position: int) -> bool:
        cycle = self._history.at(position).cycle
        return cycle.state is State.RUNNING and not cycle.turns

    def _start_at(self, position: int) -> datetime | None:
        return self._history.point(position).start if position < len(self._history) else None

    def go(self, position: int) -> None:
        self.paused = True
        self._move(position)

    def toggle(self) -> None:
        self.paused = not self.paused
        if not self.paused and not self.live and self.at_end and self._history.status.ended:
            self._move(0)

    def change_speed(self, steps: int) -> None:
        place = SPEEDS.index(self.speed) + steps
        if 0 <= place < len(SPEEDS):
            self.speed = SPEEDS[place]

    def next_move(self) -> tuple[float, int] | None:
        """While playing: after how many seconds to go on, and by how many cycles."""
        if self.paused or self.live or self.at_end:
            return None
        now, following = self._start_at(self.position), self._start_at(self.position + 1)
        gap = _USUAL_GAP
        if now and following and following > now:
            gap = (following - now).total_seconds()
        dwell = min(gap / self.speed, _LONGEST_DWELL)
        if dwell >= _SHORTEST_DWELL:
            return dwell, 1
        return _SHORTEST_DWELL, round(_SHORTEST_DWELL / max(dwell, 1e-4))

    def advance(self, cycles: int) -> None:
        self._move(self.position + cycles)
        self.paused = self.at_end and self._history.status.ended

    def _move(self, position: int) -> None:
        history = self._history
        with history.lock:
            self.position = max(0, min(position, len(history) - 1))
            self._requests.wanted = self.position
            may_move = not history.keeps_its_place(self.position)
            self._unsettled = self._start_at(self.position) if may_move else None
