"""Before and after, as text."""

import re
from collections.abc import Iterator, Sequence

from negotop.model.comparison import Comparison, Contrast
from negotop.model.concluded import Finding
from negotop.output.layout import notes, paragraph, table
from negotop.output.shortening import foremost, left_out
from negotop.readable import MARKS, short
from negotop.words.comparison import (
    TITLES,
    conclusions,
    extent,
    fidelity,
    figures,
    makes_a_difference,
    moves,
    shown_fields,
)

_WARNINGS_SHOWN = 5


def comparison_lines(
    comparison: Comparison, changes: Sequence[str], in_full: bool
) -> Iterator[str]:
    yield from paragraph(f"SIMULATED, {extent(comparison)}: before → after {', '.join(changes)}")
    if comparison.errors:
        yield from paragraph(fidelity(comparison.errors))
    yield ""
    yield from contrast_lines(comparison, changes, in_full)
    yield from notes(comparison.remarks)


def contrast_lines(comparison: Comparison, asked: Sequence[str], in_full: bool) -> Iterator[str]:
    """`asked` is what the user wrote. Whoever is named there keeps a row."""
    fields = shown_fields(comparison)
    shown = comparison.rows if in_full else _telling_rows(comparison, asked)
    rows = [["", *(TITLES[field] for field in fields)]]
    rows += [_cells(row, fields) for row in shown]
    if comparison.until is None:
        outcomes = ["outcome", *map(_outcome, shown)]
        rows = [[*row, outcome] for row, outcome in zip(rows, outcomes, strict=True)]
    has_a_table = makes_a_difference(comparison)
    if has_a_table:
        yield from table(rows, f"<{'>' * len(fields)}<"[: len(rows[0])])
        yield from _the_rest(comparison, shown)
    text = " ".join(conclusions(comparison))
    if text:
        yield from [""] * has_a_table
        yield from paragraph(text)
    yield from _warnings("The change brings:", comparison.brought)
    yield from _warnings("The change ends:", comparison.ended)


def _telling_rows(comparison: Comparison, asked: Sequence[str]) -> list[Contrast]:
    """Those that are named or move most, under the groups that they are in."""
    words = re.findall(r"[\w.-]+", " ".join(asked).lower())

    def weight(row: Contrast) -> tuple[bool, bool, float]:
        own_name = short(row.name).lower().rpartition(".")[2]
        before, after, _ = row.shift("usage" if comparison.until is None else "used")
        is_named = any(word.endswith(own_name) for word in words)
        return is_named, moves(comparison, row), abs((after or 0) - (before or 0))

    whole_pool, *others = comparison.rows
    chosen = [
        *foremost([row for row in others if row.is_group], weight),
        *foremost([row for row in others if not row.is_group], weight),
    ]
    return [whole_pool, *_with_their_groups(others, {row.name for row in chosen})]


def _with_their_groups(rows: Sequence[Contrast], names: set[str]) -> Iterator[Contrast]:
    above: list[Contrast] = []  # the groups around this row that are not yet shown
    for row in rows:
        above = [*(group for group in above if group.depth < row.depth), row]
        if row.name in names:
            yield from above
            above = []


def _the_rest(comparison: Comparison, shown: Sequence[Contrast]) -> Iterator[str]:
    names = {row.name for row in shown}
    rest = [row for row in comparison.rows if row.name not in names]
    moved = sum(moves(comparison, row) for row in rest)
    remark = f", of which {moved:,} would change" if moved else " that would not change"
    return left_out(len(rest), "row", remark)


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
