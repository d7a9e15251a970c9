"""Gathers the findings of many cycles, each kept once."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from negotop.diagnose.findings.pool_rules import evictions_added
from negotop.model.codes import LEVELS, Code
from negotop.model.concluded import Finding, Span

# Among findings of one level, those that explain the most come first; the rest follow.
_PRECEDENCE = (
    Code.NEGOTIATOR_DOWN,
    Code.COLLECTOR_DOWN,
    Code.LONG_INTERVAL,
    Code.LOG_GAP,
    Code.PARALLEL_OUTSIDE_GROUPS,
    Code.GROUP_STARVED,
    Code.QUOTA_RESCALED,
    Code.GROUP_AT_QUOTA,
    Code.EVICTED,
    Code.CLAIMS_HELD,
    Code.DRAINING,
    Code.CYCLE_DELAY,
)
_Key = tuple[Code, str | None]


class Spans:
    def __init__(self) -> None:
        self._first: dict[_Key, datetime | None] = {}
        self._latest: dict[_Key, tuple[Finding, datetime | None]] = {}
        self._cycles: Counter[_Key] = Counter()

    def add(self, start: datetime | None, findings: Iterable[Finding]) -> None:
        for finding in findings:
            key = (finding.code, finding.subject)
            self._first.setdefault(key, start)
            if finding.code is Code.EVICTED and key in self._latest:
                finding = evictions_added(self._latest[key][0], finding)
            self._latest[key] = (finding, start)
            self._cycles[key] += 1

    def by_importance(self) -> list[Span]:
        spans = [
            Span(finding=finding, first=self._first[key], last=last, cycles=self._cycles[key])
            for key, (finding, last) in self._latest.items()
        ]
        return sorted(spans, key=_importance)


def _importance(span: Span) -> tuple[int, int, int]:
    code = span.finding.code
    precedence = _PRECEDENCE.index(code) if code in _PRECEDENCE else len(_PRECEDENCE)
    return LEVELS.index(span.finding.level), precedence, -span.cycles
