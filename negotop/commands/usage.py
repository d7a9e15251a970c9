"""negotop usage"""

import gc
import re
import sys
from argparse import ArgumentParser
from contextlib import suppress
from datetime import datetime, timedelta
from math import inf
from pathlib import Path

from msgspec.structs import replace

from negotop.commands.commentary import Commentary
from negotop.commands.histories import Past, add_history
from negotop.commands.inputs import Inputs
from negotop.commands.options import InputOptions, add_companions, add_period
from negotop.commands.periods import period
from negotop.errors import NegotopError, UsageError
from negotop.inputs.histories import is_history
from negotop.inputs.pools.local import find_local
from negotop.inputs.pools.past import WEEK
from negotop.model.names import WHOLE_POOL
from negotop.model.usage import Usage
from negotop.output.progress import Progress, complain
from negotop.output.usage import usage_csv, usage_json, usage_lines
from negotop.past.history import JobHistory
from negotop.past.job_events import date_by_events
from negotop.past.usage import (
    STEPS,
    HistoryUsage,
    Span,
    TotalsOf,
    of_some,
    periods,
    usage_of_cycles,
)
from negotop.pipeline.history import History
from negotop.pipeline.messages import Mode, Status
from negotop.pipeline.recorded_pool import pool_without_jobs
from negotop.pipeline.route import Route
from negotop.pool.state import Pool
from negotop.readable import stamp
from negotop.store.files import is_recording
from negotop.store.recording import Recording

_NAME = re.compile(r"[\w<][\w.@<>-]*")
_REPLAYED = Status(mode=Mode.REPLAY, source="")
_WIDENED = "past its --keep the recording has whole hours only, so the period is widened to them"


class Options(InputOptions, frozen=True, kw_only=True):
    histories: list[str]
    since: str | None
    until: str | None
    by: str | None
    csv: bool
    json: bool


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="recordings, logs or a snapshot (default: the local pool's history); "
        "a submitter or a group shows that one alone",
    )
    add_history(parser)
    add_period(parser)
    parser.add_argument("--by", choices=STEPS, help="a table for each such period")
    add_companions(parser)
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--csv", action="store_true", help="print it for a spreadsheet")
    forms.add_argument("--json", action="store_true", help="print each row as a line of JSON")


def run(options: Options) -> None:
    gc.disable()  # a long history is slow to search for garbage, and leaves little
    names = _names_in(options)
    inputs = [name for name in options.inputs if name not in names]
    usage = _reckon(_sorted_out(replace(options, inputs=inputs)))
    if names:
        usage = of_some(usage, names)
    if not (options.json or options.csv):
        print(*usage_lines(usage), sep="\n")
        return
    if options.csv:
        sys.stdout.write(usage_csv(usage))
    else:
        sys.stdout.writelines(f"{line}\n" for line in usage_json(usage))
    for remark in usage.remarks:
        complain(remark)


def _names_in(options: Options) -> list[str]:
    """A word that is no file is a submitter or a group, if there is anything else to read."""
    words = [name for name in options.inputs if _NAME.fullmatch(name) and not Path(name).exists()]
    has_an_input = len(words) < len(options.inputs) or options.pool or options.histories
    return words if words and (has_an_input or find_local().installed) else []


def _sorted_out(options: Options) -> Options:
    """`--history history*` leaves all but the first among the inputs, and a folder is a pool."""
    histories = [name for name in options.inputs if is_history(Path(name))]
    others = [name for name in options.inputs if name not in histories]
    folders = [] if options.pool else [name for name in others if Path(name).is_dir()][:1]
    inputs = [name for name in others if name not in folders]
    histories = [*options.histories, *histories]
    pool = options.pool or next(iter(folders), None)
    recordings = [name for name in (*histories, pool) if name and is_recording(Path(name))]
    return replace(
        options,
        inputs=list(dict.fromkeys([*inputs, *recordings])),
        histories=[name for name in histories if name not in recordings],
        pool=None if pool in recordings else pool,
    )


