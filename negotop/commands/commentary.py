"""A subscriber for commands with no screen: progress and passing problems, on standard error."""

from negotop.output.progress import Progress, complain
from negotop.pipeline.messages import Mode, Update


class Commentary:
    def __init__(self, progress: Progress, tells_alarms: bool = True) -> None:
        self._tells_alarms = tells_alarms
        self._progress = progress
        self._problem: str | None = None

    def __call__(self, update: Update) -> None:
        status = update.status
        if status.loading is None:
            self._progress.clear()
        else:
            self._progress.fraction(status.loading, status.source)
        # At the end of a file the last cycle carries the alarm. A pipe's has gone ahead.
        is_untold = self._tells_alarms or (status.ended and not update.settled)
        problem = status.source_problem or (
            status.alarm.text if status.alarm and is_untold else None
        )
        if status.mode is Mode.LIVE:  # otherwise the end is near, and says what is missing
            problem = status.recording_problem or problem
        if problem and problem != self._problem and not status.failed:
            self._progress.clear()
            complain(problem)
        self._problem = problem
