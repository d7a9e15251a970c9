"""Follows one submitter or group through many cycles."""

from negotop.explain.selection import findings_about
from negotop.explain.spans import Spans
from negotop.model.codes import Code, Level
from negotop.model.concluded import Explained, Span, Standing
from negotop.model.summaries import Trail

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
)
_ALREADY_TELLS = {
    Code.GROUP_AT_QUOTA: Code.QUOTA_RESCALED,
    Code.SURPLUS: Code.QUOTA_RESCALED,
    Code.PARALLEL_OUTSIDE_GROUPS: Code.GROUP_STARVED,
}


class Tracker:
    def __init__(self, explained: Explained, standing: Standing) -> None:
        self.standing = standing
        self.spans = Spans()
        self._start = explained.cycle.start
        self._origin = explained.cycle.origin
        self._cycles = 0
        self._matched = 0

    def add(self, explained: Explained, standing: Standing) -> None:
        self.standing = standing
        self._start = explained.cycle.start
        self._origin = explained.cycle.origin
        self._cycles += 1
        self._matched += standing.matched or 0
        self.spans.add(self._start, findings_about(explained, standing))

    def trail(self) -> Trail:
        spans = [
            span
            for span in self.spans.by_importance()
            if span.last == self._start or span.finding.code not in _PASSING
        ]
        told = {_ALREADY_TELLS.get(span.finding.code) for span in spans}
        spans = [span for span in spans if span.finding.code not in told]
        return Trail(
            standing=self.standing,
            start=self._start,
            origin=self._origin,
            cycles=self._cycles,
            matched=self._matched,
            spans=spans,
            essential=[*spans[:1], *filter(self._is_pressing, spans[1:])],
        )

    def _is_pressing(self, span: Span) -> bool:
        """Whether something is wrong with this very submitter now."""
        is_own = span.finding.subject == self.standing.name
        return is_own and span.finding.level is not Level.INFO and span.last == self._start
