"""`negotop serve` beside a real schedd that has a campus's queue, and ends its jobs far faster.

The jobs that end are written straight into the schedd's history, since no two cores could run them.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path

from benchmarks.figures import Figure, megabytes
from negotop.store.files import open_recording
from tests.lab import sandbox, stories
from tests.past.making import job
from tests.recorded import append
from tests.service.serving import serving

IDLE_JOBS = 60_000
SECONDS, ENDS_A_SECOND = 900, 200  # three days of the campus
BUDGET = 15  # per cent of the time


def served(inputs):
    """Needs root."""
    command = [sys.executable, "-m", __name__]
    seen = json.loads(subprocess.check_output(command, env=os.environ | {"CONDOR_LAB": "25"}))
    memory, third = seen["memory"], len(seen["memory"]) // 3
    early, late = max(memory[third : 2 * third]), max(memory[2 * third :])
    yield Figure("serve beside a busy schedd, memory on its second day", early, "MB")
    yield Figure("and on its third", late, "MB", 1.1 * early)
    yield Figure("the schedd's CPU, with its helpers", seen["load"], "%", BUDGET)
    yield Figure(f"runs lost or doubled, of {seen['ended']:,}", abs(seen["lost"]), "", 0)


def _cpu_with_children(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def _ended_job(number):
    now = int(time.time())
    times = dict.fromkeys(["QDate", "JobStartDate", "JobCurrentStartDate"], now - 1)
    times |= dict.fromkeys(["CompletionDate", "EnteredCurrentStatus"], now)
    slot = f'"slot1_1@node{number % 500}"'
    ad = job(f"user{number % 150}", 10**6 + number, 0, 0, ExitCode=0, LastRemoteHost=slot, **times)
    ad["GlobalJobId"] = f'"cm.{sandbox.DOMAIN}#{ad["ClusterId"]}.0#{now}"'
    return "".join(f"{name} = {value}\n" for name, value in ad.items()) + "*** Offset = 0\n"


def _measure(pool, recording):
    stories.start(pool, stories.Story(iter, stories.static_slots(1)), {})
    os.environ["CONDOR_CONFIG"] = str(pool.client_config)
    for user in sandbox.USERS:
        stories.submit(pool, user, IDLE_JOBS // len(sandbox.USERS), 3600)
    [schedd], numbers, memory = pool.daemons["schedd"], count(), []
    with serving("--record", recording) as service:
        service.shows("ready", 1)
        began, cpu = time.monotonic(), _cpu_with_children(schedd.pid)
        while time.monotonic() < began + SECONDS:
            ended = (_ended_job(next(numbers)) for _ in range(ENDS_A_SECOND))
            append(pool.work / "spool/history", "".join(ended))
            memory.append(megabytes(service.process.pid))
            time.sleep(1)
        load = 100 * (_cpu_with_children(schedd.pid) - cpu) / (time.monotonic() - began)
        time.sleep(70)  # for the last question
        service.stop()
    with closing(open_recording(recording)) as opened:
        stored = sum(job.is_over for some in opened.runs.seen_since(0) for job in some)
    ended = next(numbers)
    return {"memory": memory, "load": load, "ended": ended, "lost": ended - stored}


if __name__ == "__main__":
    sandbox.isolate()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        print(json.dumps(_measure(sandbox.Pool(Path(work, "lab")), Path(work, "pool.negotop"))))
