"""The main screen. The chosen submitter or group drives the other panes."""

from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.message import Message
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Footer, Input

from negotop.diagnose.selection import lacks_priorities, members_of
from negotop.errors import NegotopError
from negotop.model.changes import DatedChanges
from negotop.model.concluded import Explained, Finding, Standing
from negotop.model.names import WHOLE_POOL
from negotop.model.observed import Cycle
from negotop.moments import FORMS, nearest, parse_moment
from negotop.pipeline.desk import Desk, View
from negotop.pipeline.history import History
from negotop.pipeline.messages import Mode, Requests
from negotop.readable import printable, short, stamp
from negotop.widgets.events import Matches, Rejections, rows_of_events
from negotop.widgets.header import TALL, TREND, Header, Overview
from negotop.widgets.playback import Playback
from negotop.widgets.prose import Prose
from negotop.widgets.room import share_out
from negotop.widgets.screens.details import Details
from negotop.widgets.screens.findings import Findings
from negotop.widgets.screens.help import HOW_TO_GET_PRIORITIES, Help
from negotop.widgets.screens.jobs import JobsScreen
from negotop.widgets.screens.machines import Machines
from negotop.widgets.screens.overlay import copy_from, copy_text
from negotop.widgets.screens.rawlog import RawLog
from negotop.widgets.screens.usage import UsageScreen
from negotop.widgets.submitters import Submitters
from negotop.widgets.table import Table
from negotop.widgets.tickets import Tickets
from negotop.widgets.why import explanation, findings_for
from negotop.words.health import health_of

if TYPE_CHECKING:
    from negotop.whatif.experiments import Experimenter

_NOTHING = Explained(cycle=Cycle(start=None))
_HINT_SECONDS = 12
_EVERYTHING = 10**9


