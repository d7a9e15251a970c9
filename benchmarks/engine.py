"""The engine beside real negotiators, which decide the same pools in the same run. Needs root."""

import json
import os
import shutil
import subprocess
import sys
import time
from statistics import median

from benchmarks.figures import Figure, cost_of
from negotop.inputs.pools.snapshot import load_snapshot
from negotop.sim.setup import Setup
from negotop.whatif.experiments import Experimenter
from tests.recorded import NEGOTOP

RUNS = 3
QUESTIONS = ("factor:user0001=1", "NEGOTIATOR_DEPTH_FIRST=true", "ceiling:user0002=8")


def _decided(inputs, family, version):
    """The pool's folder, and what the real negotiator made of it."""
    case = inputs.folder / "decided"
    shutil.rmtree(case, ignore_errors=True)
    lab = [sys.executable, "-m", "tests.lab", "case", family, "1", case, "--debug", "D_MATCH"]
    subprocess.run(lab, check=True, env=os.environ | {"CONDOR_LAB": version.partition(".")[0]})
    return case / "pool", json.loads((case / "expected.json").read_text())


def _pairs(cycle):
    return [(each["job"], each["slot"]) for each in cycle["matches"]]


def huge_pool(inputs):
    output = inputs.folder / "huge.json"
    for version in ("23.9", "25.14"):
        pool, real = _decided(inputs, "huge", version)
        costs = []
        for _ in range(RUNS):
            with output.open("w") as file:
                costs.append(cost_of(*NEGOTOP, "sim", pool, "--cycles", 1, "--json", output=file))
            assert _pairs(json.loads(output.read_text())) == _pairs(real)
        seconds, times = real["negotiator_cpu_seconds"], [cost.cpu for cost in costs]
        yield Figure(f"real {version} negotiator, huge pool, CPU", seconds, "s")
        matches = f"the same {len(real['matches']):,} matches"
        yield Figure(f"sim, {matches}, CPU", median(times), "s", seconds / 30)
        yield Figure("sim, memory", max(cost.megabytes for cost in costs), "MB", 600)


def what_if(inputs):
    theirs, firsts, later = [], [], []
    for _ in range(RUNS):
        pool, real = _decided(inputs, "large", "23.9")
        first, *rest = _seconds_to_answer(Setup(load_snapshot(pool)))
        theirs.append(real["negotiator_cpu_seconds"])
        firsts.append(first)
        later += rest
    yield Figure("real 23.9 negotiator, large pool, CPU", median(theirs), "s")
    yield Figure("the first what-if, which also runs it unchanged, CPU", median(firsts), "s")
    yield Figure("a what-if on the loaded pool, CPU", median(later), "s", median(theirs) / 4)


def _seconds_to_answer(setup):
    """For each of the questions, as the dashboard asks them."""
    experimenter = Experimenter(lambda _: setup)
    for change in ("factor:user0000=1", *QUESTIONS):
        began = time.process_time()
        comparison = experimenter.run([change], 1, lambda done: None)
        yield time.process_time() - began
        assert comparison.rows[0].after[0].matched
