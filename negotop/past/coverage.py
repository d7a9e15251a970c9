"""The times for which a schedd's history has every job. Times are seconds since the epoch."""

from collections.abc import Iterable, Sequence

from negotop.model.usage import Period

EVER = 0  # the beginning of a history that has its schedd's very first job
Coverage = dict[str, list[Period]]  # by schedd
_FEW_LATE = 3  # jobs, or hundredths of them
_LATE = 86400


def beginning_of(on_time: Sequence[int], every: Sequence[int]) -> int:
    """Of one schedd's history, by when its jobs ended, in the order that they left the queue.

    A spooled job may leave days after it has ended, so the earliest date proves nothing.
    `on_time` are the dates of the other jobs.
    """
    dates = on_time or every
    quarter = len(dates) // 4
    oldest_end = dates[0] if dates[quarter] <= dates[-1 - quarter] else dates[-1]
    late = [date for date in dates if date < oldest_end - _LATE]
    is_in_order = len(late) <= max(_FEW_LATE, len(dates) * _FEW_LATE / 100)
    if late and is_in_order and quarter:
        return min(date for date in dates if date >= oldest_end - _LATE)
    return min(dates)


def joined(periods: Iterable[Period], shortest_gap: float = 1) -> list[Period]:
    """In order, with those that overlap, or nearly meet, as one."""
    whole: list[Period] = []
    for since, until in sorted(periods):
        if whole and since - whole[-1][1] < shortest_gap:
            whole[-1] = (whole[-1][0], max(until, whole[-1][1]))
        else:
            whole.append((since, until))
    return whole


def common(some: Iterable[Period], others: Sequence[Period]) -> list[Period]:
    pairs = ((max(a, c), min(b, d)) for a, b in some for c, d in others)
    return [(since, until) for since, until in pairs if since < until]


def gaps_in(periods: Iterable[Period], since: float, until: float) -> list[Period]:
    """The parts of that time that they leave out."""
    edges = [since, *(edge for each in common(periods, [(since, until)]) for edge in each), until]
    pairs = zip(edges[::2], edges[1::2], strict=True)
    return [(first, last) for first, last in pairs if first < last]


def seconds_in(periods: Iterable[Period]) -> float:
    return sum(until - since for since, until in periods)
