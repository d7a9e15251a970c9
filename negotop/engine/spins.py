"""Fair share.

A pass cuts the pool like a pie, by priority, and spins again to hand out what was left over.
"""

from dataclasses import dataclass
from math import inf

from msgspec.structs import replace

from negotop.engine.listing import consolidate
from negotop.engine.negotiation import Negotiation
from negotop.engine.ordering import sort_as_the_daemon
from negotop.engine.prospects import NothingLeft
from negotop.engine.search import Budget
from negotop.engine.turn import run_turn
from negotop.model.codes import Stop
from negotop.model.observed import Turn
from negotop.pool.submitters import SubmitterAd


@dataclass(frozen=True)
class Pass:
    name: str | None = None  # the group being served
    charged: str | None = None  # the key of the group whose usage counts against the cap
    cap: float = inf
    floors: bool = False


def serve(state: Negotiation, ads: list[SubmitterAd], terms: Pass) -> bool:
    """Serve the submitters below their floors, then everyone. Returns whether the cap ended it.

    Submitters that want no more are removed from `ads`.
    """
    accountant = state.accountant
    below = [ad for ad in ads if accountant.usage[ad.name] < accountant.floor(ad.name)]
    if below:
        _spin_until_done(state, below, Pass(terms.name, terms.charged, terms.cap, floors=True))
    return _spin_until_done(state, ads, terms)


def _spin_until_done(state: Negotiation, ads: list[SubmitterAd], terms: Pass) -> bool:
    number = 0
    while True:
        number += 1
        spin = _Spin(state, terms, number)
        if spin.capped():
            return True
        state.search.forget()
        if not state.policy.preemption:  # otherwise they stay, and dilute the first spin's shares
            ads[:] = [ad for ad in ads if ad.idle > 0]
        pie = spin.cut(ads)
        if not state.policy.preemption and pie <= 0:
            return False
        if number == 1:
            sort_as_the_daemon(ads, spin.precedence)
            consolidate(ads)
        for schedd in state.schedds.values():
            schedd.be_asked()
        listed = len(ads)
        capped = spin.visit_all(ads)
        has_changed = spin.pie < pie or len(ads) < listed
        if terms.floors or not has_changed or not ads or not state.slots.available:
            return capped


class _Spin:
    def __init__(self, state: Negotiation, terms: Pass, number: int) -> None:
        self._state, self._terms, self._number = state, terms, number
        self._lenient = number == 1 and state.policy.preemption
        self._weight = min(state.slots.stock.totals.total_weight, terms.cap)
        self._shares: dict[str, float] = {}
        # Fixed for the whole spin, although the group's usage grows during it.
        self._headroom = (
            max(0.0, terms.cap - state.accountant.group_usage[terms.charged])
            if terms.charged
            else inf
        )
        self.pie = 0.0

    def capped(self) -> bool:
        charged = self._terms.charged
        return bool(
            charged
            and not self._lenient
            and self._state.accountant.group_usage[charged] >= self._terms.cap
        )

    def cut(self, ads: list[SubmitterAd]) -> float:
        """Shares are inversely proportional to priority.

        A name on two schedds has one share, yet adds it twice.
        """
        priorities = {ad.name: self._state.accountant.priority(ad.name) for ad in ads}
        worst = max(priorities.values(), default=0.0)
        total = sum(worst / priority for priority in priorities.values())
        self._shares = {name: worst / (priority * total) for name, priority in priorities.items()}
        self.pie = sum(self._budget(ad.name).limit for ad in ads)
        return self.pie

    def precedence(self, ad: SubmitterAd) -> tuple[float, float, float, int]:
        usage = self._state.accountant.usage[ad.name]
        whole = usage + self._budget(ad.name).limit
        return (
            self._state.accountant.priority(ad.name),
            -ad.job_priority,
            usage / whole if whole else inf,
            ad.heard % 1009,
        )

    def visit_all(self, ads: list[SubmitterAd]) -> bool:
        """Returns whether the group's cap cut the visits short."""
        kept: list[SubmitterAd] = []
        for place, ad in enumerate(ads):
            if self.capped():
                ads[:] = kept + ads[place:]
                return True
            if ad.idle > 0 and self._visit(ad):
                kept.append(ad)
        ads[:] = kept
        return False

    def _budget(self, name: str) -> Budget:
        owed = max(0.0, self._shares[name] * self._weight - self._state.accountant.usage[name])
        free_limit = min(owed, self._headroom)
        return Budget(name, owed if self._state.policy.preemption else free_limit, free_limit)

    def _visit(self, ad: SubmitterAd) -> bool:
        """Returns whether the submitter stays for the next spin."""
        state, accountant = self._state, self._state.accountant
        budget = self._budget(ad.name)
        budget.limit = min(
            budget.limit, accountant.floor(ad.name) if self._terms.floors else inf, self.pie
        )
        turn = Turn(
            submitter=ad.name,
            group=self._terms.name,
            spin=self._number,
            priority=accountant.priority(ad.name),
            share=self._shares[ad.name],
            limit=budget.limit,
            usage=accountant.usage[ad.name],
            factor=accountant.account(ad.name).factor,
            pie=self._weight,
            schedd=ad.schedd,
        )
        smallest = state.slots.stock.totals.smallest_weight
        room = accountant.room_under_ceiling(ad.name)
        if self._number > 1 and min(budget.limit, self.pie) < smallest:
            turn = replace(turn, stop=Stop.NO_SHARE, stayed=True)
        elif not state.slots.stock.totals.count:  # the daemon's log blames the ceiling for this
            turn = replace(turn, stayed=False)
        elif room == 0 or room < smallest:
            turn = replace(turn, stop=Stop.CEILING, stayed=False)
        else:
            turn = run_turn(state, ad, turn, budget, self._lenient)
            self.pie -= budget.used
        state.turns.append(turn)
        if turn.matched and state.prospects:
            state.prospects.note_matches(ad)
            if state.has_nothing_left:
                raise NothingLeft
        return bool(turn.stayed)
