"""What if: a setup run with changes and without, from several seeds, on all cores."""

import gc
import time
from collections.abc import Callable, MutableSequence, Sequence
from concurrent.futures import wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import mean

from negotop.errors import NegotopError
from negotop.explain.comparison import Score, compare, core_hours, score
from negotop.inputs.files import read_config
from negotop.inputs.workers import FRESH, Workers, cores
from negotop.model.comparison import Comparison
from negotop.model.usage import Stint
from negotop.pipeline.explaining import Explaining
from negotop.pipeline.sources.simulated import examined
from negotop.sim.changes import apply_changes
from negotop.sim.setup import Setup
from negotop.sim.timeline import run

SEEDS = 5
Watch = Callable[[float], object]  # is told the part that is done, and may raise to stop it
_KEPT = 300  # seconds
_POLL = 0.1  # seconds


@dataclass(frozen=True)
class Experimenter:
    baseline: Callable[[bool], Setup]  # is told whether the run is over time
    changes: Sequence[str] = ()  # to begin with
    cycles: int | None = None  # the same, if the setup has a period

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
        sides = (setup, apply_changes(setup, changes, read_config))
        about = [each for each in sides[1].pool.remarks if each not in setup.pool.remarks]
        if cycles == 1:
            before, after = ([_score(side, cycles, watch)] for side in sides)
            return compare(before, after, None, about)
        scores = _on_all_cores(
            [replace(side, until=_end(setup, cycles)) for side in sides], seeds, watch
        )
        first, real = scores[0], None
        if setup.history and setup.since is not None and first.until:
            real = core_hours(setup.history.stints(), (first.since, first.until))
        return compare(scores[:seeds], scores[seeds:], real, about)


def _end(setup: Setup, cycles: int | None) -> int | None:
    """A change may bring cycles sooner or later, so both sides run for the same time instead."""
    if cycles is None:
        return setup.until
    until = setup.begins + cycles * setup.usual_interval
    return min(until, setup.until or until)


def _on_all_cores(sides: Sequence[Setup], seeds: int, watch: Watch) -> list[Score]:
    tasks = [(side, sides[0].seed + n) for side in range(len(sides)) for n in range(seeds)]
    done = FRESH.RawArray("d", len(tasks))
    with closing(Workers(min(cores(), len(tasks)), _begin_work, sides, done)) as workers:
        try:
            runs = [workers.submit(_work, place, *task) for place, task in enumerate(tasks)]
            pending = set(runs)
            while pending:
                finished, pending = wait(pending, _POLL)
                for each in finished:
                    each.result()
                watch(mean(done))
        except BrokenProcessPool:
            raise NegotopError("a run has died; the machine may be out of memory") from None
        return [each.result() for each in runs]


_given: list[tuple[Sequence[Setup], MutableSequence[float]]] = []  # in a worker


def _begin_work(sides: Sequence[Setup], done: MutableSequence[float]) -> None:
    _given.append((sides, done))
    gc.freeze()


def _work(place: int, side: int, seed: int) -> Score:
    [(sides, done)] = _given
    setup = replace(sides[side], seed=seed)
    return _score(setup, None, lambda part: done.__setitem__(place, part))


def _score(setup: Setup, cycles: int | None, watch: Watch) -> Score:
    """Only the cycles that are samples are explained."""
    samples, made = [], 0
    stints: list[Stint] = []
    for step in run(setup, cycles, small=0):
        made += 1
        stints += step.stints
        if step.pool:
            samples.append(Explaining().next(examined(step)))
        watch(step.done or 0)
    period = None if cycles == 1 else (setup.begins, setup.until or setup.begins)
    return score(samples, made, period, stints)
