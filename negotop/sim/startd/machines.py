"""The startds: slots are claimed, carved, run jobs, are released and are drained."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import filterfalse

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, number
from negotop.classad.variants import as_dict
from negotop.engine import trimming
from negotop.engine.policy import Policy
from negotop.engine.stock import Stock, Totals, take_stock
from negotop.match.table import SlotTable
from negotop.pool.config.settings import Config
from negotop.pool.empty_slots import unclaimed, without_children
from negotop.pool.jobs import Job, charged_name
from negotop.pool.slot_ads import (
    children_by_parent,
    is_claimed,
    is_draining,
    is_dynamic,
    is_partitionable,
    machine_of,
    name_of,
    parent_name,
    running_calendar,
)
from negotop.sim.startd import carving, closing
from negotop.sim.startd.carving import Cut
from negotop.sim.startd.kept_stock import KeptStock, can_be_kept


class Machines:
    def __init__(self, slots: Sequence[Ad], config: Config, now: int) -> None:
        """The `slots` are those of `set_going`."""
        policy = Policy.of(config)
        self.slots: dict[str, Ad] = {}
        self.of_machine: dict[str, dict[str, None]] = {}  # the names of each startd's slots
        self._at_first = slots
        self._config = config
        self._kept: KeptStock | None = None  # until it is first of use
        self._changed: dict[str, None] = {}  # since it last was
        self._table: SlotTable | None = None  # that made the last matches, and knows most answers
        self._names_under: dict[str, list[str]] = {}  # for a partitionable slot's dynamic ones
        self._shows_retirement = policy.preemption
        self._lists_children = policy.pslot_preemption or _reads_children(slots, policy)
        self._retires_at: dict[str, float] = {}
        self._retiring: dict[str, None] = {}  # whose ads show retirement time left
        self._resuming: dict[str, Ad | None] = {}  # drains that end once the machine is empty
        self._last_cut: tuple[Ad, Ad, int, Cut] = {}, {}, now, Cut({}, {})
        self.openings = 0  # how often a slot or a machine has come free
        self._leaving: set[str] = set()  # machines that go once they are empty
        self.coming: Callable[[], Iterable[Ad]] = tuple  # the slots that will soon be added
        self.cores = 0.0
        self._take_in(slots, now)

    def add(self, slots: Sequence[Ad], now: int) -> None:
        self._take_in(set_going(slots, now), now)

    def _take_in(self, slots: Sequence[Ad], now: int) -> None:
        self.openings += 1
        for slot in slots:
            name = name_of(slot)
            self.cores += number(slot, "cpus")
            self._put(name, slot)
            if is_claimed(slot):
                self._retire(name, now + number(slot, "retirementtimeremaining"), now)

    def dismiss(self, machine: str) -> None:
        """It leaves the pool as soon as it is empty."""
        self._leaving.add(machine)
        if not self.claimed_on(machine):
            self._leaving.remove(machine)
            self._resuming.pop(machine, None)
            for name in self.of_machine.pop(machine, ()):
                self.cores -= number(self.slots.pop(name), "cpus")
                self._changed[name] = None

    @cached_property
    def _usual(self) -> Ad:
        return closing.usual_policy(self._at_first)

    def accepts(self, name: str, job: Ad, now: int) -> bool:
        """The startd checks a claim for itself, without what the negotiator added to the ads."""
        slot = self.slots.get(name)
        if slot is None or not self._fit(job, slot, now):
            return False
        return not is_partitionable(slot) or self._cut_for(slot, job, now).is_possible

    def _fit(self, job: Ad, slot: Ad, now: int) -> bool:
        table = self._table
        return table.fit(job, slot) if table and table.now == now else classads.fit(job, slot, now)

    def _cut_for(self, slot: Ad, job: Ad, now: int) -> Cut:
        """A claim that has been accepted is made next, so the last answer is kept."""
        last_slot, last_job, then, cut = self._last_cut
        if slot is not last_slot or job is not last_job or now != then:
            cut = carving.cut_for(slot, job, now)
            self._last_cut = slot, job, now, cut
        return cut

    def claim(self, name: str, job: Job, now: int) -> str:
        """Returns the claimed slot's name: a new dynamic one, if this slot is partitionable."""
        slot = self.slots[name]
        if is_partitionable(slot):
            own = self._free_name_under(name)
            child, left = carving.carved(slot, job.ad, self._cut_for(slot, job.ad, now), own, now)
            self._put(name, left)
            self._put(own, self._dynamic_slot(slot, child, job, now))
            name = own
        else:
            self._put(name, carving.claimed(slot, job, now))
        self._retires_at[name] = now
        return name

    def _free_name_under(self, parent: str) -> str:
        names = self._names_under.setdefault(parent, [])
        free = next(filterfalse(self.slots.__contains__, names), None)
        while free is None or free in self.slots:
            prefix, _, host = parent.partition("@")
            free = f"{prefix}_{len(names) + 1}@{host}"
            names.append(free)
        return free

    def _dynamic_slot(self, parent: Ad, own: Ad, job: Job, now: int) -> Ad:
        return carving.claimed(parent, job, now, own)

    def activate(self, name: str, job: Job, start: int, now: int) -> None:
        slot = {**self.slots[name], "activity": '"Busy"', "jobstart": str(start)}
        self._put(name, slot)
        self._retire(name, start + retirement_of(slot, job.ad, now), now)

    def deactivate(self, name: str) -> None:
        self._put(name, {**self.slots[name], "activity": '"Idle"'})
        self._retires_at[name] = 0

    def promise(self, name: str, job: Job) -> None:
        """Show the newcomer as the holder while the running job retires."""
        newcomer = syntax.quote(charged_name(job.ad))
        self._put(name, {**self.slots[name], "preemptinguser": newcomer})

    def release(self, name: str) -> None:
        slot, home = self.slots[name], parent_name(name)
        machine = machine_of(slot)
        self.openings += 1
        self._retires_at.pop(name, None)
        self._retiring.pop(name, None)
        if home in self.slots and is_dynamic(slot):
            del self.slots[name], self.of_machine[machine][name]
            self._changed[name] = None
            self._put(home, carving.returned(self.slots[home], slot))
        else:
            self._put(name, unclaimed(slot))
        if machine in self._leaving:
            self.dismiss(machine)
        if machine in self._resuming and not self.claimed_on(machine):
            self.reopen(machine)

    def retirement_left(self, name: str, now: int) -> float:
        return max(0.0, self._retires_at.get(name, 0) - now)

    def claimed_on(self, machine: str) -> list[str]:
        return [name for name in self.of_machine.get(machine, ()) if is_claimed(self.slots[name])]

    def close(self, machine: str, reason: str) -> None:
        """It takes no new job until it is empty or is reopened."""
        first = self.slots[next(iter(self.of_machine[machine]))]
        self._resuming[machine] = None if is_draining(first) else closing.policy_of(first)
        for name in self.of_machine[machine]:
            self._put(name, closing.closed(self.slots[name], reason))
        if not self.claimed_on(machine):
            self.reopen(machine)

    def reopen(self, machine: str) -> None:
        policy = self._resuming.pop(machine) or self._usual
        self.openings += 1
        for name in self.of_machine[machine]:
            self._put(name, closing.reopened(self.slots[name], policy))

    def ads(self, now: int) -> tuple[Ad, ...]:
        """What the collector would hold."""
        for name in list(self._retiring):
            left = round(self.retirement_left(name, now))
            self._put(name, {**self.slots[name], "retirementtimeremaining": str(left)})
            if not left:
                del self._retiring[name]
        self._list_children()
        return tuple(self.slots.values())

    def stock(self, now: int) -> Stock:
        """What the negotiator would make of those ads. It lasts until this is next called."""
        if not self._can_keep_stock:
            return take_stock(self.visible(now), self._config, now)
        self.totals(now)
        assert self._kept
        stock = self._kept.whole(now)
        self._table = stock.table
        return stock

    def totals(self, now: int) -> Totals:
        """Of that stock, which is enough when no job waits."""
        self._list_children()
        if not self._kept:
            self._kept = KeptStock(self.slots, self._foreseen, self._config, now)
            self._changed.clear()
        totals = self._kept.totals(now, self._changed)
        self._changed.clear()
        return totals

    def _foreseen(self, now: int) -> Iterable[Ad]:
        return set_going(list(self.coming()), now)

    def visible(self, now: int) -> Sequence[Ad]:
        return trimming.visible(self.ads(now), self._config, now)

    @cached_property
    def _can_keep_stock(self) -> bool:
        return can_be_kept(self._at_first, self._config)

    def _list_children(self) -> None:
        if self._lists_children:
            children = children_by_parent(self.slots.values())
            for name in [name for name, slot in self.slots.items() if is_partitionable(slot)]:
                self._put(name, carving.rolled_up(self.slots[name], children.get(name, [])))

    def _put(self, name: str, slot: Ad) -> None:
        if name not in self.slots:
            self.of_machine.setdefault(machine_of(slot), {})[name] = None
        self.slots[name] = slot
        self._changed[name] = None

    def _retire(self, name: str, moment: float, now: int) -> None:
        self._retires_at[name] = moment
        if self._shows_retirement and (moment > now or self._lists_children):
            self._retiring[name] = None


