"""The commands that open the dashboard: tail, replay, and sim without --cycles."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from threading import Event
from typing import TYPE_CHECKING

from negotop.commands.inputs import Inputs
from negotop.errors import NegotopError
from negotop.history import History, Status, Update
from negotop.sources.feeder import Feeder
from negotop.sources.recording import Recording
from negotop.sources.replay import growth, status_of
from negotop.whatif import Experimenter

if TYPE_CHECKING:
    from negotop.sources.simulation import Simulation

_NO_TERMINAL = "the dashboard needs a terminal; `negotop report` prints text, and JSON with --json"
_NO_CONDOR = "This machine has no HTCondor, so this is a demo."


def has_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def watch(arguments: Namespace) -> None:
    inputs, stop = Inputs(arguments), Event()
    if not (inputs.named or arguments.pool or inputs.local.installed):
        _watch_demo(inputs)
        return
    if not inputs.logs and inputs.pool_folder:
        raise NegotopError(f"there is no log to add the snapshot to; `negotop sim {arguments.pool}` runs it")
    follow = arguments.verb == "tail" and not inputs.recordings
    pool = inputs.pool_source(follow)
    if len(inputs.recordings) == 1 and not (pool or arguments.events or arguments.record):
        [recording] = inputs.recordings  # read in place, so that any time is reached at once
        _show(History(recording, status_of([recording])), growth(recording, stop), stop)
        return
    updates = inputs.updates(stop, pool, follow, for_screen=True)
    experimenter = None
    if pool:
        from negotop.sources.simulation import experimenter_for

        experimenter = experimenter_for(lambda: inputs.pool_now(grouped=False, quietly=True))
    history = History(Recording.temporary(), Status("LIVE" if follow else "REPLAY", ""))
    _show(history, updates, stop, inputs, experimenter)


def _watch_demo(inputs: Inputs) -> None:
    from negotop.sources.simulation import Simulation, shipped_setup

    try:
        demo = Simulation("demo", lambda: shipped_setup("demo"), about=_NO_CONDOR)
    except NegotopError as error:
        raise NegotopError(f"there is no HTCondor here, and for the demo {error}") from None
    watch_simulation(demo, inputs, "sim demo")


def watch_simulation(simulation: "Simulation", inputs: Inputs, source: str) -> None:
    history, stop = History(Recording.temporary(), simulation.status), Event()
    updates = simulation.updates(stop, lambda: history.viewed)
    # A snapshot's first cycle is exact and the later ones rest on assumptions, so it waits there.
    _show(history, updates, stop, inputs, simulation.experimenter, source, paused=not simulation.baseline.workloads)


def _show(
    history: History,
    updates: Iterator[Update],
    stop: Event,
    inputs: Inputs | None = None,
    experimenter: Experimenter | None = None,
    source: str | None = None,
    paused: bool = False,
) -> None:
    if not has_terminal():
        raise NegotopError(_NO_TERMINAL)
    _take_the_keyboard()
    feeder = Feeder(updates, history, stop, inputs.recorder(source) if inputs else None)
    from negotop.app import Negotop

    sys.setswitchinterval(0.001)  # so that reading history never keeps a key press waiting
    app = Negotop(history, experimenter, paused)
    with feeder.running(on_failure=lambda: app.call_later(app.exit)):
        app.run()
    if app.return_code:
        raise SystemExit(app.return_code)


def _take_the_keyboard() -> None:
    """When standard input is a log, which has its own descriptor by now, keys come from the terminal itself."""
    if not os.isatty(0):
        try:
            os.dup2(os.open("/dev/tty", os.O_RDONLY), 0)
        except OSError:
            raise NegotopError(_NO_TERMINAL) from None
