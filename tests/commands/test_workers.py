"""Commands that run on all cores, when a worker or the whole command is stopped as it starts."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.recorded import NEGOTOP, heed_ctrl_c

EACH_COMMAND = pytest.mark.parametrize(
    "words",
    [
        "sim hour-08 --history history --since 09:00 --set MAXJOBRETIREMENTTIME=7200",
        "sim hour-08 --history history --since 09:00 --try MAXJOBRETIREMENTTIME=0..4h",
        "when --pool hour-04 --history history --horizon 3d",
    ],
    ids=["sim", "try", "when"],
)


def workers_of(process):
    with suppress(OSError):
        for thread in Path(f"/proc/{process.pid}/task").iterdir():
            for child in (thread / "children").read_text().split():
                yield int(child)


@contextmanager
def starting(words, days):
    """The command, and its first worker as soon as there is one."""
    [day] = {path.parent for path in days.glob("preempt*/hour-08")}
    with subprocess.Popen(
        [*NEGOTOP, *words.split()],
        cwd=day,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=heed_ctrl_c,
    ) as process:
        try:
            while not (workers := list(workers_of(process))):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.002)
            yield process, workers[0]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@EACH_COMMAND
def test_a_worker_that_is_killed_before_it_has_the_pool(days, words):
    with starting(words, days) as (process, worker):
        os.kill(worker, signal.SIGSTOP)
        time.sleep(0.5)  # as if it took that long to load the pool
        os.kill(worker, signal.SIGKILL)
        _, said = process.communicate(timeout=30)
    assert said == "negotop: a run has died; the machine may be out of memory\n"
    assert process.returncode == 1


@EACH_COMMAND
@pytest.mark.parametrize("delay", [0, 0.1])
def test_ctrl_c_while_the_workers_start(days, words, delay):
    with starting(words, days) as (process, _):
        time.sleep(delay)
        os.killpg(process.pid, signal.SIGINT)
        _, said = process.communicate(timeout=30)
    assert (process.returncode, said) == (130, "")


def test_workers_that_are_closed_while_they_send_results():
    script = """
from negotop.inputs.workers import Workers
for _ in range(10):
    workers = Workers(1, int, may_copy=True)
    results = [workers.submit(bytes, 5_000_000) for _ in range(20)]
    results[1].result()
    workers.close()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
