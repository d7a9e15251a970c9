"""The answer about one job, cluster, submitter, group or machine."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer

from negotop.pipeline.desk import Case
from negotop.readable import short
from negotop.widgets.answer_panes import AnswerPanes
from negotop.widgets.screens.ticket import TICKET_KEYS, TicketScreen

if TYPE_CHECKING:
    from negotop.widgets.tickets import Tickets


class AnswerScreen(TicketScreen):
    AUTO_FOCUS = "#answer"
    BINDINGS = [
        Binding("m", "machines", "machines in its way"),
        Binding("J", "jobs", "jobs"),
        *TICKET_KEYS,
    ]

    def __init__(self, tickets: "Tickets", case: Case, name: str) -> None:
        super().__init__(tickets, case)
        self._asked = name
        self._panes = AnswerPanes()

    def compose(self) -> ComposeResult:
        yield self._panes
        yield Footer(compact=True)

    def fill(self) -> None:
        self._panes.ask(self.case, self._asked, f"Why: {short(self._asked)}")

    def as_text(self) -> str:
        return self._panes.as_text()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        reply = self._panes.reply
        if action == "machines":
            return bool(reply and reply.job)
        return bool(reply and reply.crowd) if action == "jobs" else True

    def action_machines(self) -> None:
        reply = self._panes.reply
        if reply and reply.job:
            self.tickets.machines(reply.job, self.case)

    def action_jobs(self) -> None:
        reply = self._panes.reply
        if reply and reply.crowd:
            self.tickets.jobs(reply.crowd, self.case)
