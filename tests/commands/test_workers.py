"""Commands that run on all cores, when a worker or the whole command is stopped as it starts."""

import os
import signal
import subprocess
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