class MachinesForAMoment(Machines):
    """For claims that will never run, so a new dynamic slot needs only its name and its size."""

    def __init__(self, slots: Sequence[Ad], config: Config, table: SlotTable) -> None:
        super().__init__(slots, config, table.now)
        self._table = table

    def _dynamic_slot(self, parent: Ad, own: Ad, job: Job, now: int) -> Ad:
        return own


def retirement_of(slot: Ad, job: Ad, now: int) -> float:
    """How long the machine lets that job run before evicting it. A job may ask for less."""
    if slot.get("maxjobretirementtime", "0") == "0":
        return 0
    allowed = classads.as_number(classads.evaluate("MY.MaxJobRetirementTime", slot, job, now)) or 0
    return min(allowed, number(job, "maxjobretirementtime", allowed))


def set_going(slots: Sequence[Ad], now: int) -> list[Ad]:
    """So that they stay true as time passes."""
    lists = _lists_of_children(slots)
    return [_with_a_running_clock(slot, lists, now) for slot in slots]


def _lists_of_children(slots: Iterable[Ad]) -> set[str]:
    """The names of the lists that partitionable slots have of their dynamic ones."""
    names: set[str] = set().union(*(slot for slot in slots if "childname" in slot))
    return names.difference(without_children(dict.fromkeys(names, "")))


def _with_a_running_clock(slot: Ad, lists_of_children: set[str], now: int) -> Ad:
    """And without those lists, which would go stale."""
    ad = as_dict(slot)
    ad |= running_calendar(ad, now)
    if "mycurrenttime" in slot:
        ad["mycurrenttime"] = "CurrentTime"
    if "jobstart" in slot:
        ad["totaljobruntime"] = carving.JOBS_AGE
    for name in lists_of_children if "childname" in slot else ():
        ad.pop(name, None)
    return ad


def _reads_children(slots: Iterable[Ad], policy: Policy) -> bool:
    texts = {slot.get(name, "") for slot in slots for name in ("start", "rank", "requirements")}
    return any("child" in text.lower() for text in (*texts, *policy.expressions))
