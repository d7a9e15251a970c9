"""Puts the dashboard on a route, for tail, replay and sim."""

import gc
import os
import sys
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from negotop.commands.desk import Named, desk_for
from negotop.commands.options import RecordOptions
from negotop.commands.terminal import take_the_terminal
from negotop.pipeline.history import History
from negotop.pipeline.messages import Source
from negotop.pipeline.recorder import Recorder
from negotop.pipeline.route import Route
from negotop.pipeline.sources.recorded import Growth
from negotop.store.recording import Recording

if TYPE_CHECKING:
    from negotop.commands.inputs import Inputs
    from negotop.whatif.experiments import Experimenter
    from negotop.widgets.app import Negotop


class Session:
    """All that the dashboard runs on."""

    def __init__(
        self,
        source: Source,
        *,
        history: History | None = None,
        recorder: Recorder | None = None,
        experimenter: "Experimenter | None" = None,
        paused: bool = False,
        kept_in: Path | None = None,
        named: Named | None = None,
    ) -> None:
        """If nothing was `named`, the source is the experimenter's simulation."""
        self.history = History.temporary(source.status) if history is None else history
        self.history.kept_in = kept_in
        self.recorder = recorder
        self.opens_on_own_jobs = False
        self.route = Route(source, [self.history.take], recorder)
        self._experimenter = experimenter
        self._paused = paused
        self._desk = desk_for(self.history, named, experimenter)

    def app(self) -> "Negotop":
        from negotop.widgets.app import Negotop

        requests = self.route.requests
        return Negotop(
            self.history,
            requests,
            self._desk,
            self._experimenter,
            self._paused,
            self.opens_on_own_jobs,
        )


def session_on_inputs(inputs: "Inputs", options: RecordOptions, follow: bool) -> Session:
    recorder = inputs.recorder(options.record, options.keep)
    recording, pool = inputs.recording, inputs.pool_source(follow)
    named = Named(inputs, options)
    does_more = pool or options.events or options.record or options.keep
    if isinstance(recording, Recording) and not does_more:
        growth = Growth(recording, follow)  # read in place, so that any time is reached at once
        in_place = History(growth.status, lambda: recording)
        return Session(growth, history=in_place, kept_in=Path(recording.name), named=named)
    source = inputs.source(pool, follow=follow, for_screen=True)
    # A recording is no larger in the history than it is already, and must open whole.
    history = None if recording is None else History.temporary(source.status, most_bytes=inf)
    experimenter = _experimenter(inputs) if pool else None
    kept = recording.name if isinstance(recording, Recording) else options.record
    kept_in = Path(kept) if kept else None
    return Session(
        source,
        history=history,
        recorder=recorder,
        experimenter=experimenter,
        kept_in=kept_in,
        named=named,
    )


def _experimenter(inputs: "Inputs") -> "Experimenter":
    from negotop.commands.histories import Past
    from negotop.whatif.experiments import Experimenter

    past = Past(inputs.pools, quietly=True)
    return Experimenter.fetching(lambda over_time: past.setup(with_history=over_time).trimmed())


def show(session: Session) -> None:
    take_the_terminal()
    os.environ.setdefault("TEXTUAL_FPS", "240")  # a change waits for the next frame
    app = session.app()
    sys.setswitchinterval(0.0003)  # so that reading history never keeps a key press waiting
    gc.freeze()  # the screen makes much garbage, and one large collection of it would be felt
    gc.set_threshold(5000, 4, 10)
    with session.route.running():
        app.run()
        if session.recorder:
            from negotop.commands.finishing import finish_recording

            finish_recording(session.route, session.recorder, at_once=bool(app.return_code))
    _abandon_questions()
    if app.return_code:
        raise SystemExit(app.return_code)


def _abandon_questions() -> None:
    """Or Python would wait for a schedd that hangs before it exits."""
    from negotop.inputs.pools.bindings import abandon_questions

    abandon_questions()
