"""negotop usage --html"""

import os
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from negotop.commands.usage_reading import Reading, UsageOptions
from negotop.commands.usage_waste import replay_of, waste_of
from negotop.errors import NegotopError, UsageError
from negotop.model.page import Page, Stretch
from negotop.model.usage import Usage
from negotop.output.page.document import is_a_page, page_html
from negotop.past.usage import Span, cut, of_some, periods

_MOST_STEPS = 100
_CYCLES_TO_A_STEP = 2  # at least; with fewer, some steps would have none
_ROUND_STEPS = [
    *(timedelta(seconds=n) for n in (5, 10, 15, 30)),
    *(timedelta(minutes=n) for n in (1, 2, 5, 10, 15, 30)),
    *(timedelta(hours=n) for n in (1, 2, 3, 6, 12)),
    *(timedelta(days=n) for n in (1, 7, 28, 364)),
]
_OPENING = 1000  # bytes


def write_page(
    name: str, options: UsageOptions, names: Sequence[str], by: str | None, replays: bool
) -> None:
    if name == "-":
        print(page_html(_page(options, names, by, replays)), end="")
        return
    path = _destination(name)
    text = page_html(_page(options, names, by, replays))
    draft = path.with_name(f".negotop-{os.getpid()}.html")
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.write(text)
        draft.replace(path)
    except OSError as error:
        raise NegotopError(f"cannot write {name}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
    print(f"Wrote {name}")


def _destination(name: str) -> Path:
    """It is checked before the work, which may take a minute."""
    if not name:
        raise UsageError("--html needs the name of a file, or - for standard output")
    path = Path(os.path.realpath(name))
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise NegotopError(f"cannot write {name}: its folder is missing, or is read-only")
    if os.path.lexists(path) and not _may_be_replaced(path):
        raise NegotopError(
            f"{name} exists and is not a page that negotop wrote, so it is left alone"
        )
    return path


def _may_be_replaced(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        opening = file.read(_OPENING)
    return not opening or is_a_page(opening)


def _page(options: UsageOptions, names: Sequence[str], by: str | None, replays: bool) -> Page:
    reading = Reading(options, in_detail=True)
    everyones = reading.usage()
    usage = of_some(everyones, names)
    if len(usage.periods[0]) < 2:
        raise NegotopError("no job ran or waited in that time, so there is no page to write")
    earlier = reading.before()
    before = _stretch(earlier, earlier.usage(), by) if earlier else None
    waste = waste_of(reading, usage)
    return Page(
        usage=usage,
        is_of_the_pool=not names,
        now=_stretch(reading, everyones, by),
        before=before if before and any(row.covered for row in before.rows) else None,
        changes=reading.changes(),
        waste=waste,
        replay=replay_of(reading, waste) if waste and replays else None,
    )


def _stretch(reading: Reading, usage: Usage, by: str | None) -> Stretch:
    spans = periods(*reading.period, by) if by else _round_steps(reading)
    steps = zip(spans, reading.usage_in(spans).periods, strict=True)
    return Stretch(rows=usage.periods[0], steps=[(*span, rows) for span, rows in steps])


def _round_steps(reading: Reading) -> list[Span]:
    """The shortest that a chart has room for, and that the cycles can be added up over."""
    since, until = reading.period
    cycles = reading.cycles
    least = (until - since) / _MOST_STEPS
    if cycles and cycles.extent:
        first, last = cycles.extent
        least = max(
            least, min(timedelta(hours=1), _CYCLES_TO_A_STEP * (last - first) / len(cycles))
        )
    for step in (each for each in _ROUND_STEPS if each >= least):
        spans = cut(since, until, step)
        if not cycles or all(cycles.widened(*span) == span for span in spans):
            return spans
    return [reading.period]
