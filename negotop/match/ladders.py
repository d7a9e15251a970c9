"""Comparisons with a whole number that changes often, such as a partitionable slot's Memory."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import ge, gt, le, or_
from typing import NamedTuple

from negotop.classad.conjuncts import MOST_DIGITS, Operand, conjuncts
from negotop.match.columns import Columns
from negotop.match.masks import masks_by
from negotop.match.questions import Side


def is_whole(text: str | None) -> bool:
    return text is not None and text.isdecimal() and len(text) <= MOST_DIGITS


class Ladder:
    """The slots from the highest number down, with a rung for each. Moving one is cheap."""

    def __init__(self, numbers: Sequence[int]) -> None:
        rungs = sorted(masks_by([-number for number in numbers]).items())
        self._depths = [depth for depth, _ in rungs]
        self._slots = [slots for _, slots in rungs]
        self._above = [0]  # for each rung, the slots before it; made only as far as it is read

    def move(self, slot: int, old: int, new: int) -> None:
        self._flip(slot, -old)
        self._flip(slot, -new)

    def _flip(self, slot: int, depth: int) -> None:
        depths, slots = self._depths, self._slots
        rung = bisect_left(depths, depth)
        if rung == len(depths) or depths[rung] != depth:
            depths.insert(rung, depth)
            slots.insert(rung, 0)
        slots[rung] ^= 1 << slot
        if not slots[rung]:
            del depths[rung], slots[rung]
        del self._above[rung + 1 :]

    def at_least(self, number: int) -> int:
        above, rung = self._above, bisect_right(self._depths, -number)
        if rung >= len(above):
            lacking = self._slots[len(above) - 1 : rung]
            above += accumulate(lacking, or_, initial=above.pop())
        return above[rung]


class Comparison(NamedTuple):
    """Whether a slot's number is at least the job's plus `margin`."""

    of_the_slot: str
    of_the_job: str  # empty for none
    margin: int
    is_wanted: bool  # else the condition is that it is not


def comparison_in(condition: str, side: Side, columns: Columns) -> Comparison | None:
    """If that is all that the condition is, and every slot has such a number."""
    [(_, ordering, _), *others] = conjuncts(condition)
    if not ordering or others:
        return None
    holds, left, right = ordering
    for slots, jobs, is_left in ((left, right, True), (right, left, False)):
        name, other = _of_the_slot(slots, side), _of_the_job(jobs, side, columns)
        if name and (other or is_whole(jobs.number)) and all(map(is_whole, columns.texts_of(name))):
            is_wanted, step = _at_least(holds, is_left)
            return Comparison(name, other, step + int(jobs.number or 0), is_wanted)
    return None


def _of_the_slot(operand: Operand, side: Side) -> str:
    """A job's bare name may be the job's own."""
    if side is Side.SLOT:
        return operand.my
    return "" if operand.my else operand.target


def _of_the_job(operand: Operand, side: Side, columns: Columns) -> str:
    """A slot's bare name is the job's if no slot has it."""
    if side is Side.JOB:
        return operand.my
    return "" if operand.my and any(columns.texts_of(operand.my)) else operand.target


def _at_least(holds: Callable[[float, float], bool], slot_is_left: bool) -> tuple[bool, int]:
    """Of whole numbers, `slot > job` is `slot >= job + 1`, and `slot <= job` its opposite."""
    is_wanted = (holds in (ge, gt)) == slot_is_left
    is_strict = holds not in (ge, le)
    return is_wanted, int(is_strict == is_wanted)
