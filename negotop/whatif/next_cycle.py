"""What if, for a single cycle. What a change leaves alone is worked out only once."""

from threading import Lock

from negotop.diagnose.examination import examine
from negotop.match.analysis import Analyst
from negotop.match.inventory import Inventory
from negotop.pipeline.explaining import Explaining
from negotop.sim.setup import Setup
from negotop.sim.timeline import run
from negotop.whatif.comparison import Score, score


class NextCycle:
    def __init__(self, baseline: Setup) -> None:
        self.baseline = baseline
        self.unchanged, self._inventory = _scored(baseline, None)
        self._lock = Lock()  # an abandoned question may still be using the inventory

    def of(self, changed: Setup) -> Score:
        with self._lock:
            result, _ = _scored(changed, self._inventory)
        return result


def _scored(setup: Setup, earlier: Inventory | None) -> tuple[Score, Inventory]:
    [step] = run(setup, 1)
    assert step.sample
    decision, pool, _ = step.sample
    # Both sides count as changed, or any change would seem to mend an overdue start.
    analyst = Analyst(pool.as_changed(), earlier)
    explained = Explaining().next(examine(decision.cycle, analyst, decision=decision))
    return score([explained], 1, None, (), 0), analyst.inventory
