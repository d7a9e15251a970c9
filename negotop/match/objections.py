"""Finds the clauses that keep a job off some machines, each machine by its own expressions."""

import re
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad
from negotop.match.census import REQUIREMENTS, Census
from negotop.match.inventory import BIG_ENOUGH
from negotop.match.masks import lowest
from negotop.match.questions import Side
from negotop.match.table import SlotTable
from negotop.model.codes import Verdict
from negotop.pool.slot_ads import running_calendar

_DEEPEST, _MOST_CLAUSES = 12, 2000
_CLOCK = re.compile(r"(?i)\btime\s*\(|\b(currenttime|clockmin|clockday)\b")
_YEAR = 365 * 86400


class Clause(NamedTuple):
    text: str
    side: Side

    @property
    def is_all_of_start(self) -> bool:
        """Of one that a slot fails: its START is false, whatever the job."""
        return self.text.lower().removeprefix("my.") in ("start", "false")

    def value(self, job: Ad, slot: Ad, now: int) -> classads.Value:
        if self.side is Side.JOB:
            return classads.evaluate(self.text, job, slot, now)
        return classads.evaluate(self.text, slot, job, now)


class Objection(NamedTuple):
    clause: Clause
    rows: int
    machines: int  # how many of them are counted under this objection, and under no other
    is_about_leftovers: bool = False


def reads_the_clock(text: str) -> bool:
    return _CLOCK.search(text) is not None


def objections(census: Census, verdict: Verdict) -> Iterator[Objection]:
    """Of the machines in a class that the job does not fit. The commonest comes first."""
    return _shared_out(census, _failing(census, verdict), census.machines.get(verdict, 0), False)


def _failing(census: Census, verdict: Verdict) -> dict[Clause, int]:
    units = census.units.get(verdict, 0)
    finder = _Finder(census.inventory.table, census.job)
    if verdict is Verdict.NEVER_FITS:
        finder.look(REQUIREMENTS, Side.JOB, units)
        finder.look(BIG_ENOUGH, Side.SLOT, units & census.wanted)
    else:
        finder.look(REQUIREMENTS, Side.SLOT, units)
    return finder.failing


def shortages(census: Census, verdict: Verdict) -> Iterator[Objection]:
    """Of the machines in a class that have cores free, and would take the job if empty."""
    inventory = census.inventory
    units = census.units[verdict] & inventory.has_cores
    finder = _Finder(inventory.table, census.job)
    finder.look(REQUIREMENTS, Side.JOB, units >> 1)
    finder.look(REQUIREMENTS, Side.SLOT, (units >> 1) & census.wanted)
    return _shared_out(census, finder.failing, census.machines.get(verdict, 0), True)


def refusals(table: SlotTable, job: Ad, rows: int) -> dict[Clause, int]:
    """The clauses of these slots' own Requirements that the job fails, with the rows of each."""
    finder = _Finder(table, job)
    finder.look(REQUIREMENTS, Side.SLOT, rows)
    return finder.failing


def _shared_out(
    census: Census, failing: dict[Clause, int], left: int, of_leftovers: bool
) -> Iterator[Objection]:
    """A machine that fails several clauses counts under the one that most machines fail.

    One that time alone will mend comes last.
    """
    shift = int(of_leftovers)
    machines = {
        clause: census.inventory.machines_of(rows << shift) for clause, rows in failing.items()
    }

    passing = {clause for clause, rows in failing.items() if _first_true(clause, census, rows)}

    def weight(clause: Clause) -> tuple[bool, int, bool]:
        count = (machines[clause] & left).bit_count()
        return count > 0 and clause not in passing, count, "cpus" in clause.text.lower()

    told = 0
    while left and machines:
        clause = max(machines, key=weight)
        count = (machines[clause] & left).bit_count()
        if not count:
            return
        yield Objection(clause, failing[clause] & ~told, count, of_leftovers)
        told |= failing[clause]
        left &= ~machines.pop(clause)


def opens_at(census: Census) -> int | None:
    """When time alone will let the job onto a machine that will not have it now."""
    times = []
    for verdict in (Verdict.REFUSED, Verdict.NEVER_FITS):
        failing = _failing(census, verdict)
        lasting = (rows for clause, rows in failing.items() if not reads_the_clock(clause.text))
        hopeless = reduce(or_, lasting, 0)
        for clause, rows in failing.items():
            # The machines' own clauses were not looked at where one of the job's failed.
            hopeful = rows & ~hopeless
            if hopeful and clause.side is Side.JOB:
                hopeful = census.inventory.table.where(REQUIREMENTS, Side.SLOT, census.job, hopeful)
            moment = _first_true(clause, census, hopeful)
            if moment and classads.fit(census.job, _sample(census, hopeful), moment):
                times.append(moment)
    return min(times, default=None)


def _sample(census: Census, rows: int) -> Ad:
    table = census.inventory.table
    slot = table.ad(lowest(rows))
    return {**slot, **running_calendar(slot, table.now)}


def _first_true(clause: Clause, census: Census, rows: int) -> int | None:
    if not rows or not reads_the_clock(clause.text):
        return None
    job, slot, now = census.job, _sample(census, rows), census.inventory.table.now
    early, late = now, now + 1
    while not classads.holds(clause.value(job, slot, late)):
        if late > now + _YEAR:
            return None
        early, late = late, late + min(late - now, max(1800, (late - now) // 8))
    while late - early > 1:
        middle = (early + late) // 2
        if classads.holds(clause.value(job, slot, middle)):
            late = middle
        else:
            early = middle
    return late


class _Finder:
    def __init__(self, table: SlotTable, job: Ad) -> None:
        self.failing: dict[Clause, int] = {}
        self._table = table
        self._job = job
        self._room = _MOST_CLAUSES

    def look(self, text: str, side: Side, rows: int, depth: int = 0) -> None:
        """Follows `&&`, and names such as START, down to the clauses that split no further."""
        rows ^= self._table.where(text, side, self._job, rows)
        self._room -= 1
        if rows and depth < _DEEPEST and self._room > 0:
            kind, parts = syntax.shape(text)
            if kind == "and":
                for part in parts:
                    self.look(part, side, rows, depth + 1)
                return
            for meaning, own in self._meanings(parts[0], side, rows) if kind == "name" else ():
                self.look(meaning, side, own, depth + 1)
                rows ^= own
        if rows:
            clause = Clause(syntax.unwrap(text), side)
            self.failing[clause] = self.failing.get(clause, 0) | rows

    def _meanings(self, name: str, side: Side, rows: int) -> list[tuple[str, int]]:
        """The expressions that a name stands for, each with the rows where it does."""
        if side is Side.SLOT:
            expressions = self._table.expressions_named(name).items()
            return [(text, own & rows) for text, own in expressions if own & rows]
        text = self._job.get(name, "undefined")
        return [] if syntax.is_literal(text) else [(text, rows)]
