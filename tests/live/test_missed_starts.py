"""Jobs that seem free to start, and do not. None may be told that nothing stops it."""

import os
import signal
import time
from pathlib import Path

import pytest

from tests.lab.sandbox import wait_for
from tests.lab.stories import static_slots, submit
from tests.live.test_why import pass_cycles, running, start, why

FOUR_CORES = {"NUM_CPUS": 4, "MEMORY": 4096}
_MATCH_PASSWORDS = "SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION"


def freeze_the_startd(pool):
    """The lab has its own process ids, so the only startd in them is this pool's."""
    for name in Path("/proc").glob("[0-9]*/comm"):
        if name.exists() and name.read_text().strip() == "condor_startd":
            os.kill(int(name.parent.name), signal.SIGSTOP)


def answers_until(*causes, job="1.0"):
    """All that are given from now on, until one has one of those causes."""
    answers, deadline = [why(job)], time.monotonic() + 60
    while answers[-1]["cause"] not in causes:
        assert time.monotonic() < deadline, answers[-1]
        time.sleep(1)
        answers.append(why(job))
    assert [each["text"] for each in answers if "nothing stops it" in each["text"]] == []
    return answers


@pytest.mark.parametrize(
    ("config", "fault"),
    [
        (FOUR_CORES, freeze_the_startd),
        (static_slots(2) | {"SCHEDD.DENY_NEGOTIATOR": "*", _MATCH_PASSWORDS: "false"}, None),
        (FOUR_CORES | {"RESERVED_SWAP": 10**9}, None),
    ],
    ids=["frozen startd", "negotiator denied", "no swap for a shadow"],
)
def test_an_obstacle_that_no_ad_shows(pool, config, fault):
    start(pool, **config)
    if fault:
        fault(pool)
    submit(pool, "alice", 1, 600)
    pass_cycles(pool, 2)
    assert "SchedLog" in answers_until("overdue", "rematch-loop", "schedd-error")[-1]["text"]
    assert not running(pool, "1.0")


@pytest.mark.parametrize(
    ("config", "commands", "words"),
    [
        ({"SHADOW": "/bin/false"}, {}, "has been tried"),
        ({}, {"executable": "/bin/false", "max_retries": 99}, "with exit code 1"),
        ({}, {"executable": "/no/such/program", "periodic_release": "true"}, "held and released"),
    ],
    ids=["broken shadow", "retries", "missing program"],
)
def test_a_job_that_keeps_coming_back(pool, config, commands, words):
    """Claims are not reused, so that the job is idle for most of each cycle."""
    start(pool, **FOUR_CORES, **config, CLAIM_WORKLIFE=0, PERIODIC_EXPR_INTERVAL=1)
    submit(pool, "alice", 1, 600, **commands)
    tries = ("condor_q", "-allusers", "-af", "NumShadowStarts")
    wait_for("a try", lambda: pool.run(*tries).strip() not in ("undefined", "0"))
    assert words in answers_until("failing", "rematch-loop")[-1]["text"]


def test_a_cycle_that_is_far_off(pool):
    start(pool, **FOUR_CORES, NEGOTIATOR_CYCLE_DELAY=3600)
    wait_for("a cycle", lambda: "Finished Negotiation" in pool.log("NegotiatorLog"))
    submit(pool, "alice", 1, 600)
    text = why("1.0")["text"]
    assert "not due for" in text and "NEGOTIATOR_CYCLE_DELAY" in text
    assert "nothing stops it" not in text
