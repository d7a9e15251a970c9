"""Gathers the findings of many cycles, each kept once."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from negotop.diagnose.findings.pool_rules import evictions_added
from negotop.model.codes import LEVELS, Code, Scope
from negotop.model.concluded import Finding, Span
from negotop.model.monitoring import Trouble

# Among findings of one level, those that explain the most come first; the rest follow.
_PRECEDENCE = (
    Code.NEGOTIATOR_DOWN,
    Code.COLLECTOR_DOWN,
    Code.BLACK_HOLE,
    Code.CLAIMS_FAILING,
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
_HARM = {Code.BLACK_HOLE: "jobs", Code.STALLED: "seconds"}  # the figure that measures it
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
            if key in self._latest:
                finding = _after(self._latest[key][0], finding)
            self._latest[key] = (finding, start)
            self._cycles[key] += 1

    def by_importance(self, active: Iterable[Trouble] = ()) -> list[Span]:
        still = {(each.code, each.subject) for each in active}
        spans = [
            Span(
                finding=finding,
                first=self._first[key],
                last=last,
                cycles=self._cycles[key],
                still_holds=key in still,
            )
            for key, (finding, last) in self._latest.items()
        ]
        return sorted(spans, key=_importance)


def _after(earlier: Finding, finding: Finding) -> Finding:
    """The one that speaks for both. That is the later, unless the harm is what matters."""
    if finding.code is Code.EVICTED:
        return evictions_added(earlier, finding)
    if finding.code in _HARM:
        return max(finding, earlier, key=lambda each: each.figures.get(_HARM[each.code]) or 0)
    return finding


def _importance(span: Span) -> tuple[int, bool, int, bool, int]:
    code = span.finding.code
    precedence = _PRECEDENCE.index(code) if code in _PRECEDENCE else len(_PRECEDENCE)
    return (
        LEVELS.index(span.finding.level),
        span.finding.scope is Scope.USER,
        precedence,
        not span.still_holds,
        -span.cycles,
    )
