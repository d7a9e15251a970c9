"""`why` gets the very job that it is asked about, live and from a snapshot."""

import pytest

from tests.lab import stories
from tests.lab.sandbox import wait_for
from tests.recorded import negotop

COLLECTOR = "127.0.0.1:9618"
CLUSTER = """
executable = /bin/sleep
arguments = 600
transfer_executable = false
queue request_cpus, request_memory from (
    1, 100
    99, 100
    1, 99999
    99, 100
    99, 100
    99, 100
)
"""


@pytest.mark.parametrize("saved", [False, True], ids=["live", "saved"])
def test_each_job_of_a_mixed_cluster_gets_its_own_answer(pool, tmp_path, saved):
    stories.start(pool, stories.STORIES["claim_reuse"], {})
    pool.run("condor_submit", "-", user="alice", text=CLUSTER)
    pool.run("condor_rm", "1.3")
    pool.run("condor_hold", "1.4")
    wait_for("1.0 to start", lambda: pool.run("condor_q", "1.0", "-af", "JobStatus") == "2\n")
    wait_for("1.3 to go", lambda: not pool.run("condor_q", "1.3", "-af", "JobStatus"))
    if saved:
        negotop("snapshot", tmp_path / "pool")

    def why(job):
        answer = negotop("why", job, "--pool", tmp_path / "pool" if saved else COLLECTOR).stdout
        return " ".join(answer.split())

    assert "is running" in why("1.0")
    assert "99 cores" in why("1.1") and "99 cores" in why("1.5")
    assert "RequestMemory = 99999" in why("1.2") and "99 cores" not in why("1.2")
    assert "is in no queue" in why("1.3")
    assert "is held" in why("1.4")
