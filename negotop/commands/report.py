"""negotop report"""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from datetime import datetime
from threading import Event

from negotop.commands.inputs import Inputs
from negotop.model import Cycle
from negotop.moments import Window
from negotop.output.jsonlines import to_json
from negotop.output.progress import Progress
from negotop.output.report import Report, running_commentary
from negotop.pipeline.history import Update
from negotop.store.recording import Recording
from negotop.words import printable


def report(arguments: Namespace) -> None:
    inputs, follow = Inputs(arguments), arguments.follow
    window = Window(arguments.since, arguments.until, datetime.now())
    updates = inputs.updates(Event(), inputs.pool_source(follow), follow)
    progress = Progress(delay=float("inf") if sys.stdout.isatty() and (follow or arguments.json) else 0.5)
    summary = Report()
    try:
        for cycle in cycles_of(updates, progress, window, inputs.recorder(), until_ends=follow):
            if arguments.json:
                print(to_json(cycle), flush=follow)
                continue
            summary.add(cycle)
            if follow:
                print(*running_commentary(cycle), sep="\n", flush=True)
    except KeyboardInterrupt:
        if not follow:  # for --follow it is the usual way to end
            raise
    if not arguments.json:
        print(*[""] * follow, *summary.lines(), sep="\n")


def cycles_of(
    updates: Iterable[Update],
    progress: Progress,
    window: Window | None = None,
    recording: Recording | None = None,
    until_ends: bool = False,
) -> Iterator[Cycle]:
    """The settled cycles. Progress and passing problems go to standard error."""
    problem = None
    try:
        for update in updates:
            status = update.status
            if status.loading is None:
                progress.clear()
            else:
                progress.fraction(status.loading, status.source)
            if problem != (problem := status.alarm.text if status.alarm else status.problem) and problem:
                print(f"negotop: {printable(problem)}", file=sys.stderr)
            places = [window.place(cycle.start) if window else 0 for cycle in update.settled]
            cycles = [cycle for cycle, place in zip(update.settled, places, strict=True) if place == 0]
            if recording is not None:
                recording.append(cycles, unless_present=True)
            yield from cycles
            if until_ends and 1 in places:
                return
    finally:
        progress.clear()
