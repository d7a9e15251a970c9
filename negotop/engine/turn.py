"""One submitter's turn: its requests are matched until they run out or a limit stops them."""

from collections.abc import Iterator

from msgspec.structs import replace

from negotop.classad import classads
from negotop.classad.classads import Ad, flag, number
from negotop.engine.autoclusters import Autocluster
from negotop.engine.negotiation import Assignment, Negotiation
from negotop.engine.offering import KeptBack
from negotop.engine.ranks import Candidate
from negotop.engine.requests import Request
from negotop.engine.search import Budget, Refusal
from negotop.engine.stock import charged
from negotop.model.codes import Rejected, Stop
from negotop.model.names import SEVERAL_USERS
from negotop.model.observed import Match, Rejection, Turn
from negotop.pool.slot_ads import name_of
from negotop.pool.submitters import SubmitterAd


def run_turn(
    state: Negotiation, ad: SubmitterAd, turn: Turn, budget: Budget, lenient: bool
) -> Turn:
    """Returns `turn` with what came of it.

    A lenient turn goes on past its limit, for rank preemption alone.
    """
    return _Visit(state, ad, turn, budget).run(lenient)


class _Visit:
    def __init__(self, state: Negotiation, ad: SubmitterAd, turn: Turn, budget: Budget) -> None:
        self._state = state
        self._ad = ad
        self._turn = turn
        self._budget = budget
        self._schedd = state.schedds[ad.schedd]
        self._ceiling = state.accountant.room_under_ceiling(ad.name)
        self._rejected: set[Autocluster] = set()
        self._about: Ad = {}  # what the negotiator adds to a request, until usage changes
        self._wanted = 0  # slots, by the request that is being tried
        self._limited = False
        self._offered = self._tried = self._matched = 0

    def run(self, lenient: bool) -> Turn:
        state, schedd = self._state, self._schedd
        state.concurrency.stopped.clear()
        if not state.policy.prefetch:
            schedd.be_asked()
        kept_back: list[KeptBack] = []
        stop = self._work_through(schedd.offer(self._ad, kept_back), lenient)
        rank_only = lenient and self._budget.rank_only
        stayed = bool(stop) or self._limited or rank_only
        schedd.note_untried(self._ad.name, [] if stayed else kept_back, self._rejected)
        return replace(
            self._turn,
            offered=self._offered,
            tried=self._tried,
            matched=self._matched,
            stop=stop,
            rank_only=rank_only,
            stayed=stayed,
        )

    def _work_through(self, requests: Iterator[Request], lenient: bool) -> Stop | None:
        policy = self._state.policy
        stop = self._limit_reached(lenient)
        while not (stop or self._is_hopeless()) and (request := next(requests, None)):
            # One rejection silently drops every later request of its autocluster.
            if request.autocluster in self._rejected:
                continue
            self._offered += request.count
            sent = self._schedd.request_ad(request.job)
            self._wanted = request.count
            while self._wanted > 0 and not stop:
                refusal = self._try(request, sent)
                if refusal and refusal.limited and not policy.preemption and not policy.use_weights:
                    return Stop.LIMIT
                if refusal:
                    break
                stop = self._limit_reached(lenient)
        return stop

    def _is_hopeless(self) -> bool:
        prospects, search = self._state.prospects, self._state.search
        if not (
            prospects and search.must_fail(prospects.of(self._ad), self._budget, self._limited)
        ):
            return False
        search.forget()
        return True

    def _limit_reached(self, lenient: bool) -> Stop | None:
        budget = self._budget
        budget.rank_only = budget.used >= budget.limit
        if budget.rank_only and not lenient:
            return Stop.LIMIT
        return Stop.CEILING if budget.used >= self._ceiling else None

    def _try(self, request: Request, sent: Ad) -> Refusal | None:
        state, ad = self._state, self._ad
        self._about = self._about or state.about_submitter(ad.name, self._turn.group)
        job = {**sent, **self._about}
        self._tried += 1
        kind = (ad.name, ad.schedd, request.autocluster)
        found = state.search.find(job, kind, self._schedd.schedd, self._budget)
        if isinstance(found, Refusal):
            self._reject(request, kind, found)
            return found
        self._match(request, job, found)
        return None

    def _reject(
        self, request: Request, kind: tuple[str, str, Autocluster], refusal: Refusal
    ) -> None:
        reason = str(refusal.why)
        if refusal.why is Rejected.CONCURRENCY_LIMIT:
            reason = self._state.concurrency.reason()
        rejection = Rejection(
            job=request.job.id,
            submitter=self._ad.name,
            reason=reason,
            waiting=self._wanted,
            turn=len(self._state.turns),
            after=self._matched,
        )
        self._state.rejections.append(rejection)
        self._state.last_rejection[kind] = refusal.why
        self._rejected.add(request.autocluster)
        self._limited |= refusal.limited

    def _match(self, request: Request, job: Ad, found: Candidate) -> None:
        state, search = self._state, self._state.search
        slot = search.ad(found.slot)
        used_up = self._schedd.take(request, lambda other: search.fits(other, found.slot, slot))
        cost = search.take(job, found.slot)
        victim = SEVERAL_USERS if found.evicts else state.slots.stock.holders[found.slot]
        self._charge(cost, slot, found, is_free=not victim)
        depth_first = state.policy.depth_first
        self._about = {}
        self._wanted -= self._jobs_in(search.ad(found.slot), job) if depth_first else 1
        self._matched += 1
        match = Match(
            job=request.job.id,
            submitter=self._ad.name,
            slot=name_of(slot),
            preempted=victim,
            offline=flag(slot, "offline"),
            turn=len(state.turns),
        )
        state.matches.append(match)
        if used_up:
            state.assignments.append(Assignment(used_up, name_of(slot), found.evicts))

    def _charge(self, cost: float, slot: Ad, found: Candidate, is_free: bool) -> None:
        state = self._state
        self._budget.used += cost
        if is_free:
            self._budget.used_free += cost
        previous = charged(slot, state.policy)
        if previous and not found.evicts and not state.policy.victims_keep_usage:
            state.accountant.charge(previous, -cost)
        state.accountant.charge(self._ad.name, cost)

    def _jobs_in(self, slot: Ad, job: Ad) -> int:
        """How many such jobs the negotiator expects the schedd to put on the slot by itself."""
        now = self._state.slots.table.now
        fitting = []
        for resource in ("cpus", "memory"):
            asked = classads.as_number(classads.evaluate(f"MY.Request{resource}", job, slot, now))
            fitting.append(int(number(slot, resource, 1)) // max(1, int(asked or 1)))
        return min(fitting)
