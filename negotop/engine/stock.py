"""What the negotiator makes of the slots' ads before it looks at any job."""

from collections.abc import Sequence

from negotop.classad.classads import Ad, number
from negotop.engine import trimming
from negotop.engine.concurrency import holds_limits
from negotop.engine.policy import Policy
from negotop.engine.weights import Weights
from negotop.match.masks import mask_of
from negotop.pool.config.settings import Config
from negotop.pool.slot_ads import (
    charged_user,
    copies,
    holder,
    is_claimed,
    is_partitionable,
    is_suspended,
)


class Stock:
    """Nothing changes it. Ads are slow to fetch from memory, so it is taken in one pass."""

    def __init__(self, slots: Sequence[Ad], config: Config, now: int) -> None:
        policy = Policy.of(config)
        trimmer = trimming.Trimmer(config, policy, now)
        self.weigh = Weights(config, policy, now)
        self.visible = trimming.visible(slots, config, now)
        self.charges: list[tuple[str, float]] = []
        self.holding_limits: list[Ad] = []
        self.offered: list[Ad] = []
        self.weights: list[float] = []  # of those that are offered
        self.holders: list[str | None] = []  # likewise
        counts = []
        in_the_pool = []
        for slot in self.visible:
            weight = self.weigh.of(slot)
            count = copies(slot)
            counts.append(count)
            in_the_pool.append(self.weigh.in_the_pool(slot, weight))
            user = charged(slot, policy)
            if user:
                self.charges.append((user, weight * count))
            if holds_limits(slot):
                self.holding_limits.append(slot)
            if trimmer.keeps(slot):
                self.offered.append(slot)
                self.weights.append(weight)
                self.holders.append(holder(slot) if policy.preemption else None)

        self.count = sum(counts)
        self.held = mask_of(n for n, name in enumerate(self.holders) if name)
        self.partitionable = mask_of(n for n, ad in enumerate(self.offered) if is_partitionable(ad))
        counted = trimming.counted(self.visible, config, policy, now)
        self.total_weight = sum(in_the_pool[n] * counts[n] for n in counted)
        # A full partitionable slot makes this 0.
        self.smallest_weight = min(in_the_pool, default=float("inf"))
        self.quota_total = self.total_weight
        if not policy.use_weights:
            self.quota_total = sum(_cores_or_one(self.visible[n]) * counts[n] for n in counted)


def charged(slot: Ad, policy: Policy) -> str | None:
    """Whose usage the slot counts in."""
    if not is_claimed(slot):
        return None
    is_free_of_charge = policy.discount_suspended and is_suspended(slot)
    return None if is_free_of_charge else charged_user(slot)


def _cores_or_one(slot: Ad) -> float:
    return number(slot, "cpus") if is_partitionable(slot) else 1.0
