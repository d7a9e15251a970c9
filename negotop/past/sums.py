"""Adds samples up over time."""

from collections.abc import Mapping
from datetime import datetime

from negotop.model.causes import Cause
from negotop.model.clock import seconds_between
from negotop.model.codes import Idle
from negotop.model.series import Integral, Sample, Totals

_INTEGRATED = ("usage", "entitled", "held", "wanted", "due", "gpus", "gpus_offered")
_LONGEST_HOLD = 7200  # seconds
_UNBROKEN = 90  # seconds; in so short a break, no cycle was missed


def seconds_held(
    start: datetime | None, next_start: datetime | None, next_fold: int | None, is_cut: bool
) -> float:
    """For how long a cycle's samples stand. `is_cut`: the next cycle follows a break."""
    seconds = seconds_between(start, next_start, next_fold) if start and next_start else 0.0
    return seconds if 0 <= seconds <= (_UNBROKEN if is_cut else _LONGEST_HOLD) else 0.0


class _Running:
    """One name's totals while they grow."""

    def __init__(self, is_group: bool, group: str | None) -> None:
        self.is_group, self.group = is_group, group
        self.cycles = self.evicted = 0
        self.matched: int | None = None
        self.starts: int | None = None
        self.totals = dict.fromkeys(_INTEGRATED, 0.0)
        self.seconds = dict.fromkeys(_INTEGRATED, 0.0)
        self.short: dict[Cause, float] = {}
        self.waits: dict[int, int] = {}
        self.idle: dict[Idle, float] = {}

    def count(self, cycles: int, matched: int | None, evicted: int, starts: int | None) -> None:
        self.cycles += cycles
        self.evicted += evicted
        if matched is not None:
            self.matched = (self.matched or 0) + matched
        if starts is not None:
            self.starts = (self.starts or 0) + starts

    def result(self) -> Totals:
        integrals = {
            field: Integral(total=self.totals[field], seconds=self.seconds[field])
            for field in _INTEGRATED
        }
        return Totals(
            is_group=self.is_group,
            group=self.group,
            cycles=self.cycles,
            matched=self.matched,
            evicted=self.evicted,
            starts=self.starts,
            short=self.short,
            waits=self.waits,
            idle=self.idle,
            **integrals,
        )


class Sums:
    def __init__(self) -> None:
        self._running: dict[str, _Running] = {}

    def add_samples(self, samples: dict[str, Sample], seconds: float) -> None:
        for name, sample in samples.items():
            running = self._of(name, sample)
            starts = None if sample.waits is None else len(sample.waits)
            running.count(1, sample.matched, sample.evicted, starts)
            for field in _INTEGRATED:
                value = getattr(sample, field)
                if value is not None:
                    running.totals[field] += value * seconds
                    running.seconds[field] += seconds
            if sample.short:
                running.short[sample.short] = running.short.get(sample.short, 0) + seconds
            for why, cores in sample.idle.items():
                running.idle[why] = running.idle.get(why, 0) + cores * seconds
            for wait in sample.waits or ():
                if wait is not None:
                    running.waits[wait] = running.waits.get(wait, 0) + 1

    def add_totals(self, totals: Mapping[str, Totals]) -> None:
        for name, each in totals.items():
            running = self._of(name, each)
            running.count(each.cycles, each.matched, each.evicted, each.starts)
            for field in _INTEGRATED:
                integral = getattr(each, field)
                running.totals[field] += integral.total
                running.seconds[field] += integral.seconds
            for cause, seconds in each.short.items():
                running.short[cause] = running.short.get(cause, 0) + seconds
            for why, amount in each.idle.items():
                running.idle[why] = running.idle.get(why, 0) + amount
            for wait, jobs in each.waits.items():
                running.waits[wait] = running.waits.get(wait, 0) + jobs

    def result(self) -> dict[str, Totals]:
        return {name: running.result() for name, running in self._running.items()}

    def _of(self, name: str, figures: Sample | Totals) -> _Running:
        if name not in self._running:
            self._running[name] = _Running(figures.is_group, figures.group)
        return self._running[name]
