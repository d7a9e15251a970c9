"""Many runs of one setup, with changes and seeds of their own, on all cores."""

import gc
import time
from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool
from ctypes import c_double
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from negotop.errors import NegotopError
from negotop.inputs.files import read_config
from negotop.inputs.workers import FRESH, Parcel, Workers, can_copy, cores, still_pending
from negotop.sim.beginnings import prepare
from negotop.sim.changes.apply import apply_changes
from negotop.sim.setup import Setup

Result = TypeVar("Result")
Watch = Callable[[float], object]  # is told the part that is done, and may raise to stop it
Work = Callable[[Setup, Watch], Result]
_POLL = 0.1  # seconds
# Ads and past jobs. Each fresh worker would need a copy of its own, of hundreds of MB.
_TOO_LARGE_TO_SEND = 200_000
_YOUNG_OBJECTS = 500_000  # before garbage is collected; a run leaves hardly any until it ends


class Runs:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._done = FRESH.RawValue(c_double)  # in runs. It has no lock, being only for show
        self._workers: Workers | None = None
        is_large = (
            setup.size + len(setup.history.jobs if setup.history else ()) > _TOO_LARGE_TO_SEND
        )
        if cores() > 1 and (can_copy() or not is_large):
            self._workers = Workers(cores(), _begin, Parcel(setup), self._done, may_copy=True)
        if can_copy():
            prepare(setup)

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    def make(
        self, work: Work[Result], sides: Sequence[Sequence[str]], seeds: range, watch: Watch
    ) -> list[list[Result]]:
        """For each side, which is some changes, a result for each seed."""
        if not self._workers:
            return self._in_turn(work, sides, seeds, watch)
        self._done.value = 0
        try:
            runs = [
                [self._workers.submit(_run, work, tuple(side), self._setup.seed + n) for n in seeds]
                for side in sides
            ]
            pending = {run for own in runs for run in own}
            while pending:
                pending = still_pending(pending, _POLL)
                watch(self._done.value / (len(sides) * len(seeds)))
        except BrokenProcessPool:
            raise NegotopError("a run has died; the machine may be out of memory") from None
        return [[run.result() for run in own] for own in runs]

    def _in_turn(
        self, work: Work[Result], sides: Sequence[Sequence[str]], seeds: range, watch: Watch
    ) -> list[list[Result]]:
        results: list[list[Result]] = []
        total, seldom = len(sides) * len(seeds), _seldom(watch)
        for side in sides:
            changed = apply_changes(self._setup, side, read_config)
            results.append([])
            for n in seeds:
                done = sum(map(len, results))
                own_part = part_of(seldom, done / total, (done + 1) / total)
                results[-1].append(work(replace(changed, seed=self._setup.seed + n), own_part))
        return results


def _seldom(watch: Watch) -> Watch:
    """A run tells its progress in every cycle."""
    due = 0.0

    def tell(done: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            watch(done)
            due = time.monotonic() + _POLL

    return tell


def part_of(watch: Watch, first: float, last: float) -> Watch:
    """For a step that takes the whole from `first` to `last`."""
    return lambda done: watch(first + (last - first) * done)


_given: list[tuple[Setup, c_double]] = []  # in a worker


def _begin(setup: Parcel[Setup], done: c_double) -> None:
    _given.append((setup.open(), done))
    gc.freeze()
    gc.enable()
    gc.set_threshold(_YOUNG_OBJECTS)


@lru_cache(maxsize=1)
def _changed(changes: tuple[str, ...]) -> Setup:
    return apply_changes(_given[0][0], changes, read_config)


def _run(work: Work[Result], changes: tuple[str, ...], seed: int) -> Result:
    [(_, done)] = _given
    told = 0.0

    def watch(part: float) -> None:
        nonlocal told
        done.value += part - told
        told = part

    gc.collect()  # the run before
    result = work(replace(_changed(changes), seed=seed), watch)
    watch(1)
    return result
