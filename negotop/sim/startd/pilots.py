"""Pilots: machines whose START turns false for good at a time that their ad has."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, number
from negotop.classad.conjuncts import conjuncts
from negotop.pool.empty_slots import emptied
from negotop.pool.slot_ads import is_dynamic, machine_of, name_of

_DAY = 86400
_NEAR = 100 * _DAY  # a number so close to the present is taken for a time
_MOST_OFF = 7 * _DAY  # from such a time to the retirement that it sets
_FOR_GOOD = (0, 2 * _DAY + 30_000, 4 * _DAY + 60_000)  # unlike a START that keeps office hours
_NUMBER = re.compile(r"(?<![\w.])[0-9]{10}(?![\w.])")
_NO_TIME = re.compile("disk|memory|swap|flops|bytes|size|mycurrenttime")


class Pilot(NamedTuple):
    name: str
    slots: list[Ad]
    retires: int
    born: int | None

    @property
    def cores(self) -> float:
        return sum(number(slot, "cpus") for slot in self.slots)

    def copy(self, name: str, retires: int) -> list[Ad]:
        """The empty slots of a like one, with every time in them moved."""

        def moved(found: re.Match[str]) -> str:
            is_a_time = abs(int(found[0]) - self.retires) < _NEAR
            return str(int(found[0]) + retires - self.retires) if is_a_time else found[0]

        slots: list[Ad] = []
        for slot in emptied(self.slots):
            dated = (each for each in slot.items() if _NUMBER.search(each[1]))
            times = {
                key: _NUMBER.sub(moved, text) for key, text in dated if not _NO_TIME.search(key)
            }
            called = f"{name_of(slot).partition('@')[0]}@{name}"
            names = {"name": syntax.quote(called), "machine": syntax.quote(name.rpartition("@")[2])}
            slots.append({**slot, **times, **names})
        return slots


def pilots_among(slots: Sequence[Ad], now: int) -> list[Pilot]:
    retirements = _Retirements(now)
    whole = {machine_of(slot): slot for slot in slots if not is_dynamic(slot)}
    times = {name: retirements.of(slot) for name, slot in whole.items()}
    pilots = {
        name: Pilot(name, [], retires, int(number(whole[name], "daemonstarttime")) or None)
        for name, retires in times.items()
        if retires
    }
    for slot in slots if pilots else ():
        if machine_of(slot) in pilots:
            pilots[machine_of(slot)].slots.append(slot)
    return list(pilots.values())


class _Retirements:
    def __init__(self, now: int) -> None:
        self._now = now
        # By the form of a START: which of its times sets the retirement, and how long after it.
        self._rules: dict[Hashable, tuple[int, int]] = {}

    def of(self, slot: Ad) -> int | None:
        clock = {"mycurrenttime": "CurrentTime"}
        policy = {**classads.needed_by(slot, ["start"]), **clock}
        times = self._times_in(text for name, text in policy.items() if not _NO_TIME.search(name))
        if not times:
            return None
        form = (
            len(times),
            *(_NUMBER.sub("", text) for text in policy.values() if not syntax.is_literal(text)),
        )
        if form not in self._rules:
            found = _closing(policy, min(times) - _MOST_OFF, max(times) + _MOST_OFF)
            if found is None:
                return None
            place = min(range(len(times)), key=lambda each: abs(times[each] - found))
            self._rules[form] = place, found - times[place]
        place, later = self._rules[form]
        return times[place] + later

    def _times_in(self, texts: Iterable[str]) -> list[int]:
        numbers = map(int, _NUMBER.findall(" ".join(texts)))
        return [each for each in numbers if abs(each - self._now) < _NEAR]


def _closing(policy: Ad, early: int, late: int) -> int | None:
    """The moment between those two from which a clause of START is false, if there is one."""
    moments = []
    for clause in conjuncts(policy["start"]):
        is_closed = partial(_is_false, clause.text, policy)
        if not is_closed(early) and all(is_closed(late + each) for each in _FOR_GOOD):
            moments.append(early + bisect_left(range(early, late), True, key=is_closed))
    return min(moments, default=None)


def _is_false(clause: str, slot: Ad, moment: int) -> bool:
    return classads.evaluate(clause, slot, {}, moment) is False
