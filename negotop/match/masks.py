"""Sets of slots as plain integers: bit n stands for slot n."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

# A mask is kept for every this many places in an order, which bounds memory on large pools.
_STRIDE = 64
_STRIDE_OF_A_LINE = 256  # it is cut far more often than it is walked
_CUTS_KEPT = 64
_FEW_VALUES = 64  # up to this many, a pass over bytes for each beats one over the slots
_BITS_OF = [tuple(bit for bit in range(8) if octet >> bit & 1) for octet in range(256)]
_ONE_UNLESS_ZERO = b"\0".ljust(256, b"\1")
Key = TypeVar("Key", bound=Hashable)


def mask_of(slots: Iterable[int]) -> int:
    slots = list(slots)
    if len(slots) < 16:
        return sum(1 << slot for slot in slots)
    octets = bytearray(max(slots) // 8 + 1)
    _set_bits(octets, slots)
    return int.from_bytes(octets, "little")


def _set_bits(octets: bytearray, slots: Iterable[int]) -> None:
    for slot in slots:
        octets[slot >> 3] |= 1 << (slot & 7)


def masks_by(values: Sequence[Key]) -> dict[Key, int]:
    """For each value, the slots that have it."""
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    if len(codes) <= _FEW_VALUES:
        coded = bytes(map(codes.__getitem__, reversed(values)))
        return {value: _mask_of_code(coded, code) for value, code in codes.items()}
    slots: dict[Key, list[int]] = {value: [] for value in codes}
    for slot, value in enumerate(values):
        slots[value].append(slot)
    return {value: mask_of(having) for value, having in slots.items()}


def _mask_of_code(coded: bytes, code: int) -> int:
    """`coded` has a byte for each slot, the last slot's first."""
    digits = (b"0" * code + b"1").ljust(256, b"0")
    return int(coded.translate(digits), 2)


def both(mask: int, other: int) -> int:
    """`mask & other`, which need not be worked out if they are one object, as `everyone` is."""
    return mask if mask is other else mask & other


def without(mask: int, others: int) -> int:
    """`mask & ~others` takes longer, since Python has to complement a negative number twice."""
    return mask ^ (mask & others) if others else mask


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def _octets_of(mask: int) -> bytes:
    return mask.to_bytes((mask.bit_length() + 7) // 8, "little")


def members(mask: int) -> Iterator[int]:
    """The slots in a mask, lowest first."""
    octets = _octets_of(mask)
    occupied = octets.translate(_ONE_UNLESS_ZERO)
    place = occupied.find(1)
    while place >= 0:
        for bit in _BITS_OF[octets[place]]:
            yield 8 * place + bit
        place = occupied.find(1, place + 1)


class Order:
    """Slots in some order, able to give any leading part of it as a mask."""

    def __init__(self, slots: Sequence[int], stride: int = _STRIDE) -> None:
        self._slots = slots
        self._stride = stride
        self._leading = [0]
        octets = bytearray(max(slots, default=0) // 8 + 1)
        for start in range(0, len(slots), stride):
            _set_bits(octets, slots[start : start + stride])
            self._leading.append(int.from_bytes(octets, "little"))

    def first(self, count: int) -> int:
        nearest = round(count / self._stride)
        start, end = sorted((nearest * self._stride, count))
        return self._leading[nearest] ^ mask_of(self._slots[start:end])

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
            yield from _among(self._stride_before(step), batch)

    def last(self, mask: int) -> int:
        step = bisect_left(self._leading, True, key=lambda leading: leading & mask == mask)
        return next(_among(reversed(self._stride_before(step)), mask))

    def _stride_before(self, step: int) -> Sequence[int]:
        return self._slots[(step - 1) * self._stride : step * self._stride]


def _among(slots: Iterable[int], mask: int) -> Iterator[int]:
    """Those that are in the mask. A byte is quicker to test than a long number."""
    length = mask.bit_length()
    octets = _octets_of(mask)
    return (slot for slot in slots if slot < length and octets[slot >> 3] >> (slot & 7) & 1)


class NumberLine:
    """Slots sorted by a number, for answering `number OP threshold` without visiting them."""

    def __init__(self, slots: Iterable[int], number_of: Callable[[int], float]) -> None:
        slots = self._in_order = sorted(slots, key=number_of)
        self._number_of = number_of
        self._order = Order(slots, _STRIDE_OF_A_LINE)
        self.slots = self._order.first(len(slots))
        # Jobs ask for many amounts, but most fall between the same few numbers.
        self._lowest = lru_cache(maxsize=_CUTS_KEPT)(self._order.first)

    def where(self, operator: str, threshold: float) -> int:
        cut = bisect_left if operator in ("<", ">=") else bisect_right
        below = self._lowest(cut(self._in_order, threshold, key=self._number_of))
        return below if operator[0] == "<" else self.slots ^ below

    def equal_to(self, number: float) -> int:
        return self.where("<=", number) ^ self.where("<", number)

    def lowest(self, among: int) -> int:
        return next(self._order.walk(among))

    def highest(self, among: int) -> int:
        return self._order.last(among)
