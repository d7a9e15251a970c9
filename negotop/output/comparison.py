"""Before and after, as text."""

from collections.abc import Iterator, Sequence

from negotop.output.layout import paragraph, table
from negotop.whatif import Run, compare
from negotop.words import change, count, short


def comparison(before: Run, after: Run, changes: Sequence[str]) -> Iterator[str]:
    yield from paragraph(f"SIMULATED, {count(after.cycles, 'cycle')}: before → after {', '.join(changes)}")
    yield ""
    rows = compare(before, after)
    cells = [["", "matches", "in use" if after.cycles == 1 else "mean in use", "waiting", "outcome"]]
    for row in rows:
        figures = (change(old, new) for old, new in zip(row.before[:3], row.after[:3], strict=True))
        outcomes = dict.fromkeys((row.before.outcome, row.after.outcome))
        cells.append(["  " * row.depth + short(row.name), *figures, " → ".join(outcomes)])
    yield from table(cells, "<>>><")
    if all(row.before == row.after for row in rows):
        yield from ("", "The change makes no difference to this pool.")
    if after.remarks:
        yield ""
    for remark in after.remarks:
        yield from paragraph(remark, "Note: ", "      ")
