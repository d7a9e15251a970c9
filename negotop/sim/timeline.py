"""Runs a pool forward, cycle after cycle."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from negotop.engine.cycle import Decision, negotiate
from negotop.model.runs import NewRuns
from negotop.model.usage import Stint
from negotop.pool.state import Pool
from negotop.sim.setup import Setup
from negotop.sim.world import Brief, World

SAMPLES = 8
_MOST_SAMPLES = 200
# What it costs to hold cycles against the machines, counted in ads.
_OF_ANY_CYCLE, _FOR_ALL_CYCLES, _FOR_SAMPLES = 50, 400_000, 40_000


class Sample(NamedTuple):
    decision: Decision  # with why each job was left waiting
    pool: Pool  # as the cycle found it
    runs: NewRuns | None = None  # before it, and since the last sample


class Step(NamedTuple):
    sample: Sample | None  # if the cycle is one
    brief: Brief
    core_seconds: float  # that the pool had, until the next cycle
    done: float | None  # the part of the run
    stints: list[Stint]  # that ended before the next cycle; after the last, the open ones too


def run(setup: Setup, cycles: int | None = None, samples: int | None = None) -> Iterator[Step]:
    """Until its cycles or its period are over.

    So many cycles are `samples`, evenly spaced and the last among them; by default, all. With 0,
    as many are as the size of the run allows.
    """
    if cycles == 1 and setup.is_snapshot:  # nothing that follows matters, so nothing is assumed
        decision = negotiate(setup.pool)
        yield Step(Sample(decision, setup.pool), Brief(decision.assignments, []), 0, 1.0, [])
        return
    world, sampled, is_over = World(setup), 0, False
    if samples == 0:
        samples = _affordable(setup, world, cycles)
    while not is_over:
        done = _done(setup, world, cycles)
        sample, began = None, world.now
        if not samples or done is None or done * samples >= sampled + 1 or world.is_at_its_end:
            sampled = int((done or 0) * (samples or 0))
            runs = world.new_runs()
            sample = Sample(*world.cycle(), runs)
            brief = Brief(sample.decision.assignments, sample.decision.cycle.starts or ())
        else:
            brief = world.cycle_in_brief()
        is_over = world.has_ended or world.cycles == cycles
        stints = world.ended_stints()
        if is_over:
            stints += world.open_stints()
        seconds = min(world.now, setup.until or world.now) - began
        yield Step(sample, brief, world.cores * seconds, done, stints)


def _affordable(setup: Setup, world: World, cycles: int | None) -> int | None:
    """None for all. A pool that begins empty may come to have an ad for each core."""
    each = _OF_ANY_CYCLE + max(world.size, int(world.cores))
    in_the_period = (setup.until - setup.begins) / setup.usual_interval if setup.until else inf
    if each * min(cycles or inf, in_the_period) <= _FOR_ALL_CYCLES:
        return None
    return max(SAMPLES, min(_MOST_SAMPLES, _FOR_SAMPLES // each))


def _done(setup: Setup, world: World, cycles: int | None) -> float | None:
    """With the coming cycle."""
    parts = [(world.cycles + 1) / cycles] if cycles else []
    if setup.until is not None:
        parts.append((world.now - setup.begins) / max(1, setup.until - setup.begins))
    return max(parts, default=None)
