"""Has the library judge an expression whole, once for each distinct set of values that it sees."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from negotop.classad import classads, syntax
from negotop.classad.classads import Value
from negotop.match.columns import CLOCK, Columns
from negotop.match.masks import mask_of, members, without
from negotop.match.questions import Question, Side
from negotop.match.slot_kinds import FEW, Kinds, Row, compiled
from negotop.match.values import FALSE, TRUE, Gap, Values, add, add_all, sort_out

_NO_LITERAL = ""
_QUICKER_SINGLY = 3  # kinds
_ROWS_KEPT = 1 << 16  # of one question


class Clauses:
    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._found: dict[Question, Values] = {}
        self._seen: dict[Question, set[str]] = {}
        self._by_row: dict[Question, dict[Row, Value]] = {}

    def seen_by(self, question: Question) -> set[str]:
        """The attributes of the slots that it may look up, and the clock if it may read that."""
        if question not in self._seen:
            names = question.slot_names
            is_timed = syntax.may_read_the_clock([question.text, *question.job.values()])
            is_timed = is_timed or any(map(self._columns.may_read_the_clock, names))
            self._seen[question] = names | {CLOCK} if is_timed else names
        return self._seen[question]

    def forget(self, changed: set[str]) -> None:
        for question in [each for each in self._found if changed & self.seen_by(each)]:
            del self._found[question]
        for question in [each for each in self._by_row if CLOCK in changed & self.seen_by(each)]:
            del self._by_row[question]

    def values(self, question: Question, needed: int) -> Values:
        """Where there are many kinds of slot, those that are not `needed` may be left unasked."""
        everyone = self._columns.everyone
        values = self._found.get(question) or {Gap.UNASKED: everyone}
        unasked = values.get(Gap.UNASKED, 0)
        if not unasked:
            return values
        kinds = self._columns.kinds_for(question.slot_names)
        if verdicts := self._at_one_call(question, kinds):
            return verdicts  # quicker to work out again than to keep
        if kinds.masks is not None:
            values = self._of_each_kind(question, kinds, kinds.masks)
        elif len(values) > FEW:  # it was asked about bit by bit, which makes a mask of each value
            values = self._of_some_slots(question, kinds, everyone)
        elif needed & unasked:
            earlier = values
            values = self._of_some_slots(question, kinds, needed & unasked)
            add_all(values, earlier, without(everyone, needed & unasked))
        self._found[question] = values
        return values

    def by_slot(self, question: Question, slots: Sequence[int]) -> dict[int, Value]:
        names = tuple(question.slot_names)
        columns = (map(self._columns.column(name).__getitem__, slots) for name in names)
        rows = list(zip(*columns, strict=True)) if names else [()] * len(slots)
        known = self._by_row.setdefault(question, {})
        if len(known) > _ROWS_KEPT:
            known.clear()
        new = set(rows).difference(known)
        if new:
            job, now = self._job_ad(question), self._now_for(question)
            for row in new:
                ads = _ads(question, job, compiled(names, row, now))
                known[row] = classads.judge(question.text, *ads)
        return dict(zip(slots, map(known.__getitem__, rows), strict=True))

    def _now_for(self, question: Question) -> int:
        """0 if it does not matter, so that what is remembered of it lasts."""
        return self._columns.now if CLOCK in self.seen_by(question) else 0

    def _at_one_call(self, question: Question, kinds: Kinds) -> Values | None:
        if len(kinds.rows) <= _QUICKER_SINGLY:
            return None
        true = kinds.passing(
            question.text, question.side is Side.SLOT, question.attributes, self._now_for(question)
        )
        if true is None:
            return None
        values: Values = {}
        add(values, TRUE, true)
        add(values, FALSE, self._columns.everyone ^ true)
        return values

    def _of_each_kind(self, question: Question, kinds: Kinds, masks: list[int]) -> Values:
        values: Values = {}
        literals = self._literals(question, kinds, range(len(masks)))
        for literal, slots in zip(literals.values(), masks, strict=True):
            add(values, literal or Gap.OPAQUE, slots)
        return values

    def _of_some_slots(self, question: Question, kinds: Kinds, slots: int) -> Values:
        kind_of = {slot: kinds.of_slot[slot] for slot in members(slots)}
        literals = self._literals(question, kinds, set(kind_of.values()))
        column: list[str | None] = [None] * slots.bit_length()
        for slot, kind in kind_of.items():
            column[slot] = literals[kind] or None
        values, oddly_written, _ = sort_out(column, set(column))
        for literal, own in oddly_written.items():
            add(values, literal, own)
        add(values, Gap.OPAQUE, mask_of(slot for slot in kind_of if column[slot] is None))
        return values

    def _literals(self, question: Question, kinds: Kinds, wanted: Iterable[int]) -> dict[int, str]:
        """By kind."""
        attributes = tuple(question.attributes.items())
        now = self._now_for(question)
        known = _remembered(question.text, question.side, attributes, kinds.names, now)
        if len(known) > _ROWS_KEPT:
            known.clear()
        rows = {kind: kinds.rows[kind] for kind in wanted}
        new = [kind for kind, row in rows.items() if row not in known]
        job = self._job_ad(question) if new else None
        for kind in new:
            slot = compiled(kinds.names, rows[kind], now)
            literal = classads.literal(question.text, *_ads(question, job, slot))
            known[rows[kind]] = literal or _NO_LITERAL
        return {kind: known[row] for kind, row in rows.items()}

    def _job_ad(self, question: Question) -> Any:
        """None if the slot's expression finds nothing in it: one ad alone is judged much faster."""
        attributes = question.attributes
        if question.side is Side.SLOT and not attributes and CLOCK not in question.job:
            return None
        return classads.compile_ad(attributes.items(), self._columns.now)


def _ads(question: Question, job: Any, slot: Any) -> tuple[Any, Any]:
    """MY and TARGET."""
    return (job, slot) if question.side is Side.JOB else (slot, job)


@lru_cache(maxsize=1 << 12)
def _remembered(*question: object) -> dict[Row, str]:
    """By the values that a clause sees in a slot. Every table shares them."""
    return {}
