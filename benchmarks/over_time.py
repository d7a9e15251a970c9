"""Forecasts, what-ifs and the dashboard, on the large sites that benchmarks.sites makes."""

import time
from datetime import datetime
from statistics import median

from benchmarks.figures import Figure, cost_of, megabytes
from benchmarks.large_sites import RUNS, WEEK, figures_of, in_turn, old_negotop, truth_of
from tests.recorded import NEGOTOP
from tests.terminal import terminal

HALF_A_DAY = 12 * 3600
_GAIN_AT_A_TENTH = 20


def _when(site):
    return ["when", truth_of(site)["middle_of_longest_queue"], "--pool", site]


def _what_if(site, seconds):
    """One run each way."""
    since = f"{datetime.fromtimestamp(truth_of(site)['now'] - seconds):%F %T}"
    return ["sim", site, "--since", since, "--seeds", 1, "--set", "PRIORITY_HALFLIFE=3600"]


def _tasks(site):
    return {"when JOB": _when(site), "a what-if of 12 hours": _what_if(site, HALF_A_DAY)}


def tenth(inputs):
    for name, words in _tasks(inputs.site("campus", 0.1)).items():
        old = f"0.4.0, {name}"
        costs = in_turn({old: [*old_negotop(inputs), *words], name: [*NEGOTOP, *words]})
        yield from figures_of(costs, "a tenth", {name: costs[old].cpu / _GAIN_AT_A_TENTH})


def campus(inputs):
    site = inputs.site("campus", 1)
    commands = {name: [*NEGOTOP, *words] for name, words in _tasks(site).items()}
    yield from figures_of(in_turn(commands), "campus")
    yield from figures_of(
        {"a what-if of a week": cost_of(*NEGOTOP, *_what_if(site, WEEK))}, "campus"
    )


def dashboard(inputs):
    site = inputs.site("campus", 1)
    why = [*NEGOTOP, "why", truth_of(site)["middle_of_longest_queue"], "--pool", site]
    whys, firsts = [], []
    for _ in range(RUNS):
        whys.append(_seconds(cost_of, *why, "--no-forecast"))
        with terminal("sim", site) as screen:
            firsts.append(_seconds(screen.sees, "whole pool"))
    yield Figure("why JOB --no-forecast, campus", median(whys), "s")
    yield Figure("the first screen, campus", median(firsts), "s", 2 * median(whys))
    with terminal("sim", site) as screen:
        screen.sees("whole pool")
        screen.type("jj\r")
        forecast = _seconds(screen.sees, "should start", 120)
        yield Figure("a forecast in the details", forecast, "s")
        yield Figure("the dashboard after it", megabytes(screen.process.pid), "MB", 800)


def _seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began
