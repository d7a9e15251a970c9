"""The search for one request's best slot, and the taking of it."""

from collections.abc import Hashable
from dataclasses import dataclass
from heapq import merge
from typing import NamedTuple

from negotop.engine import consumption
from negotop.engine.concurrency import ConcurrencyLimits, depends_on_slot
from negotop.engine.matchlist import MatchList
from negotop.engine.policy import Policy
from negotop.engine.pslot_preemption import DynamicSlots
from negotop.engine.ranks import Candidate, Kind, Ranker
from negotop.engine.slots import Slots, within
from negotop.pool import classads
from negotop.pool.classads import Ad, flag, string
from negotop.pool.masks import mask_of, members
from negotop.pool.slot_ads import is_dynamic
from negotop.pool.table import Side

_PREFERS_JOB = "MY.Rank > MY.CurrentRank"
_LIKES_JOB_AS_WELL = "MY.Rank >= MY.CurrentRank"


@dataclass(slots=True)
class Budget:
    """What a submitter may take in one turn, and has taken."""

    submitter: str
    limit: float
    free_limit: float  # for slots that nobody holds
    used: float = 0.0
    used_free: float = 0.0
    rank_only: bool = False


class Refusal(NamedTuple):
    reason: str
    limited: bool


class Search:
    def __init__(self, slots: Slots, policy: Policy, concurrency: ConcurrencyLimits) -> None:
        self._slots = slots
        self._policy = policy
        self._concurrency = concurrency
        self._ranker = Ranker(slots.table, policy)
        self._list: MatchList | None = None
        self._enlarged: dict[
            int, Ad
        ] = {}  # partitionable slots with evicted room added, while the list lasts
        ads = slots.table.slots
        self._carved = mask_of(
            n for n in members(slots.partitionable) if consumption.has_policy(ads[n])
        )
        self._dynamic = (
            DynamicSlots(slots, policy) if policy.pslot_preemption and policy.preemption else None
        )
        self._hidden = 0
        if policy.pslot_preemption:  # dynamic slots are then reached through their parents alone
            self._hidden = mask_of(
                n
                for n, ad in enumerate(ads)
                if is_dynamic(ad) and flag(ad, "pslotrollupinformation")
            )

    def forget(self) -> None:
        self._list = None
        self._enlarged.clear()

    def ad(self, slot: int) -> Ad:
        return self._enlarged.get(slot) or self._slots.ad(slot)

    def find(self, job: Ad, kind_of_job: Hashable, budget: Budget) -> Candidate | Refusal:
        concurrency = self._concurrency
        if not concurrency.allow(string(job, "concurrencylimits") or ""):
            return Refusal(concurrency.reason(), limited=False)
        concurrency.stopped.clear()
        key = (kind_of_job, budget.rank_only)
        fresh = not (self._policy.keep_match_list and self._list and self._list.key == key)
        if fresh or not self._list:
            self.forget()
            self._list = self._scan(job, key, budget)
        while candidate := self._list.pop():
            if depends_on_slot(job) and not concurrency.allow(self.limits(job, candidate.slot)):
                continue
            if fresh or self._still_affordable(job, candidate, budget):
                return candidate
            self._list.limited = True
        return Refusal(
            concurrency.reason() if concurrency.stopped else self._list.reason(), self._list.limited
        )

    def take(self, job: Ad, slot: int) -> float:
        """Give the slot to the job, and return what that costs."""
        slots, cost = self._slots, self._cost(job, slot)
        now = slots.table.now
        self._concurrency.take(self.limits(job, slot))
        left = consumption.carve(job, self.ad(slot), now) if self._carved >> slot & 1 else None
        if left is None:
            slots.available ^= 1 << slot
            return cost
        slots.altered[slot] = left
        self._enlarged.pop(slot, None)
        if self._list and consumption.carve(job, left, now):
            self._list.put_back(self._ranker.candidate(job, slot, left, Kind.FREE))
        return cost

    def fits(self, job: Ad, slot: int, ad: Ad) -> bool:
        """Whether the schedd could run this job on a slot that was matched for another."""
        table = self._slots.table
        if self._carved >> slot & 1 or slot in self._enlarged:
            return classads.fit(job, ad, table.now)
        fitting = table.fitting(job, 1 << slot)
        return bool(
            table.where(_LIKES_JOB_AS_WELL, Side.SLOT, job, fitting)
            if fitting & self._slots.held
            else fitting
        )

    def limits(self, job: Ad, slot: int) -> str:
        if not depends_on_slot(job):
            return string(job, "concurrencylimits") or ""
        value = classads.evaluate("MY.ConcurrencyLimits", job, self.ad(slot), self._slots.table.now)
        return value if isinstance(value, str) else ""

    def _scan(self, job: Ad, key: Hashable, budget: Budget) -> MatchList:
        slots, table = self._slots, self._slots.table
        offered = slots.available & ~self._hidden
        fitting = table.fitting(job, offered & ~self._carved)
        by_rank = table.where(_PREFERS_JOB, Side.SLOT, job, fitting & slots.held)
        free = by_priority = refused = 0
        if not budget.rank_only:
            free = fitting & ~slots.held
            by_priority = others = (
                fitting & slots.held & ~by_rank & ~slots.held_by(budget.submitter)
            )
            if requirements := self._policy.preemption_requirements:
                by_priority = table.where(requirements, Side.SLOT, job, others)
                refused = others ^ by_priority
            by_priority = table.where(_LIKES_JOB_AS_WELL, Side.SLOT, job, by_priority)
        affordable = free and free & slots.within(budget.used_free, budget.free_limit)
        affordable |= by_priority and by_priority & slots.within(budget.used, budget.limit)
        limited = affordable != free | by_priority

        def kind_of(slot: int) -> Kind:
            return (
                Kind.FREE
                if not slots.holders[slot]
                else Kind.RANK
                if by_rank >> slot & 1
                else Kind.PRIORITY
            )

        candidates = self._ranker.best_first(job, by_rank | affordable, kind_of)
        if special := self._partitionable_candidates(job, offered & ~fitting, budget):
            kept = [candidate for candidate in special if self._affordable(job, candidate, budget)]
            limited |= len(kept) < len(special)
            kept.sort(key=lambda candidate: candidate.merit, reverse=True)
            candidates = iter(
                merge(candidates, kept, key=lambda candidate: candidate.merit, reverse=True)
            )
        return MatchList(key, candidates, bool(refused), limited)

    def _partitionable_candidates(self, job: Ad, among: int, budget: Budget) -> list[Candidate]:
        """The slots that change during a cycle, tried one by one: by consumption policy, then by
        making room.
        """
        found = []
        for slot in members(among & (self._slots.partitionable if self._dynamic else self._carved)):
            if self._carved >> slot & 1 and consumption.carve(
                job, self.ad(slot), self._slots.table.now
            ):
                if not budget.rank_only:
                    found.append(self._ranker.candidate(job, slot, self.ad(slot), Kind.FREE))
            elif self._dynamic and (
                room := self._dynamic.make_room(job, slot, budget.submitter, budget.rank_only)
            ):
                self._enlarged[slot] = room.enlarged
                found.append(
                    self._ranker.candidate(job, slot, room.enlarged, room.kind, room.evicts)
                )
        return found

    def _cost(self, job: Ad, slot: int) -> float:
        """A slot costs its whole weight, however little of it the job needs, unless a policy carves
        it.
        """
        slots = self._slots
        if self._carved >> slot & 1 and (
            left := consumption.carve(job, self.ad(slot), slots.table.now)
        ):
            return slots.weigh.difference(self.ad(slot), left)
        return (
            slots.weigh.of(self._enlarged[slot]) if slot in self._enlarged else slots.weights[slot]
        )

    def _affordable(self, job: Ad, candidate: Candidate, budget: Budget) -> bool:
        cost = self._cost(job, candidate.slot)
        if candidate.kind is Kind.FREE:
            return within(budget.used_free, cost, budget.free_limit)
        return candidate.kind is Kind.RANK or within(budget.used, cost, budget.limit)

    def _still_affordable(self, job: Ad, candidate: Candidate, budget: Budget) -> bool:
        """The looser test that entries of the match list face. It can overshoot the limit."""
        cost = self._cost(job, candidate.slot)
        preempts = candidate.kind is not Kind.FREE and within(budget.used, cost, budget.limit)
        return preempts or within(budget.used_free, cost, budget.free_limit)
