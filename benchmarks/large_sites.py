"""`why` and one cycle of `sim`, on the sites of production size that benchmarks.sites makes."""

import json
import os
import sys
from operator import attrgetter

from benchmarks.figures import Figure, cost_of
from tests.lab import sandbox
from tests.recorded import NEGOTOP

RUNS = 3
CAMPUS_SIZE = 1
PILOTS_SIZE = 0.1  # at full size their slot ads take a gigabyte


def campus(inputs):
    """The real condor_q analyses the same job from the same dumps, if the lab can be had."""
    site = inputs.site("campus", CAMPUS_SIZE)
    commands = _our_commands(site)
    if os.geteuid() == 0:
        commands = {f"real condor_q {sandbox.VERSION} -better-analyze": _condor_q(site)} | commands
    else:
        print("condor_q is not timed, since the lab needs root", file=sys.stderr)
    return _time_in_turn(commands, "campus")


def pilots(inputs):
    site = inputs.site("pilots", PILOTS_SIZE)
    return _time_in_turn(_our_commands(site), f"{_truth(site)['machines']:,} pilots")


def _truth(site):
    return json.loads((site / "truth.json").read_text())


def _our_commands(site):
    job = _truth(site)["middle_of_longest_queue"]
    return {
        "why JOB --no-forecast": [*NEGOTOP, "why", job, "--pool", site, "--no-forecast"],
        "sim --cycles 1": [*NEGOTOP, "sim", site, "--cycles", 1],
    }


def _condor_q(site):
    """It runs in the lab's chroot, with no network and with the site as /lab.

    Each program of the command replaces the one before, so the measured process is condor_q.
    """
    sandbox.install()
    job = _truth(site)["middle_of_longest_queue"].partition("#")[2]
    mount = 'mount --bind -o ro "$1" "$2/lab" && shift && exec chroot "$@"'
    in_the_lab = ["unshare", "--net", "--mount", "sh", "-c", mount, "sh", site, sandbox.ROOT]
    settings = [
        "CONDOR_CONFIG=ONLY_ENV",
        f"_CONDOR_NETWORK_HOSTNAME=cm.{sandbox.DOMAIN}",
        "_CONDOR_NETWORK_INTERFACE=127.0.0.1",
    ]
    dumps = ["-slotads", "/lab/slots.ads", "-jobads", "/lab/jobs.ads"]
    return [*in_the_lab, "env", "-i", *settings, "condor_q", "-better-analyze", job, *dumps]


def _time_in_turn(commands, site_name):
    costs = {name: [] for name in commands}
    for _ in range(RUNS):
        for name, command in commands.items():
            costs[name].append(cost_of(*command))
    for name, runs in costs.items():
        median = sorted(runs, key=attrgetter("cpu"))[RUNS // 2]
        yield Figure(f"{name}, {site_name}, CPU", median.cpu, "s")
        yield Figure(f"{name}, {site_name}, memory", median.megabytes, "MB")
