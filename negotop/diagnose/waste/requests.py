"""Holds what each submitter's jobs asked for against what they used."""

from collections.abc import Iterator, Sequence
from math import ceil, inf

import numpy as np
from msgspec.structs import replace

from negotop.classad.classads import string
from negotop.diagnose.waste.spare_memory import peak, spare
from negotop.diagnose.waste.stranding import Machines, Stranding
from negotop.model.codes import Idle
from negotop.model.runs import PastJob, Stage
from negotop.model.usage import HOUR, UsageRow
from negotop.model.waste import SETTLED, Enough, Request, Waste, WasteRow
from negotop.past.coverage import common
from negotop.past.history import JobHistory
from negotop.past.job_table import Array
from negotop.past.request_table import RunTable, run_table, wait_table
from negotop.pool.state import Pool

_COVERED = 0.99  # of a submitter's measured jobs, by the request that would have sufficed
_MARGIN = 1.25  # times their peak
_STEPS = ((1024, 128), (4096, 256), (16384, 512), (inf, 1024))  # up to so many MB, round by so many
_MOST, _NEARLY_ALL = 0.5, 0.95  # of the running time


def waste_in(history: JobHistory, pool: Pool | None, usage: Sequence[UsageRow]) -> Waste:
    """Of the submitters and the period of those rows, the first of which is the whole pool's."""
    whole = usage[0]
    audit = _Audit(history, pool, whole)
    uses = [row for row in usage if row.used and row.name in audit.owners]
    rows = [replace(audit.row([use]), name=use.name, group=use.group) for use in uses]
    stranded = [row.stranded for row in rows if row.stranded is not None]
    total = replace(audit.row(uses), enough=None, stranded=sum(stranded) if stranded else None)
    return Waste(
        since=whole.since,
        until=whole.until,
        covered=history.covered(whole.since.timestamp(), whole.until.timestamp()),
        total=total,
        rows=sorted(rows, key=_wasted, reverse=True),
        offered=whole.offered,
        strandings=list(audit.strandings_of([use.name for use in uses])),
        remarks=list(audit.doubts()) if total.memory.measured else [],
    )


class _Audit:
    def __init__(self, history: JobHistory, pool: Pool | None, whole: UsageRow) -> None:
        period = (whole.since.timestamp(), whole.until.timestamp())
        known = common(history.known, [period])
        jobs = history.between(*period).jobs
        if pool:
            jobs = list(_with_the_slots_figures(jobs, pool))
        self.owners = {name: place for place, name in enumerate(history.by_submitter)}
        runs, slots = run_table(jobs, self.owners)
        has_settled = runs.end - runs.start >= SETTLED
        self._runs = runs._replace(memory_used=np.where(has_settled, runs.memory_used, np.nan))
        self._hours = runs.seconds_in(known) / HOUR
        self._is_placed: Array | None = None  # for each run, whether its machine is known
        self._strandings: list[Stranding] = []
        if pool:
            machines = Machines(pool, self._runs, slots)
            found = machines.strandings(wait_table(jobs), known, len(self.owners))
            self._is_placed = machines.is_placed
            self._strandings = _within_the_idle(list(found), whole)

    def row(self, uses: Sequence[UsageRow]) -> WasteRow:
        """Of these submitters together."""
        owners = [self.owners[use.name] for use in uses]
        chosen = np.flatnonzero(np.isin(self._runs.owner, owners) & (self._hours > 0))
        runs = RunTable(*(column[chosen] for column in self._runs))
        hours = self._hours[chosen]
        memory = _request(runs.memory, runs.memory_used, hours)
        stranded = None
        if memory.measured and self._part_placed(chosen) >= _MOST:
            stranded = float(sum(each.core_hours[owners].sum() for each in self._strandings))
        return WasteRow(
            name="",
            runs=len(chosen),
            held=sum(use.used or 0 for use in uses),
            memory=memory,
            cores=_request(runs.cores, runs.cores_used, hours),
            gpus=_request(runs.gpus, runs.gpus_used, hours),
            stranded=stranded,
            enough=_enough(runs, memory),
        )

    def strandings_of(self, names: Sequence[str]) -> Iterator[tuple[float, dict[str, float]]]:
        for moment, core_hours in self._strandings:
            own = {name: float(core_hours[self.owners[name]]) for name in names}
            yield moment, {name: hours for name, hours in own.items() if hours}

    def doubts(self) -> Iterator[str]:
        placed = self._part_placed(np.flatnonzero(self._hours))
        if self._is_placed is None:
            yield "what was stranded is not known without the machines; add --pool"
        elif placed < _NEARLY_ALL:
            yield (
                f"{1 - placed:.0%} of the pool's work was on machines that are not known, or have "
                "left, so what was stranded there is not counted"
            )

    def _part_placed(self, chosen: Array) -> float:
        """Of the core-hours of those runs."""
        if self._is_placed is None:
            return 0
        return _part_of(self._hours[chosen] * self._runs.cores[chosen], self._is_placed[chosen])


