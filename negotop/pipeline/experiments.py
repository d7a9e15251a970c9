"""What if: a setup run with changes and without."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from negotop.explain.comparison import Scorer, compare
from negotop.model.summaries import Comparison
from negotop.pipeline.messages import Update
from negotop.pipeline.route import Route, each_cycle
from negotop.pipeline.sources.simulated import CountedRun
from negotop.pool.state import Pool
from negotop.sim.changes import apply_changes
from negotop.sim.timeline import Setup

_KEPT = 300  # seconds


@dataclass(frozen=True)
class Experimenter:
    baseline: Callable[[], Setup]
    changes: Sequence[str] = ()  # to begin with

    @classmethod
    def on_pool(cls, fetch: Callable[[], Pool]) -> "Experimenter":
        """The pool beside a log is fetched when it is asked about, and kept for a few minutes."""

        @lru_cache(maxsize=1)
        def setup_for(period: float) -> Setup:
            return Setup(fetch())

        return cls(lambda: setup_for(time.monotonic() // _KEPT))

    def run(self, changes: Sequence[str], cycles: int, give_up: Callable[[], bool]) -> Comparison:
        setup = self.baseline()
        after = _score(apply_changes(setup, changes), cycles, give_up)
        return compare(_score(setup, cycles, give_up), after)


def _score(setup: Setup, cycles: int, give_up: Callable[[], bool]) -> Scorer:
    def watch(_: Update) -> None:
        if give_up():
            route.finish()

    scorer = Scorer()
    route = Route(CountedRun(setup, cycles), [each_cycle(scorer.add), watch])
    route.run()
    return scorer
