"""negotop report"""

import sys
from argparse import ArgumentParser
from datetime import datetime

from negotop.commands.commentary import Commentary
from negotop.commands.inputs import Inputs, with_the_services_recording
from negotop.commands.options import (
    RecordOptions,
    add_all,
    add_companions,
    add_json,
    add_keep,
    add_period,
    add_record,
)
from negotop.diagnose.summary import Summariser
from negotop.model.concluded import Explained
from negotop.output.jsonlines import to_json
from negotop.output.progress import Progress, complain
from negotop.output.report import report_lines, running_commentary
from negotop.pipeline.route import Route, each_cycle
from negotop.pipeline.window import Window


class Options(RecordOptions, frozen=True, kw_only=True):
    follow: bool
    since: str | None
    until: str | None
    json: bool
    in_full: bool


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="*", metavar="INPUT", help="logs or recordings (default: the local log)"
    )
    parser.add_argument("--follow", action="store_true", help="keep going as the log grows")
    add_period(parser)
    add_companions(parser)
    add_record(parser)
    add_keep(parser)
    add_json(parser)
    add_all(parser)


def run(options: Options) -> None:
    summariser = Summariser()

    def take(explained: Explained) -> None:
        if options.json:
            print(to_json(explained), flush=options.follow)
            return
        summariser.add(explained)
        if options.follow:
            print(*running_commentary(explained), sep="\n", flush=True)

    window = Window(options.since, options.until, datetime.now(), options.follow)
    is_about_the_past = options.since and not (options.follow or options.record)
    inputs = Inputs(with_the_services_recording(options) if is_about_the_past else options)
    recorder = inputs.recorder(options.record, options.keep)
    source = inputs.source(
        inputs.pool_source(options.follow),
        follow=options.follow,
        recorded_until=recorder.reaches if recorder else None,
        since=window.earliest,
    )
    prints_as_it_goes = sys.stdout.isatty() and (options.follow or options.json)
    with Progress(shown=not prints_as_it_goes) as progress:
        commentary = Commentary(progress, tells_alarms=options.follow)
        route = Route(source, [commentary, each_cycle(take)], recorder, window)
        try:
            if options.follow:
                route.follow()
            else:
                route.run()
        except KeyboardInterrupt:
            if recorder and route.status.loading is not None:
                progress.clear()
                complain(recorder.shortfall())
            if not options.follow:  # for --follow it is the usual way to end
                raise
    if options.json:
        return
    if options.follow:
        print()
    summary, recording = summariser.summary(), inputs.recording_again()
    if recording is not None and recording.runs:
        from negotop.pipeline.recorded_usage import with_recorded_usage  # it is slow to load

        summary = with_recorded_usage(summary, recording)
    print(*report_lines(summary, options.in_full), sep="\n")
