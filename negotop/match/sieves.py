"""A Requirements as conditions that must all hold, grouped so that few answers serve all jobs.

A workflow may size each job by its input. Its jobs then all differ, yet they agree on everything
but memory and disk, and on each of those with many others.
"""

from collections.abc import Set

from msgspec import Struct

from negotop.classad import syntax
from negotop.classad.classads import Ad
from negotop.match.columns import Columns
from negotop.match.expressions import Asker, Expressions
from negotop.match.masks import without
from negotop.match.memo import Memo, forget
from negotop.match.operators import where_true
from negotop.match.questions import Side
from negotop.match.values import Gap, add

AMOUNTS = frozenset({"requestmemory", "requestdisk"})
_MOST_UNFOLDED = 2000  # names can refer to each other without end
_ANSWERS_KEPT = 1 << 13


Test = tuple[str, Side]


class _Passed(Struct, frozen=True, gc=False):
    slots: int  # those that no condition is known to shut out
    in_doubt: int  # those of them for which a dear condition has not been judged


class _Group(Struct, frozen=True):
    """Which conditions go together. A function often reads a list that few jobs agree on."""

    amounts: frozenset[str]  # that they name
    caller: Side | None  # whose they are, if they name none and call a function


class Sieve(Struct, frozen=True):
    """The conditions of one group."""

    conditions: dict[Test, int]  # each with the slots that set it
    amounts: frozenset[str]
    memo: Memo[_Passed]


class Sieves:
    def __init__(self, columns: Columns, expressions: Expressions) -> None:
        self.job_names = {"requirements"}  # all that have been looked up in a job
        self._columns = columns
        self._expressions = expressions
        self._everyone = columns.everyone
        self._sieves: dict[tuple[Test, ...], list[Sieve]] = {}
        self._alike: dict[tuple[tuple[Test, int], ...], Sieve] = {}  # by their conditions
        self._conditions: dict[Test, dict[str, int]] = {}
        self._masks: dict[int, int] = {}  # equal ones are kept once

    def forget(self, changed: set[str]) -> None:
        forget([sieve.memo for sieve in self._alike.values()], changed)

    def have_seen(self, name: str) -> bool:
        return any(name in sieve.memo.seen for sieve in self._alike.values())

    def where(self, tests: tuple[Test, ...], job: Ad, within: int) -> int:
        """The slots that pass all."""
        sieves = self._sieves.get(tests)
        if sieves is None:
            sieves = self._sieves[tests] = self.made_of(self.conditions(tests))
        return self.through(sieves, job, within)

    def through(self, sieves: list[Sieve], job: Ad, within: int) -> int:
        """Dear conditions come last, and see only the slots that are left."""
        everyone = self._everyone
        in_doubt = []
        for sieve in sieves:
            memo = sieve.memo
            passed = memo.answers.get(memo.key_of(job)) or self._sift(sieve, job, 0)
            slots = passed.slots
            if slots is not everyone:
                within = slots if within is everyone else within & slots
                if not within:
                    return 0
            if passed.in_doubt:
                in_doubt.append((sieve, passed.in_doubt))
        for sieve, slots in in_doubt:
            if slots & within:
                within &= self._sift(sieve, job, within).slots
        return within

    def perhaps_through(self, sieves: list[Sieve], job: Ad, unknown: Set[str], within: int) -> int:
        """Keeps every slot that would pass with some values of the job's `unknown` attributes."""
        for sieve in sieves:
            if within and not sieve.amounts:
                memo = sieve.memo
                passed = memo.answers.get(memo.key_of(job)) or self._sift(sieve, job, 0)
                if unknown.isdisjoint(memo.names):
                    within &= passed.slots
        return within

    def conditions(self, tests: tuple[Test, ...]) -> dict[Test, int]:
        """All that must hold, each with the slots that set it."""
        conditions: dict[Test, int] = {}
        for text, side in tests:
            for condition, slots in self._conditions_of(text, side).items():
                add(conditions, (condition, side), slots)
        return conditions

    def made_of(self, conditions: dict[Test, int]) -> list[Sieve]:
        groups: dict[_Group, dict[Test, int]] = {}
        for test, slots in conditions.items():
            groups.setdefault(_group_of(*test), {})[test] = slots
        in_turn = sorted(groups, key=lambda group: group.caller is not None)
        return [self._sieve_of(groups[each], each.amounts) for each in in_turn]

    def _sieve_of(self, conditions: dict[Test, int], amounts: frozenset[str]) -> Sieve:
        """Requirements that have a group of conditions in common share its answers."""
        key = tuple(conditions.items())
        if key not in self._alike:
            kept = {test: self._kept_once(slots) for test, slots in key}
            self._alike[key] = Sieve(kept, amounts, Memo(_ANSWERS_KEPT))
        return self._alike[key]

    def _conditions_of(self, text: str, side: Side) -> dict[str, int]:
        if (text, side) not in self._conditions:
            conditions = self._conditions[text, side] = _unfolded(text, side, self._columns)
            jobs_scope = "my" if side is Side.JOB else "target"
            references = syntax.references_in(conditions)
            self._columns.gather(name for scope, name in references if scope != jobs_scope)
        return self._conditions[text, side]

    def _sift(self, sieve: Sieve, job: Ad, needed: int) -> _Passed:
        """None of the `needed` slots is left in doubt."""
        asker = Asker(job)
        slots, in_doubt = self._everyone, 0
        evaluate = self._expressions.afresh if sieve.amounts else self._expressions.values
        for (condition, side), setting in sieve.conditions.items():
            tested = slots if setting is self._everyone else slots & setting
            if tested:
                values = evaluate(condition, side, asker, needed & tested)
                passing = where_true(values)
                if Gap.UNASKED in values:
                    passing |= values[Gap.UNASKED]
                    in_doubt |= values[Gap.UNASKED] & tested
                if tested is not slots:
                    passing |= slots ^ tested
                slots = passing if slots is self._everyone else slots & passing
        passed = _Passed(self._kept_once(slots), in_doubt & slots)
        sieve.memo.put(job, asker.read, asker.seen, passed)
        self.job_names |= asker.read
        return passed

    def _kept_once(self, mask: int) -> int:
        if mask == self._everyone:
            return self._everyone
        if len(self._masks) > _ANSWERS_KEPT:
            self._masks.clear()
        return self._masks.setdefault(mask, mask)


def _group_of(condition: str, side: Side) -> _Group:
    amounts = AMOUNTS.intersection(name for _, name in syntax.references(condition))
    return _Group(amounts, side if syntax.functions(condition) and not amounts else None)


def _unfolded(text: str, side: Side, columns: Columns) -> dict[str, int]:
    """Follows `&&`, and the slots' own names such as START. Each comes with its slots."""
    conditions: dict[str, int] = {}
    pending = [(text, columns.everyone)]
    unfolded = 0
    while pending:
        condition, slots = pending.pop()
        unfolded += 1
        parts = _parts(condition, side, slots, columns) if unfolded < _MOST_UNFOLDED else []
        pending += reversed(parts)
        for _, own in parts:
            slots = without(slots, own)
        add(conditions, condition, slots)
    return conditions


def _parts(text: str, side: Side, slots: int, columns: Columns) -> list[tuple[str, int]]:
    kind, parts = syntax.shape(text)
    if kind == "and":
        return [(part, slots) for part in parts]
    if kind == "name" and side is Side.SLOT and parts[0] != "currenttime":
        meanings = columns.sorted_out(parts[0]).expressions.items()
        return [(meaning, own & slots) for meaning, own in meanings if own & slots]
    return []
