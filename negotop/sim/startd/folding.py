"""Spares the engine the slots that no job can get: like ones become one ad, with their number.

On a full pool that is nearly all of them, and the decisions are the same.
"""

from collections import Counter
from collections.abc import Hashable, Sequence

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad
from negotop.engine.policy import Policy
from negotop.pool.config import knobs
from negotop.pool.config.settings import Config
from negotop.pool.slot_ads import COPIES, is_claimed, is_partitionable

_COUNTED_BY = (
    "state",
    "activity",
    "remoteuser",
    "accountinggroup",
    "concurrencylimits",
    "preemptingconcurrencylimits",
    "partitionableslot",
    "ghostmultiplier",
    "slotweight",
    "start",
    "requirements",
    "cpus",
)


class Folding:
    def __init__(self, slots: Sequence[Ad], config: Config) -> None:
        policy = Policy.of(config)
        self._may_fold_claimed = not _may_preempt(slots, policy)
        self._may_fold_full = not (policy.preemption and policy.pslot_preemption)
        self._names = _counted_by(slots, config)
        if policy.preemption:  # a rejection's words depend on whether a held slot fits
            self._names += ("memory", "gpus")
        self._open: dict[str, Ad] = {}
        self._places: dict[str, int] = {}  # the order of the slots settles ties
        self._placed = 0
        self._kind_of: dict[str, Hashable] = {}
        self._samples: dict[Hashable, Ad] = {}
        self._copies: Counter[Hashable] = Counter()

    def put(self, name: str, slot: Ad) -> None:
        self._take_out(name)
        if name not in self._places:
            self._placed += 1
            self._places[name] = self._placed
        if not self._is_out_of_reach(slot):
            self._open[name] = slot
            return
        kind = self._kind_of[name] = tuple(map(slot.get, self._names))
        self._samples[kind] = slot
        self._copies[kind] += 1

    def remove(self, name: str) -> None:
        self._take_out(name)
        del self._places[name]

    def ads(self) -> tuple[Ad, ...]:
        names = sorted(self._open, key=self._places.__getitem__)
        folded = ({**self._samples[kind], COPIES: str(n)} for kind, n in self._copies.items())
        return (*map(self._open.__getitem__, names), *folded)

    def _take_out(self, name: str) -> None:
        self._open.pop(name, None)
        kind = self._kind_of.pop(name, None)
        if kind is not None:
            self._copies[kind] -= 1
            if not self._copies[kind]:
                del self._copies[kind], self._samples[kind]

    def _is_out_of_reach(self, slot: Ad) -> bool:
        if not is_partitionable(slot):
            return self._may_fold_claimed and is_claimed(slot)
        return self._may_fold_full and slot.get("cpus") == "0" and "withinresourcelimits" in slot


def _may_preempt(slots: Sequence[Ad], policy: Policy) -> bool:
    if not policy.preemption:
        return False
    if policy.pslot_preemption or (policy.preemption_requirements or "").lower() != "false":
        return True
    ranks = {(slot.get("rank", "0"), slot.get("currentrank", "0")) for slot in slots}
    return any(not syntax.is_literal(rank) or _is_above(rank, held) for rank, held in ranks if rank)


def _is_above(rank: str, held: str) -> bool:
    return classads.holds(classads.evaluate(f"{rank} > {held}", {}, {}, 0))


def _counted_by(slots: Sequence[Ad], config: Config) -> tuple[str, ...]:
    """What the engine reads of a slot that it does not offer: its holder, and what it weighs."""
    texts = map(config.text, knobs.SLOT_EXPRESSIONS)
    named = {name for _, name in syntax.references_in(texts)}
    needed = {name for slot in slots for name in classads.needed_by(slot, [*named, "slotweight"])}
    return tuple(sorted({*_COUNTED_BY, *named, *needed}))
