"""The columns of the submitter table."""

from collections.abc import Callable
from functools import cache
from math import ceil
from typing import NamedTuple

from negotop.diagnose.lately import Lately, lately
from negotop.model.causes import (
    Cause,
    Got,
    Outcome,
)
from negotop.model.codes import Level
from negotop.model.concluded import Explained, Standing
from negotop.model.names import WHOLE_POOL
from negotop.readable import MARKS, UNKNOWN, clock, number, percent, span, waiting
from negotop.widgets.canvas import Ink, Line
from negotop.widgets.charts import usage_bar
from negotop.widgets.table import Column

_QUIET: dict[Outcome, str] = {
    Got.SERVED: "good",
    Got.FILLED: "good",
    Cause.NEXT_CYCLE: "good",
    Cause.HELD: "warning",
    Got.NONE_WAITING: "dim",
    Cause.RUNNING: "dim",
    Cause.UNKNOWN: "dim",
}
_WIDE = 115  # columns of the terminal


class Entry(NamedTuple):
    standing: Standing
    explained: Explained
    label: str
    depth: int = 0
    folded: bool | None = None  # None for what cannot be folded

    @property
    def lately(self) -> Lately | None:
        return lately(self.explained, self.standing)

    @property
    def why(self) -> Outcome:
        """Of causes that come and go, the one that has held longest."""
        recent = self.lately
        return recent.cause if recent else self.standing.why


def held(standing: Standing) -> float | None:
    return standing.usage if standing.running is None else standing.running


def _name(entry: Entry) -> Line:
    fold = {None: "", False: "▾ ", True: "▸ "}[entry.folded]
    return [
        Ink("  " * entry.depth + fold, "dim"),
        Ink(entry.label, "strong" if entry.standing.is_group else ""),
    ]


def _figure(standing: Standing, text: str, for_groups: bool = True) -> Ink:
    """A figure that could have no value is left blank, rather than called unknown."""
    has_none = standing.name == WHOLE_POOL or standing.outcome is Got.NONE_WAITING
    if text == UNKNOWN and (has_none or (standing.is_group and not for_groups)):
        return Ink("")
    return Ink(text, "dim" if text in (UNKNOWN, "0") else "")


def _numeric(
    field: str, width: int, spare: int, show: Callable[[float | None], str], for_groups: bool = True
) -> Column[Entry]:
    def value(entry: Entry) -> float | None:
        figure: float | None = getattr(entry.standing, field)
        return figure

    def cell(entry: Entry) -> Ink:
        return _figure(entry.standing, show(value(entry)), for_groups)

    return Column(field, width, cell, value, right=True, spare=spare)


def _limit(limit: float | None) -> str:
    """Any limit above 0 buys a slot."""
    return number(limit and ceil(round(limit, 3)))


def _use(standing: Standing) -> Ink:
    used, due = held(standing), standing.entitled
    text = number(used and round(used))
    return _figure(standing, text if due is None else f"{text}/{number(round(due))}")


def _order(entry: Entry) -> Ink:
    return Ink("" if entry.standing.is_group else f"{entry.standing.order or ''}", "dim")


def _waiting(entry: Entry) -> Ink:
    standing = entry.standing
    return _figure(standing, waiting(standing.waiting, standing.waiting_exact))


def _longest(entry: Entry) -> str:
    return "" if entry.standing.longest is None else span(entry.standing.longest)


def _why(entry: Entry) -> Line:
    recent, present = entry.lately, entry.standing.why
    if entry.standing.name == WHOLE_POOL:
        return []
    if not recent or not recent.others:
        return [inked(present)]
    return [Ink("mostly ", "dim"), inked(recent.cause)]


def _why_in_full(entry: Entry) -> Line:
    present = entry.standing.why
    return _why(entry) + ([] if entry.why is present else [Ink(f", now {present.label}", "dim")])


def _since(entry: Entry) -> Ink:
    recent = entry.lately
    return Ink(clock(recent.since) if recent and recent.out_of > 1 else "", "dim")


def inked(cause: Outcome) -> Ink:
    if cause.level is not Level.INFO:
        return Ink(f"{MARKS[cause.level]} {cause.label}", cause.level)
    return Ink(cause.label, _QUIET.get(cause, ""))


def _bar(width: int) -> Column[Entry]:
    def cell(entry: Entry) -> Line:
        return usage_bar(held(entry.standing), entry.standing.entitled, width)

    return Column("", width + 1, cell, spare=4)


def _held(title: str, width: int) -> Column[Entry]:
    return Column(
        title,
        max(width, len(title)),
        lambda entry: _use(entry.standing),
        lambda entry: held(entry.standing),
        right=True,
        grow=2,
    )


_NAME: Column[Entry] = Column("name", 13, _name, lambda entry: entry.label.lower(), grow=20)
_ORDER: Column[Entry] = Column(
    "#", 3, _order, lambda entry: entry.standing.order, right=True, spare=5
)
_PRIORITY = _numeric("priority", 8, 1, number, for_groups=False)
_SHARE = _numeric("share", 6, 6, percent)
_LIMIT = _numeric("limit", 5, 2, _limit, for_groups=False)
_MATCHED = _numeric("matched", 7, 0, number)
_WAITING: Column[Entry] = Column(
    "waiting", 7, _waiting, lambda entry: entry.standing.waiting, right=True, grow=2
)
_LONGEST: Column[Entry] = Column(
    "longest", 7, _longest, lambda entry: entry.standing.longest, right=True, spare=3
)
_WHY: Column[Entry] = Column("why", 17, _why, lambda entry: entry.why.label, grow=5)
_WHY_IN_FULL: Column[Entry] = Column("why", 22, _why_in_full, _WHY.sort, grow=16)
_SINCE: Column[Entry] = Column(
    "since", 8, _since, lambda entry: entry.lately and entry.lately.since, spare=7
)
_BARS = {False: _bar(4), True: _bar(14)}


def columns_for(explained: Explained | None, width: int) -> list[Column[Entry]]:
    standings = explained.standings if explained else ()
    has_limits = any(standing.limit is not None for standing in standings)
    cycle = explained.cycle if explained else None
    largest = (cycle.capacity.cores.total if cycle.capacity else cycle.weight) if cycle else None
    digits = len(number(largest or 999))
    return _columns(width >= _WIDE, bool(cycle and cycle.capacity), has_limits, digits)


@cache
def _columns(is_wide: bool, has_pool: bool, has_limits: bool, digits: int) -> list[Column[Entry]]:
    title = "running/due" if is_wide else "run/due"
    use = _held(title if has_pool else "use/due", 2 * digits + 1)
    columns = [_NAME, _ORDER, _PRIORITY, _SHARE, _BARS[is_wide], use]
    if has_limits or is_wide:
        columns.append(_LIMIT)
    columns += [_MATCHED, _WAITING]
    columns += [_LONGEST] if has_pool else []
    return [*columns, _WHY_IN_FULL, _SINCE] if is_wide else [*columns, _WHY]
