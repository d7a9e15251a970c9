"""The outcome of `sim --try`: as text, or as lines of JSON."""

import json
from collections.abc import Iterator

from negotop.model.search import Search
from negotop.output.comparison import contrast_lines
from negotop.output.layout import notes, paragraph, paragraph_or_item, table
from negotop.readable import printable
from negotop.words.comparison import extent, fidelity
from negotop.words.search import columns, steps, verdict


def search_lines(search: Search, in_full: bool) -> Iterator[str]:
    comparison = search.comparison
    given = f", with {', '.join(search.given)}" if search.given else ""
    yield from paragraph(f"SIMULATED, {extent(comparison)}: values of {search.setting}{given}")
    if comparison.errors:
        yield from paragraph(fidelity(comparison.errors))
    if search.aim:
        yield from paragraph(f"The aim: {search.aim.in_words}.")
    yield ""
    cells = columns(search)
    rows = [[cell(each) for cell in cells.values()] for each in search.attempts]
    yield from table([list(cells), *rows], "<".ljust(len(cells), ">"))
    yield ""
    yield from paragraph(" ".join(verdict(search)))
    for text in search.hindrance:
        yield from paragraph_or_item(text)
    if search.needs_a_change:
        yield from ("", "Who would gain, and who would pay:", "")
        asked = [search.setting, *search.given, search.aim.name if search.aim else ""]
        yield from contrast_lines(comparison, asked, in_full)
        yield ""
        yield from _step_lines(search)
    yield from notes(comparison.remarks)


def _step_lines(search: Search) -> Iterator[str]:
    is_to_copy = False
    for step in steps(search):
        if is_to_copy:
            yield printable(step)
        else:
            yield from paragraph(step)
        is_to_copy = is_to_copy or step.endswith(":")


def search_json(search: Search) -> Iterator[str]:
    for attempt in (each for each in search.attempts if each.is_in_range):
        value = attempt.value or 0
        record = {
            "value": int(value) if value == int(value) else value,
            "figure": attempt.figure,
            "low": min(attempt.figures, default=None),
            "high": max(attempt.figures, default=None),
            "meets": attempt.meets,
            "best": attempt is search.best,
            "today": attempt.is_today,
            "running": attempt.running,
        }
        yield json.dumps(record, separators=(",", ":"))
