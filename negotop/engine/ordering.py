"""Sorting that leaves ties where the daemon's own does.

On a real pool many submitters tie: all who have used nothing lately have the best priority.
"""

from collections.abc import Callable
from typing import TypeVar

_SORTED_STABLY = 16
Item = TypeVar("Item")
Key = tuple[float, ...]


def sort_as_the_daemon(items: list[Item], key: Callable[[Item], Key]) -> None:
    """It uses quicksort, down to stretches that are short enough for a stable sort."""
    keyed = [(key(item), item) for item in items]
    depth = 2 * (len(keyed).bit_length() - 1)
    stretches = [(0, len(keyed), depth)]
    while stretches:
        start, end, depth = stretches.pop()
        if end - start > _SORTED_STABLY and depth:
            cut = _partition(keyed, start, end)
            stretches += [(start, cut, depth - 1), (cut, end, depth - 1)]
    keyed.sort(key=lambda pair: pair[0])
    items[:] = [item for _, item in keyed]


def _partition(keyed: list[tuple[Key, Item]], start: int, end: int) -> int:
    middle = _median(keyed, start + 1, (start + end) // 2, end - 1)
    keyed[start], keyed[middle] = keyed[middle], keyed[start]
    pivot = keyed[start][0]
    left, right = start + 1, end - 1
    while True:
        while keyed[left][0] < pivot:
            left += 1
        while pivot < keyed[right][0]:
            right -= 1
        if left >= right:
            return left
        keyed[left], keyed[right] = keyed[right], keyed[left]
        left += 1
        right -= 1


def _median(keyed: list[tuple[Key, Item]], first: int, second: int, third: int) -> int:
    """Which of three that tie is chosen matters too."""
    lower, upper = (first, second) if keyed[first][0] < keyed[second][0] else (second, first)
    if keyed[upper][0] < keyed[third][0]:
        return upper
    return third if keyed[lower][0] < keyed[third][0] else lower
