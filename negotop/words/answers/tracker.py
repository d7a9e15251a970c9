"""Follows one submitter or group through many cycles."""

from negotop.diagnose.findings.spans import Spans
from negotop.diagnose.selection import findings_about
from negotop.model.codes import Code
from negotop.model.concluded import Explained, Span, Standing

# A past fault still matters, but competition that has since given way to something else does not.
_PASSING = (
    Code.OVER_SHARE,
    Code.POOL_BUSY,
    Code.NO_MATCH,
    Code.GROUP_AT_QUOTA,
    Code.SURPLUS,
    Code.FITS_IF_DRAINED,
    Code.SCHEDD_LIMIT,
    Code.COOLING_DOWN,
    Code.DRAINING,
    Code.CONCURRENCY_LIMIT,
    Code.CEILING,
)
_ALREADY_TELLS = {
    Code.GROUP_AT_QUOTA: Code.QUOTA_RESCALED,
    Code.SURPLUS: Code.QUOTA_RESCALED,
    Code.PARALLEL_OUTSIDE_GROUPS: Code.GROUP_STARVED,
}


class Tracker:
    def __init__(self, explained: Explained, standing: Standing) -> None:
        self.explained = explained  # the last cycle that had it
        self.standing = standing
        self.cycles = 0
        self.matched = 0
        self._spans = Spans()

    def add(self, explained: Explained, standing: Standing) -> None:
        self.explained = explained
        self.standing = standing
        self.cycles += 1
        self.matched += standing.matched or 0
        self._spans.add(explained.cycle.start, findings_about(explained, standing))

    def spans(self, with_the_passing: bool = False) -> list[Span]:
        """Those that are part of its story, the present and the most important first."""
        spans = [
            span
            for span in self._spans.by_importance()
            if with_the_passing or self.is_present(span) or span.finding.code not in _PASSING
        ]
        told = {_ALREADY_TELLS.get(span.finding.code) for span in spans}
        spans = [span for span in spans if span.finding.code not in told]
        return sorted(spans, key=lambda span: not self.is_present(span))

    def is_present(self, span: Span) -> bool:
        return span.last == self.explained.cycle.start
