"""negotop sim"""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import Struct

from negotop.commands.commentary import Commentary
from negotop.commands.options import PoolOptions, add_json, add_negotiator, add_record
from negotop.commands.pools import Pools
from negotop.commands.recording import recorder_for
from negotop.commands.screen import Session, has_terminal, show
from negotop.errors import UsageError
from negotop.explain.comparison import Scorer, compare
from negotop.explain.summary import Summariser
from negotop.inputs.files import is_url
from negotop.inputs.setups import load_setup, scenario_names
from negotop.model.concluded import Explained
from negotop.moments import parse_duration
from negotop.output.comparison import comparison_lines
from negotop.output.jsonlines import to_json
from negotop.output.progress import Progress
from negotop.output.report import report_lines
from negotop.pipeline.experiments import Experimenter
from negotop.pipeline.recorder import Recorder
from negotop.pipeline.route import Route, each_cycle
from negotop.pipeline.sources.simulated import CountedRun, OpenRun
from negotop.pool.state import Pool
from negotop.sim.changes import apply_changes
from negotop.sim.timeline import Setup

_CHANGES = """\
changes:
  --set GROUP_QUOTA_DYNAMIC_group_bio=0.4    any knob
  --set factor:alice=100                     also floor:NAME and ceiling:NAME
  --set machines=+20                         or -20, or the number wanted"""


class Options(Struct, frozen=True, kw_only=True):
    target: str
    changes: list[str]
    cycles: int | None
    runtime: str | None
    seed: int | None
    negotiator: str | None
    record: str | None
    json: bool


def configure(parser: ArgumentParser) -> None:
    parser.epilog = f"scenarios: {', '.join(scenario_names())}\n\n{_CHANGES}"
    parser.add_argument(
        "target", nargs="?", default="demo", metavar="POOL|SCENARIO", help="default: demo"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        dest="changes",
        metavar="CHANGE",
        help="what if; may be repeated",
    )
    parser.add_argument(
        "--cycles", type=_positive, metavar="N", help="run N cycles without the dashboard"
    )
    parser.add_argument(
        "--runtime",
        metavar="TIME",
        help="how long a snapshot's jobs are taken to run (default: 1h)",
    )
    parser.add_argument("--seed", type=int, metavar="N", help="other random run times")
    add_negotiator(parser)
    add_record(parser)
    add_json(parser)


def _positive(text: str) -> int:
    if not text.isdecimal() or len(text) > 9 or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def run(options: Options) -> None:
    if not options.cycles and not options.json and has_terminal():
        show(session(options))
        return
    baseline = _load(options)
    changed = apply_changes(baseline, options.changes)
    recorder = recorder_for(options.record, _identity(options))
    if options.json:
        _run(changed, options, lambda explained: print(to_json(explained)), recorder)
    elif options.changes:
        before, after = Scorer(), Scorer()
        _run(changed, options, after.add, recorder)
        _run(baseline, options, before.add, None)
        print(*comparison_lines(compare(before, after), options.changes), sep="\n")
    else:
        summariser = Summariser()
        _run(changed, options, summariser.add, recorder)
        print(*report_lines(summariser.summary()), sep="\n")


def session(options: Options) -> Session:
    simulation = OpenRun(_shown(options.target), partial(_load, options), options.changes)
    return session_on(simulation, recorder_for(options.record, _identity(options)))


def session_on(simulation: OpenRun, recorder: Recorder | None) -> Session:
    # A snapshot's first cycle is exact and the later ones rest on assumptions, so it waits there.
    return Session(
        simulation,
        recorder=recorder,
        experimenter=Experimenter(lambda: simulation.baseline, simulation.changes),
        paused=not simulation.baseline.workloads,
    )


def _run(
    setup: Setup, options: Options, take: Callable[[Explained], object], recorder: Recorder | None
) -> None:
    with Progress(shown=not options.json) as progress:
        source = CountedRun(setup, options.cycles or 1)
        Route(source, [Commentary(progress), each_cycle(take)], recorder).run()


def _identity(options: Options) -> str:
    """What a recording says that it holds, so that it is never continued with another run."""
    words = ["sim", Path(_shown(options.target)).name]
    if options.seed is not None:
        words.append(f"--seed {options.seed}")
    if options.runtime is not None:
        words.append(f"--runtime {options.runtime}")
    words += [f"--set {change}" for change in options.changes]
    return " ".join(words)


def _shown(target: str) -> str:
    if not is_url(target):
        return target
    from negotop.inputs.web import shown

    return shown(target)


def _load(options: Options) -> Setup:
    def fetch(name: str) -> Pool:
        return Pools(PoolOptions(pool=name, negotiator=options.negotiator)).now(grouped=False)

    runtime = parse_duration(options.runtime) if options.runtime else None
    if options.runtime and not runtime:
        raise UsageError("--runtime must be a time such as 90s, 15m or 2h")
    setup = load_setup(options.target, fetch)
    if runtime and setup.workloads:
        raise UsageError("--runtime is for snapshots; a scenario's workloads have their own")
    seed = setup.seed if options.seed is None else options.seed
    return replace(setup, runtime=runtime or setup.runtime, seed=seed)
