"""One submitter or group: its figures over time, and every turn that it had in this cycle."""

from collections.abc import Iterator, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.strip import Strip
from textual.widgets import Footer

from negotop.model import Cycle, Standing, Turn
from negotop.pipeline.history import History, Sample
from negotop.widgets.canvas import Canvas, Ink, Line
from negotop.widgets.charts import plot
from negotop.widgets.prose import Paragraph, Prose
from negotop.widgets.screens.overlay import Overlay
from negotop.widgets.submitters import QUERIED, members_of
from negotop.widgets.table import Column, Table
from negotop.widgets.why import explanation
from negotop.words import UNKNOWN, clock, count, number, percent, short

_PLOTTED = 120  # cycles
_STOPS = {
    "limit": "reached its limit",
    "no-share": "skipped: no share left",
    "ceiling": "at its ceiling",
    "deadline": "out of time",
    "error": "schedd error",
    "no-jobs": "no idle jobs",
    "opted-out": "asked to be skipped",
}


def _ending(turn: Turn) -> str:
    if turn.stop or turn.rank_only:
        return _STOPS[turn.stop or "limit"]
    return {True: "kept for next spin", False: "no more turns", None: UNKNOWN}[turn.stayed]


def _figure(field: str, width: int, spare: int = 0) -> Column[Turn]:
    show = percent if field == "share" else number

    def cell(turn: Turn) -> str:
        return show(getattr(turn, field)) + QUERIED * (field in turn.queried)

    return Column(field, width, cell, lambda turn: getattr(turn, field), right=True, spare=spare)


_COLUMNS: list[Column[Turn]] = [
    Column("submitter", 10, lambda turn: short(turn.submitter), lambda turn: turn.submitter, grow=20, spare=2),
    Column("pass", 8, lambda turn: turn.group or "", lambda turn: turn.group, grow=10, spare=1),
    _figure("spin", 4),
    _figure("priority", 9),
    _figure("share", 7),
    _figure("usage", 6),
    _figure("limit", 6),
    _figure("tried", 5, spare=3),
    _figure("matched", 7),
    Column(" ending", 19, lambda turn: f" {_ending(turn)}", _ending, grow=6),
    Column("schedd", 16, lambda turn: Ink(turn.schedd or "", "dim"), lambda turn: turn.schedd, grow=20, spare=4),
]


class Plots(Canvas):
    def __init__(self) -> None:
        super().__init__(id="plots")
        self._samples: Sequence[Sample | None] = ()
        self._lines: list[Line] = []

    def show(self, samples: Sequence[Sample | None]) -> None:
        self._samples = samples
        self.on_resize()

    def on_resize(self) -> None:
        width, height = self.size.width // 3, max(1, self.size.height - 1)
        titles = ("priority", "matches", "in use")
        plots = [
            plot(title, [sample and sample[n] for sample in self._samples], width - 2, height, from_zero=n > 0)
            for n, title in enumerate(titles if self._samples else ())
        ]
        self._lines = []
        for y in range(height + 1):
            cells = [lines[y] if y < len(lines) else [] for lines in plots]
            self._lines.append([ink for c in cells for ink in (*c, Ink(" " * (width - sum(len(i.text) for i in c))))])
        self.refresh()

    def render_line(self, y: int) -> Strip:
        return self.strip(self._lines[y] if y < len(self._lines) else [])


class Details(Overlay):
    AUTO_FOCUS = "#turns"

    def __init__(self, history: History, position: int, cycle: Cycle, chosen: Standing) -> None:
        super().__init__()
        self._history, self._position, self._cycle, self._chosen = history, position, cycle, chosen

    def compose(self) -> ComposeResult:
        yield Plots()
        yield Table(_COLUMNS, key=id, id="turns")
        yield Prose([*explanation(self._cycle, self._chosen, self._history.status), *self._clauses()], id="story")
        yield Footer()

    def on_mount(self) -> None:
        cycle, members = self._cycle, members_of(self._cycle, self._chosen)
        turns = self.query_one("#turns", Table)
        turns.set_title(f"Turns in the cycle at {clock(cycle.start)}")
        turns.show([turn for turn in cycle.turns if members is None or turn.submitter in members], "None.")
        self.query_one(Prose).set_title("Why")
        first = max(0, self._position + 1 - _PLOTTED)
        self.query_one(Plots).set_title(f"{self._chosen.name}, over {count(self._position + 1 - first, 'cycle')}")
        self.run_worker(partial(self._load, first), thread=True, exit_on_error=False)

    def _load(self, first: int) -> None:
        samples = [self._history.sample(n, self._chosen.name) for n in range(first, self._position + 1)]
        self.app.call_from_thread(self.query_one(Plots).show, samples)

    def _clauses(self) -> Iterator[Paragraph]:
        for diagnosis in self._cycle.diagnoses:
            if diagnosis.submitter == self._chosen.name and diagnosis.clauses:
                yield Paragraph(
                    f"Job {diagnosis.job}: how many of the {diagnosis.slots:,} slots pass each clause", "strong"
                )
                yield from (Paragraph(text, lead=Ink(f"{slots:>7,}  ", "accent")) for text, slots in diagnosis.clauses)
