"""Who got what over all the cycles so far, and use against due over time."""

from collections.abc import Callable

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer

from negotop.model.usage import UsageRow
from negotop.pipeline.history import History
from negotop.pipeline.history_usage import usage_in
from negotop.readable import number, roughly, short, span, stamp
from negotop.widgets.canvas import Ink
from negotop.widgets.charts import usage_bar
from negotop.widgets.screens.overlay import Overlay
from negotop.widgets.table import Column, Table
from negotop.widgets.two_series_chart import TwoSeriesChart
from negotop.words.usage import shortfall_in_words

_SLICES = 60
_BAR = 8


def _figure(
    title: str, field: str, show: Callable[[float | None], str], spare: int
) -> Column[UsageRow]:
    def value(row: UsageRow) -> float | None:
        figure: float | None = getattr(row, field)
        return figure

    return Column(
        title, max(7, len(title) + 1), lambda row: show(value(row)), value, True, 0, spare
    )


def _name(row: UsageRow) -> Ink:
    return Ink("  " * row.depth + short(row.name), "strong" if row.is_group else "")


def _percent(part: float | None) -> str:
    return f"{part:.0%}"


_COLUMNS: list[Column[UsageRow]] = [
    Column("name", 19, _name, lambda row: row.name, grow=12),
    _figure("used", "used", roughly, 0),
    _figure("due", "due", roughly, 0),
    Column("", _BAR + 1, lambda row: usage_bar(row.used, row.due, _BAR)),
    _figure("wanted", "wanted", roughly, 2),
    _figure("starts", "starts", number, 5),
    _figure("wait", "wait_median", span, 3),
    _figure("90% wait", "wait_90", span, 6),
    _figure("evicted", "evicted", number, 7),
    _figure("covered", "covered", _percent, 1),
    Column(
        "below due",
        18,
        shortfall_in_words,
        lambda row: sum((row.short or {}).values()),
        grow=24,
    ),
]


def _shown(rows: list[UsageRow]) -> list[UsageRow]:
    """The whole pool is held against its size. A log alone does not show what it used."""
    if not rows or rows[0].used is None:
        return rows[1:]
    return [replace(rows[0], due=rows[0].offered), *rows[1:]]


class UsageScreen(Overlay):
    AUTO_FOCUS = "#usage"
    BINDINGS = [Binding("u", "dismiss", show=False)]

    def __init__(self, history: History) -> None:
        super().__init__()
        self._history = history
        self._table = Table(_COLUMNS, key=lambda row: row.name, id="usage")
        self._chart = TwoSeriesChart("used", "due")
        self._slices: list[dict[str, UsageRow]] = []

    def compose(self) -> ComposeResult:
        yield self._table
        yield self._chart
        yield Footer(compact=True)

    def fill(self) -> None:
        self._table.set_title("Core-hours")
        self._table.show([], "Adding up…")
        self.run_worker(self._add_up, thread=True)

    def _add_up(self) -> None:
        whole, slices = (list(map(_shown, usage_in(self._history, n))) for n in (1, _SLICES))
        self.app.call_from_thread(self._show, whole[0] if whole else [], slices)

    def _show(self, rows: list[UsageRow], slices: list[list[UsageRow]]) -> None:
        self._slices = [{row.name: row for row in each} for each in slices]
        if rows:
            opening = "SIMULATED: core-hours" if self._history.is_simulated else "Core-hours"
            self._table.set_title(f"{opening}, {stamp(rows[0].since)} to {stamp(rows[0].until)}")
        self._table.show(rows, "There is nothing to add up yet; it takes two cycles.")
        self.on_table_moved()

    def on_table_moved(self) -> None:
        chosen = self._table.current
        if chosen:
            rows = [each.get(chosen.name) for each in self._slices]
            used, due = (
                [row.mean(field) if row else None for row in rows] for field in ("used", "due")
            )
            self._chart.set_title(f"Cores of {short(chosen.name)}")
            self._chart.show(used, due, chosen.since, chosen.until)
