"""What --record makes."""

from pathlib import Path

from negotop.output.progress import Progress
from negotop.pipeline.recorder import Recorder


def recorder_for(name: str | None, source: str) -> Recorder | None:
    if not name:
        return None
    progress = Progress()

    def show_migration(done: float) -> None:
        progress.fraction(done, f"upgrading {name}")
        if done == 1:
            progress.clear()

    return Recorder(Path(name), source, show_migration)
