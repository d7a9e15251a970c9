"""Numbers, times and names as people read them."""

import re
from collections.abc import Sequence
from datetime import datetime

UNKNOWN = "?"
UNITS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}  # of time, as people type them
MARKS = {"fault": "✖", "warning": "▲", "info": "•", "change": "◆"}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Outside text with its control characters spelt out, so that it cannot drive the terminal."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def squeeze(line: str) -> str:
    """A log line with single spaces, the same whether or not it went through a mail client."""
    return " ".join(line.split())


def number(value: float | None) -> str:
    """About three significant digits, without hiding whole units."""
    if value is None:
        return UNKNOWN
    size = abs(value)
    if not size < 1e9:
        return f"{value:.1e}"
    if size >= 100 or value == round(value):
        return f"{round(value):,}"
    return f"{value:.3g}"


def roughly(value: float | None) -> str:
    """For amounts such as core-hours, of which a thousandth says nothing."""
    return number(None if value is None else round(value, 1 if value >= 1 else 2))


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.1%}"


def count(amount: float, noun: str, plural: str | None = None) -> str:
    return f"{number(amount)} {noun if amount == 1 else plural or noun + 's'}"


def agree(amount: float, verb: str) -> str:
    """The verb, given in its plural, as it follows that number."""
    return {"are": "is", "have": "has", "do": "does"}.get(verb, f"{verb}s") if amount == 1 else verb


def ordinal(place: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if 11 <= place % 100 <= 13 else place % 10, "th")
    return f"{place:,}{ending}"


def size(megabytes: float) -> str:
    for unit in ("MB", "GB"):
        if megabytes < 1024:
            return f"{number(megabytes)} {unit}"
        megabytes /= 1024
    return f"{number(megabytes)} TB"


def resource_name(resource: str) -> str:
    return {"cpus": "cores", "gpus": "GPUs"}.get(resource, resource)


def quantity(resource: str, amount: float, named: bool = True) -> str:
    """An amount in HTCondor's unit for the resource, which for disk is KB."""
    name = resource_name(resource)
    if resource in ("memory", "disk"):
        return size(amount / 1024 if resource == "disk" else amount)
    if not named:
        return number(amount)
    return count(amount, name.removesuffix("s"), name)


def matches(amount: float) -> str:
    return count(amount, "match", "matches")


def span(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 120:
        return f"{round(seconds, 1):g} s" if seconds < 10 else f"{seconds:.0f} s"
    if seconds < 3570:
        return f"{seconds / 60:.0f} min"
    if seconds < 48 * 3600:
        return f"{round(seconds / 3600, 1):g} h"
    return f"{seconds / 86400:.0f} days" if seconds < 1000 * 86400 else "several years"


def from_now(seconds: float) -> str:
    return f"in {span(seconds)}" if seconds > 0 else f"{span(-seconds)} ago"


def clock(moment: datetime | None) -> str:
    return "unknown time" if moment is None else f"{moment:%H:%M:%S}"


def stamp(moment: datetime | None) -> str:
    return clock(moment) if moment is None or moment.year == 1 else f"{moment:%Y-%m-%d %H:%M:%S}"


def period(first: datetime | None, last: datetime | None, cycles: int, dated: bool = False) -> str:
    """`dated` is for one among several days, where a time alone would be ambiguous."""
    if cycles == 1:
        return f"at {stamp(last) if dated else clock(last)}"
    is_one_day = first and last and first.date() == last.date()
    show = clock if is_one_day and not dated else stamp
    return f"in {count(cycles, 'cycle')}, {show(first)} to {show(last)}"


def short(submitter: str) -> str:
    """A submitter without its domain."""
    return submitter.rpartition("@")[0] or submitter


def user(submitter: str) -> str:
    """A submitter without its domain or its group."""
    return short(submitter).rpartition(".")[2]


def host(name: str) -> str:
    """A machine or a slot without its domain."""
    slot, at, machine = name.rpartition("@")
    return slot + at + (machine if machine[:1].isdecimal() else machine.partition(".")[0])


def listing(names: Sequence[str], most: int = 3) -> str:
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence(clause: str) -> str:
    """For a clause that does not begin with a name, whose case matters."""
    return f"{clause[:1].upper()}{clause[1:]}."


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def waiting(jobs: int | None, exact: bool) -> str:
    """A log shows only the requests that were tried, so its count of waiting jobs may be low."""
    return number(jobs) if exact or jobs is None else f"~{number(jobs)}"


def change(before: float, after: float) -> str:
    old, new = number(before), number(after)
    return old if old == new else f"{old} → {new}"
