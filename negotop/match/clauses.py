"""Judges a clause that splits no further, once for each distinct set of values that it can see."""

import re
from collections.abc import Iterable
from functools import lru_cache, reduce
from itertools import compress, repeat
from operator import is_, or_, xor
from typing import Any, NamedTuple, TypeGuard

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, Value
from negotop.match.columns import WHOLE_NUMBER, Columns
from negotop.match.masks import NumberLine, mask_of, members
from negotop.match.questions import Question, Questions, Side
from negotop.match.slot_kinds import FEW, Kinds, Row

_ONE_NAME = re.compile(r"(?i)(?:(?:my|target)\.)?\w+")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Comparison(NamedTuple):
    """An ordering as `slot's number OP threshold`, where few kinds of slot differ in threshold."""

    line: NumberLine
    operator: str
    thresholds: list[tuple[int, float]]  # each with the slots that it is for


class Clauses:
    def __init__(self, columns: Columns, questions: Questions) -> None:
        self._columns = columns
        self._questions = questions
        self._everyone = columns.everyone
        self._lines: dict[str, NumberLine] = {}

    def where(self, question: Question, job: Ad, within: int) -> int:
        if not question.is_settled:
            self.compared(question, job)
            unknown = within ^ (within & question.known)
            if unknown:
                self._settle(question, unknown)
            question.is_settled = question.known == self._everyone
            if question.is_settled:  # thousands of questions then share one large number
                question.known = self._everyone
                if question.true == self._everyone:
                    question.true = self._everyone
        return within if question.true is self._everyone else question.true & within

    def values(self, question: Question, slots: Iterable[int]) -> dict[int, Value]:
        """The expression's value at each of these slots."""
        name = self._column_read_by(question)
        numbers = self._columns.whole_numbers(name) if name else None
        if numbers:
            return {slot: numbers[slot] for slot in slots}
        kinds = self._columns.kinds_for(question.slot_names)
        job = self._job_ad(question)
        by_kind: dict[int, Value] = {}
        values = {}
        for slot in slots:
            kind = kinds.of_slot[slot]
            if kind not in by_kind:
                by_kind[kind] = _judge(question, job, kinds.ad(kind))
            values[slot] = by_kind[kind]
        return values

    def has_many_kinds(self, question: Question) -> bool:
        if self._variety(question) > FEW:
            return True
        return self._columns.kinds_for(question.slot_names).masks is None

    def compared(self, question: Question, job: Ad) -> int:
        """Settle it for the slots where it compares two numbers, and return those."""
        if question.compared is None:
            question.compared = 0
            comparison = self.comparison(question.text, question.side, job)
            if comparison:
                line, operator, thresholds = comparison
                for slots, threshold in thresholds:
                    question.compared |= slots & line.slots
                    question.true |= slots & line.where(operator, threshold)
                question.known |= question.compared
        return question.compared

    def comparison(self, text: str, side: Side, job: Ad) -> Comparison | None:
        operator, parts = syntax.shape(text)
        if operator not in _MIRRORED:
            return None
        varying, fixed = (self._questions.about(part, side, job) for part in parts)
        if self._variety(fixed) > self._variety(varying):
            varying, fixed, operator = fixed, varying, _MIRRORED[operator]
        if not varying.slot_names:
            return None
        asked = _number_read_by(fixed)
        if asked is not None and self._everyone:
            return Comparison(self._line(varying), operator, [(self._everyone, asked)])
        if self.has_many_kinds(fixed):
            return None
        kinds = self._columns.kinds_for(fixed.slot_names)
        pairs = zip(kinds.masks or [], self.values(fixed, kinds.firsts).values(), strict=True)
        thresholds = [(slots, value) for slots, value in pairs if _is_plain_number(value)]
        return Comparison(self._line(varying), operator, thresholds) if thresholds else None

    def _variety(self, question: Question) -> int:
        """It tells at least this many kinds of slot apart, which is cheap to know."""
        names = question.slot_names
        return max(map(len, map(self._columns.texts_of, names))) if names else 0

    def _column_read_by(self, question: Question) -> str | None:
        """If it is just the name of a whole number in every slot, such as Disk."""
        if len(question.slot_names) != 1 or any(question.job.values()):
            return None
        [name] = question.slot_names
        is_a_name = _ONE_NAME.fullmatch(question.text)
        return name if is_a_name and self._columns.whole_numbers(name) else None

    def _line(self, question: Question) -> NumberLine:
        if question.line is None:
            name = self._column_read_by(question)
            question.line = self._line_of(name) if name else self._evaluated_line(question)
        return question.line

    def _line_of(self, name: str) -> NumberLine:
        """MY.Disk and TARGET.Disk share one."""
        if name not in self._lines:
            self._lines[name] = NumberLine(dict(enumerate(self._columns.whole_numbers(name) or ())))
        return self._lines[name]

    def _evaluated_line(self, question: Question) -> NumberLine:
        values = self.values(question, range(self._columns.size))
        return NumberLine({slot: each for slot, each in values.items() if _is_plain_number(each)})

    def _settle(self, question: Question, slots: int) -> None:
        kinds = self._columns.kinds_for(question.slot_names)
        if kinds.masks is None:
            values = self.values(question, members(slots)).items()
            question.true |= mask_of(slot for slot, value in values if classads.holds(value))
            question.known |= slots
            return
        verdicts = self._verdicts(question, kinds, slots)
        answers = list(map(verdicts.get, kinds.rows))
        question.true |= reduce(or_, compress(kinds.masks, answers), 0)
        unknown = compress(kinds.masks, map(is_, answers, repeat(None)))
        question.known |= reduce(xor, unknown, self._everyone)

    def _verdicts(self, question: Question, kinds: Kinds, slots: int) -> dict[Row, bool]:
        """For the kinds of these slots, and for any others that come cheaply."""
        job = question.attributes
        same = (question.text, question.side, tuple(job.items()), kinds.names, self._columns.now)
        known = _remembered(*same)
        if all(map(known.__contains__, kinds.rows)):
            return known
        verdicts = kinds.verdicts(question.text, question.side is Side.SLOT, job)
        if verdicts is not None:
            known.update(zip(kinds.rows, verdicts, strict=True))
            return known
        ad = self._job_ad(question)
        for kind, row in enumerate(kinds.rows):
            if row not in known and kinds.masks and kinds.masks[kind] & slots:
                known[row] = classads.holds(_judge(question, ad, kinds.ad(kind)))
        return known

    def _job_ad(self, question: Question) -> Any:
        """None if the slot's expression finds nothing in it: one ad alone is judged much faster."""
        attributes = question.attributes
        if question.side is Side.SLOT and not attributes and "currenttime" not in question.job:
            return None
        return classads.compile_ad(attributes.items(), self._columns.now)


def _number_read_by(question: Question) -> int | None:
    """If it is just the name of a whole number in the job, such as RequestDisk."""
    if question.slot_names or len(question.job) != 1 or not _ONE_NAME.fullmatch(question.text):
        return None
    [(name, text)] = question.job.items()
    return int(text) if text and name != "currenttime" and WHOLE_NUMBER.fullmatch(text) else None


def _judge(question: Question, job: Any, slot: Any) -> Value:
    if question.side is Side.JOB:
        return classads.judge(question.text, job, slot)
    return classads.judge(question.text, slot, job)


@lru_cache(maxsize=1 << 12)
def _remembered(*question: object) -> dict[Row, bool]:
    """By the values that a clause sees in a slot. Every table of the same moment shares them."""
    return {}


def _is_plain_number(value: Value) -> TypeGuard[float]:
    """Whether Python orders it exactly as ClassAds do."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**53
