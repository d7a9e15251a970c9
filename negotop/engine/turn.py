"""One submitter's turn: its requests are matched one by one until they run out or a limit stops
them.
"""

from msgspec.structs import replace

from negotop.engine.negotiation import Assignment, Negotiation
from negotop.engine.pslot_preemption import SEVERAL_USERS
from negotop.engine.ranks import Candidate
from negotop.engine.requests import Request
from negotop.engine.search import Budget, Refusal
from negotop.model.codes import Stop
from negotop.model.observed import Match, Rejection, Turn
from negotop.pool.classads import Ad, flag, string
from negotop.pool.slot_ads import charged_user, is_claimed
from negotop.pool.state import SubmitterAd


def run_turn(
    state: Negotiation, ad: SubmitterAd, turn: Turn, budget: Budget, lenient: bool
) -> Turn:
    """Returns `turn` with what came of it.

    A lenient turn goes on past its limit, for rank preemption alone.
    """
    policy, number = state.policy, len(state.turns)
    ceiling = state.accountant.room_under_ceiling(ad.name)
    requests = iter(state.queue(ad).requests(state.room_on(ad.schedd)))
    rejected: set[int] = set()
    request: Request | None = None
    job: Ad = {}
    stop: Stop | None = None
    offered = tried = matched = 0
    limited = False
    state.concurrency.stopped.clear()
    while not stop:
        budget.rank_only = budget.used >= budget.limit
        if budget.rank_only and not lenient:
            stop = Stop.LIMIT
            break
        if budget.used >= ceiling:
            stop = Stop.CEILING
            break
        if not request or not request.count:
            # One rejection silently drops every later request of its autocluster.
            request = next((later for later in requests if later.autocluster not in rejected), None)
            if not request:
                break
            job = {**request.job.ad, **state.about_submitter(ad.name, turn.group)}
            offered += request.count
        tried += 1
        found = state.search.find(job, (ad.name, ad.schedd, request.autocluster), budget)
        if isinstance(found, Refusal):
            rejection = Rejection(
                job=request.job.id,
                submitter=ad.name,
                reason=found.reason,
                waiting=request.count,
                turn=number,
                after=matched,
            )
            state.rejections.append(rejection)
            rejected.add(request.autocluster)
            request = None
            limited |= found.limited
            if found.limited and not policy.preemption and not policy.use_weights:
                stop = Stop.LIMIT
        else:
            _match(state, ad, request, job, found, budget)
            matched += 1
    rank_only = lenient and budget.rank_only
    stayed = bool(stop) or limited or rank_only
    return replace(
        turn,
        offered=offered,
        tried=tried,
        matched=matched,
        stop=stop,
        rank_only=rank_only,
        stayed=stayed,
    )


def _match(
    state: Negotiation, ad: SubmitterAd, request: Request, job: Ad, found: Candidate, budget: Budget
) -> None:
    search = state.search
    slot = search.ad(found.slot)
    name = string(slot, "name") or ""
    about = {"submitteruserprio": job["submitteruserprio"]}
    used_up = state.queue(ad).take(
        request, lambda other: search.fits({**other, **about}, found.slot, slot)
    )
    cost = search.take(job, found.slot)
    victim = SEVERAL_USERS if found.evicts else state.slots.holders[found.slot]

    request.count -= 1
    budget.used += cost
    if not victim:
        budget.used_free += cost
    if not found.evicts and is_claimed(slot) and (previous := charged_user(slot)):
        state.accountant.charge(previous, -cost)
    state.accountant.charge(ad.name, cost)
    state.running[ad.schedd] += 1
    match = Match(
        job=request.job.id,
        submitter=ad.name,
        slot=name,
        preempted=victim,
        offline=flag(slot, "offline"),
        turn=len(state.turns),
    )
    state.matches.append(match)
    if used_up:
        state.assignments.append(Assignment(used_up, name, found.evicts))
