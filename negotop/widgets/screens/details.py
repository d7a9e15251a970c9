"""One submitter or group: its figures over time, and every turn that it had in this cycle."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.strip import Strip
from textual.widgets import Footer

from negotop.diagnose.selection import members_of
from negotop.model.codes import Stop
from negotop.model.concluded import Explained, Standing
from negotop.model.observed import Turn
from negotop.model.series import Sample, Totals
from negotop.pipeline.history import History
from negotop.readable import UNKNOWN, clock, count, listing, matches, number, percent, short
from negotop.widgets.canvas import Canvas, Ink, Line
from negotop.widgets.charts import plot
from negotop.widgets.prose import Paragraph, Prose
from negotop.widgets.screens.overlay import Overlay
from negotop.widgets.table import Column, Table
from negotop.widgets.tickets import Tickets
from negotop.widgets.why import explanation

if TYPE_CHECKING:
    from negotop.whatif.experiments import Experimenter

_PLOTTED = 120  # cycles
_STOPS = {
    Stop.LIMIT: "reached its limit",
    Stop.NO_SHARE: "skipped: no share left",
    Stop.CEILING: "at its ceiling",
    Stop.DEADLINE: "out of time",
    Stop.ERROR: "schedd error",
    Stop.NO_JOBS: "no idle jobs",
    Stop.OPTED_OUT: "asked to be skipped",
}
_PLOTS = {"priority": "priority", "matches": "matched", "in use": "usage"}  # fields of a sample


def _ending(turn: Turn) -> str:
    if turn.stop or turn.rank_only:
        return _STOPS[turn.stop or Stop.LIMIT]
    return {True: "kept for next spin", False: "no more turns", None: UNKNOWN}[turn.stayed]


def _figure(field: str, width: int, spare: int = 0) -> Column[Turn]:
    show = percent if field == "share" else number

    def cell(turn: Turn) -> str:
        return show(getattr(turn, field))

    return Column(field, width, cell, lambda turn: getattr(turn, field), right=True, spare=spare)


_COLUMNS: list[Column[Turn]] = [
    Column(
        "submitter",
        10,
        lambda turn: short(turn.submitter),
        lambda turn: turn.submitter,
        grow=20,
        spare=2,
    ),
    Column("pass", 8, lambda turn: turn.group or "", lambda turn: turn.group, grow=10, spare=1),
    _figure("spin", 4),
    _figure("priority", 9),
    _figure("share", 7),
    _figure("usage", 6),
    _figure("limit", 6),
    _figure("tried", 5, spare=3),
    _figure("matched", 7),
    Column(" ending", 19, lambda turn: f" {_ending(turn)}", _ending, grow=6),
    Column(
        "schedd",
        16,
        lambda turn: Ink(turn.schedd_called or "", "dim"),
        lambda turn: turn.schedd_called,
        grow=20,
        spare=4,
    ),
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
        plots = []
        for title, field in _PLOTS.items():
            values = [getattr(sample, field, None) for sample in self._samples]
            if values:
                plots.append(plot(title, values, width - 2, height, from_zero=field != "priority"))
        self._lines = []
        for y in range(height + 1):
            line: Line = []
            for lines in plots:
                cell = lines[y] if y < len(lines) else []
                padding = width - sum(len(ink.text) for ink in cell)
                line += [*cell, Ink(" " * padding)]
            self._lines.append(line)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        return self.strip(self._lines[y] if y < len(self._lines) else [])


class Details(Overlay):
    AUTO_FOCUS = "#turns"
    BINDINGS = [Binding("J", "jobs", "jobs")]

    def __init__(
        self,
        history: History,
        position: int,
        explained: Explained,
        chosen: Standing,
        experimenter: "Experimenter | None",
        tickets: Tickets,
    ) -> None:
        super().__init__()
        self._list_jobs = partial(tickets.jobs, chosen.name)
        self._history = history
        self._position = position
        self._explained = explained
        self._chosen = chosen
        self._experimenter = experimenter
        self._plots = Plots()
        self._outlook: list[Paragraph] = []
        self._totals: list[Paragraph] = []

    def compose(self) -> ComposeResult:
        yield self._plots
        yield Table(_COLUMNS, key=id, id="turns")
        yield Prose(self._story(), id="story")
        yield Footer(compact=True)

    def fill(self) -> None:
        cycle = self._explained.cycle
        members = members_of(self._explained, self._chosen)
        turns = self.query_one("#turns", Table)
        queried = dict.fromkeys(field for turn in cycle.turns for field in turn.queried)
        note = f" · {listing(list(queried), 5)} asked of the pool" if queried else ""
        turns.set_title(f"Turns in the cycle at {clock(cycle.start)}{note}")
        turns.show(
            [turn for turn in cycle.turns if members is None or turn.submitter in members], "None."
        )
        self.query_one(Prose).set_title("Why")
        first = max(0, self._position + 1 - _PLOTTED)
        plotted = count(self._position + 1 - first, "cycle")
        self._plots.set_title(f"{self._chosen.name}, over {plotted}")
        self.run_worker(partial(self._load, first), thread=True, exit_on_error=False)
        if self._experimenter and self._chosen.waiting:
            work = partial(self._forecast, self._experimenter)
            self.run_worker(work, thread=True, exit_on_error=False)

    def action_jobs(self) -> None:
        self._list_jobs()

    def _forecast(self, experimenter: "Experimenter") -> None:
        from negotop.widgets.outlook import tell_outlook  # with the engine, which is slow to load

        show = partial(self.app.call_from_thread, self._show_outlook)
        tell_outlook(experimenter, self._chosen.name, show)

    def _show_outlook(self, paragraphs: list[Paragraph]) -> None:
        self._outlook = paragraphs
        self.query_one(Prose).show(self._story())

    def _load(self, first: int) -> None:
        samples = [
            self._history.sample(n, self._chosen.name) for n in range(first, self._position + 1)
        ]
        self.app.call_from_thread(self._plots.show, samples)
        totals = self._history.totals().get(self._chosen.name)
        if totals:
            self.app.call_from_thread(self._add_totals, totals)

    def _add_totals(self, totals: Totals) -> None:
        figures = [] if totals.matched is None else [matches(totals.matched)]
        if totals.usage.mean is not None:
            figures.append(f"{number(totals.usage.mean)} in use on average")
        if figures:
            text = f"In all {count(totals.cycles, 'cycle')} that name it: {', '.join(figures)}."
            self._totals = [Paragraph(text, "dim")]
            self.query_one(Prose).show(self._story())

    def _story(self) -> list[Paragraph]:
        why = explanation(self._explained, self._chosen, self._history.status)
        when, basis = self._outlook[:1], self._outlook[1:]
        return [*when, *why, *self._clauses(), *basis, *self._totals]

    def _clauses(self) -> Iterator[Paragraph]:
        for diagnosis in self._explained.cycle.diagnoses:
            if diagnosis.submitter == self._chosen.name and diagnosis.clauses:
                yield Paragraph(
                    f"Job {diagnosis.job}: how many of the {diagnosis.slots:,} slots pass each "
                    "clause",
                    "strong",
                )
                yield from (
                    Paragraph(text, lead=Ink(f"{slots:>7,}  ", "accent"))
                    for text, slots in diagnosis.clauses
                )
