"""The top of the screen: the source and its state, the pool's health, trends, and the timeline."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from negotop.model.codes import Origin
from negotop.model.observed import Cycle
from negotop.model.series import Point
from negotop.pipeline.messages import Mode, Status
from negotop.readable import MARKS, clip, clock, count, matches, number, span, stamp
from negotop.widgets.canvas import Canvas, Ink, Line
from negotop.widgets.charts import sparkline
from negotop.widgets.health import health_lines
from negotop.words.health import Health

TREND = 48  # cycles, at most
TALL = 32  # rows, from which the screen has room for more


class Overview(NamedTuple):
    status: Status
    paused: bool = False
    speed: int = 1
    cycle: Cycle | None = None
    submitters: int = 0
    position: int = 0
    length: int = 0
    total_matches: int = 0
    trend: Sequence[Point] = ()
    ends: tuple[Point, Point] | None = None
    changed: Sequence[int] = ()  # the positions of the cycles that show a change
    hint: str = ""
    health: Health | None = None


class Header(Canvas):
    class Sought(Message):
        def __init__(self, position: int) -> None:
            super().__init__()
            self.position = position

    def __init__(self, status: Status) -> None:
        super().__init__(id="header")
        self._view = Overview(status)
        self._age = ""
        self._track = range(0)
        self.lines = 4

    def on_mount(self) -> None:
        self.set_interval(1, self._tick)

    def show(self, view: Overview) -> None:
        self._view = view
        is_tall = self.screen.size.height >= TALL
        has_bar = bool(view.cycle and view.cycle.capacity)
        self.lines = 5 if is_tall and has_bar else 4
        self.styles.height = self.lines
        self.refresh()

    def _tick(self) -> None:
        if self._age != self._last_line():
            self.refresh(Region(0, 0, self.size.width, 1))

    def _last_line(self) -> str:
        status, cycle = self._view.status, self._view.cycle
        if status.last_line is None:
            return "no line yet" if status.mode is Mode.LIVE else ""
        what = "last cycle" if cycle and cycle.origin is Origin.COLLECTOR else "last line"
        return f"{what} {span(int(max(0, time.time() - status.last_line)))} ago"

    def render_line(self, y: int) -> Strip:
        if y in (0, self.lines - 1):
            return self.strip(self._timeline() if y else self._state())
        view, health = self._view, []
        if view.health and view.cycle:
            health = health_lines(view.health, view.cycle.capacity, self.size.width)
        if y <= len(health):
            return self.strip(health[y - 1])
        return self.strip(self._trends() if y == self.lines - 2 else [])

    def _state(self) -> Line:
        view, width = self._view, self.size.width
        mode = view.status.mode
        pace = "" if mode is Mode.LIVE else f" ▶ {view.speed}×"
        if view.paused:
            pace = " · PAUSED"
        self._age = self._last_line()
        left = [
            Ink("negotop " * (width >= 100), "strong"),
            Ink(f" {mode}{pace} ", "mark" if view.paused else "badge"),
        ]
        room = width - _width(left) - len(self._age) - 4
        middle = next(
            (
                text
                for text in _describe(view.cycle)
                if len(text) + min(len(view.status.source), 22) < room
            ),
            "",
        )
        left.append(Ink(" " + clip(view.status.source, max(4, room - len(middle))), "strong"))
        gap = max(2, width - _width(left) - len(middle) - len(self._age))
        first = gap // 2 if self._age else gap
        return [*left, Ink(" " * first + middle + " " * (gap - first)), Ink(self._age, "dim")]

    def _trends(self) -> Line:
        view, width = self._view, self.size.width
        if not view.cycle or not view.trend:
            return []
        series = [
            ("matches", number),
            ("rejections", number),
            ("waiting", number),
            ("duration", span),
        ]
        if view.cycle.origin is Origin.ENGINE:
            series.remove(("duration", span))
        elif width < 110:
            series.remove(("waiting", number))
        census = _census(view.cycle, view.submitters) if width >= 130 else ""
        length = min(TREND, max(4, (width - len(census)) // len(series) - 18))
        line: Line = []
        for name, show in series:
            values = [getattr(point, name) for point in view.trend]
            line += [
                Ink(f"{name} ", "dim"),
                Ink(sparkline(values, length), "accent"),
                Ink(f" {show(values[-1]):<6}  ", "strong"),
            ]
        return [*line, Ink(census.rjust(width - _width(line)), "dim")]

    def _timeline(self) -> Line:
        view, status = self._view, self._view.status
        self._track = range(0)
        age = view.cycle.pool_age if view.cycle else None
        if status.recording_problem:
            return self._warning(status.recording_problem)
        if status.source_problem:
            stale = f"pool values are {span(age)} old: " if age is not None and age > 10 else ""
            return self._warning(stale + status.source_problem)
        if view.hint or not view.ends:
            return [Ink(clip(view.hint, self.size.width), "dim")]
        first, last = (point.start for point in view.ends)
        show = (
            stamp
            if first and last and first.date() != last.date() and self.size.width >= 110
            else clock
        )
        tally = f"cycle {view.position + 1:,} of {view.length:,}"
        if view.cycle and view.cycle.origin is not Origin.COLLECTOR:
            tally += f" · {matches(view.total_matches)} in all"
        tail = f" {show(last)}  " + (
            tally if status.loading is None else f"reading history {status.loading:.0%}"
        )
        head = f"{show(first)} "
        length = max(3, self.size.width - len(head) - len(tail))
        self._track = range(len(head), len(head) + length)
        return [Ink(head, "dim"), *_track(view, length), Ink(tail, "dim")]

    def _warning(self, text: str) -> Line:
        return [Ink(clip(f"{MARKS['warning']} {text}", self.size.width), "warning")]

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y == self.lines - 1 and offset.x in self._track:
            part = (offset.x - self._track.start) / (len(self._track) - 1)
            marked = _marks(self._view, len(self._track)).get(offset.x - self._track.start)
            position = round(part * (self._view.length - 1)) if marked is None else marked
            self.post_message(self.Sought(position))


def _cell_of(position: int, view: Overview, length: int) -> int:
    return round((length - 1) * position / (view.length - 1)) if view.length > 1 else length - 1


def _marks(view: Overview, length: int) -> dict[int, int]:
    """By the cell of the timeline: the first cycle in it that shows a change."""
    return {_cell_of(position, view, length): position for position in reversed(view.changed)}


def _track(view: Overview, length: int) -> Line:
    done = _cell_of(view.position, view, length)
    cells = [Ink("─", "accent" if cell < done else "dim") for cell in range(length)]
    for cell in _marks(view, length):
        cells[cell] = Ink(MARKS["change"], "warning")
    cells[done] = Ink("●", "accent")
    return cells


def _width(line: Line) -> int:
    return sum(cell_len(ink.text) for ink in line)


def _describe(cycle: Cycle | None) -> list[str]:
    """The cycle in words, the fullest form first."""
    if not cycle:
        return []
    state = [] if cycle.complete else [cycle.state.value]
    took = [f"took {span(cycle.duration)}"] if cycle.duration is not None and cycle.complete else []
    spins = [count(cycle.spins, "spin")] if cycle.spins else []
    time_of_day = f"cycle {clock(cycle.start)}"
    forms = (
        [f"cycle {stamp(cycle.start)}", *state, *took, *spins],
        [time_of_day, *state, *took, *spins],
        [time_of_day, *state],
    )
    return [*map(", ".join, forms), clock(cycle.start)]


def _census(cycle: Cycle, submitters: int) -> str:
    text = count(submitters, "submitter")
    return text if cycle.slots is None else f"{count(cycle.slots, 'slot')}, {text}"
