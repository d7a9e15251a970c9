"""The commands that have no screen."""

import os
from pathlib import Path
from statistics import median, median_low

from benchmarks.figures import Figure, cost_of
from negotop.inputs.pools.snapshot import load_snapshot
from tests.recorded import DATA, NEGOTOP, unpack

RUNS = 5
OVER_ITS_SHARE = "2631.0"


def why(inputs):
    """The dearest kind of answer: that job waits for its share, so remedies are tried for it."""
    pool = inputs.case("huge") / "pool"
    sim, why = [*NEGOTOP, "sim", pool, "--cycles", 1], [*NEGOTOP, "why", OVER_ITS_SHARE, pool]
    pairs = [(cost_of(*sim).wall, cost_of(*why).wall) for _ in range(3)]
    one_cycle, answer = map(median, zip(*pairs, strict=True))
    yield Figure("sim, one cycle of the huge pool", one_cycle, "s")
    yield Figure("why JOB there, with its remedies", answer, "s", 1.5 * one_cycle)


def long_simulation(inputs):
    pool = inputs.case("large") / "pool"
    short, long = (cost_of(*NEGOTOP, "sim", pool, "--cycles", cycles) for cycles in (10, 100))
    yield Figure("sim, large pool, 10 cycles, memory", short.megabytes, "MB")
    yield Figure("sim, large pool, 100 cycles, memory", long.megabytes, "MB", 120)


def usage(inputs):
    command = [*NEGOTOP, "usage", inputs.month()]
    seconds = median(cost_of(*command).wall for _ in range(RUNS))
    yield Figure("usage, a month's recording of 200 submitters", seconds, "s", 2)


def history(inputs):
    """Read as for a replay, which keeps the most of each job."""
    paths = inputs.history(100_000), inputs.history(1_000_000)
    sim = [*NEGOTOP, "sim", inputs.folder / "defrag-1/hour-08", "--cycles", 1, "--history"]
    small, large = (cost_of(*sim, path) for path in paths)
    yield Figure("a history of 100,000 jobs", small.wall, "s")
    yield Figure("a history of 1,000,000 jobs", large.wall, "s", 11 * small.wall)
    yield Figure("a history of 1,000,000 jobs, memory", large.megabytes, "MB", 500)
    added_up = cost_of(*NEGOTOP, "usage", "--history", paths[1])
    yield Figure("usage of those 1,000,000 jobs", added_up.wall, "s")
    yield Figure("usage of those 1,000,000 jobs, memory", added_up.megabytes, "MB", 500)


def busy_day(inputs):
    command = ["sim", Path(__file__).with_name("data") / "busy-day.toml", "--cycles"]
    old = inputs.release("0.1.0")
    pairs = [
        (cost_of(*NEGOTOP, *command, 240, env=old), cost_of(*NEGOTOP, *command, 240))
        for _ in range(3)
    ]
    theirs, ours = map(median_low, zip(*pairs, strict=True))
    yield Figure("0.1.0, 240 cycles of a busy day, CPU", theirs.cpu, "s")
    yield Figure("sim, the same, CPU", ours.cpu, "s", theirs.cpu / 5)
    yield Figure("sim, the same, memory", ours.megabytes, "MB", 250)
    whole = cost_of(*NEGOTOP, *command, 1440)
    yield Figure("sim, the whole day", whole.wall, "s")
    yield Figure("sim, the whole day, memory", whole.megabytes, "MB", 250)


def when(inputs):
    """Each job is the last in its queue, which is the dearest to ask about."""
    days = unpack(DATA / "days.tar.xz", inputs.folder)
    medians = []
    for day in (days / name for name in ("defrag-1", "preempt-1", "scarce-1")):
        pool = ["--pool", day / "hour-08", "--history", day / "history"]
        for queue in load_snapshot(day / "hour-08").idle.values():
            command = [*NEGOTOP, "when", queue[-1].id, *pool]
            medians.append(median(cost_of(*command).wall for _ in range(3)))
    yield Figure("when JOB, a lab day's pool", median(medians), "s")
    yield Figure(f"when JOB, the slowest of those {len(medians)} jobs", max(medians), "s", 5)
    busy = inputs.busy_pool()
    last = max(load_snapshot(busy).idle.values(), key=len)[-1]
    command = [*NEGOTOP, "when", last.id, "--pool", busy, "--horizon", "2h"]
    cost = median_low(cost_of(*command) for _ in range(3))
    yield Figure("when JOB, the busy day's pool, two hours ahead", cost.wall, "s", 30)
    yield Figure("when JOB, the same, memory", cost.megabytes, "MB")


def report(inputs):
    log, env = inputs.log(200), os.environ | {"HOME": str(inputs.folder)}  # lnav keeps files there
    lnav = ["lnav", "-n", "-c", ";select count(*) from all_logs", log]
    pairs = [(cost_of(*lnav, env=env), cost_of(*NEGOTOP, "report", log)) for _ in range(RUNS)]
    theirs, ours = map(median_low, zip(*pairs, strict=True))
    yield Figure("lnav, 200 MB", theirs.wall, "s")
    yield Figure("report, 200 MB", ours.wall, "s", 4 * theirs.wall)
    yield Figure("report, 200 MB, CPU", ours.cpu, "s")
    yield Figure("report, 200 MB, memory", ours.megabytes, "MB", 150)
    longer = median_low(cost_of(*NEGOTOP, "report", inputs.log(2000)) for _ in range(3))
    yield Figure("report, 2 GB", longer.wall, "s", 11 * ours.wall)
    yield Figure("report, 2 GB, memory", longer.megabytes, "MB", 1.1 * ours.megabytes)
