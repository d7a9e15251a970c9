"""The clauses of a Requirements, ready to be judged for one job and one slot."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from operator import ge, gt, le, lt
from typing import NamedTuple

from negotop.classad import syntax

ORDERINGS: dict[str, Callable[[float, float], bool]] = {"<": lt, "<=": le, ">": gt, ">=": ge}
MOST_DIGITS = 18


class Operand(NamedTuple):
    """An attribute of MY, or one of TARGET, or else a number."""

    my: str = ""
    target: str = ""
    number: str = ""


class Ordering(NamedTuple):
    """Such as `TARGET.Disk >= RequestDisk`, which seldom sees the same two numbers twice."""

    holds: Callable[[float, float], bool]
    left: Operand
    right: Operand

    def between(self, my: Mapping[str, str], target: Mapping[str, str]) -> bool | None:
        """None unless it finds two whole numbers."""
        holds, (left_my, left_target, left), (right_my, right_target, right) = self
        left = my.get(left_my) or target.get(left_target, left)
        right = my.get(right_my) or target.get(right_target, right)
        are_short = len(left) <= MOST_DIGITS and len(right) <= MOST_DIGITS
        if are_short and left.isdecimal() and right.isdecimal():
            return holds(int(left), int(right))
        return None


class Conjunct(NamedTuple):
    text: str
    ordering: Ordering | None
    name: str | None  # if it is one of MY attributes, such as START


@lru_cache(maxsize=1 << 12)
def conjuncts(text: str) -> tuple[Conjunct, ...]:
    """All must hold. Orderings come first, since they are quickest to judge."""
    kind, parts = syntax.shape(text)
    if kind == "and":
        every = [each for part in parts for each in conjuncts(part)]
        return tuple(sorted(every, key=lambda each: each.ordering is None))
    if kind in ORDERINGS:
        return (Conjunct(text, Ordering(ORDERINGS[kind], *map(_operand, parts)), None),)
    is_a_name = kind == "name" and parts[0] != "currenttime"
    return (Conjunct(text, None, parts[0] if is_a_name else None),)


def _operand(text: str) -> Operand:
    reference = syntax.as_reference(text)
    if not reference or reference.name == "currenttime":
        return Operand(number=text)
    scope, name = reference
    return Operand(my="" if scope == "target" else name, target="" if scope == "my" else name)
