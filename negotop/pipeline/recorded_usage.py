"""A report's figures from a recording's runs, which the slots of each cycle only sample."""

from msgspec.structs import replace

from negotop.model.summaries import GroupTotals, Summary
from negotop.model.usage import UsageRow
from negotop.past.gathering import Gathering
from negotop.past.usage import HistoryUsage
from negotop.pipeline.recorded_pool import gather_recorded, pool_without_jobs
from negotop.store.recording import Recording


def with_recorded_usage(summary: Summary, recording: Recording) -> Summary:
    """It then says what `negotop usage` does of the same period."""
    if not summary.pool_use:
        return summary
    span = (summary.pool_use.since, summary.pool_use.until)
    gathering = Gathering(None, folds=True)
    gather_recorded(recording, gathering, span[0].timestamp(), with_queue=True)
    if not gathering.has_jobs:
        return summary
    reckoning = HistoryUsage(
        [span], gathering.finish(), lambda: pool_without_jobs(recording), recording.totals
    )
    [rows] = reckoning.usage().periods
    if rows[0].offered is None:
        return summary
    by_name = {row.name: row for row in rows}
    groups = [_with_its_row(each, by_name.get(each.latest.name)) for each in summary.groups]
    return replace(summary, pool_use=rows[0], groups=groups)


def _with_its_row(totals: GroupTotals, row: UsageRow | None) -> GroupTotals:
    return replace(totals, held=row.mean("used"), due=row.mean("due")) if row else totals
