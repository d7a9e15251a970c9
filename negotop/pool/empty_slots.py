"""Slots as they would be with no job on them."""

from collections.abc import Iterable

from negotop.classad.classads import Ad
from negotop.classad.variants import as_dict
from negotop.pool.slot_ads import (
    children_by_parent,
    is_dynamic,
    is_partitionable,
    name_of,
    refilled,
)

_OF_A_CLAIM = (
    "remoteuser",
    "remoteowner",
    "accountinggroup",
    "concurrencylimits",
    "globaljobid",
    "jobstart",
    "totaljobruntime",
    "totalclaimruntime",
    "retirementtimeremaining",
    "preemptinguser",
    "preemptingaccountinggroup",
    "preemptingowner",
    "preemptingrank",
)


def unclaimed(slot: Ad) -> dict[str, str]:
    idle = as_dict(slot)
    idle |= {"state": '"Unclaimed"', "activity": '"Idle"', "currentrank": "0.0"}
    for name in _OF_A_CLAIM:
        idle.pop(name, None)
    return idle


def size_check_of(slot: Ad) -> str:
    """A slot that is closed, as by condor_drain, hides its own. A plain one then stands in.

    From 25.12 on, no clause of the job's would tell that the disk is too small.
    """
    plain = (
        f"(TARGET.Request{name} =?= undefined || TARGET.Request{name} <= MY.{name})"
        for name in ("Cpus", "Memory", "Disk", "GPUs")
        if name.lower() in slot
    )
    return slot.get("withinresourcelimits") or " && ".join(plain) or "true"


def without_children(slot: Ad) -> Ad:
    """Without a partitionable slot's lists of its dynamic ones."""
    return {name: text for name, text in slot.items() if not name.startswith("child")}


def emptied(slots: list[Ad]) -> Iterable[Ad]:
    """The slots as they would be with no job on them."""
    children = children_by_parent(slots)
    for slot in slots:
        if is_partitionable(slot):
            whole = refilled(slot, children.get(name_of(slot), []))
            yield unclaimed(without_children(slot)) | whole | {"numdynamicslots": "0"}
        elif not is_dynamic(slot):
            yield unclaimed(slot)
