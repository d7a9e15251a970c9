"""The columns of the tables of machines."""

from collections import Counter

from negotop.model.capacity import Machine
from negotop.readable import host, number, size, user
from negotop.widgets.canvas import Ink, Line
from negotop.widgets.pool_map import SIGNS, cores_by_cause, strip_of
from negotop.widgets.table import Column
from negotop.words.cores import portion_label

_BAR = 8


def _idle(machine: Machine, field: str) -> float:
    return sum(getattr(each, field) for each in machine.portions if each.cause)


def waste(machine: Machine) -> tuple[float, float]:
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


NAME: Column[Machine] = Column(
    "machine", 12, lambda each: host(each.name), lambda each: each.name, grow=14
)
FIGURES: list[Column[Machine]] = [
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
]
WHY_IDLE: Column[Machine] = Column(
    "why idle", 15, _why, lambda each: "".join(ink.text for ink in _why(each)) or None, grow=14
)
HOLDERS: Column[Machine] = Column(
    "held by", 11, _holders, lambda each: _holders(each) or None, grow=36, spare=4
)
