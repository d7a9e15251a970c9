"""negotop sim"""

import gc
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from datetime import datetime
from functools import partial
from math import ceil
from pathlib import Path

from negotop.commands.commentary import Commentary
from negotop.commands.garbage import uncollected
from negotop.commands.histories import add_history
from negotop.commands.options import add_all, add_changes, add_json, add_negotiator, add_record
from negotop.commands.recording import recorder_for
from negotop.commands.screen import Session, show
from negotop.commands.setups import Baselines, SetupOptions
from negotop.commands.terminal import has_terminal
from negotop.diagnose.summary import Summariser
from negotop.errors import UsageError
from negotop.inputs.files import is_url, read_config
from negotop.inputs.setups import scenario_names
from negotop.model.aims import parse_aim
from negotop.model.concluded import Explained
from negotop.output.comparison import comparison_lines
from negotop.output.jsonlines import to_json
from negotop.output.layout import paragraph
from negotop.output.progress import Progress
from negotop.output.report import report_lines
from negotop.output.search import search_json, search_lines
from negotop.pipeline.recorder import Recorder
from negotop.pipeline.route import Route, each_cycle
from negotop.pipeline.sources.simulated import CountedRun, OpenRun
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup
from negotop.whatif.comparison import core_hours, distance
from negotop.whatif.experiments import SEEDS, Experimenter
from negotop.words.comparison import fidelity

_CHANGES = """\
changes:
  --set GROUP_QUOTA_DYNAMIC_group_bio=0.4    any knob, also START, RANK and DEFRAG_*
  --set factor:alice=100                     also floor:NAME and ceiling:NAME
  --set machines=+20                         or -20, or the number wanted
  --set 'machines:TotalGPUs > 0=+2'          the same for those that meet a constraint
  --set machines=+2:cpus=64,memory=512G      of a new shape; also disk and gpus
  --set request:alice:memory=1G              what a submitter's jobs ask for
  --set move:group_bio:group_chem=0.1        quota, from the first to the second
  --set drain=node03                         a host, or a constraint

aims, in quotes:
  'running:group_bio>=24'                    mean cores; each takes >= or <=
  'share:alice>=30%'                         of the pool
  'wait:bob<=20m'                            the median
  'busy>=90%'                                the whole pool"""


class Options(SetupOptions, frozen=True, kw_only=True):
    spans: list[str]
    aims: list[str]
    cycles: int | None
    seeds: int
    record: str | None
    json: bool
    in_full: bool


def configure(parser: ArgumentParser) -> None:
    parser.epilog = f"scenarios: {', '.join(scenario_names())}\n\n{_CHANGES}"
    parser.add_argument(
        "target", nargs="?", default="demo", metavar="POOL|SCENARIO", help="default: demo"
    )
    add_changes(parser)
    parser.add_argument(
        "--try",
        action="append",
        default=[],
        dest="spans",
        metavar="KNOB=LOW..HIGH",
        help="show the outcome across these values",
    )
    parser.add_argument(
        "--aim",
        action="append",
        default=[],
        dest="aims",
        metavar="AIM",
        help="and find the least change that meets this",
    )
    add_history(parser)
    parser.add_argument("--since", metavar="TIME", help="replay the history from then, such as 7d")
    parser.add_argument("--until", metavar="TIME", help="and to then; +8h runs the pool forward")
    parser.add_argument(
        "--cycles", type=_positive, metavar="N", help="run N cycles without the dashboard"
    )
    parser.add_argument(
        "--runtime",
        metavar="TIME",
        help="how long jobs are taken to run, with no history (default: 1h)",
    )
    parser.add_argument("--seed", type=int, metavar="N", help="other random run times")
    parser.add_argument(
        "--seeds",
        type=_positive,
        default=SEEDS,
        metavar="N",
        help=f"runs each way, in a what-if over time (default: {SEEDS})",
    )
    add_negotiator(parser)
    add_record(parser)
    add_json(parser)
    add_all(parser)


def _positive(text: str) -> int:
    if not text.isdecimal() or len(text) > 9 or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def run(options: Options) -> None:
    if options.spans or options.aims:
        _search(options)
        return
    has_period = options.since or options.until
    wants_a_table = options.cycles or (has_period and options.changes)
    if not wants_a_table and not options.json and has_terminal():
        show(session(options))
        return
    cycles = options.cycles or (None if has_period else 1)
    if cycles == 1:
        gc.disable()  # one cycle leaves little garbage, and a large pool is slow to search for it
    baseline = Baselines(options)(is_over_time=cycles != 1)
    if options.json or (options.changes and options.record):
        _follow(apply_changes(baseline, options.changes, read_config), cycles, options)
    if options.json:
        return
    if options.changes:
        _compare(baseline, cycles, options)
    else:
        _report(baseline, cycles, options)


