"""The slots of one cycle: who holds each, and which are still to be had."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from negotop.classad import syntax
from negotop.classad.classads import Ad
from negotop.engine.accountant import Accountant
from negotop.engine.groundwork import Groundwork
from negotop.engine.policy import Policy
from negotop.engine.quotas import GroupTree
from negotop.engine.ranks import single
from negotop.engine.stock import Stock
from negotop.match.table import SlotTable
from negotop.pool.schedds import Schedd

LIVE_USAGE = "negotop_usage_"
_Columns = dict[str, list[str | None]]


class Slots:
    """Slot n is bit n of every mask here."""

    def __init__(
        self,
        stock: Stock,
        now: int,
        policy: Policy,
        accountant: Accountant,
        groups: GroupTree,
        groundwork: Groundwork,
    ) -> None:
        self._policy = policy
        self.stock = stock
        self._live_usage: dict[str, tuple[bool, str]] = {}
        self.table: SlotTable = stock.table or groundwork.call(
            "table", SlotTable, stock.rows, now, self._added(accountant, groups)
        )
        self.available = stock.offered
        # The table keeps the originals, so these are matched one by one.
        self.altered: dict[int, Ad] = {}
        self._distinct_weights = sorted(stock.by_weight)
        self._up_to_weight = [
            0,
            *accumulate(map(stock.by_weight.__getitem__, self._distinct_weights)),
        ]

    def _added(self, accountant: Accountant, groups: GroupTree) -> _Columns:
        """What the negotiator adds to the slots' ads."""
        ads = self.stock.rows
        columns = _standing_in(ads, "negotiatorrequirements", "requirements")
        if self._policy.preemption:
            columns |= _standing_in(ads, "preemptingrank", "currentrank")
            columns |= self._about_holders(accountant, groups)
        return columns

    def ad(self, slot: int) -> Ad:
        return self.altered.get(slot) or self.table.ad(slot)

    def held_by_others(self, name: str) -> int:
        return self.stock.held ^ self.stock.by_holder.get(name, 0)

    def within(self, used: float, limit: float) -> int:
        """The slots whose weight keeps a submitter within a limit."""

        def is_too_heavy(weight: float) -> bool:
            return not within(used, weight, limit)

        return self._up_to_weight[bisect_left(self._distinct_weights, True, key=is_too_heavy)]

    def open_to(self, schedd: Schedd) -> int:
        """Not those that another schedd has claimed whole, nor those that it cannot reach."""
        claims = self.stock.claimed_by.items()
        closed = sum(mask for name, mask in claims if name != schedd.name)
        return self.table.everyone ^ (closed | self.table.out_of_reach(schedd.ip_versions))

    def live_usage(self, accountant: Accountant) -> dict[str, str]:
        """Attributes for the request, through which slots see their holders' live usage."""
        return {
            name: repr((accountant.group_usage if is_group else accountant.usage)[whose])
            for name, (is_group, whose) in self._live_usage.items()
        }

    def _about_holders(self, accountant: Accountant, groups: GroupTree) -> _Columns:
        known: dict[str | None, dict[str, str]] = {None: {}}
        for name in dict.fromkeys(filter(None, self.stock.holders)):
            about = known[name] = {
                "remoteuserprio": repr(single(accountant.priority(name))),
                "remoteuserresourcesinuse": self._live(False, name),
            }
            if self._policy.shows_holders_floor:
                about["remoteuserfloor"] = str(int(accountant.floor(name)))
            if groups.active:
                group = groups.named[accountant.group(name)]
                about["remotegroup"] = syntax.quote(group.name)
                about["remotegroupquota"] = repr(group.quota)
                about["remotegroupresourcesinuse"] = self._live(True, group.key)
        names = {name for attributes in known.values() for name in attributes}
        return {name: [known[who].get(name) for who in self.stock.holders] for name in names}

    def _live(self, is_group: bool, whose: str) -> str:
        name = f"{LIVE_USAGE}{len(self._live_usage)}"
        self._live_usage[name] = (is_group, whose)
        return f"TARGET.{name}"


def within(used: float, cost: float, limit: float) -> bool:
    """The round-up rule: any positive limit buys one slot, of any size."""
    return used + cost <= limit or (used <= 0 and limit > 0)


def _standing_in(slots: Sequence[Ad], substitute: str, name: str) -> _Columns:
    """Where a slot has the one attribute, the negotiator reads it for the other."""
    if not any(substitute in slot for slot in slots):
        return {}
    return {name: [slot.get(substitute, slot.get(name)) for slot in slots]}
