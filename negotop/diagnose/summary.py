"""Adds up any number of cycles for a report, keeping only totals."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter

from msgspec.structs import replace

from negotop.diagnose.findings.spans import Spans
from negotop.diagnose.findings.troubles import Troubles
from negotop.model.capacity import Capacity
from negotop.model.causes import Got
from negotop.model.changes import Change
from negotop.model.clock import steady
from negotop.model.codes import Origin, State
from negotop.model.concluded import Explained, Standing
from negotop.model.names import ROOT, WHOLE_POOL, group_of
from negotop.model.observed import Cycle, Start, StartsSeen
from negotop.model.series import Sample
from negotop.model.summaries import GroupTotals, SubmitterTotals, Summary
from negotop.model.usage import UsageRow
from negotop.moments import epoch_seconds
from negotop.past.dues import lineage
from negotop.past.sampling import group_samples, pool_sample
from negotop.past.sums import Sums, seconds_held
from negotop.past.usage_from_cycles import recorded_uses
from negotop.readable import count

_OF_SAMPLES = "the findings, the means and the idle cores are of {}, and --json gives each"


@dataclass
class PassedOver:
    """The cycles of a simulation of which only the matches and the starts are known."""

    cycles: int = 0
    matched: Counter[str] = field(default_factory=Counter)
    started: Counter[str | None] = field(default_factory=Counter)

    def add(self, matched: Iterable[str], starts: Iterable[Start]) -> None:
        self.cycles += 1
        for submitter in matched:
            self.matched[submitter] += 1
        for start in starts:
            self.started[start.submitter] += 1


class Summariser:
    def __init__(self) -> None:
        self._states: Counter[State] = Counter()
        self._first: tuple[float, datetime] | None = None
        self._last: tuple[float, datetime] | None = None
        self._simulated = False
        self._passed_over = 0  # cycles
        self._matches: int | None = None
        self._rejections: int | None = None
        self._starts: int | None = None
        self._expected = StartsSeen()
        self._matched: Counter[str] = Counter()
        self._rejected: Counter[str] = Counter()
        self._started: Counter[str | None] = Counter()
        self._latest: dict[str, Standing] = {}
        self._groups: dict[str, Standing] = {}
        self._sums: Counter[tuple[str, str]] = Counter()  # by group and figure
        self._counts: Counter[tuple[str, str]] = Counter()
        self._spans = Spans()
        self._capacity: Capacity | None = None
        self._capacity_at: datetime | None = None
        self._remarks: dict[str, None] = {}
        self._troubles = Troubles((), has_a_pool=True)
        self._changes: list[tuple[datetime | None, tuple[Change, ...]]] = []
        self._pool_sums = Sums()
        self._with_the_pool: tuple[datetime | None, Sample] | None = None  # the last cycle, if so
        self._earliest_pool: tuple[datetime, Sample] | None = None

    def add(self, explained: Explained) -> None:
        cycle = explained.cycle
        self._states[cycle.state] += 1
        if cycle.start:
            timed = (steady(cycle.start, cycle.fold), cycle.start)
            self._first = min(self._first or timed, timed)
            self._last = max(self._last or timed, timed)
        self._simulated |= cycle.origin is Origin.ENGINE
        self._matches = _plus(self._matches, cycle.total_matches)
        self._rejections = _plus(self._rejections, cycle.total_rejections)
        self._rejected.update(map(attrgetter("submitter"), cycle.rejections))
        if cycle.starts is not None:
            self._starts = _plus(self._starts, len(cycle.starts))
            self._started.update([start.submitter for start in cycle.starts])
        self._expected += cycle.expected_starts
        for standing in explained.submitters:
            self._latest[standing.name] = standing
            self._matched[standing.name] += standing.matched or 0
        if cycle.groups:
            self._add_groups(explained)
        if cycle.capacity:
            self._capacity, self._capacity_at = cycle.capacity, cycle.start
        self._add_the_pool(cycle)
        self._spans.add(cycle.start, explained.findings)
        self._troubles.after(explained)
        if cycle.changes:
            self._changes.append((cycle.start, cycle.changes))
        self._remarks |= dict.fromkeys(cycle.remarks)

    def add_passed(self, passed: PassedOver, first: datetime) -> None:
        """Once all the other cycles have been added. The `first` of all was at that time."""
        if not passed.cycles:
            return
        seen = count(self._states.total(), "evenly spaced cycle")
        self._remarks[
            f"only the matches and the starts are of every cycle; {_OF_SAMPLES.format(seen)}"
        ] = None
        self._passed_over = passed.cycles
        self._first = (steady(first, None), first)
        if self._earliest_pool:  # it stands for the cycles before it too
            start, sample = self._earliest_pool
            self._pool_sums.add_samples({WHOLE_POOL: sample}, (start - first).total_seconds())
        self._rejections = None
        self._matches = _plus(self._matches, passed.matched.total())
        self._starts = _plus(self._starts, passed.started.total())
        self._started += passed.started
        groups = {name.lower(): name for name in self._groups}
        for name in filter(None, {*passed.matched, *passed.started}):
            own = [groups[key] for key in lineage(group_of(name, groups)) if key in groups]
            self._matched.update(dict.fromkeys([name, *own], passed.matched[name]))
            gone = Standing(
                name=name, group=None, outcome=Got.NONE_WAITING, waiting=0, waiting_exact=True
            )
            self._latest.setdefault(name, gone)

    def _add_the_pool(self, cycle: Cycle) -> None:
        """Each cycle's cores stand until the next cycle."""
        if self._with_the_pool:
            start, sample = self._with_the_pool
            seconds = seconds_held(start, cycle.start, cycle.fold, cycle.follows_break)
            if cycle.origin is Origin.ENGINE and start and cycle.start:  # it has no gaps
                seconds = (cycle.start - start).total_seconds()
            self._pool_sums.add_samples({WHOLE_POOL: sample}, seconds)
        self._with_the_pool = (cycle.start, pool_sample(cycle)) if cycle.capacity else None
        if self._with_the_pool and cycle.start and not self._earliest_pool:
            self._earliest_pool = cycle.start, self._with_the_pool[1]

    def _pool_use(self) -> UsageRow | None:
        totals = self._pool_sums.result()
        if not (totals and totals[WHOLE_POOL].held.seconds and self._first and self._last):
            return None
        since, until = self._first[1], self._last[1]
        return (
            recorded_uses(totals, since, until)[0]
            if epoch_seconds(since) and since < until
            else None
        )

    def _add_groups(self, explained: Explained) -> None:
        self._groups |= {standing.name: standing for standing in explained.groups}
        for name, sample in group_samples(explained).items():
            self._matched[name] += sample.matched or 0
            known = {(name, each): getattr(sample, each) for each in ("held", "due")}
            known = {key: value for key, value in known.items() if value is not None}
            self._sums.update(known)
            self._counts.update(known.keys())

    def _group_totals(self) -> Iterator[GroupTotals]:
        """Of those that held or wanted anything."""
        for name in sorted(self._groups, key=lambda name: (name == ROOT, name.lower().split("."))):
            held, due = self._mean(name, "held"), self._mean(name, "due")
            latest = self._groups[name]
            if held or due or self._matched[name] or latest.waiting:
                yield GroupTotals(latest=latest, matches=self._matched[name], held=held, due=due)

    def _mean(self, group: str, figure: str) -> float | None:
        """One from a few cycles would pass for that of the whole time."""
        cycles = self._counts[group, figure]
        return self._sums[group, figure] / cycles if 2 * cycles > self._states.total() else None

    def summary(self) -> Summary:
        names = sorted(self._latest, key=lambda name: (-self._matched[name], name))
        return Summary(
            states=dict(self._states + Counter({State.FINISHED: self._passed_over})),
            first=self._first[1] if self._first else None,
            last=self._last[1] if self._last else None,
            simulated=self._simulated,
            matches=self._matches,
            rejections=self._rejections,
            starts=self._starts,
            expected_starts=self._expected,
            submitters=[self._totals_of(name) for name in names],
            groups=list(self._group_totals()),
            spans=self._spans.by_importance(self._troubles.active),
            remarks=list(self._remarks),
            capacity=self._capacity,
            capacity_at=self._capacity_at,
            changes=self._changes,
            pool_use=self._pool_use(),
        )

    def _totals_of(self, name: str) -> SubmitterTotals:
        latest = self._latest[name]
        if self._capacity:  # it may have had its last turn long before
            latest = replace(latest, running=self._capacity.running.get(name, 0))
        return SubmitterTotals(
            latest=latest,
            matches=self._matched[name],
            starts=self._started[name],
            rejections=None if self._rejections is None else self._rejected[name],
        )


def _plus(total: int | None, more: int | None) -> int | None:
    return total if more is None else (total or 0) + more
