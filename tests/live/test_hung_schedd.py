"""One schedd hangs, and holds the negotiator up for a minute in each cycle."""

import signal

import pytest

from tests.lab import stories
from tests.lab.sandbox import wait_for
from tests.recorded import negotop, wait_until
from tests.service.serving import serving
from tests.terminal import terminal

AP2 = "ap2@cm.example.org"


@pytest.fixture
def ap2(pool):
    """Bob's job there fits no machine."""
    stories.start(pool, stories.STORIES["claim_reuse"], stories.GROUPS | {"NEGOTIATOR_TIMEOUT": 9})
    schedd = pool.start_another_schedd()
    wait_for("ap2", lambda: len(pool.status("-schedd", "-af", "Name")) == 2)
    stories.submit(pool, "bob", 1, 600, schedd=AP2, request_cpus=99)
    wait_until(lambda: "bob" in pool.log("NegotiatorLog"))
    return schedd


def test_why_does_not_wait_for_it(pool, ap2):
    stories.submit(pool, "alice", 3, 600, accounting_group="group_bio")
    wait_until(lambda: "2" in pool.run("condor_q", "-allusers", "-af", "JobStatus"))
    cycles = pool.log("NegotiatorLog").count("Finished Negotiation")
    wait_until(lambda: pool.log("NegotiatorLog").count("Finished Negotiation") > cycles + 1)
    for daemon in (ap2, *pool.daemons["negotiator"]):  # as if it waited for ap2 for good
        daemon.send_signal(signal.SIGSTOP)
    done = negotop("why", "1.2", "--pool", "127.0.0.1:1,127.0.0.1:9618", "-v")
    answer = " ".join(done.stdout.split())
    assert answer.startswith("Job 1.2 of group_bio.alice has waited") and "quota" in answer
    assert f"the jobs of {AP2} are missing: the schedd {AP2} did not answer in 3 s" in answer
    assert "its knobs and priorities are the collector's" in answer


def test_the_dashboard_does_not_wait_for_it_to_end(pool, ap2):
    ap2.send_signal(signal.SIGSTOP)
    with terminal() as screen:
        screen.sees("bob")
        screen.type("q")
        assert screen.process.wait(10) == 0


def test_the_service_goes_on_with_the_others(pool, ap2):
    with serving() as service:
        service.shows("findings never-fits warning user", 1)
        ap2.send_signal(signal.SIGSTOP)
        stories.submit(pool, "alice", 1, 600, accounting_group="group_bio")
        service.shows("part_up pool", 0)
        metrics = service.shows("running_cores", 1)
        assert metrics["findings never-fits warning user"] == 1
        assert (metrics["waiting_jobs_exact"], metrics["idle_cores unknown"]) == (0, 2)
        ap2.send_signal(signal.SIGCONT)
        service.shows("part_up pool", 1)
        service.shows("idle_cores unwanted", 2)
    assert [line for line in service.news() if "never-fits" in line] == [
        "warning began: never-fits bob@example.org"
    ]
