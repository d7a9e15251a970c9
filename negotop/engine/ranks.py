"""Which of the slots that a job may take is best."""

import struct
from collections.abc import Callable, Iterator
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

from negotop.classad import classads
from negotop.classad.classads import Ad, Value
from negotop.engine.policy import Policy
from negotop.match.masks import Order, members
from negotop.match.questions import Question, Side
from negotop.match.table import SlotTable

LOWEST = -3.4028234663852886e38
_JOB_RANK = "MY.Rank"
_SINGLE = struct.Struct("f")
_FEW = 8  # slots are ranked in about the time that it takes to begin
_ORDERINGS_KEPT = 32

_Ranks = tuple[float, float, float]
_Questions = tuple[Question | None, Question, Question | None]


class MatchKind(IntEnum):
    """How a slot would be got. Other things being equal, higher is preferred."""

    PRIORITY = 0
    RANK = 1
    FREE = 2


class Candidate(NamedTuple):
    """The negotiator compares the first five fields in turn, and higher is better."""

    pre_job_rank: float
    job_rank: float
    post_job_rank: float
    kind: MatchKind
    preemption_rank: float
    slot: int
    evicts: tuple[str, ...] = ()  # the dynamic slots that make room, if several are preempted

    @property
    def merit(self) -> tuple[float, ...]:
        return self[:5]


def single(value: Value) -> float:
    """The negotiator keeps its own ranks in single precision, which makes ties of close values."""
    number = classads.as_number(value)
    if number is None:
        return LOWEST
    rounded: float = _SINGLE.unpack(_SINGLE.pack(min(max(number, LOWEST), -LOWEST)))[0]
    return rounded


class Ranker:
    def __init__(self, table: SlotTable, policy: Policy) -> None:
        self._table = table
        self._policy = policy
        self._orderings: dict[_Questions, tuple[dict[int, _Ranks], Order]] = {}
        self._uses: dict[_Questions, int] = {}
        self._values: dict[Question, dict[int, float]] = {}

    def best_first(
        self, job: Ad, slots: int, kind_of: Callable[[int], MatchKind]
    ) -> Iterator[Candidate]:
        """The slots of a mask as candidates, ranked only as far as they are asked for."""
        if not slots:
            return
        table, policy = self._table, self._policy
        questions = (
            table.question(policy.pre_job_rank, Side.SLOT, job) if policy.pre_job_rank else None,
            table.question(_JOB_RANK, Side.JOB, job),
            table.question(policy.post_job_rank, Side.SLOT, job) if policy.post_job_rank else None,
        )
        # Ordering the whole pool pays only for ranks that many requests share.
        uses = self._uses.get(questions, 0)
        self._uses[questions] = uses + max(_FEW, slots.bit_count())
        if uses + slots.bit_count() > len(table.slots):
            ranks, order = self._ordering(questions)
            ordered = order.walk(slots)
        else:
            ranks = self._rank(questions, list(members(slots)))
            ordered = iter(sorted(ranks, key=ranks.__getitem__, reverse=True))
        for tie, tied in groupby(ordered, key=ranks.__getitem__):
            kinds = {}
            for slot in tied:
                kinds[slot] = kind_of(slot)
                if kinds[slot] is MatchKind.FREE:
                    yield Candidate(*tie, MatchKind.FREE, LOWEST, slot)
            held = [slot for slot, kind in kinds.items() if kind is not MatchKind.FREE]
            if held:
                question = (
                    table.question(policy.preemption_rank, Side.SLOT, job)
                    if policy.preemption_rank
                    else None
                )
                worth = self._singles(question, held)
                held.sort(key=lambda slot: (kinds[slot], worth[slot]), reverse=True)
                yield from (Candidate(*tie, kinds[slot], worth[slot], slot) for slot in held)

    def candidate(
        self, job: Ad, slot: int, ad: Ad, kind: MatchKind, evicts: tuple[str, ...] = ()
    ) -> Candidate:
        """Rank one slot whose ad differs from the table's."""
        policy, now = self._policy, self._table.now

        def rank(text: str | None) -> float:
            return single(classads.evaluate(text, ad, job, now)) if text else LOWEST

        job_rank = classads.as_number(classads.evaluate(_JOB_RANK, job, ad, now)) or 0.0
        preemption_rank = LOWEST if kind is MatchKind.FREE else rank(policy.preemption_rank)
        pre, post = rank(policy.pre_job_rank), rank(policy.post_job_rank)
        return Candidate(pre, job_rank, post, kind, preemption_rank, slot, evicts)

    def _ordering(self, questions: _Questions) -> tuple[dict[int, _Ranks], Order]:
        """Of the whole pool.

        A cache on the method would make a loop, and keep every cycle's table.
        """
        ordering = self._orderings.pop(questions, None)
        if ordering is None:
            ranks = self._rank(questions, list(range(len(self._table.slots))))
            ordering = ranks, Order(sorted(ranks, key=ranks.__getitem__, reverse=True))
        self._orderings[questions] = ordering
        if len(self._orderings) > _ORDERINGS_KEPT:
            del self._orderings[next(iter(self._orderings))]
        return ordering

    def _rank(self, questions: _Questions, slots: list[int]) -> dict[int, _Ranks]:
        pre, post = self._singles(questions[0], slots), self._singles(questions[2], slots)
        own = self._table.values(questions[1], slots)
        return {
            slot: (pre[slot], classads.as_number(own[slot]) or 0.0, post[slot]) for slot in slots
        }

    def _singles(self, question: Question | None, slots: list[int]) -> dict[int, float]:
        if question is None:
            return dict.fromkeys(slots, LOWEST)
        known = self._values.setdefault(question, {})
        new = [slot for slot in slots if slot not in known]
        if new:
            known.update(
                (slot, single(value)) for slot, value in self._table.values(question, new).items()
            )
        return known
