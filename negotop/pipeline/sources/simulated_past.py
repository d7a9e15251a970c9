"""Finds a scenario's black holes and changes, by the rules that find a followed pool's."""

from msgspec.structs import replace

from negotop.diagnose.changes import ChangeWatch
from negotop.diagnose.symptoms.recent_runs import RecentRuns
from negotop.diagnose.symptoms.watch import SymptomWatch
from negotop.match.analysis import Analyst
from negotop.model.observed import Cycle
from negotop.pool.dumps import Dumps
from negotop.pool.outline import outline_of
from negotop.sim.setup import Setup
from negotop.sim.timeline import Sample


class SimulatedPast:
    def __init__(self, setup: Setup) -> None:
        self._runs = RecentRuns()
        self._symptoms = SymptomWatch(self._runs)
        self._changes = ChangeWatch(None) if setup.later_knobs else None

    def added_to(self, cycle: Cycle, sample: Sample) -> Cycle:
        """For the examined samples of one run, in their order."""
        pool = sample.pool
        if sample.runs:
            self._runs.add(sample.runs)
            cycle = self._symptoms.with_symptoms(cycle, Analyst(pool))
        if self._changes:
            outline = outline_of(pool, Dumps(config=pool.config), {}, pool.now)
            cycle = replace(cycle, changes=self._changes.changes_in(outline))
        return cycle
