"""A what-if in words, the same on the screen and in text."""

from collections.abc import Iterator, Sequence
from statistics import median

from negotop.model.comparison import LEAST_SCATTER, Comparison, Contrast
from negotop.readable import count, roughly, span, stamp

TITLES = {
    "quota": "quota",
    "matched": "matches",
    "usage": "charged",
    "waiting": "waiting",
    "used": "core-hours",
    "wait_median": "median wait",
    "wait_90": "90% wait",
    "evicted": "evicted",
    "lost": "hours lost",
}
_OFTEN_EMPTY = ("quota", "evicted", "lost")
_FAR_OFF = 0.2


def figures(row: Contrast, field: str) -> tuple[str, str | None]:
    """Before, and after if that is a difference."""
    before, after, is_real = row.shift(field)
    show = span if field.startswith("wait_") else roughly
    old, new = ("-" if value is None else show(value) for value in (before, after))
    if before is None and after is None:
        return "", None
    return old, new if is_real and old != new else None


def shown_fields(comparison: Comparison) -> list[str]:
    """Not those that would say nothing."""

    def is_telling(field: str) -> bool:
        shifts = [row.shift(field) for row in comparison.rows]
        if field == "quota" and comparison.until is None:
            return any(shift.is_real for shift in shifts)
        return field not in _OFTEN_EMPTY or any(shift.before or shift.after for shift in shifts)

    return list(filter(is_telling, comparison.fields))


def extent(comparison: Comparison) -> str:
    if comparison.until is None:
        return count(comparison.cycles, "cycle")
    return f"{stamp(comparison.since)} to {stamp(comparison.until)}"


def fidelity(errors: Sequence[float]) -> str:
    error = median(errors)
    text = f"Replayed unchanged, the submitters' core-hours are {error:.0%} from the real ones"
    least, most = f"{min(errors):.0%}", f"{max(errors):.0%}"
    if least != most:
        text += f" ({least} to {most} in {len(errors)} runs)"
    if error > _FAR_OFF:
        return (
            f"{text}. That is far off, so do not rely on the rest: the history may lack jobs, or "
            "the pool or its policy may have been otherwise."
        )
    return f"{text}."


def moves(comparison: Comparison, row: Contrast) -> bool:
    """A new quota alone is no difference."""
    if comparison.until is None and row.before[0].outcome != row.after[0].outcome:
        return True
    return any(figures(row, field)[1] for field in comparison.fields if field != "quota")


def makes_a_difference(comparison: Comparison) -> bool:
    return any(moves(comparison, row) for row in comparison.rows)


def conclusions(comparison: Comparison) -> Iterator[str]:
    change = "The part of the change that is modelled" if comparison.is_partial else "The change"
    differs = makes_a_difference(comparison)
    if differs and comparison.is_partial:
        yield "Part of the change is not modelled, as a note says."
    if comparison.until is None:
        if not differs:
            yield f"{change} makes no difference to this cycle."
        return
    before, after, is_real = comparison.rows[0].shift("busy")
    if before is not None and after is not None:
        if is_real and f"{before:.0%}" != f"{after:.0%}":
            yield f"The pool would go from {before:.0%} busy to {after:.0%}."
        else:
            yield f"The pool would stay about {before:.0%} busy."
    if comparison.runs == 1 and not differs:
        yield f"{change} makes no difference to this run."
    elif comparison.runs == 1:
        yield "One run each way cannot tell a difference from chance."
    elif differs:
        yield (
            f"Each figure is the median of {comparison.runs} runs. One with no arrow moved by less "
            f"than those runs differ among themselves, or by less than {LEAST_SCATTER:.0%}."
        )
    else:
        yield f"{change} makes no difference beyond the scatter of {comparison.runs} runs."
