"""The causes that each submitter and group has had lately, and the one that has held longest."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from negotop.model.causes import Cause
from negotop.model.codes import Level
from negotop.model.concluded import Explained, Spell, Standing

Spells = tuple[Spell, ...]  # oldest first
_LATELY = 20  # cycles
_SETTLED = 5  # cycles in a row, after which the causes before are no longer news


class Lately(NamedTuple):
    cause: Cause  # that has held longest
    since: datetime | None  # when it began; if it comes and goes, when it did lately
    cycles: int  # in which it held, out of the last
    out_of: int
    others: tuple[Cause, ...]  # that it has alternated with; none if it is the present one, steady


def spells_after(
    earlier: Mapping[str, Spells], standings: Iterable[Standing], start: datetime | None
) -> dict[str, Spells]:
    """One that has no jobs left waiting begins afresh."""
    spells = {}
    for standing in standings:
        cause = standing.why
        if isinstance(cause, Cause) and cause is not Cause.UNKNOWN:
            spells[standing.name] = _continued(earlier.get(standing.name, ()), cause, start)
    return spells


def _continued(spells: Spells, cause: Cause, start: datetime | None) -> Spells:
    if not spells or spells[-1].cause is not cause:
        return _recent((*spells, Spell(cause, start, 1)))
    last = spells[-1]
    if last.cycles >= _LATELY:
        return spells
    return _recent((*spells[:-1], Spell(cause, last.since, last.cycles + 1)))


def _recent(spells: Spells) -> Spells:
    first = spells[0]
    if sum(each.cycles for each in spells) <= _LATELY:
        return spells
    if first.cycles == 1:
        return spells[1:]
    return (Spell(first.cause, first.since, first.cycles - 1), *spells[1:])


def lately(explained: Explained, standing: Standing) -> Lately | None:
    """A new cause replaces the old at once, unless causes have been coming back."""
    spells = explained.spells.get(standing.name)
    if not spells:
        return None
    present = spells[-1]
    if not _come_and_go(spells):
        return Lately(present.cause, present.since, present.cycles, present.cycles, ())
    cycles: Counter[Cause] = Counter()
    for spell in spells:
        cycles[spell.cause] += spell.cycles
    usual, *others = (cause for cause, _ in cycles.most_common())
    since = next(each.since for each in spells if each.cause is usual)
    return Lately(usual, since, cycles[usual], cycles.total(), tuple(others))


def _come_and_go(spells: Spells) -> bool:
    """No other cause may hide a fault, or a warning that is new."""
    *earlier, present = (spell.cause for spell in spells)
    if spells[-1].cycles >= _SETTLED or present.level is Level.FAULT:
        return False
    if present in earlier:
        return True
    return present.level is Level.INFO and len(set(earlier)) < len(earlier)
