"""Puts what the jobs show of a period together with what its cycles do."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import replace

from negotop.model.names import WHOLE_POOL
from negotop.model.usage import UsageRow, in_order
from negotop.past.usage_from_cycles import NEARLY_ALL

_AMOUNTS = ("used", "gpu_hours", "due", "wanted", "offered", "gpu_hours_offered")
_COUNTS = ("starts", "evicted", "lost")
Key = TypeVar("Key")


def agree(from_jobs: list[UsageRow], from_cycles: list[UsageRow]) -> bool:
    """Whether the cycles saw all that ran. They miss short jobs if the slots were seldom read."""
    if not from_cycles or from_cycles[0].used is None:
        return not from_jobs[0].covered
    jobs, cycles = from_jobs[0], from_cycles[0]
    is_covered = cycles.covered >= NEARLY_ALL * jobs.covered
    return is_covered and (cycles.used or 0) >= NEARLY_ALL * (jobs.used or 0)


def joined(from_jobs: list[UsageRow], from_cycles: list[UsageRow], dues: bool) -> list[UsageRow]:
    """Of the same time. The jobs show best what was used, and the cycles why it was not more.

    `dues`: whether to take those from the cycles too.
    """
    recorded = {row.name: row for row in from_cycles}
    rows = []
    for row in from_jobs:
        other = recorded.pop(row.name, None)
        if other and row.name == WHOLE_POOL:
            row = _with_the_room(row, other, dues)
        elif other and dues and other.due is not None and _covers(other, row):
            due = min(other.due, row.wanted or 0)
            row = replace(row, due=due, due_by=other.due_by, short=other.short, group=other.group)
        elif other and other.short and row.short:
            row = row.with_short(other.short)
        rows.append(row)
    return in_order([*rows, *recorded.values()])


def _covers(row: UsageRow, other: UsageRow) -> bool:
    return row.covered >= NEARLY_ALL * other.covered


def _with_the_room(row: UsageRow, other: UsageRow, takes_the_size: bool) -> UsageRow:
    if takes_the_size and other.offered is not None and other.covered and _covers(other, row):
        scale = row.covered / other.covered
        gpus = other.gpu_hours_offered
        row = replace(row, offered=other.offered * scale, gpu_hours_offered=gpus and gpus * scale)
    if row.offered is None:
        return row
    return row.with_idle(other.idle or row.idle or {})


def added(from_jobs: list[UsageRow], from_cycles: list[UsageRow]) -> list[UsageRow]:
    """Of different parts of one period. Waits, which do not add up, stay those of the jobs."""
    parts = ({row.name: row for row in rows} for rows in (from_jobs, from_cycles))
    jobs, cycles = parts
    if not jobs[WHOLE_POOL].covered:
        return from_cycles
    covered = min(1, jobs[WHOLE_POOL].covered + cycles[WHOLE_POOL].covered)
    knows_starts = cycles[WHOLE_POOL].starts is not None
    rows = []
    for name, row in (cycles | jobs).items():
        if name in jobs and name in cycles:
            row = _sum(row, cycles[name])
        rows.append(replace(row, covered=covered, starts=row.starts if knows_starts else None))
    return in_order(rows)


def _sum(row: UsageRow, other: UsageRow) -> UsageRow:
    pairs = {name: (getattr(row, name), getattr(other, name)) for name in (*_AMOUNTS, *_COUNTS)}
    sums = {name: None if None in pair else sum(pair) for name, pair in pairs.items()}
    return replace(
        row, **sums, short=_both(row.short, other.short), idle=_both(row.idle, other.idle)
    )


def _both(
    some: Mapping[Key, float] | None, others: Mapping[Key, float] | None
) -> dict[Key, float] | None:
    if some is None or others is None:
        return None
    total = Counter(some)
    total.update(others)
    return dict(total.most_common())
