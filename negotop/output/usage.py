"""Who got what: as a table with bars, as CSV, or as lines of JSON."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from negotop.model.names import WHOLE_POOL
from negotop.model.usage import WHOLE, DueBy, Usage, UsageRow
from negotop.output.layout import notes, paragraph, table
from negotop.output.shortening import foremost, left_out
from negotop.readable import UNKNOWN, number, printable, roughly, short, span
from negotop.words.usage import (
    coverage_in_words,
    from_to,
    pool_use_in_words,
    shortfall_in_words,
)

_FIGURES = ("used", "due", "wanted", "starts", "wait_median", "wait_90", "evicted", "lost")
_OF_THE_POOL = ("offered", "used", "gpu_hours_offered", "gpu_hours")
_BAR = 10


def usage_lines(usage: Usage, in_full: bool) -> Iterator[str]:
    opening = "SIMULATED: core-hours" if usage.simulated else "Core-hours"
    filled = [rows for rows in usage.periods if len(rows) > 1]
    if not filled:
        yield "No job ran or waited in that time."
    for place, rows in enumerate(filled):
        if place:
            yield ""
        whole = rows[0]
        cores = whole.mean("offered")
        size = f", on {number(round(cores))} cores" if cores else ""
        yield from paragraph(f"{opening} {from_to(whole.since, whole.until)}{size}{_gap(rows)}")
        yield ""
        shown = rows if in_full else telling_rows(rows)
        yield from _table(shown if whole.used is not None else shown[1:], cores)
        yield from left_out(len(rows) - len(shown), "submitter")
        if whole.idle is not None:
            yield ""
            yield from paragraph(pool_use_in_words(whole))
    yield from notes(usage.remarks)


def telling_rows(rows: Sequence[UsageRow]) -> list[UsageRow]:
    """Every group, and the submitters who used most or fell furthest below their due."""
    submitters = foremost(
        [row for row in rows if not row.is_group],
        lambda row: row.used or 0,
        lambda row: (row.due or 0) - (row.used or 0),
    )
    names = {row.name for row in submitters}
    return [row for row in rows if row.is_group or row.name in names]


def _gap(rows: list[UsageRow]) -> str:
    text = coverage_in_words(max(row.covered for row in rows))
    return text and f". {text}"


def _table(rows: list[UsageRow], size: float | None) -> Iterator[str]:
    cells = usage_table(rows, size)
    sides = "".join("<" if title in ("", "used / due", "below due") else ">" for title in cells[0])
    return table(cells, sides)


def usage_table(rows: Sequence[UsageRow], size: float | None) -> list[list[str]]:
    """The titles, and the cells of each row. `size` is the pool's mean cores."""
    covered = max(row.covered for row in rows)
    due = "due (by today's)" if any(row.due_by is DueBy.TODAY for row in rows) else "due"
    return filled_columns([_cells(row, size, covered, due) for row in rows])


def filled_columns(rows: Sequence[Mapping[str, str]]) -> list[list[str]]:
    """The titles and then the rows, without the columns in which nothing is known."""
    titles = [title for title in rows[0] if any(row[title] not in ("", UNKNOWN) for row in rows)]
    return [titles, *([row[title] for title in titles] for row in rows)]


def _cells(row: UsageRow, size: float | None, covered: float, due: str) -> dict[str, str]:
    mean = row.mean("used")
    is_partial = row.covered < covered * WHOLE
    return {
        "": "  " * row.depth + short(row.name),
        "used": roughly(row.used),
        "of pool": f"{mean / size:.0%}" if size and mean is not None else UNKNOWN,
        due: "" if row.name == WHOLE_POOL else roughly(row.due),
        "used / due": _bar(row.used, row.due),
        "wanted": roughly(row.wanted),
        "GPU-hours": roughly(row.gpu_hours) if row.gpu_hours else "",
        "starts": number(row.starts),
        "wait": span(row.wait_median),
        "90% wait": span(row.wait_90),
        "evicted": number(row.evicted) if row.evicted else "",
        "lost": roughly(row.lost) if row.lost else "",
        "covered": f"{row.covered:.0%}" if is_partial else "",
        "below due": shortfall_in_words(row),
    }


def _bar(used: float | None, due: float | None) -> str:
    """Full at what was due, with a + beyond it."""
    if used is None or due is None:
        return ""
    part = used / due if due else float(used > 0)
    filled = "█" * round(min(1, part) * _BAR)
    return filled.ljust(_BAR, "░") + "+" * (used > due * 1.05)


def _records(usage: Usage) -> Iterator[dict[str, Any]]:
    """The whole pool is a part of each, since programs add the rows up."""
    for whole, *rows in filter(None, usage.periods):
        pool = _figures(whole, _OF_THE_POOL) | {"idle": _rounded(whole.idle)}
        for row in rows:
            yield {
                "name": row.name,
                "is_group": row.is_group,
                "group": row.group,
                "since": row.since.isoformat(timespec="seconds"),
                "until": row.until.isoformat(timespec="seconds"),
                **_figures(row, _FIGURES),
                "short": _rounded(row.short),
                "covered": round(row.covered, 4),
                "simulated": usage.simulated,
                **_figures(row, ["gpu_hours"]),
                "due_by": row.due_by,
                "pool": pool,
            }


def _figures(row: UsageRow, names: Iterable[str]) -> dict[str, Any]:
    figures = {name: getattr(row, name) for name in names}
    return {name: value and round(value, 4) for name, value in figures.items()}


def _rounded(amounts: Mapping[Any, float] | None) -> dict[str, float] | None:
    return None if amounts is None else {key: round(each, 4) for key, each in amounts.items()}


def usage_json(usage: Usage) -> Iterator[str]:
    return (json.dumps(record, separators=(",", ":")) for record in _records(usage))


def usage_csv(usage: Usage) -> str:
    """With a column for each cause in `short`, and in the pool's `idle`. Unknown is blank."""
    records = list(_records(usage))
    causes = sorted({cause for record in records for cause in record["short"] or ()})
    idle = sorted({cause for record in records for cause in record["pool"]["idle"] or ()})
    titles = [
        *(
            "name",
            "is_group",
            "group",
            "since",
            "until",
            *_FIGURES,
            "short",
            "covered",
            "simulated",
        ),
        *(f"short_{cause}" for cause in causes),
        *("gpu_hours", "due_by"),
        *(f"pool_{name}" for name in (*_OF_THE_POOL, "idle")),
        *(f"pool_idle_{cause}" for cause in idle),
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, titles)
    writer.writeheader()
    for record in records:
        pool = record.pop("pool")
        record |= {name: record[name].replace("T", " ") for name in ("since", "until")}
        record |= {name: as_cell(record[name] or "") for name in ("name", "group")}
        record |= {f"pool_{name}": pool[name] for name in _OF_THE_POOL}
        record |= _by_cause("short", record["short"], causes)
        record |= _by_cause("pool_idle", pool["idle"], idle)
        writer.writerow(record)
    return text.getvalue()


def _by_cause(title: str, amounts: dict[str, float] | None, causes: list[str]) -> dict[str, float]:
    """The total, and each part of it."""
    if amounts is None:
        return {}
    parts = {f"{title}_{cause}": amounts.get(cause, 0) for cause in causes}
    return {title: round(sum(amounts.values()), 4), **parts}


def as_cell(name: str) -> str:
    """A spreadsheet would run a cell that begins like a formula, also after a ; in some locales."""
    text = printable(name)
    for sign in "=+-@":
        text = text.replace(f";{sign}", f";'{sign}")
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text
