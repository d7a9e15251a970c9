"""How to read a slot's ad."""

import re
from collections.abc import Iterable
from functools import lru_cache

from negotop.classad.classads import Ad, flag, number, string
from negotop.classad.syntax import unquote
from negotop.pool import cards

WORKLIFE = "claim_worklife"  # a slot has it if its machine was asked for that knob
_USUAL_VACATE_TIME = 600  # seconds
_PILOTS_NAME = re.compile("glidein|pilot", re.IGNORECASE)
_CLAIMED = ('"claimed"', '"preempting"')
_TAKEN = (*_CLAIMED, '"matched"')


def name_of(slot: Ad) -> str:
    return unquote(slot.get("name")) or ""


def is_claimed(slot: Ad) -> bool:
    return slot.get("state", "").lower() in _CLAIMED


def machine_of(slot: Ad) -> str:
    """Its startd. A host that runs several, as pilots do, counts once for each."""
    return machine_in(name_of(slot))


def is_of_a_pilot(slot: Ad) -> bool:
    """By its looks. Such a machine is expected to leave."""
    return "daemonshutdown" in slot or bool(_PILOTS_NAME.search(machine_of(slot)))


def machine_in(slot_name: str) -> str:
    return slot_name.partition("@")[2] or slot_name


def is_free(slot: Ad) -> bool:
    return slot.get("state", "").lower() not in _TAKEN


def is_working(slot: Ad) -> bool:
    """Whether a job is running on it, rather than starting, suspended or being evicted."""
    is_active = slot.get("activity", "").lower() in ('"busy"', '"retiring"')
    return is_active and slot.get("state", "").lower() == '"claimed"'


def is_suspended(slot: Ad) -> bool:
    return string(slot, "activity") == "Suspended"


def broken_by(slot: Ad) -> str | None:
    """From 24.x a broken slot gives the reason in place of its Requirements."""
    return string(slot, "slotbrokenreason") or string(slot, "requirements")


def is_partitionable(slot: Ad) -> bool:
    return flag(slot, "partitionableslot")


def is_dynamic(slot: Ad) -> bool:
    return flag(slot, "dynamicslot")


def charged_user(slot: Ad) -> str | None:
    return unquote(slot.get("accountinggroup")) or unquote(slot.get("remoteuser"))


def holder(slot: Ad) -> str | None:
    """Whom a new match would displace."""
    if "preemptinguser" in slot or "preemptingaccountinggroup" in slot:
        return (
            string(slot, "preemptingaccountinggroup")
            or string(slot, "preemptinguser")
            or charged_user(slot)
        )
    return charged_user(slot)


def vacate_time(slot: Ad, job: Ad) -> float:
    """So long before its retirement ends, a job is told to go. A plain one dies at once."""
    allowed = number(slot, "machinemaxvacatetime", _USUAL_VACATE_TIME)
    return min(allowed, number(job, "jobmaxvacatetime", allowed))


def time_to_eviction(slot: Ad) -> float:
    """Of the job there, if the slot is promised to another."""
    return max(0, number(slot, "retirementtimeremaining") - vacate_time(slot, {}))


def is_draining(slot: Ad) -> bool:
    """Some dumps have the state alone."""
    return flag(slot, "draining") or slot.get("state") == '"Drained"'


def resources(slot: Ad) -> tuple[str, ...]:
    """The lower-cased names of what a partitionable slot hands out."""
    return _listed(slot.get("machineresources"))


@lru_cache(maxsize=64)
def _listed(text: str | None) -> tuple[str, ...]:
    names = unquote(text) or "Cpus Memory Disk"
    return tuple(name for name in names.lower().replace(",", " ").split() if name != "swap")


def parent_name(slot_name: str) -> str:
    """slot1_3@host is carved from slot1@host."""
    prefix, at, host = slot_name.partition("@")
    stem, _, tail = prefix.rpartition("_")
    return f"{stem}{at}{host}" if at and stem and tail.isdecimal() else slot_name


@lru_cache(maxsize=1 << 10)
def amount(value: float) -> str:
    """A number as ClassAd text, whole where it can be."""
    return str(int(value)) if value == int(value) else repr(value)


def children_by_parent(slots: Iterable[Ad]) -> dict[str, list[Ad]]:
    children: dict[str, list[Ad]] = {}
    for slot in filter(is_dynamic, slots):
        children.setdefault(parent_name(name_of(slot)), []).append(slot)
    return children


@lru_cache(maxsize=1 << 10)
def _total(texts: tuple[str, ...], least: float | None) -> str:
    """Machines of one model are carved in few ways."""
    if "".join(texts).isdecimal():
        whole = sum(map(float, texts))
    else:
        whole = sum(number({"size": text}, "size") for text in texts)
    return amount(whole if least is None else max(whole, least))


def refilled(parent: Ad, children: list[Ad]) -> dict[str, str]:
    """The resources of a partitionable slot, as they would be if it were drained."""
    sound = [child for child in children if "slotbrokenreason" not in child]
    parts = [parent, *sound]
    totals = {}
    for name in resources(parent):
        if name in parent:
            # The ad of a new dynamic slot may be on its way.
            least = number(parent, f"totalslot{name}") if len(sound) == len(children) else None
            totals[name] = _total(tuple([slot.get(name, "0") for slot in parts]), least)
    return totals | cards.pooled(parent, sound) if sound else totals


def running_calendar(slot: Ad, now: int) -> dict[str, str]:
    """Its ClockMin and ClockDay as expressions of the time, in the machine's own time zone."""
    if not slot.get("clockmin", "").isdecimal():
        return {}
    written = int(number(slot, "mycurrenttime", now, now))
    minutes = f"(CurrentTime / 60 - {written // 60} + {slot['clockmin']})"
    calendar = {"clockmin": f"{minutes} % 1440"}
    if "clockday" in slot:
        calendar["clockday"] = f"({slot['clockday']} + {minutes} / 1440) % 7"
    return calendar
