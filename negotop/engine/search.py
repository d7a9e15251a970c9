"""The search for one request's best slot, and the taking of it."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from heapq import merge

from msgspec import Struct

from negotop.classad import classads
from negotop.classad.classads import Ad, flag, string
from negotop.engine import consumption
from negotop.engine.concurrency import ConcurrencyLimits, depends_on_slot
from negotop.engine.matchlist import MatchList
from negotop.engine.policy import Policy
from negotop.engine.pslot_preemption import DynamicSlots
from negotop.engine.ranks import Candidate, MatchKind, Ranker
from negotop.engine.slots import Slots, within
from negotop.match.masks import lowest, mask_of, members, without
from negotop.match.questions import Side
from negotop.model.codes import Rejected
from negotop.pool.schedds import Schedd
from negotop.pool.slot_ads import is_dynamic

_PREFERS_JOB = "MY.Rank > MY.CurrentRank"
_LIKES_JOB_AS_WELL = "MY.Rank >= MY.CurrentRank"
_SLOT = Side.SLOT  # an enum is slow to look into
_NOBODY: Iterator[Candidate] = iter(())


@dataclass(slots=True)
class Budget:
    """What a submitter may take in one turn, and has taken."""

    submitter: str
    limit: float
    free_limit: float  # for slots that nobody holds
    used: float = 0.0
    used_free: float = 0.0
    rank_only: bool = False


class Refusal(Struct, frozen=True, gc=False):
    why: Rejected
    limited: bool


_NO_MATCH = Refusal(Rejected.NO_MATCH, limited=False)


class Search:
    def __init__(self, slots: Slots, policy: Policy, concurrency: ConcurrencyLimits) -> None:
        self._slots = slots
        self._policy = policy
        self._concurrency = concurrency
        self._ranker = Ranker(slots.table, policy)
        self._list: MatchList | None = None
        # Partitionable slots with evicted room added, while the list lasts.
        self._enlarged: dict[int, Ad] = {}
        self._open_to: dict[str, int] = {}
        self._carved = slots.stock.carved
        self._dynamic = (
            DynamicSlots(slots, policy) if policy.pslot_preemption and policy.preemption else None
        )
        self._hidden = 0
        if policy.pslot_preemption:  # dynamic slots are then reached through their parents alone
            self._hidden = mask_of(
                n
                for n, ad in enumerate(slots.table.slots)
                if is_dynamic(ad) and flag(ad, "pslotrollupinformation")
            )

    @cached_property
    def _rank_wins_nothing(self) -> bool:
        """Whether no slot prefers any job to its own, as on a pool that sets no RANK."""
        table = self._slots.table
        is_by_job = table.expressions_named("rank") or table.expressions_named("currentrank")
        if is_by_job or self._carved or self._dynamic:
            return False
        return not table.where(_PREFERS_JOB, _SLOT, {}, self._slots.stock.held)

    def must_fail(self, slots: int, budget: Budget, is_limited: bool) -> bool:
        """Whether requests that fit at most these free slots can change nothing in this turn.

        `is_limited`: one has been refused a slot for its weight already.
        """
        if not slots or (budget.rank_only and self._rank_wins_nothing):
            return True
        if not is_limited or self._carved:
            return False
        return not slots & self._slots.within(budget.used_free, budget.free_limit)

    def forget(self) -> None:
        self._list = None
        self._enlarged.clear()

    def ad(self, slot: int) -> Ad:
        return self._enlarged.get(slot) or self._slots.ad(slot)

    def find(
        self, job: Ad, kind_of_job: Hashable, schedd: Schedd, budget: Budget
    ) -> Candidate | Refusal:
        concurrency = self._concurrency
        has_limits = "concurrencylimits" in job
        if has_limits and not concurrency.allow(string(job, "concurrencylimits") or ""):
            return Refusal(Rejected.CONCURRENCY_LIMIT, limited=False)
        concurrency.stopped.clear()
        if budget.rank_only and self._rank_wins_nothing:
            self.forget()
            return _NO_MATCH
        key = (kind_of_job, budget.rank_only)
        fresh = not self._list or self._list.key != key or not self._list_serves(job, self._list)
        if fresh or not self._list:
            self.forget()
            self._list = self._scan(job, key, self._offered_to(schedd), budget)
        elif self._list.free and not depends_on_slot(job):
            self._discard_if_too_dear(self._list, budget)
        while candidate := self._list.pop():
            if depends_on_slot(job) and not concurrency.allow(self.limits(job, candidate.slot)):
                continue
            if fresh or self._still_affordable(job, candidate, budget):
                return candidate
            self._list.limited = True
        why = Rejected.CONCURRENCY_LIMIT if concurrency.stopped else self._list.why_empty()
        return Refusal(why, self._list.limited)

    def _discard_if_too_dear(self, matches: MatchList, budget: Budget) -> None:
        """As trying each entry would, without ranking them all first."""
        if not (matches.free or 0) & self._slots.within(budget.used_free, budget.free_limit):
            matches.discard_all()
            matches.limited = True

    def _list_serves(self, job: Ad, matches: MatchList) -> bool:
        policy = self._policy
        if not policy.keep_match_list:
            return False
        if policy.requirements_are_stable and policy.rank_is_stable:
            return True
        following = matches.peek()
        return self._is_unchanged(job, following) if following else policy.requirements_are_stable

    def _is_unchanged(self, job: Ad, candidate: Candidate) -> bool:
        """By those of the two preemption expressions that the admin has declared unstable."""
        policy, slot = self._policy, self.ad(candidate.slot)
        requirements = None if policy.requirements_are_stable else policy.preemption_requirements
        if requirements and candidate.kind is MatchKind.PRIORITY:
            allowed = classads.evaluate(requirements, slot, job, self._slots.table.now)
            if not classads.holds(allowed):
                return False
        if policy.rank_is_stable or candidate.kind is MatchKind.FREE:
            return True
        again = self._ranker.candidate(job, candidate.slot, slot, candidate.kind)
        return again.preemption_rank == candidate.preemption_rank

    def _offered_to(self, schedd: Schedd) -> int:
        if schedd.name not in self._open_to:
            self._open_to[schedd.name] = self._slots.open_to(schedd) & ~self._hidden
        return self._slots.available & self._open_to[schedd.name]

    def take(self, job: Ad, slot: int) -> float:
        """Give the slot to the job, and return what that costs."""
        slots, cost = self._slots, self._cost(job, slot)
        now = slots.table.now
        self._concurrency.take(self.limits(job, slot))
        left = self._left_by(job, slot)
        if left is None:
            slots.available ^= 1 << slot
            return cost
        slots.altered[slot] = left
        self._enlarged.pop(slot, None)
        if self._list and consumption.carve(job, left, now):
            self._list.put_back(self._ranker.candidate(job, slot, left, MatchKind.FREE))
        return cost

    def fits(self, job: Ad, slot: int, ad: Ad) -> bool:
        """Whether the schedd could run this job on a slot that was matched for another."""
        table = self._slots.table
        if "negotiatorrequirements" in ad:  # the schedd is sent the slot's own
            return classads.fit(job, table.slots[slot], table.now)
        if self._carved >> slot & 1 or slot in self._enlarged:
            return classads.fit(job, ad, table.now)
        fitting = table.fitting(job, 1 << slot)
        return bool(
            table.where(_LIKES_JOB_AS_WELL, _SLOT, job, fitting)
            if fitting & self._slots.stock.held
            else fitting
        )

    def limits(self, job: Ad, slot: int) -> str:
        if not depends_on_slot(job):
            return string(job, "concurrencylimits") or ""
        value = classads.evaluate("MY.ConcurrencyLimits", job, self.ad(slot), self._slots.table.now)
        return value if isinstance(value, str) else ""

    def _scan(self, job: Ad, key: Hashable, offered: int, budget: Budget) -> MatchList:
        slots = self._slots
        fitting = slots.table.fitting(job, without(offered, self._carved))
        held = fitting & slots.stock.held
        free = 0 if budget.rank_only or fitting == held else fitting ^ held
        by_rank, by_priority, refused = (
            self._preemptible(job, held, budget) if held else (0, 0, False)
        )
        special = []
        if self._carved or self._dynamic:
            special = self._partitionable_candidates(job, offered ^ fitting, budget)
        if not (free or by_rank or by_priority or special):  # as for most jobs on a full pool
            return MatchList(key, _NOBODY, refused, False)
        affordable = free and free & slots.within(budget.used_free, budget.free_limit)
        affordable |= by_priority and by_priority & slots.within(budget.used, budget.limit)
        limited = affordable != free | by_priority

        def kind_of(slot: int) -> MatchKind:
            if not slots.stock.holders[slot]:
                return MatchKind.FREE
            return MatchKind.RANK if by_rank >> slot & 1 else MatchKind.PRIORITY

        is_plain = not (special or by_rank or by_priority)
        candidates = self._ranker.best_first(job, by_rank | affordable, kind_of)
        if is_plain and not self._carved and affordable.bit_count() == 1:  # it needs no rank
            candidates = iter([Candidate(0, 0, 0, MatchKind.FREE, 0, lowest(affordable))])
        if special:
            kept = [candidate for candidate in special if self._affordable(job, candidate, budget)]
            limited |= len(kept) < len(special)
            kept.sort(key=lambda candidate: candidate.merit, reverse=True)
            candidates = iter(
                merge(candidates, kept, key=lambda candidate: candidate.merit, reverse=True)
            )
        matches = MatchList(key, candidates, refused, limited)
        if is_plain:
            matches.free = affordable
        return matches

    def _preemptible(self, job: Ad, held: int, budget: Budget) -> tuple[int, int, bool]:
        """The slots to be had by their rank, those by priority, and whether policy denies any."""
        table = self._slots.table
        by_rank = 0 if self._rank_wins_nothing else table.where(_PREFERS_JOB, _SLOT, job, held)
        if budget.rank_only:
            return by_rank, 0, False
        others = without(held, by_rank) & self._slots.held_by_others(budget.submitter)
        requirements = self._policy.preemption_requirements
        allowed = table.where(requirements, _SLOT, job, others) if requirements else others
        by_priority = allowed and table.where(_LIKES_JOB_AS_WELL, _SLOT, job, allowed)
        return by_rank, by_priority, allowed != others

    def _partitionable_candidates(self, job: Ad, among: int, budget: Budget) -> list[Candidate]:
        """The slots that change during a cycle are tried one by one."""
        found = []
        for slot in members(
            among & (self._slots.stock.partitionable if self._dynamic else self._carved)
        ):
            if self._left_by(job, slot) is not None:
                if not budget.rank_only:
                    found.append(self._ranker.candidate(job, slot, self.ad(slot), MatchKind.FREE))
            elif self._dynamic:
                room = self._dynamic.make_room(job, slot, budget.submitter, budget.rank_only)
                if room:
                    self._enlarged[slot] = room.enlarged
                    found.append(self._ranker.candidate(job, slot, *room))
        return found

    def _left_by(self, job: Ad, slot: int) -> Ad | None:
        """What a consumption policy would leave of the slot, if it has one and the job fits."""
        if not self._carved >> slot & 1:
            return None
        return consumption.carve(job, self.ad(slot), self._slots.table.now)

    def _cost(self, job: Ad, slot: int) -> float:
        """Its whole weight, however little of it the job needs, unless a policy carves it."""
        slots = self._slots
        left = self._left_by(job, slot)
        if left is not None:
            return slots.stock.weigh.difference(self.ad(slot), left)
        if slot in self._enlarged:
            return slots.stock.weigh.of(self._enlarged[slot])
        return slots.stock.weights[slot]

    def _affordable(self, job: Ad, candidate: Candidate, budget: Budget) -> bool:
        cost = self._cost(job, candidate.slot)
        if candidate.kind is MatchKind.FREE:
            return within(budget.used_free, cost, budget.free_limit)
        return candidate.kind is MatchKind.RANK or within(budget.used, cost, budget.limit)

    def _still_affordable(self, job: Ad, candidate: Candidate, budget: Budget) -> bool:
        """The looser test that entries of the match list face. It can overshoot the limit."""
        cost = self._cost(job, candidate.slot)
        preempts = candidate.kind is not MatchKind.FREE and within(budget.used, cost, budget.limit)
        return preempts or within(budget.used_free, cost, budget.free_limit)
