"""A pane of wrapped text."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from textual.binding import Binding
from textual.geometry import Size
from textual.strip import Strip

from negotop.readable import printable
from negotop.widgets.canvas import Canvas, Ink, Line

_WIDEST = 150  # longer lines are hard to read


class Paragraph(NamedTuple):
    text: str
    tone: str = ""
    lead: Ink = Ink("")  # hangs to the left of the text
    aside: str = ""  # follows it, dimmed


class Prose(Canvas, can_focus=True):
    BINDINGS = [Binding("j", "scroll_down", show=False), Binding("k", "scroll_up", show=False)]

    def __init__(self, paragraphs: Sequence[Paragraph] = (), id: str | None = None) -> None:
        super().__init__(id=id)
        self._paragraphs = paragraphs
        self._lines: list[Line] = []

    def show(self, paragraphs: Sequence[Paragraph]) -> None:
        if paragraphs != self._paragraphs:
            self._paragraphs = paragraphs
            self.on_resize()

    @property
    def lines(self) -> int:
        return len(self._lines)

    def on_resize(self) -> None:
        width = min(max(self.size.width - 1, 20), _WIDEST)
        self._lines = [line for paragraph in self._paragraphs for line in _wrap(paragraph, width)]
        self.virtual_size = Size(0, len(self._lines))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        y += self.origin.y
        return self.strip(self._lines[y] if y < len(self._lines) else [])

    def as_text(self) -> str:
        return "\n".join(
            printable(f"{p.lead.text}{p.text} {p.aside}".rstrip()) for p in self._paragraphs
        )


def _wrap(paragraph: Paragraph, width: int) -> list[Line]:
    text, tone, lead, aside = paragraph
    room, indent = max(10, width - len(lead.text)), Ink(" " * len(lead.text))
    rows = textwrap.wrap(printable(text), room, break_on_hyphens=False) or [""]
    lines = [[indent if n else lead, Ink(row, tone)] for n, row in enumerate(rows)]
    if aside and len(rows[-1]) + 1 + len(aside) <= room:
        lines[-1].append(Ink(f" {aside}", "dim"))
    elif aside:
        lines.append([indent, Ink(aside, "dim")])
    return lines