def _follow(setup: Setup, cycles: int | None, options: Options) -> None:
    """One run with every cycle explained, for --json or --record."""

    def take(explained: Explained) -> None:
        if options.json:
            print(to_json(explained))

    recorder = recorder_for(options.record, _identity(options))
    _run(
        CountedRun(setup, cycles), take, recorder, shown=not (options.json and sys.stdout.isatty())
    )


def _compare(baseline: Setup, cycles: int | None, options: Options) -> None:
    with Progress() as progress:
        watch = partial(progress.fraction, label="simulating")
        experimenter = Experimenter(lambda _: baseline)
        comparison = experimenter.run(options.changes, cycles, watch, options.seeds)
    print(*comparison_lines(comparison, options.changes, options.in_full), sep="\n")


def _search(options: Options) -> None:
    from negotop.whatif.searches import Terms, search  # it brings in all of `why`

    if len(options.spans) > 1 or len(options.aims) > 1:
        raise UsageError("give one --try and one --aim; --set holds other knobs at a value")
    if not options.spans:
        raise UsageError("--aim needs a setting to turn: add --try KNOB=LOW..HIGH")
    if options.record:
        raise UsageError("--try makes many runs, so it cannot --record; use --set for one")
    aim = parse_aim(options.aims[0]) if options.aims else None
    baseline = Baselines(options)(is_over_time=True)
    if not options.cycles:
        baseline = baseline.with_a_period()
    with Progress() as progress:
        watch = partial(progress.fraction, label="trying values")
        terms = Terms(options.spans[0], aim, options.changes, options.cycles, options.seeds)
        result = search(baseline, terms, watch)
    lines = search_json(result) if options.json else search_lines(result, options.in_full)
    print(*lines, sep="\n")


def _report(setup: Setup, cycles: int | None, options: Options) -> None:
    recorder = recorder_for(options.record, _identity(options))
    source, summariser = CountedRun(setup, cycles, in_brief=not recorder), Summariser()
    _run(source, summariser.add, recorder)
    summariser.add_passed(source.passed, datetime.fromtimestamp(setup.begins))
    summary = summariser.summary()
    if setup.history and setup.since is not None and summary.last:
        span = (setup.since, summary.last.timestamp())
        real = core_hours(setup.history.between(*span).stints(), span)
        error = distance(core_hours(source.stints, span), real)
        if error is not None:
            print(*paragraph(fidelity([error])), "", sep="\n")
    print(*report_lines(summary, options.in_full), sep="\n")


def session(options: Options) -> Session:
    with uncollected():
        simulation = OpenRun(_shown(options.target), partial(Baselines, options), options.changes)
    return session_on(simulation, recorder_for(options.record, _identity(options)))


def session_on(simulation: OpenRun, recorder: Recorder | None) -> Session:
    setup = simulation.baseline(False)
    cycles = (
        None if setup.until is None else ceil((setup.until - setup.begins) / setup.usual_interval)
    )
    # A snapshot's first cycle is exact and the later ones rest on assumptions, so it waits there.
    return Session(
        simulation,
        recorder=recorder,
        experimenter=Experimenter(simulation.baseline, simulation.changes, cycles),
        paused=setup.is_snapshot,
    )


def _run(
    source: CountedRun,
    take: Callable[[Explained], object],
    recorder: Recorder | None,
    shown: bool = True,
) -> None:
    with Progress(shown=shown) as progress:
        Route(source, [Commentary(progress), each_cycle(take)], recorder).run()


def _identity(options: Options) -> str:
    """What a recording says that it holds, so that it is never continued with another run."""
    words = ["sim", Path(_shown(options.target)).name]
    if options.seed is not None:
        words.append(f"--seed {options.seed}")
    if options.runtime is not None:
        words.append(f"--runtime {options.runtime}")
    words += [f"--history {Path(name).name}" for name in options.histories]
    words += [f"--since {options.since}"] if options.since else []
    words += [f"--set {change}" for change in options.changes]
    return " ".join(words)


def _shown(target: str) -> str:
    if not is_url(target):
        return target
    from negotop.inputs.web import shown

    return shown(target)
