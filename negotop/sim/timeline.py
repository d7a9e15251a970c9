"""Runs a pool forward, cycle after cycle."""

from collections.abc import Iterator
from typing import NamedTuple

from negotop.engine.cycle import Decision, negotiate
from negotop.model.observed import Cycle
from negotop.model.usage import Stint
from negotop.pool.state import Pool
from negotop.sim.setup import Setup
from negotop.sim.world import World

SAMPLES = 8


class Step(NamedTuple):
    decision: Decision  # of a sample, with why each job was left waiting
    pool: Pool | None  # as the cycle found it, if the cycle is one of the samples
    done: float | None  # the part of the run
    stints: list[Stint]  # that ended before the next cycle; after the last, the open ones too

    @property
    def cycle(self) -> Cycle:
        return self.decision.cycle


def run(setup: Setup, cycles: int | None = None, small: float = float("inf")) -> Iterator[Step]:
    """Until its cycles or its period are over.

    While the pool has more ads than `small`, only a few cycles are samples, and the last is one.
    """
    if cycles == 1 and setup.is_snapshot:  # nothing that follows matters, so nothing is assumed
        decision = negotiate(setup.pool)
        yield Step(decision, setup.pool, 1.0, [])
        return
    world, sampled, is_over = World(setup), 0, False
    while not is_over:
        done = _done(setup, world, cycles)
        is_due = done is None or done * SAMPLES >= sampled + 1 or world.is_at_its_end
        is_sample = is_due or world.size <= small
        sampled = int((done or 0) * SAMPLES)
        decision, pool = world.cycle(whole=is_sample)
        is_over = world.has_ended or world.cycles == cycles
        stints = world.ended_stints()
        if is_over:
            stints += world.open_stints()
        yield Step(decision, pool if is_sample else None, done, stints)


def _done(setup: Setup, world: World, cycles: int | None) -> float | None:
    """With the coming cycle."""
    parts = [(world.cycles + 1) / cycles] if cycles else []
    if setup.until is not None:
        parts.append((world.now - setup.begins) / max(1, setup.until - setup.begins))
    return max(parts, default=None)
