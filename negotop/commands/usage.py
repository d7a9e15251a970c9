"""negotop usage"""

import re
import sys
from argparse import ArgumentParser
from datetime import datetime, timedelta
from math import inf
from pathlib import Path

from msgspec.structs import replace

from negotop.commands.commentary import Commentary
from negotop.commands.histories import Past, add_history, period
from negotop.commands.inputs import Inputs
from negotop.commands.options import InputOptions, add_companions, add_period
from negotop.errors import NegotopError, UsageError
from negotop.inputs.histories import date_evictions, is_history
from negotop.inputs.pools.local import find_local
from negotop.model.names import WHOLE_POOL
from negotop.model.usage import Usage
from negotop.output.progress import Progress, complain
from negotop.output.usage import usage_csv, usage_json, usage_lines
from negotop.past.history import JobHistory
from negotop.past.usage import STEPS, of_some, periods, usage_of
from negotop.pipeline.history import History
from negotop.pipeline.messages import Mode, Status
from negotop.pipeline.route import Route
from negotop.pool.state import Pool
from negotop.readable import stamp
from negotop.store.recording import Recording

_NAME = re.compile(r"[\w<][\w.@<>-]*")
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
    folders = [] if options.pool else [name for name in options.inputs if Path(name).is_dir()][:1]
    return replace(
        options,
        inputs=[name for name in options.inputs if name not in (*histories, *folders)],
        histories=[*options.histories, *histories],
        pool=options.pool or next(iter(folders), None),
    )


def _reckon(options: Options) -> Usage:
    inputs = Inputs(options)
    cycles = _cycles(inputs, options) if options.inputs else None
    pool, history = None, None
    if options.histories or not options.inputs:
        pool = _pool(inputs, options)
        history = _history(inputs, options, pool)
    if history and cycles and cycles.is_simulated:
        raise UsageError("that recording is of a simulation, and cannot be added to a real history")
    ends = list(cycles.extent or ()) if cycles else []
    if history and history.begins and history.ends:
        ends += map(datetime.fromtimestamp, (history.begins, history.ends))
    if not ends:
        raise NegotopError("there is no cycle with a date in that input")
    since, until = period(options.since, options.until, max(ends))
    if not (since or options.inputs or options.histories or inputs.pools.folder):
        since = max(min(ends), max(ends) - timedelta(weeks=1))
    since, until = since or min(ends), until or max(ends)
    if until <= since or until <= min(ends) or since >= max(ends):
        covered = f"{stamp(min(ends))} to {stamp(max(ends))}"
        raise NegotopError(f"there is nothing to add up in that period; the input covers {covered}")
    totals = cycles.totals if cycles else None
    whole = cycles.widened(since, until) if cycles else (since, until)
    usage = usage_of(periods(*whole, options.by), history, pool, totals)
    if whole != (since, until):
        usage = replace(usage, remarks=[*usage.remarks, _WIDENED])
    return replace(usage, simulated=bool(cycles and cycles.is_simulated))


def _cycles(inputs: Inputs, options: Options) -> History:
    recording = inputs.recording
    status = Status(mode=Mode.REPLAY, source="")
    has_the_figures = (
        isinstance(recording, Recording) and len(recording) and recording.sample(0, WHOLE_POOL)
    )
    if isinstance(recording, Recording) and has_the_figures:
        return History(status, lambda: recording)
    cycles = History.temporary(status, most_bytes=inf)
    with Progress() as progress:
        source = inputs.source(None, follow=False)
        Route(source, [Commentary(progress, tells_alarms=False), cycles.take]).run()
    return cycles


def _pool(inputs: Inputs, options: Options) -> Pool | None:
    """The local pool is asked unbidden only for its own history: a file may be another's."""
    if options.pool or (inputs.asks_pool and not options.histories):
        return inputs.pools.now(grouped=False)
    if not options.histories:
        raise UsageError("name a recording, a job history (--history) or a pool (--pool)")
    return None


def _history(inputs: Inputs, options: Options, pool: Pool | None) -> JobHistory:
    history = Past(inputs.pools, options.histories, options.since).for_usage(pool)
    if not history:
        raise NegotopError("that pool has no job history; give one with --history")
    events = inputs.event_log(follow=False)
    date_evictions(history, events)
    return history
