"""Who got what over a period: from a job history, from recorded cycles, or from both."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import accumulate, chain, pairwise

from msgspec.structs import replace

from negotop.classad.classads import string
from negotop.errors import NegotopError, UsageError, suggest
from negotop.model.causes import Cause
from negotop.model.names import WHOLE_POOL
from negotop.model.series import Totals
from negotop.model.usage import DueBy, Period, Usage, UsageRow
from negotop.past import usage_from_both
from negotop.past.coverage import common, gaps_in
from negotop.past.dues import lineage
from negotop.past.dues_over_time import DuesOverTime
from negotop.past.history import JobHistory
from negotop.past.job_events import doubts_about
from negotop.past.ledger import Ledger, Stints
from negotop.past.sums import Sums
from negotop.past.terms import Terms
from negotop.past.usage_from_cycles import recorded_uses
from negotop.past.usage_from_jobs import Reckoning
from negotop.pool.state import Pool
from negotop.readable import short, user

Span = tuple[datetime, datetime]
TotalsOf = Callable[[datetime, datetime], Mapping[str, Totals]]
STEPS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(weeks=1)}
_MOST_PERIODS = 10_000
_SLICES = 48  # of a short period, for each of which the policy is looked up; else each hour
_SHORT_PERIOD = timedelta(hours=12)
_WORTH_FILLING = 600  # seconds that the runs lack and the cycles have
_AS_NOW = (
    "what was due goes by today's quotas and size of the pool, since those of the time are not "
    "known; a recording or the NegotiatorLog gives them"
)
_IN_PART_AS_NOW = (
    "where no cycle shows the quotas and the size of the pool, what was due goes by today's"
)
_NO_POLICY = "what was due is not known without the pool's config; add --pool"
_NO_CAUSES = (
    "a history shows only whether the pool was full; a recording made with the pool says more"
)
_NO_POOL = (
    "without the pool, a log gives a submitter's use only at D_FULLDEBUG and while it has idle "
    "jobs; --history gives every job"
)
_COMMON_TIME = "the figures are of the time that every schedd covers"
_SAMPLED = "where the runs are not known, the figures are from the slots, as each cycle saw them"


def periods(since: datetime, until: datetime, by: str | None) -> list[Span]:
    """Cut at the top of each hour, at midnight, or at midnight before a Monday."""
    if not by:
        return [(since, until)]
    step = STEPS[by]
    if (until - since) / step > _MOST_PERIODS:
        raise UsageError(f"that is over {_MOST_PERIODS:,} {by}s; give --since, or a longer --by")
    return cut(since, until, step)


def cut(since: datetime, until: datetime, step: timedelta) -> list[Span]:
    """At each whole multiple of the step."""
    edge = datetime.min + (since - datetime.min) // step * step + step
    edges = [since]
    while edge < until:
        # An hour that the clocks skipped is no period.
        if edge.timestamp() > edges[-1].timestamp():
            edges.append(edge)
        edge += step
    return list(pairwise([*edges, until]))


def usage_of_cycles(spans: Sequence[Span], totals: TotalsOf) -> Usage:
    recorded = [recorded_uses(totals(*span), *span) for span in spans]
    if any(rows and rows[0].used is not None for rows in recorded):
        return Usage(periods=recorded)
    if any(recorded) and all(len(rows) <= 1 for rows in recorded):
        raise NegotopError(f"these cycles do not show what anyone held: {_NO_POOL}")
    return Usage(periods=recorded, remarks=[_NO_POOL])


@dataclass
class HistoryUsage:
    spans: Sequence[Span]
    history: JobHistory
    pool: Callable[[], Pool | None]  # it is read only if the cycles do not give the dues
    totals: TotalsOf | None = None
    policies: TotalsOf | None = None  # cycles that only show the policy, if `totals` has none

    def usage(self) -> Usage:
        rows = self._with_dues()
        since, until = self._periods[0][0], self._periods[-1][1]
        remarks = [*self.history.remarks, *doubts_about(self.history, since)]
        shortfalls = list(self.history.shortfalls(since, until))
        remarks += shortfalls
        fillings = list(map(self._filling, self.spans))
        if any(fillings):
            pairs = zip(rows, fillings, strict=True)
            rows = [usage_from_both.added(own, more) if more else own for own, more in pairs]
            remarks.append(_SAMPLED)
        elif shortfalls and len(self.history.coverage) > 1:
            remarks.append(_COMMON_TIME)
        remarks += self._about_dues([row for row in chain(*rows) if row.name != WHOLE_POOL])
        return Usage(periods=rows, remarks=remarks)

    def _with_dues(self) -> list[list[UsageRow]]:
        recorded = self._recorded
        rows = self._from_jobs(None) if self._had_the_pool else []
        if rows and all(map(usage_from_both.agree, rows, recorded)):
            return [
                usage_from_both.joined(*both, dues=True)
                for both in zip(rows, recorded, strict=True)
            ]
        pool = self.pool()
        terms = self._terms(pool) if pool and pool.has_config else None
        if terms or not rows:
            rows = self._from_jobs(terms)
        if terms and not self._had_the_pool:
            return rows
        pairs = zip(rows, recorded, strict=True)
        return [usage_from_both.joined(*both, dues=not terms) for both in pairs]

    @cached_property
    def _periods(self) -> list[Period]:
        return [(since.timestamp(), until.timestamp()) for since, until in self.spans]

    @cached_property
    def _recorded(self) -> list[list[UsageRow]]:
        """What the cycles show of the times that the history covers."""
        known = (common(self.history.known, [period]) for period in self._periods)
        return list(map(self._recorded_in, self.spans, known))

    @property
    def _had_the_pool(self) -> bool:
        return any(rows and rows[0].used is not None for rows in self._recorded)

    def _recorded_in(self, span: Span, parts: Iterable[Period]) -> list[UsageRow]:
        sums = Sums()
        for since, until in parts if self.totals else ():
            assert self.totals
            sums.add_totals(
                self.totals(datetime.fromtimestamp(since), datetime.fromtimestamp(until))
            )
        return recorded_uses(sums.result(), *span)

    def _filling(self, span: Span) -> list[UsageRow]:
        """What cycles with the pool show of the times that the history lacks."""
        gaps = gaps_in(self.history.known, span[0].timestamp(), span[1].timestamp())
        rows = self._recorded_in(
            span, (each for each in gaps if each[1] - each[0] >= _WORTH_FILLING)
        )
        return rows if rows and rows[0].used is not None else []

    def _terms(self, pool: Pool) -> Terms:
        terms, totals = Terms.of(pool), self.totals or self.policies
        if not totals:
            return terms
        slices = _slices(self.spans[0][0], self.spans[-1][1])
        return terms.with_the_past(
            {
                (since.timestamp(), until.timestamp()): totals(since, until)
                for since, until in slices
            }
        )

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self._periods, Stints.in_history(self.history), self.history.known)

    def _from_jobs(self, terms: Terms | None) -> list[list[UsageRow]]:
        dues = DuesOverTime(terms, self._ledger) if terms else None
        reckoning = Reckoning(self._ledger, terms.groups if terms else self._groups(), dues)
        return list(reckoning.uses(self.history.covered(*each) for each in self._periods))

    def _groups(self) -> Iterable[str]:
        """With no config, they are those that the cycles name, or else those that the jobs do."""
        if self._had_the_pool:
            rows = (row for row in chain(*self._recorded) if row.name != WHOLE_POOL)
            return {row.name for row in rows if row.is_group}
        named = set(filter(None, (string(kind.ad, "acctgroup") for kind in self.history.kinds)))
        return [
            each for name in sorted(named) for each in accumulate(name.split("."), "{}.{}".format)
        ]

    def _about_dues(self, rows: Sequence[UsageRow]) -> Iterator[str]:
        if any(row.due_by is DueBy.TODAY for row in rows):
            yield _IN_PART_AS_NOW if any(self._recorded) else _AS_NOW
        elif rows and all(row.due is None for row in rows):
            yield _NO_POLICY
        if not self._had_the_pool and any(Cause.UNKNOWN in (row.short or {}) for row in rows):
            yield _NO_CAUSES


def _slices(since: datetime, until: datetime) -> list[Span]:
    if until - since <= _SHORT_PERIOD:
        return list(pairwise(since + (until - since) * n / _SLICES for n in range(_SLICES + 1)))
    return periods(
        since, until, "hour" if until - since < _MOST_PERIODS * STEPS["hour"] else "week"
    )


def of_some(usage: Usage, names: Sequence[str]) -> Usage:
    """The rows of these submitters and groups, with all that is in them, and the pool's."""
    if not names:
        return usage
    every = {row.name: _called(row) for rows in usage.periods for row in rows}
    known = set(chain(*every.values()))
    for name in names:
        if name.lower() not in known:
            near = suggest(name, known)
            raise NegotopError(f"{name} is no file, and nobody so called ran or waited then{near}")
    chosen = {name for name, called in every.items() if called & set(map(str.lower, names))}
    kept = [[row for row in rows if row.name in {WHOLE_POOL, *chosen}] for rows in usage.periods]
    return replace(usage, periods=kept)


def _called(row: UsageRow) -> set[str]:
    name = row.name.lower()
    if row.is_group:
        return set(lineage(name))
    return {name, short(name), user(name), *lineage((row.group or "").lower())}
