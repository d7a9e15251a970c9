"""Matches one job against every slot at once.

An expression is split into clauses, whose answers are combined as masks. The ClassAd library does
all the judging.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse

from negotop.classad import syntax
from negotop.classad.classads import Ad, Value
from negotop.match.clauses import Clauses
from negotop.match.columns import Column, Columns
from negotop.match.masks import lowest, masks_by
from negotop.match.questions import Question, Questions, Side

# Names can refer to each other without end, so splitting stops at about this many pieces.
_WIDEST = 20_000
_MOST_UNFOLDED = 200
_REQUIREMENTS = "MY.Requirements"
_COMPOUND = ("and", "or", "if", "name")
_DEAR = ("atom", "or")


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
        self._clauses = Clauses(self._columns, self._questions)
        self._conditions: tuple[dict[str, list[tuple[str, bool]]], ...] = ({}, {})
        self._expressions: dict[str, dict[str, int]] = {}

    def ad(self, slot: int) -> Ad:
        texts = {name: column[slot] for name, column in self._extra.items()}
        added = {name: text for name, text in texts.items() if text is not None}
        return {**self.slots[slot], **added} if added else self.slots[slot]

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
        if name not in self._expressions:
            texts = filter(None, self._columns.texts_of(name))
            wanted = list(filterfalse(syntax.is_literal, texts))
            masks = masks_by(self.column(name)) if wanted else {}
            self._expressions[name] = {text: masks[text] for text in sorted(wanted)}
        return self._expressions[name]

    def question(self, text: str, side: Side, job: Ad) -> Question:
        return self._questions.about(text, side, job)

    def values(self, question: Question, slots: Iterable[int]) -> dict[int, Value]:
        return self._clauses.values(question, slots)

    def expressions(self) -> set[str]:
        """The text of everything that has been evaluated so far."""
        return self._questions.expressions()

    def job_names(self) -> set[str]:
        """The names that have been looked up in a job so far."""
        return self._questions.job_names

    def fitting(self, job: Ad, within: int) -> int:
        """The slots that meet the job's Requirements, and whose own the job meets."""
        wanted = self.where(_REQUIREMENTS, Side.JOB, job, within)
        return self.where(_REQUIREMENTS, Side.SLOT, job, wanted)

    def where(self, text: str, side: Side, job: Ad, within: int, spread: float = 1) -> int:
        """The slots, among those of `within`, for which the expression is true."""
        conditions = self._conditions[side].get(text) or self._unfold(text, side)
        spread *= len(conditions) + 0.5
        about = self._questions.about
        for condition, is_compound in conditions:
            if not within:
                break
            if is_compound and spread < _WIDEST:
                within = self._compound(condition, side, job, within, spread)
                continue
            question = about(condition, side, job)
            if not question.is_settled:
                within = self._clauses.where(question, job, within)
            elif question.true is not self.everyone:
                within &= question.true
        return within

    def nearest(self, text: str, side: Side, job: Ad, among: int) -> int:
        """Of slots that all fail a clause, the nearest to passing; if it is no comparison, any."""
        comparison = self._clauses.comparison(text, side, job)
        numbered = among & comparison.line.slots if comparison else 0
        if not comparison or not numbered:
            return lowest(among)
        line = comparison.line
        return line.highest(numbered) if comparison.operator[0] == ">" else line.lowest(numbered)

    def _unfold(self, text: str, side: Side) -> list[tuple[str, bool]]:
        """The conditions that must all hold, each with whether it may split further.

        Those that can be dear go last, so that they see only the slots that are left.
        """
        found: list[str] = []
        pending = [text]
        for _ in range(_MOST_UNFOLDED):
            if not pending:
                break
            condition = pending.pop()
            parts = self._parts(condition, side)
            pending += reversed(parts)
            if not parts:
                found.append(condition)
        self._gather_for([*found, *pending], side)
        kinds = {each: syntax.shape(each).kind for each in (*found, *pending)}
        ordered = sorted(kinds, key=lambda each: kinds[each] in _DEAR)
        self._conditions[side][text] = [(each, kinds[each] in _COMPOUND) for each in ordered]
        return self._conditions[side][text]

    def _gather_for(self, conditions: list[str], side: Side) -> None:
        jobs_scope = "my" if side is Side.JOB else "target"
        references = (each for text in conditions for each in syntax.references(text))
        self._columns.gather(name for scope, name in references if scope != jobs_scope)

    def _parts(self, text: str, side: Side) -> tuple[str, ...]:
        """Of an `and`; or what a name stands for, if that is the same in every slot."""
        kind, parts = syntax.shape(text)
        if kind == "name" and side is Side.SLOT:
            texts = self._columns.texts_of(parts[0])
            return tuple(filter(None, texts)) if len(texts) == 1 else ()
        return parts if kind == "and" else ()

    def _compound(self, text: str, side: Side, job: Ad, within: int, spread: float) -> int:
        kind, parts = syntax.shape(text)
        if kind == "and":
            return self.where(text, side, job, within, spread)
        if kind == "if":
            condition, then, otherwise = parts
            yes = self.where(condition, side, job, within, 3 * spread)
            no = self.where(f"!({condition})", side, job, within ^ yes, 3 * spread)
            either = self.where(then, side, job, yes, 3 * spread)
            return either | self.where(otherwise, side, job, no, 3 * spread)
        if kind == "name" and side is Side.JOB and parts[0] in job:
            self._questions.job_names.add(parts[0])
            return self.where(job[parts[0]], side, job, within, spread)
        if kind == "name" and side is Side.SLOT:
            return self._by_each_slots_own(text, parts[0], job, within, spread)
        question = self.question(text, side, job)
        if kind == "or" and not question.is_settled and self._clauses.has_many_kinds(question):
            return self._either(parts, side, job, within, len(parts) * spread)
        return self._clauses.where(question, job, within)

    def _either(self, parts: Sequence[str], side: Side, job: Ad, within: int, spread: float) -> int:
        """The first part that is true or an error decides."""
        trues = []
        for part in parts:
            trues.append(self.where(part, side, job, within, spread))
            within ^= trues[-1]
        true = 0
        for part, own in zip(reversed(parts), reversed(trues), strict=True):
            true = own | self._without_error(part, side, job, true)
        return true

    def _without_error(self, text: str, side: Side, job: Ad, within: int) -> int:
        if not within:
            return 0
        compared = self._clauses.compared(self.question(text, side, job), job) & within
        rescued = self.question(f"({text}) || true", side, job)
        return compared | self._clauses.where(rescued, job, within ^ compared)

    def _by_each_slots_own(self, text: str, name: str, job: Ad, within: int, spread: float) -> int:
        kinds = self._columns.kinds_for([name])
        lacking = within
        true = 0
        for (own,), mask in zip(kinds.rows, kinds.masks or (), strict=False):
            if own:
                true |= self.where(own, Side.SLOT, job, within & mask, spread)
                lacking ^= within & mask
        if lacking:
            true |= self._clauses.where(self.question(text, Side.SLOT, job), job, lacking)
        return true
