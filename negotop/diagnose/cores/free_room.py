"""What is to become of the pool's free room, going by a cycle and by the jobs that wait."""

from collections import defaultdict
from functools import reduce
from operator import or_

from negotop.diagnose.by_submitter import CycleView, Story
from negotop.diagnose.cores.leftovers import OUT_OF_SIGHT, UNWANTED, Leftovers
from negotop.diagnose.cores.packing import IdleReason, Packing, Size, UnplacedJobs
from negotop.diagnose.jobs.from_turns import HOLDS
from negotop.match.analysis import Analyst, Fit, LikeJobs
from negotop.model.codes import Cause, Hold, Idle, Origin
from negotop.model.observed import Match
from negotop.pool.slot_ads import name_of

_KEEPS_OUT = (
    Cause.SCHEDD_ERROR,
    Cause.TIME_LIMIT,
    Cause.CEILING,
    Cause.GROUP_QUOTA,
    Cause.STARVED,
    Cause.SCHEDD_LIMIT,
)
_STOP_THE_SCHEDD = (Hold.MAX_JOBS_RUNNING, Hold.USER_LIMIT, Hold.PROJECT_LIMIT)


class FreeRoom:
    """The stories of the view must have their causes."""

    def __init__(self, view: CycleView, analyst: Analyst, precedes_the_cycle: bool) -> None:
        self._view = view
        self._analyst = analyst
        inventory = analyst.inventory
        self.hidden = {knob: inventory.as_they_are(rows) for knob, rows in analyst.hidden.items()}
        out_of_use = inventory.draining | inventory.offline | inventory.broken
        units = inventory.free & ~reduce(or_, self.hidden.values(), out_of_use)
        self._packing = Packing(inventory, units)
        demands = list(map(self._demand, analyst.kinds))

        passed_over = self._make_matches(demands) if precedes_the_cycle else set()
        self._packing.spread((each for each in demands if not each.kept_out_by), passed_over)
        self._packing.spread((each for each in demands if each.kept_out_by), passed_over)

        unplaced = [demand for demand in demands if demand.jobs > 0]
        leftovers = Leftovers(analyst, self._packing.left)
        self._otherwise = OUT_OF_SIGHT if analyst.pool.out_of_sight else UNWANTED
        self._fates = leftovers.fates(unplaced)
        self._gpu_fates = leftovers.fates([demand for demand in unplaced if demand.size.gpus])

    def of(self, row: int) -> list[tuple[IdleReason, Size]]:
        """The free part of a unit that is in service, piece by piece. The last is what is left."""
        rest = (self._fates.get(row, self._otherwise), self._packing.left[row])
        return [*self._packing.given.get(row, ()), rest]

    def of_spare_gpus(self, row: int) -> Idle:
        return self._gpu_fates.get(row, self._otherwise).cause

    def _demand(self, kind: LikeJobs) -> UnplacedJobs:
        return UnplacedJobs(kind, Size.of_job(kind.jobs[0].ad), kind.count, self._kept_out_by(kind))

    def _kept_out_by(self, kind: LikeJobs) -> Cause | None:
        job = kind.jobs[0]
        story = self._view.stories.get(job.submitter)
        if kind.hold or not story:
            return HOLDS[kind.hold] if kind.hold else None
        if "concurrencylimits" in job.ad and Cause.CONCURRENCY_LIMIT in story.causes:
            return Cause.CONCURRENCY_LIMIT
        if self._view.cycle.origin is Origin.COLLECTOR:
            return _by_the_accounts(story)
        # A hold on some of its jobs says nothing of the others, unless it arose in the cycle.
        in_a_turn = any(
            each.hold in (Hold.OFFERS_PER_TURN, *_STOP_THE_SCHEDD) for each in story.withheld
        )
        causes = (each for each in story.causes if each is not Cause.SCHEDD_LIMIT or in_a_turn)
        return next((cause for cause in causes if cause in _KEEPS_OUT), None)

    def _make_matches(self, demands: list[UnplacedJobs]) -> set[int]:
        """Returns the units that were not matched."""
        packing, inventory = self._packing, self._analyst.inventory
        rows = {name_of(inventory.units[row].slot): row for row in packing.left}
        by_fit = {demand.kind.fit: demand for demand in demands if not demand.kind.hold}
        matched: dict[int, UnplacedJobs | None] = {}
        for match in self._view.cycle.matches:
            row = rows.get(match.slot or "")
            fit = self._fit_of(match)
            demand = by_fit.get(fit) if fit else None
            if row is not None:
                matched[row] = demand
            if row is not None and demand:
                packing.give(row, demand, demand.welcome, 1)
            elif row is not None:  # its job came after the pool was read
                packing.take(row, IdleReason(Idle.NEXT_CYCLE, "it was matched"), packing.left[row])
            elif demand and match.preempted:
                demand.jobs -= 1
        self._fill_leftovers(matched, demands)
        return packing.left.keys() - matched.keys()

    def _fit_of(self, match: Match) -> Fit | None:
        schedd = self._view.cycle.turns[match.turn].schedd
        job = self._analyst.find(match.submitter or "", match.job or "0.0", schedd)
        return self._analyst.fit(job) if job else None

    def _fill_leftovers(
        self, matched: dict[int, UnplacedJobs | None], demands: list[UnplacedJobs]
    ) -> None:
        """A schedd puts more of the submitter's jobs on a slot by itself, whatever the quotas."""
        queues: defaultdict[tuple[str, str], list[UnplacedJobs]] = defaultdict(list)
        takers = dict.fromkeys(filter(self._takes_leftovers, demands))
        for demand in takers:
            job = demand.kind.jobs[0]
            queues[job.submitter, job.schedd].append(demand)
        for row, first in matched.items():
            if not first or first not in takers:
                continue
            job = first.kind.jobs[0]
            self._fill(row, queues[job.submitter, job.schedd])

    def _fill(self, row: int, queue: list[UnplacedJobs]) -> None:
        packing, unit = self._packing, 1 << row
        for demand in queue:
            if packing.left[row].cpus < 1:
                break
            if demand.jobs > 0 and demand.kind.fit.fits & unit:
                packing.give(row, demand, demand.welcome, demand.jobs)

    def _takes_leftovers(self, demand: UnplacedJobs) -> bool:
        job = demand.kind.jobs[0]
        story = self._view.stories.get(job.submitter)
        is_stopped = story and any(each.hold in _STOP_THE_SCHEDD for each in story.withheld)
        return not (is_stopped or demand.kind.hold or "concurrencylimits" in job.ad)


def _by_the_accounts(story: Story) -> Cause | None:
    """The collector has no turns to show what stopped a submitter."""
    account, group = story.account, story.group
    if account and account.ceiling is not None and 0 <= account.ceiling <= (account.usage or 0):
        return Cause.CEILING
    if group and group.quota is not None and group.accepts_surplus is False:
        return Cause.GROUP_QUOTA if (group.final_usage or 0) + 1 > group.quota else None
    return None
