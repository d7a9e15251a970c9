"""negotop sim"""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from negotop.commands.inputs import Inputs
from negotop.engine.world.changes import apply_changes
from negotop.engine.world.timeline import Setup
from negotop.engine.world.toml_table import parse_duration
from negotop.errors import UsageError
from negotop.model import Cycle
from negotop.output.comparison import comparison
from negotop.output.jsonlines import to_json
from negotop.output.progress import Progress
from negotop.output.report import Report
from negotop.sources.logs import is_url
from negotop.sources.recording import Recording
from negotop.sources.simulation import Simulation, load_setup, simulate
from negotop.whatif import Run


def sim(arguments: Namespace) -> None:
    inputs = Inputs(arguments)
    load = partial(_load, inputs, arguments)
    name = _shown(arguments.target)
    options = [f"--{key} {value}" for key in ("seed", "runtime") if (value := getattr(arguments, key)) is not None]
    source = " ".join(["sim", Path(name).name, *options, *(f"--set {change}" for change in arguments.set)])
    if not (arguments.cycles or arguments.json):
        from negotop.commands.watch import has_terminal, watch_simulation

        if has_terminal():
            watch_simulation(Simulation(name, load, arguments.set), inputs, source)
            return
    count, baseline = arguments.cycles or 1, load()
    cycles = _run(apply_changes(baseline, arguments.set), count, inputs.recorder(source), not arguments.json)
    if arguments.json:
        for cycle in cycles:
            print(to_json(cycle))
    elif arguments.set:
        after = Run.of(cycles)
        print(*comparison(Run.of(_run(baseline, count, None, True)), after, arguments.set), sep="\n")
    else:
        summary = Report()
        for cycle in cycles:
            summary.add(cycle)
        print(*summary.lines(), sep="\n")


def _shown(target: str) -> str:
    if not is_url(target):
        return target
    from negotop.sources.web import shown

    return shown(target)


def _load(inputs: Inputs, arguments: Namespace) -> Setup:
    runtime = parse_duration(arguments.runtime) if arguments.runtime else None
    if arguments.runtime and not runtime:
        raise UsageError("--runtime must be a time such as 90s, 15m or 2h")
    setup = load_setup(arguments.target, partial(inputs.fetch, grouped=False))
    if runtime and setup.workloads:
        raise UsageError("--runtime is for snapshots; a scenario's workloads have their own")
    return replace(
        setup, runtime=runtime or setup.runtime, seed=setup.seed if arguments.seed is None else arguments.seed
    )


def _run(setup: Setup, count: int, recording: Recording | None, show_progress: bool) -> Iterator[Cycle]:
    progress = Progress(0.5 if show_progress else float("inf"))
    try:
        for number, cycle in enumerate(simulate(setup, count), 1):
            progress.fraction(number / count, "simulating")
            if recording is not None:
                recording.append([cycle], unless_present=True)
            yield cycle
    finally:
        progress.clear()
