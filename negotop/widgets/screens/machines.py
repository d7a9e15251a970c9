"""The machines: a map of the pool by cause, a table, and why the chosen one has cores free."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer

from negotop.model.codes import Origin
from negotop.model.observed import Cycle
from negotop.readable import clock, count, host, span
from negotop.widgets.machine_columns import FIGURES, HOLDERS, NAME, WHY_IDLE, waste
from negotop.widgets.pool_map import PoolMap
from negotop.widgets.prose import Prose
from negotop.widgets.screens.machine import MachineDetails, machine_paragraphs
from negotop.widgets.screens.overlay import Overlay
from negotop.widgets.table import Table

if TYPE_CHECKING:
    from negotop.widgets.screens.dashboard import Dashboard

_COLUMNS = [NAME, *FIGURES, WHY_IDLE, HOLDERS]


class Machines(Overlay):
    AUTO_FOCUS = "#machines"
    BINDINGS = [
        Binding("enter", "details", "slots"),
        Binding("W", "why", "why"),
        Binding("colon", "ask", "ask"),
        Binding("w", "what_if", "what if"),
        Binding("space", "pause", "pause"),
        Binding("left_square_bracket", "step(-1)", "cycle", key_display="[ ]"),
        Binding("right_square_bracket", "step(1)", show=False),
        Binding("m", "dismiss", show=False),
    ]

    def __init__(self, dashboard: "Dashboard") -> None:
        super().__init__()
        self._dashboard = dashboard
        self._cycle: Cycle | None = None
        self._map, self._why = PoolMap(), Prose(id="machine")
        self._table = Table(_COLUMNS, key=lambda machine: machine.name, id="machines")

    def compose(self) -> ComposeResult:
        yield self._map
        yield self._table
        yield self._why
        yield Footer(compact=True)

    def fill(self) -> None:
        explained = self._dashboard.explained
        if not explained or explained.cycle is self._cycle or not self._table.is_mounted:
            return
        self._cycle = cycle = explained.cycle
        capacity = cycle.capacity
        machines = capacity.machines if capacity else ()
        title = f"Where the cores are at {clock(cycle.start)}"
        if cycle.origin is Origin.ENGINE:
            title = f"SIMULATED: {title}"
        elif capacity:
            title += f" · slots {span(capacity.age)} old"
        self._map.set_title(title)
        self._map.show(capacity)
        self._table.set_title(count(len(machines), "machine") if capacity else "Machines")
        ordered = sorted(machines, key=waste, reverse=True)
        self._table.show(
            ordered, "None." if capacity else "The slots were not read for this cycle."
        )
        self.on_table_moved()

    def on_table_moved(self) -> None:
        machine = self._table.current
        self._why.set_title(f"Why: {host(machine.name)}" if machine else "Why")
        self._why.show(machine_paragraphs(machine) if machine else [])

    def action_details(self) -> None:
        if self._table.current:
            self.app.push_screen(MachineDetails(self._table.current, self.action_what_if))

    def on_table_opened(self) -> None:
        self.action_details()

    def action_why(self) -> None:
        if self._table.current:
            self._dashboard.tickets.answer(self._table.current.name)

    def action_ask(self) -> None:
        self._dashboard.tickets.prompt()

    def action_what_if(self) -> None:
        self._dashboard.action_what_if()

    def action_pause(self) -> None:
        self._dashboard.action_pause()

    def action_step(self, cycles: int) -> None:
        self._dashboard.action_step(cycles)
