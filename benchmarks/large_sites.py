"""`why`, `usage` and one cycle of `sim`, on the large sites that benchmarks.sites makes."""

import json
import os
import sqlite3
import sys
from contextlib import closing
from datetime import datetime
from operator import attrgetter

from benchmarks.figures import Figure, cost_of
from tests.keeping import record_pool
from tests.lab import sandbox
from tests.past import making
from tests.recorded import NEGOTOP

RUNS = 3
WEEK = 7 * 86400
_OF_THE_RUNS = ("jobs", "by_id", "by_time", "kinds")
CAMPUS_SIZE = 1
PILOTS_SIZE = 0.1  # at full size their slot ads take a gigabyte


def campus(inputs):
    """The real condor_q analyses the same job from the same dumps, if the lab can be had."""
    site = inputs.site("campus", CAMPUS_SIZE)
    job, peer = truth_of(site)["middle_of_longest_queue"], "real condor_q -better-analyze"
    recorded = "why JOB from a recording"
    commands = _our_commands(site)
    commands[recorded] = [*NEGOTOP, "why", job, _recording_of(site), "--no-forecast"]
    if os.geteuid():
        print("condor_q is not timed, since the lab needs root", file=sys.stderr)
        return figures_of(in_turn(commands), "campus")
    costs = in_turn({peer: _in_the_lab(site, "condor_q", *_analysis_of(job))} | commands)
    return figures_of(costs, "campus", {recorded: costs[peer].cpu / 2})


def campus_week(inputs):
    site = inputs.site("campus", CAMPUS_SIZE)
    recording = _recording_of(site)
    since = ["--since", f"{datetime.fromtimestamp(truth_of(site)['now'] - WEEK):%F %T}"]
    old, files, recorded = "0.4.0, usage of a week", "usage of a week", "the same from a recording"
    commands = {
        old: [*old_negotop(inputs), "usage", site, *since],
        files: [*NEGOTOP, "usage", site, *since],
        recorded: [*NEGOTOP, "usage", recording, *since],
    }
    costs = in_turn(commands)
    yield from figures_of(
        costs, "campus", {files: costs[old].cpu / 2.5, recorded: costs[old].cpu / 10}
    )
    with closing(sqlite3.connect(recording)) as database:
        [(size,)] = database.execute(f"SELECT sum(pgsize) FROM dbstat WHERE name IN {_OF_THE_RUNS}")
    yield Figure("a stored run", size / truth_of(site)["finished"], "bytes", 300)


def many_submitters(inputs):
    folder = inputs.folder / "many-submitters"
    folder.mkdir(exist_ok=True)
    jobs = [making.job(f"user{n % 2000}", 1 + n, n / 60, 1) for n in range(10_000)]
    cost = cost_of(*NEGOTOP, "usage", making.save(folder, jobs, cores=64))
    yield Figure("usage of 10,000 jobs of 2,000 submitters", cost.megabytes, "MB", 150)


def pilots(inputs):
    site = inputs.site("pilots", PILOTS_SIZE)
    return figures_of(in_turn(_our_commands(site)), f"{truth_of(site)['machines']:,} pilots")


def old_negotop(inputs):
    """The command of 0.4.0."""
    release = inputs.release("0.4.0")
    return [
        "env",
        *(f"{name}={release[name]}" for name in ("PYTHONPATH", "PYTHONSAFEPATH")),
        *NEGOTOP,
    ]


def _recording_of(site):
    """With a cycle for each hour, which is all that the totals of a week need."""
    path = site.with_suffix(".negotop")
    return (
        path if path.exists() else record_pool(site, site / "history.ads", path, hours=WEEK // 3600)
    )


def truth_of(site):
    return json.loads((site / "truth.json").read_text())


def _our_commands(site):
    job = truth_of(site)["middle_of_longest_queue"]
    return {
        "why JOB --no-forecast": [*NEGOTOP, "why", job, "--pool", site, "--no-forecast"],
        "sim --cycles 1": [*NEGOTOP, "sim", site, "--cycles", 1],
    }


def _analysis_of(job):
    dumps = ["-slotads", "/lab/slots.ads", "-jobads", "/lab/jobs.ads"]
    return ["-better-analyze", job.partition("#")[2], *dumps]


def _in_the_lab(site, *command):
    """It runs in the lab's chroot, with no network and with the site as /lab.

    Each program of the command replaces the one before, so the measured process is the last.
    """
    sandbox.install()
    mount = 'mount --bind -o ro "$1" "$2/lab" && shift && exec chroot "$@"'
    in_the_lab = ["unshare", "--net", "--mount", "sh", "-c", mount, "sh", site, sandbox.ROOT]
    settings = [
        "CONDOR_CONFIG=ONLY_ENV",
        f"_CONDOR_NETWORK_HOSTNAME=cm.{sandbox.DOMAIN}",
        "_CONDOR_NETWORK_INTERFACE=127.0.0.1",
    ]
    return [*in_the_lab, "env", "-i", *settings, *command]


def in_turn(commands):
    """The median cost of each."""
    costs = {name: [] for name in commands}
    for _ in range(RUNS):
        for name, command in commands.items():
            costs[name].append(cost_of(*command))
    return {name: sorted(runs, key=attrgetter("cpu"))[RUNS // 2] for name, runs in costs.items()}


def figures_of(costs, site_name, most_seconds=None):
    for name, cost in costs.items():
        yield Figure(f"{name}, {site_name}, CPU", cost.cpu, "s", (most_seconds or {}).get(name))
        yield Figure(f"{name}, {site_name}, memory", cost.megabytes, "MB")
