"""ALLOW_PSLOT_PREEMPTION: make room on a partitionable slot by evicting several of its dynamic
slots at once.
"""

from typing import NamedTuple

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, number, string
from negotop.engine.policy import Policy
from negotop.engine.ranks import MatchKind
from negotop.engine.slots import Slots
from negotop.match.questions import Side
from negotop.model.names import SEVERAL_USERS
from negotop.pool.slot_ads import amount, resources


class Room(NamedTuple):
    enlarged: Ad
    kind: MatchKind
    evicts: tuple[str, ...]


class _Child(NamedTuple):
    rank: float
    name: str
    sizes: dict[str, float]


class DynamicSlots:
    def __init__(self, slots: Slots, policy: Policy) -> None:
        self._slots = slots
        self._requirements = policy.preemption_requirements
        self._number = {string(slot, "name"): n for n, slot in enumerate(slots.table.slots)}
        self._unspent: dict[int, list[_Child]] = {}

    def make_room(self, job: Ad, parent: int, submitter: str, rank_only: bool) -> Room | None:
        now = self._slots.table.now
        ad = self._slots.ad(parent)
        if parent not in self._unspent:
            self._unspent[parent] = _children(ad)
        rank = classads.as_number(classads.evaluate("MY.Rank", ad, job, now)) or 0.0
        taken: list[_Child] = []
        for child in self._unspent[parent]:
            if child.rank > rank or (
                child.rank == rank and (rank_only or not self._outranks(job, child, submitter))
            ):
                continue
            taken.append(child)
            ad = {
                **ad,
                **{
                    name: amount(int(number(ad, name)) + size) for name, size in child.sizes.items()
                },
            }
            if classads.fit(job, ad, now):
                # They are spent for the rest of the cycle, even if another slot is chosen.
                self._unspent[parent] = [
                    other for other in self._unspent[parent] if other not in taken
                ]
                kind = MatchKind.PRIORITY if child.rank == rank else MatchKind.RANK
                return Room(
                    {**ad, "remoteuser": syntax.quote(SEVERAL_USERS)},
                    kind,
                    tuple(c.name for c in taken),
                )
        return None

    def _outranks(self, job: Ad, child: _Child, submitter: str) -> bool:
        slots = self._slots
        slot = self._number.get(child.name)
        if slot is None or slots.stock.holders[slot] == submitter or not self._requirements:
            return False
        return bool(slots.table.where(self._requirements, Side.SLOT, job, 1 << slot))


def _children(parent: Ad) -> list[_Child]:
    """The dynamic slots that could be evicted now, from the parent's Child lists, the least valued
    first.
    """
    lists = {
        name[5:]: syntax.elements(text) for name, text in parent.items() if name.startswith("child")
    }
    children = []
    for n in range(len(lists.get("name", []))):
        child = {name: texts[n] for name, texts in lists.items() if n < len(texts)}
        if number(child, "retirementtimeremaining") <= 0 and string(child, "state") != "Preempting":
            sizes = {name: number(child, name) for name in resources(parent) if name in parent}
            children.append(
                _Child(number(child, "currentrank"), string(child, "name") or "", sizes)
            )
    return sorted(children, key=lambda child: child.rank)
