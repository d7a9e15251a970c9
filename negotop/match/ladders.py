"""Comparisons with a whole number that changes often, such as a partitionable slot's Memory."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import ge, gt, le, or_
from typing import NamedTuple

from negotop.classad.conjuncts import MOST_DIGITS, Operand, conjuncts
from negotop.match.columns import Columns
from negotop.match.questions import Side


def is_whole(text: str | None) -> bool:
    return text is not None and text.isdecimal() and len(text) <= MOST_DIGITS


class Ladder:
    """The slots from the highest number down. Moving one is cheap."""

    def __init__(self, numbers: Sequence[int]) -> None:
        rungs = sorted((-number, 1 << slot) for slot, number in enumerate(numbers))
        self._depths = [depth for depth, _ in rungs]
        self._bits = [bit for _, bit in rungs]
        self._above: list[int] = []  # for each rung, the mask of those before it

    def move(self, slot: int, old: int, new: int) -> None:
        place = self._bits.index(1 << slot, bisect_left(self._depths, -old))
        bit = self._bits.pop(place)
        del self._depths[place]
        place = bisect_left(self._depths, -new)
        self._depths.insert(place, -new)
        self._bits.insert(place, bit)
        self._above = []

    def at_least(self, number: int) -> int:
        if not self._above:
            self._above = list(accumulate(self._bits, or_, initial=0))
        return self._above[bisect_right(self._depths, -number)]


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
