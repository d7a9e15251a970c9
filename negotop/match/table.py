"""Matches one job against every slot at once.

An expression is split into parts, whose values are combined as masks. The results are exactly
those of the ClassAd library.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress, count, filterfalse

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, Circular, Value
from negotop.classad.variants import changed
from negotop.match.clauses import Clauses
from negotop.match.columns import Column, Columns
from negotop.match.expressions import Asker, Expressions
from negotop.match.masks import lowest, mask_of, masks_by
from negotop.match.operators import MIRRORED, where_true
from negotop.match.questions import Question, Questions, Side
from negotop.match.sieves import Sieves, Test
from negotop.match.values import extremes
from negotop.pool.addresses import IP_VERSIONS, can_talk, ip_versions

_REQUIREMENTS = "MY.Requirements"
_JOB, _SLOT = Side  # an enum is slow to look into


def tests_of_a_match(job: Ad) -> tuple[Test, Test]:
    return (job.get("requirements", _REQUIREMENTS), _JOB), (_REQUIREMENTS, _SLOT)


class SlotTable:
    def __init__(
        self, slots: Sequence[Ad], now: int, extra: Mapping[str, Column] | None = None
    ) -> None:
        """`extra` gives attributes to add to the slots, as a value for each."""
        self.slots = slots
        self.now = now
        self._extra = extra or {}
        self._columns = Columns(slots, now, self._extra)
        self.everyone = self._columns.everyone
        self._questions = Questions(self._columns)
        self._clauses = Clauses(self._columns)
        self._expressions = Expressions(self._columns, self._questions, self._clauses)
        self._sieves = Sieves(self._columns, self._expressions)
        self._out_of_reach: dict[str, int] = {}
        self._named: dict[str, dict[str, int]] = {}

    def ad(self, slot: int) -> Ad:
        texts = {name: column[slot] for name, column in self._extra.items()}
        added = {name: text for name, text in texts.items() if text is not None}
        return changed(self.slots[slot], added) if added else self.slots[slot]

    def column(self, name: str) -> Column:
        return self._columns.column(name)

    def has(self, name: str) -> bool:
        """Whether any slot has the attribute."""
        return any(self._columns.texts_of(name))

    @cached_property
    def names(self) -> set[str]:
        return set().union(*self.slots)

    def expressions_named(self, name: str) -> dict[str, int]:
        """The slots where the attribute is no plain value, by its text."""
        if name not in self._named:
            texts = filter(None, self._columns.texts_of(name))
            wanted = list(filterfalse(syntax.is_literal, texts))
            masks = masks_by(self.column(name)) if wanted else {}
            self._named[name] = {text: masks[text] for text in sorted(wanted)}
        return self._named[name]

    def out_of_reach(self, spoken: str) -> int:
        """The slots that share no IP version with a daemon that speaks these."""
        if spoken not in ("4", "6"):
            return 0
        if spoken not in self._out_of_reach:
            kinds = self._columns.kinds_for(["myaddress", IP_VERSIONS])
            are_deaf = [
                not can_talk(ip_versions(attributes, "myaddress"), spoken)
                for attributes in map(kinds.attributes, kinds.rows)
            ]
            slots = compress(count(), map(are_deaf.__getitem__, kinds.of_slot))
            self._out_of_reach[spoken] = mask_of(slots)
        return self._out_of_reach[spoken]

    def question(self, text: str, side: Side, job: Ad) -> Question:
        return self._questions.about(text, side, job)

    def values(self, question: Question, slots: Sequence[int]) -> dict[int, Value]:
        return self._clauses.by_slot(question, slots)

    def expressions(self) -> set[str]:
        """The text of everything that has been evaluated so far."""
        return self._questions.expressions() | self._expressions.texts()

    def job_names(self) -> set[str]:
        """The names that have been looked up in a job so far."""
        return self._sieves.job_names

    def fitting(self, job: Ad, within: int) -> int:
        """The slots that meet the job's Requirements, and whose own the job meets."""
        try:
            return within and self._meeting(job, within)
        except Circular:
            wanted = self.where(_REQUIREMENTS, _JOB, job, within)
            return self.where(_REQUIREMENTS, _SLOT, job, wanted)

    def _meeting(self, job: Ad, within: int) -> int:
        return self._sieves.where(tests_of_a_match(job), job, within)

    def fit(self, job: Ad, slot: Ad) -> bool:
        """As `classads.fit`. It is quicker for one of its own ads and a job like an earlier one."""
        row = self._rows.get(id(slot))
        if row is None or any(texts[row] != slot.get(name) for name, texts in self._extra.items()):
            return classads.fit(job, slot, self.now)
        return bool(self.fitting(job, 1 << row))

    @cached_property
    def _rows(self) -> dict[int, int]:
        """By the identity of their ads."""
        return {id(slot): row for row, slot in enumerate(self.slots)}

    def where(self, text: str, side: Side, job: Ad, within: int) -> int:
        """The slots, among those of `within`, for which the expression is true."""
        if not within:
            return 0
        is_the_jobs_own = text == _REQUIREMENTS and side is _JOB
        meaning = job.get("requirements", text) if is_the_jobs_own else text
        try:
            return self._sieves.where(((meaning, side),), job, within)
        except Circular:
            question = self.question(text, side, job)
            self._sieves.job_names.update(question.job)
            return within & where_true(self._clauses.values(question, within))

    def nearest(self, text: str, side: Side, job: Ad, among: int) -> int:
        """Of slots that all fail a clause, the nearest to passing; if it is no comparison, any."""
        operator, parts = syntax.shape(text)
        if operator not in MIRRORED:
            return lowest(among)
        varying, fixed = parts
        if self._variety(fixed, side, job) > self._variety(varying, side, job):
            varying, fixed, operator = fixed, varying, MIRRORED[operator]
        numbers = self._extremes(varying, side, job, among)
        is_a_comparison = numbers and self._extremes(fixed, side, job, among)
        if not is_a_comparison or not self._variety(varying, side, job):
            return lowest(among)
        _, slot = max(numbers) if operator[0] == ">" else min(numbers)
        return slot

    def _variety(self, text: str, side: Side, job: Ad) -> int:
        """It tells at least this many kinds of slot apart, which is cheap to know."""
        names = self.question(text, side, job).slot_names
        return max((len(self._columns.texts_of(name)) for name in names), default=0)

    def _extremes(self, text: str, side: Side, job: Ad, among: int) -> list[tuple[float, int]]:
        try:
            values = self._expressions.values(text, side, Asker(job), among)
        except Circular:
            return []
        return list(extremes(values, among))
