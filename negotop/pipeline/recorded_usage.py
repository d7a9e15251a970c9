"""Figures from a recording's runs, which the slots of each cycle only sample."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from negotop.model.summaries import GroupTotals, Summary
from negotop.model.usage import UsageRow
from negotop.past.gathering import Gathering
from negotop.past.usage import HistoryUsage, Span
from negotop.pipeline.recorded_pool import gather_recorded, pool_without_jobs
from negotop.store.recording import Recording

_DAY = 86400  # before the period, from which priorities are rebuilt


def usage_by_the_runs(recording: Recording, spans: Sequence[Span]) -> list[list[UsageRow]] | None:
    """As `negotop usage` gives it. None if the recording has no run of that time."""
    gathering = Gathering(None, folds=True)
    gather_recorded(recording, gathering, spans[0][0].timestamp() - _DAY, with_queue=True)
    if not gathering.has_jobs:
        return None
    history, pool = gathering.finish(), partial(pool_without_jobs, recording)
    return HistoryUsage(spans, history, pool, recording.totals).usage().periods


def with_recorded_usage(summary: Summary, recording: Recording) -> Summary:
    use = summary.pool_use
    periods = usage_by_the_runs(recording, [(use.since, use.until)]) if use else None
    if not periods or periods[0][0].offered is None:
        return summary
    by_name = {row.name: row for row in periods[0]}
    groups = [_with_its_row(each, by_name.get(each.latest.name)) for each in summary.groups]
    return replace(summary, pool_use=periods[0][0], groups=groups)


def _with_its_row(totals: GroupTotals, row: UsageRow | None) -> GroupTotals:
    return replace(totals, held=row.mean("used"), due=row.mean("due")) if row else totals
