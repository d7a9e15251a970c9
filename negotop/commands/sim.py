"""negotop sim"""

from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from negotop.commands.inputs import Inputs
from negotop.commands.watch import has_terminal, show, simulation_session
from negotop.errors import UsageError
from negotop.inputs.logs import is_url
from negotop.model import Cycle
from negotop.output.comparison import comparison
from negotop.output.jsonlines import to_json
from negotop.output.progress import Progress
from negotop.output.report import Report
from negotop.pipeline.simulation import Simulation, load_setup, simulate
from negotop.sim.changes import apply_changes
from negotop.sim.timeline import Setup
from negotop.sim.toml_table import parse_duration
from negotop.store.recording import Recording
from negotop.whatif import Run


def sim(arguments: Namespace) -> None:
    if not (arguments.cycles or arguments.json) and has_terminal():
        show(simulation_session(*simulation_of(arguments)))
        return
    inputs, count = Inputs(arguments), arguments.cycles or 1
    baseline = _load(inputs, arguments)
    changed = apply_changes(baseline, arguments.set)
    cycles = _run(changed, count, inputs.recorder(_identity(arguments)), not arguments.json)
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


def simulation_of(arguments: Namespace) -> tuple[Simulation, Callable[[], Recording | None]]:
    inputs = Inputs(arguments)
    simulation = Simulation(_shown(arguments.target), partial(_load, inputs, arguments), arguments.set)
    return simulation, partial(inputs.recorder, _identity(arguments))


def _identity(arguments: Namespace) -> str:
    """What a recording says that it holds, so that it is never continued with another run."""
    options = [f"--{key} {value}" for key in ("seed", "runtime") if (value := getattr(arguments, key)) is not None]
    return " ".join(["sim", Path(_shown(arguments.target)).name, *options, *(f"--set {c}" for c in arguments.set)])


def _shown(target: str) -> str:
    if not is_url(target):
        return target
    from negotop.inputs.web import shown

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
