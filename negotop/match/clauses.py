"""Has the library judge an expression whole, once for each distinct set of values that it sees."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from negotop.classad import classads
from negotop.classad.classads import Value
from negotop.match.columns import Columns
from negotop.match.masks import mask_of, members, without
from negotop.match.questions import Question, Side
from negotop.match.slot_kinds import FEW, Kinds, Row
from negotop.match.values import FALSE, TRUE, Gap, Values, add, add_all, sort_out

_NO_LITERAL = ""
_QUICKER_SINGLY = 3  # kinds


class Clauses:
    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._found: dict[Question, Values] = {}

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

    def by_slot(self, question: Question, slots: Iterable[int]) -> dict[int, Value]:
        kinds = self._columns.kinds_for(question.slot_names)
        job = self._job_ad(question)
        by_kind: dict[int, Value] = {}
        values = {}
        for slot in slots:
            kind = kinds.of_slot[slot]
            if kind not in by_kind:
                by_kind[kind] = classads.judge(question.text, *_ads(question, job, kinds.ad(kind)))
            values[slot] = by_kind[kind]
        return values

    def _at_one_call(self, question: Question, kinds: Kinds) -> Values | None:
        if len(kinds.rows) <= _QUICKER_SINGLY:
            return None
        true = kinds.passing(question.text, question.side is Side.SLOT, question.attributes)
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
        known = _remembered(
            question.text, question.side, attributes, kinds.names, self._columns.now
        )
        rows = {kind: kinds.rows[kind] for kind in wanted}
        new = [kind for kind, row in rows.items() if row not in known]
        job = self._job_ad(question) if new else None
        for kind in new:
            literal = classads.literal(question.text, *_ads(question, job, kinds.ad(kind)))
            known[rows[kind]] = literal or _NO_LITERAL
        return {kind: known[row] for kind, row in rows.items()}

    def _job_ad(self, question: Question) -> Any:
        """None if the slot's expression finds nothing in it: one ad alone is judged much faster."""
        attributes = question.attributes
        if question.side is Side.SLOT and not attributes and "currenttime" not in question.job:
            return None
        return classads.compile_ad(attributes.items(), self._columns.now)


def _ads(question: Question, job: Any, slot: Any) -> tuple[Any, Any]:
    """MY and TARGET."""
    return (job, slot) if question.side is Side.JOB else (slot, job)


@lru_cache(maxsize=1 << 12)
def _remembered(*question: object) -> dict[Row, str]:
    """By the values that a clause sees in a slot. Every table of the same moment shares them."""
    return {}
