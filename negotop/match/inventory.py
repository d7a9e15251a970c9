"""The pool's machines in one table: each slot as it is, and as it would be if it were empty.

A *unit* is a static slot, or a partitionable one with its dynamic slots. Its rows are neighbours:
the dynamic slots, the slot as it is, then the slot emptied. A mask of units has the emptied rows.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from negotop.classad.classads import Ad, flag, number
from negotop.classad.columns import columns_of
from negotop.match.masks import mask_of, members, without
from negotop.match.questions import Side
from negotop.match.table import SlotTable
from negotop.pool.config.settings import Config
from negotop.pool.empty_slots import size_check_of
from negotop.pool.schedds import Schedd
from negotop.pool.shutdown import shutdown_threshold, shuts_down_within
from negotop.pool.slot_ads import (
    broken_by,
    is_draining,
    is_dynamic,
    is_free,
    is_partitionable,
    machine_in,
    name_of,
    parent_name,
    refilled,
    resources,
)

BIG_ENOUGH = "MY.WithinResourceLimits"
_UNCLAIMED: dict[str, str | None] = {
    "state": '"Unclaimed"',
    "activity": '"Idle"',
    "remoteuser": None,
    "remoteowner": None,
}
_Changes = dict[str, str | None]


class Unit(NamedTuple):
    machine: str
    slot: Ad
    children: list[Ad]
    name: str  # of the slot


class _State(NamedTuple):
    is_free: bool
    is_partitionable: bool
    has_cores: bool
    checks_size: bool
    is_draining: bool
    is_offline: bool
    is_broken: bool
    takes_nothing: bool  # its Requirements are plain false

    @property
    def is_closed(self) -> bool:
        """For the present, so it does not show its usual policy."""
        return self.is_draining or self.is_broken or (self.takes_nothing and not self.is_free)


class Inventory:
    def __init__(self, slots: Sequence[Ad], now: int) -> None:
        self._slots = slots
        self.units: dict[int, Unit] = {}  # by the emptied row
        rows: list[Ad] = []
        last_rows: dict[str, int] = {}
        for unit in _units(slots):
            rows += [*unit.children, unit.slot, unit.slot]
            self.units[len(rows) - 1] = unit
            last_rows[unit.machine] = len(rows) - 1
        # One pass, since fetching an ad from memory is the dear part.
        changes = {}
        rows_in: defaultdict[_State, list[int]] = defaultdict(list)
        for row, unit in self.units.items():
            state = _state_of(unit.slot)
            rows_in[state].append(row)
            changes[row] = _emptying(unit, state)
        self.table = SlotTable(rows, now, _columns(rows, changes))
        self.everything = mask_of(self.units)
        self.present = self.table.everyone ^ self.everything  # the rows of the real slots
        self._children = self.present ^ (self.everything >> 1)
        self._last_rows = mask_of(last_rows.values())
        self._other_rows = self.table.everyone ^ self._last_rows

        def where(fact: Callable[[_State], bool]) -> int:
            return mask_of(chain.from_iterable(map(rows_in.__getitem__, filter(fact, rows_in))))

        self.free = where(lambda state: state.is_free)
        self.divisible = where(lambda state: state.is_partitionable)
        self.has_cores = where(lambda state: state.is_free and state.has_cores)
        self.checks_size = where(lambda state: state.checks_size or state.is_closed)
        self.draining = where(lambda state: state.is_draining)
        self.offline = where(lambda state: state.is_offline)
        self.broken = where(lambda state: state.is_broken)

        # Every census needs these.
        out_of_order = self.offline | self.broken
        self.usable = without(self.free, out_of_order)
        self.in_service = without(self.everything, out_of_order | self.draining)
        self.indivisible = self.everything ^ self.divisible
        self.taken_whole = without(self.indivisible, self.free)

    def is_of(self, slots: Sequence[Ad], now: int) -> bool:
        return slots is self._slots and now == self.table.now

    def as_they_are(self, rows: int) -> int:
        """The units whose own slot, as it is now, is among these rows."""
        return (rows << 1) & self.everything

    def with_a_child_in(self, rows: int) -> int:
        # A unit's real slots are a run of ones, so adding any child carries into its emptied row.
        return ((rows & self._children) + self.present) & self.everything

    def machines_of(self, units: int) -> int:
        """One bit for each machine that has any of these units."""
        carried = (units & self._other_rows) + self._other_rows
        return (carried | units) & self._last_rows

    def each(self, units: int) -> Iterator[Unit]:
        return map(self.units.__getitem__, members(units))

    def hidden_by(self, config: Config) -> dict[str, int]:
        """The rows that the negotiator does not offer, by the knob that says so."""
        table = self.table
        hidden = {}
        constraint = config.expression("NEGOTIATOR_SLOT_CONSTRAINT")
        if constraint:
            passing = table.where(constraint, Side.SLOT, {}, table.everyone)
            hidden["NEGOTIATOR_SLOT_CONSTRAINT"] = table.everyone ^ passing
        seconds = int(shutdown_threshold(config) or 0)
        if seconds > 0:
            hidden["NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD"] = mask_of(
                row
                for row, slot in enumerate(table.slots)
                if shuts_down_within(slot, seconds, table.now)
            )
        return hidden

    def out_of_reach(self, schedd: Schedd) -> int:
        """The rows that have no IP version in common with it."""
        return self.table.out_of_reach(schedd.ip_versions)


def _units(slots: Iterable[Ad]) -> list[Unit]:
    """Those of one machine together. A dynamic slot whose parent has no ad stands alone."""
    units: dict[str, Unit] = {}

    def add(slot: Ad, name: str) -> None:
        units[name] = Unit(machine_in(name), slot, [], name)

    dynamic = []
    for slot in slots:
        if is_dynamic(slot):
            dynamic.append(slot)
        else:
            add(slot, name_of(slot))
    for slot in dynamic:
        name = name_of(slot)
        parent = units.get(parent_name(name))
        if parent:
            parent.children.append(slot)
        else:
            add(slot, name)
    return sorted(units.values(), key=lambda unit: unit.machine)


def _state_of(slot: Ad) -> _State:
    return _State(
        is_free(slot),
        is_partitionable(slot),
        number(slot, "cpus", 1) > 0,
        "withinresourcelimits" in slot,
        is_draining(slot),
        flag(slot, "offline"),
        bool(broken_by(slot)),
        slot["requirements"].lower() == "false",
    )


def _columns(rows: list[Ad], changes: dict[int, _Changes]) -> dict[str, list[str | None]]:
    """Those in which the table differs from the ads."""
    names: set[str] = set().union(*changes.values())
    columns = columns_of(rows, {*names, "negotiatorrequirements"})
    substitutes = columns.pop("negotiatorrequirements")
    if any(substitutes):
        pairs = zip(substitutes, rows, strict=True)
        columns["requirements"] = [text or slot.get("requirements") for text, slot in pairs]
    for row, texts in changes.items():
        for name, text in texts.items():
            columns[name][row] = text
    return columns


def _emptying(unit: Unit, state: _State) -> _Changes:
    slot = unit.slot
    changes: _Changes = {}
    if state.is_partitionable:
        changes |= refilled(slot, unit.children)
        changes["numdynamicslots"] = "0"
    elif is_dynamic(slot):  # its parent's ad is missing, and may have all that the machine has
        changes |= {
            name: slot[f"total{name}"] for name in resources(slot) if f"total{name}" in slot
        }
    if not state.is_free:
        changes |= _UNCLAIMED
    if state.is_closed:
        changes["requirements"] = BIG_ENOUGH
        changes["withinresourcelimits"] = size_check_of(slot)
    return changes
