"""A slot's ad as it is claimed, carved and given back."""

from collections.abc import Iterable, Iterator
from math import ceil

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


def claimed(slot: Ad, job: Job, now: int) -> Ad:
    ad = unclaimed(slot)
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


def sizes_for(parent: Ad, job: Ad, now: int) -> dict[str, float]:
    """Of the dynamic slot that the job would get."""
    if consumption.has_policy(parent):
        return consumption.consumed(job, parent, now)
    sizes = {}
    for name in resources(parent):
        if name in parent:
            asked = _asked(job, name, parent, now)
            sizes[name] = _rounded_up(asked, name, parent) if name in _QUANTA else asked
    return sizes


def small_enough(parent: Ad, jobs: Iterable[Job]) -> Iterator[Job]:
    """Passes over those that plainly ask for more than the partitionable slot has left."""
    left = [
        (f"request{name}", number(parent, name)) for name in resources(parent) if name in parent
    ]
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


def _rounded_up(asked: float, resource: str, parent: Ad) -> float:
    """To a whole number of steps, but not past what is left."""
    step = _QUANTA[resource]
    rounded = max(1, ceil(asked / step)) * step
    if rounded == asked:
        return rounded
    return min(rounded, max(asked, 1, number(parent, resource)))


def carved(parent: Ad, job: Ad, sizes: dict[str, float], name: str, now: int) -> tuple[Ad, Ad]:
    """What the dynamic slot of that name does not inherit, and what is left of its parent."""
    cards_taken, cards_left = cards.divided(parent, job, sizes, now)
    left = {key: amount(number(parent, key) - size) for key, size in sizes.items()}
    child = {key: amount(size) for key, size in sizes.items()}
    child |= cards_taken
    child |= {"name": syntax.quote(name), "slottype": '"Dynamic"'}
    child |= {"dynamicslot": "true", "partitionableslot": "false"}
    return child, changed(parent, {**left, **cards_left, **_counted(parent, 1)})


def returned(parent: Ad, child: Ad) -> Ad:
    names = (name for name in resources(parent) if name in parent)
    sizes = {name: amount(number(parent, name) + number(child, name)) for name in names}
    return {**parent, **sizes, **cards.pooled(parent, [child]), **_counted(parent, -1)}


def _counted(parent: Ad, more: int) -> Ad:
    return {"numdynamicslots": amount(max(0, number(parent, "numdynamicslots") + more))}


def rolled_up(parent: Ad, children: list[Ad]) -> Ad:
    lists = {
        f"child{name}": syntax.list_of(child.get(name, "undefined") for child in children)
        for name in (*_ROLLED_UP, *resources(parent))
    }
    return {**parent, **lists}
