"""Adds samples up over time."""

from negotop.model.series import Integral, Sample, Totals

_INTEGRATED = ("usage", "entitled", "waiting")


class _Running:
    """One name's totals while they grow."""

    def __init__(self, is_group: bool) -> None:
        self.is_group = is_group
        self.cycles = 0
        self.matched: int | None = None
        self.totals = dict.fromkeys(_INTEGRATED, 0.0)
        self.seconds = dict.fromkeys(_INTEGRATED, 0.0)

    def count(self, cycles: int, matched: int | None) -> None:
        self.cycles += cycles
        if matched is not None:
            self.matched = (self.matched or 0) + matched

    def result(self) -> Totals:
        integrals = {
            field: Integral(total=self.totals[field], seconds=self.seconds[field])
            for field in _INTEGRATED
        }
        return Totals(is_group=self.is_group, cycles=self.cycles, matched=self.matched, **integrals)


class Sums:
    def __init__(self) -> None:
        self._running: dict[str, _Running] = {}

    def add_samples(self, samples: dict[str, Sample], seconds: float) -> None:
        for name, sample in samples.items():
            running = self._of(name, sample.is_group)
            running.count(1, sample.matched)
            for field in _INTEGRATED:
                value = getattr(sample, field)
                if value is not None:
                    running.totals[field] += value * seconds
                    running.seconds[field] += seconds

    def add_totals(self, totals: dict[str, Totals]) -> None:
        for name, each in totals.items():
            running = self._of(name, each.is_group)
            running.count(each.cycles, each.matched)
            for field in _INTEGRATED:
                integral = getattr(each, field)
                running.totals[field] += integral.total
                running.seconds[field] += integral.seconds

    def result(self) -> dict[str, Totals]:
        return {name: running.result() for name, running in self._running.items()}

    def _of(self, name: str, is_group: bool) -> _Running:
        if name not in self._running:
            self._running[name] = _Running(is_group)
        return self._running[name]
