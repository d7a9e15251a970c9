"""Keeps a table to the rows that matter, and says what was left out."""

from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from itertools import chain
from typing import Any, TypeVar

from negotop.readable import count

_Row = TypeVar("_Row")
MOST_ROWS = 12
_NOT_WORTH_A_CUT = 3  # rows


def foremost(rows: Sequence[_Row], *weights: Callable[[_Row], Any]) -> list[_Row]:
    """Those that weigh most by each measure in turn, in their own order."""
    if len(rows) <= MOST_ROWS + _NOT_WORTH_A_CUT:
        return list(rows)
    rankings = (_heaviest(rows, weight) for weight in weights)
    places = dict.fromkeys(chain.from_iterable(zip(*rankings, strict=True)))
    return [rows[place] for place in sorted(list(places)[:MOST_ROWS])]


def _heaviest(rows: Sequence[_Row], weight: Callable[[_Row], Any]) -> list[int]:
    return nlargest(MOST_ROWS, range(len(rows)), key=lambda place: weight(rows[place]))


def left_out(rows: int, noun: str, remark: str = "") -> Iterator[str]:
    if rows > 0:
        yield f"({count(rows, f'more {noun}')}{remark}; --all shows every one.)"
