"""Who got what, from the totals of a recording's cycles."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from negotop.model.names import ROOT, WHOLE_POOL
from negotop.model.series import Integral, Totals, wait_of_class
from negotop.model.usage import HOUR, DueBy, UsageRow, in_order
from negotop.past.dues import lineage

NEARLY_ALL = 0.9


def recorded_uses(totals: Mapping[str, Totals], since: datetime, until: datetime) -> list[UsageRow]:
    """The whole pool, and those that ran or waited."""
    if WHOLE_POOL not in totals:
        return []
    members: defaultdict[str, list[Totals]] = defaultdict(list)
    for name, each in totals.items():
        if not each.is_group:
            for key in (WHOLE_POOL, name.lower(), *lineage((each.group or "").lower())):
                members[key].append(each)
    whole = totals[WHOLE_POOL]
    rows = [_of_the_pool(whole, members[WHOLE_POOL], since, until)]
    for name, each in totals.items():
        if name != WHOLE_POOL and (each.wanted.total or each.held.total or each.starts):
            row = _row(name, each, members[name.lower()], whole, since, until)
            rows.append(_with_its_due(row, each))
    return in_order(rows)


def _row(
    name: str, own: Totals, members: list[Totals], whole: Totals, since: datetime, until: datetime
) -> UsageRow:
    waits: Counter[int] = Counter()
    for member in members:
        waits.update(member.waits)
    starts = [member.starts for member in members if member.starts is not None]
    gpu_hours = sum(member.gpus.total for member in members) / HOUR
    # While the pool was at hand, one that a cycle does not name held nothing.
    seconds = max(whole.held.seconds, own.held.seconds)
    return UsageRow(
        name=name,
        is_group=own.is_group,
        group=None if own.is_group and own.group == ROOT else own.group,
        since=since,
        until=until,
        used=_hours(own.held),
        gpu_hours=gpu_hours if _knows_gpus(whole) else None,
        wanted=_hours(own.wanted),
        starts=sum(starts) if starts else None,
        wait_median=_percentile(waits, 0.5),
        wait_90=_percentile(waits, 0.9),
        evicted=sum(member.evicted for member in members),
        covered=min(1.0, seconds / (until.timestamp() - since.timestamp())),
    )


def _with_its_due(row: UsageRow, own: Totals) -> UsageRow:
    has_due = own.due.seconds > 0 and own.due.seconds >= NEARLY_ALL * own.held.seconds
    short = sorted(own.short.items(), key=lambda pair: -pair[1])
    return replace(
        row,
        due=_hours(own.due) if has_due else None,
        due_by=DueBy.THEN if has_due else None,
        short={cause: time / HOUR for cause, time in short} if own.due.seconds else None,
    )


def _of_the_pool(
    whole: Totals, members: list[Totals], since: datetime, until: datetime
) -> UsageRow:
    """Without the pool, cycles show its size and no more."""
    if not whole.held.seconds:
        covered = min(1.0, whole.entitled.seconds / (until.timestamp() - since.timestamp()))
        row = UsageRow(name=WHOLE_POOL, is_group=True, since=since, until=until, covered=covered)
        return replace(row, offered=_hours(whole.entitled))
    idle = {cause: amount / HOUR for cause, amount in whole.idle.items()}
    used = whole.held.total / HOUR
    is_itemised = _knows_gpus(whole)  # else some cycles are from before idle cores were added up
    size_then = (whole.entitled.mean or 0) * whole.held.seconds / HOUR
    row = replace(
        _row(WHOLE_POOL, whole, members, whole, since, until),
        wanted=sum(member.wanted.total for member in members) / HOUR,
        gpu_hours=_hours(whole.gpus) if is_itemised else None,
        offered=used + sum(idle.values()) if is_itemised else size_then,
        gpu_hours_offered=_hours(whole.gpus_offered) if is_itemised else None,
    )
    return row.with_idle(idle)


def _knows_gpus(whole: Totals) -> bool:
    return whole.gpus.seconds >= whole.held.seconds - 1 > 0


def _hours(integral: Integral) -> float | None:
    return integral.total / HOUR if integral.seconds else None


def _percentile(waits: Counter[int], part: float) -> float | None:
    left = int(part * waits.total())
    for each in sorted(waits):
        left -= waits[each]
        if left < 0:
            return wait_of_class(each)
    return None
