"""The jobs of a submitter, a group or the whole pool, by cluster and cause."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Footer

from negotop.model.causes import Cause, by_weight
from negotop.model.names import WHOLE_POOL
from negotop.model.tickets import JobList, JobSet
from negotop.pipeline.desk import Case
from negotop.readable import number, printable, short
from negotop.widgets.errands import Errands, failure, under_way
from negotop.widgets.job_columns import job_columns
from negotop.widgets.prose import Paragraph, Prose
from negotop.widgets.screens.ticket import TICKET_KEYS, TicketScreen
from negotop.widgets.table import Table
from negotop.words.outcomes import some_jobs

if TYPE_CHECKING:
    from negotop.widgets.tickets import Tickets


def _totals(sets: Sequence[JobSet]) -> str:
    jobs: Counter[Cause] = Counter()
    for each in sets:
        jobs[each.cause] += each.jobs
    parts = ", ".join(f"{number(jobs[cause])} {cause.label}" for cause in by_weight(jobs))
    opening = "In all" if all(each.is_exact for each in sets) else "In all, at least"
    return f"{opening}: {parts}."


class JobsScreen(TicketScreen):
    """The table, and where its rows lead."""

    AUTO_FOCUS = "#jobs"
    BINDINGS = [
        Binding("enter", "why", "why and when", tooltip="why and when, for the row's first job"),
        Binding("C", "cluster", "cluster", tooltip="the same for its whole cluster or DAG"),
        Binding("m", "machines", "machines", tooltip="the machines in the job's way"),
        *TICKET_KEYS,
    ]

    def __init__(self, tickets: "Tickets", case: Case, whose: str, title: str) -> None:
        super().__init__(tickets, case)
        self.jobs: JobList | None = None
        self.table = Table[JobSet](
            [], key=lambda each: (each.submitter, each.schedd, each.cluster, each.cause), id="jobs"
        )
        self._whose = whose
        self._title = title
        self._errands = Errands(self, self._show_progress, self.show_failure)

    def fill(self) -> None:
        self.jobs = None
        self.table.add_class("-driver")
        self.table.set_title(self._title)
        self._errands.begin(partial(self.case.jobs, self._whose), self.show_list)

    def on_unmount(self) -> None:
        self._errands.abandon()

    def _show_progress(self, text: str) -> None:
        self.table.show([], under_way(text).text)

    def show_failure(self, text: str) -> None:
        raise NotImplementedError

    def show_list(self, jobs: JobList) -> None:
        self.jobs = jobs
        self.table.set_title(f"{self._title} · {jobs.moment}")
        self.table.show(jobs.sets, "None.", job_columns(jobs.sets))
        self.post_message(Table.Moved())

    def on_table_moved(self) -> None:
        self.refresh_bindings()

    def as_text(self) -> str:
        if not self.jobs:
            return ""
        heading = printable(f"{self._title}, in {self.jobs.moment}:")
        return "\n".join([heading, *map(printable, self.jobs.caveats), self.table.as_text()])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        chosen = self.table.current
        if action == "cluster":
            return bool(chosen and chosen.cluster)
        if action == "machines":
            return bool(chosen and chosen.cluster and chosen.wants_a_match)
        return bool(chosen) if action == "why" else True

    def action_why(self) -> None:
        if self.table.current:
            self.tickets.answer(self.table.current.name, self.case)

    def on_table_opened(self) -> None:
        self.action_why()

    def action_cluster(self) -> None:
        if self.table.current and self.table.current.cluster_name:
            self.tickets.answer(self.table.current.cluster_name, self.case)

    def action_machines(self) -> None:
        if self.table.current:
            self.tickets.machines(self.table.current.name, self.case)


class Jobs(JobsScreen):
    def __init__(self, tickets: "Tickets", case: Case, whose: str) -> None:
        title = "All jobs" if whose == WHOLE_POOL else f"Jobs of {short(whose)}"
        super().__init__(tickets, case, whose, title)
        self._summary = Prose(id="summary")

    def compose(self) -> ComposeResult:
        self._summary.set_title("Why")
        yield self.table
        yield self._summary
        yield Footer(compact=True)

    def show_failure(self, text: str) -> None:
        self.table.show([])
        self._summary.show([failure(text)])

    def on_table_moved(self) -> None:
        if self.jobs:
            self._summary.show(list(_summary(self.table.current, self.jobs)))


def _summary(chosen: JobSet | None, jobs: JobList) -> Iterator[Paragraph]:
    if chosen:
        yield Paragraph(f"{some_jobs(chosen.jobs, chosen.job)}: {chosen.cause.summary}.")
    yield from (Paragraph(text, "warning") for text in jobs.caveats)
    if chosen:
        yield Paragraph(_totals(jobs.sets), "dim")
