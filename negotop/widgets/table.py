"""The one table widget. It formats only the rows in view, so 20,000 cost no more than 20."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from negotop.readable import printable
from negotop.widgets.canvas import Canvas, Ink, Line, plain

Row = TypeVar("Row")


@dataclass(frozen=True, eq=False)
class Column(Generic[Row]):
    title: str
    width: int  # the least; columns that `grow` share what is left, up to that many more
    cell: Callable[[Row], str | Ink | Line]
    sort: Callable[[Row], Any] | None = None
    right: bool = False
    grow: int = 0
    spare: int = 0  # when room is short, the highest goes first; 0 never does


class Table(Canvas, Generic[Row], can_focus=True):
    BINDINGS = [
        Binding("up,k", "move(-1)", "previous row", show=False),
        Binding("down,j", "move(1)", "next row", show=False),
        Binding("pageup", "page(-1)", "page up", show=False),
        Binding("pagedown", "page(1)", "page down", show=False),
        Binding("home,g", "move(-1000000000)", "first row", show=False),
        Binding("end,G", "move(1000000000)", "last row", show=False),
        Binding("s", "sort", "sort by the next column (or click a heading)", show=False),
        Binding("S", "reverse", "reverse the order", show=False),
    ]

    class Moved(Message):
        """The cursor is on another row."""

    class Opened(Message):
        """A row was double-clicked."""

    def __init__(
        self, columns: Sequence[Column[Row]], key: Callable[[Row], Hashable], id: str | None = None
    ) -> None:
        super().__init__(id=id)
        self.columns = columns
        self.rows: Sequence[Row] = ()
        self.empty = ""
        self._key = key
        self._given: Sequence[Row] = ()
        self._cursor = 0
        self._wanted: Hashable = None  # the row that the user chose, even while it is absent
        self._sorted_by: Column[Row] | None = None
        self._reversed = False

    @property
    def current(self) -> Row | None:
        return self.rows[self._cursor] if self.rows else None

    def show(
        self, rows: Sequence[Row], empty: str = "", columns: Sequence[Column[Row]] | None = None
    ) -> None:
        drawn = len(self.rows)
        self._given, self.empty = rows, empty
        self.columns = columns or self.columns
        self.rows = self.in_order(rows)
        found = (n for n, row in enumerate(self.rows) if self._key(row) == self._wanted)
        self._cursor = 0 if self._wanted is None else next(found, 0)
        self.virtual_size = Size(0, max(1, len(self.rows)) + 1)
        self.refresh(
            Region(0, 0, self.size.width, min(max(drawn, len(self.rows), 1) + 1, self.size.height))
        )

    def in_order(self, rows: Sequence[Row]) -> Sequence[Row]:
        """Sort the rows. Unknown values go last, whichever the direction."""
        sort = self._sorted_by.sort if self._sorted_by else None
        if not sort:
            return rows[::-1] if self._reversed else rows
        known = sorted(
            (row for row in rows if sort(row) is not None), key=sort, reverse=self._reversed
        )
        return (
            known + [row for row in rows if sort(row) is None] if len(known) < len(rows) else known
        )

    @property
    def _layout(self) -> list[tuple[Column[Row], int]]:
        return _widths(tuple(self.columns), self.room - 1)  # less the scrollbar

    def render_line(self, y: int) -> Strip:
        if y == 0:
            arrow = "▾" if self._reversed else "▴"
            titles = (
                Ink(arrow * (c is self._sorted_by) + c.title, "heading") for c, _ in self._layout
            )
            return self.strip(self._fit([[title] for title in titles]))
        number = self.origin.y + y - 1
        if number >= len(self.rows):
            return self.strip([Ink(self.empty, "dim")] if y == 1 else [])
        chosen = number == self._cursor and (self.has_focus or self.has_class("-driver"))
        return self.strip(self._line(self.rows[number]), "cursor" if chosen else "")

    def _line(self, row: Row) -> Line:
        cells = (column.cell(row) for column, _ in self._layout)
        return self._fit(
            [[Ink(c)] if isinstance(c, str) else [c] if isinstance(c, Ink) else c for c in cells]
        )

    def _fit(self, cells: list[Line]) -> Line:
        line: Line = []
        for (column, width), cell in zip(self._layout, cells, strict=True):
            fitted = []
            for text, tone in cell:
                text = printable(text)
                if cell_len(text) > width:
                    text = set_cell_size(text, width - 1) + "…" if width else ""
                fitted.append(Ink(text, tone))
                width -= cell_len(text)
            line += (
                [Ink(" " * width), *fitted, Ink(" ")]
                if column.right
                else [*fitted, Ink(" " * (width + 1))]
            )
        return line

    def as_text(self) -> str:
        titles = self._fit([[Ink(column.title)] for column, _ in self._layout])
        return "\n".join(map(plain, [titles, *map(self._line, self.rows)]))

    def action_move(self, rows: int) -> None:
        if self.rows:
            self.refresh_line(self._cursor + 1)
            self._cursor = max(0, min(self._cursor + rows, len(self.rows) - 1))
            self._wanted = self._key(self.rows[self._cursor])
            self._reveal()
            self.post_message(self.Moved())

    def move_to(self, row: Row) -> None:
        self.action_move(self.rows.index(row) - self._cursor)

    def _reveal(self) -> None:
        top = min(max(self.scroll_offset.y, self._cursor - self.size.height + 2), self._cursor)
        if top != self.scroll_offset.y:
            self.scroll_to(y=top, animate=False, immediate=True)
        self.refresh_line(self._cursor + 1)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 2))

    def action_sort(self) -> None:
        choices = [None, *(column for column, _ in self._layout if column.sort)]
        place = choices.index(self._sorted_by) if self._sorted_by in choices else 0
        self._sort(choices[(place + 1) % len(choices)], False)

    def action_reverse(self) -> None:
        self._sort(self._sorted_by, not self._reversed)

    def _sort(self, column: Column[Row] | None, backwards: bool) -> None:
        self._sorted_by, self._reversed = column, backwards
        self.show(self._given, self.empty)
        self._reveal()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if not offset:
            return
        number = self.scroll_offset.y + offset.y - 1
        if offset.y == 0:
            edge = 0
            for column, width in self._layout:
                if column.sort and edge <= offset.x <= edge + width:
                    self._sort(column, column is self._sorted_by and not self._reversed)
                edge += width + 1
        elif number < len(self.rows):
            self.action_move(number - self._cursor)
            self.clicked(offset.x, event.chain)

    def clicked(self, x: int, times: int) -> None:
        if times == 2:
            self.post_message(self.Opened())


@lru_cache(maxsize=32)
def _widths(columns: tuple[Column[Any], ...], width: int) -> list[tuple[Column[Any], int]]:
    kept = list(columns)
    while sum(c.width + 1 for c in kept) > width + 1 and any(c.spare for c in kept):
        kept.remove(max(kept, key=lambda column: column.spare))
    left, wanted = max(0, width + 1 - sum(c.width + 1 for c in kept)), sum(c.grow for c in kept)
    part = min(1.0, left / wanted) if wanted else 0
    return [(column, column.width + int(column.grow * part)) for column in kept]
