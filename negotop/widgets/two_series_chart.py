"""Two lines of cores over time: one as columns, the other as a line across them."""

from collections.abc import Sequence
from datetime import datetime

from textual.strip import Strip

from negotop.readable import number
from negotop.widgets.canvas import Canvas, Ink, Line
from negotop.widgets.charts import BLOCKS

Values = Sequence[float | None]
_LINE = "─"
_NEARLY = 0.97


class TwoSeriesChart(Canvas):
    def __init__(self, solid: str, line: str) -> None:
        """The two are what the legend calls them."""
        super().__init__(id="chart")
        self._legend = [Ink(f"█ {solid}", "accent"), Ink(f"  {_LINE} {line}", "warning")]
        self._values: tuple[Values, Values] = ((), ())
        self._times = ("", "")
        self._lines: list[Line] = []

    def show(self, solid: Values, line: Values, since: datetime, until: datetime) -> None:
        form = "%H:%M" if since.date() == until.date() else "%m-%d %H:%M"
        self._values, self._times = (solid, line), (f"{since:{form}}", f"{until:{form}}")
        self.on_resize()

    def on_resize(self) -> None:
        self._lines = self._drawn(self.size.width - 1, self.size.height - 1)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        return self.strip(self._lines[y] if y < len(self._lines) else [])

    def _drawn(self, width: int, height: int) -> list[Line]:
        top = max(filter(None, (*self._values[0], *self._values[1])), default=0)
        if not top or height < 1 or width < 20:
            return []
        labels = {0: "0", height - 1: number(round(top) or top)}
        margin = max(map(len, labels.values()))
        room = width - margin - 2
        solid, line = (_resampled(values, room) for values in self._values)
        lines = []
        for level in reversed(range(height)):
            cells = (
                _cell(level, *(None if each is None else each / top * height for each in pair))
                for pair in zip(solid, line, strict=True)
            )
            lines.append([Ink(f"{labels.get(level, ''):>{margin}} │", "dim"), *cells])
        first, last = self._times
        gap = max(2, room - len(first) - len(last) - sum(len(ink.text) for ink in self._legend))
        before = Ink(f"{' ' * (margin + 2)}{first}{' ' * (gap // 2)}", "dim")
        return [*lines, [before, *self._legend, Ink(f"{' ' * (gap - gap // 2)}{last}", "dim")]]


def _cell(level: int, solid: float | None, line: float | None) -> Ink:
    """The heights are in rows."""
    if line and level < line <= level + 1:
        is_covered = (solid or 0) >= min(line * _NEARLY, level + 0.5)
        return Ink(_LINE, "crossing" if is_covered else "warning")
    if solid is None:
        return Ink(" " if level else "·", "dim")
    return Ink(BLOCKS[min(8, max(0, round((solid - level) * 8)))], "accent")


def _resampled(values: Values, width: int) -> list[float | None]:
    columns: list[float | None] = []
    for column in range(width):
        first = column * len(values) // width
        last = max(first + 1, (column + 1) * len(values) // width)
        known = [each for each in values[first:last] if each is not None]
        columns.append(sum(known) / len(known) if known else None)
    return columns
