"""A what-if: the same runs without a change and with it."""

from datetime import datetime
from statistics import median
from typing import NamedTuple

from negotop.model.concluded import Finding
from negotop.model.record import Record

# Real runs of one day differ by about this much even where simulated ones agree.
LEAST_SCATTER = 0.05
NOT_MODELLED = "not modelled"


class Tally(Record, frozen=True, kw_only=True):
    """One submitter or group in one run."""

    quota: float | None = None
    outcome: str = "absent"  # in the last cycle
    # After a single cycle:
    matched: int = 0
    usage: float = 0.0
    waiting: int = 0
    # Over time:
    used: float = 0.0  # core-hours
    busy: float | None = None  # the part of the pool that it held
    wait_median: float | None = None
    wait_90: float | None = None
    mostly_still_wait: bool = False  # at the end, so their real waits are longer
    evicted: int = 0
    lost: float = 0.0
    curve: tuple[float, ...] = ()  # its running cores


class Shift(NamedTuple):
    """A figure's medians over the runs."""

    before: float | None
    after: float | None
    is_real: bool  # the difference is more than the scatter between runs


class Contrast(Record, frozen=True, kw_only=True):
    name: str
    depth: int
    is_group: bool
    before: tuple[Tally, ...]  # one for each run
    after: tuple[Tally, ...]

    def shift(self, field: str) -> Shift:
        old, new = (
            [getattr(tally, field) for tally in side if getattr(tally, field) is not None]
            for side in (self.before, self.after)
        )
        if not old or not new:
            return Shift(median(old) if old else None, median(new) if new else None, old != new)
        before, after = median(old), median(new)
        scatter = (max(old) - min(old) + max(new) - min(new)) / 2
        if len(self.before) > 1 and field != "quota":
            scatter = max(scatter, LEAST_SCATTER * max(before, after))
        is_apart = max(old) < min(new) or max(new) < min(old)
        return Shift(before, after, is_apart and abs(after - before) > scatter)

    def curves(self) -> tuple[list[float], list[float]]:
        """The mean of the runs, before and after."""
        old, new = (
            [sum(cores) / len(side) for cores in zip(*(each.curve for each in side), strict=False)]
            for side in (self.before, self.after)
        )
        return old, new


class Comparison(Record, frozen=True, kw_only=True):
    cycles: int
    since: datetime
    until: datetime | None  # None for a single cycle
    rows: list[Contrast]
    errors: list[float] = []  # in a replay, of each unchanged run against what really happened
    brought: list[Finding] = []  # warnings and faults
    ended: list[Finding] = []
    is_partial: bool = False  # some of the change is not modelled
    remarks: list[str] = []

    @property
    def runs(self) -> int:
        return len(self.rows[0].before)

    @property
    def fields(self) -> tuple[str, ...]:
        if self.until is None:
            return ("quota", "matched", "usage", "waiting")
        return ("quota", "used", "wait_median", "wait_90", "evicted", "lost")
