"""negotop usage"""

import gc
import re
import sys
from argparse import ArgumentParser
from pathlib import Path

from msgspec.structs import replace

from negotop.commands.histories import add_history
from negotop.commands.options import add_all, add_companions, add_period
from negotop.commands.usage_reading import Reading, UsageOptions
from negotop.errors import UsageError
from negotop.inputs.histories import is_history
from negotop.inputs.pools.local import find_local
from negotop.output.progress import complain
from negotop.output.usage import usage_csv, usage_json, usage_lines
from negotop.past.usage import STEPS, of_some
from negotop.store.files import is_recording

_NAME = re.compile(r"[\w<][\w.@<>-]*")


class Options(UsageOptions, frozen=True, kw_only=True):
    by: str | None
    waste: bool
    in_full: bool
    replays: bool
    csv: bool
    json: bool
    html: str | None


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
    parser.add_argument(
        "--by", choices=STEPS, help="a table for each such period; on a page, the charts' step"
    )
    parser.add_argument(
        "--waste",
        action="store_true",
        help="show the memory, cores and GPUs that jobs asked for against what they used",
    )
    parser.add_argument(
        "--no-replay",
        action="store_false",
        dest="replays",
        help="do not simulate the requests that would have sufficed",
    )
    add_all(parser)
    add_companions(parser)
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--csv", action="store_true", help="print it for a spreadsheet")
    forms.add_argument("--json", action="store_true", help="print each row as a line of JSON")
    forms.add_argument(
        "--html", metavar="FILE", help="write one page with charts, to mail or print"
    )


def run(options: Options) -> None:
    gc.disable()  # a long history is slow to search for garbage, and leaves little
    if options.waste and options.by and options.html is None:
        raise UsageError("--waste is of one period; choose it with --since and --until, not --by")
    names = _names_in(options)
    inputs = [name for name in options.inputs if name not in names]
    options = _sorted_out(replace(options, inputs=inputs))
    if options.html is not None:
        from negotop.commands.usage_page import write_page  # it is slow to load

        write_page(options.html, options, names, options.by, options.replays)
    elif options.waste:
        _print_waste(options, names)
    else:
        _print_usage(options, names)


def _print_usage(options: Options, names: list[str]) -> None:
    usage = of_some(Reading(options).usage(options.by), names)
    if not (options.json or options.csv):
        print(*usage_lines(usage, options.in_full), sep="\n")
        return
    if options.csv:
        sys.stdout.write(usage_csv(usage))
    else:
        sys.stdout.writelines(f"{line}\n" for line in usage_json(usage))
    for remark in usage.remarks:
        complain(remark)


def _print_waste(options: Options, names: list[str]) -> None:
    from negotop.commands.usage_waste import replay_of, waste_of  # the simulator is slow to load
    from negotop.output.waste import replay_lines, waste_csv, waste_json, waste_lines

    reading = Reading(options, in_detail=True)
    waste = waste_of(reading, of_some(reading.usage(), names))
    if not waste:
        raise UsageError(
            "--waste needs the jobs themselves; name a job history (--history), a pool (--pool) "
            "or a recording made with the pool"
        )
    is_text = not (options.json or options.csv)
    if is_text:
        print(*waste_lines(waste, options.in_full), sep="\n", flush=True)
    replay = replay_of(reading, waste) if options.replays else None
    if is_text:
        sys.stdout.writelines(f"{line}\n" for line in (replay_lines(replay) if replay else ()))
        return
    sys.stdout.write(waste_csv(waste, replay) if options.csv else waste_json(waste, replay))
    for remark in (*waste.remarks, *(replay.remarks if replay else ())):
        complain(remark)
    if replay and replay.failure:
        complain(f"the replay was given up: {replay.failure}")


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
