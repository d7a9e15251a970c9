"""Bars, sparklines and plots, made of block characters."""

from collections.abc import Sequence

from negotop.readable import number
from negotop.widgets.canvas import Ink, Line

BLOCKS = " ▁▂▃▄▅▆▇█"


def sparkline(values: Sequence[float | None], width: int) -> str:
    """The last `width` values. Zero is the lowest block, and unknown is a dot."""
    values = values[-width:]
    top = max(filter(None, values), default=1)
    return "".join(
        "·" if v is None else BLOCKS[1 + min(6, max(0, int(v / top * 6 + 0.99)))] for v in values
    ).rjust(width)


def shares(amounts: Sequence[float], width: int) -> list[int]:
    """Whole cells that fill the width. Any amount above 0 gets one, if there are enough."""
    total = sum(amounts)
    cells = [int(amount > 0) for amount in amounts]
    for _ in range(width - sum(cells) if total else 0):
        owed = [amount / total * width - has for amount, has in zip(amounts, cells, strict=True)]
        cells[owed.index(max(owed))] += 1
    while sum(cells) > width:
        smallest = min((n for n, has in enumerate(cells) if has), key=amounts.__getitem__)
        cells[smallest] = 0
    return cells


def usage_bar(used: float | None, entitled: float | None, width: int) -> Line:
    """Full at the entitlement, with a + beyond it."""
    if used is None or entitled is None:
        return [Ink(" " * (width + 1))]
    filled = round(width * min(1, max(0, used) / entitled)) if entitled > 0 else width * (used > 0)
    over = used >= entitled + 1
    return [
        Ink("━" * filled, "warning" if over else "accent"),
        Ink("┄" * (width - filled), "dim"),
        Ink("+" if over else " ", "warning"),
    ]


def plot(
    title: str, values: Sequence[float | None], width: int, height: int, from_zero: bool
) -> list[Line]:
    """Columns over time, the newest on the right, with the scale on the left."""
    known = [value for value in values if value is not None]
    if not known:
        return [[Ink(title, "strong"), Ink("  unknown", "dim")]]
    low, high = 0 if from_zero else min(known), max(known)
    labels = {height - 1: number(high), 0: number(low)}
    margin = max(map(len, labels.values()))
    room = max(1, width - margin - 2)
    stretch = max(1, min(4, room // len(values)))
    shown = [value for value in values for _ in range(stretch)][-room:]
    eighths = [
        None if v is None else 1 + round((v - low) / (high - low or 1) * (height * 8 - 1))
        for v in shown
    ]
    lines = [[Ink(title, "strong"), Ink(f"  now {number(values[-1])}", "dim")]]
    for level in reversed(range(height)):
        gap = " " if level else "·"
        row = "".join(gap if e is None else BLOCKS[min(8, max(0, e - 8 * level))] for e in eighths)
        lines.append([Ink(f"{labels.get(level, ''):>{margin}} │", "dim"), Ink(row, "accent")])
    return lines
