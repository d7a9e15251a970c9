"""The slots of one cycle: what each weighs, who holds it, and which are still to be had."""

from collections.abc import Sequence
from typing import TypeVar

from negotop.engine.accountant import Accountant
from negotop.engine.policy import Policy
from negotop.engine.quotas import GroupTree
from negotop.pool import classads, syntax
from negotop.pool.classads import Ad, number
from negotop.pool.masks import mask_of
from negotop.pool.slot_ads import charged_user, holder, is_claimed, is_partitionable
from negotop.pool.state import Pool
from negotop.pool.table import Side, SlotTable

LIVE_USAGE = "negotop_usage_"
Key = TypeVar("Key")


class Weights:
    def __init__(self, pool: Pool, policy: Policy) -> None:
        self._used = policy.use_weights
        self._default = pool.config.expression("SLOT_WEIGHT") or "1"
        self._forced = pool.config.flag("FORCE_NEGOTIATOR_SLOT_WEIGHT")
        self._now = pool.now

    def of(self, slot: Ad) -> float:
        return self._evaluate(slot) if self._used else 1.0

    def difference(self, before: Ad, after: Ad) -> float:
        return self._evaluate(before) - self._evaluate(after)

    def _evaluate(self, slot: Ad) -> float:
        text = self._default if self._forced else slot.get("slotweight", self._default)
        if text.isalpha():  # nearly always just Cpus, which needs no search for what it refers to
            weight: float | None = number(slot, text.lower(), -1, self._now)
        else:
            weight = classads.as_number(classads.evaluate(text, slot, {}, self._now))
        return 1.0 if weight is None or weight < 0 else weight


class Slots:
    """Slot n is bit n of every mask here. Slots that no job could be given are not numbered."""

    def __init__(
        self, pool: Pool, policy: Policy, accountant: Accountant, groups: GroupTree
    ) -> None:
        self.weigh = Weights(pool, policy)
        visible = self.visible = _passing(pool.slots, "NEGOTIATOR_SLOT_CONSTRAINT", pool)
        weights = [self.weigh.of(slot) for slot in visible]
        counted = _passing(visible, "NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT", pool)
        self.total_weight = sum(weights if counted is visible else map(self.weigh.of, counted))
        self.smallest_weight = min(weights, default=0.0)  # a full partitionable slot makes this 0
        self.quota_total = (
            self.total_weight if policy.use_weights else sum(map(_cores_or_one, counted))
        )
        groups.divide(self.quota_total)  # held slots are told their holder's quota

        ads: list[Ad] = []
        self.weights: list[float] = []
        for slot, weight in zip(visible, weights, strict=True):
            claimed = is_claimed(slot)
            if claimed and (user := charged_user(slot)):
                accountant.charge(user, weight)
            if _can_be_offered(slot, claimed, policy):
                ads.append(slot)
                self.weights.append(weight)

        self.holders = [holder(slot) if policy.preemption else None for slot in ads]
        self._live_usage: dict[str, tuple[bool, str]] = {}
        self.table = SlotTable(
            ads, pool.now, self._about_holders(accountant, groups) if policy.preemption else None
        )
        self.available = self.table.everyone
        self.held = mask_of(n for n, name in enumerate(self.holders) if name)
        self.partitionable = mask_of(n for n, slot in enumerate(ads) if is_partitionable(slot))
        self.altered: dict[
            int, Ad
        ] = {}  # the table keeps the original, so these are matched one by one
        self._held_by = _masks_by(self.holders)
        self._weighing = _masks_by(self.weights)

    def ad(self, slot: int) -> Ad:
        return self.altered.get(slot) or self.table.ad(slot)

    def held_by(self, name: str) -> int:
        return self._held_by.get(name, 0)

    def within(self, used: float, limit: float) -> int:
        """The slots whose weight keeps a submitter within a limit."""
        return sum(mask for weight, mask in self._weighing.items() if within(used, weight, limit))

    def live_usage(self, accountant: Accountant) -> dict[str, str]:
        """Attributes for the request, through which the slots see their holders' usage as it
        changes.
        """
        return {
            name: repr((accountant.group_usage if is_group else accountant.usage)[whose])
            for name, (is_group, whose) in self._live_usage.items()
        }

    def _about_holders(
        self, accountant: Accountant, groups: GroupTree
    ) -> dict[str, list[str | None]]:
        known: dict[str | None, dict[str, str]] = {None: {}}
        for name in dict.fromkeys(filter(None, self.holders)):
            known[name] = {
                "remoteuserprio": repr(accountant.priority(name)),
                "remoteuserfloor": repr(accountant.floor(name)),
                "remoteuserresourcesinuse": self._live(False, name),
            }
            if groups.active:
                group = groups.named[accountant.group(name)]
                known[name]["remotegroup"] = syntax.quote(group.name)
                known[name]["remotegroupquota"] = repr(group.quota)
                known[name]["remotegroupresourcesinuse"] = self._live(True, group.key)
        names = {name for attributes in known.values() for name in attributes}
        return {name: [known[who].get(name) for who in self.holders] for name in names}

    def _live(self, is_group: bool, whose: str) -> str:
        name = f"{LIVE_USAGE}{len(self._live_usage)}"
        self._live_usage[name] = (is_group, whose)
        return f"TARGET.{name}"


def within(used: float, cost: float, limit: float) -> bool:
    """The round-up rule: any positive limit buys one slot, of any size."""
    return used + cost <= limit or (used <= 0 and limit > 0)


def _passing(slots: Sequence[Ad], knob: str, pool: Pool) -> Sequence[Ad]:
    constraint = pool.config.expression(knob)
    if not constraint:
        return slots
    table = SlotTable(slots, pool.now)
    values = table.values(table.question(constraint, Side.SLOT, {}), range(len(slots)))
    return [slots[n] for n, value in values.items() if classads.holds(value)]


def _cores_or_one(slot: Ad) -> float:
    return number(slot, "cpus") if is_partitionable(slot) else 1.0


def _can_be_offered(slot: Ad, claimed: bool, policy: Policy) -> bool:
    if not policy.preemption:
        return not claimed or is_partitionable(slot)
    return policy.early_preemption or number(slot, "retirementtimeremaining") <= 0


def _masks_by(values: Sequence[Key]) -> dict[Key, int]:
    slots: dict[Key, list[int]] = {}
    for slot, value in enumerate(values):
        slots.setdefault(value, []).append(slot)
    return {value: mask_of(members) for value, members in slots.items()}
