"""A table whose slots change, and which keeps every answer that the changes leave true."""

from collections.abc import Set
from typing import NamedTuple

from negotop.classad import syntax
from negotop.classad.classads import Ad, Circular
from negotop.match.columns import CLOCK
from negotop.match.ladders import Comparison, Ladder, comparison_in, is_whole
from negotop.match.sieves import AMOUNTS, Sieve, Test
from negotop.match.table import SlotTable, tests_of_a_match


class _Bound(NamedTuple):
    """A comparison, ready to be made."""

    ladder: Ladder
    name: str  # in the job
    margin: int
    flip: int  # all the slots if it must fail, else none
    exempt: int  # the slots that do not set it
    test: Test  # for a job whose attribute is no plain number


class _Plan(NamedTuple):
    bounds: list[_Bound]
    sieves: list[Sieve]  # for the other conditions


class ChangingTable(SlotTable):
    def __init__(self, slots: list[Ad], now: int) -> None:
        super().__init__(slots, now)
        self._ads = slots
        self._ladders: dict[str, Ladder] = {}
        self._plans: dict[str | None, _Plan] = {}  # by the job's Requirements

    def update(self, slots: dict[int, Ad], now: int) -> bool:
        """Returns whether it could. If more than plain values changed, it is of no more use."""
        changed = {CLOCK} if now != self.now else set()
        self.now = self._columns.now = now
        for row, slot in slots.items():
            self._rows.pop(id(self._ads[row]), None)
            self._rows[id(slot)] = row
            self._ads[row] = slot
            for name, text in self._columns.differences(row):
                if not self._set(row, name, text):
                    return False
                changed.add(name)
        for part in (self._columns, self._clauses, self._expressions, self._sieves):
            part.forget(changed)
        return True

    @property
    def has_read_the_clock(self) -> bool:
        """Whether time alone may change an answer of `may_fit`."""
        return self._sieves.have_seen(CLOCK)

    def _set(self, row: int, name: str, new: str | None) -> bool:
        column, ladder = self.column(name), self._ladders.get(name)
        old, column[row] = column[row], new
        if old is None or new is None:
            return False
        if ladder and is_whole(new):
            ladder.move(row, int(old), int(new))
            return True
        return not ladder and syntax.is_literal(old) and syntax.is_literal(new)

    def _meeting(self, job: Ad, within: int) -> int:
        bounds, sieves = self._plans.get(job.get("requirements")) or self._plan(job)
        for ladder, name, margin, flip, exempt, test in bounds:
            asked = job.get(name, "") if name else "0"
            if asked.isdecimal():
                within &= ladder.at_least(int(asked) + margin) ^ flip | exempt
            else:
                within &= self._sieves.where((test,), job, within) | exempt
        return within and self._sieves.through(sieves, job, within)

    def may_fit(self, least: Ad, unknown: Set[str], within: int) -> int:
        """All the slots that a job may fit, and perhaps more.

        It is like `least` but for its `unknown` attributes, and asks for no less memory or disk.
        """
        bounds, sieves = self._plans.get(least.get("requirements")) or self._plan(least)
        for ladder, name, margin, flip, exempt, _ in bounds:
            asked = least.get(name, "") if name else "0"
            if asked.isdecimal() and (name not in unknown or (name in AMOUNTS and not flip)):
                within &= ladder.at_least(int(asked) + margin) ^ flip | exempt
                if not within:
                    return 0
        try:
            return self._sieves.perhaps_through(sieves, least, unknown, within)
        except Circular:
            return within

    def _plan(self, job: Ad) -> _Plan:
        others: dict[Test, int] = {}
        bounds: dict[tuple[Comparison, int], _Bound] = {}
        for test, slots in self._sieves.conditions(tests_of_a_match(job)).items():
            comparison = comparison_in(*test, self._columns)
            if comparison:
                bounds[comparison, slots] = self._bound(comparison, slots, test)
            else:
                others[test] = slots
        # A job's own sizes rule out the most, so they come first.
        in_turn = sorted(bounds.values(), key=lambda bound: not bound.name)
        plan = self._plans[job.get("requirements")] = _Plan(in_turn, self._sieves.made_of(others))
        return plan

    def _bound(self, comparison: Comparison, slots: int, test: Test) -> _Bound:
        name, of_the_job, margin, is_wanted = comparison
        if name not in self._ladders:
            self._ladders[name] = Ladder([int(text or 0) for text in self.column(name)])
        flip = 0 if is_wanted else self.everyone
        return _Bound(self._ladders[name], of_the_job, margin, flip, self.everyone ^ slots, test)
