"""A slot's ad as it is claimed, carved and given back."""

from collections.abc import Iterable, Iterator
from math import ceil

from msgspec import Struct

from negotop.classad import classads, syntax
from negotop.classad.classads import Ad, number
from negotop.classad.variants import changed
from negotop.engine import consumption
from negotop.pool import cards
from negotop.pool.empty_slots import unclaimed
from negotop.pool.jobs import Job, charged_name
from negotop.pool.slot_ads import (
    amount,
    resources,
)

_QUANTA = {"cpus": 1, "memory": 128, "disk": 1024}
_ROLLED_UP = ("name", "state", "currentrank", "retirementtimeremaining")
JOBS_AGE = "CurrentTime - JobStart"


def claimed(slot: Ad, job: Job, now: int, part: Ad | None = None) -> Ad:
    """Given the attributes of a `part` of the slot, that part."""
    ad = unclaimed(slot)
    ad.update(part or {})
    rank = classads.as_number(classads.evaluate("MY.Rank", ad, job.ad, now)) or 0.0
    ad |= {
        "state": '"Claimed"',
        "currentrank": repr(rank),
        "remoteuser": job.ad["user"],
        "remoteowner": job.ad["user"],
        "globaljobid": syntax.quote(f"{job.schedd}#{job.id}"),
        "jobstart": str(now),
        "totaljobruntime": JOBS_AGE,
    }
    if "accountinggroup" in job.ad:
        ad["accountinggroup"] = syntax.quote(charged_name(job.ad))
    limits = job.ad.get("concurrencylimits", "")
    if syntax.is_literal(limits):
        ad["concurrencylimits"] = limits.lower()
    return ad


class Cut(Struct, frozen=True):
    """A job's part of a partitionable slot, by resource."""

    sizes: dict[str, float]  # of the dynamic slot that it would get
    room: dict[str, float]  # before it

    @property
    def is_possible(self) -> bool:
        return all(0 <= size <= self.room[name] for name, size in self.sizes.items())


def cut_for(parent: Ad, job: Ad, now: int) -> Cut:
    if consumption.has_policy(parent):
        sizes = consumption.consumed(job, parent, now)
        return Cut(sizes, {name: number(parent, name) for name in sizes})
    room = _room_in(parent)
    sizes = {}
    for name, left in room.items():
        asked = _asked(job, name, parent, now)
        sizes[name] = _rounded_up(asked, _QUANTA[name], left) if name in _QUANTA else asked
    return Cut(sizes, room)


def sizes_for(parent: Ad, job: Ad, now: int) -> dict[str, float]:
    return cut_for(parent, job, now).sizes


def _room_in(parent: Ad) -> dict[str, float]:
    return {name: number(parent, name) for name in resources(parent) if name in parent}


def small_enough(parent: Ad, jobs: Iterable[Job]) -> Iterator[Job]:
    """Passes over those that plainly ask for more than the partitionable slot has left."""
    left = [(f"request{name}", most) for name, most in _room_in(parent).items()]
    for job in jobs:
        for request, most in left:
            asked = job.ad.get(request, "")
            if asked.isdecimal() and float(asked) > most:
                break
        else:
            yield job


def _asked(job: Ad, resource: str, parent: Ad, now: int) -> float:
    text = job.get(f"request{resource}", "0")
    if text.isdecimal():
        return float(text)
    return classads.as_number(classads.evaluate(f"MY.Request{resource}", job, parent, now)) or 0


def _rounded_up(asked: float, step: int, left: float) -> float:
    """To a whole number of steps, but not past what is left."""
    rounded = max(1, ceil(asked / step)) * step
    return rounded if rounded <= left else min(rounded, max(asked, 1, left))


def carved(parent: Ad, job: Ad, cut: Cut, name: str, now: int) -> tuple[Ad, Ad]:
    """What the dynamic slot of that name does not inherit, and what is left of its parent."""
    child, cards_left = cards.divided(parent, job, cut.sizes, now)
    left = {"numdynamicslots": _counted(parent, 1), **cards_left}
    for resource, size in cut.sizes.items():
        child[resource] = amount(size)
        left[resource] = amount(cut.room[resource] - size)
    child |= {"name": syntax.quote(name), "slottype": '"Dynamic"'}
    child |= {"dynamicslot": "true", "partitionableslot": "false"}
    return child, changed(parent, left)


def returned(parent: Ad, child: Ad) -> Ad:
    sizes = {name: amount(left + number(child, name)) for name, left in _room_in(parent).items()}
    count = {"numdynamicslots": _counted(parent, -1)}
    return {**parent, **sizes, **cards.pooled(parent, [child]), **count}


def _counted(parent: Ad, more: int) -> str:
    return amount(max(0, number(parent, "numdynamicslots") + more))


def rolled_up(parent: Ad, children: list[Ad]) -> Ad:
    lists = {
        f"child{name}": syntax.list_of(child.get(name, "undefined") for child in children)
        for name in (*_ROLLED_UP, *resources(parent))
    }
    return {**parent, **lists}