class Dashboard(Screen[None]):
    AUTO_FOCUS = "#submitters"
    BINDINGS = [
        Binding("q", "app.quit", "quit"),
        Binding("question_mark", "help", "help"),
        Binding("J", "jobs", "jobs", tooltip="the chosen row's jobs, by cluster and cause"),
        Binding("M", "own_jobs", "my own jobs: why they wait, and what I can change", show=False),
        Binding("colon", "ask", "ask", tooltip="why and when, for a job id or any name"),
        Binding(
            "slash",
            "filter",
            "filter",
            tooltip="filter by name, outcome, job or slot; escape clears it",
        ),
        Binding("space", "pause", "pause or go on; collection never stops", show=False),
        Binding(
            "left_square_bracket",
            "step(-1)",
            "cycle",
            key_display="[ ]",
            show=False,
            tooltip="the cycle before, or after",
        ),
        Binding("right_square_bracket", "step(1)", show=False),
        Binding(
            "left_curly_bracket",
            "step(-10)",
            "ten cycles back, or on",
            key_display="{ }",
            show=False,
        ),
        Binding("right_curly_bracket", "step(10)", show=False),
        Binding(
            "less_than_sign",
            f"step(-{_EVERYTHING})",
            "the first cycle, or the newest",
            key_display="< >",
            show=False,
        ),
        Binding("greater_than_sign", "newest", show=False),
        Binding(
            "n",
            "change(1)",
            "the next change to the pool, or the last",
            key_display="n N",
            show=False,
        ),
        Binding("N", "change(-1)", show=False),
        Binding("t", "go_to", "go to a time (or click the timeline)", show=False),
        Binding(
            "plus,equals_sign", "speed(1)", "play faster, or slower", key_display="+ -", show=False
        ),
        Binding("minus", "speed(-1)", show=False),
        Binding(
            "enter", "details", "details", tooltip="every turn of the chosen row, and its plots"
        ),
        Binding(
            "m", "machines", "machines", tooltip="the machines, and why each idle core is idle"
        ),
        Binding("u", "usage", "usage", tooltip="who got what so far, against what was due"),
        Binding(
            "w", "what_if", "what if", tooltip="try a change in the engine (needs sim or --pool)"
        ),
        Binding("l", "log", "log", tooltip="the log's own lines for the chosen row"),
        Binding("e", "evidence", "the lines behind the first finding in the Why pane", show=False),
        Binding("f", "findings", "all the findings and notes of this cycle", show=False),
        Binding("c", "copy", "copy the pane in focus", show=False),
        Binding("y", "copy_why", "copy the Why pane, for a ticket", show=False),
        Binding("T", "app.toggle_dark", "light or dark", show=False),
        Binding(
            "1",
            "app.focus('submitters')",
            "go to a pane (or tab); the Why pane grows to fit",
            key_display="1 2 3 4",
            show=False,
        ),
        Binding("2", "app.focus('matches')", show=False),
        Binding("3", "app.focus('rejections')", show=False),
        Binding("4", "app.focus('why')", show=False),
        Binding("escape", "cancel", show=False),
    ]

    class Changed(Message):
        """The history has."""

    def __init__(
        self,
        history: History,
        requests: Requests,
        desk: Desk,
        experimenter: "Experimenter | None",
        paused: bool,
        opens_on_own_jobs: bool,
    ) -> None:
        super().__init__()
        self.history = history
        self.playback = Playback(history, requests, paused)
        self.tickets = Tickets(self, desk)
        self.explained: Explained | None = None
        self._changes: DatedChanges = ()
        self._experimenter = experimenter
        self._opens_on_own_jobs = opens_on_own_jobs
        self._header, self._submitters = Header(history.status), Submitters()
        self._matches, self._rejections, self._why = Matches(), Rejections(), Prose(id="why")
        self._events = Horizontal(self._matches, self._rejections, id="events")
        self._prompt = Input(id="prompt", compact=True, select_on_focus=False)
        self._asking_time = False
        self._filter = ""
        self._hint: str | None = None  # None until it has had its one showing
        self._change_pending = False
        self._shown: tuple[object, ...] = ()
        self._timer: Timer | None = None

    def compose(self) -> ComposeResult:
        yield self._header
        yield self._submitters
        yield self._events
        yield self._why
        yield self._prompt
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._prompt.display = False
        self.history.on_change = self._notice_change
        self._redraw()
        if self._opens_on_own_jobs:
            self.call_later(self.action_own_jobs)

    @property
    def chosen(self) -> Standing | None:
        entry = self._submitters.current
        return entry.standing if entry else None

    @property
    def view(self) -> View:
        playback = self.playback
        is_the_newest = playback.at_end or (playback.live and not playback.paused)
        return View(playback.position, self.explained, is_the_newest)

    # Drawing

    def _notice_change(self) -> None:
        """Called from the feeding thread. One message at a time, so that no backlog can form."""
        if not self._change_pending:
            self._change_pending = True
            self.post_message(self.Changed())

    def on_dashboard_changed(self) -> None:
        self._redraw()
        if self.history.status.loading is None:
            self._change_pending = False
        else:
            self.set_timer(0.1, self._allow_changes)

    def _allow_changes(self) -> None:
        self._change_pending = False
        self._notice_change()

    def _redraw(self) -> None:
        if self.history.status.failed and not len(self.history):
            self.app.exit()  # there will never be anything to show; the command then says why
        try:
            overview = self._look()
        except NegotopError as error:  # a damaged cycle in a recording; the others may be fine
            self.explained = None
            overview = Overview(
                replace(self.history.status, problem=str(error)), self.playback.paused
            )
        self._header.show(overview)
        self._submitters.show_cycle(self.explained, self._filter)
        self._share_the_room()
        self.on_table_moved()
        if isinstance(self.app.screen, Machines):
            self.app.screen.fill()

    def on_resize(self) -> None:
        self._redraw()

    def on_descendant_focus(self) -> None:
        self._share_the_room()

    def on_screen_resume(self) -> None:
        self._redraw()

    def _share_the_room(self) -> None:
        """By the whole cycle, not the chosen row, so that nothing jumps as the cursor moves."""
        explained = self.explained or _NOTHING
        heights = share_out(
            room=self.size.height - self._header.lines - 1,
            border=2 if self.size.height >= TALL else 1,
            submitters=1 + len(explained.standings),
            events=rows_of_events(explained),
            why=self._why.lines if self.focused is self._why else 0,
        )
        self._submitters.styles.height, self._events.styles.height = heights

    def _look(self) -> Overview:
        history, playback = self.history, self.playback
        with history.lock:
            playback.sync()
            length, position = len(history), playback.position
            if not length:
                self.explained = None
                return Overview(history.status, playback.paused, playback.speed)
            explained = self.explained = history.at(position)
            self._changes = history.changes_until(position)
            self._plan_next_move()
            self._offer_hint(explained)
            return Overview(
                status=history.status,
                paused=playback.paused,
                speed=playback.speed,
                cycle=explained.cycle,
                submitters=len(explained.standings) - len(explained.cycle.groups),
                position=position,
                length=length,
                total_matches=history.total_matches,
                trend=[history.point(n) for n in range(position + 1)[-TREND:]],
                ends=(history.point(0), history.point(length - 1)),
                changed=history.changed,
                hint=self._hint or "",
                health=health_of(explained, history.status.alarm),
            )

    def _plan_next_move(self) -> None:
        move = None if self._timer else self.playback.next_move()
        if move:
            seconds, cycles = move
            self._timer = self.set_timer(seconds, partial(self._play_on, cycles))

    def _offer_hint(self, explained: Explained) -> None:
        if self._hint is None and not self._experimenter and lacks_priorities(explained):
            self._hint = HOW_TO_GET_PRIORITIES
            self.set_timer(_HINT_SECONDS, self._drop_hint)

    def _drop_hint(self) -> None:
        self._hint = ""
        self._redraw()

    def on_table_moved(self) -> None:
        explained, chosen = self.explained or _NOTHING, self.chosen
        status = self.history.status
        shown = (id(explained), chosen, self._filter, status.alarm, self._changes)
        if shown == self._shown:
            return
        self._shown = shown
        members = members_of(explained, chosen) if chosen else None
        self._matches.show_cycle(explained.cycle, members, self._filter)
        self._rejections.show_cycle(explained, members, self._filter)
        self._why.set_title(f"4 Why: {short(chosen.name)}" if chosen else "4 Why")
        self._why.show(
            list(explanation(explained, chosen, status, self._changes)) if chosen else []
        )

    # Moving in time

    def _play_on(self, cycles: int) -> None:
        self._timer = None
        self.playback.advance(cycles)
        self._redraw()

    def _replan(self) -> None:
        if self._timer:
            self._timer.stop()
        self._timer, self._hint = None, self._hint and ""
        self._redraw()

    def _go(self, position: int) -> None:
        heading = 1 if position > self.playback.position else -1
        self.playback.go(position)
        self._replan()
        ahead = partial(self.history.prepare, self.playback.position + heading)
        self.call_after_refresh(self.run_worker, ahead, thread=True, exit_on_error=False)

    def action_step(self, cycles: int) -> None:
        self._go(self.playback.position + cycles)

    def action_change(self, heading: int) -> None:
        here = self.playback.position
        beyond = (each for each in self.history.changed[::heading] if (each - here) * heading > 0)
        position = next(beyond, None)
        if position is None:
            self._say(f"No {'later' if heading > 0 else 'earlier'} change to the pool was seen.")
        else:
            self._go(position)

    def action_newest(self) -> None:
        self.playback.go(_EVERYTHING)
        self.playback.paused = not self.playback.live
        self._replan()

    def catch_up(self) -> None:
        """A simulation has no present, so it stays where it has got to."""
        if self.history.status.mode is not Mode.SIMULATED:
            self.action_newest()

    def action_pause(self) -> None:
        self.playback.toggle()
        self._replan()

    def action_speed(self, steps: int) -> None:
        self.playback.change_speed(steps)
        self._replan()

    def on_header_sought(self, message: Header.Sought) -> None:
        self._go(message.position)

    # The prompt

    def action_filter(self) -> None:
        self._ask(False, self._filter, "filter by name, outcome, job or slot")

    def action_go_to(self) -> None:
        self._ask(True, "", f"go to a time, such as {FORMS}")

    def _ask(self, for_time: bool, value: str, placeholder: str) -> None:
        self._asking_time = for_time
        self._prompt.value, self._prompt.placeholder, self._prompt.display = (
            value,
            placeholder,
            True,
        )
        self.set_focus(self._prompt)

    def on_input_changed(self, message: Input.Changed) -> None:
        if not self._asking_time:
            self._filter = message.value.strip().lower()
            self._redraw()

    def on_input_submitted(self, message: Input.Submitted) -> None:
        if self._asking_time and self.explained:
            try:
                on_view = self.explained.cycle.start or datetime.now()
                self._go(self.history.find(nearest(parse_moment(message.value), on_view)))
            except NegotopError as error:
                self._say(str(error))
                return
        self._close_prompt()

    def action_cancel(self) -> None:
        if not (self._prompt.display and self._asking_time):
            self._filter = ""
            self._redraw()
        self._close_prompt()

    def _close_prompt(self) -> None:
        self.set_focus(self._submitters)
        self._prompt.display = False

    def _say(self, text: str) -> None:
        self.notify(printable(text), markup=False)

    # Other screens

    def action_help(self) -> None:
        sections = {
            "Keys": self.BINDINGS,
            "In the list of jobs": JobsScreen.BINDINGS,
            "In a table": [*Table.BINDINGS, *Submitters.BINDINGS],
        }
        self.app.push_screen(Help(sections))

    def action_jobs(self) -> None:
        self.tickets.jobs(self.chosen.name if self.chosen else WHOLE_POOL)

    def action_own_jobs(self) -> None:
        self.tickets.own_jobs()

    def action_ask(self) -> None:
        self.tickets.prompt()

    def action_details(self) -> None:
        if self.explained and self.chosen and self.chosen.name != WHOLE_POOL:
            shown = (self.playback.position, self.explained, self.chosen)
            self.app.push_screen(Details(self.history, *shown, self._experimenter, self.tickets))
        else:
            self.action_findings()

    def on_table_opened(self) -> None:
        self.action_details()

    def action_machines(self) -> None:
        if self._experimenter or (self.explained and self.explained.cycle.capacity):
            self.app.push_screen(Machines(self))
        else:
            self._say("A log says nothing of the machines. Start with --pool to see them.")

    def action_usage(self) -> None:
        self.app.push_screen(UsageScreen(self.history))

    def action_log(self) -> None:
        if self.explained and self.chosen:
            self.app.push_screen(RawLog(self.explained, self.chosen))

    def action_evidence(self) -> None:
        if not self.explained or not self.chosen:
            return
        findings = findings_for(self.explained, self.chosen, self.history.status)
        if findings:
            self._show_evidence(self.explained, self.chosen, findings[0])
        else:
            self._say("There is no finding here to give evidence for.")

    def action_findings(self) -> None:
        if not self.explained or not self.chosen:
            return
        findings = list(self.explained.findings)
        if self.history.status.alarm:
            findings.insert(0, self.history.status.alarm)
        # The dashboard may move on to another cycle while that screen is over it.
        show_evidence = partial(self._show_evidence, self.explained, self.chosen)
        self.app.push_screen(Findings(findings, self.explained.cycle.remarks, show_evidence))

    def _show_evidence(self, explained: Explained, chosen: Standing, finding: Finding) -> None:
        self.app.push_screen(RawLog(explained, chosen, finding.evidence))

    def action_what_if(self) -> None:
        if not self._experimenter:
            self._say("What if needs the pool's state. Start with --pool, or use `negotop sim`.")
            return
        from negotop.widgets.screens.what_if import WhatIf  # with the engine, which is slow to load

        cycles = 1
        if self.history.status.mode is Mode.SIMULATED:
            cycles = min(self.playback.position + 1, 100)
        self.app.push_screen(WhatIf(self._experimenter, cycles))

    def action_copy(self) -> None:
        copy_from(self.app, self.focused)

    def action_copy_why(self) -> None:
        if self.explained and self.chosen:
            kind = "SIMULATED cycle" if self.history.status.mode is Mode.SIMULATED else "cycle"
            about = (
                f"{short(self.chosen.name)}, in the {kind} at {stamp(self.explained.cycle.start)}"
            )
            copy_text(self.app, f"{printable(about)}:\n{self._why.as_text()}")
