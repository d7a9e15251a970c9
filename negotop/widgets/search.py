"""What the what-if screen shows of a search for a setting."""

from collections.abc import Iterator
from functools import partial

from negotop.model.search import Attempt, Search
from negotop.widgets.canvas import Ink
from negotop.widgets.prose import Paragraph
from negotop.widgets.table import Column
from negotop.words.search import Cell, columns, steps, verdict


def attempt_columns(search: Search) -> Iterator[Column[Attempt]]:
    for place, (title, cell) in enumerate(columns(search).items()):
        width = 1 + max(len(title), *(len(cell(each)) for each in search.attempts))
        inked = partial(_inked, cell, search)
        yield Column(title, width, inked, right=place > 0, grow=4, spare=max(0, place - 3))


def _inked(cell: Cell, search: Search, attempt: Attempt) -> Ink:
    if attempt is search.best:
        return Ink(cell(attempt), "good")
    return Ink(cell(attempt), "dim" if attempt.meets is False else "")


def findings_of(search: Search) -> Iterator[Paragraph]:
    yield Paragraph(" ".join(verdict(search)))
    yield from map(Paragraph, search.hindrance)
    if search.needs_a_change:
        yield Paragraph(" ".join(steps(search)), "accent")
