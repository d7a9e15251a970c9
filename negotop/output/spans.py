"""A finding that comes up in many cycles, kept once."""

from dataclasses import dataclass
from datetime import datetime

from negotop.model import LEVELS, Cycle, Finding
from negotop.words import clock, count, stamp

# Among findings of one level, those that explain the most come first; the rest follow.
_PRECEDENCE = (
    *("collector-down", "long-interval", "parallel-outside-groups", "group-starved", "quota-rescaled"),
    *("group-at-quota", "surplus", "cycle-delay", "claim-reuse"),
)


@dataclass(slots=True)
class Span:
    finding: Finding  # as it last read
    first: datetime | None
    last: datetime | None
    cycles: int = 0

    @property
    def importance(self) -> tuple[int, int, int]:
        code = self.finding.code
        return LEVELS.index(self.finding.level), _PRECEDENCE.index(code) if code in _PRECEDENCE else 99, -self.cycles

    @property
    def when(self) -> str:
        if self.cycles == 1:
            return f"at {clock(self.last)}"
        same_day = self.first and self.last and self.first.date() == self.last.date()
        show = clock if same_day else stamp
        return f"in {count(self.cycles, 'cycle')}, {show(self.first)} to {show(self.last)}"


class Spans(dict[tuple[str, str | None], Span]):
    def add(self, cycle: Cycle, finding: Finding) -> None:
        span = self.get(key := (finding.code, finding.subject))
        if span is None:
            span = self[key] = Span(finding, cycle.start, cycle.start)
        span.finding, span.last = finding, cycle.start
        span.cycles += 1

    def by_importance(self) -> list[Span]:
        return sorted(self.values(), key=lambda span: span.importance)
