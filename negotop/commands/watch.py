"""The commands that open the dashboard: tail, replay, and sim without --cycles."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from negotop.commands.inputs import Inputs
from negotop.errors import NegotopError
from negotop.pipeline.feeder import Feeder
from negotop.pipeline.history import History, Status
from negotop.pipeline.replay import growth, status_of
from negotop.store.recording import Recording, Scratch
from negotop.whatif import Experimenter

if TYPE_CHECKING:
    from negotop.pipeline.simulation import Simulation

_NO_TERMINAL = "the dashboard needs a terminal; `negotop report` prints text, and JSON with --json"
_NO_CONDOR = "This machine has no HTCondor, so this is a demo."


class Session(NamedTuple):
    """All that the dashboard runs on."""

    history: History
    feeder: Feeder
    experimenter: Experimenter | None = None
    paused: bool = False


def has_terminal() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def watch(arguments: Namespace) -> None:
    show(open_session(arguments))


def open_session(arguments: Namespace) -> Session:
    inputs, stop = Inputs(arguments), Event()
    if not (inputs.named or arguments.pool or inputs.local.installed):
        return _demo_session(inputs)
    if not inputs.logs and inputs.pool_folder:
        raise NegotopError(f"there is no log to add the snapshot to; `negotop sim {arguments.pool}` runs it")
    follow = arguments.verb == "tail" and not inputs.recordings
    pool = inputs.pool_source(follow)
    if len(inputs.recordings) == 1 and not (pool or arguments.events or arguments.record):
        [recording] = inputs.recordings  # read in place, so that any time is reached at once
        history = History(recording, status_of([recording]))
        return Session(history, Feeder(growth(recording, stop), history, stop))
    updates = inputs.updates(stop, pool, follow, for_screen=True)
    history = History(Scratch(), Status("LIVE" if follow else "REPLAY", ""))
    feeder = Feeder(updates, history, stop, inputs.recorder)
    if not pool:
        return Session(history, feeder)
    from negotop.pipeline.simulation import experimenter_for

    return Session(history, feeder, experimenter_for(lambda: inputs.pool_now(grouped=False, quietly=True)))


def _demo_session(inputs: Inputs) -> Session:
    from negotop.pipeline.simulation import Simulation, shipped_setup

    try:
        demo = Simulation("demo", lambda: shipped_setup("demo"), about=_NO_CONDOR)
    except NegotopError as error:
        raise NegotopError(f"there is no HTCondor here, and for the demo {error}") from None
    return simulation_session(demo, lambda: inputs.recorder("sim demo"))


def simulation_session(simulation: "Simulation", recorder: Callable[[], Recording | None]) -> Session:
    history, stop = History(Scratch(), simulation.status), Event()
    feeder = Feeder(simulation.updates(stop, lambda: history.viewed), history, stop, recorder)
    # A snapshot's first cycle is exact and the later ones rest on assumptions, so it waits there.
    return Session(history, feeder, simulation.experimenter, paused=not simulation.baseline.workloads)


def show(session: Session) -> None:
    if not has_terminal():
        raise NegotopError(_NO_TERMINAL)
    _take_the_keyboard()
    os.environ.setdefault("TEXTUAL_FPS", "240")  # a change waits for the next frame; with none, nothing is drawn
    from negotop.widgets.app import Negotop

    sys.setswitchinterval(0.0003)  # so that reading history never keeps a key press waiting
    gc.freeze()  # the screen makes much garbage, and one large collection of it would be felt
    gc.set_threshold(5000, 4, 10)
    app = Negotop(session.history, session.experimenter, session.paused)
    with session.feeder.running():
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
