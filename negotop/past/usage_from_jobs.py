"""Who got what, from the jobs themselves: a history's, or a simulation's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from negotop.model.causes import Cause
from negotop.model.codes import Idle
from negotop.model.names import ROOT, WHOLE_POOL, group_of
from negotop.model.usage import HOUR, DueBy, UsageRow, in_order
from negotop.past.dues import SHORT, lineage
from negotop.past.dues_over_time import DuesOverTime
from negotop.past.job_table import Array
from negotop.past.ledger import Counts, Ledger, Levels
from negotop.past.terms import Allowance

_FULL = 0.95  # of the pool's cores; the rest are between jobs
_MOSTLY = 0.95  # of a period


class Reckoning:
    """Its tables have a row for each submitter, then for each group and the whole pool."""

    def __init__(self, ledger: Ledger, groups: Iterable[str], dues: DuesOverTime | None) -> None:
        self._ledger, self._dues = ledger, dues
        self._groups = {name.lower(): name for name in groups}
        if self._groups:
            self._groups[ROOT] = ROOT
        self._group_of = {name: group_of(name, self._groups) for name in ledger.names}
        self._members: dict[str, list[int]] = {WHOLE_POOL: list(range(len(ledger.names)))}
        for place, key in enumerate(self._group_of.values()):
            for each in filter(self._groups.__contains__, lineage(key)):
                self._members.setdefault(self._groups[each], []).append(place)
        self._rows = {name: row for row, name in enumerate([*ledger.names, *self._members])}
        shape = (len(self._rows), len(ledger.periods))
        # Hours times each figure, by row and period.
        self._sums: defaultdict[str, Array] = defaultdict(lambda: np.zeros(shape))
        for levels in ledger.levels():
            self._add(levels)

    def uses(self, covered: Iterable[float]) -> Iterator[list[UsageRow]]:
        """For each period: the whole pool, and those that ran or waited in it."""
        for place, (counts, part) in enumerate(zip(self._ledger.counts(), covered, strict=True)):
            starts = self._added_up(counts.starts)
            is_active = (self._sums["wanted"][:, place] > 0) | (starts > 0)
            names = (name for name, row in self._rows.items() if is_active[row])
            yield in_order(
                self._use(name, place, counts, part) for name in dict.fromkeys([WHOLE_POOL, *names])
            )

    def curve(self, name: str) -> list[float]:
        """The mean cores that it ran in each step."""
        curve: list[float] = self._running[self._rows[name]].tolist()
        return curve

    def mostly_still_wait(self, name: str) -> bool:
        """In the first period. If so, the median wait is only a lower bound."""
        counts, members = self._first_counts, self._members_of(name)
        return sum(len(counts.waits[each]) - 2 * int(counts.starts[each]) for each in members) > 0

    @cached_property
    def _running(self) -> Array:
        return np.hstack([self._added_up(each.running) for each in self._ledger.levels()])

    @cached_property
    def _first_counts(self) -> Counts:
        return next(self._ledger.counts())

    def _members_of(self, name: str) -> list[int]:
        return self._members[name] if name in self._members else [self._rows[name]]

    def _added_up(self, table: Array) -> Array:
        """The submitters' rows, with those of the groups below them."""
        return np.concatenate([table, [table[each].sum(axis=0) for each in self._members.values()]])

    def _add(self, levels: Levels) -> None:
        running = self._added_up(levels.running)
        wanted = self._added_up(levels.running + levels.waiting)
        figures = {"used": running, "wanted": wanted, "gpus": self._added_up(levels.gpus)}
        if self._dues:
            allowances = self._dues.allowances(levels.steps)
            figures |= self._against(allowances, running, wanted, levels, self._dues)
        hours = self._ledger.seconds[levels.steps] / HOUR
        periods, firsts = np.unique(self._ledger.period_of[levels.steps], return_index=True)
        for name, table in figures.items():
            self._sums[name][:, periods] += np.add.reduceat(table * hours, firsts, axis=1)

    def _against(
        self,
        allowances: list[Allowance],
        running: Array,
        wanted: Array,
        levels: Levels,
        dues: DuesOverTime,
    ) -> dict[str, Array]:
        """Jobs' own records show only whether the pool was full, and whether any job waited."""
        whole = self._rows[WHOLE_POOL]
        offered = np.array([each.cores for each in allowances])
        weighed = self._added_up(dues.weighed(levels.running + levels.waiting))
        of_submitters = dues.of_submitters(levels, allowances, list(self._group_of.values()))
        of_groups = [
            dues.of_a_group(name, wanted[row], weighed[row], allowances)
            for name, row in list(self._rows.items())[len(of_submitters) :]
        ]
        due = np.concatenate([of_submitters, of_groups])
        is_short = (running <= due - 1) & (running < due * SHORT)
        is_full = running[whole] >= _FULL * offered
        return {
            "due": due,
            Cause.BUSY: is_short & is_full,
            Cause.UNKNOWN: is_short & ~is_full,
            "known": np.ones((1, len(offered))),
            "today": np.array([[each.is_todays for each in allowances]]),
            "offered": offered[None],
            "gpus_offered": np.array([[each.gpus for each in allowances]]),
            "unwanted": (offered - wanted[whole]).clip(0)[None],
        }

    def _use(self, name: str, place: int, counts: Counts, covered: float) -> UsageRow:
        since, until = map(datetime.fromtimestamp, self._ledger.periods[place])
        members = self._members_of(name)
        waits = np.sort(np.concatenate([[], *(counts.waits[each] for each in members)]))
        hours = {key: float(sums[self._rows[name], place]) for key, sums in self._sums.items()}
        is_group = name not in self._group_of
        key = next(iter(list(lineage(name.lower()))[1:]), "") if is_group else self._group_of[name]
        row = UsageRow(
            name=name,
            is_group=is_group,
            group=self._groups.get(key),
            since=since,
            until=until,
            used=hours["used"],
            gpu_hours=hours["gpus"],
            wanted=hours["wanted"],
            starts=int(counts.starts[members].sum()),
            wait_median=_percentile(waits, 0.5),
            wait_90=_percentile(waits, 0.9),
            evicted=int(counts.evicted[members].sum()),
            lost=float(counts.lost[members].sum()) / HOUR,
            covered=covered,
        )
        if not self._dues:
            return row
        return _with_its_room(row, hours) if name == WHOLE_POOL else _with_its_due(row, hours)


def _with_its_due(row: UsageRow, hours: dict[str, float]) -> UsageRow:
    causes = sorted((Cause.BUSY, Cause.UNKNOWN), key=lambda cause: -hours[cause])
    was_known = hours["today"] <= (1 - _MOSTLY) * hours["known"]
    return replace(
        row,
        due=hours["due"],
        due_by=DueBy.THEN if was_known else DueBy.TODAY,
        short={cause: hours[cause] for cause in causes if hours[cause]},
    )


def _with_its_room(row: UsageRow, hours: dict[str, float]) -> UsageRow:
    row = replace(row, offered=hours["offered"], gpu_hours_offered=hours["gpus_offered"])
    return row.with_idle({Idle.UNWANTED: hours["unwanted"]})


def _percentile(ordered: Array, part: float) -> float | None:
    return float(ordered[min(len(ordered) - 1, int(part * len(ordered)))]) if len(ordered) else None
