"""The waste in what `negotop usage` has read, for --waste and for the page."""

from functools import partial

from msgspec.structs import replace

from negotop.commands.usage_reading import Reading
from negotop.diagnose.waste.requests import waste_in
from negotop.model.usage import Usage
from negotop.model.waste import Replay, Waste
from negotop.output.progress import Progress
from negotop.sim.setup import Setup
from negotop.whatif.smaller_requests import replay_with_enough


def waste_of(reading: Reading, usage: Usage) -> Waste | None:
    """Of the submitters in that usage, which is of one period. None if the input has no jobs."""
    [rows] = usage.periods
    history = reading.history
    if not history or not rows:
        return None
    with Progress() as progress:
        progress.say("looking for stranded cores")
        waste = waste_in(history, reading.pool, rows)
    gaps = history.shortfalls(waste.since.timestamp(), waste.until.timestamp())
    return replace(waste, remarks=[*history.remarks, *gaps, *waste.remarks])


def replay_of(reading: Reading, waste: Waste) -> Replay | None:
    if not reading.pool:
        return None
    with Progress() as progress:
        watch = partial(progress.fraction, label="replaying with smaller requests")
        return replay_with_enough(Setup(reading.pool, history=reading.history), waste, watch)
