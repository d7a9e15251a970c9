"""Usage in words."""

from datetime import datetime

from negotop.model.codes import Idle
from negotop.model.usage import HOUR, WHOLE, UsageRow
from negotop.readable import roughly, span

_WORTH_SAYING = 0.0005  # of the pool
_LEAST_SHOWN = 0.005  # core-hours
_A_PERCENT = 0.01
_IDLE_FOR = {Idle.UNKNOWN: "for no known cause", Idle.NEXT_CYCLE: "waiting for the next cycle"}


def from_to(since: datetime, until: datetime) -> str:
    end = f"{until:%H:%M}" if until.date() == since.date() else f"{until:%Y-%m-%d %H:%M}"
    return f"from {since:%Y-%m-%d %H:%M} to {end}"


def shortfall_in_words(row: UsageRow) -> str:
    """Such as "3 h busy, 20 min draining"."""
    parts = [f"{span(hours * HOUR)} {cause.label}" for cause, hours in (row.short or {}).items()]
    return ", ".join(parts[:2]) + ", …" * (len(parts) > 2)


def part_in_words(part: float) -> str:
    return "under 1%" if 0 < part < _A_PERCENT else f"{part:.0%}"


def coverage_in_words(covered: float) -> str:
    """Empty if that is nearly all of a period."""
    if covered >= WHOLE:
        return ""
    only = "only " * (covered >= _A_PERCENT)
    return f"The input covers {only}{part_in_words(covered)} of that time."


def telling_idle(whole: UsageRow) -> dict[Idle, float]:
    """The causes that are more than a trace."""
    least = max(_LEAST_SHOWN, _WORTH_SAYING * (whole.offered or 0))
    return {cause: hours for cause, hours in (whole.idle or {}).items() if hours >= least}


def pool_use_in_words(whole: UsageRow) -> str:
    """How busy the pool was over a period, and why it was no busier."""
    offered, used, idle = whole.offered or 0, whole.used or 0, telling_idle(whole)
    if not offered:
        return "The pool had no cores."
    text = (
        f"The pool was {used / offered:.0%} busy: {roughly(used)} of {roughly(offered)} core-hours."
    )
    parts = [
        f"{roughly(hours)} {_IDLE_FOR.get(cause, cause.label)}" for cause, hours in idle.items()
    ]
    if parts:
        text += f" Idle: {', '.join(parts)}."
    gpus = whole.gpu_hours_offered
    if gpus and whole.gpu_hours is not None:
        share = whole.gpu_hours / gpus
        text += (
            f" Its GPUs were {share:.0%} busy: {roughly(whole.gpu_hours)} of {roughly(gpus)} hours."
        )
    return text
