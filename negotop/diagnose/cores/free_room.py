"""What is to become of the pool's free room: the next cycle's starts, then the jobs that wait."""

from functools import reduce
from operator import or_

from negotop.diagnose.cores.leftovers import OUT_OF_SIGHT, UNWANTED, Leftovers
from negotop.diagnose.cores.packing import IdleReason, Packing, Size, UnplacedJobs, reason_of
from negotop.diagnose.jobs.counting import Stopped
from negotop.diagnose.jobs.gates import Gates
from negotop.diagnose.jobs.trial import Trial
from negotop.engine.stop_reasons import key_of
from negotop.model.causes import Gate
from negotop.model.codes import Idle


class FreeRoom:
    def __init__(self, gates: Gates, stopped: list[Stopped]) -> None:
        analyst, inventory = gates.analyst, gates.analyst.inventory
        self.hidden = {knob: inventory.as_they_are(rows) for knob, rows in analyst.hidden.items()}
        out_of_use = inventory.draining | inventory.offline | inventory.broken
        units = inventory.free & ~reduce(or_, self.hidden.values(), out_of_use)
        self._packing = Packing(inventory, units)
        self._rows = {inventory.units[row].name: row for row in self._packing.left}
        unplaced = self._make_starts(gates.trials.next, stopped)
        self._packing.spread(each for each in unplaced if each.cause.gate is Gate.START)
        self._packing.spread(each for each in unplaced if each.cause.gate is not Gate.START)
        unplaced = [each for each in unplaced if each.jobs > 0]
        leftovers = Leftovers(analyst, self._packing.left)
        self._otherwise = OUT_OF_SIGHT if analyst.pool.out_of_sight else UNWANTED
        self._reasons = leftovers.reasons(unplaced)
        self._gpu_reasons = leftovers.reasons([each for each in unplaced if each.size.gpus])

    def has(self, row: int) -> bool:
        """Whether the unit is free, in service, and not hidden from the negotiator."""
        return row in self._packing.left

    def of(self, row: int) -> list[tuple[IdleReason, Size]]:
        """The free part of a unit that is in service, piece by piece. The last is what is left."""
        rest = (self._reasons.get(row, self._otherwise), self._packing.left[row])
        return [*self._packing.given.get(row, ()), rest]

    def of_spare_gpus(self, row: int) -> Idle:
        return self._gpu_reasons.get(row, self._otherwise).cause

    def _make_starts(self, trial: Trial, stopped: list[Stopped]) -> list[UnplacedJobs]:
        """Takes out the room that the simulator's schedd fills. Returns the other jobs."""
        reasons: dict[str, IdleReason] = {}
        unplaced = []
        for cause, fit, jobs in stopped:
            first = jobs[0]
            if not fit or key_of(first) in trial.starts:
                slots = filter(None, map(trial.starts.get, map(key_of, jobs)))
                reasons |= dict.fromkeys(slots, reason_of(cause, first))
            else:
                nodes = len(jobs) * first.nodes
                unplaced.append(UnplacedJobs(first, fit, cause, Size.of_job(first.ad), nodes))
        for name, reason in reasons.items():
            if name in self._rows:
                self._packing.leave(self._rows[name], reason, Size.of_slot(trial.left[name]))
        return unplaced
