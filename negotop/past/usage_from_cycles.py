"""Who got what, from the totals of a recording's cycles."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from negotop.model.names import ROOT, WHOLE_POOL
from negotop.model.series import Integral, Totals, wait_of_class
from negotop.model.usage import HOUR, UsageRow
from negotop.past.dues import lineage
from negotop.past.usage_from_jobs import in_order

_NEARLY_ALL = 0.9


def recorded_uses(totals: Mapping[str, Totals], since: datetime, until: datetime) -> list[UsageRow]:
    seconds = until.timestamp() - since.timestamp()
    # While the pool was at hand, one that a cycle does not name held nothing.
    with_pool = totals[WHOLE_POOL].held.seconds if WHOLE_POOL in totals else 0
    members: defaultdict[str, list[Totals]] = defaultdict(list)
    for name, each in totals.items():
        if not each.is_group:
            for key in (name.lower(), *lineage((each.group or "").lower())):
                members[key].append(each)
    rows = []
    for name, each in totals.items():
        own = members[name.lower()]
        if name == WHOLE_POOL or not (each.wanted.total or each.held.total or each.starts):
            continue
        waits: Counter[int] = Counter()
        for member in own:
            waits.update(member.waits)
        starts = [member.starts for member in own if member.starts is not None]
        has_due = each.due.seconds >= _NEARLY_ALL * each.held.seconds
        short = sorted(each.short.items(), key=lambda pair: -pair[1])
        row = UsageRow(
            name=name,
            is_group=each.is_group,
            group=None if each.is_group and each.group == ROOT else each.group,
            since=since,
            until=until,
            used=_hours(each.held),
            due=_hours(each.due) if has_due else None,
            wanted=_hours(each.wanted),
            starts=sum(starts) if starts else None,
            wait_median=_percentile(waits, 0.5),
            wait_90=_percentile(waits, 0.9),
            evicted=sum(member.evicted for member in own),
            short={cause: time / HOUR for cause, time in short} if each.due.seconds else None,
            covered=min(1.0, max(with_pool, each.held.seconds) / seconds),
        )
        rows.append(row)
    return in_order(rows)


def joined(from_jobs: list[UsageRow], from_cycles: list[UsageRow]) -> list[UsageRow]:
    """The jobs show best what was used, and the cycles why it was not more."""
    recorded = {row.name: row for row in from_cycles}
    rows = []
    for row in from_jobs:
        other = recorded.pop(row.name, None)
        if other and other.due is not None and other.covered >= _NEARLY_ALL * row.covered:
            due = min(other.due, row.wanted or 0)
            row = replace(row, due=due, short=other.short, group=other.group)
        rows.append(row)
    return in_order([*rows, *recorded.values()])


def _hours(integral: Integral) -> float | None:
    return integral.total / HOUR if integral.seconds else None


def _percentile(waits: Counter[int], part: float) -> float | None:
    left = int(part * waits.total())
    for each in sorted(waits):
        left -= waits[each]
        if left < 0:
            return wait_of_class(each)
    return None
