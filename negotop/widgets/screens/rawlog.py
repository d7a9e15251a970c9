"""The log's own lines for a cycle, with a finding's evidence picked out."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import Size
from textual.strip import Strip
from textual.widgets import Footer

from negotop.diagnose.selection import members_of
from negotop.model.codes import Origin
from negotop.model.concluded import Explained, Standing
from negotop.readable import clock, count, printable, squeeze
from negotop.widgets.canvas import Canvas, Ink
from negotop.widgets.screens.overlay import Overlay

_WIDEST = 2000
_TONES = (
    ("Rejected ", "warning"),
    ("Matched ", "good"),
    ("Negotiating with", "strong"),
    (" NEGOTIATION", "strong"),
)


class LogLines(Canvas, can_focus=True):
    BINDINGS = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
        Binding("g", "scroll_home", show=False),
        Binding("G", "scroll_end", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(id="log")
        self.lines: Sequence[str] = ()
        self.marked: Sequence[int] = ()

    def show(self, lines: Sequence[str], marked: Sequence[int]) -> None:
        self.lines, self.marked = lines, marked
        self.virtual_size = Size(min(_WIDEST, max(map(len, lines), default=0)) + 2, len(lines))
        self.scroll_to(y=0, animate=False, immediate=True)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        y += self.origin.y
        line = self.lines[y][:_WIDEST] if y < len(self.lines) else ""
        if y in self.marked:
            return self.strip([Ink("▶ ", "accent"), Ink(line, "strong")], "cursor")
        return self.strip(
            [Ink("  "), Ink(line, next((tone for sign, tone in _TONES if sign in line), ""))]
        )

    def as_text(self) -> str:
        return "\n".join(map(printable, [self.lines[n] for n in self.marked] or self.lines))


class RawLog(Overlay):
    BINDINGS = [
        Binding("a", "toggle_all", "whole cycle / selection"),
        Binding("n", "next_evidence", "next evidence"),
    ]

    def __init__(
        self, explained: Explained, chosen: Standing, evidence: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self._cycle = explained.cycle
        self._chosen = chosen
        self._evidence = evidence
        self._members = members_of(explained, chosen)
        self._whole = bool(evidence) or self._members is None
        self._visited = -1

    def compose(self) -> ComposeResult:
        yield LogLines()
        yield Footer(compact=True)

    def fill(self) -> None:
        self._show_lines()
        self.call_after_refresh(self.action_next_evidence)

    def _show_lines(self) -> None:
        cycle, name = self._cycle, self._chosen.name
        if self._whole or self._members is None:
            lines = cycle.text.split("\n")[1:]
        else:
            about = [
                line for group in cycle.groups if group.name == name for line in group.evidence
            ]
            turns = (turn for turn in cycle.turns if turn.submitter in self._members)
            lines = (
                about + "".join(cycle.text[turn.at : turn.until] for turn in turns).split("\n")[1:]
            )
        marked = _locate(lines, self._evidence)
        if not lines:
            lines = [
                "The log has no lines of its own."
                if cycle.origin is Origin.LOG
                else "This cycle comes from no log."
            ]
        pane = self.query_one(LogLines)
        pane.show(lines, marked)
        evidence = f", {count(len(marked), 'line')} of evidence" if self._evidence else ""
        whose = "" if self._whole else f", {name}"
        pane.set_title(f"Log of the cycle at {clock(cycle.start)}{whose}{evidence}")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"next_evidence": bool(self._evidence), "toggle_all": self._members is not None}.get(
            action, True
        )

    def action_toggle_all(self) -> None:
        self._whole = not self._whole
        self._show_lines()

    def action_next_evidence(self) -> None:
        pane = self.query_one(LogLines)
        if pane.marked:
            self._visited = (self._visited + 1) % len(pane.marked)
            pane.scroll_to(y=max(0, pane.marked[self._visited] - 2), animate=False)


def _locate(lines: Sequence[str], evidence: Sequence[str]) -> list[int]:
    """Identical lines recur within a second, so each is taken at its first place after the one
    before it.
    """
    endings = {line.rpartition(" ")[2] for line in evidence}
    candidates = {
        n: squeeze(line) for n, line in enumerate(lines) if any(end in line for end in endings)
    }
    found: list[int] = []
    for wanted in evidence:
        places = [n for n, line in candidates.items() if line.startswith(wanted)]
        found += ([n for n in places if found and n > found[-1]] or places)[:1]
    return sorted(set(found))
