"""What the screens of a ticket have in common: jobs, an answer, and the machines in the way."""

from typing import TYPE_CHECKING

from textual.binding import Binding

from negotop.pipeline.desk import Case
from negotop.widgets.screens.overlay import Overlay, copy_text

if TYPE_CHECKING:
    from negotop.widgets.tickets import Tickets


# They go last among a screen's own, since the footer shows them in that order.
TICKET_KEYS = [
    Binding("y", "copy_all", "copy", tooltip="copy the answer or the list, to paste in a ticket"),
    Binding("colon", "ask", "ask", tooltip="ask about another name, at the same moment"),
    Binding("r", "refresh", "newest", tooltip="ask again, about the newest cycle"),
]


class TicketScreen(Overlay):
    BINDINGS = [Binding("c", "copy", show=False)]

    def __init__(self, tickets: "Tickets", case: Case) -> None:
        super().__init__()
        self.tickets = tickets
        self.case = case

    def as_text(self) -> str:
        """Fit to paste. It is empty until there is something to show."""
        raise NotImplementedError

    def action_copy_all(self) -> None:
        text = self.as_text()
        if text:
            copy_text(self.app, text)

    def action_refresh(self) -> None:
        self.case = self.tickets.newest_case()
        self.fill()

    def action_ask(self) -> None:
        self.tickets.prompt(self.case)
