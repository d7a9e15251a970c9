"""Paragraphs and tables for a terminal or a ticket."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime

from negotop.model.answers import ITEM
from negotop.readable import printable, span, stamp

_WIDTH = 100  # columns, at most
_OLD = 120  # seconds
_is_unwrapped = ContextVar("is_unwrapped", default=False)


def paragraph(text: str, first: str = "", rest: str = "") -> Iterator[str]:
    yield from textwrap.wrap(
        printable(text),
        _width(),
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def paragraph_or_item(text: str) -> Iterator[str]:
    indent = len(ITEM) if text.startswith(ITEM) else 0
    return paragraph(text, rest=" " * indent)


@contextmanager
def unwrapped() -> Iterator[None]:
    """For a screen that wraps by itself: in this thread, each paragraph is one line."""
    before = _is_unwrapped.set(True)
    try:
        yield
    finally:
        _is_unwrapped.reset(before)


def _width() -> int:
    if _is_unwrapped.get():
        return sys.maxsize
    if not sys.stdout.isatty():
        return _WIDTH
    return min(_WIDTH, shutil.get_terminal_size(fallback=(_WIDTH, 0)).columns)


def table(rows: Sequence[Sequence[str]], alignment: str) -> Iterator[str]:
    """`alignment` has a < or a > for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(len(row[n]) for row in cells) for n in range(len(alignment))]
    for row in cells:
        yield "  ".join(
            f"{cell:{side}{width}}"
            for cell, side, width in zip(row, alignment, widths, strict=True)
        ).rstrip()


def notes(remarks: Sequence[str]) -> Iterator[str]:
    if remarks:
        yield ""
    for remark in remarks:
        yield from paragraph(remark, "Note: ", "      ")


def as_of(moment: datetime | None, now: datetime) -> str:
    """Old data shows its age."""
    age = (now - moment).total_seconds() if moment and moment.year > 1 else 0
    return f"{stamp(moment)}, {span(age)} ago" if age > _OLD else stamp(moment)
