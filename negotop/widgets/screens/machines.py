"""The machines: a map of the pool by cause, a table, and why the chosen one has cores free."""

from collections import Counter
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer

from negotop.model.capacity import Machine
from negotop.model.codes import Origin
from negotop.model.observed import Cycle
from negotop.readable import clock, count, host, number, size, span, user
from negotop.widgets.canvas import Ink, Line
from negotop.widgets.pool_map import SIGNS, PoolMap, cores_by_cause, strip_of
from negotop.widgets.prose import Prose
from negotop.widgets.screens.machine import MachineDetails, machine_paragraphs
from negotop.widgets.screens.overlay import Overlay
from negotop.widgets.table import Column, Table
from negotop.words.cores import portion_label

if TYPE_CHECKING:
    from negotop.widgets.screens.dashboard import Dashboard

_BAR = 8


def _idle(machine: Machine, field: str) -> float:
    return sum(getattr(each, field) for each in machine.portions if each.cause)


def _waste(machine: Machine) -> tuple[float, float]:
    lost = (each.cores for each in machine.portions if each.cause and not each.cause.is_harmless)
    return sum(lost), _idle(machine, "cores")


def _gpus(machine: Machine) -> str:
    gpus = sum(portion.gpus for portion in machine.portions)
    return f"{number(gpus - _idle(machine, 'gpus'))}/{number(gpus)}" if gpus else ""


def _why(machine: Machine) -> Line:
    causes = {portion_label(each): each.cause for each in machine.idle if each.cores}
    inks = [Ink(f"{label}, ", SIGNS[cause].tone) for label, cause in causes.items()]
    return [*inks[:-1], *(Ink(ink.text[:-2], ink.tone) for ink in inks[-1:])]


def _holders(machine: Machine) -> str:
    cores: Counter[str] = Counter()
    for portion in machine.portions:
        if portion.holder:
            cores[user(portion.holder)] += round(portion.cores)
    return ", ".join(f"{name} {held}" for name, held in cores.most_common())


def _amount(value: float) -> Ink:
    return Ink(number(value), "" if value else "dim")


_COLUMNS: list[Column[Machine]] = [
    Column("machine", 12, lambda each: host(each.name), lambda each: each.name, grow=14),
    Column("", _BAR, lambda each: strip_of(cores_by_cause([each]), _BAR), spare=2),
    Column("cores", 6, lambda each: number(each.cores), lambda each: each.cores, right=True),
    Column(
        "idle",
        5,
        lambda each: _amount(_idle(each, "cores")),
        lambda each: _idle(each, "cores"),
        right=True,
    ),
    Column(
        "free mem",
        9,
        lambda each: size(_idle(each, "memory")),
        lambda each: _idle(each, "memory"),
        right=True,
        spare=1,
    ),
    Column("GPUs", 5, _gpus, lambda each: _idle(each, "gpus"), right=True, spare=3),
    Column(
        "why idle", 15, _why, lambda each: "".join(ink.text for ink in _why(each)) or None, grow=14
    ),
    Column("held by", 11, _holders, lambda each: _holders(each) or None, grow=36, spare=4),
]


class Machines(Overlay):
    AUTO_FOCUS = "#machines"
    BINDINGS = [
        Binding("enter", "details", "slots"),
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
        yield Footer()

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
        ordered = sorted(machines, key=_waste, reverse=True)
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

    def action_what_if(self) -> None:
        self._dashboard.action_what_if()

    def action_pause(self) -> None:
        self._dashboard.action_pause()

    def action_step(self, cycles: int) -> None:
        self._dashboard.action_step(cycles)
