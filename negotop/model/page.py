"""All that the page for a committee shows."""

from datetime import datetime

from negotop.model.changes import DatedChanges
from negotop.model.names import WHOLE_POOL
from negotop.model.record import Record
from negotop.model.usage import Usage, UsageRow
from negotop.model.waste import Replay, Waste


class Stretch(Record, frozen=True, kw_only=True):
    """The usage of one period. Each list of rows begins with the whole pool's, or is empty."""

    rows: list[UsageRow]
    steps: list[tuple[datetime, datetime, list[UsageRow]]]  # the period in parts, for a chart

    @property
    def whole(self) -> UsageRow:
        return self.rows[0]

    def row(self, name: str) -> UsageRow | None:
        return row_called(name, self.rows)


def row_called(name: str, rows: list[UsageRow]) -> UsageRow | None:
    """One with no row neither ran nor waited, if the input shows all that did. Else it is None."""
    found = next((row for row in rows if row.name == name), None)
    if found or not rows or rows[0].used is None or not rows[0].covered:
        return found
    whole = rows[0]
    return UsageRow(
        name=name,
        since=whole.since,
        until=whole.until,
        covered=whole.covered,
        used=0,
        wanted=0,
        due=0 if any(row.due is not None for row in rows) else None,
        starts=None if whole.starts is None else 0,
    )


class SeenChanges(Record, frozen=True, kw_only=True):
    dated: DatedChanges
    part: tuple[datetime, datetime] | None  # when the pool was followed, if not all the period


class Page(Record, frozen=True, kw_only=True):
    usage: Usage  # of one period, and of those whom the page is about
    is_of_the_pool: bool
    now: Stretch
    before: Stretch | None
    changes: SeenChanges | None  # None if the input could not show any
    waste: Waste | None
    replay: Replay | None

    @property
    def rows(self) -> list[UsageRow]:
        return self.usage.periods[0]

    @property
    def subjects(self) -> list[UsageRow]:
        """The whole pool, or each that was named and is in no group that was."""
        whole, *others = self.rows
        groups = {row.name for row in others if row.is_group}
        return (
            [whole] if self.is_of_the_pool else [row for row in others if row.group not in groups]
        )

    def covered_in(self, stretch: Stretch) -> float:
        """The part of that period for which the input has the subjects' figures."""
        rows = filter(None, (stretch.row(subject.name) for subject in self.subjects))
        return min((row.covered for row in rows), default=stretch.whole.covered)

    def members_of(self, subject: UsageRow) -> list[UsageRow]:
        """The groups and submitters directly in it: groups first, and then the largest."""
        group = None if subject.name == WHOLE_POOL else subject.name
        members = [row for row in self.rows[1:] if row.group == group]
        return sorted(
            members, key=lambda row: (not row.is_group, -max(row.used or 0, row.due or 0))
        )
