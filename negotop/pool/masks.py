"""Sets of slots as plain integers: bit n stands for slot n."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

# A mask is kept for every this many places in an order, which bounds memory on large pools.
_STRIDE = 64
Key = TypeVar("Key")


def mask_of(slots: Iterable[int]) -> int:
    slots = list(slots)
    if len(slots) < 16:
        return sum(1 << slot for slot in slots)
    octets = bytearray(max(slots) // 8 + 1)
    for slot in slots:
        octets[slot >> 3] |= 1 << (slot & 7)
    return int.from_bytes(octets, "little")


def masks_by(values: Sequence[Key]) -> dict[Key, int]:
    """For each value, the slots that have it."""
    slots: dict[Key, list[int]] = {}
    for slot, value in enumerate(values):
        slots.setdefault(value, []).append(slot)
    return {value: mask_of(having) for value, having in slots.items()}


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def members(mask: int) -> Iterator[int]:
    """The slots in a mask, lowest first."""
    # Writing a long mask out is dear, and a caller often wants only the first few.
    for _ in range(16 if mask.bit_count() <= 16 else 2):
        if not mask:
            return
        yield lowest(mask)
        mask &= mask - 1
    bits = bin(mask)[:1:-1]
    slot = bits.find("1")
    while slot >= 0:
        yield slot
        slot = bits.find("1", slot + 1)


class Order:
    """Slots in some order, able to give any leading part of it as a mask."""

    def __init__(self, slots: Sequence[int]) -> None:
        self._slots = slots
        self._leading = [0]
        for start in range(0, len(slots), _STRIDE):
            self._leading.append(self._leading[-1] | mask_of(slots[start : start + _STRIDE]))

    @cached_property
    def _place(self) -> dict[int, int]:
        return {slot: place for place, slot in enumerate(self._slots)}

    def first(self, count: int) -> int:
        whole = count // _STRIDE
        return self._leading[whole] | mask_of(self._slots[whole * _STRIDE : count])

    def walk(self, mask: int) -> Iterator[int]:
        """The slots of a mask in this order, found only as they are asked for."""
        mask &= self._leading[-1]
        step = 0
        while mask:
            step = bisect_left(
                self._leading, True, lo=step, key=lambda leading: leading & mask != 0
            )
            batch = mask & self._leading[step]
            mask ^= batch
            yield from sorted(members(batch), key=self._place.__getitem__)

    def last(self, mask: int) -> int:
        step = bisect_left(self._leading, True, key=lambda leading: leading & mask == mask)
        return max(members(mask & ~self._leading[step - 1]), key=self._place.__getitem__)


class NumberLine:
    """Slots sorted by a number, for answering `number OP threshold` without visiting them."""

    def __init__(self, numbers: dict[int, float]) -> None:
        slots = sorted(numbers, key=numbers.__getitem__)
        self._numbers = [numbers[slot] for slot in slots]
        self._order = Order(slots)
        self.slots = self._order.first(len(slots))

    def where(self, operator: str, threshold: float) -> int:
        cut = bisect_left if operator in ("<", ">=") else bisect_right
        below = self._order.first(cut(self._numbers, threshold))
        return below if operator[0] == "<" else self.slots ^ below

    def lowest(self, among: int) -> int:
        return next(self._order.walk(among))

    def highest(self, among: int) -> int:
        return self._order.last(among)
