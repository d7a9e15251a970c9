"""Pools to negotiate over: recorded ones, and ones written as scenarios."""

import json

from negotop.inputs.pools.snapshot import load_snapshot
from negotop.pipeline.simulation import simulate
from negotop.sim.changes import apply_changes
from negotop.sim.scenario import parse_scenario
from negotop.sim.timeline import Setup


def case(folder):
    """A recorded pool with its what-if changes made, and what the real negotiator did with it."""
    real = json.loads((folder / "expected.json").read_text())
    return apply_changes(Setup(load_snapshot(folder / "pool")), real.get("set", [])), real


def play(scenario, cycles=1, *changes):
    return list(simulate(apply_changes(parse_scenario(scenario, "pool.toml"), changes), cycles))


def standing(cycle, name):
    return next(each for each in cycle.standings if each.name.partition("@")[0] == name)
