"""negotop why"""

import gc
import os
from argparse import ArgumentParser
from contextlib import closing
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from negotop.commands.commentary import Commentary
from negotop.commands.endings import asker_at, with_forecasts
from negotop.commands.histories import Past, add_history
from negotop.commands.inputs import Inputs
from negotop.commands.options import InputOptions, PoolOptions, add_companions, add_period
from negotop.commands.pools import Pools
from negotop.errors import NegotopError, UsageError
from negotop.model.answers import Answer
from negotop.model.causes import Cause
from negotop.model.observed import JobEvent
from negotop.output.layout import notes
from negotop.output.progress import Progress, complain
from negotop.output.why import (
    answer_json,
    answer_lines,
    are_too_many,
    choice_lines,
    fitted_to_a_screen,
    forecast_lines,
    note_lines,
)
from negotop.pipeline.recorded_pool import without_what_has_moved
from negotop.pipeline.route import Route, each_cycle
from negotop.pipeline.window import Window
from negotop.pool.state import Pool
from negotop.store.recording import Recording
from negotop.words.answers.inquiry import Remarks, answer
from negotop.words.answers.log_evidence import LogEvidence
from negotop.words.answers.subjects import JobName


class Options(InputOptions, frozen=True, kw_only=True):
    name: str
    since: str | None
    until: str | None
    histories: list[str]
    no_forecast: bool
    verbose: bool
    json: bool


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        default="",
        metavar="NAME",
        help="a job (12.3 or ap2#12.3), cluster, submitter, group or machine (default: your jobs)",
    )
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="logs, recordings or a snapshot (default: the local log and pool)",
    )
    add_period(parser)
    add_companions(parser)
    add_history(parser)
    parser.add_argument(
        "--no-forecast", action="store_true", help="do not say when, even with a history at hand"
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="leave nothing out to fit a screen"
    )
    parser.add_argument("--json", action="store_true", help="print each answer as a line of JSON")


def run(options: Options) -> None:
    if not options.name and (options.since or options.until or options.no_pool):
        raise UsageError("--since, --until and --no-pool need a NAME to ask about")
    now = datetime.now()
    window = Window(options.since, options.until, now, follow=False)
    if not options.inputs and Pools(options).recording is not None:
        options = replace(options, inputs=[options.pool or ""], pool=None)  # it has its cycles too
    inputs = Inputs(options)
    saved = _saved_pool(inputs, options)
    pools = Pools(PoolOptions(pool=saved, negotiator=options.negotiator)) if saved else inputs.pools
    pools.seek(options.name)
    has_log = bool(inputs.logs) and not (saved and not pools.recording)
    if saved or not has_log:
        gc.disable()  # one answer leaves little garbage, and a large pool is slow to search for it
    pool = pools.now() if saved else _pool(inputs, options)
    if not pool and not options.name:
        raise NegotopError("there is no pool here to find your jobs in; name one with --pool POOL")
    has_log = has_log and (bool(inputs.named) or not pools.has_another_log)
    if has_log and pool and not inputs.named and not os.access(inputs.logs[0], os.R_OK):
        complain(f"you may not read {inputs.logs[0]}; going by the pool alone")
        has_log = False
    if not has_log and (options.since or options.until):
        raise UsageError("--since and --until need a log or a recording; a pool is of one moment")
    logged = LogEvidence(options.name, bool(options.since), bool(options.until))
    if has_log or not (pool or options.histories):
        _read(inputs, window, logged, only_the_last=bool(saved) and not options.since)
    past = Past(pools, options.histories, reuses_survey=True)
    if pool and logged.job and pools.recording is not None:
        pool = without_what_has_moved(pool, logged.job, pools.recording)
    asker = asker_at(past, pool) if pool or options.histories else None
    answers, remarks = answer(logged, pool, asker)
    if options.histories and not pool and answers[0].cause is not Cause.FINISHED:
        raise UsageError("--history gives a forecast, which needs the pool as it is; add --pool")
    if not options.json:
        if not options.verbose and are_too_many(answers, now):
            print(*choice_lines(answers, now), *notes(remarks.bearing), sep="\n")
            return
        _print_answers(answers, remarks, now, options.verbose)
    added: list[str] = []
    if pool and not options.no_forecast:
        gc.enable()
        answers, more = with_forecasts(answers, past)
        added = [each for each in dict.fromkeys(more) if each not in remarks.all]
    if options.json:
        print(*(answer_json(each, [*remarks.all, *added]) for each in answers), sep="\n")
        return
    for line in (*forecast_lines(answers, options.verbose), *notes(added)):
        print(line)


def _print_answers(answers: list[Answer], remarks: Remarks, now: datetime, in_full: bool) -> None:
    """At once, since the forecast may take a while."""
    fitted, left_out = (answers, 0) if in_full else fitted_to_a_screen(answers, now)
    texts = ("\n".join(answer_lines(each, now, in_full)) for each in fitted)
    shown = remarks.all if in_full else remarks.bearing
    print("\n\n".join(texts), *note_lines(remarks.all, shown, left_out), sep="\n", flush=True)


def _saved_pool(inputs: Inputs, options: Options) -> str | None:
    """A snapshot that has no log beside it, or a recording that has its pool."""
    if len(inputs.named) == 1 and Path(inputs.named[0]).is_dir():
        return inputs.named[0]
    if not inputs.named:
        return options.pool if inputs.pools.folder else None
    recording = inputs.recording
    wants_its_pool = not (options.pool or options.no_pool or options.until)
    has_a_pool = wants_its_pool and isinstance(recording, Recording) and recording.pool.facts()
    return inputs.named[0] if has_a_pool and len(inputs.named) == 1 else None


def _pool(inputs: Inputs, options: Options) -> Pool | None:
    is_about_the_past = options.until and not options.pool
    if not inputs.asks_pool or is_about_the_past:
        return None
    try:
        return inputs.pools.now(grouped=False, with_hold_reasons=True)
    except NegotopError as error:
        if options.pool or not inputs.logs or not options.name:
            raise
        complain(f"{error}; going by the log alone")
        return None


def _read(inputs: Inputs, window: Window, logged: LogEvidence, only_the_last: bool) -> None:
    with Progress() as progress:
        commentary = Commentary(progress, tells_alarms=False)
        source = inputs.source(
            None, follow=False, since=datetime.max if only_the_last else window.earliest
        )
        route = Route(source, [commentary, each_cycle(logged.add)], window=window)
        route.run()
    if window.has_an_end:
        return
    logged.alarm = route.status.alarm
    logged.last_words = route.status.last_words
    if logged.job:
        logged.events = _events_of(logged.job, inputs)


def _events_of(job: JobName, inputs: Inputs) -> list[JobEvent]:
    log = inputs.event_log(follow=False)
    if not log:
        return []
    with closing(log):
        return [event for event in log.all_so_far() if job.covers(event.job)]
