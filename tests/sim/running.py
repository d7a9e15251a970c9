"""Short ways to run a pool over time."""

import json
from collections import Counter
from dataclasses import replace

from negotop.commands.histories import Past
from negotop.commands.options import PoolOptions
from negotop.commands.pools import Pools
from negotop.inputs.files import read_config
from negotop.sim.changes.apply import apply_changes
from negotop.sim.scenario import parse_scenario
from negotop.sim.timeline import run

HOUR = 3600


def machines(more="", count=1):
    return f"[[machines]]\ncount = {count}\n{more}\n"


def jobs(submitter, count=1, more=""):
    return f"[[workloads]]\nsubmitter = '{submitter}'\ncount = {count}\n{more}\n"


def config(**knobs):
    return "[config]\n" + "".join(f"{name} = '{value}'\n" for name, value in knobs.items())


def setup_of(scenario, *changes):
    return apply_changes(parse_scenario(scenario, "pool.toml"), changes, read_config)


def stints_of(setup, cycles=None):
    """In the order of their starts, with times counted from the beginning."""
    stints = (stint for step in run(setup, cycles, samples=1) for stint in step.stints)
    return [
        stint._replace(
            submitter=stint.submitter.partition("@")[0],
            start=stint.start - setup.begins,
            end=stint.end - setup.begins,
        )
        for stint in sorted(stints, key=lambda stint: stint.start)
        if stint.ran
    ]


def first_start(stints, submitter):
    return next((stint.start for stint in stints if stint.submitter == submitter), None)


def truth(day):
    return json.loads((day / "expected.json").read_text())


def real_core_hours(day, first, last):
    real = truth(day)
    since, until = (real["began"] + hour * HOUR for hour in (first, last))
    used = Counter()
    for job in real["jobs"].values():
        for start, end in job["runs"]:
            seconds = min(end or until, until) - max(start, since)
            used[job["submitter"]] += job["cores"] * max(0, seconds) / HOUR
    return used


def with_its_history(day, pool="hour-08", history="history"):
    pools = Pools(PoolOptions(pool=str(day / pool)))
    return Past(pools, [str(day / history)]).setup()


def replay_of(day, first, last):
    began = truth(day)["began"]
    return replace(with_its_history(day), since=began + first * HOUR, until=began + last * HOUR)
