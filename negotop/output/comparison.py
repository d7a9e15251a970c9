"""Before and after, as text."""

from collections.abc import Iterator, Sequence

from negotop.model.summaries import Comparison, Contrast
from negotop.output.layout import notes, paragraph, table
from negotop.words import change, count, short


def comparison_lines(comparison: Comparison, changes: Sequence[str]) -> Iterator[str]:
    cycles = count(comparison.cycles, "cycle")
    yield from paragraph(f"SIMULATED, {cycles}: before → after {', '.join(changes)}")
    yield ""
    usage = "in use" if comparison.cycles == 1 else "mean in use"
    titles = ["", "matches", usage, "waiting", "outcome"]
    yield from table([titles, *map(_cells, comparison.rows)], "<>>><")
    if not comparison.differs:
        yield ""
        yield "The change makes no difference to this pool."
    yield from notes(comparison.remarks)


def _cells(row: Contrast) -> list[str]:
    before, after = row.before, row.after
    return [
        "  " * row.depth + short(row.name),
        change(before.matched, after.matched),
        change(before.usage, after.usage),
        change(before.waiting, after.waiting),
        " → ".join(dict.fromkeys([before.outcome, after.outcome])),
    ]
