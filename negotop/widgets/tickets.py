"""Opens the screens of a ticket. One that is opened from another is about the same moment."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from negotop.model.concluded import Explained
from negotop.pipeline.desk import Case, Desk
from negotop.readable import host, short, user
from negotop.widgets.screens.answer import AnswerScreen
from negotop.widgets.screens.ask import Ask
from negotop.widgets.screens.in_the_way import InTheWay
from negotop.widgets.screens.jobs import Jobs
from negotop.widgets.screens.own_jobs import OwnJobs

if TYPE_CHECKING:
    from negotop.widgets.screens.dashboard import Dashboard


class Tickets:
    def __init__(self, dashboard: "Dashboard", desk: Desk) -> None:
        self._dashboard = dashboard
        self._desk = desk

    def case_on_view(self) -> Case:
        return self._desk.open(self._dashboard.view)

    def newest_case(self) -> Case:
        self._dashboard.catch_up()
        return self.case_on_view()

    def jobs(self, whose: str, case: Case | None = None) -> None:
        self._dashboard.app.push_screen(Jobs(self, case or self.case_on_view(), whose))

    def own_jobs(self) -> None:
        self._dashboard.app.push_screen(OwnJobs(self, self.newest_case()))

    def answer(self, name: str, case: Case | None = None) -> None:
        self._dashboard.app.push_screen(AnswerScreen(self, case or self.case_on_view(), name))

    def machines(self, job: str, case: Case) -> None:
        self._dashboard.app.push_screen(InTheWay(self, case, job))

    def prompt(self, case: Case | None = None) -> None:
        """Cycles may go by while the name is typed. It is about the one that was on view."""
        on_view = case or self.case_on_view()

        def answer(name: str | None) -> None:
            if name:
                self.answer(name, on_view)

        explained = self._dashboard.explained
        self._dashboard.app.push_screen(
            Ask(list(_names_in(explained)) if explained else []), answer
        )


def _names_in(explained: Explained) -> Iterator[str]:
    capacity = explained.cycle.capacity
    yield from (user(each.name) for each in explained.submitters)
    yield from (short(each.name) for each in explained.standings)
    yield from (host(each.name) for each in (capacity.machines if capacity else ()))
