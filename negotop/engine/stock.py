"""What the negotiator makes of the slots' ads before it looks at any job."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

from msgspec import Struct

from negotop.classad import syntax
from negotop.classad.classads import Ad, number, string
from negotop.engine import consumption, trimming
from negotop.engine.policy import Policy
from negotop.engine.weights import Weights
from negotop.match.changing_table import ChangingTable
from negotop.match.masks import mask_of, masks_by, members
from negotop.pool.config.settings import Config
from negotop.pool.slot_ads import charged_user, holder, is_claimed, is_partitionable, is_suspended

_LIMITS = ("concurrencylimits", "preemptingconcurrencylimits")


class Entry(Struct, frozen=True, gc=False):
    """What one slot counts for."""

    user: str | None  # who is charged for it
    weight: float
    in_the_pool: float
    for_quotas: float
    is_counted: bool  # in the pool's size
    limits: str  # the concurrency limits that it holds


class Appraiser:
    def __init__(self, config: Config, now: int) -> None:
        self._config, self._now = config, now
        self._policy = Policy.of(config)
        self.weigh = Weights(config, self._policy, now)
        self.is_offered = trimming.Trimmer(config, self._policy, now).keeps

    def entries(self, visible: Sequence[Ad]) -> list[Entry]:
        counted = trimming.counted(visible, self._config, self._policy, self._now)
        return [self._entry(slot, place in counted) for place, slot in enumerate(visible)]

    def _entry(self, slot: Ad, is_counted: bool) -> Entry:
        weight = self.weigh.of(slot)
        in_the_pool = self.weigh.in_the_pool(slot, weight)
        for_quotas = in_the_pool if self._policy.use_weights else _cores_or_one(slot)
        limits = ""
        if _LIMITS[0] in slot or _LIMITS[1] in slot:
            limits = ",".join(string(slot, name) or "" for name in _LIMITS)
        user = charged(slot, self._policy)
        return Entry(user, weight, in_the_pool, for_quotas, is_counted, limits)


class Totals:
    def __init__(self, entries: Mapping[Entry, int]) -> None:
        """`entries` has the number of slots for each."""
        self.count = sum(entries.values())
        self.usage: defaultdict[str, float] = defaultdict(float)
        self.limits: list[tuple[str, int]] = []
        total_weight = quota_total = 0.0
        smallest = inf
        for entry, slots in entries.items():
            if entry.user:
                self.usage[entry.user] += entry.weight * slots
            if entry.limits:
                self.limits.append((entry.limits, slots))
            if entry.is_counted:
                total_weight += entry.in_the_pool * slots
                quota_total += entry.for_quotas * slots
            if entry.in_the_pool < smallest:
                smallest = entry.in_the_pool
        self.total_weight, self.quota_total = total_weight, quota_total
        self.smallest_weight = smallest  # a full partitionable slot makes this 0


@dataclass(eq=False)
class Stock:
    """No cycle changes it. Slot n of `rows` is bit n of every mask."""

    totals: Totals
    weigh: Weights
    rows: list[Ad]  # slots that no job could be given need not be among them
    weights: list[float]
    holders: list[str | None]
    offered: int
    by_weight: dict[float, int]
    table: ChangingTable | None = None  # of the rows, if it is kept from cycle to cycle

    @cached_property
    def held(self) -> int:
        return mask_of(n for n, name in enumerate(self.holders) if name)

    @cached_property
    def by_holder(self) -> dict[str | None, int]:
        return masks_by(self.holders)

    @cached_property
    def partitionable(self) -> int:
        return mask_of(n for n, ad in enumerate(self.rows) if is_partitionable(ad))

    @cached_property
    def carved(self) -> int:
        """By the negotiator, under a consumption policy."""
        parents = members(self.partitionable)
        return mask_of(n for n in parents if consumption.has_policy(self.rows[n]))

    @cached_property
    def claimed_by(self) -> dict[str, int]:
        """The partitionable slots that each schedd has claimed whole."""
        claimed: dict[str, int] = {}
        for slot in members(self.partitionable):
            name = syntax.unquote(self.rows[slot].get("remotescheddname"))
            if name is not None:
                claimed[name] = claimed.get(name, 0) | 1 << slot
        return claimed


def take_stock(visible: Sequence[Ad], config: Config, now: int) -> Stock:
    appraiser, preemption = Appraiser(config, now), Policy.of(config).preemption
    entries = appraiser.entries(visible)
    pairs = zip(visible, entries, strict=True)
    offered = [(slot, entry.weight) for slot, entry in pairs if appraiser.is_offered(slot)]
    weights = [weight for _, weight in offered]
    return Stock(
        totals=Totals(Counter(entries)),
        weigh=appraiser.weigh,
        rows=[slot for slot, _ in offered],
        weights=weights,
        holders=[holder(slot) if preemption else None for slot, _ in offered],
        offered=(1 << len(offered)) - 1,
        by_weight=masks_by(weights),
    )


def charged(slot: Ad, policy: Policy) -> str | None:
    """Whose usage the slot counts in."""
    if not is_claimed(slot):
        return None
    is_free_of_charge = policy.discount_suspended and is_suspended(slot)
    return None if is_free_of_charge else charged_user(slot)


def _cores_or_one(slot: Ad) -> float:
    return number(slot, "cpus") if is_partitionable(slot) else 1.0
