"""What --record and --keep make."""

from datetime import timedelta
from pathlib import Path

from negotop.errors import UsageError
from negotop.moments import parse_duration
from negotop.output.progress import Progress
from negotop.pipeline.recorder import Recorder

_LEAST_KEPT = 3600  # seconds


def recorder_for(
    name: str | None, source: str, keep: str | None = None, is_service: bool = False
) -> Recorder | None:
    if keep is not None and not name:
        raise UsageError("--keep bounds a recording, so it needs --record")
    if not name:
        return None
    progress = Progress()

    def show_migration(done: float) -> None:
        progress.fraction(done, f"upgrading {name}")
        if done == 1:
            progress.clear()

    period = None if keep is None else _period(keep)
    return Recorder(Path(name), source, show_migration, period, is_service)


def _period(text: str) -> timedelta:
    """What it drops cannot be had back, so nothing doubtful is taken: 3m may mean months."""
    seconds = parse_duration(text) if text.strip().lower().endswith(("h", "d")) else None
    if not seconds or seconds < _LEAST_KEPT:
        raise UsageError(f"--keep takes days or hours, from 1h up, such as 90d; not `{text}`")
    return timedelta(seconds=seconds)
