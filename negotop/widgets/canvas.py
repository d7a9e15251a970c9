"""The base of every pane: only visible lines are drawn, and text is never read as markup."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.geometry import Offset, Region
from textual.scroll_view import ScrollView
from textual.strip import Strip

from negotop.readable import printable


class Ink(NamedTuple):
    text: str
    tone: str = ""  # one of Canvas's component classes


Line = list[Ink]
_TONE = attrgetter("tone")


class Canvas(ScrollView):
    COMPONENT_CLASSES = {
        "dim",
        "strong",
        "accent",
        "good",
        "warning",
        "fault",
        "heading",
        "cursor",
        "badge",
        "mark",
        "crossing",
    }
    room, origin = 0, Offset()  # the width and the scroll offset, as of the last drawing

    def on_mount(self) -> None:
        self._tones: dict[str, Style] = {}

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual works these out afresh each time they are asked for, which is too dear for every
        # line.
        self.room, self.origin = self.size.width, self.scroll_offset
        return super().render_lines(crop)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._tones = {}

    def tone(self, name: str) -> Style:
        if name not in self._tones:
            style = self.get_component_rich_style(name) if name else self.rich_style
            # Only these paint a background, so that the others can lie on the cursor.
            painted = name in ("", "cursor", "badge", "mark", "crossing")
            self._tones[name] = style if painted else Style(color=style.color, bold=style.bold)
        return self._tones[name]

    def strip(self, line: Iterable[Ink], ground: str = "") -> Strip:
        base = self.tone(ground)
        runs = ((tone, "".join([ink.text for ink in inks])) for tone, inks in groupby(line, _TONE))
        segments = [
            Segment(printable(text), base + self.tone(tone) if tone else base)
            for tone, text in runs
        ]
        if self.origin.x:
            return Strip(segments).crop_extend(self.origin.x, self.origin.x + self.room, base)
        return Strip(segments).adjust_cell_length(self.room, base)

    def set_title(self, title: str) -> None:
        if title != getattr(self, "_title", None):
            self._title = title
            self.border_title = Content(printable(title))


def plain(line: Iterable[Ink]) -> str:
    return printable("".join(ink.text for ink in line)).rstrip()
