"""Asked for against used: as a table, as CSV, or as lines of JSON."""

import csv
import io
import json
import shlex
from collections.abc import Iterator
from typing import Any

from negotop.model.answers import ITEM
from negotop.model.names import WHOLE_POOL
from negotop.model.waste import RESOURCES, Replay, Waste, WasteRow
from negotop.output.comparison import contrast_lines
from negotop.output.layout import notes, paragraph, table
from negotop.output.shortening import foremost, left_out
from negotop.output.usage import as_cell, filled_columns
from negotop.readable import printable
from negotop.words.usage import coverage_in_words, from_to
from negotop.words.waste import legend, replay_in_words, waste_cells, waste_in_words

_OF_A_REQUEST = ("asked", "used", "unused", "measured")
# By the word in their keys: whether a figure is the whole pool's, and which it is.
_REPLAYED = {"held": (False, "used"), "wait": (False, "wait_median"), "pool": (True, "used")}


def waste_lines(waste: Waste, in_full: bool) -> Iterator[str]:
    if not waste.rows:
        yield "No job ran in that time."
        yield from notes(waste.remarks)
        return
    yield from paragraph(f"Asked for against used, {from_to(waste.since, waste.until)}")
    yield from paragraph(coverage_in_words(waste.covered))
    yield ""
    for text in waste_in_words(waste):
        yield from paragraph(text, ITEM, " " * len(ITEM))
    shown = waste.rows if in_full else telling_rows(waste)
    cells = waste_table(waste, shown)
    yield ""
    yield from table(cells, "<".ljust(len(cells[0]), ">"))
    yield from left_out(len(waste.rows) - len(shown), "submitter")
    yield ""
    yield from paragraph(legend(cells[0], cells[1:]))
    yield from notes(waste.remarks)


def waste_table(waste: Waste, shown: list[WasteRow]) -> list[list[str]]:
    """The titles, the total if there is more than one submitter, and those rows."""
    rows = [waste.total, *shown] if len(waste.rows) > 1 else shown
    return filled_columns(list(map(waste_cells, rows)))


def telling_rows(waste: Waste) -> list[WasteRow]:
    """Those that waste most of each thing."""
    return foremost(
        waste.rows,
        lambda row: row.stranded or 0,
        lambda row: row.cores.unused or 0,
        lambda row: row.memory.unused or 0,
        lambda row: row.gpus.unused or 0,
    )


def replay_lines(replay: Replay) -> Iterator[str]:
    yield ""
    yield from paragraph(f"SIMULATED. {replay_in_words(replay)}")
    if replay.comparison:
        yield ""
        yield from contrast_lines(replay.comparison, (), in_full=True)
    yield from notes(replay.remarks)
    yield ""
    yield "To run it yourself, with the same pool and history:"
    yield printable(f"  negotop sim POOL {shlex.join(replay.arguments)}")


def _record(row: WasteRow, waste: Waste, replay: Replay | None) -> dict[str, Any]:
    requests = {
        f"{resource}_{name}": getattr(getattr(row, resource), name)
        for resource in RESOURCES
        for name in _OF_A_REQUEST
    }
    record = {
        "name": row.name,
        "group": row.group,
        "since": waste.since.isoformat(timespec="seconds"),
        "until": waste.until.isoformat(timespec="seconds"),
        "covered": waste.covered,
        "runs": row.runs,
        "held": row.held,
        **requests,
        "stranded": row.stranded,
        "enough": row.enough.memory if row.enough else None,
        "exceeded_by": row.enough.exceeded_by if row.enough else None,
        **_replayed(row.name, replay),
    }
    return {
        key: round(each, 4) if isinstance(each, float) else each for key, each in record.items()
    }


def _replayed(name: str, replay: Replay | None) -> dict[str, Any]:
    """All are None, but for a submitter that asked for less in it."""
    keys = [f"{word}_{side}" for word in _REPLAYED for side in ("before", "after")]
    record: dict[str, Any] = dict.fromkeys(["since", "until", *keys])
    contrasts = (
        {row.name: row for row in replay.comparison.rows} if replay and replay.comparison else {}
    )
    if replay and name in replay.requests and name in contrasts:
        record |= {"since": replay.since.isoformat(), "until": replay.until.isoformat()}
        for word, (is_the_pools, field) in _REPLAYED.items():
            shift = contrasts[WHOLE_POOL if is_the_pools else name].shift(field)
            record |= {f"{word}_before": shift.before, f"{word}_after": shift.after}
    return {f"replay_{key}": figure for key, figure in record.items()}


def waste_json(waste: Waste, replay: Replay | None) -> str:
    records = (_record(row, waste, replay) for row in waste.rows)
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def waste_csv(waste: Waste, replay: Replay | None) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(_record(waste.total, waste, None)))
    writer.writeheader()
    for row in waste.rows:
        record = _record(row, waste, replay)
        times = [key for key in record if key.endswith(("since", "until")) and record[key]]
        record |= {key: record[key].replace("T", " ") for key in times}
        writer.writerow(record | {key: as_cell(record[key] or "") for key in ("name", "group")})
    return text.getvalue()
