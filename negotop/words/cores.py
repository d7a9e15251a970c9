"""A pool's busy and idle cores in words."""

from negotop.model.capacity import Capacity, Portion
from negotop.model.codes import Idle
from negotop.readable import count, number, resource_name


def busy_in_words(capacity: Capacity) -> str:
    return f"{number(capacity.cores.running)} of {count(capacity.cores.total, 'core')} busy"


def idle_in_words(capacity: Capacity, most: int = len(Idle)) -> str:
    """Such as "32 cores idle: 24 draining, 8 short of memory."."""
    idle = sorted(capacity.cores.idle.items(), key=lambda pair: -pair[1])
    if not idle:
        return ""
    total = sum(capacity.cores.idle.values())
    parts = [f"{number(cores)} {idle_label(capacity, cause)}" for cause, cores in idle[:most]]
    if len(idle) > most:
        parts.append("…")
    if len(idle) == 1:
        parts = [idle_label(capacity, idle[0][0])]
    return f"{count(total, 'core')} idle: {', '.join(parts)}{'.' * (len(idle) <= most)}"


def idle_label(capacity: Capacity, cause: Idle) -> str:
    if cause is Idle.STRANDED and capacity.short_of:
        return f"short of {' or '.join(map(resource_name, capacity.short_of))}"
    return cause.label


def portion_label(portion: Portion) -> str:
    if portion.short_of:
        return f"short of {resource_name(portion.short_of)}"
    return portion.cause.label if portion.cause else "running"
