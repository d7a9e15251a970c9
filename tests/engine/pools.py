"""Pools to negotiate over: recorded ones, and ones written as scenarios."""

import json

from negotop.inputs.pools.snapshot import load_snapshot
from negotop.pipeline.route import Route, each_cycle
from negotop.pipeline.sources.simulated import CountedRun
from negotop.sim.changes.apply import apply_changes
from negotop.sim.scenario import parse_scenario
from negotop.sim.setup import Setup


def case(folder):
    """A recorded pool with its what-if changes made, and what the real negotiator did with it."""
    real = json.loads((folder / "expected.json").read_text())
    pool = load_snapshot(folder / "pool", real.get("negotiator"))
    return apply_changes(Setup(pool), real.get("set", [])), real


def simulate(setup, cycles):
    explained = []
    Route(CountedRun(setup, cycles), [each_cycle(explained.append)]).run()
    return explained


def play(scenario, cycles=1, *changes):
    return simulate(apply_changes(parse_scenario(scenario, "pool.toml"), changes), cycles)


def standing(explained, name):
    return next(each for each in explained.standings if each.name.partition("@")[0] == name)
