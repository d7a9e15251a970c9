"""Who got what over the time that the dashboard has."""

from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

from negotop.errors import NegotopError
from negotop.model.usage import UsageRow
from negotop.past.usage_from_cycles import recorded_uses
from negotop.pipeline.history import History
from negotop.store.files import open_recording
from negotop.store.recording import Recording

_RUNS_ADDED_UP = timedelta(days=8)  # more would keep a large site's screen waiting


def usage_in(history: History, slices: int) -> list[list[UsageRow]]:
    """For each of that many parts of the time."""
    spans = history.parts(slices)
    is_short = spans and spans[-1][1] - spans[0][0] <= _RUNS_ADDED_UP
    by_the_runs = _by_the_runs(history.kept_in, spans) if history.kept_in and is_short else None
    return by_the_runs or [recorded_uses(history.totals(*each), *each) for each in spans]


def _by_the_runs(path: Path, spans: list[tuple[datetime, datetime]]) -> list[list[UsageRow]] | None:
    from negotop.pipeline.recorded_usage import usage_by_the_runs  # it is slow to load

    with suppress(NegotopError), closing(open_recording(path)) as recording:
        if isinstance(recording, Recording) and recording.runs:
            return usage_by_the_runs(recording, spans)
    return None
