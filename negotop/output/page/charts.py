"""Where the marks of a chart go. The template draws them.

Places are percentages of the chart's width and height, so that it fits any width with its text
left at one size.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from math import floor, log10
from typing import NamedTuple

from negotop.model.names import WHOLE_POOL
from negotop.model.page import Stretch, row_called
from negotop.readable import number

_MOST_LEVELS, _MOST_TIMES = 4, 8
_DAY = timedelta(days=1)
_TICKS = [
    *(timedelta(seconds=n) for n in (5, 15, 30)),
    *(timedelta(minutes=n) for n in (1, 2, 5, 10, 15, 30)),
    *(timedelta(hours=n) for n in (1, 2, 3, 6, 12)),
    *(n * _DAY for n in (1, 2, 7, 14, 28, 91, 364, 3640)),
]
_KNOWN = 0.5  # of a step, for its mean to stand for all of it
_EDGE = 3  # percent; a label nearer than that to the end would stick out


class Label(NamedTuple):
    place: float
    text: str
    is_minor: bool = False  # so it is left out where there is little room


class _Step(NamedTuple):
    left: float
    right: float
    cores: float | None


class TimeChart(NamedTuple):
    """The lines and areas are SVG paths; one that has nothing to show is empty."""

    levels: list[Label]
    times: list[Label]
    marks: list[Label]
    used: str
    due_area: str  # for the whole pool, what it had
    due_line: str
    before: str
    unknown: str


def time_chart(
    name: str, now: Stretch, before: Stretch | None, marks: Sequence[tuple[datetime, str]]
) -> TimeChart:
    used = _steps(now, name, "used")
    due = _steps(now, name, "offered" if name == WHOLE_POOL else "due")
    earlier = _steps(before, name, "used") if before else []
    levels = _levels(max(step.cores or 0 for step in (*used, *due, *earlier)))
    top, place = levels[-1], _placer(now)
    gaps = [step._replace(cores=top if step.cores is None else None) for step in used]
    # Where the use is unknown, nothing is shown as lacking.
    against = [own if own.cores is None else step for step, own in zip(due, used, strict=False)]
    return TimeChart(
        levels=[Label(_height(level, top), number(level)) for level in levels],
        times=list(_times(now)),
        marks=_apart([Label(place(moment), text) for moment, text in marks]),
        used=_path(used, top, is_area=True),
        due_area=_path(against, top, is_area=True),
        due_line=_path(due, top),
        before=_path(earlier, top),
        unknown=_path(gaps, top, is_area=True),
    )


def _placer(stretch: Stretch) -> Callable[[datetime], float]:
    first, last = stretch.whole.since.timestamp(), stretch.whole.until.timestamp()
    return lambda moment: round(100 * (moment.timestamp() - first) / (last - first), 2)


def _steps(stretch: Stretch, name: str, field: str) -> list[_Step]:
    place = _placer(stretch)
    steps = []
    for since, until, rows in stretch.steps:
        row = row_called(name, rows)
        cores = row.mean(field) if row and row.covered >= _KNOWN else None
        steps.append(_Step(place(since), place(until), cores))
    if field == "due" and not any(step.cores for step in steps):
        return []
    return steps


def _levels(most: float) -> list[float]:
    """Round numbers, from 0 to the first that is at least `most`."""
    most = round(most, 6) or 1
    unit = 10.0 ** floor(log10(most / _MOST_LEVELS))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n * _MOST_LEVELS >= most)
    return [step * n for n in range(_MOST_LEVELS + 1) if step * (n - 1) < most]


def _height(cores: float, top: float) -> float:
    return round(100 * (1 - cores / top), 2)


def _path(steps: Sequence[_Step], top: float, is_area: bool = False) -> str:
    """A staircase, which breaks off where the figure is unknown."""
    pieces = []
    for is_known, alike in groupby(steps, lambda step: step.cores is not None):
        run = list(alike)
        if is_known:
            stairs = "".join(f"V{_height(step.cores or 0, top)}H{step.right}" for step in run)
            first = 100 if is_area else _height(run[0].cores or 0, top)
            pieces.append(f"M{run[0].left},{first}{stairs}{'V100Z' * is_area}")
    return "".join(pieces)


def _times(stretch: Stretch) -> Iterator[Label]:
    since, until, place = stretch.whole.since, stretch.whole.until, _placer(stretch)
    tick = next((each for each in _TICKS if (until - since) / each <= _MOST_TIMES), _TICKS[-1])
    moment = since + (datetime.min - since) % tick
    while moment <= until:
        if place(moment) <= 100 - _EDGE:
            yield Label(
                place(moment), _time_label(moment, tick), (moment - datetime.min) // tick % 2 == 1
            )
        moment += tick


def _time_label(moment: datetime, tick: timedelta) -> str:
    if tick > 28 * _DAY:
        return f"{moment:%Y-%m-%d}"
    if tick < timedelta(minutes=1):
        return f"{moment:%H:%M:%S}"
    return f"{moment:%H:%M}" if moment.hour or moment.minute else f"{moment:%b} {moment.day}"


def _apart(marks: list[Label]) -> list[Label]:
    """One that would cover the one before keeps its line, and loses its text."""
    shown, last = [], -100.0
    for mark in marks:
        has_room = mark.place - last >= _EDGE
        shown.append(mark if has_room else mark._replace(text=""))
        last = mark.place if has_room else last
    return shown


class Bar(NamedTuple):
    label: str
    detail: str
    figure: str
    length: float
    behind: float = 0  # the length of a paler bar


def to_scale(bars: Sequence[Bar], longest: float | None = None) -> list[Bar]:
    """From amounts to percentages of the `longest`, which by default is the longest bar."""
    most = longest or max((max(bar.length, bar.behind) for bar in bars), default=0) or 1
    return [
        bar._replace(
            length=round(min(100, 100 * bar.length / most), 2),
            behind=round(min(100, 100 * bar.behind / most), 2),
        )
        for bar in bars
    ]
