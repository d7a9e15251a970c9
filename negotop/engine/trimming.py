"""Which slots the negotiator sees, which count toward the pool's size, and which it offers."""

from collections.abc import Container, Sequence

from negotop.classad import classads
from negotop.classad.classads import Ad, number, string
from negotop.engine.policy import Policy
from negotop.match.questions import Side
from negotop.match.table import SlotTable
from negotop.pool.config.settings import Config
from negotop.pool.shutdown import shutdown_threshold, shuts_down_within
from negotop.pool.slot_ads import is_claimed, is_partitionable

_OF_A_CLAIMED_SLOT = (
    "name",
    "mytype",
    "state",
    "activity",
    "accountinggroup",
    "owner",
    "remoteuser",
    "requirements",
    "slotweight",
    "concurrencylimits",
)


def visible(slots: Sequence[Ad], config: Config, now: int) -> Sequence[Ad]:
    constraint = config.expression("NEGOTIATOR_SLOT_CONSTRAINT")
    if not constraint:
        return slots
    return [slots[n] for n in _passing(slots, constraint, now)]


def counted(slots: Sequence[Ad], config: Config, policy: Policy, now: int) -> Container[int]:
    """The places of those that make up the pool's size."""
    constraint = config.expression("NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT")
    constraint = constraint or config.expression("GROUP_DYNAMIC_MACH_CONSTRAINT")
    if not constraint:
        return range(len(slots))
    return set(_passing([as_fetched(slot, policy) for slot in slots], constraint, now))


def as_fetched(slot: Ad, policy: Policy) -> Ad:
    """With preemption off, the negotiator asks the collector for little of a claimed slot."""
    if policy.preemption or string(slot, "state") != "Claimed" or is_partitionable(slot):
        return slot
    return classads.needed_by(slot, _OF_A_CLAIMED_SLOT)


def telling(slots: Sequence[Ad], policy: Policy) -> list[Ad]:
    """The slots as fetched, with one for all the claimed ones that have the same START."""
    if policy.preemption:
        return list(slots)
    whole: list[Ad] = []
    samples: dict[str | None, Ad] = {}
    for slot in slots:
        if is_claimed(slot) and not is_partitionable(slot):
            samples[slot.get("start")] = slot
        else:
            whole.append(slot)
    return whole + [as_fetched(slot, policy) for slot in samples.values()]


def _passing(slots: Sequence[Ad], constraint: str, now: int) -> list[int]:
    table = SlotTable(slots, now)
    values = table.values(table.question(constraint, Side.SLOT, {}), range(len(slots)))
    return [n for n, value in values.items() if classads.holds(value)]


class Trimmer:
    def __init__(self, config: Config, policy: Policy, now: int) -> None:
        self._policy = policy
        self._now = now
        self._threshold = int(shutdown_threshold(config) or 0)
        self._for_other_managers = config.flag("MATCH_WORKING_CM_SLOTS")

    def keeps(self, slot: Ad) -> bool:
        policy = self._policy
        if is_claimed(slot):
            if is_partitionable(slot):
                if not self._wants_matching(slot):
                    return False
            elif not policy.preemption:
                return False
        waits_for_retirement = policy.preemption and not policy.early_preemption
        if waits_for_retirement and number(slot, "retirementtimeremaining") > 0:
            return False
        return self._threshold <= 0 or not shuts_down_within(slot, self._threshold, self._now)

    def _wants_matching(self, claimed: Ad) -> bool:
        if string(claimed, "workingcm") and not self._for_other_managers:
            return False
        return bool(number(claimed, "wantmatching", 1))