def _with_the_slots_figures(jobs: Sequence[PastJob], pool: Pool) -> Iterator[PastJob]:
    """A schedd hears of a running job's memory only every quarter of an hour."""
    slots = {(string(slot, "globaljobid") or "").rpartition("#")[0]: slot for slot in pool.slots}
    for job in jobs:
        slot = slots.get(f"{job.schedd}#{job.id}") if job.stage is Stage.RUNNING else None
        yield replace(job, memory_used=round(peak(slot, job.memory_used or 0))) if slot else job


def _request(asked: Array, used: Array, hours: Array) -> Request:
    """Of the runs that asked for any."""
    is_asked = asked > 0
    if not is_asked.any():
        return Request()
    asked, used, hours = asked[is_asked], used[is_asked], hours[is_asked]
    is_measured = ~np.isnan(used)
    if not is_measured.any():
        return Request(asked=float(np.average(asked, weights=hours)))
    measured = _part_of(hours, is_measured)
    asked, used, hours = asked[is_measured], used[is_measured], hours[is_measured]
    return Request(
        asked=float(np.average(asked, weights=hours)),
        used=float(np.average(used, weights=hours)),
        unused=float(((asked - used).clip(0) * hours).sum()),
        measured=measured,
    )


def _enough(runs: RunTable, memory: Request) -> Enough | None:
    """None unless most of the time was measured, and the jobs ask for more than is fair."""
    if memory.measured < _MOST or not memory.asked:
        return None
    peaks = runs.memory_used[~np.isnan(runs.memory_used)]
    highest = float(np.quantile(peaks, _COVERED, method="higher"))
    wanted = highest * _MARGIN
    step = next(step for limit, step in _STEPS if wanted <= limit)
    enough = ceil(wanted / step) * step
    if not spare(memory.asked, highest) or enough >= memory.asked:
        return None
    return Enough(enough, len(peaks), int((peaks > enough).sum()))


def _within_the_idle(strandings: list[Stranding], whole: UsageRow) -> list[Stranding]:
    """They shrink to fit what `usage` has as stranded, or as idle for no known cause."""
    total = sum(each.core_hours.sum() for each in strandings)
    if whole.idle is None or not total:
        return strandings
    most = whole.idle.get(Idle.STRANDED, 0) + whole.idle.get(Idle.UNKNOWN, 0)
    scale = min(1, most / total)
    return [Stranding(moment, core_hours * scale) for moment, core_hours in strandings]


def _part_of(amounts: Array, is_counted: Array) -> float:
    return float(amounts[is_counted].sum() / amounts.sum()) if amounts.any() else 0


def _wasted(row: WasteRow) -> tuple[float, ...]:
    core_hours = (row.stranded or 0) + (row.cores.unused or 0)
    return core_hours, row.memory.unused or 0, row.held
