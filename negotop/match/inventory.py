"""The pool's machines in one table: each slot as it is, and as it would be if it were empty.

A *unit* is a static slot, or a partitionable one with its dynamic slots. Its rows are neighbours:
the dynamic slots, the slot as it is, then the slot emptied. A mask of units has the emptied rows.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from negotop.classad.classads import Ad, flag, number
from negotop.classad.columns import columns_of
from negotop.match.masks import mask_of, masks_by, members, without
from negotop.match.questions import Side
from negotop.match.table import SlotTable
from negotop.pool.addresses import can_talk, ip_versions
from negotop.pool.config.settings import Config
from negotop.pool.schedds import Schedd
from negotop.pool.shutdown import shutdown_threshold, shuts_down_within
from negotop.pool.slot_ads import (
    broken_by,
    is_draining,
    is_dynamic,
    is_free,
    is_partitionable,
    machine_of,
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
        self.table = SlotTable(rows, now, self._columns(rows))
        self.everything = mask_of(self.units)
        self.present = self.table.everyone ^ self.everything  # the rows of the real slots
        self._children = self.present ^ (self.everything >> 1)
        self._last_rows = mask_of(last_rows.values())
        self._other_rows = self.table.everyone ^ self._last_rows

        units = self.units.items()
        self.free = mask_of(row for row, unit in units if is_free(unit.slot))
        self.divisible = mask_of(row for row, unit in units if is_partitionable(unit.slot))
        self.has_cores = self.free & mask_of(
            row for row, unit in units if number(unit.slot, "cpus", 1) > 0
        )
        self.checks_size = mask_of(
            row for row, unit in units if "withinresourcelimits" in unit.slot
        )
        self.draining = mask_of(row for row, unit in units if is_draining(unit.slot))
        self.offline = mask_of(row for row, unit in units if flag(unit.slot, "offline"))
        self.broken = mask_of(row for row, unit in units if broken_by(unit.slot))

        # Every census needs these.
        out_of_order = self.offline | self.broken
        self.usable = without(self.free, out_of_order)
        self.in_service = without(self.everything, out_of_order | self.draining)
        self.indivisible = self.everything ^ self.divisible
        self.taken_whole = without(self.indivisible, self.free)

    def _columns(self, rows: list[Ad]) -> dict[str, list[str | None]]:
        columns: dict[str, list[str | None]] = {}
        if any("negotiatorrequirements" in slot for slot in self._slots):
            columns["requirements"] = [
                slot.get("negotiatorrequirements", slot.get("requirements")) for slot in rows
            ]
        changes = {row: _emptying(unit) for row, unit in self.units.items()}
        columns |= columns_of(rows, set().union(*changes.values()).difference(columns))
        for row, texts in changes.items():
            for name, text in texts.items():
                columns[name][row] = text
        return columns

    def is_of(self, slots: Sequence[Ad], now: int) -> bool:
        return slots is self._slots and now == self.table.now

    def as_they_are(self, rows: int) -> int:
        """The units whose own slot, as it is now, is among these rows."""
        return (rows << 1) & self.everything

    def with_a_child_in(self, rows: int) -> int:
        # Adding to a run of ones carries into the row after it, if there is anything to add.
        return self.as_they_are((rows & self._children) + self._children)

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
        if schedd.ip_versions not in ("4", "6"):
            return 0
        speaking = self._by_ip_versions.items()
        return sum(rows for spoken, rows in speaking if not can_talk(spoken, schedd.ip_versions))

    @cached_property
    def _by_ip_versions(self) -> dict[str, int]:
        return masks_by([ip_versions(slot, "myaddress") for slot in self.table.slots])


def _units(slots: Iterable[Ad]) -> list[Unit]:
    """Those of one machine together. A dynamic slot whose parent has no ad stands alone."""
    units: dict[str, Unit] = {}
    dynamic = []
    for slot in slots:
        if is_dynamic(slot):
            dynamic.append(slot)
        else:
            units[name_of(slot)] = Unit(machine_of(slot), slot, [])
    for slot in dynamic:
        name = name_of(slot)
        parent = units.get(parent_name(name))
        if parent:
            parent.children.append(slot)
        else:
            units[name] = Unit(machine_of(slot), slot, [])
    return sorted(units.values(), key=lambda unit: unit.machine)


def _emptying(unit: Unit) -> _Changes:
    slot = unit.slot
    changes: _Changes = {}
    if is_partitionable(slot):
        changes |= refilled(slot, unit.children)
        changes["numdynamicslots"] = "0"
    elif is_dynamic(slot):  # its parent's ad is missing, and may have all that the machine has
        changes |= {
            name: slot[f"total{name}"] for name in resources(slot) if f"total{name}" in slot
        }
    is_taken = not is_free(slot)
    if is_taken:
        changes |= _UNCLAIMED
    # A slot that is closed for the present does not show its usual START.
    is_closed = is_taken and slot["requirements"].lower() == "false"
    if is_closed or is_draining(slot) or broken_by(slot):
        changes["requirements"] = BIG_ENOUGH if "withinresourcelimits" in slot else "true"
    return changes
