"""Before and after, as text."""

from collections.abc import Iterator, Sequence

from negotop.model.comparison import Comparison, Contrast
from negotop.model.concluded import Finding
from negotop.output.layout import notes, paragraph, table
from negotop.readable import MARKS, short
from negotop.words.comparison import (
    TITLES,
    conclusions,
    extent,
    fidelity,
    figures,
    makes_a_difference,
    shown_fields,
)

_WARNINGS_SHOWN = 5


def comparison_lines(comparison: Comparison, changes: Sequence[str]) -> Iterator[str]:
    yield from paragraph(f"SIMULATED, {extent(comparison)}: before → after {', '.join(changes)}")
    if comparison.errors:
        yield from paragraph(fidelity(comparison.errors))
    yield ""
    yield from contrast_lines(comparison)
    yield from notes(comparison.remarks)


def contrast_lines(comparison: Comparison) -> Iterator[str]:
    fields = shown_fields(comparison)
    rows = [["", *(TITLES[field] for field in fields)]]
    rows += [_cells(row, fields) for row in comparison.rows]
    if comparison.until is None:
        outcomes = ["outcome", *map(_outcome, comparison.rows)]
        rows = [[*row, outcome] for row, outcome in zip(rows, outcomes, strict=True)]
    has_a_table = makes_a_difference(comparison)
    if has_a_table:
        yield from table(rows, f"<{'>' * len(fields)}<"[: len(rows[0])])
    text = " ".join(conclusions(comparison))
    if text:
        yield from [""] * has_a_table
        yield from paragraph(text)
    yield from _warnings("The change brings:", comparison.brought)
    yield from _warnings("The change ends:", comparison.ended)


def _cells(row: Contrast, fields: list[str]) -> list[str]:
    cells = (" → ".join(filter(None, figures(row, field))) for field in fields)
    return ["  " * row.depth + short(row.name), *cells]


def _outcome(row: Contrast) -> str:
    return " → ".join(dict.fromkeys([row.before[0].outcome, row.after[0].outcome]))


def _warnings(heading: str, findings: Sequence[Finding]) -> Iterator[str]:
    if findings:
        yield ""
        yield heading
    for finding in findings[:_WARNINGS_SHOWN]:
        yield from paragraph(finding.text, f"{MARKS[finding.level]} ", "  ")
    if len(findings) > _WARNINGS_SHOWN:
        yield f"And {len(findings) - _WARNINGS_SHOWN:,} more."
