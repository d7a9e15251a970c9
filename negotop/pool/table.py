"""Matches one job against every slot at once.

An expression is split into clauses. Each clause is judged once for each distinct set of values that
it can see, and the answers are combined as masks. The ClassAd library does all the judging.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, TypeGuard

from negotop.pool import classads, syntax
from negotop.pool.classads import Ad, Value
from negotop.pool.masks import NumberLine, lowest, mask_of, members

_FEW = 64  # up to this many kinds of slot, each gets a mask of its own
# Names can refer to each other without end, so splitting stops at about this many pieces.
_WIDEST = 20_000
_ONE_NAME = re.compile(r"(?i)(?:(?:my|target)\.)?\w+")
_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Side(Enum):
    """Whose expression it is: which ad is MY."""

    JOB = 0
    SLOT = 1


class _Kinds:
    """The slots sorted into kinds that agree on some attributes."""

    def __init__(
        self, names: tuple[str, ...], columns: list[Sequence[str | None]], size: int, now: int
    ) -> None:
        self.names, self._now = names, now
        numbers: dict[tuple[str | None, ...], int] = {}
        rows = zip(*columns, strict=True) if columns else [()] * size
        self.of_slot = [numbers.setdefault(row, len(numbers)) for row in rows]
        self.rows = list(numbers)
        self.masks: list[int] | None = None
        if len(numbers) <= _FEW:
            slots: list[list[int]] = [[] for _ in numbers]
            for slot, kind in enumerate(self.of_slot):
                slots[kind].append(slot)
            self.masks = [mask_of(kind) for kind in slots]
        self._ads: dict[int, Any] = {}

    def ad(self, kind: int) -> Any:
        if (ad := self._ads.get(kind)) is None:
            pairs = zip(self.names, self.rows[kind], strict=True)
            ad = classads.compile_ad(
                ((name, text) for name, text in pairs if text is not None), self._now
            )
            if self.masks is not None:
                self._ads[kind] = ad
        return ad


class Question:
    """An expression together with the job attributes that it can see.

    Jobs that agree on those share it.

    Which attributes matter depends on the values of the first ones, so questions form a tree: one
    that still has names to `ask` leads, by their values, to the next.
    """

    __slots__ = (
        "ask",
        "bare",
        "job",
        "known",
        "line",
        "next",
        "side",
        "slot_names",
        "text",
        "true",
    )

    def __init__(
        self, text: str, side: Side, job: dict[str, str | None], slot_names: set[str]
    ) -> None:
        self.text, self.side, self.job, self.slot_names = text, side, job, slot_names
        self.ask: tuple[str, ...] = ()
        self.bare: set[str] = set()  # names that fall to the slot if the job lacks them
        self.next: dict[tuple[str | None, ...], Question] = {}
        self.known = self.true = 0
        self.line: NumberLine | None = None


class SlotTable:
    def __init__(
        self, slots: Sequence[Ad], now: int, extra: Mapping[str, Sequence[str | None]] | None = None
    ) -> None:
        """`extra` gives attributes to add to the slots, as a value for each."""
        self.slots = slots
        self.now = now
        self.everyone = (1 << len(slots)) - 1
        self._extra = extra or {}
        self._columns: dict[str, Sequence[str | None]] = dict(self._extra)
        self._texts: dict[str, set[str | None]] = {}
        self._references: dict[str, set[syntax.Reference]] = {}
        self._whole_numbers: dict[str, bool] = {}
        self._job_expressions: set[str] = set()
        self._kinds: dict[tuple[str, ...], _Kinds] = {}
        self._roots: tuple[dict[str, Question], dict[str, Question]] = ({}, {})

    def ad(self, slot: int) -> Ad:
        added = {
            name: text for name, column in self._extra.items() if (text := column[slot]) is not None
        }
        return {**self.slots[slot], **added} if added else self.slots[slot]

    def fitting(self, job: Ad, within: int) -> int:
        """The slots that meet the job's Requirements, and whose own the job meets."""
        return self.where(
            "MY.Requirements", Side.SLOT, job, self.where("MY.Requirements", Side.JOB, job, within)
        )

    def where(self, text: str, side: Side, job: Ad, within: int, spread: float = 1) -> int:
        """The slots, among those of `within`, for which the expression is true."""
        if not within:
            return 0
        kind, parts = _split(text)
        spread *= max(1.5, len(parts))
        if spread > _WIDEST:
            return self._clause(text, side, job, within)
        if kind == "and":
            for part in parts:
                within = self.where(part, side, job, within, spread)
            return within
        if kind == "if":
            condition, then, otherwise = parts
            yes = self.where(condition, side, job, within, spread)
            no = self.where(f"!({condition})", side, job, within ^ yes, spread)
            return self.where(then, side, job, yes, spread) | self.where(
                otherwise, side, job, no, spread
            )
        if kind == "name" and side is Side.JOB and parts[0] in job:
            return self.where(job[parts[0]], side, job, within, spread)
        if kind == "name" and side is Side.SLOT and (kinds := self._kinds_for(parts)).masks:
            true = 0
            for (own,), mask in zip(kinds.rows, kinds.masks, strict=True):
                some = within & mask
                true |= (
                    self.where(own, side, job, some, spread)
                    if own
                    else self._clause(text, side, job, some)
                )
            return true
        return self._clause(text, side, job, within)

    def nearest(self, text: str, side: Side, job: Ad, among: int) -> int:
        """Of slots that all fail a clause, the one that misses it by least; any one, if it is no
        comparison.
        """
        if (comparison := self._comparison(text, side, job)) and (
            numbered := among & comparison[0].slots
        ):
            line, operator, _ = comparison
            return line.highest(numbered) if operator[0] == ">" else line.lowest(numbered)
        return lowest(among)

    def values(self, question: Question, slots: Iterable[int]) -> dict[int, Value]:
        """The expression's value at each of these slots."""
        if (
            len(question.slot_names) == 1
            and not any(question.job.values())
            and _ONE_NAME.fullmatch(question.text)
        ):
            [name] = question.slot_names
            if self._is_whole_numbers(name):  # such as Disk, which no two slots share
                column = self.column(name)
                return {slot: int(column[slot] or 0) for slot in slots}
        kinds = self._kinds_for(question.slot_names)
        job = self._job_ad(question)
        by_kind: dict[int, Value] = {}
        values = {}
        for slot in slots:
            kind = kinds.of_slot[slot]
            if kind not in by_kind:
                by_kind[kind] = self._judge(question, job, kinds.ad(kind))
            values[slot] = by_kind[kind]
        return values

    def expressions(self) -> set[str]:
        """The text of everything that has been evaluated so far."""
        texts = {text for name in self._references for text in self._texts[name] if text}
        return texts.union(self._job_expressions, *self._roots)

    # Which attributes an expression can see

    def question(self, text: str, side: Side, job: Ad) -> Question:
        roots = self._roots[side is Side.SLOT]
        question = roots.get(text)
        if question is None:
            question = roots[text] = Question(text, side, {}, set())
            self._follow(question, [(side, reference) for reference in syntax.references(text)])
        while question.ask:
            values = tuple(map(job.get, question.ask))
            question = question.next.get(values) or self._branch(question, values)
        return question

    def _branch(self, parent: Question, values: tuple[str | None, ...]) -> Question:
        answers = dict(zip(parent.ask, values, strict=True))
        question = parent.next[values] = Question(
            parent.text, parent.side, parent.job | answers, set(parent.slot_names)
        )
        pending = [
            (Side.JOB, ref)
            for text in values
            if text is not None
            for ref in syntax.references(text)
        ]
        pending += [
            (Side.JOB, syntax.Reference("target", name))
            for name in parent.bare
            if answers[name] is None
        ]
        self._job_expressions.update(filter(None, values))
        self._follow(question, pending)
        return question

    def _follow(self, question: Question, pending: list[tuple[Side, syntax.Reference]]) -> None:
        """Follow references through the slots as far as they go, noting the names to ask of the
        job.
        """
        ask: dict[str, None] = {}
        while pending:
            side, (scope, name) = pending.pop()
            in_slot = (side is Side.SLOT) != (scope == "target")
            if not in_slot or (scope is None and None in self._texts_of(name)):
                if name not in question.job:
                    ask[name] = None
                    if scope is None and side is Side.JOB:
                        question.bare.add(name)
                elif scope is None and question.job[name] is None:
                    in_slot = True
            if in_slot and name not in question.slot_names and self._texts_of(name) != {None}:
                question.slot_names.add(name)
                pending += [(Side.SLOT, reference) for reference in self._references_of(name)]
        question.ask = tuple(ask)

    def column(self, name: str) -> Sequence[str | None]:
        if name not in self._columns:
            self._columns[name] = [slot.get(name) for slot in self.slots]
        return self._columns[name]

    def _texts_of(self, name: str) -> set[str | None]:
        if name not in self._texts:
            self._texts[name] = set(self.column(name))
        return self._texts[name]

    def _is_whole_numbers(self, name: str) -> bool:
        if name not in self._whole_numbers:
            self._whole_numbers[name] = all(
                _WHOLE_NUMBER.fullmatch(text or "") for text in self._texts_of(name)
            )
        return self._whole_numbers[name]

    def _references_of(self, name: str) -> set[syntax.Reference]:
        if name not in self._references:
            texts = (text for text in self._texts_of(name) if text and not text.isdecimal())
            self._references[name] = {
                reference for text in texts for reference in syntax.references(text)
            }
        return self._references[name]

    def _kinds_for(self, names: Iterable[str]) -> _Kinds:
        key = tuple(sorted(names))
        if key not in self._kinds:
            self._kinds[key] = _Kinds(
                key, [self.column(name) for name in key], len(self.slots), self.now
            )
        return self._kinds[key]

    # Judging a clause that splits no further

    def _clause(self, text: str, side: Side, job: Ad, within: int) -> int:
        question = self.question(text, side, job)
        if not question.known and (comparison := self._comparison(text, side, job)):
            line, operator, threshold = comparison
            question.known, question.true = line.slots, line.where(operator, threshold)
        if open_slots := within ^ (within & question.known):
            self._settle(question, open_slots)
        return question.true & within

    def _comparison(self, text: str, side: Side, job: Ad) -> tuple[NumberLine, str, float] | None:
        """An ordering with one side set by the job alone, as `slot's number OP threshold`."""
        operator, parts = syntax.shape(text)
        if operator not in _MIRRORED:
            return None
        varying, fixed = (self.question(part, side, job) for part in parts)
        if fixed.slot_names:
            varying, fixed, operator = fixed, varying, _MIRRORED[operator]
        if fixed.slot_names or not varying.slot_names:
            return None
        threshold = self.values(fixed, [0])[0]
        if not _is_plain_number(threshold):
            return None
        if varying.line is None:
            values = self.values(varying, range(len(self.slots)))
            varying.line = NumberLine(
                {slot: v for slot, v in values.items() if _is_plain_number(v)}
            )
        return varying.line, operator, threshold

    def _settle(self, question: Question, slots: int) -> None:
        kinds = self._kinds_for(question.slot_names)
        if kinds.masks is None:
            values = self.values(question, members(slots))
            question.true |= mask_of(
                slot for slot, value in values.items() if classads.holds(value)
            )
            question.known |= slots
            return
        verdicts = _verdicts(
            question.text, question.side, tuple(question.job.items()), kinds.names, self.now
        )
        job = None
        for kind, (row, mask) in enumerate(zip(kinds.rows, kinds.masks, strict=True)):
            if mask & slots:
                if row not in verdicts:
                    job = self._job_ad(question) if job is None else job
                    verdicts[row] = classads.holds(self._judge(question, job, kinds.ad(kind)))
                question.known |= mask
                if verdicts[row]:
                    question.true |= mask

    def _job_ad(self, question: Question) -> Any:
        return classads.compile_ad(
            ((name, text) for name, text in question.job.items() if text is not None), self.now
        )

    @staticmethod
    def _judge(question: Question, job: Any, slot: Any) -> Value:
        if question.side is Side.JOB:
            return classads.judge(question.text, job, slot)
        return classads.judge(question.text, slot, job)


@lru_cache(maxsize=1 << 12)
def _verdicts(*question: object) -> dict[tuple[str | None, ...], bool]:
    """By the values that a clause sees in a slot. Every table of the same moment shares them."""
    return {}


@lru_cache(maxsize=1 << 14)
def _split(text: str) -> syntax.Shape:
    """Among the parts of an `and`, atoms go last: they can be dear, so they see only the slots that
    are left.
    """
    kind, parts = shape = syntax.shape(text)
    return shape._replace(parts=tuple(sorted(parts, key=_is_atom))) if kind == "and" else shape


def _is_atom(text: str) -> bool:
    return syntax.shape(text).kind == "atom"


def _is_plain_number(value: Value) -> TypeGuard[float]:
    """Whether Python orders it exactly as ClassAds do."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 2**53
