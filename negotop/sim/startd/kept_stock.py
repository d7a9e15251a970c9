"""The negotiator's stock of slots, kept from cycle to cycle and mended where they change."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad
from negotop.engine import trimming
from negotop.engine.policy import Policy
from negotop.engine.stock import Appraiser, Entry, Stock, Totals
from negotop.match.changing_table import ChangingTable
from negotop.match.masks import mask_of, masks_by
from negotop.pool.config import knobs
from negotop.pool.config.settings import Config
from negotop.pool.empty_slots import unclaimed
from negotop.pool.shutdown import shutdown_threshold
from negotop.pool.slot_ads import is_claimed, is_dynamic, is_partitionable, name_of


def can_be_kept(slots: Sequence[Ad], config: Config) -> bool:
    """Only where no running job can be preempted, so that claimed slots need no rows."""
    policy = Policy.of(config)
    if any("negotiatorrequirements" in slot for slot in slots):
        return False
    if not policy.preemption:
        return True
    if policy.pslot_preemption or (policy.preemption_requirements or "").lower() != "false":
        return False
    if any(is_claimed(slot) for slot in filter(is_partitionable, slots)):
        return False
    ranks = {(slot.get("rank", "0"), slot.get("currentrank", "0")) for slot in slots}
    return all(syntax.is_literal(rank) and not _is_above(rank, held) for rank, held in ranks)


def _is_above(rank: str, held: str) -> bool:
    return classads.holds(classads.evaluate(f"{rank} > {held}", {}, {}, 0))


class KeptStock:
    def __init__(
        self,
        slots: Mapping[str, Ad],
        coming: Callable[[int], Iterable[Ad]],
        config: Config,
        now: int,
    ) -> None:
        """`slots` are by name, and go on changing. `coming` gives the next that will join them."""
        self._slots, self._coming, self._config = slots, coming, config
        self._goes_by_the_clock = _goes_by_the_clock(slots.values(), config)
        self._appraiser = Appraiser(config, now)
        self._entries: dict[str, Entry] = {}
        self._counts: Counter[Entry] = Counter()
        self._open: dict[str, Ad] = {}  # that a job may be given
        self._rows: dict[str, int] = {}
        self._unmended: set[str] = set()  # whose rows are out of date
        self._appraise(slots, now)
        self._stock = self._laid_out(now)

    def totals(self, now: int, changed: Collection[str]) -> Totals:
        """`changed` names the slots that have changed, come or gone since it was last asked."""
        if self._goes_by_the_clock:
            self._appraiser = Appraiser(self._config, now)
            changed = {*changed, *self._slots}
        if changed:
            self._appraise(changed, now)
            self._unmended.update(changed)
            self._stock.totals, self._stock.weigh = Totals(self._counts), self._appraiser.weigh
        return self._stock.totals

    def whole(self, now: int) -> Stock:
        """With the slots that `totals` has been told of."""
        if not self._mend(self._stock, self._unmended, now):
            self._stock = self._laid_out(now)
        self._unmended.clear()
        return self._stock

    def _appraise(self, names: Collection[str], now: int) -> None:
        slots, entries, counts = self._slots, self._entries, self._counts
        for name in names:
            self._open.pop(name, None)
            old = entries.pop(name, None)
            if old is not None and counts[old] == 1:
                counts.pop(old)
            elif old is not None:
                counts[old] -= 1
        present = [slots[name] for name in names if name in slots]
        visible = trimming.visible(present, self._config, now)
        for slot, entry in zip(visible, self._appraiser.entries(visible), strict=True):
            name = name_of(slot)
            entries[name] = entry
            counts[entry] = counts.get(entry, 0) + 1
            is_held = entry.user or is_claimed(slot)
            if (not is_held or is_partitionable(slot)) and self._appraiser.is_offered(slot):
                self._open[name] = slot

    def _mend(self, stock: Stock, changed: Collection[str], now: int) -> bool:
        """Returns whether it could."""
        ads = {}
        for name in changed:
            row, slot = self._rows.get(name), self._open.get(name)
            if row is not None and slot:
                ads[row] = slot
                stock.offered |= 1 << row
                _reweigh(stock, row, self._entries[name].weight)
            elif row is not None:
                stock.offered &= ~(1 << row)
            elif slot:
                return False
        assert stock.table
        return stock.table.update(ads, now)

    def _laid_out(self, now: int) -> Stock:
        """In the slots' order, which settles ties. One that will be free has its row already."""
        ads = {
            name: self._open.get(name) or unclaimed(slot)
            for name, slot in self._slots.items()
            if name in self._open or not is_dynamic(slot)
        }
        ads |= {name_of(slot): slot for slot in self._coming(now)}
        self._rows = {name: row for row, name in enumerate(ads)}
        rows = list(ads.values())
        weights = list(map(self._appraiser.weigh.of, rows))
        return Stock(
            totals=Totals(self._counts),
            weigh=self._appraiser.weigh,
            rows=rows,
            weights=weights,
            holders=[None] * len(rows),
            offered=mask_of(map(self._rows.__getitem__, self._open)),
            by_weight=masks_by(weights),
            table=ChangingTable(rows, now),
        )


def _reweigh(stock: Stock, row: int, weight: float) -> None:
    old, stock.weights[row] = stock.weights[row], weight
    stock.by_weight[old] ^= 1 << row
    stock.by_weight[weight] = stock.by_weight.get(weight, 0) | 1 << row
    if not stock.by_weight[old]:
        del stock.by_weight[old]


def _goes_by_the_clock(slots: Collection[Ad], config: Config) -> bool:
    """Whether time alone may change what a slot counts for, or whether it is offered."""
    texts = set(map(config.text, knobs.SLOT_EXPRESSIONS))
    named = ["slotweight", *(name for _, name in syntax.references_in(texts))]
    for slot in slots:
        if not is_dynamic(slot):
            texts.update(classads.needed_by(slot, named).values())
    return (shutdown_threshold(config) or 0) > 0 or syntax.may_read_the_clock(texts)
