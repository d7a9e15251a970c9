"""The pool's cores, machine by machine, each marked with what it is doing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import ceil

from textual.strip import Strip

from negotop.model.capacity import Capacity, Machine
from negotop.model.codes import Idle
from negotop.readable import count, number
from negotop.widgets.canvas import Canvas, Ink, Line
from negotop.widgets.charts import shares
from negotop.words.cores import idle_label

SIGNS: dict[Idle | None, Ink] = {
    None: Ink("■", "accent"),
    Idle.DRAINING: Ink("D", "warning"),
    Idle.OFFLINE: Ink("O", "dim"),
    Idle.BROKEN: Ink("X", "fault"),
    Idle.EXCLUDED: Ink("E", "dim"),
    Idle.BETWEEN_JOBS: Ink("~", "accent"),
    Idle.STRANDED: Ink("S", "warning"),
    Idle.FRAGMENTED: Ink("F", "warning"),
    Idle.RESERVED: Ink("R", "warning"),
    Idle.HELD_BACK: Ink("H", "warning"),
    Idle.NEXT_CYCLE: Ink("+", "good"),
    Idle.NOT_STARTING: Ink("!", "warning"),
    Idle.UNWANTED: Ink("·", "dim"),
    Idle.UNKNOWN: Ink("?", "dim"),
}


def cores_by_cause(machines: Iterable[Machine]) -> Counter[Idle | None]:
    cores: Counter[Idle | None] = Counter()
    for portion in (portion for machine in machines for portion in machine.portions):
        cores[portion.cause] += round(portion.cores)
    return cores


def strip_of(cores: Counter[Idle | None], width: int) -> Line:
    causes = [cause for cause in SIGNS if cores[cause]]
    cells = shares([cores[cause] for cause in causes], width)
    return [
        Ink(SIGNS[cause].text * n, SIGNS[cause].tone)
        for cause, n in zip(causes, cells, strict=True)
    ]


class PoolMap(Canvas):
    def __init__(self) -> None:
        super().__init__(id="map")
        self._capacity: Capacity | None = None
        self._lines: list[Line] = []

    def show(self, capacity: Capacity | None) -> None:
        self._capacity = capacity
        self.on_resize()

    def on_resize(self) -> None:
        width, capacity = max(20, self.size.width - 1), self._capacity
        self._lines = []
        if capacity:
            rows = max(1, self.screen.size.height // 8)
            pieces, gap, scale = _pieces(capacity.machines, width, rows)
            legend = [*_legend(capacity), [Ink(f"(a sign is {scale})", "dim")]]
            self._lines = [*_flow(pieces, width, gap), *_flow(legend, width, "   ")]
        self.styles.height = len(self._lines) + self.gutter.height
        self.refresh()

    def render_line(self, y: int) -> Strip:
        return self.strip(self._lines[y] if y < len(self._lines) else [])


def _pieces(machines: Sequence[Machine], width: int, rows: int) -> tuple[list[Line], str, str]:
    """Also what goes between two pieces, and what one sign stands for."""
    room = width * rows
    if 3 * len(machines) > room:  # too many to tell apart, so the cores are sorted by cause
        by_cause = cores_by_cause(machines)
        signs = [[Ink(sign, ink.tone)] for ink in strip_of(by_cause, room) for sign in ink.text]
        return signs, "", f"about {count(max(1, round(by_cause.total() / room)), 'core')}"
    cores = [machine.cores for machine in machines]
    each = max(
        1, ceil(sum(cores) / (room - 2 * len(machines))), ceil(max(cores, default=0) / width)
    )
    strips = [strip_of(cores_by_cause([one]), ceil(one.cores / each)) for one in machines]
    return strips, " ", count(each, "core")


def _legend(capacity: Capacity) -> Iterator[Line]:
    yield [SIGNS[None], Ink(f" {number(capacity.cores.running)} running")]
    for cause, cores in sorted(capacity.cores.idle.items(), key=lambda pair: -pair[1]):
        yield [SIGNS[cause], Ink(f" {number(cores)} {idle_label(capacity, cause)}")]


def _flow(pieces: Iterable[Line], width: int, gap: str) -> list[Line]:
    lines: list[Line] = [[]]
    used = 0
    for piece in pieces:
        length = sum(len(ink.text) for ink in piece)
        if used and used + length > width:
            lines.append([])
            used = 0
        lines[-1] += [*piece, Ink(gap)]
        used += length + len(gap)
    return lines
