"""The sentences, charts and tables of each section of the page. The template lays them out."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from negotop.model.changes import ChangeKind
from negotop.model.comparison import Comparison
from negotop.model.names import WHOLE_POOL
from negotop.model.page import Page, Stretch
from negotop.model.usage import HOUR, UsageRow
from negotop.model.waste import Waste
from negotop.output import usage, waste
from negotop.output.page.charts import Bar, TimeChart, time_chart, to_scale
from negotop.readable import UNKNOWN, number, roughly, short, span, stamp
from negotop.words import comparison
from negotop.words import page as words
from negotop.words.changes import change_lines
from negotop.words.usage import telling_idle
from negotop.words.waste import legend, waste_cells

Table = list[list[str]]  # the titles first
_MOST_MEMBERS = 6  # that get a chart
_MOST_SHORT = 4  # whose shortfall is explained, besides those named
_MOST_CAUSES = 5
_MOST_CHANGES = 20
_TOLD_ELSEWHERE = ("used / due", "below due")  # columns of the terminal's table


class Figure(NamedTuple):
    title: str
    value: str
    detail: str


class Plot(NamedTuple):
    title: str
    caption: str
    chart: TimeChart
    is_of_the_pool: bool


class Bars(NamedTuple):
    caption: str
    bars: list[Bar]


class Shortened(NamedTuple):
    telling: Table
    whole: Table


class Event(NamedTuple):
    moment: datetime
    mark: str
    sentences: list[str]

    @property
    def time(self) -> str:
        return stamp(self.moment)


def figures(row: UsageRow) -> list[Figure]:
    """The few that head the page."""
    is_the_pool = row.name == WHOLE_POOL
    against = row.offered if is_the_pool else row.due
    return [
        Figure("Used", roughly(row.used), "core-hours"),
        Figure("Available" if is_the_pool else "Due", roughly(against), "core-hours"),
        Figure("Busy" if is_the_pool else "Got", _part(row.used, against), "of that"),
        Figure("Median wait", span(row.wait_median), "to start"),
    ]


def _part(amount: float | None, whole: float | None) -> str:
    return f"{amount / whole:.0%}" if amount is not None and whole else UNKNOWN


def _members(page: Page) -> list[UsageRow]:
    """A lone member would only repeat its group."""
    members = [page.members_of(subject) for subject in page.subjects]
    return [row for own in members if len(own) > 1 for row in own][:_MOST_MEMBERS]


def plots(page: Page) -> list[Plot]:
    marks = [(event.moment, event.mark) for event in events(page)[0]]
    subjects = [row for row in page.subjects if row.used is not None]
    return [_plot(row, page.now, page.before, marks) for row in subjects]


def small_plots(page: Page) -> list[Plot]:
    marks = [(event.moment, "") for event in events(page)[0]]
    return [_plot(row, page.now, None, marks) for row in _members(page) if row.used is not None]


def _plot(
    row: UsageRow, now: Stretch, before: Stretch | None, marks: Sequence[tuple[datetime, str]]
) -> Plot:
    caption = f"{_part(row.used, row.due)} of its due" if row.due else ""
    chart = time_chart(row.name, now, before, marks)
    return Plot(words.title_of(row), caption, chart, row.name == WHOLE_POOL)


def usage_tables(page: Page) -> Shortened:
    return Shortened(*(_usage_table(rows) for rows in (usage.telling_rows(page.rows), page.rows)))


def _usage_table(rows: list[UsageRow]) -> Table:
    whole = rows[0]
    cells = usage.usage_table(rows if whole.used is not None else rows[1:], whole.mean("offered"))
    kept = [place for place, title in enumerate(cells[0]) if title not in _TOLD_ELSEWHERE]
    return [[row[place] for place in kept] for row in cells]


def against_before(page: Page, before: Stretch) -> Table:
    rows = []
    for row in (*page.subjects, *_members(page)):
        earlier = before.row(row.name)
        then = _compared(earlier) if earlier else {}
        cells = {"": short(row.name)}
        for title, now in _compared(row).items():
            pair = (then.get(title, UNKNOWN), now)
            cells[title] = "" if pair == (UNKNOWN, UNKNOWN) else " → ".join(pair)
        rows.append(cells)
    return usage.filled_columns(rows)


def _compared(row: UsageRow) -> dict[str, str]:
    return {
        "mean cores": roughly(row.mean("used")),
        "core-hours": roughly(row.used),
        "of its due": UNKNOWN if row.name == WHOLE_POOL else _part(row.used, row.due),
        "starts": number(row.starts),
        "median wait": span(row.wait_median),
    }


def wait_bars(page: Page) -> list[Bar]:
    rows = {row.name: row for row in (*page.subjects, *_members(page), page.now.whole)}
    bars = [
        Bar(
            short(name),
            "",
            f"{span(row.wait_median)} · {span(row.wait_90)}",
            row.wait_median,
            row.wait_90 or 0,
        )
        for name, row in rows.items()
        if row.wait_median is not None
    ]
    return to_scale(bars)


def shortfalls(page: Page) -> Iterator[Bars]:
    """Of those named, and then those who lacked most. A full bar is all the time."""
    subjects = [] if page.is_of_the_pool else page.subjects
    others = [row for row in page.rows[1:] if row.short and row not in subjects]
    others.sort(key=lambda row: (not row.is_group, (row.used or 0) - (row.due or 0)))
    if not subjects and not others:
        yield Bars(words.no_shortfall(page.rows), [])
    for row in (*subjects, *others[:_MOST_SHORT]):
        causes = list((row.short or {}).items())
        bars = [
            Bar(cause.label, words.cause_in_words(cause), span(hours * HOUR), hours)
            for cause, hours in causes[:_MOST_CAUSES]
        ]
        rest = sum(hours for _, hours in causes[_MOST_CAUSES:])
        if rest:
            bars.append(Bar("other causes", "", span(rest * HOUR), rest))
        yield Bars(words.shortfall(row), to_scale(bars, row.hours * row.covered))


def idle_bars(whole: UsageRow) -> list[Bar]:
    idle = telling_idle(whole)
    return to_scale(
        [
            Bar(cause.label, words.IDLE_BECAUSE[cause], roughly(hours), hours)
            for cause, hours in idle.items()
        ]
    )


def events(page: Page) -> tuple[list[Event], int]:
    """The latest changes of policy and of machines, and how many earlier ones there were."""
    told = []
    for moment, changes in page.changes.dated if page.changes else ():
        sentences = list(
            change_lines(each for each in changes if each.kind is not ChangeKind.DAEMON)
        )
        if moment and sentences:
            told.append((moment, sentences))
    latest = enumerate(told[-_MOST_CHANGES:], 1)
    shown = [Event(moment, str(place), sentences) for place, (moment, sentences) in latest]
    return shown, len(told) - len(shown)


def memory_bars(wasted: Waste) -> list[Bar]:
    bars = [
        Bar(short(row.name), "", waste_cells(row)["memory"], row.memory.used, row.memory.asked or 0)
        for row in sorted(wasted.rows, key=lambda row: -(row.memory.unused or 0))
        if row.memory.used is not None
    ]
    return to_scale(bars[:_MOST_MEMBERS])


def waste_tables(wasted: Waste) -> tuple[Shortened, str]:
    """With their legend."""
    telling = waste.waste_table(wasted, waste.telling_rows(wasted))
    whole = waste.waste_table(wasted, wasted.rows)
    return Shortened(telling, whole), legend(whole[0], whole[1:])


def replay_table(runs: Comparison) -> Table:
    """Empty if the change makes no difference."""
    if not comparison.makes_a_difference(runs):
        return []
    fields = comparison.shown_fields(runs)
    table = [["", *(comparison.TITLES[field] for field in fields)]]
    for row in runs.rows:
        cells = (" → ".join(filter(None, comparison.figures(row, field))) for field in fields)
        table.append([short(row.name), *cells])
    return table
