"""What the dashboard can ask about jobs and machines. `commands/desk.py` answers."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from negotop.model.concluded import Explained
from negotop.model.tickets import JobList, MachineList, Outlook, Reply

Tell = Callable[[str], object]  # is told what is being done, and may raise to stop it


class View(NamedTuple):
    """The cycle on the screen."""

    position: int
    explained: Explained | None  # None before the first cycle
    is_the_newest: bool


class Case(Protocol):
    """Questions about one moment. Each may take long, and may raise NegotopError."""

    def jobs(self, name: str, tell: Tell) -> JobList:
        """Of a submitter, a group, the whole pool, or the caller."""

    def why(self, name: str, tell: Tell) -> Reply: ...

    def when(self, reply: Reply, tell: Tell) -> Outlook: ...

    def machines(self, job: str, tell: Tell) -> MachineList: ...


class Desk(Protocol):
    def open(self, view: View) -> Case:
        """At once: nothing is read until a question is put."""
