"""The startds: slots are claimed, carved, run jobs and are released."""

from collections.abc import Iterable
from itertools import count
from math import ceil

from negotop.engine import consumption
from negotop.pool import cards, classads, syntax
from negotop.pool.classads import Ad, number
from negotop.pool.jobs import Job, charged_name
from negotop.pool.slot_ads import (
    amount,
    children_by_parent,
    is_claimed,
    is_dynamic,
    is_partitionable,
    name_of,
    parent_name,
    resources,
)

_QUANTA = {"cpus": 1, "memory": 128, "disk": 1024}
_ROLLED_UP = ("name", "state", "currentrank", "retirementtimeremaining")
_OF_A_CLAIM = frozenset(
    [
        "remoteuser",
        "remoteowner",
        "accountinggroup",
        "concurrencylimits",
        "globaljobid",
        "jobstart",
        "totaljobruntime",
        "retirementtimeremaining",
        "preemptinguser",
        "preemptingaccountinggroup",
        "preemptingowner",
        "preemptingrank",
    ]
)


def unclaimed(slot: Ad) -> dict[str, str]:
    idle = {
        name: text
        for name, text in slot.items()
        if name not in _OF_A_CLAIM and not name.startswith("child")
    }
    return idle | {"state": '"Unclaimed"', "activity": '"Idle"', "currentrank": "0.0"}


class Machines:
    def __init__(self, slots: Iterable[Ad]) -> None:
        self.slots = {name_of(slot): _with_a_running_clock(slot) for slot in slots}

    def accepts(self, name: str, job: Ad, now: int) -> bool:
        """The startd checks a claim for itself, without what the negotiator added to the ads."""
        slot = self.slots.get(name)
        if slot is None or not classads.fit(job, slot, now):
            return False
        sizes = self._sizes(slot, job, now) if is_partitionable(slot) else {}
        return all(0 <= size <= number(slot, resource) for resource, size in sizes.items())

    def claim(self, name: str, job: Job, now: int) -> str:
        """Returns the claimed slot's name: a new dynamic one, if this slot is partitionable."""
        parent = self.slots[name]
        if is_partitionable(parent):
            sizes = self._sizes(parent, job.ad, now)
            cards_taken, cards_left = cards.divided(parent, job.ad, sizes, now)
            left = {key: amount(number(parent, key) - size) for key, size in sizes.items()}
            self.slots[name] = {**parent, **left, **cards_left}
            prefix, _, host = name.partition("@")
            names = (f"{prefix}_{number}@{host}" for number in count(1))
            name = next(free for free in names if free not in self.slots)
            child = unclaimed(parent) | {key: amount(size) for key, size in sizes.items()}
            child |= {"name": syntax.quote(name), "slottype": '"Dynamic"', "dynamicslot": "true"}
            self.slots[name] = {**child, **cards_taken, "partitionableslot": "false"}
        self.occupy(name, job, now)
        return name

    def occupy(self, name: str, job: Job, now: int) -> None:
        slot = unclaimed(self.slots[name])
        rank = classads.as_number(classads.evaluate("MY.Rank", slot, job.ad, now)) or 0.0
        slot |= {
            "state": '"Claimed"',
            "activity": '"Busy"',
            "currentrank": repr(rank),
            "jobstart": str(now),
        }
        slot |= {"remoteuser": job.ad["user"], "remoteowner": job.ad["user"]}
        slot["globaljobid"] = syntax.quote(f"{job.schedd}#{job.id}")
        if "accountinggroup" in job.ad:
            slot["accountinggroup"] = syntax.quote(charged_name(job.ad))
        limits = job.ad.get("concurrencylimits", "")
        if syntax.is_literal(limits):
            slot["concurrencylimits"] = limits.lower()
        self.slots[name] = slot

    def promise(self, name: str, job: Job) -> None:
        """Show the newcomer as the holder while the running job retires."""
        self.slots[name] = {
            **self.slots[name],
            "preemptinguser": syntax.quote(charged_name(job.ad)),
        }

    def release(self, name: str) -> None:
        slot, home = self.slots[name], parent_name(name)
        parent = self.slots.get(home)
        if parent and is_dynamic(slot):
            del self.slots[name]
            returned = {
                key: number(parent, key) + number(slot, key)
                for key in resources(parent)
                if key in parent
            }
            sizes = {key: amount(size) for key, size in returned.items()}
            self.slots[home] = {**parent, **sizes, **cards.pooled(parent, [slot])}
        else:
            self.slots[name] = unclaimed(slot)

    def retirement_left(self, name: str, now: int) -> float:
        slot = self.slots[name]
        return max(
            0.0,
            number(slot, "maxjobretirementtime", now=now) - (now - number(slot, "jobstart", now)),
        )

    def ads(self, now: int) -> tuple[Ad, ...]:
        """What the collector would hold."""
        ads = dict(self.slots)
        for name, slot in self.slots.items():
            if is_claimed(slot) and "jobstart" in slot:
                ads[name] = {
                    **slot,
                    "totaljobruntime": amount(now - number(slot, "jobstart")),
                    "retirementtimeremaining": amount(self.retirement_left(name, now)),
                }
        children = children_by_parent(ads.values())
        for name, slot in ads.items():
            if is_partitionable(slot):
                ads[name] = {**slot, **_rolled_up(slot, children.get(name, []))}
        return tuple(ads.values())

    @staticmethod
    def _sizes(parent: Ad, job: Ad, now: int) -> dict[str, float]:
        if consumption.has_policy(parent):
            return consumption.consumed(job, parent, now)
        sizes: dict[str, float] = {}
        for name in resources(parent):
            asked = (
                classads.as_number(classads.evaluate(f"MY.Request{name}", job, parent, now)) or 0
            )
            sizes[name] = _rounded_up(asked, _QUANTA.get(name), left=number(parent, name))
        return {name: size for name, size in sizes.items() if name in parent}


def _with_a_running_clock(slot: Ad) -> Ad:
    return {**slot, "mycurrenttime": "CurrentTime"} if "mycurrenttime" in slot else slot


def _rounded_up(asked: float, step: int | None, left: float) -> float:
    """To a whole number of steps, but not past what is left."""
    if not step:
        return asked
    rounded = max(1, ceil(asked / step)) * step
    return min(rounded, max(asked, 1, left))


def _rolled_up(parent: Ad, children: list[Ad]) -> dict[str, str]:
    lists = {
        f"child{name}": syntax.list_of(child.get(name, "undefined") for child in children)
        for name in (*_ROLLED_UP, *resources(parent))
    }
    return lists | {"numdynamicslots": str(len(children))}
