"""One machine: its slots, and why its free cores are free."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer

from negotop.model.answers import ITEM
from negotop.model.capacity import Machine, Portion
from negotop.readable import number, short, size
from negotop.widgets.canvas import Ink
from negotop.widgets.pool_map import SIGNS
from negotop.widgets.prose import Paragraph, Prose
from negotop.widgets.screens.overlay import Overlay
from negotop.widgets.table import Column, Table
from negotop.words.cores import portion_label
from negotop.words.machine import machine_lines


def machine_paragraphs(machine: Machine) -> list[Paragraph]:
    first, *items = machine_lines(machine)
    lead = Ink("• ", "dim")
    return [Paragraph(first), *(Paragraph(item.removeprefix(ITEM), lead=lead) for item in items)]


def _slots(portion: Portion) -> str:
    return portion.slot if portion.slots == 1 else f"{portion.slot} and {portion.slots - 1} more"


def _state(portion: Portion) -> Ink:
    return Ink(portion_label(portion), SIGNS[portion.cause].tone)


_COLUMNS: list[Column[Portion]] = [
    Column("slots", 20, _slots, lambda each: each.slot, grow=4),
    Column("state", 15, _state, lambda each: _state(each).text),
    Column("cores", 6, lambda each: number(each.cores), lambda each: each.cores, right=True),
    Column("memory", 8, lambda each: size(each.memory), lambda each: each.memory, right=True),
    Column("GPUs", 5, lambda each: number(each.gpus), lambda each: each.gpus, right=True, spare=1),
    Column("held by", 16, lambda each: short(each.holder or ""), lambda each: each.holder, grow=20),
]


class MachineDetails(Overlay):
    AUTO_FOCUS = "#slots"
    BINDINGS = [Binding("w", "what_if", "what if")]

    def __init__(self, machine: Machine, what_if: Callable[[], object]) -> None:
        super().__init__()
        self._machine = machine
        self._what_if = what_if
        self._table = Table(_COLUMNS, key=id, id="slots")

    def compose(self) -> ComposeResult:
        yield self._table
        yield Prose(machine_paragraphs(self._machine), id="story")
        yield Footer(compact=True)

    def fill(self) -> None:
        self._table.set_title(self._machine.name)
        self._table.show(self._machine.portions)
        self.query_one(Prose).set_title("Why")

    def action_what_if(self) -> None:
        self._what_if()