def _reckon(options: Options) -> Usage:
    inputs = Inputs(options)
    cycles = _cycles(inputs) if options.inputs else _services_cycles(inputs, options)
    pool, history = _history(inputs, options)
    if history and cycles and cycles.is_simulated:
        raise UsageError("that recording is of a simulation, and cannot be added to a real history")
    since, until = _period(
        options, cycles, history, is_live=pool is not None and _is_live(inputs, options)
    )
    whole = cycles.widened(since, until) if cycles else (since, until)
    spans = periods(*whole, options.by)
    totals = cycles.totals if cycles else None
    if history:
        policies = None if cycles else _local_log(inputs, options)
        usage = HistoryUsage(
            spans, history, lambda: pool or _own_pool(inputs), totals, policies
        ).usage()
    else:
        assert totals
        usage = usage_of_cycles(spans, totals)
    if whole != (since, until):
        usage = replace(usage, remarks=[*usage.remarks, _WIDENED])
    return replace(usage, simulated=bool(cycles and cycles.is_simulated))


def _is_live(inputs: Inputs, options: Options) -> bool:
    return not (options.inputs or options.histories or inputs.pools.is_saved)


def _period(
    options: Options, cycles: History | None, history: JobHistory | None, is_live: bool
) -> Span:
    ends = list(cycles.extent or ()) if cycles else []
    extent = history.extent if history else None
    if not ends and not extent:
        raise NegotopError("there is no cycle with a date in that input")
    first, last = map(datetime.fromtimestamp, extent) if extent else ends
    earliest, latest = min([first, *ends]), max([last, *ends])
    since, until = period(options.since, options.until, latest)
    if not since:
        since = max(earliest, latest - timedelta(seconds=WEEK)) if is_live else earliest
    until = until or latest
    if until <= since or until <= earliest or since >= latest:
        covered = f"{stamp(earliest)} to {stamp(latest)}"
        raise NegotopError(f"there is nothing to add up in that period; the input covers {covered}")
    return since, until


def _cycles(inputs: Inputs) -> History:
    recording = inputs.recording
    has_the_figures = (
        isinstance(recording, Recording) and len(recording) and recording.sample(0, WHOLE_POOL)
    )
    if isinstance(recording, Recording) and has_the_figures:
        return History(_REPLAYED, lambda: recording)
    cycles = History.temporary(_REPLAYED, most_bytes=inf)
    with Progress() as progress:
        source = inputs.source(None, follow=False)
        Route(source, [Commentary(progress, tells_alarms=False), cycles.take]).run()
    return cycles


def _services_cycles(inputs: Inputs, options: Options) -> History | None:
    recording = inputs.pools.service if _is_live(inputs, options) else None
    return None if recording is None else History(_REPLAYED, lambda: recording)


def _local_log(inputs: Inputs, options: Options) -> TotalsOf | None:
    """It has the quotas of the time, as far back as it goes."""
    if options.pool or not _is_live(inputs, options) or not inputs.logs:
        return None
    with suppress(NegotopError):
        return _cycles(inputs).totals
    return None


def _history(inputs: Inputs, options: Options) -> tuple[Pool | None, JobHistory | None]:
    """The local pool is asked unbidden only for its own history: a file may be another's."""
    recordings = [name for name in options.inputs if is_recording(Path(name))]
    if options.inputs and not options.histories and not recordings:
        return None, None
    if not (options.inputs or options.histories or inputs.asks_pool):
        raise UsageError("name a recording, a job history (--history) or a pool (--pool)")
    is_live = _is_live(inputs, options)
    past = Past(inputs.pools, [*options.histories, *recordings], options.since)
    if not past.may_exist and recordings:
        return None, None
    pool = inputs.pools.now(grouped=False) if options.pool or is_live else None
    history = past.for_usage(pool, WEEK if is_live else None)
    if not history and not recordings:
        raise NegotopError("that pool has no job history; give one with --history")
    events = inputs.event_log(follow=False)
    if history and events:
        date_by_events(history, events.all_so_far())
    return pool, history


def _own_pool(inputs: Inputs) -> Pool | None:
    recording = inputs.recording_again()
    return None if recording is None else pool_without_jobs(recording)
