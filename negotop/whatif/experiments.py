"""What if: a setup run with changes and without, from several seeds, on all cores."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from negotop.inputs.files import read_config
from negotop.model.comparison import Comparison
from negotop.model.usage import HOUR, Stint
from negotop.pipeline.explaining import Explaining
from negotop.pipeline.sources.simulated import examined
from negotop.sim.changes.apply import apply_changes, is_of_shares
from negotop.sim.setup import Setup
from negotop.sim.timeline import SAMPLES, run
from negotop.whatif.comparison import Score, compare, core_hours, score
from negotop.whatif.next_cycle import NextCycle
from negotop.whatif.runs import Runs, Watch, Work

SEEDS = 5
_KEPT = 300  # seconds
_SMALL = 2000  # ads


@dataclass
class Experimenter:
    baseline: Callable[[bool], Setup]  # is told whether the run is over time
    changes: Sequence[str] = ()  # to begin with
    cycles: int | None = None  # the same, if the setup has a period
    _next: NextCycle | None = field(default=None, init=False)

    @classmethod
    def fetching(cls, fetch: Callable[[bool], Setup]) -> "Experimenter":
        """The pool beside a log is fetched when it is asked about, and kept for a few minutes."""

        @lru_cache(maxsize=1)
        def setup_for(period: float, is_over_time: bool) -> Setup:
            return fetch(is_over_time)

        return cls(lambda is_over_time: setup_for(time.monotonic() // _KEPT, is_over_time))

    def run(
        self, changes: Sequence[str], cycles: int | None, watch: Watch, seeds: int = SEEDS
    ) -> Comparison:
        """With no `cycles`, to the end of the setup's period."""
        setup = self.baseline(cycles != 1)
        changed = apply_changes(setup, changes, read_config)
        about = [each for each in changed.pool.remarks if each not in setup.pool.remarks]
        if cycles == 1:
            cycle = self._next_cycle_of(setup)
            watch(0.5)
            return compare([cycle.unchanged], [cycle.of(changed)], None, about)
        with closing(Runs(replace(setup, until=end_of(setup, cycles)))) as runs:
            before, after = runs.make(scoring(setup, changes), [(), changes], range(seeds), watch)
        return compare(before, after, real_core_hours(setup, before[0]), about)

    def _next_cycle_of(self, setup: Setup) -> NextCycle:
        cycle = self._next
        if cycle is None or cycle.baseline is not setup:
            cycle = self._next = NextCycle(setup)
        return cycle


def real_core_hours(setup: Setup, run: Score) -> Mapping[str, float] | None:
    """Over the period of that run, if it is a replay."""
    if not setup.history or setup.since is None or not run.until:
        return None
    period = (run.since, run.until)
    return core_hours(setup.history.between(*period).stints(), period)


def end_of(setup: Setup, cycles: int | None) -> int | None:
    """A change may bring cycles sooner or later, so both sides run for the same time instead."""
    if cycles is None:
        return setup.until
    until = setup.begins + cycles * setup.usual_interval
    return min(until, setup.until or until)


def scoring(setup: Setup, changes: Sequence[str]) -> Work[Score]:
    """A large pool is slow to examine, and a change of shares leaves what fits where as it is."""
    if setup.size <= _SMALL:
        return partial(_scored, samples=SAMPLES, are_examined=True)
    return partial(_scored, samples=1, are_examined=not all(map(is_of_shares, changes)))


def _scored(setup: Setup, watch: Watch, samples: int, are_examined: bool) -> Score:
    explained, made, offered = [], 0, 0.0
    stints: list[Stint] = []
    for step in run(setup, samples=samples):
        made += 1
        offered += step.core_seconds / HOUR
        stints += step.stints
        if step.sample:
            cycle = examined(step.sample) if are_examined else step.sample.decision.cycle
            explained.append(Explaining().next(cycle))
        watch(step.done or 0)
    period = (setup.begins, setup.until or setup.begins)
    return score(explained, made, period, stints, offered)
