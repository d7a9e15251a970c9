"""`when` is asked about a real pool, which is then left to show whether it was right."""

from datetime import datetime

import pytest

from tests.lab.sandbox import wait_for
from tests.lab.stories import static_slots, submit
from tests.live.test_why import COLLECTOR, start
from tests.recorded import json_of, negotop


def test_a_job_starts_about_when_the_schedd_s_history_says(pool):
    def finished():
        return len(pool.run("condor_history", "-af", "ProcId").split())

    def began():
        ids = ["1.23", "-af", "JobCurrentStartDate"]
        return pool.run("condor_q", "-allusers", *ids).strip().removeprefix("undefined")

    start(pool, **static_slots(2))
    submit(pool, "alice", 24, 8)
    wait_for("some history", lambda: finished() >= 10, 120)
    [line] = json_of("when", "1.23", "--pool", COLLECTOR)
    assert "It should start in about" in negotop("why", "1.23", "--pool", COLLECTOR).stdout
    wait_for("its start", began, 180)
    waited = int(began()) - datetime.fromisoformat(line["as_of"]).timestamp()
    assert line["likely"] == pytest.approx(waited, rel=0.35)
