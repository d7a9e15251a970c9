"""Who got what: as a table with bars, as CSV, or as lines of JSON."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from negotop.model.usage import Usage, UsageRow
from negotop.output.layout import notes, paragraph, table
from negotop.readable import UNKNOWN, number, printable, roughly, short, span
from negotop.words.usage import shortfall_in_words

_FIGURES = ("used", "due", "wanted", "starts", "wait_median", "wait_90", "evicted", "lost")
_BAR = 10
_WHOLE = 0.95  # a period that is covered this far needs no word


def usage_lines(usage: Usage) -> Iterator[str]:
    opening = "SIMULATED: core-hours" if usage.simulated else "Core-hours"
    filled = [rows for rows in usage.periods if rows]
    if not filled:
        yield "No job ran or waited in that time."
    for place, rows in enumerate(filled):
        if place:
            yield ""
        since, until = rows[0].since, rows[0].until
        end = f"{until:%H:%M}" if until.date() == since.date() else f"{until:%Y-%m-%d %H:%M}"
        size = f", on {number(usage.size)} cores" if usage.size and not place else ""
        yield from paragraph(f"{opening} from {since:%Y-%m-%d %H:%M} to {end}{size}{_gap(rows)}")
        yield ""
        yield from _table(rows, usage.size)
    yield from notes(usage.remarks)


def _gap(rows: list[UsageRow]) -> str:
    covered = max(row.covered for row in rows)
    part = f"{covered:.0%}" if covered >= 0.01 else "under 1%"
    return f". The input covers only {part} of that time." if covered < _WHOLE else ""


def _table(rows: list[UsageRow], size: float | None) -> Iterator[str]:
    covered = max(row.covered for row in rows)
    cells = [_cells(row, size, covered) for row in rows]
    titles = [title for title in cells[0] if any(row[title] not in ("", UNKNOWN) for row in cells)]
    sides = "".join("<" if title in ("", "used / due", "below due") else ">" for title in titles)
    return table([titles, *([row[title] for title in titles] for row in cells)], sides)


def _cells(row: UsageRow, size: float | None, covered: float) -> dict[str, str]:
    mean = row.mean("used")
    is_partial = row.covered < covered * _WHOLE
    return {
        "": "  " * row.depth + short(row.name),
        "used": roughly(row.used),
        "of pool": f"{mean / size:.0%}" if size and mean is not None else UNKNOWN,
        "due": roughly(row.due),
        "used / due": _bar(row.used, row.due),
        "wanted": roughly(row.wanted),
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


def _record(row: UsageRow, simulated: bool) -> dict[str, Any]:
    short = row.short and {cause: round(hours, 4) for cause, hours in row.short.items()}
    figures = {name: getattr(row, name) for name in _FIGURES}
    return {
        "name": row.name,
        "is_group": row.is_group,
        "group": row.group,
        "since": row.since.isoformat(timespec="seconds"),
        "until": row.until.isoformat(timespec="seconds"),
        **{name: value and round(value, 4) for name, value in figures.items()},
        "short": short,
        "covered": round(row.covered, 4),
        "simulated": simulated,
    }


def usage_json(usage: Usage) -> Iterator[str]:
    for rows in usage.periods:
        yield from (
            json.dumps(_record(row, usage.simulated), separators=(",", ":")) for row in rows
        )


def usage_csv(usage: Usage) -> str:
    """With a column of hours for each cause in `short`. Unknown is an empty cell."""
    rows = [row for rows in usage.periods for row in rows]
    causes = sorted({cause for row in rows for cause in row.short or ()})
    titles = [
        "name",
        "is_group",
        "group",
        "since",
        "until",
        *_FIGURES,
        "short",
        "covered",
        "simulated",
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, [*titles, *(f"short_{cause}" for cause in causes)])
    writer.writeheader()
    for row in rows:
        record = _record(row, usage.simulated)
        hours = record["short"]
        record |= {name: record[name].replace("T", " ") for name in ("since", "until")}
        record |= {name: _as_text(record[name] or "") for name in ("name", "group")}
        if hours is not None:
            record["short"] = round(sum(hours.values()), 4)
            record |= {f"short_{cause}": hours.get(cause, 0) for cause in causes}
        writer.writerow(record)
    return text.getvalue()


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that begins like a formula, also after a ; in some locales."""
    text = printable(name)
    for sign in "=+-@":
        text = text.replace(f";{sign}", f";'{sign}")
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text
