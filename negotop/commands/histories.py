"""Finds the job history and the period that the command line means, for every command."""

import re
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta

from negotop.commands.pools import Pools
from negotop.errors import NegotopError, UsageError
from negotop.inputs.histories import Gathering, in_snapshot, with_rotations
from negotop.inputs.pools.allowlist import is_private
from negotop.inputs.pools.wanted import read_of_jobs
from negotop.moments import nearest, parse_moment
from negotop.output.progress import Progress
from negotop.pool.history import History
from negotop.pool.state import Pool
from negotop.sim.setup import Setup

_DAY = timedelta(days=1)


def add_history(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--history",
        action="append",
        default=[],
        dest="histories",
        metavar="FILE",
        help="a schedd's job history, or the output of condor_history -long; may be repeated",
    )


def gather(
    names: Sequence[str],
    pools: Pools,
    pool: Pool | None,
    wanted: Iterable[str] | None,
    since: str | None,
    quietly: bool = False,
) -> History | None:
    """From the named files; else from the snapshot, or from the schedds of a live pool."""
    with Progress(shown=not quietly) as progress:
        gathering = Gathering(wanted, progress.say)
        saved = in_snapshot(pools.folder) if pools.folder else None
        if names or saved:
            for path in with_rotations(names or [str(saved)]):
                gathering.read(path)
        elif pools.folder:
            return None
        elif pool:
            progress.say("asking the schedds for their history")
            first, _ = period(since, None, datetime.now())
            gathering.add(*pools.past(gathering.reader, first))
        history = gathering.finish(pool)
    if not history.jobs and names:
        raise NegotopError(f"there is no job that ran on this pool's slots in {', '.join(names)}")
    return history if history.jobs else None


def with_history(
    setup: Setup,
    pools: Pools,
    names: Sequence[str] = (),
    since: str | None = None,
    changes: Iterable[str] = (),
    quietly: bool = False,
) -> Setup:
    """`changes` are texts that may name job attributes which the pool does not read yet."""
    pool = setup.pool
    wanted = read_of_jobs(pool.config, [each.config for each in pool.schedds.values()], pool.slots)
    words = {word for text in changes for word in re.findall(r"[a-z_]\w*", text.lower(), re.ASCII)}
    wanted |= {word for word in words if not is_private(word)}
    return replace(setup, history=gather(names, pools, pool, wanted, since, quietly))


def period(
    since: str | None, until: str | None, latest: datetime
) -> tuple[datetime | None, datetime | None]:
    """A time of day is the last such before the data's `latest`, and a step on counts from that."""
    first, last = (_dated(text, latest) if text else None for text in (since, until))
    if isinstance(first, time):
        end = last if isinstance(last, datetime) else latest
        today = datetime.combine(end, first)
        first = today if today < end else today - _DAY
    if isinstance(last, time):
        begin = first or latest - _DAY
        today = datetime.combine(begin, last)
        last = today if today > begin else today + _DAY
    for moment in (first, last):
        if moment and not 1970 < moment.year < 2200:
            raise UsageError(f"{moment:%Y-%m-%d} is too far off")
    if first and last and last <= first:
        raise UsageError("--until must be later than --since")
    return first, last


def _dated(text: str, latest: datetime) -> datetime | time:
    moment = parse_moment(text)
    if isinstance(moment, timedelta):
        return nearest(moment, latest if moment > timedelta() else datetime.now())
    return moment
