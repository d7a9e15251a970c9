"""What if those who ask for far more memory than they use had asked for only enough."""

import time
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from itertools import islice
from math import ceil, floor

from msgspec import structs

from negotop.errors import NegotopError
from negotop.model.comparison import Comparison, Contrast
from negotop.model.usage import HOUR
from negotop.model.waste import Choice, Replay, Waste
from negotop.readable import span, stamp
from negotop.sim.changes.apply import REQUEST
from negotop.sim.setup import Setup
from negotop.whatif.experiments import SEEDS, Experimenter
from negotop.whatif.runs import Watch

_PATIENCE = 90  # seconds
_MOST_CHANGED, _MOST_OTHERS = 5, 3  # submitters
# What is replayed: a day, or as long as it takes the pool to offer so many core-hours.
_LONGEST, _CORE_HOURS = 24 * HOUR, 100_000
_FEWER_SEEDS = 3  # where the pool's size cuts the time short


def replay_with_enough(
    setup: Setup, waste: Waste, watch: Watch, patience: float = _PATIENCE
) -> Replay | None:
    """None if nobody has such a request to make."""
    requests = {name: each.memory for name, each in islice(waste.enough.items(), _MOST_CHANGED)}
    history = setup.history
    if not requests or not history or not history.begins or not history.ends or not waste.covered:
        return None
    first = max(ceil(waste.since.timestamp()), history.begins)
    last = min(floor(waste.until.timestamp()), history.ends)
    affordable = _affordable_seconds(waste)
    length = min(last - first, affordable)
    since, choice = _stretch(waste, requests, first, last, length)
    seeds = SEEDS if affordable == _LONGEST else _FEWER_SEEDS
    changes = [f"{REQUEST}:{name}:memory={memory}M" for name, memory in requests.items()]
    baseline = replace(setup, since=since, until=since + length).trimmed()
    try:
        whole = Experimenter(lambda _: baseline).run(changes, None, _timed(watch, patience), seeds)
        comparison, failure = _of_those_concerned(whole, requests), ""
    except NegotopError as error:  # the answer stands without it
        comparison, failure = None, str(error)
    times = [datetime.fromtimestamp(each) for each in (since, since + length)]
    arguments = ["--since", stamp(times[0]), "--until", stamp(times[1])]
    if seeds != SEEDS:
        arguments += ["--seeds", str(seeds)]
    return Replay(
        since=times[0],
        until=times[1],
        choice=choice if length < last - first else None,
        requests=requests,
        arguments=arguments + [word for change in changes for word in ("--set", change)],
        comparison=comparison,
        failure=failure,
        remarks=comparison.remarks if comparison else [],
    )


def _affordable_seconds(waste: Waste) -> int:
    """In whole hours."""
    hours = waste.covered * (waste.until.timestamp() - waste.since.timestamp()) / HOUR
    cores = max(1, (waste.offered or waste.total.held) / hours)
    return min(_LONGEST, max(1, round(_CORE_HOURS / cores)) * HOUR)


def _stretch(
    waste: Waste, names: Collection[str], first: int, last: int, length: int
) -> tuple[int, Choice]:
    """When the time of that length begins in which they stranded most. Of equals, the latest."""
    amounts = [
        (moment, sum(own.get(name, 0) for name in names)) for moment, own in waste.strandings
    ]

    def stranded_from(since: int) -> float:
        return sum(amount for moment, amount in amounts if since <= moment < since + length)

    since = max(range(last - length, first - 1, -HOUR), key=stranded_from)
    return since, Choice.WORST if stranded_from(since) else Choice.LAST


def _timed(watch: Watch, patience: float) -> Watch:
    deadline = time.monotonic() + patience

    def watch_the_time(done: float) -> None:
        if time.monotonic() >= deadline:
            raise NegotopError(f"it took more than {span(patience)}")
        watch(done)

    return watch_the_time


def _of_those_concerned(comparison: Comparison, names: Collection[str]) -> Comparison:
    """The whole pool, those who ask for less, and the others whose core-hours move most."""
    whole, *rows = comparison.rows
    changed = [row for row in rows if row.name in names]
    others = [row for row in rows if not row.is_group and row.name not in names and _move(row)]
    others.sort(key=_move, reverse=True)
    kept = [structs.replace(row, depth=0) for row in (whole, *changed, *others[:_MOST_OTHERS])]
    return structs.replace(comparison, rows=kept, brought=[], ended=[])


def _move(row: Contrast) -> float:
    before, after, is_real = row.shift("used")
    return abs((after or 0) - (before or 0)) if is_real else 0
